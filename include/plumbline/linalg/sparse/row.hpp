#pragma once

#include "plumbline/core/view.hpp"

namespace plumbline::detail {

/// A row that knows its length.
struct Point : Row {
  double norm = 0;    ///< |x|^2, `unseen` included.
  double unseen = 0;  ///< The part of |x|^2 in entries that were left out.
  Index row = 0;      ///< Its number in the matrix that it came from.
};

/// x . dense
inline double dot(const Row& x, const double* dense) {
  double sum = 0;
  for (Index k = 0; k < x.size; ++k) sum += x.values[k] * dense[x.index(k)];
  return sum;
}

/// dense += factor x
inline void add_scaled(double factor, const Row& x, double* dense) {
  for (Index k = 0; k < x.size; ++k) dense[x.index(k)] += factor * x.values[k];
}

/// |a - b|^2 from the differences themselves, so that a common offset cancels exactly.
inline double squared_distance(const Row& a, const Row& b) {
  double sum = 0;
  for (Index i = 0, j = 0; i < a.size || j < b.size;) {
    const bool in_a = j == b.size || (i < a.size && a.index(i) <= b.index(j));
    const bool in_b = i == a.size || (j < b.size && b.index(j) <= a.index(i));
    const double difference = (in_a ? a.values[i++] : 0) - (in_b ? b.values[j++] : 0);
    sum += difference * difference;
  }
  return sum;
}

}  // namespace plumbline::detail
