#pragma once

#include <Eigen/Core>
#include <algorithm>

#include <array>
#include <cmath>

#include "plumbline/core/checks.hpp"
#include "plumbline/core/view.hpp"
#include "plumbline/data/reduction.hpp"
#include "plumbline/linalg/norms.hpp"

namespace plumbline::detail {

/// The data of a least-squares problem, with sizes and weights checked. Passes read it a block at a
/// time as Z = [X, 1, Y], whose columns are numbered in that order.
class Observations {
 public:
  /// Y may have no columns. Null `weights` are all 1. X, Y and `reduction` must outlive this.
  Observations(const MatrixView& X, const DenseView& Y, const Eigen::VectorXd* weights,
               const Reduction& reduction)
      : X_(X), Y_(Y), reduction_(&reduction), is_weighted_(weights != nullptr) {
    if (!reduction.is_distributed() || X.rows() > 0) check_not_empty(X, "X");
    if (Y.rows() == 1 && Y.cols() == X.rows() && X.rows() > 1) {
      reject("y is a row of ", Y.cols(),
             " values; it must have a row for each row of X, so transpose it");
    }
    if (Y.cols() > 0) check_rows(Y.rows(), "y", X.rows());
    double counted =
        to_double(weights != nullptr ? check_each_weight(*weights, X.rows()) : X.rows());
    double heaviest = weights != nullptr ? largest_magnitude(*weights) : 0;
    reduction.sum(&counted, 1);
    reduction.maximum(&heaviest, 1);
    counted_ = static_cast<Index>(counted);
    if (counted_ == 0 && weights == nullptr) reject("X has no rows; it needs at least one");
    if (counted_ == 0) reject_weightless();
    if (weights == nullptr) return;

    weight_scale_ = std::ldexp(1.0, -std::clamp(std::ilogb(heaviest), -1000, 1000));
    weights_ = *weights;
    weights_ *= weight_scale_;
    roots_ = square_roots(weights_);
    heaviest *= weight_scale_;
    std::array<double, 2> sums{};  // The lighter rows' weight, and how many are heaviest.
    for (const double weight : weights_) weight < heaviest ? sums[0] += weight : ++sums[1];
    reduction.sum(sums.data(), 2);
    if (sums[1] == 1) exposure_ = std::min(1.0, 2 * sums[0] / heaviest);
  }

  Index size() const { return X_.rows(); }
  Index features() const { return X_.cols(); }
  Index outputs() const { return Y_.cols(); }
  Index width() const { return features() + 1 + outputs(); }

  /// Rows of positive weight, wherever they are kept.
  Index counted() const { return counted_; }

  const MatrixView& X() const { return X_; }  // NOLINT(readability-identifier-naming)
  const DenseView& Y() const { return Y_; }   // NOLINT(readability-identifier-naming)
  const Reduction& reduction() const { return *reduction_; }

  /// The power of two by which the caller's weights were multiplied to bring them near 1.
  double weight_scale() const { return weight_scale_; }
  bool is_weighted() const { return is_weighted_; }
  double weight(Index i) const { return is_weighted() ? weights_[i] : 1.0; }
  const double* weights() const { return is_weighted() ? weights_.data() : nullptr; }
  const double* root_weights() const { return is_weighted() ? roots_.data() : nullptr; }

  /// The part of the weight with which a rounding of the data shows in a centred column. It is
  /// below 1 where one row outweighs all others, since centring takes that row's own rounding away.
  double exposure() const { return exposure_; }

  /// The same rows with other columns.
  Observations with_features(const MatrixView& X) const {
    Observations rows = *this;
    rows.X_ = X;
    return rows;
  }

  /// Names the first value that is not finite, in a row that counts.
  void check_values() const {
    check_finite(X_, "X", root_weights());
    check_finite(Y_, "y", root_weights());
  }

 private:
  MatrixView X_;
  DenseView Y_;
  const Reduction* reduction_;
  bool is_weighted_;  ///< Even where a rank has no rows.
  Eigen::VectorXd weights_;
  Eigen::VectorXd roots_;
  double weight_scale_ = 1;
  double exposure_ = 1;
  Index counted_ = 0;
};

}  // namespace plumbline::detail
