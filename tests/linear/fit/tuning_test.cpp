#include <atomic>
#include <chrono>
#include <cmath>
#include <set>
#include <thread>
#include <vector>

#include "plumbline/io/reports.hpp"
#include "plumbline/least_squares.hpp"
#include "plumbline/linear.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace linear_tuning_test {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using pl::detail::tabulate;

/// y = 2 x_0 - x_1 + noise, with uneven weights. The other columns say nothing.
struct Sample {
  explicit Sample(Index rows = 60, Index cols = 8) {
    support::Random random(5);
    X = random.matrix(rows, cols);
    y = 2 * X.col(0) - X.col(1) + random.vector(rows);
    weights = tabulate(rows, [&](Index /*i*/) { return random.uniform(0.5, 3); });
  }

  /// The labels 10, 20 and 30, or only the first two.
  VectorXd labels(int classes) const {
    return tabulate(y.size(), [&](Index i) {
      return y[i] < 0 ? 10 : y[i] < 2 || classes == 2 ? 20 : 30;
    });
  }

  MatrixXd X;
  VectorXd y;
  VectorXd weights;
};

using Rows = std::vector<Index>;

inline MatrixXd rows_of(const MatrixXd& values, const Rows& rows) {
  return values(rows, Eigen::seqN(0, values.cols()));
}

/// f(kept, held) for each fold.
template <class F>
void for_each_fold(const pl::CrossValidation& result, const F& f) {
  for (Index fold = 0; fold < result.fold_scores.size(); ++fold) {
    Rows kept;
    Rows held;
    Index row = 0;
    for (const Index own : result.folds) (own == fold ? held : kept).push_back(row++);
    f(kept, held);
  }
}

TEST_CASE("a ridge is cross-validated as least squares, at each fold's share of the penalty") {
  const Sample data(40, GENERATE(8, 70));
  const pl::CrossValidation result =
      pl::cross_validate_linear(data.X, data.y, data.weights, {.ridge = 20, .tolerance = 1e-13});
  VectorXd expected(40);
  for_each_fold(result, [&](const Rows& kept, const Rows& held) {
    const VectorXd w = data.weights(kept);
    expected(held) = pl::fit_least_squares(rows_of(data.X, kept), VectorXd(data.y(kept)), w,
                                           {.ridge = 20 * w.sum() / data.weights.sum()})
                         .model.predict(rows_of(data.X, held));
  });
  CHECK(result.status == pl::Status::converged);
  CHECK(support::max_abs_error(result.predictions, expected) < 1e-8);
  CHECK_THAT(
      result.score,
      WithinRel(data.weights.dot((expected - data.y).cwiseAbs2()) / data.weights.sum(), 1e-8));

  const pl::PenaltyGrid grid{.ridge = {1e-2, 20, 1e6, 1e4}};
  const auto [model, report] = pl::grid_search_linear(data.X, data.y, data.weights, grid);
  CHECK(report.grid.ridge == std::vector{1e6, 1e4, 20.0, 1e-2});
  REQUIRE(report.scores.cols() == 4);
  CHECK_THAT(report.scores(0, 2), WithinRel(result.score, 1e-6));
  CHECK(report.score == report.scores.minCoeff());
  CHECK(support::max_abs_error(
            model.coefficients(),
            pl::fit_least_squares(data.X, data.y, data.weights, {.ridge = report.ridge})
                .model.coefficients()) < 1e-4);
}

