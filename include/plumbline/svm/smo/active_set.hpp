#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/core/control.hpp"
#include "plumbline/core/list.hpp"
#include "plumbline/linalg/factor/cholesky_update.hpp"
#include "plumbline/svm/dual/problem.hpp"
#include "plumbline/svm/smo/subproblem.hpp"

namespace plumbline::detail::svm {

/// An active-set Newton method, for subproblems so ill-conditioned that SMO crawls. It solves for
/// all free multipliers at once, so that their v become equal in each group. One that meets its
/// bound on the way leaves the basis; after a full step the worst violator joins.
///
/// The factor is that of H = K + s 11', with a 1 for each group and a slightly raised diagonal.
/// Steps sum to zero, so s changes nothing, but it makes H definite whenever the step is unique.
/// When it is not, as with duplicate rows, the step runs along the flat direction to a bound, and
/// the basis gets smaller.
class ActiveSet {
 public:
  ActiveSet(const Executor& executor, Subproblem& sub) : executor_(executor), sub_(sub) {}

  /// What the first factorisation and one step cost, in multiply-adds from the cache.
  static double setup_cost(Index free) { return std::pow(to_double(free), 3) / 24; }
  static double step_cost(Index free, Index size) {
    return to_double(free + 8) * to_double(3 * free + size + 200);
  }

  double work() const { return work_; }

  /// Returns the steps that it took.
  Index run(double goal, Index most_steps, double most_work, const Control& control) {
    if (!factor_free_variables()) return 0;
    Index steps = 0;
    bool is_stationary = !can_move();
    for (Index idle = 0; steps < most_steps && work_ < most_work;) {
      if (is_stationary) {
        const Index entering = worst_violator(goal);
        if (entering < 0) break;
        if (std::find(basis_.begin(), basis_.end(), entering) == basis_.end()) enter(entering);
        if (!can_move()) continue;
      }
      const double gain = step();
      ++steps;
      work_ += step_cost(basis_.size(), sub_.size);
      is_stationary = !drop_bounded() || !can_move();
      idle = gain > 0 ? 0 : idle + 1;
      if (idle > 8 || control.interrupted()) break;
    }
    return steps;
  }

 private:
  double entry(Index i, Index j) const {
    return sub_.row(i)[j] + (sub_.group_of(i) == sub_.group_of(j) ? shift_ : 0);
  }

  /// Whether the basis has two variables of one group.
  bool can_move() const {
    return basis_.size() > 2 ||
           (basis_.size() == 2 && sub_.group_of(basis_[0]) == sub_.group_of(basis_[1]));
  }

  /// The group's first variable in the basis, whose v stands for its bias; or -1.
  Index leader(Index group) const {
    for (const Index i : basis_) {
      if (sub_.group_of(i) == group) return i;
    }
    return -1;
  }

  bool factor_free_variables() {
    Ranking diagonal(sub_.size);
    for (Index i = 0; i < sub_.size; ++i) {
      if (sub_.is_free(i)) basis_.push_back(i);
      diagonal[i] = {sub_.diagonal[i], i};
    }
    const auto median = diagonal.begin() + sub_.size / 2;
    std::nth_element(diagonal.begin(), median, diagonal.end());
    shift_ = median->first > 0 ? median->first : 1;
    const Strided<double> H = factor_.reset(basis_.size(), sub_.size);
    const auto fill = [&] {
      for (Index b = 0; b < H.cols; ++b) {
        for (Index a = 0; a < H.rows; ++a) H(a, b) = entry(basis_[b], basis_[a]);
      }
      work_ += setup_cost(H.rows);
    };
    ridge_ = raised_cholesky(executor_, H, fill, {32 * epsilon, 1e-8}).value_or(0);
    return ridge_ > 0;
  }

  /// The variable furthest on the wrong side of the basis's v, or -1 if the goal is met.
  Index worst_violator(double goal) const {
    Index worst = -1;
    for (Index group = 0; group < sub_.groups; ++group) {
      Extreme highest{-1, -barred};
      Extreme lowest{-1, barred};
      for (Index i = 0; i < sub_.size; ++i) {
        if (sub_.group_of(i) != group) continue;
        if (sub_.can_rise(i) && sub_.v[i] > highest.value) highest = {i, sub_.v[i]};
        if (sub_.can_fall(i) && sub_.v[i] < lowest.value) lowest = {i, sub_.v[i]};
      }
      if (highest.value - lowest.value <= goal) continue;
      goal = highest.value - lowest.value;
      const double bias = leader(group) < 0 ? lowest.value : sub_.v[leader(group)];
      worst = highest.value - bias >= bias - lowest.value ? highest.index : lowest.index;
    }
    return worst;
  }

