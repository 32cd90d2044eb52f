#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <limits>

#include "plumbline/linalg/dense/columns.hpp"
#include "plumbline/linalg/dense/product.hpp"
#include "plumbline/linalg/slabs.hpp"
#include "plumbline/linalg/vector.hpp"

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

/// Zeros the lower triangle of G and a `band` of diagonals above it, by default those that a
/// product may change. The far corner is left untouched, which for a large matrix spares half of
/// its pages.
inline void clear_lower(int threads, const Strided<double>& G, Index band = spilled_diagonals) {
  parallel_for_runs(G.cols, 64, threads_for(to_double(4 * G.rows * G.cols), threads), [&](Index j) {
    std::fill(&G(std::max<Index>(0, j - band), j), &G(0, j) + G.rows, 0.0);
  });
}

/// A square matrix to add products to, or to factor: `cholesky` reads whole diagonal blocks.
inline DenseMatrix lower_zeros(const Executor& executor, Index n) {
  DenseMatrix G(n, n);
  prefer_huge_pages(G.data(), sizeof(double) * static_cast<std::size_t>(G.size()));
  clear_lower(executor.threads, strided(G), panel_depth);
  return G;
}

/// Copies the lower triangle to the upper, in bands that stay in cache.
inline void mirror_lower(const Executor& executor, DenseMatrix& G) {
  constexpr Index band = 16;
  const Index n = G.rows();
  parallel_for(ceil_div(n, band), threads_for(to_double(4 * n * n), executor.threads),
               [&](Index task, int /*worker*/) {
                 const Index end = std::min(n, band * task + band);
                 for (Index i = 0; i < end; ++i) {
                   for (Index j = std::max(band * task, i + 1); j < end; ++j) G(i, j) = G(j, i);
                 }
               });
}

/// Up to the first width, a whole Gram matrix stays in one core's cache. Past the second, a copy
/// for each thread would cost more than it saves.
inline constexpr Index narrow_gram = 256;
inline constexpr Index very_wide_gram = 1280;

inline Slabs gram_slabs(Index rows, Index cols) {
  const Index least =
      std::max({Index{400}, 3 * cols / 4, std::min(std::max<Index>(4 * cols, 768), rows / 2)});
  if (cols < 16) return {rows, std::max(least, 20000 / (cols + 1))};
  if (cols <= narrow_gram) return {rows, least};
  return {rows, cols <= very_wide_gram ? std::max(least, rows / 8) : rows + 1};
}

/// The panels that a wide Gram matrix packs at a time: what a last-level cache holds with ease.
template <class T>
Index panels_at_once(Index cols) {
  constexpr Index bytes = Index{4} << 20U;
  return std::clamp<Index>(bytes / (cols * panel_depth * Index{sizeof(T)}), 4, 8);
}

/// The memory that `add_gram` needs on one thread.
inline double gram_scratch_bytes(Index rows, Index cols) {
  const Index panels = cols <= narrow_gram ? 1 : panels_at_once<double>(cols);
  const bool sums_apart = gram_slabs(rows, cols).count() > 1;
  const Index height = std::min(rows, panels * panel_depth) + (sums_apart ? cols : 0);
  return sizeof(double) * to_double(cols) * to_double(height);
}

/// A bound on the rounding error of Z'Z relative to its norm, with products in T. A sum of k like
/// terms can be off by k / 2 roundings; errors of mixed sign stay far below that.
template <class T>
double gram_rounding(Index rows, Index cols) {
  const Slabs slabs = gram_slabs(rows, cols);
  const Index chunks = slabs.count() + slabs.height() / (cols <= few_columns ? 120 : panel_depth);
  const auto unit = static_cast<double>(std::numeric_limits<T>::epsilon()) / 2;
  return unit * to_double(std::min(rows, panel_depth) / 2 + 4) + epsilon / 4 * to_double(chunks);
}

/// add(slab, worker, sum) for each slab: the first into G, and the others into zeros that are then
/// added to it. Either `workers` take a slab each, or one does with the help of `team` threads. The
/// bits are the same.
inline void sum_by_slabs(Isa isa, Index slabs, int workers, int team, const Strided<double>& G,
                         FunctionRef<void(Index, int, const Strided<double>&)> add) {
  if (slabs == 1) return add(0, 0, G);
  const Index n = G.cols;
  const Index height = round_up(n, 8);  // Whole registers, so that no tile has a ragged edge.
  Buffer<double> memory;
  double* const sums = memory.reserve(workers * height * n);
  const auto sum_of = [&](int worker) {
    return Strided<double>{sums + worker * height * n, height, n, 1, height};
  };
  const auto sum_slab = [&](Index slab, int worker) {
    if (slab == 0) return add(slab, worker, G);
    clear_lower(team, sum_of(worker));
    add(slab, worker, sum_of(worker));
  };
  // With a slab each, the workers have finished before the first merge, and can share it.
  const int merging =
      threads_for(to_double(4 * n * n), slabs == workers ? std::max(workers, team) : team);
  parallel_reduce(slabs, workers, sum_slab, [&](Index slab, int worker) {
    const Strided<double> sum = sum_of(worker);
    parallel_for_runs(slab == 0 ? 0 : n, 32, merging,
                      [&](Index j) { add_multiple(isa, 1, &sum(j, j), &G(j, j), n - j); });
  });
}

