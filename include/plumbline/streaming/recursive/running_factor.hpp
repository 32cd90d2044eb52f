#pragma once

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <type_traits>

#include "plumbline/core/numbers.hpp"
#include "plumbline/model/linear_model.hpp"

namespace plumbline::detail::streaming {

constexpr int plus(int size, int more) { return size == Eigen::Dynamic ? size : size + more; }
constexpr int triangle(int size) { return size == Eigen::Dynamic ? size : size * (size + 1) / 2; }

/// The triangular factor D^(1/2) U of the weighted rows [1, x, y] seen so far, with U of unit
/// diagonal. Column 0 is the constant and the last is y. So with a free intercept row 0 of U holds
/// the means, and the rows below it factor the centred columns; the last pivot is the residual sum
/// of squares.
///
/// A row with pivot 0 is *empty*: the data say nothing of its direction. Of all the coefficients
/// that satisfy the other rows, the solution is the nearest to `anchor`.
template <class Real, int Features>
struct RunningFactor {
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>);
  static_assert(Features > 0 || Features == Eigen::Dynamic);

  using Scalar = Real;
  using Row = Eigen::Matrix<Scalar, plus(Features, 2), 1>;
  using Triangle = Eigen::Matrix<Scalar, triangle(plus(Features, 2)), 1>;
  using Basis = Eigen::Matrix<Scalar, plus(Features, 1), plus(Features, 1), Eigen::ColMajor>;

  static constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();
  static constexpr Scalar tiny = std::numeric_limits<Scalar>::min();

  Intercept intercept = Intercept::free;
  Scalar weight = 0;  ///< Of all rows, after forgetting.
  Triangle high;      ///< U by rows, with D on its diagonal. Each entry is high + low, so that
  Triangle low;       ///< the ten millionth row still counts in `float`.
  Row mean_square;    ///< Of each column, not centred: the scale of its rounding errors.
  Row peak;           ///< Each pivot when it last grew; for an empty row, what it would be by now.
  Row dropped;        ///< The squares of each column's remainders that were taken for rounding.
  Row anchor;         ///< Laid out as a solution: b0, then b; the last entry is unused.
  Basis null_space;   ///< Its first `nullity` columns are orthonormal and span the open directions.
  Index nullity = 0;

  Index features() const noexcept { return peak.size() - 2; }
  Index y_column() const noexcept { return peak.size() - 1; }
  Index first_column() const noexcept { return intercept == Intercept::none ? 1 : 0; }
  /// The first coefficient that the ridge penalty and the minimum norm apply to.
  Index first_penalized() const noexcept { return intercept == Intercept::penalized ? 0 : 1; }

  /// Entry (k, j) of the triangle, for j >= k, is at start(k) + j.
  Index start(Index k) const noexcept { return k * (2 * y_column() + 1 - k) / 2; }
  Scalar operator()(Index k, Index j) const noexcept { return high.data()[start(k) + j]; }
  Scalar pivot(Index k) const noexcept { return (*this)(k, k); }

  /// The square of the relative size below which a remainder is taken for rounding error.
  Scalar noise_level() const noexcept {
    return 64 * static_cast<Scalar>(y_column()) * epsilon * epsilon;
  }

  static constexpr double bytes(Index features) noexcept {
    return 2 * to_double(sizeof(Scalar)) * (to_double(features) + 4) * (to_double(features) + 4);
  }

  /// No rows yet, and the penalty ridge |b|^2. Allocates only if `features` has changed.
  void reset(Index features, Intercept mode, Scalar ridge) {
    const Index columns = features + 2;
    intercept = mode;
    weight = 0;
    high.setZero(columns * (columns + 1) / 2);
    low.setZero(high.size());
    mean_square.setZero(columns);
    peak.setZero(columns);
    dropped.setZero(columns);
    anchor.setZero(columns);
    null_space.setZero(columns - 1, columns - 1);
    nullity = 0;
    for (Index k = first_penalized(); k < y_column(); ++k) {
      high[start(k) + k] = peak[k] = ridge;
      if (ridge == 0) null_space(k, nullity++) = 1;
    }
  }

  /// Moves the centre of the penalty from zero to `anchor`. Only before the first row.
  void centre_on_anchor() noexcept {
    for (Index k = first_column(); k < y_column(); ++k) {
      if (pivot(k) > 0) high[start(k) + y_column()] = anchor[k];
    }
  }

