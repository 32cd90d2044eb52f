#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/core/stopwatch.hpp"
#include "plumbline/least_squares/gram_condition.hpp"
#include "plumbline/least_squares/run.hpp"
#include "plumbline/least_squares/solution.hpp"
#include "plumbline/linalg/conjugate_gradients.hpp"
#include "plumbline/normal/coefficients.hpp"
#include "plumbline/normal/frame.hpp"
#include "plumbline/normal/operator.hpp"
#include "plumbline/normal/stored_passes.hpp"

namespace plumbline::detail::least_squares {

/// Conjugate gradients on the normal equations of the centred unit columns A, which are never
/// formed. Each round starts from a gradient that is recomputed from the data in double-double.
///
/// The error is at most |gradient| / (least eigenvalue of A'A), but the weakest directions barely
/// show in a gradient, so iterating does not find that eigenvalue. A ridge bounds it. Otherwise a
/// probe does: the fit of y = 0, from generic coefficients w. These have a part above 1e-10 along
/// any given direction, but for a chance of 1e-10, and the steps cannot halve their part along one
/// whose eigenvalue is below 1 / (2 reach). So
///   - if |w| falls below 1e-10, there is no such direction;
///   - if |A w| falls below 1e-10 of the rank tolerance, all such directions are null ones;
///   - if neither does, the error is unknown.
class IterativeSolver {
 public:
  PLUMBLINE_COLD IterativeSolver(const LeastSquaresRun& run, const Observations& rows,
                                 const LeastSquaresOptions& options)
      : run_(&run),
        rows_(&rows),
        options_(&options),
        passes_(run.executor(), rows),
        sums_(run.executor(), rows, penalty_of(options)),
        columns_(measure_columns(sums_, penalty_of(options))),
        operator_(run.executor(), rows, sums_.frame, columns_),
        mask_(operator_.mask()),
        limit_(
            options.max_iterations > 0
                ? options.max_iterations
                : std::clamp<Index>(20 * std::min(rows.counted(), rows.features()), 1000, 10000)) {}

  PLUMBLINE_COLD LinearSolution solve() {
    const Stopwatch clock;
    LinearSolution solution(rows_->features(), rows_->outputs());
    LeastSquaresReport& report = solution.report;
    bound_least_eigenvalue();
    const bool probe_ran_out = steps_ >= limit_;

    double reached = 0;
    for (Index k = 0; k < rows_->outputs(); ++k) {
      Iterate b(sums_.frame, columns_, rows_->features(), k);
      steps_ = 0;
      const double of_norm = found_ == Found::independent ? 0 : descend_to_least_norm(b);
      const double error = descend(b, mask_, limit_);
      reached = std::max(reached, error);
      report.error_estimate = std::max(report.error_estimate, error + of_norm);
      report.iterations = std::max(report.iterations, steps_);
      solution.write(k, b, sums_.frame.scale);
    }
    if (found_ == Found::unknown) reached = report.error_estimate = infinity;
    if (columns_.may_miss_least_norm(rows_->counted())) report.error_estimate = infinity;
    describe(reached, probe_ran_out || report.iterations >= limit_, report);
    report.seconds.solve = clock.seconds();
    return solution;
  }

 private:
  enum class Found { independent, dependent, unknown };

  static constexpr double least_part = 1e-10;

  /// Moves b to the best level, and returns the gradient of its slopes.
  Eigen::VectorXd true_gradient(Iterate& b) const {
    passes_.find_gradients(sums_.frame, {&b.estimate()});
    Step gradient = b.gradient();
    b.move({Eigen::VectorXd::Zero(mask_.size()), gradient.level});
    return std::move(gradient.slopes);
  }

  bool may_step(Index limit) const { return steps_ < limit && !run_->executor().is_interrupted(); }

