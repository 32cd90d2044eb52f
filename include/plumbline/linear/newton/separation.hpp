#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>

#include "plumbline/linear/newton/dual_point.hpp"

// There is no optimum if some direction of the unpenalised coefficients lowers the loss of a few
// rows for ever, and leaves the others as they are. An entry, one output of one row, is `open` if
// it can escape like that: toward the row's own label, or toward a mean of 0.

namespace plumbline::detail::linear {

/// f(entry, escape) for each open entry, with how far the `moves` of eta take it to its open side.
template <class F>
void for_each_open(const Problem& problem, const Eigen::VectorXd& moves, const F& f) {
  const Targets& targets = problem.targets();
  const Index m = problem.rows();
  for (Index i = 0; i < m; ++i) {
    if (targets.outputs == 1) {
      if (targets.open_side(i) != 0) f(i, targets.open_side(i) * moves[i]);
      continue;
    }
    const Index own = static_cast<Index>(targets.level[i]) * m + i;
    for (Index a = i; a < moves.size(); a += m) {
      if (a != own) f(a, moves[own] - moves[a]);
    }
  }
}

/// Looks for a direction along which only suspects move, and none of them backwards. It projects a
/// guess onto the null space of the entries that are held, and holds those that go the wrong way.
class SeparationSearch {
 public:
  /// `dual` has the Newton step of the coefficients in `reach`. Near an optimum that step is
  /// short, where a separated row always moves by about 1, until its curvature is lost in rounding.
  SeparationSearch(const Problem& problem, const Strength& strength, const Point& point,
                   const DualPoint& dual, Reach reach, const Control& control)
      : problem_(problem),
        H_(columns_where(problem, [&](Index j) { return problem.penalty(j, strength).is_zero(); }),
           &control),
        strength_(strength),
        face_(reached_face(columns(), strength, point.b, reach)) {
    if (dual.step.size() == 0) return;
    const Index m = problem.rows();
    const Eigen::VectorXd& weights = problem.targets().weights;
    const double root = problem.predictors().norm[problem.features()];
    const double vanishing = 1e-6 * std::clamp(point.curvature / (root * root), 1e-100, 1.0);
    held_ = tabulate(point.slopes.size(), [&](Index a) { return weights[a % m]; });
    const Eigen::VectorXd step = columns().gather(dual.step);
    for_each_open(problem, columns().times(step), [&](Index a, double escape) {
      longest_ = std::max(longest_, std::abs(escape));
      if (escape > 0.05 || std::abs(point.slopes[a]) < vanishing * held_[a]) held_[a] = 0;
    });
    problem.reduction().maximum(&longest_, 1);
    const Eigen::VectorXd b = columns().gather(point.b);
    direction_ = so_far_ = Eigen::VectorXd::Zero(b.size());
    for (const Index a : face_) {
      direction_[a] = b[a] + 30 * step[a];
      if (!meets_bound(a, b[a])) so_far_[a] = b[a];
    }
  }

  /// Whether the step is so short that the dual point is interior, and so an optimum exists.
  bool is_settled() const { return longest_ < 0.25; }

  /// The columns that a separating direction uses, if one is found.
  std::optional<Indices> find() {
    if (separates_completely(so_far_)) {
      direction_ = so_far_;
      return used_columns();
    }
    const double start = farthest_escape(columns().times(direction_));
    for (int round = 0; round < 32 && start > 0; ++round) {
      const Eigen::VectorXd moves = project_direction();
      const double farthest = farthest_escape(moves);
      if (farthest <= 1e-6 * start) return {};
      if (hold_backward(moves, 1e-9 * farthest) || fix_bounded()) continue;
      if (drift(moves) > 1e-9 * farthest) return {};
      prefer_own_columns(moves, 1e-6 * farthest);
      return used_columns();
    }
    return {};
  }

 private:
  const Columns& columns() const { return H_.columns(); }

  double maximum(double value) const {
    problem_.reduction().maximum(&value, 1);
    return value;
  }

  double farthest_escape(const Eigen::VectorXd& moves) const {
    double farthest = 0;
    for_each_open(problem_, moves, [&](Index a, double escape) {
      if (held_[a] == 0) farthest = std::max(farthest, escape);
    });
    return maximum(farthest);
  }

  /// Whether every row escapes, so that nothing need be held.
  bool separates_completely(const Eigen::VectorXd& direction) const {
    Index left = problem_.rows() * std::max<Index>(problem_.outputs() - 1, 1);
    for_each_open(problem_, columns().times(direction),
                  [&](Index /*a*/, double escape) { left -= escape > 1 ? 1 : 0; });
    return maximum(to_double(left)) == 0;
  }

