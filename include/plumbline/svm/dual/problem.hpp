#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "plumbline/core/list.hpp"
#include "plumbline/linalg/norms.hpp"
#include "plumbline/simd/dispatch.hpp"
#include "plumbline/svm/kernel/kernel_sums.hpp"

namespace plumbline::detail::svm {

/// A number for each group of a problem's variables. With one group, the second is not used.
class PerGroup {
 public:
  PerGroup() = default;
  PerGroup(double first, double second) : values_{first, second} {}

  double& operator[](Index group) { return values_[group]; }
  double operator[](Index group) const { return values_[group]; }
  double magnitude() const { return std::max(std::abs(values_[0]), std::abs(values_[1])); }

 private:
  Array<double, 2> values_ = {};
};

/// The one problem that every solver sees:
///
///     maximise  p'beta - beta'K beta / 2   with  lower <= beta <= upper,
///                                          and   sum(beta over g) = total_g  for each group g.
///
/// It is the dual of
///
///     minimise  |w|^2 / 2 + sum_g total_g bias_g + sum_i max(lower_i r_i, upper_i r_i),
///
/// where r_i = p_i - score_i - the bias of its group, and score_i = w . phi(x_i) = (K beta)_i. At
/// the optimum r_i <= 0 wherever beta_i can rise, and r_i >= 0 wherever it can fall.
///
/// One end of every interval is 0. There is a variable for each point; in regression there are
/// two, first all the positive ones and then all the negative ones. All are one group, or the
/// positive ones are the first and the negative ones the second. No solver is told which kind of
/// SVM this is: what it may assume of the targets is data too.
struct DualProblem {
  Kernel kernel = Kernel::linear();
  bool is_convex = true;  ///< The kernel is positive semidefinite.

  Index features = 0;
  List<Point> points;        ///< They belong to a TrainingSet, which must outlive the problem.
  Indices rows;              ///< The caller's row of each point, ascending.
  Eigen::VectorXd diagonal;  ///< K(x, x) for each point.
  Eigen::VectorXd centre;    ///< What was subtracted from the points of a linear kernel, or empty.
  ProductTable* table = nullptr;  ///< Shared with other problems, if there is one.

  Eigen::VectorXd target;  ///< p
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
  Index groups = 1;
  PerGroup totals;  ///< Two groups have opposite ones.

  double offset = 0;  ///< A common part of the targets. With sum(beta) = 0, it moves only biases.
  double spread = 1;  ///< Their scale: 0 if all are 0, which leaves the biases as the only scale.
  /// How far a solver may aim past each target, to its side, so that rounding costs no loss.
  double max_overshoot = std::numeric_limits<double>::max();
  bool may_stretch = true;  ///< Each target is its side, so a multiple of f widens every margin.

  Index variables() const { return target.size(); }
  Index point_of(Index i) const { return i < points.size() ? i : i - points.size(); }

  /// +1 if beta_i is never negative, and -1 if it is never positive.
  double side(Index i) const { return upper[i] > 0 ? 1 : -1; }
  double width(Index i) const { return upper[i] - lower[i]; }
  double bound(Index i) const { return upper[i] + lower[i]; }  ///< The end that is not 0.

  Index group_of(Index i) const { return groups > 1 && upper[i] == 0 ? 1 : 0; }
  double total() const { return totals[0] + totals[1]; }

  /// How far a group's equality is from holding.
  double excess(const Eigen::VectorXd& beta, Index group) const {
    if (groups == 1) return beta.sum() - totals[0];
    double sum = 0;
    for (Index i = 0; i < beta.size(); ++i) sum += group_of(i) == group ? beta[i] : 0;
    return sum - totals[group];
  }

  /// The biases of two groups are that of f, plus and minus the half-width of a tube around it.
  double tube_of(const PerGroup& biases) const {
    return groups == 1 ? 0 : (biases[0] - biases[1]) / 2;
  }
  double bias_of(const PerGroup& biases) const { return biases[0] - tube_of(biases); }

  /// sum_g total_g bias_g
  double bias_term(const PerGroup& biases) const {
    return totals[0] * (groups == 1 ? biases[0] : biases[0] - biases[1]);
  }

