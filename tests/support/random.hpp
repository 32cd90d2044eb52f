// Seeded random data. Eigen's Random() and the standard distributions differ between versions and
// libraries; std::mt19937_64 does not.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

namespace support {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * 0x1p-53 * static_cast<double>(engine_() >> 11);
  }

  /// One of 0, ..., count - 1.
  Eigen::Index index(Eigen::Index count) {
    return static_cast<Eigen::Index>(engine_() % static_cast<std::uint64_t>(count));
  }

  /// Standard normal, by Box and Muller's transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Standard normal entries.
  Eigen::MatrixXd matrix(Eigen::Index rows, Eigen::Index cols) {
    Eigen::MatrixXd result(rows, cols);
    std::generate_n(result.data(), result.size(), [this] { return normal(); });
    return result;
  }

  Eigen::VectorXd vector(Eigen::Index size) { return matrix(size, 1); }

  /// Orthonormal columns (cols <= rows), by Gram-Schmidt applied twice.
  Eigen::MatrixXd orthonormal(Eigen::Index rows, Eigen::Index cols) {
    Eigen::MatrixXd Q = matrix(rows, cols);
    for (Eigen::Index j = 0; j < cols; ++j) {
      for (int pass = 0; pass < 2; ++pass) {
        for (Eigen::Index k = 0; k < j; ++k) Q.col(j) -= Q.col(k).dot(Q.col(j)) * Q.col(k);
      }
      Q.col(j).normalize();
    }
    return Q;
  }

  /// A matrix whose singular values fall geometrically from 1 to 1 / condition.
  Eigen::MatrixXd conditioned(Eigen::Index rows, Eigen::Index cols, double condition) {
    const Eigen::Index rank = std::min(rows, cols);
    const auto steps = static_cast<double>(std::max<Eigen::Index>(rank - 1, 1));
    Eigen::MatrixXd U = orthonormal(rows, rank);
    for (Eigen::Index j = 0; j < rank; ++j) {
      U.col(j) *= std::pow(condition, -static_cast<double>(j) / steps);
    }
    const Eigen::MatrixXd Vt = orthonormal(cols, rank).transpose();
    return U * Vt;
  }

  /// Up to `per_row` standard normal entries in each row.
  Eigen::SparseMatrix<double, Eigen::RowMajor> sparse(Eigen::Index rows, Eigen::Index cols,
                                                      int per_row) {
    Eigen::SparseMatrix<double, Eigen::RowMajor> result(rows, cols);
    result.reserve(rows * per_row);
    std::vector<Eigen::Index> columns;
    for (Eigen::Index i = 0; i < rows; ++i) {
      columns.resize(static_cast<std::size_t>(per_row));
      for (auto& j : columns) j = index(cols);
      std::sort(columns.begin(), columns.end());
      columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
      result.startVec(i);
      for (const auto j : columns) result.insertBack(i, j) = normal();
    }
    result.finalize();
    return result;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace support
