#pragma once

#include <Eigen/Core>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/view.hpp"

namespace plumbline::detail {

/// The coordinates that the solver works in: column j of [X, 1, Y] is read as
/// z * scale[j] - shift[j], and weights are multiplied by `weight_scale`. Scales are powers of two,
/// so they round nothing and keep squares in range; a shift near the mean keeps centring from
/// cancelling. The column of ones is left as it is, and only a free intercept allows shifts.
struct Frame {
  Eigen::VectorXd scale;
  Eigen::VectorXd shift;
  double weight_scale = 1;

  static Frame identity(Index width, double weight_scale = 1) {
    return {Eigen::VectorXd::Ones(width), Eigen::VectorXd::Zero(width), weight_scale};
  }

  Affine map() const { return {scale.data(), shift.data()}; }
};

/// How a Gram matrix is formed: on the tile in either type, or from the entries of sparse rows.
enum class Products { in_float, in_double, by_entries };

/// What one pass over the rows leaves.
struct Sums {
  Frame frame;
  /// The lower triangle of Z'WZ for Z = [X, 1, Y] in the frame; of Y'WY, only the diagonal.
  DenseMatrix products;
  Index features = 0;
  /// Rows of positive weight.
  Index rows = 0;
  /// Bounds the rounding error of `products` relative to its norm, for columns of unit length.
  double rounding = 0;
  double exposure = 1;  ///< See `Observations::exposure`.
  bool by_entries = false;
  Index passes = 0;  ///< How often they were formed.
  /// False if no frame has kept the squares of some column well within the products' type.
  bool is_in_range = true;

  Index outputs() const { return products.rows() - features - 1; }
  double weight() const { return products(features, features); }

  /// Whether the products were formed in `float`, or are as coarse.
  bool has_float_products() const { return rounding > 1e-8; }

  /// False if a value that counts is NaN or infinite, or if a square has overflowed.
  bool has_finite_squares() const {
    return all_finite(tabulate(products.rows(), [&](Index j) { return squares(j); }));
  }

  /// The weighted sum of column j.
  double total(Index j) const {
    return j < features ? products(features, j) : products(j, features);
  }
  double squares(Index j) const { return products(j, j); }

  /// The sum of squares of column j about its mean.
  double centred_squares(Index j) const { return products(j, j) - total(j) / weight() * total(j); }
};

}  // namespace plumbline::detail
