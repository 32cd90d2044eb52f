#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/core/stopwatch.hpp"
#include "plumbline/data/names.hpp"
#include "plumbline/linear/newton/newton.hpp"
#include "plumbline/linear/quantile/solver.hpp"

namespace plumbline::detail::linear {

inline std::unique_ptr<LinearSolver> solver_for(const Problem& problem, const Run& run) {
  if (problem.targets().loss.kind() == Loss::Kind::quantile) {
    return std::make_unique<quantile::QuantileSolver>(problem, run);
  }
  return std::make_unique<Newton>(problem, run);
}

PLUMBLINE_COLD inline void warn(LinearReport& report, const std::vector<std::string>& names) {
  const auto named = [&](const std::vector<Index>& columns) {
    if (!names.empty()) return listed_names(names, columns);
    return text(columns.size() == 1 ? "column " : "columns ",
                listed(columns, [](Index j) { return std::to_string(j); }), " (counting from 0)");
  };
  if (report.status == Status::no_optimum) {
    report.warnings.add(
        "separation",
        report.divergent_columns.empty()
            ? "y is the same in every row, so the intercept has no finite best value"
            : text("some rows are predicted perfectly by ", named(report.divergent_columns),
                   ", so the coefficients have no finite best values; add a penalty, or drop those "
                   "rows or columns"));
  } else if (report.status != Status::converged) {
    const char* const advice =
        report.status == Status::iteration_limit ? "raise max_iterations"
        : report.status == Status::time_limit    ? "allow more time"
        : report.status == Status::stopped
            ? "it was stopped"
            : "loosen the tolerance, add a ridge, or drop columns that are nearly dependent";
    report.warnings.add("not_converged",
                        text("the fit ended with a relative gap of ",
                             rounded(report.certificate.relative_gap), "; ", advice));
  }
  if (!report.dependent_columns.empty()) {
    report.warnings.add(
        "rank_deficient",
        text("other columns, with the intercept, all but reproduce ",
             named(report.dependent_columns),
             ", so the coefficients are not determined; drop columns or add a ridge"));
  }
}

/// Coefficients in the caller's units: B_jk at j * outputs + k, with the intercepts last.
struct Fitted {
  Eigen::VectorXd b;
  LinearReport report;
};

/// The fits of one problem, each started from the last. Both arguments must outlive it.
class Path {
 public:
  /// The first fit's time runs from the start of `clock`.
  Path(const Problem& problem, const Run& run, const Stopwatch& clock = {})
      : problem_(problem), clock_(clock), solver_(solver_for(problem, run)) {}

  Fitted fit(const Strength& strength) {
    Solution solution = solver_->solve(strength);
    LinearReport& report = solution.report;
    report.loss = problem_.targets().loss;
    report.ridge = strength.ridge;
    report.lasso = strength.lasso;
    for (Index j = 0; j < problem_.features(); ++j) {
      report.nonzeros += is_used(solution.b, j, problem_.outputs()) ? 1 : 0;
    }
    for (std::vector<Index>* columns : {&report.divergent_columns, &report.dependent_columns}) {
      std::sort(columns->begin(), columns->end());
      columns->erase(std::unique(columns->begin(), columns->end()), columns->end());
    }
    if (report.status != Status::converged || !report.dependent_columns.empty())
      warn(report, problem_.names);
    report.seconds = clock_.lap();
    return {problem_.to_model(std::move(solution.b)), std::move(report)};
  }

  /// See `lasso_grid`. If no lasso would change the fit, as with a constant y, they start from 1.
  std::vector<double> lassos(double ridge, Index count) {
    check_at_least(count, 1, "count");
    const Index K = problem_.outputs();
    const Solution null = solver_->solve({ridge, 1e150});
    const Eigen::VectorXd gradient = solver_->gradient();
    double top = 0;
    for (Index a = 0; a < null.b.size() && !problem_.targets().is_constant; ++a) {
      ColumnPenalty penalty = problem_.penalty(a / K, {ridge, 1});
      const double factor = std::exchange(penalty.lasso, 0);
      if (factor > 0)
        top = std::max(top, std::abs(penalty.violation(null.b[a], -gradient[a])) / factor);
    }
    top = top > 0 ? top * (1 + 1e-9) : 1;  // So that rounding lets no coefficient in.
    const double ratio = problem_.shape().rows < problem_.features() ? 1e-2 : 1e-4;
    std::vector<double> grid;
    for (Index k = 0; k < count; ++k) {
      grid.push_back(top *
                     std::pow(ratio, to_double(k) / to_double(std::max<Index>(count - 1, 1))));
    }
    return grid;
  }

 private:
  const Problem& problem_;
  Stopwatch clock_;
  std::unique_ptr<LinearSolver> solver_;
};

}  // namespace plumbline::detail::linear
