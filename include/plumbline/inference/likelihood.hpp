#pragma once

#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "plumbline/inference/result.hpp"

// The losses as distributions. Each has the density  f(y; y) exp(-deviance(y, mean) / 2 phi), where
// phi is the dispersion over the row's precision. So the deviance and f(y; y) give the likelihood.

namespace plumbline::detail::analysis {

inline constexpr double two_pi = 6.283185307179586;

/// Whether the mean fixes the variance.
inline bool has_known_dispersion(const Loss& loss) {
  return loss.kind() == Loss::Kind::logistic || loss.kind() == Loss::Kind::poisson;
}

/// log(k^k exp(-k) / k!), the Poisson probability of k at its own mean.
inline double log_poisson_peak(double k) {
  if (k > 1e3) return -std::log(two_pi * k) / 2 - (1 - 1 / (30 * k * k)) / (12 * k);  // Stirling.
  return k > 0 ? k * std::log(k) - k - Eigen::numext::lgamma(k + 1) : 0;
}

/// log(y f(y; y)) for the gamma distribution of this shape.
inline double log_gamma_peak(double shape) { return log_poisson_peak(shape) + std::log(shape); }

/// The same for the sum of a Poisson number of gamma variables (Dunn and Smyth, 2005). The terms of
/// the series over that number form a bell, so a few evenly spaced ones give it to rounding.
inline double log_compound_peak(double rate, double shape) {
  const double stride = std::max(1.0, std::floor(std::sqrt(rate / (1 + shape)) / 2));
  const double centre = std::max(1.0, std::round(rate));
  const auto term = [&](double steps) {
    const double count = centre + steps * stride;
    const double excess = pinned(centre - rate) + steps * stride;
    return log_poisson_peak(count) + log_gamma_peak(count * shape) -
           (1 + shape) * (count * std::log1p(excess / rate) - excess);
  };
  const double top = std::max({term(0), term(1), term(centre > stride ? -1 : 0)});
  double sum = 0;
  for (const int side : {1, -1}) {
    for (int step = std::min(side, 0); step * side < 100 && centre + step * stride > 0;
         step += side) {
      const double part = std::exp(term(step) - top);
      sum += part;
      if (step != 0 && part < epsilon) break;
    }
  }
  return top + std::log(stride * sum);
}

/// log f(y; y), for any loss with a link. A Poisson y is a count over an exposure of 1 / phi, and a
/// logistic y the share of 1 / phi trials.
inline double log_saturated_density(const Loss& loss, double y, double phi) {
  if (loss.kind() == Loss::Kind::poisson) return log_poisson_peak(y / phi);
  if (loss.kind() == Loss::Kind::logistic)
    return log_poisson_peak(y / phi) + log_poisson_peak((1 - y) / phi) - log_poisson_peak(1 / phi);
  const double power = loss.parameter();
  if (power == 1 || phi == 0) return undefined;
  if (y == 0) return 0;
  const double peak = power == 2 ? log_gamma_peak(1 / phi)
                                 : log_compound_peak(std::pow(y, 2 - power) / (phi * (2 - power)),
                                                     (2 - power) / (power - 1));
  return peak - std::log(y);
}

/// With its criteria, which count a dispersion that is estimated.
inline void set_log_likelihood(double value, Inference& result) {
  const double parameters = result.observations - result.residual_degrees_of_freedom +
                            (has_known_dispersion(result.loss) ? 0 : 1);
  result.log_likelihood = value;
  result.aic = 2 * parameters - 2 * value;
  result.bic = std::log(result.observations) * parameters - 2 * value;
}

/// For least squares, given the sum of the logarithms of the rows' precisions.
inline void set_normal_likelihood(double log_precisions, Inference& result) {
  const double n = result.observations;
  const double log_variance =
      2 * std::log(result.residual_deviation) + std::log(result.residual_degrees_of_freedom / n);
  set_log_likelihood((log_precisions - n * (std::log(two_pi) + log_variance + 1)) / 2, result);
}

}  // namespace plumbline::detail::analysis
