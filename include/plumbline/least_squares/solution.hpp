#pragma once

#include <Eigen/Core>
#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>

#include "plumbline/core/status.hpp"
#include "plumbline/least_squares/report.hpp"
#include "plumbline/model/multi_linear_model.hpp"

namespace plumbline::detail::least_squares {

/// value * above / below, for powers of two whose quotient may itself be out of range.
inline double rescaled(double value, double above, double below) {
  const double result = std::ldexp(value, std::ilogb(above) - std::ilogb(below));
  // Where -ffast-math flushes tiny numbers, both sides are zero.
  if (std::abs(result) <= 1e-311 && std::abs(value) > 1e-6) {
    reject("y is so small beside X that the coefficients underflow; rescale one of them");
  }
  return result;
}

/// What every route returns, in the caller's units: a column and an intercept for each output.
struct LinearSolution {
  LinearSolution() = default;
  LinearSolution(Index features, Index outputs)
      : coefficients(DenseMatrix::Zero(features, outputs)),
        intercepts(Eigen::VectorXd::Zero(outputs)) {}

  /// Sets output k from coefficients b[j], the intercept last, on columns [X, 1, Y] times `scale`.
  template <class Coefficients>
  void write(Index k, const Coefficients& b, const Eigen::VectorXd& scale) {
    const Index n = coefficients.rows();
    for (Index j = 0; j < n; ++j) coefficients(j, k) = rescaled(b[j], scale[j], scale[n + 1 + k]);
    intercepts[k] = b[n] / scale[n + 1 + k];
  }

  DenseMatrix coefficients;
  Eigen::VectorXd intercepts;
  LeastSquaresReport report;
};

/// What one route of a plan comes to. Without a solution, the fit escalates to the next.
struct Attempt {
  std::optional<LinearSolution> solution;
  /// False if the next route may know better, however small the error estimate.
  bool is_conclusive = true;
};

/// The fit for a y with so many columns at compile time.
template <int Outputs>
using LeastSquaresFit =
    Fit<std::conditional_t<Outputs == 1, LinearModel, MultiLinearModel>, LeastSquaresReport>;

template <int Outputs>
LeastSquaresFit<Outputs> to_fit(LinearSolution solution) {
  if (!all_finite(solution.coefficients) || !all_finite(solution.intercepts)) {
    reject("y is so large beside X that the coefficients overflow; rescale one of them");
  }
  if constexpr (Outputs == 1) {
    const DenseMatrix& B = solution.coefficients;
    return {LinearModel(Trusted{}, tabulate(B.rows(), [&](Index j) { return B(j, 0); }),
                        solution.intercepts[0]),
            std::move(solution.report)};
  } else {
    return {MultiLinearModel(std::move(solution.coefficients), std::move(solution.intercepts)),
            std::move(solution.report)};
  }
}

}  // namespace plumbline::detail::least_squares
