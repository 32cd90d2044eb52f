#include <Eigen/SparseCore>
#include <limits>
#include <vector>

#include "plumbline/svm/kernel/kernel_sums.hpp"
#include "plumbline/svm/kernel/packed_points.hpp"
#include "support/allocations.hpp"
#include "svm/plain_loops.hpp"

namespace pl = plumbline;

namespace {

pl::Kernel any_built_in_kernel() {
  return GENERATE(pl::Kernel::linear(), pl::Kernel::rbf(0.05), pl::Kernel::polynomial(3, 0.1, 1),
                  pl::Kernel::sigmoid(0.02, -0.3));
}

}  // namespace

TEST_CASE("kernel values match their definition on every instruction set and layout") {
  using namespace pl::detail;
  const pl::Kernel kernel = any_built_in_kernel();
  // Narrow and wide dense points, sparse ones in a panel, ones sparse enough to be inverted, and
  // long sparse ones that go in bundles.
  const auto [features, filled] = GENERATE(
      table<Eigen::Index, int>({{3, 30}, {29, 99}, {70, 99}, {40, 5}, {200, 2}, {420, 90}}));
  const double offset = GENERATE(0.0, 1e6);
  if (offset > 0 && kernel.type() != pl::Kernel::Type::rbf) return;
  CAPTURE(kernel, features, offset);
  Eigen::MatrixXd X = support::Random(5).sparse(101, features, filled);
  X.col(1).array() += offset;
  const svm::Points points(Input(X).view(), all_indices(101), svm::PointReader(features, {}),
                           svm::Storage::by_content);
  const Eigen::MatrixXd expected = plain::kernel_matrix(kernel, X.topRows(37), X);

  for (const Isa isa : supported_isas()) {
    CAPTURE(to_string(isa));
    for (const svm::Precision precision : {svm::Precision::exact, svm::Precision::rough}) {
      const svm::PackedPoints packed(kernel, features, points.all(), precision, isa);
      const double allowed =
          (precision == svm::Precision::exact ? 1e-14 : 2e-6) * expected.cwiseAbs().maxCoeff();
      plain::RowMajor K = plain::RowMajor::Constant(37, 2 * svm::packing_granule, 1e9);
      packed.write_block(points.all().data(), 0, strided(K).block(0, 0, 37, 101));
      CHECK(support::max_abs_error(K.leftCols(101), expected) <= allowed);

      Eigen::VectorXd weights = Eigen::VectorXd::Zero(K.cols());
      weights.head(101) = support::Random(6).vector(101) / 101;
      Eigen::VectorXd sums = Eigen::VectorXd::Zero(37);
      packed.add_sums(points.all().data(), 37, weights.data(), sums.data());
      CHECK(support::max_abs_error(sums, expected * weights.head(101)) <= allowed);
    }
  }
}

TEST_CASE("a kernel value has the same bits in a bundle of rows as alone") {
  using namespace pl::detail;
  const Eigen::MatrixXd X = support::Random(5).sparse(99, 420, GENERATE(90, 400));
  const svm::Points points(Input(X).view(), all_indices(99), svm::PointReader(420, {}),
                           svm::Storage::by_content);
  REQUIRE(svm::Packing(pl::Kernel::rbf(0.01), 420, points.all()).layout == svm::Layout::panel);
  for (const Isa isa : supported_isas()) {
    const svm::PackedPoints packed(pl::Kernel::rbf(0.01), 420, points.all(), svm::Precision::exact,
                                   isa);
    plain::RowMajor K = plain::RowMajor::Zero(99, 2 * svm::packing_granule);
    packed.write_block(points.all().data(), 0, strided(K).block(0, 0, 99, 99));
    for (const Eigen::Index i : {0, 50, 95}) {
      Eigen::RowVectorXd alone = Eigen::RowVectorXd::Zero(K.cols());
      packed.write_row(points.all()[i], alone.data());
      CHECK(alone.head(99) == K.row(i).head(99));
    }
  }
}

TEST_CASE("the product that uses symmetry matches plain loops, over several batches of columns") {
  using namespace pl::detail;
  const pl::Kernel kernel = GENERATE(pl::Kernel::rbf(0.5), pl::Kernel::polynomial(2, 0.1, 1));
  Eigen::MatrixXd X = support::Random(5).matrix(1900, 2);
  X.row(7) = X.row(1800);
  Eigen::VectorXd weights = support::Random(6).vector(1900);
  for (Eigen::Index i = 0; i < 1900; i += 10) weights[i] = 0;
  const svm::Points points(Input(X).view(), all_indices(1900), svm::PointReader(2, {}),
                           svm::Storage::dense);
  const Eigen::VectorXd product = svm::KernelPass{kernel, 2, 3}.product(points.all(), weights);
  for (Eigen::Index i = 0; i < 1900; i += 37) {
    CHECK(std::abs(product[i] - plain::kernel_matrix(kernel, X.row(i), X).row(0).dot(weights)) <
          1e-11);
  }
}

