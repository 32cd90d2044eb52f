#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/svm/dual/problem.hpp"
#include "plumbline/svm/smo/pair_steps.hpp"

namespace plumbline::detail::svm {

/// The optimality conditions among the active variables, at one moment.
class Violations {
 public:
  Violations(const DualProblem& problem, const Eigen::VectorXd& target, const Eigen::VectorXd& beta,
             const Eigen::VectorXd& scores, const Indices& active_points, int threads = 1)
      : problem_(problem), target_(target), beta_(beta), scores_(scores), active_(active_points) {
    constexpr Index run = 4096;
    List<Scan> scans(ceil_div(active_.size(), run));
    for (Index group = 0; group < problem.groups; ++group) {
      parallel_for(scans.size(), threads_for(32 * to_double(variables()), threads),
                   [&](Index k, int /*worker*/) {
                     scans[k] = scan(group, k * run, std::min(active_.size(), (k + 1) * run));
                   });
      Extreme highest{-1, -barred};
      Extreme lowest{-1, barred};
      for (const Scan& part : scans) {
        if (part.highest.value > highest.value) highest = part.highest;
        if (part.lowest.value < lowest.value) lowest = part.lowest;
        free_ += part.free;
      }
      highest_[group] = highest;
      lowest_[group] = lowest;
      largest_ = std::max(largest_, highest.value - lowest.value);
      biases_[group] = highest.index < 0  ? lowest.value
                       : lowest.index < 0 ? highest.value
                                          : (highest.value + lowest.value) / 2;
    }
  }

  /// The largest v that can rise less the smallest that can fall, in the group where that is most:
  /// at most 0 at the optimum.
  double largest() const { return largest_; }
  const PerGroup& biases() const { return biases_; }
  Index free() const { return free_; }
  Index variables() const { return active_.size() * (beta_.size() / scores_.size()); }

  /// Whether some multiplier is at the end of its interval that is not zero.
  bool has_saturated() const {
    for (Index i = 0; i < beta_.size(); ++i) {
      if (beta_[i] == problem_.bound(i)) return true;
    }
    return false;
  }

  /// primal - dual, were the idle points all satisfied, at the best of three biases for each group.
  double gap() const {
    double sum = 0;
    for (Index group = 0; group < problem_.groups; ++group) {
      double best = barred;
      for (const double b : {biases_[group], lowest_[group].value, highest_[group].value}) {
        double gap = 0;
        for_each_variable(group, [&](Index i) {
          const double r = v(i) - b;
          gap += r * ((r > 0 ? problem_.upper[i] : problem_.lower[i]) - beta_[i]);
        });
        best = std::min(best, gap);
      }
      sum += best;
    }
    return sum;
  }

  /// Whether no step would move this point now. A group that is done keeps those that set its bias.
  bool is_idle(Index point) const {
    for (Index i = point; i < beta_.size(); i += scores_.size()) {
      const Extreme& highest = highest_[problem_.group_of(i)];
      const Extreme& lowest = lowest_[problem_.group_of(i)];
      if (can_rise(i) && v(i) >= std::min(lowest.value, highest.value)) return false;
      if (can_fall(i) && v(i) <= std::max(lowest.value, highest.value)) return false;
    }
    return true;
  }

  /// How far the point is from asking for the bias: 0 if it is free and does, and below 0 if its
  /// bounds hold it.
  double urge(Index point) const {
    double most = -barred;
    for (Index i = point; i < beta_.size(); i += scores_.size()) {
      const double r = v(i) - biases_[problem_.group_of(i)];
      most = std::max({most, can_rise(i) ? r : -barred, can_fall(i) ? -r : -barred});
    }
    return most;
  }

  /// The worst pair of each group.
  Indices extremes() const {
    Indices variables;
    for (Index group = 0; group < problem_.groups; ++group) {
      for (const Index i : {highest_[group].index, lowest_[group].index}) {
        if (i >= 0) variables.push_back(i);
      }
    }
    return variables;
  }

  const Indices& points() const { return active_; }
  bool is_free(Index i) const { return can_rise(i) && can_fall(i); }

  Indices all_variables() const {
    Indices all;
    for (Index group = 0; group < problem_.groups; ++group) {
      for_each_variable(group, [&](Index i) { all.push_back(i); });
    }
    return all;
  }

