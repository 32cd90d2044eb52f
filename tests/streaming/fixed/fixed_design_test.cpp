#include <limits>

#include "plumbline/streaming.hpp"
#include "streaming/reference_fit.hpp"
#include "support/allocations.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/exact.hpp"
#include "support/random.hpp"

namespace streaming_test {
namespace {

using support::max_abs_error;
using support::max_rel_error;

TEST_CASE("a fixed design gives the batch fit for each new y") {
  const auto mode = GENERATE(pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized);
  const auto [m, n, ridge] =
      GENERATE(std::tuple(600, 5, 0.0), std::tuple(256, 37, 2.0), std::tuple(4, 9, 0.5));
  support::Random random(41);
  const MatrixXd X = random.matrix(m, n).array() + 1;
  const VectorXd weights = random.vector(m).array().exp();
  const pl::FixedDesign design(X, weights, {.ridge = ridge, .intercept = mode});
  for (int trial = 0; trial < 2; ++trial) {
    const VectorXd y = random.vector(m);
    const VectorXd exact = reference_fit(X, y, weights, ridge, mode);
    CHECK(max_abs_error(parameters(design.solve(y)), exact) < 1e-14);
    CHECK(max_abs_error(design.matrix() * y, exact) < 1e-14);
  }
}

TEST_CASE("a fixed design passes the batch cases") {
  const std::string name =
      GENERATE("ls_celsius_kelvin", "ls_cubic_years", "ls_dummy_trap", "ls_weights_zero_repeat");
  CAPTURE(name);
  const std::string key = name == "ls_weights_zero_repeat" ? "ols/" : "";
  const auto data = support::read_case(name);
  const pl::FixedDesign design(data.X, data.weights);
  const pl::LinearModel model = design.solve(data.y);
  const double tolerance = name == "ls_cubic_years" ? 1e-10 : 1e-12;
  CHECK(max_rel_error(model.coefficients(), support::expected_vector(name, key + "coef")) <
        tolerance);
  CHECK_THAT(model.intercept(),
             WithinRel(support::expected_value(name, key + "intercept"), tolerance));
  CHECK(static_cast<double>(design.report().rank) ==
        support::expected_value(name, key + "rank_centered"));
}

TEST_CASE("the error of a fixed design grows with the condition, not with its square") {
  support::Random random(42);
  for (const double condition : {1e0, 1e3, 1e6, 1e9, 1e11}) {
    CAPTURE(condition);
    const MatrixXd X = random.conditioned(200, 8, condition);
    const VectorXd y = (X * random.vector(8)).array() + 100;
    const pl::FixedDesign design(X);
    const double error = support::scaled_error(X, design.solve(y).coefficients(),
                                               support::exact_fit(X, y).coefficients);
    CHECK(error <= design.report().error_estimate);
    CHECK(error < 2e-15 * condition);
  }
}

TEST_CASE("an outlier in the first row costs a fixed design no digits") {
  MatrixXd X = MatrixXd::Zero(9000, 2);
  X.col(0).head(3000).setConstant(0.7);
  X.col(1).tail(3000).setConstant(0.7);
  VectorXd y = X.col(1);
  y[0] = 1000;
  const VectorXd exact = support::exact_fit(X, y).coefficients;
  CHECK(max_abs_error(pl::FixedDesign(X).solve(y).coefficients(), exact) < 2e-14);
}

TEST_CASE("a design with nothing to fit gives the mean, or zero") {
  const Eigen::Vector3d y(1, 2, 6);
  CHECK(max_abs_error(parameters(pl::FixedDesign(MatrixXd::Ones(3, 2)).solve(y)),
                      Eigen::Vector3d(0, 0, 3)) < 1e-15);
  const pl::FixedDesign zeros(MatrixXd::Zero(3, 2), {.intercept = pl::Intercept::none});
  CHECK(parameters(zeros.solve(y)).isZero(0));
}

TEST_CASE("a fixed design solves without allocating, and names bad input") {
  support::Random random(43);
  const MatrixXd X = random.matrix(300, 3);
  Eigen::MatrixXf Y = random.matrix(2, 300).cast<float>();
  VectorXd weights = VectorXd::Ones(300);
  weights[0] = 0;
  Y(0, 0) = Y(1, 7) = std::numeric_limits<float>::quiet_NaN();
  const pl::FixedDesign design(X, weights);

  Eigen::Vector4d out;
  const support::AllocationCounter counter;
  design.solve(Y.row(0), out);
  const auto allocations = counter.count();
  CHECK(allocations == 0);
  CHECK(max_abs_error(out, reference_fit(X.bottomRows(299), Y.row(0).tail(299).cast<double>())) <
        1e-15);

  CHECK_THROWS_SAYING(design.solve(Y.row(1)), pl::InvalidInput, "y is NaN at row 7");
  CHECK_THROWS_SAYING(design.solve(Y), pl::InvalidInput, "a vector of 300");
  CHECK_THROWS_SAYING(design.solve(Y.row(0), out.head(3)), pl::InvalidInput, "it needs 4");
  CHECK_THROWS_SAYING(pl::FixedDesign(Y), pl::InvalidInput, "X is NaN");
  CHECK_THROWS_SAYING(pl::FixedDesign(X, {.memory_limit = 9999}), pl::ResourceLimit, "operator");
}

}  // namespace
}  // namespace streaming_test
