#pragma once

#include <utility>

#include "plumbline/linear/quantile/program.hpp"
#include "plumbline/simd/lanes.hpp"

// Loops over the hinges of a program, a register at a time.

namespace plumbline::detail::linear::quantile {

/// The hinges of one register.
template <class Set>
struct Register {
  using V = Doubles<Set>;

  PLUMBLINE_INLINE V operator()(const Values& values) const { return V::load(&values[first]); }
  PLUMBLINE_INLINE void store(const V& x, Values& values) const { x.store(&values[first]); }
  PLUMBLINE_INLINE V all(double x) const { return V::all(x); }

  // Each gathers one of the two totals of a sweep.
  PLUMBLINE_INLINE void add(int which, const V& x) { totals[which].v = (totals[which] + x).v; }
  PLUMBLINE_INLINE void raise(int which, const V& x) {
    totals[which].v = at_least(x, totals[which]).v;
  }

  Index first = 0;
  Array<V, 2> totals{};
};

enum class Total { sum, largest };

/// body(register) for all the hinges of a program. Returns the totals.
template <Total Kind = Total::sum, class Body>
std::pair<double, double> sweep(const Program& program, const Body& body) {
  return dispatch(program.executor().isa, [&, count = program.size()](auto set) PLUMBLINE_INLINED {
    Register<decltype(set)> at;
    for (; at.first < count; at.first += Doubles<decltype(set)>::lanes) body(at);
    if constexpr (Kind == Total::sum) return std::pair(at.totals[0].sum(), at.totals[1].sum());
    return std::pair(largest_lane(at.totals[0]), largest_lane(at.totals[1]));
  });
}

}  // namespace plumbline::detail::linear::quantile
