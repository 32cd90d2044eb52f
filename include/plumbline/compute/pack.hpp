#pragma once

#include <algorithm>
#include <type_traits>

#include "plumbline/compute/panel.hpp"
#include "plumbline/compute/vec.hpp"
#include "plumbline/core/view.hpp"

namespace plumbline::detail {

/// x -> x * scale[i] - shift[i] for line i of a matrix. A null array leaves that step out.
struct Affine {
  const double* scale = nullptr;
  const double* shift = nullptr;

  double scale_at(Index i) const { return scale != nullptr ? scale[i] : 1.0; }
  double shift_at(Index i) const { return shift != nullptr ? shift[i] : 0.0; }
  bool is_identity() const { return scale == nullptr && shift == nullptr; }

  Affine from(Index first) const {
    return {scale != nullptr ? scale + first : nullptr, shift != nullptr ? shift + first : nullptr};
  }
};

/// What packing does to each entry, in double: the map of its item, then that of its step. A step
/// with a scale of zero comes out as zeros, whatever it held.
struct Adjustment {
  Affine item;
  Affine step;
};

/// Adjusts and stores `steps` registers, which hold `count` items from `item` on at steps from k.
template <class Set, class T>
PLUMBLINE_INLINE void store_square(const Vec<double, Set>* square, const Adjustment& adjust,
                                   Index item, Index count, Index k, Index steps,
                                   const Panel<T>& panel) {
  using V = Vec<double, Set>;
  const Affine map = adjust.item;
  const Affine step = adjust.step;
  const V scale = map.scale != nullptr ? V::load_first(map.scale + item, count) : V::all(1);
  const V shift = map.shift != nullptr ? V::load_first(map.shift + item, count) : V{};
  T* const to = panel.at(Set{}, item, k);
  PLUMBLINE_UNROLL
  for (int s = 0; s < V::lanes; ++s) {
    if (s >= steps) break;
    V x = multiply_add(square[s], scale, -shift);
    if (!step.is_identity()) {
      const double factor = step.scale_at(k + s);
      x = factor == 0 ? V{} : multiply_add(x, V::all(factor), V::all(-step.shift_at(k + s)));
    }
    x.store(to + s * Vec<T, Set>::lanes);
  }
}

/// Packs a source that is contiguous in one direction, a square of registers at a time. It walks
/// along `lanes` lines together while the cache fetches the next ones.
template <class Set, class Source, class T>
PLUMBLINE_INLINE void pack_squares(Set /*set*/, Strided<const Source> source, Adjustment adjust,
                                   Panel<T> panel) {
  using V = Vec<double, Set>;
  constexpr Index lanes = V::lanes;
  const bool lines_are_items = source.col_stride == 1 && source.row_stride != 1;
  const Strided<const Source> lines = lines_are_items ? source : source.transposed();
  for (Index line = 0; line < lines.rows; line += lanes) {
    const Index height = std::min(lanes, lines.rows - line);
    for (Index along = 0; along < lines.cols; along += lanes) {
      const Index width = std::min(lanes, lines.cols - along);
      const Source* const corner = lines.data + line * lines.row_stride + along;
      Array<V, lanes> square;
      PLUMBLINE_UNROLL
      for (int r = 0; r < lanes; ++r) {
        prefetch(corner, (r + lanes) * lines.row_stride);
        const Source* const from = r < height ? corner + r * lines.row_stride : corner;
        square[r] = width == lanes ? V::load(from) : V::load_first(from, width);
      }
      if (lines_are_items) transpose(square);
      store_square(square, adjust, lines_are_items ? line : along, lines_are_items ? height : width,
                   lines_are_items ? along : line, lines_are_items ? width : height, panel);
    }
  }
}

template <class Source, class T>
void pack_item(Strided<const Source> source, Index i, const Adjustment& adjust, T* to,
               Index lanes) {
  const double scale = adjust.item.scale_at(i);
  const double shift = adjust.item.shift_at(i);
  const Affine step = adjust.step;
  const auto mapped = [&](Index k) { return static_cast<double>(source(i, k)) * scale - shift; };
  if (step.is_identity()) {
    for (Index k = 0; k < source.cols; ++k) to[k * lanes] = static_cast<T>(mapped(k));
    return;
  }
  for (Index k = 0; k < source.cols; ++k) {
    const double factor = step.scale_at(k);
    to[k * lanes] = static_cast<T>(factor == 0 ? 0 : mapped(k) * factor - step.shift_at(k));
  }
}

/// Packs the rows of `source` as the items of `panel` from `first_item` on; its columns are the
/// steps. The rest of the last strip gets finite filler, so pack several sources left to right.
template <class T>
void pack(Isa isa, const DenseView& source, const Adjustment& adjust, const Panel<T>& panel,
          Index first_item = 0) {
  source.visit([&](auto from) {
    const Index lanes = panel.lanes;
    const bool by_squares = isa != Isa::portable && (from.row_stride == 1 || from.col_stride == 1);
    const Index end = first_item + from.rows;
    const Index aligned = by_squares ? std::min(round_up(first_item, lanes), end) : end;

    // Squares fill registers of doubles, which may be only half of a strip.
    if (end % lanes != 0 && end - end % lanes >= first_item &&
        (aligned == end || lanes != lanes_of<double>(isa))) {
      std::fill_n(panel.at(end - end % lanes, 0), from.cols * lanes, T{0});
    }
    for (Index item = first_item; item < aligned; ++item) {
      pack_item(from, item - first_item, adjust, panel.at(item, 0), lanes);
    }
    if (aligned == end) return;
    const Index done = aligned - first_item;
    const auto rest = from.block(done, 0, from.rows - done, from.cols);
    const Adjustment rest_adjust{adjust.item.from(done), adjust.step};
    const Panel<T> to = panel.middle_items(aligned, rest.rows);
    dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
      if constexpr (!std::is_same_v<decltype(set), Portable>)
        pack_squares(set, rest, rest_adjust, to);
    });
  });
}

/// The rows of `source` as a panel in `buffer`.
template <class T>
Panel<T> packed(Isa isa, const DenseView& source, PanelBuffer<T>& buffer,
                const Adjustment& adjust = {}) {
  const Panel<T> panel = buffer.shape(isa, source.rows(), source.cols());
  pack(isa, source, adjust, panel);
  return panel;
}

/// The inverse of `pack`: item i becomes row i of the column-major matrix `to`.
inline void unpack(const Panel<double>& panel, const Strided<double>& to) {
  for (Index item = 0; item < panel.items; item += panel.lanes) {
    const double* const strip = panel.at(item, 0);
    const Index count = std::min(panel.lanes, panel.items - item);
    for (Index k = 0; k < panel.depth; ++k)
      std::copy_n(strip + k * panel.lanes, count, &to(item, k));
  }
}

}  // namespace plumbline::detail
