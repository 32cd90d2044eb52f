#pragma once

#include "plumbline/compute/panel.hpp"
#include "plumbline/compute/vec.hpp"

// Centring the columns of packed rows, which are the steps of their panel.

namespace plumbline::detail {

/// Keeps the `count` steps listed in ascending order, each less its entry of `centre`.
inline Panel<double> centre_steps(Isa isa, const Panel<double>& rows, const Index* steps,
                                  Index count, const double* centre) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Vec<double, decltype(set)>;
    for (Index i = 0; i < rows.items; i += V::lanes) {
      double* const strip = rows.at(set, i, 0);
      for (Index k = 0; k < count; ++k) {
        (V::load(strip + steps[k] * V::lanes) - V::all(centre[steps[k]]))
            .store(strip + k * V::lanes);
      }
    }
  });
  return rows.middle_depth(0, count);
}

/// sum_i weights[i] (rows(i, j) - centre_j) (rows(i, k) - centre_k), where `weights` covers whole
/// strips. For panels so small that packing them again, for the tile, would cost more than this.
inline double centred_product(Isa isa, const Panel<double>& rows, const double* weights, Index j,
                              double centre_j, Index k, double centre_k) {
  return dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
    using V = Vec<double, decltype(set)>;
    V sum{};
    const double* strip = rows.data;
    for (Index i = 0; i < rows.items; i += V::lanes, strip += rows.strip_stride) {
      const V left =
          pinned(V::load(strip + j * V::lanes) - V::all(centre_j)) * V::load(weights + i);
      sum = multiply_add(left, pinned(V::load(strip + k * V::lanes) - V::all(centre_k)), sum);
    }
    return sum.sum();
  });
}

}  // namespace plumbline::detail
