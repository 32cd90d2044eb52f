#pragma once

#include <algorithm>
#include <utility>

#include "plumbline/svm/dual/interface.hpp"
#include "plumbline/svm/linear/coordinate_descent.hpp"
#include "plumbline/svm/linear/interior_point.hpp"
#include "plumbline/svm/smo/smo.hpp"
#include "plumbline/svm/smo/textbook_smo.hpp"

namespace plumbline::detail::svm {

/// What `interior_point` would cost, which depends on the shape of the data and hardly on C or on
/// their scale. Empty if its matrix is too large.
inline std::optional<double> interior_point_cost(const DualProblem& problem,
                                                 const SolverControl& control) {
  const NewtonSystem system(problem.points, problem.features, control);
  if (!system.has_room()) return {};
  constexpr double steps = 20;
  return steps * (system.factor_cost() + 5 * system.pass_cost());
}

/// The cost of `interior_point` is known beforehand, and that of `coordinate_descent` is not: from
/// some tens of sweeps to no end. So the first runs if it is cheap. Otherwise the second may spend
/// half as much, and hands over if that was not enough: to `smo`, where the first has no room.
inline Solution solve_linear(const DualProblem& problem, const SolverControl& control,
                             Start start) {
  const std::optional<double> cost = interior_point_cost(problem, control);
  if (cost && *cost <= 1e7 + 400 * CoordinateDescent::sweep_cost(problem)) {
    return interior_point(problem, control, std::move(start));
  }
  const double budget =
      std::min(CoordinateDescent::own_work_limit(problem), cost ? *cost / 2 : 1e300);
  Solution first = CoordinateDescent(problem, control, budget).solve(std::move(start));
  const bool is_stuck =
      first.status == Status::iteration_limit || (cost && first.status == Status::precision_limit);
  if (!is_stuck || first.iterations == control.max_iterations) return first;

  SolverControl rest = control;
  if (rest.max_iterations) *rest.max_iterations -= first.iterations;
  rest.earlier_steps = first.iterations;
  Solution second = cost ? interior_point(problem, rest, {}) : smo(problem, rest, {first.beta, {}});
  second.iterations += first.iterations;
  if (!second.proven && first.certificate.primal < second.certificate.primal) {
    return {std::move(first), second.status, Solver::coordinate_descent, second.iterations};
  }
  return second;
}

/// Without targets, points that both groups hold may be able to carry the totals by themselves.
/// They cancel, so the best w is 0, which a solver would only creep towards. Empty if they cannot.
PLUMBLINE_COLD inline Eigen::VectorXd cancelling_multipliers(const DualProblem& problem) {
  const DistinctPoints distinct(problem.points);
  List<PerGroup> room(distinct.points.size());
  const auto room_of = [&](Index i) -> PerGroup& {
    return room[distinct.place[problem.point_of(i)]];
  };
  for (Index i = 0; i < problem.variables(); ++i)
    room_of(i)[problem.group_of(i)] += problem.width(i);
  double shared = 0;
  for (const PerGroup& both : room) shared += std::min(both[0], both[1]);
  if (shared < problem.totals[0]) return {};
  return tabulate(problem.variables(), [&](Index i) {
    const double part = std::min(room_of(i)[0], room_of(i)[1]) / room_of(i)[problem.group_of(i)];
    return problem.bound(i) * part * (problem.totals[0] / shared);
  });
}

/// Runs the solver that `control` names, or the one that suits the problem.
inline Solution solve(const DualProblem& problem, const SolverControl& control, Start start = {}) {
  if (problem.has_margin() && problem.is_convex) {
    if (const Eigen::VectorXd beta = cancelling_multipliers(problem); beta.size() > 0) {
      return {polish(problem, beta, control.tolerance, control.threads), Status::no_optimum,
              control.solver, 0};
    }
  }
  if (control.solver == Solver::automatic && is_linear(problem.kernel)) {
    return solve_linear(problem, control, std::move(start));
  }
  switch (control.solver) {
    case Solver::textbook_smo:
      return textbook_smo(problem, control, std::move(start));
    case Solver::interior_point:
      return interior_point(problem, control, std::move(start));
    case Solver::coordinate_descent:
      return coordinate_descent(problem, control, std::move(start));
    default:
      return smo(problem, control, std::move(start));
  }
}

}  // namespace plumbline::detail::svm
