// Far more features than rows, three ways: the dual system, iterating, and a random projection.
#include <Eigen/Core>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <plumbline/least_squares.hpp>
#include <string>

#include "support/random.hpp"

namespace pl = plumbline;

namespace {

constexpr pl::Index rows = 300;
constexpr pl::Index held_out = 200;
constexpr pl::Index features = 20000;
constexpr double ridge = 1e4;

/// Adds each column of X, with a random sign, into one of `width` columns. That keeps the inner
/// products between rows, to within about 1 / sqrt(width), and they are all a ridge fit depends on.
Eigen::MatrixXd project(const Eigen::MatrixXd& X, pl::Index width) {
  support::Random random(2);
  Eigen::MatrixXd narrow = Eigen::MatrixXd::Zero(X.rows(), width);
  for (const auto column : X.colwise()) {
    const double sign = random.index(2) == 0 ? 1 : -1;
    narrow.col(random.index(width)) += sign * column;
  }
  return narrow;
}

void score(const std::string& label, const Eigen::MatrixXd& X, const Eigen::VectorXd& y,
           const pl::LinearModel& model, double seconds) {
  const Eigen::VectorXd truth = y.tail(held_out);
  const double unexplained = (model.predict(X.bottomRows(held_out)) - truth).squaredNorm() /
                             (truth.array() - truth.mean()).square().sum();
  std::cout << "  " << std::left << std::setw(26) << label << std::right << std::fixed
            << std::setprecision(4) << std::setw(12) << 1 - unexplained << std::setprecision(1)
            << std::setw(10) << 1000 * seconds << '\n';
}

}  // namespace

int main() {
  // Like spectra or gene counts: thousands of noisy measurements of twenty hidden causes.
  support::Random random(1);
  const Eigen::MatrixXd causes = random.matrix(rows + held_out, 20);
  Eigen::MatrixXd X = 3 * random.matrix(rows + held_out, features);
  for (auto column : X.colwise()) column += causes * random.vector(causes.cols());
  const Eigen::VectorXd y = causes.rowwise().sum() + 0.5 * random.vector(rows + held_out);

  // With fewer rows than features the fit solves a rows x rows system, not a features x features
  // one.
  const auto dual = pl::fit_least_squares(X.topRows(rows), y.head(rows), {.ridge = ridge});
  const auto iterated = pl::fit_least_squares(X.topRows(rows), y.head(rows),
                                              {.ridge = ridge, .method = pl::Method::iterative});
  std::cout << "By the dual system (X'X would take " << features * features * 8 / 1000000
            << " MB)\n"
            << dual.report << "\nBy iterating\n"
            << iterated.report << "\nTheir coefficients differ by " << std::setprecision(2)
            << (dual.model.coefficients() - iterated.model.coefficients()).norm() /
                   dual.model.coefficients().norm()
            << " of their norm. A projection solves another, nearby problem.\n\n"
            << std::setw(40) << "held-out R^2" << std::setw(10) << "ms" << '\n';
  score("dual system", X, y, dual.model, dual.report.seconds.total);
  score("iterative", X, y, iterated.model, iterated.report.seconds.total);

  for (const pl::Index width : {30, 100, 2000}) {
    const auto start = std::chrono::steady_clock::now();
    const Eigen::MatrixXd narrow = project(X, width);
    const auto fit = pl::fit_least_squares(narrow.topRows(rows), y.head(rows), {.ridge = ridge});
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    score("projected to " + std::to_string(width), narrow, y, fit.model, time.count());
  }
}
