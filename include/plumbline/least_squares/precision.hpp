#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/normal/form_sums.hpp"

// The choice between `float` and `double` products, made before the pass that forms them. `float`
// halves that pass, and costs more passes of refinement the worse the columns are conditioned.

namespace plumbline::detail::least_squares {

/// Whether the shape or the ridge leaves hope of a condition that products in float can resolve.
inline bool float_may_suffice(const Observations& rows, const Frame& frame, double ridge) {
  const double m = to_double(rows.counted());
  const double n = to_double(rows.features());
  // The extreme eigenvalues for independent columns, whose entries are about a third of the scale.
  const double root = std::sqrt(n / m);
  const double scale = *std::min_element(frame.scale.data(), &frame.scale[rows.features()]);
  const double lift = ridge * frame.weight_scale * scale * scale / (m / 4);
  const double least = std::max(0.0, 1 - root) * std::max(0.0, 1 - root) + lift;
  return gram_rounding<float>(rows.counted(), rows.width()) * (1 + root) * (1 + root) < 0.1 * least;
}

/// The bound on the contraction that `float` gives the first `count` rows, by themselves.
inline double sampled_contraction(const Executor& executor, const Observations& rows, Index count,
                                  const Frame& frame, Penalty penalty) {
  const Index own = std::min(count, rows.size());
  Sums sums = sum_in_frame(executor, rows, own, frame, Products::in_float);
  if (!sums.has_finite_squares() || sums.weight() == 0) return 0;

  // Columns with few entries here seem dependent by chance, so they are made to seem independent.
  constexpr double few = 24;
  Eigen::VectorXd entries = tabulate(rows.features(), [&](Index j) {
    double seen = 0;
    for (Index i = 0; i < own && seen < few; ++i) seen += rows.X()(i, j) != 0 ? 1 : 0;
    return seen;
  });
  rows.reduction().sum(entries.data(), entries.size());
  for (Index j = 0; j < entries.size(); ++j) sums.products(j, j) *= entries[j] < few ? 2 : 1;

  penalty.ridge *= to_double(count) / to_double(rows.counted());
  const Factor factor = factor_sums(executor, sums, penalty, Pivots::must_hold);
  return factor.smallest > 0 ? factor.contraction() : infinity;
}

/// Whether `float` repays its further passes, given a sample's bound on the contraction. A pass
/// gains some 7000 times more than that promises, and takes as long as `float` saves on 70 columns.
inline bool repays_float(double sampled, Index features, Index outputs) {
  if (sampled < 1) return true;
  const double passes = 12 / std::log10(7000 / std::min(sampled, 700.0));
  return sampled < 200 && 70 * (passes - 1) * to_double(outputs) < to_double(features);
}

/// The sample is a corner of X, twice as high as wide, that costs a hundredth of the pass. Its
/// columns are no worse conditioned than all of them, so it can only be too hopeful.
inline bool favours_float(const Executor& executor, const Observations& rows, const Frame& frame,
                          const Penalty& penalty) {
  if (!float_may_suffice(rows, frame, penalty.ridge)) return false;
  const Index n = rows.features();
  const double work = to_double(rows.counted()) * to_double(n) * to_double(n);
  const Index k = std::min(n, static_cast<Index>(std::cbrt(work / 500)));
  if (k < n && rows.X().is_sparse()) return true;

  const auto corner = [&](const Eigen::VectorXd& all) {
    return tabulate(rows.width() - n + k, [&](Index j) { return all[j < k ? j : j + n - k]; });
  };
  const Observations columns = rows.with_features(
      k < n ? MatrixView(rows.X().dense().block(0, 0, rows.size(), k)) : rows.X());
  const double sampled =
      sampled_contraction(executor, columns, 2 * k,
                          {corner(frame.scale), corner(frame.shift), frame.weight_scale}, penalty);
  return repays_float(sampled, n, rows.outputs());
}

}  // namespace plumbline::detail::least_squares
