#pragma once

#include <Eigen/Core>
#include <optional>
#include <tuple>
#include <utility>

#include "plumbline/linear/newton/dual_point.hpp"
#include "plumbline/linear/newton/gradient_bounds.hpp"
#include "plumbline/linear/newton/row_gap.hpp"
#include "plumbline/linear/newton/squared_sums.hpp"

namespace plumbline::detail::linear {

/// Gives the certificate of a point of a smooth loss; see problem/gap.hpp. It sees nothing of how
/// the point was reached.
class Judge {
 public:
  Judge(const Problem& problem, const Control& control)
      : problem_(problem), control_(control), columns_(problem) {
    if (problem.screens()) bounds_.emplace(problem);
  }

  /// `used` has each column with a coefficient, and `gradient` is theirs at the point's own slopes.
  Certificate certify(const Strength& strength, const Point& point, const Columns& used,
                      const Eigen::VectorXd& gradient, Reach reach) {
    dual_ =
        dual_point(problem_, strength, point, reach, gradient.tail(problem_.outputs()), control_);
    const bool is_changed = dual_.step.size() > 0;
    if (bounds_) {
      // A little more than the proof needs, to show which columns the next fit of a path will want.
      std::tie(columns_, gradient_) = bounds_->advance(
          is_changed ? point.slopes + dual_.change : point.slopes, used, 0.85 * strength.lasso);
    } else {
      gradient_ = is_changed ? columns_.transposed_times(point.slopes + dual_.change) : gradient;
    }
    return sum_gap(strength, point);
  }

  /// The same for a point that came from `sums`.
  Certificate certify(const Strength& strength, const Point& point, const SquaredSums& sums,
                      const Eigen::VectorXd& gradient) {
    dual_ = {};
    gradient_ = gradient;
    if (problem_.has_free_intercept()) dual_.length = sums.centre(gradient_);
    return sum_gap(strength, point);
  }

  // Of the last certificate: its dual point, the columns that it had to look at, and their
  // gradient.
  const DualPoint& dual() const { return dual_; }
  const Columns& columns() const { return columns_; }
  const Eigen::VectorXd& gradient() const { return gradient_; }

 private:
  Certificate sum_gap(const Strength& strength, const Point& point) const {
    const ColumnGap columns = column_gap(columns_, strength, point.b, gradient_,
                                         std::sqrt(point.squares), dual_.most_scale);
    const double rows =
        columns.is_bound ? row_gap(problem_, point, dual_, columns.scale) : unbounded;
    return certificate_for(problem_, strength, point, rows + columns.gap, columns.residual);
  }

  const Problem& problem_;
  const Control& control_;
  std::optional<GradientBounds> bounds_;
  DualPoint dual_;
  Columns columns_;
  Eigen::VectorXd gradient_;
};

}  // namespace plumbline::detail::linear
