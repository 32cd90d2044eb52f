#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linalg/factor/cholesky_update.hpp"
#include "plumbline/normal/factor.hpp"

// Finding the rank from a triangular factor, without an SVD: inverse iteration finds a dependency,
// its largest member leaves, and rotations restore the triangle. Each such column costs O(n^2).

namespace plumbline::detail {

/// Moves independent column `position` behind the others, and lowers the rank.
inline void demote_column(Isa isa, Index position, Factor& factor) {
  const Index last = --factor.rank;
  for (Index k = position; k < last; ++k) std::swap(factor.order[k], factor.order[k + 1]);
  move_row_back(isa, strided(factor.L), position, last);
}

/// The scale of each independent column in the rank rule.
inline Eigen::VectorXd spreads(const Factor& factor) {
  return tabulate(factor.rank, [&](Index k) { return factor.columns.spread(factor.order[k]); });
}

/// A member of a dependency among the columns, each scaled by its spread or else by 1, that holds
/// to within `tolerance`; or -1 if there is none.
PLUMBLINE_COLD inline Index find_dependent(Isa isa, const Factor& factor, double tolerance,
                                           bool by_spreads) {
  if (factor.rank == 0) return -1;
  const Eigen::VectorXd spread = spreads(factor);
  Eigen::VectorXd direction;
  const double smallest = smallest_singular_value(
      isa, factor.independent(), by_spreads ? spread.data() : nullptr, direction, tolerance);
  if (smallest > tolerance) return -1;
  const auto is_less = [](double a, double b) { return std::abs(a) < std::abs(b); };
  return std::max_element(direction.data(), direction.data() + factor.rank, is_less) -
         direction.data();
}

/// Whether the estimates at hand already rule out a dependency within `tolerance`.
inline bool is_clearly_independent(const Factor& factor, double tolerance) {
  double least = 1;
  for (Index k = 0; k < factor.rank; ++k)
    least = std::min(least, factor.columns.spread(factor.order[k]));
  return factor.smallest * least > 8 * tolerance;
}

/// Demotes columns until no dependency holds to within `tolerance`, or the rank is below `least`.
PLUMBLINE_COLD inline void reveal_rank(const Executor& executor, double tolerance, bool by_spreads,
                                       Factor& factor, Index least = 0) {
  if (is_clearly_independent(factor, tolerance)) return;
  const Index before = factor.rank;
  while (factor.rank >= least && !executor.is_interrupted()) {
    const Index at = find_dependent(executor.isa, factor, tolerance, by_spreads);
    if (at < 0) break;
    demote_column(executor.isa, at, factor);
  }
  if (factor.rank < before) estimate_extremes(executor, factor);
}

/// Makes column d of Q a unit vector orthogonal to those before it. Columns in very different units
/// can cancel almost wholly, so it repeats until nothing more cancels.
PLUMBLINE_COLD inline void orthonormalise(Isa isa, DenseMatrix& Q, Index d) {
  Eigen::VectorXd q = tabulate(Q.rows(), [&](Index i) { return Q(i, d); });
  q *= 1 / safe_norm(q);
  for (int round = 0; round < 40; ++round) {
    Indices filled;  // Dependencies have few members, and most pairs of them share none.
    for (Index i = 0; i < q.size(); ++i) {
      if (q[i] != 0) filled.push_back(i);
    }
    for (Index j = 0; j < d; ++j) {
      const auto is_shared = [&](Index i) { return Q(i, j) != 0; };
      if (std::none_of(filled.begin(), filled.end(), is_shared)) continue;
      project_out(isa, strided(Q).block(0, j, Q.rows(), 1), q.data());
    }
    const double kept = safe_norm(q);
    if (kept > 0) q *= 1 / kept;
    if (kept > 0.5 || kept == 0) break;
  }
  std::copy_n(q.data(), q.size(), &Q(0, d));
}

/// Writes each dependent column as a combination of the independent ones. Members at the level of
/// rounding are struck out: in the caller's units, a column of tiny values would magnify one until
/// it swamped the true members.
PLUMBLINE_COLD inline void find_null_space(const Executor& executor, const Frame& frame,
                                           Factor& factor) {
  const ColumnScales& columns = factor.columns;
  const Index rank = factor.rank;
  const Index dependent = factor.L.rows() - rank;
  if (dependent == 0) return;
  const auto to_callers = [&](Index j) { return frame.scale[j] / columns.norm[j]; };

  const Eigen::VectorXd spread = spreads(factor);
  // Rows that `extend_factor` wrote are exact combinations, whatever the error of the rest.
  const double of_rows = factor.passes > 0 ? factor.relative_error : 0;
  factor.L.conservativeResize(Eigen::NoChange, rank);
  factor.null_space.setZero(columns.size(), dependent);
  constexpr Index together = 2 * block_items;
  DenseMatrix solved;
  for (Index d = 0; d < dependent; ++d) {
    if (d % together == 0) {
      solved.resize(std::min(together, dependent - d), rank);
      for (Index k = 0; k < rank; ++k)
        std::copy_n(&factor.L(rank + d, k), solved.rows(), &solved(0, k));
      solve_transposed_rows(executor, factor.independent(), strided(solved));
    }
    const Index own = factor.order[rank + d];
    const Eigen::VectorXd members =
        tabulate(rank, [&](Index k) { return solved(d % together, k); });

    const double size = std::sqrt(1 + members.dot(members));
    const double of_data =
        1 / columns.spread(own) +
        safe_norm(tabulate(rank, [&](Index k) { return members[k] / spread[k]; }));
    const double noise = (16 * epsilon * of_data + factor.row_error) / factor.smallest +
                         of_rows * size +
                         factor.absolute_error * size / (factor.smallest * factor.smallest);
    factor.null_error = std::max(factor.null_error, noise / size);
    factor.null_space(own, d) = to_callers(own);
    for (Index k = 0; k < rank; ++k) {
      if (std::abs(members[k]) <= std::min(noise, 1e-3 * size)) continue;
      factor.null_space(factor.order[k], d) = -members[k] * to_callers(factor.order[k]);
    }
    orthonormalise(executor.isa, factor.null_space, d);
  }
}

/// How far the error of the null space may move `slopes`, which are of least norm in the caller's
/// units, and given on the columns of unit length with norm 1. To first order, an error dz in a
/// null vector z moves b by z (dz . b) + dz (z . b). A member that was struck out is taken for a
/// true zero only if it was tiny.
PLUMBLINE_COLD inline double error_of_norm(const Frame& frame, const Factor& factor,
                                           const Eigen::VectorXd& slopes) {
  const DenseMatrix& Z = factor.null_space;
  const Index n = Z.rows();
  const auto unit = [&](Index j) { return factor.columns.norm[j] / frame.scale[j]; };
  const bool zeros_are_sure = factor.null_error < 1e-9;
  double error = 0;
  for (Index d = 0; d < Z.cols(); ++d) {
    const double length = safe_norm(tabulate(n, [&](Index j) { return Z(j, d) * unit(j); }));
    const auto exposed = [&](Index j) {
      if (!factor.columns.varies(j) || (zeros_are_sure && Z(j, d) == 0)) return 0.0;
      const double ratio = std::min(length / unit(j), 1e100);
      return slopes[j] * ratio * ratio;
    };
    error = std::hypot(error, safe_norm(tabulate(n, exposed)));
  }
  return factor.null_error * (1 + error);
}

}  // namespace plumbline::detail
