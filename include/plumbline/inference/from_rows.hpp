#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "plumbline/analysis/factor_design.hpp"
#include "plumbline/inference/sandwich.hpp"
#include "plumbline/inference/summarize.hpp"

namespace plumbline::detail::analysis {

/// The coordinates of the constant, if the columns span it to within their rounding; otherwise
/// nothing.
inline Eigen::VectorXd find_constant(const Basis& basis, bool from_float) {
  if (basis.design().centred) return Eigen::VectorXd::Unit(basis.size(), 0);
  Eigen::VectorXd rest = basis.roots;
  Eigen::VectorXd c = basis.project_out(rest);
  if (rest.norm() > 1e-3) return {};
  c += basis.project_out(rest);
  if (rest.norm() > rounding_of_span(basis.design(), c, from_float)) return {};
  return c / c.norm();
}

/// Leverage, Cook's distance and the Durbin-Watson statistic. Copies of a row count as adjacent,
/// and a count below 1 is one observation of less weight.
inline void describe_rows(const Indices& counted, const RowScores& rows, double parameters,
                          Inference& result) {
  result.leverage.setZero(rows.copies.size());
  result.cooks_distance.setZero(rows.copies.size());
  double steps = 0;
  double previous = 0;
  double greatest = -1;
  for (const Index i : counted) {
    const double copies = std::max(1.0, rows.copies[i]);
    const double residual = rows.residuals[i] / std::sqrt(copies);
    if (i != counted.front()) steps += (residual - previous) * (residual - previous);
    previous = residual;

    const double leverage = result.leverage[i] = rows.leverages[i] / copies;
    const double rest = rows.complement_of_copy(i);
    const double distance = result.cooks_distance[i] =
        rest > 0 ? std::pow(residual / rest, 2) * leverage * result.residual_degrees_of_freedom /
                       parameters
                 : undefined;
    if (rest == 0 || distance <= greatest) continue;
    greatest = distance;
    result.most_influential_row = i;
  }
  if (result.residual_deviation > 0) result.durbin_watson = steps;
}

inline void warn_of_assumptions(const RowScores& rows, Inference& result) {
  if ((rows.copies.array() != rows.copies.array().round()).any()) {
    result.warnings.add("fractional_counts",
                        "the weights are declared to be counts but are not whole numbers; they may "
                        "be precisions or sampling weights");
  }
  if (const double clusters = result.test_degrees_of_freedom + 1;
      result.covariance == Covariance::clustered && clusters < 20) {
    result.warnings.add("few_clusters", text("with only ", clusters,
                                             " clusters the standard errors tend to be too small"));
  }
}

PLUMBLINE_ENTRY Inference infer_rows(const Dataset& data, const InferenceOptions& options) {
  const Observations rows = checked_rows(data);
  const Analysis run = begin_inference(options, rows.size(), rows.features(), Basis::doubles(rows));
  const auto weight = [&](Index i) { return rows.weight(i) / rows.weight_scale(); };
  for (Index i = 0; i < rows.size(); ++i)
    check_weight_kind(options, weight(i) > 0 && weight(i) != 1);
  if (options.covariance == Covariance::clustered)
    check_rows(options.clusters.size(), "clusters", rows.size());

  auto [design, solution] = fit_and_factor(run, rows, data.X.from_float());
  run.begin(AnalysisStage::rows);
  auto [model, report] = least_squares::to_fit<1>(std::move(solution));
  const auto sampling =
      std::make_shared<SamplingDistribution>(SamplingDistribution{std::move(design)});
  sampling->freedom = count_freedom(sampling->design, options.weight_kind);
  const Basis basis(run, rows, sampling->design, true);
  sampling->constant = find_constant(basis, data.X.from_float());

  // Rounding the coefficients leaves a little of the columns in the residuals.
  Eigen::VectorXd residuals = exact_residuals(run.executor, rows, model).cwiseProduct(basis.roots);
  basis.project_out(residuals);
  sampling->unit = safe_norm(residuals);
  const bool counts = options.weight_kind == WeightKind::counts;
  RowScores scores{
      residuals / (sampling->unit > 0 ? sampling->unit : 1),
      tabulate(rows.size(), [&](Index i) { return counts && weight(i) > 0 ? weight(i) : 1; }),
      basis.leverages(),
      {}};
  scores.complements = basis.complements(scores.leverages);
  if (options.covariance != Covariance::classical)
    make_robust(run, basis, scores, options, *sampling);

  const double mean = sampling->constant.size() > 0 ? mean_of_y(rows) : 0;
  Inference result = summarize(run, std::move(model), sampling,
                               basis.coordinates(basis.weighted_y(rows, mean)), mean, options);
  for (const Index i : basis.counted) residuals[i] /= basis.roots[i];
  result.residuals = std::move(residuals);
  describe_rows(basis.counted, scores, to_double(std::max<Index>(basis.size(), 1)), result);
  warn_of_assumptions(scores, result);
  for (const Warning& warning : report.warnings) {
    if (warning.code == "inaccurate" || warning.code == "float_dependent")
      result.warnings.push_back(warning);
  }
  return result;
}

}  // namespace plumbline::detail::analysis
