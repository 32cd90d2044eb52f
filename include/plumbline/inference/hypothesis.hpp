#pragma once

#include <cmath>
#include <limits>
#include <ostream>
#include <string>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/text.hpp"

namespace plumbline {
namespace detail::analysis {

/// A statistic that the data do not define.
inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// a / b, where b may be 0.
inline double quotient(double a, double b) {
  if (b != 0) return a / b;
  return a == 0 ? undefined : std::copysign(infinity, a);
}

inline std::string statistic_text(double value, int digits) {
  return is_nan(value) ? "-" : rounded(value, digits);
}

}  // namespace detail::analysis

/// An F test, or a chi-squared test where the denominator has infinite degrees of freedom. If the
/// data cannot decide it, the statistic and the p value are NaN.
struct HypothesisTest {
  double statistic = 0;
  double degrees_of_freedom = 0;
  double denominator_degrees_of_freedom = 0;
  double p_value = 0;

  bool is_chi_squared() const { return !detail::is_finite(denominator_degrees_of_freedom); }
};

inline std::ostream& operator<<(std::ostream& out, const HypothesisTest& test) {
  using detail::analysis::statistic_text;
  const std::string denominator =
      test.is_chi_squared() ? ""
                            : " and " + statistic_text(test.denominator_degrees_of_freedom, 15);
  return out << detail::text(
             test.is_chi_squared() ? "chi-squared = " : "F = ", statistic_text(test.statistic, 5),
             " on ", test.degrees_of_freedom, denominator,
             " degrees of freedom, p = ", statistic_text(test.p_value, 3));
}

/// The regression of an endogenous column on the instruments and the exogenous columns.
struct FirstStage {
  Index column = 0;
  /// That the instruments add nothing, under the fit's covariance.
  HypothesisTest test;
};

}  // namespace plumbline
