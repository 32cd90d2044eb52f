#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/analysis/dataset.hpp"
#include "plumbline/analysis/progress.hpp"
#include "plumbline/core/control.hpp"
#include "plumbline/data/moments.hpp"
#include "plumbline/data/occupied_columns.hpp"
#include "plumbline/least_squares/options.hpp"
#include "plumbline/normal/stored_passes.hpp"

namespace plumbline::detail::analysis {

inline void check_fraction(double value, const char* name) {
  if (!is_finite(value) || value < 0 || value > 1)
    reject(name, " is ", value, "; it must be from 0 to 1");
}

/// One run of an analysis: what it may use, and what it asks of the least-squares solver.
struct Analysis {
  /// From any options with these members. With no ridge a penalised intercept is a free one.
  template <class Options>
  Analysis(const Options& options, Intercept intercept)
      : executor{default_isa(), options.threads},
        control(options.time_limit, options.cancel),
        progress(options.observer, control) {
    fitting.intercept = intercept == Intercept::penalized ? Intercept::free : intercept;
    fitting.threads = options.threads;
    fitting.memory_limit = options.memory_limit;
    least_squares::check_options(fitting);
    if (!progress) return;
    fitting.observer = [listener = progress](const LeastSquaresProgress& fit) {
      return listener.report({AnalysisStage::refining, fit.iterations, fit.error_estimate});
    };
  }

  /// For work that may be left half done, and so is followed by `throw_if_interrupted`.
  Executor interruptible() const { return {executor.isa, executor.threads, &control}; }

  void throw_if_interrupted() const {
    if (const auto cause = control.interruption()) throw Interrupted(*cause);
  }

  void begin(AnalysisStage stage) const {
    progress.report({stage});
    throw_if_interrupted();
  }

  /// The bytes of so many doubles, and of what any pass over the rows holds: vectors, and blocks.
  static double bytes(double doubles, Index rows, Index features) {
    const Index side = std::min(rows, features) + 1;
    const double vectors = 14 * to_double(rows) + 16 * to_double(features);
    const double blocks = 4 * to_double(std::min(rows, block_height(side)) * side);
    return 8 * (doubles + vectors + blocks);
  }

  void check_memory(double doubles, Index rows, Index features, const char* what) const {
    detail::check_memory(bytes(doubles, rows, features), fitting.memory_limit, what,
                         "raise the limit, or use fewer columns");
  }

  /// The rows that are made dense at a time.
  static Index block_height(Index width) { return std::max<Index>(768, 100'000 / (width + 1)); }

  Executor executor;
  Control control;
  Progress<AnalysisProgress> progress;
  /// Without a time limit or cancel flag: a fit runs under `control`.
  LeastSquaresOptions fitting;
};

/// The memory of a `RowReader`.
inline double reader_doubles(const MatrixView& X) {
  return X.is_csc() ? 1.5 * to_double(std::min(X.entries(), RowReader::block_entries(X.cols())))
                    : 0;
}

inline Observations checked_rows(const Dataset& data) {
  static const Reduction local;
  Observations rows(data.X.view(), data.y ? DenseView(strided(*data.y)) : DenseView(),
                    data.weights ? &*data.weights : nullptr, local);
  check_finite(rows.Y(), "y", rows.root_weights());
  return rows;
}

/// The square roots of the weights, scaled to unit length.
inline Eigen::VectorXd unit_root_weights(const Observations& rows) {
  Eigen::VectorXd roots(rows.size());
  for (Index i = 0; i < roots.size(); ++i) roots[i] = std::sqrt(rows.weight(i));
  return roots / roots.norm();
}

/// Exact for a constant y.
inline double mean_of_y(const Observations& rows) {
  return column_moments({rows.Y(), rows.weights()}).mean[0];
}

/// y - X b - b0, each summed in double-double and rounded once; 0 for a row of weight zero. With
/// `no_output`, y counts as 0.
inline Eigen::VectorXd exact_residuals(const Executor& executor, const Observations& rows,
                                       const LinearModel& model, Index output = 0) {
  // An exact product overflows from factors of 1e300. So powers of two bring y and each coefficient
  // near 1, and x takes up the difference.
  double largest = std::abs(model.intercept());
  for (Index i = 0; i < rows.size(); ++i) {
    if (rows.weight(i) > 0) largest = std::max(largest, std::abs(rows.Y()(i, 0)));
  }
  const double unit = scale_for(largest);
  const Index n = rows.features();
  Frame frame{Eigen::VectorXd::Zero(rows.width()), {}};
  List<DoubleDouble> scaled(n + 1);
  frame.scale[n + 1] = unit;
  scaled[n] = {model.intercept() * unit};
  for (Index j = 0; j < n; ++j) {
    const double b = model.coefficients()[j];
    if (b == 0) continue;
    const int power = std::clamp(std::ilogb(unit) + std::ilogb(b), -1020, 1020);
    frame.scale[j] = std::ldexp(1.0, power);
    scaled[j] = {std::ldexp(b, std::ilogb(unit) - power)};
  }
  Estimate estimate{output, std::move(scaled), {}};
  DenseMatrix residuals(rows.size(), 1);
  StoredPasses(executor, rows).find_gradients(frame, {&estimate}, &residuals);
  return tabulate(rows.size(), [&](Index i) { return residuals(i, 0) / unit; });
}

/// Takes the empty columns out of `rows` if X is sparse and wide, and appends a column of ones if
/// asked. The result holds the copy, if one is needed, and `doubles` gets its memory.
inline OccupiedColumns compact(const Analysis& run, Observations& rows, bool with_ones,
                               double& doubles) {
  const MatrixView X = rows.X();
  const bool drops = X.is_sparse() && X.cols() > X.rows();
  doubles = with_ones || drops ? (X.is_sparse() ? 1.5 : 1) * to_double(X.entries() + X.rows()) : 0;
  run.check_memory(doubles + reader_doubles(X), X.rows(), X.cols(), "a copy of X");
  OccupiedColumns columns(X, drops);
  if (doubles > 0) rows = columns.copy(rows, with_ones);
  return columns;
}

}  // namespace plumbline::detail::analysis
