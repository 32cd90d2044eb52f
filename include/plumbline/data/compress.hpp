#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

#include "plumbline/core/parallel.hpp"
#include "plumbline/data/moments.hpp"
#include "plumbline/simd/buffer.hpp"
#include "plumbline/simd/lanes.hpp"

// Dummies that are stored in a dense matrix are sparse too. One scan finds their entries, and
// every later pass reads those alone.

namespace plumbline::detail {

/// The part of the entries that are not zero, in a sample of the rows; 1 once it exceeds `most`.
inline double sampled_density(const DenseView& X, double most) {
  const Runs runs = Runs::sample(X.rows());
  const double size = to_double(runs.count * runs.length * X.cols());
  double entries = 0;
  for (Index run = 0; run < runs.count && entries <= most * size; ++run) {
    const DenseView rows = X.middle_rows(runs.first(run, X.rows()), runs.length);
    for (Index j = 0; j < X.cols(); ++j) {
      for (Index i = 0; i < runs.length; ++i) entries += rows(i, j) != 0 ? 1 : 0;
    }
  }
  return entries <= most * size ? entries / size : 1;
}

/// A copy in CSR of the entries of a dense matrix that are not zero. Each block of rows takes its
/// room when it is ready, so the order of the blocks in memory varies; the rows do not.
class CompressedRows {
 public:
  /// The memory of a copy with room for so many entries, on one thread.
  static double bytes(Index rows, Index room) {
    return to_double(12 * room + 8 * rows + 32 * std::min(room, block_entries));
  }

  /// False if X has more entries than `room`, or if the run is interrupted.
  bool assign(const Executor& executor, const DenseView& X, Index room) {
    if (room > std::numeric_limits<int>::max()) return false;
    const Index height = std::clamp<Index>(round_up(block_entries / X.cols(), 64), 64, 512);
    const Arrays to{values_.reserve(room), indices_.reserve(room), starts_.reserve(X.rows() + 1),
                    sizes_.reserve(X.rows())};
    std::atomic<Index> used = 0;
    PerWorker<List<Entry>> scratch(worker_count(executor.threads));
    parallel_for(ceil_div(X.rows(), height), executor.threads, [&](Index block, int worker) {
      if (used > room || executor.is_interrupted()) return;
      const Index first = block * height;
      const Index rows = std::min(height, X.rows() - first);
      const Index count = find_entries(executor.isa, X.middle_rows(first, rows), scratch[worker]);
      const Index start = used.fetch_add(count);
      if (start + count > room) return;
      sort_by_row(scratch[worker].data(), count, rows, static_cast<int>(start),
                  {to.values, to.indices, to.starts + first, to.sizes + first});
    });
    if (used > room || executor.is_interrupted()) return false;
    to.starts[X.rows()] = static_cast<int>(used);
    view_ = {X.rows(), X.cols(), used, to.values, to.indices, to.starts, to.sizes};
    return true;
  }

  const SparseView& view() const { return view_; }

 private:
  static constexpr Index block_entries = Index{1} << 18U;

  struct Entry {
    double value;
    int row;
    int col;
  };

  struct Arrays {
    double* values;
    int* indices;
    int* starts;
    int* sizes;
  };

  /// Lists the entries of a block in the order of its memory, and returns how many there are.
  static Index find_entries(Isa isa, const DenseView& block, List<Entry>& entries) {
    const bool by_columns = block.row_stride() < block.col_stride();
    const DenseView lines = by_columns ? block : block.transposed();
    Index count = 0;
    for (Index line = 0; line < lines.cols(); ++line) {
      if (entries.size() < count + lines.rows()) entries.resize(2 * count + lines.rows());
      const DenseView x = lines.block(0, line, lines.rows(), 1);
      const Index ahead = line + 1 < lines.cols() ? lines.col_stride() : 0;
      Entry* next = entries.data() + count;
      for_each_nonzero(isa, x, by_columns ? ahead : 512, [&](Index k) PLUMBLINE_INLINED {
        *next++ = {x(k, 0), static_cast<int>(by_columns ? k : line),
                   static_cast<int>(by_columns ? line : k)};
      });
      count = next - entries.data();
    }
    return count;
  }

  /// f(k) for each entry of the column x that is not zero. Meanwhile the cache fetches what lies so
  /// many entries `ahead`.
  template <class F>
  static void for_each_nonzero(Isa isa, const DenseView& x, Index ahead, const F& f) {
    dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
      using V = Vec<double, decltype(set)>;
      const double* const in_place = x.columns_in_place();
      for (Index first = 0; first < x.rows(); first += 64) {
        const Index count = std::min<Index>(64, x.rows() - first);
        std::uint64_t found = 0;
        Index k = 0;
        for (; in_place != nullptr && k + V::lanes <= count; k += V::lanes) {
          prefetch(in_place + first + k, ahead);
          found |= nonzero_lanes(V::load(in_place + first + k)) << k;
        }
        for (; k < count; ++k) found |= std::uint64_t{is_nonzero(x(first + k, 0))} << k;
        for (; found != 0; found &= found - 1) f(first + lowest_bit(found));
      }
    });
  }

  static void sort_by_row(const Entry* entries, Index count, Index rows, int start,
                          const Arrays& to) {
    std::fill_n(to.sizes, rows, 0);
    for (Index k = 0; k < count; ++k) ++to.sizes[entries[k].row];
    for (Index i = 0; i < rows; ++i) to.starts[i] = start += to.sizes[i];
    for (Index k = count - 1; k >= 0; --k) {
      const int place = --to.starts[entries[k].row];
      to.values[place] = entries[k].value;
      to.indices[place] = entries[k].col;
    }
  }

  Buffer<double> values_;
  Buffer<int> indices_;
  Buffer<int> starts_;
  Buffer<int> sizes_;
  SparseView view_;
};

}  // namespace plumbline::detail
