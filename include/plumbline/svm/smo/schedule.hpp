#pragma once

#include <algorithm>
#include <cmath>

#include "plumbline/svm/smo/kernel_cache.hpp"
#include "plumbline/svm/smo/working_set.hpp"

namespace plumbline::detail::svm {

/// The points that compete for a working set, and how far it is to be solved.
struct Shortlist {
  List<char> marks;      ///< 1 for each point that competes.
  Indices previous;      ///< The variables that keep their place while they are free.
  Index size = 0;        ///< Of the working set.
  double reduction = 4;  ///< Of its violation. A set that leaves violators out is not worth more.
};

/// Plans the working sets of a decomposition, from how its violation has been falling.
class Schedule {
 public:
  Schedule(const DualProblem& problem, const KernelCache& cache)
      : problem_(problem), cache_(cache) {}

  /// Rounds since the violation last halved.
  Index since_progress() const { return since_progress_; }

  void forget_progress() {
    since_progress_ = 0;
    best_violation_ = barred;
  }

  /// Blocks that hold only part of the free variables undo each other's work. When the violation
  /// has not halved in several sweeps, the working set doubles, as far as `cache_bytes` allows.
  void begin_round(const Violations& state) {
    ++since_progress_;
    if (state.largest() < best_violation_ / 2) {
      best_violation_ = state.largest();
      since_progress_ = 0;
    }
    if (2 * state.free() > size_ && since_progress_ > 16 + 4 * state.variables() / size_ &&
        2 * size_ <= most_size()) {
      size_ *= 2;
      since_progress_ = 0;
    }
  }

  /// What the dual gained from the latest set.
  void note_gain(double gain) { (is_local_ ? local_gain_ : sampled_gain_) = gain; }

  /// Members that do not move waste their rows, which matters where kernel values are costly.
  Index size(const Violations& state) const {
    return cache_.is_costly() ? std::clamp<Index>(2 * state.free(), 512, size_) : size_;
  }

  /// Whether one working set should hold all the active variables.
  bool takes_all(const Violations& state) const {
    const Index usual = size(state);
    return state.variables() <=
           std::clamp(std::min<Index>(3 * usual / 2, 1536), usual, most_size());
  }

  /// The worst pair always competes. The very worst of many lie close together, and a few steps
  /// satisfy them all, so the others are a sample, which changes with each round. It leaves out
  /// some points if that `is_to_overlap` the update of their scores.
  ///
  /// With far more free variables than a set holds, what converges slowly is the balance between
  /// close points, which a sample seldom brings together. Then a set is a neighbourhood instead, if
  /// the last one gained more than the last sample. In many dimensions it seldom does.
  Shortlist shortlist(const Violations& state, const Indices& previous, const KernelPass& pass,
                      bool is_to_overlap) {
    Shortlist list{List<char>(problem_.points.size(), 0), {}, size(state)};
    const Indices& active = state.points();
    is_local_ =
        state.free() > 2 * list.size && since_progress_ >= 3 && local_gain_ >= sampled_gain_;
    Index stride = std::max<Index>(active.size() / (3 * list.size), is_to_overlap ? 2 : 1);
    if (is_local_) {
      mark_neighbourhood(state, previous, pass, list);
      list.reduction = 16;
      stride = 4 * active.size() / list.size;
    } else {
      list.previous = previous;
    }
    for (Index k = rounds_++ % stride; k < active.size(); k += stride) list.marks[active[k]] = 1;
    for (const Index i : list.previous) {
      if (state.is_free(i)) list.marks[problem_.point_of(i)] = 1;
    }
    for (const Index i : state.extremes()) list.marks[problem_.point_of(i)] = 1;
    return list;
  }

 private:
  /// The kernel matrix of a working set, and its factor, must fit in what the cache leaves.
  Index most_size() const {
    return static_cast<Index>(std::clamp(std::sqrt(cache_.spare_bytes() / 16), 512.0, 4096.0));
  }

  /// Of the points that would move, those nearest to the worst one that the last set left out.
  void mark_neighbourhood(const Violations& state, const Indices& previous, const KernelPass& pass,
                          Shortlist& list) const {
    List<char> is_recent(problem_.points.size(), 0);
    for (const Index i : previous) is_recent[problem_.point_of(i)] = 1;
    Indices restless;
    Extreme centre{state.points()[0], -barred};
    for (const Index point : state.points()) {
      const double urge = state.urge(point);
      if (urge >= 0) restless.push_back(point);
      if (urge > centre.value && is_recent[point] == 0) centre = {point, urge};
    }
    Eigen::VectorXd K = Eigen::VectorXd::Zero(problem_.points.size());
    pass.add_sums(List<Point>(1, problem_.points[centre.index]),
                  tabulate(1, [](Index /*k*/) { return 1.0; }), {problem_.points, restless}, K);
    Ranking distances;
    for (const Index point : restless)
      distances.emplace_back(problem_.diagonal[point] - 2 * K[point], point);
    if (!all_finite(K)) return;
    const Index count = std::min(list.size, distances.size());
    std::nth_element(distances.begin(), distances.begin() + count, distances.end());
    for (Index k = 0; k < count; ++k) list.marks[distances[k].second] = 1;
  }

  const DualProblem& problem_;
  const KernelCache& cache_;
  Index size_ = std::min<Index>(1024, most_size());
  double best_violation_ = barred;
  bool is_local_ = false;
  double local_gain_ = barred;
  double sampled_gain_ = 0;
  Index rounds_ = 0;
  Index since_progress_ = 0;
};

}  // namespace plumbline::detail::svm
