#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "plumbline/linear/problem/problem.hpp"

namespace plumbline::detail::linear {

/// About the second derivative of a row's loss, where the model is the mean of y.
inline double typical_curvature(const Loss& loss, double mean, double deviation) {
  if (loss.kind() == Loss::Kind::logistic) return 0.25;
  if (loss.kind() == Loss::Kind::quantile && deviation > 0) return 1 / deviation;
  return loss.has_log_link() && mean > 0 ? std::pow(mean, 2 - loss.parameter()) : 1;
}

/// See `ridge_grid`. A ridge matters beside the eigenvalues of the Hessian, which are at most its
/// trace, and may lie far below its least diagonal entry.
inline std::vector<double> ridges(const Rows& rows, const LinearOptions& options, Index count) {
  check_at_least(count, 1, "count");
  const Reduction local;
  const Problem checked(rows, options, local);
  const double* const weights = rows.weights.data();
  const ColumnMoments x = column_moments({rows.X, weights}, options.threads, local);
  const ColumnMoments y = column_moments({Input(rows.y).view(), weights}, options.threads, local);
  double trace = 0;
  double least = 0;
  for (Index j = 0; j < rows.X.cols(); ++j) {
    const double factor = options.penalty_factors.size() > 0 ? options.penalty_factors[j] : 1;
    const double mean = options.intercept == Intercept::free ? 0 : x.mean[j];
    const double unit = options.standardize && x.deviation[j] > 0 ? x.deviation[j] : 1;
    const double square = std::pow(std::hypot(x.deviation[j], mean) / unit, 2);
    if (factor == 0 || square == 0) continue;
    least = trace > 0 ? std::min(least, square / factor) : square / factor;
    trace += square / factor;
  }
  const double scale =
      rows.weights.sum() * typical_curvature(options.loss, y.mean[0], y.deviation[0]);
  const auto exponent = [&](double square) {
    return std::clamp(std::log10(scale * (trace > 0 ? square : 1)), -280.0, 280.0);
  };
  const double top = exponent(trace) + 1;
  const double step = (top - exponent(least) + 6) / to_double(std::max<Index>(count - 1, 1));
  std::vector<double> grid;
  for (Index k = 0; k < count; ++k) grid.push_back(std::pow(10, top - step * to_double(k)));
  return grid;
}

}  // namespace plumbline::detail::linear
