#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/linear/newton/judge.hpp"
#include "plumbline/linear/newton/separation.hpp"
#include "plumbline/linear/newton/start.hpp"
#include "plumbline/linear/newton/stepper.hpp"
#include "plumbline/linear/newton/working_set.hpp"
#include "plumbline/linear/problem/solver.hpp"

namespace plumbline::detail::linear {

/// Proximal Newton on a working set, for every smooth loss. It steps until the gap of the working
/// set is small, and then asks for a certificate. That either ends the solve, or shows which
/// columns are missing.
class Newton final : public LinearSolver {
 public:
  Newton(const Problem& problem, const Run& run)
      : problem_(problem),
        run_(run),
        stepper_(problem, starting_point(problem), run.control),
        judge_(problem, run.control),
        first_loss_(point().loss) {}

  Solution solve(const Strength& strength) override {
    begin(strength);
    std::optional<Status> status = status_of_constant_target();
    for (Index steps = 0; !status; ++steps) {
      const double primal = point().objective(strength);
      const double estimate = std::min(primal, estimate_gap());
      report_.iterations = steps;
      run_.progress.report(
          {strength.ridge, strength.lasso, steps, primal, primal > 0 ? estimate / primal : 0});
      status = examine(primal, estimate);
      if (!status) status = run_.control.interruption();
      if (!status && steps == run_.max_iterations) status = Status::iteration_limit;
      if (status) break;
      // Huber's gap closes only once the inliers are the right ones, however little that gains.
      stepper_.step(is_huber() ? 0 : run_.tolerance * primal);
      is_certified_ = false;
    }
    if (!is_certified_) certify(least_reach());
    report_.status = *status;
    report_.gram_matrices = stepper_.gram_matrices() - report_.gram_matrices;
    report_.cg_iterations = stepper_.hessian().cg_iterations() - report_.cg_iterations;
    report_.working_set = stepper_.hessian().columns().size();
    if (has_weak_pivots_ && !was_interrupted(*status)) {
      report_.dependent_columns = dependent_columns(problem_, strength, point().b, run_.control);
    }
    return {point().b, std::move(report_)};
  }

  Eigen::VectorXd gradient() const override {
    return Columns(problem_).transposed_times(evaluate(problem_, point().b).slopes);
  }

 private:
  const Point& point() const { return stepper_.point(); }
  bool is_huber() const { return problem_.targets().loss.kind() == Loss::Kind::huber; }
  Reach least_reach() const { return has_unpenalised_ ? Reach::unpenalised : Reach::intercept; }

  void begin(const Strength& strength) {
    const Strength last = std::exchange(strength_, strength);
    report_ = {};
    report_.gram_matrices = stepper_.gram_matrices();
    report_.cg_iterations = stepper_.hessian().cg_iterations();
    is_certified_ = has_weak_pivots_ = false;
    least_gap_ = 1;
    if (solves_++ == 0 || !last.has_the_terms_of(strength))
      has_unpenalised_ = has_unpenalised_columns();
    may_diverge_ = has_unpenalised_ && !problem_.targets().loss.has_identity_link();
    stepper_.restart(strength);
    if (solves_ == 2 && problem_.targets().loss.kind() == Loss::Kind::squared &&
        strength.lasso > 0 && !has_unpenalised_ && !problem_.screens() &&
        favours_gram(problem_.shape(), problem_.memory_limit / 2)) {
      stepper_.use_sums(&sums_.emplace(problem_));
    }
    if (has_unpenalised_ && stepper_.sums() != nullptr) stepper_.use_sums(nullptr);
    if (!problem_.screens()) return;

    // The strong rule: a gradient seldom changes faster than the lasso does.
    if (solves_ == 1 || strength.lasso < 0.85 * last.lasso) certify(Reach::intercept);
    const double ahead =
        std::clamp(2 * strength.lasso - last.lasso, 0.9 * strength.lasso, strength.lasso);
    grow({strength.ridge, ahead});
  }

  bool has_unpenalised_columns() const {
    for (Index j = 0; j < problem_.features(); ++j) {
      const ColumnPenalty penalty = problem_.penalty(j, strength_);
      if (penalty.is_zero() && penalty.bounds.low < penalty.bounds.high) return true;
    }
    return false;
  }

  bool has_confined_columns() const {
    for (Index j = 0; j < problem_.features(); ++j) {
      const ColumnPenalty penalty = problem_.penalty(j, strength_);
      if (penalty.is_zero() && penalty.bounds.is_finite()) return true;
    }
    return false;
  }

  /// An intercept alone is then the answer, and any step would only add rounding to the slopes.
  std::optional<Status> status_of_constant_target() {
    const Targets& targets = problem_.targets();
    if (!problem_.has_free_intercept() || targets.outputs > 1) return {};
    const bool is_logistic = targets.loss.kind() == Loss::Kind::logistic;
    if (!targets.loss.has_identity_link() &&
        (targets.mean == 0 || (is_logistic && targets.mean == 1))) {
      return Status::no_optimum;
    }
    return targets.is_constant && certify(least_reach()) ? std::optional(Status::converged)
                                                         : std::nullopt;
  }

