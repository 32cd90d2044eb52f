#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plumbline/analysis/factor_design.hpp"
#include "plumbline/diagnostics/result.hpp"

namespace plumbline::detail::analysis {

/// What a diagnosis works from. The correlations are in the order of X.
struct CorrelatedDesign {
  FactoredDesign design;
  DenseMatrix correlations;
  /// Whether they have the singular values to within rounding.
  bool has_spectrum = false;
};

/// The correlations whose lower triangle is entry(i, j), but for rounding.
template <class Entry>
DenseMatrix correlations_of(const Executor& executor, Index n, const Entry& entry) {
  DenseMatrix C = diagonal_matrix(executor, n, n, 1);
  for_each_column(C, 0, executor.threads, [&](Index j) {
    for (Index i = j + 1; i < n; ++i) C(i, j) = std::clamp(entry(i, j), -1.0, 1.0);
  });
  mirror_lower(executor, C);
  return C;
}

/// `factor` must be that of `sums`, with no ridge.
inline CorrelatedDesign correlate(const Executor& executor, const Sums& sums, const Factor& factor,
                                  bool is_sparse = false) {
  const Index n = sums.features;
  const ColumnScales& columns = factor.columns;
  const Eigen::VectorXd inverse =
      tabulate(n, [&](Index j) { return columns.varies(j) ? 1 / columns.norm[j] : 0; });
  const Eigen::VectorXd means =
      tabulate(n, [&](Index j) { return columns.varies(j) ? columns.unit_offset(j) : 0; });
  const auto entry = [&](Index i, Index j) {
    return sums.products(i, j) * inverse[i] * inverse[j] - means[i] * means[j];
  };
  return {design_from_factor(executor, sums, factor, is_sparse),
          correlations_of(executor, n, entry), factor.rank == n && survives_squaring(factor)};
}

inline CorrelatedDesign correlate(const Analysis& run, const Observations& rows) {
  const Executor& executor = run.executor;
  if (rows.features() <= rows.size()) {
    const least_squares::TimedSystem system = sound_factor(run, rows, run.fitting);
    return correlate(executor, system.sums, system.factor, rows.X().is_sparse());
  }
  FactoredDesign design = wide_design(run, rows);
  DenseMatrix L(design.features(), design.rank());
  for (Index j = 0; j < L.cols(); ++j) {
    for (Index k = 0; k < L.rows(); ++k) L(design.order[k], j) = design.L(k, j);
  }
  const DenseMatrix products = times(executor, strided(L), strided(L).transposed(), Part::lower);
  return {std::move(design), correlations_of(executor, L.rows(), products)};
}

/// The strongest first.
inline std::vector<CorrelatedPair> find_correlated_pairs(const DenseMatrix& C, double threshold) {
  std::vector<CorrelatedPair> pairs;
  for (Index j = 0; j < C.cols(); ++j) {
    for (Index i = j + 1; i < C.rows(); ++i) {
      if (std::abs(C(i, j)) > threshold) pairs.push_back({j, i, C(i, j)});
    }
  }
  std::stable_sort(pairs.begin(), pairs.end(), [](const auto& a, const auto& b) {
    return std::abs(a.correlation) > std::abs(b.correlation);
  });
  return pairs;
}

}  // namespace plumbline::detail::analysis
