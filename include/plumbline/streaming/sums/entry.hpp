#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/streaming/sums/block_sums.hpp"
#include "plumbline/streaming/sums/normal_equations.hpp"
#include "plumbline/streaming/sums/solve_sums.hpp"

namespace plumbline::detail::streaming {

/// Sums whose number of outputs is still open take any.
inline void check_shape(const RunningSums& sums, const char* name, Index features,
                        const char* of_outputs, Index outputs) {
  if (features != sums.features) {
    reject(name, " has ", features, " features but the sums have ", sums.features,
           "; they must match");
  }
  if (sums.outputs() > 0 && outputs > 0 && outputs != sums.outputs()) {
    reject(of_outputs, " has ", outputs, " outputs but the sums have ", sums.outputs(),
           "; they must match");
  }
}

/// change(engine, sums). If this sets the number of outputs, it does so only on success.
inline void change_sums(SumsState& state, Index outputs,
                        FunctionRef<void(const Executor&, RunningSums&)> change) {
  const Executor executor{default_isa(), state.options.threads};
  if (state.sums.outputs() > 0) return change(executor, state.sums);
  state.check_setup(state.sums.features, outputs);
  RunningSums sums = empty_sums(state.sums.features, outputs);
  change(executor, sums);
  state.sums = std::move(sums);
}

PLUMBLINE_ENTRY void add_to_stream(SumsState& state, const Input& X, const DenseView& Y,
                                   const Eigen::VectorXd* weights) {
  const Index count = X.view().rows();
  check_rows(Y.rows(), "y", count);
  check_shape(state.sums, "X", X.view().cols(), "y", Y.cols());
  if (Y.cols() == 0) reject("y has no columns; it needs one for each output");
  if ((weights != nullptr ? check_each_weight(*weights, count) : count) == 0) return;
  const Reduction local;
  const Observations rows(X.view(), Y, weights, local);
  const double square = sizeof(double) * to_double(rows.width()) * to_double(rows.width());
  const double scratch = gram_scratch_bytes(count, rows.width());
  check_memory(3 * square + std::max(scratch, X.view().is_sparse() ? square : 0),
               state.options.memory_limit, "adding this block",
               "raise the limit, or add fewer rows at a time");
  change_sums(state, Y.cols(), [&](const Executor& executor, RunningSums& sums) {
    add_rows(executor, sums, rows, state.options.extended_precision, state.spare);
  });
  state.from_float |= X.from_float();
}

PLUMBLINE_ENTRY void merge_streams(SumsState& state, const SumsState& other) {
  check_shape(state.sums, "other", other.sums.features, "other", other.sums.outputs());
  if (other.sums.rows == 0) return;
  change_sums(state, other.sums.outputs(), [&](const Executor& executor, RunningSums& sums) {
    merge_sums(executor, sums, other.sums);
  });
  state.from_float |= other.from_float;
}

PLUMBLINE_ENTRY least_squares::LinearSolution solve_stream(const SumsState& state,
                                                           const LeastSquaresOptions& options) {
  const Stopwatch clock;
  const least_squares::LeastSquaresRun run(options);
  const FactoredSums factored = factor_running_sums(run.executor(), state.sums, options);
  if (run.executor().is_interrupted()) {
    return least_squares::unsolved(run.executor(), state.sums.rows, state.sums.features,
                                   state.sums.outputs());
  }
  const double factoring = clock.seconds();
  least_squares::LinearSolution solution =
      solve_sums(run.executor(), factored, options, run.progress());
  if (state.from_float)
    least_squares::warn_of_float_dependence(run.executor().isa, factored.factor, solution.report);
  solution.report.seconds.factor += factoring;
  solution.report.seconds.total = clock.seconds();
  return solution;
}

PLUMBLINE_ENTRY Eigen::VectorXd residual_norms(const RunningSums& sums,
                                               const Strided<const double>& B,
                                               const double* intercepts) {
  check_shape(sums, "the model", B.rows, "the model", B.cols);
  check_has_rows(sums);
  return tabulate(B.cols, [&](Index k) {
    return std::sqrt(scaled_residual_squares(sums, k, &B(0, k), intercepts[k])) /
           std::sqrt(sums.frame.weight_scale) / sums.frame.scale[sums.features + 1 + k];
  });
}

}  // namespace plumbline::detail::streaming
