#pragma once

#include <algorithm>
#include <cmath>

#include "plumbline/linear/problem/penalty.hpp"
#include "plumbline/simd/exponential.hpp"

// Each loss on a register of rows, as a function of z = eta - origin and the row's level; see
// `Targets`. None is negative, and each is written so that a close fit does not cancel.

namespace plumbline::detail::linear {

template <class Set>
struct Derivatives {
  Doubles<Set> value;
  Doubles<Set> slope;
  Doubles<Set> curvature;
};

/// exp(x), and exp(x) - 1. Past 1e307 they stop growing.
template <class Set>
struct Exponential {
  PLUMBLINE_INLINE explicit Exponential(const Doubles<Set>& x) {
    using V = Doubles<Set>;
    Array<V, 1> exponent = {-at_least(-log2_of_e * x, V::all(-1022))};
    exponentiate(exponent, [&](const V& power, const V& excess) PLUMBLINE_INLINED {
      less_one.v = multiply_add(power, excess, pinned(power - V::all(1))).v;
      return multiply_add(power, excess, power);
    });
    value.v = exponent[0].v;
  }

  Doubles<Set> value;
  Doubles<Set> less_one;
};

/// log(1 + x) for x from 0 to 1, as twice the inverse hyperbolic tangent of s = x / (2 + x).
template <class Set>
PLUMBLINE_INLINE Doubles<Set> log_of_one_plus(const Doubles<Set>& x) {
  using V = Doubles<Set>;
  const V s = x / (V::all(2) + x);
  const V square = s * s;
  const V fourth = square * square;
  V even{};
  V odd{};
  PLUMBLINE_UNROLL
  for (int term = 14; term >= 0; term -= 2) {
    even.v = multiply_add(even, fourth, V::all(2.0 / (2 * term + 1))).v;
    odd.v = multiply_add(odd, fourth, V::all(2.0 / (2 * term + 3))).v;
  }
  return s * multiply_add(odd, square, even);
}

/// With no bound on delta, this is the squared loss.
struct Huber {
  double delta = unbounded;

  template <class Set, class V = Doubles<Set>>
  PLUMBLINE_INLINE Derivatives<Set> operator()(const Doubles<Set>& z, const V& /*level*/) const {
    const V slope = -at_least(-at_least(z, V::all(-delta)), V::all(-delta));
    return {slope * (z - 0.5 * slope), slope,
            where_less(V::all(delta), at_least(z, -z), V{}, V::all(1))};
  }
};

struct Pinball {
  double tau;

  template <class Set, class V = Doubles<Set>>
  PLUMBLINE_INLINE Derivatives<Set> operator()(const Doubles<Set>& z, const V& /*level*/) const {
    const V slope = where_less(V{}, z, V::all(1 - tau), V::all(-tau));
    return {slope * z, slope, V{}};
  }
};

struct Logistic {
  template <class Set, class V = Doubles<Set>>
  PLUMBLINE_INLINE Derivatives<Set> operator()(const Doubles<Set>& z, const V& y) const {
    const V one = V::all(1);
    const V odds = Exponential<Set>(-at_least(z, -z)).value;
    const V lesser = odds / (one + odds);
    const V far = pinned(where_less(V{}, z, one - y, -y));  // The slope far out on this side.
    return {multiply_add(far, z, log_of_one_plus(odds)), far + where_less(V{}, z, -lesser, lesser),
            lesser * (one - lesser)};
  }
};

/// With a = 2 - power and b = power - 1:  y^a ((exp(a z) - 1) / a + (exp(-b z) - 1) / b),  or
/// exp(a z) / a where y = 0. Poisson's loss has b = 0, and the gamma loss a = 0.
struct Tweedie {
  double power;

  template <class Set, class V = Doubles<Set>>
  PLUMBLINE_INLINE Derivatives<Set> operator()(const Doubles<Set>& z, const V& size) const {
    const double a = 2 - power;
    const double b = power - 1;
    Derivatives<Set> above{z, V{}, V{}};
    Derivatives<Set> below{-z, V{}, V{}};
    Derivatives<Set> of_zero{};
    if (a > 0) {
      const Exponential<Set> e(a * z);
      above = {(1 / a) * e.less_one, e.less_one, a * e.value};
      of_zero = {(1 / a) * e.value, e.value, a * e.value};
    }
    if (b > 0) {
      const Exponential<Set> e(-b * z);
      below = {(1 / b) * e.less_one, -e.less_one, b * e.value};
    }
    return {where_less(V{}, size, size * (above.value + below.value), of_zero.value),
            where_less(V{}, size, size * (above.slope + below.slope), of_zero.slope),
            where_less(V{}, size, size * (above.curvature + below.curvature), of_zero.curvature)};
  }
};

}  // namespace plumbline::detail::linear
