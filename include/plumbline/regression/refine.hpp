#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "plumbline/regression/passes.hpp"

namespace plumbline::detail {

/// Iterative refinement of one output, and the bound on its error.
///
/// A step solves L L' d = g for the gradient g, and adds d to the coefficients. With e their error
/// on unit columns, it shrinks |A e| by the factor's contraction rho, so a step of size
/// s = |L^-1 g| leaves |A e| <= s rho / (1 - rho), and |e| <= |A e| / smallest. Coefficients and
/// gradient are in double-double, so only rounding of order epsilon^2 limits this.
class Refinement {
 public:
  Refinement(Isa isa, const Sums& sums, const Factor& factor, Index output)
      : isa_(isa), frame_(&sums.frame), factor_(&factor), n_(sums.features) {
    estimate_.output = output;
  }

  /// Takes the first step, from zero, with the gradient that the sums hold. Their rounding, and not
  /// the size of this step, decides the error that it leaves.
  void start(const Sums& sums) {
    const Factor& factor = *factor_;
    const Index y = n_ + 1 + estimate_.output;
    estimate_.b.resize(static_cast<std::size_t>(n_ + 1));
    b(n_) = {frame_->shift[y]};
    y_norm_ = std::sqrt(sums.products(y, y));
    raw_y_norm_ = y_norm_ + std::abs(frame_->shift[y]) * std::sqrt(sums.weight());
    if (y_norm_ == 0) return;

    Eigen::VectorXd gradient = sums.products.row(y).head(n_ + 1);
    const double size = step(gradient);
    const double of_y = (sums.rounding + epsilon) * std::sqrt(factor.sums_norm) * y_norm_;
    const double rho = contraction();
    const double slopes = norm_of_b(factor.columns.norm);
    const double smallest = factor.smallest;
    const double of_factor = factor.relative_error > 0 ? size / smallest : slopes;
    set_error((rho * of_factor + of_y / (smallest * smallest)) / (1 - rho),
              of_y + sums.rounding * factor.sums_norm * slopes);
  }

  Estimate& estimate() { return estimate_; }
  const Estimate& estimate() const { return estimate_; }

  /// Bounds the relative error of the slopes and of the intercept, before they are rounded.
  double error() const { return error_; }
  bool wants_pass(double target) const { return !stalled_ && error_ > target; }

  /// Takes a step, once a pass has filled in the estimate's gradient.
  void advance() {
    const Columns& columns = factor_->columns;
    const DoubleDouble* const raw = estimate_.gradient.data();
    Eigen::VectorXd gradient(n_ + 1);
    for (Index j = 0; j <= n_; ++j) {
      DoubleDouble g = raw[j] - raw[n_] * DoubleDouble{frame_->shift[j]};
      if (j < columns.size() && columns.penalty[j] > 0)
        g = g - b(j) * DoubleDouble{columns.penalty[j]};
      gradient[j] = g.high;
    }
    const double size = step(gradient);
    const double noise = rounding_of_pass();
    const double rho = contraction();
    const bool is_slow = size > 0.75 * last_step_;
    const double left = is_slow ? 4 * size : size * rho / (1 - rho);
    stalled_ = is_slow || left <= noise / 4;
    last_step_ = size;
    set_error((left + noise) / factor_->smallest, left + noise);
  }

  /// Removes the part of the slopes that lies in the null space, which leaves the least norm in the
  /// caller's units. The predictions move by rounding only, and further steps mend that.
  void minimise_norm() {
    const Columns& columns = factor_->columns;
    const Eigen::MatrixXd& Z = factor_->null_space;
    Eigen::VectorXd slopes(columns.size());
    for (Index j = 0; j < columns.size(); ++j) slopes[j] = b(j).high * frame_->scale[j];
    Eigen::VectorXd least = slopes;
    project_out(isa_, strided(Z), least.data());
    project_out(isa_, strided(Z), least.data());

    Eigen::VectorXd change = Eigen::VectorXd::Zero(n_ + 1);
    for (Index j = 0; j < columns.size(); ++j)
      change[j] = (least[j] - slopes[j]) / frame_->scale[j];
    move(change, 0);

    // To first order, an error dz in a null vector z moves the slopes by z (dz . b) + dz (z . b).
    double doubt = norm_of_b(columns.norm);
    for (Index d = 0; d < Z.cols(); ++d) {
      double length = 0;
      double exposed = 0;
      for (Index j = 0; j < columns.size(); ++j) {
        if (Z(j, d) == 0) continue;
        const double unit = columns.norm[j] / frame_->scale[j];
        length = std::hypot(length, Z(j, d) * unit);
        exposed = std::hypot(exposed, least[j] / unit);
      }
      doubt = std::hypot(doubt, length * exposed * length);
    }
    null_error_ = doubt == 0 ? 0 : factor_->null_error * doubt / norm_of_b(columns.norm);
    last_step_ = std::numeric_limits<double>::max();
    stalled_ = y_norm_ == 0;
    needs_mending_ = !stalled_;
  }

  bool needs_mending() const { return needs_mending_; }

  /// What the uncertainty of the null space adds to the error. No pass can lessen it.
  double null_error() const { return null_error_; }

 private:
  DoubleDouble& b(Index j) { return estimate_.b[static_cast<std::size_t>(j)]; }
  const DoubleDouble& b(Index j) const { return estimate_.b[static_cast<std::size_t>(j)]; }
  double contraction() const { return std::min(factor_->contraction(), 0.9); }

