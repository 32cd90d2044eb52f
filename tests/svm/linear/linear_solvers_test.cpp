#include <chrono>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "plumbline/io/libsvm.hpp"
#include "support/cases.hpp"
#include "svm/plain_loops.hpp"

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

pl::Solver each_linear_solver() {
  return GENERATE(pl::Solver::interior_point, pl::Solver::coordinate_descent);
}

/// Mostly zeros, with labels -1 and +1 from a linear rule and some noise.
plain::Sample sparse_sample(Index rows, Index features, int per_row) {
  support::Random random(7);
  plain::Sample sample{MatrixXd(random.sparse(rows, features, per_row)), {}};
  const VectorXd f = sample.X * random.vector(features) + random.vector(rows);
  sample.y = f.unaryExpr([](double value) { return value > 0.3 ? 1.0 : -1.0; });
  return sample;
}

plain::Sample reference_clouds() {
  const support::Table table = support::read_sample("two_clouds.csv");
  return {table.without({"label"}).values, table.column("label")};
}

}  // namespace

TEST_CASE("the linear solvers prove each formulation, on tall, wide, dense and sparse data") {
  const pl::Solver solver = each_linear_solver();
  for (const auto& [X, y] : {plain::clouds(150, 5, 2), plain::clouds(30, 70, 2),
                             sparse_sample(200, 40, 3), sparse_sample(60, 300, 6)}) {
    CAPTURE(solver, X.rows(), X.cols());
    plain::check_svc(X, y, {.C = 0.3, .tolerance = 1e-7, .solver = solver});
    plain::check_svc(X, y, {.C = 1e-6, .solver = solver});
    plain::check_svr(X, y + X.col(1), {.C = 0.1, .tolerance = 1e-6, .solver = solver});
    plain::check_svr(X, y + X.col(1), {.C = 0.1, .epsilon = 0, .solver = solver});
    plain::check_one_class(X.cwiseAbs().array() + 0.1,
                           {.nu = 0.3, .kernel = pl::Kernel::linear(), .solver = solver});
    CHECK(pl::fit_svc(X, y, {.C = 0.3, .solver = solver}).report.solver == solver);
  }
}

TEST_CASE("every solver leaves exact zeros outside the margin, and C inside it") {
  const auto [X, y] = reference_clouds();
  const pl::Solver solver = GENERATE(pl::Solver::automatic, pl::Solver::smo,
                                     pl::Solver::interior_point, pl::Solver::coordinate_descent);
  for (const auto& [C, support_vectors, objective] :
       {std::tuple{0.1, 36, 2.8088827731}, {1.0, 23, 19.6767983092}, {10.0, 19, 173.3593677681}}) {
    CAPTURE(solver, C);
    const auto [model, report] = pl::fit_svc(X, y, {.C = C, .solver = solver});
    CHECK(report.status == pl::Status::converged);
    CHECK(report.support_vectors == support_vectors);
    CHECK_THAT(report.certificate.dual, WithinRel(objective, 1e-4));
    const VectorXd alpha = plain::beta_by_row(model, X.rows()).cwiseAbs();
    const VectorXd margin = model.decision_function(X).cwiseProduct(y);
    CHECK((margin.array() > 1.0001).select(alpha, 0).maxCoeff() == 0);
    CHECK((margin.array() < 0.9999).select(alpha, C).minCoeff() == C);
  }
}

TEST_CASE("the steps of interior_point hardly depend on C") {
  const auto [X, y] = reference_clouds();
  const pl::SvmReport usual = pl::fit_svc(X, y).report;
  for (const auto& [C, objective] : {std::pair{1e4, 168519.352}, {1e6, 16851439.7}}) {
    const pl::SvmReport report = pl::fit_svc(X, y, {.C = C}).report;
    CHECK(report.status == pl::Status::converged);
    CHECK(report.solver == pl::Solver::interior_point);
    CHECK(report.iterations <= 2 * usual.iterations);
    CHECK_THAT(report.certificate.primal, WithinRel(objective, 1e-8));
  }
}

TEST_CASE("coordinate_descent converges at a large C and on unscaled data, by its Newton steps") {
  constexpr pl::Solver solver = pl::Solver::coordinate_descent;
  const auto [X, y] = reference_clouds();
  for (const auto& [C, objective] : {std::pair{1e4, 168519.352}, {1e6, 16851439.7}}) {
    const pl::SvmReport report =
        pl::fit_svc(X, y, {.C = C, .tolerance = 1e-8, .solver = solver}).report;
    CHECK(report.status == pl::Status::converged);
    CHECK(report.solver == solver);
    CHECK(report.direct_steps > 0);
    CHECK_THAT(report.certificate.primal, WithinRel(objective, 2e-8));
  }
  plain::check_svc(X, y, {.C = 1e10, .solver = solver});
  plain::check_svr(X, y + X.col(1), {.C = 1e6, .solver = solver});
  const auto unscaled = pl::read_libsvm(support::case_path("svc_unscaled_linear.svm"));
  plain::check_svc(unscaled.X, unscaled.y, {.solver = solver});

  auto wide = sparse_sample(60, 300, 6);
  wide.X.topRows(10) = wide.X.bottomRows(10);
  wide.y.head(10) = -wide.y.tail(10);
  plain::check_svc(wide.X, wide.y, {.C = 1e7, .solver = solver});
}

