#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linear/problem/gap.hpp"

// The certificate of a quantile fit; see problem/gap.hpp. It takes coefficients and slopes from
// anywhere, and trusts neither.

namespace plumbline::detail::linear::quantile {

/// The conjugate of a row's loss is 0 on the range of its slopes, so the row's part of the gap is
/// its loss less u z. That range holds 0, so scaling keeps a slope within it.
inline Certificate certify_slopes(const Problem& problem, const Strength& strength,
                                  const Eigen::VectorXd& b, Eigen::VectorXd u) {
  const Targets& targets = problem.targets();
  const double tau = targets.loss.parameter();
  double squares = 0;
  for (Index i = 0; i < u.size(); ++i) {
    const double w = targets.weights[i];
    u[i] = std::min(std::max(u[i], -tau * w), (1 - tau) * w);
    squares += u[i] * u[i] / w;
  }
  const Columns all(problem);
  const ColumnGap columns =
      column_gap(all, strength, b, all.transposed_times(u), std::sqrt(squares));
  const Columns used = support_of(problem, b);
  const Point point = evaluate(used, b);
  const Eigen::VectorXd eta = used.times(used.gather(b));
  double rows = 0;
  for (Index i = 0; i < u.size(); ++i) {
    rows += std::abs((point.slopes[i] - columns.scale * u[i]) * (eta[i] - targets.origin[i]));
  }
  const double residual =
      std::max(columns.residual, rows / (rows + point.objective(strength) + 1e-300));
  return certificate_for(problem, strength, point,
                         columns.is_bound ? rows + columns.gap : unbounded, residual);
}

}  // namespace plumbline::detail::linear::quantile
