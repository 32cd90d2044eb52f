// The pairs of a model, and the folds and cells of a search, share their kernel values.
#include <atomic>
#include <cstddef>
#include <utility>
#include <vector>

#include "support/allocations.hpp"
#include "svm/plain_loops.hpp"

namespace svm_sharing {

namespace pl = plumbline;
using Eigen::Index;

/// Counts the kernel values that some work takes.
struct Counter {
  template <class Work>
  double operator()(const Work& work) {
    calls = 0;
    work();
    return static_cast<double>(calls);
  }

  std::atomic<Index> calls = 0;
  pl::Kernel kernel = pl::Kernel::custom([this](const auto& u, const auto& v) {
    ++calls;
    const double along = u.data()[0] - v.data()[0];
    const double across = u.data()[1] - v.data()[1];
    return 1 / (1 + along * along + across * across);
  });
};

/// Classes in turn, with features enough that their products are worth keeping.
plain::Sample wide_ring(Index rows, Index classes) {
  plain::Sample sample{0.1 * support::Random(4).matrix(rows, 90), {}};
  const plain::Sample ring = plain::ring(rows, classes);
  sample.X.leftCols(3) = ring.X;
  sample.y = ring.y;
  return sample;
}

TEST_CASE("the pairs of a model compute the values within a class once") {
  constexpr Index classes = 8;
  constexpr double size = 20;
  const plain::Sample data = plain::ring(160, classes);
  Counter count;
  const auto calls_with = [&](std::size_t bytes) {
    return count([&] {
      pl::fit_svc(data.X, data.y, {.kernel = count.kernel, .cache_bytes = bytes, .threads = 1});
    });
  };
  // The test of the kernel takes the whole matrix, and the points take its diagonal.
  const double checks = 160 * 160 + 160;
  const double shared = calls_with(1U << 20U) - checks;
  const double apart = calls_with(0) - checks;
  CHECK(apart >= 28 * 4 * size * size);
  CHECK(shared <= 2 * 160 * 160);  // Once for the solvers, and at most once for the certificates.
  CHECK(shared < 0.65 * apart);
}

TEST_CASE("the folds and cells of a search compute each kernel value about twice") {
  const plain::Sample data = plain::ring(90, GENERATE(2, 3));
  Counter count;
  const auto search_with = [&](std::size_t bytes) {
    const pl::SvcOptions options{.kernel = count.kernel, .cache_bytes = bytes, .threads = 1};
    pl::GridReport report;
    const double calls = count([&] {
      report = pl::grid_search_svc(data.X, data.y, {.C = {0.1, 0.3, 1, 3}}, options).report;
    });
    // Each training set tests the kernel on its rows: two of all the rows, and five folds.
    return std::pair(calls - 2 * 90 * 91 - 5 * 72 * 73, report.score);
  };
  const auto [shared, score] = search_with(1U << 20U);
  const auto [apart, same_score] = search_with(0);
  CHECK(score == same_score);
  CHECK(shared < 2.5 * 90 * 90);
  CHECK(apart > 8 * shared);
}

TEST_CASE("shared products change no bit, whatever the threads and however many of them fit") {
  const plain::Sample data = wide_ring(240, 6);
  const pl::Kernel kernel = GENERATE(pl::Kernel::rbf(0.2), pl::Kernel::polynomial(2, 0.2, 1));
  const auto fit_with = [&](std::size_t bytes, int threads) {
    return pl::fit_svc(data.X, data.y,
                       {.kernel = kernel, .cache_bytes = bytes, .threads = threads});
  };
  const pl::SvcFit apart = fit_with(0, 1);
  REQUIRE(apart.report.status == pl::Status::converged);
  for (const pl::SvcFit& fit : {fit_with(100'000, 1), fit_with(1U << 24U, 3)}) {
    CHECK(fit.report.certificate.primal == apart.report.certificate.primal);
    CHECK(fit.report.certificate.dual == apart.report.certificate.dual);
  }

  // The first pair alone has no table.
  std::vector<Index> rows;
  for (Index i = 0; i < 240; i += 6) rows.insert(rows.end(), {i, i + 1});
  const Eigen::MatrixXd X = data.X(rows, Eigen::seqN(0, 90));
  const Eigen::VectorXd y = data.y(rows).array() / 5 - 1;
  plain::check_svc(X, y, {.kernel = kernel});
  CHECK(pl::fit_svc(X, y, {.kernel = kernel}).model.bias(0) == apart.model.bias(0));
}

TEST_CASE("folds that share products predict what their own fits would") {
  const plain::Sample data = wide_ring(90, 3);
  // Without a gamma each fold has its own, and with `standardize` its own points.
  const pl::SvcOptions options{
      .kernel = pl::Kernel::rbf(), .standardize = GENERATE(false, true), .folds = 3};
  const pl::CrossValidation result = pl::cross_validate_svc(data.X, data.y, options);
  for (Index fold = 0; fold < 3; ++fold) {
    Eigen::VectorXd weights(90);
    for (Index i = 0; i < 90; ++i) weights[i] = result.folds.data()[i] == fold ? 0 : 1;
    const Eigen::MatrixXd f =
        pl::fit_svc(data.X, data.y, weights, options).model.decision_function(data.X);
    for (Index i = 0; i < 90; ++i) {
      if (weights[i] == 0) CHECK(result.decision_values.row(i) == f.row(i));
    }
  }
}

TEST_CASE("rough shared products steer to a proof, within cache_bytes", "[large]") {
  const plain::Sample data = wide_ring(1500, 3);
  constexpr std::size_t cache_bytes = 6'000'000;
  pl::SvcOptions options{.kernel = pl::Kernel::rbf(0.2), .cache_bytes = cache_bytes, .threads = 1};
  const support::AllocationCounter counter;
  const pl::SvcFit fit = pl::fit_svc(data.X, data.y, options);
  // Beside it are the points, a batch of packed columns, and a working set of 512 rows.
  CHECK(counter.peak_bytes() < cache_bytes + 6'000'000);
  CHECK(fit.report.status == pl::Status::converged);
  options.threads = 3;
  CHECK(pl::fit_svc(data.X, data.y, options).report.certificate.primal ==
        fit.report.certificate.primal);
  options.cache_bytes = 0;
  CHECK(pl::certify(data.X, data.y, fit.model, options).primal == fit.report.certificate.primal);
}

}  // namespace svm_sharing
