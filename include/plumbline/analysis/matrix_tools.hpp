#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <utility>

#include "plumbline/linalg/dense/gram.hpp"
#include "plumbline/linalg/factor/householder.hpp"
#include "plumbline/linalg/factor/triangular.hpp"
#include "plumbline/linalg/sparse/products.hpp"

// Whole-matrix forms of the tile's products. Unlike Eigen's they use the widest vectors, and give
// the same bits on any number of threads.

namespace plumbline::detail::analysis {

/// A multiple of the identity, of any shape. The team shares the first touch of a large one.
inline DenseMatrix diagonal_matrix(const Executor& executor, Index rows, Index cols, double value) {
  DenseMatrix A(rows, cols);
  prefer_huge_pages(A.data(), sizeof(double) * static_cast<std::size_t>(A.size()));
  for_each_column(A, 0, executor.threads, [&](Index j) { A.col(j).setZero(); });
  A.diagonal().setConstant(value);
  return A;
}

/// The first column of A that is not zero, and one past the last.
inline std::pair<Index, Index> occupied_span(const Strided<const double>& A) {
  const auto is_zero = [&](Index j) {
    Index i = 0;
    while (i < A.rows && A(i, j) == 0) ++i;
    return i == A.rows;
  };
  Index first = 0;
  Index last = A.cols;
  while (first < last && is_zero(first)) ++first;
  while (first < last && is_zero(last - 1)) --last;
  return {first, last};
}

/// A B, or the blocks that cover its lower triangle. It skips the zeros of triangular operands.
inline DenseMatrix times(const Executor& executor, const Strided<const double>& A,
                         const Strided<const double>& B, Part part = Part::all) {
  constexpr Index side = 2 * block_items;
  DenseMatrix product = diagonal_matrix(executor, A.rows, B.cols, 0);
  const Index across = ceil_div(B.cols, side);
  const int threads = threads_for(to_double(product.size()) * to_double(A.cols), executor.threads);
  parallel_for(ceil_div(A.rows, side) * across, threads, [&](Index task, int /*worker*/) {
    const Index i = task / across * side;
    const Index j = task % across * side;
    if (part == Part::lower && j > i) return;
    const auto left = A.block(i, 0, std::min(side, A.rows - i), A.cols);
    const auto right = B.transposed().block(j, 0, std::min(side, B.cols - j), A.cols);
    const auto [left_first, left_last] = occupied_span(left);
    const auto [right_first, right_last] = occupied_span(right);
    const Index k = std::max(left_first, right_first);
    const Index depth = std::min(left_last, right_last) - k;
    if (depth <= 0) return;
    add_product(executor.serial(), left.block(0, k, left.rows, depth),
                right.block(0, k, right.rows, depth), 1,
                strided(product).block(i, j, left.rows, right.rows));
  });
  return product;
}

/// C += X B, for a dense or sparse X.
inline void add_times(const Executor& executor, const MatrixView& X, const DenseMatrix& B,
                      DenseMatrix& C) {
  if (!X.is_sparse())
    return add_product(executor, X.dense(), strided(B).transposed(), 1, strided(C));
  for (Index k = 0; k < B.cols(); ++k) C.col(k) += detail::times(executor, X, B.col(k).data());
}

/// A B, which is known to be symmetric.
inline DenseMatrix symmetric_product(const Executor& executor, const Strided<const double>& A,
                                     const Strided<const double>& B) {
  DenseMatrix product = times(executor, A, B, Part::lower);
  mirror_lower(executor, product);
  return product;
}

/// A <- A L'^-1 for a lower triangular L: each row x becomes L^-1 x. Leading zeros cost nothing.
inline void divide_rows(const Executor& executor, const Strided<const double>& L, DenseMatrix& A) {
  if (A.size() == 0) return;
  PanelBuffer<double> divisor_memory;
  const Panel<double> divisor = packed(executor.isa, L, divisor_memory);
  const int threads = threads_for(to_double(A.size()) * to_double(A.cols()), executor.threads);
  PerWorker<PanelBuffer<double>> memory(worker_count(threads));
  parallel_for(ceil_div(A.rows(), panel_granule), threads, [&](Index task, int worker) {
    const Index first = task * panel_granule;
    auto home = strided(A).block(first, 0, std::min(panel_granule, A.rows() - first), A.cols());
    const Index skip = occupied_span(home).first / panel_granule * panel_granule;
    const Index rest = A.cols() - skip;
    if (rest == 0) return;
    home = home.block(0, skip, home.rows, rest);
    const Panel<double> rows = packed(executor.isa, home, memory[worker]);
    solve_packed(executor.isa, divisor.middle_items(skip, rest).middle_depth(skip, rest), rows);
    unpack(rows, home);
  });
}

/// L'^-1.
inline DenseMatrix transposed_inverse(const Executor& executor, const Strided<const double>& L) {
  DenseMatrix inverse = diagonal_matrix(executor, L.rows, L.rows, 1);
  divide_rows(executor, L, inverse);
  return inverse;
}

/// The squared length of each row.
inline Eigen::VectorXd row_squares(const DenseMatrix& A) {
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(A.rows());
  for (Index j = 0; j < A.cols(); ++j) sums += A.col(j).cwiseAbs2();
  return sums;
}

/// A x. Zeros of x cost nothing.
inline Eigen::VectorXd combine_columns(Isa isa, const DenseMatrix& A, const Eigen::VectorXd& x) {
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(A.rows());
  for (Index j = 0; j < A.cols(); ++j) {
    if (x[j] != 0) add_multiple(isa, x[j], A.col(j).data(), sum.data(), A.rows());
  }
  return sum;
}

/// A B, where B may be mostly zeros.
inline DenseMatrix times_sparse(const Executor& executor, const DenseMatrix& A,
                                const DenseMatrix& B) {
  if (20 * (B.array() != 0).count() > B.size()) return times(executor, strided(A), strided(B));
  DenseMatrix product(A.rows(), B.cols());
  for_each_column(B, 0, executor.threads,
                  [&](Index j) { product.col(j) = combine_columns(executor.isa, A, B.col(j)); });
  return product;
}

/// A' x.
inline Eigen::VectorXd dot_columns(Isa isa, const DenseMatrix& A, const Eigen::VectorXd& x) {
  Eigen::VectorXd dots(A.cols());
  for (Index j = 0; j < A.cols(); ++j) dots[j] = dot(isa, A.col(j).data(), x.data(), A.rows());
  return dots;
}

}  // namespace plumbline::detail::analysis
