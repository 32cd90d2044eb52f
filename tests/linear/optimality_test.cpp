// Every smooth loss with every option, on each route, against plain loops.

#include <Eigen/SparseCore>
#include <cstdint>

#include "linear/plain_loops.hpp"
#include "plumbline/least_squares.hpp"

#include "support/compare.hpp"

namespace linear_tests {

/// Each option is set or not by a coin. A wide problem keeps a penalty on all but two columns.
inline pl::LinearOptions random_options(support::Random& random, const pl::Loss& loss, Data& data) {
  const Index m = data.X.rows();
  const Index n = data.X.cols();
  const auto coin = [&] { return random.uniform() < 0.5; };
  pl::LinearOptions options{.loss = loss};
  if (coin()) options.ridge = std::exp(2 * random.normal());
  if (coin() || (4 * n > m && options.ridge == 0)) options.lasso = std::exp(random.normal());
  if (coin()) options.intercept = coin() ? pl::Intercept::none : pl::Intercept::penalized;
  if (coin()) options.offset = 0.3 * random.vector(m);
  if (coin()) options.lower = -0.2 * random.vector(n).cwiseMax(0);
  if (coin()) options.upper = 0.05 + 0.3 * random.vector(n).array().abs();
  if (options.lower.size() > 0 && coin()) options.lower[0] = 0.03;
  if (coin()) {
    options.penalty_factors = random.vector(n).array().exp();
    options.penalty_factors.head(2).setZero();
  }
  options.standardize = coin();
  if (coin()) data.w = random.vector(m).array().exp();
  if (coin()) data.w[3] = 0;
  return options;
}

TEST_CASE("linear fits are optimal for any loss, penalty, bound and storage") {
  const std::uint64_t seed = GENERATE(range(0U, 36U));
  support::Random random(seed);
  const pl::Loss loss = smooth_losses()[seed % 6];
  const bool is_wide = seed / 6 % 2 == 1;
  Data data = generate(random, loss, is_wide ? 45 : 131, is_wide ? 70 : 9, seed >= 18 ? 0.3 : 1);
  const pl::LinearOptions options = random_options(random, loss, data);
  CAPTURE(seed, loss, options.ridge, options.lasso);
  const pl::LinearFit dense = check_optimal(data, options);

  const Eigen::SparseMatrix<double> columns = data.X.sparseView();
  const Eigen::SparseMatrix<double, Eigen::RowMajor> rows = columns;
  const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows = data.X;
  for (const pl::LinearFit& other : {pl::fit_linear(columns, data.y, data.w, options),
                                     pl::fit_linear(rows, data.y, data.w, options),
                                     pl::fit_linear(by_rows, data.y, data.w, options)}) {
    CHECK(other.report.status == pl::Status::converged);
    CHECK_THAT(judge(data, other.model, options).objective,
               WithinRel(dense.report.certificate.primal, 1e-8));
  }
}

TEST_CASE("long dense rows are read in place, and give the fit that columns do") {
  using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::uint64_t seed = GENERATE(range(0U, 14U));
  support::Random random(seed + 300);
  const bool has_classes = seed >= 12;
  const pl::Loss loss = smooth_losses()[seed % 6];
  Data data = generate(random, loss, 300, 33);
  pl::LinearOptions options =
      has_classes ? pl::LinearOptions{.ridge = 1} : random_options(random, loss, data);
  data.w[3] = 1;
  if (has_classes) data.y = data.y.array().round().min(1).max(-1);
  const auto report = [&](const auto& X) {
    return has_classes ? pl::fit_logistic(X, data.y, data.w, options).report
                       : pl::fit_linear(X, data.y, data.w, options).report;
  };
  CAPTURE(seed);
  const double optimum = report(data.X).certificate.primal;
  if (!has_classes)
    options.memory_limit = 300 * 33 * sizeof(double) - 1;  // A copy would be refused.
  const pl::LinearReport by_rows = report(Rows(data.X));
  CHECK(by_rows.status == pl::Status::converged);
  CHECK_THAT(by_rows.certificate.primal, WithinRel(optimum, 1e-8));
}

TEST_CASE("linear fits without room for a Gram matrix use conjugate gradients") {
  const std::uint64_t seed = GENERATE(range(0U, 6U));
  support::Random random(seed + 100);
  const Data data = generate(random, smooth_losses()[seed], 150, 30);
  pl::LinearOptions options{.loss = smooth_losses()[seed], .memory_limit = 100};
  if (seed % 2 == 0) options.lasso = 0.5;
  if (seed % 3 == 0) options.lower = VectorXd::Constant(30, -0.01);
  CAPTURE(seed);
  const pl::LinearFit fit = check_optimal(data, options);
  CHECK(fit.report.gram_matrices == 0);
  CHECK(fit.report.cg_iterations > 0);
}

TEST_CASE("a wide lasso works on a few columns, and its zeros are exact") {
  support::Random random(7);
  const Data data = generate(random, {}, 30, 500);
  const pl::LinearFit fit = check_optimal(data, {.lasso = 3});
  CHECK(fit.report.working_set < 100);
  CHECK(fit.report.nonzeros == (fit.model.coefficients().array() != 0).count());
  CHECK(fit.report.nonzeros < 30);
}

TEST_CASE("multinomial fits are optimal") {
  const std::uint64_t seed = GENERATE(range(0U, 8U));
  support::Random random(seed + 200);
  Data data =
      generate(random, {}, seed % 4 == 3 ? 40 : 150, seed % 4 == 3 ? 45 : 5, seed >= 4 ? 0.4 : 1);
  for (Index i = 0; i < data.y.size(); ++i)
    data.y[i] = i < 8 ? double(i % 4) : std::clamp(std::floor(2 * data.y[i] + 2), 0.0, 3.0);
  pl::LinearOptions options = random_options(random, {}, data);
  options.offset.resize(0);
  if (seed == 0) options = {};
  if (seed == 1) options = {.ridge = 0.1, .memory_limit = 20000};
  if (seed % 4 == 3) options.penalty_factors.resize(0);
  CAPTURE(seed);
  const Eigen::SparseMatrix<double> X = data.X.sparseView();
  const pl::LogisticFit fit = check_optimal(data, options, [&](const pl::LinearOptions& own) {
    return pl::fit_logistic(X, data.y, data.w, own);
  });
  CHECK(fit.report.warnings.empty());
  CHECK(pl::certify(X, data.y, data.w, fit.model, options).relative_gap <= 1e-8);
}

TEST_CASE("the squared loss with a ridge is fit_least_squares") {
  support::Random random(8);
  const Data data = generate(random, {}, 60, 8);
  const auto fit = pl::fit_linear(data.X, data.y, {.ridge = 3});
  const auto closed = pl::fit_least_squares(data.X, data.y, {.ridge = 3});
  CHECK(support::max_abs_error(fit.model.coefficients(), closed.model.coefficients()) < 1e-9);
}

TEST_CASE("a lasso path gives each fit of its own, in the caller's order") {
  const std::uint64_t seed = GENERATE(range(0U, 6U));
  support::Random random(seed + 300);
  const pl::Loss loss = smooth_losses()[seed / 2];
  const Data data = generate(random, loss, seed % 2 == 0 ? 200 : 40, seed % 2 == 0 ? 12 : 150);
  const pl::LinearOptions options{.loss = loss, .standardize = seed % 3 == 0};
  std::vector<double> lassos = pl::lasso_grid(data.X, data.y, options, 30);
  lassos.push_back(0.999 * lassos[0]);
  if (seed % 2 == 0) lassos.push_back(0);
  std::swap(lassos[1], lassos[20]);
  const std::vector<pl::LinearFit> fits = pl::fit_linear_path(data.X, data.y, lassos, options);
  CAPTURE(seed);
  REQUIRE(fits.size() == lassos.size());
  CHECK(fits[0].report.nonzeros == 0);
  CHECK(fits[30].report.nonzeros == 1);
  for (std::size_t k = 0; k < fits.size(); ++k) {
    CHECK(fits[k].report.status == pl::Status::converged);
    if (k % 6 != 1) continue;
    pl::LinearOptions own = options;
    own.lasso = lassos[k];
    own.tolerance = 1e-13;
    const double optimum = judge(data, pl::fit_linear(data.X, data.y, own).model, own).objective;
    check_honest(fits[k].report.certificate, judge(data, fits[k].model, own).objective, optimum);
  }
}

TEST_CASE("a path whose sums would cancel goes back to the rows") {
  support::Random random(9);
  Data data = generate(random, {}, 100, 5);
  data.y = data.X * random.vector(5) + 1e-7 * random.vector(100);
  for (const pl::LinearFit& fit : pl::fit_linear_path(data.X, data.y, {10, 1, 1e-6, 1e-12})) {
    CHECK(fit.report.status == pl::Status::converged);
    const double objective = judge(data, fit.model, {.lasso = fit.report.lasso}).objective;
    CHECK_THAT(fit.report.certificate.primal, WithinRel(objective, 1e-9));
  }
}

TEST_CASE("certify measures how far anyone's coefficients are from the optimum") {
  const pl::Loss loss = GENERATE(from_range(smooth_losses()));
  support::Random random(10);
  const Data data = generate(random, loss, 80, 5);
  const pl::LinearOptions options{.loss = loss, .lasso = 1, .lower = VectorXd::Constant(5, -2)};
  const pl::LinearFit fit = pl::fit_linear(data.X, data.y, options);
  CHECK(pl::certify(data.X, data.y, fit.model, options).relative_gap ==
        fit.report.certificate.relative_gap);

  const pl::GeneralizedLinearModel other(loss, fit.model.coefficients().array() + 0.01, 0.1);
  const pl::Certificate found = pl::certify(data.X, data.y, other, options);
  const double objective = judge(data, other, options).objective;
  const double optimum = judge(data, fit.model, options).objective;
  check_honest(found, objective, optimum);
  CHECK_THAT(found.relative_gap, WithinAbs(1 - optimum / objective, 1e-8));
  CHECK(found.feasible);
  const pl::GeneralizedLinearModel outside(loss, VectorXd::Constant(5, -3));
  CHECK_FALSE(pl::certify(data.X, data.y, outside, options).feasible);
}

TEST_CASE("linear fits have the same bits on any number of threads") {
  support::Random random(11);
  const Data data = generate(random, pl::Loss::logistic(), 17000, 12, GENERATE(0.1, 1.0));
  const auto fit = [&](int threads) {
    return pl::fit_linear(data.X, data.y,
                          {.loss = pl::Loss::logistic(), .lasso = 5, .threads = threads});
  };
  const pl::LinearFit one = fit(1);
  const pl::LinearFit three = fit(3);
  CHECK(one.model.coefficients() == three.model.coefficients());
  CHECK(one.report.certificate.dual == three.report.certificate.dual);
}

}  // namespace linear_tests
