#pragma once

#include <algorithm>
#include <utility>

#include "plumbline/core/row_reader.hpp"
#include "plumbline/data/augmented.hpp"
#include "plumbline/linalg/dense/product.hpp"
#include "plumbline/linalg/sparse/outer_product.hpp"
#include "plumbline/simd/gather.hpp"

// The Gram product of sparse rows. Real tables have a few well-filled columns beside many dummies,
// so a run of rows is split in two: a panel F of the filled columns, the ones and Y, and the
// compressed rest S. F'F goes on the tile, F'S takes a few registers for each entry of S, and only
// S'S is summed entry by entry.

namespace plumbline::detail {

/// Whether the rows of X can serve as S just as they are, which spares a copy.
inline bool may_stay_in_place(const Augmented& Z) {
  return Z.X.is_sparse() && !Z.X.is_csc() && Z.X.sparse().listed == nullptr && Z.map.is_identity();
}

/// The columns of X for the panel: those that are shifted, and those that are well filled, unless
/// these would not repay a copy. A sample of the rows says which, if X is stored by rows.
inline Indices filled_columns(const Augmented& Z) {
  const MatrixView& X = Z.X;
  Indices entries(X.cols());
  const Index sampled = X.is_csc() ? X.rows() : std::min<Index>(Z.rows, 251);
  if (X.is_csc()) {
    for (Index j = 0; j < X.cols(); ++j) entries[j] = X.sparse()[j].size;
  } else {
    RowReader reader(X);
    for (Index k = 0; k < sampled; ++k)
      reader.for_each(k * Z.rows / sampled,
                      [&](Index j, double x) { entries[j] += x != 0 ? 1 : 0; });
  }
  Indices filled;
  Index balance = 0;  // Their entries, less those of the others.
  for (Index j = 0; j < X.cols(); ++j) {
    const bool is_filled = 4 * entries[j] > sampled || Z.map.shift_at(j) != 0;
    if (is_filled) filled.push_back(j);
    balance += is_filled ? entries[j] : -entries[j];
  }
  if (balance < 0 && may_stay_in_place(Z)) filled.clear();
  return filled;
}

/// One thread's share of Z'Z.
class SplitGram {
 public:
  /// Z must outlive this.
  SplitGram(Isa isa, const Augmented& Z, Indices filled)
      : isa_(isa), Z_(&Z), reader_(Z.X), items_(std::move(filled)), ones_(items_.size()) {
    const Index n = Z.X.cols();
    for (Index k = 0; k <= Z.Y.cols(); ++k) items_.push_back(n + k);
    width_ = round_up(items_.size(), lanes_of<double>(isa));
    height_ = std::min({std::max(panel_depth, 65536 / width_), reader_.run_height(), Z.rows});
    panel_ = memory_.shape(isa, items_.size(), height_);
    columns_.resize(n);
    for (Index j = 0; j < n; ++j) columns_[j] = {Z.map.scale_at(j), offset_of(ones_), 1};
    shifts_.resize(width_);
    for (Index item = 0; item < items_.size(); ++item) {
      const Index j = items_[item];
      if (j < n) columns_[j] = {Z.map.scale_at(j), offset_of(item), 0};
      if (j != n) shifts_[item] = Z.map.shift_at(j);
    }
  }

  /// The lower triangle of G += Z'Z, over the rows from `first` to `end` - 1.
  void add(const Executor& executor, Index first, Index end, const Strided<double>& G) {
    // The products of the items with each column of S, with the items of X and the ones, and with
    // themselves.
    const Index n = Z_->X.cols();
    const Strided<double> sums{sums_.reserve(width_ * (n + ones_ + 2)), width_, n + ones_ + 2, 1,
                               width_};
    std::fill_n(sums.data, sums.rows * sums.cols, 0.0);
    for (; first < end && !executor.is_interrupted(); first += height_) {
      const Panel<double> F = panel_.middle_depth(0, std::min(height_, end - first));
      for (Index item = 0; item < width_; item += F.lanes)
        std::fill_n(F.at(item, 0), F.depth * F.lanes, 0.0);
      const SparseView S = Z_->X.is_csc() ? split_columns(first, F) : split_rows(first, F);
      finish_panel(first, F, &sums(0, n + ones_ + 1));
      add_outer_products(isa_, S, Affine{Z_->roots}.from(first), F, G, sums);
      add_block(isa_, F, F.middle_items(0, ones_ + 1), 1, sums.block(0, n, width_, ones_ + 1),
                Part::lower);
    }
    for (Index item = 0; item < (Z_->has_ones ? items_.size() : ones_); ++item) {
      const Index i = items_[item];
      for (Index j = 0; j < n; ++j) G(std::max(i, j), std::min(i, j)) += sums(item, j);
      for (Index k = 0; k <= std::min(item, ones_); ++k) G(i, items_[k]) += sums(item, n + k);
      if (item > ones_) G(i, i) += sums(item, n + ones_ + 1);
    }
  }

