#pragma once

#include "plumbline/core/view.hpp"
#include "plumbline/linalg/dense/panel.hpp"
#include "plumbline/linalg/vector.hpp"
#include "plumbline/simd/exponential.hpp"

// Functions of every entry of a row-major block, in place. Each works on whole groups of
// `panel_granule` entries, so the rows must have room for that.

namespace plumbline::detail::svm {

/// Replaces each of three registers x by `finish` of 2 to the exponent(x, its offset).
template <class Set, class Exponent, class Finish>
PLUMBLINE_INLINE void exponentiate(Set /*set*/, double* x, const Exponent& exponent,
                                   const Finish& finish) {
  using V = Doubles<Set>;
  Array<V, 3> values;
  PLUMBLINE_UNROLL
  for (int v = 0; v < 3; ++v) values[v].v = exponent(V::load(x + v * V::lanes), v * V::lanes).v;
  exponentiate(values, finish);
  PLUMBLINE_UNROLL
  for (int v = 0; v < 3; ++v) values[v].store(x + v * V::lanes);
}

/// f(i, j, address of entry (i, j)) for each group of three registers.
template <class Set, class F>
PLUMBLINE_INLINE void for_each_group(Set /*set*/, Strided<double> block, const F& f) {
  for (Index i = 0; i < block.rows; ++i) {
    for (Index j = 0; j < block.cols; j += 3 * Doubles<Set>::lanes) {
      f(i, j, block.data + i * block.row_stride + j);
    }
  }
}

/// x <- 2^(scale x + of_row[i] + of_column[j]), for exponents that are not large and positive.
inline void apply_exp2(Isa isa, const Strided<double>& block, double scale, const double* of_row,
                       const double* of_column) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Doubles<decltype(set)>;
    const V factor = V::all(scale);
    for_each_group(set, block, [=](Index i, Index j, double* x) PLUMBLINE_INLINED {
      const auto exponent = [&](const V& value, int offset) PLUMBLINE_INLINED {
        return multiply_add(factor, value, V::all(of_row[i]) + V::load(of_column + j + offset));
      };
      exponentiate(set, x, exponent, [](const V& power, const V& excess) PLUMBLINE_INLINED {
        return multiply_add(power, excess, power);
      });
    });
  });
}

/// x <- tanh(scale x + shift), as m / (m + 2) with m = exp(2 u) - 1, which is accurate near 0.
inline void apply_tanh(Isa isa, const Strided<double>& block, double scale, double shift) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Doubles<decltype(set)>;
    for_each_group(set, block, [=](Index /*i*/, Index /*j*/, double* x) PLUMBLINE_INLINED {
      const auto exponent = [&](const V& value, int /*offset*/) PLUMBLINE_INLINED {
        const V u = multiply_add(V::all(scale), value, V::all(shift));
        return -2 * log2_of_e * at_least(-u, V::all(-20));  // From 20 on, tanh rounds to 1.
      };
      exponentiate(set, x, exponent, [](const V& power, const V& excess) PLUMBLINE_INLINED {
        const V m = multiply_add(power, excess, pinned(power - V::all(1)));
        return m / (m + V::all(2));
      });
    });
  });
}

/// x <- (scale x + shift)^degree, by repeated squaring.
inline void apply_power(Isa isa, const Strided<double>& block, double scale, double shift,
                        int degree) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Doubles<decltype(set)>;
    for_each_group(set, block, [=](Index /*i*/, Index /*j*/, double* x) PLUMBLINE_INLINED {
      for (int v = 0; v < 3; ++v) {
        V square = multiply_add(V::all(scale), V::load(x + v * V::lanes), V::all(shift));
        V power = V::all(1);
        for (int rest = degree; rest > 0; rest /= 2, square = square * square) {
          if (rest % 2 == 1) power = power * square;
        }
        power.store(x + v * V::lanes);
      }
    });
  });
}

}  // namespace plumbline::detail::svm
