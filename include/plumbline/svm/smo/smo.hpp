#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/svm/dual/interface.hpp"
#include "plumbline/svm/dual/polish.hpp"
#include "plumbline/svm/dual/warm_start.hpp"
#include "plumbline/svm/smo/inner.hpp"
#include "plumbline/svm/smo/lazy_scores.hpp"
#include "plumbline/svm/smo/schedule.hpp"
#include "plumbline/svm/smo/steering.hpp"

namespace plumbline::detail::svm {

/// Decomposition. Each round takes a working set of the worst violators, solves it with its kernel
/// matrix in the cache, and updates the scores of the active points in one fused pass. The scores
/// only steer: what is returned is certified afresh from the data.
///
/// Solving a set is work for one thread. So far from the goal, the pass begins with the points that
/// compete for the next set, and that set is solved ahead while other threads finish the pass.
class Smo {
 public:
  Smo(const DualProblem& problem, const SolverControl& control, KernelCache& cache)
      : problem_(problem),
        control_(control),
        cache_(cache),
        steering_(problem, control.tolerance, cache),
        schedule_(problem, cache),
        scores_(problem, control, cache),
        inner_(control),
        target_(problem.target),
        term_sizes_(term_sizes(problem)),
        step_limit_(control.max_iterations.value_or(20'000'000 + 2000 * problem.variables())),
        kernel_cost_(kernel_cost(problem.kernel, problem.points)) {}

  Solution solve(Start start) {
    begin(std::move(start));
    for (;; ++failed_proofs_) {
      const std::optional<Status> end = descend();
      Candidate candidate = polish(problem_, beta_, control_.tolerance, control_.threads);
      const double allowed = control_.tolerance * problem_.unit(candidate.biases);
      if (end || candidate.proven || candidate.noise > allowed || failed_proofs_ == 3) {
        Solution solution(std::move(candidate), end.value_or(Status::precision_limit), Solver::smo,
                          inner_.steps());
        solution.direct_steps = inner_.direct_steps();
        return solution;
      }
      tolerance_ /= 4;
      if (failed_proofs_ > 0 || stalls_ > 0) leave_float();
      take_exact(std::move(candidate.scores));
    }
  }

 private:
  void begin(Start start) {
    const bool is_warm = start.beta.size() > 0;
    start = feasible_start(problem_, std::move(start));
    beta_ = std::move(start.beta);
    const bool has_scores = start.scores.size() > 0;
    if (has_scores) {
      scores_.reset(problem_.coefficients(beta_), std::move(start.scores));
    } else {
      scores_.recompute(beta_);
    }
    if (is_warm && !control_.run.interrupted()) {
      Eigen::VectorXd scores = scores_.values();
      scores *= stretch_along_ray(problem_, scores_.values(), beta_);
      scores_.reset(problem_.coefficients(beta_), std::move(scores));
    }
    if (has_scores) steering_.anchor(beta_);
    for (Index i = 0; i < beta_.size(); ++i) score_terms_ += term_sizes_[i] * std::abs(beta_[i]);
    dual_ = linear_term(problem_, beta_) - problem_.coefficients(beta_).dot(scores_.values()) / 2;
  }

  void leave_float() {
    steering_.leave_float();
    members_.clear();
  }

  void take_exact(Eigen::VectorXd scores) {
    scores_.reset(problem_.coefficients(beta_), std::move(scores));
    steering_.anchor(beta_);
    schedule_.forget_progress();
  }

  /// Rids the scores of their errors. What is left to do is a small change with small errors, so
  /// rough values may go on once, as in iterative refinement, if the goal is not far below.
  void refresh(double goal, double error) {
    if (std::exchange(is_refining_, true) || 100 * goal < error) leave_float();
    KernelPass pass = problem_.pass(control_.threads, control_.run);
    pass.certifies = true;  // The certificate will want the same values.
    take_exact(pass.product(problem_.points, problem_.coefficients(beta_)));
  }

