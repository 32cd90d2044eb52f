#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "plumbline/core/parallel.hpp"
#include "plumbline/linalg/dense/extended_product.hpp"
#include "plumbline/streaming/sums/state.hpp"

namespace plumbline::detail::streaming {

/// So many `rows` of A from `row` down, in the columns from `col` on.
inline ExtendedColumns part_of(const ExtendedMatrix& A, Index row, Index col, Index rows,
                               Index cols = 1) {
  const Index at = col * A.high.rows() + row;
  return {A.high.data() + at, A.low.size() > 0 ? A.low.data() + at : nullptr, rows, cols,
          A.high.rows()};
}

/// Adds A c to a column of `to`, from `row` down.
inline void add_to(Isa isa, ExtendedMatrix& to, Index row, Index col, const ExtendedColumns& A,
                   const DoubleDouble* c) {
  add_extended_product(isa, A, c, &to.high(row, col), &to.low(row, col));
}

/// What one operation on double-doubles may lose.
inline constexpr double extended_epsilon = epsilon * epsilon;

/// Multiplies the columns by powers of two, which is exact.
inline void rescale(RunningSums& sums, const Frame& to) {
  if (sums.frame.scale == to.scale && sums.frame.weight_scale == to.weight_scale) return;
  const auto exponent = [&](Index j) {
    return std::ilogb(to.scale[j]) - std::ilogb(sums.frame.scale[j]);
  };
  const int of_weights = std::ilogb(to.weight_scale) - std::ilogb(sums.frame.weight_scale);
  for (Index j = 0; j < sums.width(); ++j) {
    const int of_column = exponent(j) + of_weights;
    for (Index i = j; i < sums.end_of(j); ++i) {
      const int power = exponent(i) + of_column;
      if (power == 0) continue;
      const DoubleDouble entry = sums.products(i, j);
      sums.products.set(i, j, {std::ldexp(entry.high, power), std::ldexp(entry.low, power)});
    }
    sums.error[j] = std::ldexp(sums.error[j], exponent(j) + of_column);
    sums.frame.shift[j] = std::ldexp(sums.frame.shift[j], exponent(j));
  }
  sums.frame.scale = to.scale;
  sums.frame.weight_scale = to.weight_scale;
}

/// Moves the sums to another frame. With t the totals and W the weight, shifting z to z - d makes
/// the products P - d t' - (t - W d) d'.
inline void reframe(Isa isa, RunningSums& sums, const Frame& to) {
  const Index n = sums.features;
  ExtendedMatrix terms = ExtendedMatrix::zeros(sums.width(), 3);  // d, t - W d, t
  rescale(sums, to);
  if (sums.frame.shift == to.shift) return;
  for (Index j = 0; j < sums.width(); ++j) {
    const DoubleDouble d = exact_sum(to.shift[j], -sums.frame.shift[j]);
    terms.set(j, 0, d);
    terms.set(j, 1, sums(j, n) - sums(n, n) * d);
    terms.set(j, 2, sums(j, n));
    if (d.high == 0) continue;
    const double root = std::sqrt(sums.error[j]) + std::abs(d.high) * std::sqrt(sums.error[n]);
    sums.error[j] =
        root * root + 4 * extended_epsilon * (sums.squares(j) + sums.weight() * d.high * d.high);
  }
  for (Index j = 0; j < sums.width(); ++j) {
    const std::array<DoubleDouble, 2> factors{-terms(j, 2), -terms(j, 0)};
    add_to(isa, sums.products, j, j, part_of(terms, j, 0, sums.end_of(j) - j, 2), factors.data());
  }
  sums.frame.shift = to.shift;
}

/// sums += more, where both have the same scales and shifts.
inline void add_sums(const Executor& executor, RunningSums& sums, const RunningSums& more) {
  const Index width = sums.width();
  const DoubleDouble ratio{sums.frame.weight_scale / more.frame.weight_scale};

  const int threads = threads_for(4 * to_double(width * sums.features), executor.threads);
  parallel_for_runs(width, 32, threads, [&](Index j) {
    add_to(executor.isa, sums.products, j, j, part_of(more.products, j, j, sums.end_of(j) - j),
           &ratio);
    sums.error[j] += ratio.high * more.error[j] + extended_epsilon / 4 * sums.squares(j);
  });
  sums.rows += more.rows;
  sums.by_entries |= more.by_entries;
}

/// A frame for the union: its shift is the joint mean, and its scale that of the larger values.
/// Sparse rows stay sparse only in columns without a shift, so for those it spares what it can.
inline Frame common_frame(const RunningSums& a, const RunningSums& b, bool for_sparse) {
  Frame frame = Frame::identity(a.width(), std::min(a.frame.weight_scale, b.frame.weight_scale));
  const double weight_a = a.weight() * (frame.weight_scale / a.frame.weight_scale);
  const double weight_b = b.weight() * (frame.weight_scale / b.frame.weight_scale);
  const double fraction = std::min(weight_a, weight_b) / (weight_a + weight_b);
  for (Index j = 0; j < a.width(); ++j) {
    if (j == a.features) continue;
    const bool by_a = b.is_null(j) || (!a.is_null(j) && a.frame.scale[j] < b.frame.scale[j]);
    frame.scale[j] = (by_a ? a : b).frame.scale[j];
    if (for_sparse && j < a.features && a.is_near_origin(j) && b.is_near_origin(j)) continue;
    const auto mean_of = [&](const RunningSums& part) {
      return std::ldexp(part.mean(j), std::ilogb(frame.scale[j]) - std::ilogb(part.frame.scale[j]));
    };
    const double heavier = mean_of(weight_a >= weight_b ? a : b);
    const double lighter = mean_of(weight_a >= weight_b ? b : a);
    frame.shift[j] = heavier + fraction * (lighter - heavier);
  }
  return frame;
}

/// sums += more, in any frames. `more` must have rows.
inline void merge_sums(const Executor& executor, RunningSums& sums, RunningSums more,
                       bool for_sparse = false) {
  if (sums.rows == 0) {
    sums.frame = more.frame;
  } else {
    if (more.products.low.size() == 0) more.products.low.setZero(more.width(), more.width());
    const Frame frame = common_frame(sums, more, for_sparse);
    reframe(executor.isa, more, frame);
    reframe(executor.isa, sums, frame);
  }
  add_sums(executor, sums, more);
}

}  // namespace plumbline::detail::streaming
