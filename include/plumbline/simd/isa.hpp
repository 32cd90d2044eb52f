#pragma once

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "plumbline/core/control.hpp"
#include "plumbline/core/errors.hpp"
#include "plumbline/core/text.hpp"

// Vector code is written once, over GCC's vector types. Other compilers get one lane a vector.
#if defined(__GNUC__) && !defined(PLUMBLINE_VECTORS)
#define PLUMBLINE_VECTORS 1
#elif !defined(PLUMBLINE_VECTORS)
#define PLUMBLINE_VECTORS 0
#endif

#if PLUMBLINE_VECTORS && defined(__x86_64__)
#define PLUMBLINE_X86 1
#elif PLUMBLINE_VECTORS && defined(__aarch64__)
#define PLUMBLINE_NEON 1
#endif

namespace plumbline::detail {

/// Instruction sets, narrowest first.
enum class Isa { portable, neon, avx2, avx512 };

constexpr const char* to_string(Isa isa) noexcept {
  return enum_name(isa, {"portable", "neon", "avx2", "avx512"});
}

/// The sets that this processor runs, narrowest first.
inline std::vector<Isa> supported_isas() {
  std::vector<Isa> sets{Isa::portable};
#if defined(PLUMBLINE_X86)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    sets.push_back(Isa::avx512);
  }
#elif defined(PLUMBLINE_NEON)
  sets.push_back(Isa::neon);
#endif
  return sets;
}

/// The widest supported set that is no wider than the one named; with no name, the widest.
inline Isa widest_isa(std::string_view ceiling) {
  const std::vector<Isa> sets = supported_isas();
  if (ceiling.empty()) return sets.back();
  for (const Isa named : {Isa::portable, Isa::neon, Isa::avx2, Isa::avx512}) {
    if (ceiling == to_string(named))
      return *(std::upper_bound(sets.begin(), sets.end(), named) - 1);
  }
  reject("PLUMBLINE_ISA is \"", ceiling, "\"; it must be portable, neon, avx2 or avx512");
}

/// The set that fits use, chosen once.
inline Isa default_isa() {
  static const Isa chosen = [] {
    const char* ceiling = std::getenv("PLUMBLINE_ISA");  // NOLINT(concurrency-mt-unsafe)
    return widest_isa(ceiling != nullptr ? ceiling : "");
  }();
  return chosen;
}

/// What a computation runs on. Its result depends on `isa`, and never on `threads`.
struct Executor {
  Isa isa = default_isa();
  int threads = 0;

  /// Once this is interrupted, long loops end early and leave their results half done.
  const Control* control = nullptr;

  Executor serial() const { return {isa, 1, control}; }
  bool is_interrupted() const { return control != nullptr && control->interrupted(); }
};

}  // namespace plumbline::detail