  /// Up to `size` variables, newest first: the worst violators on either side, and those of the
  /// `previous` set that are still free. Without those, successive sets would undo each other.
  Indices working_set(const Indices& previous, Index size) const {
    Indices chosen;
    List<char> is_chosen(beta_.size(), 0);
    Indices kept;
    for (const Index i : previous) {
      if (kept.size() == size / 2 || !is_free(i)) continue;
      kept.push_back(i);
      is_chosen[i] = 1;
    }
    const Index room = size - kept.size();
    const auto choose = [&](Index i) {
      if (chosen.size() < room && std::exchange(is_chosen[i], 1) == 0) chosen.push_back(i);
    };
    Array<Ranking, 4> rankings;
    for (const Index i : extremes()) choose(i);
    for (Index group = 0; group < problem_.groups; ++group) {
      rankings[2 * group] = rank(group, 1, is_chosen, room * 3 / 5);
      rankings[2 * group + 1] = rank(group, -1, is_chosen, room * 3 / 5);
    }
    for (Index k = 0; k < room; ++k) {
      for (const Ranking& ranking : rankings) {
        if (k < ranking.size()) choose(ranking[k].second);
      }
    }
    for (const Index i : kept) chosen.push_back(i);
    return chosen;
  }

 private:
  struct Scan {
    Extreme highest;
    Extreme lowest;
    Index free = 0;
  };

  double v(Index i) const { return target_[i] - scores_[problem_.point_of(i)]; }
  bool can_rise(Index i) const { return beta_[i] < problem_.upper[i]; }
  bool can_fall(Index i) const { return beta_[i] > problem_.lower[i]; }

  /// For the active points from `first` to `end`.
  template <class F>
  void for_each_variable(Index group, Index first, Index end, const F& f) const {
    const bool takes_all = problem_.groups == 1;
    for (Index offset = 0; offset < beta_.size(); offset += scores_.size()) {
      for (Index k = first; k < end; ++k) {
        if (takes_all || problem_.group_of(offset + active_[k]) == group) f(offset + active_[k]);
      }
    }
  }

  template <class F>
  void for_each_variable(Index group, const F& f) const {
    for_each_variable(group, 0, active_.size(), f);
  }

  Scan scan(Index group, Index first, Index end) const {
    Extreme highest{-1, -barred};
    Extreme lowest{-1, barred};
    Index free = 0;
    for_each_variable(group, first, end, [&](Index i) {
      const auto rises = static_cast<int>(can_rise(i));
      const auto falls = static_cast<int>(can_fall(i));
      if (const double rising = v(i) - (1 - rises) * barred; rising > highest.value) {
        highest = {i, rising};
      }
      if (const double falling = v(i) + (1 - falls) * barred; falling < lowest.value) {
        lowest = {i, falling};
      }
      free += rises * falls;
    });
    return {highest, lowest, free};
  }

  /// The `count` variables that most want to move in `direction`, in that order. The scan keeps
  /// those that beat a threshold, which tightens each time that twice too many have gathered.
  Ranking rank(Index group, double direction, const List<char>& excluded, Index count) const {
    const Eigen::VectorXd& bound = direction > 0 ? problem_.upper : problem_.lower;
    Ranking ranking(2 * count + 1);
    Index size = 0;
    double threshold = barred;
    const auto consider = [&](Index i) {
      const double key = -direction * v(i);
      ranking[size] = {key, i};
      size += Index{key < threshold} & Index{beta_[i] != bound[i]} & Index{excluded[i] == 0};
      if (size < 2 * count) return;
      std::nth_element(ranking.begin(), ranking.begin() + count, ranking.begin() + size);
      size = count;
      threshold = ranking[count].first;
    };
    for_each_variable(group, consider);
    std::sort(ranking.begin(), ranking.begin() + size);
    ranking.erase(ranking.begin() + std::min(count, size), ranking.end());
    return ranking;
  }

  const DualProblem& problem_;
  const Eigen::VectorXd& target_;
  const Eigen::VectorXd& beta_;
  const Eigen::VectorXd& scores_;
  const Indices& active_;
  Array<Extreme, 2> highest_;
  Array<Extreme, 2> lowest_;
  PerGroup biases_;
  double largest_ = -2 * barred;
  Index free_ = 0;
};

}  // namespace plumbline::detail::svm
