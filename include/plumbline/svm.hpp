#pragma once

// Support vector machines: fit_svc, fit_svr, their nu forms, fit_one_class and certify; and to tune
// them, the path over C, cross-validation and the grid search.
//
// X is any Eigen matrix, dense or sparse, with a sample in each row. Labels, targets and weights
// are any dense vectors. Weights act as repeated rows, and may be left out.

#include <optional>
#include <vector>

#include "plumbline/data/arguments.hpp"
#include "plumbline/svm/train/options.hpp"
#include "plumbline/svm/train/results.hpp"
#include "plumbline/svm_model.hpp"

namespace plumbline {

/// A support vector classifier. For each pair of classes, with y = +1 on the larger label:
///
///     minimise  |w|^2 / 2 + C sum_i weight_i max(0, 1 - y_i f(x_i)),   f(x) = w . phi(x) + bias.
PLUMBLINE_ENTRY SvcFit fit_svc(const MatrixRef& X, const LabelsRef& labels,
                               const WeightsRef& weights, const SvcOptions& options = {});
inline SvcFit fit_svc(const MatrixRef& X, const LabelsRef& labels, const SvcOptions& options = {}) {
  return fit_svc(X, labels, std::nullopt, options);
}

/// Epsilon regression:
///
///     minimise  |w|^2 / 2 + C sum_i weight_i max(0, |y_i - f(x_i)| - epsilon).
PLUMBLINE_ENTRY SvrFit fit_svr(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights,
                               const SvrOptions& options = {});
inline SvrFit fit_svr(const MatrixRef& X, const VectorRef& y, const SvrOptions& options = {}) {
  return fit_svr(X, y, std::nullopt, options);
}

/// Classification with a share nu in place of C. For each pair of classes:
///
///     minimise  |w|^2 / 2 + sum_i weight_i (max(0, margin - y_i f(x_i)) - nu margin).
///
/// The model is f / margin, which is what `fit_svc` gives at C = 1 / margin.
PLUMBLINE_ENTRY SvcFit fit_nu_svc(const MatrixRef& X, const LabelsRef& labels,
                                  const WeightsRef& weights, const NuSvcOptions& options = {});
inline SvcFit fit_nu_svc(const MatrixRef& X, const LabelsRef& labels,
                         const NuSvcOptions& options = {}) {
  return fit_nu_svc(X, labels, std::nullopt, options);
}

/// Regression that finds its own epsilon, and reports it:
///
///     minimise  |w|^2 / 2 + C sum_i weight_i (max(0, |y_i - f(x_i)| - epsilon) + nu epsilon).
PLUMBLINE_ENTRY SvrFit fit_nu_svr(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights,
                                  const NuSvrOptions& options = {});
inline SvrFit fit_nu_svr(const MatrixRef& X, const VectorRef& y, const NuSvrOptions& options = {}) {
  return fit_nu_svr(X, y, std::nullopt, options);
}

/// A region that holds all but a share nu of the rows. With W the sum of the weights:
///
///     minimise  |w|^2 / 2 + nu W bias + sum_i weight_i max(0, -f(x_i)).
PLUMBLINE_ENTRY OneClassFit fit_one_class(const MatrixRef& X, const WeightsRef& weights,
                                          const OneClassOptions& options = {});
inline OneClassFit fit_one_class(const MatrixRef& X, const OneClassOptions& options = {}) {
  return fit_one_class(X, std::nullopt, options);
}

/// One over the number of features times the variance of all the entries of X together, or 1 if
/// they are equal. It is the gamma that scikit-learn calls "scale".
PLUMBLINE_ENTRY double pooled_gamma(const MatrixRef& X, const WeightsRef& weights = std::nullopt);

/// What `fit_svc` gives for each of `Cs`, in their order and for less work. `options.C` and
/// `options.warm_start` are not used, and `time_limit` is for the whole path.
PLUMBLINE_ENTRY std::vector<SvcFit> fit_svc_path(const MatrixRef& X, const LabelsRef& labels,
                                                 const WeightsRef& weights,
                                                 const std::vector<double>& Cs,
                                                 const SvcOptions& options = {});
inline std::vector<SvcFit> fit_svc_path(const MatrixRef& X, const LabelsRef& labels,
                                        const std::vector<double>& Cs,
                                        const SvcOptions& options = {}) {
  return fit_svc_path(X, labels, std::nullopt, Cs, options);
}

/// The same for `fit_svr`.
PLUMBLINE_ENTRY std::vector<SvrFit> fit_svr_path(const MatrixRef& X, const VectorRef& y,
                                                 const WeightsRef& weights,
                                                 const std::vector<double>& Cs,
                                                 const SvrOptions& options = {});
inline std::vector<SvrFit> fit_svr_path(const MatrixRef& X, const VectorRef& y,
                                        const std::vector<double>& Cs,
                                        const SvrOptions& options = {}) {
  return fit_svr_path(X, y, std::nullopt, Cs, options);
}

/// Scores `fit_svc` with these options by `options.score`, on `options.folds`.
PLUMBLINE_ENTRY CrossValidation cross_validate_svc(const MatrixRef& X, const LabelsRef& labels,
                                                   const WeightsRef& weights,
                                                   const SvcOptions& options = {});
inline CrossValidation cross_validate_svc(const MatrixRef& X, const LabelsRef& labels,
                                          const SvcOptions& options = {}) {
  return cross_validate_svc(X, labels, std::nullopt, options);
}

/// The same for `fit_svr`.
PLUMBLINE_ENTRY CrossValidation cross_validate_svr(const MatrixRef& X, const VectorRef& y,
                                                   const WeightsRef& weights,
                                                   const SvrOptions& options = {});
inline CrossValidation cross_validate_svr(const MatrixRef& X, const VectorRef& y,
                                          const SvrOptions& options = {}) {
  return cross_validate_svr(X, y, std::nullopt, options);
}

/// The same for the nu forms.
PLUMBLINE_ENTRY CrossValidation cross_validate_nu_svc(const MatrixRef& X, const LabelsRef& labels,
                                                      const WeightsRef& weights,
                                                      const NuSvcOptions& options = {});
inline CrossValidation cross_validate_nu_svc(const MatrixRef& X, const LabelsRef& labels,
                                             const NuSvcOptions& options = {}) {
  return cross_validate_nu_svc(X, labels, std::nullopt, options);
}

PLUMBLINE_ENTRY CrossValidation cross_validate_nu_svr(const MatrixRef& X, const VectorRef& y,
                                                      const WeightsRef& weights,
                                                      const NuSvrOptions& options = {});
inline CrossValidation cross_validate_nu_svr(const MatrixRef& X, const VectorRef& y,
                                             const NuSvrOptions& options = {}) {
  return cross_validate_nu_svr(X, y, std::nullopt, options);
}

/// Cross-validates each C and gamma of the grid on the same folds, and fits all the rows with the
/// best. Everything else comes from `options`, whose `time_limit` is for the whole search.
PLUMBLINE_ENTRY Fit<SvcModel, GridReport> grid_search_svc(const MatrixRef& X,
                                                          const LabelsRef& labels,
                                                          const WeightsRef& weights,
                                                          const Grid& grid,
                                                          const SvcOptions& options = {});
inline Fit<SvcModel, GridReport> grid_search_svc(const MatrixRef& X, const LabelsRef& labels,
                                                 const Grid& grid, const SvcOptions& options = {}) {
  return grid_search_svc(X, labels, std::nullopt, grid, options);
}

/// The same for `fit_svr`.
PLUMBLINE_ENTRY Fit<SvrModel, GridReport> grid_search_svr(const MatrixRef& X, const VectorRef& y,
                                                          const WeightsRef& weights,
                                                          const Grid& grid,
                                                          const SvrOptions& options = {});
inline Fit<SvrModel, GridReport> grid_search_svr(const MatrixRef& X, const VectorRef& y,
                                                 const Grid& grid, const SvrOptions& options = {}) {
  return grid_search_svr(X, y, std::nullopt, grid, options);
}

/// The same for `fit_nu_svc`, over nu and gamma.
PLUMBLINE_ENTRY Fit<SvcModel, GridReport> grid_search_nu_svc(const MatrixRef& X,
                                                             const LabelsRef& labels,
                                                             const WeightsRef& weights,
                                                             const Grid& grid,
                                                             const NuSvcOptions& options = {});
inline Fit<SvcModel, GridReport> grid_search_nu_svc(const MatrixRef& X, const LabelsRef& labels,
                                                    const Grid& grid,
                                                    const NuSvcOptions& options = {}) {
  return grid_search_nu_svc(X, labels, std::nullopt, grid, options);
}

/// The same for `fit_nu_svr`, over C and gamma at `options.nu`.
PLUMBLINE_ENTRY Fit<SvrModel, GridReport> grid_search_nu_svr(const MatrixRef& X, const VectorRef& y,
                                                             const WeightsRef& weights,
                                                             const Grid& grid,
                                                             const NuSvrOptions& options = {});
inline Fit<SvrModel, GridReport> grid_search_nu_svr(const MatrixRef& X, const VectorRef& y,
                                                    const Grid& grid,
                                                    const NuSvrOptions& options = {}) {
  return grid_search_nu_svr(X, y, std::nullopt, grid, options);
}

/// The certificate of anyone's two-class solution: an unsigned multiplier for each row, and
/// f(x) = sum_i y_i alpha_i K(x_i, x) + bias with y = +1 on the larger label.
PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const LabelsRef& labels,
                                    const WeightsRef& weights, const VectorRef& alpha, double bias,
                                    const SvcOptions& options = {});
