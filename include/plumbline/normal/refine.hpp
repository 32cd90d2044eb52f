#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "plumbline/normal/coefficients.hpp"
#include "plumbline/normal/probe.hpp"
#include "plumbline/normal/rank.hpp"

namespace plumbline::detail {

/// Iterative refinement of one output, and the bound on its error.
///
/// A step solves L L' d = g for the gradient g, and adds d to the coefficients. With e their error
/// on unit columns, it shrinks |A e| by the factor's contraction rho, so a step of size
/// s = |L^-1 g| leaves |A e| <= s rho / (1 - rho), and |e| <= |A e| / smallest. Coefficients and
/// gradient can be in double-double, so only rounding of order epsilon^2 limits this.
class Refinement {
 public:
  Refinement(Isa isa, const Sums& sums, const Factor& factor, Index output)
      : isa_(isa),
        sums_(&sums),
        factor_(&factor),
        b_(sums.frame, factor.columns, sums.features, output),
        y_(sums.features + 1 + output),
        y_norm_(std::sqrt(sums.products(y_, y_))),
        roughest_(sums.has_float_products() ? Summing::plain : Summing::anchored) {
    if (!sums.is_in_range) roughest_ = Summing::exact;  // Anchors need the lengths of the columns.
  }

  Iterate& iterate() { return b_; }
  const Iterate& iterate() const { return b_; }

  /// Bounds the relative error of the slopes and of the intercept, before they are rounded.
  double error() const { return error_; }

  /// What the uncertainty of the null space adds to the error. No pass can lessen it.
  double null_error() const { return null_error_; }

  bool wants_pass(double target) const { return needs_mending_ || (!stalled_ && error_ > target); }

  /// Takes the first step, from zero, with the gradient that the sums hold. Their rounding, and not
  /// the size of this step, decides the error that it leaves.
  void start() {
    if (y_norm_ == 0) return;
    const double size = step(
        b_.to_unit(tabulate(sums_->features + 1, [&](Index j) { return sums_->products(y_, j); })));
    const double smallest = factor_->smallest;
    const double slopes = b_.norm(factor_->columns.norm);
    const double of_factor = rho() * (factor_->is_improved() ? size / smallest : slopes);
    const double of_y = (sums_->rounding + epsilon) * std::sqrt(factor_->sums_norm) * y_norm_;
    error_ = b_.relative_error((of_factor + of_y / (smallest * smallest)) / (1 - rho()),
                               of_y + sums_->rounding * factor_->sums_norm * slopes, y_norm_);
  }

  /// The estimate, for a pass to fill in. Plain sums mend those in `float`, while they add little
  /// to the target or to what the step leaves. Anchored ones serve wherever they change no digit.
  Estimate& prepare_pass(double target) {
    const double noise = b_.rounding_of_pass(y_norm_, y_norm_, factor_->smallest);
    const double error = b_.relative_error(noise / factor_->smallest, noise, y_norm_);
    Summing summing = roughest_;
    if (summing == Summing::plain &&
        error * loss(summing) >= std::max(target / 2, 1e-3 * rho() * error_)) {
      summing = Summing::anchored;
    }
    if (summing == Summing::anchored && error * loss(summing) >= std::min(target, epsilon) / 64) {
      summing = Summing::exact;
    }
    b_.allow(summing);
    return b_.estimate();
  }

  /// Takes a step, once a pass has filled in the estimate's gradient.
  void advance() {
    const double size = step(b_.gradient());
    const Summing summing = b_.estimate().summing;
    const double noise = loss(summing) * b_.rounding_of_pass(y_norm_, b_.estimate().residual_norm,
                                                             factor_->smallest);
    const bool is_slow = size > 0.75 * last_step_;
    const double left = is_slow ? 4 * size : size * rho() / (1 - rho());
    const bool is_spent = is_slow || left <= noise / 4;
    if (is_spent || summing != Summing::plain) roughest_ = std::max(roughest_, Summing::anchored);
    if (is_spent && summing != Summing::plain) roughest_ = Summing::exact;
    stalled_ = is_spent && summing == Summing::exact;
    needs_mending_ = false;
    last_step_ = summing == Summing::exact ? size : size + 2 * noise;
    error_ = b_.relative_error((left + noise) / factor_->smallest, left + noise, y_norm_);
  }

