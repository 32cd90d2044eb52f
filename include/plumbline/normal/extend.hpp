#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/normal/coefficients.hpp"
#include "plumbline/normal/rank.hpp"

// Extending a sound factor by the columns that the sums cannot resolve. Each is regressed on the
// independent ones by refinement; its coefficients c and the length of its residual give its row
// (L'c, length) of the factor. That is Gram-Schmidt with corrected seminormal equations. It takes a
// few passes, which read sparse rows as sparse, and no further square matrix. Most such columns are
// exactly dependent, and one regression of a generic combination shows that for many at once.

namespace plumbline::detail {

struct Regressed {
  Eigen::VectorXd row;      ///< L'c; empty if the first residual settled the matter.
  double first_length = 0;  ///< Of the residual that the factor's own rows left.
  double length = 0;        ///< Of the least residual; 0 if that is negligible.
  double last_step = 0;
};

/// Regresses the sum of the columns at `first` and after, each times its entry of `weights`. It
/// stops at once if the factor's own rows leave no more than rounding, or more than is `hopeless`.
PLUMBLINE_COLD inline Regressed regress(const Executor& executor, const Sums& sums,
                                        const Passes& passes, const Factor& factor, Index first,
                                        const Eigen::VectorXd& weights, double negligible,
                                        double hopeless = 1e300) {
  const ColumnScales& columns = factor.columns;
  Eigen::VectorXd row = tabulate(factor.rank, [&](Index k) {
    return dot(executor.isa, &factor.L(first, k), weights.data(), weights.size());
  });
  apply_lower(executor.isa, Apply::transposed_inverse, factor.independent(), row.data());
  Step step{Eigen::VectorXd::Zero(columns.size())};
  for (Index k = 0; k < factor.rank; ++k) step.slopes[factor.order[k]] = row[k];
  for (Index k = 0; k < weights.size(); ++k) step.slopes[factor.order[first + k]] = -weights[k];
  Iterate c(sums.frame, columns, sums.features, no_output);
  c.move(step);

  const double rho = std::min(factor.contraction(), 0.9);
  Regressed found{{}, 0, 0, 1e300};
  for (bool is_done = false; !is_done && !executor.is_interrupted();) {
    passes.find_gradients(sums.frame, {&c.estimate()});
    const double length = c.residual_length();
    if (found.last_step == 1e300 && (length <= 4 * epsilon || length > hopeless))
      return {{}, length, length > hopeless ? length : 0, 0};
    step = c.gradient();
    const double size = factor.solve(executor.isa, step);
    c.move(step);
    is_done = size >= 0.75 * found.last_step ||
              (length > negligible ? size <= 1e-4 * length : rho * size <= epsilon);
    found = {{}, std::max(found.first_length, length), length > negligible ? length : 0, size};
  }
  found.row = tabulate(factor.rank,
                       [&](Index k) { return c[factor.order[k]] * columns.norm[factor.order[k]]; });
  apply_lower(executor.isa, Apply::transposed_product, factor.independent(), found.row.data());
  return found;
}

/// Gives one column its row, and makes it independent if anything is left of it.
PLUMBLINE_COLD inline void extend_by_one(const Executor& executor, const Sums& sums,
                                         const Passes& passes, Index position, Factor& factor) {
  const double tolerance = rank_tolerance(factor.columns.size());
  const Regressed found =
      regress(executor, sums, passes, factor, position, tabulate(1, [](Index) { return 1; }),
              tolerance / factor.columns.spread(factor.order[position]));
  DenseMatrix& L = factor.L;
  for (Index k = 0; k < found.row.size(); ++k) L(position, k) = found.row[k];
  if (found.length == 0) return;

  const double left = std::min(found.last_step / found.length, 1.0);
  factor.relative_error += left * (2 * std::min(factor.contraction(), 0.9) + left);
  const Index next = factor.rank++;
  std::swap(factor.order[next], factor.order[position]);
  for (Index k = 0; k < next; ++k) std::swap(L(next, k), L(position, k));
  std::fill_n(&L(0, next), L.rows(), 0.0);
  L(next, next) = found.length;
  estimate_extremes(executor, factor);
  reveal_rank(executor, tolerance, true, factor);
}

/// The same for the columns from `first` to `end` - 1. If a generic combination of them is
/// dependent, and their rows have it nearly right, those stand. Otherwise each half is tried.
PLUMBLINE_COLD inline void extend_by_group(const Executor& executor, const Sums& sums,
                                           const Passes& passes, Index first, Index end,
                                           Factor& factor) {
  if (end - first < 8 || executor.is_interrupted()) {
    for (; first < end && !executor.is_interrupted(); ++first) {
      extend_by_one(executor, sums, passes, first, factor);
    }
    return;
  }
  Eigen::VectorXd weights(end - first);
  fill_generic(weights);
  for (double& weight : weights) weight += weight < 0 ? -1 : 1;
  const double hopeless = 1e-9 * factor.smallest;
  const Regressed found = regress(executor, sums, passes, factor, first, weights,
                                  rank_tolerance(factor.columns.size()), hopeless);
  if (found.length == 0 && found.first_length <= hopeless) {
    factor.row_error = std::max(factor.row_error, 4 * found.first_length);
    return;
  }
  extend_by_group(executor, sums, passes, first, (first + end) / 2, factor);
  extend_by_group(executor, sums, passes, (first + end) / 2, end, factor);
}

/// From a factor whose leading columns are positive definite, to one that reveals the rank. It
/// gives up, and returns false, if more than `few` columns turn out weak.
PLUMBLINE_COLD inline bool extend_factor(const Executor& executor, const Sums& sums,
                                         const Passes& passes, double few, Factor& factor) {
  const auto least = static_cast<Index>(std::ceil(to_double(factor.L.rows()) - few));
  reveal_rank(executor, std::sqrt(30 * factor.absolute_error), false, factor, least);
  reveal_rank(executor, rank_tolerance(factor.columns.size()), true, factor, least);
  if (factor.rank < least) return false;
  factor.relative_error = std::exchange(factor.absolute_error, 0) / std::pow(factor.smallest, 2);
  extend_by_group(executor, sums, passes, factor.rank, factor.L.rows(), factor);
  return true;
}

}  // namespace plumbline::detail
