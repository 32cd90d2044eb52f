#pragma once

// Penalised, generalised, robust and bounded fits, each with a duality gap that proves it.
//
// X is any Eigen matrix, dense or sparse, with a sample in each row. Targets, labels and weights
// are any dense vectors. Weights act as repeated rows, and may be left out.

#include <optional>
#include <vector>

#include "plumbline/data/arguments.hpp"
#include "plumbline/linear/model/options.hpp"
#include "plumbline/linear/model/penalty_report.hpp"
#include "plumbline/linear/model/results.hpp"

namespace plumbline {

/// With eta_i = x_i . b + b0 + offset_i, and within the bounds on b:
///
///     minimise  sum_i weight_i loss(y_i, eta_i) + ridge |b|^2 / 2 + lasso |b|_1.
PLUMBLINE_ENTRY LinearFit fit_linear(const MatrixRef& X, const VectorRef& y,
                                     const WeightsRef& weights, const LinearOptions& options = {});
inline LinearFit fit_linear(const MatrixRef& X, const VectorRef& y,
                            const LinearOptions& options = {}) {
  return fit_linear(X, y, std::nullopt, options);
}

/// What `fit_linear` gives for each of the `lassos`, in their order and for far less work.
PLUMBLINE_ENTRY std::vector<LinearFit> fit_linear_path(const MatrixRef& X, const VectorRef& y,
                                                       const WeightsRef& weights,
                                                       const std::vector<double>& lassos,
                                                       const LinearOptions& options = {});
inline std::vector<LinearFit> fit_linear_path(const MatrixRef& X, const VectorRef& y,
                                              const std::vector<double>& lassos,
                                              const LinearOptions& options = {}) {
  return fit_linear_path(X, y, std::nullopt, lassos, options);
}

/// Lassos for a path: `count` equal ratios, from the least that makes every penalised coefficient 0
/// down to 1e-4 of that, or to 0.01 of it if X has fewer rows than columns.
PLUMBLINE_ENTRY std::vector<double> lasso_grid(const MatrixRef& X, const VectorRef& y,
                                               const WeightsRef& weights,
                                               const LinearOptions& options = {},
                                               Index count = 100);
inline std::vector<double> lasso_grid(const MatrixRef& X, const VectorRef& y,
                                      const LinearOptions& options = {}, Index count = 100) {
  return lasso_grid(X, y, std::nullopt, options, count);
}

/// Ridges for a search: `count` equal ratios, from one that leaves next to nothing of any slope
/// down to one that hardly moves that of the column of least variance.
PLUMBLINE_ENTRY std::vector<double> ridge_grid(const MatrixRef& X, const VectorRef& y,
                                               const WeightsRef& weights,
                                               const LinearOptions& options = {}, Index count = 50);
inline std::vector<double> ridge_grid(const MatrixRef& X, const VectorRef& y,
                                      const LinearOptions& options = {}, Index count = 50) {
  return ridge_grid(X, y, std::nullopt, options, count);
}

/// Logistic regression on any labels. Two classes are `fit_linear` with y = 1 on the larger label,
/// and the smaller has coefficients of 0. More have a penalised column of coefficients each, and
///
///     loss = log sum_k exp(eta_k) - eta_label.
PLUMBLINE_ENTRY LogisticFit fit_logistic(const MatrixRef& X, const LabelsRef& labels,
                                         const WeightsRef& weights,
                                         const LinearOptions& options = {});
inline LogisticFit fit_logistic(const MatrixRef& X, const LabelsRef& labels,
                                const LinearOptions& options = {}) {
  return fit_logistic(X, labels, std::nullopt, options);
}

/// Scores `fit_linear` with these options by `options.score`, on `options.folds`. The penalties are
/// those for all the rows: each fold's fit takes them times its share of the weight.
PLUMBLINE_ENTRY CrossValidation cross_validate_linear(const MatrixRef& X, const VectorRef& y,
                                                      const WeightsRef& weights,
                                                      const LinearOptions& options = {});
inline CrossValidation cross_validate_linear(const MatrixRef& X, const VectorRef& y,
                                             const LinearOptions& options = {}) {
  return cross_validate_linear(X, y, std::nullopt, options);
}

/// The same for `fit_logistic`.
PLUMBLINE_ENTRY CrossValidation cross_validate_logistic(const MatrixRef& X, const LabelsRef& labels,
                                                        const WeightsRef& weights,
                                                        const LinearOptions& options = {});
inline CrossValidation cross_validate_logistic(const MatrixRef& X, const LabelsRef& labels,
                                               const LinearOptions& options = {}) {
  return cross_validate_logistic(X, labels, std::nullopt, options);
}

/// Cross-validates each lasso and ridge of the grid on the same folds, and fits all the rows with
/// the best. The report also has the fit of the one-standard-error rule.
PLUMBLINE_ENTRY LinearSearch grid_search_linear(const MatrixRef& X, const VectorRef& y,
                                                const WeightsRef& weights, const PenaltyGrid& grid,
                                                const LinearOptions& options = {});
inline LinearSearch grid_search_linear(const MatrixRef& X, const VectorRef& y,
                                       const PenaltyGrid& grid, const LinearOptions& options = {}) {
  return grid_search_linear(X, y, std::nullopt, grid, options);
}

/// The same for `fit_logistic`.
PLUMBLINE_ENTRY LogisticSearch grid_search_logistic(const MatrixRef& X, const LabelsRef& labels,
                                                    const WeightsRef& weights,
                                                    const PenaltyGrid& grid,
                                                    const LinearOptions& options = {});
inline LogisticSearch grid_search_logistic(const MatrixRef& X, const LabelsRef& labels,
                                           const PenaltyGrid& grid,
                                           const LinearOptions& options = {}) {
  return grid_search_logistic(X, labels, std::nullopt, grid, options);
}

/// That search over the 100 lassos of `lasso_grid`. `options.lasso` is not used.
inline LinearSearch fit_linear_cv(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights,
                                  const LinearOptions& options = {}) {
  return grid_search_linear(X, y, weights, PenaltyGrid{}, options);
}
inline LinearSearch fit_linear_cv(const MatrixRef& X, const VectorRef& y,
                                  const LinearOptions& options = {}) {
  return fit_linear_cv(X, y, std::nullopt, options);
}

/// The same for `fit_logistic`.
inline LogisticSearch fit_logistic_cv(const MatrixRef& X, const LabelsRef& labels,
                                      const WeightsRef& weights,
                                      const LinearOptions& options = {}) {
  return grid_search_logistic(X, labels, weights, PenaltyGrid{}, options);
}
inline LogisticSearch fit_logistic_cv(const MatrixRef& X, const LabelsRef& labels,
                                      const LinearOptions& options = {}) {
  return fit_logistic_cv(X, labels, std::nullopt, options);
}

/// Judges anyone's coefficients. `primal` is their objective, and `dual` is the best lower bound
/// that a fit with these options proves. The loss is the model's own.
PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const VectorRef& y,
                                    const WeightsRef& weights, const GeneralizedLinearModel& model,
                                    const LinearOptions& options = {});
inline Certificate certify(const MatrixRef& X, const VectorRef& y,
                           const GeneralizedLinearModel& model, const LinearOptions& options = {}) {
  return certify(X, y, std::nullopt, model, options);
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const LabelsRef& labels,
                                    const WeightsRef& weights, const LogisticModel& model,
                                    const LinearOptions& options = {});
inline Certificate certify(const MatrixRef& X, const LabelsRef& labels, const LogisticModel& model,
                           const LinearOptions& options = {}) {
  return certify(X, labels, std::nullopt, model, options);
}

}  // namespace plumbline

#ifndef PLUMBLINE_COMPILED
#include "plumbline/linear/fit/entry.hpp"
#endif
