#pragma once

#include <algorithm>
#include <optional>

#include "plumbline/core/row_reader.hpp"
#include "plumbline/data/split_gram.hpp"
#include "plumbline/linalg/dense/gram.hpp"
#include "plumbline/linalg/sparse/products.hpp"

// The weighted Gram product of a matrix in any layout: on the register tile, or as a sum of the
// outer products of sparse rows.

namespace plumbline::detail {

inline DenseView column_of_ones(Index count) {
  static constexpr double one = 1;
  return Strided<const double>{&one, count, 1, 0, 0};
}

/// What a Gram matrix costs either way, in multiply-adds of a scalar loop.
struct GramCost {
  /// The tile does this many in the time of one.
  static constexpr double tile_speed = 32;

  GramCost(Index rows, Index cols, Index entries)
      : by_tiles(to_double(rows) * to_double(cols + 8) * (to_double(cols) / 2 / tile_speed + 0.5)),
        by_entries(to_double(entries + 4 * rows) * to_double(entries + 4 * rows) /
                   to_double(2 * rows + 1)) {}

  bool favours_entries() const { return by_entries < by_tiles; }

  double by_tiles;
  double by_entries;
};

/// Packs the columns of Z as the items of `panel`, with the rows from `first` as its steps.
template <class T>
void pack_rows(Isa isa, const Augmented& Z, RowReader& reader, Index first, const Panel<T>& panel) {
  const Index n = Z.X.cols();
  const Affine weights = Affine{Z.roots}.from(first);
  pack(isa, reader.block(first, panel.depth).transposed(), {Z.map, weights}, panel);
  if (!Z.has_ones) return;
  pack(isa, column_of_ones(panel.depth).transposed(), {{}, weights}, panel, n);
  if (Z.Y.cols() == 0) return;
  pack(isa, Z.Y.middle_rows(first, panel.depth).transposed(), {Z.map.from(n + 1), weights}, panel,
       n + 1);
}

/// The lower triangle of G += Z'Z with products in T. Sparse rows are spread out a panel at a time.
template <class T>
void add_gram_by_tiles(const Executor& executor, const Augmented& Z, const Strided<double>& G) {
  // The wider the registers, the sooner the tile repays its transposes.
  const Index few = lanes_of<double>(executor.isa) > 4 ? 13 : few_columns;
  if (Z.cols() <= few && !Z.X.is_sparse()) {
    const auto copy = [&](Index first, Index count, const Columns& to) {
      const Index n = Z.X.cols();
      std::copy_n(padded_ones(count), to.height, to[n]);
      if (Z.roots != nullptr) std::copy_n(Z.roots + first, count, to[n]);
      const double* const roots = Z.roots != nullptr ? to[n] : nullptr;
      copy_columns(executor.isa, Z.X.dense().middle_rows(first, count), Z.map, roots, to, 0);
      if (Z.Y.cols() == 0) return;
      copy_columns(executor.isa, Z.Y.middle_rows(first, count), Z.map.from(n + 1), roots, to,
                   n + 1);
    };
    return add_gram_of_few(executor, Z.rows, copy, G.block(0, 0, Z.cols(), Z.cols()));
  }
  List<RowReader> readers(worker_count(executor.threads), RowReader(Z.X));
  const auto fill = [&](Index first, const Panel<T>& panel, int worker) {
    pack_rows(executor.isa, Z, readers[worker], first, panel);
  };
  add_gram<T>(executor, {Z.rows, Z.cols(), Z.full_cols(), fill}, G);
}

/// Maps the columns of rows that stay compressed. Those that are shifted gain an entry in each row.
class RowMap {
 public:
  RowMap(const Affine& map, Index cols) : map_(map) {
    for (Index j = 0; j < cols; ++j) {
      if (map.shift_at(j) != 0) shifted_.push_back(j);
    }
    shifted_.push_back(cols);
  }

  /// f(j, z) for each entry of the mapped row, in ascending order.
  template <class F>
  PLUMBLINE_INLINE void for_each(const Row& x, const F& f) const {
    const Index* next = shifted_.data();
    if (next == &shifted_.back() && !x.is_dense()) {
      const Affine map = map_;
      for (Index k = 0; k < x.size; ++k) f(x.indices[k], x.values[k] * map.scale_at(x.indices[k]));
      return;
    }
    for (Index k = 0; k < x.size; ++k) {
      const Index j = x.index(k);
      for (; *next < j; ++next) f(*next, -map_.shift[*next]);
      f(j, x.values[k] * map_.scale_at(j) - (*next == j ? map_.shift[*next++] : 0));
    }
    for (; next != &shifted_.back(); ++next) f(*next, -map_.shift[*next]);
  }

 private:
  Affine map_;
  Indices shifted_;  ///< Ends in a mark past the last column.
};

inline Slabs slabs_by_entries(const Augmented& Z) {
  if (Z.slab_rows > 0) return {Z.rows, Z.slab_rows};
  const double cost = GramCost(Z.X.rows(), Z.X.cols(), Z.X.entries()).by_entries;
  return slabs_by_cost(Z.rows, cost, to_double(Z.cols()) * to_double(Z.cols()) / 2);
}

/// As `gram_rounding`, for `add_gram_by_entries`, which sums a whole slab at a time.
inline double rounding_by_entries(const Augmented& Z) {
  const Slabs slabs = slabs_by_entries(Z);
  return epsilon / 4 * to_double(slabs.height() + slabs.count() + 12);
}

/// The lower triangle of G += Z'Z, in time that goes with the squares of the rows' entries.
inline void add_gram_by_entries(const Executor& executor, const Augmented& Z,
                                const Strided<double>& G) {
  const Slabs slabs = slabs_by_entries(Z);
  // Each worker sums in a matrix of its own, so a wide one allows only few.
  const Index affordable = 1 + (Index{1} << 24U) / (Z.cols() * Z.cols());
  const int workers = worker_count(executor.threads, std::min(slabs.count(), affordable));
  const Indices filled = filled_columns(Z);
  PerWorker<std::optional<SplitGram>> shares(workers);
  const auto add_slab = [&](Index slab, int worker, const Strided<double>& sum) {
    if (!shares[worker]) shares[worker].emplace(executor.isa, Z, filled);
    shares[worker]->add(executor, slabs.begin(slab), slabs.end(slab), sum);
  };
  sum_by_slabs(executor.isa, slabs.count(), workers, 1, G, add_slab);
}

inline bool favours_entries(const MatrixView& X) {
  return X.is_sparse() && GramCost(X.rows(), X.cols(), X.entries()).favours_entries();
}

}  // namespace plumbline::detail