 private:
  /// So that no branch need tell the two kinds apart, every entry is written both to the panel and
  /// to S. One that belongs to S lands among the ones, and S grows only by those.
  struct Column {
    double scale;
    int offset;
    int is_compressed;
  };

  int offset_of(Index item) const { return static_cast<int>(panel_.at(item, 0) - panel_.data); }

  SparseView split_rows(Index first, const Panel<double>& F) {
    if (ones_ == 0 && may_stay_in_place(*Z_)) {
      SparseView S{F.depth};
      S.listed = reader_.pieces(first, first + F.depth).data();
      return S;
    }
    starts_.resize(F.depth + 1);
    const Column* const columns = columns_.data();
    const MatrixView X = Z_->X;
    Index size = 0;
    for (Index i = 0; i < F.depth; ++i) {
      const Row x = X.is_sparse() ? X.sparse()[first + i] : reader_(first + i);
      prefetch_past(x);
      if (size + x.size > values_.size()) {
        values_.resize(2 * (size + x.size));
        indices_.resize(values_.size());
      }
      const auto put = [&size, columns, step = F.data + i * F.lanes, values = values_.data(),
                        indices = indices_.data()](int j, double entry) {
        const Column column = columns[j];
        values[size] = step[column.offset] = entry * column.scale;
        indices[size] = j;
        size += column.is_compressed;
      };
      if (x.is_dense()) {
        for (int j = 0; j < x.size; ++j) {
          if (!is_zero(x.values[j])) put(j, x.values[j]);
        }
      } else {
        for (Index k = 0; k < x.size; ++k) put(x.indices[k], x.values[k]);
      }
      starts_[i + 1] = size;
    }
    SparseView S{F.depth, X.cols(), size, values_.data(), indices_.data()};
    S.long_starts = starts_.data();
    return S;
  }

  SparseView split_columns(Index first, const Panel<double>& F) {
    const List<Row>& pieces = reader_.pieces(first, first + F.depth);
    for (Index item = 0; item < ones_; ++item) {
      for_each_in_run(pieces[items_[item]], first, F.depth,
                      [to = F.at(item, 0), lanes = F.lanes, scale = columns_[items_[item]].scale](
                          Index i, double x) { to[i * lanes] = x * scale; });
    }
    sorted_.assign(F.depth, [&](const auto& f) {
      for (Index j = 0; j < pieces.size(); ++j) {
        if (columns_[j].is_compressed == 0) continue;
        for_each_in_run(
            pieces[j], first, F.depth,
            [f, j, scale = columns_[j].scale](Index i, double x) { f(i, j, x * scale); });
      }
    });
    return sorted_.view(pieces.size());
  }

  /// Writes the ones and Y, then shifts and weighs each item, and adds to its sum of `squares`.
  void finish_panel(Index first, const Panel<double>& panel, double* squares) const {
    const Panel<double> F = panel;
    double* const ones = F.at(ones_, 0);
    for (Index i = 0; i < F.depth; ++i) ones[i * F.lanes] = 1;
    const DenseView Y = Z_->Y;
    for (Index k = 0; k < Y.cols(); ++k) {
      double* const to = F.at(ones_ + 1 + k, 0);
      const double scale = Z_->map.scale_at(items_[ones_ + 1 + k]);
      for (Index i = 0; i < F.depth; ++i) to[i * F.lanes] = Y(first + i, k) * scale;
    }
    dispatch(isa_, [=, roots = Affine{Z_->roots}.from(first), shifts = shifts_.data()](auto set)
                       PLUMBLINE_INLINED {
                         using V = Vec<double, decltype(set)>;
                         for (Index item = 0; item < F.items; item += V::lanes) {
                           const V shift = V::load(shifts + item);
                           double* step = F.at(set, item, 0);
                           V sum{};
                           for (Index i = 0; i < F.depth; ++i, step += V::lanes) {
                             const double root = roots.scale_at(i);
                             const V z = root == 0 ? V{} : root * pinned(V::load(step) - shift);
                             z.store(step);
                             sum = multiply_add(z, z, sum);
                           }
                           (V::load(squares + item) + sum).store(squares + item);
                         }
                       });
  }

  Isa isa_;
  const Augmented* Z_;
  RowReader reader_;
  Indices items_;  ///< The column of Z for each item of the panel.
  Index ones_;     ///< Their item, which is there even if Z has none.
  Index width_;    ///< The items, in whole registers.
  Index height_;
  List<Column> columns_;
  List<double> shifts_;
  PanelBuffer<double> memory_;
  Panel<double> panel_;
  Buffer<double> sums_;
  Indices starts_;  ///< These three hold S if it comes from rows, and `sorted_` if from columns.
  List<int> indices_;
  List<double> values_;
  SparseLines sorted_;
};

}  // namespace plumbline::detail
