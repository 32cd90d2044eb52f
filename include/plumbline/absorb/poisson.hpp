#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "plumbline/absorb/within.hpp"
#include "plumbline/analysis/factor_design.hpp"

// Minimises  sum_i w_i (exp(eta_i) - y_i eta_i),  with eta = X b + D a + offset, by Newton's
// method. A step is a least-squares fit with the effects absorbed, under the weights w exp(eta).

namespace plumbline::detail::absorb {

/// A level without events has the effect -infinity, and its rows then say nothing of the rest.
/// Takes them out of `counted`, and notes the levels.
inline void drop_levels_without_events(const LabelMatrix& labels, const Eigen::VectorXd& y,
                                       Indices& counted, FixedEffects& effects,
                                       AbsorptionReport& report) {
  List<char> is_dropped(counted.size());
  for (Index k = 0; k < labels.cols(); ++k) {
    const Coding factor(labels, k, counted);
    List<char> has_events(factor.levels());
    for (Index r = 0; r < counted.size(); ++r) {
      if (y[counted[r]] > 0) has_events[factor.codes[r]] = 1;
    }
    for (Index r = 0; r < counted.size(); ++r) {
      if (has_events[factor.codes[r]] == 0) is_dropped[r] = 1;
    }
    Eigen::VectorXi& found = effects.factors[static_cast<std::size_t>(k)].without_events;
    found.resize(std::count(has_events.begin(), has_events.end(), 0));
    for (Index l = 0, at = 0; l < factor.levels(); ++l) {
      if (has_events[l] == 0) found[at++] = factor.labels[l];
    }
    report.levels_without_events += found.size();
  }
  Index kept = 0;
  for (Index r = 0; r < counted.size(); ++r) {
    if (is_dropped[r] == 0) counted[kept++] = counted[r];
  }
  if (kept == 0) reject("y is 0 in every row, so a Poisson fit has nothing to estimate");
  report.rows_without_events = counted.size() - kept;
  counted.resize(kept);
}

/// Vectors over the rows are in the order of the layout. Every level must have an event.
class PoissonFit {
 public:
  /// Starts from no slopes, and effects that nearly match each level's total, by turns.
  PoissonFit(const Layout& layout, Index features, Eigen::VectorXd y, Eigen::VectorXd weights,
             Eigen::VectorXd offset)
      : slopes(Eigen::VectorXd::Zero(features)),
        effects(Eigen::VectorXd::Zero(layout.levels)),
        eta(std::move(offset)),
        layout_(layout),
        y_(std::move(y)),
        weights_(std::move(weights)),
        unit_(scale_for(largest_magnitude(y_))) {
    y_ *= unit_;
    const double highest = eta.maxCoeff();
    effects.head(layout.blocks()).setConstant(-highest - std::log(unit_));
    means_ =
        tabulate(eta.size(), [&](Index r) { return std::max(std::exp(eta[r] - highest), tiny); });
    for (int round = 0; round < 3; ++round) {
      for (Index k = 0; k <= layout.solved; ++k) match_totals(layout.factors[k]);
    }
    layout.add_effects(effects, eta);
  }

  /// Ends at the optimum, with the columns demeaned under its weights, or at the limit of steps, or
  /// else returns the rows of X that are separated, without which the fit must be made again.
  Indices solve(const analysis::Analysis& run, Projection& projection, Within& within,
                bool from_float, AbsorptionReport& report) {
    constexpr int most_steps = 100;
    double tolerance = 1e-6;
    for (int step = 0; step < most_steps; ++step) {
      const Eigen::VectorXd residuals = linearize(projection);
      const Eigen::VectorXd& curvatures = projection.system().weights;
      within.set_target(residuals, curvatures);
      report.error_estimate = within.demean(projection, tolerance);
      if (report.newton_steps == 0) report.absorbed_columns = within.vanished(slopes.size());
      const Direction direction = find_direction(run, within, curvatures, from_float);
      if (Indices rows = separated_rows(direction.eta); !rows.empty()) return rows;

      const double longest = report.last_step = largest_magnitude(direction.eta);
      const double decrement = std::sqrt(curvatures.dot(direction.eta.cwiseAbs2()));
      const double pearson = std::sqrt(curvatures.dot(residuals.cwiseAbs2()));
      const double length =
          longest < 0.5 ? 1 : search(direction.eta, longest, decrement * decrement);
      slopes += length * direction.slopes;
      effects += length * direction.effects;
      eta += length * direction.eta;
      ++report.newton_steps;
      const bool has_settled = longest <= (decrement <= 10 * full_accuracy * pearson ? 1e-2 : 1e-7);
      if (has_settled && tolerance == full_accuracy && !is_damped_) return {};
      adapt_damping(direction.eta, length);
      tolerance =
          has_settled ? full_accuracy : std::clamp(1e-6 * decrement / pearson, full_accuracy, 1e-6);
    }
    report.status = Status::iteration_limit;
    return {};
  }

