#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/least_squares/row_factor.hpp"

namespace plumbline::detail::least_squares {

/// The direct fit with more columns than rows. The solution lies in the span of the rows,
/// b = X' a, and a solves the m x m system
///
///     X X' a + b0 + ridge a / w + misfit = y,    with sum(a) = 0 for a free intercept.
///
/// The misfit is what dependent rows disagree on, and X'W misfit = 0. The engine's residual pass
/// forms X X' a in double-double, for refinement.
class WideSolver : public RowFactor {
 public:
  using RowFactor::RowFactor;

  PLUMBLINE_COLD LinearSolution solve() const {
    const Stopwatch clock;
    LinearSolution solution(rows_->features(), rows_->outputs());
    LeastSquaresReport& report = solution.report = describe();
    double reached = 0;
    for (Index k = 0; k < rows_->outputs(); ++k) {
      reached = std::max(reached, solve_output(k, solution));
    }
    report.error_estimate = reached;
    if (reached <= accepted_error(*options_) || !note_interruption(executor_, report)) {
      judge_error(reached, *options_, report);
    }
    report.seconds.solve = clock.seconds();
    return solution;
  }

 private:
  using Values = List<DoubleDouble>;

  /// v less its weighted mean, which is returned; or v as it is, without a free intercept.
  DoubleDouble centre(Values& v) const {
    if (!centred_) return {};
    DoubleDouble sum{};
    DoubleDouble weight{};
    for (Index i = 0; i < weights_.size(); ++i) {
      sum = sum + (v[i] - v[0]) * DoubleDouble{weights_[i]};
      weight = weight + DoubleDouble{weights_[i]};
    }
    const DoubleDouble mean = v[0] + sum / weight;
    for (Index i = 0; i < weights_.size(); ++i) v[i] = v[i] - mean;
    return mean;
  }

  /// L^-1 r, on the independent rows.
  Eigen::VectorXd whiten(const Eigen::VectorXd& r) const {
    const Factor& factor = factored_.factor;
    Eigen::VectorXd d = tabulate(
        rank(), [&](Index k) { return r[factor.order[k]] / length_of_row(factor.order[k]); });
    apply_lower(executor_.isa, Apply::inverse, factor.independent(), d.data());
    return d;
  }

  Eigen::VectorXd weighted(const Values& v) const {
    return tabulate(roots_.size(), [&](Index i) { return roots_[i] * v[i].high; });
  }

  /// Adds to u = a / w the step that mends a weighted residual. Returns how far that may move b.
  double step(const Eigen::VectorXd& residual, Values& u) const {
    const Factor& factor = factored_.factor;
    Eigen::VectorXd d = whiten(residual);
    if (centred_) {  // The intercept takes its part, which keeps the sum of a at zero.
      Eigen::VectorXd of_ones = whiten(roots_);
      of_ones *= 1 / safe_norm(of_ones);
      project_out(executor_.isa, strided(of_ones), d.data());
    }
    const double size = safe_norm(d);
    apply_lower(executor_.isa, Apply::transposed_inverse, factor.independent(), d.data());
    for (Index k = 0; k < d.size(); ++k) {
      const Index i = factor.order[k];
      u[i] = u[i] + DoubleDouble{d[k] / length_of_row(i) / roots_[i]};
    }
    centre(u);
    return size;
  }

  /// X X'W u, and X'W u in `b`.
  Values multiply(const Values& u, DenseMatrix* b) const {
    const Reduction local;
    const Observations transposed(points_, {}, nullptr, local);
    Estimate minus_a{no_output, {}, {}};  // Its residual is then b, and its gradient X b.
    for (Index i = 0; i < u.size(); ++i) minus_a.b.push_back(u[i] * DoubleDouble{-weights_[i]});
    minus_a.b.emplace_back();
    StoredPasses(executor_, transposed)
        .find_gradients(Frame::identity(u.size() + 1), {&minus_a}, b);
    Values product;
    product.assign(minus_a.gradient.begin(), minus_a.gradient.end() - 1);
    return product;
  }

