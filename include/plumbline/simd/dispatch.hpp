#pragma once

#include <cstddef>

#include "plumbline/simd/isa.hpp"

// How one source becomes code for every instruction set, in a program built without -march:
//
//   dispatch(isa, [&](auto set) PLUMBLINE_INLINED { work(set, ...); });
//
// inlines the lambda into a wrapper compiled for that set. Whatever it calls with vectors must be
// PLUMBLINE_INLINE too, or else carry the set's target and take its vectors by reference. Keep
// Eigen, allocation and exceptions outside.

#if defined(__GNUC__)
#define PLUMBLINE_INLINED __attribute__((always_inline))
#define PLUMBLINE_UNROLL _Pragma("GCC unroll 16")
#else
#define PLUMBLINE_INLINED
#define PLUMBLINE_UNROLL
#endif
#define PLUMBLINE_INLINE inline PLUMBLINE_INLINED

#if defined(PLUMBLINE_X86)
#define PLUMBLINE_AVX2 __attribute__((target("avx2,fma")))
#if defined(__clang__)
#define PLUMBLINE_AVX512 \
  __attribute__((target("avx2,fma,avx512f,avx512dq,avx512vl,avx512bw"), min_vector_width(512)))
#else
#define PLUMBLINE_AVX512 __attribute__((target("avx2,fma,avx512f,avx512dq,avx512vl,avx512bw")))
#endif
#endif

namespace plumbline::detail {

/// A bare array, which the compiler can keep in registers: no call stands between it and its use.
template <class T, Index Size>
using Array = T[static_cast<std::size_t>(Size)];

/// The facts about an instruction set that code is specialised on. The register tile is
/// `tile_vectors` vectors high and `tile_cols` wide, which leaves four or more registers free.
template <int Bytes, int TileCols, bool HasFma>
struct InstructionSet {
  static constexpr int tile_vectors = 3;
  static constexpr int tile_cols = TileCols;
  static constexpr bool has_fma = HasFma;

  template <class T>
  static constexpr int lanes = PLUMBLINE_VECTORS ? Bytes / static_cast<int>(sizeof(T)) : 1;
};

struct Portable : InstructionSet<16, 4, false> {};
struct Neon : InstructionSet<16, 8, true> {};
struct Avx2 : InstructionSet<32, 4, true> {};
struct Avx512 : InstructionSet<64, 8, true> {};

/// No set has wider registers, or a wider tile.
using Widest = Avx512;

#if defined(PLUMBLINE_X86)
template <class F>
PLUMBLINE_AVX2 __attribute__((flatten)) auto run_avx2(const F& f) {
  return f(Avx2{});
}

template <class F>
PLUMBLINE_AVX512 __attribute__((flatten)) auto run_avx512(const F& f) {
  return f(Avx512{});
}
#endif

/// f(set), compiled for each set and run on `isa`, which the processor must support.
template <class F>
auto dispatch([[maybe_unused]] Isa isa, const F& f) {
#if defined(PLUMBLINE_X86)
  if (isa == Isa::avx512) return run_avx512(f);
  if (isa == Isa::avx2) return run_avx2(f);
#elif defined(PLUMBLINE_NEON)
  if (isa == Isa::neon) return f(Neon{});
#endif
  return f(Portable{});
}

/// The same for work too short to gain from more than 32 bytes a register. It compiles sooner.
template <class F>
auto dispatch_short(Isa isa, const F& f) {
#if defined(PLUMBLINE_X86)
  return isa >= Isa::avx2 ? run_avx2(f) : f(Portable{});
#else
  return dispatch(isa, f);
#endif
}

template <class T>
constexpr Index lanes_of(Isa isa) noexcept {
  if (isa == Isa::avx512) return Avx512::lanes<T>;
  return isa == Isa::avx2 ? Avx2::lanes<T> : Portable::lanes<T>;
}

constexpr Index tile_cols_of(Isa isa) noexcept {
  if (isa == Isa::avx512) return Avx512::tile_cols;
  if (isa == Isa::avx2) return Avx2::tile_cols;
  return isa == Isa::neon ? Neon::tile_cols : Portable::tile_cols;
}

enum class Cache { second = 2, first = 3 };

/// Asks for the cache line `offset` entries past `address`, which need not exist.
template <Cache Level = Cache::second, class T>
PLUMBLINE_INLINE void prefetch([[maybe_unused]] const T* address, [[maybe_unused]] Index offset) {
#if defined(__GNUC__)
  __builtin_prefetch(address + offset, 0, static_cast<int>(Level));
#endif
}

}  // namespace plumbline::detail
