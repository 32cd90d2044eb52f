// Small panels, and the same regressions with their effects written out as dummies.
#pragma once

#include <Eigen/Core>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "plumbline/inference.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/panels.hpp"

namespace absorb_test {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXi;
using Eigen::VectorXd;
using support::max_abs_error;
using support::max_rel_error;
using support::Panel;
using Route = pl::AbsorptionRoute;

inline Panel crossed(Index rows, const std::vector<Index>& levels, Index columns = 2) {
  support::Random random(7);
  Panel panel(rows, columns, std::ssize(levels));
  Index k = 0;
  for (const Index count : levels) {
    for (int& label : panel.labels.col(k++)) label = static_cast<int>(random.index(count));
  }
  support::fill_panel(panel, random);
  return panel;
}

/// X, and then a column for every level.
inline MatrixXd with_dummies(const Panel& panel) {
  std::map<std::pair<Index, int>, Index> places;
  for (Index k = 0; k < panel.labels.cols(); ++k) {
    for (const int label : panel.labels.col(k))
      places.try_emplace({k, label}, panel.X.cols() + std::ssize(places));
  }
  MatrixXd Z = MatrixXd::Zero(panel.X.rows(), panel.X.cols() + std::ssize(places));
  Z.leftCols(panel.X.cols()) = panel.X;
  for (Index k = 0; k < panel.labels.cols(); ++k) {
    for (Index i = 0; i < Z.rows(); ++i) Z(i, places.at({k, panel.labels(i, k)})) = 1;
  }
  return Z;
}

inline pl::Inference absorbed(const Panel& panel, pl::InferenceOptions options = {}) {
  options.absorb = panel.labels;
  return pl::infer(panel.X, panel.y, options);
}

inline pl::AbsorptionReport report_of(const pl::Inference& fit) {
  REQUIRE(fit.absorption);
  return fit.absorption.value_or(pl::AbsorptionReport{});
}

/// `fit` absorbed the dummies that `whole` has.
inline void check_alike(const pl::Inference& fit, const pl::Inference& whole) {
  const Index slopes = fit.estimates.size();
  CHECK(report_of(fit).status == pl::Status::converged);
  CHECK(max_rel_error(fit.estimates, whole.estimates.head(slopes)) < 1e-10);
  CHECK(max_rel_error(fit.standard_errors, whole.standard_errors.head(slopes)) < 1e-6);
  CHECK(max_abs_error(fit.residuals, whole.residuals) < 1e-8);
  CHECK(fit.residual_degrees_of_freedom == whole.residual_degrees_of_freedom);
  CHECK(std::abs(fit.r_squared - whole.r_squared) < 1e-10);
}

/// The largest mean of the values in any level, which for residuals is 0.
inline double worst_mean(const MatrixXi& labels, const VectorXd& values) {
  double worst = 0;
  for (const auto column : labels.colwise()) {
    VectorXd sums = VectorXd::Zero(column.maxCoeff() + 1);
    VectorXd counts = VectorXd::Constant(sums.size(), 1e-9);
    for (Index i = 0; i < values.size(); ++i) {
      sums[column[i]] += values[i];
      ++counts[column[i]];
    }
    worst = std::max(worst, max_abs_error(sums.cwiseQuotient(counts), 0 * sums));
  }
  return worst;
}

inline std::string printed(const pl::Inference& fit) {
  std::ostringstream out;
  out << fit;
  return out.str();
}

}  // namespace absorb_test
