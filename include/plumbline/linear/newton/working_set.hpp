#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linear/newton/hessian.hpp"

namespace plumbline::detail::linear {

/// Whether every coefficient of column j is at a kink, where it may well stay.
inline bool is_at_kinks(const Problem& problem, const Strength& strength, const Eigen::VectorXd& b,
                        Index j) {
  const ColumnPenalty penalty = problem.penalty(j, strength);
  const double* const own = &b[j * problem.outputs()];
  return std::all_of(own, own + problem.outputs(), [&](double x) { return penalty.is_kink(x); });
}

struct Growth {
  bool has_grown = false;
  bool has_left_some = false;
};

/// Adds to the Hessian's columns those that the full `gradient` pulls off their kinks at this
/// strength: the worst first, and at most as many as are off them already. Once resting columns
/// are the most, they are dropped.
inline Growth grow_working_set(Hessian& H, const Strength& strength, const Eigen::VectorXd& b,
                               const Eigen::VectorXd& gradient) {
  const Columns& old = H.columns();
  const Problem& problem = old.problem();
  const Index K = problem.outputs();
  const auto violation = [&](Index j) {
    const ColumnPenalty penalty = problem.penalty(j, strength);
    double worst = 0;
    for (Index a = j * K; a < j * K + K; ++a) {
      if (b[a] == 0 && std::abs(gradient[a]) <= penalty.lasso) continue;
      worst = std::max(worst, std::abs(penalty.violation(b[a], -gradient[a])));
    }
    return worst;
  };

  List<char> is_inside(problem.features());
  Indices kept;
  Index active = 0;
  for (Index p = 0; p < old.size(); ++p) {
    const bool is_active = !is_at_kinks(problem, strength, b, old[p]);
    is_inside[old[p]] = 1;
    active += is_active ? 1 : 0;
    if (is_active || violation(old[p]) > 0) kept.push_back(old[p]);
  }

  Indices pulled;
  List<double> ranks;
  for (Index j = 0; j < problem.features(); ++j) {
    const double by = is_inside[j] != 0 ? 0 : violation(j);
    if (by == 0) continue;
    pulled.push_back(j);
    ranks.push_back(-by / (problem.predictors().norm[j] + 1e-300));
  }
  if (pulled.empty()) return {};
  Indices more = ascending_order(ranks.data(), ranks.size());
  more.resize(std::min(more.size(), std::max<Index>(32, active)));
  for (Index& j : more) j = pulled[j];

  if (old.size() > 2 * kept.size() + 32) H.replace_columns(Columns(problem, kept));
  H.add_columns(more);
  return {true, more.size() < pulled.size()};
}

}  // namespace plumbline::detail::linear
