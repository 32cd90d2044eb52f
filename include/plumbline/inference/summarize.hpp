#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "plumbline/analysis/analysis.hpp"
#include "plumbline/data/names.hpp"
#include "plumbline/inference/distributions.hpp"
#include "plumbline/inference/likelihood.hpp"
#include "plumbline/inference/sampling.hpp"
#include "plumbline/linalg/factor/cholesky.hpp"

// The part of inference that needs no rows: from a model and its sampling distribution.

namespace plumbline::detail::analysis {

/// Checks the options, and that the matrices fit beside so many `doubles`, before anything is
/// computed.
inline Analysis begin_inference(const InferenceOptions& options, Index rows, Index features,
                                double doubles) {
  check_options(options);
  if (rows > 0) check_sizes(options, rows);
  Analysis run(options, options.absorb.size() > 0 ? Intercept::none : options.intercept);
  run.check_memory(doubles + 10 * std::pow(to_double(features + 1), 2), rows, features,
                   "the covariance of so many columns");
  return run;
}

/// How far the rounding of X can move a vector with these coordinates out of the span of its
/// columns.
inline double rounding_of_span(const FactoredDesign& design, const Eigen::VectorXd& coordinates,
                               bool from_float) {
  constexpr double float_epsilon = 0x1p-23;
  const Index n = design.parameters();
  const double tolerance =
      from_float ? 4 * std::sqrt(to_double(n)) * float_epsilon : rank_tolerance(n);
  return tolerance * (1 + design.coefficients(coordinates).norm());
}

inline DegreesOfFreedom count_freedom(double count, double parameters, Index rows,
                                      const InferenceOptions& options) {
  const double residual = count - parameters;
  const bool is_known = has_known_dispersion(options.loss);
  if (residual > 1e-9 * count) return {count, residual, is_known ? infinity : residual};
  if (residual == 0 && is_known && options.covariance == Covariance::classical)
    return {count, 0, infinity};
  reject("there are ", count, " observations for ", parameters,
         " parameters; standard errors need more observations than parameters",
         to_double(rows) > parameters
             ? ". If the weights are not counts, set weight_kind = WeightKind::precisions"
             : "");
}

/// The covariance, over unit^2, of the intercept and the independent columns' standardised slopes.
inline DenseMatrix standardised_covariance(const Executor& executor,
                                           const SamplingDistribution& sampling,
                                           const Eigen::VectorXd& zeros) {
  const FactoredDesign& design = sampling.design;
  DenseMatrix map = design.is_sparse() ? design.gram_inverse : design.inverse;
  const Eigen::VectorXd intercept = design.coordinates(zeros.data());
  if (design.centred) map.row(0) = sampling.against_spread(intercept);
  if (sampling.is_robust()) {
    const DenseMatrix half = times_sparse(executor, map, sampling.spread);
    return symmetric_product(executor, strided(half), strided(map).transposed());
  }
  if (!design.is_sparse()) {
    map = symmetric_product(executor, strided(map), strided(map).transposed());
  } else if (design.centred) {
    map.col(0) = design.coefficients(intercept);
    map(0, 0) = intercept.squaredNorm();
  }
  map /= sampling.freedom.divisor();
  return map;
}

/// Fills in the standard errors and covariances, and names those that the data do not determine.
inline void find_standard_errors(const Executor& executor, const SamplingDistribution& sampling,
                                 bool is_two_way, Inference& result) {
  const FactoredDesign& design = sampling.design;
  const Index n = design.features();
  const Index first = design.centred ? 1 : 0;
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(n);
  const DenseMatrix C = standardised_covariance(executor, sampling, zeros);
  Eigen::VectorXd overlap = Eigen::VectorXd::Zero(C.rows());
  for (Index d = 0; d < sampling.unobserved.cols(); ++d)
    overlap = overlap.cwiseMax(sampling.unobserved.col(d).cwiseAbs());

  // Estimate j is scale[j] times the variable place[j] of C. One in a dependency has no place.
  Indices place(n + first, -1);
  Eigen::VectorXd scale = Eigen::VectorXd::Constant(n + first, undefined);
  result.variance_inflation.setConstant(n, infinity);
  for (Index k = 0; k < design.rank(); ++k) {
    if (!design.is_identified(k)) continue;
    result.variance_inflation[design.order[k]] = design.inflation[k];
    const Index at = place[design.order[k]] = first + k;
    if (sampling.is_observed(C(at, at), std::sqrt(design.inflation[k]), overlap[at]))
      scale[design.order[k]] = sampling.unit / design.deviation(k);
  }
  if (design.centred && (design.constants().array() == 0).all()) {
    place[n] = 0;
    if (!is_nan(sampling.prediction_error(zeros.data()))) scale[n] = sampling.unit;
  }

  result.standard_errors.setConstant(n + first, undefined);
  result.covariance_matrix.setConstant(n + first, n + first, undefined);
  Indices dependent;
  Indices unobserved;
  for (Index j = 0; j < n + first; ++j) {
    if (is_nan(scale[j])) {
      result.undetermined.push_back(j);
      (place[j] < 0 ? dependent : unobserved).push_back(j);
      continue;
    }
    result.standard_errors[j] = scale[j] * std::sqrt(C(place[j], place[j]));
    for (Index i = 0; i < n + first; ++i) {
      if (place[i] < 0) continue;
      result.covariance_matrix(i, j) =
          pinned(scale[std::max(i, j)] * C(place[i], place[j])) * scale[std::min(i, j)];
    }
  }
  if (!dependent.empty()) {
    result.warnings.add("rank_deficient", "columns are dependent, so the data do not determine " +
                                              listed_names(result.names, dependent) +
                                              "; diagnose says which to drop");
  }
  if (unobserved.empty()) return;
  result.warnings.add(
      "undetermined_error",
      text("the ", result.covariance, " standard error is undetermined for ",
           listed_names(result.names, unobserved),
           ": no residual shows the noise behind it, as with a dummy for ",
           result.covariance == Covariance::clustered ? "one cluster" : "a level that has one row",
           is_two_way ? ", or its two-way variance is negative" : ""));
}

inline void test_each_estimate(double critical_value, Inference& result) {
  result.t_values = result.p_values = result.lower = result.upper = result.estimates;
  for (Index j = 0; j < result.estimates.size(); ++j) {
    const double error = result.standard_errors[j];
    result.t_values[j] = is_nan(error) ? undefined : quotient(result.estimates[j], error);
    result.p_values[j] = two_sided_t_tail(result.t_values[j], result.test_degrees_of_freedom);
    result.lower[j] -= critical_value * error;
    result.upper[j] += critical_value * error;
  }
}

/// e' S^-1 e / count, or NaN unless S is positive definite.
inline double mean_square_under(const Executor& executor, DenseMatrix S, Eigen::VectorXd e,
                                double count) {
  const double least = 1e-13 * S.diagonal().maxCoeff();
  if (!cholesky(executor, strided(S)) || std::pow(S.diagonal().minCoeff(), 2) < least)
    return undefined;
  apply_lower(executor.isa, Apply::inverse, strided(S), e.data());
  return e.squaredNorm() / count;
}

/// That, for coordinates e in the `count` directions that are orthogonal to the
/// constant, where S is their covariance.
inline double wald_statistic(const Executor& executor, const SamplingDistribution& sampling,
                             Eigen::VectorXd e, double count) {
  if (!sampling.can_test(count)) return undefined;
  if (sampling.unit == 0) return quotient(largest_magnitude(e), 0);
  e /= sampling.unit;
  if (!sampling.is_robust()) return e.squaredNorm() * sampling.freedom.divisor() / count;
  if (!sampling.unobserved.isZero(0)) return undefined;

  DenseMatrix S = sampling.spread;
  const auto into_spread = [&](Eigen::VectorXd& a) {
    if (sampling.design.is_sparse())
      apply_lower(executor.isa, Apply::product, strided(sampling.design.triangle), a.data());
  };
  into_spread(e);
  if (Eigen::VectorXd c = sampling.constant; c.size() > 0) {
    // e <- P e and S <- P S P + c c' / freedom, where P = I - c c'.
    into_spread(c);
    c /= c.norm();
    e -= c.dot(e) * c;
    Eigen::VectorXd u = dot_columns(executor.isa, S, c);
    u -= (c.dot(u) + 1 / sampling.freedom.residual) / 2 * c;
    for (Index j = 0; j < S.cols(); ++j) S.col(j) -= c[j] * u + u[j] * c;
  }
  return mean_square_under(executor, std::move(S), std::move(e), count);
}

inline void set_r_squared(double r_squared, Inference& result) {
  const double total = result.observations - (result.has_constant ? 1 : 0);
  result.r_squared = r_squared;
  result.adjusted_r_squared =
      1 - quotient((1 - r_squared) * total, result.residual_degrees_of_freedom);
}

/// For a fit that is no projection of y onto the design.
inline void set_null_deviance(double null_deviance, Inference& result) {
  result.null_deviance = null_deviance;
  set_r_squared(null_deviance > 0 ? 1 - result.deviance / null_deviance : undefined, result);
}

/// The deviances, R^2 and F, where the weights count as adding up to `weight`. `explained` holds
/// the coordinates of the fitted values, less any multiple of the constant, and `mean` is that of
/// y, or 0 if there is no constant.
inline void measure_fit(const Executor& executor, const SamplingDistribution& sampling,
                        Eigen::VectorXd explained, double mean, double weight, Inference& result) {
  result.has_constant = sampling.constant.size() > 0;
  if (result.has_constant) explained -= sampling.constant.dot(explained) * sampling.constant;
  const double count = to_double(sampling.design.parameters() - (result.has_constant ? 1 : 0));
  const double fitted_rms = count > 0 ? safe_norm(explained) : 0;
  const double total_rms = std::hypot(fitted_rms, sampling.unit);
  // The rounding of y is in proportion to its size, offset included.
  const bool varies = total_rms > 2 * epsilon * std::abs(mean);
  if (!varies || sampling.unit <= epsilon * (64 * total_rms + std::abs(mean))) {
    result.warnings.add("exact_fit",
                        "the fit is exact to rounding, so the t and p values mean nothing");
  }
  result.model_degrees_of_freedom = count;
  result.deviance = sampling.unit * weight * sampling.unit;
  result.null_deviance = total_rms * weight * total_rms;
  set_r_squared(varies ? std::pow(fitted_rms / total_rms, 2) : undefined, result);
  result.f_statistic = varies ? wald_statistic(executor, sampling, explained, count) : undefined;
  result.f_p_value = f_tail(result.f_statistic, count, sampling.freedom.test);
}

inline Inference summarize(const Analysis& run, LinearModel model,
                           const std::shared_ptr<SamplingDistribution>& sampling,
                           const Eigen::VectorXd& explained, double mean,
                           const InferenceOptions& options) {
  run.begin(AnalysisStage::summary);
  const FactoredDesign& design = sampling->design;
  const DegreesOfFreedom& freedom = sampling->freedom;
  sampling->critical_value = t_critical_value(options.level, freedom.test);
  sampling->critical_value_of_noise = t_critical_value(options.level, freedom.divisor());
  Inference result(std::move(model), sampling);
  result.loss = options.loss;
  result.covariance = options.covariance;
  result.level = options.level;
  result.observations = freedom.observations;
  result.rank = design.rank();
  result.residual_degrees_of_freedom = freedom.residual;
  result.test_degrees_of_freedom = freedom.test;
  // Sampling weights say nothing of a row's noise, so their scale must not matter. Those of a
  // generalised model were scaled before they were multiplied by the information.
  const bool is_survey =
      options.weight_kind == WeightKind::sampling && options.loss.has_identity_link();
  const double weight = is_survey ? freedom.observations : design.weight;
  result.residual_deviation = has_known_dispersion(options.loss)
                                  ? 1
                                  : sampling->unit * std::sqrt(weight / freedom.residual);
  result.dispersion = result.residual_deviation * result.residual_deviation;

  result.names = column_names(options.names, design.features());
  if (design.centred) result.names.emplace_back("(intercept)");
  result.estimates.setConstant(static_cast<Index>(result.names.size()), result.model.intercept());
  result.estimates.head(design.features()) = result.model.coefficients();
  find_standard_errors(run.executor, *sampling, options.second_clusters.size() > 0, result);
  test_each_estimate(sampling->critical_value, result);
  measure_fit(run.executor, *sampling, explained, mean, weight, result);
  return result;
}

}  // namespace plumbline::detail::analysis
