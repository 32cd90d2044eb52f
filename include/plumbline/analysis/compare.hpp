#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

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

/// The part of a difference between models that changes some prediction.
inline LinearModel without_null_part(const Analysis& run, Observations rows,
                                     const LinearModel& difference) {
  double copied = 0;
  const OccupiedColumns columns = compact(run, rows, false, copied);
  const Index n = rows.features();
  const FactoredDesign design = factor_design(run, rows, copied + factor_doubles(rows, 5, 3),
                                              "finding the nearest exact model");
  const DenseMatrix Z = row_space(run.executor, design, Eigen::VectorXd::Ones(n), design.centred).Q;
  Eigen::VectorXd b = Eigen::VectorXd::Constant(Z.rows(), difference.intercept());
  for (Index k = 0; k < n; ++k) b[k] = difference.coefficients()[columns.kept[k]];
  b = combine_columns(run.executor.isa, Z, dot_columns(run.executor.isa, Z, b));
  return LinearModel(columns.scatter(b), design.centred ? b[n] : 0);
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
  run.check_memory(reader_doubles(rows.X()), rows.size(), rows.features(), "the comparison");
  LeastSquaresOptions fitting = run.fitting;
  fitting.ridge = options.ridge;
  fitting.intercept = options.intercept;
  const auto [exact, report] = least_squares::to_fit<1>(fit_within(run, rows, false, fitting));
  run.begin(AnalysisStage::summary);

  Comparison result{exact};
  LinearModel difference = subtract(candidate, exact);
  result.optimal_loss = ridge_loss(run.executor, rows, exact, options, 0);
  result.excess_loss = ridge_loss(run.executor, rows, difference, options, no_output);
  if (options.ridge == 0 && report.rank < 0) {
    result.warnings.add(
        "rank_unknown",
        "the rank is not known; if columns are dependent, the distance is overstated");
  } else if (options.ridge == 0 && report.rank < rows.features()) {
    difference = without_null_part(run, rows, difference);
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
