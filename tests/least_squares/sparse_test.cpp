#include <Eigen/SparseCore>
#include <cmath>
#include <vector>

#include "plumbline/plumbline.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/paths.hpp"
#include "support/random.hpp"

namespace sparse_test {
namespace {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::VectorXd;
using Csr = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Csc = Eigen::SparseMatrix<double>;
using Entries = std::vector<Eigen::Triplet<double, Index>>;

Csr matrix_of(Index rows, Index cols, const Entries& entries) {
  Csr X(rows, cols);
  X.setFromTriplets(entries.begin(), entries.end());
  return X;
}

TEST_CASE("a sparse column that is twice another gets the least norm, by either method",
          "[large]") {
  support::Random random(61);
  Csc X = random.sparse(60'000, 2000, 5);
  X.col(29) = Csc(2 * X.col(1));
  VectorXd b = random.vector(2000);
  b[29] = 2 * b[1];
  const VectorXd y = X * b;
  for (const auto method : {pl::Method::automatic, pl::Method::iterative}) {
    const auto [model, report] = pl::fit_least_squares(X, y, {.method = method});
    CAPTURE(report);
    CHECK(report.route ==
          (method == pl::Method::automatic ? pl::Route::sparse_gram : pl::Route::matrix_free));
    CHECK(report.rank == (method == pl::Method::automatic ? 1999 : -1));
    CHECK(report.status == pl::Status::converged);
    CHECK(report.warnings.contains("rank_deficient"));
    CHECK(support::max_abs_error(model.coefficients(), b) < 1e-10);
  }
}

TEST_CASE("a timestamp beside every level of a factor gets its slope, with no intercept",
          "[large]") {
  constexpr Index rows = 60'000;
  constexpr Index levels = 2000;
  support::Random random(62);
  Entries entries;
  VectorXd t(rows);
  const VectorXd y = random.vector(rows);
  for (Index i = 0; i < rows; ++i) {
    t[i] = std::round(random.uniform(0, 100));
    entries.emplace_back(i, 0, 1.7e9 + t[i]);
    entries.emplace_back(i, 1 + i % levels, 1);
  }
  const Csr X = matrix_of(rows, levels + 1, entries);
  auto within = t.reshaped(levels, rows / levels);  // The dummies absorb each level's mean.
  within.colwise() -= VectorXd(within.rowwise().mean());
  const double slope = t.dot(y) / t.dot(t);

  const auto [model, report] = pl::fit_least_squares(X, y, {.intercept = pl::Intercept::none});
  CAPTURE(report);
  CHECK(report.route == pl::Route::sparse_gram);
  CHECK(report.rank == levels + 1);
  CHECK(report.status == pl::Status::converged);
  CHECK_THAT(model.coefficients()[0], WithinRel(slope, 1e-11));

  const auto iterated = pl::fit_least_squares(
      X, y, {.intercept = pl::Intercept::none, .method = pl::Method::iterative});
  CAPTURE(iterated.report);
  CHECK(std::abs(iterated.model.coefficients()[0] / slope - 1) <=
        iterated.report.error_estimate + 1e-11);
}

TEST_CASE("a thousand counties of three towns each are found dependent at once", "[large]") {
  constexpr Index towns = 3000;
  support::Random random(66);
  const VectorXd effects = random.vector(towns);
  Entries entries;
  VectorXd y(10 * towns);
  for (Index i = 0; i < y.size(); ++i) {
    entries.emplace_back(i, i % towns, 1);
    entries.emplace_back(i, towns + i % towns / 3, 1);
    y[i] = effects[i % towns];
  }
  VectorXd expected(towns + towns / 3);  // The least norm gives a county the sum of its towns.
  for (Index county = 0; county < towns / 3; ++county) {
    expected[towns + county] = effects.segment(3 * county, 3).sum() / 4;
    expected.segment(3 * county, 3) =
        effects.segment(3 * county, 3).array() - expected[towns + county];
  }
  const auto [model, report] = pl::fit_least_squares(matrix_of(y.size(), expected.size(), entries),
                                                     y, {.intercept = pl::Intercept::none});
  CAPTURE(report);
  CHECK(report.rank == towns);
  CHECK(report.status == pl::Status::converged);
  CHECK(support::max_abs_error(model.coefficients(), expected) < 1e-12);
}

TEST_CASE("a weak direction that no pivot shows is resolved without a dense pass") {
  support::Random random(67);
  Csc X = random.sparse(3000, 300, 3);
  X.col(100) = Csc(X.col(1) + X.col(2) + 1e-4 * X.col(200) + 1e-7 * X.col(100));
  const VectorXd b = random.vector(300);
  const auto [model, report] = pl::fit_least_squares(X, X * b);
  CAPTURE(report);
  CHECK(report.route == pl::Route::sparse_gram);
  CHECK(report.gram_passes == 1);
  CHECK(report.condition > 1e7);
  CHECK(report.rank == 300);
  CHECK(report.status == pl::Status::converged);
  CHECK(support::max_abs_error(model.coefficients(), b) < 1e-7);  // The rounding of y, magnified.
}

TEST_CASE("iterating sees every pair of equal columns") {
  support::Random random(63);
  const Eigen::MatrixXd independent = random.matrix(30, 12);
  const VectorXd y = random.vector(30);
  for (Index j = 0; j < 12; ++j) {
    for (Index k = 0; k < j; ++k) {
      Eigen::MatrixXd X = independent;
      X.col(j) = X.col(k);
      const auto [model, report] = pl::fit_least_squares(X, y, {.method = pl::Method::iterative});
      CHECK(report.rank == -1);
      CHECK_THAT(model.coefficients()[j], WithinAbs(model.coefficients()[k], 1e-12));
    }
  }
}

TEST_CASE("a sparse matrix with no entries is a matrix of zeros") {
  const Index cols = GENERATE(3, 40, 300);
  const VectorXd y = VectorXd::LinSpaced(10, 0, 1);
  const auto check = [&](const auto& X) {
    for (const auto method : {pl::Method::automatic, pl::Method::iterative}) {
      const auto [model, report] = pl::fit_least_squares(X, y, {.method = method});
      CHECK(report.rank == 0);
      CHECK(support::max_abs_error(model.predict(X), VectorXd::Constant(10, 0.5)) < 1e-15);
    }
    CHECK(pl::gram(X).isZero(0));
    CHECK(pl::diagnose(X).rank == 0);
    CHECK_THAT(pl::infer(X, y).estimates[cols], WithinRel(0.5, 1e-15));
    CHECK(pl::fit_svr(X, y).report.status == pl::Status::converged);
    pl::NormalEquations<> sums(cols);
    sums.add(X, y);
    CHECK_THAT(sums.solve().model.intercept(), WithinRel(0.5, 1e-15));
  };
  check(Csr(10, cols));
  check(Csc(10, cols));
}

TEST_CASE("a sparse fit and its predictions copy neither CSR nor CSC") {
  const Csr by_rows = support::Random(64).sparse(60'000, 100, 12);
  const VectorXd y = by_rows * VectorXd::Ones(100);
  const auto check = [&](const auto& X) {
    const support::AllocationCounter counter;
    const auto fit = pl::fit_least_squares(X, y, {.threads = 1});
    const VectorXd predictions = fit.model.predict(X);
    const std::size_t peak = counter.peak_bytes();
    CHECK(peak < 2 * static_cast<std::size_t>(X.nonZeros()));  // A copy takes 12 bytes an entry.
    CHECK(support::max_abs_error(predictions, y) < 1e-12);
  };
  check(by_rows);
  check(Csc(by_rows));
}

TEST_CASE("ten times the rows of a sparse fit take no more memory") {
  constexpr Index cols = 200;
  const Csr many = support::Random(68).sparse(200'000, cols, 4);
  const Csr few = many.topRows(20'000);
  const auto peak_of = [](const auto& X) {
    const VectorXd y = X * VectorXd::Ones(cols);
    const support::AllocationCounter counter;
    const pl::LeastSquaresReport report =
        pl::fit_least_squares(X, y, {.ridge = 0.01, .threads = 1}).report;
    const auto peak = static_cast<double>(counter.peak_bytes());
    CHECK(report.route == pl::Route::sparse_gram);
    CHECK(report.status == pl::Status::converged);
    return peak;
  };
  // The sums, a slab's share of them and the factor; and for CSC, a block of rows.
  constexpr double gram = 8.0 * cols * cols;
  CHECK(peak_of(few) < 3 * gram);
  CHECK(peak_of(many) < 3 * gram);
  CHECK(peak_of(Csc(few)) < 3 * gram + 1e6);
  CHECK(peak_of(Csc(many)) < 3 * gram + 1e6);
}

TEST_CASE("very wide sparse data stay sparse, within the memory limit") {
  support::Random random(65);
  const Csr X = random.sparse(300, 1'000'000, 5);
  const VectorXd y = random.vector(300);
  const support::AllocationCounter counter;
  CHECK_THROWS_SAYING(pl::fit_least_squares(X, y, {.memory_limit = 10'000'000}), pl::ResourceLimit,
                      "memory_limit");
  const std::size_t to_refuse = counter.peak_bytes();
  const auto [model, report] = pl::fit_least_squares(X, y, {.memory_limit = 30'000'000});
  const std::size_t peak = counter.peak_bytes();
  CAPTURE(report);
  CHECK(to_refuse < 1'000'000);
  CHECK(peak < 30'000'000);
  CHECK(report.rank == 299);
  CHECK(report.features == 1'000'000);
  CHECK(report.status == pl::Status::converged);
  CHECK(support::max_abs_error(model.predict(X), y) < 1e-12);
}

}  // namespace
}  // namespace sparse_test
