#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/normal/frame.hpp"
#include "plumbline/normal/system.hpp"
#include "plumbline/streaming/sums/merge.hpp"

// A block of rows into RunningSums. The block is summed apart, so a bad one changes nothing.

namespace plumbline::detail::streaming {

/// Sums cannot be refined, so those by entries are kept as short as the tile's.
inline Augmented augmented(const Observations& rows, const Frame& frame) {
  return {rows.X(), rows.size(), true, rows.Y(), frame.map(), rows.root_weights(), panel_depth / 2};
}

/// The batch fit's Gram pass. `spare` is empty, or an earlier block's matrix.
inline RunningSums sum_plain(const Executor& executor, const Observations& rows, Frame frame,
                             bool by_entries, DenseMatrix spare) {
  NormalSystem system{{std::move(frame), std::move(spare), rows.features(), rows.counted()}, {}};
  Sums& sums = system.sums;
  system.form(executor, augmented(rows, sums.frame), by_entries);
  Eigen::VectorXd error =
      tabulate(rows.width(), [&](Index j) { return sums.rounding * sums.squares(j); });
  return {std::move(sums.frame),
          {std::move(sums.products), {}},
          std::move(error),
          sums.features,
          sums.rows,
          by_entries};
}

/// Narrow blocks are summed in runs of `short_run` rows, which join their total by Kahan's method.
/// That rounds ten times less than whole panels do, and such widths leave time for it.
inline constexpr Index widest_compensated = 16;
inline constexpr Index short_run = 16;

/// high + low += the tile of Z Z' at (i, j), a short run at a time.
template <int Vectors, class Set>
PLUMBLINE_INLINE void add_short_runs(Set set, Panel<double> Z, Index i, Index j, double* high,
                                     double* low) {
  using V = Vec<double, Set>;
  const Index stride = round_up(Z.items, 8);
  for (Index step = 0; step < Z.depth; step += short_run) {
    const Panel<double> run{Z.at(set, 0, step), Z.items, std::min(short_run, Z.depth - step),
                            V::lanes, Z.strip_stride};
    const auto tile = multiply_tile<Vectors>(set, run, i, run, j, no_pause);
    PLUMBLINE_UNROLL
    for (int c = 0; c < Set::tile_cols; ++c) {
      PLUMBLINE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Index at = (j + c) * stride + i + v * V::lanes;
        const V before = V::load(high + at);
        const V term = pinned(tile.sums[c][v] + V::load(low + at));
        const V after = pinned(before + term);
        after.store(high + at);
        (term - pinned(after - before)).store(low + at);
      }
    }
  }
}

/// The lower triangle of high + low += Z Z'. Both are padded to a multiple of 8, for whole tiles.
inline void add_compensated_gram(Isa isa, const Panel<double>& Z, double* high, double* low) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    constexpr Index lanes = decltype(set)::template lanes<double>;
    for (Index j = 0; j < Z.items; j += decltype(set)::tile_cols) {
      for (Index i = j & -lanes, vectors = 0; i < Z.items; i += vectors * lanes) {
        const Index strips = ceil_div(Z.items - i, lanes);
        vectors = strips == 4 ? 2 : std::min<Index>(strips, 3);
        if (vectors == 3) add_short_runs<3>(set, Z, i, j, high, low);
        if (vectors == 2) add_short_runs<2>(set, Z, i, j, high, low);
        if (vectors == 1) add_short_runs<1>(set, Z, i, j, high, low);
      }
    }
  });
}

inline RunningSums sum_compensated(const Executor& executor, const Observations& rows,
                                   Frame frame) {
  const Index width = rows.width();
  const Index padded = round_up(width, 8);
  const Index size = padded * padded;
  RunningSums sums{std::move(frame), {}, {}, rows.features(), rows.counted()};
  const Augmented Z = augmented(rows, sums.frame);
  const Slabs slabs(rows.size(), std::clamp<Index>(rows.size() / 2, 400, 1024));
  const double work = 50 * to_double(rows.size()) * to_double(width + 4);
  const int workers = worker_count(threads_for(work, executor.threads), slabs.count());
  Buffer<double> memory;
  double* const own_sums = memory.reserve(2 * size * workers);
  PanelBuffer<double> panels;
  panels.reserve(executor.isa, workers, width, std::min(panel_depth, rows.size()));
  const auto sum_slab = [&](Index slab, int worker) {
    double* const high = own_sums + 2 * size * worker;
    std::fill_n(high, 2 * size, 0.0);
    RowReader reader(rows.X());
    for (Index first = slabs.begin(slab); first < slabs.end(slab); first += panel_depth) {
      const Panel<double> panel =
          panels.slot(worker, width, std::min(panel_depth, slabs.end(slab) - first));
      pack_rows(executor.isa, Z, reader, first, panel);
      add_compensated_gram(executor.isa, panel, high, high + size);
    }
  };
  parallel_reduce(slabs.count(), workers, sum_slab, [&](Index slab, int worker) {
    const double* const high = own_sums + 2 * size * worker;
    const DoubleDouble one{1};
    if (slab > 0)
      return add_to(executor.isa, sums.products, 0, 0, {high, high + size, padded * width, 1, size},
                    &one);
    sums.products = {DenseMatrix(padded, width), DenseMatrix(padded, width)};
    std::copy_n(high, padded * width, sums.products.high.data());
    std::copy_n(high + size, padded * width, sums.products.low.data());
  });
  const double rounding = gram_rounding<double>(short_run, width) + epsilon / 2;
  sums.error = tabulate(width, [&](Index j) { return rounding * sums.squares(j); });
  return sums;
}

