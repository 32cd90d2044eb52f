#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plumbline/inference/summarize.hpp"

// Wald tests of linear restrictions. They work in the design's orthonormal coordinates, and never
// invert a part of the covariance matrix, which has the square of the columns' condition.

namespace plumbline::detail::analysis {

/// Makes the columns of A orthonormal, by Gram-Schmidt twice over, and treats the entries of
/// `values` alike. Returns the share of each column's length that the earlier ones left.
inline Eigen::VectorXd orthonormalize(Isa isa, DenseMatrix& A, Eigen::VectorXd& values) {
  Eigen::VectorXd shares = Eigen::VectorXd::Zero(A.cols());
  for (Index j = 0; j < A.cols(); ++j) {
    const double length = safe_norm(A.col(j));
    for (Index step = 0; step < 2 * j; ++step) {
      const double part = dot(isa, A.col(step % j).data(), A.col(j).data(), A.rows());
      add_multiple(isa, -part, A.col(step % j).data(), A.col(j).data(), A.rows());
      values[j] -= part * values[step % j];
    }
    const double rest = safe_norm(A.col(j));
    if (rest == 0) continue;
    shares[j] = rest / length;
    A.col(j) /= rest;
    values[j] /= rest;
  }
  return shares;
}

/// Linear functions of a fit, a column each: multiples of the slopes, and then of the intercept.
class LinearFunctions {
 public:
  LinearFunctions(const SamplingDistribution& sampling, Index count)
      : multiples(DenseMatrix::Zero(sampling.design.features() + 1, count)), sampling_(sampling) {}

  /// Keeps the combinations of the functions that the data determine, by eliminating one function
  /// for each dependency of the columns that they break. Returns whether all were kept.
  bool keep_determined() {
    const FactoredDesign& design = sampling_.design;
    const Index count = multiples.cols();
    DenseMatrix breaks(design.relations.cols(), count);
    for (Index i = 0; i < count && breaks.rows() > 0; ++i) {
      const double length = coordinates(i).norm();
      for (Index d = 0; d < breaks.rows(); ++d)
        breaks(d, i) = design.violation(d, &multiples(0, i), length, of_intercept(i));
    }
    const double rounding = 1e-7 * largest_magnitude(breaks.data(), breaks.size());
    Index kept = count;
    for (Index d = 0; d < breaks.rows() && kept > 0; ++d) {
      Index pivot = 0;
      if (breaks.row(d).head(kept).cwiseAbs().maxCoeff(&pivot) <= rounding) continue;
      breaks.col(pivot).swap(breaks.col(--kept));
      multiples.col(pivot).swap(multiples.col(kept));
      for (Index i = 0; i < kept; ++i) {
        const double part = breaks(d, i) / breaks(d, kept);
        breaks.col(i) -= part * breaks.col(kept);
        multiples.col(i) -= part * multiples.col(kept);
      }
    }
    multiples.conservativeResize(Eigen::NoChange, kept);
    return kept == count;
  }

  /// The Wald statistic, over its degrees of freedom, that the functions have these `values`.
  double statistic(const LinearModel& model, const Eigen::VectorXd& values) const {
    const Executor executor{sampling_.design.isa, 1};
    const Index count = multiples.cols();
    if (!sampling_.can_test(to_double(count))) return undefined;
    DenseMatrix A(sampling_.design.parameters(), count);
    Eigen::VectorXd excess(count);
    for (Index i = 0; i < count; ++i) {
      A.col(i) = coordinates(i);
      excess[i] =
          dot(executor.isa, &multiples(0, i), model.coefficients().data(), model.features()) +
          of_intercept(i) * model.intercept() - values[i];
    }
    if (orthonormalize(executor.isa, A, excess).minCoeff() < 64 * epsilon) return undefined;
    if (sampling_.unit == 0) return quotient(largest_magnitude(excess), 0);
    excess /= sampling_.unit;
    if (!sampling_.is_robust())
      return excess.squaredNorm() * sampling_.freedom.divisor() / to_double(count);

    for (Index i = 0; i < count; ++i) {
      if (is_nan(sampling_.standard_error(A.col(i)))) return undefined;
      A.col(i) = sampling_.against_spread(A.col(i));
    }
    const DenseMatrix half = times(executor, strided(sampling_.spread), strided(A));
    return mean_square_under(executor,
                             symmetric_product(executor, strided(A).transposed(), strided(half)),
                             std::move(excess), to_double(count));
  }

  DenseMatrix multiples;

