#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <optional>
#include <utility>

#include "plumbline/core/control.hpp"
#include "plumbline/core/status.hpp"
#include "plumbline/core/stopwatch.hpp"
#include "plumbline/svm/dual/optimality.hpp"
#include "plumbline/svm/model/report.hpp"

// A solver is a function (const DualProblem&, const SolverControl&, Start) -> Solution.

namespace plumbline::detail::svm {

class KernelCache;

/// The options that bear on one dual problem.
struct SolverControl {
  Solver solver = Solver::automatic;
  double tolerance = 1e-4;
  std::optional<Index> max_iterations;
  Control run;
  std::size_t cache_bytes = 0;
  std::size_t memory_limit = default_memory_limit;
  int threads = 1;
  Progress<SvmProgress> progress;
  Stopwatch stopwatch;      ///< Started with the fit.
  Index pair = 0;           ///< For the observer: which problem of the fit this is...
  Index earlier_steps = 0;  ///< ...and the steps that another solver has spent on it.

  /// False if the fit is stopped.
  bool report(SvmProgress figures) const {
    figures.pair = pair;
    figures.iterations += earlier_steps;
    return progress.report(figures);
  }

  /// Why a solver must stop after so many steps, if it must. `own_bound` is its default limit.
  std::optional<Status> limit(Index iterations, Index own_bound) const {
    if (iterations >= max_iterations.value_or(own_bound)) return Status::iteration_limit;
    return run.interruption();
  }
};

/// What a solver may take over from earlier work on the same points and kernel.
struct Start {
  Eigen::VectorXd beta;    ///< Any multipliers, feasible or not. Empty for a cold start.
  Eigen::VectorXd scores;  ///< Those of `beta`, if they are known.
  KernelCache* cache = nullptr;
};

struct Solution : Candidate {
  Solution() = default;

  /// `reason` is why the solver ended. It becomes the status unless the candidate is proven: there
  /// is no other way to `converged`.
  Solution(Candidate candidate, Status reason, Solver ran, Index steps)
      : Candidate(std::move(candidate)), solver(ran), iterations(steps) {
    if (reason == Status::converged) reason = Status::precision_limit;
    status = proven && reason != Status::stopped ? Status::converged : reason;
  }

  Status status = Status::iteration_limit;
  Solver solver = Solver::automatic;
  Index iterations = 0;
  Index direct_steps = 0;
};

inline Index support_count(const DualProblem& problem, const Eigen::VectorXd& beta) {
  const Eigen::VectorXd coefficients = problem.coefficients(beta);
  Index count = 0;
  for (Index k = 0; k < coefficients.size(); ++k) count += coefficients[k] != 0 ? 1 : 0;
  return count;
}

/// A solver's running figures, from its multipliers and its own gradient v = p - K beta.
inline SvmProgress progress_of(const DualProblem& problem, Index iterations,
                               const Eigen::VectorXd& beta, const Eigen::VectorXd& v,
                               const PerGroup& biases) {
  SvmProgress progress;
  progress.iterations = iterations;
  progress.support_vectors = support_count(problem, beta);
  progress.dual = (beta.dot(problem.target) + beta.dot(v)) / 2;
  progress.kkt_residual = measure_margins(problem, beta, v, biases, 0).residual /
                          std::max(problem.unit(biases), std::numeric_limits<double>::min());
  return progress;
}

}  // namespace plumbline::detail::svm
