#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/view.hpp"
#include "plumbline/simd/vec.hpp"

// Registers whose lanes lie scattered in memory. They are put together from plain loads, which on
// many processors beat the instructions for gathering.

namespace plumbline::detail {
namespace intrinsic {

/// A register of one pair of doubles, or of two.
template <class Set, class V>
PLUMBLINE_INLINE void load_pairs(Set /*set*/, const double* first, const double* /*last*/, V& to) {
  std::memcpy(&to, first, sizeof to);
}

template <int Pair, class Set, class V>
PLUMBLINE_INLINE void store_pair(Set /*set*/, const V& from, double* to) {
  std::memcpy(to, &from, sizeof from);
}

#if defined(PLUMBLINE_X86)
PLUMBLINE_AVX2 inline void load_pairs(Avx2 /*set*/, const double* first, const double* last,
                                      F64x4& to) {
  to = _mm256_loadu2_m128d(last, first);
}

template <int Pair>
PLUMBLINE_AVX2 inline void store_pair(Avx2 /*set*/, const F64x4& from, double* to) {
  _mm_storeu_pd(to, _mm256_extractf128_pd(from, Pair));
}
#endif

}  // namespace intrinsic

/// The set to gather with. Each lane costs a load, so more than four gain nothing.
template <class Set>
using Gathering = std::conditional_t<std::is_same_v<Set, Avx512>, Avx2, Set>;

/// A place in an array for each lane. Extended numbers are stored as pairs, the high part first.
template <class Set>
class Places {
 public:
  using V = Vec<double, Set>;

  /// indices[k] - origin, for the first `count` lanes. Any others repeat the last of those.
  PLUMBLINE_INLINE Places(const int* indices, Index count, Index origin) {
    PLUMBLINE_UNROLL
    for (Index lane = 0; lane < lanes; ++lane)
      at_[lane] = indices[lane == 0 ? 0 : std::min(lane, count - 1)] - origin;
  }

  /// first, first + 1, and so on, likewise.
  static PLUMBLINE_INLINE Places run(Index first, Index count) {
    constexpr Array<int, 4> in_order = {0, 1, 2, 3};
    return {in_order, count, -first};
  }

  PLUMBLINE_INLINE V gather(const double* from) const {
    return gather(from, std::make_integer_sequence<int, lanes>{});
  }

  PLUMBLINE_INLINE Extended<V> gather_pairs(const double* from) const {
    if constexpr (lanes == 1) {
      return {V::load(from + 2 * at_[0]), V::load(from + 2 * at_[0] + 1)};
    } else {
      Extended<V> x;
      intrinsic::load_pairs(Set{}, from + 2 * at_[0], from + 2 * at_[lanes - 2], x.high.v);
      intrinsic::load_pairs(Set{}, from + 2 * at_[1], from + 2 * at_[lanes - 1], x.low.v);
      exchange_lanes<1>(x.high, x.low, std::make_integer_sequence<int, lanes>{});
      return x;
    }
  }

  /// Where a place is repeated, its first lane is the one that stays.
  PLUMBLINE_INLINE void scatter_pairs(const Extended<V>& x, double* to) const {
    if constexpr (lanes == 1) {
      x.high.store(to + 2 * at_[0]);
      x.low.store(to + 2 * at_[0] + 1);
    } else {
      V even{x.high.v};
      V odd{x.low.v};
      exchange_lanes<1>(even, odd, std::make_integer_sequence<int, lanes>{});
      if constexpr (lanes == 4) {
        intrinsic::store_pair<1>(Set{}, odd.v, to + 2 * at_[3]);
        intrinsic::store_pair<1>(Set{}, even.v, to + 2 * at_[2]);
      }
      intrinsic::store_pair<0>(Set{}, odd.v, to + 2 * at_[1]);
      intrinsic::store_pair<0>(Set{}, even.v, to + 2 * at_[0]);
    }
  }

 private:
  static constexpr int lanes = V::lanes;
  static_assert(lanes <= 4, "use Gathering<Set>");

  template <int... Lane>
  PLUMBLINE_INLINE V gather(const double* from, std::integer_sequence<int, Lane...> /*all*/) const {
    return {typename V::Native{from[at_[Lane]]...}};
  }

  Array<Index, lanes> at_;
};

/// Asks for what is stored some way past a short compressed line. A branch is mispredicted at the
/// end of most such lines, so the processor does not get far ahead by itself.
PLUMBLINE_INLINE void prefetch_past(const Row& line) {
  constexpr Index ahead = 384;
  if (line.values == nullptr) return;
  prefetch<Cache::first>(line.values, ahead);
  prefetch<Cache::first>(line.values, ahead + 8);
  if (!line.is_dense()) prefetch<Cache::first>(line.indices, ahead);
}

/// f(places, values) for the entries of a compressed vector, a register at a time. The last is
/// filled up with zeros.
template <class Set, class F>
PLUMBLINE_INLINE void for_each_register(Set /*set*/, Row x, Index origin, const F& f) {
  using V = Vec<double, Set>;
  Index k = 0;
  for (; k + V::lanes < x.size; k += V::lanes)
    f(Places<Set>(x.indices + k, V::lanes, origin), V::load(x.values + k));
  if (k < x.size)
    f(Places<Set>(x.indices + k, x.size - k, origin), V::load_first(x.values + k, x.size - k));
}

}  // namespace plumbline::detail
