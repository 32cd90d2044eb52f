#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "plumbline/linalg/dense/extended_product.hpp"

// The arithmetic of a small, plainly well-conditioned fit: the centred X'X is inverted outright,
// and one step of refinement finds every digit. It is all inlined into one dispatched function.

namespace plumbline::detail::least_squares {

/// The most columns, the ones included, that `Route::small` takes.
inline constexpr Index small_columns = 16;

struct SmallProblem {
  Index rows;
  Index features;
  const double* X;  ///< By columns. A row of weight zero is finite.
  Index col_stride;
  const double* y;
  const double* weights;  ///< Null for ones.
  double ridge;
  bool centred;
};

struct SmallAnswer {
  Array<double, small_columns> b;  ///< The intercept is last.
  double error;
  double condition;
  double gram_condition;
};

/// `Features` is their number, or 0 if that is known only at run time. For a few, the loops unroll
/// and the matrices stay in registers.
template <class Set, int Features>
class SmallSolver {
 public:
  PLUMBLINE_INLINE explicit SmallSolver(const SmallProblem& problem) : problem_(problem) {}

  /// False for anything less than plain, bad input included.
  PLUMBLINE_INLINE bool solve(SmallAnswer& answer) {
    find_means();
    if (!form() || !invert()) return false;
    each<1>([&](Index j) PLUMBLINE_INLINED { b_[j] = j < n() ? 0 : mean_[j]; });
    step(gram_[n()], 0);
    const double moved = refine();

    // How much longer the raw columns are than the centred ones magnifies every rounding.
    double squared_ratio = 1;
    double size = 0;
    each([&](Index j) PLUMBLINE_INLINED {
      squared_ratio += weight_ * mean_[j] * mean_[j] / squares_[j];
      size = std::max(size, squares_[j] * b_[j] * b_[j]);
    });
    const double inverse_norm = find_conditions(answer);
    const double magnified = inverse_norm * squared_ratio;
    const double y_norm = std::sqrt(squares_[n()] + weight_ * mean_[n()] * mean_[n()]);
    const double error = 64 * epsilon * to_double(n()) * magnified * (moved + epsilon * y_norm);
    if (magnified > 1e8 || error * error >= 1e-40 * size) return false;
    answer.error = epsilon / 2 + error / std::sqrt(size);
    each<1>([&](Index j) PLUMBLINE_INLINED { answer.b[j] = b_[j]; });
    return true;
  }

 private:
  using V = Vec<double, Set>;
  static constexpr int most = Features > 0 ? Features + 1 : int{small_columns};
  using Vector = Array<double, most>;  // With a last entry for y, or for the ones.
  using Symmetric = Array<Vector, most>;

  PLUMBLINE_INLINE Index n() const { return Features > 0 ? Features : problem_.features; }

  /// f(j) for each feature and so many `More`, up to `last`.
  template <int More = 0, class F>
  PLUMBLINE_INLINE void each(const F& f, Index last = most) const {
    if constexpr (Features > 0) {
      PLUMBLINE_UNROLL
      for (Index j = 0; j < Features + More; ++j) {
        if (j <= last) f(j);
      }
    } else {
      for (Index j = 0, end = std::min(n() + More, last + 1); j < end; ++j) f(j);
    }
  }

  /// f(z, w) for each strip of rows of z = [X, y], whose padding has weight zero.
  template <class F>
  PLUMBLINE_INLINE void each_strip(const F& f) const {
    for (Index i = 0; i < problem_.rows; i += V::lanes) {
      static constexpr Array<double, 4> ones = {1, 1, 1, 1};
      const Index left = problem_.rows - i;
      Array<V, most> z;
      each([&](Index j) PLUMBLINE_INLINED {
        z[j] = load_up_to<V>(problem_.X + j * problem_.col_stride + i, left);
      });
      z[n()] = load_up_to<V>(problem_.y + i, left);
      f(z, load_up_to<V>(problem_.weights != nullptr ? problem_.weights + i : ones, left));
    }
  }

