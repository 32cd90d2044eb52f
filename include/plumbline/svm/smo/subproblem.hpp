#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/core/control.hpp"
#include "plumbline/core/list.hpp"
#include "plumbline/linalg/norms.hpp"
#include "plumbline/simd/buffer.hpp"
#include "plumbline/svm/kernel/packed_points.hpp"
#include "plumbline/svm/smo/pair_steps.hpp"

namespace plumbline::detail::svm {

/// The dual problem in a few of its variables, with their kernel matrix in memory. Arrays are
/// padded with variables that are fixed at zero.
class Subproblem {
 public:
  Index size = 0;
  Index groups = 1;
  Eigen::VectorXd beta;
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
  Eigen::VectorXd v;  ///< The gradient, p - K beta, of the whole problem.
  Eigen::VectorXd diagonal;
  PackedPoints source;  ///< The point of each variable, unless every row is allotted.

  void resize(Index variables) {
    size = variables;
    stride_ = round_up(size, packing_granule);
    for (Eigen::VectorXd* array : {&beta, &lower, &upper, &v, &diagonal}) {
      *array = Eigen::VectorXd::Zero(round_up(size, scan_granule));
    }
    rows_ = List<double*>(size, nullptr);
    unused_ = memory_.reserve(size * stride_);
  }

  /// Room for row i, which the caller fills in now...
  double* allot(Index i) {
    std::fill(unused_ + size, unused_ + stride_, 0.0);
    return rows_[i] = std::exchange(unused_, unused_ + stride_);
  }

  /// ...while the others come from `source` when they are first used, as many never are.
  const double* row(Index i) {
    if (rows_[i] == nullptr) source.write_row(source[i], allot(i));
    return rows_[i];
  }

  Index group_of(Index i) const { return groups > 1 && upper[i] == 0 ? 1 : 0; }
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

 private:
  Index stride_ = 0;
  Buffer<double> memory_;
  double* unused_ = nullptr;
  List<double*> rows_;
};

/// How work on a subproblem ended.
struct Descent {
  Index steps = 0;
  bool reached = false;  ///< The violation is within the goal.
};

/// Second-order SMO: the variable that most wants to rise, with the partner that gains most. Both
/// are of one group, and the groups take turns.
inline Descent take_pair_steps(Isa isa, Subproblem& sub, double goal, Index most_steps,
                               const Control& control) {
  const Index padded = sub.v.size();
  Buffer<double> memory;  // The scans run on copies that start on cache lines.
  double* const v = memory.reserve((2 + 2 * sub.groups) * padded);
  double* const diagonal = std::copy_n(sub.v.data(), padded, v);
  double* const barriers = std::copy_n(sub.diagonal.data(), padded, diagonal);
  std::fill_n(barriers, 2 * sub.groups * padded, barred);
  const auto rise_barrier = [&](Index group) { return barriers + 2 * group * padded; };
  const auto fall_barrier = [&](Index group) { return rise_barrier(group) + padded; };
  const auto set_barriers = [&](Index i) {
    rise_barrier(sub.group_of(i))[i] = sub.can_rise(i) ? 0 : barred;
    fall_barrier(sub.group_of(i))[i] = sub.can_fall(i) ? 0 : barred;
  };
  for (Index i = 0; i < padded; ++i) set_barriers(i);
  const double flattest = std::max(epsilon * largest_magnitude(sub.diagonal), 1 / barred);

  Descent descent;
  Index group = 0;
  const auto highest = [&] {
    return update_and_find_highest(isa, padded, 0, diagonal, diagonal, rise_barrier(group), v);
  };
  Extreme top = highest();
  for (Index settled = 0;;) {
    const Index i = top.index;
    const double* const K_i = sub.row(i);
    const Extreme partner =
        find_partner(isa, padded, top, K_i, diagonal, flattest, fall_barrier(group), v);
    settled = partner.value <= goal || rise_barrier(group)[i] != 0 ? settled + 1 : 0;
    descent.reached = settled == sub.groups;
    if (descent.reached || descent.steps == most_steps) break;
    group = sub.groups - 1 - group;
    if (settled > 0) {
      top = highest();
      continue;
    }
    if (descent.steps % 256 == 255 && control.interrupted()) break;

    const Index j = partner.index;
    const double curvature = diagonal[i] + diagonal[j] - 2 * K_i[j];
    double t = std::min(sub.upper[i] - sub.beta[i], sub.beta[j] - sub.lower[j]);
    if (curvature * t > v[i] - v[j]) t = (v[i] - v[j]) / curvature;
    sub.move(i, t);
    sub.move(j, -t);
    set_barriers(i);
    set_barriers(j);
    top = update_and_find_highest(isa, padded, t, K_i, sub.row(j), rise_barrier(group), v);
    ++descent.steps;
  }
  std::copy_n(v, padded, sub.v.data());
  return descent;
}

}  // namespace plumbline::detail::svm
