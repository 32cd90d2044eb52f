// Panels with too many levels for a dense factor.

#include <atomic>
#include <chrono>

#include "absorb/dummies.hpp"
#include "support/allocations.hpp"

namespace absorb_test {

TEST_CASE("iterated effects leave residuals that are orthogonal to every level") {
  const auto [panel, route] = GENERATE(
      std::pair(crossed(20000, {1200, 1100, 5}), Route::conjugate_gradients),
      std::pair(support::workers_and_firms(6000, 1500, 4, 0.3, 3), Route::approximate_cholesky),
      std::pair(support::workers_and_firms(3000, 1500, 4, 1, 1), Route::approximate_cholesky));
  const pl::Inference fit = absorbed(panel, {.threads = 1});
  const pl::AbsorptionReport report = report_of(fit);
  CHECK(report.route == route);
  CHECK(report.status == pl::Status::converged);
  CHECK(report.error_estimate < 1e-10);
  CHECK(report.iterations < 150);
  const VectorXd residuals = panel.y - fit.predict(panel.X, panel.labels);
  CHECK(max_abs_error(residuals, fit.residuals) < 1e-10);
  CHECK(worst_mean(panel.labels, residuals) < 1e-8);
  CHECK((panel.X.transpose() * residuals).norm() < 1e-5);

  const pl::Inference on_three = absorbed(panel, {.threads = 3});
  CHECK(max_abs_error(on_three.residuals, fit.residuals) == 0);
}

TEST_CASE("a chain of firms, on which projections crawl, gives the exact slope") {
  // Each worker has two rows at one firm and two at the next. The effects then fit every pair.
  support::Random random(2);
  Panel panel(20000, 1, 2);
  for (int i = 0; i < 20000; ++i) panel.labels.row(i) << i / 4, (i + 2) / 4;
  support::fill_panel(panel, random);
  const auto differences = [](const VectorXd& v) -> VectorXd {
    return v.reshaped(2, 10000).row(0) - v.reshaped(2, 10000).row(1);
  };
  const VectorXd x = differences(panel.X);
  const pl::Inference fit = absorbed(panel);
  CHECK(std::abs(fit.estimates[0] - x.dot(differences(panel.y)) / x.dot(x)) < 1e-13);
  CHECK(fit.residual_degrees_of_freedom == 9999);
  CHECK(report_of(fit).iterations < 20);
}

TEST_CASE("memory for fixed effects is linear in rows and levels") {
  for (const int workers : {4000, 16000}) {
    const Panel panel = support::workers_and_firms(workers, workers / 2, 3, 0.5, 3);
    const support::AllocationCounter counter;
    const pl::Inference fit = absorbed(panel, {.threads = 2});
    const std::size_t bytes = counter.peak_bytes();
    CHECK(bytes < 300 * static_cast<std::size_t>(panel.y.size()));
    CHECK(report_of(fit).route == Route::approximate_cholesky);
  }
}

TEST_CASE("absorbing obeys the limits, the flag and the observer") {
  const Panel panel = support::workers_and_firms(2400, 1200, 3, 0.5, 2);
  const std::atomic<bool> cancel{true};
  CHECK_THROWS_AS(absorbed(panel, {.cancel = &cancel}), pl::Interrupted);
  CHECK_THROWS_AS(absorbed(panel, {.time_limit = std::chrono::seconds(0)}), pl::Interrupted);
  CHECK_THROWS_WITH(absorbed(panel, {.memory_limit = 1500000}),
                    ContainsSubstring("absorbing the effects needs"));
  Index steps = 0;
  const auto observer = [&](const pl::AnalysisProgress& progress) {
    CHECK(progress.stage == pl::AnalysisStage::absorbing);
    steps = progress.iterations;
    return steps < 3;
  };
  CHECK_THROWS_AS(absorbed(panel, {.observer = observer}), pl::Interrupted);
  CHECK(steps == 3);
}

}  // namespace absorb_test
