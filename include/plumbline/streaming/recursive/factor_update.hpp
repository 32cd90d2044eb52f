#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "plumbline/simd/baseline.hpp"
#include "plumbline/streaming/recursive/running_factor.hpp"

// One row into or out of a RunningFactor, by Givens rotations without square roots (Gentleman
// 1973). For each row k of the factor, with r the remainder of the new row and w its weight:
//
//   d' = d + w r_k^2      r <- r - r_k U_k      U_k <- U_k + (w r_k / d') r      w <- w d / d'
//
// What remains of y at the end is the prediction error before the update.

namespace plumbline::detail::streaming {

/// high + low += term (Kahan): `low` keeps what `high` is too coarse to take.
template <class V>
inline void add_compensated(V& high, V& low, V term) noexcept {
  const V before = high;
  const V step = as_rounded(term + low);
  const V after = as_rounded(before + step);
  high = after;
  low = step - as_rounded(after - before);
}

/// r - lead (high + low), which is exact to the size of the result when lead is 1.
template <class V, class Scalar>
inline V eliminated(V r, Scalar lead, V high, V low) noexcept {
  return as_rounded(r - lead * high) - lead * low;
}

/// With u = high + low: r -= lead u, then u += sine r, on entries first .. end - 1.
template <class Scalar>
inline void eliminate_and_update(Scalar* r, Scalar* high, Scalar* low, Index first, Index end,
                                 Scalar lead, Scalar sine) noexcept {
  using V = BaselineLanes<Scalar>;
  constexpr auto lanes = static_cast<Index>(sizeof(V) / sizeof(*r));
  const auto step = [=](auto lane_type, Index j) {
    decltype(lane_type) x, h, l;
    std::memcpy(&x, r + j, sizeof x);
    std::memcpy(&h, high + j, sizeof x);
    std::memcpy(&l, low + j, sizeof x);
    x = eliminated(x, lead, h, l);
    add_compensated(h, l, sine * x);
    std::memcpy(r + j, &x, sizeof x);
    std::memcpy(high + j, &h, sizeof x);
    std::memcpy(low + j, &l, sizeof x);
  };
  // Odd entries go first, so that each call loads r in the pieces that the last one stored.
  Index j = first;
  for (; (end - j) % lanes != 0; ++j) step(Scalar{}, j);
  for (; j < end; j += lanes) step(V{}, j);
}

/// The factor by which old rows fade at each step, and 1 minus it, rounded apart: `float` cannot
/// tell 0.99999999 from 1.
template <class Scalar>
struct Forgetting {
  Scalar keep = 1;
  Scalar lose = 0;
};

/// The row on its way through the factor. Scratch memory: it carries nothing between updates.
template <class Factor>
class FactorUpdate {
 public:
  using Scalar = typename Factor::Scalar;
  using Row = typename Factor::Row;

  void resize(Index features) {
    row_.setZero(features + 2);
    scale_.setZero(features + 2);
  }

  /// [1, x, y]. The caller fills it before each `add` or `remove`, which use it up.
  Row& row() noexcept { return row_; }

  /// Whether the factor's sums of squares have room for the row. NaN has none.
  bool fits(const Factor& factor, Scalar weight) const noexcept {
    Scalar squares = 0;
    for (Index j = 0; j < row_.size(); ++j) squares += row_[j] * row_[j] + factor.mean_square[j];
    return is_finite(16 * (1 + factor.weight + weight) * squares);
  }

  /// y minus the factor's prediction for x.
  Scalar prediction_error(const Factor& factor) noexcept {
    factor.solve(scale_);
    Scalar error = row_[factor.y_column()];
    for (Index j = factor.y_column() - 1; j >= 0; --j) error -= row_[j] * scale_[j];
    return error;
  }

  /// Adds the row with a positive weight, and returns its prediction error.
  Scalar add(Factor& factor, Scalar weight, Forgetting<Scalar> forgetting = {}) noexcept {
    const Index last = factor.y_column();
    const bool is_determined = factor.nullity == 0 && factor.weight > 0;
    const Scalar error_if_open = is_determined ? 0 : prediction_error(factor);
    update_scales(factor, weight, forgetting.keep);

    bool has_faded = false;
    has_turned_ = false;
    Scalar w = weight;
    for (Index k = factor.first_column(); k < last; ++k) {
      const Scalar gain = w * row_[k] * row_[k];
      if (is_informative(factor, k, gain, weight)) {
        w = rotate(factor, k, w, forgetting);
      } else {
        factor.dropped[k] += gain;
        has_faded |= pass(factor, k, forgetting);
      }
    }
    const Scalar error = is_determined ? row_[last] : error_if_open;
    grow_pivot(factor, last, w * row_[last] * row_[last], forgetting);
    if (has_turned_ && factor.nullity > 0) factor.find_null_space();
    if (has_faded) open_faded_rows(factor);
    return error;
  }

  /// Takes out a row that was added with this weight. Errors grow by 1 / (1 - leverage); if that
  /// exceeds `most_growth` it gives up, returns false and leaves the factor unusable.
  bool remove(Factor& factor, Scalar weight, Scalar most_growth) noexcept {
    const Index last = factor.y_column();
    Scalar w = -weight;
    for (Index k = factor.first_column(); k < last; ++k) {
      const Scalar pivot = factor.pivot(k);
      if (pivot == 0) continue;
      if (most_growth * (pivot + w * row_[k] * row_[k]) < pivot * (-w / weight)) return false;
      w = rotate(factor, k, w, {});
    }
    grow_pivot(factor, last, std::max(w * row_[last] * row_[last], -factor.pivot(last)), {});
    return true;
  }

