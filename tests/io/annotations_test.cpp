// What a file says beside its model.

#include <string>
#include <vector>

#include "io/files.hpp"
#include "plumbline/svm.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace io_test {
namespace {

TEMPLATE_TEST_CASE("members beside the model survive a load, a copy and a save", "",
                   pl::LinearModel, pl::MultiLinearModel, pl::GeneralizedLinearModel,
                   pl::LogisticModel, pl::SvcModel, pl::SvrModel, pl::OneClassModel,
                   pl::NormalEquations<>, pl::RecursiveLeastSquares<double>,
                   pl::RollingLeastSquares<double>) {
  using Json = nlohmann::json;
  Json document = pl::load_json<Json>(fixture(pl::detail::io::Format<TestType>::kind));
  document["table"] = {{"columns", {{{"name", "caf\xC3\xA9"}}}}, {"zero_based", true}};
  document["run"] = 9007199254740993;
  document["note"] = nullptr;
  const auto loaded = from_text<TestType>(document.dump());
  CHECK(Json::parse(to_text(TestType(loaded))).dump() == document.dump());
}

TEST_CASE("version 1: a model of numbered levels predicts those numbers") {
  // plumbline svm --categorical quality, where x near 2, 12 and 22 has quality 3, 8 and 10.
  const auto model = pl::load_json<pl::SvcModel>(fixture("command_levels"));
  for (const pl::SvcModel& each : {model, reloaded(model), reloaded(reloaded(model))}) {
    CHECK(each.classes() == Eigen::Vector3d(3, 8, 10));
    CHECK(each.predict(Eigen::Vector3d(2, 12, 22)) == Eigen::Vector3d(3, 8, 10));
    CHECK(nlohmann::json(each)["table"] ==
          pl::load_json<nlohmann::json>(fixture("command_levels"))["table"]);
  }
}

TEST_CASE("levels that are not all different numbers keep their places as classes") {
  auto document = pl::load_json<nlohmann::json>(fixture("command_levels"));
  const auto classes_of = [&](const std::vector<std::string>& levels) {
    document["table"]["target"]["levels"] = levels;
    return document.get<pl::SvcModel>().classes();
  };
  CHECK(classes_of({"1", "2", "n/a"}) == Eigen::Vector3d(0, 1, 2));
  CHECK(classes_of({"1.1", "1.10", "2"}) == Eigen::Vector3d(0, 1, 2));
  CHECK(classes_of({"5", "9007199254740992", "9007199254740993"}) == Eigen::Vector3d(0, 1, 2));
  CHECK(classes_of({"-1", "007", "2.5", "4"}) == Eigen::Vector3d(-1, 2.5, 7));
  CHECK_THROWS_SAYING(classes_of({"1", "2"}), pl::InvalidInput, "class 2 is not among");
}

TEST_CASE("renumbering classes changes no prediction and no probability") {
  support::Random random(7);
  Eigen::MatrixXd X = random.matrix(80, 3);
  Eigen::VectorXi places(80);
  for (int i = 0; i < 80; ++i) X(i, i % 3) += places[i] = i % 4;
  const pl::Kernel kernel = GENERATE(pl::Kernel::linear(), pl::Kernel::rbf());
  const auto fitted = pl::fit_svc(X, places, {.kernel = kernel, .probabilities = true}).model;
  nlohmann::json document = fitted;
  document["table"]["target"]["levels"] = {"10", "2", "30", "4"};
  const auto model = document.get<pl::SvcModel>();

  const Eigen::Vector4d labels(10, 2, 30, 4);
  const Eigen::VectorXd expected = labels(fitted.predict(X).cast<int>().eval());
  CHECK(model.predict(X) == expected);
  const Eigen::MatrixXd ascending = fitted.predict_probabilities(X).probabilities *
                                    Eigen::PermutationMatrix<4>(Eigen::Vector4i(1, 3, 0, 2));
  CHECK(support::max_abs_error(model.predict_probabilities(X).probabilities, ascending) < 1e-12);
}

TEST_CASE("a model of zero-based data is exported for zero-based data") {
  const std::string heading =
      "svm_type epsilon_svr\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 1\nrho 1\nSV\n";
  const std::string from_0 = heading + "2 0:3 2:4\n";
  const std::string from_1 = heading + "2 1:3 3:4\n";
  const auto model = imported<pl::SvrModel>(from_0, {.first_index = 0});
  CHECK(exported(model) == from_0);
  CHECK(exported(reloaded(model)) == from_0);
  CHECK(exported(model, {.first_index = 1}) == from_1);

  const pl::SvrModel plain(model.parts());
  CHECK(exported(plain) == from_1);
  CHECK(exported(plain, {.first_index = 0}) == from_0);
  CHECK_THROWS_SAYING(exported(plain, {.first_index = 2}), pl::InvalidInput, "first_index is 2");
  nlohmann::json of_the_command = plain;
  of_the_command["table"]["zero_based"] = true;
  CHECK(exported(of_the_command.get<pl::SvrModel>()) == from_0);
}

}  // namespace
}  // namespace io_test