  /// One round. It ends once its residual has shrunk by `floor`, past which the recurrence drifts
  /// from the truth or into the null space, or when suffices(next b, |its gradient|).
  ConjugateGradients take_round(Iterate& b, Eigen::VectorXd gradient,
                                const Eigen::VectorXd& preconditioner, Index limit, double floor,
                                FunctionRef<bool(const Iterate&, double)> suffices) {
    const double size = safe_norm(gradient);
    gradient *= 1 / size;
    ConjugateGradients solver(std::move(gradient), preconditioner);
    const auto multiply = [&](const Eigen::VectorXd& v, Eigen::VectorXd& product) {
      operator_.multiply(v, product);
    };
    const auto moved = [&] {
      Iterate next = b;
      next.move({tabulate(mask_.size(), [&](Index j) { return size * solver.x()[j]; })});
      return next;
    };
    while (may_step(limit) && !solver.has_shrunk(floor) && solver.step(multiply)) {
      if (++steps_ % (1 + solver.steps() / 8) != 0) continue;
      if (suffices(moved(), size * safe_norm(solver.residual()))) break;
    }
    b = moved();
    drift_ += solver.reach() * size * safe_norm(solver.x());
    return solver;
  }

  void note_spectrum(const ConjugateGradients& solver) {
    smallest_ = std::min(smallest_, solver.smallest_eigenvalue());
    largest_ = std::max(largest_, solver.largest_eigenvalue());
  }

  PLUMBLINE_COLD void bound_least_eigenvalue() {
    double of_ridge = 1;
    for (Index j = 0; j < mask_.size(); ++j) {
      if (mask_[j] == 0) continue;
      of_ridge = std::min(of_ridge, columns_.penalty[j] / columns_.norm[j] / columns_.norm[j]);
    }
    if (of_ridge < 1e-10) probe();
    if (found_ == Found::unknown && of_ridge > std::pow(rank_tolerance(mask_.size()), 2)) {
      found_ = Found::independent;
      bound_ = of_ridge;
    }
    bound_ = std::max(bound_, of_ridge);
  }

  void probe() {
    Eigen::VectorXd start(mask_.size());
    fill_generic(start);
    Iterate w(sums_.frame, columns_, rows_->features(), no_output);
    w.move({tabulate(mask_.size(), [&](Index j) { return start[j] * mask_[j]; })});
    const auto has_vanished = [&](const Iterate& at, double /*gradient*/) {
      run_->progress().report({steps_, infinity});
      return at.norm(columns_.norm) <= least_part;
    };
    double reach = 0.5;
    for (double size = 1e300; !has_vanished(w, 0);) {
      Eigen::VectorXd gradient = true_gradient(w);
      if (w.residual_length() <= least_part * rank_tolerance(mask_.size())) {
        found_ = Found::dependent;
        break;
      }
      const double before = std::exchange(size, safe_norm(gradient));
      if (size == 0 || size > before / 2 || !may_step(limit_)) return;
      const ConjugateGradients solver =
          take_round(w, std::move(gradient), mask_, limit_, 1e-9, has_vanished);
      note_spectrum(solver);
      reach += solver.reach();
      if (before == 1e300) bound_ = 1 / (2 * reach);
    }
    if (found_ == Found::unknown) found_ = Found::independent;
    bound_ = 1 / (2 * reach);
  }

  /// Rounds until b is accurate, stalls or has taken `limit` steps. Returns its relative error.
  double descend(Iterate& b, const Eigen::VectorXd& preconditioner, Index limit) {
    const double y_norm = std::sqrt(sums_.squares(rows_->features() + 1 + b.estimate().output));
    const double target = std::max(options_->accuracy - epsilon, epsilon / 4);
    // Columns that are dependent but for their rounding leave a gradient that must not be chased.
    const auto is_rounding = [&](double gradient) {
      return found_ == Found::unknown &&
             gradient <= rank_tolerance(mask_.size()) / 16 * b.estimate().residual_norm;
    };
    const auto suffices = [&](const Iterate& at, double gradient) {
      const double error = at.relative_error(gradient / bound_, 0, y_norm);
      run_->progress().report({steps_, found_ == Found::unknown ? infinity : error});
      return error <= target / 2 || is_rounding(2 * gradient);
    };
    for (double size = 1e300;;) {
      Eigen::VectorXd gradient = true_gradient(b);
      const double before = std::exchange(size, safe_norm(gradient));
      const double root = std::sqrt(bound_);
      const double noise = b.rounding_of_pass(false, y_norm, b.estimate().residual_norm, root);
      const double error = b.relative_error(size / bound_ + noise / root, noise, y_norm);
      if (error <= target || size == 0 || is_rounding(size) || size > before / 2 ||
          !may_step(limit)) {
        return error + epsilon / 2;
      }
      const bool is_definite = found_ == Found::independent;
      const ConjugateGradients solver = take_round(b, std::move(gradient), preconditioner, limit,
                                                   is_definite ? 1e-14 : 1e-9, suffices);
      if (is_definite) note_spectrum(solver);
    }
  }

