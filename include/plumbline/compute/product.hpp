#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "plumbline/compute/pack.hpp"
#include "plumbline/compute/tile.hpp"
#include "plumbline/core/parallel.hpp"

// Matrix products on the register tile. Every output is column-major, and in double.

namespace plumbline::detail {

/// Which entries of a product are wanted. `lower` may also change a band of up to 16 diagonals
/// above the main one.
enum class Part { all, lower };

/// C(i, j) += sign * the entries of the tile that lie inside C.
template <class T, class Set>
PLUMBLINE_INLINE void add_tile(const StoredTile<T, Set>& tile, double sign,
                               const Strided<double>& C, Index i, Index j) {
  using V = Vec<double, Set>;
  const Index rows = std::min(tile.height, C.rows - i);
  const Index cols = std::min<Index>(Set::tile_cols, C.cols - j);
  for (Index c = 0; c < cols; ++c) {
    double* const to = C.data + (j + c) * C.col_stride + i;
    Index r = 0;
    for (; r + V::lanes <= rows; r += V::lanes) {
      prefetch(to, r + Set::tile_cols * C.col_stride);
      multiply_add(V::all(sign), V::load(tile.sums[c] + r), V::load(to + r)).store(to + r);
    }
    for (; r < rows; ++r) to[r] += sign * static_cast<double>(tile.sums[c][r]);
  }
}

/// C += sign * A B' on one thread, for the packed rows of A and B and a sign of 1 or -1. One strip
/// of B stays in the first-level cache while A, which should fit in the second, streams past it.
template <class T>
void add_block(Isa isa, const Panel<T>& A, const Panel<T>& B, double sign, const Strided<double>& C,
               Part part) {
  dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
    using Set = decltype(set);
    for (Index j = 0; j < B.items; j += Set::tile_cols) {
      const Index first = part == Part::lower ? j - j % Vec<T, Set>::lanes : 0;
      StoredTile<T, Set> tile;
      for (Index i = first; i < A.items; i += tile.height) {
        tile.multiply(A, i, B, j);
        add_tile(tile, sign, C, i, j);
      }
    }
  });
}

/// The items of A that `add_block` should be given at a time.
inline constexpr Index block_items = 4 * panel_granule;

/// The lower triangle of C += sign * P P', for each of `count` panels in turn. Of the columns from
/// `full_cols` on, only the diagonal is wanted. Each thread owns square blocks of C.
template <class T>
void add_lower_product(const Engine& engine, const Panel<T>* panels, Index count, double sign,
                       const Strided<double>& C, Index full_cols) {
  const Index n = C.rows;
  const double work = to_double(n) * to_double(n) * to_double(count * panels->depth) / 2;
  const int workers = worker_count(threads_for(work, engine.threads));
  // An entry's sum does not depend on the block that it is in, so the size may suit the team.
  Index size = block_items;
  while (workers > 1 && size > panel_granule && (n / size) * (n / size) < Index{12} * workers) {
    size -= panel_granule;
  }
  const Index blocks = ceil_div(n, size);

  parallel_for(blocks * (blocks + 1) / 2, workers, [&](Index task, int /*worker*/) {
    // By diagonals from the outermost corner, so that the half-size blocks come last.
    Index length = 1;
    for (; task >= length; ++length) task -= length;
    const Index j = task * size;
    const Index i = j + (blocks - length) * size;
    if (j >= full_cols && i != j) return;
    const Strided<double> block = C.block(i, j, std::min(size, n - i), std::min(size, n - j));
    for (const Panel<T>* panel = panels; panel != panels + count; ++panel) {
      add_block(engine.isa, panel->middle_items(i, block.rows), panel->middle_items(j, block.cols),
                sign, block, i == j ? Part::lower : Part::all);
    }
  });
}

/// C += sign * A B', for matrices in any layout. Give A the larger number of rows.
inline void add_product(const Engine& engine, const DenseView& A, const DenseView& B, double sign,
                        const Strided<double>& C) {
  const Index blocks = ceil_div(A.rows(), block_items);
  const double work = to_double(A.rows()) * to_double(B.rows()) * to_double(A.cols());
  const int workers = worker_count(threads_for(work, engine.threads), blocks);
  PerWorker<PanelBuffer<double>> left(workers);
  PanelBuffer<double> right;
  for (Index k = 0; k < A.cols(); k += panel_depth) {
    const Index depth = std::min(panel_depth, A.cols() - k);
    const Panel<double> b = packed(engine.isa, B.block(0, k, B.rows(), depth), right);
    parallel_for(blocks, workers, [&](Index block, int worker) {
      const Index i = block * block_items;
      const Index rows = std::min(block_items, A.rows() - i);
      const Panel<double> a = packed(engine.isa, A.block(i, k, rows, depth), left[worker]);
      add_block(engine.isa, a, b, sign, C.block(i, 0, rows, C.cols), Part::all);
    });
  }
}

}  // namespace plumbline::detail
