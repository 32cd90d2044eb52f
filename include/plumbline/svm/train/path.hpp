#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "plumbline/core/parallel.hpp"
#include "plumbline/svm/train/assemble.hpp"
#include "plumbline/svm/train/choose_solver.hpp"
#include "plumbline/svm/train/training.hpp"

// Solves a model's problems for some values of C. One fit is a path of one value.

namespace plumbline::detail::svm {

/// The workers for `count` problems of at most `points` points. Many small ones go to a thread
/// each; otherwise they run in turn, and the threads share each one's passes. The results are the
/// same either way. The observer of `textbook_smo` must be able to stop it at an exact step.
inline int side_by_side(Index count, Index points, const SolverControl& control) {
  const int workers = count > 1 ? worker_count(control.threads) : 1;
  const double most_cached = 24 * to_double(points) * to_double(points);
  const bool is_watched = control.progress && control.solver == Solver::textbook_smo;
  const bool pays = count >= 2 * Index{workers} && count * points >= 2000;
  const bool fits = workers * most_cached <= static_cast<double>(control.cache_bytes);
  return pays && fits && !is_watched ? workers : 1;
}

/// body(index, its control) for each problem.
inline void for_each_problem(const Training& training, const SolverControl& control,
                             FunctionRef<void(Index, const SolverControl&)> body) {
  const int workers =
      side_by_side(training.count(), training.most_points(), training.beside_table(control));
  parallel_for(training.count(), workers, [&](Index index, int /*worker*/) {
    SolverControl own = training.beside_table(control);
    own.pair = index;
    if (workers > 1) own.threads = 1;
    body(index, own);
  });
  control.progress.deliver();
}

/// Until only rows at their upper bound have f < 0. Says whether the candidate is still proven.
inline bool raise_bias(const DualProblem& problem, double tolerance, Candidate& candidate) {
  for (Index i = 0; i < problem.variables(); ++i) {
    if (candidate.beta[i] == problem.upper[i]) continue;
    candidate.biases[0] = std::max(candidate.biases[0], 4 * candidate.noise - candidate.scores[i]);
  }
  assess(problem, tolerance, candidate);
  return candidate.proven;
}

/// A one-class solver leaves the rows of the boundary on either side of f = 0, by up to its
/// tolerance. This brings them inside, so that at most a share nu is outside. Where that would cost
/// the proof, the solver first goes on to a tighter tolerance.
PLUMBLINE_COLD inline void enclose_boundary(const DualProblem& problem,
                                            const SolverControl& control, KernelCache& cache,
                                            Solution& solution) {
  if (solution.status != Status::converged || solution.caveats.vanishes) return;
  SolverControl tighter = control;
  Solution next = solution;
  for (int attempt = 0; !raise_bias(problem, control.tolerance, next); ++attempt) {
    if (next.status != Status::converged || attempt == 2) return;
    tighter.tolerance /= 4;
    tighter.earlier_steps = solution.iterations;
    if (control.max_iterations)
      tighter.max_iterations = *control.max_iterations - solution.iterations;
    next = solve(problem, tighter, {next.beta, next.scores, &cache});
    solution.iterations += next.iterations;
    solution.direct_steps += next.direct_steps;
  }
  static_cast<Candidate&>(solution) = static_cast<const Candidate&>(next);
}

/// Where a problem's next solution begins.
struct WarmStart {
  Start start;
  bool is_smo_optimum = false;  ///< For a smaller C.
};

/// smo's solution for a smaller C, made a start for this one. Where the old box held it back, it is
/// stretched to the new box: stopping short would free every bound multiplier, and each would have
/// to be moved again. If that is far past the best point of its ray, a cold start is the nearer.
PLUMBLINE_COLD inline void carry_over(const DualProblem& problem, Start& start) {
  const double curvature = problem.coefficients(start.beta).dot(start.scores);
  const double gain = linear_term(problem, start.beta);
  if (curvature <= 0 || gain <= 1.1 * curvature) return;
  const double room = room_along_ray(problem, start.beta);
  if (room * curvature > 5 * gain) {
    start = {};
    return;
  }
  scale_multipliers(problem, room, start.beta);
  start.scores *= room;
}

/// What becomes of the values of C that are left when a run is interrupted.
enum class Remainder { certified, skipped };

/// The outcomes of every problem for each of `count` ascending Cs. A problem's solutions share one
/// kernel cache, and each starts from the last, whose scores need no kernel values at all. Unless
/// `starts` is null, each problem begins there, and leaves there what a larger C can begin with.
inline List<List<Outcome>> solve_path(const Training& training, const double* Cs, Index count,
                                      const SolverControl& control, Remainder remainder,
                                      List<WarmStart>* starts) {
  List<List<Outcome>> outcomes(count);
  for (List<Outcome>& of_C : outcomes) of_C.resize(training.count());
  if (starts != nullptr) starts->resize(training.count());
  for_each_problem(training, control, [&](Index index, const SolverControl& own) {
    WarmStart cold;
    WarmStart& warm = starts != nullptr ? (*starts)[index] : cold;
    std::optional<KernelCache> cache;
    for (Index k = 0; k < count; ++k) {
      if (const auto reason = own.run.interruption(); reason && remainder == Remainder::skipped) {
        outcomes[k][index].status = *reason;
        continue;
      }
      const DualProblem problem = training.problem(index, Cs[k]);
      if (!cache) cache.emplace(problem, own.cache_bytes);
      if (warm.is_smo_optimum) carry_over(problem, warm.start);
      Solution solution = solve(problem, own, {warm.start.beta, warm.start.scores, &*cache});
      if (training.request().kind == SvmKind::one_class)
        enclose_boundary(problem, own, *cache, solution);
      record(problem, solution, outcomes[k][index]);
      warm.is_smo_optimum = solution.solver == Solver::smo && solution.status == Status::converged;
      if (solution.solver != Solver::interior_point) {
        warm.start = {std::move(solution.beta), std::move(solution.scores)};
      }
    }
  });
  return outcomes;
}

}  // namespace plumbline::detail::svm
