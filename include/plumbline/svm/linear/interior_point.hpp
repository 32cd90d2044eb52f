#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "plumbline/svm/dual/polish.hpp"
#include "plumbline/svm/dual/warm_start.hpp"
#include "plumbline/svm/linear/face.hpp"

namespace plumbline::detail::svm {

/// Mehrotra's predictor-corrector method for the linear kernel. With beta = side width t and
/// r = p - f, it follows the solutions of
///
///     side r = loss - slack,   t slack = mu,   (1 - t) loss = mu,   w = X'beta,  the totals,
///
/// as mu falls to zero. w is a variable of its own, so it stays accurate where X'beta cancels.
/// Once the predictor shows which multipliers are bound, they are put there and the rest solved
/// for.
class InteriorPoint {
 public:
  InteriorPoint(const DualProblem& problem, const SolverControl& control, NewtonSystem& system)
      : problem_(problem),
        control_(control),
        system_(system),
        variables_(problem.variables()),
        changes_(problem.variables()) {}

  Solution solve() {
    begin();
    for (;;) {
      if (const auto end = control_.limit(steps_, most_steps)) return finish(*end);
      if (!predict()) return finish(control_.run.interruption().value_or(Status::precision_limit));
      const bool is_stalled = idle_ > 6 || mu_ <= 1e-60 * scale_;
      const bool is_done = (is_stalled || is_face_identified()) && try_face();
      if (!is_done) correct();
      ++steps_;
      if (control_.progress && !observe()) return finish(Status::stopped);
      if (is_done || is_stalled) return finish(Status::precision_limit);
    }
  }

 private:
  static constexpr Index most_steps = 200;

  /// All four are positive. `room` is 1 - t, kept apart so that it is accurate when small.
  struct Variable {
    double t, room, slack, loss;
  };

  /// A direction, with what it was computed from: t changes by theta (rhs - side df).
  struct Change {
    double theta, rhs, t, slack, loss;
  };

  double residual(Index i) const {
    return problem_.target[i] - biases_[problem_.group_of(i)] - scores_[problem_.point_of(i)];
  }

  double change_of_f(Index i) const { return step_.at(problem_.point_of(i), problem_.group_of(i)); }

  Eigen::VectorXd multipliers() const {
    return tabulate(variables_.size(),
                    [&](Index i) { return problem_.bound(i) * variables_[i].t; });
  }

  /// The size of the primal objective's terms.
  double objective() const {
    double sum = w_.dot(w_) / 2 + std::abs(problem_.bias_term(biases_));
    for (Index i = 0; i < problem_.variables(); ++i) sum += problem_.width(i) * variables_[i].loss;
    return sum;
  }

  /// A quarter of each box, with a slack and a loss of the size that residuals will have.
  void begin() {
    widths_ = problem_.upper.sum() - problem_.lower.sum();
    w_ = Eigen::VectorXd::Zero(problem_.features);
    scores_ = Eigen::VectorXd::Zero(problem_.points.size());
    biases_ = {problem_.offset, problem_.offset};
    scale_ =
        problem_.is_homogeneous() ? problem_.totals[0] * problem_.mean_diagonal() : problem_.spread;
    if (scale_ == 0) scale_ = 1;
    for (Index i = 0; i < problem_.variables(); ++i) {
      const double r = problem_.side(i) * residual(i);
      variables_[i] = {0.25, 0.75, scale_ + std::max(-r, 0.0), scale_ + std::max(r, 0.0)};
    }
    mu_ = mu_after(0);
  }

  /// The direction towards mu = 0.
  bool predict() {
    // Without it, rounding in r would in the end throw free multipliers across their boxes.
    const double regularisation = 1e-9 * problem_.unit(biases_);
    coefficients_ = D_ = Eigen::VectorXd::Zero(scores_.size());
    Eigen::VectorXd second = Eigen::VectorXd::Zero(problem_.groups > 1 ? D_.size() : 0);
    for (Index i = 0; i < problem_.variables(); ++i) {
      const Variable& x = variables_[i];
      coefficients_[problem_.point_of(i)] += problem_.bound(i) * x.t;
      changes_[i] = {x.t * x.room / (x.slack * x.room + x.loss * x.t + regularisation), 0, 0, 0, 0};
      const double D = problem_.width(i) * changes_[i].theta;
      D_[problem_.point_of(i)] += D;
      if (problem_.group_of(i) == 1) second[problem_.point_of(i)] = D;
    }
    if (!system_.factor(D_, second)) return false;
    affine_step_ = direction_to(0);
    return is_finite(step_.bias) && all_finite(step_.w);
  }

