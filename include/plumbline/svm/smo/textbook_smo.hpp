#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "plumbline/svm/dual/interface.hpp"
#include "plumbline/svm/dual/polish.hpp"
#include "plumbline/svm/dual/warm_start.hpp"
#include "plumbline/svm/kernel/packed_points.hpp"

namespace plumbline::detail::svm {

/// Sequential minimal optimisation as it is taught. With beta_i = y_i alpha_i and
/// v_i = y_i - sum_j beta_j K_ij, the optimum is reached when no multiplier that can rise has a
/// larger v than one that can fall. Each step takes the pair that breaks this rule the most.
/// Where the variables come in groups, the rule holds within each.
class TextbookSmo {
 public:
  struct Pair {
    Index up = -1;
    Index down = -1;
    double highest = std::numeric_limits<double>::lowest();  ///< Of v, where beta can rise.
    double lowest = std::numeric_limits<double>::max();      ///< Of v, where beta can fall.

    double violation() const { return up < 0 || down < 0 ? 0 : highest - lowest; }
  };

  TextbookSmo(const DualProblem& problem, const Candidate& start)
      : problem_(problem),
        packed_(problem.kernel, problem.features, problem.points),
        beta_(start.beta),
        v_(problem.gradient(start.scores)),
        K_i_(round_up(problem.points.size(), packing_granule)),
        K_j_(K_i_.size()) {}

  Pair maximal_violating_pair(double tie) const {
    const Pair first = worst_pair_in(0, tie);
    const Pair second = problem_.groups > 1 ? worst_pair_in(1, tie) : first;
    return second.violation() > first.violation() ? second : first;
  }

  /// Along beta_i += t, beta_j -= t the dual gains t (v_i - v_j) - t^2 curvature / 2.
  void step(Index i, Index j) {
    packed_.write_row(problem_.points[point(i)], K_i_.data());
    packed_.write_row(problem_.points[point(j)], K_j_.data());
    const double curvature = K_i_[point(i)] + K_j_[point(j)] - 2 * K_i_[point(j)];
    const double room_i = problem_.upper[i] - beta_[i];
    const double room_j = beta_[j] - problem_.lower[j];

    double t = std::min(room_i, room_j);
    if (curvature > 0) t = std::min(t, (v_[i] - v_[j]) / curvature);

    beta_[i] = t == room_i ? problem_.upper[i] : beta_[i] + t;
    beta_[j] = t == room_j ? problem_.lower[j] : beta_[j] - t;
    for (Index k = 0; k < v_.size(); ++k) v_[k] -= t * (K_i_[point(k)] - K_j_[point(k)]);
  }

  PerGroup biases() const { return {bias(0), problem_.groups > 1 ? bias(1) : 0}; }

  const Eigen::VectorXd& beta() const { return beta_; }
  const Eigen::VectorXd& v() const { return v_; }

 private:
  /// A step leaves its two v equal but for rounding, which must not choose the path: values within
  /// `tie` of the extreme go to the lowest index.
  Pair worst_pair_in(Index group, double tie) const {
    Pair pair;
    for (Index k = 0; k < beta_.size(); ++k) {
      if (can_rise(k, group)) pair.highest = std::max(pair.highest, v_[k]);
      if (can_fall(k, group)) pair.lowest = std::min(pair.lowest, v_[k]);
    }
    for (Index k = beta_.size() - 1; k >= 0; --k) {
      if (can_rise(k, group) && v_[k] >= pair.highest - tie) pair.up = k;
      if (can_fall(k, group) && v_[k] <= pair.lowest + tie) pair.down = k;
    }
    return pair;
  }

  /// The mean of v over the free multipliers; with none, the midpoint of the feasible interval.
  double bias(Index group) const {
    double sum = 0;
    Index free = 0;
    for (Index k = 0; k < beta_.size(); ++k) {
      if (!can_rise(k, group) || !can_fall(k, group)) continue;
      sum += v_[k];
      ++free;
    }
    if (free > 0) return sum / to_double(free);
    const Pair pair = worst_pair_in(group, 0);
    if (pair.up < 0) return pair.lowest;
    return pair.down < 0 ? pair.highest : (pair.highest + pair.lowest) / 2;
  }

