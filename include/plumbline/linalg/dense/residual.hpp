#pragma once

#include <algorithm>
#include <cmath>

#include "plumbline/core/view.hpp"
#include "plumbline/linalg/dense/panel.hpp"
#include "plumbline/simd/double_double.hpp"
#include "plumbline/simd/lanes.hpp"

namespace plumbline::detail {

/// The most rows that `add_normal_residual` takes at a time.
inline constexpr Index residual_rows = 256;

/// Running sums in double-double, each spread over the lanes of a register until it is read.
struct LaneSums {
  double* data = nullptr;
  Index lanes = 1;

  static LaneSums zeros(Index lanes, Index count, Buffer<double>& memory) {
    double* const data = memory.reserve(2 * count * lanes);
    std::fill_n(data, 2 * count * lanes, 0.0);
    return {data, lanes};
  }

  LaneSums from(Index j) const { return {data + 2 * j * lanes, lanes}; }

  DoubleDouble total(Index j) const {
    const double* const high = data + 2 * j * lanes;
    DoubleDouble sum{};
    for (Index lane = 0; lane < lanes; ++lane) {
      const DoubleDouble next = exact_sum(sum.high, high[lane]);
      sum = {next.high, sum.low + (next.low + high[lanes + lane])};
    }
    return exact_sum(sum.high, sum.low);
  }

  template <class V>
  PLUMBLINE_INLINE void add(Index j, const Extended<V>& term) const {
    double* const high = data + 2 * j * V::lanes;
    const Extended<V> sum = exact_sum(V::load(high), term.high);
    sum.high.store(high);
    (V::load(high + V::lanes) + (sum.low + term.low)).store(high + V::lanes);
  }
};

/// Rows in whole strips, one to a lane: the items of a panel, or a column-major matrix in place.
struct Strips {
  const double* data;
  Index rows;
  Index cols;
  Index strip_stride;
  Index col_stride;

  static Strips of(const Panel<double>& panel, Index cols) {
    return {panel.data, round_up(panel.items, panel.lanes), cols, panel.strip_stride, panel.lanes};
  }
};

/// How a pass sums its products with X: in 1, 5 or 10 operations each.
enum class Summing { plain, anchored, exact };

/// The residual r = y - [X diag(scale), 1] b of a run of rows, with weights W.
struct Residual {
  const double* scale;
  const DoubleDouble* b;
  Summing summing;  ///< Unless it is exact, the scales must be within 1e100 of 1.
  /// For anchored sums: the weighted length of each scaled column, or more.
  const double* lengths;
  const double* weights;
  const double* y;
  double y_scale;
  double* r;  ///< Receives it. It may be `y`.
};

/// How much more a pass may round than an exact one. A plain sum of k terms is off by k epsilon
/// / 2. An anchored one is off by k^2 epsilon^2 of its anchor, which serves every row and so is too
/// large by the root of their number.
inline double loss_of(Summing summing, Index rows, Index cols) {
  if (summing == Summing::anchored) return std::sqrt(to_double(rows)) * to_double(12 * cols + 512);
  return summing == Summing::plain ? 17 / epsilon : 1;
}

/// 1 / sqrt(x) to within 4%, by halving the exponent. It is finite at 0.
template <class V>
PLUMBLINE_INLINE V rough_inverse_root(const V& x) {
  return with_bits(x,
                   [](auto& bits) PLUMBLINE_INLINED { bits = 0x5fe6eb50c7b537a9 - (bits >> 1U); });
}

template <class V>
PLUMBLINE_INLINE V magnitude(const V& x) {
  return with_bits(x, [](auto& bits) PLUMBLINE_INLINED { bits &= ~std::uint64_t{0} >> 1U; });
}

/// The two sweeps of `add_normal_residual`. Both go a few columns at a time, so that the first does
/// its arithmetic while X arrives from memory. A last group is filled up with its last column.
template <class Set, Summing How>
class ResidualSweeps {
 public:
  PLUMBLINE_INLINE ResidualSweeps(const Strips& X, const Residual& of)
      : X_(X), of_(of), strips_(X.rows / V::lanes), ahead_(together * (strips_ < 32 ? 2 : 1)) {}

