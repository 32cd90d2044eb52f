#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "plumbline/svm/train/certify.hpp"
#include "plumbline/svm/train/tuning.hpp"

namespace plumbline {
namespace detail::svm {

template <class Model, class Report>
Fit<Model, Report> typed(Fit<std::shared_ptr<const Predictor>, Report>&& fit) {
  return {Model(std::in_place, std::move(fit.model)), std::move(fit.report)};
}

template <class Model>
std::vector<Fit<Model, SvmReport>> typed(List<AnyFit>&& fits) {
  std::vector<Fit<Model, SvmReport>> all;
  for (AnyFit& fit : fits) all.push_back(typed<Model>(std::move(fit)));
  return all;
}

}  // namespace detail::svm

PLUMBLINE_ENTRY SvcFit fit_svc(const MatrixRef& X, const LabelsRef& labels,
                               const WeightsRef& weights, const SvcOptions& options) {
  return detail::svm::typed<SvcModel>(
      detail::svm::fit_svm(detail::svm::request_for(X, labels, weights, options)));
}

PLUMBLINE_ENTRY SvrFit fit_svr(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights,
                               const SvrOptions& options) {
  return detail::svm::typed<SvrModel>(
      detail::svm::fit_svm(detail::svm::request_for(X, y, weights, options)));
}

PLUMBLINE_ENTRY SvcFit fit_nu_svc(const MatrixRef& X, const LabelsRef& labels,
                                  const WeightsRef& weights, const NuSvcOptions& options) {
  return detail::svm::typed<SvcModel>(
      detail::svm::fit_svm(detail::svm::request_for(X, labels, weights, options)));
}

PLUMBLINE_ENTRY SvrFit fit_nu_svr(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights,
                                  const NuSvrOptions& options) {
  return detail::svm::typed<SvrModel>(
      detail::svm::fit_svm(detail::svm::request_for(X, y, weights, options)));
}

PLUMBLINE_ENTRY OneClassFit fit_one_class(const MatrixRef& X, const WeightsRef& weights,
                                          const OneClassOptions& options) {
  return detail::svm::typed<OneClassModel>(
      detail::svm::fit_svm(detail::svm::request_for(X, weights, options)));
}

PLUMBLINE_ENTRY double pooled_gamma(const MatrixRef& X, const WeightsRef& weights) {
  using namespace detail;
  const Eigen::VectorXd all = weights.values(X.view().rows());
  check_not_empty(X.view(), "X");
  check_weights(all, X.view().rows());
  const ColumnMoments moments = column_moments(X.view(), all_indices(all.size()), all);
  if (!all_finite(moments.mean)) check_finite(X.view(), "X", all.data());
  // Means are measured from the first, so that equal ones leave no rounding.
  const Eigen::VectorXd shifts =
      tabulate(moments.mean.size(), [&](Index j) { return moments.mean[j] - moments.mean[0]; });
  const double centre = shifts.mean();
  return svm::gamma_of(tabulate(shifts.size(), [&](Index j) {
    return std::hypot(moments.deviation[j], shifts[j] - centre);
  }));
}

PLUMBLINE_ENTRY std::vector<SvcFit> fit_svc_path(const MatrixRef& X, const LabelsRef& labels,
                                                 const WeightsRef& weights,
                                                 const std::vector<double>& Cs,
                                                 const SvcOptions& options) {
  return detail::svm::typed<SvcModel>(
      detail::svm::fit_svm_path(detail::svm::request_for(X, labels, weights, options), Cs));
}

PLUMBLINE_ENTRY std::vector<SvrFit> fit_svr_path(const MatrixRef& X, const VectorRef& y,
                                                 const WeightsRef& weights,
                                                 const std::vector<double>& Cs,
                                                 const SvrOptions& options) {
  return detail::svm::typed<SvrModel>(
      detail::svm::fit_svm_path(detail::svm::request_for(X, y, weights, options), Cs));
}

PLUMBLINE_ENTRY CrossValidation cross_validate_svc(const MatrixRef& X, const LabelsRef& labels,
                                                   const WeightsRef& weights,
                                                   const SvcOptions& options) {
  return detail::svm::cross_validate_svm(detail::svm::request_for(X, labels, weights, options));
}

PLUMBLINE_ENTRY CrossValidation cross_validate_svr(const MatrixRef& X, const VectorRef& y,
                                                   const WeightsRef& weights,
                                                   const SvrOptions& options) {
  return detail::svm::cross_validate_svm(detail::svm::request_for(X, y, weights, options));
}

PLUMBLINE_ENTRY Fit<SvcModel, GridReport> grid_search_svc(const MatrixRef& X,
                                                          const LabelsRef& labels,
                                                          const WeightsRef& weights,
                                                          const Grid& grid,
                                                          const SvcOptions& options) {
  return detail::svm::typed<SvcModel>(
      detail::svm::search_svm(detail::svm::request_for(X, labels, weights, options), grid));
}

PLUMBLINE_ENTRY Fit<SvrModel, GridReport> grid_search_svr(const MatrixRef& X, const VectorRef& y,
                                                          const WeightsRef& weights,
                                                          const Grid& grid,
                                                          const SvrOptions& options) {
  return detail::svm::typed<SvrModel>(
      detail::svm::search_svm(detail::svm::request_for(X, y, weights, options), grid));
}

PLUMBLINE_ENTRY CrossValidation cross_validate_nu_svc(const MatrixRef& X, const LabelsRef& labels,
                                                      const WeightsRef& weights,
                                                      const NuSvcOptions& options) {
  return detail::svm::cross_validate_svm(detail::svm::request_for(X, labels, weights, options));
}

PLUMBLINE_ENTRY CrossValidation cross_validate_nu_svr(const MatrixRef& X, const VectorRef& y,
                                                      const WeightsRef& weights,
                                                      const NuSvrOptions& options) {
  return detail::svm::cross_validate_svm(detail::svm::request_for(X, y, weights, options));
}

PLUMBLINE_ENTRY Fit<SvcModel, GridReport> grid_search_nu_svc(const MatrixRef& X,
                                                             const LabelsRef& labels,
                                                             const WeightsRef& weights,
                                                             const Grid& grid,
                                                             const NuSvcOptions& options) {
  detail::svm::Request request = detail::svm::request_for(X, labels, weights, options);
  request.nu = 1e-300;  // The option is not used, so it need not be feasible.
  return detail::svm::typed<SvcModel>(detail::svm::search_svm(request, grid));
}

PLUMBLINE_ENTRY Fit<SvrModel, GridReport> grid_search_nu_svr(const MatrixRef& X, const VectorRef& y,
                                                             const WeightsRef& weights,
                                                             const Grid& grid,
                                                             const NuSvrOptions& options) {
  return detail::svm::typed<SvrModel>(
      detail::svm::search_svm(detail::svm::request_for(X, y, weights, options), grid));
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const LabelsRef& labels,
                                    const WeightsRef& weights, const VectorRef& alpha, double bias,
                                    const SvcOptions& options) {
  return detail::svm::certify_multipliers(detail::svm::request_for(X, labels, weights, options),
                                          detail::to_vector(alpha.dense(), "alpha"), bias);
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const LabelsRef& labels,
                                    const WeightsRef& weights, const SvcModel& model,
                                    const SvcOptions& options) {
  return detail::svm::certify_model(detail::svm::request_for(X, labels, weights, options),
                                    model.parts(), model.class_parts());
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const VectorRef& y,
                                    const WeightsRef& weights, const SvrModel& model,
                                    const SvrOptions& options) {
  return detail::svm::certify_model(detail::svm::request_for(X, y, weights, options), model.parts(),
                                    {});
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const WeightsRef& weights,
                                    const OneClassModel& model, const OneClassOptions& options) {
  return detail::svm::certify_model(detail::svm::request_for(X, weights, options), model.parts(),
                                    {});
}

PLUMBLINE_ENTRY Certificate certify_nu(const MatrixRef& X, const LabelsRef& labels,
                                       const WeightsRef& weights, const SvcModel& model,
                                       const NuSvcOptions& options) {
  return detail::svm::certify_model(detail::svm::request_for(X, labels, weights, options),
                                    model.parts(), model.class_parts());
}

PLUMBLINE_ENTRY Certificate certify_nu(const MatrixRef& X, const VectorRef& y,
                                       const WeightsRef& weights, const SvrModel& model,
                                       const NuSvrOptions& options) {
  return detail::svm::certify_model(detail::svm::request_for(X, y, weights, options), model.parts(),
                                    {});
}

}  // namespace plumbline
