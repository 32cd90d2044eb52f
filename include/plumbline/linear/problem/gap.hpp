#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/core/certificate.hpp"
#include "plumbline/linear/problem/point.hpp"
#include "plumbline/normal/column_scales.hpp"

// The duality gap. Any slopes U for the rows, with the gradient G = Z'U, bound the optimum from
// below, and P(B) exceeds that bound by a sum of terms that are never negative (Fenchel and Young):
//
//     sum_i [f_i(eta_i) + f_i*(u_i) - u_i eta_i]  +  sum_j [h_j(b_j) + h_j*(-g_j) + g_j b_j],
//
// where f_i is the weighted loss. Summing these, and not two objectives, lets nothing cancel. The
// first sum is each solver's own affair; the second is here.

namespace plumbline::detail::linear {

/// How far rounding alone may have moved the gradient of a column of unit length, for slopes of the
/// weighted length `norm`. It is the rank rule of least squares.
inline double gradient_rounding(const Problem& problem, double norm) {
  const double of_sums = epsilon * std::sqrt(to_double(problem.shape().rows));
  return (rank_tolerance(std::min<Index>(problem.features() + 1, 64)) + of_sums) * norm;
}

/// The columns' part of the gap, once U has been multiplied by `scale`.
struct ColumnGap {
  double gap = 0;
  /// The most, up to what was allowed, at which every lasso bears its pull.
  double scale = 1;
  /// False if a column without a penalty is pulled where it has no bound. Then no scale but 0 gives
  /// a bound, and that column is left out of `gap`.
  bool is_bound = true;
  /// The largest violation of the optimality conditions, as a cosine.
  double residual = 0;
};

/// `gradient` is that of the `columns`, for slopes of the weighted length `norm`.
inline ColumnGap column_gap(const Columns& columns, const Strength& strength,
                            const Eigen::VectorXd& b, const Eigen::VectorXd& gradient, double norm,
                            double most_scale = 1) {
  const Problem& problem = columns.problem();
  const Eigen::VectorXd& lengths = problem.predictors().norm;
  const double rounding = gradient_rounding(problem, norm);
  struct Pulled {
    ColumnPenalty penalty;
    double b;
    double pull;
  };
  List<Pulled> pulled;
  ColumnGap result{0, most_scale};
  columns.for_each([&](Index own, Index a, Index j) {
    const ColumnPenalty penalty = problem.penalty(j, strength);
    double pull = -gradient[own];
    if (b[a] == 0 && std::abs(pull) <= penalty.lasso) return;
    const double violation = penalty.violation(b[a], pull);
    if (violation != 0) {
      result.residual =
          std::max(result.residual, std::abs(violation) / (lengths[j] * norm + 1e-300));
    }
    pull -= std::clamp(violation, -rounding * lengths[j], rounding * lengths[j]);
    const double borne = penalty.bearable().clamp(pull);
    if (borne != pull && penalty.lasso == 0) {
      result.is_bound = false;
      return;
    }
    if (borne != pull) result.scale = std::min(result.scale, borne / pull);
    pulled.push_back({penalty, b[a], pull});
  });
  for (const Pulled& each : pulled) {
    result.gap += each.penalty.gap(each.b, each.penalty.bearable().clamp(result.scale * each.pull));
  }
  return result;
}

/// What the losses would come to if every residual were the rounding of terms of this `size`.
inline double loss_of_rounding(const Problem& problem, const Point& point, double size) {
  const double error = 4 * epsilon * size;
  const double root = problem.predictors().norm[problem.features()];
  if (problem.targets().loss.kind() == Loss::Kind::quantile) return error * root;
  return error * error * point.curvature / (root * root);
}

/// Completes the evidence for a point whose `gap` has been summed. No loss or penalty is negative,
/// so 0 is always a bound.
inline Certificate certificate_for(const Problem& problem, const Strength& strength,
                                   const Point& point, double gap, double residual) {
  const double penalty = point.penalty(strength);
  const double primal = point.has_overflowed() ? infinity : point.loss + penalty;
  gap += 16 * epsilon * primal + 4 * point.error + loss_of_rounding(problem, point, point.size / 4);
  const bool proves = is_finite(gap) && gap < primal;
  const bool is_exact_fit =
      penalty == 0 && point.loss + point.error <= loss_of_rounding(problem, point, point.raw_size);
  const double relative_gap = is_exact_fit ? 0 : proves ? gap / primal : 1;
  return {primal, proves ? primal - gap : 0, relative_gap, is_exact_fit ? 0 : residual, true};
}

}  // namespace plumbline::detail::linear
