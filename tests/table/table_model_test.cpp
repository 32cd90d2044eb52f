#include "plumbline/table_model.hpp"

#include <cmath>
#include <sstream>

#include "io/files.hpp"
#include "support/catch.hpp"
#include "table/sample.hpp"

namespace table_test {

using io_test::fixture;
using io_test::reloaded;

TEST_CASE("a saved design serves raw rows, with its offset and effects") {
  const pl::Design design("y ~ log(x) + b + offset(log(z)) | a + k:b", sample());
  const pl::FixedEffects effects{
      {{"",
        Eigen::Vector2i(0, 1),
        Eigen::Vector2d(1, 2),
        Eigen::Vector2i(0, 0),
        {},
        Eigen::VectorXi::Constant(1, 2)},
       {"", Eigen::Vector4i(0, 1, 2, 3), Eigen::Vector4d(0, 0.1, 0.2, 0.3),
        Eigen::Vector4i(0, 0, 0, 1)}}};
  const pl::GeneralizedLinearModel slopes(pl::Loss::poisson(), Eigen::Vector2d(2, -1));
  const pl::TableModel model = reloaded(pl::TableModel(design, slopes, effects));
  const auto predict = [&](double x, const char* a, const char* b, int k) {
    return model.predict_one({{"x", x}, {"z", 5}, {"a", a}, {"b", b}, {"k", k}});
  };
  CHECK_THAT(predict(3, "q", "v", 2), WithinRel(9 * 5 * std::exp(-1 + 2 + 0.1), 1e-14));
  CHECK(predict(3, "r", "v", 2) == 0);
  CHECK_THROWS_SAYING(predict(0, "q", "v", 2), pl::InvalidInput,
                      "row 0 (counting from 0), column 'x'");
  CHECK_THROWS_SAYING(predict(1, "s", "v", 2), pl::InvalidInput, "column 'a': 's' is not among");
  CHECK_THROWS_SAYING(predict(1, "q", "v", 10), pl::InvalidInput,
                      "a and k:b are from disconnected");
  CHECK_THROWS_SAYING(pl::TableModel(design, slopes), pl::InvalidInput, "effects has 0 factors");

  for (const char* damage : {"/design/combinations/0/0", "/design/combinations/1/0",
                             "/design/variables/1/levels", "/effects/0/labels/0", "/features"}) {
    nlohmann::json document = model;
    document[nlohmann::json::json_pointer(damage)] = 7;
    CHECK_THROWS_AS(document.get<pl::TableModel>(), pl::InvalidInput);
  }
}

TEST_CASE("a saved design gives the same bits, and labels as text") {
  const pl::Design design("b ~ poly(x, 2)", sample());
  const pl::TableModel model(
      design, pl::GeneralizedLinearModel(pl::Loss::logistic(), Eigen::Vector2d(9, 0.1)));
  CHECK(reloaded(model).predict(sample()) == model.predict(sample()));
  CHECK(Eigen::MatrixXd(reloaded(design).apply(sample()).X) ==
        Eigen::MatrixXd(design.apply(sample()).X));
  CHECK(reloaded(model).predict_labels({{"x", {1, 6}}}) == Names{"u", "v"});
  CHECK(model.predict_probabilities(sample()).probabilities.col(1) == model.predict(sample()));

  const pl::LogisticModel scores(Eigen::Vector3d(0, 1, 2), pl::DenseMatrix{{0, 1, -1}},
                                 Eigen::Vector3d(1, 0, 0));
  const auto three = reloaded(pl::TableModel(pl::Design("a ~ x", sample()), scores));
  CHECK(three.predict_labels({{"x", {0, 5, -5}}}) == Names{"p", "q", "r"});
  CHECK(three.decision_function({{"x", 2}}) == pl::DenseMatrix{{1, 2, -2}});
}

TEST_CASE("version 1: a model with its design gives the value worked by hand") {
  const auto model = pl::load_json<pl::TableModel>(fixture("table_model"));
  CHECK(model.predict_one({{"x", 5}, {"side", "west"}, {"t", 0.5}, {"g", "b"}, {"h", 7}}) == 214.5);
}

TEST_CASE("the command's files of format 1 serve raw rows") {
  const auto levels = pl::load_json<pl::TableModel>(fixture("command_levels"));
  CHECK(levels.predict_labels({{"x", {1, 11, 22}}}) == Names{"3", "8", "10"});
  CHECK(reloaded(levels).predict_label({{"x", 22}}) == "10");

  nlohmann::json document = pl::LinearModel(Eigen::Vector3d(2, 5, -1.5), 10);
  document["table"] = nlohmann::json::parse(R"({"missing": ["-200"], "zero_based": false,
      "columns": [{"name": "size"}, {"name": "one", "declared": false, "levels": ["only"]},
                  {"name": "side", "declared": true, "levels": ["west", "east", "1"]}],
      "target": {"name": "a `y`"}})");
  const auto linear = reloaded(document.get<pl::TableModel>());
  CHECK(linear.design().names() == Names{"size", "side=east", "side=1"});
  CHECK(linear.predict_one({{"side", "east"}, {"one", "only"}, {"size", 3}}) == 21);
  CHECK(linear.predict_one({{"side", 1}, {"one", "only"}, {"size", "3"}}) == 14.5);
  CHECK_THROWS_SAYING(linear.predict_one({{"side", 1}, {"one", "only"}, {"size", -200}}),
                      pl::InvalidInput, "column 'size': the value is missing");

  const auto nameless = reloaded(pl::load_json<pl::TableModel>(fixture("svr_model")));
  CHECK(nameless.predict_one({{"2", 0.5}}) ==
        pl::load_json<pl::SvrModel>(fixture("svr_model")).predict(Eigen::RowVector2d(0, 0.5))[0]);
  CHECK_THROWS_SAYING(nameless.predict_one({{"x", 1}}), pl::InvalidInput, "by their numbers");
  CHECK_THROWS_SAYING(pl::load_json<pl::TableModel>(fixture("normal_equations")), pl::InvalidInput,
                      "kind is 'normal_equations'");
}

}  // namespace table_test
