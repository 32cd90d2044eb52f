#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/linalg/norms.hpp"
#include "plumbline/linalg/vector.hpp"

namespace plumbline::detail {

/// H = I - tau v v' with v[0] = 1, such that H x = beta e_0.
struct Reflector {
  double beta = 0;
  double tau = 0;
};

/// In a matrix of moderate size, entries below this count as zero. That keeps reflectors away from
/// the subnormal numbers, where they would not be orthogonal.
inline constexpr double negligible_entry = 1e-200;

/// Overwrites x with v. If the rest of x is no longer than `negligible`, H is the identity.
inline Reflector make_reflector(double* x, Index size, double negligible = 0) {
  const double first = std::exchange(x[0], 1.0);
  Eigen::Map<Eigen::VectorXd> tail(x + 1, size - 1);
  const double squares = tail.squaredNorm();
  const bool is_in_range = squares > 1e-280 && squares + first * first < 1e280;
  const double rest = is_in_range ? std::sqrt(squares) : safe_norm(tail);
  if (rest <= negligible) return {first, 0};
  const double norm = is_in_range ? std::sqrt(squares + first * first) : std::hypot(first, rest);
  const double beta = -std::copysign(norm, first);
  tail /= first - beta;
  return {beta, (beta - first) / beta};
}

inline void reflect(Isa isa, const double* v, double tau, double* x, Index size) {
  add_multiple(isa, -tau * dot(isa, v, x, size), v, x, size);
}

/// Columns in one task of a pass over a matrix.
inline constexpr Index column_slab = 64;

/// f(j) for each column from `first` on, in parallel if the matrix is large.
inline void for_each_column(const DenseMatrix& A, Index first, int threads,
                            FunctionRef<void(Index)> f) {
  const Index count = A.cols() - first;
  parallel_for_runs(count, column_slab, threads_for(4 * to_double(A.rows() * count), threads),
                    [&](Index j) { f(first + j); });
}

/// A = Q T. Q has orthonormal columns, and T is upper triangular with its columns taken in `order`.
struct ThinQr {
  DenseMatrix Q;
  DenseMatrix T;
  Eigen::VectorX<Index> order;

  /// An x that minimises |A x - b|.
  Eigen::VectorXd solve(const Eigen::VectorXd& b) const {
    Eigen::VectorXd x = Eigen::VectorXd::Zero(T.cols());
    for (Index k = T.rows() - 1; k >= 0; --k) {
      x[order[k]] = (Q.col(k).dot(b) - T.row(k).dot(x)) / T(k, order[k]);
    }
    return x;
  }
};

/// Householder QR, which ends when the pivot's column is no longer than `tolerance`. Each pivot is
/// the largest entry left, so every row is perturbed only relative to its own size, however the
/// rows are scaled.
inline ThinQr row_stable_qr(DenseMatrix A, const Executor& executor, double tolerance = 0) {
  const Index m = A.rows();
  const Index n = A.cols();
  Eigen::VectorX<Index> order(n);
  Eigen::VectorX<Index> row_swaps(n);
  Eigen::VectorXd largest(n);
  Eigen::VectorXd tau(n);
  Eigen::VectorXd beta(n);
  std::iota(order.begin(), order.end(), Index{0});
  for (Index j = 0; j < n; ++j) largest[j] = A.col(j).cwiseAbs().maxCoeff();

  Index k = 0;
  for (; k < std::min(m, n); ++k) {
    const Index pivot = std::max_element(&largest[k], largest.data() + n) - largest.data();
    if (safe_norm(A.col(pivot).tail(m - k)) <= tolerance) break;
    A.col(k).swap(A.col(pivot));
    std::swap(order[k], order[pivot]);
    A.col(k).tail(m - k).cwiseAbs().maxCoeff(&row_swaps[k]);
    row_swaps[k] += k;
    A.row(k).swap(A.row(row_swaps[k]));

    const Reflector reflector = make_reflector(&A(k, k), m - k);
    tau[k] = reflector.tau;
    beta[k] = reflector.beta;
    for_each_column(A, k + 1, executor.threads, [&](Index j) {
      reflect(executor.isa, &A(k, k), tau[k], &A(k, j), m - k);
      if (k + 1 < m) largest[j] = A.col(j).tail(m - k - 1).cwiseAbs().maxCoeff();
    });
  }

  const Index rank = k;
  ThinQr qr{DenseMatrix::Identity(m, rank), DenseMatrix::Zero(rank, n), order};
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < std::min(j, rank); ++i) qr.T(i, order[j]) = A(i, j);
    if (j < rank) qr.T(j, order[j]) = beta[j];
  }
  for_each_column(qr.Q, 0, executor.threads, [&](Index j) {
    for (Index i = j; i >= 0; --i) reflect(executor.isa, &A(i, i), tau[i], &qr.Q(i, j), m - i);
    for (Index i = rank - 1; i >= 0; --i) std::swap(qr.Q(i, j), qr.Q(row_swaps[i], j));
  });
  return qr;
}

}  // namespace plumbline::detail