  bool can_rise(Index k, Index group) const {
    return beta_[k] < problem_.upper[k] && problem_.group_of(k) == group;
  }
  bool can_fall(Index k, Index group) const {
    return beta_[k] > problem_.lower[k] && problem_.group_of(k) == group;
  }
  Index point(Index k) const { return problem_.point_of(k); }

  const DualProblem& problem_;
  PackedPoints packed_;
  Eigen::VectorXd beta_;
  Eigen::VectorXd v_;
  Eigen::VectorXd K_i_;
  Eigen::VectorXd K_j_;
};

/// The iterate as it stands, with the textbook's bias. `from_data` is false for a cheap preview
/// from the solver's own v, which only decides whether to ask for the real certificate.
inline Candidate textbook_candidate(const DualProblem& problem, const SolverControl& control,
                                    const TextbookSmo& smo, bool from_data) {
  Candidate candidate = candidate_from(problem, smo.beta());
  candidate.biases = smo.biases();
  candidate.scores = from_data ? compute_scores(problem, candidate, control.threads)
                               : tabulate(problem.points.size(),
                                          [&](Index k) { return problem.target[k] - smo.v()[k]; });
  assess(problem, control.tolerance, candidate);
  return candidate;
}

inline bool observe_step(const DualProblem& problem, const SolverControl& control,
                         const TextbookSmo& smo, Index steps, const TextbookSmo::Pair& moved) {
  SvmProgress progress = progress_of(problem, steps, smo.beta(), smo.v(), smo.biases());
  progress.first_row = problem.rows[problem.point_of(moved.up)];
  progress.second_row = problem.rows[problem.point_of(moved.down)];
  progress.first_alpha = std::abs(smo.beta()[moved.up]);
  progress.second_alpha = std::abs(smo.beta()[moved.down]);
  return control.report(progress);
}

/// Ends at the first step where both the violation and the certificate are within the tolerance.
inline Solution textbook_smo(const DualProblem& problem, const SolverControl& control,
                             Start start) {
  Candidate first = candidate_from(problem, feasible_start(problem, std::move(start)).beta);
  first.scores = compute_scores(problem, first, control.threads);
  TextbookSmo smo(problem, first);
  const Index own_bound = std::max<Index>(1'000'000, 100 * problem.variables());
  TextbookSmo::Pair pair;
  int failed_proofs = 0;

  for (Index steps = 0;; ++steps) {
    const double unit = problem.unit(smo.biases());
    const double tie = 1e-12 * unit;
    const TextbookSmo::Pair moved = std::exchange(pair, smo.maximal_violating_pair(tie));
    const auto candidate = [&](bool from_data) {
      return textbook_candidate(problem, control, smo, from_data);
    };
    std::optional<Status> end = control.limit(steps, own_bound);
    if (pair.violation() <= 2 * tie) end = Status::precision_limit;
    if (steps > 0 && control.progress && !observe_step(problem, control, smo, steps, moved)) {
      end = Status::stopped;
    }
    if (end || (pair.violation() < control.tolerance * unit && candidate(false).proven)) {
      Candidate last = candidate(true);
      // If the data keep refusing what v promises, then rounding has carried v away from them.
      if (!end && (last.proven || ++failed_proofs == 10)) end = Status::precision_limit;
      if (end == Status::precision_limit && !last.proven) {  // Only the bias may be in the way.
        Candidate polished = polish(problem, last.beta, control.tolerance, control.threads);
        if (polished.proven) last = std::move(polished);
      }
      if (end) return {std::move(last), *end, Solver::textbook_smo, steps};
    }
    smo.step(pair.up, pair.down);
  }
}

}  // namespace plumbline::detail::svm
