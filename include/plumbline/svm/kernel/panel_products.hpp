#pragma once

#include <algorithm>
#include <type_traits>

#include "plumbline/core/parallel.hpp"
#include "plumbline/simd/vec.hpp"
#include "plumbline/svm/kernel/products.hpp"
#include "plumbline/svm/kernel/row_bundles.hpp"

namespace plumbline::detail::svm {

/// Whether rows with so many entries are full enough to gain from RowBundles.
inline bool is_worth_bundling(double entries, Index features) {
  return entries >= 16 && 7 * entries >= to_double(features);
}

/// Points spread out in groups of three registers, feature by feature. A product in double is one
/// chain of multiply-adds in the order of the features, so neither bundles nor skipped zeros change
/// its bits. One in `float` always comes from bundles, and has a chain for each slab: shorter
/// chains round less.
template <class T>
class PanelProducts final : public Products {
 public:
  /// Only doubles can give squared distances `by_differences`.
  PanelProducts(Isa isa, const List<Point>& points, Index depth, bool by_differences, int threads)
      : isa_(isa), width_(3 * lanes_of<T>(isa)), depth_(depth), by_differences_(by_differences) {
    const Index items = round_up(points.size(), panel_granule);
    data_ = memory_.reserve(items * depth);
    const int workers = threads_for(8 * to_double(items * depth), threads);
    parallel_for(items / width_, workers, [&](Index task, int /*worker*/) {
      const Index width = width_;
      const Index first = task * width;
      std::fill_n(group(first), width * depth, T{0});
      for (Index i = first; i < std::min(points.size(), first + width); ++i) {
        const Point u = points[i];
        T* const item = group(first) + (i - first);
        for (Index k = 0; k < u.size; ++k) item[u.index(k) * width] = static_cast<T>(u.values[k]);
      }
    });
  }

  void for_each_tile(const Point* rows, Index count, Index first, Index end,
                     TileFunction consume) const override {
    if constexpr (std::is_same_v<T, double>) {
      Index entries = 0;
      for (Index i = 0; i < count; ++i) entries += rows[i].size;
      if (count < 8 || by_differences_ || !is_worth_bundling(to_double(entries / count), depth_)) {
        const auto write = [&](Index i, Index j, const Strided<double>& tile) {
          dispatch(isa_, [&](auto set) PLUMBLINE_INLINED { row_by_row(set, rows + i, j, tile); });
        };
        return cover_with_tiles(count, first, end, packing_granule, write, consume);
      }
    }
    Buffer<double> tile_memory;
    Buffer<T> sum_memory;
    double* const values = tile_memory.reserve(most_tile_rows * packing_granule);
    T* const sums = sum_memory.reserve(most_tile_rows * width_);
    for (Index i = 0; i < count; i += most_tile_rows) {
      const Index height = std::min(most_tile_rows, count - i);
      const RowBundles<T> bundles(rows + i, height, depth_, slab_depth());
      for (Index j = first; j < end; j += packing_granule) {
        const Strided<double> tile{values, height, std::min(packing_granule, end - j),
                                   packing_granule, 1};
        dispatch(isa_, [&](auto set) PLUMBLINE_INLINED { bundled(set, bundles, j, sums, tile); });
        consume(i, j, tile);
      }
    }
  }

 private:
  static constexpr int bundle_height = RowBundles<T>::height;

  T* group(Index first) const { return data_ + first * depth_; }

  /// A slab of one group stays in the first-level cache while all the bundles pass it.
  Index slab_depth() const {
    const Index most = 20000 / (width_ * Index{sizeof(T)});
    return ceil_div(depth_, ceil_div(depth_, most));
  }

