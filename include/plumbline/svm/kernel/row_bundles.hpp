#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "plumbline/core/list.hpp"
#include "plumbline/core/numbers.hpp"
#include "plumbline/linalg/sparse/row.hpp"
#include "plumbline/simd/buffer.hpp"
#include "plumbline/simd/dispatch.hpp"

namespace plumbline::detail::svm {

/// Rows in bundles of four, for a register tile. A bundle has a step for each feature at which any
/// of its rows is not zero. So dense rows load each register of the other operand once for four
/// multiply-adds, and rows whose zeros lie alike, as in images, skip those as well.
template <class T>
class RowBundles {
 public:
  static constexpr int height = 4;

  /// Steps, each a feature and `height` values.
  struct Steps {
    const int* features;
    const int* end;
    const T* values;
  };

  /// The features are cut into slabs of this depth.
  RowBundles(const Point* rows, Index count, Index depth, Index slab_depth)
      : size_(ceil_div(count, height)), slabs_(ceil_div(depth, slab_depth)) {
    features_ = feature_memory_.reserve(size_ * depth);
    values_ = value_memory_.reserve(height * (size_ * depth));
    starts_ = Indices(size_ * slabs_ + 1);
    Index steps = 0;
    for (Index bundle = 0; bundle < size_; ++bundle) {
      Array<Point, height> members;
      for (int r = 0; r < height; ++r) members[r] = rows[std::min(bundle * height + r, count - 1)];
      T* const spread = values_ + height * steps;
      members[0].is_dense() ? interleave(members, depth, spread) : scatter(members, depth, spread);
      for (Index slab = 0; slab < slabs_; ++slab) {
        steps = compact(spread, slab * slab_depth, std::min(depth, (slab + 1) * slab_depth), steps);
        starts_[bundle * slabs_ + slab + 1] = steps;
      }
    }
  }

  Index size() const { return size_; }
  Index slabs() const { return slabs_; }

  Steps steps(Index bundle, Index slab) const {
    const Index* const start = &starts_[bundle * slabs_ + slab];
    return {features_ + start[0], features_ + start[1], values_ + height * start[0]};
  }

 private:
  // Both write a step for every feature.

  static void interleave(const Point* members, Index depth, T* to) {
    Array<const double*, height> from;
    for (int r = 0; r < height; ++r) from[r] = members[r].values;
    for (Index k = 0; k < depth; ++k) {
      Array<double, height> step;
      PLUMBLINE_UNROLL
      for (int r = 0; r < height; ++r) step[r] = from[r][k];
      PLUMBLINE_UNROLL
      for (int r = 0; r < height; ++r) to[height * k + r] = static_cast<T>(step[r]);
    }
  }

  static void scatter(const Point* members, Index depth, T* to) {
    std::fill_n(to, height * depth, T{0});
    for (int r = 0; r < height; ++r) {
      const Point row = members[r];
      for (Index k = 0; k < row.size; ++k) {
        to[height * row.indices[k] + r] = static_cast<T>(row.values[k]);
      }
    }
  }

  /// Appends to the `steps` so far those of these features that are not all zeros.
  Index compact(const T* spread, Index first, Index end, Index steps) const {
    int* const features = features_;
    T* const values = values_;
    for (Index k = first; k < end; ++k) {
      Array<std::uint64_t, height * Index{sizeof(T)} / 8> words;
      std::memcpy(words, spread + height * k, sizeof words);
      std::memcpy(values + height * steps, words, sizeof words);
      std::uint64_t any = 0;
      PLUMBLINE_UNROLL
      for (const std::uint64_t word : words) any |= word;
      features[steps] = static_cast<int>(k);
      steps += any != 0 ? 1 : 0;
    }
    return steps;
  }

  Index size_;
  Index slabs_;
  Buffer<int> feature_memory_;
  Buffer<T> value_memory_;
  int* features_ = nullptr;
  T* values_ = nullptr;
  Indices starts_;
};

}  // namespace plumbline::detail::svm
