#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "plumbline/analysis/factor_design.hpp"
#include "plumbline/inference/summarize.hpp"
#include "plumbline/streaming/sums/solve_sums.hpp"
#include "plumbline/streaming/sums/state.hpp"

namespace plumbline::detail::analysis {

/// The relative error that the sums leave in a variance. The residual sum of squares is a
/// difference, so a close fit loses more of it.
inline double variance_error(const streaming::FactoredSums& factored, Index output,
                             const LinearModel& model, double residual_norm) {
  const streaming::RunningSums& sums = factored.exact;
  const Index y = sums.features + 1 + output;
  const auto size = [&](Index j) { return std::sqrt(sums.error[j]) / sums.frame.scale[j]; };
  double terms = size(y);
  for (Index j = 0; j < sums.features; ++j) terms += std::abs(model.coefficients()[j]) * size(j);
  const double ratio = terms / std::max({terms, residual_norm, 1e-300});
  return std::min(1.0, ratio * ratio + factored.factor.contraction());
}

/// The coordinates of the constant, if the columns span it; otherwise nothing. Their length tells
/// only to half the digits. That will do for float; otherwise the rank with an intercept decides.
inline Eigen::VectorXd find_constant(const Analysis& run, const streaming::RunningSums& sums,
                                     const FactoredDesign& design, bool from_float) {
  if (design.centred) return Eigen::VectorXd::Unit(design.parameters(), 0);
  const Eigen::VectorXd means =
      tabulate(sums.features, [&](Index j) { return sums.mean(j) / sums.frame.scale[j]; });
  const Eigen::VectorXd c = design.coordinates(means.data());
  if (c.norm() < 0.99) return {};
  const double allowed = std::min(1e-3, rounding_of_span(design, c, true));
  if (from_float && 1 - c.squaredNorm() <= allowed * allowed) return c / c.norm();
  LeastSquaresOptions centred = run.fitting;
  centred.intercept = Intercept::free;
  if (factor_running_sums(run.executor, sums, centred).factor.rank >= design.rank()) return {};
  return c / c.norm();
}

PLUMBLINE_ENTRY Inference infer_sums(const streaming::SumsState& state, Index output,
                                     const InferenceOptions& options) {
  const streaming::RunningSums& sums = state.sums;
  const Analysis run = begin_inference(options, 0, sums.features, 0);
  const bool is_weighted =
      sums.rows > 0 && (sums.frame.weight_scale != 1 || sums.weight() != to_double(sums.rows));
  check_weight_kind(options, is_weighted);
  if (options.loss.kind() != Loss::Kind::squared || options.offset.size() > 0 ||
      options.absorb.size() > 0 || !options.endogenous.empty()) {
    reject("loss, offset, absorb and endogenous need the rows; from sums they must be unset");
  }
  if (options.covariance != Covariance::classical) {
    reject("covariance is ", options.covariance, "; without the rows it must be classical");
  }
  run.begin(AnalysisStage::factoring);
  streaming::FactoredSums factored = factor_running_sums(run.interruptible(), sums, run.fitting);
  run.throw_if_interrupted();
  if (output < 0 || output >= sums.outputs()) {
    reject("output is ", output, "; it must be from 0 to ", sums.outputs() - 1);
  }
  const least_squares::LinearSolution all = solve_sums(run.executor, factored, run.fitting);
  const LinearModel model(Trusted{}, all.coefficients.col(output), all.intercepts[output]);
  const Index y = sums.features + 1 + output;
  const double residual_norm = std::sqrt(scaled_residual_squares(
                                   sums, output, model.coefficients().data(), model.intercept())) /
                               sums.frame.scale[y];
  const double error = variance_error(factored, output, model, residual_norm);
  const bool is_extended = factored.is_extended;
  const bool has_doubtful_rank = factored.has_doubtful_rank;

  const auto sampling = std::make_shared<SamplingDistribution>(
      SamplingDistribution{design_from_factor(run.executor, factored.sums, factored.factor)});
  factored = {};
  const FactoredDesign& design = sampling->design;
  const bool are_counts = options.weight_kind == WeightKind::counts;
  sampling->freedom = count_freedom(are_counts ? design.weight : to_double(design.rows),
                                    to_double(design.parameters()), design.rows, options);
  sampling->unit = residual_norm / std::sqrt(sums.weight());
  sampling->constant = find_constant(run, sums, design, state.from_float);

  Eigen::VectorXd explained = Eigen::VectorXd::Zero(design.parameters());
  explained.tail(design.rank()) =
      dot_columns(run.executor.isa, design.L, tabulate(sums.features, [&](Index k) {
                    return model.coefficients()[design.order[k]] * design.deviation(k);
                  }));
  // The sums are shifted by a mean that is exact for a constant y, which leaves nothing to explain.
  const bool has_constant = sampling->constant.size() > 0;
  if (has_constant && sums.squares(y) == 0) {
    explained.setZero();
    sampling->unit = 0;
  }
  const double mean = sums.mean(y) / sums.frame.scale[y];
  Inference result = summarize(run, model, sampling, explained, has_constant ? mean : 0, options);
  result.mean_of_y = mean;
  if (are_counts || !is_weighted) set_normal_likelihood(0, result);
  if (error > 1e-6) {
    result.warnings.add(
        "inaccurate",
        text("from these sums the standard errors are sure only to a relative error of ",
             rounded(error, 2), is_extended ? "" : "; use extended_precision"));
  }
  if (has_doubtful_rank) result.warnings.add("rank_unknown", streaming::doubtful_rank_warning);
  return result;
}

}  // namespace plumbline::detail::analysis
