#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/svm/dual/polish.hpp"
#include "plumbline/svm/dual/warm_start.hpp"
#include "plumbline/svm/train/assemble.hpp"
#include "plumbline/svm/train/training.hpp"

namespace plumbline::detail::svm {

/// A model does not keep the tube of two groups. This one minimises the primal.
inline double best_tube(const DualProblem& problem, const Candidate& candidate, double bias) {
  Eigen::VectorXd v = problem.gradient(candidate.scores);
  for (double& entry : v) entry -= bias;
  const Eigen::VectorXd sides = tabulate(v.size(), [&](Index i) { return problem.side(i); });
  return best_shift(problem, v, sides, 2 * problem.totals[0], candidate.beta);
}

/// `bias` is in the caller's units, and an empty `w` is computed from beta.
inline Certificate certify_function(const DualProblem& problem, Eigen::VectorXd beta, double bias,
                                    Eigen::VectorXd w, int threads) {
  if (problem.has_margin()) {
    const double margin = fitting_factor(problem, beta);
    scale_multipliers(problem, margin, beta);
    w *= margin;
    bias *= margin;
  }
  Candidate candidate = candidate_from(problem, beta, std::move(w));
  candidate.scores = compute_scores(problem, candidate, threads);
  bias += centre_score(problem, candidate.w);
  const double tube = problem.groups > 1 ? best_tube(problem, candidate, bias) : 0;
  candidate.biases = {bias + tube, bias - tube};
  assess(problem, 0, candidate);
  return candidate.certificate;
}

inline Certificate certify_multipliers(const Request& request, Eigen::VectorXd alpha, double bias) {
  const Training training(request, request.weights);
  if (training.count() > 1) {
    reject("labels holds ", training.classes().size(),
           " classes; one multiplier a row describes two. Certify a model, or a pair at a time");
  }
  check_rows(alpha.size(), "alpha", request.X.rows());
  check_finite_values(alpha, "alpha");
  check_finite(bias, "bias");
  const DualProblem problem = training.problem(0, request.C);
  Eigen::VectorXd beta(problem.variables());
  for (Index k = 0; k < beta.size(); ++k) {
    beta[k] = problem.side(k) * std::exchange(alpha[problem.rows[k]], 0);
  }
  Certificate certificate = certify_function(problem, beta, bias, {}, request.control.threads);
  for (Index i = 0; i < alpha.size(); ++i) {  // What is left is on rows whose box is {0}.
    if (alpha[i] != 0) certificate.feasible = false;
  }
  return certificate;
}

/// The certificate is computed on rows of X, so those must be what the model holds.
inline void check_same_support_vectors(const TrainingSet& data, const SvmParts& parts) {
  const std::vector<Index>& rows = parts.support_indices;
  if (static_cast<Index>(rows.size()) != parts.support_vectors.rows()) {
    reject("the model has no support_indices; certify must know the row of each support vector");
  }
  if (!rows.empty() && rows.back() >= data.X().rows()) {
    reject("the model uses row ", rows.back(), " but X has ", data.X().rows());
  }
  if (is_precomputed(parts.kernel)) return;
  SparseRows ours;
  write_support_vectors(data, rows, 1, ours);
  for (Index k = 0; k < ours.rows(); ++k) {
    const Row expected = lines_of(ours)[k];  // It stores no zeros.
    const Row stored = lines_of(parts.support_vectors)[k];
    Index next = 0;
    bool same = true;
    for (Index t = 0; t < stored.size && same; ++t) {
      if (stored.values[t] == 0) continue;
      same = next < expected.size && expected.indices[next] == stored.indices[t] &&
             expected.values[next] == stored.values[t];
      ++next;
    }
    if (same && next == expected.size) continue;
    reject("support vector ", k, " of the model differs from row ", rows.data()[k],
           " of X (counting from 0); X must be the data that the model was fitted to");
  }
}

/// `class_parts` are the model's, or empty.
inline Certificate certify_model(Request request, const SvmParts& parts,
                                 const ClassParts& class_parts) {
  const Eigen::VectorXd& classes = class_parts.classes;
  request.one_vs_rest = class_parts.one_vs_rest;
  check_features(request.X.cols(), "X", parts.support_vectors.cols());
  const Training training(request, request.weights, &parts);
  const Eigen::VectorXd& ours = training.classes();
  if (!std::equal(ours.data(), ours.data() + ours.size(), classes.data(),
                  classes.data() + classes.size())) {
    reject("labels has other classes than the model; they must be those that it was fitted to");
  }
  check_same_support_vectors(training.data(), parts);
  List<Outcome> pairs(training.count());
  for (Index p = 0; p < pairs.size(); ++p) {
    const DualProblem problem = training.problem(p, request.C);
    bool strays = false;
    const Eigen::VectorXd beta = multipliers_in(problem, parts, p, &strays);
    const Eigen::VectorXd w =
        is_linear(parts.kernel) ? parts.coefficients.data()[p] : Eigen::VectorXd();
    pairs[p].certificate =
        certify_function(problem, beta, parts.biases[p], w, request.control.threads);
    if (strays) pairs[p].certificate.feasible = false;
  }
  return combined(pairs);
}

}  // namespace plumbline::detail::svm
