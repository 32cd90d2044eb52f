#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/least_squares/tall.hpp"
#include "plumbline/model/state_access.hpp"
#include "plumbline/streaming/sums/passes.hpp"

// RunningSums into the batch solver, and what their rounding adds to its error.

namespace plumbline::detail::streaming {

/// The sums in the frame that a fit with these options works in, and their factor.
struct FactoredSums {
  RunningSums exact;
  Sums sums;  ///< `exact`, rounded to double.
  Factor factor;
  /// Whether `exact` knows more than `sums`, so that it pays to refine against it.
  bool is_extended = false;
  /// Whether a direction was cut that the rows themselves might have resolved.
  bool has_doubtful_rank = false;
};

inline Frame frame_for(const RunningSums& sums, const LeastSquaresOptions& options) {
  Frame frame = sums.frame;
  if (options.intercept != Intercept::free) frame.shift.setZero();
  for (Index j = 0; j < sums.features; ++j) {
    const double scale = scale_for(1 / frame.scale[j], options.ridge * frame.weight_scale);
    frame.shift[j] *= scale / frame.scale[j];
    frame.scale[j] = scale;
  }
  return frame;
}

/// Improves the factor against sums in double-double. They are nearly as good as rows, but their
/// rounding too is squared: it hides singular values below its square root.
inline void factor_extended(const Executor& executor, const LeastSquaresOptions& options,
                            FactoredSums& result) {
  const SumPasses passes(executor, result.exact);
  Factor& factor = result.factor;
  factor = least_squares::full_factor(executor, result.sums, &passes, options, true);
  if (executor.is_interrupted()) return;
  const double hidden = 2 * passes.margin() * factor.sums_norm;
  const Index rank = factor.rank;
  factor.absolute_error += hidden;
  reveal_rank(executor, std::sqrt(2 * hidden), false, factor);
  result.has_doubtful_rank = factor.rank < rank;
  if (result.has_doubtful_rank) find_null_space(executor, result.sums.frame, factor);
}

inline void check_has_rows(const RunningSums& sums) {
  if (sums.rows == 0) reject("the sums hold no rows of positive weight; add some first");
}

inline FactoredSums factor_running_sums(const Executor& executor, const RunningSums& running,
                                        const LeastSquaresOptions& options) {
  least_squares::check_options(options);
  if (options.method == Method::iterative) {
    reject("method is Method::iterative, which needs the rows; sums are solved directly");
  }
  check_has_rows(running);
  const bool is_extended = running.rounding() < epsilon / 16;
  check_memory(least_squares::direct_bytes(0, running.width(), is_extended ? 10 : 4),
               options.memory_limit, "solving from sums", "raise the limit");

  FactoredSums result{running, {}, {}, is_extended};
  RunningSums& exact = result.exact;
  reframe(executor.isa, exact, frame_for(running, options));
  result.sums = {exact.frame, exact.products.high, exact.features, exact.rows,
                 exact.rounding() + epsilon / 2};
  result.sums.by_entries = exact.by_entries;
  if (is_extended) {
    factor_extended(executor, options, result);
  } else {
    result.factor = least_squares::full_factor(executor, result.sums, nullptr, options, false);
    result.has_doubtful_rank = result.factor.rank < result.factor.L.rows();
  }
  return result;
}

/// The means of the independent columns over their spreads, in the factor's order.
inline Eigen::VectorXd distance_from_origin(const Frame& frame, const Factor& factor) {
  const ColumnScales& columns = factor.columns;
  return tabulate(factor.rank, [&](Index k) {
    const Index j = factor.order[k];
    if (columns.is_flat(j)) return 0.0;
    return (frame.shift[j] + columns.offset[j]) * std::sqrt(columns.weight) / columns.norm[j];
  });
}

/// Refinement finds the solution of the sums, which is not quite that of the rows: errors E in
/// X'[X, y] move it by (X'X)^-1 E (-b, 1). Each entry of E is taken at its bound, and their effects
/// are added in quadrature. The result is measured as `Iterate::relative_error` measures it.
PLUMBLINE_COLD inline double error_left_by_sums(Isa isa, const FactoredSums& factored,
                                                const least_squares::LinearSolution& solution) {
  const RunningSums& sums = factored.exact;
  const Factor& factor = factored.factor;
  const ColumnScales& columns = factor.columns;
  const Index n = sums.features;
  const double root_weight = std::sqrt(sums.weight());
  // Entry (i, j) of the centred sums is off by at most error(i) error(j).
  const auto error = [&](Index j) {
    const double offset = columns.centred ? sums(j, n).high / sums.weight() : 0;
    return std::sqrt(sums.error[j]) + std::abs(offset) * std::sqrt(sums.error[n]);
  };

  const Eigen::VectorXd distance = distance_from_origin(sums.frame, factor);
  double of_slopes = 0;
  double of_intercept = std::sqrt(sums.error[n]) / root_weight;
  double unpenalized = 0;
  Eigen::VectorXd response(factor.rank);
  for (Index k = 0; k < factor.rank; ++k) {
    const Index j = factor.order[k];
    response.setZero();
    response[k] = error(j) / columns.norm[j];
    cholesky_solve(isa, factor.independent(), response.data());
    of_intercept = std::hypot(of_intercept, distance.dot(response));
    for (Index i = 0; i < factor.rank; ++i) {
      response[i] *= columns.data_norm[factor.order[i]] / columns.norm[factor.order[i]];
    }
    of_slopes = std::hypot(of_slopes, safe_norm(response));
    unpenalized = std::max(unpenalized, columns.data_norm[j] / columns.norm[j]);
  }

  double worst = 0;
  for (Index k = 0; k < sums.outputs(); ++k) {
    const Index y = n + 1 + k;
    const auto in_frame = [&](Index j) {
      const int power = std::ilogb(sums.frame.scale[y]) - std::ilogb(sums.frame.scale[j]);
      return std::abs(
          std::ldexp(j < n ? solution.coefficients(j, k) : solution.intercepts[k], power));
    };
    double terms = error(y);
    double size = 0;
    for (Index j = 0; j < columns.size(); ++j) {
      terms = std::hypot(terms, in_frame(j) * error(j));
      size = std::hypot(size, in_frame(j) * columns.data_norm[j]);
    }
    const double floor = epsilon * std::sqrt(sums.squares(y));
    size = std::max(size, floor * unpenalized * unpenalized);
    if (size > 0) worst = std::max(worst, terms * of_slopes / size);
    if (!columns.centred || floor == 0) continue;
    worst =
        std::max(worst, terms * of_intercept / std::max({in_frame(n) * root_weight, size, floor}));
  }
  return worst / (1 - std::min(factor.contraction(), 0.9));
}

inline constexpr const char* doubtful_rank_warning =
    "these sums cannot tell dependent columns from nearly dependent ones; if the columns are only "
    "nearly so, the exact coefficients are far from these";

inline least_squares::LinearSolution solve_sums(
    const Executor& executor, const FactoredSums& factored, const LeastSquaresOptions& options,
    const Progress<LeastSquaresProgress>& progress = {}) {
  const SumPasses passes(executor, factored.exact);
  const auto solve = [&](bool refines) {
    return least_squares::solve_with_factor(executor, factored.sums, factored.factor,
                                            refines ? &passes : nullptr, options, progress);
  };
  least_squares::LinearSolution solution = solve(factored.is_extended);
  LeastSquaresReport& report = solution.report;
  // The sharper bound that goes with refinement takes O(n^3) outside the tile.
  if (report.status == Status::precision_limit && !factored.is_extended &&
      !factored.has_doubtful_rank && factored.factor.rank <= 256) {
    solution = solve(true);
  }
  const double lost =
      report.iterations > 0 ? error_left_by_sums(executor.isa, factored, solution) : 0;
  report.error_estimate =
      factored.has_doubtful_rank ? infinity : relative_to_exact(report.error_estimate + lost);
  if (report.status == Status::converged &&
      (factored.has_doubtful_rank || lost > least_squares::accepted_error(options))) {
    report.status = Status::precision_limit;
  }
  if (report.status == Status::precision_limit) {
    const char* const remedy = factored.is_extended ? "" : "; sum the rows with extended_precision";
    report.warnings.clear();
    report.warnings.add(
        factored.has_doubtful_rank ? "rank_unknown" : "inaccurate",
        (factored.has_doubtful_rank ? doubtful_rank_warning
                                    : "the coefficients are sure only to a relative error of " +
                                          rounded(report.error_estimate, 2)) +
            remedy);
  }
  least_squares::advise(options, report);
  return solution;
}

/// sum_i w_i (y_i - x_i . b - b0)^2 for one output, with y and the weights in the frame's scale.
inline double scaled_residual_squares(const RunningSums& sums, Index output, const double* b,
                                      double b0) {
  const Index n = sums.features;
  const double y_scale = sums.frame.scale[n + 1 + output];
  Estimate estimate{output, {}, {}, 0};
  for (Index j = 0; j <= n; ++j) {
    const int power = std::ilogb(y_scale) - std::ilogb(sums.frame.scale[j]);
    estimate.b.push_back({std::ldexp(j < n ? b[j] : b0, power)});
  }
  return evaluate_on_sums(default_isa(), sums, estimate);
}

}  // namespace plumbline::detail::streaming
