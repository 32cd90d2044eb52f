#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "plumbline/analysis/factor_design.hpp"
#include "plumbline/inference/sample.hpp"
#include "plumbline/linear.hpp"

// The maximum of a generalised model's likelihood, to every digit. A gap of 1e-12 proves only six
// digits of the coefficients, so Newton steps by exact least squares follow the certified fit.

namespace plumbline::detail::analysis {

/// The derivatives in eta of a row's log-likelihood, at dispersion 1.
struct Derivatives {
  Derivatives(const Loss& loss, double y, double eta) {
    if (loss.kind() == Loss::Kind::logistic) {
      const double yes = loss.mean(eta);
      const double no = loss.mean(-eta);
      score = y * no - (1 - y) * yes;
      information = curvature = yes * no;
    } else {
      const double power = loss.parameter();
      const double observed = y > 0 ? y * std::exp((1 - power) * eta) : 0;
      information = std::exp((2 - power) * eta);
      score = observed - information;
      curvature = (2 - power) * information + (power - 1) * observed;
    }
    // A row far out keeps its pull, and its place among the observations.
    const double least = std::max(1e-12 * std::abs(score), 1e-150);
    curvature = std::max(curvature, least);
    information = std::max(information, least);
  }

  double score;
  /// Minus the second derivative, and its expectation.
  double curvature;
  double information;
};

/// x . b + b0 for each row of positive weight, rounded once.
inline Eigen::VectorXd linear_part(const Analysis& run, const Sample& sample,
                                   const LinearModel& model) {
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(sample.size());
  return -exact_residuals(run.executor, sample.rows(zeros, sample.weights), model);
}

struct Optimum {
  LinearModel model;
  Eigen::VectorXd eta;
  /// The rows whose eta grows without bound. In the limit they say nothing of the coefficients.
  Indices separated = {};
  /// Columns that take them there, if the fit has named any.
  std::vector<Index> divergent = {};
  bool is_reached = true;
};

inline LinearFit certified_fit(const Analysis& run, const MatrixRef& X, const Sample& sample,
                               const InferenceOptions& options) {
  LinearOptions fitting;
  fitting.loss = options.loss;
  fitting.intercept = run.fitting.intercept;
  fitting.offset = options.offset;
  fitting.tolerance = 1e-12;
  fitting.time_limit = options.time_limit;
  fitting.threads = options.threads;
  fitting.cancel = options.cancel;
  fitting.memory_limit = options.memory_limit;
  if (run.progress) {
    fitting.observer = [&run](const LinearProgress& fit) {
      return run.progress.report({AnalysisStage::refining, fit.iterations, fit.relative_gap});
    };
  }
  run.begin(AnalysisStage::factoring);
  LinearFit fit = sample.weights != nullptr ? fit_linear(X, sample.y, *sample.weights, fitting)
                                            : fit_linear(X, sample.y, fitting);
  if (was_interrupted(fit.report.status)) throw Interrupted(fit.report.status);
  return fit;
}

/// Newton's step for the rows that are not separated, or nothing if all are.
inline std::optional<LinearModel> newton_step(const Analysis& run, const Sample& sample,
                                              const Loss& loss, const Optimum& at) {
  Eigen::VectorXd weights = tabulate(sample.size(), [&](Index i) { return sample.weight(i); });
  for (const Index i : at.separated) weights[i] = 0;
  Eigen::VectorXd steps = Eigen::VectorXd::Zero(sample.size());
  for (Index i = 0; i < sample.size(); ++i) {
    if (weights[i] == 0) continue;
    const Derivatives row(loss, sample.y[i], at.eta[i]);
    weights[i] *= row.curvature;
    steps[i] = row.score / row.curvature;
  }
  if (largest_magnitude(weights) == 0) return {};
  return least_squares::to_fit<1>(
             fit_within(run, sample.rows(steps, &weights), sample.from_float, run.fitting))
      .model;
}

/// Where the fit has found that there is no optimum, the rest of it has settled. So a row on the
/// edge of the loss's domain that a step still moves is separated. Where the fit has proved
/// nothing, the row must also have all but lost its pull. Rows too far out to be moved go with the
/// others.
inline Optimum find_optimum(const Analysis& run, const MatrixRef& X, const Sample& sample,
                            const InferenceOptions& options) {
  const Loss& loss = options.loss;
  const auto [start, report] = certified_fit(run, X, sample, options);
  const bool has_converged = report.status == Status::converged;
  const bool diverges = report.status == Status::no_optimum;
  Optimum at{{Trusted{}, start.coefficients(), start.intercept()}, {}};
  at.eta = linear_part(run, sample, at.model);
  at.divergent = report.divergent_columns;
  Indices active;
  for (Index i = 0; i < sample.size(); ++i) {
    if (sample.weight(i) == 0) continue;
    at.eta[i] += offset_at(options, i);
    active.push_back(i);
  }
  const bool is_logistic = loss.kind() == Loss::Kind::logistic;
  const double usual_pull = is_logistic ? 1 : std::pow(sample.mean(sample.y), 2 - loss.parameter());

  for (int round = 0; round < 50; ++round) {
    const std::optional<LinearModel> step = newton_step(run, sample, loss, at);
    if (!step) return at;
    const Eigen::VectorXd moves = linear_part(run, sample, *step);
    const auto stays = [&](Index i) {
      const double y = sample.y[i];
      if (has_converged || (y != 0 && (!is_logistic || y != 1))) return true;
      const double pull = std::abs(Derivatives(loss, y, at.eta[i]).score);
      if (std::abs(moves[i]) > 0.01) return !diverges && pull > 1e-6 * usual_pull;
      return (!diverges && at.separated.empty()) || pull > 1e-15 * usual_pull;
    };
    if (const auto rest = std::partition(active.begin(), active.end(), stays);
        rest != active.end()) {
      at.separated.insert(at.separated.end(), rest, active.end());
      active.erase(rest, active.end());
      continue;
    }
    double longest = 0;
    for (const Index i : active) longest = std::max(longest, std::abs(moves[i]));
    const double share = 1 / std::max(longest, 1.0);
    for (const Index i : active) at.eta[i] += share * moves[i];
    at.model = {Trusted{}, at.model.coefficients() + share * step->coefficients(),
                at.model.intercept() + share * step->intercept()};
    if (longest > 1e-6) continue;
    at.is_reached = !diverges || !at.separated.empty();
    return at;
  }
  at.is_reached = false;
  return at;
}

}  // namespace plumbline::detail::analysis
