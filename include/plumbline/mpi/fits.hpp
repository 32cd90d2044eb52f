#pragma once

#include <Eigen/Core>
#include <array>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/least_squares/fit.hpp"
#include "plumbline/linear/fit/fit.hpp"
#include "plumbline/mpi/reduction.hpp"

// The fits of one process, given a reduction over the ranks. Each rank solves the reduced problem
// for itself, so all must be asked the same and round alike.

namespace plumbline::detail::mpi {

/// The value that the ranks have in common. Those without one take the others', or 0.
inline double common_value(const Reduction& ranks, double value, const char* name,
                           bool has_one = true) {
  constexpr double none = std::numeric_limits<double>::lowest();
  std::array<double, 2> extremes{has_one ? value : none, has_one ? -value : none};
  ranks.maximum(extremes.data(), 2);
  if (extremes[0] == none) return 0;
  if (extremes[0] != -extremes[1]) {
    reject(name, " ranges from ", -extremes[1], " to ", extremes[0],
           " over the ranks; it must be the same on all");
  }
  return extremes[0];
}

inline bool is_true_anywhere(const Reduction& ranks, bool here) {
  double found = here ? 1 : 0;
  ranks.maximum(&found, 1);
  return found > 0;
}

inline void check_common(const Reduction& ranks, const Eigen::VectorXd& values, const char* name) {
  common_value(ranks, to_double(values.size()), text("the length of ", name).c_str());
  Eigen::VectorXd highest = values;
  ranks.maximum(highest.data(), highest.size());
  for (Index j = 0; j < values.size(); ++j) {
    if (highest[j] > values[j]) {
      reject(name, " is ", values[j], " at entry ", j, " (counting from 0) but ", highest[j],
             " on another rank; it must be the same on all");
    }
  }
}

/// The options that every fit has.
template <class Options>
void check_common_options(const Reduction& ranks, const Options& options) {
  common_value(ranks, options.ridge, "ridge");
  common_value(ranks, static_cast<int>(options.intercept), "intercept");
  common_value(ranks, static_cast<double>(options.memory_limit), "memory_limit");
  common_value(ranks, to_double(options.max_iterations), "max_iterations");
  common_value(ranks, static_cast<int>(default_isa()),
               "the instruction set, which PLUMBLINE_ISA can lower,");
}

/// This rank's rows of a matrix. If it has none, they take the width and storage of the others'.
inline MatrixView share_of(const Reduction& ranks, const MatrixView& own, const char* name) {
  const auto common = [&](Index value, const std::string& what) {
    return static_cast<Index>(common_value(ranks, to_double(value), what.c_str(), own.rows() > 0));
  };
  const Index cols = common(own.cols(), text("the number of columns of ", name));
  const bool is_sparse =
      common(own.is_sparse() ? 1 : 0, text("the storage of ", name, " (0 dense, 1 sparse)")) > 0;
  if (own.rows() > 0) return own;
  if (is_sparse) return SparseView{0, cols};
  return DenseView(Strided<const double>{nullptr, 0, cols, 0, 0});
}

/// fit(ranks), which returns on every rank or throws on every rank. Whatever may throw, even the
/// conversion of an argument, belongs inside it.
template <class F>
auto together(MPI_Comm communicator, const F& fit) {
  MpiReduction ranks(communicator);
  std::optional<decltype(fit(ranks))> result;
  ranks.together([&] { result.emplace(fit(ranks)); });
  return std::move(*result);
}

inline least_squares::LinearSolution fit_least_squares(MpiReduction& ranks, const MatrixRef& X,
                                                       const VectorRef& y,
                                                       std::optional<Eigen::VectorXd> weights,
                                                       const LeastSquaresOptions& options) {
  const Index count = X.view().rows();
  check_rows(y.view().rows(), "y", count);
  least_squares::check_options(options);
  check_common_options(ranks, options);
  common_value(ranks, static_cast<int>(options.method), "method");
  common_value(ranks, options.accuracy, "accuracy");
  const MatrixView own_X = share_of(ranks, X.view(), "X");
  const MatrixView own_y = share_of(ranks, y.view(), "y");
  const bool from_float = is_true_anywhere(ranks, count > 0 && X.from_float());
  if (is_true_anywhere(ranks, weights.has_value()) && !weights)
    weights = Eigen::VectorXd::Ones(count);

  const Observations rows(own_X, own_y.dense(), weights ? &*weights : nullptr, ranks);
  least_squares::LinearSolution solution =
      least_squares::fit_rows(rows, from_float, ranks.in_step<LeastSquaresProgress>(options));
  if (ranks.ran_out_of_time(solution.report.status)) {
    const Control expired(Control::Seconds::zero(), nullptr);
    least_squares::note_interruption({default_isa(), 1, &expired}, solution.report);
  }
  return solution;
}

inline linear::Rows linear_rows(const Reduction& ranks, const MatrixRef& X, const VectorRef& y,
                                const char* name, const WeightsRef& weights) {
  const MatrixView own = share_of(ranks, X.view(), "X");
  if (own.cols() == 0) reject("X has no rows, or no columns, on any rank; it needs some of both");
  return {own, to_vector(y.dense(), name), weights.values(own.rows())};
}

inline std::vector<linear::Fitted> fit_path(MpiReduction& ranks, linear::Rows rows,
                                            const std::vector<double>& lassos,
                                            const LinearOptions& options) {
  linear::check_options(options, rows.X.rows(), rows.X.cols());
  if (options.loss.kind() == Loss::Kind::quantile) {
    reject("loss is ", options.loss, "; over MPI it must be smooth, so fit quantiles on one rank");
  }
  check_common_options(ranks, options);
  common_value(ranks, static_cast<int>(options.loss.kind()), "the kind of loss");
  common_value(ranks, options.loss.parameter(), "the parameter of the loss");
  common_value(ranks, options.standardize ? 1 : 0, "standardize");
  common_value(ranks, options.tolerance, "tolerance");
  check_common(ranks, Eigen::VectorXd::Map(lassos.data(), static_cast<Index>(lassos.size())),
               "lasso");
  check_common(ranks, options.lower, "lower");
  check_common(ranks, options.upper, "upper");
  check_common(ranks, options.penalty_factors, "penalty_factors");

  std::vector<linear::Fitted> fits =
      linear::fit_path(std::move(rows), lassos, ranks.in_step<LinearProgress>(options), ranks);
  for (linear::Fitted& fit : fits) {
    if (!ranks.ran_out_of_time(fit.report.status)) continue;
    fit.report.status = Status::time_limit;
    fit.report.warnings.clear();
    linear::warn(fit.report, options.names);
  }
  return fits;
}

inline std::vector<LinearFit> fit_linear_path(MpiReduction& ranks, const MatrixRef& X,
                                              const VectorRef& y, const WeightsRef& weights,
                                              const std::vector<double>& lassos,
                                              const LinearOptions& options) {
  std::vector<LinearFit> fits;
  for (linear::Fitted& each :
       fit_path(ranks, linear_rows(ranks, X, y, "y", weights), lassos, options)) {
    fits.push_back(linear::to_fit(std::move(each)));
  }
  return fits;
}

/// The classes are those that any rank has.
inline LogisticFit fit_logistic(MpiReduction& ranks, const MatrixRef& X, const LabelsRef& labels,
                                const WeightsRef& weights, const LinearOptions& options) {
  linear::Rows rows = linear_rows(ranks, X, labels, "labels", weights);
  check_rows(rows.y.size(), "labels", rows.X.rows());
  check_each_weight(rows.weights, rows.X.rows());
  check_finite(DenseView(strided(rows.y)), "labels", rows.weights.data());
  if (!labels.lost.empty()) check_rounding(labels, rows.y, rows.weights);
  const Eigen::VectorXd found = ranks.gathered(classes_among(rows.y, rows.weights));
  if (found.size() == 0) reject_weightless();
  const linear::Classification task(std::move(rows), options,
                                    classes_among(found, Eigen::VectorXd::Ones(found.size())));
  return task.to_fit(fit_path(ranks, task.rows, {options.lasso}, task.options).front());
}

}  // namespace plumbline::detail::mpi
