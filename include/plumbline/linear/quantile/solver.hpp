#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/linear/newton/dual_point.hpp"
#include "plumbline/linear/quantile/band.hpp"
#include "plumbline/linear/quantile/certificate.hpp"

namespace plumbline::detail::linear::quantile {

/// Solves the problem exactly in a working set of coefficients, and adds those that the slopes then
/// pull from their places, until there are none.
class QuantileSolver final : public LinearSolver {
 public:
  QuantileSolver(const Problem& problem, const Run& run)
      : problem_(problem), run_(run), b_(tabulate(problem.coefficients(), [&](Index j) {
          return rest_of(problem.penalty(j, {}));
        })) {
    if (problem.reduction().is_distributed()) {
      reject("loss is ", problem.targets().loss,
             "; a quantile fit does not run over MPI, so gather the rows on one rank");
    }
    if (measured(Columns(problem), b_).size > 1e100) {
      reject("the bounds make the losses overflow, even with the slopes nearest 0");
    }
  }

  Solution solve(const Strength& strength) override {
    Steps steps{run_, strength};
    begin(strength);
    if (u_.size() > 0) grow();
    Solution solution;
    do {
      Indices working;
      for (Index j = 0; j < b_.size(); ++j) {
        if (is_working_[j]) working.push_back(j);
      }
      const Restriction restriction(problem_, strength, std::move(working), b_);
      Answer answer = solve_restriction(restriction, steps);
      for (Index a = 0; a < restriction.size(); ++a) b_[restriction.numbers[a]] = answer.b[a];
      u_ = std::move(answer.u);
      solution.report.working_set = restriction.size() - (is_working_.back() ? 1 : 0);
    } while (!steps.end && grow());

    LinearReport& report = solution.report;
    solution.b = b_;
    problem_.round_intercepts(solution.b);
    report.certificate = certify_slopes(problem_, strength, solution.b, u_);
    if (report.certificate.relative_gap > run_.tolerance && spare_intercept(solution.b)) {
      report.certificate = certify_slopes(problem_, strength, solution.b, u_);
    }
    report.status = report.certificate.relative_gap <= run_.tolerance
                        ? Status::converged
                        : steps.end.value_or(Status::precision_limit);
    report.iterations = report.gram_matrices = steps.count;
    if (!was_interrupted(report.status)) report.dependent_columns = dependent();
    return solution;
  }

  Eigen::VectorXd gradient() const override { return Columns(problem_).transposed_times(u_); }

 private:
  /// The working set starts with the coefficients that are not at a kink. A column that others
  /// reproduce stays at rest, unless it turns out to be needed.
  void begin(const Strength& strength) {
    strength_ = strength;
    is_working_ = List<bool>(b_.size());
    for (Index j = 0; j < b_.size(); ++j) {
      const ColumnPenalty penalty = problem_.penalty(j, strength);
      const bool stays = is_pinned(problem_, strength, j);
      if (stays) b_[j] = rest_of(penalty);
      is_working_[j] = !stays && !penalty.is_kink(b_[j]);
    }
    for (const Index j : dependent()) {
      b_[j] = rest_of(problem_.penalty(j, strength));
      is_working_[j] = false;
    }
  }

  /// Found again only if the unpenalised columns that are off their bounds have changed.
  const Indices& dependent() {
    Indices free;
    for (Index j = 0; j < b_.size(); ++j) {
      const ColumnPenalty penalty = problem_.penalty(j, strength_);
      if (penalty.is_zero() && !penalty.is_kink(b_[j])) free.push_back(j);
    }
    if (free == free_) return dependent_;
    free_ = std::move(free);
    dependent_.clear();
    if (!are_independent_in_sample()) {
      dependent_ = dependent_columns(problem_, strength_, b_, run_.control);
    }
    return dependent_;
  }

  /// Whether a few rows show that the `free_` columns are independent, which spares a Gram matrix
  /// of all the rows.
  bool are_independent_in_sample() const {
    if (free_.empty() || free_.front() == problem_.features()) return true;
    const double share = 64 * to_double(free_.size()) / to_double(problem_.rows());
    if (share > 0.25) return false;
    const Indices rows = sample_of(problem_.rows(), [&](Index /*i*/) { return share; });
    const Restriction restriction(problem_, strength_, free_, Eigen::VectorXd::Zero(b_.size()));
    const Program program(restriction, rows, picked(problem_.targets().weights, rows));
    Values D(program.size());
    for (Index i = 0; i < program.rows; ++i) D[i] = program.weight(i);
    HingeSystem system(program, false, run_.control);
    return system.factor(D, program.ridge, 1e-4) && system.null_space().empty();
  }

