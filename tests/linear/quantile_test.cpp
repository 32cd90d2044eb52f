// Quantile fits against brute force over vertices, and against their optimality conditions.

#include <Eigen/Cholesky>
#include <Eigen/SparseCore>
#include <atomic>
#include <chrono>
#include <limits>
#include <vector>

#include "linear/plain_loops.hpp"
#include "support/real_data.hpp"

namespace linear_tests::quantiles {

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
constexpr double infinite = std::numeric_limits<double>::infinity();

double entry_or(const VectorXd& values, Index j, double otherwise) {
  return j < values.size() ? values[j] : otherwise;
}

/// Of coefficient j, where the intercept is number n.
struct Cost {
  Cost(const pl::LinearOptions& options, Index j, Index n) {
    const bool is_absent = j == n && options.intercept == pl::Intercept::none;
    const bool is_free = j == n && options.intercept != pl::Intercept::penalized;
    const double factor = is_free ? 0 : entry_or(options.penalty_factors, j, 1);
    ridge = factor * options.ridge;
    lasso = factor * options.lasso;
    low = is_absent ? 0 : entry_or(options.lower, j, -infinite);
    high = is_absent ? 0 : entry_or(options.upper, j, infinite);
  }

  double ridge;
  double lasso;
  double low;
  double high;
};

/// The optimum for two columns without a ridge. It is where three planes meet, each of which is a
/// row or a kink.
double brute_force(const Data& data, const pl::LinearOptions& options) {
  using Plane = Eigen::Matrix<Long, 4, 1>;
  std::vector<Plane> planes;
  for (Index i = 0; i < data.X.rows(); ++i) {
    planes.emplace_back(data.X(i, 0), data.X(i, 1), 1,
                        Long{data.y[i]} - entry_or(options.offset, i, 0));
  }
  const std::vector<Cost> costs{{options, 0, 2}, {options, 1, 2}, {options, 2, 2}};
  for (std::size_t j = 0; j < 3; ++j) {
    for (const double at : {0.0, costs[j].low, costs[j].high}) {
      if (std::abs(at) < infinite) planes.emplace_back(j == 0, j == 1, j == 2, at);
    }
  }
  const auto objective_where = [&](const Long* p, const Long* q, const Long* r) -> Long {
    const auto volume = [&](int a, int b, int c) {
      return p[a] * (q[b] * r[c] - q[c] * r[b]) - p[b] * (q[a] * r[c] - q[c] * r[a]) +
             p[c] * (q[a] * r[b] - q[b] * r[a]);
    };
    if (volume(0, 1, 2) == 0) return infinite;
    std::vector<Long> b{volume(3, 1, 2), volume(0, 3, 2), volume(0, 1, 3)};
    Long sum = 0;
    for (std::size_t j = 0; j < 3; ++j) {
      b[j] = std::clamp<Long>(b[j] / volume(0, 1, 2), costs[j].low, costs[j].high);
      sum += costs[j].lasso * std::abs(b[j]);
    }
    for (Index i = 0; i < data.X.rows(); ++i) {
      const Long* const z = planes[static_cast<std::size_t>(i)].data();
      sum += data.w[i] * plain_loss(options.loss, z[3], z[0] * b[0] + z[1] * b[1] + b[2]).first;
    }
    return sum;
  };
  Long best = infinite;
  for (auto p = planes.begin(); p != planes.end(); ++p) {
    for (auto q = planes.begin(); q != p; ++q) {
      for (auto r = planes.begin(); r != q; ++r) {
        best = std::min(best, objective_where(p->data(), q->data(), r->data()));
      }
    }
  }
  return static_cast<double>(best);
}

/// For data without ties. The rows on the fit must have slopes, within their ranges, that leave no
/// coefficient a way down.
void check_conditions(const Data& data, const pl::LinearFit& fit,
                      const pl::LinearOptions& options) {
  const Index n = data.X.cols();
  const double tau = options.loss.parameter();
  MatrixXd Z = MatrixXd::Ones(data.X.rows(), n + 1);
  Z.leftCols(n) = data.X;
  VectorXd b(n + 1);
  b << fit.model.coefficients(), fit.model.intercept();
  VectorXd u = Z * b - data.y;
  std::vector<Index> on_fit;
  for (Index i = 0; i < u.size(); ++i) {
    const double z = u[i] + entry_or(options.offset, i, 0);
    if (std::abs(z) < 1e-11) on_fit.push_back(i);
    u[i] = std::abs(z) < 1e-11 ? 0 : data.w[i] * ((z > 0 ? 1 : 0) - tau);
  }
  MatrixXd A = Z(on_fit, Eigen::indexing::all);
  VectorXd pull = -Z.transpose() * u;
  for (Index j = 0; j <= n; ++j) {
    const Cost cost(options, j, n);
    pull[j] -= cost.ridge * b[j] + std::copysign(cost.lasso, b[j]);
    if (b[j] == cost.low || b[j] == cost.high || (cost.lasso > 0 && b[j] == 0)) A.col(j).setZero();
  }
  const VectorXd slopes = MatrixXd(A * A.transpose()).ldlt().solve(A * pull);
  u(on_fit) = slopes;
  double worst = (u.cwiseQuotient(data.w).array() + tau - 0.5).abs().maxCoeff() - 0.5;
  for (Index j = 0; j <= n; ++j) {
    const Cost cost(options, j, n);
    const double g = Z.col(j).dot(u) + cost.ridge * b[j];
    if (b[j] < cost.high) worst = std::max(worst, -g - (b[j] >= 0 ? cost.lasso : -cost.lasso));
    if (b[j] > cost.low) worst = std::max(worst, g + (b[j] > 0 ? cost.lasso : -cost.lasso));
  }
  CHECK(worst < 1e-7);
  CHECK(fit.report.status == pl::Status::converged);
  CHECK_THAT(fit.report.certificate.primal,
             WithinRel(judge(data, fit.model, options).objective, 1e-11));
}

/// `parts` has a bit for each option.
pl::LinearOptions options_for(support::Random& random, Data& data, unsigned parts) {
  const Index n = data.X.cols();
  const auto has = [&](unsigned bit) { return (parts >> bit & 1U) != 0; };
  pl::LinearOptions options{.loss = pl::Loss::quantile(random.uniform(0.05, 0.95))};
  options.intercept = static_cast<pl::Intercept>(random.index(3));
  if (has(0)) options.lasso = 0.6;
  if (has(1)) {
    options.lower = 0.1 * random.vector(n).array() - 0.05;
    options.upper = options.lower.array() + 0.2;
    options.lower[0] = 0;
    options.upper[0] = infinite;
  }
  if (has(2)) {
    data.w = random.vector(data.X.rows()).array().exp();
    options.offset = 0.3 * random.vector(data.X.rows());
    options.penalty_factors = random.vector(n).cwiseAbs().array() + 0.5;
    options.penalty_factors[1] = 0;
  }
  if (has(3)) options.ridge = 3;
  return options;
}

/// The fit must converge to `optimum`, and say nothing false of it.
pl::LinearFit check_reaches(const Data& data, const pl::LinearOptions& options, double optimum) {
  pl::LinearFit fit = pl::fit_linear(data.X, data.y, data.w, options);
  CAPTURE(fit.report);
  const double objective = judge(data, fit.model, options).objective;
  CHECK(fit.report.status == pl::Status::converged);
  CHECK_THAT(objective, WithinRel(optimum, 1e-8));
  CHECK(fit.report.certificate.dual <= optimum * (1 + 1e-14));
  return fit;
}

Index rows_on_fit(const Data& data, const pl::GeneralizedLinearModel& model) {
  return ((model.predict(data.X) - data.y).array().abs() < 1e-12).count();
}

TEST_CASE("a quantile fit finds the best vertex, and is honest when it is cut short") {
  const unsigned seed = GENERATE(range(0U, 32U));
  support::Random random(seed);
  Data data = generate(random, {}, 10, 2);
  if (seed >= 16) {  // Ties of every kind.
    data.X = data.X.array().round();
    data.y = (2 * data.y).array().round();
  }
  pl::LinearOptions options = options_for(random, data, seed % 8);
  CAPTURE(seed);
  const double optimum = brute_force(data, options);
  const pl::LinearFit fit = check_reaches(data, options, optimum);
  CHECK_THAT(fit.report.certificate.primal, WithinRel(optimum, 1e-13));
  for (const Index steps : {0, 1, 3}) {
    options.max_iterations = steps;
    const auto [model, report] = pl::fit_linear(data.X, data.y, data.w, options);
    check_honest(report.certificate, judge(data, model, options).objective, optimum);
    CHECK(report.iterations <= steps);
  }
}

TEST_CASE("quantile fits meet the optimality conditions with every option, tall and wide") {
  const unsigned parts = GENERATE(range(0U, 16U));
  const bool is_wide = GENERATE(false, true);
  if (is_wide && parts % 2 == 0 && parts < 8) return;  // Without a penalty the fit is exact.
  support::Random random(100 + parts);
  const bool is_sparse = parts % 3 == 0;
  Data data = generate(random, {}, is_wide ? 16 : 90, is_wide ? 120 : 8, is_sparse ? 0.12 : 1);
  const pl::LinearOptions options = options_for(random, data, parts);
  CAPTURE(parts, is_wide);
  check_conditions(data,
                   is_sparse ? pl::fit_linear(Sparse(data.X.sparseView()), data.y, data.w, options)
                             : pl::fit_linear(data.X, data.y, data.w, options),
                   options);
}

TEST_CASE("a wide quantile fit needs no matrix of features by features") {
  support::Random random(1);
  const Data data = generate(random, {}, 12, 1500);
  pl::LinearOptions options{.loss = pl::Loss::quantile(0.3), .memory_limit = 1U << 20U};
  (GENERATE(false, true) ? options.lasso : options.ridge) = 0.7;
  check_conditions(data, pl::fit_linear(data.X, data.y, options), options);
  options.memory_limit = 2000;
  CHECK_THROWS_SAYING(pl::fit_linear(data.X, data.y, options), pl::ResourceLimit, "a quantile fit");
}

TEST_CASE("a quantile fit of many rows solves only a band of them") {
  const auto [tau, parts] =
      GENERATE(table<double, unsigned>({{0.5, 0}, {0.9, 4}, {0.2, 15}, {0.002, 0}}));
  support::Random random(2);
  Data data = generate(random, {}, 8000, 3);
  for (Index i = 0; i < 8000; ++i) data.X(i, 2) = i % 2000 == 7 ? 1 : 0;  // A rare level.
  pl::LinearOptions options = options_for(random, data, parts);
  options.loss = pl::Loss::quantile(tau);
  options.intercept = pl::Intercept::free;
  options.memory_limit = 8000 * 150;  // All the rows would take more than 200 bytes each.
  options.threads = 1;
  CAPTURE(tau);
  const pl::LinearFit fit = pl::fit_linear(data.X, data.y, data.w, options);
  check_conditions(data, fit, options);
  options.threads = 3;
  CHECK(pl::fit_linear(data.X, data.y, data.w, options).model.coefficients() ==
        fit.model.coefficients());
}

TEST_CASE("a quantile fit to the levels of a factor gives each level's own quantile") {
  constexpr Index levels = 18;
  constexpr Index rows = 12000;
  support::Random random(3);
  Sparse X(rows, levels - 1);
  VectorXd y(rows);
  std::vector<std::vector<double>> members(levels);
  for (Index i = 0; i < rows; ++i) {
    const Index level = i % 1000 == 0 ? 0 : 1 + random.index(levels - 1);  // The first is rare.
    X.startVec(i);
    if (level > 0) X.insertBack(i, level - 1) = 1;
    y[i] = std::round(30 * random.normal() * std::sqrt(levels - level));
    members[static_cast<std::size_t>(level)].push_back(y[i]);
  }
  X.finalize();
  const pl::Loss loss = pl::Loss::quantile(0.95);
  Long optimum = 0;
  for (std::vector<double>& own : members) {
    std::sort(own.begin(), own.end());
    const double quantile = own[own.size() * 19 / 20];
    for (const double each : own) optimum += plain_loss(loss, each, quantile).first;
  }
  const pl::LinearReport report = pl::fit_linear(X, y, {.loss = loss}).report;
  CHECK(report.status == pl::Status::converged);
  CHECK_THAT(report.certificate.primal, WithinRel(static_cast<double>(optimum), 1e-13));
}

TEST_CASE("repeated rows of a quantile fit count as weights") {
  const Index copies = GENERATE(2, 400);
  support::Random random(4);
  Data data = generate(random, {}, 12, 2);
  const pl::LinearOptions options{.loss = pl::Loss::quantile(0.75)};
  const double optimum = static_cast<double>(copies) * brute_force(data, options);
  check_reaches({data.X.replicate(copies, 1), data.y.replicate(copies, 1)}, options, optimum);
}

TEST_CASE("of many optima, a quantile fit returns a vertex") {
  Data data{MatrixXd::Zero(12, 2), VectorXd::LinSpaced(12, 1, 12).cwiseAbs2()};
  data.X.col(0).segment(4, 4).setOnes();
  data.X.col(1).tail(4).setOnes();
  const pl::LinearOptions options{.loss = pl::Loss::quantile(0.5)};
  CHECK(rows_on_fit(data, check_reaches(data, options, brute_force(data, options)).model) == 3);
}

TEST_CASE("units, origins, twins and constants do not change a quantile fit") {
  const double lasso = GENERATE(0.0, 0.4);
  const double tau = GENERATE(0.3, 1e-6, 1 - 1e-6);
  support::Random random(5);
  Data data = generate(random, {}, 14, 2);
  data.X = (data.X * 1024).array().round() / 1024;  // So that a shift rounds nothing.
  pl::LinearOptions options{.loss = pl::Loss::quantile(tau), .lasso = lasso * tau * (1 - tau)};
  const double optimum = brute_force(data, options);
  CAPTURE(lasso, tau);
  check_reaches(data, options, optimum);

  Data twins{MatrixXd(14, 4), data.y};
  twins.X << data.X.col(0), VectorXd::Constant(14, 7), data.X.col(0), data.X.col(1);
  const pl::LinearFit fit = check_reaches(twins, options, optimum);
  CHECK(fit.report.dependent_columns ==
        (lasso == 0 ? std::vector<Index>{1, 2} : std::vector<Index>{}));
  CHECK(fit.model.coefficients()[1] == 0);
  CHECK(fit.model.coefficients()[0] * fit.model.coefficients()[2] == 0);

  data.X.col(0) *= 0x1p-300;
  options.penalty_factors = Eigen::Vector2d(0x1p-300, 1);
  data.X.col(1).array() += tau == 0.3 ? 1e9 : 100;
  check_reaches(data, options, optimum);
}

TEST_CASE("gross outliers move a quantile fit no more than mild ones") {
  support::Random random(6);
  Data data = generate(random, {}, 60, 3);
  const pl::LinearOptions options{.loss = pl::Loss::quantile(0.6)};
  data.y.head(3) << 100, -100, 100;
  const pl::LinearFit mild = pl::fit_linear(data.X, data.y, options);
  check_conditions(data, mild, options);
  data.y.head(3) *= GENERATE(1e6, 1e14, 1e40);
  const auto [model, report] = pl::fit_linear(data.X, data.y, options);
  CHECK(report.status == pl::Status::converged);
  CHECK((model.coefficients() - mild.model.coefficients()).norm() < 1e-13);
}

TEST_CASE("a quantile fit recovers a constant target, an exact fit, and one of most rows") {
  support::Random random(7);
  const MatrixXd X = random.matrix(GENERATE(40, 4000), 3);
  const pl::LinearOptions options{.loss = pl::Loss::quantile(0.4)};
  const auto check_recovers = [&](const VectorXd& y, const VectorXd& b, double error) {
    const auto [model, report] = pl::fit_linear(X, y, options);
    CHECK(report.status == pl::Status::converged);
    CHECK((model.coefficients() - b).norm() <= error);
    CHECK_THAT(model.intercept(), WithinAbs(0.3, 1e-14));
  };
  const VectorXd b = random.vector(3);
  check_recovers(VectorXd::Constant(X.rows(), 0.3), VectorXd::Zero(3), 0);
  VectorXd y = (X * b).array() + 0.3;
  check_recovers(y, b, 1e-14);
  y.head(X.rows() / 5) += random.vector(X.rows() / 5);
  check_recovers(y, b, 1e-14);
}

TEST_CASE("a quantile path starts with no slopes, and each of its fits is optimal") {
  support::Random random(8);
  const bool is_wide = GENERATE(false, true);
  const Data data = generate(random, {}, is_wide ? 21 : 61, is_wide ? 90 : 5);
  pl::LinearOptions options{.loss = pl::Loss::quantile(0.7), .ridge = GENERATE(0.0, 0.5)};
  std::vector<double> lassos = pl::lasso_grid(data.X, data.y, options, 4);
  lassos.push_back(0.999 * lassos.front());
  const std::vector<pl::LinearFit> fits = pl::fit_linear_path(data.X, data.y, lassos, options);
  CHECK(fits.front().report.nonzeros == 0);
  CHECK(fits.back().report.nonzeros > 0);
  for (const pl::LinearFit& fit : fits) {
    options.lasso = fit.report.lasso;
    check_conditions(data, fit, options);
  }
}

TEST_CASE("a quantile fit stops when it is told to") {
  support::Random random(9);
  const Data data = generate(random, {}, GENERATE(50, 4000), 3);
  const pl::LinearOptions usual{.loss = pl::Loss::quantile(0.5), .lasso = 0.1};
  const pl::LinearReport whole = pl::fit_linear(data.X, data.y, usual).report;
  const auto check_ends = [&](const pl::LinearOptions& options, pl::Status status, Index steps) {
    const auto [model, report] = pl::fit_linear(data.X, data.y, options);
    CHECK(report.status == status);
    CHECK(report.iterations == steps);
    check_honest(report.certificate, judge(data, model, options).objective,
                 whole.certificate.primal);
  };
  const Index some = whole.iterations - 4;
  pl::LinearOptions options = usual;
  options.max_iterations = some;
  check_ends(options, pl::Status::iteration_limit, some);
  options = usual;
  options.observer = [&](const pl::LinearProgress& now) { return now.iterations < some; };
  check_ends(options, pl::Status::stopped, some);
  options = usual;
  options.time_limit = std::chrono::seconds(0);
  check_ends(options, pl::Status::time_limit, 0);
  const std::atomic<bool> cancel = true;
  options = usual;
  options.cancel = &cancel;
  check_ends(options, pl::Status::stopped, 0);
}

TEST_CASE("anyone's quantile model is judged against the true optimum") {
  support::Random random(10);
  const Data data = generate(random, {}, 15, 2);
  const pl::LinearOptions options{.loss = pl::Loss::quantile(0.3), .lasso = 0.2};
  const double optimum = brute_force(data, options);
  const pl::GeneralizedLinearModel guess(options.loss, random.vector(2), 0.1);
  const pl::Certificate certificate = pl::certify(data.X, data.y, guess, options);
  check_honest(certificate, judge(data, guess, options).objective, optimum);
  CHECK_THAT(certificate.dual, WithinRel(optimum, 1e-12));
}

TEST_CASE("the 0.9 quantile of wages reaches its known optimum") {
  const auto wages = support::wages();
  if (!wages) SKIP("wages.csv is missing");
  constexpr double optimum = 2434.901771366;
  const pl::LinearOptions options{.loss = pl::Loss::quantile(0.9)};
  const Data data{MatrixXd(wages->X), wages->y};
  for (const pl::LinearFit& fit :
       {pl::fit_linear(wages->X, data.y, options), pl::fit_linear(data.X, data.y, options)}) {
    CHECK(fit.report.status == pl::Status::converged);
    CHECK_THAT(judge(data, fit.model, options).objective, WithinRel(optimum, 1e-12));
    CHECK(rows_on_fit(data, fit.model) >= 10);
  }
}

}  // namespace linear_tests::quantiles
