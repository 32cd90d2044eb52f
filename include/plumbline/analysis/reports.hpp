#pragma once

#include <Eigen/Core>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

#include "plumbline/analysis/progress.hpp"
#include "plumbline/core/warning.hpp"
#include "plumbline/model/linear_model.hpp"

namespace plumbline {

struct PseudoInverseOptions {
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  const std::atomic<bool>* cancel = nullptr;
  AnalysisObserver observer{};
};

struct PrincipalComponentsOptions {
  /// How many to keep; 0 keeps those whose singular value is above `threshold` times the largest.
  Index components = 0;
  double threshold = 1e-3;
  /// Whether columns are scaled to unit length first, so that their units do not matter.
  bool standardize = true;
  /// `free`, or `none` for no centring.
  Intercept intercept = Intercept::free;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  const std::atomic<bool>* cancel = nullptr;
  AnalysisObserver observer{};
};

struct PrincipalComponentsReport {
  /// How many were kept.
  Index components = 0;
  /// Descending, as many as the rank.
  Eigen::VectorXd singular_values = {};
  /// The kept right singular vectors, one a column.
  DenseMatrix directions = {};
  /// The fraction of the variance of X that they hold.
  double explained_variance = 0;
  Warnings warnings = {};
};

inline std::ostream& operator<<(std::ostream& out, const PrincipalComponentsReport& report) {
  using detail::report_line;
  out << detail::text("Principal components: ", report.directions.rows(), " features\n")
      << report_line("kept", report.components, " of ", report.singular_values.size())
      << report_line("variance of X kept", detail::rounded(100 * report.explained_variance, 6),
                     '%');
  for (const std::string& warning : report.warnings) out << report_line("warning", warning);
  return out;
}

struct RidgePathOptions {
  /// The penalties to try. Empty spreads 50 over the range in which the fit changes.
  std::vector<double> ridges = {};
  Intercept intercept = Intercept::free;
  /// Whether the penalty is on each coefficient times its column's standard deviation.
  bool standardize = false;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  const std::atomic<bool>* cancel = nullptr;
  AnalysisObserver observer{};
  /// Whether each step gets its `loo_residuals`.
  bool keep_residuals = false;
};

/// The fit at one penalty.
struct RidgeStep {
  double ridge = 0;
  LinearModel model;
  /// The weighted mean of the squared errors with which each row is predicted by a fit without it.
  double loo_error = 0;
  /// That of X'X + ridge I, for the centred columns.
  double gram_condition = 1;
  /// The effective number of slopes: the sum of s^2 / (s^2 + ridge) over the singular values.
  double degrees_of_freedom = 0;
  /// With `keep_residuals`: each y less its prediction by a fit without it; 0 where the weight is.
  Eigen::VectorXd loo_residuals{};
};

struct RidgePath {
  /// In the order of `ridges`.
  std::vector<RidgeStep> steps = {};
  /// The step with the least `loo_error`.
  std::size_t best = 0;
  Warnings warnings = {};
};

inline std::ostream& operator<<(std::ostream& out, const RidgePath& path) {
  const auto line = [](const auto&... cells) { return (detail::text(std::setw(14), cells) + ...); };
  out << "Ridge path\n" << line("ridge", "LOO error", "cond(X'X)", "effective df") << '\n';
  for (const RidgeStep& step : path.steps) {
    out << line(detail::rounded(step.ridge), step.loo_error, detail::rounded(step.gram_condition),
                detail::rounded(step.degrees_of_freedom))
        << (&step == &path.steps[path.best] ? "  <- best\n" : "\n");
  }
  for (const std::string& warning : path.warnings) out << detail::report_line("warning", warning);
  return out;
}

enum class Verdict { healthy, borderline, suspect };

constexpr const char* to_string(Verdict verdict) noexcept {
  return detail::enum_name(verdict, {"healthy", "borderline", "suspect"});
}

struct ComparisonOptions {
  /// The problem that the candidate was meant to solve, as in `LeastSquaresOptions`.
  double ridge = 0;
  Intercept intercept = Intercept::free;
  /// The verdict is healthy up to this `distance`, and suspect beyond the next. Left as
  /// they are, both follow the size of an exact model that is very small or very large.
  double healthy_within = 1e-6;
  double suspect_beyond = 1e-4;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  const std::atomic<bool>* cancel = nullptr;
  AnalysisObserver observer{};
};

/// How far someone else's model is from the exact one.
struct Comparison {
  /// Of all the models with the least loss, the one nearest to the candidate.
  LinearModel exact;
  /// The Euclidean distance to it, and the largest single difference, intercept included.
  double distance = 0;
  double largest_error = 0;
  /// The least value of the objective, and by how much the candidate's exceeds it.
  double optimal_loss = 0;
  double excess_loss = 0;
  Verdict verdict = Verdict::healthy;
  Warnings warnings = {};
};

inline std::ostream& operator<<(std::ostream& out, const Comparison& comparison) {
  using detail::report_line;
  using detail::rounded;
  out << "Comparison with the exact fit\n"
      << report_line("verdict", comparison.verdict)
      << report_line("distance", rounded(comparison.distance))
      << report_line("largest error", rounded(comparison.largest_error))
      << report_line("excess loss", rounded(comparison.excess_loss), " over ",
                     comparison.optimal_loss);
  for (const std::string& warning : comparison.warnings) out << report_line("warning", warning);
  return out;
}

}  // namespace plumbline
