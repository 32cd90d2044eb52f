#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "plumbline/data/compress.hpp"
#include "plumbline/data/gram.hpp"
#include "plumbline/data/packed_rows.hpp"
#include "plumbline/least_squares/report.hpp"
#include "plumbline/least_squares/small_solver.hpp"

// Which routes a fit may take. The plan rests on the shape, the density and the options, never on
// the machine, and it is made before X is read.

namespace plumbline::detail::least_squares {

struct Shape {
  Index rows = 0;    ///< Of positive weight, wherever they are kept.
  Index stored = 0;  ///< Those of weight zero too.
  Index features = 0;
  Index outputs = 1;
  Index entries = 0;  ///< That X stores.
  bool is_sparse = false;
  bool is_distributed = false;
  bool is_csc = false;  ///< Anywhere.

  static Shape of(const Observations& rows) {
    std::array<double, 3> sizes{to_double(rows.size()), to_double(rows.X().entries()),
                                rows.X().is_csc() ? 1.0 : 0};
    rows.reduction().sum(sizes.data(), 3);
    return {rows.counted(),
            static_cast<Index>(sizes[0]),
            rows.features(),
            rows.outputs(),
            static_cast<Index>(sizes[1]),
            rows.X().is_sparse(),
            rows.reduction().is_distributed(),
            sizes[2] > 0};
  }

  Index width() const { return features + 1 + outputs; }
};

/// The matrices of `Route::small`, and its copy of the rows.
inline double small_bytes(Index rows, Index features) {
  return 6000 + sizeof(double) * to_double((rows + 32) * (features + 3));
}

inline bool is_small(const Shape& shape, const LeastSquaresOptions& options) {
  return shape.stored <= residual_rows && shape.features < small_columns &&
         shape.rows >= shape.features && shape.outputs == 1 && !shape.is_distributed &&
         options.intercept != Intercept::penalized &&
         (options.method == Method::automatic || options.method == Method::cholesky) &&
         small_bytes(shape.stored, shape.features) <= static_cast<double>(options.memory_limit);
}

/// The bytes of so many square matrices, beside the panels of one thread.
inline double direct_bytes(Index rows, Index width, double matrices) {
  return sizeof(double) * to_double(width) * (matrices * to_double(width) + 32) +
         gram_scratch_bytes(rows, width);
}

/// Square matrices held at once: the sums and their factor; and during a preconditioned pass.
inline constexpr double plain_matrices = 2;
inline constexpr double preconditioning_matrices = 6;

inline bool has_room_to_precondition(Index rows, Index width, std::size_t memory_limit) {
  return direct_bytes(rows, width, preconditioning_matrices) <= static_cast<double>(memory_limit);
}

/// Up to so many weak columns, extending the factor by each in turn is quicker than a
/// preconditioned pass, which reads X as dense. In double-double a compressed entry takes 5 times a
/// dense one.
inline double few_weak_columns(const Shape& shape) {
  const double n = to_double(shape.width());
  const double by_tiles = GramCost(shape.stored + shape.width(), shape.width(), 0).by_tiles;
  const double of_pass = shape.is_sparse ? 5 * to_double(shape.entries + 4 * shape.stored)
                                         : n * to_double(shape.stored + 100);
  return by_tiles / (of_pass + n * n);
}

/// A direct route spreads sparse rows out for the tile, and sorts a block of CSC into rows.
inline double reading_bytes(Route route, const Shape& shape) {
  const bool spreads = shape.is_sparse && route != Route::sparse_gram;
  const Index spread = spreads ? std::min(shape.stored, panel_depth) * (shape.features + 4) : 0;
  const Index block =
      std::min(shape.entries + 2 * shape.stored, RowReader::block_entries(shape.features));
  return 8 * to_double(spread) + (shape.is_csc ? 48 * to_double(block) : 0);
}

/// The working memory of a route on one thread, the answer included.
inline double bytes_of(Route route, const Shape& shape) {
  const double m = to_double(shape.rows);
  const double n = to_double(shape.features + 1);
  const double answer = 2 * sizeof(double) * n * to_double(shape.outputs);
  switch (route) {
    case Route::small:
      return small_bytes(shape.stored, shape.features);
    case Route::row_gram: {
      // The copy of a sparse X gains at most as many entries as it has, when columns are shifted.
      const double copy = shape.is_sparse ? 24 * (to_double(shape.entries) + m) : 8 * m * n;
      return copy + 160 * n + answer + direct_bytes(shape.features, shape.rows, plain_matrices);
    }
    case Route::matrix_free: {
      const double panels =
          shape.is_sparse ? 6 : to_double(PackedRows::height(shape.features)) + 32;
      return answer + sizeof(double) *
                          (to_double(shape.width()) * (32 + panels) + 4 * to_double(shape.stored));
    }
    default:
      return direct_bytes(shape.rows, shape.width(), plain_matrices) + reading_bytes(route, shape);
  }
}

/// Routes to take in turn, until one suffices. The last always gives an answer.
class Plan {
 public:
  void add(Route route) { routes_[count_++] = route; }
  bool empty() const { return count_ == 0; }
  const Route* begin() const { return routes_.data(); }
  const Route* end() const { return routes_.data() + count_; }

