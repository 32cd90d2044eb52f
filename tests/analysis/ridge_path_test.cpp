#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cmath>
#include <cstddef>
#include <vector>

#include "plumbline/diagnostics.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/exact.hpp"
#include "support/random.hpp"

namespace pl = plumbline;

namespace {

/// The leave-one-out residuals from real refits in 113-bit arithmetic.
Eigen::VectorXd refitted_residuals(const Eigen::MatrixXd& X, const Eigen::VectorXd& y,
                                   const Eigen::VectorXd& weights, pl::Intercept intercept,
                                   double ridge) {
  Eigen::VectorXd residuals(X.rows());
  for (pl::Index i = 0; i < X.rows(); ++i) {
    Eigen::VectorXd without = weights;
    without[i] = 0;
    const auto fit = support::exact_fit(X, y, intercept, ridge, without);
    residuals[i] = weights[i] == 0 ? 0 : y[i] - X.row(i).dot(fit.coefficients) - fit.intercept;
  }
  return residuals;
}

/// `systems` is 2 for wide data that the system of the rows hands on to that of the columns.
void check_path_against_refits(const Eigen::MatrixXd& X, const std::vector<double>& ridges,
                               double tolerance, int systems = 1) {
  support::Random random(11);
  const Eigen::VectorXd y = random.vector(X.rows()).array() + 3;
  Eigen::VectorXd weights = random.vector(X.rows()).cwiseAbs();
  weights[2] = 0;
  for (const auto intercept :
       {pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized}) {
    int factored = 0;
    const auto count = [&](const pl::AnalysisProgress& progress) {
      factored += progress.stage == pl::AnalysisStage::factoring ? 1 : 0;
      return true;
    };
    const pl::RidgePathOptions options{
        .ridges = ridges, .intercept = intercept, .observer = count, .keep_residuals = true};
    const std::vector paths{pl::fit_ridge_path(X, y, weights, options).report,
                            pl::fit_ridge_path(X.sparseView(), y, weights, options).report};
    CHECK(factored == 2 * systems);
    for (std::size_t k = 0; k < ridges.size(); ++k) {
      CAPTURE(intercept, ridges[k]);
      const auto exact = support::exact_fit(X, y, intercept, ridges[k], weights);
      const Eigen::VectorXd residuals = refitted_residuals(X, y, weights, intercept, ridges[k]);
      const double loo_error = weights.dot(residuals.cwiseAbs2()) / weights.sum();
      for (const pl::RidgePath& path : paths) {
        REQUIRE(path.steps.size() == ridges.size());
        const pl::RidgeStep& step = path.steps[k];
        CHECK(support::max_rel_error(step.model.coefficients(), exact.coefficients) < tolerance);
        CHECK_THAT(step.model.intercept(), WithinRel(exact.intercept, tolerance));
        CHECK_THAT(step.loo_error, WithinRel(loo_error, tolerance));
        const Eigen::VectorXd errors = step.loo_residuals - residuals;
        CHECK(weights.dot(errors.cwiseAbs2()) / weights.sum() <= tolerance * tolerance * loo_error);
      }
    }
  }
}

}  // namespace

TEST_CASE("case ridge_loo_small_lambda") {
  const auto data = support::read_case("ls_cubic_years");
  const auto [model, path] =
      pl::fit_ridge_path(data.X, data.y, {.ridges = {1e-10, 1e-6, 0.01, 1, 100}});
  Eigen::VectorXd errors(5);
  pl::Index k = 0;
  for (const auto& step : path.steps) errors[k++] = step.loo_error;
  CHECK(support::max_rel_error(
            errors, support::expected_vector("ridge_loo_small_lambda", "loo_mse")) < 1e-8);
  CHECK(path.steps[path.best].ridge == support::expected_value("ridge_loo_small_lambda", "chosen"));
  CHECK(model.coefficients() == path.steps[0].model.coefficients());
  CHECK_THAT(pl::detail::text(path),
             ContainsSubstring("<- best") && ContainsSubstring("smallest ridge tried"));
}

