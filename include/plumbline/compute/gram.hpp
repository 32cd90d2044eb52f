#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "plumbline/compute/product.hpp"
#include "plumbline/compute/slabs.hpp"

namespace plumbline::detail {

/// The matrix Z whose Gram matrix is wanted, which need never exist as a whole.
template <class T>
struct GramSource {
  Index rows;
  Index cols;
  /// Of the columns from this one on, only the products with earlier ones and with themselves are
  /// wanted: they are right-hand sides.
  Index full_cols;
  /// fill(first, panel, worker) packs the columns of Z as items, with rows from `first` as steps.
  FunctionRef<void(Index, const Panel<T>&, int)> fill;
};

/// A square matrix to add products to: zero in and near its lower triangle. The far corner is left
/// untouched, which for a large matrix spares half of its pages.
inline Eigen::MatrixXd lower_zeros(const Engine& engine, Index n) {
  Eigen::MatrixXd G(n, n);
  prefer_huge_pages(G.data(), sizeof(double) * static_cast<std::size_t>(G.size()));
  constexpr Index band = 64;
  parallel_for(ceil_div(n, band), threads_for(to_double(n * n), engine.threads),
               [&](Index task, int /*worker*/) {
                 for (Index j = band * task; j < std::min(n, band * task + band); ++j) {
                   std::fill(&G(std::max<Index>(0, j - panel_depth), j), &G(0, j) + n, 0.0);
                 }
               });
  return G;
}

/// Up to this width a thread keeps a whole Gram matrix of its own in cache.
inline constexpr Index narrow_gram = 256;

inline Slabs gram_slabs(Index rows, Index cols) {
  return {rows, std::max<Index>(400, std::min(4 * cols, rows / 2))};
}

/// The panels that a wide Gram matrix packs at a time: what a last-level cache holds with ease.
template <class T>
Index panels_at_once(Index cols) {
  constexpr Index bytes = Index{6} << 20U;
  return std::clamp<Index>(bytes / (cols * panel_depth * Index{sizeof(T)}), 4, 8);
}

/// The memory that `add_gram` needs on one thread.
inline double gram_scratch_bytes(Index rows, Index cols) {
  const Index height = cols <= narrow_gram
                           ? std::min(rows, panel_depth) + cols
                           : std::min(rows, panels_at_once<double>(cols) * panel_depth);
  return sizeof(double) * to_double(cols) * to_double(height);
}

/// A bound on the rounding error of Z'Z relative to its norm, with products in T. A sum of k like
/// terms can be off by k / 2 roundings; errors of mixed sign stay far below that.
template <class T>
double gram_rounding(Index rows, Index cols) {
  const Slabs slabs = gram_slabs(rows, cols);
  const Index chunks =
      cols <= narrow_gram ? slabs.count() + slabs.height() / panel_depth : rows / panel_depth;
  const auto unit = static_cast<double>(std::numeric_limits<T>::epsilon()) / 2;
  return unit * to_double(std::min(rows, panel_depth) / 2 + 4) + epsilon / 4 * to_double(chunks);
}

/// Each thread sums whole slabs of rows.
template <class T>
void add_narrow_gram(const Engine& engine, const GramSource<T>& Z, const Strided<double>& G) {
  const Index n = Z.cols;
  const Slabs slabs = gram_slabs(Z.rows, n);
  const int workers = worker_count(engine.threads, slabs.count());
  PanelBuffer<T> panels;
  panels.reserve(engine.isa, workers, n, std::min(panel_depth, Z.rows));
  const Index height = round_up(n, 8);  // Whole registers, so that no tile has a ragged edge.
  Buffer<double> memory;
  double* const sums = memory.reserve(workers * height * n);
  const auto sum_of = [&](int worker) {
    return Strided<double>{sums + worker * height * n, height, n, 1, height};
  };

  const auto sum_slab = [&](Index slab, int worker) {
    std::fill_n(sum_of(worker).data, height * n, 0.0);
    for (Index row = slabs.begin(slab); row < slabs.end(slab); row += panel_depth) {
      const Panel<T> panel = panels.slot(worker, n, std::min(panel_depth, slabs.end(slab) - row));
      Z.fill(row, panel, worker);
      add_block(engine.isa, panel, panel, 1.0, sum_of(worker), Part::lower);
    }
  };
  parallel_reduce(slabs.count(), workers, sum_slab, [&](Index /*slab*/, int worker) {
    const Strided<double> sum = sum_of(worker);
    for (Index j = 0; j < n; ++j) {
      for (Index i = j; i < n; ++i) G(i, j) += sum(i, j);
    }
  });
}

/// The threads pack a few panels together, then each updates its own blocks of G.
template <class T>
void add_wide_gram(const Engine& engine, const GramSource<T>& Z, const Strided<double>& G) {
  const Index chunks = ceil_div(Z.rows, panel_depth);
  const Index round = panels_at_once<T>(Z.cols);
  PanelBuffer<T> memory;
  memory.reserve(engine.isa, std::min(round, chunks), Z.cols, std::min(panel_depth, Z.rows));
  std::vector<Panel<T>> panels;

  for (Index chunk = 0; chunk < chunks; chunk += round) {
    panels.clear();
    for (Index c = chunk; c < std::min(chunks, chunk + round); ++c) {
      const Index depth = std::min(panel_depth, Z.rows - c * panel_depth);
      panels.push_back(memory.slot(c - chunk, Z.cols, depth));
    }
    const auto count = static_cast<Index>(panels.size());
    Index pieces = 1;
    while (pieces < 16 && (count * pieces) % worker_count(engine.threads) != 0) pieces *= 2;
    parallel_for(count * pieces, engine.threads, [&](Index task, int worker) {
      const Panel<T>& panel = panels[static_cast<std::size_t>(task / pieces)];
      const Index first = task % pieces * (panel_depth / pieces);
      const Index depth = std::min(panel_depth / pieces, panel.depth - first);
      if (depth <= 0) return;
      Z.fill((chunk + task / pieces) * panel_depth + first, panel.middle_depth(first, depth),
             worker);
    });
    add_lower_product(engine, panels.data(), count, 1.0, G, Z.full_cols);
  }
}

/// The lower triangle of G += Z'Z; what lies above it is left undefined. Products are formed in T
/// and gathered in double every `panel_depth` rows. Workers number below `worker_count(threads)`.
template <class T>
void add_gram(Engine engine, const GramSource<T>& Z, const Strided<double>& G) {
  const double work = to_double(Z.rows) * to_double(Z.cols) * to_double(Z.cols + 32) / 2;
  engine.threads = threads_for(work, engine.threads);
  if (Z.cols <= narrow_gram) {
    add_narrow_gram(engine, Z, G);
  } else {
    add_wide_gram(engine, Z, G);
  }
}

/// The same for a stored matrix: Z(i, j) = row_scale[i] * columns(X(i, j)). Null scales are all 1.
inline void add_gram(const Engine& engine, const DenseView& X, const Affine& columns,
                     const double* row_scale, const Strided<double>& G) {
  const auto fill = [&](Index first, const Panel<double>& panel, int /*worker*/) {
    pack(engine.isa, X.middle_rows(first, panel.depth).transposed(),
         {columns, Affine{row_scale}.from(first)}, panel);
  };
  add_gram<double>(engine, {X.rows(), X.cols(), X.cols(), fill}, G);
}

}  // namespace plumbline::detail
