#pragma once

#include "plumbline/core/view.hpp"

namespace plumbline::detail {

/// Z = diag(roots) map([X, 1, Y]), which never exists as a whole.
struct Augmented {
  MatrixView X;
  Index rows = X.rows();  ///< The leading rows that take part.
  bool has_ones = true;
  DenseView Y{};  ///< Right-hand sides: their products with one another are not formed.
  Affine map{};
  /// The square roots of the weights; null for ones. A row with a zero may hold anything.
  const double* roots = nullptr;
  /// If set, sums by entries are cut into slabs of one to two times so many rows, to round less.
  Index slab_rows = 0;

  Index full_cols() const { return X.cols() + (has_ones ? 1 : 0); }
  Index cols() const { return full_cols() + Y.cols(); }
};

}  // namespace plumbline::detail
