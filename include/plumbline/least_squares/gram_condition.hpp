#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/normal/factor.hpp"

namespace plumbline::detail::least_squares {

/// What the raw X'X, with its ones and its ridge, has beyond the L L' of its centred columns of
/// unit length. With the ones put last it is F F', where F = [diag(norms) L, root means; 0, root].
struct RawColumns {
  Eigen::VectorXd norms;
  Eigen::VectorXd means;
  /// The length of the ones. Without a free intercept it is zero, as the means are.
  double root = 0;
};

/// In the caller's units. A null `order` is that of X.
inline RawColumns raw_columns(const Frame& frame, const ColumnScales& columns,
                              const Index* order = nullptr) {
  RawColumns raw{columns.norm, columns.offset, columns.centred ? std::sqrt(columns.weight) : 0};
  for (Index k = 0; k < columns.size(); ++k) {
    const Index j = order != nullptr ? order[k] : k;
    raw.norms[k] = columns.norm[j] / frame.scale[j];
    raw.means[k] = (frame.shift[j] + columns.offset[j]) / frame.scale[j];
  }
  return raw;
}

/// The 2-norm of a square operator of this order, which acts as for `estimate_norm`.
using OperatorNorm = FunctionRef<double(Index, FunctionRef<void(double*, bool)>)>;

inline constexpr auto rough_norm = [](Index order, FunctionRef<void(double*, bool)> apply) {
  Eigen::VectorXd x(order);
  return estimate_norm(x, 4, apply);
};

/// The condition of the raw X'X, as accurate as `norm_of` is. Substitution is blind to the scale of
/// F's rows, so the norm of F^-1 gives the least singular value of F whatever the units.
inline double gram_condition(const RawColumns& raw, FunctionRef<void(Apply, double*)> apply_factor,
                             OperatorNorm norm_of, int threads) {
  const Index n = raw.norms.size();
  const auto multiply = [&](double* v, bool forward) {
    if (forward) apply_factor(Apply::product, v);
    const double last = forward ? raw.root * v[n] : 0;
    for (Index k = 0; k < n; ++k) {
      if (!forward) v[n] += raw.means[k] * v[k];
      v[k] = raw.norms[k] * v[k] + raw.means[k] * last;
    }
    v[n] *= raw.root;
    if (!forward) apply_factor(Apply::transposed_product, v);
  };
  const auto divide = [&](double* v, bool transposed) {
    if (transposed) apply_factor(Apply::transposed_inverse, v);
    const double last = transposed ? 0 : v[n];
    v[n] = raw.root > 0 ? v[n] / raw.root : 0;
    for (Index k = 0; k < n; ++k) {
      v[k] = (v[k] - raw.means[k] * last) / raw.norms[k];
      if (transposed) v[n] -= raw.means[k] * v[k];
    }
    if (!transposed) apply_factor(Apply::inverse, v);
  };

  double norm = 0;
  double inverse_norm = 0;
  parallel_for(2, threads, [&](Index task, int /*worker*/) {
    if (task == 0) norm = norm_of(n + 1, multiply);
    if (task == 1) inverse_norm = norm_of(n + 1, divide);
  });
  const double ratio = norm * inverse_norm;
  return is_finite(ratio) ? std::max(1.0, ratio * ratio) : infinity;
}

/// Estimates it from a factor.
inline double estimate_gram_condition(const Executor& executor, const Frame& frame,
                                      const Factor& factor) {
  if (factor.rank < factor.columns.size()) return infinity;
  const Strided<const double> L = factor.independent();
  return gram_condition(
      raw_columns(frame, factor.columns, factor.order.data()),
      [&](Apply what, double* v) { apply_lower(executor.isa, what, L, v); }, rough_norm,
      threads_to_estimate(executor, factor.rank));
}

/// Estimates it where nothing is known of L but its extreme singular values.
PLUMBLINE_COLD inline double estimate_gram_condition(const RawColumns& raw, double largest,
                                                     double smallest) {
  const auto stretch = [&](Apply what, double* v) {
    const bool divides = what == Apply::inverse || what == Apply::transposed_inverse;
    const double factor = divides ? 1 / smallest : largest;
    for (Index k = 0; k < raw.norms.size(); ++k) v[k] *= factor;
  };
  return gram_condition(raw, stretch, rough_norm, 1);
}

}  // namespace plumbline::detail::least_squares
