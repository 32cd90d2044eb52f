#include <Eigen/SparseCore>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include "inference/macro.hpp"
#include "support/catch.hpp"
#include "support/real_data.hpp"

namespace inference_test {

using pl::Covariance;
using pl::Loss;

TEST_CASE("generalised models agree with R") {
  const Macro data;
  const Loss loss = GENERATE(Loss::squared(), Loss::logistic(), Loss::poisson(), Loss::gamma(),
                             Loss::tweedie(1.4));
  const std::string kind = GENERATE("plain", "counts", "precisions");
  const std::string key = std::string(to_string(loss.kind())) + ' ' + kind + ' ';
  CAPTURE(key);
  const VectorXd y = data.target(loss);
  const auto infer = [&](Covariance covariance, const auto& X) {
    pl::InferenceOptions options = data.options(covariance, loss);
    options.offset = data.shift;
    if (kind == "plain") return pl::infer(X, y, options);
    options.weight_kind = kind == "counts" ? pl::WeightKind::counts : pl::WeightKind::precisions;
    return pl::infer(X, y, data.quarter, options);
  };

  const pl::Inference fit = infer(Covariance::classical, data.X);
  CHECK(error_from_r(fit.estimates, key + "estimates") < 1e-10);
  CHECK(error_from_r(fit.standard_errors, key + "classical") < 1e-10);
  CHECK(error_from_r(fit.p_values, key + "p") < 1e-8);
  CHECK(error_from_r(VectorXd{{fit.deviance, fit.null_deviance, fit.dispersion}},
                     key + "deviances") < 1e-10);
  CHECK(error_from_r(VectorXd{{fit.log_likelihood}}, key + "log_likelihood") < 1e-10);
  CHECK(error_from_r(infer(Covariance::hc1, data.X).standard_errors, key + "hc1") < 1e-9);
  CHECK(error_from_r(infer(Covariance::hc3, data.X).standard_errors, key + "hc3") < 1e-9);
  const Eigen::SparseMatrix<double> sparse = data.X.sparseView();
  const pl::Inference clustered = infer(Covariance::clustered, sparse);
  CHECK(error_from_r(clustered.standard_errors, key + "clustered") < 1e-9);
  if (kind != "plain") return;

  CHECK(error_from_r(infer(Covariance::newey_west, data.X).standard_errors, key + "newey_west") <
        1e-9);
  CHECK(error_from_r(fit.cooks_distance.head(3), key + "cooks_distance") < 1e-9);
  CHECK(error_from_r(fit.variance_inflation, key + "variance_inflation") < 1e-9);
  const pl::Intervals range = fit.confidence_intervals(data.X.topRows(2), data.shift.head(2));
  CHECK(error_from_r(joined(range.lower, range.upper), key + "intervals") < 1e-9);
  CHECK(support::max_abs_error(y - fit.residuals,
                               fit.generalized_model().predict(data.X, data.shift)) < 1e-9);

  const pl::Inference small = infer(Covariance::classical, MatrixXd(data.X.leftCols(1)));
  CHECK(error_from_r(figures(pl::compare_nested(small, fit)), key + "nested") < 1e-8);
  const pl::HypothesisTest test =
      clustered.test_restrictions(MatrixXd{{1, 2, 0, 0}, {0, 0, 200, 1}}, Eigen::Vector2d(0.1, 1));
  CHECK(error_from_r(VectorXd{{test.statistic}}, key + "restrictions") < 1e-9);
  if (loss.kind() == Loss::Kind::tweedie) return;
  CHECK(error_from_r(VectorXd{{fit.aic, fit.bic}}, key + "criteria") < 1e-10);
  CHECK(error_from_r(figures(pl::likelihood_ratio_test(small, fit)), key + "ratio") < 1e-8);
}

TEST_CASE("counts with an offset have the inference of rates weighted by exposure") {
  const Macro data;
  const VectorXd counts = data.target(Loss::poisson());
  const auto fit = pl::infer(data.X, counts, {.loss = Loss::poisson(), .offset = data.shift});
  const VectorXd exposure = data.shift.array().exp();
  const auto rates =
      pl::infer(data.X, counts.cwiseQuotient(exposure), exposure,
                {.weight_kind = pl::WeightKind::precisions, .loss = Loss::poisson()});
  CHECK(support::max_rel_error(rates.standard_errors, fit.standard_errors) < 1e-11);
  CHECK_THAT(rates.null_deviance, WithinRel(fit.null_deviance, 1e-12));
  CHECK_THAT(rates.aic, WithinRel(fit.aic, 1e-12));
}

TEST_CASE(
    "a generalised model's robust errors ignore units, origins and the scale of survey weights") {
  const Macro data;
  const Loss loss = GENERATE(Loss::poisson(), Loss::tweedie(1.4));
  const pl::InferenceOptions options{
      .covariance = Covariance::hc1, .weight_kind = pl::WeightKind::sampling, .loss = loss};
  const VectorXd y = data.target(loss);
  MatrixXd X = (1024 * data.X).array().round();
  const auto fit = pl::infer(X, y, data.quarter, options);
  CHECK(pl::detail::is_nan(fit.aic));
  CHECK_THAT(pl::infer(X, y, 1e6 * data.quarter, options).dispersion,
             WithinRel(fit.dispersion, 1e-10));
  X.array() += 1e12;
  const auto moved = pl::infer(X, GENERATE(1e-15, 1e15) * y, 1e6 * data.quarter, options);
  CHECK(support::max_rel_error(moved.estimates.head(3), fit.estimates.head(3)) < 1e-9);
  CHECK(support::max_rel_error(moved.standard_errors.head(3), fit.standard_errors.head(3)) < 1e-9);
}

TEST_CASE("separation takes the errors of the divergent columns, and leaves the others") {
  const Macro data;
  const Loss loss = GENERATE(Loss::logistic(), Loss::poisson(), Loss::tweedie(1.4));
  const bool is_reference = GENERATE(false, true);
  VectorXd y = data.target(loss);
  y.head(3).setZero();
  MatrixXd X = data.X;
  X.col(2).setConstant(is_reference ? 1 : 0);
  X.col(2).head(3).setConstant(is_reference ? 0 : 1);
  pl::InferenceOptions options = data.options(Covariance::hc0, loss);
  const auto rest = pl::infer(X.bottomLeftCorner(200, 2), y.tail(200), options);
  options.names = {"unemp", "infl", "rare"};
  const auto fit = pl::infer(X, y, options);

  CHECK(fit.separated_rows == 3);
  CHECK(fit.undetermined ==
        (is_reference ? std::vector<pl::Index>{2, 3} : std::vector<pl::Index>{2}));
  REQUIRE(fit.warnings.size() == 1);
  CHECK(fit.warnings[0].code == "separation");
  CHECK_THAT(fit.warnings[0], ContainsSubstring("no standard error for rare"));
  CHECK(support::max_rel_error(fit.estimates.head(2), rest.estimates.head(2)) < 1e-10);
  CHECK(support::max_rel_error(fit.standard_errors.head(2), rest.standard_errors.head(2)) < 1e-10);
  CHECK_THAT(fit.deviance, WithinRel(rest.deviance, 1e-12));
  CHECK(fit.residual_degrees_of_freedom == 199);
  CHECK(pl::detail::is_nan(fit.test_columns({1, 2}).p_value));
  CHECK(fit.confidence_intervals(X.topRows(1)).lower[0] == 0);
}

TEST_CASE("complete separation leaves no standard error") {
  const Macro data;
  const auto covariance = GENERATE(Covariance::classical, Covariance::clustered);
  const double threshold = GENERATE(6.05, 100.0);
  const VectorXd y = (data.X.col(0).array() > threshold).cast<double>();
  const auto fit = pl::infer(data.X, y, data.options(covariance, Loss::logistic()));
  CHECK(fit.separated_rows == 203);
  CHECK(fit.undetermined.size() == 4);
  CHECK(fit.warnings.contains("separation"));
  CHECK(fit.deviance == 0);
  CHECK(fit.confidence_intervals(data.X.topRows(1)).upper[0] == 1);
}

TEST_CASE("separation is found where some rows run out far faster than others") {
  const MatrixXd X{{-0.46, 0, 0.382}, {-0.544, 0, -0.299}, {0.286, 0, -1.04}, {-0.207, 0, -0.101},
                   {0.223, 0, 1.96},  {0.209, 0, -0.923},  {0.942, 1, 1.3},   {0.612, 0, -1.27},
                   {1.64, 0, 0.262},  {1.73, 0, -2.74},    {-0.3, 0, -0.0824}};
  MatrixXd wider(11, 4);
  wider << X, VectorXd{{0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0}};
  const VectorXd y{{1, 0, 0, 0, 11, 0, 7, 0, 57, 0, 0}};
  const auto fit = pl::infer(wider, y, {.loss = Loss::tweedie(1.7)});
  CHECK(fit.separated_rows == 7);
  CHECK(fit.undetermined.size() == 5);
  CHECK_FALSE(fit.warnings.contains("not_converged"));
}

TEST_CASE("a saturated table of counts has the textbook's error of the log odds ratio") {
  const auto fit =
      pl::infer(Eigen::Vector2d(0, 1), Eigen::Vector2d(0.25, 0.6), Eigen::Vector2d(40, 50),
                {.weight_kind = pl::WeightKind::precisions, .loss = Loss::logistic()});
  CHECK_THAT(fit.estimates[0], WithinRel(std::log(4.5), 1e-12));
  CHECK_THAT(fit.standard_errors[0],
             WithinRel(std::sqrt(1.0 / 10 + 1.0 / 30 + 1.0 / 30 + 1.0 / 20), 1e-12));
  CHECK(fit.warnings.empty());
  std::ostringstream out;
  out << fit;
  for (const char* part : {"logistic loss", " z ", "null deviance", "chi-squared", "AIC"})
    CHECK_THAT(out.str(), ContainsSubstring(part));
}

TEST_CASE("classical Poisson errors warn of overdispersion, and power 1 allows for it") {
  const Macro data;
  const VectorXd y = 10 * data.target(Loss::poisson());
  const auto fit = pl::infer(data.X, y, {.loss = Loss::poisson()});
  const auto quasi = pl::infer(data.X, y, {.loss = Loss::tweedie(1)});
  CHECK(fit.warnings.contains("overdispersion"));
  CHECK(quasi.warnings.empty());
  CHECK(support::max_rel_error(quasi.standard_errors,
                               quasi.residual_deviation * fit.standard_errors) < 1e-11);
}

TEST_CASE("inference refuses losses and rows that it cannot serve") {
  const Macro data;
  const auto refusal = [&](const pl::InferenceOptions& options) {
    return support::message_of<pl::InvalidInput>([&] { pl::infer(data.X, data.realint, options); });
  };
  CHECK_THAT(refusal({.loss = Loss::huber(1)}),
             ContainsSubstring("huber(1), which has no standard"));
  CHECK_THAT(refusal({.loss = Loss::quantile(0.5)}), ContainsSubstring("no standard errors"));
  CHECK_THAT(refusal({.loss = Loss::poisson()}), ContainsSubstring("needs values of at least 0"));
  CHECK_THAT(refusal({.offset = VectorXd::Zero(2)}), ContainsSubstring("offset has 2 rows"));
  CHECK_THAT(refusal({.offset = VectorXd::Constant(203, NAN)}), ContainsSubstring("offset is NaN"));
  pl::InferenceOptions options{.loss = Loss::gamma()};
  const VectorXd y = data.target(options.loss);
  CHECK_THROWS_SAYING(pl::infer(data.X, y, options).prediction_intervals(data.X), pl::InvalidInput,
                      "normal noise");
  options.observer = [](const pl::AnalysisProgress& at) { return at.iterations < 1; };
  CHECK_THROWS_AS(pl::infer(data.X, y, options), pl::Interrupted);
}

TEST_CASE("the Poisson model of motor claims has R's figures") {
  const auto path = support::data_path("csv/motor_claims.csv");
  if (!path) SKIP("no motor_claims.csv");
  // glm(claims ~ age + bonus_malus + coverage + fuel + offset(log(exposure)), poisson)
  const support::TextTable table(*path);
  const auto fit = pl::infer(
      table.design({table.numbers("age"), table.numbers("bonus_malus")}, {"coverage", "fuel"}),
      table.numbers("claims"),
      {.loss = Loss::poisson(), .offset = table.numbers("exposure").array().log()});
  CHECK_THAT(fit.estimates[1], WithinRel(0.06252965915362, 1e-8));
  CHECK_THAT(fit.standard_errors[1], WithinRel(0.001722233100, 1e-5));
  CHECK(fit.warnings.empty());
}

TEST_CASE("the wage equation has R's robust errors") {
  const auto wages = support::wages();
  if (!wages) SKIP("no wages.csv");
  // log(wage) ~ education * ethnicity + experience + I(experience^2) + smsa + region + parttime
  MatrixXd X(wages->X.rows(), wages->X.cols() + 1);
  X.leftCols(wages->X.cols()) = wages->X;
  X.rightCols(1) = X.col(0).cwiseProduct(X.col(3));
  const auto fit = pl::infer(X, wages->y, {.covariance = Covariance::hc1});
  CHECK_THAT(fit.estimates[0], WithinRel(0.07546919805367, 1e-8));
  CHECK_THAT(fit.standard_errors[0], WithinRel(0.004297278515, 1e-8));
}

}  // namespace inference_test
