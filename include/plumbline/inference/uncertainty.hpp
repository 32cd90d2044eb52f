#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>

#include "plumbline/core/row_reader.hpp"
#include "plumbline/data/arguments.hpp"
#include "plumbline/inference/distributions.hpp"
#include "plumbline/inference/result.hpp"

namespace plumbline {

/// What is left of an `Inference` to give intervals once its data are gone: plain numbers, to be
/// kept with a model. The fit at x has the variance (x, 1)' covariance_matrix (x, 1).
struct Uncertainty {
  /// Of the slopes, and then of the intercept if there is one. Only the lower triangle is read.
  DenseMatrix covariance_matrix;
  double test_degrees_of_freedom = 0;
  double residual_deviation = 0;
  double residual_degrees_of_freedom = 0;

  static Uncertainty of(const Inference& fit) {
    return {fit.covariance_matrix, fit.test_degrees_of_freedom, fit.residual_deviation,
            fit.residual_degrees_of_freedom};
  }

  /// For the mean of y at each row of X, where the model's linear part is `eta`. The ends are NaN
  /// where x involves a coefficient with no standard error, or the sum above cancels to fewer than
  /// five digits. Those of `Inference` itself have neither limit.
  Intervals confidence_intervals(const MatrixRef& X, const Eigen::VectorXd& eta,
                                 double level = 0.95, const Loss& loss = {}) const {
    Intervals all = around(X.view(), eta, level, 0);
    for (Eigen::VectorXd* values : {&all.estimates, &all.lower, &all.upper}) {
      for (double& value : *values) value = loss.mean(value);
    }
    return all;
  }

  /// For one new y of weight 1 at each row, under the squared loss.
  Intervals prediction_intervals(const MatrixRef& X, const Eigen::VectorXd& predictions,
                                 double level = 0.95) const {
    return around(X.view(), predictions, level, residual_deviation);
  }

 private:
  Intervals around(const detail::MatrixView& X, const Eigen::VectorXd& eta, double level,
                   double noise) const {
    using namespace detail;
    const DenseMatrix& V = covariance_matrix;
    const bool has_intercept = V.rows() == X.cols() + 1;
    if (V.rows() != V.cols() || (V.rows() != X.cols() && !has_intercept)) {
      reject("covariance_matrix is ", V.rows(), " x ", V.cols(), " but X has ", X.cols(),
             " columns; it needs a row and a column for each, and may have the intercept's");
    }
    check_rows(eta.size(), "eta", X.rows());
    if (!is_finite(level) || level <= 0 || level >= 1) {
      reject("level is ", level, "; it must be between 0 and 1, such as 0.95");
    }
    const auto critical = [&](double freedom) {
      return freedom > 0 ? analysis::t_critical_value(level, freedom) : analysis::undefined;
    };
    const double of_fit = critical(test_degrees_of_freedom);
    const double of_noise = noise == 0 ? 0 : critical(residual_degrees_of_freedom) * noise;

    Intervals all{eta, eta, eta};
    RowReader reader(X);
    List<std::pair<Index, double>> entries;
    for (Index i = 0; i < X.rows(); ++i) {
      entries.clear();
      reader.for_each(i, [&](Index j, double x) {
        if (x != 0) entries.emplace_back(j, x);
      });
      if (has_intercept) entries.emplace_back(X.cols(), 1);
      double variance = 0;
      double size = 0;
      for (const auto& [k, z] : entries) {
        size += std::abs(z) * std::sqrt(V(k, k));
        for (const auto& [j, x] : entries)
          variance += j < k ? 0 : (j > k ? 2 : 1) * x * V(j, k) * z;
      }
      const bool is_known = is_finite(variance) && variance >= 1e-11 * size * size;
      const double half =
          is_known ? std::hypot(of_fit * std::sqrt(variance), of_noise) : analysis::undefined;
      all.lower[i] -= half;
      all.upper[i] += half;
    }
    return all;
  }
};

}  // namespace plumbline
