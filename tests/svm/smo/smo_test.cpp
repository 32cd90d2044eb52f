#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "plumbline/io/libsvm.hpp"
#include "plumbline/svm/smo/smo.hpp"
#include "support/allocations.hpp"
#include "support/csv.hpp"
#include "svm/plain_loops.hpp"
#include "svm/smo/dual_sample.hpp"

namespace pl = plumbline;

namespace smo_route {

/// What the kernel cache showed after the rounds of a converged classification.
struct Seen {
  int float_rounds = 0;
  int double_rounds = 0;
  Eigen::Index stored_columns = 0;
};

Seen watch(const Eigen::MatrixXd& X, const Eigen::VectorXd& y, const pl::SvcOptions& options) {
  using namespace pl::detail;
  const pl::SvcFit fit = pl::fit_svc(X, y, options);
  const plain::DualSample sample(X, y, fit.model.kernel(), options.C);
  svm::KernelCache cache(sample.problem, options.cache_bytes);
  Seen seen;
  const auto count_round = [&](const pl::SvmProgress& /*progress*/) {
    ++(cache.precision() == svm::Precision::rough ? seen.float_rounds : seen.double_rounds);
    return true;
  };
  svm::SolverControl control;
  control.tolerance = options.tolerance;
  control.progress = {count_round, control.run};
  const svm::Solution solution = smo(sample.problem, control, {{}, {}, &cache});
  CHECK(solution.status == pl::Status::converged);
  CHECK(solution.iterations == fit.report.iterations);  // It went the way that the fit did.
  for (Eigen::Index i = 0; i < X.rows(); ++i)
    seen.stored_columns += cache.column(i) != nullptr ? 1 : 0;
  return seen;
}

}  // namespace smo_route

