#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "plumbline/linear/problem/solver.hpp"
#include "plumbline/linear/quantile/face.hpp"
#include "plumbline/linear/quantile/sweep.hpp"

namespace plumbline::detail::linear::quantile {

/// The steps of one fit, which may solve several programs.
struct Steps {
  /// Tells the observer of the next step, and counts it unless the fit must end.
  bool allow(double objective, double gap) {
    run.progress.report(
        {strength.ridge, strength.lasso, count, objective, objective > gap ? gap / objective : 1});
    end = run.control.interruption();
    if (!end && count == run.max_iterations) end = Status::iteration_limit;
    count += end ? 0 : 1;
    return !end;
  }

  const Run& run;
  Strength strength;
  Index count = 0;
  std::optional<Status> end{};
};

/// Mehrotra's predictor-corrector method. With p = u - low and q = high - u, it follows the
/// solutions of
///
///     z = over - under,   p under = mu,   q over = mu,   A'u + ridge b = 0
///
/// as mu falls to zero. Once the predictor shows which hinges are tight, it solves for that face.
class InteriorPoint {
 public:
  InteriorPoint(const Program& program, bool in_rows, Steps& steps)
      : program_(program), steps_(steps), system_(program, in_rows, steps.run.control) {
    for (Values* each : {&u_, &p_, &q_, &under_, &over_, &D_, &aim_, &du_, &d_under_, &d_over_}) {
      each->resize(program.size());
    }
  }

  /// With the coefficients at rest.
  void start_cold() {
    const Restriction& restriction = program_.restriction;
    start_from(tabulate(program_.cols(), [&](Index a) { return rest_of(restriction.penalty(a)); }));
    if (mu_ == 0) best_ = {b_, u_, 0, 0, true};
  }

  /// With mu as large as the losses at b. A free intercept makes the slopes sum to 0, so they start
  /// there. Without one, many must cross their range, which is slow from near an end of it.
  void start_from(Eigen::VectorXd b) {
    b_ = std::move(b);
    program_.residuals(b_, z_);
    double loss = 0;
    for (Index i = 0; i < program_.rows; ++i) {
      loss += z_[i] * (z_[i] > 0 ? program_.high[i] : program_.low[i]);
    }
    if (loss == 0) return;
    start(loss / to_double(program_.rows), program_.restriction.problem.has_free_intercept());
  }

  /// Near the optimum, with the slopes that suit b at this mu.
  void start_near(Eigen::VectorXd b, double mu) {
    b_ = std::move(b);
    program_.residuals(b_, z_);
    start(mu, false);
  }

  /// The optimum, or else the best that was found. It ends early, with rough coefficients, once the
  /// rows' slopes are within a total of `undecided` ranges from their ends.
  Candidate solve(double undecided = 0) {
    for (Index step = 0; !best_.is_exact && predict(); ++step) {
      const bool is_last = is_stalled() || step == most_steps || mu_ > 1e9 * first_mu_;
      const bool is_late = is_last || gap() < 1e-10 * objective_;
      if (is_late || affine_.shorter() > 0.9) try_face(is_late);
      if (is_last || best_.is_exact || !correct()) break;
      if (undecided > 0 && distance_from_ends() <= undecided) return {b_, u_};
    }
    if (!best_.is_exact) {
      best_.improve(candidate_at(program_, List<Side>(program_.size(), Side::above), b_, u_, 0));
    }
    return std::move(best_);
  }

  /// After rough coefficients: how they would move under a small change of the gradient.
  Eigen::VectorXd response_to(const Eigen::VectorXd& change) const {
    Values dz;
    return system_.solve(change, Values(program_.size()), dz);
  }

 private:
  static constexpr Index most_steps = 200;

  /// Of a step: for b and z, and for the slopes.
  struct Lengths {
    double primal;
    double dual;

    double shorter() const { return std::min(primal, dual); }
  };

  void start(double mu, bool from_zero) {
    for (Index k = 0; k < program_.size(); ++k) {
      const double low = program_.low[k];
      const double high = program_.high[k];
      if (from_zero && low < 0 && high > 0) {
        p_[k] = -low;
        q_[k] = high;
        under_[k] = mu / p_[k] + std::max(-z_[k], 0.0);
        over_[k] = mu / q_[k] + std::max(z_[k], 0.0);
        continue;
      }
      // The root of z = mu / q - mu / p.
      const double half = (high - low) * std::abs(z_[k]) / (2 * mu);
      const double near = (high - low) / (1 + half + std::sqrt(1 + half * half));
      p_[k] = z_[k] < 0 ? near : high - low - near;
      q_[k] = z_[k] < 0 ? high - low - near : near;
      u_[k] = z_[k] < 0 ? low + near : high - near;
      under_[k] = mu / p_[k];
      over_[k] = mu / q_[k];
    }
    first_mu_ = mu_ = mu_after({0, 0});
  }