TEST_CASE("a Poisson fold has its own scaling, and its held rows keep their offsets") {
  Sample data;
  data.X(7, 3) = 40;  // It would change the column's deviation for every fold.
  const VectorXd counts = (data.y / 3).array().exp().floor();
  const pl::LinearOptions options{.loss = pl::Loss::poisson(),
                                  .lasso = 5,
                                  .offset = data.weights.array().log(),
                                  .standardize = true,
                                  .folds = 3};
  const pl::CrossValidation result = pl::cross_validate_linear(data.X, counts, options);
  VectorXd mean(60);
  for_each_fold(result, [&](const Rows& kept, const Rows& held) {
    pl::LinearOptions own = options;
    own.lasso *= 2.0 / 3;
    own.offset = options.offset(kept);
    mean(held) = pl::fit_linear(rows_of(data.X, kept), counts(kept), own)
                     .model.predict(rows_of(data.X, held), options.offset(held));
  });
  double deviance = 0;
  for (Index i = 0; i < 60; ++i) {
    const double y = counts[i];
    deviance += 2 * ((y > 0 ? y * std::log(y / mean[i]) : 0) - y + mean[i]) / 60;
  }
  CHECK(support::max_rel_error(result.predictions, mean) < 1e-9);
  CHECK(support::max_abs_error(result.decision_values, mean.array().log()) < 1e-9);
  CHECK_THAT(result.score, WithinRel(deviance, 1e-9));

  const Eigen::SparseMatrix<double> sparse = data.X.sparseView();
  CHECK_THAT(pl::cross_validate_linear(sparse, counts, options).score, WithinRel(deviance, 1e-6));
}

TEST_CASE("held-out logistic values are those of fits to the other folds") {
  const Sample data;
  const int classes = GENERATE(2, 3);
  const VectorXd labels = data.labels(classes);
  const pl::CrossValidation result = pl::cross_validate_logistic(data.X, labels, {.ridge = 2});
  REQUIRE(result.classes == VectorXd{{10, 20, 30}}.head(classes));
  double deviance = 0;
  for_each_fold(result, [&](const Rows& kept, const Rows& held) {
    const pl::LogisticModel model =
        pl::fit_logistic(rows_of(data.X, kept), labels(kept), {.ridge = 1.6}).model;
    const auto [p, likeliest] = model.predict_probabilities(data.X);
    CHECK(support::max_abs_error(rows_of(result.probabilities, held), rows_of(p, held)) < 1e-9);
    CHECK(support::max_abs_error(rows_of(result.decision_values, held),
                                 model.decision_function(rows_of(data.X, held))) < 1e-9);
    CHECK(rows_of(result.predictions, held) == rows_of(likeliest, held));
    for (const Index i : held) deviance -= std::log(p(i, std::lround(labels[i] / 10) - 1)) / 30;
  });
  CHECK_THAT(result.score, WithinRel(deviance, 1e-9));
}

TEST_CASE("the logistic loss on 0 and 1 is scored as two classes are") {
  const Sample data;
  const VectorXd labels = data.labels(2);
  for (const pl::Score& score :
       {pl::Score(), pl::Score::auc(), pl::Score::log_loss(), pl::Score::balanced_accuracy()}) {
    const pl::LinearOptions options{.loss = pl::Loss::logistic(), .lasso = 1, .score = score};
    CHECK_THAT(
        pl::cross_validate_linear(data.X, labels.array() / 10 - 1, data.weights, options).score,
        WithinRel(pl::cross_validate_logistic(data.X, labels, data.weights, options).score, 1e-12));
  }
}

TEST_CASE("a class that one fold holds whole gets probability 0 there") {
  const Sample data;
  VectorXd labels = data.labels(2);
  labels[3] = 15;
  const pl::CrossValidation result = pl::cross_validate_logistic(data.X, labels, {.ridge = 1});
  CHECK(result.status == pl::Status::converged);
  CHECK(result.probabilities(3, 1) == 0);
  CHECK(std::isnan(result.decision_values(3, 1)));
  CHECK(support::max_abs_error(result.probabilities.rowwise().sum(), VectorXd::Ones(60)) < 1e-14);
  CHECK(std::isfinite(result.score));
}