  PLUMBLINE_INLINE void add_to(const LaneSums& sums) {
    start();
    for (Index j = 0; j < X_.cols; j += together) subtract_columns(j);
    for (Index s = 0; s < strips_; ++s) finish(s);

    Extended<V> total{};
    V squares{};
    for (Index s = 0; s < strips_; ++s) {
      const Extended<V> sum = exact_sum(total.high, high_[s]);
      total = {sum.high, total.low + (sum.low + low_[s])};
      squares = multiply_add(high_[s], V::load(of_.r + s * V::lanes), squares);
    }
    sums.add(X_.cols, total);
    sums.add(X_.cols + 1, Extended<V>{squares});

    // Backwards, since the last columns are the likeliest to be in the cache.
    const double length = is_anchored ? std::sqrt(squares.sum()) : 0;
    for (Index j = round_up(X_.cols, together) - together; j >= 0; j -= together) {
      multiply_columns(j, length, sums);
    }
  }

 private:
  using V = Vec<double, Set>;
  static constexpr bool is_anchored = How == Summing::anchored;
  static constexpr bool is_exact = How == Summing::exact;
  static constexpr Index together = !is_exact ? 4 : Set::has_fma ? 2 : 1;

  PLUMBLINE_INLINE V weight(Index s) const { return V::load(of_.weights + s * V::lanes); }
  PLUMBLINE_INLINE Index column(Index j) const { return std::min(j, X_.cols - 1); }

  /// sum += x y. Only exact sums scale x here.
  static PLUMBLINE_INLINE void add(Extended<V>& sum, const double* x, double scale,
                                   const Extended<V>& y) {
    if constexpr (How == Summing::plain) {
      sum.low = multiply_add(V::load(x), y.high, sum.low);
    } else if constexpr (is_anchored) {
      accumulate_anchored(sum, V::load(x), y);
    } else {
      accumulate(sum, pinned(scale * V::load(x)), y);
    }
  }

  /// r = y - intercept, and an anchor if any, which waits in the output. No entry of a column
  /// exceeds its length over the root of the row's weight.
  PLUMBLINE_INLINE void start() {
    const Extended<V> intercept{V::all(-of_.b[X_.cols].high), V::all(-of_.b[X_.cols].low)};
    const V level = V::all(4.2 * std::abs(of_.b[X_.cols].high));
    double reach = 0;
    for (Index j = 0; is_anchored && j < X_.cols; ++j)
      reach += 4.2 * std::abs(of_.b[j].high) * of_.lengths[j];
    for (Index s = 0; s < strips_; ++s) {
      const V y = pinned(of_.y_scale * V::load(of_.y + s * V::lanes));
      if constexpr (is_anchored) {
        const V anchor = pinned(multiply_add(V::all(reach), rough_inverse_root(weight(s)),
                                             multiply_add(V::all(4.2), magnitude(y), level)));
        anchor.store(of_.r + s * V::lanes);
        const Extended<V> first = ordered_sum(anchor, y);
        const Extended<V> second = ordered_sum(first.high, intercept.high);
        high_[s] = second.high;
        low_[s] = first.low + (second.low + intercept.low);
      } else {
        const Extended<V> r = exact_sum(y, intercept.high);
        high_[s] = r.high;
        low_[s] = r.low + intercept.low;
      }
    }
  }

  /// Writes r, and leaves W r.
  PLUMBLINE_INLINE void finish(Index s) {
    double* const to = of_.r + s * V::lanes;
    const Extended<V> r = is_anchored ? ordered_sum(pinned(high_[s] - V::load(to)), low_[s])
                                      : exact_sum(high_[s], low_[s]);
    const Extended<V> weighted = exact_product(weight(s), r.high);
    high_[s] = weighted.high;
    low_[s] = multiply_add(weight(s), r.low, weighted.low);
    r.high.store(to);
  }

