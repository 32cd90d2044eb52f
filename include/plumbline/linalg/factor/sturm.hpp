#pragma once

#include "plumbline/simd/lanes.hpp"

namespace plumbline::detail {

/// The points that `count_values_above` takes at a time: enough to hide a division's latency.
inline constexpr Index sturm_points = 32;

/// For each of `sturm_points` positive points x, how many singular values of the bidiagonal B
/// exceed it: as many as B'B - x^2 I has positive pivots. The stationary qd transform finds those
/// without forming B'B. `squares` holds d_k^2 and e_k^2 for each k below `order`, none above 1.
inline void count_values_above(Isa isa, const double* squares, Index order, const double* points,
                               double* counts) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Doubles<decltype(set)>;
    constexpr Index vectors = sturm_points / V::lanes;
    const V tiny = V::all(1e-100);  // It changes no pivot but 0, being below the rounding of x^2.
    Array<V, vectors> shifts;
    Array<V, vectors> carried;
    Array<V, vectors> positive;
    for (Index v = 0; v < vectors; ++v) {
      const V x = V::load(points + v * V::lanes);
      carried[v] = shifts[v] = -(x * x);
      positive[v] = V{};
    }
    for (Index k = 0; k < order; ++k) {
      PLUMBLINE_UNROLL
      for (Index v = 0; v < vectors; ++v) {
        const V pivot = pinned(V::all(squares[2 * k]) + carried[v]) - tiny;
        carried[v] = multiply_add(V::all(squares[2 * k + 1]), carried[v] / pivot, shifts[v]);
        positive[v] = positive[v] + where_less(V{}, pivot, V::all(1), V{});
      }
    }
    for (Index v = 0; v < vectors; ++v) positive[v].store(counts + v * V::lanes);
  });
}

}  // namespace plumbline::detail
