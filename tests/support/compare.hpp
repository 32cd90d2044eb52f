// Distances between results. Each is the largest double if the shapes differ or a value is not
// finite, so that `CHECK(distance < tolerance)` then fails, under -ffast-math too.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace support {

/// The largest of error(actual_ij, expected_ij).
template <typename Error>
double worst(const Eigen::MatrixXd& actual, const Eigen::MatrixXd& expected, const Error& error) {
  constexpr double failure = std::numeric_limits<double>::max();
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) return failure;
  const auto finite = [](double x) {
    return (std::bit_cast<std::uint64_t>(x) >> 52 & 0x7ff) != 0x7ff;
  };
  double largest = 0;
  for (Eigen::Index i = 0; i < actual.size(); ++i) {
    if (!finite(actual(i)) || !finite(expected(i))) return failure;
    largest = std::max(largest, error(actual(i), expected(i)));
  }
  return largest;
}

inline double max_abs_error(const Eigen::MatrixXd& actual, const Eigen::MatrixXd& expected) {
  return worst(actual, expected, [](double a, double e) { return std::abs(a - e); });
}

/// Entry by entry; absolute where the expected value is zero.
inline double max_rel_error(const Eigen::MatrixXd& actual, const Eigen::MatrixXd& expected) {
  return worst(actual, expected,
               [](double a, double e) { return std::abs(a - e) / (e == 0 ? 1 : std::abs(e)); });
}

/// NIST's log relative error of the worst entry, capped at 15.
inline double correct_digits(const Eigen::MatrixXd& actual, const Eigen::MatrixXd& expected) {
  return -std::log10(std::max(max_rel_error(actual, expected), 1e-15));
}

}  // namespace support
