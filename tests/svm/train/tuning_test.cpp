#include <atomic>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include "plumbline/io/libsvm.hpp"
#include "support/paths.hpp"
#include "svm/plain_loops.hpp"

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

/// What plain fits to copies of the other folds predict for each row.
template <class Fit>
VectorXd refitted_by_hand(const plain::Sample& sample, const pl::CrossValidation& result,
                          const Fit& fit) {
  const auto columns = Eigen::seqN(0, sample.X.cols());
  VectorXd predictions(sample.y.size());
  for (Index fold = 0; fold < result.fold_scores.size(); ++fold) {
    std::vector<Index> kept;
    std::vector<Index> held;
    Index row = 0;
    for (const Index own : result.folds) (own == fold ? held : kept).push_back(row++);
    const auto model = fit(MatrixXd(sample.X(kept, columns)), VectorXd(sample.y(kept))).model;
    predictions(held) = model.predict(MatrixXd(sample.X(held, columns)));
  }
  return predictions;
}

}  // namespace

TEST_CASE("a path over C gives the cold fits, in the caller's order") {
  const auto [kernel, solver] =
      GENERATE(std::pair{pl::Kernel::rbf(), pl::Solver::automatic},
               std::pair{pl::Kernel::linear(), pl::Solver::automatic},
               std::pair{pl::Kernel::linear(), pl::Solver::coordinate_descent});
  const std::vector<double> Cs{3, 0.01, 0.3, 3};
  const auto [X, y] = plain::ring(150, 3);
  const auto classifiers =
      pl::fit_svc_path(X, y, Cs, {.kernel = kernel, .solver = solver, .probabilities = true});
  const auto regressions = pl::fit_svr_path(X, y / 10, Cs, {.kernel = kernel, .solver = solver});
  for (std::size_t k = 0; k < Cs.size(); ++k) {
    CAPTURE(kernel, solver, k);
    CHECK(classifiers.at(k).report.status == pl::Status::converged);
    CHECK(classifiers[k].model.has_probabilities());
    CHECK(regressions.at(k).report.status == pl::Status::converged);
    CHECK_THAT(
        pl::certify(X, y, classifiers[k].model, {.C = Cs[k], .kernel = kernel}).primal,
        WithinRel(pl::fit_svc(X, y, {.C = Cs[k], .kernel = kernel}).report.certificate.dual, 2e-4));
    CHECK_THAT(
        regressions[k].report.certificate.primal,
        WithinRel(pl::fit_svr(X, y / 10, {.C = Cs[k], .kernel = kernel}).report.certificate.dual,
                  2e-4));
  }
}

TEST_CASE("a path over C computes fewer kernel values than cold fits", "[large]") {
  const auto [X, y] = plain::clouds(2000, 3, 4);  // More than one working set holds.
  std::atomic<long> values = 0;
  pl::SvcOptions options{.kernel = pl::Kernel::custom([&](const auto& u, const auto& v) {
                           ++values;
                           return std::exp(-(u - v).squaredNorm());
                         })};
  const std::vector<double> Cs{0.5, 1, 2, 4};
  pl::fit_svc_path(X, y, Cs, options);
  const long of_path = values.exchange(0);
  for (const double C : Cs) {
    options.C = C;
    pl::fit_svc(X, y, options);
  }
  CHECK(3 * of_path < 2 * values);
}

TEST_CASE("a path starts afresh where the last C is too far below to help") {
  const auto [X, y] = plain::clouds(200, 3, 2);
  const pl::SvcOptions options{.C = 1e3, .kernel = pl::Kernel::rbf()};
  const pl::SvcFit far = pl::fit_svc_path(X, y, {0.1, 1e3}, options).at(1);
  const pl::SvcFit cold = pl::fit_svc(X, y, options);
  CHECK(far.report.iterations == cold.report.iterations);
  CHECK(far.model.bias() == cold.model.bias());
}