  PLUMBLINE_INLINE void subtract_columns(Index first) {
    Array<const double*, together> x;
    Array<double, together> scale;
    Array<Extended<V>, together> slope;
    PLUMBLINE_UNROLL
    for (Index c = 0; c < together; ++c) {
      const Index j = column(first + c);
      x[c] = X_.data + j * X_.col_stride;
      scale[c] = of_.scale[j];
      const double factor = j < first + c ? 0 : is_exact ? -1 : -scale[c];
      slope[c] = {V::all(factor * of_.b[j].high), V::all(factor * of_.b[j].low)};
    }
    // The cache fetches the next columns, or the first ones of the next run.
    const Index next = first + ahead_ < X_.cols ? ahead_ * X_.col_stride
                                                : strips_ * X_.strip_stride - first * X_.col_stride;
    const Index stride = X_.strip_stride;
    for (Index s = 0, strips = strips_; s < strips; ++s) {
      Extended<V> sum{high_[s], low_[s]};
      PLUMBLINE_UNROLL
      for (Index c = 0; c < together; ++c) {
        prefetch(x[c] + s * stride, next);
        add(sum, x[c] + s * stride, scale[c], slope[c]);
      }
      if (How != Summing::plain) high_[s] = sum.high;
      low_[s] = sum.low;
    }
  }

  /// By Cauchy and Schwarz, a column's sum is at most its length times the `length` of r.
  PLUMBLINE_INLINE void multiply_columns(Index first, double length, const LaneSums& sums) const {
    Array<const double*, together> x;
    Array<double, together> scale;
    Array<double, together> anchor;
    Array<Extended<V>, together> sum;
    PLUMBLINE_UNROLL
    for (Index c = 0; c < together; ++c) {
      const Index j = column(first + c);
      x[c] = X_.data + j * X_.col_stride;
      scale[c] = of_.scale[j];
      anchor[c] = is_anchored ? pinned(4.2 * length * of_.lengths[j] / scale[c]) : 0;
      sum[c] = {V::all(anchor[c]), V{}};
    }
    const Index next = first >= ahead_ ? -ahead_ * X_.col_stride : 0;
    const Index stride = X_.strip_stride;
    for (Index s = 0, strips = strips_; s < strips; ++s) {
      const Extended<V> r{high_[s], low_[s]};
      PLUMBLINE_UNROLL
      for (Index c = 0; c < together; ++c) {
        prefetch(x[c] + s * stride, next);
        add(sum[c], x[c] + s * stride, scale[c], r);
      }
    }
    PLUMBLINE_UNROLL
    for (Index c = 0; c < together; ++c) {
      if (!is_exact)
        sum[c] = {scale[c] * pinned(sum[c].high - V::all(anchor[c])), scale[c] * sum[c].low};
      if (How == Summing::plain) sum[c] = {sum[c].low, V{}};
      if (first + c < X_.cols) sums.add(first + c, sum[c]);
    }
  }

  Strips X_;
  Residual of_;
  Index strips_;
  Index ahead_;                              ///< Columns that are on their way from memory.
  Array<V, residual_rows / V::lanes> high_;  ///< Of the residual; after the first sweep, of W r.
  Array<V, residual_rows / V::lanes> low_;
};

/// With A = [X diag(scale), 1]: finds r, and adds A' W r to the sums, then r' W r to one more.
inline void add_normal_residual(Isa isa, const Strips& X, const Residual& of,
                                const LaneSums& sums) {
  dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
    using Set = decltype(set);
    if (of.summing == Summing::plain)
      return ResidualSweeps<Set, Summing::plain>(X, of).add_to(sums);
    if constexpr (Set::has_fma) {
      if (of.summing == Summing::anchored)
        return ResidualSweeps<Set, Summing::anchored>(X, of).add_to(sums);
    }
    ResidualSweeps<Set, Summing::exact>(X, of).add_to(sums);
  });
}

}  // namespace plumbline::detail
