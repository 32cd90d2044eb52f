#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "plumbline/core/stopwatch.hpp"
#include "plumbline/least_squares/gram_condition.hpp"
#include "plumbline/least_squares/plan.hpp"
#include "plumbline/least_squares/run.hpp"
#include "plumbline/least_squares/solution.hpp"
#include "plumbline/normal/extend.hpp"
#include "plumbline/normal/precondition.hpp"
#include "plumbline/normal/refine.hpp"

// The direct solver, from the sums on. It sees the data only through `Passes`.

namespace plumbline::detail::least_squares {

/// Whether refinement with this factor is sure to converge in a few passes.
inline bool is_sound(const Factor& factor) {
  return factor.smallest > 0 && factor.contraction() < 0.1;
}

/// A factor to solve with, its rank revealed. Without `passes` it cannot be improved, so directions
/// too weak for the sums to resolve are cut as well. `accurate` asks for the accuracy of QR even
/// where refinement does not need it; the caller has checked the memory for that. Otherwise up to
/// `few` weak columns are resolved one by one.
inline Factor full_factor(const Executor& executor, const Sums& sums, const Passes* passes,
                          const LeastSquaresOptions& options, bool accurate, double few = 0) {
  const bool may_extend = passes != nullptr && !accurate && few >= 1;
  Factor factor = factor_sums(executor, sums, penalty_of(options),
                              may_extend ? Pivots::set_aside : Pivots::shift);
  if (executor.is_interrupted()) return factor;

  const double tolerance = rank_tolerance(factor.columns.size());
  const Index weak = factor.L.rows() - factor.rank;
  const bool holds = is_sound(factor) && is_clearly_independent(factor, tolerance);
  if (holds && weak == 0 && (!accurate || passes == nullptr)) return factor;
  // The pivots may not show every weak column. Sparse rows have so much to lose by a preconditioned
  // pass that the others are worth counting.
  const Index n = factor.L.rows();
  const Index likely = holds || sums.by_entries ? weak : std::max(weak, n / 4);
  if (passes == nullptr) {
    reveal_rank(executor, std::sqrt(2 * factor.absolute_error), false, factor);
    reveal_rank(executor, tolerance, true, factor);
  } else if (!may_extend || to_double(likely) > few ||
             !extend_factor(executor, sums, *passes, sums.by_entries ? few : to_double(n),
                            factor)) {
    if (factor.rank < n) factor = factor_sums(executor, sums, penalty_of(options), Pivots::shift);
    improve_until_sound(executor, sums, *passes, factor);
  }
  if (factor.rank < factor.L.rows() && !executor.is_interrupted()) {
    find_null_space(executor, sums.frame, factor);
  }
  return factor;
}

/// The error to refine to. Every digit costs a small problem next to nothing; the target lies far
/// below epsilon so that small coefficients get theirs too.
inline double target_error(double entries, const LeastSquaresOptions& options) {
  const bool is_small = entries <= 2e4;
  const bool every_digit = options.accuracy < 2 * epsilon ||
                           (is_small && options.accuracy <= LeastSquaresOptions{}.accuracy);
  return every_digit ? 1e-23 : options.accuracy - epsilon;
}

inline void describe_factor(const Executor& executor, const Sums& sums, const Factor& factor,
                            const LeastSquaresOptions& options, LeastSquaresReport& report) {
  report.method = options.method == Method::pseudo_inverse ? options.method : Method::cholesky;
  report.rows = sums.rows;
  report.features = sums.features;
  report.rank = factor.rank - (factor.columns.size() - sums.features);
  report.condition = factor.largest / factor.smallest;
  report.gram_condition = estimate_gram_condition(executor, sums.frame, factor);
  report.gram_passes = sums.passes + factor.passes;
  const double matrices = factor.passes > 0 ? preconditioning_matrices : plain_matrices;
  report.memory_bytes =
      static_cast<std::size_t>(direct_bytes(sums.rows, sums.products.rows(), matrices));
}

/// Solves for every output with a factor from `full_factor`, refining if there are `passes`.
/// With a `probe`, the answer stands only if that ends with its proof.
inline LinearSolution solve_with_factor(const Executor& executor, const Sums& sums,
                                        const Factor& factor, const Passes* passes,
                                        const LeastSquaresOptions& options,
                                        const Progress<LeastSquaresProgress>& progress = {},
                                        Probe* probe = nullptr) {
  const Index n = sums.features;
  const Index outputs = sums.outputs();
  LinearSolution solution(n, outputs);
  LeastSquaresReport& report = solution.report;
  Stopwatch clock;
  describe_factor(executor, sums, factor, options, report);
  report.seconds.factor = clock.lap();

  std::vector<Refinement> refinements;
  refinements.reserve(static_cast<std::size_t>(outputs));
  for (Index k = 0; k < outputs; ++k) refinements.emplace_back(executor.isa, sums, factor, k);
  const int threads = threads_for(4 * to_double(n * n * outputs), executor.threads);
  parallel_for(outputs, threads,
               [&](Index k, int /*worker*/) { refinements[static_cast<std::size_t>(k)].start(); });
  const double target = target_error(to_double(sums.rows) * to_double(n + outputs), options);
  const auto goes_on = [&](Index pass, double error) {
    return progress.report({report.iterations + pass, error}) && !executor.is_interrupted();
  };
  const auto refine_all = [&] {
    if (passes != nullptr)
      report.iterations += refine(sums.frame, *passes, target, goes_on, refinements, probe);
  };
  refine_all();
  if (factor.null_space.cols() > 0) {
    for (Refinement& refinement : refinements) refinement.minimise_norm();
    refine_all();
    for (Refinement& refinement : refinements) refinement.judge_norm();
  }

  double reached = 0;
  for (const Refinement& refinement : refinements) {
    solution.write(refinement.iterate().estimate().output, refinement.iterate(), sums.frame.scale);
    reached = std::max(reached, refinement.error() + epsilon / 2);
    report.error_estimate = std::max(report.error_estimate, reached + refinement.null_error());
  }
  if (factor.columns.may_miss_least_norm(sums.rows)) report.error_estimate = infinity;
  if (reached <= accepted_error(options) || !note_interruption(executor, report)) {
    judge_error(reached, options, report);
  }
  report.seconds.solve = clock.lap();
  return solution;
}

}  // namespace plumbline::detail::least_squares
