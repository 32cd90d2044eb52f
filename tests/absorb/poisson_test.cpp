#include <cmath>

#include "absorb/dummies.hpp"

namespace absorb_test {

inline Panel as_counts(Panel panel) {
  panel.y = (1 + panel.y.array() / 2).exp().floor();
  return panel;
}

inline Panel top_rows(const Panel& panel, Index rows) {
  Panel top = panel;
  top.X = panel.X.topRows(rows);
  top.y = panel.y.head(rows);
  top.labels = panel.labels.topRows(rows);
  return top;
}

TEST_CASE("Poisson fits with absorbed effects are those with dummies") {
  const Panel panel = as_counts(crossed(150, {8, 3, 4}));
  const VectorXd weights = VectorXd::LinSpaced(150, 0, 3);
  for (const auto kind : {pl::Covariance::classical, pl::Covariance::hc1, pl::Covariance::hc3}) {
    pl::InferenceOptions options{.covariance = kind,
                                 .weight_kind = pl::WeightKind::precisions,
                                 .loss = pl::Loss::poisson(),
                                 .offset = panel.X.col(1).array().sin()};
    const pl::Inference whole = pl::infer(with_dummies(panel), panel.y, weights, options);
    options.absorb = panel.labels;
    const pl::Inference fit = pl::infer(panel.X, panel.y, weights, options);
    check_alike(fit, whole);
    CHECK(std::abs(fit.aic - whole.aic) < 1e-8);
    const VectorXd means = fit.predict(panel.X, panel.labels, options.offset);
    CHECK(max_abs_error((panel.y - means).tail(149), fit.residuals.tail(149)) < 1e-9);
  }
}

TEST_CASE("Poisson rows that have no finite fit are left out, and counted") {
  const pl::InferenceOptions options{.loss = pl::Loss::poisson()};
  Panel panel = as_counts(crossed(150, {8, 3}));
  panel.y.tail(4).setZero();
  const auto check_without_them = [&](const pl::Inference& fit) {
    const pl::Inference kept = absorbed(top_rows(panel, 146), options);
    CHECK(report_of(fit).status == pl::Status::converged);
    CHECK(fit.observations == 146);
    CHECK(std::abs(fit.estimates[0] - kept.estimates[0]) < 1e-12);
    CHECK(std::abs(fit.standard_errors[0] - kept.standard_errors[0]) < 1e-9);
  };
  SECTION("levels without events") {
    panel.labels.bottomRows(4) << 20, 0, 20, 1, 20, 9, 2, 9;
    const pl::Inference fit = absorbed(panel, options);
    check_without_them(fit);
    CHECK(report_of(fit).levels_without_events == 2);
    CHECK(report_of(fit).rows_without_events == 4);
    CHECK(fit.effects.factors[1].lacks_events(9));
    CHECK(fit.predict(panel.X, panel.labels).tail(4).isZero(0));
    CHECK_THAT(printed(fit), ContainsSubstring("2 levels with 4 rows, left out"));
  }
  SECTION("a column that separates them") {
    panel.X.col(1).setZero().tail(4) << 1, 2, 1, 0.5;
    const pl::Inference fit = absorbed(panel, options);
    check_without_them(fit);
    CHECK(fit.separated_rows == 4);
    CHECK(pl::detail::is_nan(fit.estimates[1]));
    CHECK_THAT(printed(fit), ContainsSubstring("no finite estimate for x1"));
  }
  SECTION("effects that separate them") {
    panel.labels.middleRows(100, 46).array() += 20;
    panel.labels.col(0).tail(4).setConstant(20);  // The only links between two groups.
    const pl::Inference fit = absorbed(panel, options);
    check_without_them(fit);
    CHECK(fit.separated_rows == 4);
    CHECK(report_of(fit).groups == 2);
  }
  SECTION("an outlier does not") {
    panel.X(149, 0) = 1e7;
    const pl::Inference fit = absorbed(panel, options);
    CHECK(report_of(fit).status == pl::Status::converged);
    CHECK(fit.separated_rows == 0);
    CHECK(fit.estimates[0] < 0);
  }
  SECTION("no events at all") {
    panel.y.setZero();
    CHECK_THROWS_WITH(absorbed(panel, options), ContainsSubstring("y is 0 in every row"));
  }
}

TEST_CASE("a Poisson fit settles where y spans many powers of ten") {
  Panel panel = support::workers_and_firms(300, 100, 5, 0.2, 5);
  panel.y = (3 * panel.y.array()).exp();
  const pl::Inference fit = absorbed(panel, {.loss = pl::Loss::poisson()});
  CHECK(report_of(fit).status == pl::Status::converged);
  // Each worker's total is matched, however small it is.
  const VectorXd means = fit.predict(panel.X, panel.labels);
  CHECK(max_rel_error(means.reshaped(300, 5).rowwise().sum(),
                      panel.y.reshaped(300, 5).rowwise().sum()) < 1e-6);
}

TEST_CASE("an iterated Poisson fit matches every level's total") {
  const Panel panel = as_counts(support::workers_and_firms(2400, 1200, 4, 0.4, 3));
  const pl::Inference fit = absorbed(panel, {.loss = pl::Loss::poisson()});
  CHECK(report_of(fit).route == Route::approximate_cholesky);
  CHECK(report_of(fit).status == pl::Status::converged);
  CHECK(worst_mean(panel.labels, fit.residuals) < 1e-7);
  CHECK((panel.X.transpose() * fit.residuals).norm() < 1e-5);
}

}  // namespace absorb_test
