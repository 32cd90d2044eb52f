#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "plumbline/svm/dual/polish.hpp"
#include "plumbline/svm/linear/face.hpp"

namespace plumbline::detail::svm {

/// The proximal point method for the linear kernel, from any solution. Each round maximises the
/// dual less |beta - centre|^2 / (2 D), and makes the result the centre. At that maximum
///
///     beta = clip(centre + D r),   w = X'beta,   each group has its total,
///
/// which says that the gradient of a convex, piecewise quadratic function of the model is zero.
/// Newton's method finds that point, and its matrix holds only the free variables. D grows from
/// round to round, so a multiplier reaches any C in a few of them.
class ProximalNewton {
 public:
  ProximalNewton(const DualProblem& problem, const SolverControl& control, Solution start)
      : problem_(problem),
        control_(control),
        centre_(start.beta),
        beta_(start.beta),
        w_(start.w),
        biases_(start.biases),
        best_(std::move(start)) {}

  Solution solve() {
    // At first the worst violator moves by about the largest multiplier.
    const double tiny = std::numeric_limits<double>::min();
    const double start = best_.certificate.kkt_residual * problem_.unit(biases_);
    D_ = largest_magnitude(centre_) / std::max(start, tiny);
    double least = std::numeric_limits<double>::max();
    for (int idle = 0;;) {
      // Beyond this, the rounding in r would throw free multipliers across their boxes.
      const double unit = std::max(problem_.unit(biases_), tiny);
      const double most = 1e8 * largest_magnitude(centre_) / unit;
      const bool is_capped = D_ >= most;
      D_ = std::min(D_, most);
      std::optional<Status> end = run_round();
      const double violation = largest_magnitude(moved()) / D_;
      idle = violation < least / 2 || !is_capped ? 0 : idle + 1;
      least = std::min(least, violation);
      if (!end && (idle == 4 || !is_finite(violation))) end = Status::precision_limit;
      if (end || violation <= control_.tolerance * unit) try_solution();
      if (end || best_.proven) {
        const Index steps = best_.iterations + steps_;
        Solution solution(std::move(best_), end.value_or(Status::precision_limit),
                          Solver::coordinate_descent, steps);
        solution.direct_steps = steps_;
        return solution;
      }
      centre_ = beta_;
      D_ *= growth;
    }
  }

 private:
  static constexpr Index most_steps = 1000;
  static constexpr double growth = 5;

  double clipped(Index i, double value) const {
    return std::clamp(value, problem_.lower[i], problem_.upper[i]);
  }

  Eigen::VectorXd moved() const {
    return tabulate(beta_.size(), [&](Index i) { return beta_[i] - centre_[i]; });
  }

  /// Newton steps, until what is left of the round is small beside the move that it makes.
  std::optional<Status> run_round() {
    overshoot_ = overshoot_for(problem_, w_);
    follow_model();
    for (int count = 0; count < 50; ++count) {
      const Index done = best_.iterations;
      if (const auto end = control_.limit(done + steps_, done + most_steps)) return end;
      const Indices free = free_or_nearest();
      NewtonSystem system(points_of(problem_, free), problem_.features, control_);
      if (!system.has_room()) return Status::iteration_limit;
      const Eigen::VectorXd D = tabulate(free.size(), [&](Index /*k*/) { return D_; });
      if (!system.factor(D, second_part(problem_, free, D))) {
        return control_.run.interruption().value_or(Status::precision_limit);
      }
      const double decrement = step(system, free.size());
      ++steps_;
      follow_model();
      if (control_.progress && !observe()) return Status::stopped;
      if (std::sqrt(decrement * D_) <= safe_norm(moved()) / 10) break;
    }
    return {};
  }

  void follow_model() {
    v_ = problem_.gradient(linear_sums(problem_.points, w_, control_.threads));
    wanted_ = tabulate(v_.size(), [&](Index i) {
      const double r = v_[i] - biases_[problem_.group_of(i)];
      return centre_[i] + D_ * (r + problem_.side(i) * overshoot_);
    });
    beta_ = tabulate(v_.size(), [&](Index i) { return clipped(i, wanted_[i]); });
  }

