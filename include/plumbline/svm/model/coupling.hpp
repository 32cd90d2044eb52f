#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "plumbline/linalg/factor/cholesky.hpp"
#include "plumbline/selection/platt.hpp"
#include "plumbline/svm/model/model_parts.hpp"

namespace plumbline::detail::svm {

/// The probability of each class, from the decision value of each pair. With r_ab = P(a | a or b),
/// it is the coupling of Wu, Lin and Weng:
///
///     minimise  sum_{a < b} (r_ba p_a - r_ab p_b)^2 = p'Q p   with  sum(p) = 1.
///
/// The minimiser is proportional to (Q + 11')^-1 1, and is never negative. `work` has room for Q.
///
/// One against the rest needs no work: the sigmoids of the classes are scaled to a sum of 1.
inline void couple_probabilities(const ClassParts& parts, const double* f, double* work,
                                 double* p) {
  const Index classes = parts.classes.size();
  const auto exponent = [&](Index k) { return parts.sigmoids(k, 0) * f[k] + parts.sigmoids(k, 1); };
  if (classes == 2) {
    p[0] = selection::falling_sigmoid(-exponent(0));
    p[1] = selection::falling_sigmoid(exponent(0));
    return;
  }
  const auto normalize = [&] {
    double sum = 0;
    for (Index c = 0; c < classes; ++c) sum += p[c] = std::max(p[c], 0.0);
    for (Index c = 0; c < classes; ++c) p[c] /= sum;
  };
  if (parts.one_vs_rest) {
    // Past 40 a sigmoid is exp(-z), so a common shift keeps their ratios, and averts underflow.
    for (Index c = 0; c < classes; ++c) p[c] = std::min(exponent(c), 1e300);
    const double least = *std::min_element(p, p + classes);
    for (Index c = 0; c < classes; ++c) {
      p[c] = selection::falling_sigmoid(least > 40 ? p[c] - least + 40 : p[c]);
    }
    return normalize();
  }
  std::fill_n(p, classes, 1.0);
  std::fill_n(work, classes * classes, 1.0);
  const Strided<double> Q{work, classes, classes, 1, classes};
  for (Index a = 0; a < classes; ++a) {
    for (Index b = a + 1; b < classes; ++b) {
      const double r_ba = selection::falling_sigmoid(exponent(pair_index(a, b, classes)));
      const double r_ab = 1 - r_ba;
      Q(a, a) += r_ba * r_ba;
      Q(b, b) += r_ab * r_ab;
      Q(b, a) -= r_ab * r_ba;
    }
  }
  // Q p = 0 leaves no two entries of p with opposite signs, so the sum is positive definite.
  unblocked_cholesky(default_isa(), Q);
  cholesky_solve(default_isa(), Q, p);
  normalize();
}

}  // namespace plumbline::detail::svm
