#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/model/linear_model.hpp"
#include "plumbline/normal/sums.hpp"
#include "plumbline/simd/vec.hpp"

namespace plumbline::detail {

/// Singular values of the centred columns over their uncentred norms count as zero up to here.
/// Rounding the data moves them by about epsilon, however many rows there are.
inline double rank_tolerance(Index columns) { return 64 * std::sqrt(to_double(columns)) * epsilon; }

/// Adds ridge sum_j factors[j] b_j^2 to the sum of squares.
struct Penalty {
  double ridge = 0;
  Intercept intercept = Intercept::free;
  const double* factors = nullptr;  ///< Null for ones.
  /// Adds this part of each column's sum of squares, which shortens a step that rounding would
  /// spoil.
  double damping = 0;
};

/// A gradient, or a step, on the centred columns of unit length and on the ones of unit length.
/// The ones are orthogonal to the rest, so their gradient is also their step.
struct Step {
  Eigen::VectorXd slopes;
  double level = 0;
};

/// The columns that have a coefficient to solve for, measured in the frame: those of X, and the
/// ones too if the intercept is penalised. A free intercept is eliminated by centring.
struct ColumnScales {
  bool centred = false;
  /// The sum of the weights.
  double weight = 0;
  /// What centring has yet to subtract after the shift; zeros if not `centred`.
  Eigen::VectorXd offset;
  /// The ridge on each coefficient.
  Eigen::VectorXd penalty;
  /// The length of the centred column; with its ridge; and before any shift or centring.
  Eigen::VectorXd data_norm;
  Eigen::VectorXd norm;
  Eigen::VectorXd raw_norm;
  /// The length that the rounding of the data is in proportion to.
  Eigen::VectorXd rounded_norm;

  Index size() const { return norm.size(); }

  /// Whether column j is exactly constant, so that under a ridge its coefficient is exactly zero.
  bool is_flat(Index j) const { return data_norm[j] == 0 && raw_norm[j] > 0; }

  /// The scale of column j in the rank rule, relative to unit length. A ridge makes the problem
  /// well posed for the data as given, so their rounding is then no reason to cut.
  double spread(Index j) const {
    if (penalty[j] > 0) return 1;
    return norm[j] > 0 ? norm[j] / rounded_norm[j] : 0;
  }

  /// Whether column j is more than a constant and its rounding.
  bool varies(Index j) const { return spread(j) > rank_tolerance(size()); }

  /// Whether, with no more `rows` than columns, one was taken for a constant that is not quite one.
  /// It would not have raised the rank, but it may carry any part of the least norm.
  bool may_miss_least_norm(Index rows) const {
    for (Index j = 0; rows <= size() && j < size(); ++j) {
      if (!varies(j) && data_norm[j] > 0) return true;
    }
    return false;
  }

  /// The offset of column j, between that column and the ones, both of unit length.
  double unit_offset(Index j) const { return offset[j] * std::sqrt(weight) * (1 / norm[j]); }

  /// From a gradient on the frame's columns [X, 1].
  Step to_unit(const Eigen::VectorXd& gradient) const {
    const double of_ones = centred ? gradient[gradient.size() - 1] : 0;
    const auto slope = [&](Index j) {
      return varies(j) ? (gradient[j] - offset[j] * of_ones) / norm[j] : 0;
    };
    return {tabulate(size(), slope), of_ones / std::sqrt(weight)};
  }

  /// To a step on the frame's columns [X, 1].
  Eigen::VectorXd from_unit(const Step& step, Index features) const {
    Eigen::VectorXd change = Eigen::VectorXd::Zero(features + 1);
    for (Index j = 0; j < size(); ++j) {
      if (step.slopes[j] == 0) continue;
      change[j] += step.slopes[j] / norm[j];
      change[features] -= change[j] * offset[j];
    }
    change[features] += step.level / std::sqrt(weight);
    return change;
  }
};

/// From `Sums`, or anything else that has their diagonal and their row of ones.
template <class AnySums>
ColumnScales measure_columns(const AnySums& sums, const Penalty& penalty) {
  const Index size = sums.features + (penalty.intercept == Intercept::penalized ? 1 : 0);
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(size);
  ColumnScales columns{penalty.intercept == Intercept::free,
                       sums.weight(),
                       zeros,
                       zeros,
                       zeros,
                       zeros,
                       zeros,
                       zeros};
  for (Index j = 0; j < size; ++j) {
    const double scale = sums.frame.scale[j];
    const double ridge = penalty.ridge * Affine{penalty.factors}.scale_at(j);
    if (columns.centred) columns.offset[j] = sums.total(j) / sums.weight();
    const double squares = std::max(0.0, sums.squares(j) - columns.offset[j] * sums.total(j));
    if (ridge > 0) {
      columns.penalty[j] =
          std::min(pinned(ridge * scale) * pinned(scale * sums.frame.weight_scale), 1e290);
    }
    columns.penalty[j] += penalty.damping * sums.squares(j);
    const double mean = sums.frame.shift[j] + columns.offset[j];
    columns.data_norm[j] = std::sqrt(squares);
    columns.norm[j] = std::sqrt(squares + columns.penalty[j]);
    columns.raw_norm[j] = std::sqrt(squares + sums.weight() * mean * mean);
    columns.rounded_norm[j] = std::sqrt(squares + sums.exposure * sums.weight() * mean * mean);
  }
  return columns;
}

}  // namespace plumbline::detail
