#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/least_squares/rounds.hpp"

// The error of an iterative fit is at most |gradient| / (least eigenvalue of A'A), but the weakest
// directions barely show in a gradient, so iterating does not find that eigenvalue. A ridge bounds
// it. Otherwise a probe does: the fit of y = 0, from generic coefficients w. These have a part
// above 1e-10 along any given direction, but for a chance of 1e-10, and the steps cannot halve
// their part along one whose eigenvalue is below 1 / (2 reach). So
//   - if |w| falls below 1e-10, there is no such direction;
//   - if |A w| falls below 1e-10 of the rank tolerance, all such directions are null ones;
//   - if neither does, the error is unknown.

namespace plumbline::detail::least_squares {

enum class Found { independent, dependent, unknown };

struct LeastEigenvalue {
  Found found = Found::unknown;
  /// No eigenvalue but zero lies below it. If nothing was found, it only says when to stop.
  double bound = 1;
};

PLUMBLINE_COLD inline LeastEigenvalue probe_rank(Rounds& rounds) {
  constexpr double least_part = 1e-10;
  const Eigen::VectorXd& mask = rounds.mask;
  Eigen::VectorXd start(mask.size());
  fill_generic(start);
  Iterate w(rounds.sums.frame, rounds.columns, rounds.rows.features(), no_output);
  w.move({tabulate(mask.size(), [&](Index j) { return start[j] * mask[j]; })});
  const auto has_vanished = [&](const Iterate& at, double /*gradient*/) {
    rounds.run.progress().report({rounds.steps, infinity});
    return at.norm(rounds.columns.norm) <= least_part;
  };
  LeastEigenvalue guess;
  double reach = 0.5;
  for (double size = 1e300; !has_vanished(w, 0);) {
    Eigen::VectorXd gradient = rounds.true_gradient(w);
    if (w.residual_length() <= least_part * rank_tolerance(mask.size()))
      return {Found::dependent, 1 / (2 * reach)};
    const double before = std::exchange(size, safe_norm(gradient));
    if (size == 0 || size > before / 2 || !rounds.may_step(rounds.limit)) return guess;
    const ConjugateGradients solver =
        rounds.take(w, std::move(gradient), mask, rounds.limit, 1e-9, has_vanished);
    rounds.note_spectrum(solver);
    reach += solver.reach();
    if (before == 1e300) guess.bound = 1 / (2 * reach);
  }
  return {Found::independent, 1 / (2 * reach)};
}

/// From the ridge, and from a probe if that is too weak.
PLUMBLINE_COLD inline LeastEigenvalue bound_least_eigenvalue(Rounds& rounds) {
  const ColumnScales& columns = rounds.columns;
  double of_ridge = 1;
  for (Index j = 0; j < columns.size(); ++j) {
    if (rounds.mask[j] == 0) continue;
    of_ridge = std::min(of_ridge, columns.penalty[j] / columns.norm[j] / columns.norm[j]);
  }
  const LeastEigenvalue probed = of_ridge < 1e-10 ? probe_rank(rounds) : LeastEigenvalue{};
  if (probed.found == Found::unknown && of_ridge > std::pow(rank_tolerance(columns.size()), 2))
    return {Found::independent, of_ridge};
  return {probed.found, std::max(probed.bound, of_ridge)};
}

}  // namespace plumbline::detail::least_squares
