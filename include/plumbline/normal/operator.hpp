#pragma once

#include <Eigen/Core>
#include <cmath>

#include "plumbline/normal/coefficients.hpp"
#include "plumbline/normal/stored_passes.hpp"

namespace plumbline::detail {

/// v -> (A'A + ridge) v for the centred, weighted columns A of unit length, without forming it.
/// Columns that do not vary count as zero. X is read as it is and centred afterwards, so the work
/// is in double-double where that would cancel more than a few digits.
class NormalOperator {
 public:
  NormalOperator(const Executor& executor, const Observations& rows, const Frame& frame,
                 const ColumnScales& columns)
      : executor_(executor), rows_(&rows), frame_(&frame), columns_(&columns) {
    inverse_norm_ = tabulate(columns.size(), [&](Index j) {
      return columns.varies(j) && !columns.is_flat(j) ? 1 / columns.norm[j] : 0;
    });
    mean_ = tabulate(columns.size(), [&](Index j) {
      return (frame.shift[j] + columns.offset[j]) * inverse_norm_[j];
    });
    cancellation_ = 1 + std::sqrt(columns.weight) * safe_norm(mean_);
  }

  /// The relative error of a product.
  double rounding() const { return epsilon * (is_plain() ? cancellation_ : 1); }

  /// 1 for each column that takes part, and 0 for the others.
  Eigen::VectorXd mask() const {
    return tabulate(inverse_norm_.size(), [&](Index j) { return inverse_norm_[j] > 0 ? 1 : 0; });
  }

  void multiply(const Eigen::VectorXd& v, Eigen::VectorXd& product) const {
    if (rows_->X().is_sparse() && is_plain()) return multiply_sparse(v, product);
    Iterate b(*frame_, *columns_, rows_->features(), no_output);  // The gradient at -v, for y = 0.
    b.move({tabulate(v.size(), [&](Index j) { return -v[j]; })});
    b.allow(is_plain() ? Summing::plain : Summing::anchored);
    StoredPasses(executor_, *rows_).find_gradients(*frame_, {&b.estimate()});
    product = b.gradient().slopes;
  }

 private:
  bool is_plain() const { return cancellation_ < 1e4; }

  /// Along the lines that X is stored in, whichever those are.
  void multiply_sparse(const Eigen::VectorXd& v, Eigen::VectorXd& product) const {
    const Index n = rows_->features();
    const auto to_unit = [&](Index j) { return frame_->scale[j] * inverse_norm_[j]; };
    const Eigen::VectorXd b = tabulate(v.size(), [&](Index j) { return v[j] * to_unit(j); });
    const double intercept = v.size() > n ? b[n] : -v.dot(mean_);
    Eigen::VectorXd fitted = times(executor_, rows_->X(), b.data());
    double total = 0;
    for (Index i = 0; i < fitted.size(); ++i) {
      total += fitted[i] = rows_->weight(i) == 0 ? 0 : rows_->weight(i) * (fitted[i] + intercept);
    }
    Eigen::VectorXd sums = transposed_times(executor_, rows_->X(), fitted.data());
    rows_->reduction().sum(sums.data(), n);
    rows_->reduction().sum(&total, 1);
    product = tabulate(v.size(), [&](Index j) {
      const double of_ridge = columns_->penalty[j] * inverse_norm_[j] * inverse_norm_[j] * v[j];
      return (j < n ? sums[j] : total) * to_unit(j) - total * mean_[j] + of_ridge;
    });
  }

  Executor executor_;
  const Observations* rows_;
  const Frame* frame_;
  const ColumnScales* columns_;
  Eigen::VectorXd inverse_norm_;
  Eigen::VectorXd mean_;  ///< Of the columns of unit length; zeros without a free intercept.
  double cancellation_;   ///< How much longer they are before centring.
};

}  // namespace plumbline::detail
