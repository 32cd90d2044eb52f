#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "plumbline/compute/dispatch.hpp"
#include "plumbline/core/numbers.hpp"

namespace plumbline::detail {

inline constexpr Index cache_line = 64;

/// Uninitialised memory that starts on a cache line. Growing it discards its contents.
template <class T>
class Buffer {
 public:
  T* reserve(Index size) {
    if (size > capacity_) {
      const auto bytes = static_cast<std::size_t>(size) * sizeof(T);
      std::size_t space = bytes + cache_line;
      storage_.reset(new T[space / sizeof(T)]);
      void* start = storage_.get();
      data_ = static_cast<T*>(std::align(cache_line, bytes, start, space));
      capacity_ = size;
    }
    return data_;
  }

 private:
  std::unique_ptr<T[]> storage_;
  T* data_ = nullptr;
  Index capacity_ = 0;
};

/// `items` vectors of length `depth`, laid out for the register tile: in strips of `lanes` items,
/// where step k of a strip is one register. Either operand of a product has this form, so a Gram
/// matrix packs its data once.
template <class T>
struct Panel {
  T* data = nullptr;
  Index items = 0;
  Index depth = 0;
  Index lanes = 1;
  Index strip_stride = 0;

  T* at(Index item, Index k) const {
    return data + item / lanes * strip_stride + k * lanes + item % lanes;
  }

  /// As `at`, where the number of lanes is a constant.
  template <class Set>
  PLUMBLINE_INLINE T* at(Set /*set*/, Index item, Index k) const {
    constexpr Index width = Set::template lanes<T>;
    return data + item / width * strip_stride + k * width + item % width;
  }

  /// `first` is a multiple of `panel_granule`, or at least of `lanes` and the tile's width.
  Panel middle_items(Index first, Index count) const {
    return {at(first, 0), count, depth, lanes, strip_stride};
  }
  Panel middle_depth(Index first, Index count) const {
    return {data + first * lanes, items, count, lanes, strip_stride};
  }
};

/// A number of items that is a whole number of tiles, in both directions, on every set.
inline constexpr Index panel_granule = 48;

/// The depth at which one strip fills half of a first-level cache.
inline constexpr Index panel_depth = 256;

/// Owns the memory of a panel, and keeps it from one shape to the next.
template <class T>
class PanelBuffer {
 public:
  /// Room to pack into. The tile reads up to 8 items at a time, so zeros pad the last strips.
  Panel<T> shape(Isa isa, Index items, Index depth) {
    const Index lanes = lanes_of<T>(isa);
    // The odd cache line keeps the strips of one tile out of each other's cache sets.
    const Index stride = depth * lanes + cache_line / Index{sizeof(T)};
    const Index strips = ceil_div(round_up(items, 8), lanes);
    T* const data = memory_.reserve(strips * stride);
    std::fill(data + ceil_div(items, lanes) * stride, data + strips * stride, T{0});
    return {data, items, depth, lanes, stride};
  }

 private:
  Buffer<T> memory_;
};

}  // namespace plumbline::detail
