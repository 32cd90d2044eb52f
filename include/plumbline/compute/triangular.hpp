#pragma once

#include <algorithm>

#include "plumbline/compute/tile.hpp"
#include "plumbline/compute/vector_operations.hpp"

// Products and solves with a lower triangular, column-major L. Nothing above its diagonal is used.

namespace plumbline::detail {

enum class Apply { product, transposed_product, inverse, transposed_inverse };

/// x <- L x, L' x, L^-1 x or L'^-1 x.
inline void apply_lower(Isa isa, Apply what, const Strided<const double>& L, double* x) {
  dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
    const Index n = L.rows;
    const bool forwards = what == Apply::inverse || what == Apply::transposed_product;
    for (Index step = 0; step < n; ++step) {
      const Index j = forwards ? step : n - 1 - step;
      const double* const column = L.data + j * (L.col_stride + 1);
      if (what == Apply::product || what == Apply::inverse) {
        const double old = x[j];
        x[j] = what == Apply::product ? old * column[0] : old * (1 / column[0]);
        add_multiple(set, what == Apply::product ? old : -x[j], column + 1, x + j + 1, n - j - 1);
      } else {
        const double below = dot(set, column + 1, x + j + 1, n - j - 1);
        x[j] = what == Apply::transposed_product ? x[j] * column[0] + below
                                                 : (x[j] - below) * (1 / column[0]);
      }
    }
  });
}

/// Finishes steps j .. j + tile width of the rows from i, given their products with earlier steps.
template <class Set, int Vectors>
PLUMBLINE_INLINE void substitute(const Tile<double, Set, Vectors>& earlier, const Panel<double>& L,
                                 const Panel<double>& rows, Index i, Index j) {
  using V = Vec<double, Set>;
  constexpr Set set{};
  const Index cols = std::min<Index>(Set::tile_cols, rows.depth - j);
  Array<Array<V, Vectors>, Set::tile_cols> x;
  PLUMBLINE_UNROLL
  for (int c = 0; c < Set::tile_cols; ++c) {
    PLUMBLINE_UNROLL
    for (int v = 0; v < Vectors; ++v) x[c][v] = earlier.sums[c][v];
  }
  for (Index c = 0; c < cols; ++c) {
    const double inverse = 1 / *L.at(set, j + c, j + c);
    Array<V, Vectors> solved;
    PLUMBLINE_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      double* const entry = rows.at(set, i + v * V::lanes, j + c);
      solved[v] = inverse * (V::load(entry) - x[c][v]);
      solved[v].store(entry);
    }
    for (Index later = c + 1; later < cols; ++later) {
      const V factor = V::all(*L.at(set, j + later, j + c));
      PLUMBLINE_UNROLL
      for (int v = 0; v < Vectors; ++v) x[later][v] = multiply_add(factor, solved[v], x[later][v]);
    }
  }
}

/// Replaces each item x of `rows` by L^-1 x, on one thread. `L` holds the packed rows of L.
inline void solve_packed(Isa isa, const Panel<double>& L, const Panel<double>& rows) {
  dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
    for (Index j = 0; j < rows.depth; j += decltype(set)::tile_cols) {
      for_each_tile_down(set, rows.middle_depth(0, j), 0, L, j,
                         [&](Index i, const auto& tile)
                             PLUMBLINE_INLINED { substitute(tile, L, rows, i, j); });
    }
  });
}

}  // namespace plumbline::detail
