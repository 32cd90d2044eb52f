#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/linear/problem/gap.hpp"

namespace plumbline::detail::linear::quantile {

/// The coefficient that costs least.
inline double rest_of(const ColumnPenalty& penalty) { return penalty.bounds.clamp(0); }

/// No slope of a row passes its weight, so the losses cannot pull column j harder than this.
inline double strongest_pull(const Problem& problem, Index j) {
  return problem.predictors().norm[j] * problem.predictors().norm[problem.features()];
}

/// Whether coefficient j is at rest in the optimum, whatever y is.
inline bool is_pinned(const Problem& problem, const Strength& strength, Index j) {
  const ColumnPenalty penalty = problem.penalty(j, strength);
  return penalty.bounds.low == penalty.bounds.high ||
         penalty.lasso + penalty.ridge * std::abs(rest_of(penalty)) >= strongest_pull(problem, j);
}

/// The problem in a working set of coefficients. The others keep their values, as an offset.
class Restriction {
 public:
  /// `working` ascends, so the ones come last if at all. `b` has every coefficient.
  Restriction(const Problem& whole, const Strength& penalties, Indices working, Eigen::VectorXd b)
      : problem(whole),
        strength(penalties),
        numbers(std::move(working)),
        columns(columns_where(
            whole, [&](Index j) { return std::binary_search(numbers.begin(), numbers.end(), j); })),
        places(columns.size() + 1, -1) {
    for (Index p = 0, a = 0; p <= columns.size() && a < size(); ++p) {
      if (columns[p] == numbers[a]) places[p] = a++;
    }
    for (const Index j : numbers) b[j] = 0;
    if (largest_magnitude(b) == 0) return;
    const Columns held = support_of(problem, b);
    moved_origin_ = problem.targets().origin - held.times(held.gather(b));
    const Point point = measured(held, std::move(b));
    held_size = point.size;
    held_penalty = point.penalty(strength);
  }

  Index size() const { return numbers.size(); }
  double tau() const { return problem.targets().loss.parameter(); }
  double variance() const { return tau() * (1 - tau()); }  ///< Of the slopes, at the optimum.
  ColumnPenalty penalty(Index a) const { return problem.penalty(numbers[a], strength); }
  double length(Index a) const { return problem.predictors().norm[numbers[a]]; }

  const Eigen::VectorXd& origin() const {
    return moved_origin_.size() > 0 ? moved_origin_ : problem.targets().origin;
  }

  /// Of a dense X: number p of the `columns`.
  const double* dense_column(Index p) const {
    const DenseView& X = problem.X().dense();
    return X.columns_in_place() + columns[p] * X.col_stride();
  }

  /// The size of column a in a typical row.
  double unit(Index a) const { return length(a) / root_of_weight(); }

  double root_of_weight() const { return problem.predictors().norm[problem.features()]; }

  /// The weighted length of the terms of Z b.
  double size_of(const Eigen::VectorXd& b) const {
    double sum = 0;
    for (Index a = 0; a < size(); ++a) sum += std::abs(b[a]) * length(a);
    return sum;
  }

  /// The rounding of a typical residual.
  double noise(const Eigen::VectorXd& b) const {
    return epsilon * (held_size + size_of(b)) / root_of_weight();
  }

  /// Z b
  Eigen::VectorXd times(const Eigen::VectorXd& b) const {
    return columns.times(
        tabulate(places.size(), [&](Index p) { return places[p] < 0 ? 0 : b[places[p]]; }));
  }

  /// Z b - origin
  Eigen::VectorXd residuals(const Eigen::VectorXd& b) const {
    Eigen::VectorXd z = times(b);
    z -= origin();
    return z;
  }

  /// Z'u
  Eigen::VectorXd transposed_times(const Eigen::VectorXd& u) const {
    const Eigen::VectorXd sums = columns.transposed_times(u);
    Eigen::VectorXd own(size());
    for (Index p = 0; p < places.size(); ++p) {
      if (places[p] >= 0) own[places[p]] = sums[p];
    }
    return own;
  }

  const Problem& problem;
  Strength strength;
  Indices numbers;  ///< The problem's number for each coefficient.
  Columns columns;  ///< At least those of the working set.
  Indices places;   ///< The coefficient of each of the `columns`, or -1.
  double held_size = 0;
  double held_penalty = 0;

 private:
  Eigen::VectorXd moved_origin_;  ///< Empty if all that are held are 0.
};

}  // namespace plumbline::detail::linear::quantile
