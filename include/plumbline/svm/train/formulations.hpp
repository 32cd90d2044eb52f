#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/core/checks.hpp"
#include "plumbline/svm/train/training_set.hpp"

// Each kind of SVM as a DualProblem on the points of a TrainingSet. `y` has an entry for each of
// the caller's rows.

namespace plumbline::detail::svm {

inline double checked_bound(double C, double weight, Index row) {
  if (const double bound = C * weight; is_finite(bound) && bound > 0 && bound < 1e290) return bound;
  reject("C times the weight is ", C * weight, " at row ", row,
         " (counting from 0); it must be greater than 0 and below 1e290");
}

/// For these members, with y = +1 on the label `positive` and -1 on any other:
///
///     minimise  |w|^2 / 2 + C sum_i weight_i max(0, 1 - y_i f(x_i))
inline DualProblem classification_problem(const TrainingSet& data, const Indices& members,
                                          const Eigen::VectorXd& y, double positive, double C) {
  DualProblem problem = data.problem_on(members, members.size());
  for (Index k = 0; k < members.size(); ++k) {
    const double side = y[problem.rows[k]] == positive ? 1 : -1;
    const double bound = checked_bound(C, data.weights()[members[k]], problem.rows[k]);
    problem.target[k] = side;
    (side > 0 ? problem.upper : problem.lower)[k] = side * bound;
  }
  return problem;
}

///     minimise  |w|^2 / 2 + C sum_i weight_i max(0, |y_i - f(x_i)| - tube)
inline DualProblem regression_problem(const TrainingSet& data, const Eigen::VectorXd& y,
                                      double spread, double tube, double C) {
  const Indices& rows = data.rows();
  const Index n = rows.size();
  DualProblem problem = data.problem_on(all_indices(n), 2 * n);
  for (Index k = 0; k < n; ++k) {
    problem.target[k] = y[rows[k]] - tube;
    problem.target[n + k] = y[rows[k]] + tube;
    problem.upper[k] = checked_bound(C, data.weights()[k], rows[k]);
    problem.lower[n + k] = -problem.upper[k];
  }
  problem.offset = problem.target.sum() / to_double(2 * n);
  problem.spread = spread;
  problem.max_overshoot = tube;
  problem.may_stretch = false;
  return problem;
}

/// In the nu forms the width of the tube is an unknown, and its price gives each side a total.
inline DualProblem with_total_on_each_side(DualProblem problem, double total) {
  problem.groups = 2;
  problem.totals = {total, -total};
  problem.max_overshoot = 0;
  problem.may_stretch = false;
  return problem;
}

/// From a classification at C = 1:
///
///     minimise  |w|^2 / 2 + sum_i weight_i (max(0, margin - y_i f(x_i)) - nu margin)
inline DualProblem nu_classification_problem(DualProblem problem, double nu) {
  const double positive = problem.upper.sum();
  const double negative = -problem.lower.sum();
  problem.target *= 0;
  problem.spread = 0;
  return with_total_on_each_side(std::move(problem),
                                 std::min({nu * (positive + negative) / 2, positive, negative}));
}

/// From a regression without a tube:
///
///     minimise  |w|^2 / 2 + C sum_i weight_i (max(0, |y_i - f(x_i)| - tube) + nu tube)
inline DualProblem nu_regression_problem(DualProblem problem, double nu) {
  const double total = nu * problem.upper.sum() / 2;
  return with_total_on_each_side(std::move(problem), total);
}

///     minimise  |w|^2 / 2 + nu bias sum_i weight_i + sum_i weight_i max(0, -f(x_i))
inline DualProblem one_class_problem(const TrainingSet& data, double nu) {
  const Index n = data.rows().size();
  DualProblem problem = data.problem_on(all_indices(n), n);
  problem.spread = problem.max_overshoot = 0;
  problem.may_stretch = false;
  problem.upper = data.weights();
  problem.totals[0] = nu * problem.upper.sum();
  return problem;
}

}  // namespace plumbline::detail::svm
