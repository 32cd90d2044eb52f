#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <thread>
#include <type_traits>
#include <vector>

#include "support/allocations.hpp"
#include "svm/plain_loops.hpp"

namespace pl = plumbline;

namespace {

/// Functions of one feature that are the constants `biases`.
pl::SvmParts constant_parts(const Eigen::VectorXd& biases) {
  pl::SvmParts parts;
  parts.support_vectors.resize(0, 1);
  parts.dual_coefficients.resize(0, biases.size());
  parts.biases = biases;
  return parts;
}

/// f(x) = 2 K((1, 2), x) - 1.
pl::SvmParts one_vector_parts(const pl::Kernel& kernel) {
  return {.kernel = kernel,
          .support_vectors = Eigen::RowVector2d(1, 2).sparseView(),
          .dual_coefficients = Eigen::MatrixXd::Constant(1, 1, 2).sparseView(),
          .biases = Eigen::VectorXd::Constant(1, -1)};
}

/// CSR arrays in which every entry comes as two halves, from the last column to the first.
struct HalvedEntries {
  explicit HalvedEntries(const Eigen::MatrixXd& X) : cols(X.cols()) {
    for (Eigen::Index i = 0; i < X.rows(); ++i) {
      for (Eigen::Index k = 2 * cols; k-- > 0;) {
        indices.push_back(static_cast<int>(k % cols));
        values.push_back(X(i, k % cols) / 2);
      }
      starts.push_back(static_cast<int>(values.size()));
    }
  }

  Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>> matrix() const {
    return {std::ssize(starts) - 1, cols,           std::ssize(values),
            starts.data(),          indices.data(), values.data()};
  }

  Eigen::Index cols;
  std::vector<int> starts{0};
  std::vector<int> indices;
  std::vector<double> values;
};

}  // namespace

TEST_CASE("three classes give the decision functions worked by hand") {
  const Eigen::Vector3d X(0, 2, 6);
  const auto [model, report] = pl::fit_svc(X, Eigen::Vector3i(5, 2, 9), {.tolerance = 1e-10});
  CHECK(model.classes() == Eigen::Vector3d(2, 5, 9));
  Eigen::Matrix3d expected;  // The pairs (2, 5), (2, 9) and (5, 9): 1 - x, x / 2 - 2 and x / 3 - 1.
  expected << 1, -2, -1, -1, -1, -1.0 / 3, -5, 1, 1;
  CHECK(support::max_abs_error(model.decision_function(X), expected) < 1e-9);
  CHECK(support::max_abs_error(model.dual_coefficients(1), Eigen::Vector3d(0, -0.125, 0.125)) <
        1e-9);
  CHECK_THAT(report.certificate.primal, WithinRel(1.0 / 2 + 1.0 / 8 + 1.0 / 18, 1e-9));
  CHECK(model.predict(X) == Eigen::Vector3d(5, 2, 9));
}

TEST_CASE("each pair of many classes is the two-class fit, on support vectors stored once") {
  const auto [X, y] = plain::ring(300, 5);
  const pl::SvcOptions options{.kernel = pl::Kernel::rbf(0.3)};
  const pl::SvcModel model = pl::fit_svc(X, y, options).model;
  const Eigen::MatrixXd f = model.decision_function(X);
  Eigen::VectorXd used = Eigen::VectorXd::Zero(300);
  for (int a = 0, pair = 0; a < 5; ++a) {
    for (int b = a + 1; b < 5; ++b, ++pair) {
      const Eigen::VectorXd weights = (y.array() == 10 * a || y.array() == 10 * b).cast<double>();
      const pl::SvcModel two = pl::fit_svc(X, y, weights, options).model;
      CHECK(plain::beta_by_row(model, 300, pair) == plain::beta_by_row(two, 300));
      CHECK(support::max_abs_error(f.col(pair), two.decision_function(X)) < 1e-12);
      used += plain::beta_by_row(two, 300).cwiseAbs();
    }
  }
  CHECK(model.parts().support_vectors.rows() == (used.array() > 0).count());
}

