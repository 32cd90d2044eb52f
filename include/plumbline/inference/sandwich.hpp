#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>
#include <utility>

#include "plumbline/analysis/basis.hpp"
#include "plumbline/inference/sampling.hpp"
#include "plumbline/linalg/conjugate_gradients.hpp"

// Robust covariances. With orthonormal columns the sandwich has no bread: the covariance of the
// fit's coordinates is that of the sum of the scores, residual_i * (row i of Q). Every estimator
// here sums the scores over groups of rows, and adds up the outer products of those sums.

namespace plumbline::detail::analysis {

/// What the estimators know of each row of X.
struct RowScores {
  /// Residuals times the roots of the weights, scaled to unit length.
  Eigen::VectorXd residuals;
  /// The observations that a row stands for: its count, or 1.
  Eigen::VectorXd copies;
  /// The leverage of the whole row, and 1 minus it.
  Eigen::VectorXd leverages;
  Eigen::VectorXd complements;

  /// The same for one copy. They share the row's leverage equally.
  double complement_of_copy(Index i) const {
    return copies[i] > 1 ? (copies[i] - 1 + complements[i]) / copies[i] : complements[i];
  }
};

/// Bartlett's weight 1 - l / (lags + 1) is the fraction of the windows of lags + 1 rows that hold
/// both of two rows l apart.
inline RowGroups newey_west_windows(const Indices& rows, const RowScores& scores, Index lags) {
  if ((scores.copies.array() != 1).any()) {
    reject("newey_west takes each row for one moment, so weights cannot be counts");
  }
  if (lags < 0) lags = static_cast<Index>(4 * std::pow(to_double(rows.size()) / 100, 2.0 / 9));
  if (lags >= rows.size())
    reject("lags is ", lags, "; it must be less than the ", rows.size(), " rows");
  return {&rows, lags};
}

// A robust covariance judges the noise by the residuals, a group of rows at a time: a cluster, or
// a single row. If the columns span a vector v that is zero outside one group, as a dummy for that
// group is, then the fit takes up the noise along v whole, and no residual shows it. An estimate
// that depends on v'y has no robust error. Such vectors are the eigenvectors for 1 of H, the
// group's diagonal block of Q Q'.

/// The part of `start` in the null space of I - H for the group of these `rows`, of unit length, or
/// nothing. Conjugate gradients take away the rest in a few steps, since all blocks together have
/// trace rank.
inline Eigen::VectorXd fixed_part(const Basis& basis, const Index* rows,
                                  const Eigen::VectorXd& start) {
  constexpr double tolerance = 1e-7;
  const auto complement = [&](const Eigen::VectorXd& v, Eigen::VectorXd& rest) {  // (I - H) v
    const Eigen::VectorXd b = basis.fit(rows, v);
    rest = tabulate(v.size(), [&](Index r) { return v[r] - basis.dot_row(rows[r], b); });
  };
  Eigen::VectorXd rest;
  complement(start, rest);
  const Eigen::VectorXd first = start - rest;
  complement(first, rest);
  ConjugateGradients solver(rest, Eigen::VectorXd::Ones(rest.size()));
  do {
    const Eigen::VectorXd v = first - solver.x();
    if (v.norm() <= tolerance * first.norm()) break;
    if (solver.residual().norm() <= tolerance * v.norm()) return v / v.norm();
  } while (solver.steps() < 1000 && solver.step(complement));
  return {};
}

/// The first cluster that may have such a vector, and one past the last. If some clusters have full
/// rank by themselves, no other has one, and that is quicker to find than by iterating. So they are
/// cut in two: sparse rows in the middle, and dense ones, whose products cost more, after a few.
inline std::pair<Index, Index> clusters_to_search(const Executor& executor, const Basis& basis,
                                                  const RowGroups& groups) {
  const Indices& all = *groups.rows;
  const Index enough = basis.is_sparse() ? all.size() / 2 : 4 * basis.size();
  Index cut = 1;
  while (cut + 1 < groups.count() && groups.begin(cut) < enough) ++cut;
  List<char> is_before(basis.roots.size());
  for (Index r = 0; r < groups.begin(cut); ++r) is_before[all[r]] = 1;
  const auto gram = [&](char side) {  // Of rows in the order that they are stored in.
    Indices rows;
    std::copy_if(basis.counted.begin(), basis.counted.end(), std::back_inserter(rows),
                 [&](Index i) { return is_before[i] == side; });
    return basis.outer_products({&rows}, nullptr);
  };
  const DenseMatrix before = gram(1);
  const DenseMatrix after =
      basis.is_sparse() ? gram(0)
                        : DenseMatrix(DenseMatrix::Identity(basis.size(), basis.size()) - before);
  const auto has_full_rank = [&](DenseMatrix G, const DenseMatrix& rest) {
    G -= (basis.is_sparse() ? 1e-3 : 1e-6) * rest;
    return cholesky(executor, strided(G));
  };
  return {has_full_rank(after, before) ? cut : 0,
          has_full_rank(before, after) ? cut : groups.count()};
}

/// The coefficients of such vectors, a column each, or zeros. A group that may have several gets
/// two generic combinations of them: an estimate that is orthogonal to both is so to all.
inline DenseMatrix unobserved_directions(const Analysis& run, const Basis& basis,
                                         const RowGroups& groups,
                                         const Eigen::VectorXd& leverages) {
  Indices candidates;
  Indices first_column(1, 0);
  const auto trace_of = [&](Index g) {
    double trace = 1e-6;
    for (Index r = groups.begin(g); r < groups.end(g); ++r) trace += leverages[(*groups.rows)[r]];
    return trace;
  };
  Index first = 0;
  Index end = groups.count();
  while (first < end && trace_of(first) < 1) ++first;
  if (first < end && !groups.starts.empty())
    std::tie(first, end) = clusters_to_search(run.executor, basis, groups);
  for (Index g = first; g < end; ++g) {
    const double trace = trace_of(g);
    if (trace < 1) continue;
    candidates.push_back(g);
    first_column.push_back(first_column.back() + (trace < 2 ? 1 : 2));
  }

  DenseMatrix directions = DenseMatrix::Zero(basis.size(), first_column.back());
  const int threads = threads_for(50 * to_double(leverages.size()), run.executor.threads);
  parallel_for(candidates.size(), threads, [&](Index c, int /*worker*/) {
    run.throw_if_interrupted();
    const Index* const rows = &(*groups.rows)[groups.begin(candidates[c])];
    const Index size = groups.end(candidates[c]) - groups.begin(candidates[c]);
    Eigen::VectorXd generic(2 * size);
    fill_generic(generic);
    for (Index column = first_column[c]; column < first_column[c + 1]; ++column) {
      // The first start is positive, so that no dummy can be orthogonal to it.
      const Index attempt = column - first_column[c];
      const auto start = [&](Index r) { return generic[2 * r + attempt] + (attempt == 0 ? 1 : 0); };
      const Eigen::VectorXd v = fixed_part(basis, rows, tabulate(size, start));
      if (v.size() == 0) return;
      directions.col(column) = basis.fit(rows, v);
    }
  });
  return directions;
}

/// Adds the outer products of the clusters' scores to the spread, and returns how many there are.
inline double add_clusters(const Analysis& run, const Basis& basis, const RowScores& scores,
                           const RowGroups& clusters, const char* name,
                           SamplingDistribution& sampling) {
  if (clusters.count() < 2) reject(name, " has one label; it needs at least two");
  DenseMatrix more = unobserved_directions(run, basis, clusters, scores.leverages);
  DenseMatrix products = basis.outer_products(clusters, scores.residuals.data());
  if (sampling.is_robust()) {
    sampling.spread += products;
    sampling.unobserved.conservativeResize(Eigen::NoChange,
                                           sampling.unobserved.cols() + more.cols());
    sampling.unobserved.rightCols(more.cols()) = more;
  } else {
    sampling.spread = std::move(products);
    sampling.unobserved = std::move(more);
  }
  return to_double(clusters.count());
}

/// The spread before its correction, and the number of clusters. In two ways, a pair of rows that
/// shares both labels has been counted twice (Cameron, Gelbach and Miller, 2011).
inline double sum_clusters(const Analysis& run, const Basis& basis, const RowScores& scores,
                           const InferenceOptions& options, SamplingDistribution& sampling) {
  const Eigen::VectorXi& first = options.clusters;
  const Eigen::VectorXi& second = options.second_clusters;
  Indices rows = basis.counted;
  const double count =
      add_clusters(run, basis, scores, sort_into_clusters(first, rows), "clusters", sampling);
  if (second.size() == 0) return count;
  const double other = add_clusters(run, basis, scores, sort_into_clusters(second, rows),
                                    "second_clusters", sampling);
  RowGroups cells{&rows};  // The sort is stable, so the rows are now in order of both.
  for (Index r = 0; r <= rows.size(); ++r) {
    if (r == 0 || r == rows.size() || first[rows[r]] != first[rows[r - 1]] ||
        second[rows[r]] != second[rows[r - 1]]) {
      cells.starts.push_back(r);
    }
  }
  sampling.spread -= basis.outer_products(cells, scores.residuals.data());
  return std::min(count, other);
}

/// Replaces the classical spread, with the small-sample factors that statsmodels and fixest use by
/// default. That for clusters leaves out so many `nested` effects.
inline void make_robust(const Analysis& run, const Basis& basis, const RowScores& scores,
                        const InferenceOptions& options, double nested,
                        SamplingDistribution& sampling) {
  const Covariance kind = options.covariance;
  DegreesOfFreedom& freedom = sampling.freedom;
  sampling.resolution = basis.is_sparse() ? basis.rounding() : 1e-13;
  if (kind == Covariance::clustered) {
    const double count = freedom.clusters = sum_clusters(run, basis, scores, options, sampling);
    if (is_finite(freedom.test)) freedom.test = count - 1;
    sampling.spread *=
        count / (count - 1) * (freedom.observations - 1) / (freedom.residual + nested);
    return;
  }

  const Indices& rows = basis.counted;
  RowGroups groups{&rows};
  Eigen::VectorXd scales = scores.residuals;
  double factor = kind == Covariance::hc1 ? freedom.observations / freedom.residual : 1;
  sampling.unobserved = unobserved_directions(run, basis, groups, scores.leverages);
  if (kind == Covariance::newey_west) {
    groups = newey_west_windows(rows, scores, options.lags);
    factor = 1 / to_double(groups.lags + 1);
  } else {
    for (const Index i : rows) {
      const double rest = scores.complement_of_copy(i);
      const double divisor = kind == Covariance::hc3   ? rest * rest
                             : kind == Covariance::hc2 ? rest
                                                       : 1;
      scales[i] = rest > 0 ? scales[i] / std::sqrt(scores.copies[i] * divisor) : 0;
    }
  }
  sampling.spread = basis.outer_products(groups, scales.data());
  sampling.spread *= factor;
}

}  // namespace plumbline::detail::analysis
