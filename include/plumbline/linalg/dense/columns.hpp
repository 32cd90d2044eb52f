#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>

#include "plumbline/linalg/dense/pack.hpp"
#include "plumbline/simd/lanes.hpp"

// Work on a few columns, with one row to a lane. The register tile wants its lanes full of columns,
// so on few of them it does much for nothing.

namespace plumbline::detail {

/// Up to so many columns, this can beat the tile.
inline constexpr Index few_columns = 24;

/// A block of a few columns in scratch memory, each padded with zeros to whole registers.
struct Columns {
  double* data;
  Index height;

  Columns(Isa isa, double* memory, Index rows)
      : data(memory), height((rows + lanes_of<double>(isa) - 1) & -lanes_of<double>(isa)) {}

  double* operator[](Index j) const { return data + j * height; }

  /// Sets column j to entry(0), ..., entry(rows - 1).
  template <class F>
  double* set(Index j, Index rows, const F& entry) const {
    double* const column = (*this)[j];
    for (Index i = 0; i < height; ++i) column[i] = i < rows ? entry(i) : 0;
    return column;
  }
};

/// `count` ones, up to 256, and then a register of zeros.
inline const double* padded_ones(Index count) {
  static constexpr auto table = [] {
    std::array<double, 256 + Widest::lanes<double>> values{};
    for (std::size_t i = 0; i < 256; ++i) values[i] = 1;
    return values;
  }();
  return table.data() + 256 - count;
}

/// factors * x for the rows from i, and zero where the factor is, whatever x holds. Null factors
/// are ones, for so many `rows`.
template <class V>
PLUMBLINE_INLINE V weigh_rows(const double* factors, Index rows, Index i, const V& x) {
  const V factor = V::load((factors != nullptr ? factors : padded_ones(rows)) + i);
  return where_less(V{}, factor, factor * x, V{});
}

template <class Set>
PLUMBLINE_INLINE void copy_by_columns(Set /*set*/, DenseView X, Affine map, const double* factors,
                                      Index height, double* to) {
  using V = Vec<double, Set>;
  const Index rows = X.rows();
  const Index whole = X.is_float() ? 0 : rows - rows % (2 * V::lanes);
  for (Index j = 0; j < X.cols(); ++j, to += height) {
    const V scale = V::all(map.scale_at(j));
    const V shift = V::all(-map.shift_at(j));
    const char* const from = X.address(0, j);
    for (Index i = 0; i < whole; i += 2 * V::lanes) {
      PLUMBLINE_UNROLL
      for (Index half = 0; half < 2; ++half) {
        const Index k = i + half * V::lanes;
        if (half * V::lanes % 8 == 0) prefetch(from, (k + rows) * 8);
        const V x =
            pinned(multiply_add(V::load(reinterpret_cast<const double*>(from) + k), scale, shift));
        (factors != nullptr ? weigh_rows(factors, rows, k, x) : x).store(to + k);
      }
    }
    for (Index i = whole; i < rows; i += V::lanes) {
      V x;
      prefetch(from, (i + rows) * X.entry_bytes());
      load_lines<1>(X.is_float(), &from, i * X.entry_bytes(), std::min<Index>(V::lanes, rows - i),
                    &x);
      weigh_rows(factors, rows, i, pinned(multiply_add(x, scale, shift))).store(to + i);
    }
  }
}

/// A square of registers at a time. The last one overlaps the one before, if there is one.
template <class Set>
PLUMBLINE_INLINE void copy_by_rows(Set /*set*/, DenseView X, Affine map, const double* factors,
                                   Index height, double* columns) {
  using V = Vec<double, Set>;
  constexpr Index lanes = V::lanes;
  const Index rows = X.rows();
  const Index stride = X.row_stride() * X.entry_bytes();
  const Index count = std::min(lanes, X.cols());
  const Index whole = X.is_float() || count < lanes || factors != nullptr ? 0 : rows - rows % lanes;
  for (Index done = 0; done < X.cols(); done += lanes) {
    const Index j = std::min(done, X.cols() - count);
    const ItemMap<V> mapped(map, j, count);
    const char* const first = X.address(0, j);
    double* const to = columns + j * height;
    Array<V, lanes> square;
    for (Index i = 0; i < whole; i += lanes) {
      PLUMBLINE_UNROLL
      for (Index r = 0; r < lanes; ++r) {
        const char* const from = first + (i + r) * stride;
        if (done % 8 == 0) prefetch(from, rows * stride);
        square[r] = mapped(V::load(reinterpret_cast<const double*>(from)));
      }
      transpose(square);
      PLUMBLINE_UNROLL
      for (Index c = 0; c < lanes; ++c) square[c].store(to + c * height + i);
    }
    for (Index i = whole; i < rows; i += lanes) {
      Array<const char*, lanes> from;
      PLUMBLINE_UNROLL
      for (Index r = 0; r < lanes; ++r) {
        from[r] = first + std::min(i + r, rows - 1) * stride;
        prefetch(from[r], rows * stride);
      }
      load_lines<lanes>(X.is_float(), from, 0, count, square);
      PLUMBLINE_UNROLL
      for (V& row : square) row = pinned(mapped(row));
      transpose(square);
      PLUMBLINE_UNROLL
      for (Index c = 0; c < lanes; ++c) {
        if (c < count) weigh_rows(factors, rows, i, square[c]).store(to + c * height + i);
      }
    }
  }
}

/// Column first + j of `to` becomes factors * map(column j of X), for up to 256 rows. `factors` is
/// padded as a column is, or null for ones; a row whose factor is zero may hold anything. Meanwhile
/// the cache fetches the next rows.
inline void copy_columns(Isa isa, const DenseView& X, const Affine& map, const double* factors,
                         const Columns& to, Index first) {
  if (isa == Isa::portable || (X.row_stride() != 1 && X.col_stride() != 1)) {
    for (Index j = 0; j < X.cols(); ++j) {
      to.set(first + j, X.rows(), [&](Index i) {
        const double factor = Affine{factors}.scale_at(i);
        return factor > 0 ? factor * pinned(X(i, j) * map.scale_at(j) - map.shift_at(j)) : 0;
      });
    }
    return;
  }
  dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
    if constexpr (!std::is_same_v<decltype(set), Portable>) {
      if (X.row_stride() == 1) return copy_by_columns(set, X, map, factors, to.height, to[first]);
      copy_by_rows(set, X, map, factors, to.height, to[first]);
    }
  });
}

