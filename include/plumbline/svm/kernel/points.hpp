#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "plumbline/core/errors.hpp"
#include "plumbline/core/list.hpp"
#include "plumbline/core/numbers.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/core/row_reader.hpp"
#include "plumbline/data/scaling.hpp"
#include "plumbline/linalg/sparse/row.hpp"
#include "plumbline/simd/buffer.hpp"
#include "plumbline/simd/dispatch.hpp"
#include "plumbline/svm/kernel/kernel.hpp"

namespace plumbline::detail::svm {

/// A row's entries for the features from `begin` to `end` - 1. Zeros may be left out. A long row
/// can be read in consecutive pieces.
struct RowPiece {
  Row row;
  Index begin = 0;
  Index end = std::numeric_limits<Index>::max();
  Index stride = 1;

  double value(Index k) const { return row.values[k * stride]; }
};

/// Row i of the X that `source` reads. Dense doubles are not copied, however they are stored.
inline RowPiece whole_row(const MatrixView& X, RowReader& source, Index i) {
  if (X.is_sparse() || X.dense().is_float()) return {source(i)};
  const void* const first = X.dense().address(i, 0);
  RowPiece piece{{static_cast<const double*>(first), nullptr, X.cols()}};
  piece.stride = X.dense().col_stride();
  return piece;
}

/// f(k, row rows[k] of X), from several threads at once. The rows ascend.
inline void for_each_row(const MatrixView& X, const std::vector<Index>& rows, int threads,
                         FunctionRef<void(Index, const RowPiece&)> f) {
  const Index entries = X.entries() / std::max<Index>(X.rows(), 1) + 8;
  const auto count = static_cast<Index>(rows.size());
  const Index run = X.is_csc() ? count + 1 : ceil_div(Index{1} << 16U, entries);
  parallel_for(ceil_div(count, run), threads, [&](Index task, int /*worker*/) {
    RowReader source(X);
    for (Index k = task * run; k < std::min(count, (task + 1) * run); ++k) {
      f(k, whole_row(X, source, rows.data()[k]));
    }
  });
}

/// Turns a row of the caller's into a Point: scaled, in double, and without the features that
/// training never saw.
class PointReader {
 public:
  PointReader() = default;
  PointReader(Index features, FeatureScaling scaling)
      : features_(features), scaling_(std::move(scaling)) {
    for (Index j = 0; j < scaling_.offset.size(); ++j) {
      if (scaling_.offset[j] != 0) shifted_.push_back(j);
    }
  }

  Index features() const { return features_; }

  /// The entries that `read` writes in compressed form.
  PLUMBLINE_NOINLINE Index count(const RowPiece& piece) const {
    const Row& row = piece.row;
    Index count = 0;
    if (is_verbatim(piece)) {
      for (Index k = 0; k < row.size; ++k) count += is_stored(piece.value(k));
    } else {
      for_each_scaled(piece, [&](Index j, double /*z*/) { count += j < features_ ? 1 : 0; });
    }
    return count;
  }

  /// Writes every feature if `indices` is null, and otherwise those that are not zero. `earlier` is
  /// what the pieces before this one gave.
  PLUMBLINE_NOINLINE Point read(const RowPiece& piece, double* values, int* indices,
                                const Point& earlier = {}) const {
    Index size = indices == nullptr ? features_ : earlier.size;
    double norm = earlier.norm;
    double unseen = earlier.unseen;
    if (piece.begin == 0) std::fill_n(values, size, 0.0);
    if (is_verbatim(
            piece)) {  // No branch asks for zeros here: in images it would often guess wrong.
      const RowPiece from = piece;
      Index end = from.row.size;
      while (end > 0 && is_stored(from.value(end - 1)) == 0) --end;  // They would need room.
      if (indices == nullptr) {
        for (Index k = 0; k < end; ++k) values[from.row.index(k)] = from.value(k) + 0.0;
        for (Index k = 0; k < end; ++k) norm += from.value(k) * from.value(k);
        return {{values, indices, size}, norm, unseen};
      }
      for (Index k = 0; k < end; ++k) {
        values[size] = from.value(k);
        indices[size] = static_cast<int>(from.row.index(k));
        size += is_stored(from.value(k));
      }
      for (Index k = earlier.size; k < size; ++k) norm += values[k] * values[k];
      return {{values, indices, size}, norm, unseen};
    }
    for_each_scaled(piece, [&](Index j, double z) {
      norm += z * z;
      if (j >= features_) {
        unseen += z * z;
      } else if (indices == nullptr) {
        values[j] = z;
      } else {
        values[size] = z;
        indices[size++] = static_cast<int>(j);
      }
    });
    return {{values, indices, size}, norm, unseen};
  }