TEST_CASE("thousands of shared support vectors each enter their own pairs") {
  const auto [X, y] = plain::ring(3500, 3);
  const pl::Kernel kernel = pl::Kernel::rbf(0.5);
  const pl::SvcModel model = pl::fit_svc(X, y, {.C = 1e-4, .kernel = kernel}).model;
  REQUIRE(model.support_indices().size() > 3200);
  const Eigen::MatrixXd queries = X.topRows(9);
  const Eigen::MatrixXd K =
      plain::kernel_matrix(kernel, queries, Eigen::MatrixXd(model.parts().support_vectors));
  const Eigen::MatrixXd f = model.decision_function(queries);
  for (Eigen::Index pair = 0; pair < 3; ++pair) {
    const Eigen::VectorXd sums = K * model.dual_coefficients(pair);
    CHECK(support::max_abs_error(f.col(pair).array() - model.bias(pair), sums.array()) < 1e-13);
  }
  CHECK(model.decision_function(queries.topRows(1)) == f.topRows(1));
}

TEST_CASE("class weights multiply the weights of their rows") {
  auto [X, y] = plain::ring(120, 3);
  y.head(30).setZero();  // 60, 30 and 30 rows.
  const Eigen::VectorXd weights = y.unaryExpr([](double label) {
    return label == 0 ? 40.0 / 60 : label == 10 ? 4 : 40.0 / 30;
  });
  const pl::Kernel kernel = pl::Kernel::rbf(0.3);
  const pl::SvcOptions options{.kernel = kernel, .class_weights = {{10, 3}}, .balanced = true};
  CHECK(support::max_abs_error(
            pl::fit_svc(X, y, options).model.decision_function(X),
            pl::fit_svc(X, y, weights, {.kernel = kernel}).model.decision_function(X)) < 1e-9);
  CHECK(pl::fit_svc(X, y, {.class_weights = {{0, 0}}}).model.classes() == Eigen::Vector2d(10, 20));
}

TEST_CASE("a tied vote goes by decision values, or by LIBSVM's order if the model has one") {
  const auto elected = [](const Eigen::VectorXd& f, const pl::ClassParts& classes) {
    return pl::SvcModel(constant_parts(f), classes).predict_one(Eigen::VectorXd::Zero(1));
  };
  const Eigen::Vector3d classes(2, 5, 9);
  // 5 beats 2, 2 beats 9, and 9 beats 5.
  CHECK(elected(Eigen::Vector3d(1, -1, 3), {classes}) == 9);
  CHECK(elected(Eigen::Vector3d(1, -3, 1), {classes}) == 2);
  CHECK(elected(Eigen::Vector3d(1, -1, 3), {classes, Eigen::Vector3d(5, 2, 9)}) == 5);
  const Eigen::VectorXd zero = Eigen::VectorXd::Zero(1);
  CHECK(elected(zero, {Eigen::Vector2d(0, 1)}) == 0);
  CHECK(elected(zero, {Eigen::Vector2d(0, 1), Eigen::Vector2d(0, 1)}) == 1);
  CHECK(elected({}, {Eigen::VectorXd::Constant(1, 7)}) == 7);
}

TEST_CASE("with any_width, unseen features count in a distance and not in a product") {
  const double gamma = GENERATE(0.1, 100.0);  // The second is large enough to use differences.
  pl::SvmParts parts = one_vector_parts(pl::Kernel::rbf(gamma));
  CHECK_THROWS_SAYING(pl::SvrModel(parts).predict_one(Eigen::Vector3d(1, 2, 3)), pl::InvalidInput,
                      "3 features");
  parts.any_width = true;
  const pl::SvrModel model(parts);
  CHECK_THAT(model.predict_one(Eigen::Vector3d(1, 2, 0.1)),
             WithinAbs(2 * std::exp(-gamma / 100) - 1, 1e-14));
  CHECK_THAT(model.predict(Eigen::MatrixXd::Ones(1, 1))[0],
             WithinAbs(2 * std::exp(-4 * gamma) - 1, 1e-14));
  parts.kernel = pl::Kernel::linear();
  CHECK(pl::SvrModel(parts).predict_one(Eigen::Vector3d(1, 2, 3)) == 9);
}

