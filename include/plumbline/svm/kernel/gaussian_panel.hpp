#pragma once

#include <algorithm>
#include <type_traits>

#include "plumbline/core/list.hpp"
#include "plumbline/core/numbers.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/core/view.hpp"
#include "plumbline/linalg/sparse/row.hpp"
#include "plumbline/simd/buffer.hpp"
#include "plumbline/simd/exponential.hpp"

namespace plumbline::detail::svm {

/// A number of items that is a whole number of a GaussianPanel's groups, on every set.
inline constexpr Index gaussian_granule = 96;

/// What a block of kernel values is summed with. Arrays along the items are padded to a multiple of
/// `gaussian_granule`: weights with zeros.
struct Weighting {
  const double* of_items = nullptr;  ///< Gives a sum for each row.
  const double* of_rows = nullptr;   ///< Unless it is null, adds to...
  double* item_sums = nullptr;       ///< ...a sum for each item. Only exact values can.
};

/// Items u, laid out for 2^(-rate |x - u|^2) with rows x, dense or sparse. The exponent is
///
///     -rate |x|^2 - rate |u|^2 + x . (2 rate u),
///
/// which costs a multiply-add for each stored entry of x, and stays in its register until the power
/// has been used. Items come in groups of six registers, enough to hide the latency of both steps.
/// Where that sum would cancel, dense rows take the exponent from the differences x - u instead.
template <class T>
class GaussianPanel {
 public:
  GaussianPanel() = default;

  GaussianPanel(Isa isa, const List<Point>& items, Index depth, double rate, bool by_differences,
                int threads)
      : isa_(isa),
        width_(registers * lanes_of<T>(isa)),
        depth_(depth),
        rate_(rate),
        by_differences_(by_differences) {
    const double scale = by_differences ? 1 : 2 * rate;
    const Index size = round_up(items.size(), width_) * (depth + 1);
    data_ = memory_.reserve(size);
    parallel_for(ceil_div(items.size(), width_), threads_for(to_double(size), threads),
                 [&](Index task, int /*worker*/) {
                   const Index first = task * width_;
                   std::fill_n(group(first), width_ * (depth + 1), T{0});
                   for (Index i = first; i < std::min(items.size(), first + width_); ++i) {
                     const Point& u = items[i];
                     T* const item = group(first) + (i - first);
                     for (Index k = 0; k < u.size; ++k) {
                       item[u.index(k) * width_] = static_cast<T>(scale * u.values[k]);
                     }
                     item[depth * width_] = static_cast<T>(-rate * u.norm);
                   }
                 });
  }

  /// Without weights, out(i, j) is the value of row i and item first + j, and its rows are padded.
  /// With them, out(i, 0) gains the weighted sum of those values. `first` is a multiple of
  /// `gaussian_granule`.
  void evaluate(const Point* rows, Index first, Weighting weighting,
                const Strided<double>& out) const {
    for (Index i = 0; i < out.rows; i += most_rows) {
      const Strided<double> part = out.block(i, 0, std::min(most_rows, out.rows - i), out.cols);
      dispatch(isa_,
               [&](auto set) PLUMBLINE_INLINED { sweep(set, rows + i, first, weighting, part); });
      if (weighting.of_rows != nullptr) weighting.of_rows += part.rows;
    }
  }

 private:
  static constexpr int registers = 6;
  static constexpr Index most_rows = 128;

  T* group(Index first) const { return data_ + first * (depth_ + 1); }

