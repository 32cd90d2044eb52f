#include <limits>

#include "plumbline/streaming.hpp"
#include "streaming/reference_fit.hpp"
#include "support/allocations.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/exact.hpp"
#include "support/nist.hpp"
#include "support/random.hpp"

namespace streaming_test {
namespace {

using support::max_abs_error;
using support::max_rel_error;
using Sums = pl::NormalEquations<>;

/// The rows cut at random, added to a few accumulators, and those merged in a random order.
Sums scattered(const MatrixXd& X, const VectorXd& y, const VectorXd& weights, bool extended,
               support::Random& random) {
  std::vector<Sums> parts(4, Sums(X.cols(), {.extended_precision = extended}));
  const auto any = [&] { return parts.begin() + random.index(std::ssize(parts)); };
  for (Index first = 0, count = 0; first < X.rows(); first += count) {
    count = std::min(random.index(2) == 0 ? 1 : random.index(X.rows() / 3 + 2), X.rows() - first);
    if (count == 1) {
      any()->add(X.row(first), y[first], weights[first]);
    } else {
      any()->add(X.middleRows(first, count), y.segment(first, count),
                 weights.segment(first, count));
    }
  }
  while (parts.size() > 1) {
    std::swap(*any(), parts.back());
    const Sums last = parts.back();
    parts.pop_back();
    any()->merge(last);
  }
  return parts.front();
}

TEST_CASE("sums in any split and order give the batch fit, timestamps and all") {
  const bool extended = GENERATE(false, true);
  support::Random random(GENERATE(31U, 32U, 33U));
  MatrixXd X = random.matrix(3000, 5);
  X.col(0) = VectorXd::LinSpaced(3000, 1.75e12, 1.75e12 + 2999);
  X.col(1) *= 1e-7;
  X.col(2).array() += 1e8;
  X.col(3).head(1000).setZero();
  const VectorXd y = VectorXd::LinSpaced(3000, 0, 3) + 1e7 * X.col(1) +
                     X.rightCols(3).rowwise().sum() + 0.1 * random.vector(3000);
  VectorXd weights = random.vector(3000).array().exp();
  weights.segment(500, 200).setZero();

  const Sums sums = scattered(X, y, weights, extended, random);
  CHECK(sums.rows() == 2800);
  CHECK_THAT(sums.total_weight(), WithinRel(weights.sum(), 1e-14));
  for (const double ridge : {0.0, 1e-11}) {
    const auto [model, report] = sums.solve({.ridge = ridge});
    const auto exact = support::exact_fit(X, y, pl::Intercept::free, ridge, weights);
    CHECK(max_rel_error(model.coefficients(), exact.coefficients) < (extended ? 3e-16 : 2e-14));
    CHECK_THAT(model.intercept(), WithinRel(exact.intercept, extended ? 3e-16 : 2e-14));
    CHECK(report.error_estimate < 1e-11);
    CHECK(report.rank == 5);
  }
}

TEST_CASE("one set of sums solves with every intercept mode, for several outputs") {
  support::Random random(34);
  const Index n = GENERATE(3, 70, 270);
  const MatrixXd X = random.matrix(2 * n + 40, n).array() + 0.5;
  const MatrixXd Y = random.matrix(X.rows(), 3).array() + 2;
  pl::NormalEquations<Eigen::Dynamic> sums(n, {.extended_precision = GENERATE(false, true)});
  sums.add(X.topRows(n), Y.topRows(n));
  sums.add(Eigen::SparseMatrix<double>(X.bottomRows(n + 40).sparseView()), Y.bottomRows(n + 40));
  CHECK(sums.outputs() == 3);
  for (const auto mode : {pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized}) {
    const auto model = sums.solve({.ridge = 2, .intercept = mode}).model;
    const VectorXd exact = reference_fit(X, Y.col(2), VectorXd::Ones(X.rows()), 2, mode);
    CHECK(max_abs_error(model.coefficients().col(2), exact.head(n)) < 1e-12);
    CHECK_THAT(model.intercept()[2], WithinAbs(exact[n], 1e-11));
    CHECK(max_rel_error(sums.residual_sum_of_squares(model),
                        (Y - model.predict(X)).colwise().squaredNorm().transpose()) < 1e-13);
  }
}

TEST_CASE("sums pass the batch cases, or say what one pass in double has lost") {
  const std::string name =
      GENERATE("ls_celsius_kelvin", "ls_cubic_years", "ls_dummy_trap", "ls_weights_zero_repeat");
  const bool extended = GENERATE(false, true);
  CAPTURE(name, extended);
  const std::string key = name == "ls_weights_zero_repeat" ? "ols/" : "";
  const auto data = support::read_case(name);
  const VectorXd expected = support::expected_vector(name, key + "coef");
  support::Random random(35);
  const Sums sums = scattered(data.X, data.y, data.weights, extended, random);
  const auto [model, report] = sums.solve();

  if (name == "ls_cubic_years" && !extended) {
    CHECK(report.status == pl::Status::precision_limit);
    CHECK(support::scaled_error(data.X, model.coefficients(), expected) <= report.error_estimate);
    CHECK_THAT(report.warnings.back(), ContainsSubstring("extended_precision"));
    return;
  }
  CHECK(max_rel_error(model.coefficients(), expected) < (extended ? 1e-13 : 1e-12));
  CHECK_THAT(model.intercept(), WithinRel(support::expected_value(name, key + "intercept"), 1e-12));
  CHECK(static_cast<double>(report.rank) == support::expected_value(name, key + "rank_centered"));
  CHECK_THAT(sums.residual_sum_of_squares(model),
             WithinRel(support::expected_value(name, key + "weighted_rss"), 1e-10));
  if (extended) CHECK(report.status == pl::Status::converged);
}

TEST_CASE("the error estimate of sums is honest at any condition") {
  support::Random random(36);
  for (int trial = 0; trial < 200; ++trial) {
    const bool extended = trial % 2 == 0;
    const double condition = std::pow(10, random.uniform(0, 13));
    const Index n = 2 + random.index(10);
    const Index m = 30 + random.index(300);
    const MatrixXd X = random.conditioned(m, n, condition);
    const VectorXd y = X * random.vector(n) + (trial % 4 < 2 ? 1e-9 : 1) * random.vector(m);
    CAPTURE(trial, condition);
    const auto [model, report] = scattered(X, y, VectorXd::Ones(m), extended, random).solve();
    const double error =
        support::scaled_error(X, model.coefficients(), support::exact_fit(X, y).coefficients);
    if (extended && report.rank < n) continue;  // By the rank rule, as a batch fit would.
    if (report.error_estimate < 1) CHECK(error <= report.error_estimate);
    if (condition < (extended ? 1e8 : 1e1)) CHECK(error < 1e-13);
    if (condition < (extended ? 1e11 : 1e5)) CHECK(report.error_estimate < 0.1);
  }
}

TEST_CASE("extended sums reach the digits that the NIST problems allow") {
  const auto [name, digits] = GENERATE(std::pair("Filip", 7.5), std::pair("Longley", 14.5),
                                       std::pair("Pontius", 13.4), std::pair("Wampler5", 14.9));
  const auto problem = support::read_nist(name);
  Sums sums(problem->X.cols(), {.extended_precision = true});
  for (Index i = 0; i < problem->X.rows(); ++i) sums.add(problem->X.row(i), problem->y[i]);
  CHECK(support::correct_digits(sums.solve().model.coefficients(),
                                problem->estimates.tail(problem->X.cols())) > digits);
}

TEST_CASE("sums follow values and weights that change by hundreds of orders") {
  const auto [early, late, weight] = GENERATE(
      std::tuple(1e-150, 1e150, 1.0), std::tuple(1e150, 1e-150, 1.0), std::tuple(0.0, 1e-200, 1.0),
      std::tuple(1e-200, 0.0, 1.0), std::tuple(1.0, 1.0, 1e200), std::tuple(1.0, 1.0, 1e-200));
  CAPTURE(early, late, weight);
  support::Random random(37);
  MatrixXd X = random.matrix(60, 2);
  X.col(0).head(30) *= early;
  X.col(0).tail(30) *= late;
  const VectorXd y = random.vector(60);
  VectorXd weights = VectorXd::Ones(60);
  weights.tail(30) *= weight;
  Sums sums(2, {.extended_precision = GENERATE(false, true)});
  for (Index i = 0; i < 60; i += 10) {
    sums.add(X.middleRows(i, 10), y.segment(i, 10), weights.segment(i, 10));
  }
  CHECK(max_rel_error(parameters(sums.solve().model), reference_fit(X, y, weights)) < 1e-12);
}

TEST_CASE("held-out sums score a model as its rows would") {
  support::Random random(38);
  const MatrixXd X = random.matrix(400, 4).array() + 1e6;
  const VectorXd y = X * random.vector(4) + random.vector(400);
  const VectorXd weights = random.vector(100).array().exp();
  Sums training(4);
  Sums held_out(4);
  training.add(X.topRows(300), y.head(300));
  held_out.add(X.bottomRows(100), y.tail(100), weights);
  for (const double ridge : {0.0, 10.0, 1e4}) {
    const auto model = training.solve({.ridge = ridge}).model;
    const VectorXd residual = y.tail(100) - model.predict(X.bottomRows(100));
    CHECK_THAT(held_out.mean_squared_error(model),
               WithinRel(weights.dot(residual.cwiseAbs2()) / weights.sum(), 1e-9));
  }
}

TEST_CASE("a rejected block leaves the sums as they were, and restored sums carry on") {
  support::Random random(39);
  const MatrixXd X = random.matrix(40, 3);
  const VectorXd y = random.vector(40);
  MatrixXd bad = X;
  bad(37, 2) = std::numeric_limits<double>::quiet_NaN();
  VectorXd weights = VectorXd::Ones(40);
  weights[37] = 0;

  Sums sums(3, {.extended_precision = GENERATE(false, true)});
  Sums twin = sums;
  CHECK_THROWS_SAYING(sums.solve(), pl::InvalidInput, "no rows");
  for (int round = 0; round < 3; ++round) {
    CHECK_THROWS_SAYING(sums.add(bad, y), pl::InvalidInput, "row 37, column 2");
    CHECK_THROWS_SAYING(sums.add(X, bad.col(2)), pl::InvalidInput, "y is NaN at row 37");
    CHECK_THROWS_SAYING(sums.add(X.leftCols(2), y), pl::InvalidInput, "X has 2 features");
    CHECK_THROWS_SAYING(sums.add(X, y.head(9)), pl::InvalidInput, "y has 9 rows");
    CHECK_THROWS_SAYING(sums.add(X, X), pl::InvalidInput, "y has 3 outputs");
    CHECK_THROWS_SAYING(sums.add(X, y, -weights), pl::InvalidInput, "weights is -1");
    CHECK_THROWS_SAYING(sums.merge(Sums(4)), pl::InvalidInput, "other has 4 features");
    sums.add(bad, y, 0 * weights);
    sums.add(X.topRows(0), y.head(0));
    sums = saved_and_restored(sums);
    sums.add(bad, y, weights);
    twin.add(X, y, weights);
    sums.add(VectorXd(X.row(round)), 1.5);
    twin.add(X.row(round), 1.5);
    CHECK(parameters(sums.solve().model) == parameters(twin.solve().model));
  }
  sums.merge(sums);
  CHECK(sums.rows() == 2 * twin.rows());
  CHECK(max_abs_error(parameters(sums.solve({.ridge = 2}).model),
                      parameters(twin.solve({.ridge = 1}).model)) < 1e-15);

  CHECK_THROWS_SAYING(sums.solve({.method = pl::Method::iterative}), pl::InvalidInput, "rows");
  CHECK_THROWS_SAYING(Sums(1'000'000), pl::ResourceLimit, "memory_limit");
  CHECK_THROWS_SAYING(Sums(3, 2), pl::InvalidInput, "Eigen::Dynamic");
}

TEST_CASE("sums have the same bits for any number of threads, and do not grow") {
  support::Random random(40);
  const MatrixXd X = random.matrix(2000, GENERATE(30, 300));
  const VectorXd y = random.vector(2000);
  Sums one(X.cols(), {.threads = 1});
  Sums three(X.cols(), {.threads = 3});
  const auto peak_of = [&](int blocks) {
    const support::AllocationCounter counter;
    for (int block = 0; block < blocks; ++block) one.add(X, y);
    return static_cast<double>(counter.peak_bytes());
  };
  const double early = peak_of(2);
  CHECK(peak_of(10) <= 1.1 * early);
  for (int block = 0; block < 12; ++block) three.add(X, y);
  CHECK(parameters(one.solve().model) == parameters(three.solve().model));
}

}  // namespace
}  // namespace streaming_test
