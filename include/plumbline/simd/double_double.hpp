#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include "plumbline/core/numbers.hpp"
#include "plumbline/simd/vec.hpp"

// Arithmetic on unevaluated sums of two doubles, good to about 32 digits, for a scalar or a
// register. Every rounding that the algebra relies on is pinned, so that neither fused
// multiply-adds nor -ffast-math can remove it. Magnitudes must stay below 1e300.

namespace plumbline::detail {

template <class V>
inline constexpr bool has_fma = V::has_fma;

template <>
inline constexpr bool has_fma<double> = false;

/// Quick only inside code that is dispatched to a set with FMA.
PLUMBLINE_INLINE double multiply_add(double a, double b, double c) { return std::fma(a, b, c); }

/// a + b, exactly (Knuth).
template <class V>
PLUMBLINE_INLINE Extended<V> exact_sum(const V& a, const V& b) {
  const V sum = pinned(pinned(a) + pinned(b));
  const V b_part = pinned(sum - a);
  const V a_part = pinned(sum - b_part);
  return {sum, pinned(pinned(a - a_part) + pinned(b - b_part))};
}

/// The same if `a` is the larger, or at least a multiple of the last place of b (Dekker).
template <class V>
PLUMBLINE_INLINE Extended<V> ordered_sum(const V& a, const V& b) {
  const V sum = pinned(a + pinned(b));
  return {sum, pinned(b - pinned(sum - a))};
}

/// Two halves of 26 bits, whose products are exact (Veltkamp).
template <class V>
PLUMBLINE_INLINE Extended<V> halves(const V& a) {
  const V lifted = pinned(134217729.0 * a);
  const V high = pinned(lifted - pinned(lifted - a));
  return {high, pinned(a - high)};
}

/// a * b, exactly (Dekker, without FMA).
template <class V>
PLUMBLINE_INLINE Extended<V> exact_product(const V& a, const V& b) {
  const V product = pinned(pinned(a) * pinned(b));
  if constexpr (has_fma<V>) {
    return {product, multiply_add(a, b, -product)};
  } else {
    const Extended<V> x = halves(pinned(a));
    const Extended<V> y = halves(pinned(b));
    const V error = pinned(pinned(x.high * y.high - product) + x.high * y.low);
    return {product, pinned(pinned(error + x.low * y.high) + x.low * y.low)};
  }
}

/// sum += x * y: the step of a compensated dot product. `sum.low` gathers the errors and is not
/// renormalised, so that `high` carries the only long chain of dependence.
template <class V, bool Fused = has_fma<V>>
PLUMBLINE_INLINE void accumulate(Extended<V>& sum, const V& x, const Extended<V>& y) {
  if constexpr (Fused) {
    // Knuth's sum, with the product's own error folded into its second correction.
    const V total = pinned(sum.high + pinned(x * y.high));
    const V added = pinned(total - sum.high);
    const V of_sum = pinned(sum.high - pinned(total - added));
    const V of_product = pinned(multiply_add(x, y.high, -added));
    sum = {total, sum.low + (multiply_add(x, y.low, of_product) + of_sum)};
  } else {
    const Extended<V> product = exact_product(x, y.high);
    const Extended<V> total = exact_sum(sum.high, product.high);
    sum = {total.high, sum.low + (total.low + (product.low + x * y.low))};
  }
}

/// The same in half the operations, for a sum that starts from an anchor: at least four times all
/// that is to be added. Each change of `high` is then exact (Sterbenz), and `low` gathers errors in
/// proportion to the anchor. It takes FMA.
template <class V>
PLUMBLINE_INLINE void accumulate_anchored(Extended<V>& sum, const V& x, const Extended<V>& y) {
  const V total = pinned(multiply_add(x, y.high, sum.high));
  const V left_out = pinned(multiply_add(x, y.high, pinned(sum.high - total)));
  sum = {total, sum.low + multiply_add(x, y.low, left_out)};
}

template <class V>
PLUMBLINE_INLINE Extended<V> operator+(const Extended<V>& a, const Extended<V>& b) {
  const Extended<V> sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

template <class V>
PLUMBLINE_INLINE Extended<V> operator-(const Extended<V>& a) {
  return {-a.high, -a.low};
}

template <class V>
PLUMBLINE_INLINE Extended<V> operator-(const Extended<V>& a, const Extended<V>& b) {
  return a + -b;
}

template <class V>
PLUMBLINE_INLINE Extended<V> operator*(const Extended<V>& a, const Extended<V>& b) {
  const Extended<V> product = exact_product(a.high, b.high);
  return exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

/// The sum of the lanes, rounded once, in log2(lanes) rounds of exchanges.
template <int Width = 1, class V>
PLUMBLINE_INLINE double sum_of_lanes(const Extended<V>& a) {
  if constexpr (Width < V::lanes) {
    Extended<V> even{{a.high.v}, {a.low.v}};
    Extended<V> odd{{a.high.v}, {a.low.v}};
    exchange_lanes<Width>(even.high, odd.high, std::make_integer_sequence<int, V::lanes>{});
    exchange_lanes<Width>(even.low, odd.low, std::make_integer_sequence<int, V::lanes>{});
    const Extended<V> sum = exact_sum(even.high, odd.high);
    return sum_of_lanes<2 * Width>(Extended<V>{sum.high, pinned(sum.low + (even.low + odd.low))});
  } else {
    Array<double, V::lanes> sums;
    (a.high + a.low).store(sums);
    return sums[0];
  }
}

inline DoubleDouble operator/(const DoubleDouble& a, const DoubleDouble& b) {
  const double first = a.high / b.high;
  return exact_sum(first, (a - b * DoubleDouble{first}).high / b.high);
}

/// The nearest double.
inline double to_double(const DoubleDouble& a) { return a.high + a.low; }

}  // namespace plumbline::detail