  template <class Set>
  PLUMBLINE_INLINE void sweep(Set /*set*/, const Point* rows, Index first,
                              const Weighting weighting, const Strided<double> out) const {
    using V = Vec<T, Set>;
    const double* const weights = weighting.of_items;
    Array<V, most_rows> sums;
    Array<T, most_rows> row_terms;
    for (Index i = 0; i < out.rows; ++i) {
      sums[i] = V{};
      row_terms[i] = static_cast<T>(-rate_ * (by_differences_ ? rows[i].unseen : rows[i].norm));
    }
    for (Index j = 0; j < out.cols; j += registers * V::lanes) {
      Array<V, registers> factors;
      PLUMBLINE_UNROLL
      for (int v = 0; v < registers; ++v) {
        factors[v].v = (weights != nullptr ? V::load(weights + j + v * V::lanes) : V{}).v;
      }
      for (Index i = 0; i < out.rows; ++i) {
        Array<V, registers> values;
        compute(rows[i], row_terms[i], group(first + j), values);
        if (weights == nullptr) {
          PLUMBLINE_UNROLL
          for (int v = 0; v < registers; ++v) values[v].store(&out(i, 0) + j + v * V::lanes);
        } else {
          Array<V, 2> halves = {sums[i],
                                factors[0] * values[0]};  // They do not wait for each other.
          PLUMBLINE_UNROLL
          for (int v = 1; v < registers; ++v) {
            halves[1 - v % 2].v = multiply_add(factors[v], values[v], halves[1 - v % 2]).v;
          }
          sums[i] = halves[0] + halves[1];
        }
        if (std::is_same_v<T, double> && weighting.of_rows != nullptr) {
          const V factor = V::all(static_cast<T>(weighting.of_rows[i]));
          PLUMBLINE_UNROLL
          for (int v = 0; v < registers; ++v) {
            double* const to = weighting.item_sums + j + v * V::lanes;
            multiply_add(factor, values[v], V::load(to)).store(to);
          }
        }
      }
    }
    for (Index i = 0; i < out.rows && weights != nullptr; ++i) {
      out(i, 0) += static_cast<double>(sums[i].sum());
    }
  }

  template <class V>
  PLUMBLINE_INLINE void compute(const Row& x, T row_term, const T* items,
                                Array<V, registers>& values) const {
    by_differences_ ? sum_squares(x, row_term, items, values)
                    : sum_products(x, row_term, items, values);
    exponentiate(values, [](const V& power, const V& excess)
                             PLUMBLINE_INLINED { return multiply_add(power, excess, power); });
  }

  template <class V>
  PLUMBLINE_INLINE void sum_products(const Row& x, T row_term, const T* items,
                                     Array<V, registers>& values) const {
    constexpr Index width = registers * V::lanes;
    PLUMBLINE_UNROLL
    for (int v = 0; v < registers; ++v) {
      values[v].v = (V::all(row_term) + V::load(items + depth_ * width + v * V::lanes)).v;
    }
    for (Index k = 0; k < x.size; ++k) {
      const V factor = V::all(static_cast<T>(x.values[k]));
      const T* const step = items + x.index(k) * width;
      PLUMBLINE_UNROLL
      for (int v = 0; v < registers; ++v) {
        values[v].v = multiply_add(factor, V::load(step + v * V::lanes), values[v]).v;
      }
    }
  }

  template <class V>
  PLUMBLINE_INLINE void sum_squares(const Row& x, T row_term, const T* items,
                                    Array<V, registers>& values) const {
    PLUMBLINE_UNROLL
    for (V& value : values) value.v = V{}.v;
    for (Index k = 0; k < x.size; ++k, items += registers * V::lanes) {
      const V entry = V::all(static_cast<T>(x.values[k]));
      PLUMBLINE_UNROLL
      for (int v = 0; v < registers; ++v) {
        const V difference = entry - V::load(items + v * V::lanes);
        values[v].v = multiply_add(difference, difference, values[v]).v;
      }
    }
    const V factor = V::all(static_cast<T>(-rate_));
    PLUMBLINE_UNROLL
    for (V& value : values) value.v = multiply_add(factor, value, V::all(row_term)).v;
  }

  Isa isa_ = Isa::portable;
  Index width_ = 1;
  Index depth_ = 0;
  double rate_ = 0;
  bool by_differences_ = false;
  Buffer<T> memory_;
  T* data_ = nullptr;
};

}  // namespace plumbline::detail::svm
