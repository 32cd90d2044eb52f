#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "plumbline/svm/linear/newton_system.hpp"

namespace plumbline::detail::svm {

/// Feasible multipliers near some whose sums are slightly off. The free ones take up the error,
/// each by its distance from a bound, so that those on a bound stay there if they can.
inline Eigen::VectorXd rebalanced(const DualProblem& problem, Eigen::VectorXd beta) {
  const auto room = [&](Index i) {
    return std::max(0.0, std::min(beta[i] - problem.lower[i], problem.upper[i] - beta[i]));
  };
  PerGroup fractions;
  for (Index i = 0; i < beta.size(); ++i) fractions[problem.group_of(i)] += room(i);
  for (Index group = 0; group < problem.groups; ++group) {
    const double excess = problem.excess(beta, group);
    fractions[group] = excess == 0 ? 0 : excess / std::max(fractions[group], std::abs(excess));
  }
  for (Index i = 0; i < beta.size(); ++i) beta[i] -= fractions[problem.group_of(i)] * room(i);
  return made_feasible(problem, std::move(beta));
}

/// Ranks candidates that are not proven.
inline double shortfall(const Candidate& candidate) {
  const Certificate& certificate = candidate.certificate;
  const double sum = std::abs(certificate.relative_gap) + certificate.kkt_residual;
  return is_finite(sum) ? sum : std::numeric_limits<double>::max();
}

/// A guess at which multipliers of a linear SVM are free: all others lie exactly on a bound.
struct Face {
  Eigen::VectorXd beta;
  Eigen::VectorXd w;
  PerGroup biases;
  Eigen::VectorXd D;  ///< For each point: how far its coefficient moves for a unit of r.
};

inline Indices free_variables(const DualProblem& problem, const Eigen::VectorXd& beta) {
  Indices free;
  for (Index i = 0; i < beta.size(); ++i) {
    if (beta[i] > problem.lower[i] && beta[i] < problem.upper[i]) free.push_back(i);
  }
  return free;
}

inline List<Point> points_of(const DualProblem& problem, const Indices& variables) {
  List<Point> points(variables.size());
  for (Index k = 0; k < points.size(); ++k)
    points[k] = problem.points[problem.point_of(variables[k])];
  return points;
}

/// The D of those of these variables that are in the second group. Empty if all share a group.
inline Eigen::VectorXd second_part(const DualProblem& problem, const Indices& variables,
                                   Eigen::VectorXd D) {
  Index first = 0;
  for (Index k = 0; k < D.size(); ++k) {
    if (problem.group_of(variables[k]) != 0) continue;
    D[k] = 0;
    ++first;
  }
  if (first == 0 || first == D.size()) D.resize(0);
  return D;
}

/// How far past its target a free variable aims. At a huge C the loss on mere rounding would
/// otherwise keep the gap open. Where f may be stretched, that is the better cure.
inline double overshoot_for(const DualProblem& problem, const Eigen::VectorXd& w) {
  if (problem.may_stretch || problem.max_overshoot == 0) return 0;
  const double noise = epsilon * largest_magnitude(problem.target) + linear_noise(problem, w);
  return std::min(16 * noise, problem.max_overshoot / 2);
}

/// Newton steps towards r = 0 on the free variables, w = X'beta and the totals. The weights
/// D are large but finite, so where many multipliers give one w, as with repeated rows, the steps
/// keep near those that they began with. False if the system could not be factored.
inline bool solve_on_face(const DualProblem& problem, const SolverControl& control,
                          const Indices& free, Face& face) {
  const Index count = free.size();
  Eigen::VectorXd beta(count);
  Eigen::VectorXd D(count);
  Eigen::VectorXd target(count);
  const double inside = overshoot_for(problem, face.w);
  for (Index k = 0; k < count; ++k) {
    beta[k] = std::exchange(face.beta[free[k]], 0);
    target[k] = problem.target[free[k]] + problem.side(free[k]) * inside;
    D[k] = face.D[problem.point_of(free[k])];
  }
  const Eigen::VectorXd of_bounded = problem.w_of(face.beta);
  const double total = problem.total() - face.beta.sum();
  const double second_excess = problem.groups > 1 ? problem.excess(face.beta, 1) : 0;
  if (count == 0) {
    face.w = of_bounded;
    return true;
  }
  NewtonSystem system(points_of(problem, free), problem.features, control);
  const bool factored = system.factor(D, second_part(problem, free, D));
  const auto group = [&](Index k) { return problem.group_of(free[k]); };
  for (int refinement = 0; factored && refinement < 6; ++refinement) {
    Eigen::VectorXd rhs = system.times(face.w);
    double excess = second_excess;
    for (Index k = 0; k < count; ++k) {
      rhs[k] = D[k] * (target[k] - face.biases[group(k)] - rhs[k]);
      if (group(k) == 1) excess += beta[k] + rhs[k];
    }
    const Eigen::VectorXd of_free =
        tabulate(face.w.size(), [&](Index j) { return face.w[j] - of_bounded[j]; });
    const ModelStep step = system.solve(beta, rhs, of_free, total, excess);
    for (Index k = 0; k < count; ++k) beta[k] += rhs[k] - D[k] * step.at(k, group(k));
    step.apply(1, face.w, face.biases);
  }
  for (Index k = 0; k < count; ++k) face.beta[free[k]] = beta[k];
  return factored;
}

/// Solves for the free multipliers. Those that leave their box are fixed at its edge, and the rest
/// solved for again. False if that does not settle: the guess was poor.
inline bool settle_face(const DualProblem& problem, const SolverControl& control, Face& face) {
  Indices free = free_variables(problem, face.beta);
  for (int round = 0; round < 6 && solve_on_face(problem, control, free, face); ++round) {
    for (const Index i : free) {
      face.beta[i] = std::clamp(face.beta[i], problem.lower[i], problem.upper[i]);
    }
    Indices inside = free_variables(problem, face.beta);
    if (inside.size() == free.size()) return all_finite(face.w);
    free = std::move(inside);
  }
  return false;
}

}  // namespace plumbline::detail::svm