template <class T>
void add_narrow_gram(const Executor& executor, const GramSource<T>& Z, const Strided<double>& G) {
  const Slabs slabs = gram_slabs(Z.rows, Z.cols);
  const int workers = worker_count(executor.threads, slabs.count());
  PanelBuffer<T> memory;
  memory.reserve(executor.isa, workers, Z.cols, std::min(panel_depth, Z.rows));
  const auto add_slab = [&](Index slab, int worker, const Strided<double>& sum) {
    for (Index row = slabs.begin(slab); row < slabs.end(slab); row += panel_depth) {
      if (executor.is_interrupted()) return;
      const Index depth = std::min(panel_depth, slabs.end(slab) - row);
      const Panel<T> panel = memory.slot(worker, Z.cols, depth);
      Z.fill(row, panel, worker);
      add_block(executor.isa, panel, panel, 1.0, sum, Part::lower);
    }
  };
  sum_by_slabs(executor.isa, slabs.count(), workers, 1, G, add_slab);
}

/// The team packs the panels of the rows from `first`. Its workers count from `first_worker`.
template <class T>
void fill_together(int team, int first_worker, const GramSource<T>& Z, Index first,
                   const Panel<T>* panels, Index count) {
  Index pieces = 1;
  while (pieces < 16 && (count * pieces) % worker_count(team) != 0) pieces *= 2;
  parallel_for(count * pieces, team, [&](Index task, int worker) {
    const Panel<T>& panel = panels[task / pieces];
    const Index step = task % pieces * (panel_depth / pieces);
    const Index depth = std::min(panel_depth / pieces, panel.depth - step);
    if (depth <= 0) return;
    Z.fill(first + task / pieces * panel_depth + step, panel.middle_depth(step, depth),
           first_worker + worker);
  });
}

/// A large team packs a few panels together, and then each thread updates its own blocks of G. A
/// small one takes a slab each, since panels are slow to pass between cores that share no cache.
template <class T>
void add_wide_gram(const Executor& executor, const GramSource<T>& Z, const Strided<double>& G) {
  const Slabs slabs = gram_slabs(Z.rows, Z.cols);
  const int threads = worker_count(executor.threads);
  const bool apart =
      slabs.count() % threads == 0 && threads * gram_scratch_bytes(Z.rows, Z.cols) < 48e6;
  const int workers = apart ? threads : 1;
  const Executor team = apart ? executor.serial() : executor;
  const Index round = std::min(panels_at_once<T>(Z.cols), ceil_div(slabs.height(), panel_depth));
  PanelBuffer<T> memory;
  memory.reserve(executor.isa, workers * round, Z.cols, std::min(panel_depth, Z.rows));

  const auto add_slab = [&](Index slab, int worker, const Strided<double>& sum) {
    for (Index row = slabs.begin(slab); row < slabs.end(slab); row += round * panel_depth) {
      if (executor.is_interrupted()) return;
      const Index left = slabs.end(slab) - row;
      const Index count = std::min(round, ceil_div(left, panel_depth));
      Array<Panel<T>, 8> panels;
      for (Index c = 0; c < count; ++c) {
        const Index depth = std::min(panel_depth, left - c * panel_depth);
        panels[c] = memory.slot(worker * round + c, Z.cols, depth);
      }
      fill_together(team.threads, worker, Z, row, panels, count);
      add_lower_product(team, panels, count, 1.0, sum.block(0, 0, Z.cols, Z.cols), Z.full_cols);
    }
  };
  sum_by_slabs(executor.isa, slabs.count(), workers, team.threads, G, add_slab);
}

/// Packing an entry takes as long as some 50 multiply-adds of the tile.
inline int gram_threads(Index rows, Index cols, int threads) {
  return threads_for(to_double(rows) * to_double(cols + 4) * to_double(cols + 100) / 2, threads);
}

/// As `add_gram`, for at most `few_columns`. fill(first, count, columns) copies a run of rows,
/// and has a column to spare.
inline void add_gram_of_few(const Executor& executor, Index rows,
                            FunctionRef<void(Index, Index, const Columns&)> fill,
                            const Strided<double>& G) {
  const Index n = G.cols;
  const Index height = n <= 12 ? 248 : 120;  // Within the first-level cache, and across its sets.
  const Slabs slabs = gram_slabs(rows, n);
  const int workers = worker_count(gram_threads(rows, n, executor.threads), slabs.count());
  Buffer<double> memory;
  double* const scratch = memory.reserve(workers * (n + 1) * height);
  const auto add_slab = [&](Index slab, int worker, const Strided<double>& sum) {
    for (Index row = slabs.begin(slab); row < slabs.end(slab); row += height) {
      if (executor.is_interrupted()) return;
      const Index count = std::min(height, slabs.end(slab) - row);
      const Columns Z(executor.isa, scratch + worker * (n + 1) * height, count);
      fill(row, count, Z);
      add_column_products(executor.isa, Z, sum.block(0, 0, n, n));
    }
  };
  sum_by_slabs(executor.isa, slabs.count(), workers, 1, G, add_slab);
}

/// The lower triangle of G += Z'Z; what lies above it is left undefined. Products are formed in T
/// and gathered in double every `panel_depth` rows. Workers number below `worker_count(threads)`.
template <class T>
void add_gram(Executor executor, const GramSource<T>& Z, const Strided<double>& G) {
  executor.threads = gram_threads(Z.rows, Z.cols, executor.threads);
  if (Z.cols <= narrow_gram) {
    add_narrow_gram(executor, Z, G);
  } else {
    add_wide_gram(executor, Z, G);
  }
}

/// The same for a stored matrix: Z(i, j) = row_scale[i] * columns(X(i, j)). Null scales are all 1.
inline void add_gram(const Executor& executor, const DenseView& X, const Affine& columns,
                     const double* row_scale, const Strided<double>& G) {
  const auto fill = [&](Index first, const Panel<double>& panel, int /*worker*/) {
    pack(executor.isa, X.middle_rows(first, panel.depth).transposed(),
         {columns, Affine{row_scale}.from(first)}, panel);
  };
  add_gram<double>(executor, {X.rows(), X.cols(), X.cols(), fill}, G);
}

}  // namespace plumbline::detail
