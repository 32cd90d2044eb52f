#pragma once

#include <algorithm>

#include "plumbline/compute/panel.hpp"
#include "plumbline/compute/vec.hpp"

namespace plumbline::detail {

/// A block of dot products, held in registers. Lane l of sums[c][v] is that of item
/// i + v * lanes + l of one panel with item j + c of another.
template <class T, class Set, int Vectors>
struct Tile {
  using V = Vec<T, Set>;
  static constexpr int vectors = Vectors;
  static constexpr int rows = Vectors * V::lanes;
  static constexpr int cols = Set::tile_cols;

  Array<Array<V, Vectors>, cols> sums;
};

/// The one inner loop of the library. i is a multiple of the lanes and j of the tile's width.
/// Entries for items past the end of a panel hold nothing of use.
template <int Vectors, class Set, class T>
PLUMBLINE_INLINE Tile<T, Set, Vectors> multiply_tile(Set set, const Panel<T>& a, Index i,
                                                     const Panel<T>& b, Index j) {
  using V = Vec<T, Set>;
  constexpr int lanes = V::lanes;
  Tile<T, Set, Vectors> tile;
  PLUMBLINE_UNROLL
  for (int c = 0; c < Set::tile_cols; ++c) {
    PLUMBLINE_UNROLL
    for (int v = 0; v < Vectors; ++v) tile.sums[c][v] = V{};
  }
  const T* left = a.at(set, i, 0);
  const T* right = b.at(set, j, 0);
  for (Index k = a.depth; k > 0; --k, left += lanes, right += lanes) {
    Array<V, Vectors> column;
    PLUMBLINE_UNROLL
    for (int v = 0; v < Vectors; ++v) column[v] = V::load(left + v * a.strip_stride);
    prefetch(right, b.strip_stride);  // The next strip of b, for the next column of tiles.
    PLUMBLINE_UNROLL
    for (int c = 0; c < Set::tile_cols; ++c) {
      const V factor = V::all(right[c / lanes * b.strip_stride + c % lanes]);
      PLUMBLINE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        tile.sums[c][v] = multiply_add(column[v], factor, tile.sums[c][v]);
      }
    }
  }
  return tile;
}

/// use(tile) for the tile at items i and j: the highest that the rest of `a` fills, so that at most
/// one register is partly filled. Returns its height.
template <class Set, class T, class Use>
PLUMBLINE_INLINE Index with_tile(Set set, const Panel<T>& a, Index i, const Panel<T>& b, Index j,
                                 const Use& use) {
  constexpr Index lanes = Vec<T, Set>::lanes;
  static_assert(Set::tile_vectors == 3);
  // Two tiles of two registers beat one of three and one of one, which is bound by its loads.
  const Index strips = ceil_div(a.items - i, lanes);
  const Index vectors = strips == 4 ? 2 : std::min<Index>(strips, 3);
  if (vectors == 3) use(multiply_tile<3>(set, a, i, b, j));
  if (vectors == 2) use(multiply_tile<2>(set, a, i, b, j));
  if (vectors == 1) use(multiply_tile<1>(set, a, i, b, j));
  return vectors * lanes;
}

/// epilogue(i, tile) for the tiles of items first .. a.items of `a` against the tile's width of
/// items of `b` from j.
template <class Set, class T, class Epilogue>
PLUMBLINE_INLINE void for_each_tile_down(Set set, const Panel<T>& a, Index first, const Panel<T>& b,
                                         Index j, const Epilogue& epilogue) {
  for (Index i = first; i < a.items;) {
    i += with_tile(set, a, i, b, j, [&](const auto& tile) PLUMBLINE_INLINED { epilogue(i, tile); });
  }
}

/// A tile of any height, in memory: an epilogue that can work from here is compiled only once.
template <class T, class Set>
struct StoredTile {
  Array<Array<T, Set::tile_vectors * Vec<T, Set>::lanes>, Set::tile_cols> sums;
  Index height;

  PLUMBLINE_INLINE void multiply(const Panel<T>& a, Index i, const Panel<T>& b, Index j) {
    height = with_tile(Set{}, a, i, b, j, [&](const auto& tile) PLUMBLINE_INLINED {
      PLUMBLINE_UNROLL
      for (int c = 0; c < Set::tile_cols; ++c) {
        PLUMBLINE_UNROLL
        for (int v = 0; v < tile.vectors; ++v)
          tile.sums[c][v].store(sums[c] + v * Vec<T, Set>::lanes);
      }
    });
  }
};

}  // namespace plumbline::detail
