#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <utility>

#include "plumbline/core/function_ref.hpp"
#include "plumbline/linalg/dense/panel.hpp"
#include "plumbline/svm/kernel/gaussian_panel.hpp"
#include "plumbline/svm/kernel/inverted_index.hpp"
#include "plumbline/svm/kernel/kernel.hpp"

namespace plumbline::detail::svm {

/// Arrays that run along packed points have room for a multiple of this.
inline constexpr Index packing_granule = gaussian_granule;

/// The first column of a block is a multiple of this.
inline constexpr Index block_granule = 8 * packing_granule;

/// f(first row, first column, tile). The tile is row-major, its rows are padded with finite values
/// to a multiple of `panel_granule`, and f may overwrite it.
using TileFunction = FunctionRef<void(Index, Index, const Strided<double>&)>;

inline constexpr Index most_tile_rows = 96;

/// The entries of a tile that stays in the first-level cache.
inline constexpr Index tile_size = 3072;

/// `write` and then `consume` for tiles that cover `rows` rows and the columns from `first` to
/// `end`. It does not allocate.
inline void cover_with_tiles(Index rows, Index first, Index end, Index width, TileFunction write,
                             TileFunction consume) {
  alignas(cache_line) std::array<double, tile_size> buffer;  // NOLINT(*-member-init)
  const Index height = tile_size / width;
  for (Index j = first; j < end; j += width) {
    for (Index i = 0; i < rows; i += height) {
      const Strided<double> tile{buffer.data(), std::min(height, rows - i),
                                 std::min(width, end - j), width, 1};
      write(i, j, tile);
      consume(i, j, tile);
    }
  }
}

/// The costly part of a kernel value, between any rows and some fixed points: the inner product,
/// the squared distance, or for a custom kernel the value itself. It has the same bits whichever
/// other rows and points there are.
class Products {
 public:
  Products() = default;
  Products(const Products&) = delete;
  Products& operator=(const Products&) = delete;
  virtual ~Products() = default;

  /// For the points from `first` to `end`. Each row meets its tiles from left to right.
  virtual void for_each_tile(const Point* rows, Index count, Index first, Index end,
                             TileFunction consume) const = 0;
};

/// For very sparse points.
class InvertedProducts final : public Products {
 public:
  InvertedProducts(const List<Point>& points, Index features, int threads)
      : indexes_(ceil_div(points.size(), block_granule)) {
    parallel_for(indexes_.size(), threads, [&](Index k, int /*worker*/) {
      const Index j = k * block_granule;
      indexes_[k] = {&points[j], std::min(block_granule, points.size() - j), features};
    });
  }

  void for_each_tile(const Point* rows, Index count, Index first, Index end,
                     TileFunction consume) const override {
    const auto write = [&](Index i, Index j, const Strided<double>& tile) {
      for (Index k = 0; k < tile.rows; ++k) {
        std::fill_n(&tile(k, 0), round_up(tile.cols, panel_granule), 0.0);
        indexes_[j / block_granule].add_products(rows[i + k], &tile(k, 0));
      }
    };
    cover_with_tiles(count, first, end, block_granule, write, consume);
  }

 private:
  List<InvertedIndex> indexes_;
};

inline double call_custom(const Kernel& kernel, const Point& u, const Point& v) {
  return kernel.function()(Eigen::VectorXd::Map(u.values, u.size),
                           Eigen::VectorXd::Map(v.values, v.size));
}

/// One pair at a time: the values of a custom kernel, and otherwise squared distances.
class PairwiseProducts final : public Products {
 public:
  PairwiseProducts(Kernel kernel, List<Point> points)
      : kernel_(std::move(kernel)), points_(std::move(points)) {}

  void for_each_tile(const Point* rows, Index count, Index first, Index end,
                     TileFunction consume) const override {
    const auto write = [&](Index i, Index j, const Strided<double>& tile) {
      for (Index k = 0; k < tile.rows; ++k) {
        std::fill_n(&tile(k, 0), round_up(tile.cols, panel_granule), 0.0);
        for (Index c = 0; c < tile.cols; ++c) tile(k, c) = compare(rows[i + k], points_[j + c]);
      }
    };
    cover_with_tiles(count, first, end, packing_granule, write, consume);
  }

 private:
  double compare(const Point& u, const Point& v) const {
    if (kernel_.type() != KernelType::custom) return squared_distance(u, v);
    const double value = call_custom(kernel_, u, v);
    if (!is_finite(value)) reject("the custom kernel returned ", value, "; it must be finite");
    return value;
  }

  Kernel kernel_;
  List<Point> points_;
};

}  // namespace plumbline::detail::svm