  /// Rounds until the solver's own figures say that all points are done, or until a limit.
  std::optional<Status> descend() {
    for (;;) {
      const std::optional<Status> end = control_.limit(inner_.steps(), step_limit_);
      if (end && is_ahead_) commit();
      if (end) return end;
      const Violations state(problem_, target_, beta_, scores_.values(), scores_.active(),
                             control_.threads);
      if (!is_finite(state.largest())) return Status::precision_limit;
      if (!is_ahead_ && overshoot(state)) continue;
      const double goal = goal_for(state);
      const double violation = state.largest();
      const double error =
          steering_.matters(violation, score_terms_) ? steering_.score_error(beta_) : 0;
      const bool is_stalled = steering_.is_rough() && stalls_ >= 3;
      const bool is_blurred = 2 * goal < error && violation < 4 * error;
      // On a long way down, find the points that were wrongly set aside before the end.
      const bool is_due =
          violation > 16 * goal && violation <= next_restore_ * problem_.unit(state.biases());
      const bool goes_on =
          violation > goal && !is_at_floor(state) && !is_stalled && !is_blurred && !is_due;
      if (goes_on || is_ahead_) {
        round(state, std::max(goal, error / 2), goes_on && violation > 4 * goal);
        if (control_.progress && !control_.run.interrupted() && !observe()) return Status::stopped;
      } else if (is_stalled) {
        leave_float();
      } else if (is_blurred) {
        refresh(goal, error);
      } else if (is_due || !scores_.is_complete()) {
        if (is_due) next_restore_ = 1e-3 * violation / problem_.unit(state.biases());
        scores_.restore();
        schedule_.forget_progress();
      } else {
        return {};
      }
    }
  }

  /// Violations below this are rounding.
  double noise(const Violations& state) const {
    return epsilon / 2 * (score_terms_ + 4 * state.biases().magnitude());
  }

  /// The violation at which both the residual and the gap, which shrinks with it, should pass.
  double goal_for(const Violations& state) const {
    double goal = tolerance_ * problem_.unit(state.biases());
    if (overshoot_ > 0) {
      goal = std::min(goal, overshoot_ / 2) * tolerance_ / control_.tolerance;
    } else if (problem_.is_convex && state.largest() <= 16 * goal) {
      const double gap = state.gap();
      const double allowed = tolerance_ * std::abs(dual_);
      if (gap > allowed) goal = std::min(goal, 0.7 * state.largest() * (allowed / gap));
    }
    return std::max(goal, noise(state) / 4);
  }

  /// Near the rounding the violation stops falling, and wanders.
  bool is_at_floor(const Violations& state) const {
    return schedule_.since_progress() > 8 + state.variables() / 32 &&
           state.largest() <= 256 * noise(state);
  }

  /// With no multiplier at its bound, the gap is C times the violation, however large C is. Aiming
  /// a little past each target leaves no loss at all, and a gap of sum |beta| times that little.
  bool overshoot(const Violations& state) {
    const double goal = tolerance_ * problem_.unit(state.biases());
    const double allowed = tolerance_ * std::abs(dual_);
    if (overshoot_ > 0 || problem_.max_overshoot == 0 || !problem_.is_convex ||
        state.largest() > goal || state.has_saturated() ||
        (failed_proofs_ == 0 && state.gap() <= 1000 * allowed)) {
      return false;
    }
    overshoot_ = std::min(std::min(goal, allowed / l1_norm(beta_)) / 4, problem_.max_overshoot);
    for (Index i = 0; i < target_.size(); ++i) target_[i] += overshoot_ * problem_.side(i);
    return overshoot_ > 0;
  }

  /// Once interrupted, it leaves scores that are of no use.
  void round(const Violations& state, double goal, bool may_run_ahead) {
    schedule_.begin_round(state);
    const KernelPass pass = problem_.pass(control_.threads, control_.run, cache_.precision());
    const bool is_small = state.variables() <= 512;
    const bool was_ahead = is_ahead_;
    if (was_ahead) commit();
    // A warm start may look nearly done when it is not, so nothing is set aside before a step.
    if (!is_small && inner_.steps() > 0) {
      scores_.shrink([&](Index point) { return state.is_idle(point); });
    }
    if (!was_ahead && schedule_.takes_all(state)) {
      // It is worth solving only in part until most of it has been set aside.
      if (!solve_set(state, state.all_variables(),
                     is_small ? goal : std::max(goal, state.largest() / 32), true))
        return;
      commit();
      const Eigen::VectorXd& v = inner_.subproblem().v;
      return scores_.follow(beta_, points_, [&](Index k) { return target_[members_[k]] - v[k]; });
    }
    Shortlist list;
    const auto solve_next = [&](const Indices& points) {
      const Violations listed(problem_, target_, beta_, scores_.values(), points);
      solve_set(listed, listed.working_set(list.previous, list.size),
                std::max(goal, listed.largest() / list.reduction), false);
    };
    if (!was_ahead) {
      list = schedule_.shortlist(state, members_, pass, false);
      solve_next(scores_.active_among(list.marks));
      if (!is_ahead_) return;
      commit();
    }
    Index moved = 0;
    if (may_run_ahead && !cache_.is_costly() && stalls_ < 3 && inner_.steps() < step_limit_ &&
        scores_.active().size() >= 3 * schedule_.size(state)) {
      list = schedule_.shortlist(state, members_, pass, true);
      moved = scores_.follow(beta_, points_, list.marks, solve_next);
    } else {
      moved = scores_.follow(beta_, points_);
    }
    inner_.add_credit(to_double(moved) * to_double(scores_.active().size()) * kernel_cost_);
  }