  PLUMBLINE_INLINE void find_means() {
    V weight{};
    Array<V, most> sums;
    each<1>([&](Index j) PLUMBLINE_INLINED { sums[j] = V{}; });
    each_strip([&](const V* z, const V& w) PLUMBLINE_INLINED {
      weight = weight + w;
      each<1>([&](Index j) PLUMBLINE_INLINED { sums[j] = multiply_add(w, z[j], sums[j]); });
    });
    weight_ = weight.sum();
    per_weight_ = problem_.centred ? 1 / weight_ : 0;
    each<1>([&](Index j) PLUMBLINE_INLINED { mean_[j] = pinned(sums[j].sum() * per_weight_); });
  }

  /// The centred products of [X, y], with the ridge. False if magnitudes are not moderate.
  PLUMBLINE_INLINE bool form() {
    Array<Array<V, most>, most> sums;
    each<1>([&](Index j) PLUMBLINE_INLINED {
      each<1>([&](Index k) PLUMBLINE_INLINED { sums[j][k] = V{}; }, j);
    });
    each_strip([&](V* z, const V& w) PLUMBLINE_INLINED {
      each<1>([&](Index j) PLUMBLINE_INLINED {
        z[j] = pinned(z[j] - V::all(mean_[j]));
        const V left = w * z[j];
        each<1>([&](Index k)
                    PLUMBLINE_INLINED { sums[j][k] = multiply_add(left, z[k], sums[j][k]); },
                j);
      });
    });
    bool is_moderate = problem_.ridge < 1e30;
    each<1>([&](Index j) PLUMBLINE_INLINED {
      each<1>([&](Index k) PLUMBLINE_INLINED { gram_[k][j] = gram_[j][k] = sums[j][k].sum(); }, j);
      squares_[j] = gram_[j][j];
      gram_[j][j] += problem_.ridge;
      is_moderate =
          is_moderate && is_finite(squares_[j]) && squares_[j] > 1e-30 && squares_[j] < 1e30;
    });
    return is_moderate;
  }

  /// By the sweep operator, which needs no pivoting on a positive definite matrix.
  PLUMBLINE_INLINE bool invert() {
    Symmetric& M = inverse_;
    each([&](Index i) PLUMBLINE_INLINED {
      norm_[i] = std::sqrt(gram_[i][i]);
      each([&](Index j) PLUMBLINE_INLINED { M[i][j] = gram_[i][j]; });
    });
    bool holds = true;
    each([&](Index k) PLUMBLINE_INLINED {
      holds = holds && M[k][k] >= 1e-8 * gram_[k][k];
      const double reciprocal = holds ? 1 / std::exchange(M[k][k], 1) : 0;
      each([&](Index j) PLUMBLINE_INLINED { M[k][j] *= reciprocal; });
      each([&](Index i) PLUMBLINE_INLINED {
        if (i == k) return;
        const double multiple = std::exchange(M[i][k], 0);
        each([&](Index j) PLUMBLINE_INLINED { M[i][j] -= multiple * M[k][j]; });
      });
    });
    return holds;
  }

  /// Steps by a gradient on the centred columns, and moves the level. Returns the size of both.
  PLUMBLINE_INLINE double step(const Vector& gradient, double level) {
    double moved = std::abs(level) * std::sqrt(weight_);
    each([&](Index i) PLUMBLINE_INLINED {
      double change = 0;
      each([&](Index j) PLUMBLINE_INLINED { change += inverse_[i][j] * gradient[j]; });
      moved += std::abs(change) * norm_[i];
      b_[i] = pinned(b_[i] + pinned(change));
      level -= change * mean_[i];
    });
    b_[n()] = pinned(b_[n()] + pinned(level));
    return moved;
  }

