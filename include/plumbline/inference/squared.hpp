#pragma once

#include <Eigen/Core>
#include <cmath>

#include "plumbline/inference/likelihood.hpp"
#include "plumbline/inference/two_stage.hpp"

namespace plumbline::detail::analysis {

/// The weighted sum of the squares of `values`, about their mean or about 0.
inline double total_squares(const Sample& sample, const Eigen::VectorXd& values, bool about_mean,
                            WeightKind kind) {
  const double mean = about_mean ? sample.mean(values) : 0;
  double squares = 0;
  double weight = 0;
  for (Index i = 0; i < sample.size(); ++i) {
    if (sample.weight(i) > 0) squares += sample.weight(i) * std::pow(values[i] - mean, 2);
    weight += sample.weight(i);
  }
  return kind == WeightKind::sampling ? squares / weight * sample.observations(kind) : squares;
}

/// Least squares, in one stage or two.
inline Inference infer_least_squares(const Analysis& run, const Sample& sample,
                                     const InferenceOptions& options) {
  check_sample(sample, options);
  const WeightKind kind = options.weight_kind;
  const Eigen::VectorXd shifted =
      options.offset.size() > 0 ? Eigen::VectorXd(sample.y - options.offset) : Eigen::VectorXd();
  const Eigen::VectorXd& whole = shifted.size() > 0 ? shifted : sample.y;
  const Eigen::VectorXd& targets = sample.absorbed.any() ? sample.absorbed.within_y : whole;
  const bool is_ordinary = options.endogenous.empty();
  Inference result =
      is_ordinary
          ? infer_step(run, sample, solve_step(run, sample, targets, sample.weights), options)
          : infer_two_stages(run, sample, targets, options);

  if (sample.absorbed.any())
    result.within_r_squared =
        1 - quotient(result.deviance, total_squares(sample, targets, false, kind));
  if (sample.absorbed.any() || !is_ordinary)
    set_null_deviance(total_squares(sample, whole, result.has_constant, kind), result);
  if (!is_ordinary || kind == WeightKind::sampling) return result;
  double log_precisions = 0;
  for (Index i = 0; kind == WeightKind::precisions && i < sample.size(); ++i) {
    if (sample.weight(i) > 0) log_precisions += std::log(sample.weight(i));
  }
  set_normal_likelihood(log_precisions, result);
  return result;
}

}  // namespace plumbline::detail::analysis
