#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plumbline/inference/from_rows.hpp"
#include "plumbline/inference/likelihood.hpp"
#include "plumbline/inference/optimum.hpp"

// At its optimum a generalised model is the least-squares fit of eta + score / information, with
// the information for weights. Every covariance is that fit's.

namespace plumbline::detail::analysis {

/// A generalised model's rows, with their weights as the deviance counts them.
class WeightedRows {
 public:
  WeightedRows(const Sample& sample, const InferenceOptions& options)
      : weights(tabulate(sample.size(), [&](Index i) { return sample.weight(i); })),
        y_(sample.y),
        options_(options) {
    for (Index i = 0; i < weights.size(); ++i) {
      if (weights[i] > 0) counted.push_back(i);
    }
    if (options.weight_kind == WeightKind::sampling)
      weights *= to_double(counted.size()) / weights.sum();
  }

  /// The weighted sum of f(i).
  template <class F>
  double sum(const F& f) const {
    double total = 0;
    for (const Index i : counted) total += weights[i] * f(i);
    return total;
  }

  /// That of the offset alone, or with the best constant beside it.
  double null_deviance(bool with_constant) const {
    const Loss& loss = options_.loss;
    const bool is_logistic = loss.kind() == Loss::Kind::logistic;
    double constant = 0;
    if (with_constant) {
      const double above = sum([&](Index i) { return y_[i]; });
      const double below = sum([&](Index i) { return is_logistic ? 1 - y_[i] : 1; });
      if (above == 0 || below == 0) return 0;
      constant = best_constant(std::log(above / below));
    }
    return sum([&](Index i) { return loss.deviance(y_[i], constant + offset_at(options_, i)); });
  }

  /// As R has it, an unknown dispersion is here the mean deviance.
  double log_likelihood(double deviance, double observations) const {
    if (options_.weight_kind == WeightKind::sampling) return undefined;
    const double dispersion = has_known_dispersion(options_.loss) ? 1 : deviance / observations;
    const bool are_counts = options_.weight_kind == WeightKind::counts;
    const double saturated = sum([&](Index i) {
      const double precision = are_counts ? 1 : weights[i];
      return log_saturated_density(options_.loss, y_[i], dispersion / precision) / precision;
    });
    return saturated - deviance / (2 * dispersion);
  }

  Eigen::VectorXd weights;
  Indices counted;

 private:
  /// Newton's method, within a bracket: the range of the offsets, about the answer without them.
  double best_constant(double without_offsets) const {
    double low = without_offsets - offset_at(options_, counted.front());
    double high = low;
    for (const Index i : counted) {
      low = std::min(low, without_offsets - offset_at(options_, i));
      high = std::max(high, without_offsets - offset_at(options_, i));
    }
    double constant = (low + high) / 2;
    for (int round = 0; round < 1000 && low < high; ++round) {
      double curvature = 0;
      const double score = sum([&](Index i) {
        const Derivatives row(options_.loss, y_[i], constant + offset_at(options_, i));
        curvature += weights[i] * row.curvature;
        return row.score;
      });
      const double next = constant + score / curvature;
      if (std::abs(next - constant) < 1e-8) return next;
      (score > 0 ? low : high) = constant;
      constant = next > low && next < high ? next : (low + high) / 2;
    }
    return constant;
  }

