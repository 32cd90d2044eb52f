#include "plumbline/least_squares.hpp"

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <limits>
#include <sstream>
#include <type_traits>

#include "plumbline/io/libsvm.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/exact.hpp"
#include "support/paths.hpp"
#include "support/random.hpp"

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using support::exact_fit;
using support::max_abs_error;
using support::max_rel_error;
using support::scaled_error;

TEST_CASE("every method, intercept, ridge and weighting solves its stated problem") {
  const auto method =
      GENERATE(pl::Method::cholesky, pl::Method::pseudo_inverse, pl::Method::iterative);
  const auto intercept =
      GENERATE(pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized);
  const double ridge = GENERATE(0.0, 3.5);
  support::Random random(21);
  const MatrixXd clean = (random.matrix(90, 11).array() + 2).cwiseMax(1.5) - 1.5;
  const VectorXd y = random.vector(90).array() + 5;
  VectorXd weights = 1e-3 * random.vector(90).cwiseAbs();
  weights[0] = weights[89] = 0;
  MatrixXd X = clean;
  X.row(0).setConstant(std::numeric_limits<double>::quiet_NaN());
  X.row(88) = clean.row(88);
  X(89, 3) = std::numeric_limits<double>::infinity();

  const auto exact = exact_fit(clean, y, intercept, ridge, weights);
  const pl::LeastSquaresOptions options{
      .ridge = ridge, .intercept = intercept, .method = method, .accuracy = 0};
  Eigen::SparseMatrix<double> sparse = clean.sparseView();
  sparse.coeffRef(0, 2) = X(0, 2);
  for (const auto& [model, report] : {pl::fit_least_squares(X, y, weights, options),
                                      pl::fit_least_squares(sparse, y, weights, options)}) {
    CAPTURE(intercept, ridge, report);
    CHECK(max_rel_error(model.coefficients(), exact.coefficients) < 1e-13);
    CHECK_THAT(model.intercept(), WithinRel(exact.intercept, 1e-14));
    CHECK(report.method == method);
    CHECK(report.status == pl::Status::converged);
    CHECK(report.rank == 11);
  }
}

TEST_CASE("storage order, scalar type, blocks and expressions all give the same bits") {
  support::Random random(22);
  const MatrixXd X = (50 * random.matrix(2500, 13)).array().round();
  const VectorXd y = (50 * random.vector(2500)).array().round();
  const VectorXd expected = pl::fit_least_squares(X, y).model.coefficients();
  CHECK(scaled_error(X, expected, exact_fit(X, y).coefficients) < 1e-12);

  const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows = X;
  const Eigen::MatrixXf single = X.cast<float>();
  const Eigen::MatrixXi whole = X.cast<int>();
  MatrixXd larger = MatrixXd::Zero(2510, 20);
  larger.block(3, 2, 2500, 13) = X;
  CHECK(pl::fit_least_squares(by_rows, y).model.coefficients() == expected);
  CHECK(pl::fit_least_squares(single, y.cast<float>().eval()).model.coefficients() == expected);
  CHECK(pl::fit_least_squares(whole, y.cast<int>()).model.coefficients() == expected);
  CHECK(pl::fit_least_squares(larger.block(3, 2, 2500, 13), y, {}).model.coefficients() ==
        expected);
  CHECK(pl::fit_least_squares(X.array() + 0, y.array()).model.coefficients() == expected);
  const auto slice = larger(Eigen::seqN(3, 2500, 1), Eigen::seqN(2, 13, 1));
  CHECK(pl::fit_least_squares(slice, y).model.coefficients() == expected);
  CHECK(pl::gram(slice.array()) == pl::gram(X));
  CHECK_THROWS_SAYING(pl::fit_least_squares(X, y.transpose()), pl::InvalidInput, "transpose it");
}

