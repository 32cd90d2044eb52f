#include "plumbline/rls.hpp"

#include <limits>

#include "streaming/reference_fit.hpp"
#include "support/allocations.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace streaming_test {
namespace {

using support::max_abs_error;
using support::max_rel_error;
using Rls = pl::RecursiveLeastSquares<double>;

void feed(Rls& rls, const MatrixXd& X, const VectorXd& y, const VectorXd& weights) {
  for (Index i = 0; i < X.rows(); ++i) rls.update(X.row(i), y[i], weights[i]);
}

TEST_CASE("RLS minimises the exponentially weighted, penalised sum of squares") {
  const auto intercept =
      GENERATE(pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized);
  const double forgetting = GENERATE(1.0, 0.97, 0.4);
  const double ridge = GENERATE(0.0, 3.0);
  support::Random random(1);
  const MatrixXd X = random.matrix(90, 4).array() + 2;
  const VectorXd y = X * random.vector(4) + random.vector(90);
  const VectorXd weights = random.vector(90).array().exp();

  Rls rls(4, {.forgetting = forgetting, .ridge = ridge, .intercept = intercept});
  VectorXd aged = weights;
  for (Index i = 0; i < 90; ++i) {
    const double expected = y[i] - rls.model().predict_one(X.row(i));
    CHECK_THAT(rls.update(X.row(i), y[i], weights[i]), WithinAbs(expected, 1e-10));
    aged.head(i) *= forgetting;
  }
  CHECK(max_abs_error(parameters(rls.model()),
                      reference_fit(X, y, aged, ridge * std::pow(forgetting, 90), intercept)) <
        1e-12);
  CHECK(rls.samples() == 90);
  CHECK(rls.report().rank == 4);
}

TEST_CASE("RLS equals the batch fit after a million updates, with timestamps", "[large]") {
  support::Random random(2);
  const Index m = 1'000'000;
  MatrixXd X(m, 3);
  VectorXd y(m);
  for (Index i = 0; i < m; ++i) {
    X.row(i) << 1.75e9 + 0.01 * static_cast<double>(i), random.uniform(), 1e-6 * random.uniform();
    y[i] = 1e-3 * (X(i, 0) - 1.75e9) + 2 * X(i, 1) - 3e6 * X(i, 2) + random.uniform();
  }
  Rls rls(3);
  feed(rls, X, y, VectorXd::Ones(m));
  CHECK(max_rel_error(parameters(rls.model()), reference_fit(X, y)) < 1e-13);
  CHECK_FALSE(rls.report().precision_lost);
}

TEST_CASE("RLS passes the batch cases, with the slopes of minimum norm") {
  const std::string name =
      GENERATE("ls_celsius_kelvin", "ls_cubic_years", "ls_dummy_trap", "ls_weights_zero_repeat");
  CAPTURE(name);
  const std::string key = name == "ls_weights_zero_repeat" ? "ols/" : "";
  const auto data = support::read_case(name);
  Rls rls(data.X.cols());
  feed(rls, data.X, data.y, data.weights);
  VectorXd expected(data.X.cols() + 1);
  expected << support::expected_vector(name, key + "coef"),
      support::expected_value(name, key + "intercept");
  if (name == "ls_cubic_years") {
    CHECK(max_rel_error(parameters(rls.model()), expected) < 1e-7);
  } else {
    CHECK(max_abs_error(parameters(rls.model()), expected) < 1e-11);
  }
  CHECK(static_cast<double>(rls.report().rank) ==
        support::expected_value(name, key + "rank_centered"));
}

TEST_CASE("with fewer samples than features RLS gives the minimum norm") {
  support::Random random(3);
  const MatrixXd X = random.matrix(4, 9);
  const VectorXd y = random.vector(4);
  const auto intercept =
      GENERATE(pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized);
  Rls rls(9, {.intercept = intercept});
  feed(rls, X, y, VectorXd::Ones(4));
  CHECK(max_abs_error(parameters(rls.model()),
                      reference_fit(X, y, VectorXd::Ones(4), 1e-14, intercept)) < 1e-12);
  CHECK(rls.report().rank == (intercept == pl::Intercept::none ? 4 : 3));
}

TEST_CASE("RLS sees a small column that is the difference of two large ones") {
  support::Random random(4);
  Rls rls(3);
  for (int i = 0; i < 2000; ++i) {
    const double start = 1.7e9 + random.uniform(0, 1e6);
    const double duration = random.uniform(0, 10);
    rls.update(Eigen::Vector3d(start, start + duration, duration), 3 * duration + random.normal());
  }
  CHECK(rls.report().rank == 2);
  CHECK(max_abs_error(rls.model().coefficients(), Eigen::Vector3d(-1, 1, 2)) < 0.05);
}

TEST_CASE("RLS fits values near the ends of the range") {
  support::Random random(5);
  const double scale = GENERATE(1e-140, 1e150);
  const MatrixXd X = scale * random.matrix(50, 3);
  const VectorXd y = X * random.vector(3) + scale * random.vector(50);
  Rls rls(3);
  feed(rls, X, y, VectorXd::Ones(50));
  CHECK(max_rel_error(parameters(rls.model()), reference_fit(X, y)) < 1e-12);
}

TEST_CASE("RLS carries on from a batch fit, or starts at a prior") {
  support::Random random(6);
  const MatrixXd X = random.matrix(60, 3).array() + 5;
  const VectorXd y = random.vector(60);
  const VectorXd weights = random.vector(60).array().exp();
  const double ridge = GENERATE(0.0, 2.0);
  const VectorXd first = reference_fit(X.topRows(40), y.head(40), weights.head(40), ridge);
  const pl::LinearModel fitted(first.head(3), first[3]);

  Rls resumed(fitted, X.topRows(40), weights.head(40), {.ridge = ridge});
  feed(resumed, X.bottomRows(20), y.tail(20), weights.tail(20));
  CHECK(max_abs_error(parameters(resumed.model()), reference_fit(X, y, weights, ridge)) < 1e-13);

  Rls guided(fitted, {.ridge = ridge});
  CHECK(parameters(guided.model()) == first);
  feed(guided, X, y, weights);
  CHECK(max_abs_error(parameters(guided.model()),
                      first + reference_fit(X, y - fitted.predict(X), weights, ridge)) < 1e-13);
}

TEST_CASE("a sample that RLS rejects, or of weight zero, changes nothing") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  support::Random random(7);
  Rls rls(2, {.forgetting = 0.9});
  feed(rls, random.matrix(9, 2), random.vector(9), VectorXd::Ones(9));
  Rls twin = rls;

