// Dense data as people have them: correlated, partly empty, mostly zero, or of few columns.
#include <Eigen/Core>
#include <limits>

#include "plumbline/least_squares.hpp"
#include "plumbline/least_squares/fit.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/exact.hpp"
#include "support/random.hpp"

namespace dense_test {
namespace {

namespace pl = plumbline;
namespace detail = pl::detail;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// f(view) for the same numbers by columns, by rows, with gaps both ways, and in float.
template <class F>
void for_each_layout(const MatrixXd& X, const F& f) {
  const RowMajor by_rows = X;
  const Eigen::MatrixXf in_float = X.cast<float>();
  const Eigen::MatrixXf float_rows = in_float.transpose();
  MatrixXd gaps = MatrixXd::Zero(2 * X.rows(), X.cols());
  for (Index i = 0; i < X.rows(); ++i) gaps.row(2 * i) = X.row(i);
  f(detail::DenseView(detail::strided(X)));
  f(detail::DenseView(detail::strided(by_rows)));
  f(detail::DenseView(detail::strided(in_float)));
  f(detail::DenseView(detail::strided(float_rows).transposed()));
  f(detail::DenseView(detail::Strided<double>{gaps.data(), X.rows(), X.cols(), 2, gaps.rows()}));
}

MatrixXd float_numbers(const MatrixXd& X) {
  const Eigen::MatrixXf rounded = X.cast<float>();
  return rounded.cast<double>();
}

TEST_CASE("correlated columns and empty ones keep their one Gram matrix in float") {
  support::Random random(81);
  MatrixXd X = random.matrix(500, 225).colwise() + 8 * random.vector(500);
  X.col(7).setZero();
  X.col(100).setConstant(0.1);
  const VectorXd y = X * random.vector(225) + random.vector(500);
  const auto [model, report] = pl::fit_least_squares(X, y, {.ridge = 0.01});
  CAPTURE(report);
  CHECK(report.route == pl::Route::float_gram);
  CHECK(report.gram_passes == 1);
  // The worst case of float proves nothing here, so the probe has.
  CHECK(report.condition * report.condition * detail::gram_rounding<float>(500, 227) > 0.5);
  const auto exact = support::exact_fit(X, y, pl::Intercept::free, 0.01);
  CHECK(support::scaled_error(X, model.coefficients(), exact.coefficients) <=
        report.error_estimate);
  CHECK(report.error_estimate <= 1e-12);
}

TEST_CASE("a dependence that float rounds away, and that the sample misses, is still found") {
  support::Random random(82);
  MatrixXd X = random.matrix(400, 220);
  const VectorXd y = random.vector(400);
  const detail::Reduction local;
  int with_a_factor = 0;
  for (Index j = 0; j < 6; ++j) {
    X.col(219) = X.col(j) + 3 * X.col(150);
    const detail::Observations rows(detail::DenseView(detail::strided(X)), detail::strided(y),
                                    nullptr, local);
    with_a_factor += detail::least_squares::factor_rows_in_float({}, rows, {}).has_value() ? 1 : 0;
    const auto report = pl::fit_least_squares(X, y).report;
    CHECK(report.route == pl::Route::double_gram);
    CHECK(report.rank == 219);
  }
  CHECK(with_a_factor > 0);
}

TEST_CASE("a corner of X decides against float before any pass") {
  support::Random random(83);
  const MatrixXd noise = random.matrix(700, 225);
  const VectorXd common = random.vector(700);
  const detail::Reduction local;
  const auto favours_float = [&](const MatrixXd& X) {
    const detail::Observations rows(detail::DenseView(detail::strided(X)), detail::strided(common),
                                    nullptr, local);
    return detail::least_squares::favours_float({}, rows, detail::sampled_frame({}, rows, {}), {});
  };
  CHECK(favours_float(noise.colwise() + 5 * common));
  CHECK_FALSE(favours_float(noise.colwise() + 300 * common));
  MatrixXd rare = noise;  // Two columns that are equal in the corner, by chance.
  rare.topLeftCorner(400, 2).setZero();
  rare.row(3).head(2).setOnes();
  CHECK(favours_float(rare));
}

TEST_CASE("dummies in a dense matrix are fitted as the sparse data that they are") {
  support::Random random(84);
  constexpr Index m = 4203;
  MatrixXd X = MatrixXd::Zero(m, 70);
  for (Index i = 0; i < m; ++i) X(i, 1 + random.index(69)) = 1;
  X.col(0) = float_numbers(random.vector(m).array() + 50);
  const VectorXd y = X * random.vector(70) + random.vector(m);
  VectorXd weights = random.vector(m).cwiseAbs();
  weights[9] = 0;
  const auto exact = support::exact_fit(X, y, pl::Intercept::free, 0.01, weights);
  X(9, 5) = not_a_number;

  const detail::Reduction local;
  for_each_layout(X, [&](const detail::DenseView& view) {
    const detail::Observations rows(view, detail::strided(y), &weights, local);
    for (const detail::Isa isa : detail::supported_isas()) {
      const auto fit = detail::least_squares::fit_rows(rows, false, {.ridge = 0.01}, isa);
      CHECK(fit.report.route == pl::Route::sparse_gram);
      CHECK(support::max_rel_error(fit.coefficients.col(0), exact.coefficients) < 1e-11);
    }
  });
  const auto fit = [&](const pl::LeastSquaresOptions& options) {
    return pl::fit_least_squares(X, y, weights, options);
  };
  CHECK(fit({.ridge = 1, .threads = 1}).model.coefficients() ==
        fit({.ridge = 1, .threads = 3}).model.coefficients());
  CHECK(fit({.ridge = 1, .memory_limit = 500'000}).report.route == pl::Route::double_gram);
  CHECK_THROWS_AS(pl::fit_least_squares(X, y), pl::InvalidInput);
  X.topRows(300) = random.matrix(300, 70);  // Rows that the sample does not see.
  CHECK(fit({.ridge = 1}).report.route == pl::Route::double_gram);
}

TEST_CASE("a few columns give the same fit in any layout, on any instruction set") {
  support::Random random(85);
  const detail::Reduction local;
  for (const auto& [m, n] :
       {std::pair<Index, Index>{7, 1}, {9, 2}, {20, 3}, {22, 4}, {301, 3}, {523, 13}}) {
    const bool is_small = m < 256;
    MatrixXd X = float_numbers(random.matrix(m, n).array() + 2);
    const VectorXd y = X * random.vector(n) + random.vector(m);
    VectorXd weights = VectorXd::Ones(m);
    for (const bool is_weighted : {false, true}) {
      if (is_weighted) weights = random.vector(m).array().exp();
      if (is_weighted) weights[2] = 0;
      const auto exact = support::exact_fit(X, y, pl::Intercept::free, 0.5, weights);
      if (is_weighted) X(2, 0) = not_a_number;
      for_each_layout(X, [&](const detail::DenseView& view) {
        const detail::Observations rows(view, detail::strided(y), is_weighted ? &weights : nullptr,
                                        local);
        for (const detail::Isa isa : detail::supported_isas()) {
          const auto fit = detail::least_squares::fit_rows(rows, false, {.ridge = 0.5}, isa);
          CAPTURE(fit.report, is_weighted, to_string(isa));
          CHECK(fit.report.route == (is_small ? pl::Route::small : pl::Route::double_gram));
          CHECK(fit.report.iterations <= 2);  // Refinement would mend a slightly wrong X'X.
          CHECK(support::max_rel_error(fit.coefficients.col(0), exact.coefficients) < 3e-16);
        }
      });
    }
  }
}

TEST_CASE("each way of summing a pass keeps within its loss, whatever the weights") {
  support::Random random(86);
  constexpr Index m = 256;
  constexpr Index n = 7;
  const VectorXd weights = (8 * random.vector(m).array() - 30).exp().min(1.0);
  const MatrixXd X = random.matrix(m, n).array().colwise() / weights.array().sqrt();
  const VectorXd slopes = random.vector(n);
  const VectorXd y = X * slopes / 4 + random.vector(m);
  const VectorXd scale = VectorXd::Constant(n, 0.25);
  const VectorXd lengths = (weights.transpose() * X.cwiseAbs2()).cwiseSqrt() / 4;
  detail::List<detail::DoubleDouble> b(n + 1, {0.3, 1e-18});
  for (Index j = 0; j < n; ++j) b[j].high = slopes[j];

  using support::Quad;
  detail::List<Quad> gradient(n, 0);
  for (Index i = 0; i < m; ++i) {
    Quad r = Quad(y[i]) - b[n].high - b[n].low;
    for (Index j = 0; j < n; ++j) r -= (Quad(b[j].high) + b[j].low) * X(i, j) / 4;
    for (Index j = 0; j < n; ++j) gradient[j] += r * weights[i] * X(i, j) / 4;
  }
  const double fitted = 2 * slopes.cwiseAbs().dot(lengths);
  using detail::Summing;
  for (const detail::Isa isa : detail::supported_isas()) {
    for (const Summing summing : {Summing::plain, Summing::anchored, Summing::exact}) {
      detail::Buffer<double> memory;
      const auto sums = detail::LaneSums::zeros(detail::lanes_of<double>(isa), n + 2, memory);
      VectorXd r(m);
      detail::add_normal_residual(
          isa, {X.data(), m, n, sums.lanes, m},
          {scale.data(), b.data(), summing, lengths.data(), weights.data(), y.data(), 1, r.data()},
          sums);
      const double noise = 4 * detail::epsilon * detail::epsilon * detail::loss_of(summing, m, n);
      for (Index j = 0; j < n; ++j) {
        const auto error =
            static_cast<double>(gradient[j] - sums.total(j).high - sums.total(j).low);
        CHECK(std::abs(error) <= noise * fitted * lengths[j]);
      }
    }
  }
}

}  // namespace
}  // namespace dense_test
