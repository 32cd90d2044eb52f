#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/svm/smo/kernel_cache.hpp"

namespace plumbline::detail::svm {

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
    activate_all();
  }

  /// Makes every point active, with scores from scratch.
  void recompute(const Eigen::VectorXd& beta) {
    const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(problem_.points.size());
    reset(zeros, zeros);
    follow(beta, active());
  }

  const Eigen::VectorXd& values() const { return scores_; }
  const Indices& active() const { return active_; }
  bool is_complete() const { return groups_.empty(); }

  /// The active points that have a 1 in `marks`, where the others have a 0.
  Indices active_among(const List<char>& marks) const {
    Indices marked(std::count(marks.begin(), marks.end(), 1) + 1);
    marked.resize(write_active(marks, 1, marked.data()));
    return marked;
  }

  /// Takes the coefficients of these points from beta, and updates the active scores. Returns how
  /// many had changed.
  Index follow(const Eigen::VectorXd& beta, const Indices& points) {
    const Changes changes = adopt(beta, points);
    add(changes, active_);
    return changes.points.size();
  }

  /// The same, for a cache without columns. The urgent points, of which some are active, come
  /// first, and `work` runs on their new scores while other threads update the rest.
  Index follow(const Eigen::VectorXd& beta, const Indices& points, const List<char>& is_urgent,
               FunctionRef<void(const Indices& urgent)> work) {
    const Changes changes = adopt(beta, points);
    const Indices urgent = active_among(is_urgent);
    order_.resize(active_.size() + 1);
    write_active(is_urgent, 0, std::copy(urgent.begin(), urgent.end(), order_.data()));
    order_.pop_back();
    const auto go_on = [&] { work(urgent); };
    const Sequel sequel{urgent.size(), go_on};
    add(changes, order_, &sequel);
    return changes.points.size();
  }

  /// The same, for a caller that has the new score of every active point already.
  template <class Score>
  void follow(const Eigen::VectorXd& beta, const Indices& points, const Score& score_at) {
    adopt(beta, points);
    for (Index k = 0; k < points.size(); ++k) scores_[points[k]] = score_at(k);
  }

  /// Sets the idle points aside if a sample shows that a fifth of them are. Each group keeps a copy
  /// of the coefficients, so their number is bounded.
  template <class IsIdle>
  void shrink(const IsIdle& is_idle) {
    constexpr Index sample = 256;
    Index idle = 0;
    for (Index k = 0; k < sample; ++k)
      idle += is_idle(active()[k * active().size() / sample]) ? 1 : 0;
    if (5 * idle < sample || groups_.size() == 24) return;
    groups_.push_back({{}, coefficients_});
    Indices busy;
    for (const Index point : active())
      (is_idle(point) ? groups_.back().points : busy).push_back(point);
    active_ = std::move(busy);
  }

  void restore() {
    for (Group& group : groups_) {
      Changes changes;
      for (Index k = 0; k < coefficients_.size(); ++k) {
        changes.add(k, coefficients_[k] - group.coefficients[k]);
      }
      add(changes, group.points);
    }
    activate_all();
  }

 private:
  struct Group {
    Indices points;
    Eigen::VectorXd coefficients;
  };

  struct Changes {
    Indices points;
    List<double> amounts;

    void add(Index point, double amount) {
      if (amount == 0) return;
      points.push_back(point);
      amounts.push_back(amount);
    }
  };

  /// Writes the active points with this mark, and perhaps one more. Returns their count.
  Index write_active(const List<char>& marks, char mark, Index* to) const {
    Index count = 0;
    for (const Index point : active_) {
      to[count] = point;
      count += marks[point] == mark ? 1 : 0;
    }
    return count;
  }

  void activate_all() {
    groups_.clear();
    active_ = all_indices(scores_.size());
  }

  Changes adopt(const Eigen::VectorXd& beta, const Indices& points) {
    Changes changes;
    for (const Index point : points) {
      double coefficient = 0;
      for (Index i = point; i < beta.size(); i += scores_.size()) coefficient += beta[i];
      changes.add(point, coefficient - std::exchange(coefficients_[point], coefficient));
    }
    return changes;
  }

  void add(const Changes& changes, const Indices& rows, const Sequel* sequel = nullptr) {
    cache_.add_sums(problem_, control_, changes.points, changes.amounts, rows, scores_, sequel);
  }

  const DualProblem& problem_;
  const SolverControl& control_;
  KernelCache& cache_;
  Eigen::VectorXd coefficients_;
  Eigen::VectorXd scores_;
  Indices active_;
  Indices order_;  ///< Of the active points in a pass. It is kept only for its memory.
  List<Group> groups_;
};

}  // namespace plumbline::detail::svm