  /// The direction towards `mu`, allowing for the products of the changes in the last direction.
  /// Returns the length of step at which some variable reaches zero.
  double direction_to(double mu) {
    Eigen::VectorXd rhs = Eigen::VectorXd::Zero(scores_.size());
    double second_excess = -problem_.totals[1];
    for (Index i = 0; i < problem_.variables(); ++i) {
      const Variable& x = variables_[i];
      Change& d = changes_[i];
      d.slack = (mu - d.t * d.slack) / x.t;
      d.loss = (mu + d.t * d.loss) / x.room;
      d.rhs = problem_.side(i) * residual(i) + d.slack - d.loss;
      rhs[problem_.point_of(i)] += problem_.bound(i) * d.theta * d.rhs;
      if (problem_.group_of(i) == 1) second_excess += problem_.bound(i) * (x.t + d.theta * d.rhs);
    }
    step_ = system_.solve(coefficients_, rhs, w_, problem_.total(), second_excess);
    double fastest = epsilon;  // The largest rate at which a variable shrinks, relative to itself.
    for (Index i = 0; i < problem_.variables(); ++i) {
      const Variable& x = variables_[i];
      Change& d = changes_[i];
      d.t = d.theta * (d.rhs - problem_.side(i) * change_of_f(i));
      const double of_t = d.t / x.t;
      const double of_room = d.t / x.room;
      d.slack -= x.slack * (1 + of_t);
      d.loss -= x.loss * (1 - of_room);
      fastest = std::max(fastest, std::max(-of_t, of_room));
      if (-d.slack > fastest * x.slack) fastest = -d.slack / x.slack;
      if (-d.loss > fastest * x.loss) fastest = -d.loss / x.loss;
    }
    return 1 / fastest;
  }

  /// The mean of the products, each weighted by its box, after a step of this length.
  double mu_after(double length) const {
    double sum = 0;
    for (Index i = 0; i < problem_.variables(); ++i) {
      const Variable& x = variables_[i];
      const Change& d = changes_[i];
      sum += problem_.width(i) * ((x.t + length * d.t) * (x.slack + length * d.slack) +
                                  (x.room - length * d.t) * (x.loss + length * d.loss));
    }
    return sum / (2 * widths_);
  }

  /// Moves the variables, each of which keeps at least this fraction of its value, and returns mu.
  /// The slack and the loss are lifted together, since their difference stands for r.
  double advance(double length, double kept) {
    double sum = 0;
    for (Index i = 0; i < problem_.variables(); ++i) {
      Variable& x = variables_[i];
      const Change& d = changes_[i];
      const double dt = std::clamp(length * d.t, (kept - 1) * x.t, (1 - kept) * x.room);
      const double slack = x.slack + length * d.slack;
      const double loss = x.loss + length * d.loss;
      const double lift = std::max(0.0, std::max(kept * x.slack - slack, kept * x.loss - loss));
      x = {x.t + dt, x.room - dt, std::max(slack + lift, kept * x.slack),
           std::max(loss + lift, kept * x.loss)};
      sum += problem_.width(i) * (x.t * x.slack + x.room * x.loss);
    }
    return sum / (2 * widths_);
  }

  void correct() {
    // A predictor that is blocked early overstates the products, and would centre too timidly.
    const double affine = std::min(affine_step_, 1.0);
    const double centring = std::min(std::pow(mu_after(affine) / mu_, 3), 0.2);
    for (Change& d : changes_) d.t *= std::sqrt(affine);
    const double safe = std::min(1.0, 0.995 * direction_to(centring * mu_));
    if (!is_finite(mu_after(safe)) || !all_finite(step_.w)) {
      idle_ = most_steps;
      return;
    }
    // A few rows that cross the margin would hold back all the others. So the step goes further
    // and they alone are stopped short, for as long as that pays. The method needs no feasibility.
    const bool is_long = may_go_long_ && safe < 0.7;
    const double length = is_long ? std::min(4 * safe, 0.9) : safe;
    const double mu = advance(length, is_long ? 0.2 : 0);
    if (is_long && mu > 0.8 * mu_) may_go_long_ = false;
    step_.apply(length, w_, biases_);
    scores_ = system_.times(w_);
    // While mu still falls fast, w may gain from it even if the loss dwarfs |w|^2.
    const double at_stake = mu < mu_ / 4 ? w_.dot(w_) : objective();
    idle_ += mu * widths_ <= 1e-13 * at_stake ? 1 : 0;
    mu_ = mu;
  }

