#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/analysis/compare.hpp"
#include "plumbline/analysis/ridge_path.hpp"
#include "plumbline/diagnostics/diagnose.hpp"
#include "plumbline/diagnostics/missing_codes.hpp"
#include "plumbline/streaming/sums/solve_sums.hpp"

namespace plumbline::detail::analysis {

PLUMBLINE_ENTRY Diagnostics diagnose_rows(const Dataset& data, const DiagnoseOptions& options) {
  if (const auto named = with_names(options, data.X)) return diagnose_rows(data, *named);
  check_options(options);
  const Analysis run(options, options.intercept);
  const Observations rows = checked_rows(data);
  run.check_memory(diagnosis_doubles(rows.features()), rows.size(), rows.features(),
                   "diagnosing so many columns");
  run.begin(AnalysisStage::factoring);
  CorrelatedDesign source = correlate(run, rows);
  return diagnose_design(run, std::move(source), options,
                         find_missing_codes(rows, options.threads));
}

PLUMBLINE_ENTRY Diagnostics diagnose_sums(const streaming::RunningSums& sums,
                                          const DiagnoseOptions& options) {
  check_options(options);
  const Analysis run(options, options.intercept);
  run.check_memory(diagnosis_doubles(sums.features), 0, sums.features,
                   "diagnosing so many columns");
  run.begin(AnalysisStage::factoring);
  bool is_resolved = true;
  bool is_extended = true;
  CorrelatedDesign source = [&] {
    const streaming::FactoredSums factored =
        factor_running_sums(run.interruptible(), sums, run.fitting);
    run.throw_if_interrupted();
    is_resolved = !factored.has_doubtful_rank && factored.factor.contraction() <= 1e-3;
    is_extended = factored.is_extended;
    return correlate(run.executor, factored.sums, factored.factor);
  }();
  Diagnostics result = diagnose_design(run, std::move(source), options);
  if (is_resolved) return result;
  result.advice.emplace_back(
      is_extended
          ? "These sums do not resolve the smallest singular values. Diagnose the rows instead."
          : "Sums in double do not resolve the smallest singular values, so a dependency may be "
            "only a near one. Sum the rows with extended_precision to settle it.");
  return result;
}

/// Solves on the independent columns, then projects onto the span of the rows for the least norm.
PLUMBLINE_ENTRY DenseMatrix invert_rows(const Dataset& data, const PseudoInverseOptions& options) {
  const Analysis run(options, Intercept::none);
  const Observations rows = checked_rows(data);
  const Executor& executor = run.executor;
  const double result = to_double(rows.features()) * to_double(rows.size());
  FactoredDesign design = factor_design(
      run, rows, result + Basis::doubles(rows) + factor_doubles(rows, 6, 3), "the pseudo-inverse");
  DenseMatrix inverse = DenseMatrix::Zero(rows.features(), rows.size());
  if (design.rank() == 0) return inverse;
  run.begin(AnalysisStage::rows);
  const Basis basis(run, rows, design, false);

  DenseMatrix map = DenseMatrix::Zero(design.features(), design.rank());
  for (Index k = 0; k < design.rank(); ++k)
    map.row(design.order[k]) = design.inverse.row(k) * (basis.roots[0] / design.deviation(k));
  if (design.rank() < design.features()) {
    const DenseMatrix Z = row_space(executor, design, Eigen::VectorXd::Ones(map.rows()), false).Q;
    const DenseMatrix inside = times(executor, strided(Z).transposed(), strided(map));
    map = times(executor, strided(Z), strided(inside));
  }
  basis.for_each_block({&basis.counted}, nullptr, [&](Index first, const DenseMatrix& Q) {
    add_product(executor, strided(map), strided(Q), 1,
                strided(inverse).block(0, first, map.rows(), Q.rows()));
  });
  return inverse;
}

PLUMBLINE_ENTRY Fit<LinearModel, PrincipalComponentsReport> fit_components(
    const Dataset& data, const PrincipalComponentsOptions& options) {
  const Observations rows = checked_rows(data);
  if (options.components < 0 || options.components > rows.features()) {
    reject("components is ", options.components, "; it must be from 0 to the ", rows.features(),
           " columns of X");
  }
  check_fraction(options.threshold, "threshold");
  if (options.intercept == Intercept::penalized) {
    reject("intercept is Intercept::penalized; for principal components it must be free or none");
  }
  const Analysis run(options, options.intercept);
  const SpectralProblem problem(run, rows, options.standardize, 0);
  const Eigen::VectorXd& values = problem.svd.values;
  const Index rank = values.size();

  PrincipalComponentsReport report;
  Index kept = std::min(options.components, rank);
  while (options.components == 0 && kept < rank && values[kept] > options.threshold * values[0])
    ++kept;
  if (options.components > rank) {
    report.warnings.add("rank_deficient",
                        text("components is ", options.components, " but X has rank ", rank));
  }
  if (kept > 0 && kept < rank && values[kept] > (1 - 1e-8) * values[kept - 1]) {
    report.warnings.add(
        "equal_singular_values",
        "the cut falls between equal singular values, so rounding chose the last direction kept");
  }
  report.components = kept;
  report.singular_values = values * (options.standardize ? 1 : std::sqrt(problem.design.weight));
  report.directions = problem.svd.V.leftCols(kept);
  if (kept > 0)
    report.explained_variance = std::pow(safe_norm(values.head(kept)) / safe_norm(values), 2);

  Eigen::VectorXd gains = Eigen::VectorXd::Zero(rank);
  for (Index k = 0; k < kept; ++k) gains[k] = 1 / values[k];
  return {problem.model(gains), std::move(report)};
}

}  // namespace plumbline::detail::analysis
