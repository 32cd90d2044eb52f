#include "plumbline/diagnostics.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/nist.hpp"
#include "support/random.hpp"

namespace pl = plumbline;

namespace {

using NameSet = std::set<std::string>;

std::set<NameSet> dependent_groups(const pl::Diagnostics& d) {
  std::set<NameSet> groups;
  for (const auto j : d.constant_columns) groups.insert({pl::detail::name_of(d.names, j), "1"});
  for (const auto& dependency : d.dependencies) {
    NameSet group{pl::detail::name_of(d.names, dependency.column)};
    for (const auto j : dependency.others) group.insert(pl::detail::name_of(d.names, j));
    if (dependency.constant != 0) group.insert("1");
    groups.insert(group);
  }
  return groups;
}

/// The largest error of any dependency on any row, relative to its column.
double worst_dependency(const Eigen::MatrixXd& X, const pl::Diagnostics& d) {
  double worst = 0;
  for (const auto& [column, others, multipliers, constant] : d.dependencies) {
    Eigen::VectorXd rest = X.col(column).array() - constant;
    for (std::size_t k = 0; k < others.size(); ++k) rest -= multipliers[k] * X.col(others[k]);
    worst = std::max(worst, rest.cwiseAbs().maxCoeff() / X.col(column).cwiseAbs().maxCoeff());
  }
  return worst;
}

Eigen::MatrixXd macro_columns() {
  return support::read_sample("us_macro.csv")
      .select({"realdpi", "tbilrate", "unemp"})
      .values.topRows(60);
}

}  // namespace

TEST_CASE("diagnose agrees with statsmodels and with 80-digit arithmetic") {
  const auto d = pl::diagnose(macro_columns());
  CHECK(support::max_rel_error(d.variance_inflation,
                               support::json_vector("statsmodels.json", "/variance_inflation")) <
        1e-11);
  CHECK(support::max_rel_error(
            d.singular_values,
            Eigen::Vector3d(1.4695142074527883, 0.8307832219923096, 0.3877205593600634)) < 1e-13);
  CHECK_THAT(d.gram_condition, WithinRel(683651745.2229141, 1e-12));
  CHECK_THAT(d.correlations(1, 0), WithinRel(0.7694573100961333, 1e-13));
  CHECK(d.only_units);
  CHECK(d.warnings.empty());
  CHECK(d.effective_rank == 3);
  CHECK(pl::diagnose(macro_columns(), {.rank_threshold = 0.3}).effective_rank == 2);

  const auto cubic = pl::diagnose(support::read_case("ls_cubic_years").X);
  CHECK(cubic.rank == 3);
  CHECK(cubic.effective_rank == 2);
  CHECK(cubic.correlated_pairs.size() == 3);
  CHECK_THAT(cubic.condition, WithinRel(879553.1224081988, 1e-8));
  CHECK_THAT(cubic.gram_condition, WithinRel(1.7020039944979185e+34, 1e-8));
  CHECK_FALSE(cubic.only_units);
  CHECK_THAT(cubic.warnings.at(0), ContainsSubstring("above 1e6, and not through units alone"));
}

TEST_CASE("diagnose names the members of each dependency, in any units") {
  auto trap = support::read_case("ls_dummy_trap");
  const double unit = GENERATE(1.0, 1e150, 1e-150);
  trap.X.col(0) *= unit;
  trap.X.col(4) /= unit;
  const auto d = pl::diagnose(trap.X, {.names = trap.names});
  CHECK(d.rank == 3);
  CHECK(dependent_groups(d) ==
        std::set<NameSet>{{"g_a", "g_b", "g_c", "1"}, {"x", "x_times_4"}, {"constant", "1"}});
  CHECK(worst_dependency(trap.X, d) < 1e-14);
  CHECK(d.variance_inflation.minCoeff() > 1e300);
  CHECK(d.singular_values.tail(3).isZero(0));
  CHECK_THAT(d.singular_values.squaredNorm(), WithinRel(5, 1e-14));
}

TEST_CASE("a dependency up to rounding is printed as an equation, and advice comes last") {
  const auto data = support::read_case("ls_celsius_kelvin");
  const auto d = pl::diagnose(data.X, {.names = data.names});
  const std::string printed = pl::detail::text(d);
  CHECK_THAT(printed, ContainsSubstring("kelvin = celsius + 273.15") ||
                          ContainsSubstring("celsius = kelvin - 273.15"));
  CHECK_THAT(
      printed.substr(printed.rfind("  advice")),
      ContainsSubstring("Drop " + pl::detail::name_of(d.names, d.dependencies.at(0).column)));
  CHECK(d.variance_inflation[2] < 1e3);
  CHECK(pl::diagnose(data.X, {.intercept = pl::Intercept::none}).rank == 3);
}