  /// Steps in the caller's units stay orthogonal to the null space, but may converge slowly, and
  /// then steps on unit columns finish the fit. Returns how far b may be from the least norm,
  /// through those and through rounding.
  PLUMBLINE_COLD double descend_to_least_norm(Iterate& b) {
    Eigen::VectorXd unit = tabulate(
        mask_.size(), [&](Index j) { return mask_[j] * columns_.norm[j] / sums_.frame.scale[j]; });
    unit *= 1 / largest_magnitude(unit);
    drift_ = 0;
    descend(b, tabulate(unit.size(), [&](Index j) { return unit[j] * unit[j]; }), limit_ / 2);
    const double of_rounding = 4 * operator_.rounding() * largest_ * drift_;
    const Iterate before = b;
    descend(b, mask_, limit_);
    const double of_steps = safe_norm(tabulate(unit.size(), [&](Index j) {
      return b[j] == before[j] ? 0 : (b[j] - before[j]) * columns_.norm[j] / unit[j];
    }));
    const double y_norm = std::sqrt(sums_.squares(rows_->features() + 1 + b.estimate().output));
    return b.relative_error(of_rounding + of_steps, 0, y_norm);
  }

  PLUMBLINE_COLD void describe(double reached, bool ran_out, LeastSquaresReport& report) const {
    report.method = Method::iterative;
    report.rows = rows_->counted();
    report.features = rows_->features();
    report.condition = std::sqrt(largest_ / smallest_);
    report.gram_condition = estimate_gram_condition(raw_columns(sums_.frame, columns_),
                                                    std::sqrt(largest_), std::sqrt(smallest_));
    report.rank = report.features;
    for (Index j = 0; j < columns_.size(); ++j) report.rank -= columns_.varies(j) ? 0 : 1;
    if (found_ != Found::independent) {
      report.rank = -1;
      report.gram_condition = infinity;
    }
    if (found_ == Found::dependent) {
      report.warnings.add("rank_deficient",
                          "columns of X are dependent, so many coefficients fit equally well; "
                          "these have the minimum norm");
    }
    const bool falls_short = reached > accepted_error(*options_);
    if (falls_short && note_interruption(run_->executor(), report)) return;
    if (falls_short && ran_out) {
      report.status = Status::iteration_limit;
      report.warnings.add("not_converged",
                          text("no proof of the accuracy after ", limit_,
                               " steps; allow more, add a ridge, or solve directly"));
    } else if (found_ == Found::unknown) {
      report.status = Status::precision_limit;
      report.warnings.add("rank_unknown",
                          "columns of X are so nearly dependent that iterating cannot tell, so the "
                          "error is unknown; add a ridge, or solve directly");
    } else {
      judge_error(reached, *options_, report);
    }
  }

  const LeastSquaresRun* run_;
  const Observations* rows_;
  const LeastSquaresOptions* options_;
  StoredPasses passes_;
  DiagonalSums sums_;
  ColumnScales columns_;
  NormalOperator operator_;
  Eigen::VectorXd mask_;
  Index limit_;
  Index steps_ = 0;
  Found found_ = Found::unknown;
  /// No eigenvalue but zero lies below it. If nothing was found, it only says when to stop.
  double bound_ = 1;
  /// The sum over rounds of reach times step, which is what carries rounding into the null space.
  double drift_ = 0;
  /// The extreme eigenvalues met so far. The diagonal of ones lies between the true ones.
  double smallest_ = 1;
  double largest_ = 1;
};

}  // namespace plumbline::detail::least_squares