TEST_CASE("a rare class with rare features does not multiply the steps of interior_point",
          "[large]") {
  if (!support::data_path("svm/w8a")) SKIP("the benchmark data are absent");
  const auto [X, y] = pl::read_libsvm_sparse(*support::data_path("svm/w8a"));
  const pl::SvmReport report = pl::fit_svc(X, y, {.solver = pl::Solver::interior_point}).report;
  CHECK(report.status == pl::Status::converged);
  CHECK(report.iterations <= 30);  // With every step kept inside the bounds it takes 59.
}

TEST_CASE("the linear benchmark problems reach their objectives with default options", "[large]") {
  if (!support::data_path("svm/a9a")) SKIP("the benchmark data are absent");
  for (const auto& [name, C, objective] : {std::tuple{"a9a", 1.0, 11433.38724},
                                           {"a9a", 100.0, 1142271.14},
                                           {"cod-rna.std", 1.0, 10358.03382},
                                           {"cod-rna.std", 100.0, 1034495.315},
                                           {"australian", 1.0, 200.643467}}) {
    CAPTURE(name, C);
    const auto [X, y] = pl::read_libsvm_sparse(*support::data_path(std::string("svm/") + name));
    const pl::SvmReport report = pl::fit_svc(X, y, {.C = C}).report;
    CHECK(report.status == pl::Status::converged);
    CHECK_THAT(report.certificate.primal, WithinRel(objective, 1e-8));
  }
}

TEST_CASE("svc_unscaled_linear converges to its exact w") {
  const auto [X, y] = pl::read_libsvm(support::case_path("svc_unscaled_linear.svm"));
  const auto [model, report] = pl::fit_svc(X, y);
  CHECK(report.status == pl::Status::converged);
  CHECK(report.support_vectors == 12);
  const VectorXd w = support::expected_vector("svc_unscaled_linear", "w");
  CHECK_THAT(model.coefficients()[0], WithinRel(w[0], 1e-9));
  CHECK_THAT(model.coefficients()[1], WithinRel(w[1], 1e-9));
}

TEST_CASE("linear fits converge whatever the units of each column, the offsets and C") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    support::Random random(seed);
    auto [X, y] =
        plain::clouds(20 + random.index(40), 1 + random.index(6), random.uniform(0, 8), seed);
    if (seed % 3 == 0) X = X.array().round();
    for (auto column : X.colwise()) {
      column = (column.array() + random.uniform(0, 100)) * std::pow(10, random.uniform(-3, 4));
    }
    const double C = std::pow(10, random.uniform(-4, 4));
    plain::check_svc(X, y, {.C = C});
    plain::check_svr(X, y * std::pow(10, random.uniform(-2, 4)), {.C = C, .epsilon = 1e-3});
  }
}

TEST_CASE("interior_point proves fits in which a multiplier is too small to tell from zero") {
  // Lattices with columns of very unequal units. Only the w of the central path proves these.
  const auto [name, C] =
      GENERATE(table<const char*, double>({{"svc_tiny_multiplier_1", 55884.522884545324},
                                           {"svc_tiny_multiplier_2", 801.31890259287525},
                                           {"svc_tiny_multiplier_3", 5674.7661785722867}}));
  const support::Case data = support::read_case(name);
  plain::check_svc(data.X, data.y, {.C = C, .solver = pl::Solver::interior_point});
}

TEST_CASE("the linear solvers find w = 0 where that is the answer") {
  const pl::Solver solver = each_linear_solver();
  const auto [X, y] = plain::clouds(40, 2, 0);
  const pl::SvrFit inside_the_tube = pl::fit_svr(X, y, {.epsilon = 5, .solver = solver});
  CHECK(inside_the_tube.report.status == pl::Status::converged);
  CHECK(inside_the_tube.report.support_vectors == 0);

  const pl::SvcFit blank = pl::fit_svc(MatrixXd::Zero(40, 2), y, {.solver = solver});
  CHECK(blank.report.status == pl::Status::converged);
  CHECK_THAT(blank.report.certificate.primal, WithinRel(40.0, 1e-4));
}