TEST_CASE("the ridge path equals real refits") {
  support::Random random(10);
  Eigen::MatrixXd X = random.matrix(14, 5);
  SECTION("on plain data") { check_path_against_refits(X, {0, 1e-3, 10, 1e12}, 1e-11); }
  SECTION("in wildly different units") {
    X *= Eigen::VectorXd{{1e-12, 1, 1e12, 1e-6, 1e6}}.asDiagonal();
    check_path_against_refits(X, {0, 1e-24, 1e-12, 1, 1e12}, 1e-10);
  }
  SECTION("with a copied column, and one that a single row determines") {
    X.col(1) = 2 * X.col(0);
    X.col(4) = Eigen::VectorXd::Unit(14, 6);
    check_path_against_refits(X, {1e-14, 1e-6, 1}, 1e-10);
  }
  SECTION("with a row of leverage 1 - 1e-14") {
    X(5, 3) = 3e7;
    check_path_against_refits(X, {0, 1}, 1e-6);
  }
  SECTION("with more columns than rows") {
    check_path_against_refits(random.matrix(8, 20), {1e-16, 1e-3, 50}, 1e-10);
  }
}

TEST_CASE("a wide ridge path equals real refits, by the system that keeps its digits") {
  support::Random random(17);
  Eigen::MatrixXd X = random.matrix(9, 21);
  SECTION("with mostly zeros, and a column of large mean") {
    X = (X.array() > 0.3).select(X, 0);
    X.col(3) = 100 + random.vector(9).array();
    check_path_against_refits(X, {1e-12, 1, 1e9}, 1e-10);
  }
  SECTION("with repeated rows and an empty one") {
    X.row(4) = X.row(0);
    X.row(7) = X.row(0);
    X.row(5).setZero();
    check_path_against_refits(X, {1e-12, 1e-3, 50}, 1e-10);
  }
  SECTION("with rows of rank 3") {
    const auto whole = [&](pl::Index rows, pl::Index cols) -> Eigen::MatrixXd {
      return (9 * random.matrix(rows, cols)).array().round();
    };
    check_path_against_refits(whole(9, 3) * whole(3, 21) / 128, {1e-12, 1}, 1e-10);
  }
  SECTION("with a repeated row, and one long column") {
    X.col(6) *= 1e3;
    X.row(4) = X.row(0);
    check_path_against_refits(X, {1e-12, 1}, 1e-10);
  }
  SECTION("with a condition of 1e4") {
    check_path_against_refits(random.conditioned(9, 21, 1e4), {1e-14, 1e-6, 1}, 1e-10);
  }
  SECTION("with one column 1e4 times the others") {
    X.col(6) *= 1e4;
    check_path_against_refits(X, {1e-12, 1, 1e6}, 1e-10);
  }
  SECTION("in wildly different units") {
    X.col(6) *= 1e8;
    X.col(2) *= 1e-8;
    check_path_against_refits(X, {1e-6, 1}, 1e-10, 2);
  }
}

TEST_CASE("a wide ridge path keeps the small slopes of long columns that depend on each other") {
  support::Random random(19);
  const auto whole = [&](pl::Index rows, pl::Index cols) -> Eigen::MatrixXd {
    return (20 * random.matrix(rows, cols)).array().round();
  };
  Eigen::MatrixXd X = whole(9, 3) * whole(3, 21);
  const pl::Index shorter = GENERATE(0, 2);  // Beside the column of ones.
  X.rightCols(shorter) = random.matrix(9, shorter);
  const Eigen::VectorXd y = random.vector(9).array() + 3;
  const pl::RidgePathOptions options{.ridges = {1, 1e-12}, .intercept = pl::Intercept::penalized};
  const pl::RidgePath path = pl::fit_ridge_path(X, y, options).report;
  for (const pl::RidgeStep& step : path.steps) {
    CAPTURE(shorter, step.ridge);
    const auto exact = support::exact_fit(X, y, options.intercept, step.ridge);
    CHECK(support::scaled_error(X, step.model.coefficients(), exact.coefficients) < 1e-13);
  }
}

