#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/data/shuffle.hpp"
#include "plumbline/linalg/sparse/products.hpp"
#include "plumbline/svm/dual/polish.hpp"
#include "plumbline/svm/dual/warm_start.hpp"
#include "plumbline/svm/linear/proximal_newton.hpp"

namespace plumbline::detail::svm {

/// One multiplier at a time, for the linear kernel, with w = X'beta kept up to date. A group's
/// equality would forbid that, so it enters by the method of multipliers: with e = sum(beta) -
/// total, each step maximises
///
///     p'beta - |w|^2 / 2 - bias e - penalty e^2 / 2
///
/// and each sweep ends with bias += penalty e. A step of this solver is one sweep. Where sweeps
/// crawl, as at a large C, ProximalNewton goes on from where they are.
class CoordinateDescent {
 public:
  /// `most_work` is in multiply-adds of a scalar loop.
  CoordinateDescent(const DualProblem& problem, const SolverControl& control, double most_work)
      : problem_(problem), control_(control), most_work_(most_work) {}

  /// What a sweep over all variables costs.
  static double sweep_cost(const DualProblem& problem) {
    return to_double(problem.variables()) * (2 * mean_entries(problem.points) + step_overhead);
  }

  /// Unless the caller counts the sweeps, it may do the work of a few thousand whole ones.
  static double own_work_limit(const DualProblem& problem) {
    return 1e8 + 4000 * sweep_cost(problem);
  }

  Solution solve(Start start) {
    begin(std::move(start));
    for (double tightening = 1;;) {
      const std::optional<Status> end = descend(tightening * control_.tolerance);
      Candidate candidate =
          polish(problem_, rebalanced(problem_, beta_), control_.tolerance, control_.threads);
      const double unit = problem_.unit(candidate.biases);
      const bool is_at_floor = tightening * control_.tolerance * unit <= noise();
      if (end || candidate.proven || is_at_floor) {
        Solution solution(std::move(candidate), end.value_or(Status::precision_limit),
                          Solver::coordinate_descent, sweeps_);
        const bool is_stuck = solution.status == Status::precision_limit || is_slow_;
        if (solution.proven || !is_stuck || !newton_cost()) return solution;
        return ProximalNewton(problem_, control_, std::move(solution)).solve();
      }
      // The gap shrinks in proportion to the violation.
      const double gap = std::abs(candidate.certificate.relative_gap);
      tightening *= gap > 2 * control_.tolerance ? std::max(control_.tolerance / gap, 0.01) : 0.5;
    }
  }

 private:
  static constexpr double step_overhead = 24;
  static constexpr double over_relaxation = 1.3;

  void begin(Start start) {
    const bool is_warm = start.beta.size() > 0;
    beta_ = feasible_start(problem_, std::move(start)).beta;
    w_ = problem_.w_of(beta_);
    if (is_warm || problem_.totals[0] != 0 || problem_.offset != 0) {
      Eigen::VectorXd scores = linear_sums(problem_.points, w_, control_.threads);
      const double factor = is_warm ? stretch_along_ray(problem_, scores, beta_) : 1;
      w_ *= factor;
      scores *= factor;
      origins_ = best_biases(problem_, scores);
    }
    const double length = problem_.mean_diagonal();
    least_penalty_ = penalty_ = length > 0 ? length / 16 : 1;
    restore();
  }

  PerGroup biases() const { return {origins_[0] + biases_[0], origins_[1] + biases_[1]}; }

  /// What ProximalNewton is likely to cost from here. Empty if it has no room.
  std::optional<double> newton_cost() const {
    const NewtonSystem system(points_of(problem_, free_variables(problem_, beta_)),
                              problem_.features, control_);
    if (!system.has_room()) return {};
    return 1e7 + 100 * (system.factor_cost() + 3 * sweep_cost(problem_));
  }

  /// Violations below this are rounding.
  double noise() const {
    const double longest = std::sqrt(largest_magnitude(problem_.diagonal));
    return 16 * epsilon *
           (biases().magnitude() + longest * (safe_norm(w_) + longest * largest_magnitude(beta_)));
  }

