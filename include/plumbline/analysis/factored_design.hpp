#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/analysis/matrix_tools.hpp"
#include "plumbline/core/list.hpp"
#include "plumbline/normal/column_scales.hpp"

namespace plumbline::detail::analysis {

/// A factored design matrix without its rows, and the dependencies among its columns. These are
/// standardised, z = (x - mean) / deviation, and the weights are scaled to a sum of 1, so that L L'
/// is the correlation matrix. To make one, set every column, `order`, `L` and `error`, and
/// `finish`.
struct FactoredDesign {
  /// Column j has the mean shift + offset, and moments that are `scale` times too large. A sparse
  /// column whose mean is within a deviation of 0 loses nothing by being left as it is.
  void set_column(Index j, double scale, double shift, double offset, double deviation,
                  bool constant, bool stored_sparse) {
    const double mean = pinned(shift + offset);
    const double from = stored_sparse && std::abs(mean) <= deviation ? 0 : mean;
    means[j] = mean / scale;
    origin[j] = from / scale;
    offsets[j] = constant ? 0 : (pinned(shift - from) + offset) / deviation;
    deviations[j] = (constant ? std::hypot(mean, deviation) : deviation) / scale;
    if (deviations[j] == 0) deviations[j] = 1;
  }

  void finish(const Executor& executor) {
    DenseMatrix T = diagonal_matrix(executor, parameters(), parameters(), 1);
    T.bottomRightCorner(rank(), rank()) = L.topRows(rank());
    for (Index k = 0; centred && k < rank(); ++k) T(1 + k, 0) = offsets[order[k]];
    set_triangle(executor, std::move(T));

    relations.resize(rank(), features() - rank());
    slack.resize(relations.cols());
    for_each_column(relations, 0, executor.threads, [&](Index d) { relate(d); });
  }

  void set_triangle(const Executor& executor, DenseMatrix T) {
    triangle = std::move(T);
    inverse = transposed_inverse(executor, strided(triangle));
    inflation = row_squares(inverse).tail(rank());
  }

  bool is_sparse() const { return gram_inverse.size() > 0; }
  Index features() const { return L.rows(); }
  Index rank() const { return L.cols(); }
  /// Independent columns, with the ones.
  Index parameters() const { return rank() + (centred ? 1 : 0); }
  /// Those of the k-th column in `order`.
  double mean(Index k) const { return means[order[k]]; }
  double deviation(Index k) const { return deviations[order[k]]; }

  /// The coordinates of the row x in a basis in which the design's columns are orthonormal. Its
  /// entry in the column of ones is `one`, here and below.
  Eigen::VectorXd coordinates(const double* x, double one = 1) const {
    Eigen::VectorXd a = Eigen::VectorXd::Constant(parameters(), one);
    for (Index k = 0; k < rank(); ++k)
      a.tail(rank())[k] = pinned(x[order[k]] - one * origin[order[k]]) / deviation(k);
    apply_lower(isa, Apply::inverse, strided(triangle), a.data());
    return a;
  }

  /// The coefficients, on the ones and the independent columns, of a vector with these coordinates.
  Eigen::VectorXd coefficients(Eigen::VectorXd a) const {
    apply_lower(isa, Apply::transposed_inverse, strided(triangle), a.data());
    return a;
  }

  /// By how much the row x breaks dependency d, in deviations; exactly 0 if by rounding alone.
  /// `length` is the norm of its coordinates.
  double violation(Index d, const double* x, double length, double one = 1) const {
    const auto standardised = [&](Index k) {
      return pinned(x[order[k]] - one * mean(k)) / deviation(k);
    };
    double excess = standardised(rank() + d);
    double size = 1 + std::abs(excess);
    for (Index k = 0; k < rank(); ++k) {
      const double term = relations(k, d) * standardised(k);
      excess -= term;
      size += std::abs(term);
    }
    return std::abs(excess) <= std::min(slack[d] * length, largest_noise * size) ? 0 : excess;
  }

  /// Whether the row x keeps every dependency, so that all exact fits predict alike there.
  bool determines(const double* x, double length) const {
    for (Index d = 0; d < relations.cols(); ++d) {
      if (violation(d, x, length) != 0) return false;
    }
    return true;
  }

  /// The constant of each dependency, in the caller's units.
  Eigen::VectorXd constants() const {
    const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(features());
    const double length = coordinates(zeros.data()).norm();
    return tabulate(relations.cols(), [&](Index d) {
      return 0 - violation(d, zeros.data(), length) * deviation(rank() + d);
    });
  }

  /// Whether the data determine the coefficient of the k-th column in `order`.
  bool is_identified(Index k) const {
    return rank() == features() || (k < rank() && (relations.row(k).array() == 0).all());
  }