  double distance_from_ends() const {
    double sum = 0;
    for (Index i = 0; i < program_.rows; ++i) sum += std::min(p_[i], q_[i]) / (p_[i] + q_[i]);
    return sum;
  }

  double gap() const { return 2 * to_double(program_.size()) * mu_; }

  /// Whether mu is lost in the rounding of z.
  bool is_stalled() const { return gap() <= 1e-3 * program_.restriction.noise(b_) * slopes_; }

  /// The direction towards mu = 0. False if the method cannot go on.
  bool predict() {
    std::tie(objective_, slopes_) = sweep(program_, [&](auto& at) PLUMBLINE_INLINED {
      at.store(at(p_) * at(q_) / (at(over_) * at(p_) + at(under_) * at(q_)), D_);
      at.store(at.all(0), du_);
      at.add(0, at_least(at(program_.low) * at(z_), at(program_.high) * at(z_)));
      at.add(1, at_least(at(u_), -at(u_)));
    });
    objective_ += program_.restriction.held_penalty;
    for (Index a = 0; a < b_.size(); ++a) objective_ += program_.ridge[a] * b_[a] * b_[a] / 2;
    if (!steps_.allow(objective_, gap())) return false;
    if (!system_.factor(D_, program_.ridge)) {
      steps_.end = steps_.run.control.interruption();
      return false;
    }
    gradient_ = program_.gradient(b_, u_);
    affine_ = direction_to(0, 0, 1);
    return all_finite(db_);
  }

  /// The direction towards `mu`, allowing for a `part` of the products of the changes in the last
  /// one. Returns a `fraction` of the lengths at which some variable reaches zero, or else 1.
  Lengths direction_to(double mu, double part, double fraction) {
    sweep(program_, [&](auto& at) PLUMBLINE_INLINED {
      const auto du = part * at(du_);
      const auto under = (at.all(mu) - du * at(d_under_)) / at(p_);
      const auto over = (at.all(mu) + du * at(d_over_)) / at(q_);
      at.store(under, d_under_);
      at.store(over, d_over_);
      at.store(at(z_) + under - over, aim_);
    });
    db_ = system_.solve(gradient_, aim_, dz_);
    // The largest rates at which variables shrink, relative to themselves.
    auto [primal, dual] = sweep<Total::largest>(program_, [&](auto& at) PLUMBLINE_INLINED {
      const auto du = at(D_) * (at(aim_) + at(dz_));
      const auto of_p = du / at(p_);
      const auto of_q = du / at(q_);
      const auto under = at(d_under_) - at(under_) * (at.all(1) + of_p);
      const auto over = at(d_over_) - at(over_) * (at.all(1) - of_q);
      at.store(du, du_);
      at.store(under, d_under_);
      at.store(over, d_over_);
      at.raise(0, at_least(-under / at(under_), -over / at(over_)));
      at.raise(1, at_least(-of_p, of_q));
    });
    // A ridge ties b to the slopes.
    if (program_.restriction.strength.ridge > 0) primal = dual = std::max(primal, dual);
    return {fraction / std::max(primal, fraction), fraction / std::max(dual, fraction)};
  }

  /// The mean of the products after a step.
  double mu_after(const Lengths& lengths) { return step_by(lengths, 0, false); }

  /// Returns mu after a step in which each variable keeps at least this fraction of its value.
  /// `under` and `over` are lifted together, since their difference stands for z.
  double step_by(const Lengths& lengths, double kept, bool is_taken) {
    const auto totals = sweep(program_, [&](auto& at) PLUMBLINE_INLINED {
      const auto du =
          -at_least(-at_least(lengths.dual * at(du_), (kept - 1) * at(p_)), (kept - 1) * at(q_));
      const auto free_under = at(under_) + lengths.primal * at(d_under_);
      const auto free_over = at(over_) + lengths.primal * at(d_over_);
      const auto lift = at_least(
          at_least(kept * at(under_) - free_under, kept * at(over_) - free_over), at.all(0));
      const auto under = at_least(free_under + lift, kept * at(under_));
      const auto over = at_least(free_over + lift, kept * at(over_));
      at.add(0, (at(p_) + du) * under + (at(q_) - du) * over);
      if (!is_taken) return;
      at.store(at(u_) + du, u_);
      at.store(at(p_) + du, p_);
      at.store(at(q_) - du, q_);
      at.store(under, under_);
      at.store(over, over_);
    });
    return totals.first / (2 * to_double(program_.size()));
  }

