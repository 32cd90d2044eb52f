#include <Eigen/Core>
#include <cmath>

#include "plumbline/diagnostics.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace pl = plumbline;

TEST_CASE("compare_with_exact measures a known error and judges it") {
  const auto data = support::read_case("ls_weights_zero_repeat");
  const auto compare = [&](double step, const pl::ComparisonOptions& options) {
    const pl::LinearModel candidate(
        support::expected_vector("ls_weights_zero_repeat", "ridge/coef") +
            Eigen::Vector2d(3 * step, 0),
        support::expected_value("ls_weights_zero_repeat", "ridge/intercept") - 4 * step);
    return pl::compare_with_exact(data.X, data.y, data.weights, candidate, options);
  };
  // So small a step changes the loss by less than its rounding.
  const auto close = compare(1e-10, {.ridge = 2.5});
  const double excess =
      1e-20 * (data.weights.dot((3 * data.X.col(0).array() - 4).square().matrix()) + 2.5 * 9);
  CHECK_THAT(close.distance, WithinRel(5e-10, 1e-5));
  CHECK_THAT(close.largest_error, WithinRel(4e-10, 1e-5));
  CHECK_THAT(close.excess_loss, WithinRel(excess, 1e-5));
  CHECK_THAT(close.optimal_loss,
             WithinRel(support::expected_value("ls_weights_zero_repeat", "ridge/weighted_rss") +
                           2.5 * close.exact.coefficients().squaredNorm(),
                       1e-14));
  CHECK(close.verdict == pl::Verdict::healthy);
  CHECK(compare(1e-6, {.ridge = 2.5}).verdict == pl::Verdict::borderline);
  CHECK(compare(1e-4, {.ridge = 2.5}).verdict == pl::Verdict::suspect);
  CHECK(compare(1e-4, {.ridge = 2.5, .healthy_within = 1e-3, .suspect_beyond = 1}).verdict ==
        pl::Verdict::healthy);
  CHECK_THAT(pl::detail::text(compare(0, {})), ContainsSubstring("suspect"));
  CHECK_THROWS_SAYING(compare(0, {.healthy_within = 1}), pl::InvalidInput, "suspect_beyond");
  CHECK_THROWS_SAYING(compare(0, {.intercept = pl::Intercept::none}), pl::InvalidInput,
                      "candidate's intercept");
}

TEST_CASE("compare_with_exact accepts every optimal model on dependent columns") {
  const auto data = support::read_case("ls_dummy_trap");
  // Move along all three dependencies; two of them involve the intercept.
  Eigen::VectorXd slopes =
      support::expected_vector("ls_dummy_trap", "coef") + Eigen::VectorXd{{7, 7, 7, 4, -1, 20}};
  const double intercept = support::expected_value("ls_dummy_trap", "intercept") - 7 - 2;
  const auto optimal = pl::compare_with_exact(data.X, data.y, pl::LinearModel(slopes, intercept));
  CHECK(optimal.distance < 1e-13);
  CHECK(support::max_abs_error(optimal.exact.coefficients(), slopes) < 1e-13);

  slopes[3] += 1;  // Only its part along (x, x_times_4) = (1, 4) is an error.
  const auto wrong = pl::compare_with_exact(data.X, data.y, pl::LinearModel(slopes, intercept));
  CHECK_THAT(wrong.distance, WithinRel(1 / std::sqrt(17), 1e-12));
  CHECK_THAT(wrong.excess_loss, WithinRel(data.X.col(3).squaredNorm(), 1e-12));
  CHECK_THROWS_SAYING(pl::compare_with_exact(data.X, data.y, pl::LinearModel(slopes.head(2))),
                      pl::InvalidInput, "X has 6 features");
}

TEST_CASE("compare_with_exact accepts any interpolant of wide data") {
  support::Random random(14);
  const Eigen::MatrixXd X = random.matrix(10, 300);
  const pl::LinearModel truth(random.vector(300), 5);
  CHECK(pl::compare_with_exact(X, truth.predict(X), truth).distance < 1e-13);
  CHECK(pl::compare_with_exact(X, truth.predict(X), truth, {.ridge = 1e-6}).distance > 10);
}

TEST_CASE("compare_with_exact finds the nearest exact model from one factor") {
  support::Random random(15);
  const pl::Index rows = GENERATE(8, 60);
  const pl::Index cols = GENERATE(20, 300);
  // [X, 1] spans exactly the columns of V, one of which holds the intercept.
  Eigen::MatrixXd V = (3 * random.matrix(cols + 1, 5)).array().round();
  V.row(cols) = Eigen::RowVectorXd::Unit(5, 0);
  Eigen::MatrixXd U = (3 * random.matrix(rows, 5)).array().round();
  U.col(0).setOnes();
  const Eigen::MatrixXd X = U * V.topRows(cols).transpose();
  const Eigen::VectorXd truth = random.vector(cols + 1);
  const Eigen::VectorXd y = pl::LinearModel(truth.head(cols), truth[cols]).predict(X);
  const Eigen::VectorXd error = 1e-3 * V * random.vector(5);
  const Eigen::VectorXd wrong = truth + error;

  int factors = 0;
  const auto count = [&](const pl::AnalysisProgress& progress) {
    factors += progress.stage == pl::AnalysisStage::factoring ? 1 : 0;
    return true;
  };
  const auto found = pl::compare_with_exact(X, y, pl::LinearModel(wrong.head(cols), wrong[cols]),
                                            {.observer = count});
  CAPTURE(rows, cols);
  CHECK(factors == 1);
  CHECK_THAT(found.distance, WithinRel(error.norm(), 1e-11));
  CHECK(support::max_abs_error(found.exact.coefficients(), truth.head(cols)) < 1e-12);
  CHECK(found.warnings.size() == 1);
}

TEST_CASE("compare_with_exact's default verdict follows the size of a tiny or huge model") {
  support::Random random(16);
  const Eigen::MatrixXd X = random.matrix(30, 3);
  const Eigen::VectorXd y = (GENERATE(1e-9, 1e12)) * (X.col(0) + 0.1 * random.vector(30));
  const auto untrained = pl::compare_with_exact(X, y, pl::LinearModel(Eigen::Vector3d::Zero()));
  CHECK(untrained.verdict == pl::Verdict::suspect);
  const pl::LinearModel rounded(untrained.exact.coefficients() * (1 + 1e-15),
                                untrained.exact.intercept());
  CHECK(pl::compare_with_exact(X, y, rounded).verdict == pl::Verdict::healthy);
}