  /// Of the working set. For columns without a penalty, the last step's promise stands in.
  double estimate_gap() const {
    const ColumnGap columns = column_gap(stepper_.hessian().columns(), strength_, point().b,
                                         stepper_.gradient(), std::sqrt(point().squares));
    const double of_rows = std::pow(1 - columns.scale, 2) * point().loss;
    const bool needs_promise = has_unpenalised_ || is_huber();
    return std::max(columns.gap + of_rows, needs_promise ? stepper_.promise() : 0);
  }

  /// The gap at which a certificate is worth its cost.
  double goal(double primal) const {
    double scale = primal;
    // Separated data take the objective itself to 0, and far outliers say nothing of accuracy.
    if (may_diverge_) scale = std::max(primal, first_loss_ / 100);
    if (problem_.targets().is_piecewise_quadratic()) {
      scale = std::min(primal, point().squares + point().penalty(strength_));
    }
    return std::max(run_.tolerance * scale, loss_of_rounding(problem_, point(), point().raw_size));
  }

  /// Ends the solve if there is cause to, and keeps the working set up to date.
  std::optional<Status> examine(double primal, double estimate) {
    const bool is_near = estimate <= goal(primal) || stepper_.stalls() > 0;
    if (stepper_.steps() == 0) gap_at_growth_ = estimate;
    const bool is_outgrown = has_left_some_ && estimate < 0.03 * gap_at_growth_;
    if (!is_near && !is_outgrown) return {};

    if (problem_.screens() || !has_unpenalised_) {
      if (certify(Reach::intercept) && is_near && !has_unpenalised_) return Status::converged;
      if (problem_.screens() && (grow(strength_) || !is_near)) return {};
    }
    bool is_proven = has_unpenalised_ && certify(Reach::unpenalised);
    if (may_diverge_) {
      Optimum optimum = look_for_optimum(Reach::unpenalised);
      // Rows may be escaping toward bounds that lie beyond where their loss is lost in rounding.
      if (optimum == Optimum::unknown && has_confined_columns()) {
        is_proven = certify(Reach::unconfined);
        optimum = look_for_optimum(Reach::unconfined);
      }
      if (optimum == Optimum::none) return Status::no_optimum;
      if (run_.control.interrupted()) return {};
      if (optimum == Optimum::unknown) {
        stepper_.refresh();
        return is_stuck() ? std::optional(Status::precision_limit) : std::nullopt;
      }
    }
    if (!is_proven && stepper_.stalls() > 0) is_proven = certify(Reach::all);
    if (is_proven) return Status::converged;
    if (is_stuck() && !run_.control.interrupted()) return Status::precision_limit;
    return {};
  }

  /// Steps that gain nothing in the objective may still be closing the gap.
  bool is_stuck() {
    const double gap = report_.certificate.relative_gap;
    const double before = std::exchange(least_gap_, std::min(least_gap_, gap));
    return stepper_.is_stuck() && gap >= before / 2;
  }

  enum class Optimum { exists, none, unknown };

  /// After a certificate of this reach.
  Optimum look_for_optimum(Reach reach) {
    SeparationSearch search(problem_, strength_, point(), judge_.dual(), reach, run_.control);
    if (search.is_settled() && !judge_.dual().has_weak_pivots) return Optimum::exists;
    const std::optional<Indices> columns = search.find();
    if (!columns) return search.is_settled() ? Optimum::exists : Optimum::unknown;
    report_.divergent_columns = *columns;
    report_.certificate =
        certificate_for(problem_, strength_, point(), unbounded, report_.certificate.kkt_residual);
    return Optimum::none;
  }

  /// Whether the gap is within the tolerance.
  bool certify(Reach reach) {
    if (const SquaredSums* const sums = stepper_.sums()) {
      report_.certificate = judge_.certify(strength_, point(), *sums, stepper_.gradient());
      is_certified_ =
          report_.certificate.relative_gap <= run_.tolerance && sums->can_see(strength_, point());
      if (is_certified_) return true;
      stepper_.use_sums(nullptr);
    }
    const Certificate found = judge_.certify(strength_, point(), stepper_.hessian().columns(),
                                             stepper_.gradient(), reach);
    if (!is_certified_ || found.relative_gap < report_.certificate.relative_gap) {
      report_.certificate = found;
    }
    if (reach == Reach::unpenalised) has_weak_pivots_ = judge_.dual().has_weak_pivots;
    is_certified_ = reach > Reach::intercept || !has_unpenalised_;
    return report_.certificate.relative_gap <= run_.tolerance;
  }

  bool grow(const Strength& strength) {
    const Growth growth = grow_working_set(stepper_.hessian(), strength, point().b,
                                           judge_.columns(), judge_.gradient());
    has_left_some_ = growth.has_left_some;
    if (growth.has_grown) stepper_.follow_columns();
    return growth.has_grown;
  }

  const Problem& problem_;
  const Run& run_;
  std::optional<SquaredSums> sums_;
  Stepper stepper_;
  Judge judge_;
  double first_loss_;
  Index solves_ = 0;

  Strength strength_;
  bool has_unpenalised_ = false;
  bool may_diverge_ = false;
  bool has_left_some_ = false;
  double gap_at_growth_ = 0;
  double least_gap_ = 1;

  bool has_weak_pivots_ = false;
  bool is_certified_ = false;  ///< Whether the report's certificate is of the present point.
  LinearReport report_;
};

}  // namespace plumbline::detail::linear
