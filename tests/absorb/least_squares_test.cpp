#include <Eigen/SparseCore>
#include <climits>

#include "absorb/dummies.hpp"
#include "plumbline/io/reports.hpp"

namespace absorb_test {

TEST_CASE("absorbed effects give the fit with dummies, under every covariance and weight") {
  using Kind = pl::Covariance;
  for (const Panel& panel :
       {crossed(120, {9}), crossed(120, {4, 15}), crossed(120, {3, 12, 5, 2})}) {
    const MatrixXd Z = with_dummies(panel);
    const Eigen::VectorXi order = Eigen::VectorXi::LinSpaced(120, 0, 119);
    const VectorXd weights = order.unaryExpr([](int i) { return 1.0 * (i % 4); });
    for (const Kind kind : {Kind::classical, Kind::hc0, Kind::hc1, Kind::hc2, Kind::hc3,
                            Kind::newey_west, Kind::clustered}) {
      CAPTURE(panel.labels.cols(), kind);
      pl::InferenceOptions options{.covariance = kind, .offset = panel.X.col(0).cwiseAbs()};
      if (kind == Kind::clustered) options.clusters = order / 4;
      if (kind == Kind::hc1 || kind == Kind::hc2) options.weight_kind = pl::WeightKind::counts;
      if (options.weight_kind != pl::WeightKind::counts)
        options.weight_kind = pl::WeightKind::precisions;
      const pl::Inference whole = pl::infer(Z, panel.y, weights, options);
      options.absorb = panel.labels;
      const pl::Inference fit = pl::infer(panel.X, panel.y, weights, options);
      check_alike(fit, whole);
      CHECK(report_of(fit).route == (panel.labels.cols() == 1 ? Route::means : Route::direct));
      if (kind == Kind::hc3) CHECK(max_abs_error(fit.leverage, whole.leverage) < 1e-10);
    }
  }
}

TEST_CASE("fixed effects take any labels, layout and scale") {
  const Panel panel = crossed(100, {10, 4});
  const pl::Inference plain = absorbed(panel);
  Panel odd = panel;
  odd.labels.col(0) =
      panel.labels.col(0).unaryExpr([](int l) { return l < 5 ? INT_MIN + l : INT_MAX - l + 5; });
  odd.labels.col(1).array() -= 2;
  check_alike(absorbed(odd), plain);
  CHECK(max_abs_error(absorbed(odd).predict(odd.X, odd.labels), panel.y - plain.residuals) < 1e-12);
  const Eigen::SparseMatrix<double> sparse = panel.X.sparseView();
  check_alike(pl::infer(sparse, panel.y, {.absorb = panel.labels}), plain);
  const pl::Inference huge = pl::infer(1e200 * panel.X, 1e100 * panel.y, {.absorb = panel.labels});
  CHECK(max_rel_error(1e100 * huge.standard_errors, plain.standard_errors) < 1e-12);

  odd.X = (64 * panel.X).array().round();
  const pl::Inference near = absorbed(odd);
  odd.X.array() += 1e12;
  check_alike(absorbed(odd), near);
}

TEST_CASE("two stages take fixed effects") {
  const Panel panel = crossed(150, {10, 4});
  const pl::InferenceOptions options{
      .endogenous = {0},
      .instruments = panel.X.col(0).replicate(1, 2) + support::Random(1).matrix(150, 2)};
  check_alike(absorbed(panel, options), pl::infer(with_dummies(panel), panel.y, options));
}

TEST_CASE("the effects are read back, and predict") {
  Panel panel = crossed(200, {4, 10});
  panel.labels.bottomRows(100).array() += 50;
  const pl::Inference fit = absorbed(panel, {.absorb_names = {"year", "firm"}});
  check_alike(fit, pl::infer(with_dummies(panel), panel.y));
  CHECK(report_of(fit).groups == 2);
  CHECK(report_of(fit).parameters == 26);
  CHECK_THAT(printed(fit), ContainsSubstring("year (8 levels), firm (20 levels); 26 parameters") &&
                               ContainsSubstring("2 groups"));
  const pl::FactorEffects& firms = fit.effects.factors[1];
  CHECK(firms.values[firms.find(0)] == 0);
  CHECK(firms.values[firms.find(50)] == 0);
  CHECK(firms.groups[firms.find(0)] != firms.groups[firms.find(50)]);
  CHECK(max_abs_error(fit.predict(panel.X, panel.labels), panel.y - fit.residuals) < 1e-12);

  panel.labels(7, 1) = 51;
  CHECK_THROWS_WITH(
      fit.predict(panel.X, panel.labels),
      ContainsSubstring("row 7") && ContainsSubstring("year and firm are from disconnected"));
  panel.labels(3, 1) = 20;
  CHECK_THROWS_WITH(fit.predict(panel.X, panel.labels),
                    ContainsSubstring("row 3") && ContainsSubstring("firm has the label 20"));
  CHECK_THROWS_WITH(fit.predict(panel.X, panel.labels.leftCols(1)),
                    ContainsSubstring("absorbed 2 factors"));
  CHECK_THROWS_WITH(fit.confidence_intervals(panel.X), ContainsSubstring("no intervals"));
}

TEST_CASE("dependencies among three factors are counted, and bind predictions") {
  Panel panel = crossed(200, {6, 7, 1});
  SECTION("age, period and cohort") {
    panel.labels.col(2) = panel.labels.col(0) + panel.labels.col(1);
  }
  SECTION("one factor within another") { panel.labels.col(2) = panel.labels.col(1) / 2; }
  const pl::Inference fit = absorbed(panel);
  check_alike(fit, pl::infer(with_dummies(panel), panel.y));
  CHECK(report_of(fit).parameters_are_exact);
  CHECK(max_abs_error(fit.predict(panel.X, panel.labels), panel.y - fit.residuals) < 1e-10);
  panel.labels.row(5) << 0, 0, 2;
  CHECK_THROWS_WITH(fit.predict(panel.X, panel.labels),
                    ContainsSubstring("row 5") && ContainsSubstring("break a dependency"));
}

TEST_CASE("what the effects absorb is named, on every route") {
  const auto [panel, route] = GENERATE(
      std::pair(crossed(300, {20, 6, 4}), Route::direct),
      std::pair(support::workers_and_firms(2400, 1200, 3, 0.5, 2), Route::approximate_cholesky));
  const Eigen::ArrayXXd labels = panel.labels.cast<double>();
  const VectorXd in_span = labels.col(0).sin() + 1e3 * labels.col(1).sqrt() + labels.col(2) / 7;
  const pl::Inference plain = absorbed(panel);
  Panel wider = panel;
  wider.X.resize(panel.X.rows(), 4);
  wider.X << in_span, panel.X, VectorXd::Constant(panel.X.rows(), 0.1);
  const pl::Inference fit = absorbed(wider, {.names = {"tenure", "a", "b", "constant"}});
  CHECK(report_of(fit).route == route);
  CHECK(report_of(fit).absorbed_columns == std::vector<Index>{0, 3});
  CHECK(pl::detail::is_nan(fit.estimates[0]));
  CHECK(pl::detail::is_nan(fit.standard_errors[3]));
  CHECK(max_rel_error(fit.standard_errors.segment(1, 2), plain.standard_errors) < 1e-10);
  REQUIRE(fit.warnings.size() == 1);
  CHECK_THAT(fit.warnings[0], ContainsSubstring("absorb tenure, constant"));
  CHECK(nlohmann::json(fit)["absorption"]["absorbed_columns"][0] == "tenure");

  // A combination of two columns.
  wider.X.resize(panel.X.rows(), 3);
  wider.X << panel.X, in_span - 3 * panel.X.col(1);
  const pl::Inference both = absorbed(wider);
  CHECK(both.undetermined == std::vector<Index>{1, 2});
  CHECK(both.warnings.contains("rank_deficient"));
  CHECK(std::abs(both.standard_errors[0] / plain.standard_errors[0] - 1) < 1e-10);
  CHECK(max_abs_error(both.predict(wider.X, wider.labels), panel.y - plain.residuals) < 1e-6);

  // A column with a billionth of its own is not absorbed.
  wider.X = panel.X;
  wider.X.col(1) = in_span + 1e-5 * panel.X.col(1);
  CHECK(std::abs(1e-5 * absorbed(wider).estimates[1] / plain.estimates[1] - 1) < 1e-5);

  wider.X = in_span;
  CHECK(report_of(absorbed(wider)).absorbed_columns.size() == 1);
}

TEST_CASE("singletons are counted, and change no slope") {
  Panel panel = crossed(100, {8, 5});
  const pl::Inference without =
      pl::infer(panel.X.topRows(97), panel.y.head(97), {.absorb = panel.labels.topRows(97)});
  panel.labels.bottomRows(3) << 20, 0, 20, 30, 21, 30;  // Each is alone once the next has gone.
  const pl::Inference fit = absorbed(panel);
  CHECK(report_of(fit).singletons == 3);
  CHECK(fit.observations == 100);
  CHECK(max_rel_error(fit.standard_errors, without.standard_errors) < 1e-12);
  CHECK_THAT(printed(fit), ContainsSubstring("3 rows, kept"));
  const pl::InferenceOptions robust{.covariance = pl::Covariance::hc3};
  check_alike(absorbed(panel, robust), pl::infer(with_dummies(panel), panel.y, robust));
}

TEST_CASE("bad fixed effects are refused") {
  Panel panel = crossed(30, {3, 2});
  CHECK_THROWS_WITH(pl::infer(panel.X, panel.y, {.absorb = panel.labels.topRows(5)}),
                    ContainsSubstring("absorb has 5 rows"));
  CHECK_THROWS_WITH(absorbed(panel, {.absorb_names = {"one"}}),
                    ContainsSubstring("absorb_names has 1"));
  CHECK_THROWS_WITH(absorbed(panel, {.loss = pl::Loss::gamma()}),
                    ContainsSubstring("squared or poisson"));
  CHECK_THROWS_WITH(absorbed(panel, {.loss = pl::Loss::poisson()}),
                    ContainsSubstring("at least 0"));
  panel.labels.col(0).setLinSpaced(0, 29);
  CHECK_THROWS_WITH(absorbed(panel), ContainsSubstring("30 observations for 30 parameters"));
  panel.X(4, 1) = NAN;
  CHECK_THROWS_WITH(absorbed(panel), ContainsSubstring("X is NaN at row 4, column 1"));
  CHECK_THROWS_WITH(absorbed(crossed(20000, {7000, 6000}), {.covariance = pl::Covariance::hc2}),
                    ContainsSubstring("the limit is 5000, so use hc1"));
}

}  // namespace absorb_test