  /// f(j, z) for each scaled feature that is not zero.
  template <class F>
  PLUMBLINE_INLINED void for_each_scaled(const RowPiece& piece, const F& f) const {
    const Row row = piece.row;
    const auto emit = [&](Index j, double z) PLUMBLINE_INLINED {
      if (is_stored(z) != 0) f(j, z);
    };
    if (scaling_.scale.size() == 0) {
      for (Index k = 0; k < row.size; ++k) emit(row.index(k), piece.value(k));
      return;
    }
    // A shifted feature that the row leaves out is not zero once it is scaled.
    auto shifted = std::lower_bound(shifted_.begin(), shifted_.end(), piece.begin);
    for (Index k = 0;;) {
      const Index stored = k < row.size ? row.index(k) : piece.end;
      const Index j = shifted != shifted_.end() && *shifted <= stored ? *shifted++ : stored;
      if (j == piece.end) return;
      const double x = j == stored ? piece.value(k++) : 0;
      emit(j, j < features_ ? (x - scaling_.offset[j]) / scaling_.scale[j] : x);
    }
  }

 private:
  /// 0 for a zero, and otherwise 1: for NaN too, in every build.
  static Index is_stored(double x) { return opaque_bits<std::uint64_t>(x) << 1U != 0 ? 1 : 0; }

  /// Whether every entry of the piece enters its point as it stands.
  bool is_verbatim(const RowPiece& piece) const {
    const Row& row = piece.row;
    return scaling_.scale.size() == 0 && (row.size == 0 || row.index(row.size - 1) < features_);
  }

  Index features_ = 0;
  FeatureScaling scaling_;
  Indices shifted_;
};

/// Where each of these rows would start if they were read in compressed form, and then their end.
inline Indices entry_starts(const MatrixView& X, const std::vector<Index>& rows,
                            const PointReader& reader, int threads) {
  Indices starts(static_cast<Index>(rows.size()) + 1, 0);
  for_each_row(X, rows, threads,
               [&](Index k, const RowPiece& row) { starts[k + 1] = reader.count(row); });
  for (Index k = 1; k < starts.size(); ++k) starts[k] += starts[k - 1];
  return starts;
}

enum class Storage {
  dense,
  compressed,
  by_content,  ///< Compressed if most entries are zero, however the caller stored them.
};

inline Storage storage_for(const Kernel& kernel) {
  return kernel.type() == KernelType::custom ? Storage::dense : Storage::by_content;
}

/// Some rows of a matrix, ascending, as Points, in memory of their own.
class Points {
 public:
  static constexpr auto no_limit = static_cast<std::size_t>(-1);

  Points() = default;

  Points(const MatrixView& X, const Indices& rows, const PointReader& reader, Storage storage,
         std::size_t memory_limit = no_limit, int threads = 1)
      : features_(reader.features()), points_(rows.size()) {
    const double cells = to_double(rows.size()) * to_double(features_);
    const Indices starts =
        storage == Storage::dense ? Indices(1, 0) : entry_starts(X, rows, reader, threads);
    const Index entries = starts.back();
    is_sparse_ = storage == Storage::compressed ||
                 (storage == Storage::by_content && to_double(entries) < 0.3 * cells);
    check_memory(is_sparse_ ? 12 * to_double(entries) : 8 * cells, memory_limit,
                 "the working copy of X",
                 "raise it, or use fewer rows. Sparse data become dense for a custom kernel, and "
                 "when they are standardised for a polynomial or sigmoid one");
    double* values = values_.reserve(is_sparse_ ? entries + 1 : rows.size() * features_);
    int* indices = is_sparse_ ? indices_.reserve(entries + 1) : nullptr;
    for_each_row(X, rows, threads, [&](Index k, const RowPiece& row) {
      points_[k] = is_sparse_ ? reader.read(row, values + starts[k], indices + starts[k])
                              : reader.read(row, values + k * features_, nullptr);
      points_[k].row = rows[k];
    });
  }

  Index features() const { return features_; }
  bool is_sparse() const { return is_sparse_; }
  const List<Point>& all() const { return points_; }

 private:
  Index features_ = 0;
  bool is_sparse_ = false;
  Buffer<double> values_;
  Buffer<int> indices_;
  List<Point> points_;
};

/// items[chosen[0]], items[chosen[1]], ...
template <class T>
List<T> pick(const List<T>& items, const Indices& chosen) {
  List<T> picked(chosen.size());
  for (Index k = 0; k < chosen.size(); ++k) picked[k] = items[chosen[k]];
  return picked;
}

/// The entries that a point stores, on average: what one inner product costs.
inline double mean_entries(const List<Point>& points) {
  Index entries = 0;
  for (const Point& point : points) entries += point.size;
  return to_double(entries) / to_double(std::max<Index>(points.size(), 1));
}

}  // namespace plumbline::detail::svm