  void enter(Index i) {
    Eigen::VectorXd row = tabulate(basis_.size(), [&](Index a) { return entry(i, basis_[a]); });
    factor_.append(executor_.isa, row.data(), entry(i, i) * (1 + ridge_), entry(i, i) * ridge_);
    basis_.push_back(i);
  }

  /// d = H^-1 (v - biases), with the biases that make d sum to zero in each group.
  Eigen::VectorXd newton_direction(const Eigen::VectorXd& slope) const {
    Eigen::VectorXd d = slope;
    factor_.solve(executor_.isa, d.data());
    Array<Eigen::VectorXd, 2> ones;
    Array<Eigen::VectorXd, 2> response;  // To a group's bias, while the earlier one keeps its sum.
    const auto cancel_sum = [&](Index group, Eigen::VectorXd& x) {
      if (response[group].size() == 0) return;
      const double bias = ones[group].dot(x) / ones[group].dot(response[group]);
      add_multiple(executor_.isa, -bias, response[group].data(), x.data(), x.size());
    };
    for (Index group = 0; group < sub_.groups; ++group) {
      if (leader(group) < 0) continue;
      response[group] = ones[group] = tabulate(
          d.size(), [&](Index a) { return sub_.group_of(basis_[a]) == group ? 1.0 : 0.0; });
      factor_.solve(executor_.isa, response[group].data());
      if (group > 0) cancel_sum(0, response[group]);
      cancel_sum(group, d);
    }
    for (const Eigen::VectorXd& members : ones) {  // The largest entry takes up the rounding.
      if (members.size() == 0) continue;
      Extreme largest{0, -1};
      for (Index a = 0; a < d.size(); ++a) {
        if (members[a] != 0 && std::abs(d[a]) > largest.value) largest = {a, std::abs(d[a])};
      }
      d[largest.index] -= members.dot(d);
    }
    const double size = largest_magnitude(d);
    for (Index a = 0; a < d.size() && size != 0; ++a) d[a] /= size;
    return d;
  }

  /// The best point of the box along the Newton direction. Returns the length of the step.
  double step() {
    const Index count = basis_.size();
    const Array<Index, 2> leaders = {leader(0), leader(1)};
    const Eigen::VectorXd slope = tabulate(count, [&](Index a) {
      return sub_.v[basis_[a]] - sub_.v[leaders[sub_.group_of(basis_[a])]];
    });
    const Eigen::VectorXd d = newton_direction(slope);
    const double ascent = d.dot(slope);
    if (!is_finite(ascent) || ascent <= 0) return 0;

    Eigen::VectorXd Kd = Eigen::VectorXd::Zero(sub_.v.size());
    for (Index a = 0; a < count; ++a) {
      add_multiple(executor_.isa, d[a], sub_.row(basis_[a]), Kd.data(), Kd.size());
    }
    double curvature = 0;
    double t = barred;
    for (Index a = 0; a < count; ++a) {
      const Index i = basis_[a];
      const double room = d[a] > 0 ? sub_.upper[i] - sub_.beta[i] : sub_.beta[i] - sub_.lower[i];
      curvature += d[a] * Kd[i];
      if (t * std::abs(d[a]) > room) t = room / std::abs(d[a]);
    }
    if (curvature * t > ascent) t = ascent / curvature;
    for (Index a = 0; a < count; ++a) sub_.move(basis_[a], t * d[a]);
    add_multiple(executor_.isa, -t, Kd.data(), sub_.v.data(), Kd.size());
    return t;
  }

  bool drop_bounded() {
    const Index before = basis_.size();
    for (Index a = before - 1; a >= 0; --a) {
      if (sub_.is_free(basis_[a])) continue;
      factor_.remove(executor_.isa, a);
      basis_.erase(basis_.begin() + a);
    }
    return basis_.size() < before;
  }

  Executor executor_;
  Subproblem& sub_;
  Indices basis_;
  ChangingCholesky factor_;
  double shift_ = 1;
  double ridge_ = 0;
  double work_ = 0;
};

}  // namespace plumbline::detail::svm
