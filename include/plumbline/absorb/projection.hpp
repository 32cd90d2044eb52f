#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/absorb/dense_factor.hpp"
#include "plumbline/absorb/report.hpp"
#include "plumbline/analysis/analysis.hpp"
#include "plumbline/linalg/conjugate_gradients.hpp"

namespace plumbline::detail::absorb {

/// The share of a demeaned column's norm that may still belong to the effects: what is aimed at,
/// and what counts as converged. The slopes are off by its square.
inline constexpr double full_accuracy = 1e-10;
inline constexpr double least_accuracy = 1e-8;
inline constexpr Index most_iterations = 10'000;

/// The dense route is taken where it costs no more than iterating would, in time and in memory.
/// Leverages need it at any price.
inline AbsorptionRoute plan_route(const ReducedSystem& system, bool needs_leverages) {
  constexpr Index most_for_leverages = 5000;
  const Layout& layout = system.layout;
  if (layout.solved == 0) return AbsorptionRoute::means;
  if (needs_leverages && layout.unknowns > most_for_leverages) {
    reject("hc2 and hc3 need each row's leverage, and so a dense matrix over the ", layout.unknowns,
           " levels outside the largest factor of absorb; the limit is ", most_for_leverages,
           ", so use hc1, or clustered");
  }
  const double size = to_double(layout.unknowns);
  const double rows = to_double(layout.size());
  const bool is_cheap =
      size * size <= 0x1p20 + 2 * rows &&
      count_pairs(system) + size * size * size / 60 <= 5e7 + 400 * rows * to_double(layout.solved);
  return is_cheap || needs_leverages ? AbsorptionRoute::direct
                                     : AbsorptionRoute::conjugate_gradients;
}

/// A column to demean, in the order of the layout. values + D effects stays as it is.
struct Column {
  double* values;
  double* effects;
  /// A norm this small is the column's rounding, and the column is then set to 0.
  double floor;
};

/// Takes the effects out of columns. Every route is conjugate gradients on C^-1 S C'^-1, in rounds
/// that each start from the column as it stands; the routes differ in the factor C.
class Projection {
 public:
  /// `run` and `layout` must outlive this.
  Projection(const analysis::Analysis& run, const Layout& layout, bool needs_leverages)
      : system_(layout), run_(run), route_(plan_route(system_, needs_leverages)) {}

  const ReducedSystem& system() const { return system_; }
  AbsorptionRoute route() const { return route_; }
  /// Those of all calls to `demean`, for the column that took most in each.
  Index iterations() const { return iterations_; }

  /// The most that the factor takes.
  double doubles() const {
    const Layout& layout = system_.layout;
    return route_ == AbsorptionRoute::direct ? 3 * std::pow(to_double(layout.unknowns), 2)
                                             : 8 * to_double(layout.size() * layout.solved);
  }

  void weigh(Eigen::VectorXd weights) {
    system_.weigh(std::move(weights));
    factorize();
  }

  /// That of S, if the route shows it.
  std::optional<Index> rank() const {
    return dense_ ? std::optional(dense_->rank()) : std::nullopt;
  }

  /// The route must be `means` or `direct`.
  Eigen::VectorXd leverages(Index rows) const {
    Eigen::VectorXd found =
        find_leverages(run_.interruptible(), system_,
                       dense_ ? dense_->inverse(run_.executor) : DenseMatrix(), rows);
    run_.throw_if_interrupted();
    return found;
  }

  /// Returns the largest error that is left, as measured on the columns themselves.
  double demean(const List<Column>& columns, double tolerance) {
    const double work = 8 * to_double(system_.layout.size() * columns.size());
    List<Outcome> outcomes(columns.size());
    for (;;) {
      parallel_for(columns.size(), threads_for(work, run_.executor.threads),
                   [&](Index j, int /*worker*/) { outcomes[j] = demean(columns[j], tolerance); });
      run_.progress.deliver();
      run_.throw_if_interrupted();
      Outcome worst;
      for (const Outcome& outcome : outcomes) {
        worst.steps = std::max(worst.steps, outcome.steps);
        worst.error = std::max(worst.error, is_finite(outcome.error) ? outcome.error : 1);
        worst.escalates |= outcome.escalates;
      }
      iterations_ += worst.steps;
      if (!worst.escalates) return worst.error;
      route_ = AbsorptionRoute::approximate_cholesky;
      factorize();
    }
  }

 private:
  struct Outcome {
    Index steps = 0;
    double error = 0;
    /// The least eigenvalue met. A residual may hide an error of 1 / sqrt(this) times its size.
    double eigenvalue = 1;
    bool escalates = false;
  };

