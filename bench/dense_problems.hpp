// The real problems of the dense least-squares race, and generated stand-ins of the same character.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/random.hpp"
#include "support/real_data.hpp"

namespace bench {

struct DenseProblem {
  std::string name;
  std::function<std::optional<support::RealProblem>()> real;  ///< Empty if there is no such file.
  std::function<Eigen::MatrixXd(support::Random&)> generated;
};

/// Columns that share ten factors, each with `noise` of its own.
inline Eigen::MatrixXd factor_columns(support::Random& random, Eigen::Index rows, Eigen::Index cols,
                                      double noise) {
  const Eigen::MatrixXd factors = random.matrix(rows, 10);
  Eigen::MatrixXd X = noise * random.matrix(rows, cols);
  for (Eigen::Index j = 0; j < cols; ++j) {
    for (const auto& factor : factors.colwise()) X.col(j) += random.normal() * factor;
  }
  return X;
}

/// Pixels in [0, 1]: neighbours are alike, and towards the edges, by `fading`, ever more are zero.
inline Eigen::MatrixXd pixel_columns(support::Random& random, Eigen::Index rows, Eigen::Index cols,
                                     double fading) {
  const Eigen::VectorXd brightness = 0.5 * random.vector(rows);
  Eigen::VectorXd shade = random.vector(rows);
  Eigen::MatrixXd X(rows, cols);
  for (Eigen::Index j = 0; j < cols; ++j) {
    const double edge = static_cast<double>(2 * j - cols) / static_cast<double>(cols);
    for (double& value : shade) value = 0.95 * value + random.uniform(-0.54, 0.54);
    X.col(j) = ((shade + brightness).array() + 0.3 - fading * edge * edge).max(0.0).min(1.0);
  }
  return X;
}

/// So many `numeric` columns, and a dummy for each level of each factor. Later levels are rarer.
inline Eigen::MatrixXd dummy_columns(support::Random& random, Eigen::Index rows,
                                     Eigen::Index numeric, const std::vector<int>& levels) {
  Eigen::Index cols = numeric;
  for (const int count : levels) cols += count;
  Eigen::MatrixXd X = Eigen::MatrixXd::Zero(rows, cols);
  X.leftCols(numeric) = random.matrix(rows, numeric).array().exp();
  for (Eigen::Index first = numeric; const int count : levels) {
    for (Eigen::Index i = 0; i < rows; ++i) {
      X(i, first + static_cast<Eigen::Index>(count * std::pow(random.uniform(), 2))) = 1;
    }
    first += count;
  }
  return X;
}

inline std::vector<DenseProblem> dense_problems() {
  using support::Random;
  const auto file = [](const char* name) {
    return [name] { return support::libsvm_problem(name); };
  };
  const auto districts = [](Random& random) {
    const Eigen::RowVectorXd means{{4, 29, 2600, 540, 1400, 500, 36, -120}};
    return Eigen::MatrixXd(factor_columns(random, 20640, 8, 0.3).rowwise() + means);
  };
  return {{"fashion", [] { return support::fashion_mnist(); },
           [](Random& random) { return pixel_columns(random, 60000, 784, 1); }},
          {"factors", {}, [](Random& random) { return factor_columns(random, 20000, 600, 0.1); }},
          {"flights", support::flights,
           [](Random& random) {
             return dummy_columns(random, 327346, 2, {11, 30, 18, 15, 8, 103});
           }},
          {"a9a", file("a9a"),
           [](Random& random) {
             return dummy_columns(random, 32561, 0, {5, 8, 5, 16, 5, 7, 14, 6, 5, 2, 2, 2, 5, 41});
           }},
          {"cadata", file("cadata"), districts},
          {"mnist5k", file("mnist5k.parity"),
           [](Random& random) { return pixel_columns(random, 5000, 779, 6); }}};
}

}  // namespace bench
