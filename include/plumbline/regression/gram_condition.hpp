#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>

#include "plumbline/regression/factor.hpp"

namespace plumbline::detail {

/// Estimates the condition of the raw X'X, with its ones and its ridge, in the caller's units. With
/// the ones put last that matrix is F F', where F = [D L, lean; 0, root], D holds the norms of the
/// centred columns, root is that of the ones, and lean = root * mean.
inline double estimate_gram_condition(const Engine& engine, const Frame& frame,
                                      const Factor& factor) {
  const Columns& columns = factor.columns;
  const Index n = factor.rank;
  if (n < columns.size()) return infinity;
  const double root = std::sqrt(columns.weight);
  const Strided<const double> L = factor.independent();
  Eigen::VectorXd D(n);
  Eigen::VectorXd lean(n);
  for (Index k = 0; k < n; ++k) {
    const Index j = factor.order[k];
    D[k] = columns.norm[j] / frame.scale[j];
    lean[k] = root * (frame.shift[j] + columns.offset[j]) / frame.scale[j];
  }

  // Without a free intercept lean is zero, and there is no last entry.
  using Head = Eigen::Map<Eigen::VectorXd>;
  const auto multiply = [&](double* v, bool forward) {
    Head x(v, n);
    if (forward) {
      apply_lower(engine.isa, Apply::product, L, v);
      x = x.cwiseProduct(D) + (columns.centred ? v[n] : 0.0) * lean;
      if (columns.centred) v[n] *= root;
    } else {
      if (columns.centred) v[n] = v[n] * root + lean.dot(x);
      x = x.cwiseProduct(D);
      apply_lower(engine.isa, Apply::transposed_product, L, v);
    }
  };
  const auto divide = [&](double* v, bool transposed) {
    Head x(v, n);
    if (transposed) {
      apply_lower(engine.isa, Apply::transposed_inverse, L, v);
      x = x.cwiseQuotient(D);
      if (columns.centred) v[n] = (v[n] - lean.dot(x)) / root;
    } else {
      if (columns.centred) v[n] /= root;
      x = (x - (columns.centred ? v[n] : 0.0) * lean).cwiseQuotient(D);
      apply_lower(engine.isa, Apply::inverse, L, v);
    }
  };

  std::array<double, 2> norms{};
  parallel_for(2, threads_for(8 * to_double(n * n), engine.threads),
               [&](Index task, int /*worker*/) {
                 Eigen::VectorXd x(n + (columns.centred ? 1 : 0));
                 (task == 0 ? norms[0] : norms[1]) =
                     task == 0 ? estimate_norm(x, 4, multiply) : estimate_norm(x, 4, divide);
               });
  const double ratio = norms[0] * norms[1];
  return is_finite(ratio) ? std::max(1.0, ratio * ratio) : infinity;
}

}  // namespace plumbline::detail
