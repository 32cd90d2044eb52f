#include "plumbline/io/reports.hpp"

#include <cmath>
#include <sstream>

#include "plumbline/diagnostics.hpp"
#include "plumbline/inference.hpp"
#include "plumbline/io/json.hpp"
#include "plumbline/least_squares.hpp"
#include "plumbline/linear.hpp"
#include "plumbline/rls.hpp"
#include "plumbline/svm.hpp"
#include "support/catch.hpp"

namespace reports_test {

namespace pl = plumbline;
using Json = nlohmann::json;

/// On x alone, Sxx = 10, Sxy = 8 and Syy = 10: the slope is 0.8, and R^2 is 0.64.
struct Line {
  Eigen::VectorXd x{{1, 2, 3, 4, 5}};
  Eigen::VectorXd y{{1, 3, 2, 5, 4}};
  Eigen::MatrixXd twice{{1, 3}, {2, 5}, {3, 7}, {4, 9}, {5, 11}};  // x and 2 x + 1.
};

/// What a reader of the saved text gets.
inline Json reread(const Json& json) {
  std::stringstream text;
  pl::save_json(text, json);
  return Json::parse(text);
}

TEST_CASE("A least-squares report in JSON has a code beside each warning") {
  const Line line;
  const Json plain = reread(pl::fit_least_squares(line.x, line.y).report);
  CHECK(plain["status"] == "converged");
  CHECK(plain["warnings"] == Json::array());
  CHECK(plain["warning_codes"] == Json::array());

  const auto report = pl::fit_least_squares(line.twice, line.y).report;
  const Json json = reread(report);
  CHECK(json["rank"] == 1);
  CHECK(json["gram_condition"].is_null());
  REQUIRE(json["warning_codes"] == Json::array({"rank_deficient"}));
  CHECK(json["warnings"][0].get<std::string>() == report.warnings[0]);
}

TEST_CASE("Searches, paths, comparisons and streams have JSON reports too") {
  const Line line;
  const auto search = pl::grid_search_svr(line.x, line.y, {.C = {1, 10}}, {.folds = 2}).report;
  CHECK(reread(search)["scores"] == Json{{search.scores(0, 0)}, {search.scores(1, 0)}});
  CHECK(reread(search)["fit"]["status"] == "converged");
  CHECK(reread(pl::cross_validate_svr(line.x, line.y, {.folds = 2}))["score"] ==
        search.scores(0, 0));

  const Json path = reread(pl::fit_ridge_path(line.x, line.y, {.ridges = {10}}).report);
  CHECK_THAT(path["steps"][0]["ridge"].get<double>(), WithinRel(10.0));
  CHECK(reread(pl::fit_principal_components(line.twice, line.y).report)["components"] == 1);
  const Json comparison =
      reread(pl::compare_with_exact(line.x, line.y, pl::LinearModel(Eigen::VectorXd{{1.8}}, 0.6)));
  CHECK(comparison["verdict"] == "suspect");
  CHECK_THAT(comparison["largest_error"].get<double>(), WithinRel(1.0, 1e-12));

  const Json empty = reread(pl::RecursiveLeastSquares<double>(2).report());
  CHECK(empty["error_estimate"].is_null());
  CHECK(empty["warning_codes"] == Json::array({"too_few_samples"}));

  pl::RecursiveLeastSquares<float, 1> stream;
  for (int i = 0; i < 5; ++i) stream.update(line.x.row(i), static_cast<float>(line.y[i]));
  const Json summary = reread(stream.summary());
  CHECK_THAT(summary["standard_errors"][0].get<double>(), WithinRel(std::sqrt(0.12), 1e-6));
  CHECK_THAT(summary["r_squared"].get<double>(), WithinRel(0.64, 1e-6));
}

TEST_CASE("Inference in JSON has its figures, and null for what is undetermined") {
  const Line line;
  const Json json = reread(pl::infer(line.x, line.y, {.names = {"x"}}));
  CHECK(json["names"][0] == "x");
  CHECK(std::abs(json["standard_errors"][0].get<double>() - std::sqrt(0.12)) < 1e-14);
  CHECK(std::abs(json["r_squared"].get<double>() - 0.64) < 1e-14);
  CHECK(json["has_constant"] == true);
  CHECK(json["test_degrees_of_freedom"] == 3);
  CHECK(json["undetermined"] == Json::array());
  CHECK(std::abs(json["deviance"].get<double>() - 3.6) < 1e-14);
  CHECK(json["loss"]["type"] == "squared");

  // The instrument has a correlation of 0.8 with x, so its F is 3 * 0.64 / 0.36.
  const Json staged = reread(pl::infer(line.x, line.twice.col(1) + line.y,
                                       {.names = {"x"}, .endogenous = {0}, .instruments = line.y}));
  CHECK(staged["aic"].is_null());
  CHECK(staged["first_stages"][0]["column"] == "x");
  CHECK(std::abs(staged["first_stages"][0]["test"]["statistic"].get<double>() - 16.0 / 3) < 1e-13);

  const Json dependent = reread(pl::infer(line.twice, line.y, {.names = {"a", "b"}}));
  CHECK(dependent["standard_errors"][0].is_null());
  CHECK(dependent["undetermined"][1] == "b");
}

TEST_CASE("Diagnostics in JSON name their columns") {
  const Json json = reread(pl::diagnose(Line().twice, {.names = {"a", "b"}}));
  CHECK(json["features"] == Json::array({"a", "b"}));
  CHECK(json["condition"].is_null());
  CHECK(json["variance_inflation"] == Json::array({nullptr, nullptr}));
  const Json& dependency = json["dependencies"].at(0);
  const bool is_b = dependency["column"] == "b";
  CHECK(dependency["others"] == Json::array({is_b ? "a" : "b"}));
  CHECK(std::abs(dependency["multipliers"][0].get<double>() - (is_b ? 2 : 0.5)) < 1e-14);
  CHECK(json["warning_codes"] == Json::array({"rank_deficient"}));
}

TEST_CASE("A linear fit's report in JSON has its loss, certificate and columns") {
  // The lasso takes the slope from 8 / 10 to (8 - 3) / 10, for an objective of 2.25 + 1.5.
  const Line line;
  const Json json =
      reread(pl::fit_linear(line.x, line.y, {.loss = pl::Loss::huber(9), .lasso = 3}).report);
  CHECK(json["loss"] == Json{{"type", "huber"}, {"delta", 9}});
  CHECK(json["nonzeros"] == 1);
  CHECK_THAT(json["certificate"]["primal"].get<double>(), WithinRel(3.75, 1e-8));

  const Json separated = reread(pl::fit_logistic(line.x, Eigen::VectorXd{{0, 0, 1, 1, 1}}).report);
  CHECK(separated["status"] == "no_optimum");
  CHECK(separated["divergent_columns"] == Json::array({0}));
  CHECK(separated["warning_codes"] == Json::array({"separation"}));
}

TEST_CASE("An SVM's report in JSON has its certificate") {
  // The widest margin between 0 and 2 has w = 1, and so the objective 1/2.
  const Eigen::VectorXd x{{0, 2}};
  const Eigen::VectorXd y{{-1, 1}};
  const Json json = reread(pl::fit_svc(x, y, {.C = 10}).report);
  CHECK(json["status"] == "converged");
  CHECK(json["support_vectors"] == 2);
  CHECK(std::abs(json["certificate"]["primal"].get<double>() - 0.5) < 1e-4);
  CHECK(json["certificate"]["feasible"] == true);
  CHECK_FALSE(json.contains("epsilon"));
  CHECK(Json(pl::fit_svr(x, y, {.epsilon = 0.25}).report)["epsilon"] == 0.25);
}

}  // namespace reports_test
