#pragma once

#include "plumbline/inference/absorbed.hpp"
#include "plumbline/inference/from_sums.hpp"
#include "plumbline/inference/generalized.hpp"
#include "plumbline/inference/nested.hpp"
#include "plumbline/inference/restrictions.hpp"
#include "plumbline/inference/squared.hpp"

namespace plumbline::detail::analysis {

PLUMBLINE_ENTRY Inference infer_rows(const Dataset& data, const InferenceOptions& options) {
  if (const auto named = with_names(options, data.X)) return infer_rows(data, *named);
  const double doubles = Basis::doubles(checked_rows(data));
  const Sample sample{data.X.view(), data.X.from_float(), *data.y,
                      data.weights ? &*data.weights : nullptr};
  const Analysis run = begin_inference(options, sample.size(), sample.X.cols(), doubles);
  if (options.absorb.size() > 0) return infer_absorbed(run, sample, options);
  if (options.loss.kind() == Loss::Kind::squared) return infer_least_squares(run, sample, options);
  check_sample(sample, options);
  return infer_generalized(run, sample, find_optimum(run, data.X, sample, options), options);
}

PLUMBLINE_ENTRY Eigen::VectorXd predict_with_effects(const Inference& fit, const MatrixView& X,
                                                     const LabelMatrix& labels,
                                                     Eigen::VectorXd eta) {
  check_features(X.cols(), "X", fit.model.features());
  check_rows(labels.rows(), "labels", X.rows());
  check_rows(eta.size(), "offset", X.rows());
  check_finite(DenseView(strided(eta)), "offset");
  const Eigen::VectorXd effects = fit.effects.sum(labels);
  const Eigen::VectorXd& slopes = fit.model.coefficients();
  X.for_each_entry([&](Index i, Index j, double x) { eta[i] += x * slopes[j]; });
  if (!all_finite(eta)) reject_prediction(X, "X");
  for (Index i = 0; i < eta.size(); ++i)
    eta[i] = is_finite(effects[i]) ? fit.loss.mean(eta[i] + fit.model.intercept() + effects[i]) : 0;
  if (!all_finite(eta)) reject_prediction(X, "X");
  return eta;
}

PLUMBLINE_ENTRY Intervals find_intervals(const Inference& fit, const SamplingDistribution& sampling,
                                         const MatrixView& X, const Eigen::VectorXd& eta,
                                         double noise) {
  if (sampling.has_absorbed_effects)
    reject("the fit has absorbed effects, whose errors are not known, so it gives no intervals");
  const double of_fit = sampling.critical_value * sampling.unit;
  const double of_noise = sampling.critical_value_of_noise * noise;
  Intervals result{eta, eta, eta};
  RowReader reader(X);
  Eigen::VectorXd x(X.cols());
  for (Index i = 0; i < X.rows(); ++i) {
    reader.copy(i, x.data());
    const double error = sampling.prediction_error(x.data());
    const double half = is_nan(error) ? infinity : std::hypot(of_fit * error, of_noise);
    result.estimates[i] = fit.loss.mean(eta[i]);
    result.lower[i] = fit.loss.mean(eta[i] - half);
    result.upper[i] = fit.loss.mean(eta[i] + half);
  }
  return result;
}

}  // namespace plumbline::detail::analysis