TEST_CASE("parts that do not fit together are refused") {
  const auto refuses = [](const auto& spoil, const char* message) {
    pl::SvmParts parts = one_vector_parts(pl::Kernel::linear());
    pl::ClassParts classes{Eigen::Vector2d(0, 1)};
    spoil(parts, classes);
    CHECK_THROWS_SAYING(pl::SvcModel(parts, classes), pl::InvalidInput, message);
  };
  const double nan = std::nan("");
  refuses([](auto& p, auto&) { p.kernel = pl::Kernel::rbf(); }, "no gamma");
  refuses([](auto& p, auto&) { p.kernel = pl::Kernel::precomputed(); }, "support_indices has 0");
  refuses([](auto& p, auto&) { p.support_indices = {-1}; }, "must ascend from 0");
  refuses([](auto& p, auto&) { p.dual_coefficients.resize(2, 1); }, "dual_coefficients is 2 x 1");
  refuses([=](auto& p, auto&) { p.support_vectors.coeffRef(0, 1) = nan; },
          "support_vectors is NaN");
  refuses([=](auto& p, auto&) { p.biases[0] = nan; }, "biases is NaN");
  refuses([](auto& p, auto&) { p.coefficients = {Eigen::Vector3d(1, 2, 3)}; }, "has 3 entries");
  refuses(
      [](auto& p, auto&) {
        p.scaling = {Eigen::Vector2d(0, 0), Eigen::Vector2d(1, 0)};
      },
      "scale is 0");
  refuses([](auto&, auto& c) { c.classes = Eigen::Vector3d(0, 1, 2); }, "biases has 1");
  refuses([](auto&, auto& c) { c.classes[1] = 0; }, "must ascend");
  refuses([](auto&, auto& c) { c.tie_order = Eigen::Vector2d(1, 1); }, "tie_order");
  refuses([](auto&, auto& c) { c.sigmoids.setZero(2, 2); }, "sigmoids is 2 x 2");
}

TEST_CASE("predict_one matches predict, and allocates nothing") {
  const pl::Kernel custom =
      pl::Kernel::custom([](const auto& u, const auto& v) { return u.dot(v); });
  const pl::Kernel kernel =
      GENERATE_COPY(pl::Kernel::linear(), pl::Kernel::rbf(), pl::Kernel::polynomial(2), custom);
  const auto [features, filled] =
      GENERATE(table<Eigen::Index, int>({{30, 90}, {40, 5}, {5000, 9}}));
  if (features > 4096 && kernel.type() == pl::Kernel::Type::custom) return;
  CAPTURE(kernel, features);
  const auto sparse = support::Random(8).sparse(60, features, filled);
  const Eigen::MatrixXd X = sparse;
  const Eigen::VectorXd y = plain::ring(60, 4).y;
  const bool standardize = features < 100;
  const auto classifier = pl::fit_svc(X, y, {.kernel = kernel, .standardize = standardize}).model;
  const auto regression = pl::fit_svr(X, y, {.kernel = kernel, .standardize = standardize}).model;

  Eigen::MatrixXd singly(60, 3);
  const support::AllocationCounter counter;
  for (Eigen::Index i = 0; i < 60; ++i) {
    singly(i, 0) = classifier.predict_one(X.row(i));
    singly(i, 1) = regression.predict_one(sparse.row(i));
    singly(i, 2) = regression.predict_one(2 * X.row(i).transpose() / 2);
  }
  const std::size_t allocations = counter.count();
  CHECK(allocations == 0);
  CHECK(singly.col(0) == classifier.predict(X));
  CHECK(support::max_abs_error(singly.col(1), regression.predict(X)) < 1e-12);
  CHECK(singly.col(2) == singly.col(1));
}

