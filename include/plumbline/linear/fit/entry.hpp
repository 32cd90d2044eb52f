#pragma once

#include <utility>
#include <vector>

#include "plumbline/linear/fit/fit.hpp"
#include "plumbline/linear/fit/ridges.hpp"
#include "plumbline/linear/fit/tuning.hpp"

namespace plumbline {

PLUMBLINE_ENTRY LinearFit fit_linear(const MatrixRef& X, const VectorRef& y,
                                     const WeightsRef& weights, const LinearOptions& options) {
  using namespace detail::linear;
  return to_fit(fit_once(rows_of(X, y, weights), options));
}

PLUMBLINE_ENTRY std::vector<LinearFit> fit_linear_path(const MatrixRef& X, const VectorRef& y,
                                                       const WeightsRef& weights,
                                                       const std::vector<double>& lassos,
                                                       const LinearOptions& options) {
  using namespace detail::linear;
  std::vector<LinearFit> fits;
  for (Fitted& each : fit_path(rows_of(X, y, weights), lassos, options)) {
    fits.push_back(to_fit(std::move(each)));
  }
  return fits;
}

PLUMBLINE_ENTRY std::vector<double> lasso_grid(const MatrixRef& X, const VectorRef& y,
                                               const WeightsRef& weights,
                                               const LinearOptions& options, Index count) {
  using namespace detail::linear;
  LinearOptions with_lasso = options;
  with_lasso.lasso = 1;
  const Run run(options);
  const detail::Reduction local;
  const Problem problem(rows_of(X, y, weights), with_lasso, local);
  return Path(problem, run).lassos(options.ridge, count);
}

PLUMBLINE_ENTRY std::vector<double> ridge_grid(const MatrixRef& X, const VectorRef& y,
                                               const WeightsRef& weights,
                                               const LinearOptions& options, Index count) {
  using namespace detail::linear;
  return ridges(rows_of(X, y, weights), options, count);
}

PLUMBLINE_ENTRY LogisticFit fit_logistic(const MatrixRef& X, const LabelsRef& labels,
                                         const WeightsRef& weights, const LinearOptions& options) {
  const detail::linear::Classification task(X, labels, weights, options);
  return task.to_fit(detail::linear::fit_once(task.rows, task.options));
}

PLUMBLINE_ENTRY CrossValidation cross_validate_linear(const MatrixRef& X, const VectorRef& y,
                                                      const WeightsRef& weights,
                                                      const LinearOptions& options) {
  using namespace detail::linear;
  return cross_validate({rows_of(X, y, weights), options});
}

PLUMBLINE_ENTRY CrossValidation cross_validate_logistic(const MatrixRef& X, const LabelsRef& labels,
                                                        const WeightsRef& weights,
                                                        const LinearOptions& options) {
  using namespace detail::linear;
  return cross_validate(task_of(Classification(X, labels, weights, options)));
}

PLUMBLINE_ENTRY LinearSearch grid_search_linear(const MatrixRef& X, const VectorRef& y,
                                                const WeightsRef& weights, const PenaltyGrid& grid,
                                                const LinearOptions& options) {
  using namespace detail::linear;
  return search_penalties<GeneralizedLinearModel>(
      {rows_of(X, y, weights), options}, grid,
      [](const Fitted& fitted, const Eigen::VectorXd& /*classes*/) {
        return to_fit(fitted).model;
      });
}

PLUMBLINE_ENTRY LogisticSearch grid_search_logistic(const MatrixRef& X, const LabelsRef& labels,
                                                    const WeightsRef& weights,
                                                    const PenaltyGrid& grid,
                                                    const LinearOptions& options) {
  using namespace detail::linear;
  return search_penalties<LogisticModel>(task_of(Classification(X, labels, weights, options)), grid,
                                         [](const Fitted& fitted, const Eigen::VectorXd& classes) {
                                           return logistic_model(classes, fitted.b);
                                         });
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const VectorRef& y,
                                    const WeightsRef& weights, const GeneralizedLinearModel& model,
                                    const LinearOptions& options) {
  using namespace detail::linear;
  const Index n = model.features();
  detail::check_features(X.view().cols(), "X", n);
  LinearOptions with_loss = options;
  with_loss.loss = model.loss();
  const Eigen::VectorXd b = detail::tabulate(
      n + 1, [&](Index j) { return j < n ? model.coefficients()[j] : model.intercept(); });
  return certify_coefficients(rows_of(X, y, weights), b, with_loss);
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const LabelsRef& labels,
                                    const WeightsRef& weights, const LogisticModel& model,
                                    const LinearOptions& options) {
  const detail::linear::Classification task(X, labels, weights, options);
  return detail::linear::certify_coefficients(task.rows, task.coefficients_of(model), task.options);
}

}  // namespace plumbline
