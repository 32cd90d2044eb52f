#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <optional>

#include "plumbline/data/column_subset.hpp"
#include "plumbline/data/gram.hpp"
#include "plumbline/data/moments.hpp"
#include "plumbline/normal/sums.hpp"

namespace plumbline::detail::linear {

/// The shift that keeps a column, or y, from cancelling against the intercept.
inline double shift_for(double mean, double deviation) {
  return std::abs(mean) > 4 * deviation ? mean : 0;
}

enum class Storage { dense_columns, sparse_columns, dense_rows, sparse_lines };

/// X as the solvers read it: the rows that count, with column j as x scale[j] - shift[j]. Most data
/// need no change and are read in place. The rest are copied once.
class Predictors {
 public:
  /// Only a free intercept allows shifts.
  Predictors(const ColumnMoments& moments, bool may_shift)
      : frame(Frame::identity(moments.mean.size() + 1)),
        norm(moments.mean.size() + 1),
        raw_norm(norm.size()) {
    const Index n = moments.mean.size();
    const double root = norm[n] = raw_norm[n] = std::sqrt(moments.weight);
    for (Index j = 0; j < n; ++j) {
      const double largest = moments.largest[j];
      if (largest < 1e-9 || largest > 1e9) frame.scale[j] = scale_for(largest);
      const double mean = moments.mean[j] * frame.scale[j];
      const double deviation = moments.deviation[j] * frame.scale[j];
      if (may_shift) frame.shift[j] = shift_for(mean, deviation);
      if (frame.shift[j] != 0) shifted.push_back(j);
      norm[j] = root * std::sqrt(std::pow(mean - frame.shift[j], 2) + deviation * deviation);
      raw_norm[j] = root * std::sqrt(mean * mean + deviation * deviation);
      if (frame.scale[j] != 1) scaled.push_back(j);
    }
  }

  Predictors(const Predictors&) = delete;
  Predictors& operator=(const Predictors&) = delete;
  ~Predictors() = default;

  bool keeps_values() const { return scaled.empty() && shifted.empty(); }

  /// Takes the listed `rows` of X, or all if that is null. Only an X that is `dense_rows` already
  /// can be so.
  void load(const MatrixView& X, const Indices* rows, Storage storage, std::size_t memory_limit,
            int threads) {
    const bool is_sparse = storage != Storage::dense_columns;
    view_ = X;
    if (storage == Storage::dense_rows) {
      return dense_rows_.emplace(X.cols()).add(X.transposed(), all_indices(X.rows()));
    }
    if (keeps_values() && rows == nullptr && X.is_sparse() == is_sparse &&
        (storage == Storage::sparse_lines || ColumnSubset::suits(X))) {
      return;
    }
    const double entries = to_double(X.entries());
    check_memory(entries * (X.is_sparse() ? 12
                            : is_sparse   ? 2
                                          : 8),
                 memory_limit, "a working copy of X", "raise the limit");
    const Index m = rows != nullptr ? rows->size() : X.rows();
    const auto source = [rows](Index i) { return rows != nullptr ? (*rows)[i] : i; };
    if (is_sparse || X.is_sparse()) {
      copy_entries(X, m, source, storage);
    } else {
      copy_dense(X.dense(), m, source, threads_for(4 * entries, threads));
    }
  }

  const MatrixView& view() const { return view_; }
  /// The same as a list of rows, for `dense_rows`.
  MatrixView listed_rows() const { return dense_rows_->view().transposed(); }

  // Each vector ends in an entry for the ones.
  Frame frame;
  Eigen::VectorXd norm;      ///< The weighted length of each column.
  Eigen::VectorXd raw_norm;  ///< The same before its shift.

  // The columns that the frame changes.
  Indices scaled;
  Indices shifted;

 private:
  template <class Source>
  void copy_dense(const DenseView& X, Index m, const Source& source, int threads) {
    dense_.resize(m, X.cols());
    parallel_for_runs(ceil_div(m, 256), 8, threads, [&](Index block) {  // It suits either order.
      for (Index j = 0; j < X.cols(); ++j) {
        for (Index i = 256 * block; i < std::min(m, 256 * block + 256); ++i) {
          dense_(i, j) = X(source(i), j) * frame.scale[j] - frame.shift[j];
        }
      }
    });
    view_ = DenseView(strided(dense_));
  }

  template <class Source>
  void copy_entries(const MatrixView& X, Index m, const Source& source, Storage storage) {
    const Index n = X.cols();
    const RowMap map(frame.map(), n);
    const auto for_each_entry = [&](const auto& f) {
      RowReader reader(X);
      for (Index i = 0; i < m; ++i) {
        map.for_each(reader(source(i)), [&](Index j, double z) {
          if (z != 0) f(i, j, z);
        });
      }
    };
    if (storage == Storage::dense_columns) {
      dense_.setZero(m, n);
      for_each_entry([&](Index i, Index j, double z) { dense_(i, j) = z; });
      view_ = DenseView(strided(dense_));
      return;
    }
    const bool by_columns = storage == Storage::sparse_columns;
    sparse_.assign(by_columns ? n : m, [&](const auto& put) {
      for_each_entry(
          [&](Index i, Index j, double z) { put(by_columns ? j : i, by_columns ? i : j, z); });
    });
    view_ = by_columns ? MatrixView(sparse_.view(m)).transposed() : MatrixView(sparse_.view(n));
  }

  DenseMatrix dense_;
  std::optional<ColumnSubset> dense_rows_;
  SparseLines sparse_;
  MatrixView view_;
};

}  // namespace plumbline::detail::linear