TEST_CASE("the one-row forms of f and the probabilities match the batch, and allocate nothing") {
  const auto [classes, kernel] =
      GENERATE(std::pair{2, pl::Kernel::linear()}, std::pair{4, pl::Kernel::rbf()},
               std::pair{34, pl::Kernel::linear()});
  const auto [X, y] = plain::ring(68, classes);
  const pl::SvcModel model =
      pl::fit_svc(X, y, {.kernel = kernel, .probabilities = true, .folds = 2}).model;
  Eigen::MatrixXd f(68, classes * (classes - 1) / 2);
  Eigen::MatrixXd p(68, classes);
  Eigen::MatrixXd labels(68, 2);
  const support::AllocationCounter counter;
  for (Eigen::Index i = 0; i < 68; ++i) {
    labels(i, 0) = model.decision_function_one(X.row(i), f.row(i));
    labels(i, 1) = model.predict_probabilities_one(X.row(i), p.row(i));
  }
  const std::size_t allocations = counter.count();
  CHECK(allocations == 0);
  CHECK(f == model.decision_function(X));
  CHECK(labels.col(0) == model.predict(X));
  CHECK(p == model.predict_probabilities(X).probabilities);
  CHECK(labels.col(1) == model.predict_probabilities(X).labels);
  CHECK_THROWS_SAYING(model.decision_function_one(X.row(0), f.col(0)), pl::InvalidInput,
                      "values has 68 entries");
  CHECK_THROWS_SAYING(model.predict_probabilities_one(X.row(0), p.col(0)), pl::InvalidInput,
                      "probabilities has 68 entries");
}

TEST_CASE("sparse rows out of order and with repeats act as the dense matrix in an SVM") {
  const auto [features, kernel] =
      GENERATE(std::pair{6, pl::Kernel::rbf()}, std::pair{6, pl::Kernel::linear()},
               std::pair{1500, pl::Kernel::rbf()}, std::pair{1500, pl::Kernel::linear()});
  auto [X, y] = plain::clouds(40, features, 2);
  X.array() += 5;  // Every column is shifted by its mean, so its zeros are not zero once scaled.
  for (Eigen::Index k = 0; k < X.size(); k += 7) X.data()[k] = 0;
  const HalvedEntries halves(X);
  const pl::SvcOptions options{.kernel = kernel, .standardize = true};
  const pl::SvcModel model = pl::fit_svc(X, y, options).model;
  const Eigen::MatrixXd f = model.decision_function(X);
  CHECK(model.decision_function(halves.matrix()) == f);
  CHECK(pl::fit_svc(halves.matrix(), y, options).model.decision_function(X) == f);
  CHECK(pl::certify(halves.matrix(), y, model, options).primal ==
        pl::certify(X, y, model, options).primal);

  const Eigen::SparseMatrix<double, Eigen::RowMajor> sorted = X.sparseView();
  pl::PredictionScratch scratch;
  model.predict_one(halves.matrix().row(0), scratch);
  Eigen::MatrixXd singly(40, 3);
  const support::AllocationCounter counter;
  for (Eigen::Index i = 0; i < 40; ++i) {
    model.decision_function_one(halves.matrix().row(i), singly.row(i).head(1), scratch);
    model.decision_function_one(sorted.row(i), singly.row(i).segment(1, 1));
    model.decision_function_one(X.row(i), singly.row(i).tail(1));
  }
  const std::size_t allocations = counter.count();
  CHECK(allocations == 0);
  CHECK(support::max_abs_error(singly, f.replicate(1, 3)) < 1e-12);

  pl::SvmParts parts = model.parts();
  const HalvedEntries vectors{Eigen::MatrixXd(parts.support_vectors)};
  parts.support_vectors.resizeNonZeros(vectors.matrix().nonZeros());
  std::ranges::copy(vectors.starts, parts.support_vectors.outerIndexPtr());
  std::ranges::copy(vectors.indices, parts.support_vectors.innerIndexPtr());
  std::ranges::copy(vectors.values, parts.support_vectors.valuePtr());
  const pl::SvcModel rebuilt(parts, model.class_parts());
  CHECK(rebuilt.decision_function(X) == f);
  CHECK(rebuilt.parts().support_vectors.nonZeros() == model.parts().support_vectors.nonZeros());
}