  /// Without targets, scaling the bounds scales the whole solution.
  bool is_homogeneous() const { return spread == 0; }

  /// Whether the tube of two groups is a margin between them, by which a model divides f.
  bool has_margin() const { return groups > 1 && is_homogeneous(); }

  /// What the KKT residual is measured in.
  double unit(const PerGroup& biases) const {
    return is_homogeneous() ? std::abs(groups == 1 ? biases[0] : tube_of(biases)) : spread;
  }

  double mean_diagonal() const { return diagonal.sum() / to_double(diagonal.size()); }

  /// The coefficient of each point in f: the sum of its variables.
  Eigen::VectorXd coefficients(const Eigen::VectorXd& beta) const {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(points.size());
    for (Index i = 0; i < variables(); ++i) sums[point_of(i)] += beta[i];
    return sums;
  }

  /// The inverse of `coefficients`, with at most one variable of a point away from zero. Where that
  /// falls short of two groups' totals, points make it up in order, with equal parts of both.
  Eigen::VectorXd multipliers(const Eigen::VectorXd& coefficients) const {
    const Index n = points.size();
    if (variables() == n) return coefficients;
    Eigen::VectorXd beta = tabulate(variables(), [&](Index i) {
      return side(i) * coefficients[point_of(i)] > 0 ? coefficients[point_of(i)] : 0;
    });
    double lack = groups == 1 ? 0 : -excess(beta, 0);
    for (Index k = 0; k < n && lack > 1e-11 * totals[0]; ++k) {
      const double part = std::clamp(upper[k] - std::abs(coefficients[k]), 0.0, lack);
      beta[k] = std::min(beta[k] + part, upper[k]);
      beta[n + k] = std::max(beta[n + k] - part, lower[n + k]);
      lack -= part;
    }
    return beta;
  }

  /// The way to the kernel values of the points.
  KernelPass pass(int threads, const Control& run = {},
                  Precision precision = Precision::exact) const {
    return {kernel, features, threads, run, precision, table};
  }

  /// For the linear kernel.
  Eigen::VectorXd w_of(const Eigen::VectorXd& beta) const {
    return combine(features, points, coefficients(beta));
  }

  /// v = p - scores: the gradient of the dual objective, and the bias that each variable asks for.
  Eigen::VectorXd gradient(const Eigen::VectorXd& scores) const {
    return tabulate(variables(), [&](Index i) { return target[i] - scores[point_of(i)]; });
  }
};

/// Variables with the keys that order them. One type serves every sort and selection, since each
/// other one would lengthen every user's compile.
using Ranking = List<std::pair<double, Index>>;

inline double l1_norm(const Eigen::VectorXd& x) {
  double sum = 0;
  for (Index i = 0; i < x.size(); ++i) sum += std::abs(x[i]);
  return sum;
}

/// The feasible multipliers that are reached from `beta` by clipping it to its box and mending the
/// sums: first by moving multipliers towards zero, then by filling them in order. From all zeros
/// this is the cold start.
inline Eigen::VectorXd made_feasible(const DualProblem& problem, Eigen::VectorXd beta) {
  for (Index i = 0; i < beta.size(); ++i) {
    beta[i] = std::clamp(beta[i], problem.lower[i], problem.upper[i]);
  }
  const double negligible = 64 * epsilon * l1_norm(beta);
  for (Index group = 0; group < problem.groups; ++group) {
    double excess = problem.excess(beta, group);
    for (const bool may_grow : {false, true}) {
      for (Index i = 0; i < beta.size() && std::abs(excess) > negligible; ++i) {
        if (problem.group_of(i) != group) continue;
        const double low = may_grow ? problem.lower[i] : std::min(beta[i], 0.0);
        const double high = may_grow ? problem.upper[i] : std::max(beta[i], 0.0);
        const double moved = std::clamp(beta[i] - excess, low, high);
        excess += moved - beta[i];
        beta[i] = moved;
      }
    }
  }
  return beta;
}

}  // namespace plumbline::detail::svm
