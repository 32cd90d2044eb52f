#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "plumbline/analysis/factor_design.hpp"
#include "plumbline/inference/sample.hpp"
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
inline void describe_rows(const Indices& counted, RowScores rows, double per_parameter,
                          Inference& result) {
  result.leverage = std::move(rows.leverages);
  Eigen::VectorXd& distances = rows.residuals;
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

inline void warn_of_assumptions(const RowScores& rows, double clusters, Inference& result) {
  const auto is_fraction = [](double count) { return count != 1 && count != std::round(count); };
  if (std::any_of(rows.copies.begin(), rows.copies.end(), is_fraction)) {
    result.warnings.add("fractional_counts",
                        "the weights are declared to be counts but are not whole numbers; they may "
                        "be precisions or sampling weights");
  }
  if (clusters > 0 && clusters < 20) {
    result.warnings.add("few_clusters", text("with only ", clusters,
                                             " clusters the standard errors tend to be too small"));
  }
}

/// The weighted least-squares problem that a fit is, or that its last step was.
struct Step {
  /// What a generalised model knows of its noise.
  struct Noise {
    double pearson;  ///< The sum of the squares of Pearson's residuals.
    double deviance;
    bool is_void;
  };

  Observations rows;
  FactoredDesign design;
  LinearModel model;
  /// Orthogonal to the columns, under the weights.
  Eigen::VectorXd residuals;
  /// Those of the model. The design has fewer if rows are separated.
  Index parameters;
  Warnings warnings;
  std::optional<Noise> noise = {};
};

/// `targets` must outlive the result.
inline Step solve_step(const Analysis& run, const Sample& sample, const Eigen::VectorXd& targets,
                       const Eigen::VectorXd* weights) {
  Observations rows = sample.rows(targets, weights);
  auto [design, solution] = fit_and_factor(run, rows, sample.from_float);
  auto [model, report] = least_squares::to_fit<1>(std::move(solution));
  Eigen::VectorXd residuals = exact_residuals(run.executor, rows, model);
  const Index parameters = design.parameters();
  return {std::move(rows),      std::move(design), std::move(model),
          std::move(residuals), parameters,        std::move(report.warnings)};
}

/// `residuals` are weighted, and in units of `unit`. The leverages are the basis's alone, but their
/// complements allow for absorbed effects.
inline RowScores score_rows(const Basis& basis, const Sample& sample, Eigen::VectorXd residuals,
                            WeightKind kind) {
  const auto copies = [&](Index i) {
    return kind == WeightKind::counts && sample.weight(i) > 0 ? sample.weight(i) : 1;
  };
  RowScores scores{std::move(residuals), tabulate(sample.size(), copies), basis.leverages(), {}};
  scores.complements = basis.complements(scores.leverages);
  if (sample.absorbed.leverages.size() == 0) return scores;
  for (const Index i : basis.counted) {
    const double rest = scores.complements[i] - sample.absorbed.leverages[i];
    scores.complements[i] = rest > 1e-9 ? rest : 0;
  }
  return scores;
}

/// All but the likelihood, and the deviances of a fit that is no projection of y.
inline Inference infer_step(const Analysis& run, const Sample& sample, Step step,
                            const InferenceOptions& options) {
  run.begin(AnalysisStage::rows);
  const Absorbed& absorbed = sample.absorbed;
  const double parameters = to_double(step.parameters) + absorbed.parameters;
  const auto sampling =
      std::make_shared<SamplingDistribution>(SamplingDistribution{std::move(step.design)});
  DegreesOfFreedom& freedom = sampling->freedom;
  freedom = count_freedom(sample.observations(options.weight_kind), parameters, step.rows.counted(),
                          options);
  sampling->has_absorbed_effects = absorbed.any();
  const Basis basis(run, step.rows, sampling->design, true);
  sampling->constant = find_constant(basis, sample.from_float);

  // Rounding the coefficients leaves a little of the columns in the residuals.
  Eigen::VectorXd residuals = std::move(step.residuals);
  residuals.array() *= basis.roots.array();
  basis.project_out(residuals);
  sampling->unit = safe_norm(residuals);
  double squares = 0;
  if (step.noise) {
    squares = has_known_dispersion(options.loss) ? freedom.divisor() : step.noise->pearson;
    sampling->unit = std::sqrt(squares / sampling->design.weight);
    sampling->is_void = step.noise->is_void;
  }
  RowScores scores = score_rows(
      basis, sample, residuals / (sampling->unit > 0 ? sampling->unit : 1), options.weight_kind);
  if (options.covariance != Covariance::classical && !sampling->is_void) {
    make_robust(run, basis, scores, options, absorbed.parameters - absorbed.clustered_parameters,
                *sampling);
    // The scores have the size of the deviance, whatever the dispersion is taken to be.
    if (squares > 0) sampling->resolution *= std::min(1.0, step.noise->deviance / squares);
  }

  const double mean = mean_of_y(step.rows);
  const double centre = sampling->constant.size() > 0 ? mean : 0;
  Inference result =
      summarize(run, std::move(step.model), sampling,
                basis.coordinates(basis.weighted_y(step.rows, centre)), centre, options);
  result.has_constant |= absorbed.any();
  result.mean_of_y =
      step.rows.Y().columns_in_place() == sample.y.data() ? mean : sample.mean(sample.y);
  for (const Index i : basis.counted) residuals[i] /= basis.roots[i];
  result.residuals = std::move(residuals);
  warn_of_assumptions(scores, freedom.clusters, result);
  if (absorbed.leverages.size() > 0) scores.leverages += absorbed.leverages;
  if (!sampling->is_void && (!absorbed.any() || absorbed.leverages.size() > 0)) {
    describe_rows(basis.counted, std::move(scores), freedom.divisor() / std::max(parameters, 1.0),
                  result);
  }
  for (const Warning& warning : step.warnings) {
    if (warning.code == "inaccurate" || warning.code == "float_dependent")
      result.warnings.push_back(warning);
  }
  return result;
}

}  // namespace plumbline::detail::analysis
