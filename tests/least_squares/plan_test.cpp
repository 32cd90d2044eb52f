#include "plumbline/least_squares/plan.hpp"

#include <atomic>
#include <vector>

#include "plumbline/least_squares.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/exact.hpp"
#include "support/random.hpp"

namespace plan_test {
namespace {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using pl::Route;
using Routes = std::vector<Route>;

/// `per_row` is 0 for dense data.
Routes planned(Index rows, Index features, Index per_row,
               const pl::LeastSquaresOptions& options = {}) {
  const pl::detail::least_squares::Plan plan = pl::detail::least_squares::plan_fit(
      {rows, rows, features, 1, rows * (per_row > 0 ? per_row : features), per_row > 0}, options);
  return {plan.begin(), plan.end()};
}

TEST_CASE("the plan follows from the shape, the density and the options") {
  CHECK(planned(100, 5, 0) == Routes{Route::small, Route::double_gram});
  CHECK(planned(10'000, 50, 0) == Routes{Route::double_gram});
  CHECK(planned(10'000, 500, 0) == Routes{Route::float_gram, Route::double_gram});
  CHECK(planned(10'000, 500, 300) == Routes{Route::float_gram, Route::double_gram});
  CHECK(planned(10'000, 500, 0, {.method = pl::Method::pseudo_inverse}) ==
        Routes{Route::double_gram});
  CHECK(planned(40'000, 2000, 2) == Routes{Route::sparse_gram});
  CHECK(planned(6'000'000, 15'000, 2) == Routes{Route::sparse_gram});
  CHECK(planned(100'000, 12'000, 8, {.ridge = 1}) ==
        Routes{Route::matrix_free, Route::sparse_gram});
  CHECK(planned(1'000'000, 100'000, 10) == Routes{Route::matrix_free});
  CHECK(planned(20, 200, 0) == Routes{Route::double_gram, Route::row_gram});
  CHECK(planned(20, 1000, 0) == Routes{Route::row_gram, Route::double_gram});
  CHECK(planned(5000, 1'000'000, 50) == Routes{Route::row_gram});
  CHECK(planned(10'000, 500, 0, {.memory_limit = 2'000'000}) == Routes{Route::matrix_free});
  CHECK(planned(100, 5, 0, {.method = pl::Method::iterative}) == Routes{Route::matrix_free});
}

TEST_CASE("with no room for a preconditioned pass, weak columns are resolved one by one") {
  support::Random random(42);
  MatrixXd X = random.matrix(400, 150);
  for (const Index j : {10, 20, 30}) X.col(j) = X.col(j - 1) + 1e-9 * random.vector(400);
  const VectorXd y = random.vector(400);
  const auto roomy = pl::fit_least_squares(X, y).report;
  CHECK(roomy.gram_passes == 2);

  const std::size_t limit = roomy.memory_bytes * 2 / 3;
  const support::AllocationCounter counter;
  const auto [model, report] = pl::fit_least_squares(X, y, {.threads = 1, .memory_limit = limit});
  const std::size_t peak = counter.peak_bytes();
  CAPTURE(report);
  CHECK(peak <= limit);
  CHECK(report.route == Route::double_gram);
  CHECK(report.gram_passes == 1);
  CHECK(report.status == pl::Status::converged);
  CHECK(support::scaled_error(X, model.coefficients(), support::exact_fit(X, y).coefficients) <=
        report.error_estimate);
}

TEST_CASE("the memory of a direct fit counts the sparse rows that it holds") {
  const auto [features, per_row] = GENERATE(std::pair(10, 3), std::pair(40, 1), std::pair(40, 4));
  support::Random random(44);
  const auto by_rows = random.sparse(20'000, features, per_row);
  const VectorXd y = random.vector(20'000);
  const auto check = [&](const auto& X) {
    const support::AllocationCounter counter;
    const auto report = pl::fit_least_squares(X, y, {.threads = 1}).report;
    const std::size_t peak = counter.peak_bytes();
    CAPTURE(report, X.IsRowMajor);
    CHECK(report.method == pl::Method::cholesky);
    CHECK(peak <= report.memory_bytes);
    CHECK_THROWS_AS(pl::fit_least_squares(
                        X, y, {.method = report.method, .memory_limit = report.memory_bytes - 1}),
                    pl::ResourceLimit);
  };
  check(Eigen::SparseMatrix<double>(by_rows));
  check(by_rows);
}

TEST_CASE("every route can be cancelled, timed out or stopped by its observer") {
  const auto [rows, features] =
      GENERATE(std::pair(600, 40), std::pair(700, 230), std::pair(30, 2100));
  const auto method = GENERATE(pl::Method::automatic, pl::Method::iterative);
  support::Random random(43);
  const MatrixXd X = random.matrix(rows, features).colwise() + 3 * random.vector(rows);
  const VectorXd y = random.vector(rows);
  const pl::LeastSquaresOptions plain{.ridge = 1, .method = method, .accuracy = 0};
  const VectorXd exact = pl::fit_least_squares(X, y, plain).model.coefficients();
  const auto check = [&](const pl::LeastSquaresOptions& options, pl::Status status) {
    const auto fit = pl::fit_least_squares(X, y, options);
    CAPTURE(fit.report);
    CHECK(fit.report.status == status);
    CHECK(fit.report.warnings.contains("not_converged"));
    CHECK(support::scaled_error(X, fit.model.coefficients(), exact) <= fit.report.error_estimate);
  };

  const std::atomic<bool> cancel = true;
  pl::LeastSquaresOptions options = plain;
  options.cancel = &cancel;
  check(options, pl::Status::stopped);
  options = plain;
  options.time_limit = {};
  check(options, pl::Status::time_limit);
  options = plain;
  int calls = 0;
  options.observer = [&](const pl::LeastSquaresProgress& /*progress*/) { return ++calls > 1; };
  check(options, pl::Status::stopped);
  CHECK(calls == 1);
}

}  // namespace
}  // namespace plan_test
