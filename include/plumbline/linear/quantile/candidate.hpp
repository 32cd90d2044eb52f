#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/linear/quantile/program.hpp"

// How the method ranks what it finds for a program. No status rests on this: see certificate.hpp.

namespace plumbline::detail::linear::quantile {

/// The sign of a hinge's z.
enum class Side : signed char { below = -1, tight = 0, above = 1 };

inline int sign_of(Side side) { return static_cast<int>(side); }

/// Coefficients within their bounds, and slopes within their ranges.
struct Candidate {
  Eigen::VectorXd b;
  Values u;
  double objective = unbounded;
  double bound = 0;       ///< What the slopes show the optimum to be at least.
  bool is_exact = false;  ///< Whether they differ by mere rounding.

  bool is_within(double gap) const { return is_exact || objective - bound <= gap * objective; }

  /// Keeps the better coefficients and the better slopes, which need not come together.
  void improve(Candidate other) {
    const bool takes_all = other.is_exact || u.empty();
    if (takes_all || other.objective <= objective) {
      b = std::move(other.b);
      objective = other.objective;
    }
    if (takes_all || other.bound >= bound) {
      u = std::move(other.u);
      bound = other.bound;
    }
    is_exact = other.is_exact;
  }
};

/// What the gradient of a column of unit length may be, and still count as 0.
inline double balance_rounding(const Program& program, const Values& u) {
  double squares = 0;
  for (Index i = 0; i < program.rows; ++i) squares += u[i] * u[i] / program.weight(i);
  return gradient_rounding(program.restriction.problem, std::sqrt(squares)) / 2;
}

/// What the gradient at the slopes u takes from their bound, which is near `objective`.
inline double price_of_gradient(const Program& program, const Eigen::VectorXd& b, const Values& u,
                                double objective) {
  const Eigen::VectorXd gradient = program.gradient(b, u);
  if (!all_finite(gradient)) return objective;
  const double rounding = balance_rounding(program, u);
  double of_ridges = 0;
  double of_scaling = 0;
  for (Index a = 0; a < b.size(); ++a) {
    const double excess = std::abs(gradient[a]) - rounding * program.restriction.length(a);
    if (excess <= 0) continue;
    const ColumnPenalty penalty = program.restriction.penalty(a);
    const double scaled = objective * excess / (excess + penalty.lasso);
    if (excess * excess < 2 * penalty.ridge * scaled) {
      of_ridges += excess * excess / (2 * penalty.ridge);
    } else {
      of_scaling = std::max(of_scaling, scaled);
    }
  }
  return of_ridges + of_scaling;
}

/// Puts the coefficients on their tight kinks, and those that are mere `noise` at 0.
inline Candidate candidate_at(const Program& program, const List<Side>& sides, Eigen::VectorXd b,
                              Values u, double noise) {
  const Restriction& restriction = program.restriction;
  for (Index a = 0; a < b.size(); ++a) {
    const bool is_noise = std::abs(b[a]) * restriction.unit(a) <= noise &&
                          std::abs(b[a]) * program.ridge[a] <=
                              epsilon * restriction.length(a) * restriction.root_of_weight();
    if (is_noise || !is_finite(b[a])) b[a] = 0;
  }
  program.for_each_kink([&](Index k, const Program::Kink& kink) {
    if (sides[k] == Side::tight) b[kink.coefficient] = kink.at;
  });
  double objective = 0;
  for (Index a = 0; a < b.size(); ++a) {
    b[a] = restriction.penalty(a).bounds.clamp(b[a]);
    objective += program.ridge[a] * b[a] * b[a] / 2;
  }

  Values z;
  program.residuals(b, z);
  double gap = 0;
  double exposed = 0;  // What an error of 1 in each row's z may add to the gap.
  for (Index k = 0; k < program.size(); ++k) {
    u[k] = is_finite(u[k]) ? std::clamp(u[k], program.low[k], program.high[k]) : 0;
    const double slope = z[k] > 0 ? program.high[k] : program.low[k];
    objective += slope * z[k];
    gap += (slope - u[k]) * z[k];
    if (k >= program.rows) continue;
    exposed += sides[k] == Side::tight ? program.weight(k) : std::abs(u[k]);
  }
  const double rounding = 2 * restriction.noise(b) * exposed;
  if (objective <= rounding) return {std::move(b), Values(program.size()), objective, 0, true};
  const double price = price_of_gradient(program, b, u, objective);
  const bool is_exact = gap + price <= rounding && price < objective;
  return {std::move(b), std::move(u), objective, std::max(0.0, objective - gap - price), is_exact};
}

}  // namespace plumbline::detail::linear::quantile
