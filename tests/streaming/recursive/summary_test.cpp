#include <cmath>
#include <sstream>

#include "plumbline/io/json.hpp"
#include "plumbline/rls.hpp"
#include "plumbline/streaming/recursive/rolling.hpp"
#include "support/allocations.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace summary_test {

namespace pl = plumbline;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using pl::WeightKind;
using support::max_rel_error;

struct Rates {
  support::Table table = support::read_sample("us_macro.csv");
  MatrixXd X = table.select({"unemp", "infl"}).values;
  VectorXd y = table.column("realint");
  VectorXd quarter = table.column("quarter");

  template <class Fit>
  Fit fed(Fit fit, bool is_weighted = false) const {
    for (int i = 0; i < y.size(); ++i) fit.update(X.row(i), y[i], is_weighted ? quarter[i] : 1);
    return fit;
  }
};

template <class Summary>
VectorXd figures(const Summary& s) {
  return VectorXd{{s.standard_errors[0], s.standard_errors[1], s.intercept_standard_error,
                   s.r_squared, s.adjusted_r_squared, s.residual_deviation}};
}

TEST_CASE("rolling and recursive summaries agree with R") {
  const Rates data;
  const auto rolling = data.fed(pl::RollingLeastSquares<>(2, 40), true);
  CHECK(max_rel_error(figures(rolling.summary(WeightKind::precisions)),
                      support::json_vector("r_inference.json", "/rolling")) < 1e-11);
  const auto recursive =
      data.fed(pl::RecursiveLeastSquares<double, 2>({.intercept = pl::Intercept::none}));
  CHECK(max_rel_error(figures(recursive.summary()),
                      support::json_vector("r_inference.json", "/recursive")) < 1e-11);
  const support::AllocationCounter counter;
  const auto summary = recursive.summary();
  const auto allocations = counter.count();
  CHECK(allocations == 0);
  std::ostringstream out;
  out << summary;
  CHECK_THAT(out.str(), ContainsSubstring("0.477584, adjusted 0.472386"));
}

TEST_CASE("a stream's weights must be declared, and counts are repeated samples") {
  const Rates data;
  const auto weighted = data.fed(pl::RecursiveLeastSquares<double>(2), true);
  CHECK(weighted.summary().warnings().contains("undeclared_weights"));
  CHECK(pl::detail::is_nan(weighted.summary().standard_errors[0]));
  pl::RecursiveLeastSquares<double> repeated(2);
  for (int i = 0; i < data.y.size(); ++i) {
    for (int copy = 0; copy < data.quarter[i]; ++copy) repeated.update(data.X.row(i), data.y[i]);
  }
  CHECK(max_rel_error(figures(weighted.summary(WeightKind::counts)), figures(repeated.summary())) <
        1e-12);
  const auto rolling = data.fed(pl::RollingLeastSquares<>(2, 300), true);
  CHECK(rolling.summary().warnings().contains("undeclared_weights"));
  CHECK(max_rel_error(figures(rolling.summary(WeightKind::counts)), figures(repeated.summary())) <
        1e-12);
}

TEST_CASE("under forgetting, standard errors are the scatter of the estimates") {
  pl::RecursiveLeastSquares<double, 1> fit({.forgetting = 0.96});
  double scatter = 0;
  double claimed = 0;
  double noise = 0;
  constexpr int steps = 20000;
  for (int t = -200; t < steps; ++t) {
    const double hash = 43758.5453 * std::sin(12.9898 * t);  // Uniform noise, of variance 1 / 12.
    const Eigen::Matrix<double, 1, 1> x(std::sin(t));
    fit.update(x, 2 * x[0] + hash - std::floor(hash));
    if (t < 0 || t % 10 != 0) continue;
    const auto summary = fit.summary();
    scatter += std::pow(fit.model().coefficients()[0] - 2, 2);
    claimed += std::pow(summary.standard_errors[0], 2);
    noise += std::pow(summary.residual_deviation, 2) * 10 / steps;
  }
  CHECK_THAT(claimed, WithinRel(scatter, 0.15));
  CHECK_THAT(noise, WithinRel(1.0 / 12, 0.02));
}

TEST_CASE("a stream's R^2 leaves out the penalty") {
  const Rates data;
  const auto intercept = GENERATE(pl::Intercept::free, pl::Intercept::penalized);
  const pl::LinearModel prior(Eigen::Vector2d(1, -2), 3);
  const auto fit = data.fed(pl::RecursiveLeastSquares<double>(
      prior, {.forgetting = 0.99, .ridge = 500, .intercept = intercept}));
  const Eigen::ArrayXd w = Eigen::pow(0.99, Eigen::ArrayXd::LinSpaced(203, 202, 0));
  const Eigen::ArrayXd y = data.y;
  const double residual = (w * (y - fit.model().predict(data.X).array()).square()).sum();
  const double total = (w * (y - (w * y).sum() / w.sum()).square()).sum();
  CHECK_THAT(fit.summary().r_squared, WithinRel(1 - residual / total, 1e-10));
}

TEST_CASE("a stream gives no standard error to the members of a dependency") {
  const Rates data;
  const double constant = GENERATE(0, 5);
  pl::RecursiveLeastSquares<double> fit(3);
  CHECK(fit.summary().warnings().contains("too_few_samples"));
  for (int i = 0; i < data.y.size(); ++i)
    fit.update(Eigen::Vector3d(data.X(i, 0), data.X(i, 1), 3 * data.X(i, 0) + constant), data.y[i]);
  const auto summary = fit.summary();
  CHECK(summary.warnings().contains("rank_deficient"));
  CHECK(pl::detail::is_nan(summary.standard_errors[0]));
  CHECK(pl::detail::is_nan(summary.standard_errors[2]));
  CHECK(pl::detail::is_nan(summary.intercept_standard_error) == (constant != 0));
  CHECK_THAT(summary.standard_errors[1],
             WithinRel(data.fed(pl::RecursiveLeastSquares<double>(2)).summary().standard_errors[1],
                       1e-10));
}

TEST_CASE("an outlier that has left the window leaves no trace in a close fit's errors") {
  pl::RollingLeastSquares<> rolling(1, 20);
  pl::RollingLeastSquares<> fresh(1, 20);
  for (int t = 0; t < 26; ++t) {
    const Eigen::Matrix<double, 1, 1> x(std::sin(t));
    const double y = x[0] + 1e-9 * std::cos(5 * t) + (t == 3 ? 1 : 0);
    rolling.update(x, y);
    if (t >= 6) fresh.update(x, y);
  }
  CHECK_THAT(rolling.summary().standard_errors[0],
             WithinRel(fresh.summary().standard_errors[0], 1e-6));
}

TEST_CASE("a stream knows whether it has seen its targets, and its file does too") {
  using Fit = pl::RecursiveLeastSquares<double>;
  const Rates data;
  const Fit whole = data.fed(Fit(2), true);
  nlohmann::json saved = whole;
  CHECK(figures(saved.get<Fit>().summary(WeightKind::counts)) ==
        figures(whole.summary(WeightKind::counts)));
  CHECK(saved.get<Fit>().summary().has_undeclared_weights);
  saved.erase("targets_seen");
  CHECK(saved.get<Fit>().summary().warnings().contains("unseen_targets"));

  const Fit resumed(whole.model(), data.X, {.forgetting = 0.8});
  CHECK(pl::detail::is_nan(nlohmann::json(resumed).get<Fit>().summary().r_squared));
  CHECK(max_rel_error(figures(data.fed(resumed).summary()),
                      figures(data.fed(Fit(2, {.forgetting = 0.8})).summary())) < 1e-9);
}

}  // namespace summary_test
