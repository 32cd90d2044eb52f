#pragma once

#include "plumbline/regression/primal.hpp"

namespace plumbline::detail {

/// Chooses a solver for the rows, and runs it. `from_float` says that X was rounded to float.
inline Solution fit_rows(const Rows& rows, bool from_float, const LeastSquaresOptions& options) {
  const Stopwatch clock;
  rows.reduction().check([&] {
    check_options(options);
    if (rows.outputs() == 0) reject("y has no columns; it needs at least one");
  });
  const Engine engine{default_isa(), options.threads};
  Solution solution = solve_primal(engine, rows, from_float, options);
  solution.report.seconds.total = clock.seconds();
  return solution;
}

}  // namespace plumbline::detail
