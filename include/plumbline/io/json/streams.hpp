#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "plumbline/io/json/archive.hpp"
#include "plumbline/model/linear_model.hpp"
#include "plumbline/model/state_access.hpp"

// Saving runs the same checks as loading, so a stream that has overflowed cannot replace its last
// good checkpoint. The streams are only declared, so that a program which loads a model parses none
// of their solvers.

namespace plumbline {

template <int Outputs>
class NormalEquations;
template <class Scalar, int Features>
class RecursiveLeastSquares;

namespace detail::io {

/// Counters stop well short of their type's end, so that counting on cannot overflow.
inline constexpr Index max_saved_count = std::numeric_limits<Index>::max() / 4;

/// For a stream whose `Format` has describe(archive, state). It carries on bit for bit.
template <class Stream>
struct StreamFormat {
  static Json write(const Stream& stream) {
    auto state = StateAccess::read(stream);
    Json saved;
    Format<Stream>::describe(Archive(saved), state);
    return saved;
  }

  static Stream read(const Node& saved, const LoadOptions& options) {
    std::decay_t<decltype(StateAccess::read(std::declval<Stream>()))> state;
    state.options.memory_limit = options.memory_limit;
    if constexpr (Format<Stream>::has_threads) state.options.threads = options.threads;
    Format<Stream>::describe(Archive(saved), state);
    return StateAccess::restore<Stream>(std::move(state));
  }

  static constexpr bool has_threads = false;
};

inline void check_power_of_two(double value, const char* name) {
  check_positive(value, name);
  if (value != std::ldexp(1.0, std::ilogb(value))) {
    reject(name, " is ", value, "; it must be a power of two");
  }
}

template <int Outputs>
struct Format<NormalEquations<Outputs>> : StreamFormat<NormalEquations<Outputs>> {
  static constexpr const char* kind = "normal_equations";
  static constexpr bool has_threads = true;

