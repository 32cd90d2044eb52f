#pragma once

#include <Eigen/Core>
#include <utility>

#include "plumbline/analysis/basis.hpp"
#include "plumbline/analysis/factor_design.hpp"
#include "plumbline/linalg/factor/jacobi.hpp"

namespace plumbline::detail::analysis {

/// The SVD of the centred, weighted design with column j measured in units[j], cut at its rank. U
/// is relative to the basis: the left singular vectors are the columns of Q after the ones, times
/// U.
inline Svd design_svd(const Analysis& run, const FactoredDesign& design,
                      const Eigen::VectorXd& units) {
  const Executor& executor = run.executor;
  const Index rank = design.rank();
  run.begin(AnalysisStage::spectrum);
  if (rank == 0) return {{}, {}, DenseMatrix(design.features(), 0)};
  DenseMatrix R = design.triangle.bottomRightCorner(rank, rank).transpose();
  for (Index k = 0; k < rank; ++k) R.col(k) *= design.deviation(k) / units[design.order[k]];

  // The design is Q R B, and B' = Z T. So it is Q (R T') Z', with a square matrix in the middle.
  const ThinQr rows = row_space(executor, design, units, false);
  R = times(executor, strided(R), strided(rows.T).transposed());
  Svd result = svd(R, run.interruptible());
  run.throw_if_interrupted();
  result.V = times(executor, strided(rows.Q), strided(result.V));
  return result;
}

/// A least-squares problem in the singular vectors of its design, where each estimator that shrinks
/// or drops directions is a list of gains. The weights sum to 1.
class SpectralProblem {
 public:
  /// The caller will hold `doubles` of its own.
  SpectralProblem(const Analysis& run, const Observations& rows, bool standardize, double doubles)
      : design(factor_design(run, rows, doubles + Basis::doubles(rows) + factor_doubles(rows, 5, 7),
                             "an SVD of X")),
        basis(run, rows, design, false),
        units_(standardize ? design.deviations : Eigen::VectorXd::Ones(rows.features())) {
    mean_ = design.centred ? mean_of_y(rows) : 0;
    residuals = basis.weighted_y(rows, mean_);
    const double y_norm = safe_norm(residuals);
    const Eigen::VectorXd explained = basis.project_out(residuals);
    const Eigen::VectorXd correction = basis.project_out(residuals);
    if (design.centred) mean_ += explained[0] + correction[0];
    svd = design_svd(run, design, units_);
    coordinates = dot_columns(design.isa, svd.U, explained.tail(design.rank()));

    // The first projection errs along a direction by epsilon |y| over its singular value, for unit
    // columns. The second leaves epsilon |b| along every one, so it serves only the weak ones.
    const Eigen::VectorXd corrections =
        dot_columns(design.isa, svd.U, correction.tail(design.rank()));
    const double b_norm = safe_norm(design.coefficients(explained));
    for (Index k = 0; k < design.rank(); ++k) {
      const double gain = safe_norm(tabulate(units_.size(), [&](Index j) {
        return svd.V(j, k) * (design.deviations[j] / units_[j]) / svd.values[k];
      }));
      if (gain * y_norm > b_norm) coordinates[k] += corrections[k];
    }
  }

  /// The model V diag(gains) U' y. Least squares has gains 1 / s.
  LinearModel model(const Eigen::VectorXd& gains) const {
    Eigen::VectorXd slopes =
        combine_columns(design.isa, svd.V, gains.cwiseProduct(coordinates)).cwiseQuotient(units_);
    const double intercept = mean_ - slopes.dot(design.means);
    return LinearModel(std::move(slopes), intercept);
  }

  FactoredDesign design;
  Basis basis;
  /// Those of least squares, times the roots of the weights.
  Eigen::VectorXd residuals;
  Svd svd;
  /// U' y.
  Eigen::VectorXd coordinates;

 private:
  Eigen::VectorXd units_;
  double mean_ = 0;
};

}  // namespace plumbline::detail::analysis
