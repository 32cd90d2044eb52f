#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "plumbline/inference/hypothesis.hpp"

namespace plumbline::detail::analysis {

/// P(F > f) for the F distribution: I_x(d2 / 2, d1 / 2) at x = d2 / (d2 + d1 f). For an
/// infinite d2, d1 F is chi-squared.
inline double f_tail(double f, double d1, double d2) {
  if (!is_finite(f)) return is_nan(f) ? f : 0;
  if (!is_finite(d2)) return Eigen::numext::igammac(d1 / 2, d1 * f / 2);
  // betainc subtracts log-gammas of size d2 log d2. Past 1e8 that loses more than the cap does.
  d2 = std::min(d2, 1e8);
  const double x = d2 / (d2 + d1 * f);
  // Near x = 1 the digits of f are in 1 - x. The tail is large there, so nothing cancels.
  if (f < 1) return 1 - Eigen::numext::betainc(d1 / 2, d2 / 2, d1 * f / (d2 + d1 * f));
  return Eigen::numext::betainc(d2 / 2, d1 / 2, x);
}

inline HypothesisTest f_test(double f, double d1, double d2) {
  return {is_finite(d2) ? f : d1 * f, d1, d2, f_tail(f, d1, d2)};
}

/// P(|T| > |t|) for Student's distribution, or with infinite freedom for the normal one.
inline double two_sided_t_tail(double t, double freedom) { return f_tail(t * t, 1, freedom); }

/// The t with P(|T| <= t) = level, for 0 < level < 1, by doubling and then bisection.
inline double t_critical_value(double level, double freedom) {
  const auto too_small = [&](double t) { return two_sided_t_tail(t, freedom) > 1 - level; };
  double low = 0;
  double high = 1;
  while (high < 1e150 && too_small(high)) {
    low = high;
    high *= 2;
  }
  for (int step = 0; step < 64; ++step) {
    const double middle = (low + high) / 2;
    (too_small(middle) ? low : high) = middle;
  }
  return high;
}

}  // namespace plumbline::detail::analysis