TEST_CASE("a prediction that overflows is refused") {
  const MatrixXd X{{1e200, 1e200}};
  const pl::LinearModel one(VectorXd{{1e200, -1e200}});
  const pl::MultiLinearModel two(MatrixXd{{1, 1e200}, {1, -1e200}}, VectorXd::Zero(2));
  CHECK_THROWS_SAYING(one.predict(X), pl::InvalidInput, "overflows");
  CHECK_THROWS_SAYING(one.predict_one(X), pl::InvalidInput, "overflows");
  CHECK_THROWS_SAYING(two.predict(X), pl::InvalidInput, "overflows");
  CHECK_THROWS_SAYING(two.predict_one(X), pl::InvalidInput, "overflows");
}

TEST_CASE("a fit has the same bits for any number of threads") {
  const auto method =
      GENERATE(pl::Method::automatic, pl::Method::pseudo_inverse, pl::Method::iterative);
  const Index n = GENERATE(20, 300);
  const MatrixXd X = support::Random(23).matrix(3000, n);
  const VectorXd y = support::Random(24).vector(3000);
  const auto alone = pl::fit_least_squares(X, y, {.method = method, .threads = 1});
  for (const int threads : {2, 5}) {
    const auto team = pl::fit_least_squares(X, y, {.method = method, .threads = threads});
    CHECK(team.model.coefficients() == alone.model.coefficients());
    CHECK(team.report.error_estimate == alone.report.error_estimate);
  }
}

TEST_CASE("several outputs are fitted as if one at a time, and predict together") {
  const auto method = GENERATE(pl::Method::automatic, pl::Method::iterative);
  const Index outputs = GENERATE(1, 6, 700);
  support::Random random(25);
  const MatrixXd X = random.matrix(40, 7).array() + 3;
  const MatrixXd Y = random.matrix(40, outputs);
  const auto [model, report] = pl::fit_least_squares(X, Y, {.ridge = 0.1, .method = method});
  static_assert(std::is_same_v<decltype(model), const pl::MultiLinearModel>);
  const MatrixXd predictions = model.predict(X);
  for (const Index k : {Index{0}, outputs / 2, outputs - 1}) {
    const auto exact = exact_fit(X, Y.col(k), pl::Intercept::free, 0.1);
    CHECK(max_abs_error(model.coefficients().col(k), exact.coefficients) < 1e-12);
    CHECK(max_abs_error(predictions.col(k), (X * exact.coefficients).array() + exact.intercept) <
          1e-12);
  }
  CHECK(max_abs_error(model.predict_one(X.row(5)), predictions.row(5).transpose()) < 1e-14);
  CHECK(max_abs_error(model.predict(X.sparseView()), predictions) < 1e-14);
}

TEST_CASE("California's house prices agree with an independent solve") {
  const auto path = support::data_path("svm/cadata");
  if (!path) SKIP("no benchmark data");
  const auto [X, y] = pl::read_libsvm(*path);
  const auto fit = pl::fit_least_squares(X, y);
  const auto exact = exact_fit(X, y);
  CHECK(max_rel_error(fit.model.coefficients(), exact.coefficients) < 1e-10);
  CHECK_THAT(fit.model.intercept(), WithinRel(exact.intercept, 1e-10));
}

TEST_CASE("the report's conditions are near the true ones, and it prints what was done") {
  // Orthonormal centred columns u and v, turned to meet at a known angle, with a known length.
  support::Random random(26);
  MatrixXd U = random.matrix(100, 2);
  U.rowwise() -= U.colwise().mean();
  U.col(0).normalize();
  U.col(1) = (U.col(1) - U.col(1).dot(U.col(0)) * U.col(0)).normalized();
  U.col(1) = (U.col(0) + 1e-3 * U.col(1)).normalized();
  const auto [model, report] = pl::fit_least_squares(U, random.vector(100));
  CHECK_THAT(report.condition, WithinRel(2000.0, 0.05));
  CHECK_THAT(report.gram_condition, WithinRel(100 / 5e-7, 0.05));
  CHECK_THAT(report.warnings.at(0), ContainsSubstring("not through units alone"));
  std::ostringstream out;
  out << report;
  for (const char* word : {"cholesky", "2 of 2", "condition", "factor", "memory", "warning"}) {
    CHECK_THAT(out.str(), ContainsSubstring(word));
  }
}