TEST_CASE("an exact copy is found beside a near copy") {
  Eigen::MatrixXd X = support::Random(2).matrix(50, 5);
  X.col(1) = X.col(0) + 1e-9 * X.col(1);
  X.col(4) = 3 * X.col(1);
  const auto d = pl::diagnose(X);
  CHECK(dependent_groups(d) == std::set<NameSet>{{"x1", "x4"}});
  CHECK(worst_dependency(X, d) < 1e-14);
  CHECK(d.near_dependencies.size() == 1);
}

TEST_CASE("near dependencies are told apart, though no pair is strongly correlated") {
  Eigen::MatrixXd X = support::Random(3).matrix(500, 9);
  X.col(2) = X.col(0) - X.col(1) + 1e-3 * X.col(2);
  X.col(7) = X.col(4) + X.col(5) + X.col(6) + 1e-2 * X.col(7);
  const auto d = pl::diagnose(X);
  CHECK(d.correlated_pairs.empty());
  REQUIRE(d.near_dependencies.size() == 2);
  CHECK(d.near_dependencies[0].column == 2);
  CHECK(d.near_dependencies[0].others == std::vector<pl::Index>{0, 1});
  CHECK_THAT(d.near_dependencies[0].unexplained, WithinRel(0.5e-6, 0.2));
  CHECK(d.near_dependencies[1].others == std::vector<pl::Index>{4, 5, 6});
}

TEST_CASE("each near dependency is that of the columns which are left") {
  support::Random random(21);
  Eigen::MatrixXd X = random.matrix(90, 3) * random.matrix(3, 14) + 0.03 * random.matrix(90, 14);
  X.col(5) = X.col(1) - X.col(2) + 1e-7 * random.vector(90);
  const auto found = pl::diagnose(X).near_dependencies;
  REQUIRE(found.size() > 8);
  for (const pl::NearDependency& nearly : found) {
    const auto rest = pl::diagnose(X);
    Eigen::VectorXd inflation = rest.variance_inflation;
    for (const auto j : rest.constant_columns) inflation[j] = 0;
    CHECK_THAT(1 / nearly.unexplained, WithinRel(inflation.maxCoeff(), 1e-6));
    CHECK_THAT(1 / nearly.unexplained, WithinRel(inflation[nearly.column], 1e-6));
    X.col(nearly.column).setZero();
  }
}

TEST_CASE("missing-value codes are flagged, and indicators, ratings, counts and outliers are not") {
  support::Random random(4);
  Eigen::MatrixXd X = random.matrix(300, 7);
  for (pl::Index i = 0; i < X.rows(); ++i) {
    X(i, 1) = i % 50 == 0 ? -1 : random.uniform(18, 90);
    X(i, 2) = i % 100 == 0 ? 99 : static_cast<double>(random.index(5));
    X(i, 3) = i % 20 == 0 ? 1 : 0;
    X(i, 4) = static_cast<double>(random.index(4) - 1);
    X(i, 5) = std::floor(std::exp(X(i, 5)));
  }
  X(0, 0) = X(7, 0) = -200;
  X(9, 6) = 1e4;
  const auto d = pl::diagnose(X);
  std::string found;
  for (const auto& [column, value, count] : d.missing_codes)
    found += pl::detail::text(column, ':', value, 'x', count, ' ');
  CHECK(found == "0:-200x2 1:-1x6 2:99x3 ");
  CHECK_THAT(d.advice.at(0), ContainsSubstring("x0, x1, x2"));
}

TEST_CASE("diagnose treats weights as repeated rows, and sparse input as dense") {
  const auto data = support::read_case("ls_weights_zero_repeat");
  std::vector<pl::Index> repeats;
  for (pl::Index i = 0; i < data.X.rows(); ++i)
    repeats.insert(repeats.end(), static_cast<std::size_t>(data.weights[i]), i);
  const auto repeated = pl::diagnose(data.X(repeats, Eigen::seqN(0, 2)));
  const auto weighted = pl::diagnose(data.X.sparseView(), data.weights);
  CHECK(support::max_rel_error(weighted.singular_values, repeated.singular_values) < 1e-14);
  CHECK_THAT(weighted.gram_condition, WithinRel(repeated.gram_condition, 1e-13));
  CHECK(weighted.missing_codes.empty());
  CHECK(weighted.advice == std::vector<std::string>{"Nothing needs changing."});
}

