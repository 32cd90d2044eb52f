#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "plumbline/linear/quantile/interior_point.hpp"

// A rough fit to a sample of the rows, and how far it may be from the optimum at each row.

namespace plumbline::detail::linear::quantile {

/// Numbers from 0 to 1 that are spread evenly, and keep step with no period of the rows: the
/// fractional parts of the multiples of the golden ratio.
inline double scattered(Index k) {
  const std::uint64_t bits = static_cast<std::uint64_t>(k + 1) * 0x9e3779b97f4a7c15U;
  return to_double(static_cast<Index>(bits >> 12U)) * 0x1p-52;
}

/// The rows i with scattered(i) < chance(i).
template <class Chance>
Indices sample_of(Index rows, const Chance& chance) {
  Indices chosen;
  for (Index i = 0; i < rows; ++i) {
    if (scattered(i) < chance(i)) chosen.push_back(i);
  }
  return chosen;
}

/// About the value that this `share` of the rows' values are below.
template <class Value>
double rough_quantile(Index rows, double share, const Value& value) {
  constexpr Index below = 256;
  List<double> values(static_cast<Index>(below / share));
  for (Index k = 0; k < values.size(); ++k) {
    values[k] = value(static_cast<Index>(scattered(k) * to_double(rows)));
  }
  std::nth_element(values.begin(), values.begin() + below, values.end());
  return values[below];
}

/// As if the columns were orthogonal, and for a weight of 1. That is enough to mark the rows that
/// lie far out, and those of a rare level that has a column.
inline Eigen::VectorXd rough_leverages(const Restriction& restriction) {
  const Indices& places = restriction.places;
  const Eigen::VectorXd factors = tabulate(places.size(), [&](Index p) {
    return places[p] < 0 ? 0 : std::pow(restriction.length(places[p]), -2);
  });
  const MatrixView X = restriction.columns.view();
  Eigen::VectorXd leverages = Eigen::VectorXd::Constant(
      restriction.problem.rows(), std::max(factors[places.size() - 1], 1e-200));
  if (restriction.problem.X().is_sparse()) {
    X.for_each_entry([&](Index i, Index p, double x) { leverages[i] += factors[p] * x * x; });
    return leverages;
  }
  for (Index p = 0; p < X.cols(); ++p) {
    leverages.array() +=
        factors[p] * Eigen::ArrayXd::Map(restriction.dense_column(p), X.rows()).square();
  }
  return leverages;
}

struct Pilot {
  Eigen::VectorXd b;
  Eigen::VectorXd variances;  ///< Of the fit at each row, up to a common factor.
};

/// Adds what leverages miss, such as the level that has no column, or a group of rows with a wide
/// spread. Random slopes on the sample move the fit as the luck of the sample has moved it.
inline void add_sampling_errors(const Program& sample, const InteriorPoint& method,
                                Eigen::VectorXd& variances) {
  constexpr Index trials = 3;
  Eigen::VectorXd slopes(trials * sample.rows);
  fill_generic(slopes);
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(variances.size());
  for (Index trial = 0; trial < trials; ++trial) {
    double* const u = &slopes[trial * sample.rows];
    for (Index i = 0; i < sample.rows; ++i) u[i] *= sample.weight(i);
    const Eigen::VectorXd moves =
        sample.restriction.times(method.response_to(sample.rows_transposed_times(u)));
    for (Index i = 0; i < moves.size(); ++i) squares[i] += moves[i] * moves[i];
  }
  if (!all_finite(squares)) return;
  const auto median = [](const Eigen::VectorXd& values) {
    return rough_quantile(values.size(), 0.5, [&](Index i) { return values[i]; });
  };
  const double typical = median(squares);
  if (typical == 0) return;
  add_multiple(sample.executor().isa, median(variances) / typical, squares.data(), variances.data(),
               variances.size());
}

/// Half of the `size` is drawn by weight and half by leverage, so that every column is seen.
inline Pilot fit_sample(const Restriction& restriction, double size, Steps& steps) {
  const Eigen::VectorXd& weights = restriction.problem.targets().weights;
  const double n = to_double(restriction.size());
  Eigen::VectorXd leverages = rough_leverages(restriction);
  const auto chance = [&, of_weight = size / 2 * std::pow(restriction.root_of_weight(), -2),
                       of_leverage = size / 2 / n](Index i) {
    return std::min(1.0, weights[i] * (of_weight + of_leverage * leverages[i]));
  };
  const Indices chosen = sample_of(weights.size(), chance);
  const Program sample(restriction, chosen, tabulate(chosen.size(), [&](Index k) {
                         return weights[chosen[k]] / chance(chosen[k]);
                       }));
  InteriorPoint method(sample, false, steps);
  method.start_cold();
  // It need be no nearer to the sample's optimum than that is to the true one.
  const double variance = restriction.variance();
  Candidate rough = method.solve(std::min(2 * std::sqrt(variance * n * size), variance * size / 5));
  for (Index a = 0; a < rough.b.size(); ++a) {
    rough.b[a] = restriction.penalty(a).bounds.clamp(rough.b[a]);
  }
  // With few columns, a second band costs little more than this would.
  if (n >= 16 && !rough.is_exact && !steps.end) add_sampling_errors(sample, method, leverages);
  return {std::move(rough.b), std::move(leverages)};
}

}  // namespace plumbline::detail::linear::quantile
