#pragma once

#include <algorithm>

#include "plumbline/core/view.hpp"
#include "plumbline/linalg/dense/panel.hpp"
#include "plumbline/simd/double_double.hpp"

namespace plumbline::detail {

/// The most rows that `add_normal_residual` takes at a time.
inline constexpr Index residual_rows = 256;

/// Running sums in double-double, each spread over the lanes of a register until it is read.
struct LaneSums {
  double* data = nullptr;
  Index lanes = 1;

  static LaneSums zeros(Index lanes, Index count, Buffer<double>& memory) {
    double* const data = memory.reserve(2 * count * lanes);
    std::fill_n(data, 2 * count * lanes, 0.0);
    return {data, lanes};
  }

  LaneSums from(Index j) const { return {data + 2 * j * lanes, lanes}; }

  DoubleDouble total(Index j) const {
    const double* const high = data + 2 * j * lanes;
    DoubleDouble sum{};
    for (Index lane = 0; lane < lanes; ++lane) {
      const DoubleDouble next = exact_sum(sum.high, high[lane]);
      sum = {next.high, sum.low + (next.low + high[lanes + lane])};
    }
    return exact_sum(sum.high, sum.low);
  }

  template <class V>
  PLUMBLINE_INLINE void add(Index j, const Extended<V>& term) const {
    double* const high = data + 2 * j * V::lanes;
    const Extended<V> sum = exact_sum(V::load(high), term.high);
    sum.high.store(high);
    (V::load(high + V::lanes) + (sum.low + term.low)).store(high + V::lanes);
  }
};

/// Rows in whole strips, one to a lane: the items of a panel, or a column-major matrix in place.
struct Strips {
  const double* data;
  Index rows;
  Index cols;
  Index strip_stride;
  Index col_stride;

  static Strips of(const Panel<double>& panel, Index cols) {
    return {panel.data, round_up(panel.items, panel.lanes), cols, panel.strip_stride, panel.lanes};
  }
};

/// Outside double-double, so many terms are summed in double before their sum is kept exactly. The
/// error of the whole is then at most (1 + plain_terms / 2) epsilon times the sum of their sizes,
/// however many there are and even if all round the same way.
inline constexpr Index plain_terms = 16;

/// sum += x y, which is term number `position`.
template <bool Exact, class V>
PLUMBLINE_INLINE void add_term(Extended<V>& sum, const V& x, const Extended<V>& y, Index position) {
  if constexpr (Exact) {
    accumulate(sum, pinned(x), y);
  } else {
    sum.low = multiply_add(pinned(x), y.high, sum.low);
    if ((position + 1) % plain_terms == 0) sum = exact_sum(sum.high, sum.low);
  }
}

/// With A = [X diag(scale), 1]: replaces y by r = y - A b, and adds A' W r to the sums, then r' W r
/// to one more. A null `scale` is all 1. The products with X are in double-double if `Exact`, and
/// in double otherwise. Both sweeps go column by column, so that the first does its arithmetic
/// while X arrives from memory.
template <bool Exact>
void add_normal_residual(Isa isa, const Strips& X, const double* scale, const double* weights,
                         const DoubleDouble* b, double* y, const LaneSums& sums) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Vec<double, decltype(set)>;
    const auto [data, rows, n, strip_stride, col_stride] = X;
    const Index strips = rows / V::lanes;
    const Index ahead = ceil_div(32, strips);  // Columns that are on their way.
    Array<Extended<V>, residual_rows / V::lanes> r;

    for (Index s = 0; s < strips; ++s) {
      r[s] = exact_sum(V::load(y + s * V::lanes), V::all(-b[n].high));
      r[s].low = r[s].low - V::all(b[n].low);
    }
    for (Index j = 0; j < n; ++j) {
      const V unit = V::all(scale != nullptr ? -scale[j] : -1);
      const Extended<V> slope{V::all(b[j].high), V::all(b[j].low)};
      const double* const x = data + j * col_stride;
      const Index next = j + ahead < n ? ahead * col_stride : 0;
      for (Index s = 0; s < strips; ++s) {
        prefetch(x + s * strip_stride, next);
        add_term<Exact>(r[s], unit * V::load(x + s * strip_stride), slope, j);
      }
    }

    Extended<V> total{};
    V squares{};
    for (Index s = 0; s < strips; ++s) {
      const Extended<V> residual = exact_sum(r[s].high, r[s].low);
      const V weight = V::load(weights + s * V::lanes);
      residual.high.store(y + s * V::lanes);
      r[s] = exact_product(weight, residual.high);
      r[s].low = multiply_add(weight, residual.low, r[s].low);
      accumulate(total, V::all(1), r[s]);
      squares = multiply_add(r[s].high, residual.high, squares);
    }
    sums.add(n, total);
    sums.add(n + 1, Extended<V>{squares});

    // Backwards, since the last columns are the likeliest to be in the cache.
    for (Index j = n - 1; j >= 0; --j) {
      const V unit = V::all(scale != nullptr ? scale[j] : 1);
      const double* const x = data + j * col_stride;
      const Index next = j >= ahead ? -ahead * col_stride : 0;
      Extended<V> sum{};
      for (Index s = 0; s < strips; ++s) {
        prefetch(x + s * strip_stride, next);
        add_term<Exact>(sum, unit * V::load(x + s * strip_stride), r[s], s);
      }
      sums.add(j, Exact ? sum : exact_sum(sum.high, sum.low));
    }
  });
}

}  // namespace plumbline::detail
