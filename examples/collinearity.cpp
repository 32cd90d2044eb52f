// Finding collinearity in the US economic series, and three ways to cure it.
#include <Eigen/Core>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <plumbline/diagnostics.hpp>
#include <plumbline/inference.hpp>
#include <string>

#include "support/csv.hpp"

namespace pl = plumbline;

namespace {

/// Prints how far the standardised coefficients move between the even and the odd years, and the
/// error of each half's model on the other half.
template <class Fit>
void judge(const std::string& label, const Eigen::MatrixXd& X, const Eigen::VectorXd& y,
           const Eigen::VectorXd& is_odd, const Fit& fit) {
  const Eigen::VectorXd is_even = 1 - is_odd.array();
  const pl::LinearModel odd = fit(X, y, is_odd);  // A row of weight zero is left out.
  const pl::LinearModel even = fit(X, y, is_even);

  const Eigen::VectorXd spreads = (X.rowwise() - X.colwise().mean()).colwise().norm();
  const double movement = (odd.coefficients() - even.coefficients()).cwiseProduct(spreads).norm() /
                          (y.array() - y.mean()).matrix().norm();
  const Eigen::VectorXd predicted =
      is_even.cwiseProduct(odd.predict(X)) + is_odd.cwiseProduct(even.predict(X));
  std::cout << "  " << std::left << std::setw(28) << label << std::right << std::fixed
            << std::setprecision(3) << std::setw(18) << movement << std::setprecision(1)
            << std::setw(18) << (predicted - y).norm() / std::sqrt(static_cast<double>(y.size()))
            << '\n';
}

}  // namespace

int main() {
  const support::Table data = support::read_sample("us_macro.csv");
  const support::Table all = data.without({"year", "quarter", "realcons"});
  const Eigen::VectorXd y = data.column("realcons");

  const pl::Diagnostics before = pl::diagnose(all.values, {.names = all.names});
  std::cout << "Explaining consumer spending by every other series\n\n" << before;

  support::Names redundant;
  for (const auto& found : before.near_dependencies) {
    redundant.push_back(all.names[static_cast<std::size_t>(found.column)]);
  }
  const support::Table kept = all.without(redundant);
  std::cout << "\nAfter dropping the columns that the advice names\n\n"
            << pl::diagnose(kept.values, {.names = kept.names}) << '\n'
            << pl::infer(kept.values, y,
                         {.names = kept.names, .covariance = pl::Covariance::newey_west});

  const auto plain = [](const auto&... given) { return pl::fit_least_squares(given...).model; };
  const auto ridge = [](const auto&... given) {
    return pl::fit_ridge_path(given..., {.standardize = true}).model;
  };
  const auto components = [](const auto&... given) {
    return pl::fit_principal_components(given..., {.threshold = 0.03}).model;
  };
  const Eigen::VectorXd is_odd =
      data.column("year").unaryExpr([](double year) { return std::fmod(year, 2); });
  std::cout << "\nFitted to the odd years and to the even years apart\n"
            << std::setw(48) << "coefficients move" << std::setw(18) << "held-out error" << '\n';
  judge("all columns", all.values, y, is_odd, plain);
  judge("columns dropped", kept.values, y, is_odd, plain);
  judge("ridge by leave-one-out", all.values, y, is_odd, ridge);
  judge("leading principal components", all.values, y, is_odd, components);
  std::cout << "The first figure is the distance between the two fits' standardised coefficients. "
               "Every cure\n"
               "steadies them. Dropping columns or components throws information away; the ridge "
               "does not.\n";
}
