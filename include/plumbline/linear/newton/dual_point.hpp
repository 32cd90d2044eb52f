#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linear/newton/hessian.hpp"
#include "plumbline/linear/problem/gap.hpp"

// The losses' own slopes would close the rows' part of the duality gap, but a column without a
// penalty must have a gradient of exactly 0. So they are changed as one more Newton step would
// change them.

namespace plumbline::detail::linear {

/// Which coefficients that Newton step moves, of those that are not at a kink.
enum class Reach {
  intercept,    ///< If it is free.
  unconfined,   ///< The least that gives a bound: those with no penalty, and room to diverge.
  unpenalised,  ///< Also those between two bounds, whose gap would grow with the distance to them.
  all,          ///< Dearer, but the gap is then the square of the error, and not in proportion.
};

inline bool reaches(Reach reach, const ColumnPenalty& penalty) {
  if (reach == Reach::unconfined && penalty.bounds.is_finite()) return false;
  return reach == Reach::all || penalty.is_zero();
}

struct DualPoint {
  /// The step, and the change that it makes to the slopes. Both are empty if none was needed.
  Eigen::VectorXd step;
  Eigen::VectorXd change;
  /// Of a loss that is quadratic up to delta: the weighted length of the change, and the most scale
  /// that keeps each slope within delta.
  double length = 0;
  double most_scale = 1;
  bool has_weak_pivots = false;  ///< Whether the step could not tell some columns from the others.
};

inline Indices reached_face(const Columns& columns, const Strength& strength,
                            const Eigen::VectorXd& b, Reach reach) {
  const Problem& problem = columns.problem();
  Indices face;
  columns.for_each([&](Index own, Index a, Index j) {
    const ColumnPenalty penalty = problem.penalty(j, strength);
    if (!penalty.is_kink(b[a]) && reaches(reach, penalty)) face.push_back(own);
  });
  // With the ones first, it is a column that counts as dependent on them.
  const auto ones = std::lower_bound(face.begin(), face.end(), columns.size() * problem.outputs());
  std::rotate(face.begin(), ones, face.end());
  return face;
}

/// Finds the step. The Hessian only proposes: each residual comes from the data.
inline void project(const Columns& columns, const Strength& strength, const Point& point,
                    Reach reach, const Control* control, DualPoint& dual) {
  const Problem& problem = columns.problem();
  const Index K = problem.outputs();
  const Indices face = reached_face(columns, strength, point.b, reach);
  if (face.empty()) return;
  const Eigen::VectorXd& c = curvatures_at(problem, point);
  const Eigen::VectorXd b = columns.gather(point.b);
  const double enough = gradient_rounding(problem, std::sqrt(point.squares)) / 64;
  Hessian H(columns, control);
  H.form(c, strength, Precision::finest);
  Eigen::VectorXd step = Eigen::VectorXd::Zero(b.size());
  dual.change.setZero(point.slopes.size());
  double last = unbounded;
  for (int pass = 0; pass < 8; ++pass) {
    const Eigen::VectorXd gradient = columns.transposed_times(point.slopes + dual.change);
    Eigen::VectorXd pull = Eigen::VectorXd::Zero(b.size());
    double worst = 0;
    for (const Index a : face) {
      const Index j = columns[a / K];
      const ColumnPenalty penalty = problem.penalty(j, strength);
      pull[a] = penalty.violation(b[a], -gradient[a]) - penalty.ridge * step[a];
      worst = std::max(worst, std::abs(pull[a]) / (problem.predictors().norm[j] + 1e-300));
    }
    if (pass > 0 && (worst <= enough || worst > 0.75 * last)) break;
    last = worst;
    const Eigen::VectorXd more = H.solve(face, std::move(pull), 1e-6);
    Eigen::VectorXd moves = columns.times(more);
    times_curvature(c, K, moves);
    step += more;
    dual.change += moves;
    if (columns.size() == 0 && K == 1) break;  // One unknown is solved at once.
  }
  dual.step.setZero(problem.coefficients());
  columns.scatter(step, dual.step);
  dual.has_weak_pivots = !H.is_stored() || !H.dependent(face).empty();
}

inline void measure_change(const Problem& problem, const Point& point, DualPoint& dual) {
  const Targets& targets = problem.targets();
  double squares = 0;
  double largest = 0;
  for (Index i = 0; i < problem.rows(); ++i) {
    if (dual.change[i] == 0) continue;
    const double inverse = 1 / targets.weights[i];
    squares += dual.change[i] * dual.change[i] * inverse;
    largest = std::max(largest, std::abs(point.slopes[i] + dual.change[i]) * inverse);
  }
  problem.reduction().sum(&squares, 1);
  problem.reduction().maximum(&largest, 1);
  dual.length = std::sqrt(squares);
  const double delta = targets.loss.parameter();
  if (delta > 0 && largest > delta) dual.most_scale = delta / largest;
}

/// The columns with a coefficient that the step moves.
inline Columns reached_columns(const Problem& problem, const Strength& strength,
                               const Eigen::VectorXd& b, Reach reach) {
  return columns_where(problem, [&](Index j) {
    return reaches(reach, problem.penalty(j, strength)) && !is_at_kinks(problem, strength, b, j);
  });
}

/// `sums` are those of each output's slopes.
inline DualPoint dual_point(const Problem& problem, const Strength& strength, const Point& point,
                            Reach reach, const Eigen::VectorXd& sums, const Control& control) {
  const double rounding = gradient_rounding(problem, std::sqrt(point.squares)) *
                          problem.predictors().norm[problem.features()];
  DualPoint dual;
  if (reach != Reach::intercept) {
    project(reached_columns(problem, strength, point.b, reach), strength, point, reach, &control,
            dual);
  } else if (largest_magnitude(sums) > rounding / 2) {
    project(Columns(problem, {}), strength, point, reach, nullptr, dual);
  }
  if (dual.step.size() > 0 && problem.targets().is_piecewise_quadratic())
    measure_change(problem, point, dual);
  return dual;
}

/// The unpenalised columns that others reproduce. It goes by the rows' weights, since curvatures
/// can vanish for other reasons.
inline Indices dependent_columns(const Problem& problem, const Strength& strength,
                                 const Eigen::VectorXd& b, const Control& control) {
  const Eigen::VectorXd& weights = problem.targets().weights;
  Hessian H(reached_columns(problem, strength, b, Reach::unpenalised), &control);
  if (!favours_gram(H.columns().shape(), problem.memory_limit)) return {};
  H.form(tabulate(weights.size() * problem.outputs(),
                  [&](Index a) { return weights[a % weights.size()]; }),
         strength, Precision::finest);
  const Indices face = reached_face(H.columns(), strength, b, Reach::unpenalised);
  H.solve(face, Eigen::VectorXd::Zero(H.columns().coefficients()), 1);
  // Of several classes, one coefficient is always spare.
  Indices weak(problem.features() + 1);
  Indices columns;
  for (const Index a : H.dependent(face)) {
    const Index j = H.columns()[a / problem.outputs()];
    if (++weak[j] == std::min<Index>(problem.outputs(), 2)) columns.push_back(j);
  }
  return columns;
}

}  // namespace plumbline::detail::linear
