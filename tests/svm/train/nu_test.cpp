// The nu forms, against their definitions in long double and against the forms with C and epsilon.
#include <algorithm>
#include <cmath>
#include <vector>

#include "io/files.hpp"
#include "svm/plain_loops.hpp"

namespace nu_forms {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using plain::Real;

struct Method {
  pl::Kernel kernel;
  pl::Solver solver;
};

Method each_method() {
  const auto solver = GENERATE(pl::Solver::automatic, pl::Solver::smo, pl::Solver::textbook_smo,
                               pl::Solver::interior_point, pl::Solver::coordinate_descent);
  UNSCOPED_INFO("solver " << solver);
  const bool is_rbf = solver == pl::Solver::automatic || solver == pl::Solver::textbook_smo;
  return {is_rbf ? pl::Kernel::rbf(0.5) : pl::Kernel::linear(), solver};
}

/// y holds -1 and +1. The model is that of C = 1 / margin, so its objectives are scaled back.
void check_nu_svc(const MatrixXd& X, const VectorXd& y, const pl::NuSvcOptions& options) {
  pl::SvcFit fit = pl::fit_nu_svc(X, y, options);
  REQUIRE(fit.report.status == pl::Status::converged);
  if (options.solver != pl::Solver::automatic) CHECK(fit.report.solver == options.solver);
  const pl::Certificate again = pl::certify_nu(X, y, fit.model, options);
  CHECK(again.feasible);
  CHECK(again.kkt_residual <= 2 * options.tolerance);
  CHECK_THAT(again.primal, WithinRel(fit.report.certificate.primal, options.tolerance));

  const double C = fit.report.equivalent_C.at(0);
  const VectorXd alpha = plain::beta_by_row(fit.model, X.rows()).cwiseProduct(y);
  CHECK(alpha.minCoeff() >= 0);
  CHECK(alpha.maxCoeff() <= C);
  CHECK(std::abs(alpha.dot(y)) <= 1e-11 * alpha.sum());
  CHECK_THAT(alpha.mean(), WithinRel(options.nu * C, 1e-9));
  fit.report.certificate.primal *= C * C;
  fit.report.certificate.dual *= C * C;
  plain::check_gap(
      X, fit, options.tolerance,
      [&](Index i, Real f) { return C * (std::max<Real>(0, 1 - y[i] * f) - options.nu); },
      [](Index /*i*/, Real /*beta*/) { return Real{0}; });
}

void check_nu_svr(const MatrixXd& X, const VectorXd& y, const pl::NuSvrOptions& options) {
  const pl::SvrFit fit = pl::fit_nu_svr(X, y, options);
  REQUIRE(fit.report.status == pl::Status::converged);
  if (options.solver != pl::Solver::automatic) CHECK(fit.report.solver == options.solver);
  const pl::Certificate again = pl::certify_nu(X, y, fit.model, options);
  CHECK(again.feasible);
  CHECK(again.kkt_residual <= 2 * options.tolerance);
  CHECK_THAT(again.primal, WithinRel(fit.report.certificate.primal, options.tolerance));

  const double tube = fit.report.epsilon.value_or(-1);
  const VectorXd beta = plain::beta_by_row(fit.model, X.rows());
  CHECK(tube >= 0);
  CHECK(beta.lpNorm<Eigen::Infinity>() <= options.C);
  CHECK(std::abs(beta.sum()) <= 1e-11 * options.C * static_cast<double>(y.size()));
  CHECK(beta.cwiseAbs().mean() <= options.nu * options.C * (1 + 1e-11));
  plain::check_gap(
      X, fit, options.tolerance,
      [&](Index i, Real f) {
        return options.C * (std::max<Real>(0, std::abs(y[i] - f) - tube) + options.nu * tube);
      },
      [&](Index i, Real b) { return (Real{y[i]} - y[0]) * b; });
}

TEST_CASE("every solver proves both nu forms, from a tiny nu to 1") {
  const auto [kernel, solver] = each_method();
  const auto [X, y] = plain::clouds(80, 3, 2);
  const auto [Z, t] = plain::wave(60);
  for (const double nu : {0.55, 0.8, 1.0}) {
    CAPTURE(nu);
    check_nu_svc(X, y, {.nu = nu, .kernel = kernel, .solver = solver});
  }
  const auto apart = plain::clouds(40, 3, 9);
  check_nu_svc(apart.X, apart.y, {.nu = 1e-6, .kernel = kernel, .solver = solver});
  for (const double nu : {1e-6, 0.1, 0.53, 1.0}) {
    CAPTURE(nu);
    check_nu_svr(Z, t, {.nu = nu, .kernel = kernel, .solver = solver});
  }
  check_nu_svr(Z, t.array() + 1e8, {.kernel = kernel, .solver = solver});
}

TEST_CASE("the nu forms take wide data, and a regression whose best tube has no width") {
  const auto solver =
      GENERATE(pl::Solver::smo, pl::Solver::interior_point, pl::Solver::coordinate_descent);
  CAPTURE(solver);
  const auto [X, y] = plain::clouds(30, 70, 2);
  check_nu_svc(X, y, {.nu = 0.3, .tolerance = 1e-7, .solver = solver});
  const VectorXd t = y + X.col(1);
  check_nu_svr(X, t, {.C = 0.01, .nu = 0.3, .solver = solver});
  check_nu_svr(X, t, {.C = 1, .solver = solver});
  CHECK(pl::fit_nu_svr(X, t, {.solver = solver}).report.epsilon < 1e-4);
}

TEST_CASE("smo proves the nu forms through working sets, and by its direct solve") {
  const auto [X, y] = plain::clouds(1700, 2, 4);
  check_nu_svc(X, y, {.nu = 0.1, .kernel = pl::Kernel::rbf(0.5)});
  const auto [Z, t] = plain::wave(800);
  check_nu_svr(Z, t, {.nu = 0.1, .kernel = pl::Kernel::rbf(0.5)});

  auto unscaled = plain::clouds(60, 3, 2);
  unscaled.X.col(1) *= 1000;
  const pl::NuSvcOptions options{.nu = 0.6, .solver = pl::Solver::smo};
  check_nu_svc(unscaled.X, unscaled.y, options);
  CHECK(pl::fit_nu_svc(unscaled.X, unscaled.y, options).report.direct_steps > 0);
}

TEST_CASE("a nu form gives the model of the C, or the epsilon, that it reports") {
  const auto [X, y] = plain::clouds(90, 3, 2);
  const pl::Kernel kernel = GENERATE(pl::Kernel::linear(), pl::Kernel::rbf());
  const auto svc =
      pl::fit_nu_svc(X, y, {.kernel = kernel, .tolerance = 1e-9, .probabilities = true});
  const auto at_C = pl::fit_svc(X, y,
                                {.C = svc.report.equivalent_C.at(0),
                                 .kernel = kernel,
                                 .tolerance = 1e-9,
                                 .probabilities = true});
  CHECK(support::max_abs_error(svc.model.decision_function(X), at_C.model.decision_function(X)) <
        1e-6);
  CHECK(support::max_abs_error(svc.model.predict_probabilities(X).probabilities,
                               at_C.model.predict_probabilities(X).probabilities) < 1e-5);

  const auto [Z, t] = plain::wave(70);
  const auto svr = pl::fit_nu_svr(Z, t, {.C = 2, .nu = 0.31, .kernel = kernel, .tolerance = 1e-9});
  const auto at_epsilon = pl::fit_svr(
      Z, t,
      {.C = 2, .epsilon = svr.report.epsilon.value_or(0), .kernel = kernel, .tolerance = 1e-9});
  CHECK(support::max_abs_error(svr.model.predict(Z), at_epsilon.model.predict(Z)) < 1e-6);
}

TEST_CASE("the nu forms take weights as repeated rows, sparse data and many classes") {
  const auto [X, y] = plain::ring(80, 4);
  VectorXd weights(80);
  std::vector<Index> rows;
  for (Index i = 0; i < 80; ++i) {
    weights[i] = static_cast<double>(i % 3);
    rows.insert(rows.end(), static_cast<std::size_t>(i % 3), i);
  }
  const MatrixXd repeated = X(rows, Eigen::seqN(0, 3));
  const VectorXd labels = y(rows);
  const Eigen::SparseMatrix<double> sparse = X.sparseView();
  const pl::Kernel kernel = GENERATE(pl::Kernel::linear(), pl::Kernel::rbf());
  const auto check_same = [&test = X](const auto& a, const auto& b) {
    CHECK(a.report.status == pl::Status::converged);
    CHECK_THAT(a.report.certificate.dual, WithinRel(b.report.certificate.dual, 1e-8));
    CHECK(support::max_abs_error(a.model.decision_function(test), b.model.decision_function(test)) <
          1e-6);
  };
  const pl::NuSvcOptions svc{.nu = 0.61, .kernel = kernel, .tolerance = 1e-9};
  const pl::SvcFit fit = pl::fit_nu_svc(sparse, y, weights, svc);
  CHECK(fit.report.equivalent_C.size() == 6);
  check_same(fit, pl::fit_nu_svc(repeated, labels, svc));
  CHECK(io_test::reloaded(fit.model).decision_function(X) == fit.model.decision_function(X));
  CHECK(io_test::imported(io_test::exported(fit.model)).predict(X) == fit.model.predict(X));
  const pl::NuSvrOptions svr{.nu = 0.33, .kernel = kernel, .tolerance = 1e-9};
  check_same(pl::fit_nu_svr(sparse, y, weights, svr), pl::fit_nu_svr(repeated, labels, svr));
}

TEST_CASE("an infeasible nu is refused with the classes and the largest nu, which is taken") {
  const auto [kernel, solver] = each_method();
  auto [X, y] = plain::clouds(60, 2, 3);
  y.head(20).setConstant(GENERATE(-1, 1));
  CHECK_THROWS_SAYING(pl::fit_nu_svc(X, y, {.nu = 0.7}), pl::InvalidInput, "at most 0.6666666667");
  check_nu_svc(X, y, {.nu = 0.6666666667, .kernel = kernel, .solver = solver});
  CHECK(pl::fit_nu_svc(X, y, {.nu = 0.9, .kernel = kernel, .solver = solver, .balanced = true})
            .report.status == pl::Status::converged);
}

TEST_CASE("the nu forms name what is wrong with their nu") {
  const MatrixXd X = plain::clouds(10, 2, 3).X;
  const VectorXd y{{7, 5, 5, 5, 5, 5, 5, 5, 3, 3}};
  CHECK_THROWS_SAYING(pl::fit_nu_svc(X, y), pl::InvalidInput,
                      "nu is 0.5; it must be at most 0.25 for the classes 7 and 5");
  for (const double nu : {0.0, -1.0, 1.01, std::nan("")}) {
    CHECK_THROWS_SAYING(pl::fit_nu_svc(X, y, {.nu = nu}), pl::InvalidInput, "at most 1");
    CHECK_THROWS_SAYING(pl::fit_nu_svr(X, y, {.nu = nu}), pl::InvalidInput, "at most 1");
  }
}

TEST_CASE("a nu below the overlap of the classes is never converged, and ends soon") {
  const auto solver =
      GENERATE(pl::Solver::smo, pl::Solver::interior_point, pl::Solver::coordinate_descent);
  CAPTURE(solver);
  auto [X, y] = plain::clouds(100, 2, 1);
  y[0] = 1;
  const auto [model, report] =
      pl::fit_nu_svc(X, y, {.nu = 0.1, .solver = solver, .probabilities = true});
  CHECK((report.status == pl::Status::no_optimum || report.status == pl::Status::precision_limit));
  CHECK(report.iterations < 20'000);
  CHECK(report.equivalent_C == std::vector<double>{0});
  CHECK_THAT(report.warnings.at(1), ContainsSubstring("Raise nu"));
  CHECK(model.predict(X).isOnes(0));
  CHECK_THAT(model.predict_probabilities(X).probabilities(0, 1), WithinAbs(0.51, 0.01));
}

TEST_CASE("rows that occur in both classes and can carry nu alone end the fit at once") {
  auto [X, y] = plain::clouds(100, 2, 4);
  X.topRows(10) = X.bottomRows(10);
  y.head(10) = -y.tail(10);
  const pl::SvmReport report =
      pl::fit_nu_svc(X, y, {.nu = 0.19, .kernel = pl::Kernel::rbf(9)}).report;
  CHECK(report.status == pl::Status::no_optimum);
  CHECK(report.iterations == 0);
  CHECK(report.certificate.feasible);
  CHECK(std::abs(report.certificate.dual) < 1e-12);
  check_nu_svc(X, y, {.nu = 0.21, .kernel = pl::Kernel::rbf(9)});
}

TEST_CASE("linear nu fits converge whatever the units of each column, the offsets and C") {
  const auto solver = GENERATE(pl::Solver::automatic, pl::Solver::coordinate_descent);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(solver, seed);
    support::Random random(seed);
    auto [X, y] =
        plain::clouds(20 + 2 * random.index(20), 1 + random.index(6), random.uniform(3, 8), seed);
    if (seed % 3 == 0) X = X.array().round();
    for (auto column : X.colwise()) {
      column = (column.array() + random.uniform(0, 100)) * std::pow(10, random.uniform(-2, 3));
    }
    check_nu_svc(X, y, {.nu = random.uniform(0.5, 1), .solver = solver});
    check_nu_svr(X, y * std::pow(10, random.uniform(-2, 4)) + random.vector(y.size()),
                 {.C = std::pow(10, random.uniform(-4, 4)),
                  .nu = random.uniform(0.01, 1),
                  .solver = solver});
  }
}

TEST_CASE("a nu fit that is cut short has a true certificate, and can be resumed") {
  const auto [kernel, solver] = each_method();
  const auto [X, y] = plain::clouds(80, 3, 2);
  pl::NuSvcOptions options{.nu = 0.6, .kernel = kernel, .solver = solver};
  const pl::SvcFit whole = pl::fit_nu_svc(X, y, options);
  options.max_iterations = GENERATE(0, 2);
  const pl::SvcFit part = pl::fit_nu_svc(X, y, options);
  CHECK(part.report.status == pl::Status::iteration_limit);
  CHECK(part.report.certificate.feasible);
  CHECK(part.report.certificate.dual < whole.report.certificate.dual);
  CHECK(part.report.certificate.primal > whole.report.certificate.primal);
  options.max_iterations = {};
  options.warm_start = part.model;
  check_nu_svc(X, y, options);
  options.warm_start = whole.model;
  CHECK(pl::fit_nu_svc(X, y, options).report.iterations <= whole.report.iterations / 2);
}

}  // namespace nu_forms
