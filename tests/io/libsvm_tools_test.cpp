// Models pass both ways between Plumbline and the real svm-train and svm-predict.

#include <array>
#include <iomanip>
#include <variant>
#include <vector>

#include "io/files.hpp"
#include "plumbline/svm.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace io_test {
namespace {

/// Four classes that overlap, so that votes are often tied, with labels in no order.
struct Exchange {
  Scratch folder;
  support::Random random{6};
  Eigen::MatrixXd X = random.matrix(80, 3);
  Eigen::MatrixXd queries = random.matrix(400, 3);
  Eigen::VectorXd y = X.col(0) + 0.5 * random.vector(80);
  Eigen::VectorXd labels = Eigen::VectorXd(80);

  Exchange() {
    constexpr std::array names{5, -2, 1'000'000, 0};
    for (int i = 0; i < 80; ++i) {
      labels[i] = names[static_cast<std::size_t>(i % 4)];
      X(i, i % 3) += i % 4 * 0.4;
    }
  }

  bool has_tools() const { return folder.run("command -v svm-train svm-predict"); }

  void write(const char* name, const Eigen::MatrixXd& rows, const Eigen::VectorXd& targets) const {
    pl::write_libsvm(folder / name, rows, targets);
  }
  void write_queries() const { write("test", queries, Eigen::VectorXd::Zero(queries.rows())); }

  /// Each row starts with its serial number.
  void write_kernel(const char* name, const Eigen::MatrixXd& K) const {
    std::ofstream file(folder / name);
    for (int i = 0; i < K.rows(); ++i) {
      file << std::setprecision(17) << labels[i % 80] << " 0:" << i + 1;
      for (int j = 0; j < K.cols(); ++j) file << ' ' << j + 1 << ':' << K(i, j);
      file << '\n';
    }
  }

  /// What svm-predict makes of the files "test" and "model".
  Eigen::VectorXd predictions() const {
    REQUIRE(folder.run("svm-predict test model out"));
    return pl::read_libsvm(folder / "out").y;
  }

  /// Its table of probabilities, with the columns in ascending order of label.
  Eigen::MatrixXd probabilities(const Eigen::VectorXd& classes) const {
    REQUIRE(folder.run("svm-predict -b 1 test model out"));
    std::ifstream file(folder / "out");
    std::string ignored;
    Eigen::VectorXd order(classes.size());
    file >> ignored;
    for (double& label : order) file >> label;
    Eigen::MatrixXd table(queries.rows(), classes.size());
    for (int i = 0; i < table.rows(); ++i) {
      file >> ignored;
      for (const double label : order) file >> table(i, pl::detail::class_of(label, classes));
    }
    REQUIRE(file);
    return table;
  }