TEST_CASE("diagnose handles wide data, one row and all zeros") {
  const Eigen::MatrixXd X = support::Random(5).matrix(6, 40).array() + 100;
  const auto wide = pl::diagnose(X);
  CHECK(wide.rank == 5);
  CHECK(wide.dependencies.size() == 35);
  CHECK(worst_dependency(X, wide) < 1e-13);
  CHECK_THAT(wide.singular_values.squaredNorm(), WithinRel(40, 1e-12));
  CHECK_THAT(wide.advice.at(0), ContainsSubstring("too few rows"));
  CHECK(pl::diagnose(X.topRows(1)).constant_columns.size() == 40);
  CHECK_THAT(pl::detail::text(pl::diagnose(Eigen::MatrixXd::Zero(4, 2))),
             ContainsSubstring("never vary: x0, x1"));
}

TEST_CASE("wide sparse columns, taken a few at a time, give what dense ones do") {
  support::Random random(19);
  Eigen::MatrixXd X = random.matrix(12, 200);
  X = (X.array() > 0.5).select(X, 0);
  // The first pivots are poor ones, which later columns must replace.
  for (pl::Index j = 1; j < 70; ++j) X.col(j) = X.col(0) + 1e-10 * X.col(j);
  X.col(150) = 50 + random.vector(12).array();
  const auto dense = pl::diagnose(X);
  const auto sparse = pl::diagnose(X.sparseView());
  CHECK(sparse.rank == 11);
  const Eigen::MatrixXd centred = X.rightCols(2).rowwise() - X.rightCols(2).colwise().mean();
  CHECK_THAT(sparse.correlations(198, 199),
             WithinAbs(centred.col(0).normalized().dot(centred.col(1).normalized()), 1e-14));
  CHECK(worst_dependency(X, sparse) < 1e-12);
  CHECK(sparse.constant_columns == dense.constant_columns);
  CHECK(support::max_abs_error(sparse.singular_values, dense.singular_values) < 1e-13);
  CHECK(support::max_abs_error(X * pl::pseudo_inverse(X.sparseView()),
                               Eigen::MatrixXd::Identity(12, 12)) < 1e-12);
}

TEST_CASE("diagnose has a planted spectrum to within rounding, with or without a second pass") {
  // Every column of U diag(s) H has the same length, if H is a Hadamard matrix.
  constexpr pl::Index n = 64;
  const double condition = GENERATE(50.0, 1e6);
  Eigen::MatrixXd H(n, n);
  for (unsigned k = 0; k < n * n; ++k)
    H(k / n, k % n) = std::popcount(k / 64 & k % 64) % 2 == 0 ? 1 : -1;
  Eigen::VectorXd s = Eigen::pow(condition, -Eigen::ArrayXd::LinSpaced(n, 0, 1));
  s *= 8 / s.norm();
  const Eigen::MatrixXd X = support::Random(20).orthonormal(200, n) * s.asDiagonal() * H;
  const auto d = pl::diagnose(X, {.intercept = pl::Intercept::none});
  CHECK(support::max_abs_error(d.singular_values, s) < n * pl::detail::epsilon * s[0]);
  CHECK_THAT(d.gram_condition, WithinRel(condition * condition, 1e-14 * n * condition));
}

TEST_CASE("diagnose calls no NIST problem rank-deficient") {
  for (const auto& name : support::nist_names) {
    const auto problem = support::read_nist(name);
    CHECK(pl::diagnose(problem->X).rank == problem->X.cols());
  }
}

TEST_CASE("diagnose refuses bad input") {
  Eigen::MatrixXd X = macro_columns();
  CHECK_THROWS_SAYING(pl::diagnose(X, {.names = {"a"}}), pl::InvalidInput, "names has 1 entries");
  CHECK_THROWS_SAYING(pl::diagnose(X, {.rank_threshold = 2}), pl::InvalidInput,
                      "rank_threshold is 2");
  CHECK_THROWS_SAYING(pl::diagnose(X, {.inflation_threshold = 1}), pl::InvalidInput,
                      "inflation_threshold");
  CHECK_THROWS_SAYING(pl::diagnose(X, {.memory_limit = 100}), pl::ResourceLimit, "memory_limit");
  CHECK_THROWS_SAYING(pl::diagnose(X.topRows(0)), pl::InvalidInput, "no rows");
  X(1, 2) = std::numeric_limits<double>::quiet_NaN();
  CHECK_THROWS_SAYING(pl::diagnose(X), pl::InvalidInput, "row 1, column 2");
  CHECK_THROWS_SAYING(pl::diagnose(X.topRows(2)), pl::InvalidInput, "row 1, column 2");
}

