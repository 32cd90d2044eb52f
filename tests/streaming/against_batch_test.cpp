// Every streaming fit against the batch fit, on small problems made awkward at random.
#include "plumbline/least_squares.hpp"
#include "plumbline/streaming.hpp"
#include "streaming/reference_fit.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace streaming_test {
namespace {

MatrixXd awkward_columns(Index m, Index n, support::Random& random) {
  MatrixXd X = random.matrix(m, n);
  for (Index j = 0; j < n; ++j) {
    const Index kind = random.index(8);
    if (kind == 0) X.col(j) = (X.col(j).array() > 1.2).cast<double>();
    if (kind == 1) X.col(j).setConstant(0.3);
    if (kind == 2 && j > 0) X.col(j) = 3 * X.col(random.index(j));
    if (kind == 3) X.col(j) = X.col(j).array().round();
    if (kind == 4) X.col(j) *= std::pow(10, random.uniform(-3, 3));
    if (kind == 5) X.col(j).array() += 100;
  }
  return X;
}

TEST_CASE("streams agree with the batch fit on rare, constant, repeated and offset columns") {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    support::Random random(seed);
    const Index n = 1 + random.index(7);
    const Index window = 1 + random.index(40);
    const Index m = window + 1 + random.index(80);
    const auto mode = static_cast<pl::Intercept>(random.index(3));
    const double ridge = random.index(3) == 0 ? 0.1 : 0;
    const MatrixXd X = awkward_columns(m, n, random);
    const VectorXd y = random.vector(m);
    VectorXd w = VectorXd::Ones(m);
    for (Index i = 0; seed % 2 == 0 && i < m - 1; ++i) {
      w[i] = random.index(6) == 0 ? 0 : std::exp(2 * random.normal());
    }

    pl::RollingLeastSquares rolling(n, window, {.ridge = ridge, .intercept = mode});
    pl::RecursiveLeastSquares rls(n, {.ridge = ridge, .intercept = mode});
    pl::NormalEquations<> plain(n);
    pl::NormalEquations<> extended(n, {.extended_precision = true});
    for (Index i = 0; i < m; ++i) {
      rolling.update(X.row(i), y[i], w[i]);
      if (i < m - window) continue;
      rls.update(X.row(i), y[i], w[i]);
      plain.add(X.row(i), y[i], w[i]);
      extended.add(X.row(i), y[i], w[i]);
    }
    const pl::LeastSquaresOptions options{.ridge = ridge, .intercept = mode};
    const pl::FixedDesign design(X.bottomRows(window), w.tail(window), options);
    const auto batch =
        pl::fit_least_squares(X.bottomRows(window), y.tail(window), w.tail(window), options);

    const auto check = [&](const char* name, const pl::LinearModel& model, const auto& report,
                           double tolerance) {
      CAPTURE(name);
      const VectorXd expected = parameters(batch.model);
      CHECK((parameters(model) - expected).norm() <= tolerance * (expected.norm() + 1e-3));
      CHECK(report.rank == batch.report.rank);
    };
    check("rolling", rolling.model(), rolling.report(), 1e-7);
    check("rls", rls.model(), rls.report(), 1e-7);
    check("fixed design", design.solve(y.tail(window)), design.report(), 1e-7);
    const auto precise = extended.solve(options);
    check("extended sums", precise.model, precise.report, 1e-7);
    const auto rough = plain.solve(options);
    check("sums", rough.model, rough.report, std::max(1e-7, rough.report.error_estimate));
  }
}

}  // namespace
}  // namespace streaming_test