  /// A group with no free variable would leave its bias without curvature.
  Indices free_or_nearest() const {
    Indices free = free_variables(problem_, beta_);
    for (Index group = 0; group < problem_.groups; ++group) {
      std::pair<double, Index> nearest{std::numeric_limits<double>::max(), -1};
      for (Index i = 0; i < beta_.size(); ++i) {
        if (problem_.group_of(i) != group) continue;
        const bool is_free = beta_[i] != 0 && beta_[i] != problem_.bound(i);
        nearest = std::min(nearest, {is_free ? -1 : std::abs(wanted_[i] - beta_[i]), i});
      }
      if (nearest.first >= 0 && nearest.second >= 0) free.push_back(nearest.second);
    }
    return free;
  }

  /// Moves the model to the lowest point along Newton's direction. Returns the rate at which the
  /// function fell at first: twice what a quadratic would have gained.
  double step(const NewtonSystem& system, Index free) {
    Eigen::VectorXd gradient = problem_.w_of(beta_);
    for (Index j = 0; j < w_.size(); ++j) gradient[j] = w_[j] - gradient[j];
    const double second = problem_.groups > 1 ? problem_.excess(beta_, 1) : 0;
    const double excess = problem_.excess(beta_, 0) + second;
    const Eigen::VectorXd none = Eigen::VectorXd::Zero(free);
    ModelStep step = system.solve(none, none, gradient, -excess, second);
    const double decrement = excess * step.bias + second * step.split - gradient.dot(step.w);
    if (!is_finite(decrement) || decrement <= 0) return 0;
    step.f = linear_sums(problem_.points, step.w, control_.threads);
    for (double& f : step.f) f += step.bias;
    step.apply(best_length(step, decrement), w_, biases_);
    return decrement;
  }

  /// The slope along the step is piecewise linear, and rises. Newton's method in a bracket finds 0.
  double best_length(const ModelStep& step, double decrement) const {
    const double of_w = step.w.dot(step.w);
    double low = 0;
    double high = 0;  // Until the slope has been seen to be positive.
    double t = 1;
    for (int trial = 0; trial < 60; ++trial) {
      double slope = t * of_w - decrement;
      double curvature = of_w;
      for (Index i = 0; i < beta_.size(); ++i) {
        const double df = step.at(problem_.point_of(i), problem_.group_of(i));
        const double wanted = wanted_[i] - t * D_ * df;
        const double beta = clipped(i, wanted);
        slope += (beta_[i] - beta) * df;
        curvature += beta == wanted ? D_ * df * df : 0;
      }
      if (std::abs(slope) <= decrement / 100) return t;
      (slope < 0 ? low : high) = t;
      const double next = curvature > 0 ? t - slope / curvature : low;
      if (high == 0) {
        t = next > low ? std::min(next, 16 * t) : 16 * t;
      } else {
        t = next > low && next < high ? next : (low + high) / 2;
      }
    }
    return high == 0 ? 0 : low;
  }

  /// D multiplies the rounding in r, which large features then show in X'beta. A solve on the face
  /// has beta as an unknown of its own, and removes that.
  void try_solution() {
    keep_if_better(beta_, w_);
    if (best_.proven ||
        control_.limit(best_.iterations + steps_, std::numeric_limits<Index>::max()))
      return;
    const Indices free = free_variables(problem_, beta_);
    if (!NewtonSystem(points_of(problem_, free), problem_.features, control_).has_room()) return;
    Face face{beta_, w_, biases_,
              tabulate(problem_.points.size(), [&](Index /*k*/) { return D_; })};
    if (settle_face(problem_, control_, face)) keep_if_better(face.beta, face.w);
  }

  void keep_if_better(const Eigen::VectorXd& beta, const Eigen::VectorXd& w) {
    Candidate candidate =
        polish(problem_, rebalanced(problem_, beta), control_.tolerance, control_.threads, w);
    if (candidate.proven || shortfall(candidate) < shortfall(best_)) {
      static_cast<Candidate&>(best_) = std::move(candidate);
    }
  }

  bool observe() const {
    return control_.report(progress_of(problem_, best_.iterations + steps_, beta_, v_, biases_));
  }

  const DualProblem& problem_;
  const SolverControl& control_;
  Eigen::VectorXd centre_;
  Eigen::VectorXd beta_;
  Eigen::VectorXd wanted_;  ///< centre + D r
  Eigen::VectorXd v_;
  Eigen::VectorXd w_;
  PerGroup biases_;
  Solution best_;  ///< Its steps are those that came before.
  double D_ = 1;
  double overshoot_ = 0;
  Index steps_ = 0;
};

}  // namespace plumbline::detail::svm
