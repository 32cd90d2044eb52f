#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/linalg/factor/householder.hpp"
#include "plumbline/linalg/factor/sturm.hpp"
#include "plumbline/linalg/vector.hpp"

// Singular values without vectors, through a bidiagonal matrix. Each is right to within rounding of
// the largest. A bidiagonal of order n is kept as 2n - 1 numbers: d_0, e_0, d_1, ..., d_(n-1).

namespace plumbline::detail {

/// The `count` largest singular values of a bidiagonal, by bisection. With their negatives they are
/// the eigenvalues of the tridiagonal that has `chain` beside a zero diagonal.
inline Eigen::VectorXd bidiagonal_values(const Eigen::VectorXd& chain, Index count,
                                         const Executor& executor) {
  const double bound = 2 * chain.cwiseAbs().maxCoeff();
  if (bound == 0) return Eigen::VectorXd::Zero(count);
  const Eigen::VectorXd squares = (chain / bound).cwiseAbs2();

  Eigen::VectorXd values = Eigen::VectorXd::Constant(round_up(count, sturm_points), 0.5);
  Eigen::VectorXd above(values.size());
  const int threads = threads_for(200 * to_double(count * chain.size()), executor.threads);
  parallel_for(values.size() / sturm_points, threads, [&](Index task, int /*worker*/) {
    const Index first = task * sturm_points;
    for (int bit = 2; bit <= 64; ++bit) {
      count_eigenvalues_above(executor.isa, squares.data(), squares.size(), &values[first],
                              &above[first]);
      const double step = std::ldexp(1.0, -bit);
      for (Index k = first; k < first + sturm_points; ++k)
        values[k] += above[k] > to_double(k) ? step : -step;
    }
  });
  return bound * values.head(count);
}

/// Householder reduction of a tall matrix, in one sweep over memory a step: each column takes the
/// last step's right reflector, A -= w v', and this step's left one, then adds its part to the
/// next w.
inline Eigen::VectorXd bidiagonalize(DenseMatrix A, const Executor& executor) {
  const Isa isa = executor.isa;
  const Index n = A.cols();
  Eigen::VectorXd chain(2 * n - 1);
  Eigen::VectorXd v = Eigen::VectorXd::Zero(n);
  Eigen::VectorXd w = Eigen::VectorXd::Zero(A.rows());
  DenseMatrix partial_sums(A.rows(), ceil_div(n, column_slab));

  for (Index k = 0;; ++k) {
    const Index height = A.rows() - k;
    add_multiple(isa, -v[k], &w[k], &A(k, k), height);
    const Reflector left = make_reflector(&A(k, k), height);
    chain[2 * k] = left.beta;
    if (k + 1 == n) return chain;

    partial_sums.setZero();
    for_each_column(A, k + 1, executor.threads, [&](Index j) {
      add_multiple(isa, -v[j], &w[k], &A(k, j), height);
      reflect(isa, &A(k, k), left.tau, &A(k, j), height);
      v[j] = A(k, j);
      if (j > k + 1)
        add_multiple(isa, v[j], &A(k, j), &partial_sums(k, (j - k - 1) / column_slab), height);
    });

    // v = row / (row[0] - beta) after its first entry, and w = tau A v.
    const double first = v[k + 1];
    const Reflector right = make_reflector(&v[k + 1], n - k - 1);
    chain[2 * k + 1] = right.beta;
    w = right.tau * A.col(k + 1);
    if (right.tau == 0) continue;
    for (Index slab = 0; slab < ceil_div(n - k - 1, column_slab); ++slab) {
      add_multiple(isa, right.tau / (first - right.beta), &partial_sums(k, slab), &w[k], height);
    }
  }
}

/// All singular values, descending, of a matrix that is not empty and has entries of moderate size.
inline Eigen::VectorXd singular_values(const DenseMatrix& A, const Executor& executor) {
  const bool tall = A.rows() >= A.cols();
  return bidiagonal_values(bidiagonalize(tall ? A : DenseMatrix(A.transpose()), executor),
                           std::min(A.rows(), A.cols()), executor);
}

/// The largest singular value of a square operator, which acts as for `estimate_norm`. In Lanczos
/// bidiagonalisation the value of the growing bidiagonal rises to it, and the steps end when that
/// stands still.
inline double spectral_norm(Index order, FunctionRef<void(double*, bool)> apply, Isa isa) {
  constexpr Index max_length = 1024;
  Eigen::VectorXd chain(max_length);
  Eigen::VectorXd before = Eigen::VectorXd::Zero(order);
  Eigen::VectorXd current(order);
  fill_generic(current);
  current.normalize();
  double value = 0;
  for (Index k = 0; k < max_length; ++k) {
    Eigen::VectorXd next = current;
    apply(next.data(), k % 2 == 1);
    if (k > 0) add_multiple(isa, -chain[k - 1], before.data(), next.data(), order);
    chain[k] = safe_norm(next);
    if (!is_finite(chain[k])) return infinity;
    if (chain[k] > 0) next /= chain[k];
    before = std::exchange(current, std::move(next));
    if (k % 16 != 15) continue;
    const double last = std::exchange(value, bidiagonal_values(chain.head(k + 1), 1, {isa, 1})[0]);
    if (value - last <= 1e-13 * value) break;
  }
  return value;
}

}  // namespace plumbline::detail