  template <class State>
  static void describe(const Archive& file, State& state) {
    auto& sums = state.sums;
    Index outputs = sums.outputs();
    file.count("features", sums.features, 1, max_file_features);
    file.count("outputs", outputs, 0, max_file_features);
    file.flag("extended_precision", state.options.extended_precision);
    file.flag("float_input", state.from_float);
    file.optional_flag("summed_by_entries", sums.by_entries);
    state.check_setup(sums.features, outputs, Outputs);

    const Index width = sums.features + 1 + outputs;
    const auto kept = [&](Index j) { return std::pair(j * width + j, sums.end_of(j) - j); };
    file.count("rows", sums.rows, 0, max_saved_count);
    file.vector("scale", sums.frame.scale, width, check_power_of_two);
    file.vector("shift", sums.frame.shift, width);
    file.real("weight_scale", sums.frame.weight_scale);
    file.vector("error_bounds", sums.error, width, check_non_negative);
    file.arrays("products", sums.products.high, {width, width}, width, kept);
    file.arrays("products_low", sums.products.low, {width, width}, width, kept);

    check_power_of_two(sums.frame.weight_scale, "weight_scale");
    for (Index j = 0; j < width; ++j) check_non_negative(sums.squares(j), "a sum of squares");
    if (sums.frame.scale[sums.features] != 1 || sums.frame.shift[sums.features] != 0) {
      reject("the state's column of ones is scaled or shifted");
    }
    if ((sums.rows > 0) != (sums.weight() > 0) || (sums.rows > 0 && outputs == 0)) {
      reject("the state has ", sums.rows, " rows, ", outputs, " outputs and a weight of ",
             sums.weight(), ", which do not agree");
    }
  }
};

/// What the recursive and the rolling fit share. Returns the number of features.
template <class Scalar, class State>
Index describe_setup(const Archive& file, State& state, Index fixed_features) {
  Index features = state.factor.features();
  file.type<Scalar>(features, fixed_features);
  file.real("ridge", state.options.ridge);
  file.choice("intercept", state.options.intercept, {"free", "none", "penalized"});
  state.factor.intercept = state.options.intercept;
  return features;
}

/// It must be a factor that the updates could have made.
template <class Factor>
void describe_factor(const Archive& file, Factor& factor, Index features) {
  const Index columns = features + 2;
  const Index unknowns = features + 1;
  const auto row = [&](Index k) { return std::pair(factor.start(k) + k, columns - k); };
  file.real("total_weight", factor.weight);
  file.vector("mean_squares", factor.mean_square, columns, check_non_negative);
  file.vector("pivot_peaks", factor.peak, columns, check_non_negative);
  file.vector("dropped_squares", factor.dropped, columns, check_non_negative);
  file.arrays("triangle", factor.high, {columns * (columns + 1) / 2, 1}, columns, row);
  file.arrays("triangle_low", factor.low, {factor.high.size(), 1}, columns, row);
  if (file.is_loading()) factor.anchor.setZero(columns);
  file.vector("anchor", factor.anchor.head(unknowns), unknowns);
  file.count_arrays("open_directions", factor.nullity, unknowns);
  file.arrays("open_directions", factor.null_space, {unknowns, unknowns}, factor.nullity,
              [&](Index c) { return std::pair(c * unknowns, unknowns); });

  check_non_negative(double{factor.weight}, "total_weight");
  Index empty_rows = 0;
  for (Index k = 0; k < unknowns; ++k) {
    check_non_negative(double{factor.pivot(k)}, "a pivot of the state");
    if (k >= factor.first_penalized() && factor.pivot(k) == 0) ++empty_rows;
  }
  if (factor.nullity != empty_rows) {
    reject("the state's nullity is ", factor.nullity, " but ", empty_rows, " pivots are 0");
  }
}

template <class Scalar, int Features>
struct Format<RecursiveLeastSquares<Scalar, Features>>
    : StreamFormat<RecursiveLeastSquares<Scalar, Features>> {
  static constexpr const char* kind = "recursive_least_squares";

  template <class State>
  static void describe(const Archive& file, State& state) {
    const Index features = describe_setup<Scalar>(file, state, Features);
    file.real("forgetting", state.options.forgetting);
    check_setup(state.factor, features, state.options);
    file.count("samples", state.samples, 0, std::numeric_limits<std::uint64_t>::max());
    std::uint64_t seen = file.is_loading() ? 0 : state.samples - state.unseen;
    file.optional_count("targets_seen", seen, state.samples);
    state.unseen = state.samples - seen;
    file.optional_flag("weighted", state.is_weighted);
    describe_factor(file.object("factor"), state.factor, features);
  }
};

template <class Scalar, int Features>
struct Format<RollingLeastSquares<Scalar, Features>>
    : StreamFormat<RollingLeastSquares<Scalar, Features>> {
  static constexpr const char* kind = "rolling_least_squares";

  template <class State>
  static void describe(const Archive& file, State& state) {
    const Index features = describe_setup<Scalar>(file, state, Features);
    const Index columns = features + 2;
    Index window = state.ring.cols();
    file.count("window", window, 1, max_saved_count);
    state.check_setup(features, window);
    describe_factor(file.object("factor"), state.factor, features);
    file.vector("largest_pivots", state.largest, columns);
    file.count("removals", state.removals, 0, static_cast<std::uint64_t>(window));
    file.count("phase", state.next, 0, static_cast<std::uint64_t>(window - 1));
    file.count_arrays("samples", state.held, window);
    if (state.held != window && state.held != state.next) {
      reject("samples has ", state.held, " entries; it needs as many as window, or else as phase");
    }
    file.arrays("samples", state.ring, {columns, window}, state.held, [&](Index i) {
      return std::pair((state.next - state.held + i + window) % window * columns, columns);
    });
    if (state.ring.row(0).minCoeff() < 0) reject("the state's window holds a negative weight");
  }
};

}  // namespace detail::io
}  // namespace plumbline
