#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "plumbline/linear/newton/quadratic.hpp"
#include "plumbline/linear/newton/squared_sums.hpp"

namespace plumbline::detail::linear {

/// Takes proximal Newton steps on the Hessian's columns, and judges the Hessian by them. Each step
/// should promise far less than the one before. If an old Hessian falls short of that it is formed
/// again, and if a new one does, it is formed with more precision.
class Stepper {
 public:
  Stepper(const Problem& problem, Point start, const Control& control)
      : problem_(problem),
        H_(support_of(problem, start.b), &control),
        point_(std::move(start)),
        precision_(problem_.targets().is_piecewise_quadratic() ? Precision::fine
                                                               : Precision::rough) {
    follow_columns();
  }

  const Point& point() const { return point_; }
  /// Of the losses, on the Hessian's columns.
  const Eigen::VectorXd& gradient() const { return gradient_; }
  const Hessian& hessian() const { return H_; }
  Hessian& hessian() { return H_; }
  Index gram_matrices() const { return gram_matrices_; }

  // These count from the last change of the strength or the columns.
  Index steps() const { return steps_; }
  double promise() const { return promise_; }  ///< The decrease that the last step's model gave.
  Index stalls() const { return stalls_; }     ///< Steps that rounding kept from gaining.
  bool is_stuck() const { return stalls_ >= 5; }

  void restart(const Strength& strength) {
    if (strength.ridge != strength_.ridge || !strength.has_the_terms_of(strength_)) refresh();
    strength_ = strength;
    steps_ = stalls_ = 0;
    promise_ = unbounded;
  }

  /// For after the Hessian's columns have changed.
  void follow_columns() {
    gradient_ = H_.columns().transposed_times(point_.slopes);
    restart(strength_);
  }

  /// Takes its points from the sums, which must outlive that, or from the rows again if they are
  /// null.
  void use_sums(const SquaredSums* sums) {
    sums_ = sums;
    std::tie(point_, gradient_) = evaluate_at(point_.b);
  }
  const SquaredSums* sums() const { return sums_; }

  /// Has the next step form the Hessian again.
  void refresh() { is_outdated_ = true; }

  /// Gains far below `goal` count as none.
  void step(double goal) {
    const double primal = point_.objective(strength_);
    const Eigen::VectorXd b = H_.columns().gather(point_.b);
    const double accuracy = std::clamp(std::sqrt(std::min(promise_, primal) / primal), 1e-4, 0.1);
    bool is_fresh = problem_.targets().loss.kind() == Loss::Kind::squared;
    if (is_outdated_ || !H_.is_formed() || (!H_.is_stored() && !is_fresh)) is_fresh = form();
    std::optional<ProximalStep> proposal;
    proposal.emplace(H_, strength_, b, gradient_, accuracy);
    if (!is_fresh && proposal->decrease() > tolerated_rate(H_.shape()) * promise_) {
      is_fresh = form();
      proposal.emplace(H_, strength_, b, gradient_, accuracy);
    }
    const double promise = std::max(0.0, proposal->decrease());
    const bool is_slow = is_fresh && was_fresh_ && promise >= 0.25 * promise_;

    const double rounding = 64 * epsilon * primal + 2 * point_.error +
                            4 * epsilon * point_.size * std::sqrt(point_.squares);
    const Eigen::VectorXd old_gradient = gradient_;
    const auto [length, gain] = search(b, proposal->x(), primal + rounding, promise);
    // Along a direction that even the least damping swamps, each step is as short as the last.
    const bool crawls = precision_ == Precision::finest && H_.is_stored() &&
                        std::abs(promise - promise_) < 0.05 * promise;
    const bool is_held_back = is_slow && H_.damping_along(proposal->x() - b) > promise / 2;
    const bool has_slid = is_held_back && length == 1 && slide(b, proposal->x(), rounding);
    const bool is_idle = crawls || gain <= std::max(2 * rounding, 1e-3 * goal);
    if (length == 0 || (is_slow && is_idle && !has_slid)) ++stalls_;
    if (length == 0 || is_held_back || (is_slow && promise < 1e-4 * primal)) sharpen();
    if (length < 1) refresh();
    if (!is_outdated_ && promise > 1e-13 * primal && favours_updates(H_.shape()) &&
        H_.is_stored() && !has_slid && !problem_.screens() &&
        !problem_.targets().is_piecewise_quadratic()) {
      H_.learn(proposal->x() - b, gradient_ - old_gradient);
    }
    outlier_curvature_ = std::clamp(outlier_curvature_ * (length < 1 ? 10 : 0.1), 1e-9, 1.0);
    was_fresh_ = is_fresh;
    promise_ = promise;
    ++steps_;
  }

 private:
  std::pair<Point, Eigen::VectorXd> evaluate_at(Eigen::VectorXd b) const {
    if (sums_ != nullptr) return sums_->evaluate(std::move(b));
    Point point = evaluate(H_.columns(), std::move(b));
    Eigen::VectorXd gradient = H_.columns().transposed_times(point.slopes);
    return {std::move(point), std::move(gradient)};
  }

