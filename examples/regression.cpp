// Least squares on real data: US consumer spending from income, investment and the economy's state.
#include <Eigen/Core>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <plumbline/least_squares.hpp>

#include "support/csv.hpp"

namespace pl = plumbline;

int main() {
  const support::Table data = support::read_sample("us_macro.csv");
  const support::Table features =
      data.select({"realdpi", "realinv", "realgovt", "tbilrate", "unemp"});
  const Eigen::MatrixXd& X = features.values;
  const Eigen::VectorXd y = data.column("realcons");

  // The rows are quarters in order, so the honest test is on the last ones.
  const pl::Index held_out = 20;
  const pl::Index known = X.rows() - held_out;
  const auto [model, report] = pl::fit_least_squares(X.topRows(known), y.head(known));

  std::cout
      << "US consumer spending (realcons, billions of dollars a year), by quarter from 1959\n\n"
      << report << "\nCoefficients\n"
      << std::left;
  pl::Index j = 0;
  for (const auto& name : features.names) {
    std::cout << "  " << std::setw(20) << name << model.coefficients()[j++] << '\n';
  }
  std::cout << "  " << std::setw(20) << "(intercept)" << model.intercept() << '\n';

  const Eigen::VectorXd truth = y.tail(held_out);
  const auto rms_error = [&](const Eigen::VectorXd& predicted) {
    return (predicted - truth).norm() / std::sqrt(static_cast<double>(held_out));
  };
  const double error = rms_error(model.predict(X.bottomRows(held_out)));
  std::cout << "\nOn the last " << held_out << " quarters, which the fit has not seen\n"
            << std::fixed << std::setprecision(1) << "  RMS error           " << error << " ("
            << 100 * error / truth.mean() << "% of spending)\n"
            << "  with no model       "
            << rms_error(Eigen::VectorXd::Constant(held_out, y[known - 1]))
            << " (repeating the last known value)\n";
}
