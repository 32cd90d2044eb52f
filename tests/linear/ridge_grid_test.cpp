#include <cmath>

#include "plumbline/linear.hpp"
#include "support/catch.hpp"

namespace pl = plumbline;

TEST_CASE("a grid of ridges runs from hardly any slopes to nearly whole ones, in any units") {
  const double unit = GENERATE(1e-6, 1e5);
  const pl::Loss loss = GENERATE(pl::Loss::squared(), pl::Loss::poisson());
  Eigen::MatrixXd X(40, 2);
  Eigen::VectorXd y(40);
  for (int i = 0; i < 40; ++i) {
    X.row(i) << unit * std::sin(i), 100 * unit * std::cos(3 * i);
    y[i] = 1000 * (3 + std::sin(i) + std::cos(3 * i));
  }
  const pl::LinearOptions options{.loss = loss, .standardize = GENERATE(false, true)};
  const std::vector<double> grid = pl::ridge_grid(X, y, options, 7);
  REQUIRE(grid.size() == 7);
  const auto slopes = [&](double ridge) {
    pl::LinearOptions with_ridge = options;
    with_ridge.ridge = ridge;
    return Eigen::ArrayXd(pl::fit_linear(X, y, with_ridge).model.coefficients());
  };
  CHECK((slopes(grid.front()) / slopes(0)).abs().maxCoeff() < 0.11);
  CHECK((slopes(grid.back()) / slopes(0)).minCoeff() > 0.999);
}
