// The most arithmetic that this processor can do.
#pragma once

#include "plumbline/core/parallel.hpp"
#include "plumbline/simd/vec.hpp"

namespace bench {

/// Runs independent chains of multiply-adds on every thread. Returns the operations done.
inline double multiply_adds() {
  namespace detail = plumbline::detail;
  using plumbline::Index;
  constexpr int chains = 12;
  constexpr Index steps = 5'000'000;
  const int workers = detail::worker_count(0);
  detail::parallel_for(workers, workers, [](Index /*task*/, int /*worker*/) {
    detail::dispatch(detail::default_isa(), [](auto set) PLUMBLINE_INLINED {
      using V = detail::Vec<double, decltype(set)>;
      const V factor = pinned(V::all(0.5));
      detail::Array<V, chains> sums = {};
      for (Index step = 0; step < steps; ++step) {
        PLUMBLINE_UNROLL
        for (V& sum : sums) sum = pinned(multiply_add(factor, factor, sum));
      }
      const volatile double kept = [&]() PLUMBLINE_INLINED {
        V total{};
        PLUMBLINE_UNROLL
        for (const V& sum : sums) total = total + sum;
        return total.sum();
      }();
      static_cast<void>(kept);
    });
  });
  return static_cast<double>(2 * steps * chains * workers *
                             detail::lanes_of<double>(detail::default_isa()));
}

}  // namespace bench
