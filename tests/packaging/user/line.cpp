// The fit that is quickest to compile.
#include <cmath>
#include <plumbline/rls.hpp>

int main() {
  plumbline::RecursiveLeastSquares<double> rls(1);
  for (const double x : {1.0, 2.0, 4.0}) rls.update(Eigen::Matrix<double, 1, 1>(x), 3 * x + 1);
  return std::abs(rls.model().coefficients()[0] - 3) < 1e-9 ? 0 : 1;
}
