#pragma once

#include <algorithm>
#include <cmath>

#include "plumbline/compute/cholesky.hpp"

namespace plumbline::detail {

/// The factor L L' of a matrix that gains and loses rows, at O(size^2) for each change.
class ChangingCholesky {
 public:
  /// Starts again, and returns the matrix for the caller to fill and then `factor`.
  Strided<double> reset(Index size, Index capacity) {
    const Index stride = round_up(capacity, 16) + 8;  // Columns fall into different cache sets.
    L_ = {memory_.reserve(stride * capacity), size, size, 1, stride};
    return L_;
  }

  bool factor(const Engine& engine) { return cholesky(engine, L_); }

  void solve(Isa isa, double* x) const { cholesky_solve(isa, view(), x); }

  /// Adds a last row. `row` holds its entries before the diagonal, and is overwritten. A pivot
  /// below `least_pivot`, which only rounding can cause, is raised to it.
  void append(Isa isa, double* row, double diagonal, double least_pivot) {
    apply_lower(isa, Apply::inverse, view(), row);
    const Index last = L_.rows;
    L_.rows = L_.cols = last + 1;
    for (Index j = 0; j < last; ++j) {
      L_(last, j) = row[j];
      diagonal -= row[j] * row[j];
    }
    L_(last, last) = std::sqrt(std::max(diagonal, least_pivot));
  }

  /// Without row k each later row has one entry above the diagonal, which a rotation removes.
  void remove(Isa isa, Index k) {
    const Index size = L_.rows - 1;
    for (Index j = 0; j <= k; ++j) std::copy_n(&L_(k, j) + 1, size - k, &L_(k, j));
    dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
      for (Index j = k; j < size; ++j) rotate_up(set, &L_(j, j), &L_(j, j + 1), size - j);
    });
    L_.rows = L_.cols = size;
  }

 private:
  Strided<const double> view() const { return {L_.data, L_.rows, L_.cols, 1, L_.col_stride}; }

  /// Rotates left[i] with right[i + 1] so that the first of the latter vanishes, and stores that
  /// column one place higher.
  template <class Set>
  static PLUMBLINE_INLINE void rotate_up(Set /*set*/, double* left, double* right, Index size) {
    using V = Vec<double, Set>;
    const double radius = std::sqrt(left[0] * left[0] + right[1] * right[1]);
    const double c = left[0] / radius;
    const double s = right[1] / radius;
    Index i = 0;
    for (; i + V::lanes <= size; i += V::lanes) {
      const V a = V::load(left + i);
      const V b = V::load(right + i + 1);
      (c * a + s * b).store(left + i);
      (c * b - s * a).store(right + i);
    }
    for (; i < size; ++i) {
      right[i] = c * right[i + 1] - s * left[i];
      left[i] = c * left[i] + s * right[i + 1];
    }
  }

  Buffer<double> memory_;
  Strided<double> L_;
};

}  // namespace plumbline::detail
