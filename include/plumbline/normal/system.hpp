#pragma once

#include <Eigen/Core>

#include "plumbline/data/column_subset.hpp"
#include "plumbline/data/gram.hpp"
#include "plumbline/normal/factor.hpp"

namespace plumbline::detail {

/// The engine: Newton's equations for any linear model,
///
///     (Z' C Z + P) step = gradient,   Z = [X, 1],
///
/// with a curvature C for each row and a penalty P on each column. Least squares is the case where
/// C holds the weights. A row without curvature may still count in the gradient, which is the
/// caller's to find. Each stage keeps its memory for the next call, and none gathers evidence: for
/// that see `bound_error`, `reveal_rank` and `refine`.
struct NormalSystem {
  Sums sums;
  Factor factor;

  /// Forms Z'CZ in `sums.frame`, from an `Augmented` whose roots are those of C, and whose map is
  /// that frame's. Tiles work in T.
  template <class T = double>
  void form(const Executor& executor, const Augmented& Z, bool by_entries) {
    if (sums.products.rows() == Z.cols()) {
      clear_lower(executor.threads, strided(sums.products));
    } else {
      sums.products = lower_zeros(executor, Z.cols());
    }
    sums.features = Z.X.cols();
    sums.by_entries = by_entries;
    sums.rounding = by_entries ? rounding_by_entries(Z) : gram_rounding<T>(sums.rows, Z.cols());
    ++sums.passes;
    (by_entries ? add_gram_by_entries : add_gram_by_tiles<T>)(executor, Z, strided(sums.products));
  }

  /// Adds the columns that have been appended to X since `form`, for the cost of their own
  /// products. X is a `ColumnSubset`, and Z has no map and no right-hand sides.
  void extend(const Executor& executor, const Augmented& Z) {
    const Index old = sums.features;
    const Index n = Z.X.cols();
    DenseMatrix G = lower_zeros(executor, n + 1);
    for (Index j = 0; j < old; ++j) {
      std::copy_n(&sums.products(j, j), old - j, &G(j, j));
      G(n, j) = sums.total(j);
    }
    G(n, n) = sums.weight();
    cross_products(executor, Z.X, Z.roots, old, strided(G).block(old, 0, n - old, n));
    for (Index j = old; j < n; ++j) {
      const Row column = Z.X.sparse()[j];
      for (Index k = 0; k < column.size; ++k) {
        const double root = Affine{Z.roots}.scale_at(column.index(k));
        G(n, j) += root * root * column.values[k];
      }
    }
    sums.products.swap(G);
    sums.features = n;
    sums.frame = Frame::identity(n + 1, sums.frame.weight_scale);
  }

  /// False if the matrix is not positive definite, or if the run was interrupted.
  bool factorize(const Executor& executor, const Penalty& penalty) {
    factor.columns = measure_columns(sums, penalty);
    return factor_columns(executor, sums, Pivots::must_hold, factor).has_value();
  }

  /// The step in the frame's coordinates, for a gradient in them. The last entry of each belongs to
  /// the ones. A column that does not vary gets no step.
  Eigen::VectorXd solve(Isa isa, const Eigen::VectorXd& gradient) const {
    Step step = factor.columns.to_unit(gradient);
    factor.solve(isa, step);
    return factor.columns.from_unit(step, sums.features);
  }
};

}  // namespace plumbline::detail