  /// Solves the rows above `end` of U b = target * (the y column) in place. The other entries of
  /// b, and those of empty rows, keep their values.
  void back_substitute(Scalar* b, Scalar target, Index end) const noexcept {
    for (Index k = end - 1; k >= first_column(); --k) {
      if (pivot(k) == 0) continue;
      const Scalar* const row = high.data() + start(k);
      Scalar sum = target * row[y_column()];
      for (Index j = y_column() - 1; j > k; --j) sum -= row[j] * b[j];
      b[k] = sum;
    }
  }

  /// The intercept, then the slopes. The projection only chooses the values of the empty rows, so
  /// its rounding cannot spoil the fit.
  void solve(Row& b) const noexcept {
    b = anchor;
    back_substitute(b.data(), 1, y_column());
    // The first round may cancel most of b, and the second removes what that rounding left.
    for (int round = 0; nullity > 0 && round < 2; ++round) {
      for (Index c = 0; c < nullity; ++c) {
        Scalar excess = 0;
        for (Index j = 0; j < y_column(); ++j) excess += null_space(j, c) * (b[j] - anchor[j]);
        for (Index j = 0; j < y_column(); ++j) b[j] -= excess * null_space(j, c);
      }
      back_substitute(b.data(), 1, y_column());
    }
  }

  /// Row k has just been filled: rotates its direction into the last basis vector, and drops that.
  void close_direction(Index k) noexcept {
    const auto overlap = [&](Index c) {
      Scalar sum = null_space(k, c);
      for (Index j = k + 1; j < y_column(); ++j) sum += (*this)(k, j) * null_space(j, c);
      return sum;
    };
    Scalar carried = overlap(0);
    for (Index c = 1; c < nullity; ++c) {
      const Scalar next = overlap(c);
      const Scalar length = std::hypot(carried, next);
      if (length == 0) continue;
      const Scalar cosine = next / length;
      const Scalar sine = carried / length;
      for (Index j = 0; j < y_column(); ++j) {
        const Scalar left = null_space(j, c - 1);
        null_space(j, c - 1) = cosine * left - sine * null_space(j, c);
        null_space(j, c) = sine * left + cosine * null_space(j, c);
      }
      carried = length;
    }
    --nullity;
  }

  /// Empties row k, and anchors its direction where the solution now is.
  void open_direction(Index k, Row& scratch) noexcept {
    solve(scratch);
    anchor = scratch;
    for (Index j = k; j <= y_column(); ++j) high[start(k) + j] = low[start(k) + j] = 0;
    extend_null_space(k);
  }

  void find_null_space() noexcept {
    nullity = 0;
    for (Index k = first_penalized(); k < y_column(); ++k) {
      if (pivot(k) == 0) extend_null_space(k);
    }
  }

  /// Under forgetting, what is no longer fed decays into the subnormal numbers and stays there,
  /// where many processors are a hundred times slower.
  void flush_subnormals() noexcept {
    const auto flush = [](Scalar& value) { value = std::abs(value) < tiny ? 0 : value; };
    for (Index k = 0; k <= y_column(); ++k) {
      for (Row* row : {&mean_square, &peak, &dropped}) flush((*row)[k]);
      for (Index j = k; j <= y_column(); ++j) {
        flush(low[start(k) + j]);
        if (j > k || k == y_column()) flush(high[start(k) + j]);
      }
    }
  }

 private:
  void extend_null_space(Index k) noexcept {
    Scalar* const direction = &null_space(0, nullity);
    for (Index j = 0; j < y_column(); ++j) direction[j] = j == k ? 1 : 0;
    back_substitute(direction, 0, k);
    if (first_penalized() > 0) direction[0] = 0;
    orthonormalize(direction);
    orthonormalize(direction);  // Twice is enough (Kahan and Parlett).
    ++nullity;
  }

  void orthonormalize(Scalar* direction) const noexcept {
    for (Index c = 0; c < nullity; ++c) {
      Scalar overlap = 0;
      for (Index j = 0; j < y_column(); ++j) overlap += null_space(j, c) * direction[j];
      for (Index j = 0; j < y_column(); ++j) direction[j] -= overlap * null_space(j, c);
    }
    Scalar length = tiny;
    for (Index j = 0; j < y_column(); ++j) length = std::hypot(length, direction[j]);
    for (Index j = 0; j < y_column(); ++j) direction[j] /= length;
  }
};

}  // namespace plumbline::detail::streaming
