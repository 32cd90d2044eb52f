#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/svm/dual/interface.hpp"

// Multipliers from a fit with another C are best scaled as a whole: that keeps their sum at zero,
// and those that were at the old bound arrive at the new one.

namespace plumbline::detail::svm {

/// The largest factor that keeps beta in its box.
inline double room_along_ray(const DualProblem& problem, const Eigen::VectorXd& beta) {
  double room = 1e300;
  for (Index i = 0; i < beta.size(); ++i) {
    const double width = problem.width(i);
    if (problem.side(i) * beta[i] * room > width) room = width / std::abs(beta[i]);
  }
  return room;
}

/// beta *= factor, landing exactly on any bound that is within rounding.
inline void scale_multipliers(const DualProblem& problem, double factor, Eigen::VectorXd& beta) {
  for (Index i = 0; i < beta.size(); ++i) {
    const double bound = problem.bound(i);
    beta[i] *= factor;
    if (std::abs(beta[i] - bound) <= 4 * epsilon * std::abs(bound)) beta[i] = bound;
  }
}

/// The factor that gives beta the problem's totals; or, if those are 0, that brings it into its
/// box.
inline double fitting_factor(const DualProblem& problem, const Eigen::VectorXd& beta) {
  const double room = room_along_ray(problem, beta);
  const double size = l1_norm(beta);
  if (problem.totals[0] == 0 || size == 0) return std::min(room, 1.0);
  const double factor = (problem.totals[0] - problem.totals[1]) / size;
  // The rounding of the sum must not free the multipliers that were on a bound.
  return std::abs(factor - room) <= 1e-12 * factor ? room : factor;
}

/// A start with feasible multipliers, and with scores only if they still belong to them.
inline Start feasible_start(const DualProblem& problem, Start start) {
  if (start.beta.size() == 0) start = {Eigen::VectorXd::Zero(problem.variables()), {}, start.cache};
  const double factor = fitting_factor(problem, start.beta);
  if (std::abs(factor - 1) > 64 * epsilon) {
    scale_multipliers(problem, factor, start.beta);
    start.scores *= factor;
  }
  Eigen::VectorXd beta = made_feasible(problem, start.beta);
  if (!std::equal(beta.data(), beta.data() + beta.size(), start.beta.data()))
    start.scores.resize(0);
  start.beta = std::move(beta);
  return start;
}

/// Moves beta outwards to the best feasible point of its ray, and returns the factor.
inline double stretch_along_ray(const DualProblem& problem, const Eigen::VectorXd& scores,
                                Eigen::VectorXd& beta) {
  const double curvature = problem.coefficients(beta).dot(scores);
  if (problem.totals[0] != 0 || curvature <= 0) return 1;
  const double factor =
      std::min(linear_term(problem, beta) / curvature, room_along_ray(problem, beta));
  if (factor < 1.01) return 1;
  scale_multipliers(problem, factor, beta);
  return factor;
}

}  // namespace plumbline::detail::svm