  bool form() {
    const bool is_huber = problem_.targets().loss.kind() == Loss::Kind::huber;
    insists_ |= H_.cg_iterations() - cg_at_form_ >= 1000;
    H_.form(is_huber ? softened_curvatures() : curvatures_at(problem_, point_), strength_,
            precision_, insists_);
    cg_at_form_ = H_.cg_iterations();
    gram_matrices_ += H_.is_stored() ? 1 : 0;
    is_outdated_ = false;
    return true;
  }

  void sharpen() {
    if (precision_ == Precision::finest && H_.is_stored()) return;
    precision_ = precision_ == Precision::rough ? Precision::fine : Precision::finest;
    refresh();
  }

  /// A Huber outlier has no curvature, so too few inliers would leave the step unbounded. It gets a
  /// part of the curvature delta / |r| that would bound its loss from above, and full steps shrink
  /// that part.
  Eigen::VectorXd softened_curvatures() const {
    const Targets& targets = problem_.targets();
    const Eigen::VectorXd eta = H_.columns().times(H_.columns().gather(point_.b));
    return tabulate(problem_.rows(), [&](Index i) {
      if (point_.curvatures[i] > 0) return point_.curvatures[i];
      return outlier_curvature_ * std::abs(point_.slopes[i] / (eta[i] - targets.origin[i]));
    });
  }

  /// Moves from b toward x, as far as keeps the objective below `ceiling` by a fair part of the
  /// promise. Returns the length of that move, which may be 0, and what it gained on the ceiling.
  std::pair<double, double> search(const Eigen::VectorXd& b, const Eigen::VectorXd& x,
                                   double ceiling, double promise) {
    // No objective is negative, so a promise far above the ceiling needs a step as much shorter.
    const double longest = promise > 100 * ceiling ? 100 * ceiling / promise : 1;
    for (double length = longest; promise > 0 && length > 1e-30 * longest;
         length *= length > 0.2 * longest ? 0.5 : 0.1) {
      Eigen::VectorXd whole = point_.b;
      H_.columns().for_each([&](Index own, Index a, Index j) {
        const double between = b[own] + length * (x[own] - b[own]);
        whole[a] = length == 1 ? x[own] : problem_.penalty(j, strength_).bounds.clamp(between);
      });
      if (length * largest_magnitude(x) > 1e150) continue;
      if (move_below(std::move(whole), ceiling - 0.01 * length * promise)) {
        return {length, ceiling - point_.objective(strength_)};
      }
    }
    return {0, 0};
  }

  /// With more coefficients off their kinks than the rows can tell apart, the objective is linear
  /// along some direction, and only damping ends the step from b to x. This goes on to the first
  /// kink, if that gains more than `rounding`.
  bool slide(const Eigen::VectorXd& b, const Eigen::VectorXd& x, double rounding) {
    const auto ahead = [&](Index own, Index j) {
      const ColumnPenalty penalty = problem_.penalty(j, strength_);
      if (penalty.is_kink(x[own]) || x[own] == b[own]) return x[own];
      return x[own] > b[own] ? penalty.piece(x[own]).high : penalty.piece(x[own]).low;
    };
    double reach = 1e12;
    Index first = -1;
    H_.columns().for_each([&](Index own, Index /*whole*/, Index j) {
      const double room = std::abs(ahead(own, j) - x[own]);
      if (room == 0 || room >= reach * std::abs(x[own] - b[own])) return;
      reach = room / std::abs(x[own] - b[own]);
      first = own;
    });
    if (first < 0) return false;
    Eigen::VectorXd whole = point_.b;
    H_.columns().for_each([&](Index own, Index a, Index j) {
      const double end = ahead(own, j);
      const Interval way{std::min(x[own], end), std::max(x[own], end)};
      whole[a] = own == first ? end : way.clamp(x[own] + reach * (x[own] - b[own]));
    });
    return move_below(std::move(whole), point_.objective(strength_) - rounding);
  }

  /// Moves to these coefficients, if their objective is no more than `ceiling`.
  bool move_below(Eigen::VectorXd b, double ceiling) {
    centre_classes(problem_, strength_, b);
    problem_.round_intercepts(b);
    auto [trial, gradient] = evaluate_at(std::move(b));
    if (trial.has_overflowed() || trial.objective(strength_) > ceiling) return false;
    point_ = std::move(trial);
    gradient_ = std::move(gradient);
    return true;
  }

  const Problem& problem_;
  Hessian H_;
  Point point_;
  Eigen::VectorXd gradient_;
  Strength strength_;
  const SquaredSums* sums_ = nullptr;

  Precision precision_;
  bool is_outdated_ = false;
  bool was_fresh_ = false;
  bool insists_ = false;  ///< On a Gram matrix, once conjugate gradients have proved slow.
  Index cg_at_form_ = 0;
  double outlier_curvature_ = 1;

  Index steps_ = 0;
  Index stalls_ = 0;
  double promise_ = unbounded;
  Index gram_matrices_ = 0;
};

}  // namespace plumbline::detail::linear
