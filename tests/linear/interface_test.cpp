// Models, bad input, run control and memory.

#include <Eigen/SparseCore>
#include <atomic>
#include <chrono>
#include <limits>

#include "linear/plain_loops.hpp"
#include "support/allocations.hpp"
#include "support/compare.hpp"

namespace linear_tests {

TEST_CASE("a loss's deviance is twice its excess over a perfect prediction") {
  std::vector<pl::Loss> losses = smooth_losses();
  losses.push_back(pl::Loss::quantile(0.2));
  for (const pl::Loss& loss : losses) {
    for (const double y : {0.0, 0.4, 1.0}) {
      if (y == 0 && loss.kind() == Kind::gamma) continue;
      const bool is_mixed = loss.kind() == Kind::logistic && y == 0.4;
      const Long least = is_mixed ? plain_loss(loss, y, std::log(0.4L / 0.6L)).first : 0;
      for (const double eta : {-2.0, 0.1, 3.0}) {
        CHECK_THAT(
            loss.deviance(y, eta),
            WithinRel(static_cast<double>(2 * (plain_loss(loss, y, eta).first - least)), 1e-13));
      }
    }
  }
}

TEST_CASE("logistic models predict labels and probabilities") {
  support::Random random(40);
  const Data data = generate(random, {}, 60, 3);
  const bool has_two = GENERATE(true, false);
  const VectorXd labels = data.y.unaryExpr([&](double y) {
    return y > 0 ? 7.5 : y > -0.5 || has_two ? -2 : 3;
  });
  const pl::LogisticModel model = pl::fit_logistic(data.X, labels, {.ridge = 1}).model;
  REQUIRE(model.coefficients().cols() == (has_two ? 2 : 3));
  const pl::ClassProbabilities all = model.predict_probabilities(data.X);
  CHECK(all.labels == model.predict(data.X));
  VectorXd one(model.classes().size());
  for (Index i = 0; i < 60; ++i) {
    VectorXd odds =
        (model.coefficients().transpose() * data.X.row(i).transpose() + model.intercept())
            .array()
            .exp();
    Index best = 0;
    odds.maxCoeff(&best);
    const support::AllocationCounter counter;
    const double label = model.predict_one(data.X.row(i));
    const double again = model.predict_probabilities_one(data.X.row(i), one);
    const std::size_t allocations = counter.count();
    CHECK(allocations == 0);
    CHECK((label == model.classes()[best] && again == label && all.labels[i] == label));
    CHECK(support::max_rel_error(one, odds / odds.sum()) < 1e-13);
    CHECK(support::max_rel_error(all.probabilities.row(i).transpose(), one) < 1e-13);
  }
  if (!has_two) return;
  const auto binary = pl::fit_linear(data.X, (labels.array() > 0).cast<double>(),
                                     {.loss = pl::Loss::logistic(), .ridge = 1});
  CHECK(model.coefficients().col(1) == binary.model.coefficients());
  CHECK(support::max_rel_error(all.probabilities.col(1), binary.model.predict(data.X)) < 1e-13);
}

TEST_CASE("linear fits name what is wrong with their input") {
  support::Random random(41);
  Data data = generate(random, pl::Loss::logistic(), 20, 3);
  const auto refuses = [&](const pl::LinearOptions& options, const char* text) {
    CHECK_THROWS_SAYING(pl::fit_linear(data.X, data.y, data.w, options), pl::InvalidInput, text);
  };
  const double nan = std::numeric_limits<double>::quiet_NaN();
  refuses({.ridge = -1}, "ridge is -1");
  refuses({.lasso = nan}, "lasso is NaN");
  refuses({.tolerance = 0}, "tolerance is 0");
  refuses({.offset = VectorXd::Zero(3)}, "offset has 3 rows");
  refuses({.lower = VectorXd::Zero(2)}, "lower has 2 entries");
  refuses({.lower = VectorXd::Unit(3, 1), .upper = VectorXd::Zero(3)}, "upper is 0 at column 1");
  refuses({.upper = VectorXd::Constant(3, nan)}, "upper is NaN at column 0");
  refuses({.penalty_factors = -VectorXd::Unit(3, 2)}, "penalty_factors is -1 at column 2");
  CHECK_THROWS_SAYING(pl::Loss::tweedie(2.5), pl::InvalidInput, "power is 2.5");
  CHECK_THROWS_SAYING(pl::Loss::huber(0), pl::InvalidInput, "delta is 0");
  CHECK_THROWS_SAYING(pl::Loss::quantile(1), pl::InvalidInput, "tau is 1");
  CHECK_THROWS_SAYING(pl::fit_logistic(data.X, data.w), pl::InvalidInput, "only the class 1");
  CHECK_THROWS_SAYING(pl::fit_logistic(data.X, data.X.col(0), {.memory_limit = 1000}),
                      pl::ResourceLimit, "20 classes");

  data.y[0] = 0;
  refuses({.loss = pl::Loss::gamma()}, "y is 0 at row 0");
  data.y[4] = -1;
  refuses({.loss = pl::Loss::logistic()}, "y is -1 at row 4");
  refuses({.loss = pl::Loss::poisson()}, "y is -1 at row 4");
  data.y[4] = 1e60;
  refuses({}, "largest magnitude in y");
  data.X(4, 1) = nan;
  refuses({}, "X is NaN at row 4, column 1");

  data.w[4] = 0;
  CHECK(pl::fit_linear(data.X, data.y, data.w, {.loss = pl::Loss::logistic(), .ridge = 1})
            .report.status == pl::Status::converged);
}

TEST_CASE("a linear fit that is cut short says so, and stays honest") {
  support::Random random(42);
  const Data data = generate(random, pl::Loss::poisson(), 100, 50);
  pl::LinearOptions options{.loss = pl::Loss::poisson(), .lasso = GENERATE(0.0, 1.0)};
  const double optimum = pl::fit_linear(data.X, data.y, options).report.certificate.primal;
  std::atomic<bool> cancel = true;
  pl::Status expected = pl::Status::stopped;
  Index calls = 0;
  SECTION("by its observer") {
    options.observer = [&](const pl::LinearProgress& at) {
      return at.iterations == calls++ && calls < 3;
    };
  }
  SECTION("by its flag") { options.cancel = &cancel; }
  SECTION("by the clock") {
    options.time_limit = std::chrono::seconds(0);
    expected = pl::Status::time_limit;
  }
  SECTION("by its count of steps") {
    options.max_iterations = 2;
    expected = pl::Status::iteration_limit;
  }
  const auto [model, report] = pl::fit_linear(data.X, data.y, options);
  CHECK(report.status == expected);
  CHECK(report.warnings.contains("not_converged"));
  CHECK(calls == (options.observer ? 3 : 0));
  check_honest(report.certificate, judge(data, model, options).objective, optimum);
}

TEST_CASE("a linear fit's memory stays within the size of X") {
  if (!support::AllocationCounter::available) SKIP("allocations are counted only on Linux");
  support::Random random(43);
  const auto X = random.sparse(1500, GENERATE(200, 3000), 150);
  const VectorXd y = ((X * random.vector(X.cols())).array() > 0).cast<double>();
  const support::AllocationCounter counter;
  const auto fit = pl::fit_linear(X, y, {.loss = pl::Loss::logistic(), .lasso = 12, .threads = 1});
  const auto peak = static_cast<double>(counter.peak_bytes());
  const auto order = static_cast<double>(fit.report.working_set + 1);
  CHECK(fit.report.status == pl::Status::converged);
  CHECK(peak < 12 * static_cast<double>(X.nonZeros()) + 40 * order * order +
                   256 * static_cast<double>(X.rows() + X.cols()));
}

}  // namespace linear_tests