  Eigen::VectorXd slopes;
  Eigen::VectorXd effects;
  Eigen::VectorXd eta;

 private:
  static constexpr double tiny = 1e-100;
  static constexpr double least_damping = 1e-12;

  struct Direction {
    Eigen::VectorXd slopes;
    Eigen::VectorXd effects;
    Eigen::VectorXd eta;
  };

  void match_totals(const Coding& factor) {
    Eigen::VectorXd ratios = Eigen::VectorXd::Zero(factor.levels());
    Eigen::VectorXd expected = ratios;
    for (Index r = 0; r < y_.size(); ++r) {
      ratios[factor.codes[r]] += weights_[r] * y_[r];
      expected[factor.codes[r]] += weights_[r] * means_[r];
    }
    for (Index l = 0; l < factor.levels(); ++l)
      effects[factor.first + l] += std::log(ratios[l] /= expected[l]);
    for (Index r = 0; r < y_.size(); ++r) means_[r] *= ratios[factor.codes[r]];
  }

  /// Weighs the rows by their curvature, and returns their working residuals.
  Eigen::VectorXd linearize(Projection& projection) {
    Eigen::VectorXd curvatures(y_.size());
    Eigen::VectorXd residuals(y_.size());
    is_damped_ = false;
    for (Index r = 0; r < y_.size(); ++r) {
      means_[r] = unit_ * std::exp(eta[r]);
      const double curvature = std::max({means_[r], damping_ * y_[r], tiny});
      is_damped_ |= damping_ > least_damping && damping_ * y_[r] > means_[r];
      curvatures[r] = weights_[r] * curvature;
      residuals[r] = (y_[r] - means_[r]) / curvature;
    }
    projection.weigh(std::move(curvatures));
    return residuals;
  }

  /// Where a mean is far below its y the objective is almost linear, and Newton's step far too
  /// long. So a row's curvature is at least `damping_` y, until the rows with events move little.
  void adapt_damping(const Eigen::VectorXd& step, double length) {
    double longest = 0;
    for (Index r = 0; r < y_.size(); ++r) {
      if (y_[r] > 0) longest = std::max(longest, std::abs(step[r]));
    }
    const double change = length < 1 ? 4 : std::clamp(longest * longest / 16, 1e-4, 1.0);
    damping_ = std::clamp(damping_ * change, least_damping, 1.0);
  }

  Direction find_direction(const analysis::Analysis& run, const Within& within,
                           const Eigen::VectorXd& curvatures, bool from_float) const {
    static const Reduction local;
    const Strided<const double> X = within.columns(0, slopes.size());
    const Observations rows(DenseView(X), within.columns(within.target(), 1), &curvatures, local);
    const DenseMatrix held = analysis::fit_within(run, rows, from_float, run.fitting).coefficients /
                             within.unit(within.target());
    Direction direction{tabulate(X.cols, [&](Index j) { return held(j, 0) * within.unit(j); }),
                        {},
                        Eigen::VectorXd::Zero(X.rows)};
    direction.effects = within.effects(direction.slopes);
    layout_.add_effects(within.effects({}), direction.eta);
    for (Index j = 0; j < X.cols; ++j)
      add_multiple(run.executor.isa, held(j, 0), &X(0, j), direction.eta.data(), X.rows);
    return direction;
  }

  /// A step that lowers rows with y = 0 and moves no other could be taken for ever. The others move
  /// in proportion to those rows' means, so they must be seen to come to rest: behind a mere
  /// outlier, they would go on at one small pace.
  Indices separated_rows(const Eigen::VectorXd& step) {
    Indices falling;
    double others = 0;
    for (Index r = 0; r < y_.size(); ++r) {
      if (y_[r] == 0 && step[r] < -1e-2) {
        falling.push_back(layout_.rows[r]);
      } else {
        others = std::max(others, std::abs(step[r]));
      }
    }
    const double before = std::exchange(others_moved_, others);
    calm_steps_ = before <= 1e-5 && others <= std::max(before / 2, 1e-10) ? calm_steps_ + 1 : 0;
    return calm_steps_ >= 2 ? falling : Indices();
  }

  /// Armijo's rule, for a direction along which the objective falls at the rate `slope`.
  double search(const Eigen::VectorXd& direction, double longest, double slope) const {
    double length = std::min(1.0, 200 / longest);
    for (; length * longest > 0.5; length /= 2) {
      double bend = 0;
      for (Index r = 0; r < y_.size(); ++r) {
        const double move = length * direction[r];
        bend += weights_[r] * means_[r] * (std::expm1(move) - move);
      }
      if (bend <= 0.9 * length * slope) break;
    }
    return length;
  }

  const Layout& layout_;
  /// y and its means are held times `unit_`.
  Eigen::VectorXd y_;
  Eigen::VectorXd weights_;
  double unit_;
  Eigen::VectorXd means_;
  double others_moved_ = infinity;
  int calm_steps_ = 0;
  double damping_ = 0.25;
  bool is_damped_ = false;
};

}  // namespace plumbline::detail::absorb
