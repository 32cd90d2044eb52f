#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "plumbline/core/errors.hpp"
#include "plumbline/selection/options.hpp"
#include "plumbline/svm/kernel/kernel.hpp"
#include "plumbline/svm/model/models.hpp"
#include "plumbline/svm/model/report.hpp"

namespace plumbline {
namespace detail::svm {

inline constexpr std::size_t default_cache_bytes = std::size_t{256} << 20U;

}  // namespace detail::svm

/// The half-width of a regression's tube: a double that knows whether it was set. Left unset it
/// reads 0.1, and a fit to targets of small spread takes less.
class Epsilon {
 public:
  constexpr Epsilon() = default;
  constexpr Epsilon(double value) : value_(value), is_set_(true) {}  // NOLINT(*-explicit-*)

  constexpr operator double() const { return value_; }  // NOLINT(*-explicit-*)
  constexpr bool has_value() const { return is_set_; }

  constexpr Epsilon& operator+=(double x) { return *this = value_ + x; }
  constexpr Epsilon& operator-=(double x) { return *this = value_ - x; }
  constexpr Epsilon& operator*=(double x) { return *this = value_ * x; }
  constexpr Epsilon& operator/=(double x) { return *this = value_ / x; }

 private:
  double value_ = 0.1;
  bool is_set_ = false;
};

struct SvcOptions {
  double C = 1;
  Kernel kernel = Kernel::linear();
  /// `converged` means that the KKT residual and the relative gap are both within this.
  double tolerance = 1e-4;
  Solver solver = Solver::automatic;
  /// Steps on each pair of classes. Unset, the solver has its own bound.
  std::optional<Index> max_iterations{};
  /// For the whole fit, apart from the certificate's pass over the data.
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  /// The most that stored kernel values may take.
  std::size_t cache_bytes = detail::svm::default_cache_bytes;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  /// Train on features of mean 0 and variance 1. The model applies the same scaling to its input.
  bool standardize = false;
  SvmObserver observer{};
  /// Begin at the multipliers of an earlier fit to the same rows; more rows may follow them.
  std::optional<SvcModel> warm_start{};
  /// {label, factor}: multiplies the weight of that label's rows.
  std::map<double, double> class_weights{};
  /// Give every class the same total weight, before `class_weights`.
  bool balanced = false;
  /// Also fit the sigmoids that `predict_probabilities` needs. It takes a fit for each fold.
  bool probabilities = false;
  /// For probabilities, cross-validation and the grid search.
  Folds folds = 5;
  std::uint64_t seed = 0;
  /// Set it from any thread, or from a signal handler, to stop the fit.
  const std::atomic<bool>* cancel = nullptr;
  /// For cross-validation and the grid search.
  Score score{};
  /// For the linear kernel: a function for each class against all others, not one for each pair.
  bool one_vs_rest = false;
};

/// The members that SvcOptions also has mean the same here.
struct SvrOptions {
  double C = 1;
  /// Errors up to this size cost nothing. It is in the units of y.
  Epsilon epsilon{};
  Kernel kernel = Kernel::linear();
  double tolerance = 1e-4;
  Solver solver = Solver::automatic;
  std::optional<Index> max_iterations{};
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  std::size_t cache_bytes = detail::svm::default_cache_bytes;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  bool standardize = false;
  SvmObserver observer{};
  std::optional<SvrModel> warm_start{};
  Folds folds = 5;
  std::uint64_t seed = 0;
  const std::atomic<bool>* cancel = nullptr;
  Score score{};
};

/// The members that SvcOptions also has mean the same here.
struct NuSvcOptions {
  /// In each pair of classes, at most this share of the weight falls short of the margin, and at
  /// least this share is on support vectors.
  double nu = 0.5;
  Kernel kernel = Kernel::linear();
  double tolerance = 1e-4;
  Solver solver = Solver::automatic;
  std::optional<Index> max_iterations{};
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  std::size_t cache_bytes = detail::svm::default_cache_bytes;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  bool standardize = false;
  SvmObserver observer{};
  std::optional<SvcModel> warm_start{};
  std::map<double, double> class_weights{};
  bool balanced = false;
  bool probabilities = false;
  Folds folds = 5;
  std::uint64_t seed = 0;
  const std::atomic<bool>* cancel = nullptr;
  Score score{};
};

/// The members that SvcOptions also has mean the same here.
struct NuSvrOptions {
  double C = 1;
  /// At most this share of the weight lies outside the tube, and at least this share on or outside.
  double nu = 0.5;
  Kernel kernel = Kernel::linear();
  double tolerance = 1e-4;
  Solver solver = Solver::automatic;
  std::optional<Index> max_iterations{};
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  std::size_t cache_bytes = detail::svm::default_cache_bytes;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  bool standardize = false;
  SvmObserver observer{};
  std::optional<SvrModel> warm_start{};
  Folds folds = 5;
  std::uint64_t seed = 0;
  const std::atomic<bool>* cancel = nullptr;
  Score score{};
};

/// The members that SvcOptions also has mean the same here.
struct OneClassOptions {
  /// At most this share of the rows falls outside, and at least this share are support vectors.
  double nu = 0.5;
  Kernel kernel = Kernel::rbf();
  double tolerance = 1e-4;
  Solver solver = Solver::automatic;
  std::optional<Index> max_iterations{};
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  std::size_t cache_bytes = detail::svm::default_cache_bytes;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  bool standardize = false;
  SvmObserver observer{};
  std::optional<OneClassModel> warm_start{};
  const std::atomic<bool>* cancel = nullptr;
};

}  // namespace plumbline