  void factorize() {
    dense_.reset();
    const Eigen::VectorXd& diagonal = system_.level_weights;
    sparse_ = {tabulate(diagonal.size(),
                        [&](Index l) { return diagonal[l] > 0 ? 1 / std::sqrt(diagonal[l]) : 0; })};
    if (route_ == AbsorptionRoute::direct) dense_.emplace(run_.interruptible(), system_);
    for (Index k = 0; route_ == AbsorptionRoute::approximate_cholesky && k < system_.terms.size();
         ++k)
      eliminate(k);
    run_.throw_if_interrupted();
  }

  /// Factors the Laplacian of term k. One with few levels can cost only as few steps.
  void eliminate(Index k) {
    const Index levels = system_.layout.factors[k + 1].levels();
    const Index first = system_.terms[k].first;
    if (levels <= 32) return;
    Elimination graph(levels);
    Star star(levels);
    for (const Index g : system_.movers) {
      star.clear();
      system_.for_each_entry(g, k, [&](Index l, double weight) { star.add(l - first, weight); });
      graph.join(star.edges);
    }
    graph.finish(run_.control, first, sparse_);
  }

  void forward(Eigen::VectorXd& x) const { dense_ ? dense_->forward(x) : sparse_.forward(x); }
  void backward(Eigen::VectorXd& x) const { dense_ ? dense_->backward(x) : sparse_.backward(x); }

  /// The error is relative to what is left of the column. So one that the effects absorb is never
  /// accurate enough, and shrinks from round to round until it reaches its floor.
  Outcome demean(Column column, double tolerance) const {
    constexpr int most_rounds = 12;
    const Eigen::VectorXd& weights = system_.level_weights;
    Outcome outcome;
    Eigen::VectorXd step = Eigen::VectorXd::Zero(weights.size());
    double previous = infinity;
    bool was_swept = false;
    for (int round = 0;; ++round) {
      run_.throw_if_interrupted();
      auto [norm, error, gradient] = system_.sweep(step, column.values, column.effects);
      column.floor += 8 * epsilon * std::sqrt(weights.dot(step.cwiseAbs2()));
      if (norm <= column.floor) {
        std::fill_n(column.values, system_.layout.size(), 0.0);
        return {outcome.steps};
      }
      // Rounding in the means would make the singular system inconsistent.
      was_swept = !was_swept && error > 1e-13 * norm;
      for (Index l = 0; l < weights.size(); ++l) {
        if (weights[l] > 0) error = std::max(error, std::abs(gradient[l]) / std::sqrt(weights[l]));
      }
      forward(gradient);
      error = std::max(error, gradient.norm() / std::sqrt(outcome.eigenvalue));
      outcome.error = error / norm;
      run_.progress.report({AnalysisStage::absorbing, iterations_ + outcome.steps, outcome.error});
      if (outcome.error <= tolerance || outcome.escalates || round == most_rounds ||
          outcome.steps >= most_iterations || (!was_swept && round > 3 && error > previous / 2)) {
        return outcome;
      }
      step.setZero();
      if (was_swept) continue;
      previous = error;
      step = solve(gradient, norm, tolerance, outcome);
    }
  }

  /// The z for a column of this `norm`, from b = C^-1 gradient.
  Eigen::VectorXd solve(const Eigen::VectorXd& b, double norm, double tolerance,
                        Outcome& outcome) const {
    Eigen::VectorXd z;
    const auto multiply = [&](const Eigen::VectorXd& direction, Eigen::VectorXd& product) {
      backward(z = direction);
      system_.multiply(z, product);
      forward(product);
    };
    ConjugateGradients solver(b, Eigen::VectorXd::Ones(b.size()));
    double least = b.norm();
    double pace = 4 * least;  // What the diagonal must keep up with, to be worth going on with.
    while (outcome.steps < most_iterations && solver.step(multiply)) {
      const double residual = solver.residual().norm();
      const double rest = std::sqrt(std::max(norm * norm - solver.x().dot(b), 1e-4 * norm * norm));
      run_.progress.report(
          {AnalysisStage::absorbing, iterations_ + ++outcome.steps, residual / rest});
      run_.throw_if_interrupted();
      if (2 * residual <= tolerance * rest) {
        outcome.eigenvalue = std::clamp(solver.smallest_eigenvalue(), 1e-4, outcome.eigenvalue);
        if (2 * residual <= tolerance * rest * std::sqrt(outcome.eigenvalue)) break;
      }
      // Past the rounding of b, the steps would wander along the null space.
      least = std::min(least, residual);
      if (residual <= 1e-14 * norm || (least <= 1e-8 * norm && residual > 100 * least)) break;
      pace *= 0.65;
      outcome.escalates = route_ == AbsorptionRoute::conjugate_gradients && residual > pace;
      if (outcome.escalates) break;
    }
    backward(z = solver.x());
    return z;
  }

  ReducedSystem system_;
  const analysis::Analysis& run_;
  AbsorptionRoute route_;
  std::optional<DenseFactor> dense_;
  GraphFactor sparse_;
  Index iterations_ = 0;
};

}  // namespace plumbline::detail::absorb