TEST_CASE("an SVM reads CSC data as it does the dense matrix") {
  const pl::Kernel kernel = GENERATE(pl::Kernel::linear(), pl::Kernel::rbf());
  const Eigen::SparseMatrix<double, Eigen::ColMajor> sparse = support::Random(4).sparse(300, 40, 5);
  const Eigen::MatrixXd X = sparse;
  const Eigen::VectorXd y = plain::ring(300, 3).y;
  const pl::SvcOptions options{.C = 0.1, .kernel = kernel, .standardize = true, .folds = 2};
  CHECK(pl::fit_svc(sparse, y, options).model.decision_function(sparse) ==
        pl::fit_svc(X, y, options).model.decision_function(X));
  CHECK(pl::cross_validate_svc(sparse, y, options).predictions ==
        pl::cross_validate_svc(X, y, options).predictions);
}

TEST_CASE("a saved one-class model has its boundary inside, whatever the rounding") {
  pl::SvmParts parts = one_vector_parts(pl::Kernel::linear());
  for (const double scale : {1e-30, 1.0, 1e30}) {
    parts.biases[0] = -scale;
    const pl::OneClassModel model(parts);  // f = 2 x_0 - scale
    for (const auto& [shortfall, label] : {std::pair{0.0, 1}, {1e-13, 1}, {1e-8, -1}}) {
      const Eigen::RowVector2d x(scale / 2 * (1 - shortfall), 0);
      CHECK(model.predict_one(x) == label);
      CHECK(model.predict(x)[0] == label);
      Eigen::VectorXd value(1);
      model.decision_function_one(x, value);
      CHECK((value[0] >= 0) == (label > 0));
      CHECK((model.decision_function(x)(0, 0) >= 0) == (label > 0));
    }
  }
}

TEST_CASE("a one-class fit leaves outside only rows at their bound, so at most a share nu") {
  const auto [rows, kernel] =
      GENERATE(std::pair{200, pl::Kernel::rbf()}, std::pair{700, pl::Kernel::rbf(1)},
               std::pair{200, pl::Kernel::linear()}, std::pair{200, pl::Kernel::polynomial(2)});
  const pl::Solver solver = GENERATE(pl::Solver::automatic, pl::Solver::textbook_smo);
  CAPTURE(rows, kernel, solver);
  const Eigen::MatrixXd X = plain::clouds(rows, 5, 1).X.array() + 2;
  const pl::OneClassOptions options{.nu = 0.1, .kernel = kernel, .solver = solver};
  const auto [model, report] = pl::fit_one_class(X, options);
  CHECK(report.status == pl::Status::converged);
  CHECK(pl::certify(X, model, options).kkt_residual <= options.tolerance);
  const Eigen::VectorXd alpha = plain::beta_by_row(model, rows);
  const Eigen::VectorXd labels = model.predict(X);
  CHECK((alpha.array() > 0 && alpha.array() < 1).any());
  CHECK((labels.array() < 0 && alpha.array() < 1).count() == 0);
  CHECK((labels.array() < 0).count() <= rows / 10);
}

TEST_CASE("a model too wide for the stack allocates only in the caller's scratch, once") {
  const auto [X, y] = plain::clouds(10, 5000, 3);
  const pl::SvcModel model = pl::fit_svc(X, y, {.C = 10, .kernel = pl::Kernel::rbf()}).model;
  pl::PredictionScratch scratch;
  CHECK(model.predict_one(X.row(0), scratch) == y[0]);
  const support::AllocationCounter counter;
  const double label = model.predict_one(X.row(1), scratch);
  const std::size_t allocations = counter.count();
  CHECK(allocations == 0);
  CHECK(label == y[1]);
}

TEST_CASE("many threads may share one SVM") {
  const plain::Sample data = plain::ring(400, 4);
  const pl::SvcModel model = pl::fit_svc(data.X, data.y, {.kernel = pl::Kernel::rbf()}).model;
  Eigen::MatrixXd labels(400, 4);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      for (Eigen::Index i = 0; i < 400; ++i) labels(i, t) = model.predict_one(data.X.row(i));
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(labels == model.predict(data.X).replicate(1, 4));
}

static_assert(std::is_reference_v<decltype(std::declval<pl::SvcModel&>().support_indices())>);
static_assert(!std::is_reference_v<decltype(std::declval<pl::SvcModel>().support_indices())>);
static_assert(!std::is_reference_v<decltype(std::declval<pl::SvcFit>().model.classes())>);
