#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plumbline/analysis/factored_design.hpp"
#include "plumbline/diagnostics/result.hpp"

namespace plumbline::detail::analysis {

/// Lists the constant columns and the exact dependencies, by column.
inline void find_dependencies(const FactoredDesign& design, Diagnostics& result) {
  const Eigen::VectorXd constants = design.constants();
  Indices place(design.features());  // Of each column, in `order`.
  for (Index k = 0; k < place.size(); ++k) place[design.order[k]] = k;
  for (Index column = 0; column < place.size(); ++column) {
    const Index d = place[column] - design.rank();
    if (d < 0) continue;
    Dependency dependency{column, {}, {}, constants[d]};
    for (Index other = 0; other < place.size(); ++other) {
      const Index k = place[other];
      if (k >= design.rank() || design.relations(k, d) == 0) continue;
      dependency.others.push_back(other);
      dependency.multipliers.push_back(design.relations(k, d) * design.deviations[column] /
                                       design.deviations[other]);
    }
    if (dependency.others.empty()) {
      result.constant_columns.push_back(column);
    } else {
      result.dependencies.push_back(std::move(dependency));
    }
  }
}

/// Each costs one pass over a triangle.
inline constexpr std::size_t max_near_dependencies = 100;

/// Takes out the column with the highest variance inflation, again and again. If the columns t_k of
/// L^-1 stand for those of the design, then |t_j|^2 is the inflation of column j, its regression on
/// the others has coefficients -t_k . t_j / |t_j|^2, and projecting t_j out of the rest drops it.
/// Their lengths are downdated, and a column is itself projected only once that would cancel.
inline std::vector<NearDependency> find_near_dependencies(const Executor& executor,
                                                          const FactoredDesign& design,
                                                          double threshold) {
  std::vector<NearDependency> found;
  if (design.rank() == 0 || design.inflation.maxCoeff() <= threshold) return found;
  DenseMatrix T = design.inverse.bottomRightCorner(design.rank(), design.rank()).transpose();
  Eigen::VectorXd inflation = design.inflation;
  const Index rank = design.rank();
  Eigen::VectorXd measured = inflation;
  Indices tops = all_indices(rank);  // Each column of T is zero above this.
  DenseMatrix dropped(rank, std::min<Index>(rank, max_near_dependencies));
  Index count = 0;
  const auto project = [&](Index k) {
    for (int twice = 0; twice < 2; ++twice)
      project_out(executor.isa, strided(dropped).block(0, 0, rank, count), &T(0, k));
    measured[k] = inflation[k] = T.col(k).squaredNorm();
    tops[k] = 0;
  };
  Eigen::VectorXd sizes(rank);
  Index worst = 0;

  while (count < dropped.cols() && inflation.maxCoeff(&worst) > threshold) {
    project(worst);
    NearDependency nearly{design.order[worst], {}, 1 / inflation[worst]};
    const double length = std::sqrt(inflation[worst]);
    const double* const t = (dropped.col(count++) = T.col(worst) / length).data();
    measured[worst] = inflation[worst] = 0;
    tops[worst] = rank;
    for_each_column(T, 0, executor.threads, [&](Index k) {
      const double along = dot(executor.isa, &T(0, k) + tops[k], t + tops[k], rank - tops[k]);
      sizes[k] = std::abs(along) / length;
      inflation[k] -= along * along;
      if (inflation[k] < 1e-4 * measured[k]) project(k);
    });
    // A member's coefficient is among the largest, or stands clear of both the residual and its own
    // standard error.
    const double half_largest = sizes.maxCoeff() / 2;
    for (Index k = 0; k < sizes.size(); ++k) {
      const double noise = nearly.unexplained * (1 + inflation[k] / to_double(design.rows));
      if (sizes[k] > std::min(3 * std::sqrt(noise), half_largest))
        nearly.others.push_back(design.order[k]);
    }
    if (nearly.others.empty()) break;  // The last column's inflation is 1, but for rounding.
    std::sort(nearly.others.begin(), nearly.others.end());
    found.push_back(std::move(nearly));
  }
  return found;
}

}  // namespace plumbline::detail::analysis