  /// The most steps of a `matrix_free` that another route stands behind.
  Index trial_steps = 0;

 private:
  std::array<Route, 4> routes_{};
  std::size_t count_ = 0;
};

/// Whether a Gram matrix in float, which takes half as long, can repay the refinement that wins
/// back its digits.
inline bool is_worth_float(const Shape& shape, const LeastSquaresOptions& options) {
  const Index refined = options.accuracy < 3e-5 ? shape.outputs : 0;
  return shape.features >= 120 + 100 * refined && options.method != Method::pseudo_inverse;
}

/// The route that forms X'X in double.
inline Route gram_route(const Shape& shape) {
  const GramCost cost(shape.stored, shape.features, shape.entries);
  return shape.is_sparse && cost.favours_entries() ? Route::sparse_gram : Route::double_gram;
}

/// Whether X is dense, and large enough to repay a look for zeros.
inline bool may_compress(const Observations& rows, const LeastSquaresOptions& options) {
  return !rows.X().is_sparse() && !rows.reduction().is_distributed() && rows.features() >= 32 &&
         rows.counted() >= std::max<Index>(4096, rows.features()) &&
         options.method != Method::pseudo_inverse;
}

/// The density up to which a compressed copy is small beside X.
inline constexpr double most_compressed = 0.25;

/// The entries to allow a compressed copy of a dense X, whose sample has this `density`. 0 if the
/// copy would not repay the scan, or would leave the fit short of memory.
inline Index room_to_compress(const Shape& shape, double density,
                              const LeastSquaresOptions& options) {
  const double size = to_double(shape.entries);
  const GramCost cost(shape.stored, shape.features, static_cast<Index>(density * size));
  const double as_dense = is_worth_float(shape, options) ? 0.6 * cost.by_tiles : cost.by_tiles;
  if (density > most_compressed || cost.by_entries + 5 * density * size > as_dense) return 0;
  const auto room = static_cast<Index>((1.25 * density + 0.01) * size);
  const double bytes = CompressedRows::bytes(shape.stored, room) +
                       direct_bytes(shape.rows, shape.width(), preconditioning_matrices);
  return bytes <= static_cast<double>(options.memory_limit) ? room : 0;
}

/// If nothing fits in memory, the plan is the one route that comes nearest.
inline Plan plan_fit(const Shape& shape, const LeastSquaresOptions& options) {
  const auto fits = [&](Route route) {
    return bytes_of(route, shape) <= static_cast<double>(options.memory_limit);
  };
  const Route gram = gram_route(shape);
  const bool is_wide = shape.rows < shape.features && !shape.is_distributed;
  Plan plan;
  // A ridge lets iterating prove its answer, often in a hundredth of the time of a large factor. It
  // may spend half of that.
  const double order = to_double(std::min(shape.rows, shape.features));
  if (options.method == Method::automatic && options.ridge > 0 && shape.is_sparse && order > 4096 &&
      fits(is_wide ? Route::row_gram : gram) && fits(Route::matrix_free)) {
    const double of_step =
        2 * to_double(shape.entries + 4 * shape.stored) * to_double(shape.outputs);
    plan.trial_steps =
        static_cast<Index>(order * order * order / 6 / GramCost::tile_speed / 2 / of_step);
    if (plan.trial_steps >= 30) plan.add(Route::matrix_free);
  }
  if (options.method != Method::iterative && is_wide) {
    // Each system has its weakness. That of the rows cannot see through the units of the columns,
    // and that of the columns finds the least norm only as well as it knows a large null space. So
    // the cheaper goes first, and the other stands behind it where that is affordable.
    if (shape.features <= 256 && fits(gram)) plan.add(gram);
    if (fits(Route::row_gram)) plan.add(Route::row_gram);
    if (shape.features > 256 && shape.features <= 2000 && fits(gram)) plan.add(gram);
  } else if (options.method != Method::iterative && fits(gram)) {
    if (is_small(shape, options)) plan.add(Route::small);
    if (gram == Route::double_gram && is_worth_float(shape, options)) plan.add(Route::float_gram);
    plan.add(gram);
  }
  if (plan.empty()) {
    const bool may_iterate =
        options.method == Method::automatic || options.method == Method::iterative;
    plan.add(may_iterate ? Route::matrix_free : is_wide ? Route::row_gram : gram);
  }
  return plan;
}

inline void check_route_memory(Route route, const Shape& shape, std::size_t memory_limit) {
  const bool iterates = route == Route::matrix_free;
  check_memory(bytes_of(route, shape), memory_limit,
               iterates                   ? "the iterative method"
               : route == Route::row_gram ? "factoring XX'"
                                          : "factoring X'X",
               iterates ? "raise the limit"
                        : "raise the limit, or fit with Method::iterative, which never forms it");
}

}  // namespace plumbline::detail::least_squares
