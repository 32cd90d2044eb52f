#pragma once

#include <cstddef>
#include <optional>

#include "plumbline/least_squares/plan.hpp"
#include "plumbline/least_squares/small_solver.hpp"
#include "plumbline/least_squares/solution.hpp"
#include "plumbline/linalg/dense/columns.hpp"

// A short cut for the small fits that people run in loops, where the general solver's bookkeeping
// would cost more than its arithmetic.

namespace plumbline::detail::least_squares {

/// Points `problem` to a copy of the rows by columns, in which those of weight zero are cleared.
inline void copy_small(Isa isa, const Observations& rows, Buffer<double>& memory,
                       SmallProblem& problem) {
  const Index m = rows.size();
  const Index n = rows.features();
  const Columns copy(isa, memory.reserve((n + 2) * (m + 8)), m);
  const double* const counts =
      copy.set(n + 1, m, [&](Index i) { return rows.weight(i) > 0 ? 1.0 : 0; });
  copy_columns(isa, RowReader(rows.X()).block(0, m), {}, counts, copy, 0);
  copy_columns(isa, rows.Y(), {}, counts, copy, n);
  problem.X = copy[0];
  problem.col_stride = copy.height;
  problem.y = copy[n];
}

/// False if the fit is not plain. Its stages are not timed, which would add a third to them.
inline bool fit_small(Isa isa, const Observations& rows, const LeastSquaresOptions& options,
                      SmallAnswer& answer, LeastSquaresReport& report) {
  const DenseView& X = rows.X().dense();
  SmallProblem problem{rows.size(),
                       rows.features(),
                       X.columns_in_place(),
                       X.col_stride(),
                       rows.Y().columns_in_place(),
                       rows.weights(),
                       options.ridge * rows.weight_scale(),
                       options.intercept == Intercept::free};
  Buffer<double> memory;
  if (problem.X == nullptr || problem.y == nullptr || rows.counted() < rows.size()) {
    copy_small(isa, rows, memory, problem);
  }
  if (!solve_small(isa, problem, answer)) return false;
  report.route = Route::small;
  report.rows = rows.counted();
  report.rank = report.features = rows.features();
  report.condition = answer.condition;
  report.gram_condition = answer.gram_condition;
  report.error_estimate = answer.error;
  report.iterations = report.gram_passes = 1;
  report.memory_bytes = static_cast<std::size_t>(small_bytes(rows.size(), rows.features()));
  return true;
}

inline std::optional<LinearSolution> fit_small(Isa isa, const Observations& rows,
                                               const LeastSquaresOptions& options) {
  SmallAnswer answer;
  LinearSolution solution(rows.features(), 1);
  if (!fit_small(isa, rows, options, answer, solution.report)) return std::nullopt;
  std::copy_n(answer.b, rows.features(), solution.coefficients.data());
  solution.intercepts[0] = answer.b[rows.features()];
  return solution;
}

}  // namespace plumbline::detail::least_squares
