#pragma once

#include "plumbline/core/view.hpp"
#include "plumbline/simd/vec.hpp"

// One Householder reflector applied to a matrix, from either side.

namespace plumbline::detail {

/// Takes so many registers of rows from `first` through `reflect_rows`, as often as they fit.
/// Returns the next row.
template <int Vectors, class Set>
PLUMBLINE_INLINE Index reflect_strips(Set /*set*/, const double* v, double tau, Strided<double> A,
                                      Index first) {
  using V = Vec<double, Set>;
  for (; first + Vectors * V::lanes <= A.rows; first += Vectors * V::lanes) {
    Array<V, Vectors> sums;
    PLUMBLINE_UNROLL
    for (int s = 0; s < Vectors; ++s) sums[s] = V{};
    for (Index j = 0; j < A.cols; ++j) {
      const double* const x = A.data + first + j * A.col_stride;
      PLUMBLINE_UNROLL
      for (int s = 0; s < Vectors; ++s)
        sums[s] = multiply_add(V::all(v[j]), V::load(x + s * V::lanes), sums[s]);
    }
    PLUMBLINE_UNROLL
    for (int s = 0; s < Vectors; ++s) sums[s] = -tau * sums[s];
    for (Index j = 0; j < A.cols; ++j) {
      double* const x = A.data + first + j * A.col_stride;
      const V factor = V::all(v[j]);
      PLUMBLINE_UNROLL
      for (int s = 0; s < Vectors; ++s)
        multiply_add(factor, sums[s], V::load(x + s * V::lanes)).store(x + s * V::lanes);
    }
  }
  return first;
}

/// A <- A (I - tau v v'), for a column-major A.
inline void reflect_rows(Isa isa, const double* v, double tau, const Strided<double>& A) {
  Index i = dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    return reflect_strips<1>(set, v, tau, A, reflect_strips<8>(set, v, tau, A, 0));
  });
  for (; i < A.rows; ++i) {
    double sum = 0;
    for (Index j = 0; j < A.cols; ++j) sum += A(i, j) * v[j];
    for (Index j = 0; j < A.cols; ++j) A(i, j) -= tau * sum * v[j];
  }
}

/// Takes so many columns at a time from `first` through `reflect_columns`, as often as they fit.
/// Returns the next column.
template <int Columns, class Set>
PLUMBLINE_INLINE Index reflect_groups(Set /*set*/, const double* v, double tau, Strided<double> A,
                                      Index first) {
  using V = Vec<double, Set>;
  const Index whole = A.rows - A.rows % V::lanes;
  for (; first + Columns <= A.cols; first += Columns) {
    double* const x = A.data + first * A.col_stride;
    Array<V, Columns> sums;
    PLUMBLINE_UNROLL
    for (int c = 0; c < Columns; ++c) sums[c] = V{};
    for (Index i = 0; i < whole; i += V::lanes) {
      PLUMBLINE_UNROLL
      for (int c = 0; c < Columns; ++c)
        sums[c] = multiply_add(V::load(v + i), V::load(x + c * A.col_stride + i), sums[c]);
    }
    PLUMBLINE_UNROLL
    for (int c = 0; c < Columns; ++c) {
      double* const column = x + c * A.col_stride;
      double sum = sums[c].sum();
      for (Index i = whole; i < A.rows; ++i) sum += v[i] * column[i];
      for (Index i = whole; i < A.rows; ++i) column[i] -= tau * sum * v[i];
      sums[c] = V::all(-tau * sum);
    }
    for (Index i = 0; i < whole; i += V::lanes) {
      const V part = V::load(v + i);
      PLUMBLINE_UNROLL
      for (int c = 0; c < Columns; ++c) {
        double* const to = x + c * A.col_stride + i;
        multiply_add(part, sums[c], V::load(to)).store(to);
      }
    }
  }
  return first;
}

/// A <- (I - tau v v') A, for a column-major A.
inline void reflect_columns(Isa isa, const double* v, double tau, const Strided<double>& A) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    reflect_groups<1>(set, v, tau, A, reflect_groups<8>(set, v, tau, A, 0));
  });
}

}  // namespace plumbline::detail