  /// If any coefficient outside the working set is pulled from its place, adds the likeliest.
  bool grow() {
    Indices outside;
    for (Index j = 0; j < b_.size(); ++j) {
      if (!is_working_[j] && !is_pinned(problem_, strength_, j)) outside.push_back(j);
    }
    if (outside.empty()) return false;
    const Eigen::VectorXd pulls = -gradient();
    double squares = 0;
    for (Index i = 0; i < u_.size(); ++i) squares += u_[i] * u_[i] / problem_.targets().weights[i];
    const double rounding = gradient_rounding(problem_, std::sqrt(squares));

    Indices candidates;
    List<double> margins;  // What more pull each would bear. It is negative if it should move.
    bool is_needed = false;
    for (const Index j : outside) {
      const ColumnPenalty penalty = problem_.penalty(j, strength_);
      const double length = problem_.predictors().norm[j];
      const double violation = std::abs(penalty.violation(b_[j], pulls[j])) / length;
      is_needed |= violation > rounding;
      if (violation <= rounding && !penalty.is_kink(b_[j])) continue;
      candidates.push_back(j);
      margins.push_back(violation > 0 ? -violation : margin_of(penalty, b_[j], pulls[j]) / length);
    }
    if (!is_needed) return false;
    const Index working = std::count(is_working_.begin(), is_working_.end(), true);
    const Index most = problem_.screens() ? std::max<Index>(32, working) : candidates.size();
    const Indices order = ascending_order(margins.data(), margins.size());
    for (Index k = 0; k < std::min(most, order.size()); ++k) {
      is_working_[candidates[order[k]]] = true;
    }
    return true;
  }

  /// Of a coefficient that stays at its kink.
  static double margin_of(const ColumnPenalty& penalty, double b, double pull) {
    pull -= penalty.ridge * b;
    const double up = (b >= 0 ? penalty.lasso : -penalty.lasso) - pull;
    const double down = pull - (b > 0 ? penalty.lasso : -penalty.lasso);
    return b >= penalty.bounds.high ? down : b <= penalty.bounds.low ? up : std::min(up, down);
  }

  /// Beside a column that is far from 0, a model's intercept is large and its rounding coarse. The
  /// loss has a kink at the optimum, so that costs in proportion. This searches the last digits of
  /// the column's coefficient for those that round the intercept least, and says if b has changed.
  bool spare_intercept(Eigen::VectorXd& b) const {
    const Index n = problem_.features();
    const Predictors& X = problem_.predictors();
    Index lever = -1;
    double longest = 0;
    for (const Index j : X.shifted) {
      const double reach = std::abs(X.frame.shift[j] * b_[j]);
      if (reach <= longest || problem_.penalty(j, strength_).is_kink(b_[j])) continue;
      lever = j;
      longest = reach;
    }
    if (lever < 0) return false;
    // Each trial takes the coefficient further off, and the best rounding nearer.
    const double trials = std::min(std::sqrt(X.raw_norm[lever] / X.norm[lever]),
                                   1e6 / to_double(X.shifted.size() + 8));
    const Interval bounds = problem_.penalty(lever, strength_).bounds;
    Eigen::VectorXd trial = b_;
    for (int k = 1; k < trials; ++k) {
      trial[lever] = bounds.clamp(b_[lever] * (1 + epsilon * k));
      trial[n] = b_[n];
      problem_.round_intercepts(trial);
      if (std::abs(trial[n] - b_[n]) < std::abs(b[n] - b_[n])) b = trial;
    }
    return b[lever] != b_[lever];
  }

  const Problem& problem_;
  const Run& run_;
  Strength strength_;
  Eigen::VectorXd b_;
  Eigen::VectorXd u_;  ///< The slope of each row.
  List<bool> is_working_;
  Indices free_;
  Indices dependent_;  ///< Among the `free_` columns.
};

}  // namespace plumbline::detail::linear::quantile
