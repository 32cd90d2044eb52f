#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>

#include "plumbline/analysis/factored_design.hpp"
#include "plumbline/inference/result.hpp"

namespace plumbline::detail::analysis {

struct DegreesOfFreedom {
  double observations = 0;
  /// Less the parameters.
  double residual = 0;
  /// Those of the t distribution.
  double test = 0;
  /// How many there are, in the dimension that has fewer; or 0.
  double clusters = 0;

  /// A saturated model has no residual degrees of freedom, yet may have a known dispersion.
  double divisor() const { return residual > 0 ? residual : 1; }
};

/// How a fit would vary from sample to sample: all that errors, tests and intervals need. In the
/// design's orthonormal coordinates the fit has the covariance unit^2 spread, which is well
/// conditioned and of moderate size whatever X and y are.
struct SamplingDistribution {
  FactoredDesign design;
  DegreesOfFreedom freedom = {};
  /// The weighted root mean square of the residuals, or what a known dispersion would make it.
  double unit = 0;
  /// Empty for the classical one, which is the identity over `freedom.divisor()`. A sparse design
  /// keeps it in its own columns, as T spread T', where it is sparse too.
  DenseMatrix spread = {};
  /// Below this fraction of the classical variance, a robust one is rounding.
  double resolution = 0;
  /// The coefficients of directions whose noise no residual shows. See sandwich.hpp.
  DenseMatrix unobserved = {};
  /// The coordinates of the constant 1, if the columns span it; otherwise empty.
  Eigen::VectorXd constant = {};
  /// The half-widths of intervals, in standard errors of the fit and in deviations of the noise.
  /// The size of the noise is known from all the residuals, however few the clusters are.
  double critical_value = 0;
  double critical_value_of_noise = 0;
  /// Whether every row is separated, so that the data determine nothing.
  bool is_void = false;
  bool has_absorbed_effects = false;

  bool is_robust() const { return spread.size() > 0; }

  /// Whether the covariance can have the rank for a test of `count` restrictions.
  bool can_test(double count) const {
    return count > 0 && !is_void && (freedom.clusters == 0 || count < freedom.clusters);
  }

  /// The vector v for which a linear function with coordinates a has the variance v' spread v.
  Eigen::VectorXd against_spread(const Eigen::VectorXd& a) const {
    return design.is_sparse() ? design.coefficients(a) : a;
  }

  /// Whether the residuals determine the robust `variance`, over unit^2, of a linear function of
  /// the fit. It has this `length` in coordinates, and at most this `overlap` with an unobserved
  /// direction.
  bool is_observed(double variance, double length, double overlap) const {
    if (is_void) return false;
    if (!is_robust() || unit == 0 || length == 0) return true;
    return overlap <= 1e-4 * length && variance * freedom.residual > resolution * length * length;
  }

  /// The standard error, over `unit`, of the prediction at x. NaN if the data do not determine it.
  double prediction_error(const double* x) const {
    Eigen::VectorXd a = design.coordinates(x);
    return !is_void && design.determines(x, a.norm()) ? standard_error(std::move(a)) : undefined;
  }

  /// The same for the linear function with these coordinates.
  double standard_error(Eigen::VectorXd a) const {
    const double length = a.norm();
    if (!is_robust()) return length / std::sqrt(freedom.divisor());
    const Eigen::VectorXd v = against_spread(a);
    const double variance = v.dot(dot_columns(design.isa, spread, v));
    apply_lower(design.isa, Apply::product, strided(design.triangle), a.data());
    const double overlap = largest_magnitude(dot_columns(design.isa, unobserved, a));
    return is_observed(variance, length, overlap) ? std::sqrt(variance) : undefined;
  }
};

}  // namespace plumbline::detail::analysis