TEST_CASE("fit_linear_cv gives the best lasso and the strongest within a standard error") {
  const Sample data;
  const auto [model, report] = pl::fit_linear_cv(data.X, data.y, data.weights);
  CHECK(report.status == pl::Status::converged);
  CHECK(report.warnings.empty());
  REQUIRE(report.grid.lasso == pl::lasso_grid(data.X, data.y, data.weights));

  const pl::CrossValidation cold =
      pl::cross_validate_linear(data.X, data.y, data.weights, {.lasso = report.lasso});
  CHECK(report.score == report.scores.minCoeff());
  CHECK_THAT(report.score, WithinRel(cold.score, 1e-6));
  CHECK_THAT(report.standard_error, WithinRel(cold.standard_error, 1e-5));

  std::size_t first = 0;
  while (report.scores(static_cast<Index>(first), 0) > report.score + report.standard_error)
    ++first;
  const auto& cautious = report.one_standard_error;
  CHECK(cautious.lasso == report.grid.lasso[first]);
  CHECK(cautious.lasso > report.lasso);
  CHECK((cautious.model.coefficients().head(2).array() != 0).all());
  CHECK(cautious.fit.nonzeros < 8);
  CHECK(pl::certify(data.X, data.y, data.weights, model, {.lasso = report.lasso}).relative_gap <
        1e-8);
  CHECK(pl::certify(data.X, data.y, data.weights, cautious.model, {.lasso = cautious.lasso})
            .relative_gap < 1e-8);
  CHECK_THAT(pl::detail::text(report), ContainsSubstring("100 settings, scored by deviance"));

  // Penalties follow the sum of the weights, so their unit changes no model.
  const pl::LinearSearch heavy = pl::fit_linear_cv(data.X, data.y, 1000 * data.weights);
  CHECK_THAT(heavy.report.lasso, WithinRel(1000 * report.lasso, 1e-9));
}

TEST_CASE("a quantile fit chooses its lasso by twice the pinball loss") {
  const Sample data(40, 4);
  pl::LinearOptions options{.loss = pl::Loss::quantile(0.8), .folds = 3};
  const auto [model, report] = pl::fit_linear_cv(data.X, data.y, data.weights, options);
  CHECK(report.status == pl::Status::converged);
  CHECK(model.coefficients()[0] > 1);
  options.lasso = report.lasso;
  const Eigen::ArrayXd r =
      data.y - pl::cross_validate_linear(data.X, data.y, data.weights, options).predictions;
  const VectorXd pinball = (0.8 * r).max(-0.2 * r);
  CHECK_THAT(report.score, WithinRel(2 * data.weights.dot(pinball) / data.weights.sum(), 1e-6));
}

TEST_CASE("a search over both penalties scores each cell, and names an edge") {
  const Sample data;
  const VectorXd labels = data.labels(3);
  const auto [model, report] =
      pl::grid_search_logistic(data.X, labels, {.lasso = {3, 6, 9}, .ridge = {100, 0}});
  CHECK_THAT(
      report.scores(1, 0),
      WithinRel(pl::cross_validate_logistic(data.X, labels, {.ridge = 100, .lasso = 6}).score,
                1e-4));
  CHECK((report.lasso == 3 && report.ridge == 0));
  REQUIRE(report.warnings.size() == 1);
  CHECK_THAT(report.warnings[0], ContainsSubstring("the best lasso is the smallest"));
  const nlohmann::json json = report;
  CHECK(json.at("scores").at(1).at(0) == report.scores(1, 0));
  CHECK(json.at("one_standard_error").at("lasso") == report.one_standard_error.lasso);
  CHECK(json.at("scored_by") == "deviance");
  CHECK(pl::certify(data.X, labels, model, {.lasso = 3}).relative_gap < 1e-8);

  const pl::LogisticSearch chosen =
      pl::fit_logistic_cv(data.X, data.labels(2), {.folds = 3, .score = pl::Score::auc()});
  CHECK(chosen.report.score == chosen.report.scores.maxCoeff());
  CHECK(chosen.report.score > 0.85);
}

TEST_CASE("cross-validation of a constant target or column finishes, with slopes of 0") {
  Sample data(30, 3);
  data.X.col(2).setConstant(7);
  const pl::LinearSearch some = pl::fit_linear_cv(data.X, data.y, {.standardize = true});
  CHECK(some.report.status == pl::Status::converged);
  CHECK(some.model.coefficients()[2] == 0);
  const pl::LinearSearch none = pl::fit_linear_cv(data.X.col(2), data.y);
  CHECK(none.report.status == pl::Status::converged);
  CHECK(none.report.warnings.empty());
  CHECK(none.model.coefficients()[0] == 0);

  for (const pl::Loss& loss : {pl::Loss::squared(), pl::Loss::poisson(), pl::Loss::logistic(),
                               pl::Loss::huber(1), pl::Loss::quantile(0.7)}) {
    CAPTURE(loss);
    const auto [model, report] =
        pl::fit_linear_cv(data.X, VectorXd::Constant(30, 0.3), {.loss = loss, .folds = 2});
    CHECK(report.status == pl::Status::converged);
    CHECK(report.warnings.empty());
    CHECK(model.coefficients().isZero(0));
    CHECK_THAT(model.predict(data.X)[0], WithinRel(0.3, 1e-12));
  }
  CHECK(
      pl::fit_linear_cv(data.X, VectorXd::Zero(30), {.loss = pl::Loss::poisson()}).report.status ==
      pl::Status::no_optimum);
}

