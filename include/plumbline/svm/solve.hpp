#pragma once

#include <utility>

#include "plumbline/svm/smo.hpp"
#include "plumbline/svm/solver.hpp"
#include "plumbline/svm/textbook_smo.hpp"

namespace plumbline::detail {

/// Runs the solver that `control` names, or the one that suits the problem.
inline Solution solve(const DualProblem& problem, const SolverControl& control, Start start = {}) {
  if (control.solver == Solver::textbook_smo) {
    return textbook_smo(problem, control, std::move(start));
  }
  return smo(problem, control, std::move(start));
}

}  // namespace plumbline::detail