 private:
  void update_scales(Factor& factor, Scalar weight, Scalar keep) noexcept {
    factor.weight = keep * factor.weight + weight;
    const Scalar fraction = weight / factor.weight;
    for (Index j = 0; j < row_.size(); ++j) {
      const Scalar square = row_[j] * row_[j];
      factor.mean_square[j] += fraction * (square - factor.mean_square[j]);
      scale_[j] = factor.mean_square[j] + square;
      factor.dropped[j] *= keep;
    }
  }

  /// A row of the factor that is empty, fading or itself no more than rounding error would divide
  /// by nearly nothing. It takes only a remainder that stands out from the rounding of the terms
  /// that were subtracted to make it. An empty row must also be offered more than it would still
  /// hold had it been left to fade, or the last trace of the old data would fill it again.
  bool is_informative(const Factor& factor, Index k, Scalar gain, Scalar weight) const noexcept {
    const Scalar pivot = factor.pivot(k);
    const Scalar noise = factor.noise_level();
    if (4 * pivot > factor.peak[k] && pivot > noise * factor.weight * scale_[k]) return true;
    if (gain < Factor::tiny) return false;
    if (pivot == 0 && gain * (factor.weight / weight) < factor.peak[k]) return false;
    Scalar terms = scale_[k];
    for (Index i = factor.first_column(); i < k; ++i) {
      terms += scale_[i] * factor(i, k) * factor(i, k);
    }
    return gain > noise * weight * terms;
  }

  static void grow_pivot(Factor& factor, Index k, Scalar gain,
                         Forgetting<Scalar> forgetting) noexcept {
    Scalar& high = factor.high[factor.start(k) + k];
    Scalar& low = factor.low[factor.start(k) + k];
    const Scalar before = high;
    if (forgetting.keep < forgetting.lose) {
      high = forgetting.keep * high + gain;
    } else {
      add_compensated(high, low, gain - forgetting.lose * high);
    }
    // Without a branch: under forgetting, a pivot grows as often as not.
    const std::array<Scalar, 2> peaks{factor.peak[k], high};
    factor.peak[k] = peaks[high > before ? 1 : 0];
  }

  /// Rotates the remainder into row k, and returns the weight left to it.
  Scalar rotate(Factor& factor, Index k, Scalar w, Forgetting<Scalar> forgetting) noexcept {
    const Scalar before = factor.pivot(k);
    const Scalar lead = row_[k];
    const Scalar gain = w * lead * lead;
    const Scalar kept = forgetting.keep * before;
    const Scalar pivot = kept + gain;
    const Scalar cosine = kept / pivot;
    grow_pivot(factor, k, gain, forgetting);
    if (gain <= kept) {
      eliminate_and_update(row_.data(), factor.high.data() + factor.start(k),
                           factor.low.data() + factor.start(k), k + 1, row_.size(), lead,
                           w * lead / pivot);
    } else {
      replace_row(factor, k, cosine, before, gain);
    }
    return w * cosine;
  }

  /// The rotation for a new row that outweighs the old ones: it starts from the new row, or the
  /// update would cancel.
  PLUMBLINE_NOINLINE void replace_row(Factor& factor, Index k, Scalar cosine, Scalar old_pivot,
                                      Scalar gain) noexcept {
    Scalar* const high = factor.high.data() + factor.start(k);
    Scalar* const low = factor.low.data() + factor.start(k);
    const Scalar lead = row_[k];
    for (Index j = k + 1; j < row_.size(); ++j) {
      const Scalar ratio = row_[j] / lead;
      row_[j] = eliminated(row_[j], lead, high[j], low[j]);
      high[j] = ratio;
      low[j] = 0;
      add_compensated(high[j], low[j], -cosine / lead * row_[j]);
    }
    if (old_pivot == 0 && k >= factor.first_penalized()) factor.close_direction(k);
    // A row that the sample all but replaces leaves it too little weight to fill an empty one, and
    // the null space turns instead.
    has_turned_ |= old_pivot > 0 && gain > 256 * old_pivot;
  }

  /// Takes the remainder past row k, which only ages. Returns whether it has aged to nothing.
  bool pass(Factor& factor, Index k, Forgetting<Scalar> forgetting) noexcept {
    const Scalar pivot = factor.pivot(k);
    if (pivot == 0) {
      factor.peak[k] *= forgetting.keep;
      return false;
    }
    for (Index j = k + 1; j <= factor.y_column(); ++j) row_[j] -= row_[k] * factor(k, j);
    const Scalar floor = std::max(Factor::epsilon * factor.peak[k], Factor::tiny);
    if (forgetting.keep * pivot >= floor || k < factor.first_penalized()) {
      grow_pivot(factor, k, 0, forgetting);
      return false;
    }
    factor.peak[k] = -1;  // A mark for open_faded_rows.
    return true;
  }

  void open_faded_rows(Factor& factor) noexcept {
    for (Index k = factor.first_penalized(); k < factor.y_column(); ++k) {
      if (factor.peak[k] >= 0) continue;
      factor.peak[k] = factor.pivot(k);
      factor.open_direction(k, scale_);
    }
  }

  Row row_;
  Row scale_;  ///< The square of the size of each column, this row included.
  bool has_turned_ = false;
};

}  // namespace plumbline::detail::streaming
