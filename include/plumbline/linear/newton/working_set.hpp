#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linear/newton/hessian.hpp"

namespace plumbline::detail::linear {

struct Growth {
  bool has_grown = false;
  bool has_left_some = false;
};

/// Adds to the Hessian's columns those of the `candidates` that their `gradient` pulls off their
/// kinks at this strength: the worst first, and at most as many as are in use. The candidates
/// include its own. Once many of those rest at 0, they are dropped.
inline Growth grow_working_set(Hessian& H, const Strength& strength, const Eigen::VectorXd& b,
                               const Columns& candidates, const Eigen::VectorXd& gradient) {
  const Problem& problem = candidates.problem();
  const Index K = problem.outputs();
  const Index old = H.columns().size();
  List<char> is_inside(problem.features());
  for (Index p = 0; p < old; ++p) is_inside[H.columns()[p]] = 1;

  Indices kept;
  Index active = 0;
  Indices pulled;
  List<double> ranks;
  for (Index p = 0; p < candidates.size(); ++p) {
    const Index j = candidates[p];
    const ColumnPenalty penalty = problem.penalty(j, strength);
    double worst = 0;
    for (Index k = 0; k < K; ++k) {
      const double pull = -gradient[p * K + k];
      if (b[j * K + k] == 0 && std::abs(pull) <= penalty.lasso) continue;
      worst = std::max(worst, std::abs(penalty.violation(b[j * K + k], pull)));
    }
    if (is_inside[j] != 0) {
      const bool is_active = is_used(b, j, K) || !is_at_kinks(problem, strength, b, j);
      active += is_active ? 1 : 0;
      if (is_active || worst > 0) kept.push_back(j);
    } else if (worst > 0) {
      pulled.push_back(j);
      ranks.push_back(-worst / (problem.predictors().norm[j] + 1e-300));
    }
  }
  if (pulled.empty()) return {};
  Indices more = ascending_order(ranks.data(), ranks.size());
  more.resize(std::min(more.size(), std::max<Index>(32, active)));
  for (Index& j : more) j = pulled[j];

  if (2 * old > 3 * kept.size() + 32) H.replace_columns(Columns(problem, kept));
  H.add_columns(more);
  return {true, more.size() < pulled.size()};
}

}  // namespace plumbline::detail::linear