  const Eigen::VectorXd& y_;
  const InferenceOptions& options_;
};

/// Gives the true cause of what the rows that are left do not determine. Where columns are
/// dependent anyway, only the fit can tell which ones diverge.
inline void warn_of_separation(const Optimum& optimum, bool is_complete, Inference& result) {
  const bool has_full_rank = result.rank == result.variance_inflation.size();
  const auto is_misplaced = [&](const Warning& warning) {
    return (has_full_rank && warning.code == "rank_deficient") ||
           (is_complete && warning.code == "undetermined_error");
  };
  Warnings& warnings = result.warnings;
  warnings.erase(std::remove_if(warnings.begin(), warnings.end(), is_misplaced), warnings.end());
  std::vector<Index> divergent;
  for (const Index j : result.undetermined) {
    if (is_complete || j == result.variance_inflation.size() ||
        !is_finite(result.variance_inflation[j]))
      divergent.push_back(j);
  }
  if (!has_full_rank && !optimum.divergent.empty()) divergent = optimum.divergent;
  warnings.add(
      "separation",
      text(result.separated_rows, result.separated_rows == 1 ? " row is" : " rows are",
           " predicted perfectly, so there is no finite estimate and no standard error for ",
           listed_names(result.names, divergent), "; drop those rows or columns"));
  result.f_statistic = result.f_p_value = undefined;
}

/// `pearson` is the sum of the squares of Pearson's residuals.
inline void warn_of_overdispersion(double pearson, Inference& result) {
  const double freedom = result.residual_degrees_of_freedom;
  if (freedom == 0 || pearson < 1.5 * freedom || result.deviance < 1.5 * freedom ||
      f_tail(pearson / freedom, freedom, infinity) > 1e-3) {
    return;
  }
  result.warnings.add(
      "overdispersion",
      text("y varies ", rounded(pearson / freedom), " times as much as the ", result.loss,
           " loss assumes, so classical errors are too small; use hc1, or clustered"));
}

inline Inference infer_generalized(const Analysis& run, const Sample& sample, Optimum optimum,
                                   const InferenceOptions& options) {
  const Loss& loss = options.loss;
  const WeightedRows prior(sample, options);
  const Eigen::VectorXd& eta = optimum.eta;
  Eigen::VectorXd weights = prior.weights;
  Eigen::VectorXd residuals = Eigen::VectorXd::Zero(sample.size());
  for (const Index i : optimum.separated) weights[i] = 0;
  double pearson = 0;
  double deviance = 0;
  for (const Index i : prior.counted) {
    if (weights[i] == 0) continue;
    const Derivatives row(loss, sample.y[i], eta[i]);
    residuals[i] = row.score / row.information;
    pearson += weights[i] * row.score * residuals[i];
    deviance += weights[i] * std::max(loss.deviance(sample.y[i], eta[i]), 0.0);
    weights[i] *= row.information;
  }

  const Eigen::VectorXd targets = linear_part(run, sample, optimum.model) + residuals;
  const bool is_complete = optimum.separated.size() == prior.counted.size();
  Step step = solve_step(run, sample, targets, is_complete ? &prior.weights : &weights);
  step.model = std::move(optimum.model);
  step.residuals = std::move(residuals);
  if (!optimum.separated.empty() && !is_complete)
    step.parameters = solve_step(run, sample, targets, &prior.weights).parameters;
  const Index rank = step.parameters - (step.design.centred ? 1 : 0);
  step.noise = {pearson, deviance, is_complete};
  Inference result = infer_step(run, sample, std::move(step), options);

  result.rank = rank;
  result.deviance = deviance;
  set_null_deviance(prior.null_deviance(result.has_constant), result);
  set_log_likelihood(prior.log_likelihood(deviance, result.observations), result);
  result.durbin_watson = undefined;
  for (const Index i : prior.counted) result.residuals[i] = sample.y[i] - loss.mean(eta[i]);
  result.separated_rows = optimum.separated.size();
  const bool is_separated = result.separated_rows > 0 && !result.undetermined.empty();
  if (is_separated) warn_of_separation(optimum, is_complete, result);
  const auto is_binary = [&](Index i) { return sample.y[i] == 0 || sample.y[i] == 1; };
  if (has_known_dispersion(loss) && options.covariance == Covariance::classical &&
      !std::all_of(prior.counted.begin(), prior.counted.end(), is_binary)) {
    warn_of_overdispersion(pearson, result);
  }
  if (!optimum.is_reached || (result.separated_rows > 0 && !is_separated)) {
    result.warnings.add("not_converged",
                        "the fit did not settle on an optimum, so no figure can be trusted; drop "
                        "columns that are nearly dependent, or that nearly separate the rows");
  }
  return result;
}

/// For a fit that was made elsewhere, with this eta for each row.
inline Inference infer_at_optimum(const Analysis& run, const Sample& sample, LinearModel model,
                                  const Eigen::VectorXd& eta, const InferenceOptions& options) {
  check_sample(sample, options);
  return infer_generalized(run, sample, {std::move(model), eta}, options);
}

}  // namespace plumbline::detail::analysis