/// The lower triangle of the column-major G += Z'Z, for the first `G.rows` columns of Z. Entries
/// just above the diagonal may change too.
inline void add_column_products(Isa isa, const Columns& Z, const Strided<double>& G) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    using V = Vec<double, decltype(set)>;
    constexpr Index down = 4;
    constexpr Index across = 2;
    const Index n = G.rows;
    for (Index j = 0; j < n; j += across) {
      for (Index i = j; i < n; i += down) {
        Array<const double*, down + across> z;
        PLUMBLINE_UNROLL
        for (Index c = 0; c < down + across; ++c)
          z[c] = Z[std::min(c < down ? i + c : j + c - down, n - 1)];
        Array<V, down * across> sums;
        PLUMBLINE_UNROLL
        for (V& sum : sums) sum = V{};
        for (Index k = 0; k < Z.height; k += V::lanes) {
          Array<V, down + across> x;
          PLUMBLINE_UNROLL
          for (Index c = 0; c < down + across; ++c) x[c] = pinned(V::load(z[c] + k));
          PLUMBLINE_UNROLL
          for (Index c = 0; c < down * across; ++c)
            sums[c] = multiply_add(x[c % down], x[down + c / down], sums[c]);
        }
        PLUMBLINE_UNROLL
        for (Index c = 0; c < down * across; ++c) {
          const Index row = i + c % down;
          const Index col = j + c / down;
          if (row < n && col < n) G.data[col * G.col_stride + row] += sums[c].sum();
        }
      }
    }
  });
}

}  // namespace plumbline::detail