TEST_CASE("cross-validation equals fits to the other folds, scaling and gamma included") {
  plain::Sample ring = plain::ring(103, 3);
  ring.X.col(1) *= 1000;
  const pl::SvcOptions svc{.kernel = pl::Kernel::rbf(), .standardize = true, .folds = 4};
  const pl::CrossValidation accuracy = pl::cross_validate_svc(ring.X, ring.y, svc);
  const VectorXd labels = refitted_by_hand(
      ring, accuracy, [&](const MatrixXd& X, const VectorXd& y) { return pl::fit_svc(X, y, svc); });
  CHECK(accuracy.status == pl::Status::converged);
  CHECK(accuracy.predictions == labels);
  CHECK_THAT(accuracy.score,
             WithinRel((labels.array() == ring.y.array()).cast<double>().mean(), 1e-14));

  const plain::Sample wave = plain::wave(90);
  const pl::SvrOptions svr{.kernel = pl::Kernel::rbf(), .standardize = true};
  const pl::CrossValidation r2 = pl::cross_validate_svr(wave.X, wave.y, svr);
  const VectorXd values = refitted_by_hand(
      wave, r2, [&](const MatrixXd& X, const VectorXd& y) { return pl::fit_svr(X, y, svr); });
  CHECK(support::max_abs_error(r2.predictions, values) < 1e-12);
  const double total = (wave.y.array() - wave.y.mean()).square().sum();
  CHECK_THAT(r2.score, WithinRel(1 - (values - wave.y).squaredNorm() / total, 1e-10));
  CHECK_THAT(r2.fold_scores.mean(), WithinRel(r2.score, 1e-10));
}

TEST_CASE("held-out decision values and probabilities are those of fits that never saw the group") {
  const auto [X, y] = plain::ring(90, 3);
  const VectorXd groups = (VectorXd::LinSpaced(90, 0.5, 89.5) / 6).array().floor();
  pl::SvcOptions options{.kernel = pl::Kernel::rbf(),
                         .standardize = true,
                         .probabilities = true,
                         .folds = pl::Folds::grouped(groups, 3),
                         .score = pl::Score::log_loss()};
  const pl::CrossValidation result = pl::cross_validate_svc(X, y, options);
  double loss = 0;
  for (Index fold = 0; fold < 3; ++fold) {
    std::vector<Index> kept;
    std::vector<Index> held;
    Index row = 0;
    for (const Index own : result.folds) (own == fold ? held : kept).push_back(row++);
    pl::SvcOptions own = options;
    own.folds = pl::Folds::grouped(groups(kept), 3);
    const auto all = Eigen::seqN(0, 3);
    const pl::SvcModel model = pl::fit_svc(X(kept, all), y(kept), own).model;
    const MatrixXd p = model.predict_probabilities(X).probabilities;
    CHECK(support::max_abs_error(result.probabilities(held, all), p(held, all)) < 1e-9);
    CHECK(support::max_abs_error(result.decision_values(held, all),
                                 model.decision_function(X(held, all))) < 1e-9);
    for (const Index i : held) loss -= std::log(p(i, i % 3)) / 90;
  }
  CHECK_THAT(result.score, WithinRel(loss, 1e-9));

  options.probabilities = false;  // The score still needs them.
  const pl::GridReport report =
      pl::grid_search_svc(X, y, {.C = {1, 1e3}, .gamma = {0.1, 30}}, options).report;
  CHECK(report.score == report.scores.minCoeff());
  CHECK(report.score < report.scores.maxCoeff());
}

