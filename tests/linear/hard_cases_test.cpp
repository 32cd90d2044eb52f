// Data that trip other tools: units, offsets, twins, constants, tiny penalties and separation.

#include <Eigen/Cholesky>
#include <limits>
#include <vector>

#include "linear/plain_loops.hpp"
#include "support/compare.hpp"

namespace linear_tests {

using Columns = std::vector<Index>;

TEST_CASE("the units and origins of columns do not change a linear fit") {
  const pl::Loss loss = GENERATE(from_range(smooth_losses()));
  const double lasso = GENERATE(0.0, 2.0);
  support::Random random(20);
  Data data = generate(random, loss, 120, 5);
  data.X = (data.X * 1024).array().round() / 1024;  // So that a shift rounds nothing.
  const pl::LinearOptions options{.loss = loss, .lasso = lasso, .standardize = true};
  const double optimum = check_optimal(data, options).report.certificate.primal;

  data.X.col(0) *= 1e6;
  data.X.col(1) *= 1e-150;
  data.X.col(2).array() += 1e9;
  data.X.col(3) = 1e200 * (data.X.col(3).array() - 100);
  const auto [model, report] = pl::fit_linear(data.X, data.y, options);
  CAPTURE(loss, lasso);
  CHECK(report.status == pl::Status::converged);
  CHECK(report.warnings.empty());
  CHECK_THAT(judge(data, model, options).objective, WithinRel(optimum, 1e-8));
  CHECK(report.certificate.dual <= optimum);
}

TEST_CASE("duplicated columns do not change a linear fit") {
  const pl::Loss loss = GENERATE(from_range(smooth_losses()));
  const double lasso = GENERATE(0.0, 2.0);
  support::Random random(21);
  Data data = generate(random, loss, 120, 4);
  const pl::LinearOptions options{.loss = loss, .lasso = lasso};
  const double optimum = pl::fit_linear(data.X, data.y, options).report.certificate.primal;
  data.X = data.X(Eigen::indexing::all, Columns{0, 1, 2, 0, 3, 1}).eval();
  CAPTURE(loss, lasso);
  const pl::LinearReport report = check_optimal(data, options).report;
  CHECK_THAT(report.certificate.primal, WithinRel(optimum, 1e-8));
  CHECK(report.dependent_columns == (lasso == 0 ? Columns{3, 5} : Columns{}));
  CHECK(report.warnings.contains("rank_deficient") == (lasso == 0));
}

TEST_CASE("nearly dependent columns are resolved, or the fit says that they are not") {
  const double distance = GENERATE(1e-3, 1e-5, 1e-6, 1e-8, 1e-10);
  const pl::Loss loss = GENERATE(pl::Loss::squared(), pl::Loss::logistic());
  support::Random random(22);
  Data data = generate(random, loss, 200, 3);
  const double optimum = pl::fit_linear(data.X, data.y, {.loss = loss}).report.certificate.primal;
  data.X.col(1) = data.X.col(0) + distance * data.X.col(1);
  const pl::LinearReport report = pl::fit_linear(data.X, data.y, {.loss = loss}).report;
  CAPTURE(loss, distance, report);
  if (distance >= 1e-6) CHECK(report.status == pl::Status::converged);
  if (report.status != pl::Status::converged) CHECK(report.status == pl::Status::precision_limit);
  CHECK(report.certificate.dual <= optimum * (1 + 1e-15 / distance));
}

TEST_CASE("counts with an offset equal rates with weights") {
  support::Random random(23);
  const Data data = generate(random, pl::Loss::poisson(), 150, 4);
  const VectorXd exposure = random.vector(150).array().exp();
  pl::LinearOptions options{
      .loss = pl::Loss::poisson(), .ridge = 0.5, .lasso = 1, .tolerance = 1e-13};
  const auto rates = pl::fit_linear(data.X, data.y.cwiseQuotient(exposure), exposure, options);
  options.offset = exposure.array().log();
  const auto counts = pl::fit_linear(data.X, data.y, options);
  CHECK(support::max_abs_error(counts.model.coefficients(), rates.model.coefficients()) < 1e-9);
  CHECK_THAT(counts.report.certificate.primal, WithinRel(rates.report.certificate.primal, 1e-12));
  CHECK(support::max_rel_error(counts.model.predict(data.X, options.offset),
                               rates.model.predict(data.X).cwiseProduct(exposure)) < 1e-8);
}

TEST_CASE("a Poisson fit reaches the optimum on a column, or counts, in the millions") {
  support::Random random(24);
  Data data = generate(random, pl::Loss::poisson(), 200, 3);
  data.X.col(0) = 1e6 * data.X.col(0).array().exp();
  if (GENERATE(false, true)) data.y *= 1e7;
  check_optimal(data, {.loss = pl::Loss::poisson(), .ridge = GENERATE(0.0, 1.0)});
}

TEST_CASE("a constant target or column gets slopes of zero") {
  const pl::Loss loss = GENERATE(from_range(smooth_losses()));
  support::Random random(25);
  Data data = generate(random, loss, 50, 3);
  data.X.col(1).setConstant(0.3);
  CAPTURE(loss);
  for (const double lasso : {0.0, 0.1}) {
    const pl::LinearFit fit = pl::fit_linear(data.X, data.y, {.loss = loss, .lasso = lasso});
    CHECK(fit.report.status == pl::Status::converged);
    CHECK(fit.model.coefficients()[1] == 0);
  }
  data.y.setConstant(0.3);
  std::vector<double> lassos = pl::lasso_grid(data.X, data.y, {.loss = loss}, 5);
  lassos.push_back(0);
  for (const pl::LinearFit& fit : pl::fit_linear_path(data.X, data.y, lassos, {.loss = loss})) {
    CHECK(fit.report.status == pl::Status::converged);
    CHECK(fit.report.nonzeros == 0);
    CHECK_THAT(fit.model.predict_one(data.X.row(0)), WithinRel(0.3, 1e-14));
  }
}

TEST_CASE("an exact linear fit converges") {
  const pl::Loss loss = GENERATE(pl::Loss::squared(), pl::Loss::huber(0.01), pl::Loss::gamma());
  support::Random random(26);
  const MatrixXd X = random.matrix(40, GENERATE(3, 60));
  const VectorXd y = (X.leftCols(3) * VectorXd::Constant(3, 0.4)).unaryExpr([&](double eta) {
    return loss.mean(eta + 1);
  });
  const auto [model, report] = pl::fit_linear(X, y, {.loss = loss});
  CAPTURE(loss, X.cols());
  CHECK(report.status == pl::Status::converged);
  CHECK(support::max_abs_error(model.predict(X), y) < 1e-11);
}

TEST_CASE("a wide lasso with a tiny penalty converges on its relative gap") {
  support::Random random(27);
  const Data data = generate(random, {}, 20, 80);
  // So near interpolation, the objective is the lasso times the least |b|_1, less a term in its
  // square.
  const double lasso = GENERATE(1e-8, 1e-12);
  const pl::LinearFit known = check_optimal(data, {.lasso = 1e-3});
  const auto [model, report] = pl::fit_linear(data.X, data.y, {.lasso = lasso});
  CHECK(report.status == pl::Status::converged);
  CHECK(report.certificate.relative_gap <= 1e-8);
  CHECK(report.nonzeros == 19);
  CHECK_THAT(model.coefficients().lpNorm<1>(),
             WithinRel(known.model.coefficients().lpNorm<1>(), 1e-3));
}

TEST_CASE("a wide lasso with a tiny penalty keeps no more slopes than the rows determine") {
  support::Random random(GENERATE(range(0U, 20U)));
  const Data data = generate(random, {}, 20, 80);
  const pl::LinearReport report = pl::fit_linear(data.X, data.y, {.lasso = 1e-12}).report;
  CHECK(report.status == pl::Status::converged);
  CHECK(report.nonzeros == 19);
}

TEST_CASE("a far outlier does not loosen a Huber fit") {
  support::Random random(28);
  Data data = generate(random, {}, 100, 3);
  data.y[5] = 100;
  const pl::LinearFit near = pl::fit_linear(data.X, data.y, {.loss = pl::Loss::huber(1)});
  data.y[5] = 1e11;
  const pl::LinearFit far = pl::fit_linear(data.X, data.y, {.loss = pl::Loss::huber(1)});
  CHECK(far.report.status == pl::Status::converged);
  CHECK(support::max_abs_error(far.model.coefficients(), near.model.coefficients()) < 1e-5);
}

inline void check_separated(const pl::LinearReport& report, const Columns& columns) {
  CAPTURE(report);
  CHECK(report.status == pl::Status::no_optimum);
  CHECK(report.divergent_columns == columns);
  CHECK(report.warnings.contains("separation"));
  CHECK(report.iterations < 60);
}

TEST_CASE("separation is never converged, and names its columns") {
  const pl::Loss loss = GENERATE(pl::Loss::logistic(), pl::Loss::poisson(), pl::Loss::tweedie(1.5));
  const double tolerance = GENERATE(1e-3, 1e-8, 1e-13);
  support::Random random(29);
  Data data = generate(random, loss, 300, 5);
  pl::LinearOptions options{.loss = loss, .tolerance = tolerance};
  const auto report = [&] { return pl::fit_linear(data.X, data.y, options).report; };
  CAPTURE(loss, tolerance);
  data.y[7] = 0;

  SECTION("by one row") {
    data.X.col(2) = 1e-3 * VectorXd::Unit(300, 7);
    check_separated(report(), {2});
    options.lower = VectorXd::Constant(5, -1e4);
    CHECK(report().status == pl::Status::converged);
    options = {
        .loss = loss, .lasso = 1, .penalty_factors = VectorXd::Ones(5) - VectorXd::Unit(5, 2)};
    check_separated(report(), {2});
    options = {.loss = loss, .ridge = 1e-9};
    CHECK(report().status == pl::Status::converged);
  }
  SECTION("by a difference of two columns") {
    data.X.col(3) = data.X.col(1) + VectorXd::Unit(300, 7);
    check_separated(report(), {1, 3});
  }
  SECTION("by the level that has no column") {
    for (Index i = 0; i < 300; ++i) {
      data.X.row(i).tail(2) << (i % 3 == 1 ? 1 : 0), (i % 3 == 2 ? 1 : 0);
      if (i % 3 == 0) data.y[i] = 0;
    }
    check_separated(report(), {3, 4});
  }
  SECTION("by the intercept") {
    data.y.setZero();
    check_separated(report(), {});
  }
}

TEST_CASE("complete separation is told from a narrow overlap") {
  support::Random random(30);
  Data data = generate(random, {}, 200, 4);
  data.y = (data.X.col(2).array() > 0.3).cast<double>();
  check_separated(pl::fit_logistic(data.X, data.y).report, {2});
  check_optimal(data, {.loss = pl::Loss::logistic(), .ridge = 1e-3});

  const VectorXd x = VectorXd::LinSpaced(200, -1, 1);
  data = {x, (x.array() > 0).cast<double>()};
  std::swap(data.y[99], data.y[100]);
  CHECK(pl::fit_logistic(data.X, data.y).report.status == pl::Status::converged);
}

TEST_CASE("a class that one column predicts is separated") {
  support::Random random(31);
  MatrixXd X = random.matrix(90, 3);
  VectorXd labels(90);
  for (Index i = 0; i < 90; ++i) labels[i] = double(i % 3);
  X.col(1) = VectorXd::Unit(90, 4) + VectorXd::Unit(90, 7);
  check_separated(pl::fit_logistic(X, labels).report, {1});
}

TEST_CASE("separation is found though one step takes every loss to 0") {
  const pl::LinearOptions options{.loss = pl::Loss::logistic(),
                                  .intercept = pl::Intercept::none,
                                  .offset = VectorXd::Constant(4, 8)};
  const auto fit = pl::fit_linear(VectorXd::LinSpaced(4, 1, 1.1), VectorXd::Zero(4), options);
  check_separated(fit.report, {0});
}

TEST_CASE("separation is found among many unpenalised columns") {
  support::Random random(32);
  SECTION("in counts") {
    const MatrixXd X = random.matrix(100, 45).colwise() + 10 * random.vector(100);
    const VectorXd y = (0.2 * X.col(0).array() - 2).exp().floor();
    CHECK(
        pl::fit_linear(X, y, {.loss = pl::Loss::poisson(), .max_iterations = 100}).report.status ==
        pl::Status::no_optimum);
  }
  SECTION("in classes, without a Gram matrix") {
    VectorXd labels(30);
    for (Index i = 0; i < 30; ++i) labels[i] = double(i % 7);
    const auto report =
        pl::fit_logistic(random.matrix(30, 20), labels, {.memory_limit = 20'000}).report;
    CHECK(report.gram_matrices == 0);
    CHECK(report.status == pl::Status::no_optimum);
  }
}

TEST_CASE("far bounds on both sides give separated rows an optimum") {
  const pl::Loss loss = GENERATE(pl::Loss::logistic(), pl::Loss::poisson());
  const double bound = GENERATE(100.0, 1e6);
  support::Random random(33);
  Data data = generate(random, loss, 200, 4);
  data.y[7] = data.y[8] = 0;
  data.X.col(2) = VectorXd::Unit(200, 7);
  pl::LinearOptions options{.loss = loss, .upper = VectorXd::Constant(4, bound)};
  options.lower = -options.upper;
  options.lower[3] = -std::numeric_limits<double>::infinity();
  const auto [model, report] = pl::fit_linear(data.X, data.y, options);
  CHECK(report.status == pl::Status::converged);

  Data rest = data;
  rest.w[7] = 0;
  const double least = pl::fit_linear(rest.X, rest.y, rest.w, {.loss = loss, .tolerance = 1e-14})
                           .report.certificate.primal;
  check_honest(report.certificate, judge(data, model, options).objective, least);

  data.X.col(3) = VectorXd::Unit(200, 8);
  check_separated(pl::fit_linear(data.X, data.y, options).report, {3});
}

TEST_CASE("a linear fit recovers from a start where no row has any curvature") {
  const pl::Loss loss = GENERATE(pl::Loss::logistic(), pl::Loss::poisson());
  support::Random random(34);
  Data data = generate(random, loss, 100, 3);
  data.X.col(2).setOnes();
  pl::LinearOptions options{.loss = loss, .intercept = pl::Intercept::none};
  const double optimum = check_optimal(data, options).report.certificate.primal;
  options.offset = VectorXd::Constant(100, -200);
  const auto report = pl::fit_linear(data.X, data.y, options).report;
  CHECK(report.status == pl::Status::converged);
  CHECK_THAT(report.certificate.primal, WithinRel(optimum, 1e-8));
}

TEST_CASE("a wide ridge on unscaled columns needs few conjugate gradients") {
  support::Random random(35);
  Data data = generate(random, {}, 40, 600);
  for (auto column : data.X.colwise()) column *= std::pow(10, 5 * random.uniform() - 2);
  const auto [model, report] =
      pl::fit_linear(data.X, data.y, {.ridge = 1, .memory_limit = 1'000'000});
  CHECK(report.status == pl::Status::converged);
  CHECK((report.cg_iterations > 0 && report.cg_iterations < 1000));

  const MatrixXd Z = data.X.rowwise() - data.X.colwise().mean();
  const VectorXd y = data.y.array() - data.y.mean();
  const MatrixXd K = Z * Z.transpose() + MatrixXd::Identity(40, 40);
  CHECK_THAT(report.certificate.primal, WithinRel(y.dot(K.llt().solve(y)) / 2, 1e-7));
}

}  // namespace linear_tests
