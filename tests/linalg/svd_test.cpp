#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "plumbline/linalg/factor/jacobi.hpp"
#include "plumbline/linalg/factor/singular_values.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace pl = plumbline;

namespace svd_test {

/// For an A that is no taller than it is wide.
inline double spectral_norm(const Eigen::MatrixXd& A, pl::detail::Isa isa) {
  Eigen::MatrixXd square = Eigen::MatrixXd::Zero(A.cols(), A.cols());
  square.topRows(A.rows()) = A;
  const auto apply = [&](double* v, bool transposed) {
    Eigen::Map<Eigen::VectorXd> x(v, A.cols());
    x = transposed ? Eigen::VectorXd(square.transpose() * x) : Eigen::VectorXd(square * x);
  };
  return pl::detail::spectral_norm(A.cols(), apply, isa);
}

}  // namespace svd_test

TEST_CASE("both SVD routines recover a planted spectrum") {
  const auto shape = GENERATE(
      values<std::pair<pl::Index, pl::Index>>({{1, 1}, {1, 4}, {2, 2}, {7, 19}, {150, 151}}));
  const auto [rows, cols] = shape;
  const Eigen::MatrixXd A = support::Random(5).conditioned(rows, cols, 1e9);
  Eigen::VectorXd planted(rows);
  for (pl::Index k = 0; k < rows; ++k) {
    planted[k] =
        std::pow(1e9, -static_cast<double>(k) / std::max(1.0, static_cast<double>(rows - 1)));
  }
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(rows, rows);

  for (const auto isa : pl::detail::supported_isas()) {
    CAPTURE(rows, cols, to_string(isa));
    CHECK(support::max_abs_error(pl::detail::singular_values(A, {isa}), planted) < 5e-15);
    CHECK_THAT(svd_test::spectral_norm(A, isa), WithinRel(1, 1e-13));
    const auto [U, values, V] = pl::detail::svd(A, {isa});
    CHECK(support::max_abs_error(values, planted) < 2e-14);
    CHECK(support::max_abs_error(U * values.asDiagonal() * V.transpose(), A) < 1e-14);
    CHECK(support::max_abs_error(U.transpose() * U, identity) < 5e-14);
    CHECK(support::max_abs_error(V.transpose() * V, identity) < 5e-14);
  }
}

TEST_CASE("the two-stage reduction keeps A A', at every edge of its blocks") {
  const auto shape = GENERATE(values<std::pair<pl::Index, pl::Index>>(
      {{1, 1}, {5, 1}, {3, 2}, {16, 16}, {17, 17}, {40, 18}, {33, 33}, {67, 50}, {250, 35}}));
  const auto [rows, cols] = shape;
  const Eigen::MatrixXd A = support::Random(8).matrix(rows, cols);
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(rows, rows);
  for (const auto isa : pl::detail::supported_isas()) {
    CAPTURE(rows, cols, to_string(isa));
    pl::DenseMatrix U = identity;
    const Eigen::VectorXd chain = pl::detail::bidiagonalize({isa}, pl::detail::strided(A), &U);
    Eigen::MatrixXd B = Eigen::MatrixXd::Zero(rows, cols);
    for (pl::Index k = 0; k < chain.size(); ++k) B(k / 2, (k + 1) / 2) = chain[k];
    const Eigen::MatrixXd UB = U * B;
    CHECK(support::max_abs_error(U.transpose() * U, identity) < 1e-14);
    const auto squares = [&](const Eigen::VectorXd& of) -> Eigen::VectorXd {
      return pl::detail::bidiagonal_values(of, A.cols(), {isa}).cwiseAbs2() / A.squaredNorm();
    };
    CHECK(support::max_abs_error(squares(pl::detail::bidiagonalize_gram({isa}, A.transpose() * A)),
                                 squares(chain)) < 2e-15);
    CHECK(support::max_abs_error(UB * UB.transpose(), A * A.transpose()) <
          1e-14 * pl::detail::to_double(cols));
  }
}

