#include <cmath>
#include <plumbline/least_squares.hpp>

int main() {
  const Eigen::MatrixXd X{{0}, {1}, {3}, {4}};
  const Eigen::VectorXd y{{-1, -1, 1, 1}};
  const double slope = plumbline::fit_least_squares(X, y).model.coefficients()[0];
  return std::abs(slope - 0.6) < 1e-12 ? 0 : 1;
}
