#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "plumbline/core/row_reader.hpp"
#include "plumbline/data/observations.hpp"
#include "plumbline/linalg/dense/columns.hpp"
#include "plumbline/linalg/dense/residual.hpp"

namespace plumbline::detail {

/// One thread's copy of a run of rows of one [X, 1], packed with the rows as items.
class PackedRows {
 public:
  /// As many rows as stay in the second-level cache between two sweeps, but no fewer than make a
  /// column-major run worth fetching, unless rows are very long.
  static Index height(Index features) {
    const Index least = features > 16000 ? 16 : 64;
    return std::clamp<Index>(round_up(40000 / (features + 1), 16), least, residual_rows);
  }

  /// `spare` steps are left free after the ones.
  const Panel<double>& load(Isa isa, const Observations& rows, const Affine& map, Index first,
                            Index count, Index spare = 0) {
    const Index n = rows.features();
    panel_ = memory_.shape(isa, count, n + 1 + spare);
    const MatrixView& X = rows.X();
    if (X.is_sparse() && !reader_) reader_ = std::make_unique<RowReader>(X);
    pack(isa, reader_ ? reader_->block(first, count) : X.dense().middle_rows(first, count),
         {{}, map}, panel_);
    for (Index i = 0; i < count; i += panel_.lanes) std::fill_n(panel_.at(i, n), panel_.lanes, 1.0);
    return panel_;
  }

  /// The weights of the loaded rows, padded with zeros to whole strips. Rows of weight zero may
  /// hold anything, as may the padding, so this also clears them.
  const double* weigh(const Observations& rows, Index first) {
    const Index end = round_up(panel_.items, panel_.lanes);
    for (Index i = panel_.items; i < end; ++i) clear_row(i);
    if (!rows.is_weighted()) return padded_ones(panel_.items);

    double* const weights = weights_.reserve(residual_rows);
    for (Index i = 0; i < panel_.items; ++i) {
      weights[i] = rows.weight(first + i);
      if (weights[i] == 0) clear_row(i);
    }
    std::fill(weights + panel_.items, weights + end, 0.0);
    return weights;
  }

  /// How many of the rows that are `left` to give `strips`. Columns that are read in place come
  /// faster in long runs, and only a last part of a strip needs packing.
  static Index next_run(Isa isa, const Observations& rows, Index left) {
    const Index whole = left - left % lanes_of<double>(isa);
    return is_in_place(rows) && whole > 0 ? std::min(residual_rows, whole)
                                          : std::min(height(rows.features()), left);
  }

  /// A run of X, and its weights as `weigh` gives them. It is packed only if it has to be.
  std::pair<Strips, const double*> strips(Isa isa, const Observations& rows, Index first,
                                          Index count) {
    const Index lanes = lanes_of<double>(isa);
    if (!is_in_place(rows) || count % lanes != 0) {
      return {Strips::of(load(isa, rows, {}, first, count), rows.features()), weigh(rows, first)};
    }
    const DenseView& X = rows.X().dense();
    return {{X.columns_in_place() + first, count, X.cols(), lanes, X.col_stride()},
            padded_ones(count)};
  }

 private:
  void clear_row(Index i) {
    double* const row = panel_.at(i, 0);
    for (Index k = 0; k < panel_.depth; ++k) row[k * panel_.lanes] = 0;
  }

  /// Rows of weight zero would have to be cleared.
  static bool is_in_place(const Observations& rows) {
    return rows.X().dense().columns_in_place() != nullptr && !rows.is_weighted();
  }

  std::unique_ptr<RowReader> reader_;
  Buffer<double> weights_;
  PanelBuffer<double> memory_;
  Panel<double> panel_;
};

}  // namespace plumbline::detail
