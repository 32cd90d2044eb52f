#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "plumbline/svm/kernel/elementwise.hpp"
#include "plumbline/svm/kernel/gaussian_panel.hpp"
#include "plumbline/svm/kernel/kernel.hpp"
#include "plumbline/svm/kernel/panel_products.hpp"
#include "plumbline/svm/kernel/points.hpp"

namespace plumbline::detail::svm {

/// |u|^2 + |v|^2 - 2 u.v loses gamma |v|^2 ulps of an RBF value. Past this many, as on timestamps,
/// distances come from the differences u - v.
inline constexpr double most_cancellation = 256;

inline double cancellation(const Kernel& kernel, const List<Point>& points) {
  if (kernel.type() != KernelType::rbf) return 0;
  double largest = 0;
  for (const Point& point : points) largest = std::max(largest, point.norm);
  return kernel.gamma().value_or(0) * largest;
}

/// The mean of gamma |x|^2.
inline double mean_exponent(const Kernel& kernel, const List<Point>& points) {
  const double gamma = kernel.gamma().value_or(0);
  double mean = 0;
  for (const Point& point : points) mean += gamma * point.norm / to_double(points.size());
  return mean;
}

/// Roughly the error of one kernel value, in ulps of the largest.
inline double kernel_error(const Kernel& kernel, const List<Point>& points) {
  return 1 + kernel.degree() + std::min(cancellation(kernel, points), most_cancellation);
}

/// What one kernel value costs, in multiply-adds.
inline double kernel_cost(const Kernel& kernel, const List<Point>& points) {
  const double entries = mean_entries(points);
  return kernel.type() == KernelType::custom ? 8 * entries + 100 : entries + 16;
}

/// Rough kernel values are computed in `float`, where that is faster. They may steer a solver, and
/// never enter a model or a certificate.
enum class Precision { exact, rough };

/// How points are packed, from the most general way to the most special.
enum class Layout { pairwise, inverted, panel, gaussian };

/// The way to the kernel values of some points.
struct Packing {
  Packing(const Kernel& kernel, Index features, const List<Point>& points)
      : by_differences(cancellation(kernel, points) > most_cancellation) {
    if (kernel.type() == KernelType::custom || points.empty()) return;
    const double entries = mean_entries(points);
    if (to_double(features) > 48 * entries) {
      if (!by_differences) layout = Layout::inverted;
      return;
    }
    // Long rows are better off in bundles, which load less.
    const bool is_long = entries >= 64 && is_worth_bundling(entries, features);
    const bool is_rbf = kernel.type() == KernelType::rbf;
    const bool fuses = is_rbf && (by_differences ? points[0].is_dense() : !is_long);
    layout = fuses ? Layout::gaussian : Layout::panel;
    // Differences in `float` serve a few far points among many near ones.
    has_rough_form = is_rbf && (!by_differences ||
                                (fuses && mean_exponent(kernel, points) <= most_cancellation));
  }

  /// Without the kernel's function, so `gaussian` counts as `panel`.
  std::unique_ptr<const Products> products(const Kernel& kernel, Index features,
                                           const List<Point>& points, Precision precision, Isa isa,
                                           int threads) const {
    if (layout == Layout::pairwise) return std::make_unique<PairwiseProducts>(kernel, points);
    if (layout == Layout::inverted)
      return std::make_unique<InvertedProducts>(points, features, threads);
    if (precision == Precision::rough && has_rough_form) {
      return std::make_unique<PanelProducts<float>>(isa, points, features, false, threads);
    }
    return std::make_unique<PanelProducts<double>>(isa, points, features, by_differences, threads);
  }

  Layout layout = Layout::pairwise;
  bool by_differences;
  bool has_rough_form = false;
};

/// Points laid out so that their kernel values with other points come quickly. A value does not
/// depend on which other rows are computed with it. Under 8 rows, exact ones allocate nothing.
class PackedPoints {
 public:
  PackedPoints() = default;

  /// The memory behind `points` must outlive this.
  PackedPoints(Kernel kernel, Index features, List<Point> points,
               Precision precision = Precision::exact, Isa isa = default_isa(), int threads = 1)
      : kernel_(std::move(kernel)), points_(std::move(points)), isa_(isa), precision_(precision) {
    const Packing packing(kernel_, features, points_);
    by_differences_ = packing.by_differences;
    if (!packing.has_rough_form) precision_ = Precision::exact;
    if (packing.layout != Layout::gaussian) {
      adopt(packing.products(kernel_, features, points_, precision, isa, threads));
    } else if (precision_ == Precision::rough) {
      rough_ = {isa, points_, features, rate(), by_differences_, threads};
    } else {
      exact_ = {isa, points_, features, rate(), by_differences_, threads};
    }
  }

