#include <cmath>
#include <string>

#include "io/files.hpp"
#include "svm/plain_loops.hpp"

namespace class_scores {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

void check_scores_decide(const pl::SvcModel& model, const MatrixXd& X) {
  const MatrixXd scores = model.class_scores(X);
  const VectorXd labels = model.predict(X);
  REQUIRE(scores.cols() == model.classes().size());
  VectorXd own(scores.cols());
  for (Index i = 0; i < X.rows(); ++i) {
    Index best = 0;
    scores.row(i).maxCoeff(&best);
    CHECK(model.classes()[best] == labels[i]);
    CHECK(model.class_scores_one(X.row(i), own) == labels[i]);
    CHECK(support::max_abs_error(own, scores.row(i).transpose()) < 1e-12);
  }
}

TEST_CASE("the score of a class is its votes and its squashed lead, and the largest is predicted") {
  const Index classes = GENERATE(2, 3, 5);
  const auto [X, y] = plain::ring(60, classes);
  const pl::SvcModel model = pl::fit_svc(X, y, {.kernel = pl::Kernel::rbf()}).model;
  const MatrixXd f = model.decision_function(X);
  Eigen::ArrayXXd votes = Eigen::ArrayXXd::Zero(60, classes);
  Eigen::ArrayXXd lead = votes;
  for (Index a = 0, pair = 0; a < classes; ++a) {
    for (Index b = a + 1; b < classes; ++b, ++pair) {
      for (Index i = 0; i < 60; ++i) votes(i, f(i, pair) > 0 ? b : a) += 1;
      lead.col(b) += f.col(pair).array();
      lead.col(a) -= f.col(pair).array();
    }
  }
  CHECK(support::max_abs_error(model.class_scores(X),
                               MatrixXd(votes + lead / (3 * (lead.abs() + 1)))) < 1e-13);
  check_scores_decide(model, 3 * support::Random(1).matrix(100, 3));
  VectorXd wrong(classes + 1);
  CHECK_THROWS_SAYING(model.class_scores_one(X.row(0), wrong), pl::InvalidInput,
                      "one for each class");
}

TEST_CASE("class scores follow LIBSVM's rule for ties in a model that has it") {
  // Every class has one vote, and the sums of the decision values favour the last.
  pl::SvmParts parts =
      pl::fit_svc(Eigen::Vector3d(0, 1, 2), Eigen::Vector3d(0, 1, 2)).model.parts();
  parts.biases = Eigen::Vector3d(1, -1, 9);
  const MatrixXd origin = MatrixXd::Zero(1, 1);
  const pl::SvcModel model(parts, {Eigen::Vector3d(0, 1, 2), Eigen::Vector3d(1, 2, 0)});
  CHECK(model.predict(origin)[0] == 1);
  check_scores_decide(model, origin);
}

TEST_CASE("one against the rest fits each class as a problem of two classes") {
  const Index classes = GENERATE(3, 5);
  const auto [X, y] = plain::ring(90, classes);
  const VectorXd weights = support::Random(4).vector(90).cwiseAbs();
  const pl::SvcOptions options{.C = 2, .tolerance = 1e-9, .standardize = true, .one_vs_rest = true};
  const auto [model, report] =
      pl::fit_svc(Eigen::SparseMatrix<double>(X.sparseView()), y, weights, options);
  CHECK(report.status == pl::Status::converged);
  const MatrixXd scores = model.class_scores(X);
  CHECK(scores == model.decision_function(X));
  double primal = 0;
  for (Index c = 0; c < classes; ++c) {
    const VectorXd is_c = (y.array() == model.classes()[c]).cast<double>();
    const pl::SvcFit alone = pl::fit_svc(X, is_c, weights, options);
    CHECK_FALSE(alone.model.class_parts().one_vs_rest);
    CHECK(support::max_abs_error(scores.col(c), alone.model.decision_function(X)) < 1e-7);
    primal += alone.report.certificate.primal;
  }
  CHECK_THAT(report.certificate.primal, WithinRel(primal, 1e-9));
  CHECK_THAT(pl::certify(X, y, weights, model, {.C = 2}).dual, WithinRel(primal, 1e-8));
  check_scores_decide(model, X);
  CHECK_THROWS_SAYING(pl::fit_svc(X, y, {.kernel = pl::Kernel::rbf(), .one_vs_rest = true}),
                      pl::InvalidInput, "needs the linear one");
}

TEST_CASE("a model of one against the rest is saved, exported and calibrated") {
  const auto [X, y] = plain::ring(90, GENERATE(3, 4));
  pl::SvcOptions options{.standardize = true, .one_vs_rest = true};
  const pl::SvcModel plain_model = pl::fit_svc(X, y, options).model;
  CHECK(io_test::imported(io_test::exported(plain_model)).predict(X) == plain_model.predict(X));

  options.probabilities = true;
  const pl::SvcModel model = io_test::reloaded(pl::fit_svc(X, y, options).model);
  CHECK(model.class_scores(X) == plain_model.class_scores(X));
  // Three classes have three pairs, so a reader that knows only pairs must not find its member.
  CHECK(io_test::to_text(model).find("\"functions\"") == std::string::npos);
  CHECK_THROWS_SAYING(io_test::exported(model), pl::InvalidInput, "save the model as JSON");

  MatrixXd expected = model.class_scores(X);
  for (Index c = 0; c < expected.cols(); ++c) {
    const auto sigmoid = model.class_parts().sigmoids.row(c);
    CHECK(sigmoid[0] < 0);
    expected.col(c) = 1 / (1 + (sigmoid[0] * expected.col(c).array() + sigmoid[1]).exp());
  }
  for (auto row : expected.rowwise()) row /= row.sum();
  CHECK(support::max_abs_error(model.predict_probabilities(X).probabilities, expected) < 1e-13);

  pl::SvmParts doubting = model.parts();
  doubting.biases.array() -= 1e6;
  const MatrixXd p =
      pl::SvcModel(doubting, model.class_parts()).predict_probabilities(X).probabilities;
  CHECK_THAT(p.sum(), WithinRel(90.0, 1e-12));
}

}  // namespace class_scores
