#pragma once

#include <Eigen/Core>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/absorb/effects.hpp"
#include "plumbline/absorb/report.hpp"
#include "plumbline/core/warning.hpp"
#include "plumbline/data/arguments.hpp"
#include "plumbline/inference/hypothesis.hpp"
#include "plumbline/inference/options.hpp"
#include "plumbline/linear/model/generalized_model.hpp"

namespace plumbline {
namespace detail::analysis {

struct SamplingDistribution;

}  // namespace detail::analysis

/// A prediction for each row, and the interval around it.
struct Intervals {
  Eigen::VectorXd estimates;
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
};

class Inference;

namespace detail::analysis {

PLUMBLINE_ENTRY Eigen::VectorXd predict_with_effects(const Inference& fit, const MatrixView& X,
                                                     const LabelMatrix& labels,
                                                     Eigen::VectorXd eta);
/// `noise` is the deviation of a new y about its mean.
PLUMBLINE_ENTRY Intervals find_intervals(const Inference& fit, const SamplingDistribution& sampling,
                                         const MatrixView& X, const Eigen::VectorXd& eta,
                                         double noise);
PLUMBLINE_ENTRY HypothesisTest test_restrictions(const Inference& fit,
                                                 const SamplingDistribution& sampling,
                                                 const MatrixView& R,
                                                 const Eigen::VectorXd& values);
PLUMBLINE_ENTRY HypothesisTest test_columns(const Inference& fit,
                                            const SamplingDistribution& sampling,
                                            const std::vector<Index>& columns);
PLUMBLINE_ENTRY double joint_inflation(const SamplingDistribution& sampling,
                                       const std::vector<Index>& columns);

}  // namespace detail::analysis

/// A fit without a penalty, and its uncertainty. Print it for a summary table. What the data leave
/// undefined, such as the standard error of a column in a dependency, is NaN.
class Inference {
 public:
  Inference(LinearModel fitted,
            std::shared_ptr<const detail::analysis::SamplingDistribution> sampling)
      : model(std::move(fitted)), sampling_(std::move(sampling)) {}

  /// What predicts the mean of y, under any loss.
  GeneralizedLinearModel generalized_model() const {
    return {detail::Trusted{}, loss, model.coefficients(), model.intercept()};
  }

  /// The mean of y at each row of X, with the fixed effects of its row of `labels`.
  Eigen::VectorXd predict(const MatrixRef& X, const LabelMatrix& labels) const {
    return predict(X, labels, Eigen::VectorXd::Zero(X.view().rows()));
  }

  Eigen::VectorXd predict(const MatrixRef& X, const LabelMatrix& labels,
                          const VectorRef& offset) const {
    return detail::analysis::predict_with_effects(*this, X.view(), labels,
                                                  detail::to_vector(offset.dense(), "offset"));
  }

  /// For the mean of y at each row of X. An offset that is left out is 0.
  template <class Features>
  Intervals confidence_intervals(const Eigen::EigenBase<Features>& X) const {
    return intervals(X, model.predict(X), 0);
  }

  template <class Features>
  Intervals confidence_intervals(const Eigen::EigenBase<Features>& X,
                                 const VectorRef& offset) const {
    return intervals(X, generalized_model().decision_function(X, offset), 0);
  }

  /// For one new y at each row of X, with the noise of a row of this weight.
  template <class Features>
  Intervals prediction_intervals(const Eigen::EigenBase<Features>& X, double weight = 1) const {
    return intervals(X, model.predict(X), noise_of(weight));
  }

  template <class Features>
  Intervals prediction_intervals(const Eigen::EigenBase<Features>& X, const VectorRef& offset,
                                 double weight = 1) const {
    return intervals(X, generalized_model().decision_function(X, offset), noise_of(weight));
  }

  /// The Wald test that R estimates = values, or 0.
  HypothesisTest test_restrictions(const MatrixRef& R, const VectorRef& values) const {
    return detail::analysis::test_restrictions(*this, *sampling_, R.view(),
                                               detail::to_vector(values.dense(), "values"));
  }

