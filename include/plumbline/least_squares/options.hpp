#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>

#include "plumbline/core/checks.hpp"
#include "plumbline/core/text.hpp"
#include "plumbline/model/linear_model.hpp"

namespace plumbline {

/// How a least-squares problem is solved.
enum class Method {
  automatic,       ///< `cholesky` where its memory allows, and otherwise `iterative`.
  cholesky,        ///< Refined normal equations; becomes `pseudo_inverse` if columns are dependent.
  pseudo_inverse,  ///< The minimum-norm solution, from a factor as accurate as QR's.
  iterative,       ///< Preconditioned conjugate gradients, which never form X'X.
};

constexpr const char* to_string(Method method) noexcept {
  return detail::enum_name(method, {"automatic", "cholesky", "pseudo_inverse", "iterative"});
}

/// What an observer sees before each pass of refinement, and every few steps of the iterative
/// method.
struct LeastSquaresProgress {
  Index iterations = 0;
  double error_estimate = 0;  ///< The running figure; infinite while it is unknown.
};

struct LeastSquaresOptions {
  /// The multiple of |b|^2 that is added to the sum of squares.
  double ridge = 0;
  Intercept intercept = Intercept::free;
  Method method = Method::automatic;
  /// The relative error to refine the coefficients to; 0 asks for every digit.
  double accuracy = 1e-12;
  /// 0 is OpenMP's default.
  int threads = 0;
  /// Bytes of working memory.
  std::size_t memory_limit = detail::default_memory_limit;
  /// The most steps that `Method::iterative` takes; 0 sets a limit from the shape.
  Index max_iterations = 0;
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  /// The fit stops soon after this is set, from any thread or from a signal handler.
  const std::atomic<bool>* cancel = nullptr;
  /// It runs on the thread that called the fit, and returns false to stop it.
  std::function<bool(const LeastSquaresProgress&)> observer{};
};

struct GramOptions {
  /// 0 is OpenMP's default.
  int threads = 0;
  /// Bytes that the result may take.
  std::size_t memory_limit = detail::default_memory_limit;
};

namespace detail::least_squares {

inline void check_options(const LeastSquaresOptions& options) {
  check_non_negative(options.ridge, "ridge");
  check_enumerator(options.intercept, Intercept::penalized, "intercept",
                   "Intercept::free, none or penalized");
  check_enumerator(options.method, Method::iterative, "method",
                   "Method::automatic, cholesky, pseudo_inverse or iterative");
  check_non_negative(options.accuracy, "accuracy");
  check_threads(options.threads);
  check_at_least(options.max_iterations, 0, "max_iterations");
}

}  // namespace detail::least_squares
}  // namespace plumbline