inline Certificate certify(const MatrixRef& X, const LabelsRef& labels, const VectorRef& alpha,
                           double bias, const SvcOptions& options = {}) {
  return certify(X, labels, std::nullopt, alpha, bias, options);
}

/// The certificate of a model on the data that it was fitted to. The kernel and the scaling are the
/// model's own; the options give C, epsilon, nu and the class weights.
PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const LabelsRef& labels,
                                    const WeightsRef& weights, const SvcModel& model,
                                    const SvcOptions& options = {});
inline Certificate certify(const MatrixRef& X, const LabelsRef& labels, const SvcModel& model,
                           const SvcOptions& options = {}) {
  return certify(X, labels, std::nullopt, model, options);
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const VectorRef& y,
                                    const WeightsRef& weights, const SvrModel& model,
                                    const SvrOptions& options = {});
inline Certificate certify(const MatrixRef& X, const VectorRef& y, const SvrModel& model,
                           const SvrOptions& options = {}) {
  return certify(X, y, std::nullopt, model, options);
}

PLUMBLINE_ENTRY Certificate certify(const MatrixRef& X, const WeightsRef& weights,
                                    const OneClassModel& model,
                                    const OneClassOptions& options = {});
inline Certificate certify(const MatrixRef& X, const OneClassModel& model,
                           const OneClassOptions& options = {}) {
  return certify(X, std::nullopt, model, options);
}

/// The same for the nu forms, with the margin or the epsilon that suits the model best.
PLUMBLINE_ENTRY Certificate certify_nu(const MatrixRef& X, const LabelsRef& labels,
                                       const WeightsRef& weights, const SvcModel& model,
                                       const NuSvcOptions& options = {});
inline Certificate certify_nu(const MatrixRef& X, const LabelsRef& labels, const SvcModel& model,
                              const NuSvcOptions& options = {}) {
  return certify_nu(X, labels, std::nullopt, model, options);
}

PLUMBLINE_ENTRY Certificate certify_nu(const MatrixRef& X, const VectorRef& y,
                                       const WeightsRef& weights, const SvrModel& model,
                                       const NuSvrOptions& options = {});
inline Certificate certify_nu(const MatrixRef& X, const VectorRef& y, const SvrModel& model,
                              const NuSvrOptions& options = {}) {
  return certify_nu(X, y, std::nullopt, model, options);
}

}  // namespace plumbline

#ifndef PLUMBLINE_COMPILED
#include "plumbline/svm/train/entry.hpp"
#endif
