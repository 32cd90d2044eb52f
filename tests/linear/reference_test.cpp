// The optima that other solvers reach on the public data at their tightest tolerances.

#include "linear/plain_loops.hpp"
#include "support/real_data.hpp"

namespace linear_tests {

inline void check_reaches(const pl::LinearReport& report, double optimum, double digits = 1e-13) {
  CAPTURE(report);
  CHECK(report.status == pl::Status::converged);
  CHECK_THAT(report.certificate.primal, WithinRel(optimum, 1e-8));
  CHECK(report.certificate.dual <= optimum * (1 + digits));
}

TEST_CASE("linear fits reach the reference optima", "[large]") {
  if (!support::data_path("csv/wages.csv")) SKIP("the public data are not here");
  const auto genes = support::riboflavin().value();
  check_reaches(pl::fit_linear(genes.X, genes.y, {.lasso = 0.5}).report, 1.4667856925666924);

  const auto adult = support::libsvm_problem("a9a").value();
  check_reaches(pl::fit_logistic(adult.X, adult.y, {.ridge = 1}).report, 10528.572430543307);

  const auto news = support::libsvm_problem("r8").value();
  check_reaches(
      pl::fit_logistic(news.X, (news.y.array() == 3).cast<double>(), {.lasso = 0.1}).report,
      200.5476052341092);

  const auto motor = support::motor_claims().value();
  check_reaches(pl::fit_linear(motor.X, motor.y,
                               {.loss = pl::Loss::poisson(), .ridge = 10, .offset = motor.offset})
                    .report,
                43203.666254658936);

  const auto wages = support::wages().value();
  check_reaches(pl::fit_linear(wages.X, wages.y, {.loss = pl::Loss::huber(0.5)}).report,
                3047.084469249653);

  const MatrixXd images = support::libsvm_problem("mnist5k.parity").value().X.transpose();
  check_reaches(pl::fit_linear(images.rightCols(4999), images.col(0),
                               {.intercept = pl::Intercept::none, .lower = VectorXd::Zero(4999)})
                    .report,
                3.894454262448353);
}

TEST_CASE("a multinomial lasso pulls back a rare word that has lost its curvature", "[large]") {
  if (!support::data_path("svm/r8")) SKIP("the public data are not here");
  const auto news = support::libsvm_problem("r8").value();
  const auto fit = pl::fit_logistic(news.X.topRows(1500), news.y.head(1500),
                                    {.lasso = 0.3, .max_iterations = 90});
  CHECK(fit.report.status == pl::Status::converged);
}

TEST_CASE("a Huber path converges with a delta far below the unit of y", "[large]") {
  if (!support::data_path("svm/cadata")) SKIP("the public data are not here");
  const auto houses = support::libsvm_problem("cadata").value();
  const MatrixXd X = houses.X.topRows(5000);
  const VectorXd y = houses.y.head(5000);
  const pl::LinearOptions options{.loss = pl::Loss::huber(0.01)};
  for (const auto& fit : pl::fit_linear_path(X, y, pl::lasso_grid(X, y, options, 20), options)) {
    CHECK(fit.report.status == pl::Status::converged);
  }
}

}  // namespace linear_tests
