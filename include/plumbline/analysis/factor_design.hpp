#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>

#include "plumbline/analysis/analysis.hpp"
#include "plumbline/analysis/factored_design.hpp"
#include "plumbline/analysis/wide_columns.hpp"
#include "plumbline/least_squares/fit.hpp"

// The ways to a FactoredDesign: from the solver's factor, which sums alone can give, or from rows.
// No other file of the analyses looks inside the solver.

namespace plumbline::detail::analysis {

/// `factor` must be that of `sums`, with no ridge.
inline FactoredDesign design_from_factor(const Executor& executor, const Sums& sums,
                                         const Factor& factor, bool is_sparse = false) {
  const Index n = sums.features;
  const ColumnScales& columns = factor.columns;
  FactoredDesign design{executor.isa, sums.rows, sums.weight() / sums.frame.weight_scale,
                        columns.centred, Eigen::VectorXd::Zero(n)};
  design.order = factor.order;
  design.L = diagonal_matrix(executor, n, factor.rank, 0);
  design.error = factor.absolute_error / factor.smallest + factor.row_error;
  const Index varying = factor.L.rows();
  for (Index k = 0; k < n; ++k) {
    const Index j = factor.order[k];
    design.set_column(j, sums.frame.scale[j], sums.frame.shift[j], columns.offset[j],
                      columns.norm[j] / std::sqrt(columns.weight), k >= varying, is_sparse);
    if (k < factor.rank)
      design.L.col(k).segment(k, varying - k) = factor.L.col(k).tail(varying - k);
  }
  design.finish(executor);
  return design;
}

/// The doubles in so many matrices of the factor's shape, and so many of its triangle's.
inline double factor_doubles(const Observations& rows, double factors, double triangles) {
  const double side = to_double(std::min(rows.size(), rows.features()) + 1);
  return side * (factors * to_double(rows.features() + 1) + triangles * side);
}

/// Reducing a matrix may cost its singular values rank x epsilon times the largest. Through its
/// Gram matrix they lose condition x epsilon, which is no more if this holds.
inline bool survives_squaring(const Factor& factor) {
  return factor.largest <= to_double(std::max<Index>(factor.rank, 1)) * factor.smallest;
}

/// Cholesky's factor if it `survives_squaring`, and otherwise one as accurate as QR's.
inline least_squares::TimedSystem sound_factor(const Analysis& run, const Observations& rows,
                                               const LeastSquaresOptions& options) {
  least_squares::TimedSystem system =
      least_squares::factor_rows(run.interruptible(), rows, options, false);
  run.throw_if_interrupted();
  Factor& factor = system.factor;
  if (factor.passes > 0 || survives_squaring(factor)) return system;
  const StoredPasses passes(run.interruptible(), rows);
  factor = {};
  factor = least_squares::full_factor(run.interruptible(), system.sums, &passes, options, true);
  run.throw_if_interrupted();
  return system;
}

/// A design as accurate as QR's. First it refuses if `what`, with its `doubles`, would not fit.
inline FactoredDesign factor_design(const Analysis& run, const Observations& rows, double doubles,
                                    const char* what) {
  run.check_memory(doubles, rows.size(), rows.features(), what);
  run.begin(AnalysisStage::factoring);
  if (rows.features() > rows.size()) return wide_design(run, rows);
  const least_squares::TimedSystem system =
      least_squares::factor_rows(run.interruptible(), rows, run.fitting, true);
  run.throw_if_interrupted();
  return design_from_factor(run.executor, system.sums, system.factor, rows.X().is_sparse());
}

/// A fit by any route, under the control of the analysis.
inline least_squares::LinearSolution fit_within(const Analysis& run, const Observations& rows,
                                                bool from_float,
                                                const LeastSquaresOptions& options) {
  run.begin(AnalysisStage::factoring);
  least_squares::LinearSolution solution =
      least_squares::fit_rows({options, run.control, run.executor.isa}, rows, from_float, options);
  run.throw_if_interrupted();
  return solution;
}

/// The factor, which a `Basis` must still correct, and the fit to every digit.
inline std::pair<FactoredDesign, least_squares::LinearSolution> fit_and_factor(
    const Analysis& run, const Observations& rows, bool from_float) {
  LeastSquaresOptions exactly = run.fitting;
  exactly.accuracy = 0;
  if (rows.features() > rows.size()) {
    least_squares::LinearSolution solution = fit_within(run, rows, from_float, exactly);
    return {wide_design(run, rows), std::move(solution)};
  }
  run.begin(AnalysisStage::factoring);
  const least_squares::LeastSquaresRun fit(exactly, run.control, run.executor.isa);
  const least_squares::TimedSystem factored =
      least_squares::factor_rows(fit.executor(), rows, exactly, false);
  run.throw_if_interrupted();
  const StoredPasses passes(run.executor, rows);
  least_squares::LinearSolution solution = least_squares::solve_with_factor(
      fit.executor(), factored.sums, factored.factor, &passes, exactly, fit.progress());
  run.throw_if_interrupted();
  least_squares::advise(exactly, solution.report);
  if (from_float)
    least_squares::warn_of_float_dependence(run.executor.isa, factored.factor, solution.report);
  return {design_from_factor(run.executor, factored.sums, factored.factor, rows.X().is_sparse()),
          std::move(solution)};
}

}  // namespace plumbline::detail::analysis