  /// Moves into `misfit` what the null space of the rows takes of `residual`. That space is known
  /// only roughly, so a step then makes X'W misfit vanish. Returns how far b may be off through
  /// what is left of that.
  double separate_misfit(Values& residual, Values& misfit) const {
    const Factor& factor = factored_.factor;
    Eigen::VectorXd fitted = weighted(residual);
    project_out(executor_.isa, strided(factor.null_space), fitted.data());
    for (Index i = 0; i < misfit.size(); ++i) {
      residual[i] = residual[i] + misfit[i];
      misfit[i] = residual[i] - DoubleDouble{fitted[i] / roots_[i]};
    }
    centre(misfit);
    Values stray = multiply(misfit, nullptr);
    centre(stray);
    for (DoubleDouble& entry : stray) entry = -entry;
    const double size = step(weighted(stray), misfit);
    for (Index i = 0; i < misfit.size(); ++i) residual[i] = residual[i] - misfit[i];
    return (factor.contraction() * size + rounding() * safe_norm(weighted(misfit))) /
           std::pow(least_singular_value(), 2);
  }

  /// Refines output k until a step shows that the coefficients before it were good enough. Returns
  /// their relative error.
  double solve_output(Index k, LinearSolution& solution) const {
    const Index m = kept_.size();
    const Index n = rows_->features();
    Values u(m);
    Values misfit(m);
    Values residual(m);
    DenseMatrix b = DenseMatrix::Zero(n + 1, 1);

    const double target = target_error(to_double(m * n), *options_);
    double bound = 1e300;
    double last = bound;
    for (Index pass = 0;; ++pass) {
      for (Index i = 0; i < m; ++i) {
        const DoubleDouble y{rows_->Y()(kept_[i], k) * scale_[n + 1 + k]};
        residual[i] = y - residual[i] - u[i] * DoubleDouble{ridge_} - misfit[i];
      }
      const double intercept = centre(residual).high + b(n, 0) * scale_[n];
      const double of_misfit = rank() < m && rank() > 0 ? separate_misfit(residual, misfit) : 0;
      // A step on the misfit can undo the gain of a pass, so progress is judged over two.
      const double before = std::exchange(last, bound);
      bound = 2 * step(weighted(residual), u) + of_misfit;
      const double size = safe_norm(tabulate(n + 1, [&](Index j) { return b(j, 0); }));
      const double error =
          relative_error(bound + rounding() * size / least_singular_value(), b, intercept);
      run_->progress().report({pass, error});
      const bool has_stalled = pass > 2 && bound > before / 4;
      if (error <= target || has_stalled || pass == 40 || executor_.is_interrupted()) {
        b(n, 0) = intercept;
        solution.write(k, b.data(), scale_);
        solution.report.iterations = std::max(solution.report.iterations, pass);
        return error + epsilon;
      }
      residual = multiply(u, &b);
    }
  }

  /// From a bound on |error of b|, measured as `Iterate` measures it.
  PLUMBLINE_COLD double relative_error(double bound, const DenseMatrix& b, double intercept) const {
    if (bound == 0) return 0;
    const double size = std::max(
        safe_norm(tabulate(b.rows(), [&](Index j) { return b(j, 0) * lengths_[j]; })), 1e-300);
    const double level = std::max(std::abs(intercept), size / std::sqrt(weight_));
    return bound * std::max(largest_magnitude(lengths_) / size, safe_norm(mean_) / level);
  }
};

/// Where huge columns hide the others, shortening them gives the best fit. Beside the others their
/// coefficients still cost next to nothing, but how near that is to the least norm is not known.
PLUMBLINE_COLD inline Attempt solve_wide(const LeastSquaresRun& run, const Observations& rows,
                                         const LeastSquaresOptions& options) {
  std::optional<WideSolver> system(std::in_place, run, rows, options, false);
  if (run.executor().is_interrupted()) return {};
  Attempt attempt{system->solve(), system->is_clear()};
  if (!system->may_hide_columns()) return attempt;

  const Index rank = system->rank();
  system.emplace(run, rows, options, true);
  if (run.executor().is_interrupted()) return {};
  if (system->rank() <= rank) return attempt;
  LeastSquaresReport& report = attempt.solution.emplace(system->solve()).report;
  report.error_estimate = infinity;
  report.status = Status::precision_limit;
  report.warnings.add(
      "inaccurate",
      "the largest columns of X hide the smallest, so they were shortened: the "
      "coefficients fit best, but may not have the least norm. Rescale the columns");
  return attempt;
}

}  // namespace plumbline::detail::least_squares