  /// For points whose inner products have another source.
  PackedPoints(Kernel kernel, List<Point> points, std::unique_ptr<const Products> products)
      : kernel_(std::move(kernel)), points_(std::move(points)), isa_(default_isa()) {
    adopt(std::move(products));
  }

  Index size() const { return points_.size(); }
  const Point& operator[](Index j) const { return points_[j]; }

  /// The kernel values of `count` rows with the points from `first` to `end`.
  void for_each_tile(const Point* rows, Index count, Index first, Index end,
                     TileFunction consume) const {
    if (is_fused()) {
      const auto write = [&](Index i, Index j, const Strided<double>& tile) {
        fuse(rows + i, j, {}, tile);
      };
      return cover_with_tiles(count, first, end, packing_granule, write, consume);
    }
    products_->for_each_tile(rows, count, first, end,
                             [&](Index i, Index j, const Strided<double>& tile) {
                               apply_kernel(rows + i, j, tile);
                               consume(i, j, tile);
                             });
  }

  /// out(i, j) = K(row i, point first + j). Rows are contiguous and padded, and the padding gets
  /// finite values or is left alone.
  void write_block(const Point* rows, Index first, const Strided<double>& out) const {
    if (is_fused()) return fuse(rows, first, {}, out);
    const auto copy = [&](Index i, Index j, const Strided<double>& tile) {
      for (Index k = 0; k < tile.rows; ++k) {
        std::copy_n(&tile(k, 0), tile.cols, &out(i + k, j - first));
      }
    };
    for_each_tile(rows, out.rows, first, first + out.cols, copy);
  }

  /// out[j] = K(row, point j), padded.
  void write_row(const Point& row, double* out) const {
    write_block(&row, 0, {out, 1, size(), 0, 1});
  }

  /// sums[i] += sum_j weights[j] K(row i, point j). The weights are padded with zeros.
  void add_sums(const Point* rows, Index count, const double* weights, double* sums) const {
    add_sums(rows, count, size(), {weights}, sums);
  }

  /// The same for the points before `end`, which is size() or a multiple of `packing_granule`.
  void add_sums(const Point* rows, Index count, Index end, const Weighting& weighting,
                double* sums) const {
    if (is_fused()) return fuse(rows, 0, weighting, {sums, count, end, 1, 0});
    for_each_tile(rows, count, 0, end, [&](Index i, Index j, const Strided<double>& tile) {
      for (Index k = 0; k < tile.rows; ++k) {
        sums[i + k] += dot(isa_, &tile(k, 0), weighting.of_items + j, tile.cols);
        if (weighting.of_rows == nullptr) continue;
        add_multiple(isa_, weighting.of_rows[i + k], &tile(k, 0), weighting.item_sums + j,
                     tile.cols);
      }
    });
  }

 private:
  bool is_fused() const { return products_ == nullptr; }

  /// The RBF kernel is 2^(-rate |u - v|^2).
  double rate() const { return kernel_.gamma().value_or(0) * log2_of_e; }

  void adopt(std::unique_ptr<const Products> products) {
    products_ = std::move(products);
    column_terms_ = Eigen::VectorXd::Zero(round_up(size(), panel_granule));
    for (Index j = 0; j < size() && !by_differences_; ++j) {
      column_terms_[j] = -rate() * points_[j].norm;
    }
  }

  void fuse(const Point* rows, Index first, const Weighting& weighting,
            const Strided<double>& out) const {
    if (precision_ == Precision::rough) return rough_.evaluate(rows, first, weighting, out);
    exact_.evaluate(rows, first, weighting, out);
  }

  void apply_kernel(const Point* rows, Index first, const Strided<double>& values) const {
    const double gamma = kernel_.gamma().value_or(0);
    if (kernel_.type() == KernelType::rbf) {
      std::array<double, most_tile_rows> row_terms;  // NOLINT(*-member-init)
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
  Precision precision_ = Precision::exact;
  bool by_differences_ = false;
  GaussianPanel<double> exact_;
  GaussianPanel<float> rough_;
  std::unique_ptr<const Products> products_;
  Eigen::VectorXd column_terms_;
};

}  // namespace plumbline::detail::svm
