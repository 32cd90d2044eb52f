#include "plumbline/inference/uncertainty.hpp"

#include <Eigen/SparseCore>
#include <cmath>

#include "plumbline/inference.hpp"
#include "support/catch.hpp"

namespace pl = plumbline;

TEST_CASE("a kept covariance gives the intervals of the fit, or none where it cancels") {
  const double origin = GENERATE(0.0, 1e3, 1e9);
  const auto intercept = GENERATE(pl::Intercept::free, pl::Intercept::none);
  Eigen::MatrixXd X(30, 2);
  Eigen::VectorXd y(30);
  for (int i = 0; i < 30; ++i) {
    X.row(i) << origin + std::sin(i), i % 3;
    y[i] = std::sin(i) + std::cos(i * i);
  }
  const auto fit = pl::infer(X, y, {.intercept = intercept, .covariance = pl::Covariance::hc1});
  const auto kept = pl::Uncertainty::of(fit);
  const Eigen::SparseMatrix<double> sparse = X.sparseView();
  const Eigen::VectorXd eta = fit.model.predict(X);
  const pl::Intervals mean = kept.confidence_intervals(sparse, eta);
  if (origin == 1e9 && intercept == pl::Intercept::free) {
    CHECK(mean.lower.array().isNaN().all());
    return;
  }
  CHECK(mean.lower.isApprox(fit.confidence_intervals(X).lower, 1e-7));
  CHECK(kept.prediction_intervals(X, eta).upper.isApprox(fit.prediction_intervals(X).upper, 1e-7));
  CHECK_THROWS_AS(kept.confidence_intervals(X.leftCols(0), eta), pl::InvalidInput);
  CHECK_THROWS_AS(kept.confidence_intervals(X, eta, 95), pl::InvalidInput);
}