TEST_CASE("a one-class model with w = 0 is proven only by multipliers that give w = 0") {
  const MatrixXd around = plain::clouds(40, 2, 0).X;
  const pl::OneClassFit fit = pl::fit_one_class(around, {.kernel = pl::Kernel::linear()});
  CHECK(fit.report.status == pl::Status::converged);
  CHECK(fit.model.coefficients().norm() < 1e-10);

  const MatrixXd apart = around.array() + 9;
  const pl::OneClassOptions options{.kernel = pl::Kernel::linear()};
  pl::SvmParts parts = pl::fit_one_class(apart, options).model.parts();
  parts.coefficients[0].setZero();
  parts.biases[0] = 0;
  CHECK(pl::certify(apart, pl::OneClassModel(parts), options).relative_gap > 1);
}

TEST_CASE("the linear solvers honour their limits and the observer, with a true certificate") {
  const pl::Solver solver = each_linear_solver();
  const auto [X, y] = plain::clouds(300, 4, 1);
  const double optimum = pl::fit_svc(X, y, {.tolerance = 1e-10}).report.certificate.primal;
  const auto check = [&, &X = X, &y = y](pl::SvcOptions options, pl::Status status, Index steps) {
    options.solver = solver;
    const auto [model, report] = pl::fit_svc(X, y, options);
    CHECK(report.status == status);
    CHECK(report.iterations == steps);
    CHECK(report.certificate.feasible);
    CHECK(report.certificate.dual < optimum);
    CHECK(report.certificate.primal > optimum);
    CHECK_THAT(pl::certify(X, y, model, options).primal,
               WithinRel(report.certificate.primal, 1e-9));
  };
  check({.max_iterations = 0}, pl::Status::iteration_limit, 0);
  check({.max_iterations = 3}, pl::Status::iteration_limit, 3);
  check({.time_limit = std::chrono::seconds(0)}, pl::Status::time_limit, 0);
  std::vector<Index> seen;
  const auto observer = [&](const pl::SvmProgress& progress) {
    seen.push_back(progress.iterations);
    return seen.size() < 3;
  };
  check({.observer = observer}, pl::Status::stopped, 3);
  CHECK(seen == std::vector<Index>{1, 2, 3});
}

TEST_CASE("a tolerance below rounding ends the linear solvers with precision_limit") {
  const pl::Solver solver = each_linear_solver();
  const auto [X, y] = plain::clouds(100, 3, 2);
  const pl::SvmReport report =
      pl::fit_svc(X, y, {.C = 0.1, .tolerance = 1e-20, .solver = solver}).report;
  CHECK(report.status == pl::Status::precision_limit);
  CHECK(std::abs(report.certificate.relative_gap) < 1e-11);
}

TEST_CASE("the linear solvers give the same bits on any number of threads") {
  const pl::Solver solver = each_linear_solver();
  for (const auto& [X, y] : {plain::clouds(6000, 40, 3), sparse_sample(9000, 60, 6)}) {
    const auto fit = [&, &X = X, &y = y](int threads) {
      return pl::fit_svc(X, y, {.solver = solver, .max_iterations = 4, .threads = threads}).model;
    };
    CHECK(fit(1).coefficients() == fit(3).coefficients());
  }
}

TEST_CASE("automatic descends on wide sparse data, and hands over where that is slow") {
  const auto [X, y] = sparse_sample(700, 3000, 8);
  const pl::SvmReport easy = pl::fit_svc(X, y).report;
  CHECK(easy.status == pl::Status::converged);
  CHECK(easy.solver == pl::Solver::coordinate_descent);

  MatrixXd unscaled = X;
  unscaled.col(0) = 3000 * support::Random(1).vector(X.rows());
  const pl::SvmReport hard = pl::fit_svc(unscaled, y).report;
  CHECK(hard.status == pl::Status::converged);
  CHECK(hard.solver == pl::Solver::interior_point);

  const pl::SvmReport cramped = pl::fit_svc(unscaled, y, {.memory_limit = 1'000'000}).report;
  CHECK(cramped.solver == pl::Solver::smo);
  CHECK_THAT(cramped.certificate.dual, WithinRel(hard.certificate.dual, 1e-4));
  CHECK_THROWS_SAYING(
      pl::fit_svc(X, y, {.solver = pl::Solver::interior_point, .memory_limit = 1'000'000}),
      pl::ResourceLimit, "interior_point needs");
}

TEST_CASE("a linear fit that starts at its own answer has little left to do") {
  const pl::Solver solver = each_linear_solver();
  const auto [X, y] = plain::clouds(200, 4, 2);
  const pl::SvcFit cold = pl::fit_svc(X, y, {.tolerance = 1e-7, .solver = solver});
  const pl::SvmReport warm = pl::fit_svc(X, y, {.solver = solver, .warm_start = cold.model}).report;
  CHECK(warm.status == pl::Status::converged);
  CHECK(warm.iterations <= 1);
}
