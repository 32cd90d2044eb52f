// Both solvers, in C++17 and with no build system.
#include <cmath>
#include <plumbline/plumbline.hpp>

int main() {
  const Eigen::MatrixXd X{{0}, {1}, {3}, {4}};
  const Eigen::VectorXd y{{-1, -1, 1, 1}};
  const double slope = plumbline::fit_least_squares(X, y).model.coefficients()[0];
  const double w = plumbline::fit_svc(X, y).model.coefficients()[0];
  return std::abs(slope - 0.6) < 1e-12 && std::abs(w - 1) < 1e-3 ? 0 : 1;
}
