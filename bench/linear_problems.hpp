// Two-class problems for the linear SVM: public data, or generated data in their place.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cmath>
#include <string>

#include "plumbline/io/libsvm.hpp"
#include "support/paths.hpp"
#include "support/random.hpp"

namespace bench {

struct LinearProblem {
  std::string name;
  Eigen::SparseMatrix<double, Eigen::RowMajor> X;
  Eigen::VectorXd y;  ///< -1 or +1.
};

/// Rows of about unit length with up to `per_row` entries, and labels from a noisy linear rule.
inline LinearProblem generated_problem(Eigen::Index rows, Eigen::Index features, int per_row) {
  support::Random random(1);
  LinearProblem problem{"generated", {}, {}};
  problem.X = per_row < features ? random.sparse(rows, features, per_row)
                                 : decltype(problem.X)(random.matrix(rows, features).sparseView());
  problem.X /= std::sqrt(per_row);
  const Eigen::VectorXd f = problem.X * random.vector(features);
  problem.y = (f + 0.4 * random.vector(rows)).cwiseSign();
  return problem;
}

/// Label 1 of a public file against the rest; of "r8", label 3. Without the file, "a9a" and "r8"
/// keep their shapes, and any other gets that of "cod-rna.std".
inline LinearProblem linear_problem(const std::string& name) {
  if (const auto path = support::data_path("svm/" + name)) {
    const auto [X, y] = plumbline::read_libsvm_sparse(*path);
    return {name, X, 2 * (y.array() == (name == "r8" ? 3 : 1)).cast<double>() - 1};
  }
  LinearProblem problem = name == "a9a"  ? generated_problem(32561, 123, 14)
                          : name == "r8" ? generated_problem(5485, 19982, 60)
                                         : generated_problem(59535, 8, 8);
  problem.name = "stand-in for " + name;
  return problem;
}

}  // namespace bench
