#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/linalg/factor/bidiagonal.hpp"
#include "plumbline/linalg/factor/sturm.hpp"
#include "plumbline/linalg/vector.hpp"

// Singular values without vectors, through a bidiagonal matrix. Each is right to within rounding of
// the largest.

namespace plumbline::detail {

/// The `count` largest singular values of a bidiagonal after so many `skipped` ones, by bisection.
/// Its chain may end in an e.
inline Eigen::VectorXd bidiagonal_values(const Eigen::VectorXd& chain, Index count,
                                         const Executor& executor, Index skipped = 0) {
  const double bound = 2 * largest_magnitude(chain);
  if (bound == 0) return Eigen::VectorXd::Zero(count);
  const Index order = chain.size() / 2 + 1;
  const Eigen::VectorXd squares = tabulate(
      2 * order, [&](Index k) { return k < chain.size() ? std::pow(chain[k] / bound, 2) : 0; });

  Eigen::VectorXd values = Eigen::VectorXd::Constant(round_up(count, sturm_points), 0.5);
  Eigen::VectorXd above(values.size());
  const int threads = threads_for(200 * to_double(count * chain.size()), executor.threads);
  parallel_for(values.size() / sturm_points, threads, [&](Index task, int /*worker*/) {
    const Index first = task * sturm_points;
    const double& least = values[std::min(count, first + sturm_points) - 1];
    for (int bit = 2; bit <= 64 && !executor.is_interrupted(); ++bit) {
      count_values_above(executor.isa, squares.data(), order, &values[first], &above[first]);
      const double step = std::ldexp(1.0, -bit);
      for (Index k = first; k < first + sturm_points; ++k)
        values[k] += above[k] > to_double(skipped + k) ? step : -step;
      if (step < least * epsilon / 4) break;
    }
  });
  return bound * values.head(count);
}

/// All singular values, descending, of a matrix that is not empty and has entries of moderate size.
inline Eigen::VectorXd singular_values(const DenseMatrix& A, const Executor& executor) {
  const Strided<const double> tall = A.rows() >= A.cols() ? strided(A) : strided(A).transposed();
  return bidiagonal_values(bidiagonalize(executor, tall), tall.cols, executor);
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
