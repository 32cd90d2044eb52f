#pragma once

#include <cstdint>
#include <cstring>
#include <limits>

#include "plumbline/core/config.hpp"

namespace plumbline::detail {

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// An unevaluated sum of two numbers. Its arithmetic is in simd/double_double.hpp.
template <class V>
struct Extended {
  V high{};
  V low{};
};

using DoubleDouble = Extended<double>;

/// The bits of `x`, hidden from the optimiser: under -ffast-math it takes every number for finite.
template <class Bits, class Real>
Bits opaque_bits(Real x) noexcept {
  Bits bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
#if defined(__GNUC__)
  asm("" : "+r"(bits));
#endif
  return bits;
}

inline bool is_finite(double x) noexcept {
  return (opaque_bits<std::uint64_t>(x) << 1U) < (std::uint64_t{0x7ff} << 53U);
}

inline bool is_finite(float x) noexcept {
  return (opaque_bits<std::uint32_t>(x) << 1U) < (std::uint32_t{0xff} << 24U);
}

/// Unlike x == 0, false for NaN under any flags.
inline bool is_zero(double x) noexcept { return opaque_bits<std::uint64_t>(x) << 1U == 0; }

inline bool is_nan(double x) noexcept {
  return (opaque_bits<std::uint64_t>(x) << 1U) > (std::uint64_t{0x7ff} << 53U);
}

template <class Derived>
bool all_finite(const Eigen::DenseBase<Derived>& values) noexcept {
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index i = 0; i < values.rows(); ++i) {
      if (!is_finite(values(i, j))) return false;
    }
  }
  return true;
}

constexpr Index ceil_div(Index a, Index b) noexcept { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) noexcept {
  return ceil_div(a, multiple) * multiple;
}

/// The vector of entry(0), entry(1), ... Each distinct Eigen expression adds some 50 ms to every
/// user's compile, so code that a fit reaches writes its one-off formulas this way.
template <class F>
Eigen::VectorXd tabulate(Index size, const F& entry) {
  Eigen::VectorXd values(size);
  for (Index i = 0; i < size; ++i) values[i] = entry(i);
  return values;
}

/// Sizes enter formulas and estimates of cost as doubles, which cannot overflow.
constexpr double to_double(Index count) noexcept { return static_cast<double>(count); }

}  // namespace plumbline::detail
