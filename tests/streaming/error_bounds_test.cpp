// The error estimate of every stream is never below its error, by a 113-bit reference.
#include <cmath>
#include <limits>
#include <string>

#include "plumbline/streaming.hpp"
#include "streaming/reference_fit.hpp"
#include "support/catch.hpp"
#include "support/exact.hpp"
#include "support/random.hpp"

namespace streaming_test::bounds {
namespace {

enum class Design { one_hot, all_levels, offset, near_dependent, wide };

struct Problem {
  MatrixXd X;
  VectorXd y;
  VectorXd weights;
  pl::Intercept intercept = pl::Intercept::free;
  double ridge = 0;
  Index rank = 0;
  support::ExactFit exact = {};

  /// As `error_estimate` measures it. Some streams allow for the spread of y.
  template <class Model>
  double error(const Model& model, bool by_spread) const {
    const bool is_centred = intercept == pl::Intercept::free;
    const auto length = [&](VectorXd column) {
      for (int pass = 0; is_centred && pass < 2; ++pass) {
        column.array() -= weights.dot(column) / weights.sum();
      }
      return std::sqrt(weights.dot(column.cwiseAbs2()));
    };
    const VectorXd found = parameters(model);
    double of_slopes = 0;
    double size = 0;
    for (Index j = 0; j < X.cols(); ++j) {
      of_slopes = std::hypot(of_slopes, length(X.col(j)) * (found[j] - exact.coefficients[j]));
      size = std::hypot(size, length(X.col(j)) * exact.coefficients[j]);
    }
    if (by_spread) size = std::max(size, length(y));
    const double of_intercept =
        std::abs(found[X.cols()] - exact.intercept) /
        std::max(std::abs(exact.intercept), size / std::sqrt(weights.sum()));
    return std::max(of_slopes / size, of_intercept);
  }
};

MatrixXd draw_columns(Design design, support::Random& random) {
  const Index n = 2 + random.index(random.index(6) == 0 ? 30 : 9);
  const Index m = design == Design::wide ? 2 + random.index(n - 1)
                                         : 3 * n + random.index(random.index(4) == 0 ? 1500 : 60);
  MatrixXd X = random.matrix(m, n);
  const double tiny = std::pow(10, -random.uniform(0, 7));
  if (design == Design::one_hot || design == Design::all_levels) {
    // Sorted levels, whose rounding errors are all alike, or shuffled ones.
    const Index levels = design == Design::one_hot ? n + 1 : n;
    const bool is_sorted = random.index(2) == 0;
    for (Index i = 0; i < m; ++i) {
      const Index level = is_sorted ? i * levels / m : i < levels ? i : random.index(levels);
      for (Index j = 0; j < n; ++j) X(i, j) = j == level ? 1 : 0;
    }
    if (design == Design::one_hot) X *= 0.1;
  }
  for (Index j = 0; design == Design::offset && j < n; ++j) {
    if (j == 0) X.col(j) = VectorXd::LinSpaced(m, 0, 100);
    if (j == 0 || random.index(3) == 0) X.col(j).array() += std::pow(10, random.uniform(0, 9));
  }
  for (Index j = 1; design == Design::near_dependent && j < n; ++j) {
    if (j == 1 || random.index(2) == 0) X.col(j) = X.col(0) + tiny * X.col(j);
  }
  if (design == Design::wide && random.index(2) == 0) X.row(1) = X.row(0) + tiny * X.row(1);
  return X;
}

template <class Scalar>
Problem draw(Design design, support::Random& random) {
  const auto rounded = [](const MatrixXd& values) -> MatrixXd {
    return values.cast<Scalar>().template cast<double>();
  };
  Problem p;
  p.X = rounded(draw_columns(design, random));
  const Index m = p.X.rows();
  const Index n = p.X.cols();
  p.y = rounded(p.X * random.vector(n) + std::pow(10, random.uniform(-8, 1)) * random.vector(m));
  p.weights = VectorXd::Ones(m);
  if (random.index(3) == 0) p.weights = rounded(random.vector(m).array().exp());
  if (design != Design::all_levels && random.index(4) == 0) p.intercept = pl::Intercept::none;
  if (design != Design::all_levels && random.index(4) == 0) p.ridge = 0x1p-10;
  const bool is_underdetermined = design == Design::wide && p.ridge == 0;
  p.rank = is_underdetermined ? m - (p.intercept == pl::Intercept::free ? 1 : 0) : n;
  if (design != Design::all_levels) {
    p.exact =
        support::exact_fit(p.X, p.y, p.intercept, is_underdetermined ? 1e-32 : p.ridge, p.weights);
    return p;
  }
  // The least norm leaves the mean of the levels to the intercept.
  p.rank = n - 1;
  p.exact = support::exact_fit(p.X.leftCols(n - 1), p.y, p.intercept, 0, p.weights);
  const double mean = p.exact.coefficients.sum() / static_cast<double>(n);
  p.exact.coefficients.conservativeResizeLike(VectorXd::Zero(n));
  p.exact.coefficients.array() -= mean;
  p.exact.intercept += mean;
  return p;
}

/// Checks each estimate, and counts those that promise something, so that none passes by default.
struct Tally {
  int useful = 0;

