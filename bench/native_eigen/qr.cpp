#include "qr.hpp"

#include <Eigen/QR>

void bench::solve_by_native_qr(const double* X, const double* y, std::ptrdiff_t rows,
                               std::ptrdiff_t cols, double* b) {
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(Eigen::MatrixXd::Map(X, rows, cols));
  Eigen::VectorXd::Map(b, cols) = qr.solve(Eigen::VectorXd::Map(y, rows));
}