  /// A step by the gradient in double-double. Each lane starts with its share of the ridge's.
  PLUMBLINE_INLINE double refine() {
    Array<Extended<V>, most> sums;
    each<1>([&](Index j) PLUMBLINE_INLINED {
      sums[j] = exact_product(V::all(j < n() ? -problem_.ridge / V::lanes : 0), V::all(b_[j]));
    });
    each_strip([&](const V* z, const V& w) PLUMBLINE_INLINED {
      Extended<V> r = exact_sum(z[n()], V::all(-b_[n()]));
      each([&](Index j) PLUMBLINE_INLINED { accumulate(r, z[j], {V::all(-b_[j]), V{}}); });
      r = exact_sum(r.high, r.low);
      Extended<V> weighted = exact_product(w, r.high);
      weighted.low = multiply_add(w, r.low, weighted.low);
      each<1>([&](Index j)
                  PLUMBLINE_INLINED { accumulate(sums[j], j < n() ? z[j] : V::all(1), weighted); });
    });
    const double total = sum_of_lanes(sums[n()]);
    Vector gradient;
    each([&](Index j)
             PLUMBLINE_INLINED { gradient[j] = sum_of_lanes(sums[j]) - mean_[j] * total; });
    return step(gradient, total * per_weight_);
  }

  /// The squared 2-norm of a semidefinite matrix, by one power step from its longest row.
  template <int More>
  PLUMBLINE_INLINE double squared_norm(const Symmetric& M) const {
    const auto dot = [&](Index i, Index j) PLUMBLINE_INLINED {
      double sum = 0;
      each<More>([&](Index k) PLUMBLINE_INLINED { sum += M[i][k] * M[j][k]; });
      return sum;
    };
    Index longest = 0;
    double before = 0;
    each<More>([&](Index i) PLUMBLINE_INLINED {
      const double squares = dot(i, i);
      longest = squares > before ? i : longest;
      before = std::max(before, squares);
    });
    double after = 0;
    each<More>([&](Index i) PLUMBLINE_INLINED { after += std::pow(dot(i, longest), 2); });
    return after / before;
  }

  /// Of the columns of unit length, and of the raw ones, which follow by blocks. Returns the norm
  /// of the former's inverse.
  PLUMBLINE_INLINE double find_conditions(SmallAnswer& answer) const {
    Symmetric unit;
    Symmetric unit_inverse;
    Symmetric raw;
    Symmetric raw_inverse;
    Vector to_unit;
    each([&](Index i) PLUMBLINE_INLINED { to_unit[i] = 1 / norm_[i]; });
    raw[n()][n()] = problem_.centred ? weight_ : 0;
    raw_inverse[n()][n()] = per_weight_;
    each([&](Index i) PLUMBLINE_INLINED {
      double along_means = 0;
      each([&](Index j) PLUMBLINE_INLINED {
        unit[i][j] = gram_[i][j] * (to_unit[i] * to_unit[j]);
        unit_inverse[i][j] = inverse_[i][j] * (norm_[i] * norm_[j]);
        raw[i][j] = gram_[i][j] + weight_ * mean_[i] * mean_[j];
        raw_inverse[i][j] = inverse_[i][j];
        along_means += inverse_[i][j] * mean_[j];
      });
      raw[i][n()] = raw[n()][i] = weight_ * mean_[i];
      raw_inverse[i][n()] = raw_inverse[n()][i] = -along_means;
      raw_inverse[n()][n()] += along_means * mean_[i];
    });
    const double inverse_norm = std::sqrt(squared_norm<0>(unit_inverse));
    answer.condition = std::sqrt(std::sqrt(squared_norm<0>(unit)) * inverse_norm);
    answer.gram_condition = std::sqrt(squared_norm<1>(raw) * squared_norm<1>(raw_inverse));
    return inverse_norm;
  }

  SmallProblem problem_;
  double weight_;
  double per_weight_;  ///< 0 without a free intercept, as are the means.
  Vector mean_;
  Vector squares_;  ///< About the means.
  Vector norm_;     ///< With the ridge.
  Vector b_;
  Symmetric gram_;
  Symmetric inverse_;
};

inline bool solve_small(Isa isa, const SmallProblem& problem, SmallAnswer& answer) {
  return dispatch_short(isa, [&](auto set) PLUMBLINE_INLINED {
    using Set = decltype(set);
    if constexpr (Set::has_fma) {
      if (problem.features == 1) return SmallSolver<Set, 1>(problem).solve(answer);
      if (problem.features == 2) return SmallSolver<Set, 2>(problem).solve(answer);
      if (problem.features == 3) return SmallSolver<Set, 3>(problem).solve(answer);
    }
    return SmallSolver<Set, 0>(problem).solve(answer);
  });
}

}  // namespace plumbline::detail::least_squares
