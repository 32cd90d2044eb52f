// The figures are those of fixest 0.14.2, with its default corrections.

#include <cmath>

#include "absorb/dummies.hpp"

namespace absorb_test {

inline void check_term(const pl::Inference& fit, Index j, double estimate, double error) {
  CHECK(report_of(fit).status == pl::Status::converged);
  CHECK(std::abs(fit.estimates[j] / estimate - 1) < 1e-9);
  CHECK(std::abs(fit.standard_errors[j] / error - 1) < 1e-5);
}

TEST_CASE("trade has fixest's estimates and errors") {
  const std::optional<Panel> trade = support::trade_panel();
  if (!trade) SKIP("no trade.csv");
  Panel logs = *trade;
  logs.y = logs.y.array().log();
  // feols(log(Euros) ~ log(dist_km) | Origin + Destination + Product + Year, cluster = ~Origin)
  pl::InferenceOptions options{.covariance = pl::Covariance::clustered,
                               .clusters = logs.labels.col(0)};
  const pl::Inference fit = absorbed(logs, options);
  check_term(fit, 0, -2.1698759575348, 0.154283438602);
  CHECK(report_of(fit).nested_factors == std::vector<Index>{0});
  CHECK_THAT(printed(fit), ContainsSubstring("nested in clusters  factor0"));
  // cluster = ~Origin + Product
  options.second_clusters = logs.labels.col(2);
  check_term(absorbed(logs, options), 0, -2.1698759575348, 0.1602648702538);
  // vcov = "hetero", weights = ~dist_km
  check_term(pl::infer(logs.X, logs.y, logs.X.array().exp(),
                       {.covariance = pl::Covariance::hc1,
                        .weight_kind = pl::WeightKind::precisions,
                        .absorb = logs.labels}),
             0, -2.16941373580854, 0.02620206093546);
  // fepois(Euros ~ log(dist_km) | Origin + Destination + Product + Year, cluster = ~Origin)
  options.loss = pl::Loss::poisson();
  options.second_clusters = {};
  check_term(absorbed(*trade, options), 0, -1.5278743766661, 0.115678161416);
}

TEST_CASE("flights have fixest's estimates and errors") {
  const std::optional<Panel> flights = support::flights_panel();
  if (!flights) SKIP("no flights.csv");
  // feols(arr_delay ~ dep_delay + distance | tailnum + dest + month^day, vcov = "iid",
  //       fixef.rm = "none")
  const pl::Inference fit = absorbed(*flights);
  check_term(fit, 0, 0.98903454073255, 0.000760420332);
  check_term(fit, 1, -0.01267322099323, 0.005594774207);
  CHECK(report_of(fit).route == Route::direct);
}

}  // namespace absorb_test