TEST_CASE("a fold whose fit lacks a class keeps its columns in place") {
  const auto [X, y] = plain::ring(60, 3);
  VectorXd folds(60);
  for (Index i = 0; i < 60; ++i) folds[i] = y[i] == 0 || i < 9 ? 0 : -1;
  const pl::CrossValidation result =
      pl::cross_validate_svc(X, y, {.probabilities = true, .folds = pl::Folds::given(folds)});
  const pl::SvcModel model = pl::fit_svc(X, y, -folds).model;
  CHECK(result.decision_values.topLeftCorner(9, 2).array().isNaN().all());
  CHECK(support::max_abs_error(result.decision_values.col(2).head(9),
                               model.decision_function(X.topRows(9))) < 1e-12);
  CHECK(result.probabilities.col(0).isZero(0));
  CHECK_THAT(result.probabilities.row(0).sum(), WithinRel(1, 1e-14));
  CHECK(result.folds[10] == -1);

  folds = (y.array() == 0).cast<double>();
  CHECK_THROWS_SAYING(pl::cross_validate_svc(X, y, {.folds = pl::Folds::given(folds)}),
                      pl::InvalidInput, "fold 0 (counting from 0) leaves only one class");
}

TEST_CASE("one against the rest has a held-out value for each class that a fold saw") {
  const auto [X, y] = plain::ring(80, 4);
  const Index missing = GENERATE(0, 1, 2);
  VectorXd folds(80);
  for (Index i = 0; i < 80; ++i) folds[i] = i % 4 < missing || i < 8 ? 0 : -1;
  pl::SvcOptions options{.folds = pl::Folds::given(folds)};
  options.one_vs_rest = true;
  const MatrixXd values = pl::cross_validate_svc(X, y, options).decision_values.topRows(8);
  const MatrixXd f = pl::fit_svc(X, y, -folds, options).model.decision_function(X.topRows(8));
  REQUIRE(values.cols() == 4);
  CHECK(values.leftCols(missing).array().isNaN().all());
  CHECK(support::max_abs_error(values.rightCols(f.cols()), f) < 1e-12);
  if (missing == 2) CHECK(values.col(2) == -values.col(3));
}

TEST_CASE("the nu forms are cross-validated and searched") {
  const plain::Sample ring = plain::ring(90, 3);
  const pl::NuSvcOptions svc{
      .nu = 0.6, .kernel = pl::Kernel::rbf(0.5), .score = pl::Score::log_loss()};
  const pl::CrossValidation result = pl::cross_validate_nu_svc(ring.X, ring.y, svc);
  CHECK(result.predictions == refitted_by_hand(ring, result, [&](const auto& X, const auto& y) {
          return pl::fit_nu_svc(X, y, svc);
        }));
  const auto [model, report] = pl::grid_search_nu_svc(ring.X, ring.y, {.nu = {0.3, 0.9, 0.6}}, svc);
  CHECK(report.status == pl::Status::converged);
  CHECK(report.grid.nu == std::vector{0.9, 0.6, 0.3});
  CHECK_THAT(report.scores(1, 0), WithinRel(result.score, 1e-9));
  pl::NuSvcOptions best = svc;
  best.nu = report.nu.value_or(0);
  CHECK(model.decision_function(ring.X) ==
        pl::fit_nu_svc(ring.X, ring.y, best).model.decision_function(ring.X));
  CHECK_THAT(pl::detail::text(report), ContainsSubstring("best nu"));

  const auto [X, y] = plain::wave(60);
  const pl::Kernel kernel = pl::Kernel::rbf(0.5);
  const pl::GridReport path =
      pl::grid_search_nu_svr(X, y, {.C = {0.1, 0.3, 1}}, {.nu = 0.3, .kernel = kernel}).report;
  CHECK(path.status == pl::Status::converged);
  CHECK_THAT(path.scores(2, 0),
             WithinAbs(pl::cross_validate_nu_svr(X, y, {.nu = 0.3, .kernel = kernel}).score, 1e-3));
  CHECK_THROWS_SAYING(pl::grid_search_svr(X, y, {.nu = {0.5}}), pl::InvalidInput, "grid.nu is set");
}

