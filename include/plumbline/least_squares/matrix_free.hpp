#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/core/stopwatch.hpp"
#include "plumbline/least_squares/gram_condition.hpp"
#include "plumbline/least_squares/rank_probe.hpp"

namespace plumbline::detail::least_squares {

/// The fit that never forms X'X: `Rounds` of conjugate gradients, until the gradient and the least
/// eigenvalue bound the error.
class IterativeSolver {
 public:
  PLUMBLINE_COLD IterativeSolver(const LeastSquaresRun& run, const Observations& rows,
                                 const LeastSquaresOptions& options)
      : options_(&options), rounds_(run, rows, options) {}

  PLUMBLINE_COLD LinearSolution solve() {
    const Stopwatch clock;
    LinearSolution solution(rounds_.rows.features(), rounds_.rows.outputs());
    LeastSquaresReport& report = solution.report;
    least_ = bound_least_eigenvalue(rounds_);
    const bool probe_ran_out = rounds_.steps >= rounds_.limit;

    double reached = 0;
    for (Index k = 0; k < rounds_.rows.outputs(); ++k) {
      Iterate b(rounds_.sums.frame, rounds_.columns, rounds_.rows.features(), k);
      rounds_.steps = 0;
      const double of_norm = least_.found == Found::independent ? 0 : descend_to_least_norm(b);
      const double error = descend(b, rounds_.mask, rounds_.limit);
      reached = std::max(reached, error);
      report.error_estimate = std::max(report.error_estimate, error + of_norm);
      report.iterations = std::max(report.iterations, rounds_.steps);
      solution.write(k, b, rounds_.sums.frame.scale);
    }
    if (least_.found == Found::unknown) reached = report.error_estimate = infinity;
    if (rounds_.columns.may_miss_least_norm(rounds_.rows.counted()))
      report.error_estimate = infinity;
    describe(reached, probe_ran_out || report.iterations >= rounds_.limit, report);
    report.seconds.solve = clock.seconds();
    return solution;
  }

 private:
  double norm_of_y(const Iterate& b) const {
    return std::sqrt(rounds_.sums.squares(rounds_.rows.features() + 1 + b.estimate().output));
  }

  /// Rounds until b is accurate, stalls or has taken `limit` steps. Returns its relative error.
  double descend(Iterate& b, const Eigen::VectorXd& preconditioner, Index limit) {
    const double y_norm = norm_of_y(b);
    const double target = std::max(options_->accuracy - epsilon, epsilon / 4);
    // Columns that are dependent but for their rounding leave a gradient that must not be chased.
    const auto is_rounding = [&](double gradient) {
      return least_.found == Found::unknown &&
             gradient <= rank_tolerance(rounds_.mask.size()) / 16 * b.estimate().residual_norm;
    };
    const auto suffices = [&](const Iterate& at, double gradient) {
      const double error = at.relative_error(gradient / least_.bound, 0, y_norm);
      rounds_.run.progress().report(
          {rounds_.steps, least_.found == Found::unknown ? infinity : error});
      return error <= target / 2 || is_rounding(2 * gradient);
    };
    for (double size = 1e300;;) {
      Eigen::VectorXd gradient = rounds_.true_gradient(b);
      const double before = std::exchange(size, safe_norm(gradient));
      const double root = std::sqrt(least_.bound);
      const double noise = b.rounding_of_pass(y_norm, b.estimate().residual_norm, root);
      const double error = b.relative_error(size / least_.bound + noise / root, noise, y_norm);
      if (error <= target || size == 0 || is_rounding(size) || size > before / 2 ||
          !rounds_.may_step(limit)) {
        return error + epsilon / 2;
      }
      const bool is_definite = least_.found == Found::independent;
      const ConjugateGradients solver = rounds_.take(b, std::move(gradient), preconditioner, limit,
                                                     is_definite ? 1e-14 : 1e-9, suffices);
      if (is_definite) rounds_.note_spectrum(solver);
    }
  }

  /// Steps in the caller's units stay orthogonal to the null space, but may converge slowly, and
  /// then steps on unit columns finish the fit. Returns how far b may be from the least norm,
  /// through those and through rounding.
  PLUMBLINE_COLD double descend_to_least_norm(Iterate& b) {
    Eigen::VectorXd unit = tabulate(rounds_.mask.size(), [&](Index j) {
      return rounds_.mask[j] * rounds_.columns.norm[j] / rounds_.sums.frame.scale[j];
    });
    unit *= 1 / largest_magnitude(unit);
    rounds_.drift = 0;
    descend(b, tabulate(unit.size(), [&](Index j) { return unit[j] * unit[j]; }),
            rounds_.limit / 2);
    const double of_rounding = 4 * rounds_.normal.rounding() * rounds_.largest * rounds_.drift;
    const Iterate before = b;
    descend(b, rounds_.mask, rounds_.limit);
    const double of_steps = safe_norm(tabulate(unit.size(), [&](Index j) {
      return b[j] == before[j] ? 0 : (b[j] - before[j]) * rounds_.columns.norm[j] / unit[j];
    }));
    return b.relative_error(of_rounding + of_steps, 0, norm_of_y(b));
  }

  PLUMBLINE_COLD void describe(double reached, bool ran_out, LeastSquaresReport& report) const {
    report.method = Method::iterative;
    report.rows = rounds_.rows.counted();
    report.features = rounds_.rows.features();
    report.condition = std::sqrt(rounds_.largest / rounds_.smallest);
    report.gram_condition =
        estimate_gram_condition(raw_columns(rounds_.sums.frame, rounds_.columns),
                                std::sqrt(rounds_.largest), std::sqrt(rounds_.smallest));
    report.rank = report.features;
    for (Index j = 0; j < rounds_.columns.size(); ++j)
      report.rank -= rounds_.columns.varies(j) ? 0 : 1;
    if (least_.found != Found::independent) {
      report.rank = -1;
      report.gram_condition = infinity;
    }
    if (least_.found == Found::dependent) {
      report.warnings.add("rank_deficient",
                          "columns of X are dependent, so many coefficients fit equally well; "
                          "these have the minimum norm");
    }
    const bool falls_short = reached > accepted_error(*options_);
    if (falls_short && note_interruption(rounds_.run.executor(), report)) return;
    if (falls_short && ran_out) {
      report.status = Status::iteration_limit;
      report.warnings.add("not_converged",
                          text("no proof of the accuracy after ", rounds_.limit,
                               " steps; allow more, add a ridge, or solve directly"));
    } else if (least_.found == Found::unknown) {
      report.status = Status::precision_limit;
      report.warnings.add("rank_unknown",
                          "columns of X are so nearly dependent that iterating cannot tell, so the "
                          "error is unknown; add a ridge, or solve directly");
    } else {
      judge_error(reached, *options_, report);
    }
  }

  const LeastSquaresOptions* options_;
  Rounds rounds_;
  LeastEigenvalue least_;
};

}  // namespace plumbline::detail::least_squares