TEST_CASE("smo reaches the exact objectives and support vectors of the sweep, up to C = 1e6") {
  const support::Table table = support::read_sample("two_clouds.csv");
  const auto [C, objective, support_vectors] =
      GENERATE(Catch::Generators::table<double, double, int>({{0.1, 2.8088827731, 36},
                                                              {1, 19.6767983092, 23},
                                                              {100, 1690.1482038554, 18},
                                                              {1e6, 16851439.7, 18}}));
  const pl::SvmReport report = pl::fit_svc(table.without({"label"}).values, table.column("label"),
                                           {.C = C, .solver = pl::Solver::smo})
                                   .report;
  CHECK(report.status == pl::Status::converged);
  CHECK(report.solver == pl::Solver::smo);
  CHECK(report.support_vectors == support_vectors);
  CHECK_THAT(report.certificate.primal, WithinRel(objective, 1e-8));
  CHECK(report.iterations < 10'000);
}

TEST_CASE("smo is right on problems of many working sets") {
  const auto [X, y] = plain::clouds(1800, 2, 3);
  plain::check_svc(X, y, {.C = 10, .kernel = pl::Kernel::rbf(0.5), .tolerance = 1e-9});
  plain::check_svc(X, y, {.C = 1e5, .kernel = pl::Kernel::rbf(0.5)});
  plain::check_one_class(X, {.nu = 0.1, .tolerance = 1e-9});
  const plain::Sample wave = plain::wave(1000);
  plain::check_svr(wave.X, wave.y, {.C = 10, .kernel = pl::Kernel::rbf(), .tolerance = 1e-9});
}

TEST_CASE("steering in float ends in a proof in double, at any scale") {
  const plain::Sample wave = plain::wave(700);
  const double scale = GENERATE(1e-60, 1.0, 1e60);
  plain::check_svr(wave.X, scale * wave.y,
                   {.C = scale, .epsilon = scale / 10, .kernel = pl::Kernel::rbf()});
  const Eigen::VectorXd labels = wave.y.array().sign();
  const pl::SvcOptions options{.C = 100, .kernel = pl::Kernel::rbf()};
  plain::check_svc(scale * wave.X, labels, options);
  // At the far scales, the features and gamma are beyond the range of float.
  CHECK((smo_route::watch(scale * wave.X, labels, options).float_rounds > 0) == (scale == 1));
}

TEST_CASE("steering leaves float for a tolerance that float cannot reach") {
  const auto [X, y] = plain::clouds(700, 2, 3);
  const auto seen = smo_route::watch(X, y, {.kernel = pl::Kernel::rbf(), .tolerance = 1e-10});
  CHECK(seen.float_rounds > 0);
  CHECK(seen.double_rounds > 0);
}

TEST_CASE("steering goes on in float after one exact pass, if the tolerance is not far below") {
  const plain::Sample data = plain::clouds(700, 2, 3);
  const pl::SvcOptions options{.kernel = pl::Kernel::rbf(), .tolerance = 2e-7};
  plain::check_svc(data.X, data.y, options);
  CHECK(smo_route::watch(data.X, data.y, options).double_rounds == 0);
}

TEST_CASE("a set that is solved ahead is kept when the steps run out, on any number of threads") {
  const plain::Sample data = plain::clouds(3200, 2, 5);
  const Eigen::MatrixXd& X = data.X;
  const Eigen::VectorXd& y = data.y;
  pl::SvmProgress first;
  pl::SvcOptions options{.kernel = pl::Kernel::rbf()};
  options.observer = [&](const pl::SvmProgress& progress) {
    first = progress;
    return false;
  };
  pl::fit_svc(X, y, options);
  options.observer = {};
  options.max_iterations = first.iterations;
  const pl::SvmReport cut = pl::fit_svc(X, y, options).report;
  CHECK(cut.iterations == first.iterations);
  CHECK(cut.certificate.dual > 1.01 * first.dual);  // The first report knew one set of the two.

  const auto fit_on = [&](int threads) {
    return pl::fit_svc(X, y, {.kernel = pl::Kernel::rbf(), .threads = threads}).report;
  };
  const pl::SvmReport alone = fit_on(1);
  CHECK(alone.status == pl::Status::converged);
  CHECK(fit_on(3).certificate.primal == alone.certificate.primal);
}

TEST_CASE("stored columns of sparse data serve a loose tolerance and a tight one", "[large]") {
  // More rows than one working set takes, with entries enough that fetching beats computing.
  const Eigen::MatrixXd X = support::Random(3).sparse(1600, 280, 80);
  const Eigen::VectorXd y = (X.leftCols(9).rowwise().sum().array() + 1e-9).sign();
  const double tolerance = GENERATE(1e-3, 1e-9);
  const pl::SvcOptions options{.C = 10, .kernel = pl::Kernel::rbf(), .tolerance = tolerance};
  plain::check_svc(X, y, options);
  const auto seen = smo_route::watch(X, y, options);
  CHECK(seen.stored_columns > 0);
  CHECK((seen.float_rounds > 0) == (tolerance == 1e-3));
}

TEST_CASE("smo reaches the reference objectives on real data", "[large]") {
  struct Problem {
    const char* file;
    pl::SvcOptions options;
    double objective;
  };
#ifdef __SANITIZE_ADDRESS__
  SKIP("these take minutes under a sanitizer");
#endif
  const Problem problem =
      GENERATE(Problem{"svm/magic04.std", {.C = 10, .kernel = pl::Kernel::rbf(0.1)}, 53711.43},
               Problem{"svm/cod-rna.std", {.C = 1, .kernel = pl::Kernel::rbf(0.125)}, 7939.435},
               Problem{"svm/australian", {.solver = pl::Solver::smo}, 200.643467});
  const auto path = support::data_path(problem.file);
  if (!path) SKIP("the benchmark data are absent");
  const auto [X, y] = pl::read_libsvm(*path);
  const pl::SvmReport report = pl::fit_svc(X, y, problem.options).report;
  CHECK(report.status == pl::Status::converged);
  CHECK_THAT(report.certificate.dual, WithinRel(problem.objective, 2e-7));
}

TEST_CASE("smo gives the same bits on any number of threads") {
  const plain::Sample data =
      GENERATE(plain::clouds(2500, 4, 3), plain::clouds(900, 70, 3), plain::ring(2400, 6));
  const auto fit_on = [&](int threads) {
    const auto model =
        pl::fit_svc(data.X, data.y, {.kernel = pl::Kernel::rbf(), .threads = threads}).model;
    return model.decision_function(data.X, threads);
  };
  CHECK(fit_on(1) == fit_on(3));
}

TEST_CASE("the cache saves kernel values, and its size does not change the answer") {
  const plain::Sample data = plain::clouds(1700, 6, 1);
  std::int64_t calls = 0;
  const pl::Kernel counted = pl::Kernel::custom([&](const auto& u, const auto& v) {
    ++calls;
    return 1 / (1 + (u - v).squaredNorm());
  });
  std::vector<std::int64_t> counts;
  std::vector<double> duals;
  for (const std::size_t bytes : {0U, 8'000'000U, 64'000'000U}) {
    calls = 0;
    const pl::SvmReport report =
        pl::fit_svc(data.X, data.y, {.kernel = counted, .cache_bytes = bytes, .threads = 1}).report;
    CHECK(report.status == pl::Status::converged);
    counts.push_back(calls);
    duals.push_back(report.certificate.dual);
  }
  CHECK(counts[1] < counts[0]);
  CHECK(counts[2] < counts[1]);
  CHECK_THAT(duals[1], WithinRel(duals[0], 1e-7));
  CHECK_THAT(duals[2], WithinRel(duals[0], 1e-7));
}

TEST_CASE("smo's memory is linear in the rows, plus cache_bytes") {
  if (!support::AllocationCounter::available) SKIP("allocations cannot be counted here");
  const auto [X, y] = plain::clouds(3000, 70, 4);
  const std::size_t cache_bytes = 8'000'000;
  const support::AllocationCounter counter;
  const auto fit = pl::fit_svc(X, y, {.kernel = pl::Kernel::rbf(), .cache_bytes = cache_bytes});
  const std::size_t peak = counter.peak_bytes();
  CHECK(fit.report.status == pl::Status::converged);
  CHECK(peak < cache_bytes + 10'000'000);  // The whole kernel matrix is 72 MB.
}

TEST_CASE("max_iterations stops smo after exactly that many steps") {
  const auto [X, y] = plain::clouds(1500, 3, 2);
  double previous = -1;
  for (const int steps : {0, 1, 2, 77, 400}) {
    const auto report =
        pl::fit_svc(X, y, {.kernel = pl::Kernel::rbf(), .max_iterations = steps}).report;
    CHECK(report.status == pl::Status::iteration_limit);
    CHECK(report.iterations == steps);
    CHECK(report.support_vectors <= 2 * steps);
    CHECK(report.certificate.feasible);
    CHECK(report.certificate.dual > previous);
    previous = report.certificate.dual;
  }
}

TEST_CASE("time_limit ends a fit with a true certificate") {
  using namespace std::chrono_literals;
  const auto [X, y] = plain::clouds(6000, 6, 1);
  const auto solver = GENERATE(pl::Solver::smo, pl::Solver::textbook_smo);
  const pl::SvcOptions options{
      .C = 1e7, .kernel = pl::Kernel::rbf(), .solver = solver, .time_limit = 30ms};
  const auto [model, report] = pl::fit_svc(X, y, options);
  CHECK(report.status == pl::Status::time_limit);
  CHECK(report.seconds >= 0.03);
  CHECK(report.certificate.feasible);
  CHECK(pl::certify(X, y, model, options).primal == report.certificate.primal);
}

TEST_CASE("an observer follows smo's rounds on the calling thread, and can stop every pair") {
  const auto [X, y] = plain::ring(4000, 4);
  std::vector<pl::SvmProgress> seen;
  std::atomic<bool> on_caller = true;
  const auto observer = [&, caller = std::this_thread::get_id()](const pl::SvmProgress& progress) {
    on_caller = on_caller && std::this_thread::get_id() == caller;
    seen.push_back(progress);
    return progress.pair == 0;
  };
  // The running dual is as accurate as the values that steer: `float` ones for the RBF kernel.
  const auto [kernel, accuracy] = GENERATE(table<pl::Kernel, double>(
      {{pl::Kernel::polynomial(2, {}, 1), 1e-10}, {pl::Kernel::rbf(), 1e-6}}));
  // The cache has no room for two pairs at once, so they run in turn.
  const pl::SvcOptions options{
      .kernel = kernel, .cache_bytes = 100'000'000, .threads = 2, .observer = observer};
  const auto report = pl::fit_svc(X, y, options).report;
  CHECK(on_caller);
  CHECK(report.status == pl::Status::stopped);
  REQUIRE(seen.size() >= 2);
  const pl::SvmProgress& first_pair = seen[seen.size() - 2];
  CHECK(first_pair.pair == 0);
  CHECK(first_pair.kkt_residual <= 1e-4);
  CHECK(report.iterations == first_pair.iterations + seen.back().iterations);
  CHECK_THAT(report.certificate.dual, WithinRel(first_pair.dual + seen.back().dual, accuracy));
}

TEST_CASE("a warm start saves steps, and reaches the same optimum") {
  const auto [X, y] = plain::clouds(1500, 3, 2);
  const pl::Kernel kernel = pl::Kernel::rbf(0.3);
  const pl::SvcModel earlier = pl::fit_svc(X, y, {.C = 1, .kernel = kernel}).model;
  CHECK(pl::fit_svc(X, y, {.C = 1, .kernel = kernel, .warm_start = earlier}).report.iterations ==
        0);

  const double C = GENERATE(0.8, 1.25);
  const auto cold = pl::fit_svc(X, y, {.C = C, .kernel = kernel}).report;
  const auto warm = pl::fit_svc(X, y, {.C = C, .kernel = kernel, .warm_start = earlier}).report;
  CHECK(warm.iterations < cold.iterations);
  CHECK_THAT(warm.certificate.dual, WithinRel(cold.certificate.dual, 1e-7));
}

TEST_CASE("a warm start may come from fewer rows, other labels or other settings") {
  const auto [X, y] = plain::wave(200);
  const Eigen::VectorXd labels = y.array().sign();
  const pl::Kernel kernel = GENERATE(pl::Kernel::linear(), pl::Kernel::rbf(1));
  const Eigen::MatrixXd part = X.topRows(150);
  plain::check_svc(
      X, labels,
      {.C = 3, .kernel = kernel, .warm_start = pl::fit_svc(part, -labels.head(150)).model});
  plain::check_svr(X, y,
                   {.C = 0.3,
                    .epsilon = 0.2,
                    .kernel = kernel,
                    .warm_start = pl::fit_svr(part, y.head(150)).model});
  plain::check_one_class(X, {.nu = 0.8, .warm_start = pl::fit_one_class(part, {.nu = 0.1}).model});
}
