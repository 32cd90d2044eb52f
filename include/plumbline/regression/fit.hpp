#pragma once

#include <optional>
#include <utility>

#include "plumbline/regression/dual.hpp"
#include "plumbline/regression/iterative.hpp"
#include "plumbline/regression/primal.hpp"
#include "plumbline/regression/small.hpp"

// Choosing a solver. The choice rests on the shape and the options, never on the machine.

namespace plumbline::detail {

/// Whether to solve the m x m system. While n is small the primal one costs little, and is safer.
inline bool is_wide(const Rows& rows) {
  return rows.counted() < rows.features() && rows.features() > 256 &&
         !rows.reduction().is_distributed();
}

/// The direct solvers treat every entry as stored, which on large, very sparse data would take
/// minutes where iterating takes seconds.
inline bool is_too_sparse_to_factor(const Rows& rows) {
  if (!rows.X().is_sparse() || rows.reduction().is_distributed()) return false;
  const double entries = to_double(rows.size()) * to_double(rows.features());
  const double work = entries * to_double(std::min(rows.size(), rows.features()));
  return work > 2e11 && to_double(rows.X().sparse().entries()) < 0.02 * entries;
}

PLUMBLINE_COLD inline LinearSolution solve_wide(const Engine& engine, const Rows& rows,
                                                bool from_float,
                                                const LeastSquaresOptions& options) {
  {
    const DualSystem dual(engine, rows, options);
    LinearSolution solution = dual.solve();
    const bool primal_is_affordable =
        rows.features() <= 2000 && direct_bytes(rows.counted(), rows.width(), improving_matrices) <=
                                       static_cast<double>(options.memory_limit);
    if (!primal_is_affordable || (dual.is_clear() && solution.report.status == Status::converged))
      return solution;
  }
  return solve_primal(engine, rows, from_float, options);
}

inline LinearSolution solve_rows(const Engine& engine, const Rows& rows, bool from_float,
                                 const LeastSquaresOptions& options) {
  if (SmallFit::applies(rows, options)) {
    if (std::optional<LinearSolution> solution = SmallFit(engine.isa, rows, options).solve())
      return std::move(*solution);
  }
  const bool may_choose = options.method == Method::automatic;
  if (options.method != Method::iterative && !(may_choose && is_too_sparse_to_factor(rows))) {
    try {
      return is_wide(rows) ? solve_wide(engine, rows, from_float, options)
                           : solve_primal(engine, rows, from_float, options);
    } catch (const ResourceLimit&) {
      if (!may_choose) throw;
    }
  }
  return solve_iteratively(engine, rows, options);
}

/// `from_float` says that X was rounded to float.
inline LinearSolution fit_rows(const Rows& rows, bool from_float,
                               const LeastSquaresOptions& options) {
  const Stopwatch clock;
  check_options(options);
  if (rows.outputs() == 0) reject("y has no columns; it needs at least one");
  LinearSolution solution = solve_rows({default_isa(), options.threads}, rows, from_float, options);
  solution.report.seconds.total = clock.seconds();
  return solution;
}

}  // namespace plumbline::detail
