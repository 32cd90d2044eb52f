#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "plumbline/data/occupied_columns.hpp"
#include "plumbline/least_squares/matrix_free.hpp"
#include "plumbline/least_squares/small.hpp"
#include "plumbline/least_squares/tall.hpp"
#include "plumbline/least_squares/wide.hpp"

namespace plumbline::detail::least_squares {

/// `from_float` says that X was rounded to float.
inline Attempt attempt(Route route, const LeastSquaresRun& run, const Observations& rows,
                       bool from_float, const LeastSquaresOptions& options) {
  if (route == Route::small) return {fit_small(run.executor().isa, rows, options)};
  if (route == Route::matrix_free) return {IterativeSolver(run, rows, options).solve()};
  if (route == Route::row_gram) return solve_wide(run, rows, options);
  return {solve_tall(route, run, rows, from_float, options)};
}

/// Of two answers, the surer. If their ranks differ, that of the columns is to be believed.
inline bool is_better(const LeastSquaresReport& later, const LeastSquaresReport& earlier) {
  if (earlier.route == Route::matrix_free) return true;
  if (later.rank != earlier.rank && is_finite(later.error_estimate + earlier.error_estimate)) {
    return later.route != Route::row_gram;
  }
  return later.error_estimate < earlier.error_estimate;
}

inline LinearSolution follow_plan(const LeastSquaresRun& run, const Observations& rows,
                                  bool from_float, LeastSquaresOptions options) {
  const Shape shape = Shape::of(rows);
  std::optional<LinearSolution> best;
  const Plan plan = plan_fit(shape, options);
  if (plan.trial_steps > 0) options.max_iterations = plan.trial_steps;
  for (const Route route : plan) {
    check_route_memory(route, shape, options.memory_limit);
    auto [solution, is_conclusive] = attempt(route, run, rows, from_float, options);
    if (solution) {
      LeastSquaresReport& report = solution->report;
      report.route = route;
      report.memory_bytes =
          std::max(report.memory_bytes, static_cast<std::size_t>(bytes_of(route, shape)));
      is_conclusive = is_conclusive && report.error_estimate <= accepted_error(options);
      if (is_conclusive && !best) return std::move(*solution);
      if (!best || is_better(report, best->report)) best = std::move(solution);
      if (is_conclusive) break;
    }
    if (!run.executor().is_interrupted()) continue;
    if (best) note_interruption(run.executor(), best->report);
    break;
  }
  return best ? std::move(*best)
              : unsolved(run.executor(), shape.rows, shape.features, shape.outputs);
}

/// The rank rule weighs the rows, so a few that outweigh the rest by some 1e25 hide what the others
/// say. Weights cannot change the true rank, which the unweighted rows therefore reveal.
inline LinearSolution fit_and_check_rank(const LeastSquaresRun& run, const Observations& rows,
                                         bool from_float, const LeastSquaresOptions& options) {
  LinearSolution solution = follow_plan(run, rows, from_float, options);
  LeastSquaresReport& report = solution.report;
  if (!rows.is_weighted() || report.rank < 0 || report.rank == report.features) return solution;
  const auto is_light = [&](Index i) { return rows.weight(i) > 0 && rows.weight(i) < 1e-10; };
  double has_light_rows = largest_magnitude(tabulate(rows.size(), is_light));
  rows.reduction().maximum(&has_light_rows, 1);
  if (has_light_rows == 0) return solution;

  const Eigen::VectorXd counts = tabulate(rows.size(), [&](Index i) { return rows.weight(i) > 0; });
  const Observations unweighted(rows.X(), rows.Y(), &counts, rows.reduction());
  const Index rank = follow_plan(run, unweighted, false, options).report.rank;
  if (rank >= 0 && rank <= report.rank) return solution;
  report.error_estimate = infinity;
  if (note_interruption(run.executor(), report)) return solution;
  report.status = Status::precision_limit;
  report.warnings.add("inaccurate",
                      "some rows outweigh the others by so much that those have no say in this "
                      "fit, though they should; bring the weights within 1e20 of each other");
  return solution;
}

/// The fit of a sparse X without its empty columns. Empty if too few are, or if there is no room.
PLUMBLINE_COLD inline std::optional<LinearSolution> fit_occupied_columns(
    const LeastSquaresRun& run, const Observations& rows, bool from_float,
    LeastSquaresOptions options) {
  const MatrixView& X = rows.X();
  const double bytes = to_double(X.cols()) * to_double(4 + 16 * rows.outputs()) +
                       12 * to_double(X.entries()) + 32 * to_double(X.rows());
  if (bytes > static_cast<double>(options.memory_limit)) return std::nullopt;
  OccupiedColumns columns(X, true, 0.5);
  const Indices& used = columns.kept;
  if (used.size() == X.cols()) return std::nullopt;

  options.memory_limit -= static_cast<std::size_t>(bytes);
  LinearSolution solution = fit_and_check_rank(run, columns.copy(rows, false), from_float, options);
  solution.coefficients = columns.scatter(solution.coefficients);
  LeastSquaresReport& report = solution.report;
  report.features = X.cols();
  report.memory_bytes += static_cast<std::size_t>(bytes);
  if (report.rank >= 0 && options.ridge > 0) report.rank += X.cols() - used.size();
  return solution;
}

/// The fit of a dense X as the sparse matrix that it is. Empty if it is not, or if there is no
/// room.
inline std::optional<LinearSolution> fit_compressed(const LeastSquaresRun& run,
                                                    const Observations& rows, bool from_float,
                                                    LeastSquaresOptions options) {
  const DenseView& X = rows.X().dense();
  const Index room =
      room_to_compress(Shape::of(rows), sampled_density(X, most_compressed), options);
  CompressedRows copy;
  Stopwatch clock;
  if (room == 0 || !copy.assign(run.executor(), X, room)) return std::nullopt;
  const double seconds = clock.seconds();
  const auto bytes = static_cast<std::size_t>(CompressedRows::bytes(X.rows(), room));
  options.memory_limit -= bytes;
  LinearSolution solution =
      fit_and_check_rank(run, rows.with_features(copy.view()), from_float, options);
  solution.report.seconds.gram += seconds;
  solution.report.memory_bytes += bytes;
  return solution;
}

inline LinearSolution fit_rows(const LeastSquaresRun& run, const Observations& rows,
                               bool from_float, const LeastSquaresOptions& options) {
  const Stopwatch clock;
  check_options(options);
  if (rows.outputs() == 0) reject("y has no columns; it needs at least one");

  std::optional<LinearSolution> solution;
  if (rows.X().is_sparse() && rows.features() > 256 && !rows.reduction().is_distributed()) {
    solution = fit_occupied_columns(run, rows, from_float, options);
  }
  if (may_compress(rows, options)) solution = fit_compressed(run, rows, from_float, options);
  if (!solution) solution = fit_and_check_rank(run, rows, from_float, options);

  LeastSquaresReport& report = solution->report;
  advise(options, report);
  report.seconds.total = clock.seconds();
  return std::move(*solution);
}

inline LinearSolution fit_rows(const Observations& rows, bool from_float,
                               const LeastSquaresOptions& options, Isa isa = default_isa()) {
  return fit_rows(LeastSquaresRun(options, isa), rows, from_float, options);
}

}  // namespace plumbline::detail::least_squares
