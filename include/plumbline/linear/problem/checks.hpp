#pragma once

#include <Eigen/Core>

#include "plumbline/linear/model/options.hpp"

// What the linear fits ask of their options and targets.

namespace plumbline::detail::linear {

inline void check_per_column(const Eigen::VectorXd& values, const char* name, Index features) {
  if (values.size() != 0 && values.size() != features) {
    reject(name, " has ", values.size(), " entries but X has ", features,
           " columns; they must match");
  }
}

/// `wrong_way` is the sign of the infinity that no coefficient could satisfy.
inline void check_bounds(const Eigen::VectorXd& bounds, const char* name, double wrong_way) {
  for (Index j = 0; j < bounds.size(); ++j) {
    if (is_nan(bounds[j]) || (!is_finite(bounds[j]) && bounds[j] * wrong_way > 0)) {
      reject(name, " is ", bounds[j], " at column ", j,
             " (counting from 0); no coefficient can satisfy that");
    }
  }
}

inline void check_options(const LinearOptions& options, Index rows, Index features) {
  check_non_negative(options.ridge, "ridge");
  check_non_negative(options.lasso, "lasso");
  check_enumerator(options.intercept, Intercept::penalized, "intercept",
                   "Intercept::free, none or penalized");
  check_positive(options.tolerance, "tolerance");
  check_at_least(options.max_iterations, 0, "max_iterations");
  check_threads(options.threads);
  if (options.offset.size() != 0) check_rows(options.offset.size(), "offset", rows);
  check_per_column(options.lower, "lower", features);
  check_per_column(options.upper, "upper", features);
  check_per_column(options.penalty_factors, "penalty_factors", features);
  check_bounds(options.lower, "lower", 1);
  check_bounds(options.upper, "upper", -1);
  for (Index j = 0; j < options.lower.size() && j < options.upper.size(); ++j) {
    if (options.lower[j] <= options.upper[j]) continue;
    reject("lower is ", options.lower[j], " but upper is ", options.upper[j], " at column ", j,
           " (counting from 0); the bounds must not cross");
  }
  for (Index j = 0; j < options.penalty_factors.size(); ++j) {
    const double factor = options.penalty_factors[j];
    if (is_finite(factor) && factor >= 0) continue;
    reject("penalty_factors is ", factor, " at column ", j,
           " (counting from 0); each must be finite and at least 0");
  }
}

/// Rows of weight zero may hold anything.
inline void check_targets(const Loss& loss, const Eigen::VectorXd& y,
                          const Eigen::VectorXd& weights) {
  check_finite(DenseView(strided(y)), "y", weights.data());
  if (loss.has_identity_link()) return;
  const bool is_logistic = loss.kind() == Loss::Kind::logistic;
  const bool takes_zero = is_logistic || loss.parameter() < 2;
  for (Index i = 0; i < y.size(); ++i) {
    if (weights[i] == 0 || ((takes_zero ? y[i] >= 0 : y[i] > 0) && (!is_logistic || y[i] <= 1))) {
      continue;
    }
    const char* const rule = is_logistic  ? "from 0 to 1, and fit_logistic takes any labels"
                             : takes_zero ? "of at least 0"
                                          : "greater than 0";
    reject("y is ", y[i], " at row ", i, " (counting from 0); the ", loss, " loss needs values ",
           rule);
  }
}

/// Objectives hold products of several such numbers, which must stay within the range of a double.
inline void check_magnitude(double largest, const char* name) {
  if (largest == 0 || (largest >= 1e-50 && largest <= 1e50)) return;
  reject("the largest magnitude in ", name, " is ", largest,
         "; it must be from 1e-50 to 1e50, so change the unit");
}

}  // namespace plumbline::detail::linear