  /// Leaves beta as it is, until `commit`. False if it was interrupted.
  bool solve_set(const Violations& state, Indices members, double goal, bool is_whole) {
    load(std::move(members));
    if (control_.run.interrupted()) return false;
    Subproblem& sub = inner_.subproblem();
    const Eigen::VectorXd v = sub.v;
    const bool is_definite = problem_.is_convex && !steering_.is_rough();
    stalls_ += inner_.solve(goal, is_whole, is_definite, step_limit_) ? 0 : 1;
    gain_ = 0;
    for (Index k = 0; k < sub.size; ++k) {
      const Index i = members_[k];
      gain_ +=
          (sub.beta[k] - beta_[i]) * ((v[k] + sub.v[k]) / 2 - state.biases()[problem_.group_of(i)]);
    }
    return is_ahead_ = true;
  }

  void commit() {
    const Subproblem& sub = inner_.subproblem();
    for (Index k = 0; k < sub.size; ++k) {
      const Index i = members_[k];
      score_terms_ += (std::abs(sub.beta[k]) - std::abs(beta_[i])) * term_sizes_[i];
      beta_[i] = sub.beta[k];
    }
    dual_ += gain_;
    schedule_.note_gain(gain_);
    is_ahead_ = false;
  }

  void load(Indices members) {
    Subproblem& sub = inner_.subproblem();
    if (members != members_) {
      points_ = members_ = std::move(members);
      for (Index& i : points_) i = problem_.point_of(i);
      sub.resize(members_.size());
      sub.groups = problem_.groups;
      cache_.supply(problem_, control_, points_, sub);
    }
    for (Index k = 0; k < sub.size; ++k) {
      const Index i = members_[k];
      sub.beta[k] = beta_[i];
      sub.lower[k] = problem_.lower[i];
      sub.upper[k] = problem_.upper[i];
      sub.diagonal[k] = problem_.diagonal[points_[k]];
      sub.v[k] = target_[i] - scores_.values()[points_[k]];
    }
  }

  bool observe() const {
    const Violations state(problem_, target_, beta_, scores_.values(), scores_.active());
    const double unit = std::max(problem_.unit(state.biases()), 1 / barred);
    return control_.report({0, inner_.steps(), support_count(problem_, beta_), dual_,
                            std::max(state.largest(), 0.0) / 2 / unit});
  }

  const DualProblem& problem_;
  const SolverControl& control_;
  KernelCache& cache_;
  Steering steering_;
  Schedule schedule_;
  LazyScores scores_;
  SubproblemSolver inner_;
  Eigen::VectorXd target_;
  Eigen::VectorXd term_sizes_;
  Index step_limit_;
  double kernel_cost_;

  Eigen::VectorXd beta_;
  double dual_ = 0;
  double score_terms_ = 0;  ///< A bound on the sum of the absolute terms of a score.
  double tolerance_ = 0.98 * control_.tolerance;  ///< The rest is room for rounding.
  int failed_proofs_ = 0;  ///< Solutions that looked done, and failed the certificate.
  int stalls_ = 0;         ///< Rounds in which pair steps were not enough.
  bool is_refining_ = false;
  double overshoot_ = 0;
  double next_restore_ = 1e-3;
  Indices members_;        ///< The variables of the working set...
  Indices points_;         ///< ...and their points.
  bool is_ahead_ = false;  ///< The set is solved, and beta does not know it yet...
  double gain_ = 0;        ///< ...nor the dual, which gains this.
};

inline Solution smo(const DualProblem& problem, const SolverControl& control, Start start) {
  std::optional<KernelCache> own;
  KernelCache& cache =
      start.cache != nullptr ? *start.cache : own.emplace(problem, control.cache_bytes);
  return Smo(problem, control, cache).solve(std::move(start));
}

}  // namespace plumbline::detail::svm