  template <class Model>
  Eigen::VectorXd predictions_of(const Model& model) const {
    pl::write_libsvm_model(folder / "model", model);
    return predictions();
  }
};

/// Whether one class alone has the most votes, for each row of decision values.
std::vector<bool> has_clear_winner(const Eigen::MatrixXd& f, int classes) {
  std::vector<bool> clear;
  for (int i = 0; i < f.rows(); ++i) {
    Eigen::ArrayXi votes = Eigen::ArrayXi::Zero(classes);
    for (int a = 0, p = 0; a < classes; ++a) {
      for (int b = a + 1; b < classes; ++b) ++votes[f(i, p++) > 0 ? b : a];
    }
    clear.push_back((votes == votes.maxCoeff()).count() == 1);
  }
  return clear;
}

TEST_CASE_METHOD(Exchange, "models of svm-train give the predictions of svm-predict") {
  if (!has_tools()) SKIP("libsvm-tools is not installed");
  const int type = GENERATE(range(0, 5));
  const std::string kernel = GENERATE("-t 0", "-t 1 -d 2 -r 1", "-t 2", "-t 3 -g 0.1 -r -0.3");
  CAPTURE(type, kernel);
  write("train", X, type < 2 ? labels : y);
  REQUIRE(folder.run("svm-train -s " + std::to_string(type) + ' ' + kernel + " train model"));
  const pl::LibsvmModel any = pl::read_libsvm_model(folder / "model");

  for (const int width : {3, 5, 2}) {  // Features that training never saw, and too few.
    queries = random.matrix(400, width);
    write_queries();
    const Eigen::VectorXd expected = predictions();
    const auto check = [&](const auto& model) {
      CHECK(support::max_abs_error(model.predict(queries), expected) < 1e-12);
      CHECK(reloaded(model).predict(queries) == model.predict(queries));
      pl::write_libsvm_model(folder / "again", model);
      REQUIRE(folder.run("svm-predict test again out"));
      CHECK(support::max_abs_error(pl::read_libsvm(folder / "out").y, expected) < 1e-12);
    };
    std::visit(check, any);
  }
}

TEST_CASE_METHOD(Exchange, "svm-predict gives our predictions from our export") {
  if (!has_tools()) SKIP("libsvm-tools is not installed");
  const pl::Kernel kernel = GENERATE(pl::Kernel::linear(), pl::Kernel::rbf(),
                                     pl::Kernel::polynomial(3, 0.2, 1), pl::Kernel::sigmoid(0.1));
  CAPTURE(kernel);
  write_queries();
  const auto svr = pl::fit_svr(X, y, {.kernel = kernel}).model;
  CHECK(support::max_abs_error(predictions_of(svr), svr.predict(queries)) < 1e-12);
  const auto novelty = pl::fit_one_class(X, {.kernel = kernel}).model;
  CHECK(predictions_of(novelty) == novelty.predict(queries));
  const auto binary = pl::fit_svc(X, (y.array() > 0).cast<int>(), {.kernel = kernel}).model;
  CHECK(predictions_of(binary) == binary.predict(queries));

  // The file has no place for our rule on tied votes.
  const auto svc = pl::fit_svc(X, labels, {.kernel = kernel}).model;
  const Eigen::VectorXd theirs = predictions_of(svc);
  const Eigen::VectorXd ours = svc.predict(queries);
  const std::vector<bool> clear = has_clear_winner(svc.decision_function(queries), 4);
  CHECK(std::count(clear.begin(), clear.end(), true) > 300);
  for (int i = 0; i < ours.size(); ++i) {
    if (clear[static_cast<std::size_t>(i)]) REQUIRE(theirs[i] == ours[i]);
  }
  const pl::SvcModel their_rule(svc.parts(), {svc.classes(), svc.classes().reverse()});
  CHECK(theirs == their_rule.predict(queries));
}

TEST_CASE_METHOD(Exchange, "a linear model is exported exactly, scaled or far from the origin") {
  if (!has_tools()) SKIP("libsvm-tools is not installed");
  X.col(0).array() += 1e7;
  queries.col(0).array() += 1e7;
  write_queries();
  const auto model = pl::fit_svr(X, y, {.standardize = GENERATE(false, true)}).model;
  // Terms of 1e7 round at 1e-9. Summing over support vectors would have terms of 1e14.
  CHECK(support::max_abs_error(predictions_of(model), model.predict(queries)) < 1e-8);
}

TEST_CASE_METHOD(Exchange, "a model exported from 0 suits data that count from 0") {
  if (!has_tools()) SKIP("libsvm-tools is not installed");
  const auto model =
      pl::fit_svr(X, y, {.kernel = GENERATE(pl::Kernel::linear(), pl::Kernel::rbf())}).model;
  pl::write_libsvm(folder / "test", queries, queries.col(0), {.first_index = 0});
  pl::write_libsvm_model(folder / "model", model, {.first_index = 0});
  CHECK(support::max_abs_error(predictions(), model.predict(queries)) < 1e-12);
}

TEST_CASE_METHOD(Exchange, "precomputed kernels pass both ways") {
  if (!has_tools()) SKIP("libsvm-tools is not installed");
  const Eigen::MatrixXd K = (X.lazyProduct(X.transpose()).array() + 1).square();
  queries = (queries.lazyProduct(X.transpose()).array() + 1).square().eval();
  write_kernel("train", K);
  write_kernel("test", queries);
  REQUIRE(folder.run("svm-train -t 4 -c 0.1 train model"));
  const auto theirs = pl::read_libsvm_model<pl::SvcModel>(folder / "model");
  CHECK(theirs.predict(queries) == predictions());
  CHECK(theirs.predict(pl::read_libsvm(folder / "test", {.precomputed = true}).X) == predictions());
  CHECK_THROWS_SAYING(theirs.predict(pl::read_libsvm(folder / "test", {.first_index = 0}).X),
                      pl::InvalidInput, "precomputed = true");
  CHECK(reloaded(theirs).predict(queries) == predictions_of(theirs));

  const auto ours = pl::fit_svr(K, y, {.C = 0.1, .kernel = pl::Kernel::precomputed()}).model;
  CHECK(support::max_abs_error(predictions_of(ours), ours.predict(queries)) < 1e-11);
}

TEST_CASE_METHOD(Exchange, "probabilities pass both ways, whatever the order of the labels") {
  if (!has_tools()) SKIP("libsvm-tools is not installed");
  const int first = GENERATE(0, 1);
  const bool binary = GENERATE(false, true);
  if (binary) labels = (y.array() > 0.5).cast<double>();
  labels[0] = first;
  write("train", X, labels);
  write_queries();
  REQUIRE(folder.run("svm-train -b 1 train model"));
  const auto model = reloaded(pl::read_libsvm_model<pl::SvcModel>(folder / "model"));
  const Eigen::MatrixXd expected = probabilities(model.classes());

  // svm-predict prints six digits, and stops coupling the pairs within 0.005 / classes.
  const double tolerance = binary ? 1e-6 : 5e-3;
  CHECK(support::max_abs_error(model.predict_probabilities(queries).probabilities, expected) <
        tolerance);
  pl::write_libsvm_model(folder / "model", model);
  CHECK(support::max_abs_error(probabilities(model.classes()), expected) < 1e-6);

  const pl::SvcModel ours =
      pl::fit_svc(X, labels, {.kernel = pl::Kernel::rbf(), .probabilities = true}).model;
  const Eigen::MatrixXd of_ours = ours.predict_probabilities(queries).probabilities;
  CHECK(reloaded(ours).predict_probabilities(queries).probabilities == of_ours);
  pl::write_libsvm_model(folder / "model", ours);
  CHECK(support::max_abs_error(probabilities(ours.classes()), of_ours) < tolerance);
}

}  // namespace
}  // namespace io_test
