#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/linear/problem/point.hpp"
#include "plumbline/normal/system.hpp"

namespace plumbline::detail::linear {

/// The squared loss from the products of [X, 1, y], so that a path need read the rows only once.
/// Its points have no slopes, and carry the most that the products' rounding can move the loss.
class SquaredSums {
 public:
  explicit SquaredSums(const Problem& problem) : all_(problem) {
    const Targets& targets = problem.targets();
    const Eigen::VectorXd roots = targets.weights.cwiseSqrt();
    NormalSystem system;
    system.sums.rows = problem.shape().rows;
    system.form(problem.executor,
                {problem.X(), problem.rows(), true, strided(targets.origin), {}, roots.data()},
                problem.shape().favours_entries());
    G_ = std::move(system.sums.products);
    rounding_ = system.sums.rounding + epsilon * to_double(G_.rows());
    problem.reduction().sum(G_.data(), G_.size());
    problem.reduction().maximum(&rounding_, 1);
    mirror_lower(problem.executor, G_);
  }

  /// With its gradient.
  std::pair<Point, Eigen::VectorXd> evaluate(Eigen::VectorXd b) const {
    const Index y = b.size();
    Eigen::VectorXd gradient = -G_.col(y).head(y);
    for (Index j = 0; j < y; ++j) {
      if (b[j] != 0) add_multiple(all_.problem().executor.isa, b[j], &G_(0, j), gradient.data(), y);
    }
    const double squares = std::max(0.0, G_(y, y) + b.dot(gradient - G_.col(y).head(y)));
    Point point = measured(all_, std::move(b));
    point.loss = squares / 2;
    point.squares = squares;
    point.curvature = G_(y - 1, y - 1);
    point.error = rounding_ * std::pow(size_of(point), 2) / 2;
    return {std::move(point), std::move(gradient)};
  }

  /// Whether each lasso dwarfs the rounding of its column's gradient. If not, the optimum may lie
  /// far off in a direction that the sums cannot see.
  bool can_see(const Strength& strength, const Point& point) const {
    const Problem& problem = all_.problem();
    for (Index j = 0; j < problem.features(); ++j) {
      const double error = rounding_ * size_of(point) * problem.predictors().norm[j];
      if (1000 * error > problem.penalty(j, strength).lasso) return false;
    }
    return true;
  }

  /// Turns a gradient into that at the best intercept. Returns how far that moves the slopes.
  double centre(Eigen::VectorXd& gradient) const {
    const Index ones = gradient.size() - 1;
    const double step = -gradient[ones] / G_(ones, ones);
    gradient += step * G_.col(ones).head(ones + 1);
    return std::abs(step) * std::sqrt(G_(ones, ones));
  }

 private:
  double size_of(const Point& point) const {
    return point.size + std::sqrt(G_(G_.rows() - 1, G_.rows() - 1));
  }

  Columns all_;
  DenseMatrix G_;
  double rounding_;
};

}  // namespace plumbline::detail::linear
