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
#include "plumbline/svm/smo/working_set.hpp"

namespace plumbline::detail::svm {

/// Decomposition. Each round takes a working set of the worst violators, solves it with its kernel
/// matrix in the cache, and updates the scores of the active points in one fused pass. The scores
/// only steer: what is returned is certified afresh from the data.
class Smo {
 public:
  Smo(const DualProblem& problem, const SolverControl& control, KernelCache& cache)
      : problem_(problem),
        control_(control),
        cache_(cache),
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
      scores_.reset(problem_.coefficients(beta_), std::move(candidate.scores));
      tolerance_ /= 4;
      set_exact();
      restore();
    }
  }

 private:
  void begin(Start start) {
    const bool is_warm = start.beta.size() > 0;
    start = feasible_start(problem_, std::move(start));
    beta_ = std::move(start.beta);
    choose_precision();
    if (start.scores.size() > 0) {
      scores_.reset(problem_.coefficients(beta_), std::move(start.scores));
    } else {
      scores_.recompute(beta_);
    }
    if (is_warm && !control_.run.interrupted()) {
      Eigen::VectorXd scores = scores_.values();
      scores *= stretch_along_ray(problem_, scores_.values(), beta_);
      scores_.reset(problem_.coefficients(beta_), std::move(scores));
    }
    for (Index i = 0; i < beta_.size(); ++i) score_terms_ += term_sizes_[i] * std::abs(beta_[i]);
    dual_ = linear_term(problem_, beta_) - problem_.coefficients(beta_).dot(scores_.values()) / 2;
  }

  /// Rough kernel values need a problem large enough to repay them, and exponents that `float` can
  /// hold. Stored columns would be computed twice on the way to a tight tolerance.
  void choose_precision() {
    const List<Point>& points = problem_.points;
    const double gamma = problem_.kernel.gamma().value_or(0);
    double exponent = 0;
    for (const Point& point : points) exponent += gamma * point.norm / to_double(points.size());
    float_error_ = 0x1p-24 * (1 + 2 * exponent);
    const bool pays = points.size() > 600 && exponent <= 16 && gamma > 1e-20 && gamma < 1e20 &&
                      layout_for(problem_.kernel, problem_.features, points) == Layout::gaussian &&
                      (control_.tolerance >= 1e-5 || !cache_.stores_columns());
    cache_.prefer(pays ? Precision::rough : Precision::exact);
  }

  bool is_rough() const { return cache_.precision() == Precision::rough; }

  /// What rough values have added to a score: their errors are independent.
  double score_error() const { return float_error_ * safe_norm(beta_); }

  void set_exact() {
    cache_.prefer(Precision::exact);
    members_.clear();
  }

  /// Leaves the rough values, and their errors, behind.
  void leave_float() {
    set_exact();
    scores_.recompute(beta_);
  }

  /// Rounds until the solver's own figures say that all points are done, or until a limit.
  std::optional<Status> descend() {
    for (;;) {
      if (const auto end = control_.limit(inner_.steps(), step_limit_)) return end;
      const Violations state(problem_, target_, beta_, scores_.values(), scores_.active());
      if (!is_finite(state.largest())) return Status::precision_limit;
      if (overshoot(state)) continue;
      const double goal = goal_for(state);
      if (is_rough() &&
          (stalls_ >= 3 || (goal < score_error() && state.largest() < 4 * score_error()))) {
        leave_float();
      } else if (state.largest() > 16 * goal &&
                 state.largest() <= next_restore_ * problem_.unit(state.biases())) {
        // On a long way down, find the points that were wrongly set aside before the end.
        next_restore_ = 1e-3 * state.largest() / problem_.unit(state.biases());
        restore();
      } else if (state.largest() > goal && !is_at_floor(state)) {
        if (!round(state, goal)) return control_.run.interruption();
        if (control_.progress && !observe()) return Status::stopped;
      } else if (scores_.is_complete()) {
        return {};
      } else {
        restore();
      }
    }
  }

  void restore() {
    scores_.restore();
    points_.clear();  // The cache may have dropped columns that the subproblem has yet to read.
    since_progress_ = 0;
    best_violation_ = barred;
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
    return since_progress_ > 8 + state.variables() / 32 && state.largest() <= 256 * noise(state);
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

  /// False if it was interrupted.
  bool round(const Violations& state, double goal) {
    choose_size(state);
    const Index whole_size = std::clamp<Index>(1536, size_, most_size());
    const bool is_small = state.variables() <= 512;
    // A warm start may look nearly done when it is not, so nothing is set aside before a step.
    if (!is_small && inner_.steps() > 0) {
      scores_.shrink([&](Index point) { return state.is_idle(point); });
    }
    const bool is_whole = state.variables() <= whole_size;
    load(is_whole ? state.all_variables() : state.working_set(members_, size_, rounds_++));
    if (control_.run.interrupted()) return false;

    // A working set that leaves violators out is worth solving only in part. So is a whole one,
    // until most of it has been set aside.
    Subproblem& sub = inner_.subproblem();
    const Eigen::VectorXd v = sub.v;
    if (!is_small) goal = std::max(goal, state.largest() / (is_whole ? 32 : 4));
    if (is_rough()) goal = std::max(goal, score_error());
    stalls_ += inner_.solve(goal, is_whole, problem_.is_convex && !is_rough(), step_limit_) ? 0 : 1;
    for (Index k = 0; k < sub.size; ++k) {
      const Index i = members_[k];
      dual_ +=
          (sub.beta[k] - beta_[i]) * ((v[k] + sub.v[k]) / 2 - state.biases()[problem_.group_of(i)]);
      score_terms_ += (std::abs(sub.beta[k]) - std::abs(beta_[i])) * term_sizes_[i];
      beta_[i] = sub.beta[k];
    }
    if (is_whole) {
      scores_.follow(beta_, points_, [&](Index k) { return target_[members_[k]] - sub.v[k]; });
    } else {
      const Index moved = scores_.follow(beta_, points_);
      inner_.add_credit(to_double(moved) * to_double(scores_.active().size()) * kernel_cost_);
    }
    return true;
  }

  /// Blocks that hold only part of the free variables undo each other's work. When the violation
  /// has not halved in several sweeps, the working set doubles, as far as `cache_bytes` allows.
  void choose_size(const Violations& state) {
    ++since_progress_;
    if (state.largest() < best_violation_ / 2) {
      best_violation_ = state.largest();
      since_progress_ = 0;
    }

    if (2 * state.free() > size_ && since_progress_ > 16 + 4 * state.variables() / size_ &&
        2 * size_ <= most_size()) {
      size_ *= 2;
      since_progress_ = 0;
    }
  }

  /// The kernel matrix of a working set, and its factor, must fit in what the cache leaves.
  Index most_size() const {
    return static_cast<Index>(std::clamp(std::sqrt(cache_.spare_bytes() / 16), 512.0, 4096.0));
  }

  void load(Indices members) {
    Subproblem& sub = inner_.subproblem();
    if (members != members_ || points_.empty()) {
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
  int failed_proofs_ = 0;   ///< Solutions that looked done, and failed the certificate.
  double float_error_ = 0;  ///< The error of a rough kernel value.
  int stalls_ = 0;          ///< Rounds in which pair steps were not enough.
  double overshoot_ = 0;
  double next_restore_ = 1e-3;
  Indices members_;  ///< The variables of the working set...
  Indices points_;   ///< ...and their points.
  Index size_ = std::min<Index>(1024, most_size());
  double best_violation_ = barred;
  Index rounds_ = 0;
  Index since_progress_ = 0;  ///< Rounds since the violation last halved.
};

inline Solution smo(const DualProblem& problem, const SolverControl& control, Start start) {
  std::optional<KernelCache> own;
  KernelCache& cache =
      start.cache != nullptr ? *start.cache : own.emplace(problem, control.cache_bytes);
  return Smo(problem, control, cache).solve(std::move(start));
}

}  // namespace plumbline::detail::svm
