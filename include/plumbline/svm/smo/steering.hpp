#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/svm/smo/kernel_cache.hpp"

namespace plumbline::detail::svm {

/// Decides whether rough kernel values steer a solver, and estimates what they do to its scores.
class Steering {
 public:
  /// Rough values need a problem large enough to repay them, and exponents that `float` can hold.
  /// Stored columns would be computed twice on the way to a tight tolerance.
  Steering(const DualProblem& problem, double tolerance, KernelCache& cache) : cache_(cache) {
    const List<Point>& points = problem.points;
    const double gamma = problem.kernel.gamma().value_or(0);
    const double exponent = mean_exponent(problem.kernel, points);
    const bool pays = points.size() > 600 && exponent <= 16 && gamma > 1e-20 && gamma < 1e20 &&
                      Packing(problem.kernel, problem.features, points).has_rough_form &&
                      (tolerance >= 1e-5 || !cache.stores_columns());
    cache.prefer(pays ? Precision::rough : Precision::exact);
    const double of_long_sums = std::clamp(std::sqrt(mean_entries(points)) / 4, 1.0, 3.0);
    if (is_rough()) value_error_ = 0x1p-24 * (1 + 2 * exponent * of_long_sums);
    exact_beta_ = Eigen::VectorXd::Zero(problem.variables());
  }

  bool is_rough() const { return cache_.precision() == Precision::rough; }

  /// From now on values are exact. The errors that the scores have gathered stay in them.
  void leave_float() { cache_.prefer(Precision::exact); }

  /// The scores of `beta` are exact.
  void anchor(const Eigen::VectorXd& beta) {
    exact_beta_ = beta;
    if (!is_rough()) value_error_ = 0;
  }

  /// What rough values have added to a score since then: their errors are independent.
  double score_error(const Eigen::VectorXd& beta) const {
    return value_error_ *
           safe_norm(tabulate(beta.size(), [&](Index i) { return beta[i] - exact_beta_[i]; }));
  }

  /// A quick test of whether that error could be near the violation, where sum |beta| = `terms`.
  bool matters(double violation, double terms) const {
    return violation < 16 * value_error_ * terms;
  }

 private:
  KernelCache& cache_;
  double value_error_ = 0;
  Eigen::VectorXd exact_beta_;
};

}  // namespace plumbline::detail::svm
