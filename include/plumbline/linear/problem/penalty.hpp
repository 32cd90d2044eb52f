#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace plumbline::detail::linear {

/// Stands for an infinite bound, which -ffast-math would not respect.
inline constexpr double unbounded = std::numeric_limits<double>::max();

struct Interval {
  double low = -unbounded;
  double high = unbounded;

  double clamp(double x) const { return std::min(std::max(x, low), high); }
  bool is_finite() const { return low > -unbounded && high < unbounded; }
  bool is_whole_line() const { return low == -unbounded && high == unbounded; }
};

/// The multiples of the two penalties.
struct Strength {
  double ridge = 0;
  double lasso = 0;

  bool has_the_terms_of(const Strength& other) const {
    return (ridge > 0) == (other.ridge > 0) && (lasso > 0) == (other.lasso > 0);
  }
};

/// What one coefficient costs:  h(b) = ridge b^2 / 2 + lasso |b|,  within the bounds. Its kinks are
/// the bounds, and 0 under a lasso. At the optimum the `pull` of the losses on it, which is minus
/// their derivative, is a slope of h.
struct ColumnPenalty {
  double ridge = 0;
  double lasso = 0;
  Interval bounds{};

  bool is_zero() const { return ridge == 0 && lasso == 0; }
  bool has_kinks() const { return lasso > 0 || !bounds.is_whole_line(); }
  bool is_kink(double b) const {
    return b <= bounds.low || b >= bounds.high || (lasso > 0 && b == 0);
  }

  /// The stretch between the kinks on either side of b.
  Interval piece(double b) const {
    if (lasso == 0) return bounds;
    return b > 0 ? Interval{std::max(bounds.low, 0.0), bounds.high}
                 : Interval{bounds.low, std::min(bounds.high, 0.0)};
  }

  /// How far `pull` is past the slopes of h at b, with the sign of the way that b should move.
  double violation(double b, double pull) const {
    pull -= ridge * b;
    const double up = pull - (b >= 0 ? lasso : -lasso);
    const double down = pull - (b > 0 ? lasso : -lasso);
    if (up > 0) return b < bounds.high ? up : 0;
    return down < 0 && b > bounds.low ? down : 0;
  }

  /// The proximal step: the b that minimises  h(b) + curvature b^2 / 2 - pull b.
  double minimizer(double pull, double curvature) const {
    const double excess = pull - std::clamp(pull, -lasso, lasso);
    if (excess == 0) return bounds.clamp(0);
    if (ridge + curvature == 0) return excess > 0 ? bounds.high : bounds.low;
    return bounds.clamp(excess / (ridge + curvature));
  }

  /// The pulls at which the conjugate h* is finite.
  Interval bearable() const {
    return {ridge == 0 && bounds.low == -unbounded ? -lasso : -unbounded,
            ridge == 0 && bounds.high == unbounded ? lasso : unbounded};
  }

  /// h(b) + h*(pull) - pull b, for a bearable pull. It is 0 only where the pull is a slope of h.
  double gap(double b, double pull) const {
    const double best = minimizer(pull, 0);
    return std::max(
        0.0, (b - best) * (ridge * (b + best) / 2 - pull) + lasso * (std::abs(b) - std::abs(best)));
  }
};

}  // namespace plumbline::detail::linear
