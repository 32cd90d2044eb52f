#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/svm/kernel_cache.hpp"

namespace plumbline::detail {

/// K beta, kept up to date for the active points only. Points that are set aside remember the
/// coefficients of that moment, and catch up later in one pass over those that have changed. So
/// shrinking never costs more kernel values than it saves, even when it guesses wrong.
class LazyScores {
 public:
  LazyScores(const DualProblem& problem, const SolverControl& control, KernelCache& cache)
      : problem_(problem), control_(control), cache_(cache) {}

  /// Makes every point active, with these scores for these coefficients.
  void reset(Eigen::VectorXd coefficients, Eigen::VectorXd scores) {
    coefficients_ = std::move(coefficients);
    scores_ = std::move(scores);
    active_ = all_indices(scores_.size());
    groups_.clear();
  }

  const Eigen::VectorXd& values() const { return scores_; }
  const Indices& active() const { return active_; }
  bool is_complete() const { return groups_.empty(); }

  /// Each group keeps a copy of the coefficients, so their number is bounded.
  bool can_set_aside() const { return groups_.size() < 24; }

  void move_to(Eigen::VectorXd coefficients) {
    catch_up(active_, std::exchange(coefficients_, std::move(coefficients)));
  }

  /// The two lists ascend, and together they are the points that were active.
  void set_aside(Indices idle, Indices kept) {
    groups_.push_back({std::move(idle), coefficients_});
    active_ = std::move(kept);
  }

  void restore() {
    for (const Group& group : groups_) catch_up(group.points, group.coefficients);
    groups_.clear();
    active_ = all_indices(scores_.size());
  }

 private:
  struct Group {
    Indices points;
    Eigen::VectorXd coefficients;
  };

  void catch_up(const Indices& points, const Eigen::VectorXd& earlier) {
    Indices changed;
    for (Index k = 0; k < earlier.size(); ++k) {
      if (coefficients_[k] != earlier[k]) changed.push_back(k);
    }
    Eigen::VectorXd changes(changed.size());
    for (Index j = 0; j < changed.size(); ++j) {
      changes[j] = coefficients_[changed[j]] - earlier[changed[j]];
    }
    const Eigen::VectorXd sums = cache_.sums(problem_, control_, changed, changes, points);
    for (Index i = 0; i < points.size(); ++i) scores_[points[i]] += sums[i];
  }

  const DualProblem& problem_;
  const SolverControl& control_;
  KernelCache& cache_;
  Eigen::VectorXd coefficients_;
  Eigen::VectorXd scores_;
  Indices active_;
  List<Group> groups_;
};

}  // namespace plumbline::detail