  HypothesisTest test_restrictions(const MatrixRef& R) const {
    return detail::analysis::test_restrictions(*this, *sampling_, R.view(),
                                               Eigen::VectorXd::Zero(R.view().rows()));
  }

  /// The Wald test that these columns, such as the levels of a factor, add nothing to the others.
  HypothesisTest test_columns(const std::vector<Index>& columns) const {
    return detail::analysis::test_columns(*this, *sampling_, columns);
  }

  /// The generalised variance inflation of these columns together.
  double variance_inflation_of(const std::vector<Index>& columns) const {
    return detail::analysis::joint_inflation(*sampling_, columns);
  }

  /// x . b + b0, which under the squared loss is the mean of y.
  LinearModel model;
  /// With `absorb`, what `model` leaves out, and how it was found.
  FixedEffects effects;
  std::optional<AbsorptionReport> absorption;
  Loss loss;
  Covariance covariance = Covariance::classical;
  double level = 0;

  /// An entry for each slope, then one for the intercept if there is one.
  std::vector<std::string> names;
  Eigen::VectorXd estimates;
  Eigen::VectorXd standard_errors;
  Eigen::VectorXd t_values;
  Eigen::VectorXd p_values;
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
  DenseMatrix covariance_matrix;
  /// The entries that have no standard error. A warning names them, and says why.
  std::vector<Index> undetermined;
  /// For each slope, 1 / (1 - R^2) of its column on the others.
  Eigen::VectorXd variance_inflation;

  /// Rows of positive weight, or the sum of the counts.
  double observations = 0;
  /// Independent columns, the intercept not counted.
  Index rank = 0;
  double residual_degrees_of_freedom = 0;
  /// Those of each t, and of F's denominator: the residual ones, or one less than the clusters.
  /// Infinite where the dispersion is known, so that each t is a z.
  double test_degrees_of_freedom = 0;
  /// The variance of y is this times that which the loss gives it: the squared residual deviation.
  double dispersion = 0;
  double residual_deviation = 0;
  double mean_of_y = 0;
  /// Whether there is an intercept, or columns that add up to a constant.
  bool has_constant = false;
  /// The parameters, less that constant.
  double model_degrees_of_freedom = 0;
  /// That of the fit, and that of the constant alone, or of no fit. Both keep the offset.
  double deviance = 0;
  double null_deviance = 0;
  /// 1 - deviance / null_deviance.
  double r_squared = 0;
  double adjusted_r_squared = 0;
  /// The share of what absorbed effects leave of y that the columns explain.
  double within_r_squared = detail::analysis::undefined;
  /// The Wald test, under `covariance`, that the fit is no more than that constant, or 0.
  double f_statistic = 0;
  double f_p_value = 0;
  double log_likelihood = detail::analysis::undefined;
  double aic = detail::analysis::undefined;
  double bic = detail::analysis::undefined;
  /// How many rows are predicted perfectly by coefficients that grow without bound.
  Index separated_rows = 0;
  /// One for each endogenous column.
  std::vector<FirstStage> first_stages;

  /// An entry for each row, 0 where its weight is. They are empty for a fit from sums.
  Eigen::VectorXd residuals;
  Eigen::VectorXd leverage;
  Eigen::VectorXd cooks_distance;
  double durbin_watson = detail::analysis::undefined;
  /// The row of the greatest Cook's distance, or -1 if none has one.
  Index most_influential_row = -1;

  Warnings warnings;

 private:
  Intervals intervals(const MatrixRef& X, const Eigen::VectorXd& eta, double noise) const {
    return detail::analysis::find_intervals(*this, *sampling_, X.view(), eta, noise);
  }

  double noise_of(double weight) const {
    detail::check_positive(weight, "weight");
    if (loss.kind() != Loss::Kind::squared) {
      detail::reject("prediction intervals assume normal noise, but the loss is ", loss,
                     "; confidence_intervals gives those of the mean");
    }
    return residual_deviation / std::sqrt(weight);
  }

  std::shared_ptr<const detail::analysis::SamplingDistribution> sampling_;
};

}  // namespace plumbline
