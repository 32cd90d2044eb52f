#include <Eigen/SparseCore>
#include <limits>
#include <tuple>

#include "plumbline/core/input.hpp"
#include "plumbline/data/gram.hpp"
#include "plumbline/data/moments.hpp"
#include "plumbline/linalg/sparse/residual.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/exact.hpp"
#include "support/random.hpp"

namespace products_test {
namespace {

namespace detail = plumbline::detail;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using support::max_abs_error;

/// One matrix as CSR, as CSC, as a list of dense rows, and dense.
struct Layouts {
  explicit Layouts(const MatrixXd& X) : dense(X), csr(X.sparseView()), csc(csr), Xt(X.transpose()) {
    for (Index i = 0; i < X.rows(); ++i) rows.push_back({&Xt(0, i), nullptr, X.cols()});
    detail::SparseView listed{X.rows(), X.cols(), X.size()};
    listed.listed = rows.data();
    views = {detail::Input(csr).view(), detail::Input(csc).view(), listed,
             detail::Input(dense).view()};
  }

  MatrixXd dense;
  Eigen::SparseMatrix<double, Eigen::RowMajor> csr;
  Eigen::SparseMatrix<double> csc;
  MatrixXd Xt;
  std::vector<detail::Row> rows;
  std::vector<detail::MatrixView> views;
};

TEST_CASE("products in every layout agree with plain loops on each instruction set") {
  support::Random random(5);
  for (const auto& [m, n, per_row] : {std::tuple{301, 1, 1}, {70, 263, 40}, {19001, 23, 3}}) {
    const Layouts layouts(random.sparse(m, n, per_row));
    const MatrixXd& X = layouts.dense;
    const MatrixXd Y = random.matrix(m, 2);
    VectorXd roots = random.vector(m).cwiseAbs();
    roots[7] = 0;
    const VectorXd v = random.vector(n);
    const VectorXd scale = random.vector(n + 3);
    const VectorXd shift =
        VectorXd::NullaryExpr(n + 3, [](Index j) { return j % 9 == 1 ? 0.5 : 0; });
    MatrixXd Z(m, n + 3);
    Z << X, VectorXd::Ones(m), Y;
    Z = (Z * scale.asDiagonal()).rowwise() - shift.transpose();
    Z.col(n).setOnes();
    Z = roots.asDiagonal() * Z;
    MatrixXd expected = Z.transpose().lazyProduct(Z);
    expected(n + 2, n + 1) = 0;

    for (const detail::Isa isa : detail::supported_isas()) {
      for (const detail::MatrixView& view : layouts.views) {
        CAPTURE(m, n, isa, view.is_sparse(), view.is_csc());
        const detail::Executor executor{isa, 2};
        for (const auto add : {detail::add_gram_by_entries, detail::add_gram_by_tiles<double>}) {
          MatrixXd G = MatrixXd::Zero(n + 3, n + 3);
          add(executor,
              {view, m, true, detail::strided(Y), {scale.data(), shift.data()}, roots.data()},
              detail::strided(G));
          G(n + 2, n + 1) = 0;
          CHECK(MatrixXd((G - expected).triangularView<Eigen::Lower>()).norm() <
                1e-13 * expected.norm());
        }
        if (!view.is_sparse()) continue;
        CHECK(max_abs_error(times(executor, view, v.data()), X.lazyProduct(v)) < 1e-12);
        CHECK(max_abs_error(transposed_times(executor, view, roots.data()),
                            X.transpose().lazyProduct(roots)) < 1e-11);
      }
    }
  }
}

/// Full, well-filled, rare and empty columns. Every seventh row has weight zero.
struct Table {
  static constexpr Index rows = 701;
  static constexpr Index cols = 30;

  Table() {
    for (Index j = 0; j < cols; ++j) {
      const double filled = j % 10 == 3 ? 1 : j % 10 == 5 ? 0.5 : j == 20 ? 0 : 0.15;
      for (double& x : X.col(j)) x *= random.uniform() < filled ? 1 : 0;
    }
    weights(Eigen::seq(0, rows - 1, 7)).setZero();
  }

  /// With infinity wherever those rows have an entry.
  MatrixXd spoiled() const {
    return MatrixXd::NullaryExpr(rows, cols, [&](Index i, Index j) {
      return weights[i] == 0 && X(i, j) != 0 ? std::numeric_limits<double>::infinity() : X(i, j);
    });
  }