TEST_CASE("the sequel of a pass runs once, when its rows have all their terms") {
  using namespace pl::detail;
  const Eigen::MatrixXd X = support::Random(5).matrix(1600, 2);
  const svm::Points points(Input(X).view(), all_indices(1600), svm::PointReader(2, {}),
                           svm::Storage::dense);
  const Eigen::VectorXd weights = GENERATE(0.0, 1.0) * support::Random(6).vector(1600);
  const pl::Kernel kernel = GENERATE(pl::Kernel::rbf(0.5), pl::Kernel::linear());
  std::vector<Eigen::VectorXd> seen;
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(1600);
  const auto look = [&] { seen.emplace_back(sums.head(70)); };
  const svm::Sequel sequel{70, look};
  const Indices rows = all_indices(200);
  svm::KernelPass{kernel, 2, 3}.add_sums(points.all(), weights, {points.all(), rows}, sums,
                                         &sequel);
  REQUIRE(seen.size() == 1);
  CHECK(seen[0] == sums.head(70));
}

TEST_CASE("every formulation converges with every definite kernel") {
  const pl::Kernel laplace =
      pl::Kernel::custom([](const auto& u, const auto& v) { return std::exp(-(u - v).norm()); });
  const pl::Kernel kernel = GENERATE_COPY(pl::Kernel::linear(), pl::Kernel::rbf(),
                                          pl::Kernel::polynomial(3, {}, 1), laplace);
  const auto solver = GENERATE(pl::Solver::automatic, pl::Solver::textbook_smo);
  CAPTURE(kernel, solver);
  const auto [X, y] = plain::wave(90);
  plain::check_svc(X, y.array().sign(), {.kernel = kernel, .solver = solver});
  plain::check_svr(X, y, {.kernel = kernel, .solver = solver});
  plain::check_svr(X, y, {.epsilon = 0, .kernel = kernel, .solver = solver});
  plain::check_one_class(X.array() + 3, {.nu = 0.2, .kernel = kernel, .solver = solver});
}

TEST_CASE("a precomputed kernel gives the model of the kernel that it holds") {
  const auto [X, y] = plain::ring(120, 3);
  const Eigen::MatrixXd fresh = plain::ring(20, 3, 9).X;
  const pl::Kernel rbf = pl::Kernel::rbf(0.4);
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(120);
  weights[7] = 0;
  Eigen::MatrixXd K = plain::kernel_matrix(rbf, X, X);
  K(7, 3) = K(3, 7) = std::numeric_limits<double>::quiet_NaN();
  const pl::SvcOptions options{.kernel = pl::Kernel::precomputed(), .tolerance = 1e-9};

  const auto direct = pl::fit_svc(X, y, weights, {.kernel = rbf, .tolerance = 1e-9});
  const auto tabled = pl::fit_svc(K, y, weights, options);
  CHECK(tabled.report.status == pl::Status::converged);
  CHECK(tabled.report.certificate.has_gap);
  CHECK(pl::certify(K, y, weights, tabled.model, options).kkt_residual <= 1e-9);
  const Eigen::MatrixXd cross = plain::kernel_matrix(rbf, fresh, X);
  CHECK(support::max_abs_error(tabled.model.decision_function(cross),
                               direct.model.decision_function(fresh)) < 1e-7);
  CHECK(tabled.model.predict_one(cross.row(4)) == direct.model.predict_one(fresh.row(4)));

  K(7, 3) = K(3, 7) = 0;
  const Eigen::SparseMatrix<double> sparse = K.sparseView();
  CHECK(pl::fit_svc(sparse, y, weights, options).model.bias(2) == tabled.model.bias(2));
  CHECK(pl::fit_svc(K.cast<float>(), y, weights, options).report.certificate.has_gap);
}

TEST_CASE("support vectors may all be rows of zeros") {
  const Eigen::MatrixXd X = Eigen::MatrixXd::Zero(4, 3);
  const auto fit = pl::fit_svc(X, Eigen::Vector4d(0, 1, 0, 1), {.kernel = pl::Kernel::rbf(1)});
  CHECK(fit.report.support_vectors == 4);
  CHECK(fit.model.parts().support_vectors.nonZeros() == 0);
}

