#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "plumbline/compute/pair_steps.hpp"
#include "plumbline/compute/panel.hpp"
#include "plumbline/core/view.hpp"

namespace plumbline::detail {

/// The dual problem in a few of its variables, with their kernel matrix in memory. Arrays are
/// padded with variables that are fixed at zero.
struct Subproblem {
  Index size = 0;
  Strided<double> K;  ///< Rows are contiguous.
  Eigen::VectorXd beta;
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
  Eigen::VectorXd v;  ///< The gradient, p - K beta, of the whole problem.
  Buffer<double> memory;

  void resize(Index variables) {
    size = variables;
    const Index padded = round_up(size, scan_granule);
    K = {memory.reserve(size * padded), size, size, padded, 1};
    for (Index i = 0; i < size; ++i) std::fill_n(&K(i, 0) + size, padded - size, 0.0);
    for (Eigen::VectorXd* array : {&beta, &lower, &upper, &v}) array->setZero(padded);
  }

  bool can_rise(Index i) const { return beta[i] < upper[i]; }
  bool can_fall(Index i) const { return beta[i] > lower[i]; }
  bool is_free(Index i) const { return can_rise(i) && can_fall(i); }

  /// beta_i += change. Within rounding of a bound it lands exactly there, so that no row is left a
  /// support vector by a last bit.
  void move(Index i, double change) {
    const double bound = change > 0 ? upper[i] : lower[i];
    const double rounding = 4 * epsilon * std::max(std::abs(beta[i]), std::abs(change));
    const bool arrives = std::abs(change) + rounding >= std::abs(bound - beta[i]);
    beta[i] = arrives && change != 0 ? bound : beta[i] + change;
  }
};

/// How work on a subproblem ended.
struct Descent {
  Index steps = 0;
  bool reached = false;  ///< The violation is within the goal.
};

/// Second-order SMO: the variable that most wants to rise, with the partner that gains most.
inline Descent take_pair_steps(Isa isa, Subproblem& sub, double goal, Index most_steps) {
  const Index padded = sub.v.size();
  Eigen::VectorXd diagonal = Eigen::VectorXd::Zero(padded);
  Eigen::VectorXd rise_barrier(padded);
  Eigen::VectorXd fall_barrier(padded);
  const auto set_barriers = [&](Index i) {
    rise_barrier[i] = sub.can_rise(i) ? 0 : barred;
    fall_barrier[i] = sub.can_fall(i) ? 0 : barred;
  };
  for (Index i = 0; i < padded; ++i) set_barriers(i);
  for (Index i = 0; i < sub.size; ++i) diagonal[i] = sub.K(i, i);
  const double least_curvature = std::max(epsilon * diagonal.lpNorm<Eigen::Infinity>(), 1 / barred);
  double* const v = sub.v.data();

  return dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
    Index i = 0;
    Index j = 0;
    double t = 0;
    for (Index steps = 0;; ++steps) {
      const Extreme top = update_and_find_highest(set, padded, t, &sub.K(i, 0), &sub.K(j, 0),
                                                  rise_barrier.data(), v);
      i = top.index;
      if (!sub.can_rise(i)) return Descent{steps, true};
      const Extreme partner = find_partner(set, padded, top, &sub.K(i, 0), diagonal.data(),
                                           least_curvature, fall_barrier.data(), v);
      if (partner.value <= goal || steps == most_steps)
        return Descent{steps, partner.value <= goal};
      j = partner.index;
      const double curvature = diagonal[i] + diagonal[j] - 2 * sub.K(i, j);
      t = std::min(sub.upper[i] - sub.beta[i], sub.beta[j] - sub.lower[j]);
      if (curvature * t > v[i] - v[j]) t = (v[i] - v[j]) / curvature;
      sub.move(i, t);
      sub.move(j, -t);
      set_barriers(i);
      set_barriers(j);
    }
  });
}

}  // namespace plumbline::detail