  double norm_of_b(const Eigen::VectorXd& column_norm) const {
    Eigen::VectorXd scaled(column_norm.size());
    for (Index j = 0; j < scaled.size(); ++j) scaled[j] = b(j).high * column_norm[j];
    return safe_norm(scaled);
  }

  /// Adds `change` to the slopes, and `level` to the prediction at the mean.
  void move(const Eigen::VectorXd& change, double level) {
    const Columns& columns = factor_->columns;
    DoubleDouble intercept{level};
    for (Index j = 0; j < columns.size(); ++j) {
      b(j) = b(j) + DoubleDouble{change[j]};
      if (columns.centred) accumulate(intercept, -change[j], {frame_->shift[j], 0.0});
      intercept.low -= change[j] * columns.offset[j];
    }
    b(n_) = b(n_) + exact_sum(intercept.high, intercept.low);
  }

  /// Steps by the gradient on the shifted columns, which it overwrites. Returns |L^-1 g|.
  double step(Eigen::VectorXd& gradient) {
    const Columns& columns = factor_->columns;
    const double total = columns.centred ? gradient[n_] : 0;
    Eigen::VectorXd d(factor_->rank);
    for (Index k = 0; k < d.size(); ++k) {
      const Index j = factor_->order[k];
      d[k] = columns.is_flat(j) ? 0 : (gradient[j] - columns.offset[j] * total) / columns.norm[j];
    }
    apply_lower(isa_, Apply::inverse, factor_->independent(), d.data());
    const double size = safe_norm(d) + std::abs(total) / std::sqrt(columns.weight);
    apply_lower(isa_, Apply::transposed_inverse, factor_->independent(), d.data());

    gradient.setZero();
    for (Index k = 0; k < d.size(); ++k)
      gradient[factor_->order[k]] = d[k] / columns.norm[factor_->order[k]];
    move(gradient, total / columns.weight);
    needs_mending_ = false;
    return size;
  }

  /// What the rounding of a pass does to |A e|. Both sweeps work on the raw columns.
  double rounding_of_pass() const {
    const Columns& columns = factor_->columns;
    double fitted = raw_y_norm_ + std::abs(b(n_).high) * std::sqrt(columns.weight);
    for (Index j = 0; j < columns.size(); ++j) fitted += std::abs(b(j).high) * columns.raw_norm[j];
    double raw_squares = 0;
    for (Index k = 0; k < factor_->rank; ++k) {
      const Index j = factor_->order[k];
      const double ratio = columns.is_flat(j) ? 0 : columns.raw_norm[j] / columns.norm[j];
      raw_squares += ratio * ratio;
    }
    const double of_gradient = std::sqrt(raw_squares) * estimate_.residual_norm / factor_->smallest;
    return epsilon * epsilon * ((4 + to_double(n_) / 16) * fitted + 4 * of_gradient);
  }

  /// From bounds on the error of the slopes on unit columns, and of the level on a unit column. The
  /// intercept is measured as the coefficient of one more such column, beside the others.
  void set_error(double slopes, double level) {
    const Columns& columns = factor_->columns;
    double data_share = 0;
    double lever = 0;
    for (Index k = 0; k < factor_->rank; ++k) {
      const Index j = factor_->order[k];
      if (columns.is_flat(j)) continue;
      const double mean = (frame_->shift[j] + columns.offset[j]) / columns.norm[j];
      data_share = std::max(data_share, columns.data_norm[j] / columns.norm[j]);
      lever += columns.weight * mean * mean;
    }
    // Slopes that cancel to nothing have no relative error to speak of.
    const double size =
        std::max(norm_of_b(columns.data_norm), epsilon * y_norm_ * data_share * data_share);
    error_ = data_share > 0 ? slopes * data_share / size : 0;
    if (!columns.centred) return;
    const double intercept = std::abs(b(n_).high) * std::sqrt(columns.weight);
    error_ = std::max(error_, (level + std::sqrt(lever) * slopes) /
                                  std::max({intercept, size, epsilon * y_norm_}));
  }

  Isa isa_;
  const Frame* frame_;
  const Factor* factor_;
  Index n_;
  Estimate estimate_;
  double y_norm_ = 0;
  double raw_y_norm_ = 0;
  double error_ = 0;
  double null_error_ = 0;
  double last_step_ = std::numeric_limits<double>::max();
  bool stalled_ = false;
  bool needs_mending_ = false;
};

/// Refines the outputs until each meets `target` or stalls. Returns the most passes any took.
inline Index refine(const Frame& frame, const Passes& passes, double target,
                    std::vector<Refinement>& outputs) {
  constexpr std::size_t together = 4;  // Outputs that share a sweep over X.
  constexpr Index most_passes = 40;
  for (Index pass = 0; pass < most_passes; ++pass) {
    std::vector<Refinement*> waiting;
    for (Refinement& output : outputs) {
      if (output.wants_pass(target) || output.needs_mending()) waiting.push_back(&output);
    }
    if (waiting.empty()) return pass;
    for (std::size_t first = 0; first < waiting.size(); first += together) {
      const std::size_t end = std::min(first + together, waiting.size());
      std::vector<Estimate*> estimates;
      for (std::size_t k = first; k < end; ++k) estimates.push_back(&waiting[k]->estimate());
      passes.find_gradients(frame, estimates);
      for (std::size_t k = first; k < end; ++k) waiting[k]->advance();
    }
  }
  return most_passes;
}

}  // namespace plumbline::detail
