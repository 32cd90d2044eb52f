#pragma once

#include <algorithm>
#include <limits>

#include "plumbline/core/sparse_lines.hpp"

namespace plumbline::detail {

/// The entries of a column from number `from` on that lie above row `end`. The search gallops,
/// since they are often few.
inline Row piece_of(const Row& column, Index from, Index end) {
  if (column.size == 0) return column;
  if (column.is_dense()) return {column.values + from, nullptr, end - from};
  const Row rest{column.values + from, column.indices + from, column.size - from};
  Index bound = 1;
  while (bound <= rest.size && rest.indices[bound - 1] < end) bound *= 4;
  const Row doubtful{nullptr, rest.indices + bound / 4, std::min(bound - 1, rest.size) - bound / 4};
  return {rest.values, rest.indices, bound / 4 + (doubtful.size > 0 ? doubtful.find(end) : 0)};
}

/// f(i - first, value) for the entries of such a piece, which lie in `count` rows from `first`.
template <class F>
void for_each_in_run(Row piece, Index first, Index count, F f) {
  if (piece.size == count) {
    for (Index k = 0; k < count; ++k) f(k, piece.values[k]);
  } else {
    for (Index k = 0; k < piece.size; ++k) f(piece.indices[k] - first, piece.values[k]);
  }
}

/// One thread's way to the rows of X. Those of a CSC matrix are gathered a block at a time, so ask
/// for them in ascending order; rows may be skipped, and a new sweep may start anywhere.
class RowReader {
 public:
  explicit RowReader(const MatrixView& X) : X_(X) {}

  /// The entries in a block: enough to repay a visit to each column.
  static Index block_entries(Index cols) { return std::max<Index>(32768, 8 * cols); }

  /// The rows to take at a time: a block of CSC, or else few enough to stay in the first cache.
  Index run_height() const {
    return X_.is_csc() ? block_entries(X_.cols()) / (X_.entries() / (X_.rows() + 1) + 2) : 256;
  }

  /// What lies in a run of rows of each line that a sparse X is stored in, until the next call.
  const List<Row>& pieces(Index first, Index end) {
    const SparseView lines = X_.sparse();
    pieces_.resize(X_.is_csc() ? lines.count : end - first);
    for (Index k = 0; k < pieces_.size(); ++k) {
      Row& piece = pieces_[k];
      if (X_.is_csc()) {
        const Row column = lines[k];
        const bool follows = first == next_row_;  // Then the last piece spares a search.
        piece = piece_of(
            column, follows ? piece.values + piece.size - column.values : column.find(first), end);
      } else {
        piece = lines[first + k];
      }
    }
    next_row_ = end;
    return pieces_;
  }

  /// Row i, until the next call. It is compressed if X is. No row from `end` on is fetched with it.
  Row operator()(Index i, Index end = std::numeric_limits<Index>::max()) {
    if (X_.is_csc()) {
      if (i < first_ || i >= end_) gather(i, end);
      return gathered_[i - first_];
    }
    if (X_.is_sparse()) return X_.sparse()[i];
    const DenseView row = X_.dense().middle_rows(i, 1).transposed();
    const double* const in_place = row.columns_in_place();
    if (in_place != nullptr) return {in_place, nullptr, X_.cols()};
    spread_.resize(X_.cols());
    for (Index j = 0; j < X_.cols(); ++j) spread_[j] = row(j, 0);
    return {spread_.data(), nullptr, X_.cols()};
  }

  /// f(j, value) for each stored entry of row i, in ascending order. Only CSC allocates.
  template <class F>
  void for_each(Index i, const F& f) {
    if (!X_.is_sparse()) {
      for (Index j = 0; j < X_.cols(); ++j) f(j, X_.dense()(i, j));
      return;
    }
    const Row row = (*this)(i);
    for (Index k = 0; k < row.size; ++k) f(row.index(k), row.values[k]);
  }

  /// Writes row i, zeros included, to out[0 .. cols).
  void copy(Index i, double* out) {
    if (X_.is_sparse()) std::fill_n(out, X_.cols(), 0.0);
    for_each(i, [out](Index j, double value) { out[j] = value; });
  }

  /// A run of rows as a dense matrix, until the next call. Sparse ones are spread out.
  DenseView block(Index first, Index count) {
    if (!X_.is_sparse()) return X_.dense().middle_rows(first, count);
    const Index n = X_.cols();
    spread_.resize(std::max(spread_.size(), count * n));
    double* const to = spread_.data();
    if (X_.entries() < X_.rows() * n) std::fill_n(to, count * n, 0.0);
    if (X_.is_csc()) {
      for_each_of(pieces(first, first + count), first, first + count,
                  [to, count](Index i, Index j, double x) { to[j * count + i] = x; });
      return Strided<const double>{to, count, n, 1, count};
    }
    for (Index i = 0; i < count; ++i) {
      const Row row = X_.sparse()[first + i];
      for (Index j = 0; row.size == n && j < n; ++j) to[i * n + j] = row.values[j];
      for (Index k = 0; row.size < n && k < row.size; ++k)
        to[i * n + row.indices[k]] = row.values[k];
    }
    return Strided<const double>{to, count, n, n, 1};
  }

  /// A copy of a CSC X by rows, sorted a run at a time so that it stays in the cache.
  SparseLines all_rows() {
    SparseLines rows;
    rows.assign(X_.rows(), [&](const auto& f) {
      for (Index first = 0; first < X_.rows(); first += run_height()) {
        const Index end = std::min(X_.rows(), first + run_height());
        for_each_of(pieces(first, end), first, end,
                    [f, first](Index i, Index j, double x) { f(first + i, j, x); });
      }
    });
    return rows;
  }

 private:
  /// f(i - first, j, value) for the entries of the pieces of the columns.
  template <class F>
  static void for_each_of(const List<Row>& columns, Index first, Index end, const F& f) {
    for (Index j = 0; j < columns.size(); ++j)
      for_each_in_run(columns[j], first, end - first, [f, j](Index i, double x) { f(i, j, x); });
  }

  PLUMBLINE_NOINLINE void gather(Index first, Index end) {
    first_ = first;
    end_ = std::min({end, X_.rows(), first + run_height()});
    const List<Row>& columns = pieces(first_, end_);
    gathered_.assign(end_ - first_, [&](const auto& f) { for_each_of(columns, first_, end_, f); });
  }

  MatrixView X_;
  SparseLines gathered_;
  Index first_ = 0;
  Index end_ = 0;
  List<Row> pieces_;
  Index next_row_ = -1;
  List<double> spread_;
};

}  // namespace plumbline::detail
