// A support vector machine on real data: is a biopsy malignant, given 30 measurements of its cells?
#include <Eigen/Core>
#include <iomanip>
#include <iostream>
#include <plumbline/svm.hpp>

#include "support/csv.hpp"
#include "support/holdout.hpp"

namespace pl = plumbline;

int main() {
  const support::Table data = support::read_sample("breast_cancer.csv");
  const auto [known, unseen] = support::hold_out_every(4, data, "malignant");

  // Areas reach the thousands and other columns stay below 0.1, so the features are standardised.
  // The model keeps that scaling, and applies it to whatever it is asked about.
  const auto [model, report] =
      pl::fit_svc(known.X, known.y, {.kernel = pl::Kernel::rbf(), .standardize = true});
  std::cout << "Breast biopsies, malignant or benign: " << known.X.rows() << " rows, kernel "
            << model.kernel() << "\n\n"
            << report;

  const Eigen::VectorXd predicted = model.predict(unseen.X);
  const auto right = predicted.array() == unseen.y.array();
  const auto malignant = unseen.y.array() == 1;
  const auto benign = unseen.y.array() == 0;
  std::cout << "\nOn every fourth biopsy, which the fit has not seen\n"
            << std::fixed << std::setprecision(1) << "  accuracy            "
            << 100 * right.cast<double>().mean() << "%\n"
            << "  malignant found     " << (right && malignant).count() << " of "
            << malignant.count() << '\n'
            << "  benign cleared      " << (right && benign).count() << " of " << benign.count()
            << '\n'
            << "  with no model       " << 100 * benign.cast<double>().mean()
            << "% (always saying benign)\n";
}
