#pragma once

#include <algorithm>

#include "plumbline/compute/double_double.hpp"
#include "plumbline/compute/panel.hpp"

namespace plumbline::detail {

/// The most rows that `add_normal_residual` takes at a time.
inline constexpr Index residual_rows = 256;

/// Running sums in double-double, each spread over the lanes of a register until it is read.
struct LaneSums {
  double* data = nullptr;
  Index lanes = 1;

  static LaneSums zeros(Isa isa, Index count, Buffer<double>& memory) {
    const Index lanes = lanes_of<double>(isa);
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

/// For the rows A in the first p steps of `rows`, and y in step `y_step`: forms r = y - A b and
/// adds A' W r to sums 0 .. p - 1, all in double-double, and r' W r to sum p. `weights` covers
/// whole strips, with zeros past the last row. `residuals`, as long, receives r.
inline void add_normal_residual(Isa isa, const Panel<double>& rows, Index p, Index y_step,
                                const double* weights, const DoubleDouble* b, const LaneSums& sums,
                                double* residuals) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Vec<double, decltype(set)>;
    const Index strips = ceil_div(rows.items, V::lanes);
    Array<double, residual_rows> high;
    Array<double, residual_rows> low;
    V squares{};

    for (Index s = 0; s < strips; ++s) {
      const double* const strip = rows.data + s * rows.strip_stride;
      Extended<V> excess{-V::load(strip + y_step * V::lanes)};
      for (Index j = 0; j < p; ++j) {
        accumulate(excess, V::load(strip + j * V::lanes), {V::all(b[j].high), V::all(b[j].low)});
      }
      const Extended<V> r = -exact_sum(excess.high, excess.low);
      const V weight = V::load(weights + s * V::lanes);
      const Extended<V> weighted = exact_product(weight, r.high);
      weighted.high.store(high + s * V::lanes);
      multiply_add(weight, r.low, weighted.low).store(low + s * V::lanes);
      squares = multiply_add(weighted.high, r.high, squares);
      r.high.store(residuals + s * V::lanes);
    }

    for (Index j = 0; j < p; ++j) {
      Extended<V> sum{};
      for (Index s = 0; s < strips; ++s) {
        accumulate(sum, V::load(rows.data + s * rows.strip_stride + j * V::lanes),
                   {V::load(high + s * V::lanes), V::load(low + s * V::lanes)});
      }
      sums.add(j, sum);
    }
    sums.add(p, Extended<V>{squares});
  });
}

/// Adds A' W A b, in plain double, to one register of `sums` for each step of the rows A.
inline void add_normal_product(Isa isa, const Panel<double>& rows, const double* weights,
                               const double* b, double* sums) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Vec<double, decltype(set)>;
    for (Index i = 0; i < rows.items; i += V::lanes) {
      const double* const strip = rows.at(set, i, 0);
      V even{};
      V odd{};
      for (Index j = rows.depth % 2; j < rows.depth; j += 2) {
        even = multiply_add(V::load(strip + j * V::lanes), V::all(b[j]), even);
        odd = multiply_add(V::load(strip + (j + 1) * V::lanes), V::all(b[j + 1]), odd);
      }
      if (rows.depth % 2 == 1) even = multiply_add(V::load(strip), V::all(b[0]), even);
      const V fitted = (even + odd) * V::load(weights + i);
      for (Index at = 0; at < rows.depth * V::lanes; at += V::lanes) {
        multiply_add(V::load(strip + at), fitted, V::load(sums + at)).store(sums + at);
      }
    }
  });
}

}  // namespace plumbline::detail