  template <class Model, class Report>
  void check(const std::string& stream, const Problem& p, const Model& model, const Report& report,
             bool by_spread) {
    const double error = p.error(model, by_spread);
    CAPTURE(stream, p.X.rows(), p.X.cols(), p.ridge, report);
    // The reference is rounded too.
    CHECK(error <= report.error_estimate + std::numeric_limits<double>::epsilon());
    useful += report.error_estimate < 1e-3 ? 1 : 0;
  }
};

constexpr int trials = 60;

TEST_CASE("sums and fixed designs never err by more than they say") {
  const Design design = GENERATE(Design::one_hot, Design::all_levels, Design::offset,
                                 Design::near_dependent, Design::wide);
  Tally plain, extended, fixed;
  for (int trial = 0; trial < trials; ++trial) {
    CAPTURE(design, trial);
    support::Random random(static_cast<std::uint64_t>(trial));
    const Problem p = draw<double>(design, random);
    const pl::LeastSquaresOptions options{.ridge = p.ridge, .intercept = p.intercept};
    for (const bool is_extended : {false, true}) {
      pl::NormalEquations<> sums(p.X.cols(), {.extended_precision = is_extended});
      const Index block = random.index(2) == 0 ? p.X.rows() : 1 + random.index(p.X.rows() / 2);
      for (Index i = 0; i < p.X.rows(); i += block) {
        const Index count = std::min(block, p.X.rows() - i);
        sums.add(p.X.middleRows(i, count), p.y.segment(i, count), p.weights.segment(i, count));
      }
      const auto fit = sums.solve(options);
      (is_extended ? extended : plain)
          .check(is_extended ? "extended" : "plain", p, fit.model, fit.report, false);
    }
    const pl::FixedDesign operation(p.X, p.weights, options);
    fixed.check("fixed", p, operation.solve(p.y), operation.report(), true);
  }
  CAPTURE(design);
  // Sums in double cannot be sure of a dependency.
  if (design != Design::all_levels && design != Design::wide) CHECK(plain.useful > trials * 2 / 3);
  CHECK(extended.useful > trials * 3 / 4);
  CHECK(fixed.useful > trials * 3 / 4);
}

TEMPLATE_TEST_CASE("recursive and rolling fits never err by more than they say", "", float,
                   double) {
  const Design design = GENERATE(Design::one_hot, Design::all_levels, Design::offset,
                                 Design::near_dependent, Design::wide);
  Tally tally;
  int cut = 0;
  for (int trial = 0; trial < trials; ++trial) {
    CAPTURE(design, trial);
    support::Random random(static_cast<std::uint64_t>(trial));
    const Problem p = draw<TestType>(design, random);
    const Index m = p.X.rows();
    pl::RecursiveLeastSquares<TestType> rls(p.X.cols(),
                                            {.ridge = p.ridge, .intercept = p.intercept});
    pl::RollingLeastSquares<TestType> rolling(p.X.cols(), m,
                                              {.ridge = p.ridge, .intercept = p.intercept});
    const auto feed = [&](auto& stream, Index i) {
      stream.update(p.X.row(i), static_cast<TestType>(p.y[i]), static_cast<TestType>(p.weights[i]));
    };
    for (Index extra = random.index(m); extra > 0; --extra) feed(rolling, random.index(m));
    for (Index i = 0; i < m; ++i) {
      feed(rls, i);
      feed(rolling, i);
    }
    const auto check = [&](const char* name, const auto& stream) {
      // Columns that differ only by the rounding of their entries are dependent, by definition.
      const pl::RecursiveReport report = stream.report();
      if (std::is_same_v<TestType, float> && report.warnings().contains("rank_deficient") &&
          report.rank < p.rank) {
        ++cut;
        return;
      }
      tally.check(name, p, stream.model(), report, true);
    };
    check("recursive", rls);
    check("rolling", rolling);
  }
  CAPTURE(design);
  const bool strains_float =
      design == Design::offset || design == Design::near_dependent || design == Design::wide;
  CHECK(cut <= (strains_float ? trials : 0));
  const bool is_easy = std::is_same_v<TestType, double> && design != Design::wide;
  CHECK(tally.useful > (is_easy ? 2 * trials - 6 : trials / 6));
}

TEST_CASE("the recursive bound covers a column that is a huge multiple of another") {
  support::Random random(4);
  for (int trial = 0; trial < 1000; ++trial) {
    Problem p{random.matrix(25, 6), random.vector(25), VectorXd::Ones(25), pl::Intercept::none};
    for (Index j = 0; j < 5; ++j) p.X.col(j) *= std::exp2(std::round(random.uniform(-13, 13)));
    const double multiple = std::exp2(std::round(random.uniform(-20, 20)));
    p.X.col(5) = multiple * p.X.col(0);
    p.exact = support::exact_fit(p.X.leftCols(5), p.y, p.intercept);
    VectorXd& b = p.exact.coefficients;
    b.conservativeResize(6);
    b[0] /= 1 + multiple * multiple;
    b[5] = multiple * b[0];

    pl::RecursiveLeastSquares<double> rls(6, {.intercept = p.intercept});
    for (Index i = 0; i < 25; ++i) rls.update(p.X.row(i), p.y[i]);
    CAPTURE(trial);
    Tally().check("recursive", p, rls.model(), rls.report(), true);
  }
}

TEST_CASE("sparse blocks are summed by their entries, within the bound") {
  // A timestamp, and a level whose rows are sorted, so that their errors are alike, or shuffled.
  constexpr Index m = 3000;
  constexpr Index n = 80;
  const bool is_sorted = GENERATE(false, true);
  const Index block = GENERATE(100, 2900);
  support::Random random(5);
  Problem p{MatrixXd::Zero(m, n), {}, VectorXd::Ones(m)};
  for (Index i = 0; i < m; ++i) p.X(i, is_sorted ? i * n / m : random.index(n)) = 0.1;
  p.X.col(0) = 1e3 + random.vector(m).array();
  p.y = p.X * random.vector(n) + 1e-3 * random.vector(m);
  if (GENERATE(false, true)) p.weights = random.vector(m).array().exp();
  p.exact = support::exact_fit(p.X, p.y, p.intercept, 0, p.weights);

  pl::NormalEquations<> sums(n);
  pl::NormalEquations<> dense(n);
  sums.add(p.X.topRows(100), p.y.head(100), p.weights.head(100));  // It shifts every column.
  dense.merge(sums);
  for (Index i = 100; i < m; i += block) {
    const Eigen::SparseMatrix<double> X = p.X.middleRows(i, block).sparseView();
    sums.add(X, p.y.segment(i, block), p.weights.segment(i, block));
    dense.add(MatrixXd(X), p.y.segment(i, block), p.weights.segment(i, block));
  }
  const VectorXd& shift = pl::detail::StateAccess::read(sums).sums.frame.shift;
  CHECK(pl::detail::StateAccess::read(sums).sums.by_entries);
  CHECK(shift[0] != 0);
  CHECK(shift.segment(1, n - 1).isZero(0));
  const auto fit = sums.solve();
  CHECK(p.error(fit.model, false) <= fit.report.error_estimate);
  CHECK(fit.report.error_estimate <= 2 * dense.solve().report.error_estimate);
}

TEST_CASE("default sums converge on correlated columns far from the origin") {
  // Like tables of measurements: a condition near 10, a mean of 500 spreads, and sorted rows.
  support::Random random(3);
  Problem p{60 * random.conditioned(4000, 11, 9), {}, VectorXd::Ones(4000)};
  p.X.col(0) += VectorXd::LinSpaced(4000, 0, 1);
  p.y = p.X * random.vector(11) + random.vector(4000);
  p.X.col(7).array() += 150;
  p.exact = support::exact_fit(p.X, p.y);
  const Index block = GENERATE(100, 1000, 4000);
  pl::NormalEquations<> sums(11);
  for (Index i = 0; i < 4000; i += block) sums.add(p.X.middleRows(i, block), p.y.segment(i, block));
  const auto fit = sums.solve();
  CHECK(fit.report.status == pl::Status::converged);
  CHECK(p.error(fit.model, false) <= fit.report.error_estimate);
}

}  // namespace
}  // namespace streaming_test::bounds
