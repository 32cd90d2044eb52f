#pragma once

#include <algorithm>

#include "plumbline/core/row_reader.hpp"
#include "plumbline/simd/double_double.hpp"
#include "plumbline/simd/gather.hpp"
#include "plumbline/simd/lanes.hpp"

// The residual and its gradient in double-double, for a run of rows of CSR or CSC. Either is read
// along its own lines, so the two products only trade places. The entries of a line share no index,
// and go a register at a time. Extended numbers are stored as pairs of doubles.

namespace plumbline::detail {

/// A run of rows of X diag(scale), as the pieces of the lines that X is stored in.
template <bool ByColumns>
struct ScaledLines {
  const Row* lines;
  Index count;
  Index first_row;
  const double* scale;

  /// out[k] += line k . v. In a column, a zero of v hides whatever it multiplies.
  template <class Set>
  PLUMBLINE_INLINE void add_dots(Set set, const double* v, double* out) const {
    using V = Vec<double, Set>;
    for (Index first = 0; first < count; first += V::lanes) {
      const Index size = std::min<Index>(V::lanes, count - first);
      Array<V, V::lanes> high;
      Array<V, V::lanes> low;
      for (Index k = 0; k < V::lanes; ++k) {
        Extended<V> sum{};
        const auto add = [&](const Places<Set>& places, const V& x) PLUMBLINE_INLINED {
          const Extended<V> y = places.gather_pairs(v);
          accumulate(sum, ByColumns ? where_less(V{}, at_least(y.high, -y.high), x, V{}) : x, y);
        };
        if (k < size) for_each(set, first + k, add);
        high[k] = sum.high;
        low[k] = sum.low;
      }
      // Once transposed, each line has a lane, and its parts are added in that.
      transpose(high);
      transpose(low);
      const Places<Set> places = Places<Set>::run(first, size);
      Extended<V> total = places.gather_pairs(out);
      PLUMBLINE_UNROLL
      for (Index k = 0; k < V::lanes; ++k) {
        const Extended<V> sum = exact_sum(total.high, high[k]);
        total = {sum.high, total.low + (sum.low + low[k])};
      }
      places.scatter_pairs(total, out);
    }
  }

  /// out += factors[k] line k, for each k.
  template <class Set>
  PLUMBLINE_INLINE void add_multiples(Set set, const double* factors, double* out) const {
    using V = Vec<double, Set>;
    for (Index k = 0; k < count; ++k) {
      if (is_zero(factors[2 * k])) continue;
      const Extended<V> factor{V::all(factors[2 * k]), V::all(factors[2 * k + 1])};
      for_each(set, k, [&](const Places<Set>& places, const V& x) PLUMBLINE_INLINED {
        Extended<V> sum = places.gather_pairs(out);
        accumulate(sum, x, factor);
        places.scatter_pairs(sum, out);
      });
    }
  }

  /// f(places, entries) for line k.
  template <class Set, class F>
  PLUMBLINE_INLINE void for_each(Set set, Index k, const F& f) const {
    using V = Vec<double, Set>;
    const V own = V::all(ByColumns ? scale[k] : 0);
    prefetch_past(lines[k]);
    for_each_register(set, lines[k], ByColumns ? first_row : 0,
                      [&](const Places<Set>& places, const V& x) PLUMBLINE_INLINED {
                        f(places, pinned(x * (ByColumns ? own : places.gather(scale))));
                      });
  }
};

/// One thread's passes over the rows of a sparse X.
class SparseResidual {
 public:
  explicit SparseResidual(const MatrixView& X) : X_(X), reader_(X) {}

  /// Moves to the rows from `first`, as many as suit X, short of `end`. Returns how many. Null
  /// `weights` are all 1, and a row of weight zero may hold anything.
  Index load(Index first, Index end, const double* weights) {
    count_ = std::min(end - first, reader_.run_height());
    first_ = first;
    lines_ = &reader_.pieces(first, first + count_);
    const Index padded = round_up(count_, Widest::lanes<double>);
    y.resize(padded);
    pairs_.resize(2 * padded);
    weights_.assign(static_cast<std::size_t>(padded), 0);
    weights != nullptr ? std::copy_n(weights + first, count_, weights_.data())
                       : std::fill_n(weights_.data(), count_, 1.0);
    return count_;
  }

  /// With A = [X diag(scale), 1]: replaces y by r = y - A b, or by 0 where the weight is. Adds
  /// A'W r to the pairs of `sums`, then r'W r to one more.
  void add(Isa isa, const double* scale, const DoubleDouble* b, double* sums) {
    const Index n = X_.cols();
    std::fill(pairs_.begin(), pairs_.end(), 0.0);
    dispatch(isa, [&](auto widest) PLUMBLINE_INLINED {
      const Gathering<decltype(widest)> set{};
      const ScaledLines<false> rows{lines_->data(), lines_->size(), first_, scale};
      const ScaledLines<true> columns{lines_->data(), lines_->size(), first_, scale};
      X_.is_csc() ? columns.add_multiples(set, &b->high, pairs_.data())
                  : rows.add_dots(set, &b->high, pairs_.data());
      weigh(set, b[n], sums + 2 * n);
      X_.is_csc() ? columns.add_dots(set, pairs_.data(), sums)
                  : rows.add_multiples(set, pairs_.data(), sums);
    });
  }

  List<double> y;  ///< An entry for each loaded row, which the caller sets.

 private:
  /// Turns the products in `pairs_` into weighted residuals, and sums those and their squares.
  template <class Set>
  PLUMBLINE_INLINE void weigh(Set /*set*/, const DoubleDouble& intercept, double* sums) {
    using V = Vec<double, Set>;
    const Extended<V> level{V::all(intercept.high), V::all(intercept.low)};
    Extended<V> total{};
    V squares{};
    for (Index i = 0; i < count_; i += V::lanes) {
      const Places<Set> places = Places<Set>::run(i, V::lanes);
      const V weight = V::load(&weights_[i]);
      Extended<V> r = Extended<V>{V::load(&y[i])} - level - places.gather_pairs(pairs_.data());
      r = {where_less(V{}, weight, r.high, V{}), where_less(V{}, weight, r.low, V{})};
      r.high.store(&y[i]);
      Extended<V> weighted = exact_product(weight, r.high);
      weighted.low = multiply_add(weight, r.low, weighted.low);
      places.scatter_pairs(weighted, pairs_.data());
      accumulate(total, V::all(1), weighted);
      squares = multiply_add(weighted.high, r.high, squares);
    }
    Array<double, V::lanes> high;
    total.high.store(high);
    DoubleDouble sum{sums[0], sums[1] + total.low.sum()};
    for (const double part : high) sum = sum + DoubleDouble{part};
    sums[0] = sum.high;
    sums[1] = sum.low;
    sums[2] += squares.sum();
  }

  MatrixView X_;
  RowReader reader_;
  const List<Row>* lines_ = nullptr;
  Index first_ = 0;
  Index count_ = 0;
  List<double> weights_;
  List<double> pairs_;
};

}  // namespace plumbline::detail
