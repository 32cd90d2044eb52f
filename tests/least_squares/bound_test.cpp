// On designs that break other solvers, by every route: the bound is never below the true error.
#include <Eigen/SparseCore>
#include <cstdlib>
#include <set>

#include "least_squares/least_norm.hpp"
#include "plumbline/least_squares.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace bound_test {
namespace {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Design {
  MatrixXd X;
  Index rank;  ///< Of X, centred if the fit is.
};

MatrixXd dummies(support::Random& random, Index rows, Index levels) {
  MatrixXd X = MatrixXd::Zero(rows, levels);
  for (Index i = 0; i < rows; ++i) X(i, i < levels ? i : random.index(levels)) = 1;
  return X;
}

/// Every level of a factor, beside a column with an offset of up to 1e10.
Design one_hot(support::Random& random, bool centred) {
  const Index levels = 3 + random.index(36);
  MatrixXd X(4 * levels + 5, levels + 1);
  X << dummies(random, X.rows(), levels), random.vector(X.rows());
  X.col(levels).array() += std::pow(10.0, random.uniform(-2, 10));
  return {X, centred ? levels : levels + 1};
}

/// Mostly zeros, with a pair of columns from 1e-11 to 1e-3 apart, and sometimes an exact multiple.
Design near_dependent(support::Random& random, bool /*centred*/) {
  const Index n = 6 + random.index(30);
  MatrixXd X = dummies(random, 5 * n, n + 1).leftCols(n).cwiseProduct(random.matrix(5 * n, n));
  X.col(0) += random.vector(5 * n).cwiseMax(0);
  X.col(3) = X.col(0) + std::pow(10.0, random.uniform(-11, -3)) * random.vector(5 * n).cwiseMax(0);
  const bool repeats = random.index(2) == 0;
  if (repeats) X.col(5) = 4 * X.col(random.index(2));
  return {X, repeats ? n - 1 : n};
}

/// Towns within counties: many exact dependencies, and sometimes a column that is only near one.
Design nested(support::Random& random, bool centred) {
  const Index counties = 9 + random.index(8);
  MatrixXd X(8 * counties, 3 * counties);
  X.leftCols(2 * counties) = dummies(random, X.rows(), 2 * counties);
  X.rightCols(counties) = X.leftCols(counties) + X.middleCols(counties, counties);
  const bool is_near = random.index(2) == 0;
  if (is_near) X(X.rows() - 1, X.cols() - 2) += std::pow(10.0, random.uniform(-10, -6));
  return {X, 2 * counties + (is_near ? 1 : 0) - (centred ? 1 : 0)};
}

/// From tiny to past 256 columns, dense or mostly zeros, often with rows that are nearly equal.
Design wide(support::Random& random, bool centred) {
  const bool is_large = random.index(5) == 0;
  const Index m = 2 + random.index(is_large ? 14 : 4);
  const Index n = m + 1 + random.index(8) + (is_large ? 260 : 0);
  MatrixXd X = random.matrix(m, n);
  if (is_large && random.index(2) == 0) X = (X.array() > 1.5).select(X, 0);
  if (random.index(3) == 0) X.col(1).array() += std::pow(10.0, random.uniform(0, 3));
  if (m == 2 && centred) {  // Some columns may differ by no more than their rounding.
    X.row(1) = X.row(0) + std::pow(10.0, random.uniform(-14.5, -4)) * random.matrix(1, n);
  } else if (random.index(3) > 0) {
    X.row(1) = X.row(0);
    const Index few = std::min<Index>(n, 4);
    X.row(1).head(few) += std::pow(10.0, random.uniform(-9, -2)) * random.matrix(1, few);
  }
  return {X, centred ? m - 1 : m};
}

TEST_CASE("no route's error estimate is below its true error, and direct fits converge") {
  const char* const asked = std::getenv("PLUMBLINE_TRIALS");  // NOLINT(concurrency-mt-unsafe)
  const int trials = asked != nullptr ? std::stoi(asked) : 80;
  support::Random random(51);
  std::set<pl::Route> routes;
  int proven_by_iterating = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const bool centred = random.index(2) == 0;
    const auto make =
        std::array{one_hot, near_dependent, wide, nested}[static_cast<std::size_t>(trial % 4)];
    const Design design = make(random, centred);
    const MatrixXd& X = design.X;
    const VectorXd y = random.vector(X.rows()) + static_cast<double>(random.index(2)) * X.col(0);
    const double ridge = random.index(4) == 0 ? std::pow(10.0, random.uniform(-9, 0)) : 0;
    const auto intercept = centred ? pl::Intercept::free : pl::Intercept::none;
    const auto exact = ridge > 0 && X.cols() < 100 ? support::exact_fit(X, y, intercept, ridge)
                                                   : least_norm::fit(X, y, centred, design.rank);
    // Columns of zeros make a tall problem wide, with many dependent rows, and change nothing else.
    Eigen::SparseMatrix<double> sparse = X.sparseView();
    if (random.index(3) == 0) sparse.conservativeResize(X.rows() + 9, X.cols() + 200);
    VectorXd padded = VectorXd::Zero(sparse.rows());
    VectorXd weights = padded;
    padded.head(X.rows()) = y;
    weights.head(X.rows()).setOnes();

    for (const auto method :
         {pl::Method::automatic, pl::Method::pseudo_inverse, pl::Method::iterative}) {
      const pl::LeastSquaresOptions options{X.cols() < 100 ? ridge : 0, intercept, method};
      for (const auto& fit : {pl::fit_least_squares(X, y, options),
                              pl::fit_least_squares(sparse, padded, weights, options)}) {
        const pl::LeastSquaresReport& report = fit.report;
        const pl::LinearModel model(fit.model.coefficients().head(X.cols()), fit.model.intercept());
        CAPTURE(trial, centred, ridge, design.rank, report);
        const double error = least_norm::error_of(model, exact, X, centred);
        CHECK(error <= report.error_estimate + 1.2e-16);  // The exact answer is rounded too.
        if (report.status == pl::Status::converged) CHECK(report.error_estimate < 2e-6);
        if (options.ridge == 0 && report.rank >= 0 && std::isfinite(report.error_estimate))
          CHECK(report.rank == design.rank);
        if (report.route < pl::Route::row_gram && report.condition < 1e4) {
          CHECK(report.status == pl::Status::converged);
        }
        if (report.route == pl::Route::row_gram) CHECK(report.error_estimate < 1e-8);
        routes.insert(report.route);
        proven_by_iterating +=
            method == pl::Method::iterative && report.status == pl::Status::converged;
      }
    }
  }
  CHECK(routes.size() == 5);  // All but the one in float, which has tests of its own.
  CHECK(proven_by_iterating > trials / 2);
}

}  // namespace
}  // namespace bound_test
