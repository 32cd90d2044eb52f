#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/analysis/factor_design.hpp"
#include "plumbline/analysis/reports.hpp"

namespace plumbline::detail::analysis {

inline double norm_of(const LinearModel& model) {
  return std::hypot(safe_norm(model.coefficients()), model.intercept());
}

inline LinearModel subtract(const LinearModel& a, const LinearModel& b) {
  return LinearModel(a.coefficients() - b.coefficients(), a.intercept() - b.intercept());
}

/// The objective at `model`; with `no_output`, at y = 0. The objective is quadratic, so at the
/// difference from a minimiser the latter is the excess loss, with no subtraction to cancel.
inline double ridge_loss(const Executor& executor, const Observations& rows,
                         const LinearModel& model, const ComparisonOptions& options, Index output) {
  const Eigen::VectorXd residuals = exact_residuals(executor, rows, model, output);
  double loss = 0;
  for (Index i = 0; i < rows.size(); ++i) loss += rows.weight(i) * residuals[i] * residuals[i];
  loss /= rows.weight_scale();
  if (options.ridge == 0) return loss;
  const double penalised = options.intercept == Intercept::penalized ? model.intercept() : 0;
  return loss + options.ridge * (model.coefficients().squaredNorm() + penalised * penalised);
}

/// An exact model. If many are, `error` is the part of the candidate's difference from it that
/// changes some prediction.
struct ExactFit {
  Fit<LinearModel, LeastSquaresReport> fit;
  std::optional<LinearModel> error = {};
};

/// Projects the difference onto the span of the rows, which the fit's own factor gives.
inline ExactFit fit_and_project(const Analysis& run, const Observations& rows,
                                const LinearModel& candidate) {
  auto [design, solution] = fit_and_factor(run, rows, false);
  ExactFit exact{least_squares::to_fit<1>(std::move(solution))};
  const Index n = rows.features();
  if (design.rank() == n) return exact;
  const LinearModel difference = subtract(candidate, exact.fit.model);
  const DenseMatrix Z = row_space(run.executor, design, Eigen::VectorXd::Ones(n), design.centred).Q;
  Eigen::VectorXd b = Eigen::VectorXd::Constant(Z.rows(), difference.intercept());
  b.head(n) = difference.coefficients();
  b = combine_columns(run.executor.isa, Z, dot_columns(run.executor.isa, Z, b));
  exact.error.emplace(Trusted{}, b.head(n), design.centred ? b[n] : 0);
  return exact;
}

/// Fits the candidate's residuals beside y. That fit of least norm, its intercept counted, is the
/// shortest step to an exact model.
inline ExactFit fit_with_residuals(const Analysis& run, const Observations& rows,
                                   const LinearModel& candidate) {
  rows.check_values();
  DenseMatrix Y(rows.size(), 2);
  for (Index i = 0; i < Y.rows(); ++i) Y(i, 0) = rows.Y()(i, 0);
  Y.col(1) = -exact_residuals(run.executor, rows, candidate);
  LeastSquaresOptions fitting = run.fitting;
  if (fitting.intercept == Intercept::free) fitting.intercept = Intercept::penalized;
  const Eigen::VectorXd weights = tabulate(rows.size(), [&](Index i) { return rows.weight(i); });
  const Observations both(rows.X(), strided(Y), rows.is_weighted() ? &weights : nullptr,
                          rows.reduction());
  const least_squares::LinearSolution solution = fit_within(run, both, false, fitting);
  ExactFit exact{least_squares::to_fit<1>(solution)};
  if (solution.report.rank >= 0 && solution.report.rank < rows.features())
    exact.error.emplace(Trusted{}, solution.coefficients.col(1), solution.intercepts[1]);
  return exact;
}

/// X is factored once.
inline ExactFit fit_exactly(const Analysis& run, const Observations& rows,
                            const LinearModel& candidate, const ComparisonOptions& options) {
  const Index m = rows.size();
  const Index n = rows.features();
  const double doubles = factor_doubles(rows, 5, 5);
  if (options.ridge == 0) {
    bool has_light_rows = false;  // Only a whole fit finds out if they have lost their say.
    for (Index i = 0; i < m; ++i) has_light_rows |= rows.weight(i) > 0 && rows.weight(i) < 1e-10;
    if (n > m || has_light_rows) return fit_with_residuals(run, rows, candidate);
    if (Analysis::bytes(doubles, m, n) <= static_cast<double>(options.memory_limit))
      return fit_and_project(run, rows, candidate);
  }
  LeastSquaresOptions fitting = run.fitting;
  fitting.ridge = options.ridge;
  fitting.intercept = options.intercept;
  ExactFit exact{least_squares::to_fit<1>(fit_within(run, rows, false, fitting))};
  if (const Index rank = exact.fit.report.rank; options.ridge == 0 && rank >= 0 && rank < n)
    run.check_memory(doubles, m, n, "finding the nearest exact model");
  return exact;
}

/// The default thresholds suit a model of moderate size. Beside a tiny one anything small would
/// pass, and beside a huge one its own rounding would fail. `norm` is 0 if there is no size to go
/// by.
inline Verdict judge_distance(double distance, double norm, const ComparisonOptions& options) {
  const ComparisonOptions defaults;
  if (norm > 0 && options.healthy_within == defaults.healthy_within &&
      options.suspect_beyond == defaults.suspect_beyond) {
    distance /= std::clamp(1.0, 1e-6 * norm, 100 * norm);
  }
  return distance <= options.healthy_within   ? Verdict::healthy
         : distance <= options.suspect_beyond ? Verdict::borderline
                                              : Verdict::suspect;
}

inline void check_candidate(const Observations& rows, const LinearModel& candidate,
                            const ComparisonOptions& options) {
  check_features(rows.features(), "X", candidate.features());
  check_non_negative(options.healthy_within, "healthy_within");
  if (!is_finite(options.suspect_beyond) || options.suspect_beyond < options.healthy_within) {
    reject("suspect_beyond is ", options.suspect_beyond,
           "; it must be finite and at least healthy_within, which is ", options.healthy_within);
  }
  if (options.intercept == Intercept::none && candidate.intercept() != 0) {
    reject("the candidate's intercept is ", candidate.intercept(),
           "; with Intercept::none it must be 0");
  }
}

PLUMBLINE_ENTRY Comparison compare_rows(const Dataset& data, const LinearModel& candidate,
                                        const ComparisonOptions& options) {
  const Analysis run(options, options.intercept);
  const Observations rows = checked_rows(data);
  check_candidate(rows, candidate, options);
  check_non_negative(options.ridge, "ridge");
  run.check_memory(reader_doubles(rows.X()), rows.size(), rows.features(), "the comparison");
  const auto [fit, error] = fit_exactly(run, rows, candidate, options);
  const auto& [exact, report] = fit;
  run.begin(AnalysisStage::summary);

  Comparison result{exact};
  LinearModel difference = subtract(candidate, exact);
  result.optimal_loss = ridge_loss(run.executor, rows, exact, options, 0);
  result.excess_loss = ridge_loss(run.executor, rows, difference, options, no_output);
  if (options.ridge == 0 && report.rank < 0) {
    result.warnings.add(
        "rank_unknown",
        "the rank is not known; if columns are dependent, the distance is overstated");
  } else if (error) {
    difference = *error;
    result.exact = subtract(candidate, difference);
    result.warnings.add(
        "rank_deficient",
        "columns are dependent, so many models are exact; this is the nearest of them");
  }
  result.distance = norm_of(difference);
  result.largest_error =
      std::max(largest_magnitude(difference.coefficients()), std::abs(difference.intercept()));
  const bool explains =
      ridge_loss(run.executor, rows, exact, options, no_output) >= epsilon * result.optimal_loss;
  result.verdict = judge_distance(result.distance, explains ? norm_of(exact) : 0, options);

  if (report.status != Status::converged) {
    result.warnings.add("inaccurate", "the exact fit itself is sure only to a relative error of " +
                                          rounded(report.error_estimate, 2));
  }
  return result;
}

}  // namespace plumbline::detail::analysis
