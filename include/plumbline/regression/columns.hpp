#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/regression/options.hpp"
#include "plumbline/regression/sums.hpp"

namespace plumbline::detail {

/// Singular values of the centred columns over their uncentred norms count as zero up to here.
/// Rounding the data moves them by about epsilon, however many rows there are.
inline double rank_tolerance(Index columns) { return 64 * std::sqrt(to_double(columns)) * epsilon; }

/// The columns that have a coefficient to solve for, measured in the frame: those of X, and the
/// ones too if the intercept is penalised. A free intercept is eliminated by centring.
struct Columns {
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

  Index size() const { return norm.size(); }

  /// Whether column j is exactly constant, so that under a ridge its coefficient is exactly zero.
  bool is_flat(Index j) const { return data_norm[j] == 0 && raw_norm[j] > 0; }

  /// The scale of column j in the rank rule, relative to unit length. A ridge makes the problem
  /// well posed for the data as given, so their rounding is then no reason to cut.
  double share(Index j) const {
    if (penalty[j] > 0) return 1;
    return norm[j] > 0 ? norm[j] / raw_norm[j] : 0;
  }

  /// Whether column j is more than a constant and its rounding.
  bool varies(Index j) const { return share(j) > rank_tolerance(size()); }
};

/// From `Sums`, or anything else that has their diagonal and their row of ones.
template <class AnySums>
Columns measure_columns(const AnySums& sums, const LeastSquaresOptions& options) {
  const Index size = sums.features + (options.intercept == Intercept::penalized ? 1 : 0);
  using Vector = Eigen::VectorXd;
  Columns columns{options.intercept == Intercept::free,
                  sums.weight(),
                  Vector(size),
                  Vector(size),
                  Vector(size),
                  Vector(size),
                  Vector(size)};
  for (Index j = 0; j < size; ++j) {
    const double scale = sums.frame.scale[j];
    columns.offset[j] = columns.centred ? sums.total(j) / sums.weight() : 0;
    const double squares = std::max(0.0, sums.squares(j) - columns.offset[j] * sums.total(j));

    columns.penalty[j] =
        std::min(pinned(options.ridge * scale) * pinned(scale * sums.frame.weight_scale), 1e290);
    if (options.ridge == 0) columns.penalty[j] = 0;
    const double mean = sums.frame.shift[j] + columns.offset[j];
    columns.data_norm[j] = std::sqrt(squares);
    columns.norm[j] = std::sqrt(squares + columns.penalty[j]);
    columns.raw_norm[j] = std::sqrt(squares + sums.weight() * mean * mean);
  }
  return columns;
}

/// The condition that the raw X'X would have if the centred columns were orthogonal: the part that
/// is due to units and offsets. Estimated from the norms of its factor and of the inverse.
inline double condition_of_units(const Frame& frame, const Columns& columns) {
  const Index n = columns.size();
  const Eigen::ArrayXd unit = columns.norm.array() / frame.scale.head(n).array();
  const Eigen::ArrayXd mean =
      (frame.shift.head(n) + columns.offset).array() / frame.scale.head(n).array();
  const double weight = columns.centred ? columns.weight : 0;
  const double largest = std::max(unit.square().maxCoeff(), weight * (1 + mean.square().sum()));
  const double of_ones = columns.centred ? 1 / weight + (mean / unit).square().sum() : 0;
  return largest * std::max(1 / unit.square().minCoeff(), of_ones);
}

}  // namespace plumbline::detail
