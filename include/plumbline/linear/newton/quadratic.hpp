#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/linear/newton/hessian.hpp"

namespace plumbline::detail::linear {

/// A proximal Newton step. From the coefficients b of the Hessian's columns, within their bounds:
///
///     minimise  gradient . (x - b) + (x - b)' H (x - b) / 2 + sum_a lasso_a |x_a|.
///
/// Coordinate descent chooses a face, on which no coordinate is at a kink. The objective is
/// quadratic there, so one solve finds its optimum, unless a kink is in the way. Coordinates that
/// reach one stay exactly on it.
class ProximalStep {
 public:
  /// `gradient` is that of the losses. `accuracy` is for conjugate gradients.
  ProximalStep(Hessian& H, const Strength& strength, Eigen::VectorXd b,
               const Eigen::VectorXd& gradient, double accuracy)
      : H_(H), accuracy_(accuracy), x_(std::move(b)), pull_(x_.size()), penalties_(x_.size()) {
    const Problem& problem = H.columns().problem();
    H.columns().for_each([&](Index a, Index /*whole*/, Index j) {
      penalties_[a] = problem.penalty(j, strength);
      pull_[a] =
          -gradient[a] - std::exchange(penalties_[a].ridge, 0) * x_[a];  // H holds the ridge.
    });
    // Once the old face has settled, fewer coordinates seem to want to join it.
    if (H.is_stored()) settle();
    for (int round = 0; round < (H.is_stored() ? 100 : 2) && !H.is_interrupted(); ++round) {
      if ((H.is_stored() || round > 0) && gain_at_kinks() <= 1e-20 * decrease_) break;
      H.is_stored() ? descend_by_coordinates() : leave_kinks();
      settle();
    }
  }

  const Eigen::VectorXd& x() const { return x_; }

  /// What the model promises.
  double decrease() const { return decrease_; }

 private:
  /// Where coordinate a would go by itself.
  double minimizer(Index a) const {
    return penalties_[a].minimizer(pull_[a] + H_.diagonal(a) * x_[a], H_.diagonal(a));
  }

  bool would_leave_kink(Index a) const {
    return penalties_[a].is_kink(x_[a]) && penalties_[a].violation(x_[a], pull_[a]) != 0;
  }

  /// The part of the decrease that is linear in a move of coordinate a to `to`.
  double linear_gain(Index a, double to) const {
    const double lasso = penalties_[a].lasso;
    if (to * x_[a] < 0) return pull_[a] * (to - x_[a]) - lasso * (std::abs(to) - std::abs(x_[a]));
    return (pull_[a] - std::copysign(lasso, to + x_[a])) * (to - x_[a]);
  }

  double gain_at_kinks() const {
    double gain = 0;
    for (Index a = 0; a < x_.size(); ++a) {
      if (would_leave_kink(a)) gain += linear_gain(a, minimizer(a));
    }
    return gain;
  }

  void descend_by_coordinates() {
    for (Index a = 0; a < x_.size(); ++a) {
      if (!would_leave_kink(a)) continue;
      const double to = minimizer(a);
      const double change = to - x_[a];
      decrease_ += linear_gain(a, to) - H_.diagonal(a) * change * change / 2;
      H_.add_column(a, -change, pull_);
      x_[a] = to;
    }
  }

  struct Move {
    Eigen::VectorXd to;
    Eigen::VectorXd product;  ///< H (to - x)
    double linear = 0;
    double quadratic = 0;

    double gain() const { return linear - quadratic / 2; }
  };

  Move consider(Eigen::VectorXd to) const {
    const Eigen::VectorXd change = to - x_;
    Move move{std::move(to), H_.times(change)};
    for (Index a = 0; a < x_.size(); ++a) move.linear += linear_gain(a, move.to[a]);
    move.quadratic = change.dot(move.product);
    return move;
  }

  void take(Move move) {
    decrease_ += move.gain();
    pull_ -= move.product;
    x_ = std::move(move.to);
  }

  /// Without the columns of H, all move at once, as far as is best.
  void leave_kinks() {
    if (gain_at_kinks() <= 0) return;
    Move move = consider(
        tabulate(x_.size(), [&](Index a) { return would_leave_kink(a) ? minimizer(a) : x_[a]; }));
    const double length = move.linear / move.quadratic;
    if (length < 1) {
      move = {x_ + length * (move.to - x_), length * move.product, length * move.linear,
              length * length * move.quadratic};
    }
    take(std::move(move));
  }

  /// Each kink that is met takes a coordinate off the face, so this ends.
  void settle() {
    for (Index solves = H_.is_stored() ? x_.size() : 2; solves > 0; --solves) {
      if (settle_face() || H_.is_interrupted()) return;
    }
  }

  /// Moves toward the optimum of the face. False if a kink was in the way.
  bool settle_face() {
    Indices face;
    Eigen::VectorXd pull = Eigen::VectorXd::Zero(x_.size());
    for (Index a = 0; a < x_.size(); ++a) {
      if (penalties_[a].is_kink(x_[a])) continue;
      face.push_back(a);
      pull[a] = pull_[a] - std::copysign(penalties_[a].lasso, x_[a]);
    }
    const Eigen::VectorXd d = H_.solve(face, std::move(pull), accuracy_);
    if (!all_finite(d)) return true;
    const auto clipped = [&](double length) {
      return tabulate(x_.size(), [&](Index a) {
        return d[a] == 0 ? x_[a] : penalties_[a].piece(x_[a]).clamp(x_[a] + length * d[a]);
      });
    };
    Eigen::VectorXd whole = clipped(1);
    double reach = 1;
    Index first = -1;  // To meet its kink.
    Index stopped = 0;
    for (const Index a : face) {
      if (!penalties_[a].is_kink(whole[a])) continue;
      ++stopped;
      if ((whole[a] - x_[a]) / d[a] >= reach) continue;
      reach = (whole[a] - x_[a]) / d[a];
      first = a;
    }
    if (first < 0) {
      take(consider(std::move(whole)));
      return true;
    }

    // Going only that far is sure to gain. Going on, with each stopped at its kink, may gain more.
    Eigen::VectorXd to = clipped(reach);
    to[first] = whole[first];
    Move best = consider(std::move(to));
    double length = 1;
    const int trials = !H_.is_stored() ? 8 : stopped >= 4 ? 1 : 0;
    for (int trial = trials; trial > 0 && length > reach; --trial, length /= 3) {
      Move further = consider(clipped(length));
      if (further.gain() <= best.gain()) continue;
      best = std::move(further);
      break;
    }
    take(std::move(best));
    return false;
  }

  Hessian& H_;
  double accuracy_;
  Eigen::VectorXd x_;
  Eigen::VectorXd pull_;  ///< Minus the gradient of the smooth part, at x.
  List<ColumnPenalty> penalties_;
  double decrease_ = 0;
};

}  // namespace plumbline::detail::linear
