#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "plumbline/core/numbers.hpp"
#include "plumbline/svm/dual/problem.hpp"
#include "plumbline/svm/model/report.hpp"

// The certificate. It sees the problem and a solution: no gradient, cache or active set.

namespace plumbline::detail::svm {

/// What a certificate's figures leave unsaid.
struct Caveats {
  double gap = 0;         ///< How much of the relative gap rounding could hide...
  double residual = 0;    ///< ...and how much of the KKT residual.
  bool vanishes = false;  ///< The best f is zero, so this one is nothing but rounding.
};

struct Candidate {
  Eigen::VectorXd beta;
  Eigen::VectorXd w;  ///< For the linear kernel, whose margins and primal use it in place of beta.
  PerGroup biases;
  Eigen::VectorXd scores;  ///< f - bias at each point.

  Certificate certificate;
  Caveats caveats;
  double noise = 0;     ///< A bound on the rounding in one value of f.
  bool proven = false;  ///< The certificate is within the tolerance, rounding allowed for.
};

/// f - bias at every point, from the data: one pass over all points and support vectors.
inline Eigen::VectorXd compute_scores(const DualProblem& problem, const Candidate& candidate,
                                      int threads) {
  if (is_linear(problem.kernel)) return linear_sums(problem.points, candidate.w, threads);
  KernelPass pass = problem.pass(threads);
  pass.certifies = true;
  return pass.product(problem.points, problem.coefficients(candidate.beta));
}

/// Half an ulp of the absolute terms of w . x + bias, for x as the caller gave it.
inline double linear_noise(const DualProblem& problem, const Eigen::VectorXd& w) {
  double largest = 0;
  for (const Point& x : problem.points) {
    double terms = 0;
    for (Index k = 0; k < x.size; ++k) terms += std::abs(x.values[k] * w[x.index(k)]);
    largest = std::max(largest, terms);
  }
  for (Index j = 0; j < problem.centre.size(); ++j) largest += std::abs(problem.centre[j] * w[j]);
  return epsilon / 2 * largest;
}

/// A bound on |K(x_i, x)| for each variable i: |K(u, v)|^2 <= K(u, u) K(v, v), and |tanh| <= 1.
inline Eigen::VectorXd term_sizes(const DualProblem& problem) {
  const bool is_tanh = problem.kernel.type() == KernelType::sigmoid;
  const double longest = std::sqrt(largest_magnitude(problem.diagonal));
  return tabulate(problem.variables(), [&](Index i) {
    return is_tanh ? 1 : longest * std::sqrt(std::abs(problem.diagonal[problem.point_of(i)]));
  });
}

/// Half an ulp of the absolute terms of sum_j beta_j K(x_j, x). The errors of the kernel values
/// themselves are independent, and add in squares.
inline double kernel_noise(const DualProblem& problem, const Eigen::VectorXd& beta) {
  const Eigen::VectorXd sizes = term_sizes(problem);
  Eigen::VectorXd terms = problem.coefficients(beta);
  for (Index k = 0; k < terms.size(); ++k) terms[k] *= sizes[k];
  return epsilon / 2 *
         (l1_norm(terms) + kernel_error(problem.kernel, problem.points) * safe_norm(terms));
}

/// Both conditions are judged to within the rounding that a solver in double leaves behind.
inline bool is_feasible(const DualProblem& problem, const Eigen::VectorXd& beta) {
  const double largest = largest_magnitude(beta);
  for (Index i = 0; i < beta.size(); ++i) {
    const double slack = 1e-12 * std::min(largest, problem.width(i));
    if (beta[i] < problem.lower[i] - slack || beta[i] > problem.upper[i] + slack) return false;
  }
  for (Index group = 0; group < problem.groups; ++group) {
    if (std::abs(problem.excess(beta, group)) > 1e-11 * l1_norm(beta)) return false;
  }
  return all_finite(beta);
}

/// What each variable contributes, given its r = p - score - bias.
struct Margins {
  double loss = 0;        ///< sum max(lower r, upper r)
  double loss_error = 0;  ///< How much more that could be, were each r off by the noise.
  double residual = 0;    ///< The largest r that points where its multiplier can still go.
};

inline Margins measure_margins(const DualProblem& problem, const Eigen::VectorXd& beta,
                               const Eigen::VectorXd& v, const PerGroup& biases, double noise) {
  Margins margins;
  for (Index i = 0; i < beta.size(); ++i) {
    const double r = v[i] - biases[problem.group_of(i)];
    margins.loss += problem.width(i) * std::max(0.0, problem.side(i) * r);
    margins.loss_error += problem.width(i) * std::clamp(problem.side(i) * r + noise, 0.0, noise);
    if (r > 0 ? beta[i] < problem.upper[i] : beta[i] > problem.lower[i]) {
      margins.residual = std::max(margins.residual, std::abs(r));
    }
  }
  return margins;
}

/// p'beta. The offset would add only rounding, and is taken out first.
inline double linear_term(const DualProblem& problem, const Eigen::VectorXd& beta) {
  double sum = 0;
  for (Index i = 0; i < beta.size(); ++i) sum += beta[i] * (problem.target[i] - problem.offset);
  return sum;
}

/// Whether sum_k beta_k x_k is zero, to the rounding of a solver. Each feature is judged by its own
/// terms, or one in large units would hide what is left of the others.
inline bool cancels(const DualProblem& problem, const Eigen::VectorXd& beta) {
  Eigen::VectorXd terms = Eigen::VectorXd::Zero(problem.features);
  for (Index i = 0; i < beta.size(); ++i) {
    const Point& x = problem.points[i];
    for (Index k = 0; k < x.size; ++k) terms[x.index(k)] += std::abs(beta[i] * x.values[k]);
  }
  const Eigen::VectorXd w = problem.w_of(beta);
  for (Index j = 0; j < w.size(); ++j) {
    if (std::abs(w[j]) > 1e-11 * terms[j]) return false;
  }
  return true;
}

/// Fills in the certificate of a candidate that has its scores and biases.
inline void assess(const DualProblem& problem, double tolerance, Candidate& candidate) {
  const Eigen::VectorXd& beta = candidate.beta;
  const PerGroup& biases = candidate.biases;
  const double bias_term = problem.bias_term(biases);
  const bool linear = is_linear(problem.kernel);
  const double noise = epsilon / 2 * biases.magnitude() +
                       (linear ? linear_noise(problem, candidate.w) : kernel_noise(problem, beta));
  const Margins margins =
      measure_margins(problem, beta, problem.gradient(candidate.scores), biases, noise);
  const Eigen::VectorXd dual_w = linear ? problem.w_of(beta) : Eigen::VectorXd();
  const double dual_norm =
      linear ? dual_w.dot(dual_w) : problem.coefficients(beta).dot(candidate.scores);
  const double primal_norm = linear ? candidate.w.dot(candidate.w) : dual_norm;

  Certificate& certificate = candidate.certificate;
  certificate.feasible = is_feasible(problem, beta);
  certificate.has_gap = problem.is_convex;
  certificate.primal = primal_norm / 2 + bias_term + margins.loss;
  certificate.dual = linear_term(problem, beta) - dual_norm / 2;

  // Without targets, w and the biases are 0 if one group surrounds the origin, or two overlap: all
  // that is left is rounding. Kernel values alone cannot tell that from a small w, so it takes the
  // linear kernel's features.
  const double vanishing = 32 * epsilon * problem.totals[0] * largest_magnitude(problem.diagonal);
  const bool vanishes = problem.is_homogeneous() && linear && biases.magnitude() <= vanishing &&
                        margins.residual <= vanishing && cancels(problem, beta);
  const double gap = certificate.primal - certificate.dual;
  const double terms = std::abs(primal_norm) + std::abs(bias_term) + margins.loss;
  const bool is_closed = vanishes || std::abs(gap) <= 8 * epsilon * terms;
  const double tiny = std::numeric_limits<double>::min();
  const double size = std::max(std::abs(certificate.primal), tiny);
  const double unit = std::max(problem.unit(biases), tiny);
  certificate.relative_gap = is_closed ? 0 : gap / size;
  certificate.kkt_residual = vanishes ? 0 : margins.residual / unit;
  if (!certificate.has_gap) certificate.relative_gap = std::numeric_limits<double>::quiet_NaN();

  // A margin that rounds to exactly 1 may be a little less, and C multiplies that.
  const double widest_gap = (is_closed ? 0 : std::abs(gap)) + margins.loss_error;
  const bool gap_holds = vanishes || (is_closed && terms == 0) || widest_gap <= tolerance * size;
  const bool residual_holds = vanishes || margins.residual + noise <= tolerance * unit;
  candidate.noise = noise;
  candidate.caveats = {margins.loss_error / size, noise / unit, vanishes};
  candidate.proven = is_finite(gap) && is_finite(noise) && certificate.feasible && residual_holds &&
                     (gap_holds || !certificate.has_gap);
}

}  // namespace plumbline::detail::svm
