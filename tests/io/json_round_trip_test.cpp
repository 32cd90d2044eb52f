#include <bit>
#include <cstdint>
#include <limits>

#include "io/files.hpp"
#include "plumbline/svm.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace io_test {
namespace {

TEST_CASE("every finite double and float keeps its bits") {
  std::mt19937_64 bits(1);
  Eigen::VectorXd doubles(5000);
  Eigen::VectorXf floats(5000);
  for (double& x : doubles) x = std::bit_cast<double>(bits() % (0x7ffULL << 52U));
  for (float& x : floats) {
    x = -std::bit_cast<float>(static_cast<std::uint32_t>(bits() % (0xffU << 23U)));
  }
  doubles[0] = std::numeric_limits<double>::max();
  doubles[1] = std::numeric_limits<double>::denorm_min();
  floats[0] = std::numeric_limits<float>::max();
  CHECK(reloaded(pl::LinearModel(doubles)).coefficients() == doubles);
  CHECK(reloaded(pl::BasicLinearModel<float>(floats)).coefficients() == floats);
}

TEST_CASE("a reloaded generalised or logistic model predicts the same bits") {
  support::Random random(11);
  const Eigen::MatrixXd X = random.matrix(20, 3);
  for (const pl::Loss& loss :
       {pl::Loss::squared(), pl::Loss::logistic(), pl::Loss::poisson(), pl::Loss::gamma(),
        pl::Loss::tweedie(1), pl::Loss::huber(0.3), pl::Loss::quantile(0.9)}) {
    const pl::GeneralizedLinearModel model(loss, random.vector(3), random.normal());
    CHECK(reloaded(model).loss().kind() == loss.kind());
    CHECK(reloaded(model).loss().parameter() == loss.parameter());
    CHECK(reloaded(model).predict(X) == model.predict(X));
  }
  const pl::LogisticModel model(Eigen::Vector2d(-0.1, 7), random.matrix(3, 2), random.vector(2));
  CHECK(reloaded(model).predict(X) == model.predict(X));
  CHECK(reloaded(model).predict_probabilities(X).probabilities ==
        model.predict_probabilities(X).probabilities);
}

TEST_CASE("a reloaded support vector machine predicts the same bits") {
  const pl::Kernel kernel =
      GENERATE(pl::Kernel::linear(), pl::Kernel::rbf(), pl::Kernel::polynomial(2, {}, 1),
               pl::Kernel::sigmoid(0.01, -0.5), pl::Kernel::precomputed());
  const bool sparse = GENERATE(false, true);
  CAPTURE(kernel, sparse);
  support::Random random(2);
  Eigen::MatrixXd X = random.matrix(60, 8);
  const Eigen::VectorXd y = X.col(0) + 0.3 * random.vector(60);
  if (sparse) X = (X.array() > 1).select(X, 0);
  const bool precomputed = kernel.type() == pl::Kernel::Type::precomputed;
  if (precomputed) X = X.lazyProduct(X.transpose()).eval();
  const bool standardize = !sparse && !precomputed;
  const Eigen::MatrixXd queries = random.matrix(30, X.cols());

  const auto check = [&](const auto& model) {
    const auto loaded = reloaded(model);
    CHECK(loaded.decision_function(queries) == model.decision_function(queries));
    CHECK(loaded.predict(queries) == model.predict(queries));
    CHECK(loaded.support_indices() == model.support_indices());
    CHECK(loaded.dual_coefficients() == model.dual_coefficients());
  };
  const Eigen::VectorXd labels = y.array().round() / 4;
  check(pl::fit_svc(X, labels, {.kernel = kernel, .standardize = standardize}).model);
  check(pl::fit_svr(X, y, {.kernel = kernel, .standardize = standardize}).model);
  check(pl::fit_svr(X, y, {.epsilon = 100, .kernel = kernel}).model);  // No support vectors.
  check(pl::fit_one_class(X, {.kernel = kernel}).model);
}

TEST_CASE("a custom kernel is refused, and the way out that the message gives works") {
  pl::SvmParts parts = pl::load_json<pl::SvcModel>(fixture("svc_model")).parts();
  const pl::ClassParts classes{Eigen::Vector3d(1, 2, 3)};
  const auto custom = pl::Kernel::custom([](const auto& u, const auto& v) { return u.dot(v); });
  parts.kernel = custom;
  const pl::SvcModel model(parts, classes);
  CHECK_THROWS_SAYING(to_text(model), pl::InvalidInput, "custom kernel");
  CHECK_THROWS_SAYING(exported(model), pl::InvalidInput, "custom");

  parts.kernel = pl::Kernel::rbf(1);
  parts = reloaded(pl::SvcModel(parts, classes)).parts();
  parts.kernel = custom;
  const Eigen::MatrixXd X = fixture_rows(5);
  CHECK(pl::SvcModel(parts, classes).decision_function(X) == model.decision_function(X));
}

TEST_CASE("sums that are reloaded after every block carry on bit for bit") {
  const pl::NormalEquationsOptions options{.extended_precision = GENERATE(false, true)};
  pl::NormalEquations<Eigen::Dynamic> steady(4, options);
  auto interrupted = steady;
  support::Random random(3);
  for (int block = 0; block < 8; ++block) {
    interrupted = reloaded(interrupted);
    const Eigen::MatrixXd X = random.matrix(9, 4).array() * std::pow(10, block % 3) + 1e6;
    const Eigen::MatrixXd Y = random.matrix(9, 3);
    const Eigen::VectorXd weights = random.vector(9).cwiseAbs() * std::pow(7, block);
    for (auto* sums : {&steady, &interrupted}) {
      block == 5 ? sums->add(X.cast<float>(), Y) : sums->add(X, Y, weights);
    }
    const auto expected = steady.solve();
    const auto fit = interrupted.solve();
    CHECK(fit.model.coefficients() == expected.model.coefficients());
    CHECK(fit.model.intercept() == expected.model.intercept());
    CHECK(fit.report.error_estimate == expected.report.error_estimate);
    CHECK(fit.report.warnings == expected.report.warnings);
    CHECK(reloaded(fit.model).predict(X) == fit.model.predict(X));
  }
}

/// The samples open and close directions: a feature stays constant for a long stretch.
template <class Stream>
void check_carries_on(Stream steady) {
  using Scalar = typename Stream::Model::Coefficients::Scalar;
  Stream interrupted = steady;
  support::Random random(4);
  for (int step = 0; step < 300; ++step) {
    CAPTURE(step);
    interrupted = reloaded(interrupted);
    REQUIRE(interrupted.model().coefficients() == steady.model().coefficients());
    REQUIRE(interrupted.samples() == steady.samples());
    Eigen::Vector3d x = random.vector(3);
    if (step > 40 && step < 270) x[1] = 0;
    const auto y = static_cast<Scalar>(x.sum() + random.normal());
    const auto weight = static_cast<Scalar>(step % 7);
    REQUIRE(interrupted.update(x, y, weight) == steady.update(x, y, weight));
  }
  CHECK(to_text(interrupted) == to_text(steady));
}

TEST_CASE("reloaded sums of sparse rows keep their error estimate") {
  support::Random random(12);
  pl::NormalEquations<> sums(60);
  sums.add(random.sparse(500, 60, 2).cwiseAbs(), random.vector(500));
  CHECK(nlohmann::json(sums)["summed_by_entries"] == true);
  CHECK(reloaded(sums).solve({.accuracy = 1e-6}).report.error_estimate ==
        sums.solve({.accuracy = 1e-6}).report.error_estimate);
}

TEST_CASE("recursive and rolling fits that are reloaded at every step carry on bit for bit") {
  const auto mode = GENERATE(pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized);
  const double ridge = GENERATE(0.0, 0.1);
  const pl::RlsOptions options{.forgetting = 0.7, .ridge = ridge, .intercept = mode};
  check_carries_on(pl::RecursiveLeastSquares<double>(3, options));
  check_carries_on(pl::RecursiveLeastSquares<float, 3>(options));
  check_carries_on(pl::RollingLeastSquares<double>(3, 11, {.ridge = ridge, .intercept = mode}));
}

TEST_CASE("a model can sit inside another document, or carry members of the caller's") {
  const pl::LinearModel model(Eigen::Vector2d(1, 2), 3);
  const std::string name = "\"caf\xC3\xA9\"\n}\\";
  const nlohmann::json outer{{name, model}, {"list", {model, model}}};
  CHECK(reloaded(outer) == outer);
  CHECK(reloaded(outer)[name].get<pl::LinearModel>().intercept() == 3);

  nlohmann::ordered_json annotated = model;
  annotated["columns"] = {name, "b"};
  CHECK(from_text<pl::LinearModel>(annotated.dump()).coefficients() == model.coefficients());
  CHECK_THROWS_SAYING(to_text(nlohmann::json("caf\xE9")), pl::InvalidInput, "not UTF-8");
}

TEST_CASE("a file says first what it is") {
  CHECK(to_text(pl::LinearModel(Eigen::Vector2d(0.1, -2.5), 3)) == R"({
  "format": "plumbline",
  "version": 1,
  "kind": "linear_model",
  "coefficients": [0.1,-2.5],
  "features": 2,
  "intercept": 3.0,
  "scalar": "double"
}
)");
}

}  // namespace
}  // namespace io_test