TEST_CASE("a nu must be feasible on every fold, and the default ones are") {
  auto [X, y] = plain::clouds(40, 2, 6);
  y.tail(34).setConstant(-1);  // 3 rows of 40 allow 0.15, and 1 of 20 allows 0.1.
  const pl::NuSvcOptions options{.nu = 0.12, .kernel = pl::Kernel::rbf(1), .folds = 2};
  CHECK_THROWS_SAYING(pl::cross_validate_nu_svc(X, y, options), pl::InvalidInput,
                      "at most 0.1 for the classes of every fold");
  const pl::GridReport report =
      pl::grid_search_nu_svc(X, y, {}, {.kernel = options.kernel, .folds = 2}).report;
  CHECK_THAT(report.grid.nu.at(0), WithinRel(0.08, 1e-14));
  CHECK(report.finished_cells == 5);
}

TEST_CASE("in time order, later rows change no earlier prediction") {
  auto [X, y] = plain::wave(80);
  const pl::SvrOptions options{.kernel = pl::Kernel::rbf(),
                               .standardize = true,
                               .folds = pl::Folds::in_time_order(3),
                               .score = pl::Score::rmse()};
  const pl::CrossValidation before = pl::cross_validate_svr(X, y, options);
  CHECK_THAT(before.score,
             WithinRel((before.predictions - y).tail(60).norm() / std::sqrt(60), 1e-13));
  X.bottomRows(20) *= 100;
  y.tail(40) *= -5;
  CHECK(pl::cross_validate_svr(X, y, options).predictions.head(60) == before.predictions.head(60));
}

TEST_CASE("folds are stratified, follow the seed, and pass over rows of weight zero") {
  auto [X, y] = plain::clouds(1000, 2, 2);
  y.head(990).setConstant(-1);  // Five rows of the rare class are left.
  const pl::CrossValidation result = pl::cross_validate_svc(X, y, {.threads = 1, .seed = 5});
  std::map<std::pair<Index, double>, int> counts;
  Index row = 0;
  for (const Index fold : result.folds) ++counts[{fold, y[row++]}];
  CHECK(counts.size() == 10);
  for (const auto& [key, count] : counts) CHECK(count == (key.second > 0 ? 1 : 199));
  CHECK(pl::cross_validate_svc(X, y, {.threads = 2, .seed = 5}).folds == result.folds);
  CHECK(pl::cross_validate_svc(X, y, {.seed = 6}).folds != result.folds);

  const auto [Z, labels] = plain::clouds(80, 2, 1);
  VectorXd weights = VectorXd::Ones(80);
  weights.head(10).setZero();
  MatrixXd K = Z * Z.transpose();
  K.col(3).setConstant(std::numeric_limits<double>::quiet_NaN());
  const pl::CrossValidation without = pl::cross_validate_svc(Z.bottomRows(70), labels.tail(70));
  const pl::CrossValidation with =
      pl::cross_validate_svc(K, labels, weights, {.kernel = pl::Kernel::precomputed()});
  CHECK(with.predictions.tail(70) == without.predictions);
  CHECK(with.score == without.score);
  CHECK(with.folds[0] == -1);
}

TEST_CASE("the grid search scores each cell by cross-validation and refits the best") {
  const auto [X, y] = plain::wave(120);
  const auto [model, report] = pl::grid_search_svr(X, y, {.C = {10, 1e-3, 0.1}, .gamma = {0.2, 50}},
                                                   {.kernel = pl::Kernel::rbf()});
  CHECK(report.status == pl::Status::converged);
  CHECK(report.grid.C == std::vector{1e-3, 0.1, 10.0});
  CHECK(report.C == 10);
  CHECK(report.gamma == 0.2);
  CHECK(report.score == report.scores.maxCoeff());
  CHECK_THAT(
      report.scores(1, 1),
      WithinAbs(pl::cross_validate_svr(X, y, {.C = 0.1, .kernel = pl::Kernel::rbf(50)}).score,
                1e-4));
  CHECK(model.predict(X) ==
        pl::fit_svr(X, y, {.C = 10, .kernel = pl::Kernel::rbf(0.2)}).model.predict(X));
  CHECK_THAT(pl::detail::text(report), ContainsSubstring("the best C is the largest"));

  const auto [apart, labels] = plain::clouds(40, 2, 20);
  const pl::GridReport tied = pl::grid_search_svc(apart, labels, {}).report;
  CHECK(tied.C == 0.1);
  CHECK_FALSE(tied.gamma);
  CHECK(tied.warnings.empty());
}

