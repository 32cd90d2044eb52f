#pragma once

#include "plumbline/linalg/dense/panel.hpp"
#include "plumbline/simd/vec.hpp"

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

}  // namespace plumbline::detail
