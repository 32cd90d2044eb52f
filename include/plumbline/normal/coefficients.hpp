#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>

#include "plumbline/linalg/dense/residual.hpp"
#include "plumbline/normal/passes.hpp"

namespace plumbline::detail {

/// One output's coefficients on their way to the solution. They are kept in double-double on the
/// raw columns, where nothing is rounded; solvers see gradients, and give steps, on the centred
/// columns of unit length, where the intercept is apart from the slopes.
class Iterate {
 public:
  /// All slopes zero, and the intercept at the frame's shift of y.
  Iterate(const Frame& frame, const ColumnScales& columns, Index features, Index output)
      : frame_(&frame), columns_(&columns), n_(features) {
    estimate_.output = output;
    estimate_.b.resize(static_cast<std::size_t>(n_ + 1));
    b(n_) = {frame.shift[n_ + 1 + output]};
  }

  Estimate& estimate() { return estimate_; }
  const Estimate& estimate() const { return estimate_; }

  /// Lets the next pass sum in this way, if the scales of the columns allow it.
  void allow(Summing summing) {
    const auto is_moderate = [](double scale) { return scale < 1e100 && scale > 1e-100; };
    const double* const scales = frame_->scale.data();
    estimate_.summing = std::all_of(scales, scales + n_, is_moderate) ? summing : Summing::exact;
    estimate_.lengths = columns_->raw_norm.data();
  }

  /// Coefficient j in the frame; the last is the intercept.
  double operator[](Index j) const { return estimate_.b[static_cast<std::size_t>(j)].high; }

  /// The gradient that a pass left in the estimate, with the ridge.
  Step gradient() const {
    const DoubleDouble* const raw = estimate_.gradient.data();
    const DoubleDouble* const coefficient = estimate_.b.data();
    return to_unit(tabulate(n_ + 1, [&](Index j) {
      DoubleDouble g = raw[j];
      accumulate(g, -frame_->shift[j], raw[n_]);
      if (j < columns_->size() && columns_->penalty[j] > 0) {
        accumulate(g, -columns_->penalty[j], coefficient[j]);
      }
      return to_double(g);
    }));
  }

  /// From a gradient on the frame's columns. That of a constant column is mere rounding.
  Step to_unit(const Eigen::VectorXd& shifted) const {
    Step step = columns_->to_unit(shifted);
    for (Index j = 0; j < columns_->size(); ++j) {
      if (columns_->is_flat(j)) step.slopes[j] = 0;
    }
    return step;
  }

  /// The length of the residual that a pass found, with the rows of the ridge.
  double residual_length() const {
    return std::hypot(estimate_.residual_norm, norm(square_roots(columns_->penalty)));
  }

  void move(const Step& step) {
    DoubleDouble intercept{step.level / std::sqrt(columns_->weight)};
    for (Index j = 0; j < columns_->size(); ++j) {
      if (step.slopes[j] == 0) continue;
      const double change = step.slopes[j] / columns_->norm[j];
      b(j) = b(j) + DoubleDouble{change};
      accumulate(intercept, -change, exact_sum(frame_->shift[j], columns_->offset[j]));
    }
    b(n_) = b(n_) + exact_sum(intercept.high, intercept.low);
  }

  /// The norm of the coefficients on columns of the given lengths.
  double norm(const Eigen::VectorXd& lengths) const {
    return safe_norm(tabulate(lengths.size(), [&](Index j) { return (*this)[j] * lengths[j]; }));
  }

  /// The relative error, from bounds on the errors that `move` could mend. The intercept is
  /// measured as the coefficient of one more column of unit length, beside the others. Slopes that
  /// cancel to nothing are measured against the rounding of y, whose centred norm is `y_norm`.
  double relative_error(double slopes, double level, double y_norm) const {
    const ColumnScales& columns = *columns_;
    double of_data = 0;
    double lever = 0;
    for (Index j = 0; j < columns.size(); ++j) {
      if (!columns.varies(j) || columns.is_flat(j)) continue;
      const double mean = (frame_->shift[j] + columns.offset[j]) / columns.norm[j];
      of_data = std::max(of_data, columns.data_norm[j] / columns.norm[j]);
      lever += columns.weight * mean * mean;
    }
    const double floor = epsilon * y_norm;
    const double size = std::max(norm(columns.data_norm), floor * of_data * of_data);
    const double of_slopes = size > 0 ? slopes * of_data / size : 0;
    if (!columns.centred || floor == 0) return of_slopes;
    const double intercept = std::abs((*this)[n_]) * std::sqrt(columns.weight);
    return std::max(of_slopes,
                    (level + std::sqrt(lever) * slopes) / std::max({intercept, size, floor}));
  }

  /// What the rounding of a pass does to |A e|, for the error e of the slopes and columns A whose
  /// least singular value is `smallest`. Both of its sweeps work on the raw columns.
  double rounding_of_pass(double y_norm, double residual_norm, double smallest) const {
    const ColumnScales& columns = *columns_;
    const double y_shift = frame_->shift[n_ + 1 + estimate_.output];
    double fitted =
        y_norm + (std::abs(y_shift) + std::abs((*this)[n_])) * std::sqrt(columns.weight);
    double raw_squares = 0;
    for (Index j = 0; j < columns.size(); ++j) {
      fitted += std::abs((*this)[j]) * columns.raw_norm[j];
      if (!columns.varies(j) || columns.is_flat(j)) continue;
      raw_squares += std::pow(columns.raw_norm[j] / columns.norm[j], 2);
    }
    const double of_gradient = std::sqrt(raw_squares) * residual_norm / smallest;
    return epsilon * epsilon * ((4 + to_double(n_) / 16) * fitted + 4 * of_gradient);
  }

 private:
  DoubleDouble& b(Index j) { return estimate_.b[static_cast<std::size_t>(j)]; }

  const Frame* frame_;
  const ColumnScales* columns_;
  Index n_;
  Estimate estimate_;
};

}  // namespace plumbline::detail