TEST_CASE("threads and a time limit that is not reached change no linear search") {
  const Sample data;
  const pl::PenaltyGrid grid{.lasso = pl::lasso_grid(data.X, data.y, {}, 12), .ridge = {0, 1}};
  const pl::DenseMatrix scores =
      pl::grid_search_linear(data.X, data.y, grid, {.threads = 1}).report.scores;
  std::set<std::thread::id> threads;
  const auto observer = [&](const pl::LinearProgress& /*progress*/) {
    threads.insert(std::this_thread::get_id());
    return true;
  };
  pl::LinearOptions options{
      .time_limit = std::chrono::hours(1), .threads = 2, .observer = observer};
  CHECK(pl::grid_search_linear(data.X, data.y, grid, options).report.scores == scores);
  CHECK(threads == std::set{std::this_thread::get_id()});
  options.memory_limit = 30000;  // Too little to keep the folds, so each run of cells starts cold.
  CHECK(support::max_rel_error(pl::grid_search_linear(data.X, data.y, grid, options).report.scores,
                               scores) < 1e-4);
}

TEST_CASE("a linear search that is stopped returns a finished fit of its best cell") {
  const Sample data;
  const auto observer = [](const pl::LinearProgress& at) { return at.lasso > 10; };
  const auto [model, report] = pl::fit_logistic_cv(
      10 * data.X, data.labels(3),
      {.time_limit = std::chrono::hours(1), .threads = 1, .observer = observer});
  CHECK(report.status == pl::Status::stopped);
  CHECK((report.finished_cells > 5 && report.finished_cells < 100));
  CHECK(report.finished_cells == (report.scores.array() >= 0).count());
  CHECK(report.warnings.contains("unfinished"));
  CHECK_FALSE(report.refitted);
  CHECK(report.fit.status == pl::Status::converged);
  CHECK_THAT(report.fit.lasso, WithinRel(0.8 * report.lasso, 1e-14));
  CHECK((model.predict(10 * data.X).array() == data.labels(3).array()).count() > 40);

  const std::atomic<bool> cancel = true;
  const pl::CrossValidation never = pl::cross_validate_linear(data.X, data.y, {.cancel = &cancel});
  CHECK(never.status == pl::Status::stopped);
  CHECK(never.predictions.array().isNaN().all());
  const pl::LinearSearch late =
      pl::fit_linear_cv(data.X, data.y, {.time_limit = std::chrono::seconds(0)});
  CHECK(late.report.status == pl::Status::time_limit);
  CHECK(late.report.finished_cells == 0);
}

TEST_CASE("bad input to a linear search is named, even in a row that no fold fits") {
  Sample data;
  CHECK_THROWS_SAYING(pl::grid_search_linear(data.X, data.y, {.ridge = {1, -2}}), pl::InvalidInput,
                      "grid.ridge[1] is -2");
  CHECK_THROWS_SAYING(pl::fit_linear_cv(data.X, data.y, {.folds = 61}), pl::InvalidInput,
                      "folds is 61");
  CHECK_THROWS_SAYING(pl::fit_linear_cv(data.X, data.y, {.score = pl::Score::auc()}),
                      pl::InvalidInput, "score is auc");
  data.X(59, 2) = std::nan("");
  CHECK_THROWS_SAYING(
      pl::cross_validate_linear(data.X, data.y, {.folds = pl::Folds::in_time_order()}),
      pl::InvalidInput, "row 59, column 2");
  data.weights[59] = 0;
  CHECK(pl::cross_validate_linear(data.X, data.y, data.weights).folds.back() == -1);
}

}  // namespace linear_tuning_test