TEST_CASE("the pseudo-inverse meets Penrose's four conditions") {
  support::Random random(6);
  const auto rows = GENERATE(1, 5, 30);
  const auto cols = GENERATE(1, 5, 12);
  const auto rank = GENERATE(0, 1, 4, 30);
  CAPTURE(rows, cols, rank);
  const Eigen::MatrixXd X = random.matrix(rows, rank) * random.matrix(rank, cols);
  const Eigen::MatrixXd P = pl::pseudo_inverse(X);
  const Eigen::MatrixXd XP = X * P;
  const Eigen::MatrixXd PX = P * X;
  CHECK(support::max_abs_error(XP * X, X) < 1e-12);
  CHECK(support::max_abs_error(PX * P, P) < 1e-12);
  CHECK(support::max_abs_error(XP, XP.transpose()) < 1e-12);
  CHECK(support::max_abs_error(PX, PX.transpose()) < 1e-12);
}

TEST_CASE("the pseudo-inverse keeps a column of tiny values beside two huge copies") {
  const Eigen::MatrixXd Q = support::Random(7).orthonormal(9, 2);
  Eigen::MatrixXd X(9, 3);
  X << 1e100 * Q.col(0), 1e-100 * Q.col(1), 1e100 * Q.col(0);
  Eigen::MatrixXd expected(9, 3);
  expected << 0.5e-100 * Q.col(0), 1e100 * Q.col(1), 0.5e-100 * Q.col(0);
  CHECK(support::max_rel_error(pl::pseudo_inverse(X), expected.transpose()) < 1e-12);
}

TEST_CASE("a principal-component fit keeps the planted directions") {
  support::Random random(8);
  const Eigen::MatrixXd U = random.orthonormal(20, 4);
  const Eigen::MatrixXd V = random.orthonormal(4, 4);
  const Eigen::Vector4d values(5, 2, 1e-3, 1e-5);
  const Eigen::MatrixXd X = U * values.asDiagonal() * V.transpose();
  const Eigen::VectorXd y = random.vector(20);
  const auto [model, report] =
      pl::fit_principal_components(X, y, {.standardize = false, .intercept = pl::Intercept::none});
  CHECK(report.components == 2);
  CHECK(support::max_rel_error(report.singular_values, values) < 1e-9);
  CHECK(support::max_abs_error(model.coefficients(), V.col(0) * U.col(0).dot(y) / 5 +
                                                         V.col(1) * U.col(1).dot(y) / 2) < 1e-14);
  CHECK_THAT(report.explained_variance, WithinRel(29 / values.squaredNorm(), 1e-14));
  CHECK_THAT(pl::detail::text(report), ContainsSubstring("2 of 4"));
  CHECK_THROWS_SAYING(pl::fit_principal_components(X, y, {.components = 5}), pl::InvalidInput,
                      "components is 5");
}

TEST_CASE("principal components ignore units, and all of them give least squares") {
  const auto data = support::read_case("ls_weights_zero_repeat");
  const auto all =
      pl::fit_principal_components(data.X, data.y, data.weights, {.components = 2}).model;
  CHECK(support::max_rel_error(all.coefficients(),
                               support::expected_vector("ls_weights_zero_repeat", "ols/coef")) <
        1e-13);
  CHECK_THAT(all.intercept(),
             WithinRel(support::expected_value("ls_weights_zero_repeat", "ols/intercept"), 1e-13));

  const Eigen::MatrixXd X = macro_columns();
  const Eigen::MatrixXd rescaled = X * Eigen::Vector3d(1e-150, 1, 1e150).asDiagonal();
  const Eigen::VectorXd y = support::Random(9).vector(60);
  CHECK(support::max_abs_error(
            pl::fit_principal_components(X, y, {.components = 1}).model.predict(X),
            pl::fit_principal_components(rescaled, y, {.components = 1}).model.predict(rescaled)) <
        1e-13);

  const auto trap = support::read_case("ls_dummy_trap");
  const auto capped =
      pl::fit_principal_components(trap.X, trap.y, {.components = 6, .standardize = false});
  CHECK(support::max_abs_error(capped.model.coefficients(),
                               support::expected_vector("ls_dummy_trap", "coef")) < 1e-12);
  CHECK_THAT(capped.report.warnings.at(0), ContainsSubstring("rank 3"));
}
