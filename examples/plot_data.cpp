// The numbers behind four of the manual's pictures, which `./run plots` then draws.
//
//   plot_data [FOLDER]    writes CSV files there, or else prints them
#include <Eigen/Core>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <plumbline/diagnostics.hpp>
#include <plumbline/linear.hpp>
#include <plumbline/svm.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/csv.hpp"

namespace pl = plumbline;

namespace {

using Files = std::map<std::string, std::ostringstream>;

/// Each point with its multiplier, and the line w . x + bias = 0.
void add_margin(Files& files) {
  const support::Table table = support::read_sample("two_clouds.csv");
  const Eigen::MatrixXd X = table.values.leftCols(2);
  const Eigen::VectorXd y = table.values.col(2);
  const pl::SvcModel model = pl::fit_svc(X, y, {.C = 1, .tolerance = 1e-9}).model;

  const Eigen::VectorXd beta = model.dual_coefficients();
  Eigen::VectorXd alpha = Eigen::VectorXd::Zero(y.size());
  pl::Index k = 0;
  for (const pl::Index row : model.support_indices()) alpha[row] = y[row] * beta[k++];

  std::ostream& points = files["points.csv"] << "x1,x2,label,alpha\n";
  for (pl::Index i = 0; i < y.size(); ++i) {
    points << X(i, 0) << ',' << X(i, 1) << ',' << y[i] << ',' << alpha[i] << '\n';
  }
  const Eigen::VectorXd& w = model.coefficients();
  files["line.csv"] << w[0] << ',' << w[1] << ',' << model.bias() << '\n';
}

/// Names reach gnuplot as data, never as part of a script.
void add_diagnostics(Files& files) {
  const support::Table table = support::read_sample("us_macro.csv");
  const pl::Diagnostics found = pl::diagnose(table.values, {.names = table.names});
  files["spectrum.csv"] << found.singular_values << '\n';

  std::ostream& cells = files["correlations.csv"];
  for (const std::string& name : found.names) cells << ',' << name;
  pl::Index i = 0;
  for (const std::string& name : found.names) {
    cells << '\n' << name;
    for (pl::Index j = 0; j < table.values.cols(); ++j) cells << ',' << found.correlations(i, j);
    ++i;
  }
  cells << '\n';
}

/// The standardised coefficients of a logistic lasso, with a row for each penalty.
void add_lasso_path(Files& files) {
  const support::Table table = support::read_sample("breast_cancer.csv");
  const Eigen::MatrixXd X = table.without({"malignant"}).values;
  const Eigen::VectorXd y = table.column("malignant");
  const Eigen::RowVectorXd deviations =
      (X.rowwise() - X.colwise().mean()).cwiseAbs2().colwise().mean().cwiseSqrt();
  const pl::LinearOptions options{.loss = pl::Loss::logistic(), .standardize = true};
  std::vector<double> lassos = pl::lasso_grid(X, y, options, 60);
  lassos.resize(36);
  for (const auto& [model, report] : pl::fit_linear_path(X, y, lassos, options)) {
    std::ostream& line = files["lasso_path.csv"] << report.lasso;
    for (pl::Index j = 0; j < X.cols(); ++j) line << ',' << model.coefficients()[j] * deviations[j];
    line << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  Files files;
  add_margin(files);
  add_diagnostics(files);
  add_lasso_path(files);
  for (const auto& [name, text] : files) {
    if (argc < 2) {
      std::cout << name << '\n' << text.str() << '\n';
    } else if (!(std::ofstream(std::filesystem::path(argv[1]) / name)
                 << text.str() << std::flush)) {
      std::cerr << "cannot write " << name << " in " << argv[1] << '\n';
      return 1;
    }
  }
  return 0;
}
