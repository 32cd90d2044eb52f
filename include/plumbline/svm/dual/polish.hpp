#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/core/list.hpp"
#include "plumbline/svm/dual/optimality.hpp"
#include "plumbline/svm/dual/problem.hpp"

// From a solver's multipliers to the best model that they give, and its certificate.

namespace plumbline::detail::svm {

/// The b that minimises  total b + sum_i max(lower_i r_i, upper_i r_i),  with r = v - signs b, over
/// the variables whose sign is not 0. The slope in b drops by the width of an interval at each
/// sign_i v_i, so the minimum is at a weighted quantile. Where the sum is flat between two values,
/// the one that gives `beta` the smallest residual is taken: with no free multiplier, the midpoint.
inline double best_shift(const DualProblem& problem, const Eigen::VectorXd& v,
                         const Eigen::VectorXd& signs, double total, const Eigen::VectorXd& beta) {
  if (!all_finite(v)) return 0;
  Ranking kinks(v.size());
  Index count = 0;
  double needed = total;
  for (Index i = 0; i < v.size(); ++i) {
    if (signs[i] == 0) continue;
    kinks[count++] = {-signs[i] * v[i], i};
    needed -= std::min(signs[i] * problem.bound(i), 0.0);
  }
  kinks.erase(kinks.begin() + count, kinks.end());
  const double slack = 1e-12 * needed;

  // Quickselect by weight: `passed` is the width of all before `first`, and falls short.
  auto first = kinks.begin();
  double passed = 0;
  for (auto last = kinks.end(); last - first > 1;) {
    const auto middle = first + (last - first) / 2;
    std::nth_element(first, middle, last);
    double reached = passed;
    for (auto kink = first; kink != middle; ++kink) reached += problem.width(kink->second);
    if (reached < needed - slack) {
      passed = reached;
      first = middle;
    } else {
      last = middle;
    }
  }
  const double high = -first->first;
  if (passed + problem.width(first->second) > needed + slack || first + 1 == kinks.end())
    return high;

  const double low = -std::min_element(first + 1, kinks.end())->first;
  double highest = low;
  double lowest = high;
  for (Index i = 0; i < beta.size(); ++i) {
    if (signs[i] == 0) continue;
    const double at = signs[i] * beta[i];
    const double bound = signs[i] * problem.bound(i);
    if (at < std::max(bound, 0.0)) highest = std::max(highest, signs[i] * v[i]);
    if (at > std::min(bound, 0.0)) lowest = std::min(lowest, signs[i] * v[i]);
  }
  return std::clamp((highest + lowest) / 2, low, high);
}

/// The biases that minimise the primal. The negative group is mirrored, so that a small total is
/// not lost in the sum of its widths.
inline PerGroup best_biases(const DualProblem& problem, const Eigen::VectorXd& scores,
                            const Eigen::VectorXd& beta = {}) {
  const Eigen::VectorXd v = problem.gradient(scores);
  PerGroup biases;
  for (Index group = 0; group < problem.groups; ++group) {
    const double sign = group == 0 ? 1 : -1;
    const Eigen::VectorXd signs =
        tabulate(v.size(), [&](Index i) { return problem.group_of(i) == group ? sign : 0; });
    biases[group] = sign * best_shift(problem, v, signs, sign * problem.totals[group], beta);
  }
  return biases;
}

/// With no multiplier at its bound, the loss is C times the rounding in the margins: at a huge C
/// that alone keeps the gap open. Stretching f until the smallest margin clears 1 removes it.
/// Where a tiny total does the same, moving its bias past the rounding is enough.
inline void clear_the_margin(const DualProblem& problem, double tolerance, int threads,
                             Candidate& candidate) {
  if (!problem.may_stretch && problem.totals[0] == 0) return;
  Candidate cleared = candidate;
  if (problem.may_stretch) {
    double smallest = 1;
    for (Index i = 0; i < problem.variables(); ++i) {
      smallest = std::min(smallest, problem.side(i) * (candidate.scores[i] + candidate.biases[0]));
    }
    if (smallest < 1 - tolerance) return;
    const double factor = (1 + std::max(1e-12, 4 * candidate.noise)) / smallest;
    for (Eigen::VectorXd* part : {&cleared.beta, &cleared.w, &cleared.scores}) *part *= factor;
    cleared.biases[0] *= factor;
    assess(problem, tolerance, cleared);
    if (!cleared.proven) return;
    cleared.scores = compute_scores(problem, cleared, threads);
  } else {
    for (Index group = 0; group < problem.groups; ++group) {
      cleared.biases[group] += std::copysign(4 * candidate.noise, problem.totals[group]);
    }
  }
  assess(problem, tolerance, cleared);
  if (cleared.proven) candidate = std::move(cleared);
}

/// The candidate with these multipliers, still without scores or biases. For the linear kernel a
/// solver may pass a `w` of its own, more accurate than sum_i beta_i x_i.
inline Candidate candidate_from(const DualProblem& problem, const Eigen::VectorXd& beta,
                                Eigen::VectorXd w = {}) {
  Candidate candidate;
  candidate.beta = problem.multipliers(problem.coefficients(beta));
  if (is_linear(problem.kernel)) candidate.w = w.size() > 0 ? std::move(w) : problem.w_of(beta);
  return candidate;
}

/// A group's lone free multiplier is set by the sum. Within its rounding of a bound, it is there.
inline void drop_remainder(const DualProblem& problem, Index group, Eigen::VectorXd& beta) {
  Index lone = -1;
  for (Index i = 0; i < beta.size(); ++i) {
    if (beta[i] == 0 || beta[i] == problem.bound(i) || problem.group_of(i) != group) continue;
    if (std::exchange(lone, i) >= 0) return;
  }
  if (lone < 0) return;
  for (const double bound : {problem.lower[lone], problem.upper[lone]}) {
    if (std::abs(beta[lone] - bound) <= 64 * epsilon * l1_norm(beta)) beta[lone] = bound;
  }
}

/// What a solver calls when it believes that it is done, and whenever it must stop.
inline Candidate polish(const DualProblem& problem, Eigen::VectorXd beta, double tolerance,
                        int threads, Eigen::VectorXd w = {}) {
  for (Index group = 0; group < problem.groups; ++group) drop_remainder(problem, group, beta);
  Candidate candidate = candidate_from(problem, beta, std::move(w));
  candidate.scores = compute_scores(problem, candidate, threads);
  candidate.biases = best_biases(problem, candidate.scores, candidate.beta);
  assess(problem, tolerance, candidate);
  if (!candidate.proven) clear_the_margin(problem, tolerance, threads, candidate);
  return candidate;
}

}  // namespace plumbline::detail::svm
