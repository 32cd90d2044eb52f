#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <cstdint>
#include <map>

#include "plumbline/data/arguments.hpp"
#include "plumbline/selection/partition.hpp"
#include "plumbline/svm/dual/interface.hpp"
#include "plumbline/svm/train/options.hpp"
#include "plumbline/svm/train/targets.hpp"

namespace plumbline::detail::svm {

/// The arguments of a call, checked, in one form for the three kinds of SVM. It borrows X and the
/// options, and its clock is running.
struct Request {
  SvmKind kind = SvmKind::classification;
  MatrixView X;
  Eigen::VectorXd y;  ///< Empty for one-class.
  Eigen::VectorXd weights;
  Kernel kernel = Kernel::linear();
  bool standardize = false;
  const SvmParts* warm_start = nullptr;
  SolverControl control;

  double C = 1;
  Epsilon epsilon;
  double nu = 0;  ///< Positive for the nu forms and for one-class.
  bool one_vs_rest = false;
  bool balanced = false;
  const std::map<double, double>* class_weights = nullptr;  ///< Null unless they are in use.
  bool probabilities = false;
  const Folds* folds = nullptr;  ///< Null for one-class, as is the score.
  std::uint64_t seed = 0;
  const Score* score = nullptr;

  /// What each row counts for in the loss, given these weights for the rows.
  Eigen::VectorXd loss_weights(const Eigen::VectorXd& row_weights) const {
    if (class_weights == nullptr) return row_weights;
    return weighted_by_class(y, row_weights, balanced, *class_weights);
  }
};

/// `y` is null for one-class.
PLUMBLINE_NOINLINE inline void read_data(const MatrixRef& X, const VectorRef* y,
                                         const WeightsRef& weights, Request& request) {
  const char* const name = request.kind == SvmKind::classification ? "labels" : "y";
  request.X = X.view();
  if (y != nullptr) request.y = to_vector(y->dense(), name);
  request.weights = weights.values(request.X.rows());
  check_not_empty(request.X, "X");
  if (y != nullptr) check_rows(request.y.size(), name, request.X.rows());
  check_weights(request.weights, request.X.rows());
  check_finite(DenseView(strided(request.y)), name, request.weights.data());
}

inline void check_control(const SolverControl& control, const Kernel& kernel) {
  check_positive(control.tolerance, "tolerance");
  const Solver solver = control.solver;
  check_enumerator(solver, Solver::coordinate_descent, "solver", "one of the named Solver values");
  const bool needs_linear =
      solver == Solver::interior_point || solver == Solver::coordinate_descent;
  if (needs_linear && !is_linear(kernel)) {
    reject("solver is ", solver, " but the kernel is ", kernel,
           "; that solver needs the linear one");
  }
  check_at_least(control.max_iterations.value_or(0), 0, "max_iterations");
  check_threads(control.threads);
}

/// The options that every kind has.
template <class Options>
Request common_request(SvmKind kind, const Options& options) {
  Request request;
  request.kind = kind;
  request.kernel = options.kernel;
  request.standardize = options.standardize;
  if (options.warm_start) request.warm_start = &options.warm_start->parts();
  SolverControl& control = request.control;
  control.solver = options.solver;
  control.tolerance = options.tolerance;
  control.max_iterations = options.max_iterations;
  control.run = Control(options.time_limit, options.cancel);
  control.progress = Progress<SvmProgress>(options.observer, control.run);
  control.cache_bytes = options.cache_bytes;
  control.memory_limit = options.memory_limit;
  control.threads = options.threads;
  check_control(control, options.kernel);
  return request;
}

inline double checked_nu(double nu) {
  if (is_finite(nu) && nu > 0 && nu <= 1) return nu;
  reject("nu is ", nu, "; it must be greater than 0 and at most 1");
}

template <class Options>
Request classification_request(const MatrixRef& X, const LabelsRef& labels,
                               const WeightsRef& weights, const Options& options) {
  Request request = common_request(SvmKind::classification, options);
  read_data(X, &labels, weights, request);
  if (!labels.lost.empty()) check_rounding(labels, request.y, request.weights);
  request.balanced = options.balanced;
  if (options.balanced || !options.class_weights.empty())
    request.class_weights = &options.class_weights;
  request.probabilities = options.probabilities;
  selection::check_folds(options.folds, request.weights);
  request.folds = &options.folds;
  request.seed = options.seed;
  request.score = &options.score;
  return request;
}

template <class Options>
Request regression_request(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights,
                           const Options& options) {
  Request request = common_request(SvmKind::regression, options);
  read_data(X, &y, weights, request);
  check_positive(request.C = options.C, "C");
  request.folds = &options.folds;
  request.seed = options.seed;
  request.score = &options.score;
  return request;
}

inline Request request_for(const MatrixRef& X, const LabelsRef& labels, const WeightsRef& weights,
                           const SvcOptions& options) {
  Request request = classification_request(X, labels, weights, options);
  check_positive(request.C = options.C, "C");
  request.one_vs_rest = options.one_vs_rest;
  if (options.one_vs_rest && !is_linear(options.kernel)) {
    reject("one_vs_rest is set but the kernel is ", options.kernel, "; it needs the linear one");
  }
  return request;
}

inline Request request_for(const MatrixRef& X, const LabelsRef& labels, const WeightsRef& weights,
                           const NuSvcOptions& options) {
  Request request = classification_request(X, labels, weights, options);
  request.nu = checked_nu(options.nu);
  return request;
}

inline Request request_for(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights,
                           const SvrOptions& options) {
  Request request = regression_request(X, y, weights, options);
  check_non_negative(request.epsilon = options.epsilon, "epsilon");
  return request;
}

inline Request request_for(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights,
                           const NuSvrOptions& options) {
  Request request = regression_request(X, y, weights, options);
  request.epsilon = 0;
  request.nu = checked_nu(options.nu);
  return request;
}

inline Request request_for(const MatrixRef& X, const WeightsRef& weights,
                           const OneClassOptions& options) {
  Request request = common_request(SvmKind::one_class, options);
  read_data(X, nullptr, weights, request);
  request.nu = checked_nu(options.nu);
  return request;
}

}  // namespace plumbline::detail::svm
