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
/// and a count below 1 is one observation of less weight. The results take the place of the scores.
inline void describe_rows(const Indices& counted, RowScores rows, double parameters,
                          Inference& result) {
  result.leverage = std::move(rows.leverages);
  Eigen::VectorXd& distances = rows.residuals;
  const double per_parameter = result.residual_degrees_of_freedom / parameters;
  double steps = 0;
  double previous = 0;
  double greatest = -1;
  for (const Index i : counted) {
    const double copies = rows.copies[i];
    const double residual = copies > 1 ? rows.residuals[i] / std::sqrt(copies) : rows.residuals[i];
    if (i != counted.front()) steps += (residual - previous) * (residual - previous);
    previous = residual;

    if (copies > 1) result.leverage[i] /= copies;
    const double rest = rows.complement_of_copy(i);
    const double distance = distances[i] =
        rest > 0 ? std::pow(residual / rest, 2) * result.leverage[i] * per_parameter : undefined;
    if (rest == 0 || distance <= greatest) continue;
    greatest = distance;
    result.most_influential_row = i;
  }
  result.cooks_distance = std::move(distances);
  if (result.residual_deviation > 0) result.durbin_watson = steps;
}

inline void warn_of_assumptions(const RowScores& rows, Inference& result) {
  const auto is_fraction = [](double count) { return count != 1 && count != std::round(count); };
  if (std::any_of(rows.copies.begin(), rows.copies.end(), is_fraction)) {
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
  for (Index i = 0; rows.is_weighted() && i < rows.size(); ++i)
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
  Eigen::VectorXd residuals = exact_residuals(run.executor, rows, model);
  residuals.array() *= basis.roots.array();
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
  warn_of_assumptions(scores, result);
  describe_rows(basis.counted, std::move(scores), to_double(std::max<Index>(basis.size(), 1)),
                result);
  for (const Warning& warning : report.warnings) {
    if (warning.code == "inaccurate" || warning.code == "float_dependent")
      result.warnings.push_back(warning);
  }
  return result;
}

}  // namespace plumbline::detail::analysis