TEST_CASE("a wide ridge path has the same steps in any units, layout and team") {
  support::Random random(18);
  Eigen::MatrixXd X = random.matrix(70, 300);
  X.col(9).setConstant(4);
  const Eigen::VectorXd y = X.rowwise().sum() + random.vector(70);
  const auto fit = pl::fit_ridge_path(X, y, {.standardize = true, .threads = 1});
  const pl::RidgeStep& step = fit.report.steps[25];
  Eigen::MatrixXd Z = X.rowwise() - X.colwise().mean();
  Eigen::VectorXd deviations = Z.colwise().norm() / std::sqrt(70);
  deviations[9] = 1;
  Z *= deviations.cwiseInverse().asDiagonal();
  CHECK(support::max_abs_error(
            step.model.coefficients().cwiseProduct(deviations),
            pl::fit_least_squares(Z, y, {.ridge = step.ridge}).model.coefficients()) < 1e-13);
  const Eigen::ArrayXd squares = pl::diagnose(X).singular_values.array().square() * 70;
  for (const pl::RidgeStep& each : fit.report.steps) {
    CHECK_THAT(each.degrees_of_freedom, WithinRel((squares / (squares + each.ridge)).sum(), 1e-13));
    CHECK_THAT(each.gram_condition, WithinRel(1 + squares[0] / each.ridge, 1e-13));
  }
  CHECK_THAT(fit.report.steps[0].ridge, WithinRel(squares[68] / 1000, 1e-13));

  const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows = X;
  CHECK(pl::fit_ridge_path(by_rows, y, {.standardize = true, .threads = 3}).model.coefficients() ==
        fit.model.coefficients());
  const auto plain = pl::fit_ridge_path(X, y, {.ridges = {0}}).model;
  for (const double unit : {1e-140, 1e140}) {
    const auto scaled = pl::fit_ridge_path(unit * X, y / unit, {.ridges = {0}}).model;
    CHECK(support::max_abs_error(scaled.coefficients() * unit * unit, plain.coefficients()) <
          1e-13);
  }
}

TEST_CASE("the ridge path gives the condition and the degrees of freedom at each penalty") {
  support::Random random(12);
  const Eigen::MatrixXd X =
      random.orthonormal(9, 2) * Eigen::Vector2d(3, 1).asDiagonal() * random.orthonormal(2, 2);
  const auto path =
      pl::fit_ridge_path(X, random.vector(9), {.ridges = {1}, .intercept = pl::Intercept::none})
          .report;
  CHECK_THAT(path.steps[0].gram_condition, WithinRel(5, 1e-14));
  CHECK_THAT(path.steps[0].degrees_of_freedom, WithinRel(1.4, 1e-14));
}

TEST_CASE("the default penalties bracket the best one, and standardising removes the units") {
  support::Random random(13);
  const Eigen::MatrixXd X = random.matrix(40, 25);
  const Eigen::VectorXd y = X * random.vector(25) + 3 * random.vector(40);
  const auto fit = pl::fit_ridge_path(X, y, {.standardize = true});
  CHECK(fit.report.warnings.empty());
  for (const double unit : {1e-200, 1e200}) {
    CHECK(pl::fit_ridge_path(X, unit * y, {.standardize = true}).report.best == fit.report.best);
  }
  CHECK(fit.report.steps.front().degrees_of_freedom > 24.9);
  CHECK(fit.report.steps.back().degrees_of_freedom < 0.25);

  const Eigen::MatrixXd rescaled = X * (20 * random.vector(25)).array().exp().matrix().asDiagonal();
  CHECK(support::max_abs_error(
            pl::fit_ridge_path(rescaled, y, {.standardize = true}).model.predict(rescaled),
            fit.model.predict(X)) < 1e-11);
}

TEST_CASE("the ridge path on degenerate and bad input") {
  const Eigen::MatrixXd X = Eigen::MatrixXd::Ones(2, 1);
  const Eigen::Vector2d y(1, 3);
  const auto [model, path] = pl::fit_ridge_path(X, y);
  CHECK_THAT(model.intercept(), WithinRel(2, 1e-15));
  CHECK_THAT(path.steps.at(0).loo_error, WithinRel(4, 1e-14));
  CHECK_THAT(pl::fit_ridge_path(Eigen::MatrixXd::Ones(2, 5), y).report.steps.at(0).loo_error,
             WithinRel(4, 1e-14));
  CHECK_THAT(pl::fit_ridge_path(Eigen::MatrixXd::Zero(2, 5), y, {.intercept = pl::Intercept::none})
                 .report.steps.at(0)
                 .loo_error,
             WithinRel(5, 1e-14));
  CHECK_THROWS_SAYING(pl::fit_ridge_path(X, y, {.ridges = {1, -1}}), pl::InvalidInput,
                      "ridges is -1");
  CHECK_THROWS_SAYING(pl::fit_ridge_path(X, y, Eigen::Vector2d(0, 1)), pl::InvalidInput,
                      "at least two");
  CHECK_THROWS_SAYING(pl::fit_ridge_path(X, y.head(1)), pl::InvalidInput, "y has 1 rows");
}
