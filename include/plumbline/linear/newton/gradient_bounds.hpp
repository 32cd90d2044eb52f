#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/linear/problem/columns.hpp"

namespace plumbline::detail::linear {

/// Spares a certificate the columns that are sure to bear their pull. By Cauchy and Schwarz, the
/// gradient of column j has changed by at most |x_j| times the distance that the slopes have gone
/// since it was last computed. They start from 0, where every gradient is 0.
class GradientBounds {
 public:
  explicit GradientBounds(const Problem& problem)
      : problem_(problem), slopes_(Eigen::VectorXd::Zero(problem.rows() * problem.outputs())) {
    for (Index j = 0; j < problem.features(); ++j) {
      const double factor = problem.penalty(j, {0, 1}).lasso;
      const double inverse = factor > 1e-100 ? 1 / factor : 0;
      lines_.push_back(
          {inverse > 0 ? 0 : unbounded, inverse * problem.predictors().norm[j], inverse});
    }
  }

  /// Moves on to these slopes. Returns the columns that are `wanted` anyway, and those whose pull
  /// may be too much for this `lasso`, with their gradient.
  std::pair<Columns, Eigen::VectorXd> advance(Eigen::VectorXd slopes, const Columns& wanted,
                                              double lasso) {
    const Index m = problem_.rows();
    const Index K = problem_.outputs();
    slopes_ -= slopes;
    double squares = 0;
    for (Index k = 0; k < K; ++k) {
      squares +=
          (slopes_.segment(k * m, m).array().square() / problem_.targets().weights.array()).sum();
    }
    problem_.reduction().sum(&squares, 1);
    distance_ += std::sqrt(squares);
    slopes_ = std::move(slopes);

    for (Index p = 0; p < wanted.size(); ++p) lines_[wanted[p]].start = unbounded;
    Columns watched = columns_where(
        problem_, [&](Index j) { return lines_[j].start >= lasso - lines_[j].rate * distance_; });
    Eigen::VectorXd gradient = watched.transposed_times(slopes_);
    for (Index p = 0; p < watched.size(); ++p) {
      Line& line = lines_[watched[p]];
      if (line.inverse_factor == 0) continue;
      line.start =
          line.inverse_factor * largest_magnitude(&gradient[p * K], K) - line.rate * distance_;
    }
    return {std::move(watched), std::move(gradient)};
  }

 private:
  /// A lasso of start + rate * distance bears the column's pull.
  struct Line {
    double start;
    double rate;
    double inverse_factor;  ///< Of the column's lasso; 0 if it has none.
  };

  const Problem& problem_;
  Eigen::VectorXd slopes_;
  double distance_ = 0;
  List<Line> lines_;
};

}  // namespace plumbline::detail::linear
