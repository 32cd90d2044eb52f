#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <vector>

#include "plumbline/core/checks.hpp"
#include "plumbline/data/classes.hpp"
#include "plumbline/data/feature_scaling.hpp"
#include "plumbline/svm/kernel/kernel.hpp"

namespace plumbline {

/// All that defines some decision functions on shared support vectors s_i:
///
///     f_p(x) = sum_i dual_coefficients(i, p) K(s_i, z) + biases[p],   z = x after `scaling`.
struct SvmParts {
  Kernel kernel = Kernel::linear();  ///< With its gamma.
  FeatureScaling scaling{};
  /// One a row, already scaled, and as wide as the input. All zero for a precomputed kernel.
  Eigen::SparseMatrix<double, Eigen::RowMajor> support_vectors{};
  /// Their rows in the training data, ascending. Empty if unknown; a precomputed kernel needs them.
  std::vector<Index> support_indices{};
  Eigen::SparseMatrix<double> dual_coefficients{};
  Eigen::VectorXd biases{};
  /// For the linear kernel f_p(x) = coefficients[p] . z + biases[p]. Left empty, they are computed.
  std::vector<Eigen::VectorXd> coefficients{};
  /// Accept input of any width, as LIBSVM does: a feature that either side lacks is zero there.
  bool any_width = false;
};

/// What a classifier adds. It has a function for each pair of classes, in the order (0, 1), (0, 2),
/// ..., (1, 2), ..., and the larger label is the positive side.
struct ClassParts {
  Eigen::VectorXd classes{};  ///< The labels, ascending.
  /// Empty: a tied vote goes to the larger sum of decision values. Otherwise the labels in LIBSVM's
  /// order, for its rule: a tied vote goes to the earliest, and f = 0 votes for the later of two.
  Eigen::VectorXd tie_order{};
  /// Empty, or a row (A, B) for each pair: P(larger label | the pair) = 1 / (1 + exp(A f + B)).
  DenseMatrix sigmoids{};
  /// For three or more classes and the linear kernel: there is instead a function, and any sigmoid,
  /// for each class against all others. The largest f wins, and of equals the smallest label.
  bool one_vs_rest = false;
};

namespace detail::svm {

enum class SvmKind { classification, regression, one_class };

using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// The rows of a model's support vectors, or the columns of its dual coefficients. A model keeps
/// both compressed and in order.
template <class Sparse>
SparseView lines_of(const Sparse& matrix) {
  const int* const starts = matrix.outerIndexPtr();
  return {matrix.outerSize(), matrix.innerSize(),     starts[matrix.outerSize()],
          matrix.valuePtr(),  matrix.innerIndexPtr(), starts};
}

constexpr Index pair_count(Index classes) { return classes * (classes - 1) / 2; }

constexpr Index function_count(Index classes, bool one_vs_rest) {
  return one_vs_rest ? classes : pair_count(classes);
}

/// The place of the pair (a, b), where a < b.
constexpr Index pair_index(Index a, Index b, Index classes) {
  return pair_count(classes) - pair_count(classes - a) + (b - a - 1);
}

inline void check_finite_values(const Eigen::VectorXd& values, const char* name) {
  check_finite(DenseView(strided(values)), name);
}

}  // namespace detail::svm
}  // namespace plumbline
