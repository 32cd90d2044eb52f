// The problems of peers_svm.cpp: public data, or generated data of the same character in their
// place.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "support/random.hpp"
#include "support/real_data.hpp"
#include "svm_peers.hpp"

namespace bench {

struct RbfSetting {
  std::string name;
  double C;
  double gamma;
  Eigen::Index rows;
  Eigen::Index features;
  Eigen::Index classes;  ///< 0 for regression.
  bool is_standard;
  bool is_hard;
};

inline const std::vector<RbfSetting> rbf_settings{
    {"a9a", 1, 0.05, 32561, 123, 2, true, false},
    {"w8a", 10, 0.05, 49749, 300, 2, true, false},
    {"magic04.std", 10, 0.1, 19020, 10, 2, true, false},
    {"cod-rna.std", 1, 0.125, 59535, 8, 2, true, false},
    {"mnist5k.parity", 10, 0.02, 5000, 784, 2, true, true},
    {"letter.scale", 16, 4, 15000, 16, 26, true, false},
    {"fashion-mnist", 10, 0.02, 20000, 784, 10, false, true},
    {"cadata", 10, 0.5, 20640, 8, 0, false, true}};

/// Two classes with a curved boundary, and some noise across it.
inline RbfProblem curved_boundary(Eigen::Index rows, Eigen::Index features) {
  support::Random random(1);
  RbfProblem problem{"generated", random.matrix(rows, features), 0.2 * random.vector(rows), 1,
                     1 / static_cast<double>(features)};
  for (Eigen::Index i = 0; i < rows; ++i) {
    problem.y[i] = problem.y[i] + problem.X(i, 0) > std::sin(2 * problem.X(i, 1)) ? 1 : -1;
  }
  return problem;
}

/// Images of 28 x 28 on a background of zeros. Each of ten shapes is six blots, which every image
/// moves a little. Two classes are thin shapes, odd against even; ten are thick ones.
inline void draw_images(Eigen::Index classes, support::Random& random, RbfProblem& problem) {
  const Eigen::MatrixXd shapes = 14 + 4 * random.matrix(10, 12).array();
  const double radius = classes == 2 ? 3.2 : 6;
  for (Eigen::Index i = 0; i < problem.X.rows(); ++i) {
    const Eigen::Index shape = random.index(10);
    problem.y[i] = static_cast<double>(shape % classes);
    const Eigen::RowVectorXd centres = shapes.row(shape) + 0.6 * radius * random.matrix(1, 12);
    for (int row = 0; row < 28; ++row) {
      for (int column = 0; column < 28; ++column) {
        double& pixel = problem.X(i, 28 * row + column);
        for (Eigen::Index k = 0; k < 12; k += 2) {
          const double distance = std::hypot(row - centres[k], column - centres[k + 1]);
          pixel = std::max(pixel, std::min(2 - 2 * distance / radius, 1.0));
        }
      }
    }
  }
}

/// A curved and noisy function of features with long tails.
inline void draw_prices(support::Random& random, RbfProblem& problem) {
  const Eigen::MatrixXd Z = random.matrix(problem.X.rows(), 4);
  const Eigen::MatrixXd mixed = Z * random.matrix(4, 8) / 2 + 0.2 * random.matrix(Z.rows(), 8);
  problem.X = mixed;
  problem.X.leftCols(4) = (0.8 * mixed.leftCols(4)).array().exp();
  problem.y =
      Z.col(0).array() + (2 * Z.col(1)).array().sin() + 0.5 * random.vector(Z.rows()).array();
}

/// Classes by the nearest of some noisy prototypes. From 100 features on, rows are 14 ones.
inline void draw_table(const RbfSetting& setting, support::Random& random, RbfProblem& problem) {
  if (setting.features < 100) {
    problem.X = random.matrix(setting.rows, setting.features) /
                std::sqrt(setting.gamma * static_cast<double>(setting.features));
  } else {
    problem.X =
        Eigen::MatrixXd(random.sparse(setting.rows, setting.features, 14)).cwiseSign().cwiseAbs();
  }
  Eigen::MatrixXd scores = problem.X * random.matrix(setting.features, setting.classes);
  scores.rowwise() -= scores.colwise().mean().eval();
  scores +=
      0.3 * std::sqrt(scores.cwiseAbs2().mean()) * random.matrix(setting.rows, setting.classes);
  for (Eigen::Index i = 0, best = 0; i < setting.rows; ++i) {
    scores.row(i).maxCoeff(&best);
    problem.y[i] = static_cast<double>(best);
  }
}

/// A regression has its features and its target standardised.
inline RbfProblem rbf_problem(const RbfSetting& setting) {
  RbfProblem problem{setting.name, {}, {}, setting.C, setting.gamma, setting.classes == 0};
  const auto real = setting.name == "fashion-mnist" ? support::fashion_mnist(setting.rows)
                                                    : support::libsvm_problem(setting.name);
  if (real) {
    problem.X = real->X;
    problem.y = real->y;
  } else {
    support::Random random(1);
    problem.name = "stand-in for " + setting.name;
    problem.X.setZero(setting.rows, setting.features);
    problem.y.resize(setting.rows);
    if (problem.is_regression) {
      draw_prices(random, problem);
    } else if (setting.features == 784) {
      draw_images(setting.classes, random, problem);
    } else {
      draw_table(setting, random, problem);
    }
  }
  const auto standardise = [](auto&& column) {
    column.array() -= column.mean();
    column /= std::sqrt(column.cwiseAbs2().mean());
  };
  if (problem.is_regression) {
    for (auto column : problem.X.colwise()) standardise(column);
    standardise(problem.y);
  }
  return problem;
}

}  // namespace bench