TEST_CASE("a tall fit copies nothing, and its report knows its memory") {
  if (!support::AllocationCounter::available) SKIP("allocations cannot be counted here");
  const Index n = GENERATE(30, 400);
  const MatrixXd X = support::Random(27).matrix(2'400'000 / n, n);
  const VectorXd y = X.rowwise().sum();
  const support::AllocationCounter counter;
  const auto fit = pl::fit_least_squares(X, y, {.threads = 1});
  const auto peak = static_cast<double>(counter.peak_bytes());
  CHECK(peak < 0.5 * sizeof(double) * static_cast<double>(X.size()));
  CHECK_THAT(static_cast<double>(fit.report.memory_bytes), WithinRel(peak, 0.5));
}

TEST_CASE("gram is X'WX, symmetric, for dense and sparse input") {
  support::Random random(28);
  const auto sparse = random.sparse(300, 37, 5);
  const MatrixXd X = sparse;
  const VectorXd weights = random.vector(300).cwiseAbs();
  const MatrixXd G = pl::gram(X);
  CHECK(G == G.transpose());
  CHECK(max_abs_error(G, X.transpose().lazyProduct(X)) < 1e-12);
  const MatrixXd weighted = X.transpose().lazyProduct(weights.asDiagonal() * X);
  CHECK(max_abs_error(pl::gram(X, weights), weighted) < 1e-12);
  CHECK(max_abs_error(pl::gram(sparse, weights), weighted) < 1e-12);
  CHECK_THROWS_SAYING(pl::gram(1e200 * X), pl::InvalidInput, "overflows");
  CHECK_THROWS_SAYING(pl::gram(X, {.memory_limit = 100}), pl::ResourceLimit, "memory_limit");
}

TEST_CASE("bad input to a least-squares fit is refused with its place and cause") {
  const auto method = GENERATE(pl::Method::automatic, pl::Method::iterative);
  const Index n = GENERATE(4, 300);
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const MatrixXd X = support::Random(29).matrix(100, n);
  const VectorXd y = VectorXd::LinSpaced(100, 0, 1);
  const auto refuses = [&](const MatrixXd& A, const VectorXd& b, const VectorXd& w,
                           pl::LeastSquaresOptions options, const char* message) {
    options.method = method;
    CHECK_THROWS_SAYING(pl::fit_least_squares(A, b, w, options), pl::InvalidInput, message);
  };
  const auto with = [](MatrixXd values, Index i, Index j, double value) {
    values(i, j) = value;
    return values;
  };
  const VectorXd ones = VectorXd::Ones(100);
  refuses(with(X, 71, 2, nan), y, ones, {}, "NaN at row 71, column 2");
  refuses(with(X, 22, 0, -std::numeric_limits<double>::infinity()), y, ones, {},
          "X is -inf at row 22, column 0");
  refuses(X, with(y, 9, 0, nan), ones, {}, "NaN at row 9");
  refuses(X, y.head(99), ones, {}, "y has 99 rows but X has 100");
  refuses(X.topRows(0), y.head(0), ones.head(0), {}, "X has no rows");
  refuses(X.leftCols(0), y, ones, {}, "X has no columns");
  refuses(X, y, with(ones, 3, 0, -1), {}, "weights is -1 at row 3");
  refuses(X, y, 0 * ones, {}, "weights are all 0");
  refuses(X, y, ones.head(5), {}, "weights has 5 rows");
  refuses(X, y, ones, {.ridge = -1}, "ridge is -1");
  refuses(X, y, ones, {.accuracy = nan}, "accuracy is");
  refuses(X, y, ones, {.threads = -2}, "threads is -2");
  refuses(1e-200 * X, 1e200 * y, ones, {}, "overflow");
  refuses(1e200 * X, 1e-200 * y, ones, {}, "underflow");
}