TEST_CASE("the wider band of a large matrix gives its known singular values", "[large]") {
  // The inverse of the first differences, whose values are 2 sin((2k + 1) pi / (4n + 2)).
  constexpr pl::Index n = 790;
  const Eigen::MatrixXd A = Eigen::MatrixXd::Ones(n, n).triangularView<Eigen::Lower>();
  const Eigen::VectorXd exact = pl::detail::tabulate(n, [](pl::Index k) {
    return 0.5 / std::sin(pl::detail::to_double(2 * k + 1) * std::numbers::pi / (4 * n + 2));
  });
  CHECK(support::max_abs_error(pl::detail::singular_values(A, {}), exact) < 5e-15 * exact[0]);
  const Eigen::MatrixXd G = Eigen::MatrixXd::NullaryExpr(
      n, n, [](pl::Index i, pl::Index j) { return pl::detail::to_double(std::min(i, j) + 1); });
  const Eigen::VectorXd chain = pl::detail::bidiagonalize_gram({}, G);
  CHECK(support::max_abs_error(pl::detail::bidiagonal_values(chain, n, {}), exact) <
        n * pl::detail::epsilon * exact[0]);
}

TEST_CASE("small singular values keep their digits when columns differ by 1e300") {
  // Far enough apart in scale, the singular values are the diagonal of the QR factor, columns
  // sorted: here those of a known triangle.
  support::Random random(6);
  Eigen::MatrixXd R = random.matrix(7, 7).triangularView<Eigen::Upper>();
  R.diagonal().setOnes();
  Eigen::VectorXd units(7);
  for (int j = 0; j < 7; ++j) units[j] = std::pow(10.0, 150 - 50 * j);
  Eigen::MatrixXd A = random.orthonormal(7, 7) * R * units.asDiagonal();
  A.col(0).swap(A.col(5));
  A.col(2).swap(A.col(6));
  CHECK(support::max_rel_error(pl::detail::svd(A, {}).values, units) < 1e-13);
  CHECK_THAT(svd_test::spectral_norm(A, pl::detail::default_isa()), WithinRel(1e150, 1e-13));
}

TEST_CASE("singular values of zero, diagonal and rank-one matrices") {
  const auto values = [](const Eigen::MatrixXd& A) { return pl::detail::singular_values(A, {}); };
  CHECK(values(Eigen::MatrixXd::Zero(3, 2)) == Eigen::Vector2d::Zero());
  CHECK(support::max_abs_error(values(Eigen::Vector3d(1, -2, 1).asDiagonal()),
                               Eigen::Vector3d(2, 1, 1)) < 1e-15);
  CHECK(support::max_abs_error(values(Eigen::MatrixXd::Ones(3, 12)), Eigen::Vector3d(6, 0, 0)) <
        5e-15);
  CHECK_THAT(svd_test::spectral_norm(Eigen::MatrixXd::Identity(5, 5), pl::detail::default_isa()),
             WithinRel(1, 1e-15));
}

TEST_CASE("the SVD has the same bits on any number of threads") {
  const Eigen::MatrixXd A = support::Random(7).matrix(400, 400);
  const auto isa = pl::detail::default_isa();
  const Eigen::VectorXd values = pl::detail::singular_values(A, {isa, 1});
  CHECK(values == pl::detail::singular_values(A, {isa, 3}));
  CHECK_THAT(svd_test::spectral_norm(A, isa), WithinRel(values[0], 1e-12));
  const Eigen::MatrixXd G = A + A.transpose() + 100 * Eigen::MatrixXd::Identity(400, 400);
  CHECK(pl::detail::bidiagonalize_gram({isa, 1}, G) == pl::detail::bidiagonalize_gram({isa, 3}, G));
  const auto one = pl::detail::svd(A, {isa, 1});
  CHECK(support::max_abs_error(one.V, pl::detail::svd(A, {isa, 3}).V) == 0);
  CHECK(support::max_rel_error(one.values, values) < 1e-11);
}
