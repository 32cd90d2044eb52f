#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/compute/pair_steps.hpp"
#include "plumbline/svm/dual_problem.hpp"

namespace plumbline::detail {

/// The optimality conditions among the active variables, at one moment.
class Violations {
 public:
  Violations(const DualProblem& problem, const Eigen::VectorXd& target, const Eigen::VectorXd& beta,
             const Eigen::VectorXd& scores, const Indices& active_points)
      : problem_(problem), target_(target), beta_(beta), scores_(scores), active_(active_points) {
    for_each_variable([&](Index i) {
      if (can_rise(i)) highest_ = std::max(highest_, v(i));
      if (can_fall(i)) lowest_ = std::min(lowest_, v(i));
      free_ += can_rise(i) && can_fall(i) ? 1 : 0;
      ++variables_;
    });
  }

  /// The largest v that can rise less the smallest that can fall: at most 0 at the optimum.
  double largest() const { return highest_ - lowest_; }
  double bias() const { return highest_ == -barred ? lowest_ : (highest_ + lowest_) / 2; }
  Index free() const { return free_; }
  Index variables() const { return variables_; }

  /// Whether some multiplier is at the end of its interval that is not zero.
  bool has_saturated() const {
    for (Index i = 0; i < beta_.size(); ++i) {
      if (beta_[i] == problem_.lower[i] + problem_.upper[i]) return true;
    }
    return false;
  }

  /// primal - dual, were the idle points all satisfied, at the best of three biases.
  double gap() const {
    double best = barred;
    for (const double b : {bias(), lowest_, highest_}) {
      double gap = 0;
      for_each_variable([&](Index i) {
        const double r = v(i) - b;
        gap += r * ((r > 0 ? problem_.upper[i] : problem_.lower[i]) - beta_[i]);
      });
      best = std::min(best, gap);
    }
    return best;
  }

  /// Splits the active points into those that no step would move now, and the rest.
  std::pair<Indices, Indices> idle_and_busy() const {
    std::pair<Indices, Indices> split;
    for (const Index point : active_) {
      bool busy = false;
      for (Index i = point; i < beta_.size(); i += scores_.size()) {
        busy = busy || (can_rise(i) && v(i) >= lowest_) || (can_fall(i) && v(i) <= highest_);
      }
      (busy ? split.second : split.first).push_back(point);
    }
    return split;
  }

  /// Up to `size` variables, newest first: the worst violators on either side, and those of the
  /// `previous` set that are still free. Without those, successive sets would undo each other.
  Indices working_set(const Indices& previous, Index size) const {
    Indices chosen;
    if (variables_ <= size) {
      for_each_variable([&](Index i) { chosen.push_back(i); });
      return chosen;
    }
    List<char> is_chosen(beta_.size(), 0);
    Indices kept;
    for (const Index i : previous) {
      if (kept.size() == size / 2 || !can_rise(i) || !can_fall(i)) continue;
      kept.push_back(i);
      is_chosen[i] = 1;
    }
    const Index room = size - kept.size();
    const Ranking rising = rank(1, is_chosen, room);
    const Ranking falling = rank(-1, is_chosen, room);
    for (Index k = 0; k < room; ++k) {
      for (const Ranking* ranking : {&rising, &falling}) {
        if (k >= ranking->size() || chosen.size() == room) continue;
        const Index i = (*ranking)[k].second;
        if (std::exchange(is_chosen[i], 1) == 0) chosen.push_back(i);
      }
    }
    chosen.insert(chosen.end(), kept.begin(), kept.end());
    return chosen;
  }

 private:
  using Ranking = List<std::pair<double, Index>>;

  double v(Index i) const { return target_[i] - scores_[problem_.point_of(i)]; }
  bool can_rise(Index i) const { return beta_[i] < problem_.upper[i]; }
  bool can_fall(Index i) const { return beta_[i] > problem_.lower[i]; }

  template <class F>
  void for_each_variable(const F& f) const {
    for (Index first = 0; first < beta_.size(); first += scores_.size()) {
      for (const Index point : active_) f(first + point);
    }
  }

  /// The `count` variables that most want to move in `direction`, in that order.
  Ranking rank(double direction, const List<char>& excluded, Index count) const {
    Ranking ranking;
    for_each_variable([&](Index i) {
      if (excluded[i] == 0 && (direction > 0 ? can_rise(i) : can_fall(i))) {
        ranking.emplace_back(-direction * v(i), i);
      }
    });
    count = std::min(count, ranking.size());
    std::partial_sort(ranking.begin(), ranking.begin() + count, ranking.end());
    ranking.resize(count);
    return ranking;
  }

  const DualProblem& problem_;
  const Eigen::VectorXd& target_;
  const Eigen::VectorXd& beta_;
  const Eigen::VectorXd& scores_;
  const Indices& active_;
  double highest_ = -barred;
  double lowest_ = barred;
  Index free_ = 0;
  Index variables_ = 0;
};

}  // namespace plumbline::detail
