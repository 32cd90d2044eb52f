// The files in version1/ must load for ever. Never edit or regenerate them: a new version of the
// format gets a new folder.

#include <cmath>

#include "io/files.hpp"
#include "plumbline/least_squares.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace io_test {
namespace {

template <class T>
T load_fixture() {
  return pl::load_json<T>(fixture(pl::detail::io::Format<T>::kind));
}

void check_same_fit(const pl::LinearModel& model, const pl::LinearModel& expected) {
  CHECK(support::max_rel_error(model.coefficients(), expected.coefficients()) < 1e-12);
  CHECK_THAT(model.intercept(), WithinRel(expected.intercept(), 1e-12));
}

TEST_CASE("version 1: linear models give the values worked by hand") {
  const Eigen::Vector2d x(10, 2);
  CHECK_THAT(load_fixture<pl::LinearModel>().predict_one(x), WithinRel(-1, 1e-15));
  CHECK(load_fixture<pl::MultiLinearModel>().predict_one(x) == Eigen::Vector3d(12, 41, 60));
  CHECK_THAT(load_fixture<pl::GeneralizedLinearModel>().predict_one(x),
             WithinRel(std::exp(0.5), 1e-15));
  const auto logistic = load_fixture<pl::LogisticModel>();
  CHECK(logistic.decision_function(x.transpose()) == Eigen::RowVector3d(-1, 1, 0));
  CHECK(logistic.predict_one(x) == 5);
}

TEST_CASE("version 1: support vector machines give the values worked by hand") {
  const Eigen::RowVector2d x(2, 2);  // Its polynomial kernel values are 4, 4 and 16.
  const auto svc = load_fixture<pl::SvcModel>();
  CHECK(svc.decision_function(x) == Eigen::RowVector3d(0.125, 2, 26));
  CHECK(svc.predict_one(x) == 9);
  CHECK(svc.support_indices() == std::vector<pl::Index>{0, 4, 7});
  CHECK(svc.class_parts().tie_order == Eigen::Vector3d(5, 2, 9));
  CHECK(svc.class_parts().sigmoids.row(2) == Eigen::RowVector2d(-3, 0.3));

  CHECK(load_fixture<pl::SvrModel>().predict_one(Eigen::Vector2d(9, 4)) == 2.5);

  const Eigen::RowVector3d wider(2, 2, 1);  // Its squared distances are 6, 10 and 6.
  CHECK_THAT(load_fixture<pl::OneClassModel>().decision_function(wider)(0, 0),
             WithinAbs(0.75 * std::exp(-3) + std::exp(-5) - 0.25, 1e-15));
}

TEST_CASE("version 1: streams carry on to the batch fit") {
  const Eigen::MatrixXd X = fixture_rows(13);
  const Eigen::VectorXd y = fixture_targets(13);
  auto sums = load_fixture<pl::NormalEquations<>>();
  auto recursive = load_fixture<pl::RecursiveLeastSquares<double>>();
  auto rolling = load_fixture<pl::RollingLeastSquares<double>>();
  for (int i = 10; i < 13; ++i) {
    sums.add(X.row(i), y[i]);
    recursive.update(X.row(i), y[i]);
    rolling.update(X.row(i), y[i]);
  }
  Eigen::VectorXd faded(13);
  for (int i = 0; i < 13; ++i) faded[i] = std::pow(0.9, 12 - i);

  check_same_fit(sums.solve().model, pl::fit_least_squares(X, y).model);
  check_same_fit(recursive.model(), pl::fit_least_squares(X, y, faded).model);
  check_same_fit(rolling.model(),
                 pl::fit_least_squares(X.bottomRows(6), y.tail(6), {.ridge = 0.25}).model);
  CHECK(sums.rows() == 13);
  CHECK(recursive.samples() == 13);
}

TEMPLATE_TEST_CASE("version 1: a file is written as it was read, and no part can be missing", "",
                   pl::LinearModel, pl::MultiLinearModel, pl::GeneralizedLinearModel,
                   pl::LogisticModel, pl::SvcModel, pl::SvrModel, pl::OneClassModel,
                   pl::NormalEquations<>, pl::RecursiveLeastSquares<double>,
                   pl::RollingLeastSquares<double>) {
  using Json = nlohmann::json;
  const std::string text = contents(fixture(pl::detail::io::Format<TestType>::kind));
  const Json document = Json::parse(text);
  CHECK(Json::parse(to_text(from_text<TestType>(text))) == document);

  for (std::size_t length = 1; length <= text.rfind('}'); ++length) {
    CHECK_THROWS_SAYING(from_text<TestType>(text.substr(0, length)), pl::InvalidInput, "cut short");
  }
  const Json leaves = document.flatten();
  for (const auto& leaf : leaves.items()) {
    for (Json::json_pointer at(leaf.key()); !at.empty(); at.pop_back()) {
      CAPTURE(at.to_string());
      const Json removal = Json::array({{{"op", "remove"}, {"path", at.to_string()}}});
      CHECK_THROWS_AS(document.patch(removal).get<TestType>(), pl::InvalidInput);
      Json mistyped = document;
      mistyped[at] = "1";
      CHECK_THROWS_AS(mistyped.get<TestType>(), pl::InvalidInput);
    }
  }
}

}  // namespace
}  // namespace io_test