  /// False if the numbers have overflowed.
  bool correct() {
    // A predictor that is blocked early overstates the products, and would centre too timidly.
    const double centring = std::min(std::pow(mu_after(affine_) / mu_, 3), 0.5);
    const double part = std::pow(affine_.primal * affine_.dual, 0.25);
    Lengths lengths = direction_to(centring * mu_, part, 0.995);
    const double safe_mu = mu_after(lengths);
    if (!all_finite(db_) || !is_finite(safe_mu)) return false;

    // A few rows that cross the fit would hold back all the others. So the step goes further, and
    // they alone are stopped short, unless that throws mu far up. The method needs no feasibility.
    const auto longer = [](double length) { return std::max(length, std::min(4 * length, 0.9)); };
    const Lengths far{longer(lengths.primal), longer(lengths.dual)};
    const bool is_long = lengths.shorter() < 0.7 && step_by(far, 0.2, false) < 10 * safe_mu;
    if (is_long) lengths = far;
    mu_ = step_by(lengths, is_long ? 0.2 : 0, true);
    add_multiple(program_.executor().isa, lengths.primal, db_.data(), b_.data(), b_.size());
    program_.residuals(b_, z_);
    return true;
  }

  void try_face(bool is_late) {
    // In the predictor, the relative changes of p and `under` add up to -1. The one that takes the
    // larger part is on its way to zero, whatever the units of either. At a half each, both are.
    List<Side> sides(program_.size());
    Values u = u_;
    for (Index k = 0; k < program_.size(); ++k) {
      const double part = k < program_.rows ? 0.5 : 0.6;  // In doubt, a kink is tight.
      sides[k] = du_[k] < -part * p_[k]  ? Side::below
                 : du_[k] > part * q_[k] ? Side::above
                                         : Side::tight;
      if (sides[k] != Side::tight)
        u[k] = (sides[k] == Side::below ? program_.low : program_.high)[k];
    }
    const double noise = 4 * program_.restriction.noise(b_);
    Eigen::VectorXd b = b_;
    solve_on_face(program_, system_, D_, sides, true, b, u);
    best_.improve(candidate_at(program_, sides, b, u, noise));
    if (!best_.is_exact && !is_late) return;

    if (!best_.is_exact) {
      // Rows may be too near the fit to tell their sides. Then only the kinks are made tight.
      List<Side> of_kinks = sides;
      std::fill_n(of_kinks.begin(), program_.rows, Side::above);
      Eigen::VectorXd near_b = b_;
      Values near_u = u_;
      solve_on_face(program_, system_, D_, of_kinks, false, near_b, near_u);
      best_.improve(candidate_at(program_, of_kinks, near_b, std::move(near_u), noise));
    }
    if (best_.is_exact) u = best_.u;
    const std::optional<Candidate> vertex =
        vertex_from(program_, system_, std::move(sides), b, std::move(u), best_.is_exact);
    if (vertex && (vertex->is_exact || !best_.is_exact)) best_.improve(*vertex);
    if (!best_.is_exact) system_.factor(D_, program_.ridge);
  }

  const Program& program_;
  Steps& steps_;
  HingeSystem system_;

  Eigen::VectorXd b_;
  Values z_;
  Values u_;
  /// These four are positive. p and q are kept apart from u, so that each is accurate when small.
  Values p_;
  Values q_;
  Values under_;
  Values over_;
  double mu_ = 0;
  double first_mu_ = 0;

  // As the step began.
  double objective_ = 0;
  double slopes_ = 0;  ///< The sum of their magnitudes.
  Eigen::VectorXd gradient_;
  Values D_;

  // The direction.
  Values aim_;
  Eigen::VectorXd db_;
  Values dz_;
  Values du_;
  Values d_under_;
  Values d_over_;
  Lengths affine_{};

  Candidate best_;
};

}  // namespace plumbline::detail::linear::quantile
