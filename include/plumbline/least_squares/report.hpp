#pragma once

#include <algorithm>
#include <cstddef>
#include <ostream>
#include <string>

#include "plumbline/core/status.hpp"
#include "plumbline/core/text.hpp"
#include "plumbline/core/warning.hpp"
#include "plumbline/least_squares/options.hpp"

namespace plumbline {

/// How a fit came by its answer, in more detail than `Method`.
enum class Route {
  small,        ///< A short cut for a few plainly independent columns.
  float_gram,   ///< X'X in `float`, then refinement.
  double_gram,  ///< X'X in `double`.
  sparse_gram,  ///< X'X from the stored entries alone.
  row_gram,     ///< XX', for more columns than rows.
  matrix_free,  ///< Conjugate gradients.
};

constexpr const char* to_string(Route route) noexcept {
  return detail::enum_name(
      route, {"small", "float_gram", "double_gram", "sparse_gram", "row_gram", "matrix_free"});
}

/// The evidence that comes with a least-squares fit.
struct LeastSquaresReport {
  /// What ran: never `automatic`.
  Method method = Method::cholesky;
  /// `converged` if the fit met `accuracy`, and any choice of the least norm is sure to 1e-6.
  Status status = Status::converged;
  /// Rows of positive weight.
  Index rows = 0;
  Index features = 0;
  /// Independent columns, the intercept not counted. -1 if the fit could not tell.
  Index rank = 0;
  /// Estimated, for the independent columns, centred and scaled to unit length, ridge included.
  double condition = 1;
  /// Estimated, for the raw X'X with its column of ones and its ridge. Infinite if it is singular.
  double gram_condition = 1;
  /// Bounds the relative error of the coefficients in the scaling of `condition`. Infinite if
  /// that is unknown.
  double error_estimate = 0;
  /// Passes of refinement, or steps of the iterative method.
  Index iterations = 0;
  Warnings warnings = {};

  struct Seconds {
    double gram = 0;    ///< Forming X'X.
    double factor = 0;  ///< Factoring it; finding its condition and rank.
    double solve = 0;   ///< Solving and refining, or iterating.
    double total = 0;
  } seconds = {};

  /// Peak working memory beyond the input, reckoned from the shape.
  std::size_t memory_bytes = 0;

  Route route = Route::double_gram;
  /// How often that route formed a Gram matrix: again for a column that the sampled rows misjudged,
  /// and for each preconditioned pass.
  Index gram_passes = 0;
  /// Whether `gram_condition` is above 1e6, where plain normal equations lose six digits or more.
  bool gram_ill_conditioned = false;
};

inline std::ostream& operator<<(std::ostream& out, const LeastSquaresReport& report) {
  using detail::report_line;
  using detail::rounded;
  using detail::seconds_text;
  const bool iterated = report.method == Method::iterative;
  out << detail::text("Least squares: ", report.rows, " rows, ", report.features, " features\n")
      << report_line("method", report.method, " (", report.route, ')')
      << report_line("status", report.status, ", after ", report.iterations,
                     iterated ? " step" : " refinement", report.iterations == 1 ? "" : "s")
      << (report.rank < 0 ? report_line("rank", "not determined")
                          : report_line("rank", report.rank, " of ", report.features))
      << report_line("condition", rounded(report.condition), " (scaled columns), ",
                     rounded(report.gram_condition),
                     report.gram_ill_conditioned ? " (raw X'X, above 1e6)" : " (raw X'X)")
      << report_line("error estimate", detail::is_finite(report.error_estimate)
                                           ? rounded(report.error_estimate, 2)
                                           : "unknown")
      << report_line("time", seconds_text(report.seconds.total), " (X'X ",
                     seconds_text(report.seconds.gram), ", factor ",
                     seconds_text(report.seconds.factor), ", solve ",
                     seconds_text(report.seconds.solve), ')')
      << report_line("memory", detail::bytes_text(static_cast<double>(report.memory_bytes)));
  for (const std::string& warning : report.warnings) out << report_line("warning", warning);
  return out;
}

namespace detail::least_squares {

/// The error that a fit may have and still count as converged. Rounding the answer costs half an
/// epsilon, and a request for every digit is held to the default.
inline double accepted_error(const LeastSquaresOptions& options) {
  return options.accuracy == 0 ? LeastSquaresOptions{}.accuracy
                               : std::max(options.accuracy, epsilon);
}

/// Above this condition of the raw X'X, plain normal equations lose six digits or more.
inline constexpr double gram_condition_limit = 1e6;

/// Completes a report from its rank and conditions, and warns of what the user should act on.
inline void advise(const LeastSquaresOptions& options, LeastSquaresReport& report) {
  const auto warn = [&](const char* code, std::string sentence) {
    report.warnings.insert(report.warnings.begin(), {code, std::move(sentence)});
  };
  if (report.rank >= 0 && report.rank < report.features) {
    if (report.method != Method::iterative) report.method = Method::pseudo_inverse;
    report.gram_condition = infinity;
    warn("rank_deficient",
         text("X has rank ", report.rank, " but ", report.features,
              " columns, so many coefficients fit equally well; these are the "
              "pseudo-inverse's, of minimum norm. diagnose names the dependent columns"));
  } else if (report.rank >= 0 && options.ridge == 0 &&
             report.condition * report.condition > gram_condition_limit) {
    warn("ill_conditioned",
         text("the columns have condition ", rounded(report.condition, 2),
              ", and not through units alone: nearly dependent columns make the "
              "coefficients sensitive to small changes in the data; see diagnose, "
              "or add a ridge"));
  }
  report.gram_ill_conditioned = report.gram_condition > gram_condition_limit;
}

/// Among equally good fits, refinement cannot sharpen the choice of the least norm, so that choice
/// is held to this and not to `accuracy`.
inline constexpr double accepted_error_of_norm = 1e-6;

/// Sets the status from the `error` that is left on the way to some best fit, and from the report's
/// estimate, which adds the uncertainty over which of them has the least norm.
inline void judge_error(double error, const LeastSquaresOptions& options,
                        LeastSquaresReport& report) {
  const double estimate = report.error_estimate;
  const bool fits = is_finite(error) && error <= accepted_error(options);
  if (fits && estimate <= accepted_error(options) + accepted_error_of_norm) return;
  report.status = Status::precision_limit;
  report.warnings.add(
      "inaccurate",
      (is_finite(estimate)
           ? "the coefficients are sure only to a relative error of " + rounded(estimate, 2)
           : "the error of the coefficients is unknown") +
          (fits ? ": they fit best, but may not have the least norm; rescale or drop dependent "
                  "columns"
                : ", short of the accuracy asked for"));
}

}  // namespace detail::least_squares
}  // namespace plumbline
