#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "plumbline/analysis/reports.hpp"
#include "plumbline/analysis/row_system.hpp"
#include "plumbline/analysis/spectral.hpp"

namespace plumbline::detail::analysis {

/// Leaving out row i turns its residual r_i into r_i / (1 - h_i). With u the row of left singular
/// vectors, c = U'y and f_k = ridge / (s_k^2 + ridge), both are the values of least squares plus a
/// sum in which nothing cancels as the ridge goes to 0:
///
///   r_i = r_i(0) + sum_k u_k c_k f_k        1 - h_i = 1 - h_i(0) + sum_k u_k^2 f_k
///
/// Sets each step's `loo_error` to the root of the mean square, which cannot overflow or vanish.
inline void leave_one_out(const Executor& executor, const SpectralProblem& problem,
                          std::vector<RidgeStep>& steps) {
  const Basis& basis = problem.basis;
  const Eigen::VectorXd& s = problem.svd.values;
  const Eigen::VectorXd unpenalised = basis.complements(basis.leverages());
  basis.for_each_block({&basis.counted}, nullptr, [&](Index first, const DenseMatrix& Q) {
    const DenseMatrix U =
        times(executor, strided(Q).block(0, Q.cols() - s.size(), Q.rows(), s.size()),
              strided(problem.svd.U));
    const DenseMatrix squares = U.cwiseAbs2();
    for (RidgeStep& step : steps) {
      // f = level * shape. The level drops out for a row that least squares passes through.
      const double root = std::sqrt(step.ridge) / std::sqrt(problem.design.weight);
      const double least = s.size() > 0 ? std::hypot(s[s.size() - 1], root) : 1;
      const double level = std::pow(root / least, 2);
      const Eigen::VectorXd shape =
          tabulate(s.size(), [&](Index k) { return std::pow(least / std::hypot(s[k], root), 2); });
      Eigen::VectorXd r = combine_columns(executor.isa, U, shape.cwiseProduct(problem.coordinates));
      const Eigen::VectorXd rest = combine_columns(executor.isa, squares, shape);
      for (Index k = 0; k < r.size(); ++k) {
        const Index i = basis.counted[first + k];
        r[k] = unpenalised[i] == 0
                   ? r[k] / rest[k]
                   : (problem.residuals[i] + level * r[k]) / (unpenalised[i] + level * rest[k]);
        if (step.loo_residuals.size() > 0) step.loo_residuals[i] = r[k] / basis.roots[i];
      }
      step.loo_error = std::hypot(step.loo_error, safe_norm(r));
    }
  });
}

inline constexpr std::size_t default_ridge_count = 50;

/// Evenly in the logarithm, from a thousandth of the least s^2 to a hundred times the greatest.
inline std::vector<double> default_ridges(const Eigen::VectorXd& values, double weight) {
  if (values.size() == 0) return {1.0};
  constexpr std::size_t count = default_ridge_count;
  const auto exponent = [&](double value) { return 2 * std::log10(value) + std::log10(weight); };
  const double low = exponent(values[values.size() - 1]) - 3;
  const double high = exponent(values[0]) + 2;
  std::vector<double> ridges(count);
  for (std::size_t k = 0; k < count; ++k)
    ridges[k] = std::pow(
        10.0, std::clamp(low + (high - low) * static_cast<double>(k) / (count - 1), -307.0, 308.0));
  return ridges;
}

/// The condition of X'X + ridge I, from the extreme singular values of the design.
inline double raised_condition(double largest, double smallest, double weight, double ridge) {
  const double root = std::sqrt(ridge) / std::sqrt(weight);
  if (smallest == 0 && root == 0) return infinity;
  return std::pow(std::hypot(largest, root) / std::hypot(smallest, root), 2);
}

/// From the SVD of the design, beside so many `doubles` of the caller's. `is_whole` says that X has
/// no other columns.
inline std::vector<RidgeStep> path_by_columns(const Analysis& run, const Observations& rows,
                                              const RidgePathOptions& options, bool is_whole,
                                              double doubles) {
  const SpectralProblem problem(run, rows, options.standardize, doubles);
  const Eigen::VectorXd& s = problem.svd.values;
  const double weight = problem.design.weight;
  const double smallest = is_whole && s.size() == rows.features() ? s[s.size() - 1] : 0;
  run.begin(AnalysisStage::rows);
  std::vector<RidgeStep> steps;
  for (const double ridge : options.ridges.empty() ? default_ridges(s, weight) : options.ridges) {
    const double root = std::sqrt(ridge) / std::sqrt(weight);
    const Eigen::VectorXd gains = tabulate(s.size(), [&](Index k) {
      return pinned(s[k] / std::hypot(s[k], root)) / std::hypot(s[k], root);
    });
    steps.push_back({ridge, problem.model(gains), 0,
                     raised_condition(largest_magnitude(s), smallest, weight, ridge), gains.dot(s),
                     Eigen::VectorXd::Zero(options.keep_residuals ? rows.size() : 0)});
  }
  leave_one_out(run.executor, problem, steps);
  return steps;
}

/// From the system of the rows. Empty if that would lose digits.
inline std::vector<RidgeStep> path_by_rows(const Analysis& run, const Observations& rows,
                                           const RidgePathOptions& options) {
  run.begin(AnalysisStage::factoring);
  const RowSystem system(run, rows, options.standardize);
  const double weight = system.design().weight;
  const std::vector<double> ridges =
      options.ridges.empty() ? default_ridges(system.extremes, weight) : options.ridges;
  if (!system.resolves(*std::min_element(ridges.begin(), ridges.end()))) return {};
  run.begin(AnalysisStage::rows);
  std::vector<RidgeStep> steps = system.solve(ridges, options.keep_residuals ? rows.size() : 0);
  for (RidgeStep& step : steps)
    step.gram_condition =
        raised_condition(largest_magnitude(system.extremes), 0, weight, step.ridge);
  return steps;
}

inline void choose_best_step(RidgePath& path) {
  const auto& steps = path.steps;
  const auto best = std::min_element(steps.begin(), steps.end(), [](const auto& a, const auto& b) {
    return a.loo_error < b.loo_error;
  });
  path.best = static_cast<std::size_t>(best - steps.begin());
  const auto [least, greatest] = std::minmax_element(
      steps.begin(), steps.end(), [](const auto& a, const auto& b) { return a.ridge < b.ridge; });
  if (least->ridge == greatest->ridge) return;
  if (best->ridge == greatest->ridge) {
    path.warnings.add("best_at_edge",
                      "the largest ridge tried is the best; X may say little about y");
  } else if (best->ridge == least->ridge && best->ridge > 0) {
    path.warnings.add("best_at_edge",
                      "the smallest ridge tried is the best; none at all may be better");
  }
}

PLUMBLINE_ENTRY Fit<LinearModel, RidgePath> fit_ridges(const Dataset& data,
                                                       const RidgePathOptions& options) {
  const bool with_ones = options.intercept == Intercept::penalized;
  const Analysis run(options, with_ones ? Intercept::none : options.intercept);
  Observations rows = checked_rows(data);
  for (const double ridge : options.ridges) check_non_negative(ridge, "an entry of ridges");
  if (rows.counted() < 2)
    reject("X has one row that counts; leaving one sample out needs at least two");
  const std::size_t count = options.ridges.empty() ? default_ridge_count : options.ridges.size();
  const double models = static_cast<double>(count + 1) *
                        to_double(rows.features() + (options.keep_residuals ? rows.size() : 0));
  run.check_memory(models, rows.size(), rows.features(), "the ridge path");

  double copied = 0;
  const OccupiedColumns occupied = compact(run, rows, with_ones, copied);
  const bool is_whole = occupied.kept.size() == occupied.features();
  RidgePath path;
  if (rows.features() > rows.counted()) {
    run.check_memory(models + copied + RowSystem::doubles(rows, static_cast<Index>(count)),
                     rows.size(), rows.features(), "the ridge path");
    path.steps = path_by_rows(run, rows, options);
  }
  if (path.steps.empty())
    path.steps = path_by_columns(run, rows, options, is_whole, models + copied);
  choose_best_step(path);
  for (RidgeStep& step : path.steps) {
    step.loo_error *= step.loo_error;
    if (is_whole && !with_ones) continue;
    const Eigen::VectorXd& b = step.model.coefficients();  // A penalised intercept is the last.
    step.model =
        LinearModel(occupied.scatter(b), with_ones ? b[b.size() - 1] : step.model.intercept());
  }
  return {path.steps[path.best].model, std::move(path)};
}

}  // namespace plumbline::detail::analysis
