#pragma once

#include <Eigen/Core>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "plumbline/absorb/effects.hpp"
#include "plumbline/analysis/progress.hpp"
#include "plumbline/core/checks.hpp"
#include "plumbline/linear/model/loss.hpp"
#include "plumbline/model/linear_model.hpp"
#include "plumbline/model/weight_kind.hpp"

namespace plumbline {

/// What the standard errors assume about the noise.
enum class Covariance {
  classical,   ///< Independent, and of one variance.
  hc0,         ///< Independent, of any variances: each is taken as the squared residual (White).
  hc1,         ///< The same, times rows / residual degrees of freedom.
  hc2,         ///< The same, each over 1 - leverage.
  hc3,         ///< The same, each over (1 - leverage)^2.
  newey_west,  ///< Correlated between rows up to `lags` apart.
  clustered,   ///< Correlated in any way within each of the `clusters`.
};

constexpr const char* to_string(Covariance covariance) noexcept {
  return detail::enum_name(covariance,
                           {"classical", "hc0", "hc1", "hc2", "hc3", "newey_west", "clustered"});
}

struct InferenceOptions {
  /// One for each column, for printing. Empty gives x0, x1, ...
  std::vector<std::string> names = {};
  Intercept intercept = Intercept::free;
  Covariance covariance = Covariance::classical;
  /// For `newey_west`. -1 is floor(4 (rows / 100)^(2/9)).
  Index lags = -1;
  /// For `clustered`: a label for each row.
  Eigen::VectorXi clusters = {};
  WeightKind weight_kind = WeightKind::undeclared;
  /// The coverage of the intervals.
  double level = 0.95;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  const std::atomic<bool>* cancel = nullptr;
  AnalysisObserver observer{};
  /// Squared, logistic, Poisson, gamma or Tweedie.
  Loss loss{};
  /// For each row, a part of eta that is known.
  Eigen::VectorXd offset = {};
  /// For `clustered` in two ways: a second label for each row.
  Eigen::VectorXi second_clusters = {};
  /// Fixed effects: a row for each row of X, and a column of labels for each factor.
  LabelMatrix absorb = {};
  /// For two-stage least squares: the columns of X that are correlated with the noise, and a column
  /// for each instrument that is not in X.
  std::vector<Index> endogenous = {};
  DenseMatrix instruments = {};
  /// One for each column of `absorb`. Empty gives factor0, factor1, ...
  std::vector<std::string> absorb_names = {};
};

namespace detail::analysis {

inline void check_options(const InferenceOptions& options) {
  check_enumerator(options.covariance, Covariance::clustered, "covariance", "a named Covariance");
  check_enumerator(options.weight_kind, WeightKind::undeclared, "weight_kind",
                   "WeightKind::counts, precisions or sampling");
  if (options.weight_kind == WeightKind::sampling && options.covariance == Covariance::classical) {
    reject("covariance is classical, which is wrong for sampling weights; use hc1, or clustered");
  }
  if (!is_finite(options.level) || options.level <= 0 || options.level >= 1) {
    reject("level is ", options.level, "; it must be between 0 and 1, such as 0.95");
  }
  if (options.lags < -1) reject("lags is ", options.lags, "; it must be at least 0, or -1");
  if (options.lags >= 0 && options.covariance != Covariance::newey_west) {
    reject("lags is set but covariance is ", options.covariance, "; it must be newey_west");
  }
  if (options.clusters.size() > 0 && options.covariance != Covariance::clustered) {
    reject("clusters is set but covariance is ", options.covariance, "; it must be clustered");
  }
  if (options.second_clusters.size() > 0 && options.clusters.size() == 0) {
    reject("second_clusters is set but clusters is not; two-way clusters need both");
  }
  if (options.loss.kind() >= Loss::Kind::huber) {
    reject("loss is ", options.loss,
           ", which has no standard errors here; infer takes the squared, "
           "logistic, poisson, gamma and tweedie losses, and fit_linear fits this one");
  }
  const auto endogenous = static_cast<Index>(options.endogenous.size());
  if (endogenous > options.instruments.cols() ||
      (endogenous == 0 && options.instruments.size() > 0)) {
    reject("endogenous has ", endogenous, " columns and instruments has ",
           options.instruments.cols(),
           "; two-stage least squares needs an endogenous column, and an instrument for each");
  }
  if (endogenous > 0 && options.loss.kind() != Loss::Kind::squared) {
    reject("endogenous is set but loss is ", options.loss, "; it must be squared");
  }
  const Loss::Kind loss = options.loss.kind();
  if (options.absorb.size() > 0 && loss != Loss::Kind::squared && loss != Loss::Kind::poisson) {
    reject("absorb is set but loss is ", options.loss,
           "; it must be squared or poisson, or else the levels must be dummies in X");
  }
  if (const auto names = static_cast<Index>(options.absorb_names.size());
      names > 0 && names != options.absorb.cols()) {
    reject("absorb_names has ", names, " entries but absorb has ", options.absorb.cols(),
           " columns; they must match");
  }
}

/// Of the options that have an entry for each row.
inline void check_sizes(const InferenceOptions& options, Index rows) {
  if (options.covariance == Covariance::clustered)
    check_rows(options.clusters.size(), "clusters", rows);
  if (options.second_clusters.size() > 0)
    check_rows(options.second_clusters.size(), "second_clusters", rows);
  if (options.offset.size() > 0) check_rows(options.offset.size(), "offset", rows);
  if (options.absorb.size() > 0) check_rows(options.absorb.rows(), "absorb", rows);
  if (options.instruments.cols() > 0) check_rows(options.instruments.rows(), "instruments", rows);
}

/// No default is safe: survey weights taken for counts make the errors far too small.
inline void check_weight_kind(const InferenceOptions& options, bool is_weighted) {
  if (!is_weighted || options.weight_kind != WeightKind::undeclared) return;
  reject(
      "the rows have weights, and standard errors depend on what they mean; set weight_kind to "
      "WeightKind::counts (repeated rows), precisions (inverse variances) or sampling (a survey)");
}

}  // namespace detail::analysis
}  // namespace plumbline