  // In the predictor, the relative changes of t and its slack add up to -1. The one that takes the
  // larger part is on its way to zero, whatever the units of either. At a half each, both are.
  bool tends_to_zero(Index i) const { return changes_[i].t < -0.4 * variables_[i].t; }
  bool tends_to_bound(Index i) const { return changes_[i].t > 0.4 * variables_[i].room; }

  /// Whether the predictor's residuals agree with the bounds that it points to.
  bool is_face_identified() const {
    const double unit = std::max(problem_.unit(biases_), 1e-6 * scale_);
    const double allowed = std::max(control_.tolerance, 1e-6) * unit;
    for (Index i = 0; i < problem_.variables(); ++i) {
      const double r = problem_.side(i) * (residual(i) - change_of_f(i));
      if (r > allowed ? !tends_to_bound(i) : r < -allowed && !tends_to_zero(i)) return false;
    }
    return true;
  }

  /// Keeps the best solution that has been found on a face, and says if the search is over.
  bool try_face() {
    Eigen::VectorXd beta = multipliers();
    for (Index i = 0; i < beta.size(); ++i) {
      if (tends_to_zero(i)) beta[i] = 0;
      if (tends_to_bound(i)) beta[i] = problem_.bound(i);
    }
    if (problem_.groups == 1) beta = problem_.multipliers(problem_.coefficients(beta));
    Face face{std::move(beta), w_, biases_, D_};
    if (!settle_face(problem_, control_, face)) return false;
    beta = rebalanced(problem_, std::move(face.beta));
    keep_if_best(beta, face.w);
    // Through a column of large values, a multiplier too small to tell from zero can still move
    // the margins. The face then has the dual right, and the path has the better w.
    if (!best_->proven && mu_ * widths_ <= 1e-8 * objective()) keep_if_best(beta, w_);
    return best_->proven;
  }

  void keep_if_best(const Eigen::VectorXd& beta, const Eigen::VectorXd& w) {
    Candidate candidate = polish(problem_, beta, control_.tolerance, control_.threads, w);
    if (!best_ || candidate.proven || shortfall(candidate) < shortfall(*best_)) {
      if (best_ && shortfall(candidate) < shortfall(*best_) / 2) idle_ = 0;
      best_ = std::move(candidate);
    }
  }

  /// The best solution so far: that of a face, or else the current point, which has no zeros.
  Solution finish(Status reason) {
    if (!best_ || !best_->proven) {
      const Eigen::VectorXd beta =
          steps_ == 0 ? feasible_start(problem_, {}).beta : rebalanced(problem_, multipliers());
      keep_if_best(beta, steps_ == 0 ? Eigen::VectorXd() : w_);
    }
    return {std::move(*best_), reason, Solver::interior_point, steps_};
  }

  bool observe() const {
    const bool is_done = best_ && best_->proven;
    const Eigen::VectorXd beta = is_done ? best_->beta : multipliers();
    const Eigen::VectorXd v = problem_.gradient(is_done ? best_->scores : scores_);
    return control_.report(
        progress_of(problem_, steps_, beta, v, is_done ? best_->biases : biases_));
  }

  const DualProblem& problem_;
  const SolverControl& control_;
  NewtonSystem& system_;
  double widths_ = 0;
  double scale_ = 1;

  List<Variable> variables_;
  Eigen::VectorXd coefficients_;  ///< Of each point, as the step began.
  Eigen::VectorXd D_;             ///< The weights of its Newton system.
  Eigen::VectorXd w_;
  PerGroup biases_;
  Eigen::VectorXd scores_;
  double mu_ = 0;

  List<Change> changes_;
  ModelStep step_;
  double affine_step_ = 0;
  bool may_go_long_ = true;

  Index steps_ = 0;
  Index idle_ = 0;  ///< Steps with next to no gap left, since a face last did much better.
  std::optional<Candidate> best_;
};

/// The method begins deep inside the box, so all that a start can do is to be the answer.
inline Solution interior_point(const DualProblem& problem, const SolverControl& control,
                               Start start) {
  NewtonSystem system(problem.points, problem.features, control);
  check_memory(system.bytes(), control.memory_limit, "interior_point",
               "raise it, or leave the solver automatic");
  if (start.beta.size() > 0) {
    Candidate candidate = polish(problem, feasible_start(problem, std::move(start)).beta,
                                 control.tolerance, control.threads);
    if (candidate.proven)
      return {std::move(candidate), Status::converged, Solver::interior_point, 0};
  }
  return InteriorPoint(problem, control, system).solve();
}

}  // namespace plumbline::detail::svm
