#pragma once

#include <Eigen/Core>

#include "plumbline/analysis/analysis.hpp"
#include "plumbline/inference/options.hpp"

namespace plumbline::detail::analysis {

/// Fixed effects that have been projected out of X, under the weights of the last step.
struct Absorbed {
  /// The independent effects, with the constant.
  double parameters = 0;
  /// Those of them that the correction for clusters counts.
  double clustered_parameters = 0;
  /// For each row, that of the effects alone. Only hc2 and hc3 need them.
  Eigen::VectorXd leverages = {};
  /// For least squares: what the effects leave of y - offset.
  Eigen::VectorXd within_y = {};

  bool any() const { return parameters > 0; }
};

/// The rows that an inference is about. Null weights are all 1.
struct Sample {
  MatrixView X;
  bool from_float;
  const Eigen::VectorXd& y;
  const Eigen::VectorXd* weights;
  Absorbed absorbed = {};

  Index size() const { return X.rows(); }
  double weight(Index i) const { return weights != nullptr ? (*weights)[i] : 1; }

  /// X, with targets and weights that must outlive the result.
  Observations rows(const Eigen::VectorXd& targets, const Eigen::VectorXd* row_weights) const {
    static const Reduction local;
    return {X, DenseView(strided(targets)), row_weights, local};
  }

  /// The weighted mean of a value for each row.
  double mean(const Eigen::VectorXd& values) const { return mean_of_y(rows(values, weights)); }

  /// The rows of positive weight, or the sum of the counts.
  double observations(WeightKind kind) const {
    double count = 0;
    for (Index i = 0; i < size(); ++i)
      count += kind == WeightKind::counts ? weight(i) : weight(i) > 0;
    return count;
  }
};

inline double offset_at(const InferenceOptions& options, Index i) {
  return options.offset.size() > 0 ? options.offset[i] : 0;
}

/// Of what the options say about each row, for a sample whose sizes have been checked.
inline void check_sample(const Sample& sample, const InferenceOptions& options) {
  for (Index i = 0; i < sample.size(); ++i)
    check_weight_kind(options, sample.weight(i) > 0 && sample.weight(i) != 1);
  const double* const weights = sample.weights != nullptr ? sample.weights->data() : nullptr;
  check_finite(DenseView(strided(options.offset)), "offset", weights);
  check_finite(DenseView(strided(options.instruments)), "instruments", weights);
}

}  // namespace plumbline::detail::analysis
