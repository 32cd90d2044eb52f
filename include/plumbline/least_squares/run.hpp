#pragma once

#include <algorithm>
#include <utility>

#include "plumbline/core/control.hpp"
#include "plumbline/least_squares/solution.hpp"
#include "plumbline/normal/column_scales.hpp"

namespace plumbline::detail::least_squares {

inline Penalty penalty_of(const LeastSquaresOptions& options) {
  return {options.ridge, options.intercept};
}

/// One fit under way: what it runs on, what may end it early, and who is told of its progress.
class LeastSquaresRun {
 public:
  explicit LeastSquaresRun(const LeastSquaresOptions& options, Isa isa = default_isa())
      : LeastSquaresRun(options, Control(options.time_limit, options.cancel), isa) {}

  /// As part of a larger run, whose `control` stands in for the time limit and the cancel flag.
  LeastSquaresRun(const LeastSquaresOptions& options, Control control, Isa isa)
      : control_(std::move(control)),
        progress_(options.observer, control_),
        executor_{isa, options.threads, &control_} {}

  LeastSquaresRun(const LeastSquaresRun&) = delete;
  LeastSquaresRun& operator=(const LeastSquaresRun&) = delete;
  ~LeastSquaresRun() = default;

  const Executor& executor() const { return executor_; }
  const Progress<LeastSquaresProgress>& progress() const { return progress_; }

 private:
  Control control_;
  Progress<LeastSquaresProgress> progress_;
  Executor executor_;
};

/// Says so if the run was interrupted before the fit was accurate. False if it was not.
inline bool note_interruption(const Executor& executor, LeastSquaresReport& report) {
  if (!executor.is_interrupted()) return false;
  report.status = *executor.control->interruption();
  const auto is_outdated = [](const Warning& each) { return each.code == "not_converged"; };
  Warnings& all = report.warnings;
  all.erase(std::remove_if(all.begin(), all.end(), is_outdated), all.end());
  report.warnings.add("not_converged",
                      report.status == Status::stopped
                          ? "the fit was stopped before it was accurate"
                          : "the time limit came before the fit was accurate; allow more time");
  return true;
}

/// The answer of a fit that was interrupted before it had a factor.
PLUMBLINE_COLD inline LinearSolution unsolved(const Executor& executor, Index rows, Index features,
                                              Index outputs) {
  LinearSolution none(features, outputs);
  none.report.rows = rows;
  none.report.features = features;
  none.report.rank = -1;
  none.report.condition = none.report.gram_condition = none.report.error_estimate = infinity;
  note_interruption(executor, none.report);
  return none;
}

}  // namespace plumbline::detail::least_squares
