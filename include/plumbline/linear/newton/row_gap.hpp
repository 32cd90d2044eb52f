#pragma once

#include <algorithm>
#include <cmath>

#include "plumbline/linear/newton/dual_point.hpp"

// The rows' part of the duality gap, at the slopes  scale (own + change).

namespace plumbline::detail::linear {

/// Where |f'''| <= f'', as in the logistic, Tweedie and multinomial losses, slopes that differ from
/// a row's own by e, with |e| <= f'', have a gap of at most e^2 / f''. And by convexity, scaling
/// the slopes adds at most (1 - scale) of the loss.
inline double exponential_row_gap(const Problem& problem, const Point& point, const DualPoint& dual,
                                  double scale) {
  const Index m = problem.rows();
  const Index K = problem.outputs();
  const bool is_changed = dual.step.size() > 0;
  if (!is_changed && scale == 1) return 0;
  enum { gap, scaled_by_convexity, unproven };
  Array<double, 3> sums{};
  for (Index i = 0; i < m; ++i) {
    const auto bound = [&](double s) {
      double sum = 0;
      for (Index a = i; a < m * K; a += m) {
        const double e = (is_changed ? s * dual.change[a] : 0) - (1 - s) * point.slopes[a];
        if (!(std::abs(e) <= point.curvatures[a])) return -1.0;
        if (e != 0) sum += e / point.curvatures[a] * e;
      }
      return sum;
    };
    double own = bound(scale);
    if (own < 0) {
      sums[scaled_by_convexity] = 1;
      own = bound(1);
    }
    own < 0 ? sums[unproven] = 1 : sums[gap] += own;
  }
  problem.reduction().sum(sums, 3);
  if (sums[unproven] > 0) return unbounded;
  return sums[gap] + (sums[scaled_by_convexity] > 0 ? (1 - scale) * point.loss : 0);
}

/// Up to delta, slopes that differ by e have a gap of e^2 / 2. Scaling an outlier's slope also
/// gives up that part of its linear loss.
inline double row_gap(const Problem& problem, const Point& point, const DualPoint& dual,
                      double scale) {
  const Targets& targets = problem.targets();
  if (!targets.is_piecewise_quadratic()) return exponential_row_gap(problem, point, dual, scale);
  const bool has_outliers = targets.loss.kind() == Loss::Kind::huber;
  return std::pow(dual.length + (1 - scale) * std::sqrt(point.squares), 2) / 2 +
         (has_outliers ? (1 - scale) * std::max(0.0, point.loss - point.squares / 2) : 0);
}

}  // namespace plumbline::detail::linear
