#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "plumbline/selection/calibration.hpp"
#include "plumbline/svm/model/predictor.hpp"
#include "plumbline/svm/train/path.hpp"

namespace plumbline::detail::svm {

/// A model of any kind, with its report.
using AnyFit = Fit<std::shared_ptr<const Predictor>, SvmReport>;

/// A classification problem on some of its points, ascending.
inline DualProblem restricted(DualProblem problem, const Indices& kept) {
  problem.points = pick(problem.points, kept);
  problem.rows = pick(problem.rows, kept);
  for (Eigen::VectorXd* values :
       {&problem.diagonal, &problem.target, &problem.lower, &problem.upper}) {
    *values = picked(*values, kept);
  }
  return problem;
}

/// f at these points.
inline Eigen::VectorXd values_at(const List<Point>& points, const DualProblem& problem,
                                 const Candidate& f, int threads) {
  Eigen::VectorXd values = is_linear(problem.kernel)
                               ? linear_sums(points, f.w, threads)
                               : problem.pass(threads).sums(problem.points, f.beta, points);
  for (Index k = 0; k < values.size(); ++k) values[k] += f.biases[0];
  return values;
}

/// The sigmoid of one pair. The fits to its folds start at the whole fit's answer. The weights of
/// the classes are left out: they move the boundary, and do not change how common a class is.
///
/// A nu could be infeasible on a fold, so those are fitted at its equivalent C. That is 0 for none.
PLUMBLINE_COLD inline selection::Calibration calibrate_pair(const Training& training, Index pair,
                                                            double C, const SvmParts& parts,
                                                            const SolverControl& control) {
  const DualProblem problem = training.classification(pair, C > 0 ? C : 1);
  Candidate whole;
  whole.beta = multipliers_in(problem, parts, pair);
  if (is_linear(parts.kernel)) whole.w = parts.coefficients.data()[pair];
  whole.biases[0] = parts.biases[pair] + centre_score(problem, whole.w);
  const auto fit = [&](const Indices& kept, const Indices& held) -> selection::HeldOut {
    if (C == 0)
      return {Status::converged, values_at(pick(problem.points, held), problem, whole, 1)};
    const DualProblem part = restricted(problem, kept);
    const Solution solution = solve(part, control, {picked(whole.beta, kept), {}});
    if (was_interrupted(solution.status)) return {solution.status};
    return {solution.status,
            values_at(pick(problem.points, held), part, solution, control.threads)};
  };
  const Request& request = training.request();
  return selection::calibrate(
      problem.target, picked(training.row_weights(), problem.rows),
      selection::calibration_folds(*request.folds, request.seed, problem.rows, problem.target),
      control.run, fit, [&] { return values_at(problem.points, problem, whole, control.threads); });
}

PLUMBLINE_COLD inline DenseMatrix sigmoids_for(const Training& training, double C,
                                               const SvmParts& parts, SvmReport& report) {
  List<selection::Calibration> pairs(training.count());
  for_each_problem(training, training.request().control, [&](Index pair, const SolverControl& own) {
    const double own_C = report.equivalent_C.empty() ? C : report.equivalent_C.data()[pair];
    pairs[pair] = calibrate_pair(training, pair, own_C, parts, own);
  });
  DenseMatrix sigmoids(pairs.size(), 2);
  Status status = Status::converged;
  for (Index pair = 0; pair < pairs.size(); ++pair) {
    sigmoids(pair, 0) = pairs[pair].sigmoid.A;
    sigmoids(pair, 1) = pairs[pair].sigmoid.B;
    merge_status(status, pairs[pair].status);
  }
  if (status != Status::converged) {
    report.warnings.add(
        "rough_probabilities",
        text("the probabilities are rough: a fit to their folds ended with ", status));
    merge_status(report.status, status);
  }
  return sigmoids;
}

/// The model of these outcomes, with probabilities if they were asked for.
inline AnyFit fit_of(const Training& training, double C, const List<Outcome>& outcomes) {
  const Request& request = training.request();
  std::unique_ptr<SvmParts> parts = parts_of(training.data(), outcomes, request.control.threads);
  AnyFit fit{nullptr, report_of(outcomes)};
  fit.report.support_vectors = parts->support_vectors.rows();
  if (request.kind == SvmKind::regression) {
    fit.report.epsilon = training.tube() + std::max(outcomes[0].tube, 0.0);
  }
  ClassParts classes{training.classes()};
  classes.one_vs_rest = training.is_one_vs_rest();
  if (request.probabilities) classes.sigmoids = sigmoids_for(training, C, *parts, fit.report);
  fit.model = std::make_shared<const Predictor>(request.kind, std::move(parts), std::move(classes),
                                                request.control.threads);
  fit.report.seconds = request.control.stopwatch.seconds();
  return fit;
}

PLUMBLINE_COLD inline List<WarmStart> starts_from(const SvmParts& earlier,
                                                  const Training& training) {
  const Index rows = training.data().X().rows();
  if (earlier.support_indices.empty() && earlier.support_vectors.rows() > 0) {
    reject("warm_start has no support_indices; it must come from a fit to these rows");
  }
  if (!earlier.support_indices.empty() && earlier.support_indices.back() >= rows) {
    reject("warm_start uses row ", earlier.support_indices.back(), " but X has ", rows,
           " rows; it must come from a fit to these rows");
  }
  if (earlier.biases.size() != training.count()) {
    reject("warm_start has ", earlier.biases.size(), " pairs of classes but the labels give ",
           training.count(), "; it must have the same classes");
  }
  List<WarmStart> starts(training.count());
  for (Index p = 0; p < starts.size(); ++p) {
    starts[p].start.beta = multipliers_in(training.problem(p, training.request().C), earlier, p);
  }
  return starts;
}

inline AnyFit fit_svm(const Request& request) {
  const Training training(request, request.weights);
  List<WarmStart> starts;
  if (request.warm_start != nullptr) starts = starts_from(*request.warm_start, training);
  const List<List<Outcome>> outcomes =
      solve_path(training, &request.C, 1, request.control, Remainder::certified,
                 starts.empty() ? nullptr : &starts);
  return fit_of(training, request.C, outcomes[0]);
}

inline List<double> checked_values(const std::vector<double>& values, const char* name) {
  if (values.empty()) reject(name, " is empty; it needs at least one value");
  List<double> checked;
  for (const double value : values) {
    check_positive(value, text(name, "[", checked.size(), "]").c_str());
    checked.push_back(value);
  }
  return checked;
}

/// A fit for each C, in the caller's order. Under a time limit each model is finished before the
/// next is begun, or the first pair of classes could take all the time.
inline List<AnyFit> fit_svm_path(const Request& request, const std::vector<double>& values) {
  const List<double> given = checked_values(values, "Cs");
  const Indices order = ascending_order(given.data(), given.size());
  const List<double> Cs = pick(given, order);
  Training training(request, request.weights);
  if (Cs.size() > 1) training.expect_refits();
  const bool singly =
      request.control.run.has_time_limit() && (training.count() > 1 || request.probabilities);
  const Index count = singly ? 1 : Cs.size();
  List<WarmStart> starts;
  List<AnyFit> fits(Cs.size());
  for (Index first = 0; first < Cs.size(); first += count) {
    List<List<Outcome>> outcomes = solve_path(training, &Cs[first], count, request.control,
                                              Remainder::certified, singly ? &starts : nullptr);
    for (Index k = 0; k < count; ++k) {
      fits[order[first + k]] = fit_of(training, Cs[first + k], std::exchange(outcomes[k], {}));
    }
  }
  return fits;
}

}  // namespace plumbline::detail::svm
