#pragma once

#include <algorithm>
#include <cstddef>

#include "plumbline/data/gram.hpp"

// Every threshold that chooses a route, as pure functions of a shape. Costs are in multiply-adds of
// a scalar loop.

namespace plumbline::detail::linear {

/// Some columns of X, over all ranks, with a coefficient for each output.
struct Shape {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  Index outputs = 1;
  bool is_sparse = false;

  double order() const { return to_double((cols + 1) * outputs); }

  /// A product with the matrix, a look at each row, and a product with the transpose.
  double pass_cost() const {
    return to_double(outputs) * (to_double(entries) * (is_sparse ? 2 : 0.5) + 12 * to_double(rows));
  }

  bool favours_entries() const {
    return is_sparse && outputs == 1 && GramCost(rows, cols, entries).favours_entries();
  }

  double factor_cost() const {
    return order() * order() * (order() / 6 / GramCost::tile_speed + 2);
  }

  /// Forming the Hessian, and factoring it.
  double gram_cost() const {
    const GramCost gram(rows, (cols + 1) * outputs, entries);
    return (favours_entries() ? gram.by_entries : gram.by_tiles) + factor_cost();
  }

  /// The Hessian and its factor.
  double gram_bytes() const { return 16 * order() * order(); }
};

/// Whether to compress X, given as `shape`. Neither way may the copy be larger than X.
inline bool favours_sparse(const Shape& shape) {
  const double density = to_double(shape.entries) / to_double(shape.rows) / to_double(shape.cols);
  return density < (shape.is_sparse ? 0.67 : 0.15);
}

/// Whether dense rows are long enough to be read as they lie, and not from a copy by columns.
inline bool favours_rows(const Shape& shape) { return shape.cols >= 32; }

/// Whether a Hessian is worth storing, when conjugate gradients could do with its products.
inline bool favours_gram(const Shape& shape, std::size_t memory_limit) {
  return shape.gram_bytes() <= static_cast<double>(memory_limit) &&
         shape.gram_cost() <= 1e7 + 200 * shape.pass_cost();
}

/// Whether to leave resting columns out of the steps. A constant Hessian is formed only once.
inline bool favours_working_set(const Shape& shape, bool has_constant_hessian) {
  return shape.cols > shape.rows ||
         shape.gram_cost() > (has_constant_hessian ? 64 : 8) * shape.pass_cost();
}

/// Whether a Hessian is worth correcting after each step, for the price of factoring it again.
inline bool favours_updates(const Shape& shape) {
  return shape.factor_cost() < shape.pass_cost() / 2;
}

/// An old Hessian is kept while each step promises at most this part of what the last one did. The
/// dearer a new one, the longer.
inline double tolerated_rate(const Shape& shape) {
  return std::min(0.25, std::exp(-10 / (1 + shape.gram_cost() / shape.pass_cost() / 2)));
}

}  // namespace plumbline::detail::linear
