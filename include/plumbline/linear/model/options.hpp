#pragma once

#include <Eigen/Core>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "plumbline/linear/model/report.hpp"
#include "plumbline/model/linear_model.hpp"
#include "plumbline/selection/options.hpp"

namespace plumbline {

/// A vector that is left empty stands for none.
struct LinearOptions {
  Loss loss{};
  /// The multiples of |b|^2 / 2 and of |b|_1 that are added to the sum of the losses.
  double ridge = 0;
  double lasso = 0;
  Intercept intercept = Intercept::free;
  /// For each row, a part of eta that is known.
  Eigen::VectorXd offset{};
  /// For each column, bounds on its coefficient. They may be infinite.
  Eigen::VectorXd lower{};
  Eigen::VectorXd upper{};
  /// For each column, a multiple of both penalties.
  Eigen::VectorXd penalty_factors{};
  /// Penalise each coefficient as if its column had variance 1. The coefficients and their bounds
  /// stay in the caller's units.
  bool standardize = false;
  /// `converged` means that the relative gap is within this.
  double tolerance = 1e-8;
  /// Newton steps, for each fit.
  Index max_iterations = 1000;
  /// For a whole path or search, apart from the certificates' passes over the data.
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  /// 0 is OpenMP's default.
  int threads = 0;
  /// It runs on the thread that called the fit, and returns false to stop it.
  std::function<bool(const LinearProgress&)> observer{};
  /// The fit stops soon after this is set, from any thread or from a signal handler.
  const std::atomic<bool>* cancel = nullptr;
  /// Bytes of working memory.
  std::size_t memory_limit = detail::default_memory_limit;
  /// For cross-validation and searches.
  Folds folds = 5;
  std::uint64_t seed = 0;
  Score score{};
  /// One for each column, for warnings. Empty gives those of a `DesignMatrix`, or else numbers.
  std::vector<std::string> names{};
};

}  // namespace plumbline