  template <class Set>
  PLUMBLINE_INLINE void bundled(Set set, const RowBundles<T>& bundles, Index first, T* sums,
                                const Strided<double> out) const {
    using V = Vec<T, Set>;
    constexpr Index width = 3 * V::lanes;
    constexpr Index line = cache_line / Index{sizeof(T)};
    const Index slab_size = slab_depth() * width;
    const Index share = ceil_div(slab_size, line * bundles.size()) * line;
    for (Index j = 0; j < round_up(out.cols, panel_granule); j += width) {
      const T* const items = group(first + j);
      std::fill_n(sums, bundles.size() * bundle_height * width, T{0});
      for (Index slab = 0; slab < bundles.slabs() && j < out.cols; ++slab) {
        for (Index b = 0; b < bundles.size(); ++b) {
          for (Index k = 0; k < share; k += line) {  // Each bundle fetches some of the next slab.
            prefetch(items, (slab + 1) * slab_size + b * share + k);
          }
          add_steps(set, bundles.steps(b, slab), items, sums + b * bundle_height * width);
        }
      }
      for (Index i = 0; i < out.rows; ++i) {
        using Wide = Vec<double, Set>;
        for (Index c = 0; c < width; c += Wide::lanes) {
          Wide::load(sums + i * width + c).store(out.data + i * out.row_stride + j + c);
        }
      }
    }
  }

  template <class Set>
  static PLUMBLINE_INLINE void add_steps(Set /*set*/, typename RowBundles<T>::Steps steps,
                                         const T* items, T* sums) {
    using V = Vec<T, Set>;
    constexpr bool chains = std::is_same_v<T, double>;
    Array<V, 3 * bundle_height> tile;
    PLUMBLINE_UNROLL
    for (int t = 0; t < 3 * bundle_height; ++t)
      tile[t].v = (chains ? V::load(sums + t * V::lanes) : V{}).v;
    for (; steps.features != steps.end; ++steps.features, steps.values += bundle_height) {
      const T* const step = items + Index{*steps.features} * 3 * V::lanes;
      Array<V, 3> item;
      PLUMBLINE_UNROLL
      for (int v = 0; v < 3; ++v) item[v].v = V::load(step + v * V::lanes).v;
      PLUMBLINE_UNROLL
      for (int r = 0; r < bundle_height; ++r) {
        const V factor = V::all(steps.values[r]);
        PLUMBLINE_UNROLL
        for (int v = 0; v < 3; ++v)
          tile[3 * r + v].v = multiply_add(factor, item[v], tile[3 * r + v]).v;
      }
    }
    PLUMBLINE_UNROLL
    for (int t = 0; t < 3 * bundle_height; ++t) {
      (chains ? tile[t] : tile[t] + V::load(sums + t * V::lanes)).store(sums + t * V::lanes);
    }
  }

  /// Two groups at a time: six registers of sums hide the latency of a multiply-add.
  template <class Set>
  PLUMBLINE_INLINE void row_by_row(Set /*set*/, const Point* rows, Index first,
                                   const Strided<double> out) const {
    using V = Vec<double, Set>;
    constexpr Index width = 3 * V::lanes;
    for (Index j = 0; j < round_up(out.cols, panel_granule); j += 2 * width) {
      const Array<const double*, 2> groups = {group(first + j), group(first + j + width)};
      const auto item = [&](Index k, int v) PLUMBLINE_INLINED {
        return V::load(groups[v / 3] + k * width + v % 3 * V::lanes);
      };
      for (Index i = 0; i < out.rows; ++i) {
        const Point x = rows[i];
        Array<V, 6> sums = {};
        for (Index k = 0; k < x.size && !by_differences_; ++k) {
          const V factor = V::all(x.values[k]);
          const Index feature = x.index(k);
          PLUMBLINE_UNROLL
          for (int v = 0; v < 6; ++v) sums[v].v = multiply_add(factor, item(feature, v), sums[v]).v;
        }
        for (Index k = 0, next = 0; k < depth_ && by_differences_; ++k) {
          const V entry = V::all(next < x.size && x.index(next) == k ? x.values[next++] : 0.0);
          PLUMBLINE_UNROLL
          for (int v = 0; v < 6; ++v) {
            const V difference = entry - item(k, v);
            sums[v].v = multiply_add(difference, difference, sums[v]).v;
          }
        }
        PLUMBLINE_UNROLL
        for (int v = 0; v < 6; ++v) sums[v].store(&out(i, 0) + j + v * V::lanes);
      }
    }
  }

  Isa isa_;
  Index width_;
  Index depth_;
  bool by_differences_;
  Buffer<T> memory_;
  T* data_ = nullptr;
};

}  // namespace plumbline::detail::svm