  /// Sweeps until one over all variables finds no violation above the tolerance, or until a limit.
  std::optional<Status> descend(double tolerance) {
    const double full_sweep = sweep_cost(problem_);
    double floor = noise();
    for (double restored_at = work_;;) {
      if (const auto end = control_.limit(sweeps_, std::numeric_limits<Index>::max())) return end;
      if (is_slow_ || work_ > most_work_) return Status::iteration_limit;
      const bool is_whole = active_.size() == problem_.variables();
      const double violation = sweep();
      if (!is_finite(violation)) return Status::precision_limit;
      if (control_.progress && !observe()) return Status::stopped;
      const bool is_stationary = violation <= std::max(tolerance * problem_.unit(biases()), floor);
      if (is_stationary && is_whole) return {};
      // Shrinking can guess wrong, so the others get another look long before the end.
      if (is_stationary || work_ > restored_at + 16 * full_sweep) {
        restore();
        restored_at = work_;
        floor = noise();
      }
      if (work_ > std::min(next_review_, most_work_)) review();
    }
  }

  /// Sweeps give way once they have cost what Newton steps would, or all that they may.
  void review() {
    const std::optional<double> cost = newton_cost();
    is_slow_ = cost && work_ > std::min(*cost, own_work_limit(problem_));
    next_review_ = 1.25 * work_;
  }

  void restore() { active_ = all_indices(problem_.variables()); }

  /// Steps on the active variables in a random order, and drops those that press on their bound
  /// harder than any was pulled in the last sweep. Returns the largest violation that it met.
  double sweep() {
    shuffler_.shuffle(active_);
    const bool is_whole = active_.size() == problem_.variables();
    const PerGroup earlier = excess_;
    const auto [kept, violation] =
        dispatch(default_isa(), [&](auto set) PLUMBLINE_INLINED { return step_on_active(set); });
    active_.resize(kept);
    ++sweeps_;

    // Where no multiplier answers the bias, it has to move faster, as when C is tiny, or else
    // those that would answer have been dropped.
    bool lags = false;
    for (Index g = 0; g < problem_.groups; ++g) {
      biases_[g] += penalty_ * excess_[g];
      lags = lags || (excess_[g] * earlier[g] > earlier[g] * earlier[g] / 2 &&
                      std::abs(penalty_ * excess_[g]) > violation / 16);
    }
    const double bias_step = penalty_ * excess_.magnitude();
    if (!lags) penalty_ = std::max(penalty_ / 2, least_penalty_);
    if (lags && is_whole && bias_step < problem_.unit(biases())) penalty_ *= 2;
    if (lags) restore();
    return threshold_ = std::max(violation, bias_step);
  }

  template <class Set>
  PLUMBLINE_INLINE std::pair<Index, double> step_on_active(Set set) {
    double* const w = w_.data();
    double violation = 0;
    Index entries = 0;
    Index kept = 0;
    for (const Index i : active_) {
      const Point& x = problem_.points[problem_.point_of(i)];
      const Index g = problem_.group_of(i);
      const double r =
          problem_.target[i] - origins_[g] - (dot(set, x, w) + biases_[g] + penalty_ * excess_[g]);
      const double beta = beta_[i];
      const bool is_blocked = beta == (r > 0 ? problem_.upper[i] : problem_.lower[i]);
      entries += x.size;
      if (is_blocked && std::abs(r) > threshold_) continue;
      active_[kept++] = i;
      if (is_blocked) continue;
      violation = std::max(violation, std::abs(r));
      beta_[i] = std::clamp(beta + over_relaxation * r / (x.norm + penalty_), problem_.lower[i],
                            problem_.upper[i]);
      add_multiple(set, beta_[i] - beta, x, w);
      excess_[g] += beta_[i] - beta;
    }
    work_ += 2 * to_double(entries) + step_overhead * to_double(active_.size() + 4);
    return {kept, violation};
  }

  bool observe() const {
    const Eigen::VectorXd v = problem_.gradient(linear_sums(problem_.points, w_, control_.threads));
    return control_.report(progress_of(problem_, sweeps_, beta_, v, biases()));
  }

  const DualProblem& problem_;
  const SolverControl& control_;
  double most_work_;

  Eigen::VectorXd beta_;
  Eigen::VectorXd w_;
  PerGroup origins_;  ///< The first biases, kept apart in case the targets have a large offset.
  PerGroup biases_;
  PerGroup excess_;
  double penalty_ = 1;
  double least_penalty_ = 1;

  Indices active_;
  double threshold_ = std::numeric_limits<double>::max();
  Shuffler shuffler_{0};
  Index sweeps_ = 0;
  double work_ = 0;
  double next_review_ = 1e7 + 300 * sweep_cost(problem_);
  bool is_slow_ = false;
};

inline Solution coordinate_descent(const DualProblem& problem, const SolverControl& control,
                                   Start start) {
  const double most_work = control.max_iterations ? std::numeric_limits<double>::max()
                                                  : CoordinateDescent::own_work_limit(problem);
  return CoordinateDescent(problem, control, most_work).solve(std::move(start));
}

}  // namespace plumbline::detail::svm