  Isa isa;
  /// Rows of positive weight, and the sum of the caller's weights.
  Index rows;
  double weight;
  /// Whether there is an intercept. Without one the means are zeros.
  bool centred;
  Eigen::VectorXd means;
  /// Root mean squares about the means. A constant column has its own magnitude here, or 1.
  Eigen::VectorXd deviations = means;
  /// What `triangle` measures each column from: its mean, rounded, or 0 for one that is to stay
  /// sparse. `offsets` has the true means from there, in deviations.
  Eigen::VectorXd origin = means;
  Eigen::VectorXd offsets = means;
  /// The columns of X: the independent ones, then the dependent and the constant ones.
  Eigen::VectorX<Index> order = {};
  /// features x rank, lower triangular, its rows in `order`. A constant column's row is zero.
  DenseMatrix L = {};
  /// How far the factor's own error can move a dependency of unit size.
  double error = 0;

  /// The lower triangular factor of the ones, if any, followed by the independent columns,
  /// and its transposed inverse.
  DenseMatrix triangle = {};
  DenseMatrix inverse = {};
  /// (triangle triangle')^-1, which a `Basis` finds only if it uses the rows as sparse.
  DenseMatrix gram_inverse = {};
  /// 1 / (1 - R^2) for each independent column on the others.
  Eigen::VectorXd inflation = {};
  /// Standardised column rank + d of `order` is the independent ones times column d of this, to
  /// within the rounding slack[d].
  DenseMatrix relations = {};
  Eigen::VectorXd slack = {};

 private:
  /// No part of a dependency above this is put down to rounding.
  static constexpr double largest_noise = 1e-3;

  /// Leaving member k out of a dependency raises its residual by |multiplier| / sqrt(inflation[k]).
  /// Where that is within rounding the member is struck out, and the rest are solved for again:
  /// in the caller's units, a column of tiny values would magnify the rounding past the true
  /// members.
  void relate(Index d) {
    const Eigen::VectorXd column = tabulate(rank(), [&](Index k) { return L(rank() + d, k); });
    Eigen::VectorXd multipliers = column;
    apply_lower(isa, Apply::transposed_inverse, strided(L).block(0, 0, rank(), rank()),
                multipliers.data());
    const double size = 1 + multipliers.norm();
    // A column's rounding is in proportion to its size before centring.
    const auto magnitude = [&](Index k) { return std::hypot(1, mean(k) / deviation(k)); };
    double terms = magnitude(rank() + d);
    for (Index k = 0; k < rank(); ++k) terms += std::abs(multipliers[k]) * magnitude(k);
    slack[d] = rank_tolerance(features()) * terms + error * size;

    Indices members;
    double struck = 0;
    for (Index k = 0; k < rank(); ++k) {
      if (std::abs(multipliers[k]) >
          std::min(slack[d] * std::sqrt(inflation[k]), largest_noise * size)) {
        members.push_back(k);
      } else {
        struck = std::max(struck, std::abs(std::exchange(multipliers[k], 0.0)));
      }
    }
    if (struck > 64 * epsilon && !members.empty()) {
      DenseMatrix chosen(rank(), members.size());
      for (Index c = 0; c < members.size(); ++c) chosen.col(c) = L.row(members[c]);
      const Eigen::VectorXd solved = row_stable_qr(std::move(chosen), {isa, 1}).solve(column);
      for (Index c = 0; c < members.size(); ++c) multipliers[members[c]] = solved[c];
    }
    relations.col(d) = multipliers;
  }
};

/// Every row of X as a combination of its independent entries: x = B' x[order.head(rank)], for
/// columns measured in `units`. Returns the QR factors of B', whose Q spans the rows. `with_ones`
/// appends the column of ones, uncentred, to both sides.
inline ThinQr row_space(const Executor& executor, const FactoredDesign& design,
                        const Eigen::VectorXd& units, bool with_ones) {
  const Index n = design.features();
  const Index rank = design.rank();
  const Index extra = with_ones ? 1 : 0;
  const auto length = [&](Index k) { return design.deviation(k) / units[design.order[k]]; };
  const Eigen::VectorXd constants = design.constants();

  DenseMatrix spanning = DenseMatrix::Zero(n + extra, rank + extra);
  for (Index k = 0; k < rank; ++k) spanning(design.order[k], k) = 1;
  for (Index d = 0; d < n - rank; ++d) {
    const Index j = design.order[rank + d];
    for (Index k = 0; k < rank; ++k)
      spanning(j, k) = design.relations(k, d) * length(rank + d) / length(k);
    if (with_ones) spanning(j, rank) = constants[d] / units[j];
  }
  if (with_ones) spanning(n, rank) = 1;
  return row_stable_qr(std::move(spanning), executor);
}

}  // namespace plumbline::detail::analysis