TEST_CASE("cross-validation and the search score as the fit is weighted") {
  auto [X, y] = plain::clouds(400, 2, 0);
  for (Index i = 0; i < 400; ++i) {
    y[i] = i % 25 == 0 ? 1 : 0;
    X(i, 0) += 2 * y[i];
  }
  const auto hits = [&, &labels = y](const VectorXd& predictions, double label) {
    return static_cast<double>((labels.array() == label && predictions.array() == label).count());
  };
  const pl::CrossValidation balanced = pl::cross_validate_svc(X, y, {.balanced = true});
  CHECK_THAT(
      balanced.score,
      WithinRel((hits(balanced.predictions, 0) / 384 + hits(balanced.predictions, 1) / 16) / 2,
                1e-13));
  const pl::CrossValidation tilted = pl::cross_validate_svc(X, y, {.class_weights = {{1, 5}}});
  CHECK_THAT(
      tilted.score,
      WithinRel((hits(tilted.predictions, 0) + 5 * hits(tilted.predictions, 1)) / (384 + 5 * 16),
                1e-13));

  // The narrow kernel calls every new row common, which plain accuracy would reward.
  const pl::GridReport report = pl::grid_search_svc(X, y, {.C = {1}, .gamma = {0.1, 1e4}},
                                                    {.kernel = pl::Kernel::rbf(), .balanced = true})
                                    .report;
  CHECK(report.gamma == 0.1);
  CHECK_THAT(report.scores(0, 1), WithinAbs(0.5, 0.01));
}

TEST_CASE("scaling and the default grid reach 96% on svmguide1", "[large]") {
  if (!support::data_path("svm/svmguide1")) SKIP("the benchmark data are absent");
  const auto [X, y] = pl::read_libsvm(*support::data_path("svm/svmguide1"));
  const auto [X_test, y_test] = pl::read_libsvm(*support::data_path("svm/svmguide1.t"));
  const auto [model, report] =
      pl::grid_search_svc(X, y, {}, {.kernel = pl::Kernel::rbf(), .standardize = true, .folds = 3});
  CHECK(report.status == pl::Status::converged);
  CHECK((model.predict(X_test).array() == y_test.array()).cast<double>().mean() >= 0.96);
}

TEST_CASE("an observer stops a whole search, and bad tuning input is named") {
  const auto [X, y] = plain::ring(60, 3);
  int calls = 0;
  const auto observer = [&](const pl::SvmProgress& /*progress*/) { return ++calls < 4; };
  const pl::GridReport report =
      pl::grid_search_svc(X, y, {}, {.kernel = pl::Kernel::rbf(), .observer = observer}).report;
  CHECK(report.status == pl::Status::stopped);
  CHECK(calls == 4);

  CHECK_THROWS_SAYING(pl::fit_svc_path(X, y, {}), pl::InvalidInput, "Cs is empty");
  CHECK_THROWS_SAYING(pl::fit_svr_path(X, y, {1, -2}), pl::InvalidInput, "Cs[1] is -2");
  CHECK_THROWS_SAYING(pl::grid_search_svc(X, y, {.gamma = {1}}), pl::InvalidInput,
                      "grid.gamma is set");
  CHECK_THROWS_SAYING(pl::cross_validate_svr(X, y, {.folds = 61}), pl::InvalidInput, "folds is 61");
  CHECK_THROWS_SAYING(pl::cross_validate_svc(X, VectorXd::Unit(60, 0)), pl::InvalidInput,
                      "1 class with more than one row");
  MatrixXd spoiled = X;
  spoiled(41, 2) = std::numeric_limits<double>::infinity();
  CHECK_THROWS_SAYING(pl::cross_validate_svc(spoiled, y), pl::InvalidInput, "row 41, column 2");
}
