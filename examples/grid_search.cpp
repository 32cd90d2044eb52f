// Chooses C and gamma by cross-validation, and scores the choice on rows that had no part in it.
//
//   grid_search               on samples/breast_cancer.csv
//   grid_search TRAIN TEST    on two LIBSVM data files, such as svmguide1 and svmguide1.t
#include <Eigen/Core>
#include <algorithm>
#include <exception>
#include <iomanip>
#include <iostream>
#include <plumbline/io/libsvm.hpp>
#include <plumbline/svm.hpp>

#include "support/csv.hpp"
#include "support/holdout.hpp"

namespace pl = plumbline;

namespace {

support::Holdout read_files(const char* training, const char* test) {
  const auto [X, y] = pl::read_libsvm(training);
  const auto [X_test, y_test] = pl::read_libsvm(test);
  // A file does not mention features that are zero throughout, so either may be the narrower.
  const auto widened = [columns = std::max(X.cols(), X_test.cols())](Eigen::MatrixXd matrix) {
    matrix.conservativeResizeLike(Eigen::MatrixXd::Zero(matrix.rows(), columns));
    return matrix;
  };
  return {{widened(X), y}, {widened(X_test), y_test}};
}

void compare(const support::Labelled& known, const support::Labelled& unseen) {
  const pl::SvcOptions raw{.kernel = pl::Kernel::rbf()};
  const pl::SvcOptions scaled{.kernel = pl::Kernel::rbf(), .standardize = true};
  const auto [tuned, report] = pl::grid_search_svc(known.X, known.y, {}, scaled);
  std::cout << report << "\nAccuracy on " << unseen.y.size() << " rows that no fit has seen\n"
            << std::fixed << std::setprecision(2) << std::left;

  const auto score = [&](const char* name, const pl::SvcModel& model) {
    const Eigen::VectorXd predicted = model.predict(unseen.X);
    std::cout << "  " << std::setw(32) << name
              << 100 * (predicted.array() == unseen.y.array()).cast<double>().mean() << "%\n";
  };
  score("default C and gamma", pl::fit_svc(known.X, known.y, raw).model);
  score("standardised", pl::fit_svc(known.X, known.y, scaled).model);
  score("standardised and searched", tuned);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 1 && argc != 3) {
    std::cerr << "usage: grid_search [TRAIN TEST]\n";
    return 2;
  }
  try {
    const auto [known, unseen] =
        argc == 3
            ? read_files(argv[1], argv[2])
            : support::hold_out_every(4, support::read_sample("breast_cancer.csv"), "malignant");
    compare(known, unseen);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
