#include "plumbline/streaming/recursive/rolling.hpp"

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
using Rolling = pl::RollingLeastSquares<>;

TEST_CASE("rolling_spike") {
  const auto data = support::read_case("rolling_spike");
  pl::RollingLeastSquares rolling(1, 10);
  Index row = 0;
  for (const Index last : {16, 25, 35}) {
    for (; row < last; ++row) rolling.update(data.X.row(row), data.y[row]);
    const std::string key = "window_ending_row_" + std::to_string(last);
    const Eigen::Vector2d expected(support::expected_value("rolling_spike", key + "/coef"),
                                   support::expected_value("rolling_spike", key + "/intercept"));
    CHECK(max_rel_error(parameters(rolling.model()), expected) < 1e-13);
  }
}

TEST_CASE("every window equals the batch fit to its rows") {
  const auto intercept =
      GENERATE(pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized);
  const auto [window, ridge] = GENERATE(std::pair(1, 0.5), std::pair(12, 0.0), std::pair(40, 2.0));
  support::Random random(21);
  const MatrixXd X = random.matrix(300, 3).array() + 1;
  const VectorXd y = X * random.vector(3) + random.vector(300);
  VectorXd weights = random.vector(300).array().exp();
  for (Index i = 0; window > 1 && i < 300; i += 7) weights[i] = 0;

  Rolling rolling(3, window, {.ridge = ridge, .intercept = intercept});
  for (Index i = 0; i < 300; ++i) {
    const double expected_error = y[i] - rolling.model().predict_one(X.row(i));
    REQUIRE_THAT(rolling.update(X.row(i), y[i], weights[i]), WithinAbs(expected_error, 1e-10));
    const Index first = i + 1 - window;
    if (first < 0) continue;
    REQUIRE(max_abs_error(parameters(rolling.model()),
                          reference_fit(X.middleRows(first, window), y.segment(first, window),
                                        weights.segment(first, window), ridge, intercept)) < 1e-12);
  }
  CHECK(rolling.samples() == window);
}

TEST_CASE("no kind of spike, and no fading burst, leaves a trace") {
  const double size = GENERATE(1e1, 1e3, 1e9, 1e30);
  const int kind = GENERATE(0, 1, 2, 3, 4, 5);
  CAPTURE(size, kind);
  support::Random random(22);
  MatrixXd X = random.matrix(150, 3);
  X.col(2) = VectorXd::LinSpaced(150, 1.75e9, 1.75e9 + 149);
  VectorXd y = X.col(0) - X.col(1) + 0.1 * random.vector(150);
  VectorXd weights = VectorXd::Ones(150);
  if (kind == 0) X(45, 0) = size;
  if (kind == 1) X(45, 2) += size;
  if (kind == 2) y[45] = size;
  if (kind == 3) weights[45] = size;
  if (kind == 4) X(45, 0) = X(45, 1) = y[45] = size;
  for (int i = 0; kind == 5 && i < 20; ++i) X(45 - i, 1) *= std::pow(size, i / 20.0);

  Rolling rolling(3, 30);
  for (Index i = 0; i < 150; ++i) {
    rolling.update(X.row(i), y[i], weights[i]);
    if (i < 75) continue;
    const VectorXd exact = reference_fit(X.middleRows(i - 29, 30), y.segment(i - 29, 30));
    REQUIRE(max_abs_error(rolling.model().coefficients(), exact.head(3)) < 1e-13);
  }
}

TEST_CASE("a window's rank follows the columns that vary in it") {
  support::Random random(23);
  Rolling rolling(4, 25);
  for (int i = 0; i < 3000; ++i) {
    const double celsius = random.uniform(-20, 40);
    const double event = i % 100 == 50 ? 1 : 0;
    const double other = random.normal();
    rolling.update(Eigen::Vector4d(celsius, event, celsius + 273.15, other),
                   2 * celsius + 5 * event - other);
    if (i < 25) continue;
    const bool sees_event = i % 100 >= 50 && i % 100 < 75;
    REQUIRE(rolling.report().rank == (sees_event ? 3 : 2));
    REQUIRE(max_abs_error(rolling.model().coefficients(),
                          Eigen::Vector4d(1, sees_event ? 5 : 0, 1, -1)) < 1e-10);
  }
}

TEST_CASE("ordinary data are rebuilt once a window, and a step allocates nothing") {
  if (!support::AllocationCounter::available) SKIP("allocations cannot be counted here");
  support::Random random(24);
  const MatrixXd X = random.matrix(2000, 8);
  const VectorXd y = X * random.vector(8) + GENERATE(0.0, 1.0) * random.vector(2000);
  Rolling rolling(8, 100);
  int rebuilds = 0;
  const support::AllocationCounter counter;
  for (Index i = 0; i < 2000; ++i) {
    rolling.update(X.row(i), y[i]);
    static_cast<void>(rolling.model().predict_one(X.row(i)));
    rebuilds += i >= 100 && pl::detail::StateAccess::read(rolling).removals == 0 ? 1 : 0;
  }
  const auto allocations = counter.count();
  CHECK(allocations == 0);
  CHECK(rebuilds == 19);
}

TEST_CASE("a rolling fit survives rejected samples, and being saved at every step") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  support::Random random(25);
  Rolling rolling(2, 7, {.ridge = 0.1});
  Rolling twin = rolling;
  for (int i = 0; i < 40; ++i) {
    const VectorXd x = random.vector(2);
    CHECK_THROWS_SAYING(twin.update(x, nan), pl::InvalidInput, "y is NaN");
    twin = saved_and_restored(twin);
    const double weight = i % 5 == 0 ? 0 : 1;
    rolling.update(x, i, weight);
    twin.update(x, weight > 0 ? i : nan, weight);
    REQUIRE(parameters(rolling.model()) == parameters(twin.model()));
  }
  CHECK_THROWS_SAYING(Rolling(2, 0), pl::InvalidInput, "window is 0");
  CHECK_THROWS_SAYING(Rolling(2, Index{1} << 40), pl::ResourceLimit, "shorten the window");
}

}  // namespace
}  // namespace streaming_test