/// The sums with every shift, weight and product in double-double.
inline RunningSums sum_extended(const Executor& executor, const Observations& rows,
                                const Frame& frame) {
  constexpr Index depth = 64;
  const Index n = rows.features();
  const Index width = rows.width();
  RunningSums sums = empty_sums(n, rows.outputs());
  sums.frame = frame;
  sums.rows = rows.counted();

  ExtendedMatrix Z = ExtendedMatrix::zeros(width, std::min(depth, rows.size()));  // Transposed.
  RowReader reader(rows.X());
  Array<double, depth> weights;
  double chunks = 0;
  for (Index next = 0; next < rows.size(); ++chunks) {
    Index count = 0;
    for (; next < rows.size() && count < depth; ++next) {
      if (rows.weight(next) == 0) continue;
      double* const z = &Z.high(0, count);
      reader.copy(next, z);
      z[n] = 1;
      for (Index k = 0; k < rows.outputs(); ++k) z[n + 1 + k] = rows.Y()(next, k);
      for (Index j = 0; j < width; ++j) {
        Z.set(j, count, exact_sum(z[j] * frame.scale[j], -frame.shift[j]));
      }
      weights[count++] = rows.weight(next);
    }
    const int threads = threads_for(8 * to_double(count * width * n), executor.threads);
    parallel_for(width, threads, [&](Index j, int /*worker*/) {
      Array<DoubleDouble, depth> weighted;
      for (Index i = 0; i < count; ++i) {
        weighted[i] = rows.is_weighted() ? Z(j, i) * DoubleDouble{weights[i]} : Z(j, i);
      }
      add_to(executor.isa, sums.products, j, j, part_of(Z, j, 0, sums.end_of(j) - j, count),
             weighted);
    });
  }
  const double steps = to_double(std::min(depth, rows.size())) + chunks + 4;
  sums.error = tabulate(width, [&](Index j) { return steps * extended_epsilon * sums.squares(j); });
  return sums;
}

inline bool holds_only_zeros(const Observations& rows, const Indices& columns) {
  const Index n = rows.features();
  const ColumnMoments X = column_moments({rows.X(), rows.weights()});
  const ColumnMoments Y = column_moments({rows.Y(), rows.weights()});
  return std::all_of(columns.begin(), columns.end(),
                     [&](Index j) { return (j < n ? X.largest[j] : Y.largest[j - n - 1]) == 0; });
}

/// Whether the frame of `sums` suited the `block` that was summed in it: nothing overflowed or
/// vanished, and the shift is still so near the joint mean that centring will not cancel.
inline bool frame_suited(const RunningSums& sums, const RunningSums& block,
                         const Observations& rows) {
  constexpr double range = 1e100;
  const Index n = sums.features;
  const double ratio = sums.frame.weight_scale / block.frame.weight_scale;
  const double weight = sums.weight() + ratio * block.weight();
  Indices faint;
  for (Index j = 0; j < sums.width(); ++j) {
    const double squares = sums.squares(j) + ratio * block.squares(j);
    if (!is_finite(squares) || squares > range) return false;
    if (j == n) continue;
    const double total = sums(j, n).high + ratio * block(j, n).high;
    const double of_shift = weight * sums.frame.shift[j] * sums.frame.shift[j];
    if (total / weight * total > squares * 2 / 3 + 16 * extended_epsilon * of_shift) return false;
    if ((squares + of_shift) * range < weight) faint.push_back(j);
  }
  return faint.empty() || holds_only_zeros(rows, faint);
}

/// It leaves columns uncentred, which about doubles the error bound, so it must be clearly quicker.
/// Slabs are few, so those of a huge block would be long.
inline bool is_worth_summing_by_entries(const MatrixView& X) {
  const GramCost cost(X.rows(), X.cols(), X.entries());
  return X.is_sparse() && X.rows() > short_run && X.rows() <= 512 * panel_depth &&
         1.5 * cost.by_entries < cost.by_tiles;
}

/// Whether a column is shifted for no good reason, which gives every sparse row an entry there.
inline bool has_needless_shift(const RunningSums& sums) {
  for (Index j = 0; j < sums.features; ++j) {
    if (sums.frame.shift[j] != 0 && sums.is_near_origin(j, 0.5)) return true;
  }
  return false;
}

/// Nearly every block fits the frame that the earlier ones set. One that does not is summed again
/// in a frame of its own, and merged.
inline void add_rows(const Executor& executor, RunningSums& sums, const Observations& rows,
                     bool extended, DenseMatrix& spare) {
  const bool is_plain =
      !extended && (rows.width() > widest_compensated || rows.size() <= short_run);
  const bool by_entries = is_plain && is_worth_summing_by_entries(rows.X());
  const Products products = by_entries ? Products::by_entries : Products::in_double;
  const auto sum_in = [&](Frame at) {
    at.weight_scale = rows.weight_scale();
    if (extended) return sum_extended(executor, rows, at);
    if (!is_plain) return sum_compensated(executor, rows, std::move(at));
    return sum_plain(executor, rows, std::move(at), by_entries, std::move(spare));
  };
  if (sums.rows > 0 && !(by_entries && has_needless_shift(sums))) {
    RunningSums block = sum_in(sums.frame);
    if (frame_suited(sums, block, rows)) {
      add_sums(executor, sums, block);
      if (is_plain) spare = std::move(block.products.high);
      return;
    }
  }
  Frame frame = sampled_frame(executor, rows, {}, products);
  RunningSums block = sum_in(frame);
  if (!frame_suited(block, block, rows)) {
    if (!all_finite(block.error)) rows.check_values();
    block = {};
    place_columns(executor, rows, Runs::all(rows.X()), nullptr, {}, products, frame);
    block = sum_in(frame);
  }
  merge_sums(executor, sums, std::move(block), by_entries);
}

}  // namespace plumbline::detail::streaming
