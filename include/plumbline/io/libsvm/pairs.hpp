#pragma once

#include <algorithm>

#include "plumbline/core/list.hpp"
#include "plumbline/svm/model/model_parts.hpp"

namespace plumbline::detail::io {

/// One decision function in both conventions. LIBSVM numbers classes by their place in its list of
/// labels, and the earlier of two is the positive side; here it is the larger label. So
///
///     f = sign (sum_i coefficient_i K(s_i, x) - rho),
///
/// and its P(earlier) = 1 / (1 + exp(A sign f + B)) makes P(larger) = 1 / (1 + exp(A f + sign B)).
struct LibsvmPair {
  Index first = 0;  ///< Places in LIBSVM's list.
  Index second = 1;
  Index place = 0;  ///< In the file's `rho`.
  double sign = 1;

  /// Which of its k - 1 coefficients a support vector of `owner`, one of the two, gives this pair.
  Index column(Index owner) const { return owner == first ? second - 1 : first; }
};

/// The pair of each of a model's functions, given a file's `labels` and the same labels ascending.
inline List<LibsvmPair> libsvm_pairs(const Eigen::VectorXd& labels,
                                     const Eigen::VectorXd& classes) {
  List<LibsvmPair> pairs(svm::pair_count(labels.size()));
  for (Index i = 0, place = 0; i < labels.size(); ++i) {
    const Index a = class_of(labels[i], classes);
    for (Index j = i + 1; j < labels.size(); ++j) {
      const Index b = class_of(labels[j], classes);
      const Index function = svm::pair_index(std::min(a, b), std::max(a, b), classes.size());
      pairs[function] = {i, j, place++, a > b ? 1.0 : -1.0};
    }
  }
  return pairs;
}

}  // namespace plumbline::detail::io
