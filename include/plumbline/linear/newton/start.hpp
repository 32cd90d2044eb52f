#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linear/problem/point.hpp"

namespace plumbline::detail::linear {

/// The logarithm of each class's weight, centred.
inline Eigen::VectorXd log_shares(const Problem& problem) {
  const Targets& targets = problem.targets();
  Eigen::VectorXd totals = Eigen::VectorXd::Zero(problem.outputs());
  for (Index i = 0; i < problem.rows(); ++i) {
    totals[static_cast<Index>(targets.level[i])] += targets.weights[i];
  }
  problem.reduction().sum(totals.data(), totals.size());
  for (double& total : totals) total = std::log(total);
  return totals.array() - totals.mean();
}

/// The best intercept beside `eta`, or one near it. Where every row lies on one side there is none,
/// and this predicts that side to within 1e-15.
inline double intercept_beside(const Problem& problem, const Eigen::VectorXd& eta) {
  const Targets& targets = problem.targets();
  const Loss& loss = targets.loss;
  const auto mean_of = [&](const auto& term) {
    Array<double, 2> sums{};
    for (Index i = 0; i < problem.rows(); ++i) {
      sums[0] += targets.weights[i] * term(i);
      sums[1] += targets.weights[i];
    }
    problem.reduction().sum(sums, 2);
    return sums[0] / sums[1];
  };
  if (loss.has_identity_link()) {
    return targets.mean - targets.shift - mean_of([&](Index i) { return eta[i]; });
  }
  if (!loss.has_log_link()) {
    const double p = std::clamp(targets.mean, 1e-15, 1 - 1e-15);
    return std::log(p / (1 - p)) - mean_of([&](Index i) { return eta[i] - targets.origin[i]; });
  }

  // With z = eta - origin, the slopes sum to  exp(a b0) sum up  -  exp((a - 1) b0) sum down.
  const double a = 2 - loss.parameter();
  const auto log_mean = [&](double rate, double of_zero) {
    const auto size = [&](Index i) { return targets.level[i] > 0 ? targets.level[i] : of_zero; };
    const auto exponent = [&](Index i) { return rate * (eta[i] - targets.origin[i]); };
    double top = -unbounded;
    for (Index i = 0; i < problem.rows(); ++i) top = size(i) > 0 ? std::max(top, exponent(i)) : top;
    problem.reduction().maximum(&top, 1);
    const auto term = [&](Index i) {
      return size(i) > 0 ? size(i) * std::exp(exponent(i) - top) : 0;
    };
    return top + std::log(mean_of(term));
  };
  if (targets.mean == 0) return (std::log(1e-15) - log_mean(a, 1)) / a;
  return log_mean(a - 1, 0) - log_mean(a, 1);
}

/// The slopes as near 0 as their bounds allow, and intercepts to suit them.
inline Point starting_point(const Problem& problem) {
  const Index K = problem.outputs();
  Eigen::VectorXd b = tabulate(problem.coefficients(),
                               [&](Index a) { return problem.penalty(a / K, {}).bounds.clamp(0); });
  if (problem.has_free_intercept()) {
    const Columns used = columns_where(problem, [&](Index j) { return is_used(b, j, K); });
    if (K > 1) b.tail(K) = log_shares(problem);
    if (K == 1)
      b[problem.features()] = intercept_beside(problem, used.slopes_times(used.gather(b)));
    problem.round_intercepts(b);
  }
  Point point = evaluate(problem, b);
  if (point.has_overflowed()) {
    reject("the offset or the bounds make the losses overflow, even with the slopes nearest 0");
  }
  return point;
}

}  // namespace plumbline::detail::linear