 private:
  double of_intercept(Index i) const { return multiples(multiples.rows() - 1, i); }
  Eigen::VectorXd coordinates(Index i) const {
    return sampling_.design.coordinates(&multiples(0, i), of_intercept(i));
  }

  const SamplingDistribution& sampling_;
};

/// `columns` must be distinct, and less than `count`.
inline void check_columns(const std::vector<Index>& columns, const char* name, Index count) {
  if (columns.empty()) reject(name, " is empty; it needs at least one column");
  List<char> is_seen(count);
  for (const Index j : columns) {
    if (j < 0 || j >= count) reject(name, " has ", j, "; each must be from 0 to ", count - 1);
    if (std::exchange(is_seen[j], 1) != 0) reject(name, " has ", j, " twice");
  }
}

PLUMBLINE_ENTRY HypothesisTest test_restrictions(const Inference& fit,
                                                 const SamplingDistribution& sampling,
                                                 const MatrixView& R,
                                                 const Eigen::VectorXd& values) {
  check_not_empty(R, "R");
  if (R.cols() != fit.estimates.size()) {
    reject("R has ", R.cols(), " columns but there are ", fit.estimates.size(),
           " estimates; it needs one for each slope, and then one for any intercept");
  }
  if (values.size() != R.rows())
    reject("values has ", values.size(), " entries but R has ", R.rows(), " rows; they must match");
  if (R.rows() > R.cols())
    reject("R has ", R.rows(), " rows for ", R.cols(), " estimates; drop those that repeat others");
  check_finite(R, "R");
  check_finite(DenseView(strided(values)), "values");

  LinearFunctions functions(sampling, R.rows());
  R.for_each_entry([&](Index i, Index j, double value) { functions.multiples(j, i) = value; });
  DenseMatrix scratch = functions.multiples;
  Eigen::VectorXd unused = values;
  const Eigen::VectorXd shares = orthonormalize(sampling.design.isa, scratch, unused);
  for (Index i = 0; i < shares.size(); ++i) {
    if (shares[i] > 64 * epsilon) continue;
    reject("row ", i, " of R (counting from 0) is zero or a combination of earlier rows; drop it");
  }
  const double f = functions.keep_determined() ? functions.statistic(fit.model, values) : undefined;
  return f_test(f, to_double(R.rows()), sampling.freedom.test);
}

PLUMBLINE_ENTRY HypothesisTest test_columns(const Inference& fit,
                                            const SamplingDistribution& sampling,
                                            const std::vector<Index>& columns) {
  check_columns(columns, "columns", fit.estimates.size());
  const FactoredDesign& design = sampling.design;
  const auto count = static_cast<Index>(columns.size());
  LinearFunctions functions(sampling, count);
  Index i = 0;
  for (const Index j : columns)
    functions.multiples(j, i++) = j < design.features() ? design.deviations[j] : 1;
  // A divergent coefficient is anything but 0, so a test of the rest would mislead.
  if (!functions.keep_determined() && fit.separated_rows > 0)
    return f_test(undefined, to_double(count), sampling.freedom.test);
  const Index kept = functions.multiples.cols();
  return f_test(functions.statistic(fit.model, Eigen::VectorXd::Zero(kept)), to_double(kept),
                sampling.freedom.test);
}

/// With R the correlation matrix, this is the product of the determinants of the columns' blocks of
/// R and of its inverse (Fox and Monette, 1992).
PLUMBLINE_ENTRY double joint_inflation(const SamplingDistribution& sampling,
                                       const std::vector<Index>& columns) {
  const FactoredDesign& design = sampling.design;
  check_columns(columns, "columns", design.features());
  const Index rank = design.rank();
  const Index first = design.parameters() - rank;
  DenseMatrix of_R(rank, static_cast<Index>(columns.size()));
  DenseMatrix of_inverse = of_R;
  double logarithm = 0;
  Index i = 0;
  for (const Index j : columns) {
    const Index k = std::find(design.order.begin(), design.order.end(), j) - design.order.begin();
    if (!design.is_identified(k)) return infinity;
    of_R.col(i) = design.triangle.row(first + k).tail(rank);
    of_inverse.col(i++) = design.inverse.row(first + k).tail(rank);
    logarithm += std::log(design.inflation[k]);
  }
  Eigen::VectorXd unused = Eigen::VectorXd::Zero(i);
  for (DenseMatrix* rows : {&of_R, &of_inverse}) {
    for (const double share : orthonormalize(design.isa, *rows, unused))
      logarithm += 2 * std::log(share);
  }
  return std::exp(logarithm);
}

}  // namespace plumbline::detail::analysis
