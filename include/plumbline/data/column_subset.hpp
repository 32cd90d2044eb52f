#pragma once

#include "plumbline/core/list.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/linalg/sparse/products.hpp"

namespace plumbline::detail {

/// Some columns of a matrix, read in place.
class ColumnSubset {
 public:
  /// Whether each column of X is a run of doubles, as a subset needs.
  static bool suits(const MatrixView& X) {
    return X.is_sparse() ? X.is_csc() : X.dense().columns_in_place() != nullptr;
  }

  explicit ColumnSubset(Index rows) : rows_(rows) {}

  /// Appends these `columns` of X.
  void add(const MatrixView& X, const Indices& columns) {
    const double* const dense = X.is_sparse() ? nullptr : X.dense().columns_in_place();
    Index place = lines_.size();
    lines_.resize(place + columns.size());
    for (const Index j : columns) {
      Row& line = lines_[place++];
      line =
          X.is_sparse() ? X.sparse()[j] : Row{dense + j * X.dense().col_stride(), nullptr, rows_};
      entries_ += line.size;
    }
  }

  /// As CSC, whose columns may be dense. It holds until the next `add`.
  MatrixView view() const {
    SparseView lines{lines_.size(), rows_, entries_};
    lines.listed = lines_.data();
    return MatrixView(lines).transposed();
  }

 private:
  Index rows_;
  Index entries_ = 0;
  List<Row> lines_;
};

/// A cross block of the Gram matrix of the CSC X, with weights roots^2: row k of `block` gets the
/// products of column first + k with those up to it.
inline void cross_products(const Executor& executor, const MatrixView& X, const double* roots,
                           Index first, const Strided<double>& block) {
  const SparseView& columns = X.sparse();
  const int threads = threads_for(to_double(block.rows) * pass_cost(columns), executor.threads);
  PerWorker<List<double>> scratch(worker_count(threads, block.rows));
  parallel_for(block.rows, threads, [&](Index k, int worker) {
    scratch[worker].resize(X.rows());
    double* const spread = scratch[worker].data();
    const Row own = columns[first + k];
    for (Index e = 0; e < own.size; ++e) {
      const double root = Affine{roots}.scale_at(own.index(e));
      spread[own.index(e)] = root * root * own.values[e];
    }
    dispatch(executor.isa, [&](auto set) PLUMBLINE_INLINED {
      for (Index j = 0; j <= first + k; ++j) block(k, j) = dot(set, columns[j], spread);
    });
    for (Index e = 0; e < own.size; ++e) spread[own.index(e)] = 0;
  });
}

}  // namespace plumbline::detail
