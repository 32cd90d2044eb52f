#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/linear/quantile/pilot.hpp"

// Portnoy and Koenker's preprocessing. A fit to a sample shows on which side of the optimum most
// rows lie. Those above it are merged into one, and those below into another, so only a band of
// rows is left. Merging never raises the objective, so if every merged row is on its side of the
// band's optimum, that is the optimum of all the rows.

namespace plumbline::detail::linear::quantile {

/// The coefficients of a restriction, and a slope for each row.
struct Answer {
  Eigen::VectorXd b;
  Eigen::VectorXd u;
};

/// The rows that the sample should have, and the band too. A sample of s rows misplaces a quantile
/// by about sqrt(tau (1 - tau) n / s) of all rows, and the band spans 7 times that.
inline double band_size(const Restriction& restriction) {
  const double m = to_double(restriction.problem.rows());
  const double n = to_double(restriction.size());
  const auto size_at = [&](double variance) {
    return std::pow(7 * m * std::sqrt(variance * n), 2.0 / 3);
  };
  // Far in a tail, it is the n rows which the fit passes through that count.
  const double variance = restriction.variance();
  return size_at(variance + n / std::max(size_at(variance), std::sqrt(7 * m * n)));
}

class Band {
 public:
  Band(const Restriction& restriction, Steps& steps)
      : restriction_(restriction),
        steps_(steps),
        weights_(restriction.problem.targets().weights),
        size_(band_size(restriction)),
        centre_(fit_sample(restriction, size_, steps)) {}

  /// Nothing if a band defeats the method, or would have to hold half of the rows.
  std::optional<Answer> solve() {
    if (steps_.end) return Answer{centre_.b, Eigen::VectorXd::Zero(rows())};
    z_ = restriction_.residuals(centre_.b);
    merge_all();
    for (int round = 0; widen(); ++round) {
      Answer answer = fit();
      if (steps_.end) return answer;
      if (!is_solved_) break;
      Eigen::VectorXd z = restriction_.residuals(answer.b);
      const double noise = 4 * restriction_.noise(answer.b);
      Indices strays;
      double lost = 0;
      for (Index i = 0; i < rows(); ++i) {
        if (sign_of(sides_[i]) * z[i] >= -noise) continue;
        strays.push_back(i);
        lost += weights_[i] * std::abs(z[i]);
      }
      if (strays.empty()) return answer;

      const bool is_astray = to_double(strays.size()) > size_;
      if (is_astray || round > 2) size_ *= 2;
      if (is_astray) continue;
      if (lost < 0.003 * spread_) {  // The optimum is near, so a far narrower band will do.
        centre_.b = std::move(answer.b);
        z_ = std::move(z);
        if (round == 0) size_ = std::min(size_, size_ / 8 + 32 * to_double(strays.size()));
        if (round == 0) merge_all();
      }
      for (const Index i : strays) sides_[i] = Side::tight;
    }
    return {};
  }

 private:
  Index rows() const { return weights_.size(); }

  void merge_all() {
    sides_.resize(rows());
    for (Index i = 0; i < rows(); ++i) sides_[i] = z_[i] > 0 ? Side::above : Side::below;
  }

  /// Takes into the band the rows that are nearest to the centre, for their variances. False if it
  /// is then too wide to pay.
  bool widen() {
    const double share = size_ / to_double(rows());
    if (share >= 0.5) return false;
    const Eigen::VectorXd& variances = centre_.variances;
    const double reach =
        rough_quantile(rows(), share, [&](Index i) { return z_[i] * z_[i] / variances[i]; });
    members_.clear();
    spread_ = 0;
    for (Index i = 0; i < rows(); ++i) {
      if (z_[i] * z_[i] > reach * variances[i] && sides_[i] != Side::tight) continue;
      sides_[i] = Side::tight;
      members_.push_back(i);
      spread_ += weights_[i] * std::abs(z_[i]);
    }
    return !members_.empty() && 2 * members_.size() < rows();
  }

  Answer fit() {
    List<MergedRow> merged;
    Array<Index, 3> places{};  // In the program, of the merged row of each sign + 1.
    Eigen::VectorXd u(rows());
    for (const Side side : {Side::below, Side::above}) {
      for (Index i = 0; i < rows(); ++i) u[i] = weights_[i] * static_cast<int>(sides_[i] == side);
      const double weight = u.sum();
      if (weight == 0) continue;
      places[sign_of(side) + 1] = members_.size() + merged.size();
      merged.push_back({restriction_.transposed_times(u) / weight,
                        u.dot(restriction_.origin()) / weight, weight});
    }

    const Program program(restriction_, members_, picked(weights_, members_), merged);
    InteriorPoint method(program, false, steps_);
    const double count = to_double(members_.size());
    if (spread_ == 0) {
      method.start_cold();
    } else if (restriction_.variance() * count < to_double(program.cols())) {
      method.start_from(centre_.b);  // Far in a tail, a sample says little of the slopes.
    } else {
      method.start_near(centre_.b, 2 * std::sqrt(restriction_.variance()) * spread_ / count);
    }
    Candidate best = method.solve();
    is_solved_ = best.is_within(1e-12);

    Array<double, 3> slopes{};
    for (int k = 0; k < 3; ++k) slopes[k] = best.u[places[k]] / program.weight(places[k]);
    for (Index i = 0; i < rows(); ++i) u[i] = weights_[i] * slopes[sign_of(sides_[i]) + 1];
    for (Index k = 0; k < members_.size(); ++k) u[members_[k]] = best.u[k];
    return {std::move(best.b), std::move(u)};
  }

  const Restriction& restriction_;
  Steps& steps_;
  const Eigen::VectorXd& weights_;
  double size_;
  Pilot centre_;
  Eigen::VectorXd z_;  ///< At the centre.
  List<Side> sides_;   ///< The members are `tight`.
  Indices members_;
  double spread_ = 0;  ///< The weighted sum of their |z|.
  bool is_solved_ = false;
};

/// With every row as a hinge of its own.
inline Answer solve_whole(const Restriction& restriction, Steps& steps) {
  const Problem& problem = restriction.problem;
  const Program program(restriction, all_indices(problem.rows()), problem.targets().weights);
  const auto solve = [&](bool in_rows) {
    InteriorPoint method(program, in_rows, steps);
    method.start_cold();
    return method.solve();
  };
  Candidate best = solve(program.is_wide());
  // Rounding defeats the two forms of Newton's equations on different data.
  const Index other = program.is_wide() ? program.cols() : program.rows;
  const bool is_affordable = other <= 500 + 4 * std::min(program.rows, program.cols()) &&
                             program.bytes(other) <= static_cast<double>(problem.memory_limit);
  if (!best.is_within(1e-11) && !steps.end && is_affordable) {
    best.improve(solve(!program.is_wide()));
  }
  return {std::move(best.b), Eigen::VectorXd::Map(best.u.data(), program.rows)};
}

inline Answer solve_restriction(const Restriction& restriction, Steps& steps) {
  const Eigen::VectorXd& weights = restriction.problem.targets().weights;
  if (restriction.size() == 0) {
    return {{}, tabulate(weights.size(), [&](Index i) {
              const double y = restriction.origin()[i];
              return y == 0 ? 0 : weights[i] * ((y < 0 ? 1 : 0) - restriction.tau());
            })};
  }
  if (weights.size() >= 2000 && 3 * band_size(restriction) < to_double(weights.size())) {
    if (std::optional<Answer> answer = Band(restriction, steps).solve()) return std::move(*answer);
  }
  return solve_whole(restriction, steps);
}

}  // namespace plumbline::detail::linear::quantile
