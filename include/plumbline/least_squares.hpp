#pragma once

#include <Eigen/Core>

#include "plumbline/core/input.hpp"
#include "plumbline/least_squares/solution.hpp"

namespace plumbline {
namespace detail::least_squares {

/// Null `weights` are all 1.
PLUMBLINE_ENTRY LinearSolution fit_least_squares(const Input& X, const Input& y,
                                                 const Eigen::VectorXd* weights,
                                                 const LeastSquaresOptions& options);
PLUMBLINE_ENTRY DenseMatrix gram(const Input& X, const Eigen::VectorXd* weights,
                                 const GramOptions& options);
PLUMBLINE_ENTRY LeastSquaresFit<1> fit_one_output(const Input& X, const Input& y,
                                                  const Eigen::VectorXd* weights,
                                                  const LeastSquaresOptions& options);

template <int Outputs>
LeastSquaresFit<Outputs> fit_outputs(const Input& X, const Input& y, const Eigen::VectorXd* weights,
                                     const LeastSquaresOptions& options) {
  if constexpr (Outputs == 1) {
    return fit_one_output(X, y, weights, options);
  } else {
    return to_fit<Outputs>(fit_least_squares(X, y, weights, options));
  }
}

}  // namespace detail::least_squares

/// Minimises  sum_i (y_i - x_i . b - b0)^2 + ridge |b|^2  over b and b0, for each column of y.
///
/// Rows are samples; X is dense or sparse. If columns are dependent, b has the least norm among the
/// minimisers and the report warns. A y with one column at compile time gives a `LinearModel`, and
/// any other a `MultiLinearModel`.
template <class Features, class Targets>
detail::least_squares::LeastSquaresFit<Targets::ColsAtCompileTime> fit_least_squares(
    const Eigen::EigenBase<Features>& X, const Eigen::DenseBase<Targets>& y,
    const LeastSquaresOptions& options = {}) {
  return detail::least_squares::fit_outputs<Targets::ColsAtCompileTime>(
      detail::Input(X), detail::Input(y), nullptr, options);
}

/// The same with the square of row i multiplied by weights[i], as if the row were repeated.
template <class Features, class Targets, class Weights>
detail::least_squares::LeastSquaresFit<Targets::ColsAtCompileTime> fit_least_squares(
    const Eigen::EigenBase<Features>& X, const Eigen::DenseBase<Targets>& y,
    const Eigen::DenseBase<Weights>& weights, const LeastSquaresOptions& options = {}) {
  const Eigen::VectorXd copy = detail::to_vector(weights, "weights");
  return detail::least_squares::fit_outputs<Targets::ColsAtCompileTime>(
      detail::Input(X), detail::Input(y), &copy, options);
}

/// X'X, in double and with both triangles filled.
template <class Features>
DenseMatrix gram(const Eigen::EigenBase<Features>& X, const GramOptions& options = {}) {
  return detail::least_squares::gram(detail::Input(X), nullptr, options);
}

/// X' diag(weights) X.
template <class Features, class Weights>
DenseMatrix gram(const Eigen::EigenBase<Features>& X, const Eigen::DenseBase<Weights>& weights,
                 const GramOptions& options = {}) {
  const Eigen::VectorXd copy = detail::to_vector(weights, "weights");
  return detail::least_squares::gram(detail::Input(X), &copy, options);
}

}  // namespace plumbline

#ifndef PLUMBLINE_COMPILED
#include "plumbline/least_squares/entry.hpp"
#endif