  /// Removes the part of the slopes that lies in the null space, which leaves the least norm in the
  /// caller's units. The predictions move by rounding only, and further steps mend that.
  PLUMBLINE_COLD void minimise_norm() {
    if (b_.norm(factor_->columns.norm) == 0) return;
    b_.move({step_to_least_norm()});
    last_step_ = std::numeric_limits<double>::max();
    needs_mending_ = true;
  }

  /// Sets `null_error`: the steps that mended the predictions have strayed into the null space,
  /// which is itself uncertain.
  PLUMBLINE_COLD void judge_norm() {
    const Eigen::VectorXd& norm = factor_->columns.norm;
    const double size = b_.norm(norm);
    if (size == 0) return;
    const Eigen::VectorXd slopes =
        tabulate(norm.size(), [&](Index j) { return b_[j] * norm[j] / size; });
    null_error_ =
        safe_norm(step_to_least_norm()) / size + error_of_norm(sums_->frame, *factor_, slopes);
  }

 private:
  double rho() const { return std::min(factor_->contraction(), 0.9); }
  double loss(Summing summing) const { return loss_of(summing, sums_->rows, sums_->features); }

  /// Minus the part of the slopes that lies in the null space, on the columns of unit length.
  PLUMBLINE_COLD Eigen::VectorXd step_to_least_norm() const {
    const Eigen::VectorXd& norm = factor_->columns.norm;
    const Eigen::VectorXd& scale = sums_->frame.scale;
    Eigen::VectorXd least = tabulate(norm.size(), [&](Index j) { return b_[j] * scale[j]; });
    project_out(isa_, strided(factor_->null_space), least.data());
    project_out(isa_, strided(factor_->null_space), least.data());
    for (Index j = 0; j < norm.size(); ++j) least[j] = (least[j] / scale[j] - b_[j]) * norm[j];
    return least;
  }

  /// Returns |L^-1 g|.
  double step(Step gradient) {
    const double size = factor_->solve(isa_, gradient);
    b_.move(gradient);
    return size;
  }

  Isa isa_;
  const Sums* sums_;
  const Factor* factor_;
  Iterate b_;
  Index y_;
  double y_norm_;
  Summing roughest_;  ///< That may still do any good.
  double error_ = 0;
  double null_error_ = 0;
  double last_step_ = std::numeric_limits<double>::max();
  bool stalled_ = false;
  bool needs_mending_ = false;
};

/// Refines the outputs until each meets `target` or stalls, or goes_on(passes so far, the worst
/// error) is false. Returns the most passes that any took. A `probe`, which may be null, shares
/// the passes, and until it has its proof their errors mean nothing.
inline Index refine(const Frame& frame, const Passes& passes, double target,
                    FunctionRef<bool(Index, double)> goes_on, std::vector<Refinement>& outputs,
                    Probe* probe) {
  constexpr std::size_t together = 4;  // Outputs that share a sweep over X.
  constexpr Index most_passes = 40;
  std::vector<Refinement*> waiting;
  std::vector<Estimate*> estimates;
  for (Index pass = 0; pass < most_passes; ++pass) {
    const bool probes = probe != nullptr && !probe->has_proof();
    if (probes && probe->has_failed()) return pass;
    waiting.clear();
    double worst = probes ? infinity : 0;
    for (Refinement& output : outputs) {
      worst = std::max(worst, output.error());
      if (probes || output.wants_pass(target)) waiting.push_back(&output);
    }
    if (!goes_on(pass, worst) || waiting.empty()) return pass;
    for (std::size_t first = 0; first < waiting.size(); first += together) {
      const std::size_t end = std::min(first + together, waiting.size());
      estimates.clear();
      for (std::size_t k = first; k < end; ++k)
        estimates.push_back(&waiting[k]->prepare_pass(target));
      if (probes && first == 0) estimates.push_back(&probe->prepare_pass());
      passes.find_gradients(frame, estimates);
      if (probes && first == 0) probe->advance();
      for (std::size_t k = first; k < end; ++k) waiting[k]->advance();
    }
  }
  return most_passes;
}

}  // namespace plumbline::detail
