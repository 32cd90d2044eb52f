#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "plumbline/core/numbers.hpp"
#include "plumbline/simd/vec.hpp"

// Comparisons and bit arithmetic on the lanes of a register.

namespace plumbline::detail {

/// True of NaN, even under -ffast-math.
inline bool is_nonzero(double x) { return opaque_bits<std::uint64_t>(x) << 1U != 0; }

/// The position of the lowest bit that is set. There must be one.
inline int lowest_bit(std::uint64_t bits) {
#if defined(__GNUC__)
  return __builtin_ctzll(bits);
#else
  int position = 0;
  for (; (bits & 1U) == 0; bits >>= 1U) ++position;
  return position;
#endif
}

namespace intrinsic {

/// Bit k is set if lane k `is_nonzero`.
template <class Set, class V>
PLUMBLINE_INLINE std::uint64_t nonzero_lanes(Set /*set*/, const V& a) {
  Array<double, Set::template lanes<double>> values;
  std::memcpy(values, &a, sizeof a);
  std::uint64_t bits = 0;
  PLUMBLINE_UNROLL
  for (int k = 0; k < Set::template lanes<double>; ++k)
    bits |= std::uint64_t{is_nonzero(values[k])} << k;
  return bits;
}

/// to = a < b ? chosen : to. g++ compares lane by lane unless it is told the instruction.
template <class Set, class V>
PLUMBLINE_INLINE void take_if_less(Set /*set*/, const V& a, const V& b, const V& chosen, V& to) {
  to = a < b ? chosen : to;
}

/// to = max(a, to), and `to` if a is NaN.
template <class Set, class V>
PLUMBLINE_INLINE void raise_to(Set /*set*/, const V& a, V& to) {
  to = a > to ? a : to;
}

#if defined(PLUMBLINE_X86)
PLUMBLINE_AVX2 inline std::uint64_t nonzero_lanes(Avx2 /*set*/, const F64x4& a) {
  const __m256i bits = _mm256_castpd_si256(a);
  const __m256i zeros = _mm256_cmpeq_epi64(_mm256_slli_epi64(bits, 1), _mm256_setzero_si256());
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(zeros))) ^ 0xfU;
}
PLUMBLINE_AVX512 inline std::uint64_t nonzero_lanes(Avx512 /*set*/, const F64x8& a) {
  return _mm512_test_epi64_mask(_mm512_castpd_si512(a), _mm512_set1_epi64(INT64_MAX));
}
PLUMBLINE_AVX2 inline void take_if_less(Avx2 /*set*/, const F64x4& a, const F64x4& b,
                                        const F64x4& chosen, F64x4& to) {
  to = _mm256_blendv_pd(to, chosen, _mm256_cmp_pd(a, b, _CMP_LT_OQ));
}
PLUMBLINE_AVX2 inline void raise_to(Avx2 /*set*/, const F64x4& a, F64x4& to) {
  to = _mm256_max_pd(a, to);
}
PLUMBLINE_AVX2 inline void raise_to(Avx2 /*set*/, const F32x8& a, F32x8& to) {
  to = _mm256_max_ps(a, to);
}
PLUMBLINE_AVX512 inline void raise_to(Avx512 /*set*/, const F32x16& a, F32x16& to) {
  to = _mm512_maskz_max_ps(0xffff, a, to);
}
PLUMBLINE_AVX512 inline void take_if_less(Avx512 /*set*/, const F64x8& a, const F64x8& b,
                                          const F64x8& chosen, F64x8& to) {
  to = _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), to, chosen);
}
PLUMBLINE_AVX512 inline void raise_to(Avx512 /*set*/, const F64x8& a, F64x8& to) {
  to = _mm512_maskz_max_pd(0xff, a, to);
}
#endif

}  // namespace intrinsic

template <class Set>
using Doubles = Vec<double, Set>;

/// Bit k is set if lane k is not zero.
template <class Set>
PLUMBLINE_INLINE std::uint64_t nonzero_lanes(const Doubles<Set>& a) {
  return intrinsic::nonzero_lanes(Set{}, a.v);
}

/// a < b ? chosen : otherwise
template <class Set>
PLUMBLINE_INLINE Doubles<Set> where_less(const Doubles<Set>& a, const Doubles<Set>& b,
                                         const Doubles<Set>& chosen,
                                         const Doubles<Set>& otherwise) {
  Doubles<Set> result{otherwise.v};
  intrinsic::take_if_less(Set{}, a.v, b.v, chosen.v, result.v);
  return result;
}

/// The larger of the two, and `floor` where `a` is NaN.
template <class T, class Set>
PLUMBLINE_INLINE Vec<T, Set> at_least(const Vec<T, Set>& a, const Vec<T, Set>& floor) {
  Vec<T, Set> result{floor.v};
  intrinsic::raise_to(Set{}, a.v, result.v);
  return result;
}

/// The largest of the lanes, in log2(lanes) rounds of exchanges.
template <int Width = 1, class Set>
PLUMBLINE_INLINE double largest_lane(const Doubles<Set>& a) {
  constexpr int lanes = Doubles<Set>::lanes;
  if constexpr (Width < lanes) {
    Doubles<Set> even{a.v};
    Doubles<Set> odd{a.v};
    exchange_lanes<Width>(even, odd, std::make_integer_sequence<int, lanes>{});
    return largest_lane<2 * Width>(at_least(even, odd));
  } else {
    double first = 0;
    std::memcpy(&first, &a.v, sizeof first);
    return first;
  }
}

/// change(bits) alters the lanes of `a` as unsigned integers.
template <class T, class Set, class Change>
PLUMBLINE_INLINE Vec<T, Set> with_bits(const Vec<T, Set>& a, const Change& change) {
  using Bits = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;
  intrinsic::Native<Bits, Vec<T, Set>::lanes> bits;
  std::memcpy(&bits, &a.v, sizeof bits);
  change(bits);
  Vec<T, Set> result;
  std::memcpy(&result.v, &bits, sizeof bits);
  return result;
}

}  // namespace plumbline::detail
