#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "plumbline/least_squares/direct.hpp"
#include "plumbline/least_squares/precision.hpp"
#include "plumbline/normal/form_sums.hpp"
#include "plumbline/normal/stored_passes.hpp"

// The direct fit of stored rows, by X'X.

namespace plumbline::detail::least_squares {

/// Float data that are dependent but for their own rounding have full rank as doubles.
PLUMBLINE_COLD inline void warn_of_float_dependence(Isa isa, const Factor& factor,
                                                    LeastSquaresReport& report) {
  const double tolerance = 4 * std::sqrt(to_double(report.features)) *
                           static_cast<double>(std::numeric_limits<float>::epsilon());
  if (is_clearly_independent(factor, tolerance) || find_dependent(isa, factor, tolerance, true) < 0)
    return;
  report.warnings.add(
      "float_dependent",
      "some columns of X are dependent to within the rounding of float, so the coefficients fit "
      "that rounding; drop a column that diagnose names, or add a ridge");
}

struct TimedSystem : NormalSystem {
  LeastSquaresReport::Seconds seconds = {};
};

/// The sums and factor in double. See `full_factor` for `accurate`, which reads X as dense.
inline TimedSystem factor_rows(const Executor& executor, const Observations& rows,
                               const LeastSquaresOptions& options, bool accurate) {
  if (accurate) {
    check_memory(direct_bytes(rows.counted(), rows.width(), preconditioning_matrices),
                 options.memory_limit, "factoring X'X", "raise the limit, or use fewer columns");
  }
  const Shape shape = Shape::of(rows);
  const bool by_entries = !accurate && gram_route(shape) == Route::sparse_gram;
  const Products products = by_entries ? Products::by_entries : Products::in_double;
  const Penalty penalty = penalty_of(options);
  Stopwatch clock;
  TimedSystem result;
  result.sums =
      sum_rows(executor, rows, penalty, sampled_frame(executor, rows, penalty, products), products);
  result.seconds.gram = clock.lap();
  if (executor.is_interrupted()) return result;
  const StoredPasses passes(executor, rows);
  const bool has_room = has_room_to_precondition(shape.rows, shape.width(), options.memory_limit);
  result.factor = full_factor(executor, result.sums, &passes, options, accurate,
                              has_room ? few_weak_columns(shape) : to_double(shape.width()));
  result.seconds.factor = clock.lap();
  return result;
}

/// The same in float, if that is likely to repay its refinement and turns out to have a factor.
inline std::optional<TimedSystem> factor_rows_in_float(const Executor& executor,
                                                       const Observations& rows,
                                                       const LeastSquaresOptions& options) {
  Stopwatch clock;
  const Penalty penalty = penalty_of(options);
  const Frame frame = sampled_frame(executor, rows, penalty);
  if (!favours_float(executor, rows, frame, penalty)) return std::nullopt;
  TimedSystem result;
  result.sums = sum_rows(executor, rows, penalty, frame, Products::in_float);
  result.seconds.gram = clock.lap();
  if (!result.sums.is_in_range || !result.factorize(executor, penalty)) return std::nullopt;
  bound_error(executor, result.sums, 0, result.factor);
  result.seconds.factor = clock.lap();
  if (!is_clearly_independent(result.factor, rank_tolerance(rows.features()))) return std::nullopt;
  return result;
}

/// Empty if `float` does not suffice, or if the run is interrupted before there is a factor.
inline std::optional<LinearSolution> solve_tall(Route route, const LeastSquaresRun& run,
                                                const Observations& rows, bool from_float,
                                                const LeastSquaresOptions& options) {
  Executor executor = run.executor();
  const Index entries = std::max(rows.size(), rows.features()) * rows.width();
  executor.threads = threads_for(25 * to_double(entries), executor.threads);
  const bool accurate =
      options.method == Method::pseudo_inverse && route != Route::sparse_gram &&
      has_room_to_precondition(rows.counted(), rows.width(), options.memory_limit);
  std::optional<TimedSystem> factored = route == Route::float_gram
                                            ? factor_rows_in_float(executor, rows, options)
                                            : factor_rows(executor, rows, options, accurate);
  if (!factored || executor.is_interrupted()) return std::nullopt;

  const StoredPasses passes(executor, rows);
  std::optional<Probe> probe;
  if (route == Route::float_gram && factored->factor.contraction() > Probe::goal) {
    probe.emplace(executor.isa, factored->sums, factored->factor);
  }
  LinearSolution solution = solve_with_factor(executor, factored->sums, factored->factor, &passes,
                                              options, run.progress(), probe ? &*probe : nullptr);
  if (probe && !probe->has_proof()) return std::nullopt;
  solution.report.seconds.gram = factored->seconds.gram;
  solution.report.seconds.factor += factored->seconds.factor;
  if (from_float) warn_of_float_dependence(executor.isa, factored->factor, solution.report);
  return solution;
}

}  // namespace plumbline::detail::least_squares