TEST_CASE("the default gamma is one over the total variance") {
  Eigen::MatrixXd X(4, 3);
  X << 1, 0, 1e9, 1, 0, 1e9, 3, 0, 1e9, 3, 4, 1e9;  // Variances 1, 3 and 0.
  const Eigen::Vector4d y(0, 1, 0, 1);
  const auto gamma = [&](const auto& data, bool standardize) {
    const pl::SvcOptions options{.kernel = pl::Kernel::rbf(), .standardize = standardize};
    return pl::fit_svc(data, y, options).model.kernel().gamma().value_or(0);
  };
  CHECK_THAT(gamma(X, false), WithinRel(0.25, 1e-15));
  CHECK_THAT(gamma(X, true), WithinRel(0.5, 1e-15));
  CHECK(gamma(X.col(2), false) == 1);
}

TEST_CASE("the pooled gamma takes the variance of all entries together") {
  const Eigen::MatrixXd X{{1, 0}, {3, 0}, {3, 0}, {1, 8}};  // The mean is 2, and the variance 6.5.
  CHECK_THAT(pl::pooled_gamma(X), WithinRel(1 / 13.0, 1e-15));
  CHECK_THAT(pl::pooled_gamma(X.sparseView(), Eigen::Vector4d(1, 2, 0, 1)),
             WithinRel(1 / 13.0, 1e-15));
  CHECK_THAT(pl::pooled_gamma((X.array() + 1e9).matrix()), WithinRel(1 / 13.0, 1e-15));
  CHECK(pl::pooled_gamma(Eigen::MatrixXd::Constant(7, 3, 0.1)) == 1);
  CHECK_THROWS_AS(pl::pooled_gamma(X / 0), pl::InvalidInput);
}

TEST_CASE("how X is stored does not change an SVM by a bit") {
  const pl::Kernel kernel = any_built_in_kernel();
  const bool standardize = GENERATE(false, true);
  const Eigen::MatrixXf floats =
      Eigen::MatrixXd(support::Random(6).sparse(150, 30, 5)).cast<float>();
  const Eigen::MatrixXd X = floats.cast<double>();
  const Eigen::VectorXi y = (X.leftCols(15).rowwise().sum().array() > 0).cast<int>();
  const pl::SvcOptions options{.kernel = kernel, .standardize = standardize};
  const Eigen::MatrixXd expected = pl::fit_svc(X, y, options).model.decision_function(X);
  const auto check_same = [&](const auto& stored) {
    CHECK(pl::fit_svc(stored, y, options).model.decision_function(stored) == expected);
  };
  check_same(floats);
  check_same(Eigen::Matrix<double, -1, -1, Eigen::RowMajor>(X));
  check_same(Eigen::SparseMatrix<double>(X.sparseView()));
  check_same(Eigen::SparseMatrix<float, Eigen::RowMajor>(floats.sparseView()));
}

TEST_CASE("standardize equals scaling by hand, and prediction applies it") {
  const pl::Kernel kernel = any_built_in_kernel();
  auto [X, y] = plain::clouds(100, 3, 2);
  X.col(0) = 1e4 * X.col(0).array() + 1e7;
  X.col(1).tail(80).setZero();
  Eigen::MatrixXd Z = X.rowwise() - X.colwise().mean();
  Z = 10 * Z.colwise().normalized().eval();
  pl::SvcOptions options{.kernel = kernel, .tolerance = 1e-9};
  const Eigen::MatrixXd expected = pl::fit_svc(Z, y, options).model.decision_function(Z);
  options.standardize = true;
  CHECK(support::max_abs_error(pl::fit_svc(X, y, options).model.decision_function(X), expected) <
        1e-6);
}

TEST_CASE("wide sparse data stay sparse, or are refused before they become dense") {
  auto X = support::Random(7).sparse(900, 2'000'000'000, 8);
  const Eigen::VectorXd y = plain::clouds(900, 1, 0).y;
  {
    const support::AllocationCounter counter;
    const auto fit = pl::fit_svc(X, y, {.C = 10, .kernel = pl::Kernel::rbf(0.1)});
    const Eigen::VectorXd predicted = fit.model.predict(X);
    const std::size_t peak = counter.peak_bytes();
    CHECK(fit.report.status == pl::Status::converged);
    CHECK(predicted == y);
    CHECK(peak < 30'000'000);
  }
  CHECK_THROWS_SAYING(pl::fit_svc(X, y), pl::ResourceLimit, "memory_limit");
  X = support::Random(7).sparse(900, 5000, 8);
  const pl::SvcOptions fills{
      .kernel = pl::Kernel::polynomial(), .memory_limit = 2'000'000, .standardize = true};
  CHECK_THROWS_SAYING(pl::fit_svc(X, y, fills), pl::ResourceLimit, "the working copy of X");
  const pl::SvcOptions stays{
      .kernel = pl::Kernel::rbf(), .memory_limit = 2'000'000, .standardize = true};
  CHECK(pl::fit_svc(X, y, stays).report.status == pl::Status::converged);
}
