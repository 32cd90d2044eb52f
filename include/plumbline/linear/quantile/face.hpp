#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plumbline/linear/quantile/candidate.hpp"
#include "plumbline/linear/quantile/system.hpp"

// The end of the interior-point method. A face is a guess at which hinges are tight, with z = 0.
// All others have a slope at one end of its range, and what remains is linear equations.

namespace plumbline::detail::linear::quantile {

/// Newton steps towards z = 0 on the tight hinges, and a gradient of 0. The curvatures D, of which
/// `system` holds the factor, are far larger on those hinges than on the rest. They are finite, so
/// where many slopes would do, as with tied rows, the steps keep near those that they began with.
/// With `holds_loose`, no other slope moves.
inline void solve_on_face(const Program& program, const HingeSystem& system, const Values& D,
                          const List<Side>& sides, bool holds_loose, Eigen::VectorXd& b,
                          Values& u) {
  Values aim;
  Values dz;
  double last_miss = unbounded;
  double last_imbalance = unbounded;
  for (int pass = 0; pass < 16; ++pass) {
    program.residuals(b, aim);
    double miss = 0;
    for (Index k = 0; k < program.size(); ++k) {
      if (sides[k] != Side::tight) aim[k] = 0;
      miss = std::max(miss, std::abs(aim[k]));
    }
    const Eigen::VectorXd gradient = program.gradient(b, u);
    double imbalance = 0;
    for (Index a = 0; a < b.size(); ++a) {
      imbalance = std::max(imbalance, std::abs(gradient[a]) / program.restriction.length(a));
    }
    const bool gains =
        (miss > program.restriction.noise(b) && miss < last_miss / 2) ||
        (imbalance < last_imbalance / 2 && imbalance > balance_rounding(program, u) / 8);
    if (!gains && pass > 1) return;
    last_miss = miss;
    last_imbalance = imbalance;
    b += system.solve(gradient, aim, dz);
    for (Index k = 0; k < program.size(); ++k) {
      if (!holds_loose || sides[k] == Side::tight) u[k] += D[k] * (aim[k] + dz[k]);
    }
  }
}

/// The loose hinge whose z is first to reach 0 along dz, or -1. The move is against the sign of
/// `rise`, and either way if that is 0. A dz within `noise` counts as 0.
inline Index nearest_hinge(const List<Side>& sides, const Values& z, const Values& dz, double rise,
                           double noise) {
  Index nearest = -1;
  for (Index k = 0; k < z.size(); ++k) {
    if (sides[k] == Side::tight || std::abs(dz[k]) <= noise) continue;
    if (sign_of(sides[k]) * dz[k] * rise < 0) continue;
    if (nearest < 0 || std::abs(z[k] * dz[nearest]) < std::abs(z[nearest] * dz[k])) nearest = k;
  }
  return nearest;
}

/// Moves b along each of the `directions`, which keep the tight hinges so, until one more is tight.
/// The objective never rises.
inline void slide(const Program& program, List<Eigen::VectorXd> directions, const Values& u,
                  List<Side>& sides, Eigen::VectorXd& b) {
  const Restriction& restriction = program.restriction;
  const Isa isa = program.executor().isa;
  const Eigen::VectorXd gradient = program.gradient(b, u);
  const double rounding = balance_rounding(program, u);
  Values z;
  Values dz;
  program.residuals(b, z);
  while (!directions.empty()) {
    const Eigen::VectorXd direction = std::move(directions.back());
    directions.pop_back();
    program.times(direction, dz);
    const double size = restriction.size_of(direction);
    const double rise = gradient.dot(direction);
    const Index k = nearest_hinge(sides, z, dz, std::abs(rise) > rounding * size ? rise : 0,
                                  1e-7 * size / restriction.root_of_weight());
    if (k < 0) continue;
    const double length = -z[k] / dz[k];
    add_multiple(isa, length, direction.data(), b.data(), b.size());
    add_multiple(isa, length, dz.data(), z.data(), z.size());
    sides[k] = Side::tight;
    Values one(program.size());
    one[k] = 1 / dz[k];
    const Eigen::VectorXd normal = program.transposed_times(one);
    for (Eigen::VectorXd& other : directions) {
      add_multiple(isa, -normal.dot(other), direction.data(), other.data(), other.size());
    }
  }
}

/// Where many coefficients are optimal, or all but so, the method ends amid them. This goes from
/// there to a vertex, at which the tight hinges determine all coefficients without a ridge. It
/// replaces the factor in `system`, and gives nothing if b `is_exact` and a vertex already.
inline std::optional<Candidate> vertex_from(const Program& program, HingeSystem& system,
                                            List<Side> sides, Eigen::VectorXd b, Values u,
                                            bool is_exact) {
  if (system.is_in_rows() || program.ridge.minCoeff() > 0) return {};
  const Restriction& restriction = program.restriction;
  const Eigen::VectorXd held = tabulate(program.cols(), [&](Index a) {
    return program.ridge[a] > 0 ? 1e30 * std::pow(restriction.unit(a), 2) : 0;
  });
  Values D(program.size());
  const auto factor = [&] {
    for (Index k = 0; k < D.size(); ++k) D[k] = sides[k] == Side::tight ? 1 : 0;
    return system.factor(D, held, 1e-12);
  };
  if (!factor()) return {};
  List<Eigen::VectorXd> directions = system.null_space();
  if (directions.empty() && is_exact) return {};
  const double noise = 4 * restriction.noise(b);
  slide(program, std::move(directions), u, sides, b);
  if (!factor()) return {};

  // With these curvatures, the equations for b and those for u are best solved apart.
  Values aim;
  Values dz;
  const Values none(program.size());
  for (int pass = 0; pass < 3; ++pass) {
    program.residuals(b, aim);
    b += system.solve(Eigen::VectorXd::Zero(b.size()), aim, dz);
    if (is_exact) continue;
    system.solve(program.gradient(b, u), none, dz);
    for (Index k = 0; k < u.size(); ++k) u[k] += D[k] * dz[k];
  }
  return candidate_at(program, sides, std::move(b), std::move(u), noise);
}

}  // namespace plumbline::detail::linear::quantile
