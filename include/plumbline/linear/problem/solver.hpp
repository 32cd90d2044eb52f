#pragma once

#include <Eigen/Core>

#include "plumbline/core/control.hpp"
#include "plumbline/linear/problem/problem.hpp"

// What the two solvers have in common: Newton's for the smooth losses, and the interior-point
// method for quantiles.

namespace plumbline::detail::linear {

/// When a solve ends, and who is told of its progress. Several solves may share one.
struct Run {
  explicit Run(const LinearOptions& options)
      : tolerance(options.tolerance),
        max_iterations(options.max_iterations),
        control(options.time_limit, options.cancel),
        progress(options.observer, control) {}

  double tolerance;
  Index max_iterations;
  Control control;
  Progress<LinearProgress> progress;
};

struct Solution {
  /// In the problem's coordinates, with intercepts that a model can hold.
  Eigen::VectorXd b;
  /// The solver gives the status, the certificate, the lists of columns and the counts of work.
  LinearReport report;
};

/// Minimises one problem, at one strength of the penalties after another. Each solve may start from
/// the last, so they are quickest from the strongest down.
class LinearSolver {
 public:
  LinearSolver() = default;
  LinearSolver(const LinearSolver&) = delete;
  LinearSolver& operator=(const LinearSolver&) = delete;
  virtual ~LinearSolver() = default;

  virtual Solution solve(const Strength& strength) = 0;

  /// Z'U, for the slopes U of the last solve.
  virtual Eigen::VectorXd gradient() const = 0;
};

}  // namespace plumbline::detail::linear
