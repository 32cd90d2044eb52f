#pragma once

#include <Eigen/Core>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/normal/coefficients.hpp"

namespace plumbline::detail {

/// Measures the contraction of a factor whose bound is of no use. That bound allows for roundings
/// that all lean one way, and those of `float` products mostly come to a thousandth of it.
///
/// The probe refines a fit of y = 0, whose error z is known because it is the coefficients. In
/// u = L'z each step applies the symmetric T = I - L^-1 A'A L^-T, whose norm rho is the
/// contraction. A generic start has a part of at least `chance` along the leading eigenvector, but
/// for about that chance (Dixon, 1983). So rho^k <= |u| / chance after k steps.
class Probe {
 public:
  /// A contraction that is good enough to bound errors with.
  static constexpr double goal = 0.3;

  Probe(Isa isa, const Sums& sums, Factor& factor)
      : isa_(isa),
        sums_(&sums),
        factor_(&factor),
        z_{Eigen::VectorXd::Zero(factor.columns.size())} {
    Eigen::VectorXd u(factor.rank + 1);
    fill_generic(u);
    z_.level = factor.columns.centred ? u[factor.rank] : 0;
    length_ = safe_norm(u);
    apply_lower(isa, Apply::transposed_inverse, factor.independent(), u.data());
    for (Index k = 0; k < factor.rank; ++k) {
      const Index j = factor.order[k];
      z_.slopes[j] = factor.columns.is_flat(j) ? 0 : u[k];
      if (z_.slopes[j] != 0) is_plain_ &= factor.columns.raw_norm[j] < 1e3 * factor.columns.norm[j];
    }
  }

  /// Whether the factor now has a contraction within the `goal`.
  bool has_proof() const { return factor_->contraction() <= goal; }

  /// Whether refinement is so slow that a better factor would cost less.
  bool has_failed() const { return !is_finite(rate_) || rate_ > goal / 4; }

  Estimate& prepare_pass() {
    b_.emplace(sums_->frame, factor_->columns, sums_->features, no_output);
    b_->move(z_);
    b_->allow(is_plain_ ? Summing::plain : Summing::anchored);
    return b_->estimate();
  }

  /// Takes a step, once a pass has filled in the estimate's gradient.
  void advance() {
    Step step = b_->gradient();
    factor_->solve(isa_, step);
    add_multiple(isa_, 1, step.slopes.data(), z_.slopes.data(), z_.slopes.size());
    z_.level += step.level;
    Eigen::VectorXd u =
        tabulate(factor_->rank, [&](Index k) { return z_.slopes[factor_->order[k]]; });
    apply_lower(isa_, Apply::transposed_product, factor_->independent(), u.data());
    const double length = safe_norm(u) + std::abs(z_.level);
    rate_ = length / std::exchange(length_, length);
    const double bound = std::pow(length / chance, 1 / to_double(++steps_));
    if (has_failed() || bound > goal) return;
    factor_->relative_error = bound;
    factor_->absolute_error = 0;
  }

 private:
  static constexpr double chance = 1e-6;

  Isa isa_;
  const Sums* sums_;
  Factor* factor_;
  Step z_;
  std::optional<Iterate> b_;
  double length_ = 0;  ///< Of u.
  double rate_ = 0;    ///< Of the last step.
  Index steps_ = 0;
  bool is_plain_ = true;  ///< Whether offsets leave a plain pass the few digits that this needs.
};

}  // namespace plumbline::detail