  support::Random random{7};
  MatrixXd X = random.matrix(rows, cols);
  VectorXd weights = random.vector(rows).cwiseAbs();
};

TEST_CASE("the sparse Gram product splits off filled columns, and ignores rows of weight zero") {
  const Table table;
  const Layouts layouts(table.spoiled());
  const VectorXd roots = table.weights.cwiseSqrt();
  const MatrixXd expected = table.X.transpose().lazyProduct(table.weights.asDiagonal() * table.X);
  for (const detail::Isa isa : detail::supported_isas()) {
    for (const detail::MatrixView& view : layouts.views) {
      CAPTURE(isa, view.is_sparse(), view.is_csc());
      const detail::Augmented Z{view, Table::rows, false, {}, {}, roots.data()};
      CHECK_THAT(detail::filled_columns(Z), Catch::Matchers::Equals<Index>({3, 5, 13, 15, 23, 25}));
      MatrixXd G = MatrixXd::Zero(Table::cols, Table::cols);
      detail::add_gram_by_entries({isa, 1}, Z, detail::strided(G));
      CHECK(MatrixXd((G - expected).triangularView<Eigen::Lower>()).norm() <
            1e-14 * expected.norm());
    }
  }
}

TEST_CASE("the sparse residual and gradient have 30 digits, by rows and by columns") {
  using support::Quad;
  if (sizeof(Quad) < 16 || Quad{1} + Quad{0x1p-110} == 1) return;
  constexpr Index n = Table::cols;
  Table table;
  const VectorXd y = table.random.vector(Table::rows);
  const VectorXd scale = detail::tabulate(n, [](Index j) { return 1 << (j % 3); });
  detail::List<detail::DoubleDouble> b(n + 1);
  for (auto& each : b) each = {table.random.normal(), 1e-18 * table.random.normal()};

  detail::List<Quad> expected(n + 1);
  VectorXd residuals(Table::rows);
  for (Index i = 0; i < Table::rows; ++i) {
    const auto entry = [&](Index j) { return Quad{j < n ? table.X(i, j) * scale[j] : 1}; };
    Quad r = y[i];
    for (Index j = 0; j <= n; ++j) r -= entry(j) * (Quad{b[j].high} + b[j].low);
    for (Index j = 0; j <= n; ++j) expected[j] += entry(j) * table.weights[i] * r;
    residuals[i] = table.weights[i] > 0 ? static_cast<double>(r) : 0;
  }

  const Layouts layouts(table.spoiled());
  for (const detail::Isa isa : detail::supported_isas()) {
    for (const detail::MatrixView& view : {layouts.views[0], layouts.views[1]}) {
      CAPTURE(isa, view.is_csc());
      detail::SparseResidual run(view);
      VectorXd sums = VectorXd::Zero(2 * n + 4);
      for (Index first = 0, count = 0; first < Table::rows; first += count) {
        count = run.load(first, std::min(first + 301, Table::rows), table.weights.data());
        std::copy_n(&y[first], count, run.y.data());
        run.add(isa, scale.data(), b.data(), sums.data());
        CHECK(VectorXd::Map(run.y.data(), count) == residuals.segment(first, count));
      }
      for (Index j = 0; j <= n; ++j) {
        const Quad error = Quad{sums[2 * j]} + sums[2 * j + 1] - expected[j];
        CHECK(std::abs(static_cast<double>(error)) < 1e-30 * 1e4);  // The terms add up to 1e4.
      }
      CHECK_THAT(sums[2 * n + 2], WithinRel(residuals.cwiseAbs2().dot(table.weights), 1e-14));
    }
  }
}

TEST_CASE("column moments keep their digits under offsets, wild units and uneven weights") {
  support::Random random(6);
  MatrixXd X = random.matrix(500, 6);
  X.col(0).array() += 1e12;
  X.col(1) *= 1e300;
  X.col(2) = 1e-300 * X.col(2).cwiseMax(1) - VectorXd::Constant(500, 1e-300);
  X.col(3).setConstant(0.1);
  X.col(4).setZero();
  X.col(5) = VectorXd::Unit(500, 3);
  VectorXd weights = random.vector(500).cwiseAbs() * GENERATE(0.1, 1e-25);
  weights[3] = 1;
  weights[9] = 0;
  X(9, 3) = std::numeric_limits<double>::infinity();

  const Layouts layouts(X);
  X(9, 3) = 0;
  using Long = Eigen::Array<long double, Eigen::Dynamic, 1>;
  const Long w = weights.cast<long double>();
  for (const detail::MatrixView& view : layouts.views) {
    const detail::ColumnMoments moments = detail::column_moments({view, weights.data()});
    for (Index j = 0; j < X.cols(); ++j) {
      const Long x = X.col(j).cast<long double>().array() - X(3, j);
      const long double offset = (w * x).sum() / w.sum();
      const auto deviation =
          static_cast<double>(std::sqrt((w * (x - offset).square()).sum() / w.sum()));
      CAPTURE(j, view.is_sparse());
      CHECK(std::abs(moments.mean[j] - X(3, j) + moments.remainder[j] -
                     static_cast<double>(offset)) <= 1e-13 * deviation);
      CHECK_THAT(moments.deviation[j], WithinRel(deviation, 1e-7));
    }
  }
}

TEST_CASE("column moments of many sparse rows are exact for a constant, on any team") {
  support::Random random(8);
  MatrixXd X = random.sparse(40'000, 6, 2);
  X.col(4).setConstant(0.1);
  const VectorXd weights = random.vector(X.rows()).cwiseAbs() / 8;
  const VectorXd means = X.transpose().lazyProduct(weights) / weights.sum();
  const Layouts layouts(X);
  for (const detail::MatrixView& view : layouts.views) {
    const detail::ColumnMoments moments = detail::column_moments({view, weights.data()}, 3);
    CHECK(max_abs_error(moments.mean, means) < 1e-14);
    CHECK(moments.largest == X.cwiseAbs().colwise().maxCoeff().transpose());
    CHECK((moments.mean[4] == 0.1 && moments.deviation[4] == 0 && moments.filled[4] == 1));
    CHECK(moments.deviation == detail::column_moments({view, weights.data()}, 1).deviation);
  }
}

}  // namespace
}  // namespace products_test
