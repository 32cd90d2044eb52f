#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>

#include "plumbline/analysis/analysis.hpp"
#include "plumbline/analysis/factored_design.hpp"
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
  design.L.setZero(n, factor.rank);
  design.error = factor.absolute_error / factor.smallest;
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

/// With more columns than rows X'X is larger than X, so X itself is factored, by the same rank
/// rule. The matrix that is reduced has the size of the factor that it becomes.
inline FactoredDesign wide_design(const Analysis& run, const Observations& rows) {
  const Executor& executor = run.executor;
  const Index n = rows.features();
  rows.check_values();
  const ColumnMoments moments = column_moments({rows.X(), rows.weights()}, executor.threads);
  const bool centred = run.fitting.intercept == Intercept::free;
  FactoredDesign design{executor.isa, rows.counted(), moments.weight / rows.weight_scale(), centred,
                        Eigen::VectorXd::Zero(n)};
  const Eigen::VectorXd roots = unit_root_weights(rows);
  DenseMatrix A = DenseMatrix::Zero(rows.size(), n);
  rows.X().for_each_entry([&](Index i, Index j, double x) { A(i, j) = roots[i] > 0 ? x : 0; });

  Eigen::VectorXd lengths(n);
  for (Index j = 0; j < n; ++j) {
    const double raw = std::hypot(moments.mean[j], moments.deviation[j]);
    const double mean = centred ? moments.mean[j] : 0;
    const double offset = centred ? moments.remainder[j] : 0;
    const double deviation = centred ? moments.deviation[j] : raw;
    const bool constant = deviation <= rank_tolerance(n) * raw;
    design.set_column(j, 1, mean, offset, deviation, constant, rows.X().is_sparse());
    for (Index i = 0; i < A.rows(); ++i)
      A(i, j) = constant ? 0 : roots[i] * ((pinned(A(i, j) - mean) - offset) / raw);
    lengths[j] = constant ? 1 : deviation / raw;
  }

  run.throw_if_interrupted();
  const ThinQr qr = row_stable_qr(std::move(A), executor, rank_tolerance(n));
  design.order = qr.order;
  design.L.resize(n, qr.T.rows());
  for (Index c = 0; c < design.L.cols(); ++c) {
    for (Index k = 0; k < n; ++k) design.L(k, c) = qr.T(c, qr.order[k]) / lengths[qr.order[k]];
  }
  design.finish(executor);
  return design;
}

/// The doubles in so many matrices of the factor's shape, and so many of its triangle's.
inline double factor_doubles(const Observations& rows, double factors, double triangles) {
  const double side = to_double(std::min(rows.size(), rows.features()) + 1);
  return side * (factors * to_double(rows.features() + 1) + triangles * side);
}

/// A design as accurate as QR's. First it refuses if `what`, with its `doubles`, would not fit.
inline FactoredDesign factor_design(const Analysis& run, const Observations& rows, double doubles,
                                    const char* what) {
  run.check_memory(doubles, rows.size(), rows.features(), what);
  run.begin(AnalysisStage::factoring);
  if (rows.features() > rows.size()) return wide_design(run, rows);
  const least_squares::TimedSystem factored =
      least_squares::factor_rows(run.interruptible(), rows, run.fitting, true);
  run.throw_if_interrupted();
  return design_from_factor(run.executor, factored.sums, factored.factor, rows.X().is_sparse());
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
