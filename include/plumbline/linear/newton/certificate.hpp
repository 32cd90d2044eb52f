#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linear/newton/hessian.hpp"
#include "plumbline/linear/problem/gap.hpp"

// The certificate of a smooth loss; see problem/gap.hpp. The losses' own slopes would close the
// rows' part of the gap, but a column without a penalty must have a gradient of exactly 0. So the
// slopes are changed as one more Newton step would change them, and then scaled until each lasso
// bears its pull. Nothing here sees the solver.

namespace plumbline::detail::linear {

/// Which coefficients that Newton step moves, of those that are not at a kink.
enum class Reach {
  intercept,    ///< If it is free.
  unpenalised,  ///< The least that gives a bound.
  all,          ///< Dearer, but the gap is then the square of the error, and not in proportion.
};

struct DualPoint {
  /// The step, and the change that it makes to the slopes. Both are empty if none was needed.
  Eigen::VectorXd step;
  Eigen::VectorXd change;
  Eigen::VectorXd gradient;
  Indices dependent;  ///< Columns that the step could not tell from the others.
};

inline Indices reached_face(const Columns& columns, const Strength& strength,
                            const Eigen::VectorXd& b, Reach reach) {
  const Problem& problem = columns.problem();
  Indices face;
  columns.for_each([&](Index own, Index a, Index j) {
    const ColumnPenalty penalty = problem.penalty(j, strength);
    if (!penalty.is_kink(b[a]) && (reach == Reach::all || penalty.is_zero())) face.push_back(own);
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
  if (!H.is_stored()) return;
  for (const Index a : H.dependent()) {
    const bool is_on_face = std::find(face.begin(), face.end(), a) != face.end();
    if (is_on_face && a / K < columns.size()) dual.dependent.push_back(columns[a / K]);
  }
}

/// `known` is null, or Z' times the point's own slopes.
inline DualPoint dual_point(const Columns& all, const Strength& strength, const Point& point,
                            Reach reach, const Eigen::VectorXd* known, const Control& control) {
  const Problem& problem = all.problem();
  const Index K = problem.outputs();
  DualPoint dual;
  if (reach == Reach::intercept) {
    const Columns ones(problem, {});
    const Eigen::VectorXd sums =
        known != nullptr ? known->tail(K) : ones.transposed_times(point.slopes);
    const double rounding = gradient_rounding(problem, std::sqrt(point.squares)) *
                            problem.predictors().norm[problem.features()];
    if (largest_magnitude(sums) > rounding / 2)
      project(ones, strength, point, reach, nullptr, dual);
  } else {
    const auto is_reached = [&](Index j) {
      const ColumnPenalty penalty = problem.penalty(j, strength);
      const double* const b = &point.b[j * K];
      return (reach == Reach::all || penalty.is_zero()) &&
             !std::all_of(b, b + K, [&](double each) { return penalty.is_kink(each); });
    };
    project(columns_where(problem, is_reached), strength, point, reach, &control, dual);
  }
  if (dual.step.size() > 0) {
    dual.gradient = all.transposed_times(point.slopes + dual.change);
  } else {
    dual.gradient = known != nullptr ? *known : all.transposed_times(point.slopes);
  }
  return dual;
}

/// The rows' part of the gap at the slopes  scale (own + change).
///
/// Where |f'''| <= f'', as in the logistic, Tweedie and multinomial losses, slopes that differ from
/// a row's own by e, with |e| <= f'', have a gap of at most e^2 / f''. And by convexity, scaling
/// the slopes adds at most (1 - scale) of the loss.
inline double exponential_row_gap(const Problem& problem, const Point& point, const DualPoint& dual,
                                  double scale) {
  const Index m = problem.rows();
  const Index K = problem.outputs();
  const bool is_changed = dual.step.size() > 0;
  if (!is_changed && scale == 1) return 0;
  enum { gap, scaled_by_convexity, unproven };
  Array<double, 3> sums{};
  for (Index i = 0; i < m; ++i) {
    const auto bound = [&](double s) {
      double sum = 0;
      for (Index a = i; a < m * K; a += m) {
        const double e = (is_changed ? s * dual.change[a] : 0) - (1 - s) * point.slopes[a];
        if (!(std::abs(e) <= point.curvatures[a])) return -1.0;
        if (e != 0) sum += e / point.curvatures[a] * e;
      }
      return sum;
    };
    double own = bound(scale);
    if (own < 0) {
      sums[scaled_by_convexity] = 1;
      own = bound(1);
    }
    own < 0 ? sums[unproven] = 1 : sums[gap] += own;
  }
  problem.reduction().sum(sums, 3);
  if (sums[unproven] > 0) return unbounded;
  return sums[gap] + (sums[scaled_by_convexity] > 0 ? (1 - scale) * point.loss : 0);
}

/// Of a loss that is quadratic up to delta: the weighted length of the change, and the most scale
/// that keeps each slope within delta.
inline std::pair<double, double> measure_change(const Problem& problem, const Point& point,
                                                const DualPoint& dual) {
  if (dual.step.size() == 0) return {0, 1};
  const Targets& targets = problem.targets();
  double squares = 0;
  double largest = 0;
  for (Index i = 0; i < problem.rows(); ++i) {
    const double inverse = 1 / targets.weights[i];
    squares += dual.change[i] * dual.change[i] * inverse;
    if (dual.change[i] == 0) continue;
    largest = std::max(largest, std::abs(point.slopes[i] + dual.change[i]) * inverse);
  }
  problem.reduction().sum(&squares, 1);
  problem.reduction().maximum(&largest, 1);
  const double delta = targets.loss.parameter();
  return {std::sqrt(squares), delta > 0 && largest > delta ? delta / largest : 1};
}

inline Certificate certify_point(const Columns& all, const Strength& strength, const Point& point,
                                 const DualPoint& dual) {
  const Problem& problem = all.problem();
  const Targets& targets = problem.targets();
  const double norm = std::sqrt(point.squares);
  const bool is_quadratic = targets.is_piecewise_quadratic();
  const auto [change, most] =
      is_quadratic ? measure_change(problem, point, dual) : std::pair(0.0, 1.0);
  const ColumnGap columns = column_gap(all, strength, point.b, dual.gradient, norm, most);
  const double shrink = 1 - columns.scale;
  double rows = unbounded;
  if (columns.is_bound && is_quadratic) {
    const bool has_outliers = targets.loss.kind() == Loss::Kind::huber;
    rows = std::pow(change + shrink * norm, 2) / 2 +
           (has_outliers ? shrink * std::max(0.0, point.loss - point.squares / 2) : 0);
  } else if (columns.is_bound) {
    rows = exponential_row_gap(problem, point, dual, columns.scale);
  }
  return certificate_for(problem, strength, point, rows + columns.gap, columns.residual);
}

}  // namespace plumbline::detail::linear
