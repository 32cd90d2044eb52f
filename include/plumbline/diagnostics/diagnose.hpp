#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/diagnostics/correlations.hpp"
#include "plumbline/diagnostics/dependencies.hpp"
#include "plumbline/linalg/factor/singular_values.hpp"

namespace plumbline::detail::analysis {

inline void check_options(const DiagnoseOptions& options) {
  check_fraction(options.rank_threshold, "rank_threshold");
  check_fraction(options.correlation_threshold, "correlation_threshold");
  if (!is_finite(options.inflation_threshold) || options.inflation_threshold <= 1) {
    reject("inflation_threshold is ", options.inflation_threshold,
           "; it must be finite and above 1");
  }
}

/// The doubles that diagnosing so many columns holds at most.
inline double diagnosis_doubles(Index features) { return 8 * std::pow(to_double(features + 1), 2); }

inline double raw_gram_condition(const Executor& executor, const FactoredDesign& design) {
  const Index n = design.features();
  if (design.rank() < n) return infinity;
  return least_squares::gram_condition(
      {tabulate(n, [&](Index k) { return design.deviation(k); }),
       tabulate(n, [&](Index k) { return design.mean(k); }), design.centred ? 1.0 : 0.0},
      [&](Apply what, double* v) { apply_lower(executor.isa, what, strided(design.L), v); },
      [&](Index order, auto apply) { return spectral_norm(order, apply, executor.isa); },
      threads_to_estimate(executor, n));
}

inline void find_spectrum(const Executor& executor, const CorrelatedDesign& source,
                          double threshold, Diagnostics& result) {
  const FactoredDesign& design = source.design;
  Eigen::VectorXd& values = result.singular_values;
  result.rank = design.rank();
  values.setZero(std::min(design.rows, design.features()));
  if (source.has_spectrum) {
    values =
        bidiagonal_values(bidiagonalize_gram(executor, source.correlations), result.rank, executor);
  } else if (result.rank > 0) {
    values.head(result.rank) = singular_values(design.L, executor);
  }
  if (executor.is_interrupted()) return;
  result.effective_rank = (values.array() > threshold * values[0]).count();
  result.condition =
      result.rank < design.features() ? infinity : values[0] / values[result.rank - 1];
  result.gram_condition = raw_gram_condition(executor, design);
  if (result.rank < design.features()) {
    result.warnings.add("rank_deficient",
                        text("X has rank ", result.rank, " but ", design.features(),
                             " columns, so the raw X'X is singular"));
  } else if (result.gram_condition > least_squares::gram_condition_limit) {
    result.only_units = result.condition * result.condition <= least_squares::gram_condition_limit;
    if (result.only_units) return;
    result.warnings.add("ill_conditioned", "the raw X'X has condition " +
                                               rounded(result.gram_condition, 2) +
                                               ", above 1e6, and not through units alone");
  }
}

/// The names in the `column` of each finding.
template <class Findings>
std::string columns_of(const Diagnostics& result, const Findings& findings) {
  return listed(findings,
                [&](const auto& finding) { return name_of(result.names, finding.column); });
}

/// The most urgent first. `interpolates` says that the columns can fit any y exactly.
inline void advise(Diagnostics& result, bool interpolates) {
  auto& advice = result.advice;
  if (!result.missing_codes.empty()) {
    advice.push_back(
        "Check whether the repeated extreme values in " + columns_of(result, result.missing_codes) +
        " mean \"missing\". If so, drop those rows or give them weight 0 before anything else.");
  }
  if (!result.constant_columns.empty()) {
    advice.push_back("Drop the columns that never vary: " +
                     listed_names(result.names, result.constant_columns) + ".");
  }
  if (interpolates) {
    advice.emplace_back(
        "There are too few rows for these columns: they can fit any y exactly. Add rows, or a "
        "ridge.");
  } else if (!result.dependencies.empty()) {
    advice.push_back("Drop " + columns_of(result, result.dependencies) +
                     ". The predictions stay the same, and the coefficients become unique.");
  }
  if (!result.near_dependencies.empty()) {
    advice.push_back("Coefficients in a near dependency are unstable. To interpret them, drop " +
                     columns_of(result, result.near_dependencies) +
                     ", or use differences or ratios. Only to predict, keep them and add a ridge.");
  } else if (!result.correlated_pairs.empty() && result.dependencies.empty()) {
    advice.emplace_back(
        "The effects of strongly correlated columns are hard to tell apart. Check their standard "
        "errors, or keep one of each pair.");
  }
  if (result.only_units) {
    advice.emplace_back(
        "The units do no harm to this least-squares fit. Standardise the columns before using a "
        "ridge, gradient descent or plain normal equations.");
  }
  if (advice.empty()) advice.emplace_back("Nothing needs changing.");
}

/// Everything but the search for missing-value codes needs only the factor.
inline Diagnostics diagnose_design(const Analysis& run, CorrelatedDesign source,
                                   const DiagnoseOptions& options,
                                   std::vector<MissingCode> missing_codes = {}) {
  const Executor& executor = run.executor;
  const FactoredDesign& design = source.design;
  Diagnostics result{design.rows, column_names(options.names, design.features())};
  run.begin(AnalysisStage::spectrum);
  find_spectrum(run.interruptible(), source, options.rank_threshold, result);
  run.begin(AnalysisStage::summary);
  result.correlations = std::move(source.correlations);
  result.correlated_pairs =
      find_correlated_pairs(result.correlations, options.correlation_threshold);
  result.variance_inflation.resize(design.features());
  for (Index k = 0; k < design.features(); ++k)
    result.variance_inflation[design.order[k]] =
        design.is_identified(k) ? design.inflation[k] : infinity;
  find_dependencies(design, result);
  // Once the columns fill the space of the rows, near dependencies come by chance.
  if (design.parameters() < design.rows) {
    result.near_dependencies =
        find_near_dependencies(executor, design, options.inflation_threshold);
  }
  result.missing_codes = std::move(missing_codes);
  advise(result, design.parameters() >= design.rows);
  return result;
}

}  // namespace plumbline::detail::analysis