  const Eigen::Vector2d x(1, 2);
  CHECK_THROWS_SAYING(rls.update(Eigen::Vector2d(1, nan), 1), pl::InvalidInput, "at feature 1");
  CHECK_THROWS_SAYING(rls.update(x, nan), pl::InvalidInput, "y is NaN");
  CHECK_THROWS_SAYING(rls.update(x, 1, -1), pl::InvalidInput, "weight is -1");
  CHECK_THROWS_SAYING(rls.update(VectorXd::Ones(3), 1), pl::InvalidInput, "x has 3 features");
  CHECK_THROWS_SAYING(rls.update(MatrixXd::Ones(2, 2), 1), pl::InvalidInput, "must be a vector");
  CHECK_THROWS_SAYING(rls.update(x, 1e200), pl::InvalidInput, "would overflow");
  CHECK(rls.try_update(x, nan) == pl::RlsStatus::not_finite);
  CHECK(rls.try_update(x, 1, nan) == pl::RlsStatus::invalid_weight);
  CHECK(rls.try_update(x, 1e200) == pl::RlsStatus::too_large);
  CHECK(rls.try_update(VectorXd::Ones(3), 1) == pl::RlsStatus::wrong_size);
  CHECK(rls.try_reset(2, {.forgetting = nan}) == pl::RlsStatus::invalid_option);
  CHECK(rls.try_reset(1'000'000) == pl::RlsStatus::memory_limit);
  CHECK(rls.try_update(Eigen::Vector2d(nan, nan), nan, 0) == pl::RlsStatus::ok);

  CHECK(rls.update(x, 3) == twin.update(x, 3));
  CHECK(parameters(rls.model()) == parameters(twin.model()));
}

TEST_CASE("RLS names a bad option") {
  using Small = pl::RecursiveLeastSquares<float, 6>;
  CHECK_THROWS_SAYING(Rls(0), pl::InvalidInput, "features is 0");
  CHECK_THROWS_SAYING(Small(5), pl::InvalidInput, "fixes it at 6");
  CHECK_THROWS_SAYING(Rls(2, {.forgetting = 0}), pl::InvalidInput, "forgetting is 0");
  CHECK_THROWS_SAYING(Rls(2, {.forgetting = 1.5}), pl::InvalidInput, "forgetting is 1.5");
  CHECK_THROWS_SAYING(Small(6, {.ridge = 1e40}), pl::InvalidInput, "ridge is 1e+40");
  CHECK_THROWS_SAYING(Rls(1'000'000'000), pl::ResourceLimit, "memory_limit");
  CHECK_THROWS_SAYING(
      Rls(pl::LinearModel(VectorXd::Ones(2), 1), {.intercept = pl::Intercept::none}),
      pl::InvalidInput, "intercept is 1");
}

TEST_CASE("at fixed size, RLS and its model allocate nothing") {
  if (!support::AllocationCounter::available) SKIP("allocations cannot be counted here");
  support::Random random(8);
  const Eigen::MatrixXf X = random.matrix(600, 6).cast<float>();
  const support::AllocationCounter counter;
  pl::RecursiveLeastSquares<float, 6> rls({.forgetting = 0.9});
  for (Index i = 0; i < 600; ++i) rls.update(X.row(std::min<Index>(i, 99)), X(i > 99 ? 99 : i, 2));
  const float prediction = rls.model().predict_one(X.row(0));
  const Index rank = rls.report().rank;
  const auto allocations = counter.count();
  CHECK(allocations == 0);
  CHECK(rank == 0);
  CHECK_THAT(prediction, WithinAbs(X(0, 2), 1e-4));
  CHECK_FALSE(rls.model().try_predict_one(Eigen::VectorXf::Ones(5)).has_value());
}

TEST_CASE("a restored RLS carries on bit for bit") {
  support::Random random(9);
  Rls rls(3, {.forgetting = 0.8});
  Rls restored = rls;
  for (int i = 0; i < 900; ++i) {
    const VectorXd x = i % 600 < 50 ? random.vector(3) : VectorXd::Ones(3);
    const double y = random.normal();
    restored = saved_and_restored(restored);
    REQUIRE(rls.update(x, y) == restored.update(x, y));
  }
}

}  // namespace
}  // namespace streaming_test