  /// The largest move of an entry that is held.
  double drift(Eigen::VectorXd moves) const {
    times_curvature(held_, problem_.outputs(), moves);
    double largest = 0;
    for (Index a = 0; a < moves.size(); ++a) {
      if (held_[a] > 0) largest = std::max(largest, std::abs(moves[a]) / held_[a]);
    }
    return maximum(largest);
  }

  /// Returns the moves of the new direction.
  Eigen::VectorXd project_direction() {
    H_.form(held_, strength_, Precision::finest);
    for (int pass = 0; pass < 5; ++pass) {
      Eigen::VectorXd moves = columns().times(direction_);
      times_curvature(held_, problem_.outputs(), moves);
      const Eigen::VectorXd gradient = columns().transposed_times(moves);
      Eigen::VectorXd pull = Eigen::VectorXd::Zero(gradient.size());
      for (const Index a : face_) pull[a] = gradient[a];
      direction_ -= H_.solve(face_, std::move(pull), 1e-6);
    }
    return columns().times(direction_);
  }

  bool hold_backward(const Eigen::VectorXd& moves, double rounding) {
    double any = 0;
    for_each_open(problem_, moves, [&](Index a, double escape) {
      if (held_[a] > 0 || escape >= -rounding) return;
      held_[a] = problem_.targets().weights[a % problem_.rows()];
      any = 1;
    });
    return maximum(any) > 0;
  }

  /// Whether a coefficient that goes on this `way` would.
  bool meets_bound(Index a, double way) const {
    const Interval bounds = problem_.penalty(columns()[a / problem_.outputs()], strength_).bounds;
    return way != 0 && (way > 0 ? bounds.high < unbounded : bounds.low > -unbounded);
  }

  /// Takes the coefficients that would meet a bound off the face.
  bool fix_bounded() {
    const Index before = face_.size();
    const auto is_bounded = [&](Index a) {
      if (!meets_bound(a, direction_[a])) return false;
      direction_[a] = 0;
      return true;
    };
    face_.erase(std::remove_if(face_.begin(), face_.end(), is_bounded), face_.end());
    return face_.size() < before;
  }

  /// The direction may have parts that move no row at all, as where every level of a factor has a
  /// column. Those go, if the columns that only suspects have entries in can do its work.
  void prefer_own_columns(const Eigen::VectorXd& moves, double least) {
    Eigen::VectorXd own =
        tabulate(direction_.size(), [&](Index a) { return H_.is_flat(a) ? direction_[a] : 0; });
    Eigen::VectorXd needed = Eigen::VectorXd::Zero(moves.size());
    for_each_open(problem_, moves,
                  [&](Index a, double escape) { needed[a] = escape > least ? least : 0; });
    double falls_short = 0;
    for_each_open(problem_, columns().times(own), [&](Index a, double escape) {
      if (escape < needed[a]) falls_short = 1;
    });
    if (maximum(falls_short) == 0) direction_ = std::move(own);
  }

  /// Under complete separation almost any column can join in, so one that does it alone is named
  /// alone.
  Indices used_columns() const {
    const Index K = problem_.outputs();
    const Eigen::VectorXd parts = tabulate(columns().size(), [&](Index p) {
      return largest_magnitude(&direction_[p * K], K) * problem_.predictors().norm[columns()[p]];
    });
    const double largest = largest_magnitude(parts);
    Indices used;
    for (Index p = 0; p < parts.size(); ++p) {
      if (parts[p] <= 1e-6 * largest) continue;
      if (parts[p] == largest && K == 1 && separates_alone(p)) return Indices(1, columns()[p]);
      used.push_back(columns()[p]);
    }
    return used;
  }

  /// Whether a threshold on column p, which the intercept supplies, puts each row on its open side.
  bool separates_alone(Index p) const {
    if (face_.front() != columns().size()) return false;
    Eigen::VectorXd alone = Eigen::VectorXd::Zero(direction_.size());
    alone[p] = direction_[p];
    const Eigen::VectorXd moves = columns().slopes_times(alone);
    double highest_below = -unbounded;
    double lowest_above = unbounded;
    for (Index i = 0; i < moves.size(); ++i) {
      const double side = problem_.targets().open_side(i);
      if (side <= 0) highest_below = std::max(highest_below, moves[i]);
      if (side >= 0) lowest_above = std::min(lowest_above, moves[i]);
    }
    return maximum(highest_below) < -maximum(-lowest_above);
  }

  const Problem& problem_;
  Hessian H_;
  Strength strength_;
  Indices face_;
  Eigen::VectorXd held_;  ///< The weight of each entry, or 0 for a suspect.
  Eigen::VectorXd direction_;
  Eigen::VectorXd so_far_;  ///< The coefficients, but for those that head for a bound.
  double longest_ = 0;
};

}  // namespace plumbline::detail::linear
