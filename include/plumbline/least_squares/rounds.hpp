#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/least_squares/run.hpp"
#include "plumbline/linalg/conjugate_gradients.hpp"
#include "plumbline/normal/frame.hpp"
#include "plumbline/normal/operator.hpp"

namespace plumbline::detail::least_squares {

/// Conjugate gradients on the normal equations of the centred unit columns A, which are never
/// formed. Each round starts from a gradient that is recomputed from the data in double-double.
struct Rounds {
  PLUMBLINE_COLD Rounds(const LeastSquaresRun& of_fit, const Observations& data,
                        const LeastSquaresOptions& options)
      : run(of_fit),
        rows(data),
        limit(options.max_iterations > 0
                  ? options.max_iterations
                  : std::clamp<Index>(20 * std::min(rows.counted(), rows.features()), 1000, 10000)),
        sums(run.executor(), rows, penalty_of(options)),
        columns(measure_columns(sums, penalty_of(options))) {}

  /// Moves b to the best level, and returns the gradient of its slopes.
  Eigen::VectorXd true_gradient(Iterate& b) const {
    passes.find_gradients(sums.frame, {&b.estimate()});
    Step gradient = b.gradient();
    b.move({Eigen::VectorXd::Zero(mask.size()), gradient.level});
    return std::move(gradient.slopes);
  }

  bool may_step(Index most) const { return steps < most && !run.executor().is_interrupted(); }

  /// One round. It ends once its residual has shrunk by `floor`, past which the recurrence drifts
  /// from the truth or into the null space, or when suffices(next b, |its gradient|).
  ConjugateGradients take(Iterate& b, Eigen::VectorXd gradient,
                          const Eigen::VectorXd& preconditioner, Index most, double floor,
                          FunctionRef<bool(const Iterate&, double)> suffices) {
    const double size = safe_norm(gradient);
    gradient *= 1 / size;
    ConjugateGradients solver(std::move(gradient), preconditioner);
    const auto multiply = [&](const Eigen::VectorXd& v, Eigen::VectorXd& product) {
      normal.multiply(v, product);
    };
    const auto moved = [&] {
      Iterate next = b;
      next.move({tabulate(mask.size(), [&](Index j) { return size * solver.x()[j]; })});
      return next;
    };
    while (may_step(most) && !solver.has_shrunk(floor) && solver.step(multiply)) {
      if (++steps % (1 + solver.steps() / 8) != 0) continue;
      if (suffices(moved(), size * safe_norm(solver.residual()))) break;
    }
    b = moved();
    drift += solver.reach() * size * safe_norm(solver.x());
    return solver;
  }

  void note_spectrum(const ConjugateGradients& solver) {
    smallest = std::min(smallest, solver.smallest_eigenvalue());
    largest = std::max(largest, solver.largest_eigenvalue());
  }

  const LeastSquaresRun& run;
  const Observations& rows;
  Index limit;
  DiagonalSums sums;
  ColumnScales columns;
  StoredPasses passes{run.executor(), rows};
  NormalOperator normal{run.executor(), rows, sums.frame, columns};
  Eigen::VectorXd mask = normal.mask();
  Index steps = 0;
  /// The sum over rounds of reach times step, which is what carries rounding into the null space.
  double drift = 0;
  /// The extreme eigenvalues met so far. The diagonal of ones lies between the true ones.
  double smallest = 1;
  double largest = 1;
};

}  // namespace plumbline::detail::least_squares
