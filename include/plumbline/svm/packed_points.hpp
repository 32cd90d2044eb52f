#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <utility>

#include "plumbline/compute/elementwise.hpp"
#include "plumbline/compute/inverted_index.hpp"
#include "plumbline/compute/row_products.hpp"
#include "plumbline/core/function_ref.hpp"
#include "plumbline/svm/kernel.hpp"
#include "plumbline/svm/points.hpp"

namespace plumbline::detail {

/// |u|^2 + |v|^2 - 2 u.v loses gamma |v|^2 ulps of an RBF value. Past this many, as on timestamps,
/// distances come from the differences u - v.
inline constexpr double most_cancellation = 256;

inline double cancellation(const Kernel& kernel, const List<Point>& points) {
  if (kernel.type() != KernelType::rbf) return 0;
  double largest = 0;
  for (const Point& point : points) largest = std::max(largest, point.norm);
  return kernel.gamma().value_or(0) * largest;
}

/// Roughly the error of one kernel value, in ulps of the largest.
inline double kernel_error(const Kernel& kernel, const List<Point>& points) {
  return 1 + kernel.degree() + std::min(cancellation(kernel, points), most_cancellation);
}

/// values(i, j) = K(row first_row + i, packed point first_column + j), with rows contiguous.
struct KernelTile {
  Index first_row;
  Index first_column;
  Strided<double> values;
};

/// Points laid out so that their kernel values with other points come quickly: a tile of inner
/// products that stays in the first-level cache, then the kernel's function of the whole tile.
/// A value does not depend on which other rows are computed with it.
class PackedPoints {
 public:
  PackedPoints() = default;

  /// The memory behind `points` must outlive this.
  PackedPoints(Kernel kernel, Index features, List<Point> points, Isa isa = default_isa())
      : kernel_(std::move(kernel)),
        points_(std::move(points)),
        isa_(isa),
        by_differences_(cancellation(kernel_, points_) > most_cancellation) {
    if (kernel_.type() == KernelType::custom) return;
    column_terms_ = Eigen::VectorXd::Zero(round_up(size(), panel_granule));
    for (Index j = 0; j < size() && !by_differences_; ++j) {
      column_terms_[j] = -rate() * points_[j].norm;
    }
    if (to_double(features) <= 48 * mean_entries(points_)) {
      layout_ = Layout::panel;
      panel_ = pack_rows(isa_, points_.data(), size(), features, panel_granule, memory_);
    } else if (!by_differences_) {
      layout_ = Layout::inverted;
      for (Index j = 0; j < size(); j += tile_width()) {
        indexes_.emplace_back(points_.data() + j, std::min(tile_width(), size() - j));
      }
    }
  }

  Index size() const { return points_.size(); }

  /// Hands over all the kernel values of `count` rows, columns ascending. Under 8 rows, it
  /// allocates nothing.
  void for_each_tile(const Point* rows, Index count,
                     FunctionRef<void(const KernelTile&)> consume) const {
    const bool packs_rows = layout_ == Layout::panel && !by_differences_ && count >= 8 &&
                            rows->is_dense() && rows->size >= 16;
    PanelBuffer<double> row_memory;
    const Panel<double> packed_rows =
        packs_rows ? pack_rows(isa_, rows, count, panel_.depth, 8, row_memory) : Panel<double>{};
    alignas(cache_line) std::array<double, tile_size> buffer;  // NOLINT(*-member-init)
    const Index width = tile_width();
    const Index height = tile_size / width;

    for (Index j = 0; j < size(); j += width) {
      for (Index i = 0; i < count; i += height) {
        const Strided<double> values{buffer.data(), std::min(height, count - i),
                                     std::min(width, size() - j), width, 1};
        if (packs_rows) {
          packed_products(isa_, packed_rows.middle_items(i, values.rows), items(j, values), values);
        } else {
          write_products(rows + i, j, values);
        }
        apply_kernel(rows + i, j, values);
        consume({i, j, values});
      }
    }
  }

  /// sums[i] += sum_j weights[j] K(row i, point j)
  void add_sums(const Point* rows, Index count, const double* weights, double* sums) const {
    for_each_tile(rows, count, [&](const KernelTile& tile) {
      add_row_sums(isa_, tile.values, weights + tile.first_column, sums + tile.first_row);
    });
  }

  /// out[j] = K(row, point j)
  void write_row(const Point& row, double* out) const {
    for_each_tile(&row, 1, [out](const KernelTile& tile) {
      std::copy_n(tile.values.data, tile.values.cols, out + tile.first_column);
    });
  }

 private:
  enum class Layout { pairwise, panel, inverted };

  static constexpr Index tile_size = 3072;

  Index tile_width() const { return (layout_ == Layout::inverted ? 16 : 2) * panel_granule; }

  /// The RBF kernel is 2^(-rate |u - v|^2).
  double rate() const { return kernel_.gamma().value_or(0) * log2_of_e; }

  Panel<double> items(Index first, const Strided<double>& values) const {
    return panel_.middle_items(first, values.cols);
  }

  /// Inner products or squared distances; for a custom kernel, its values.
  void write_products(const Point* rows, Index first, const Strided<double>& values) const {
    if (layout_ == Layout::panel) {
      if (by_differences_) return row_distances(isa_, rows, items(first, values), values);
      return row_products(isa_, rows, items(first, values), values);
    }
    for (Index i = 0; i < values.rows; ++i) {
      double* const out = &values(i, 0);
      std::fill_n(out, round_up(values.cols, panel_granule), 0.0);
      if (layout_ == Layout::inverted) {
        indexes_[first / tile_width()].add_products(rows[i], out);
      } else {
        for (Index j = 0; j < values.cols; ++j) out[j] = compare(rows[i], points_[first + j]);
      }
    }
  }

  double compare(const Point& u, const Point& v) const {
    if (by_differences_) return squared_distance(u, v);
    const double value = kernel_.function()(Eigen::VectorXd::Map(u.values, u.size),
                                            Eigen::VectorXd::Map(v.values, v.size));
    if (!is_finite(value)) reject("the custom kernel returned ", value, "; it must be finite");
    return value;
  }

  void apply_kernel(const Point* rows, Index first, const Strided<double>& values) const {
    const double gamma = kernel_.gamma().value_or(0);
    if (kernel_.type() == KernelType::rbf) {
      std::array<double, tile_size / panel_granule> row_terms;  // NOLINT(*-member-init)
      std::transform(rows, rows + values.rows, row_terms.begin(), [this](const Point& row) {
        return -rate() * (by_differences_ ? row.unseen : row.norm);
      });
      apply_exp2(isa_, values, by_differences_ ? -rate() : 2 * rate(), row_terms.data(),
                 column_terms_.data() + first);
    } else if (kernel_.type() == KernelType::polynomial) {
      apply_power(isa_, values, gamma, kernel_.coef0(), kernel_.degree());
    } else if (kernel_.type() == KernelType::sigmoid) {
      apply_tanh(isa_, values, gamma, kernel_.coef0());
    }
  }

  Kernel kernel_ = Kernel::linear();
  List<Point> points_;
  Isa isa_ = Isa::portable;
  bool by_differences_ = false;
  Layout layout_ = Layout::pairwise;
  PanelBuffer<double> memory_;
  Panel<double> panel_;
  List<InvertedIndex> indexes_;
  Eigen::VectorXd column_terms_;
};

}  // namespace plumbline::detail
