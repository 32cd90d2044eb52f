#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plumbline/core/status.hpp"
#include "plumbline/svm/dual/interface.hpp"
#include "plumbline/svm/model/model_parts.hpp"
#include "plumbline/svm/train/training_set.hpp"

// From the solutions of the dual problems to one model and one report, and back.

namespace plumbline::detail::svm {

/// What is kept of a Solution: one decision function, in the caller's rows and units.
struct Outcome {
  Indices rows;
  List<double> coefficients;
  Eigen::VectorXd w;
  double bias = 0;
  double tube = 0;                     ///< What a problem of two groups found.
  std::optional<double> equivalent_C;  ///< If that is a margin: one over it, or 0 if there is none.

  Status status = Status::converged;
  Solver solver = Solver::automatic;
  Index iterations = 0;
  Index direct_steps = 0;
  Certificate certificate;
  Caveats caveats;
};

/// w . (x - centre) + bias = w . x + (bias - this).
inline double centre_score(const DualProblem& problem, const Eigen::VectorXd& w) {
  return problem.centre.size() > 0 ? problem.centre.dot(w) : 0;
}

/// Divides f by its margin. If a finished fit has none beyond its own error, f is only rounding,
/// which must not decide a row: the heavier class takes them all.
PLUMBLINE_COLD inline void scale_to_margin(const DualProblem& problem, Outcome& outcome) {
  const double margin = -outcome.tube;
  const bool is_void = margin < 1e-290 || outcome.caveats.vanishes;
  const double error = outcome.certificate.kkt_residual + outcome.caveats.residual;
  if (outcome.status == Status::converged && is_void) outcome.status = Status::no_optimum;
  outcome.caveats.vanishes = outcome.status == Status::no_optimum ||
                             (outcome.status == Status::precision_limit && (is_void || error >= 1));
  outcome.equivalent_C = margin < 1e-290 || outcome.caveats.vanishes ? 0 : 1 / margin;
  if (outcome.caveats.vanishes) {
    outcome.rows.clear();
    outcome.coefficients.clear();
    std::fill_n(outcome.w.data(), outcome.w.size(), 0.0);
    outcome.bias = problem.upper.sum() > -problem.lower.sum() ? 1 : -1;
  } else if (margin >= 1e-290) {
    for (double& coefficient : outcome.coefficients) coefficient *= 1 / margin;
    outcome.w *= 1 / margin;
    outcome.bias *= 1 / margin;
  }
}

inline void record(const DualProblem& problem, const Solution& solution, Outcome& outcome) {
  const Eigen::VectorXd coefficients = problem.coefficients(solution.beta);
  for (Index k = 0; k < coefficients.size(); ++k) {
    if (coefficients[k] == 0) continue;
    outcome.rows.push_back(problem.rows[k]);
    outcome.coefficients.push_back(coefficients[k]);
  }
  outcome.w = solution.w;
  outcome.bias = problem.bias_of(solution.biases) - centre_score(problem, solution.w);
  outcome.tube = problem.tube_of(solution.biases);
  if (solution.caveats.vanishes) {  // What is left is rounding, which must not decide a row.
    std::fill_n(outcome.w.data(), outcome.w.size(), 0.0);
    outcome.bias = 0;
  }
  outcome.status = solution.status;
  outcome.solver = solution.solver;
  outcome.iterations = solution.iterations;
  outcome.direct_steps = solution.direct_steps;
  outcome.certificate = solution.certificate;
  outcome.caveats = solution.caveats;
  if (problem.has_margin()) scale_to_margin(problem, outcome);
}

inline Status status_of(const List<Outcome>& outcomes) {
  Status status = Status::converged;
  for (const Outcome& outcome : outcomes) merge_status(status, outcome.status);
  return status;
}

/// The place of `row` among ascending `rows`, or -1.
inline Index place_of(Index row, const std::vector<Index>& rows) {
  const auto found = std::lower_bound(rows.begin(), rows.end(), row);
  return found != rows.end() && *found == row ? found - rows.begin() : -1;
}

/// Returns the starts of the matrix's lines, to be filled in with its other two arrays.
template <class Sparse>
int* make_room(Sparse& matrix, Index entries) {
  if (entries > std::numeric_limits<int>::max()) {
    throw ResourceLimit(
        text("the model needs ", entries, " entries in one sparse matrix, which holds under 2^31"));
  }
  matrix.resizeNonZeros(entries);
  return matrix.outerIndexPtr();
}

/// A model's support vectors: these rows of X, ascending, after scaling.
inline void write_support_vectors(const TrainingSet& data, const std::vector<Index>& rows,
                                  int threads, SparseRows& vectors) {
  vectors.resize(static_cast<Index>(rows.size()), data.X().cols());
  if (is_precomputed(data.kernel())) return;
  const PointReader scaled(data.X().cols(), data.scaling());
  const Indices starts = entry_starts(data.X(), rows, scaled, threads);
  int* const outer = make_room(vectors, starts.back() + 1);  // No array may be null.
  for (Index k = 0; k < starts.size(); ++k) outer[k] = static_cast<int>(starts[k]);
  for_each_row(data.X(), rows, threads, [&](Index k, const RowPiece& row) {
    scaled.read(row, vectors.valuePtr() + starts[k], vectors.innerIndexPtr() + starts[k]);
  });
  vectors.resizeNonZeros(starts.back());
}

inline std::unique_ptr<SvmParts> parts_of(const TrainingSet& data, const List<Outcome>& outcomes,
                                          int threads) {
  auto parts = std::make_unique<SvmParts>();
  parts->kernel = data.kernel();
  parts->scaling = data.scaling();
  Indices place(data.X().rows(), -1);
  Index terms = 0;
  for (const Outcome& outcome : outcomes) {
    for (const Index row : outcome.rows) place[row] = 0;
    terms += outcome.rows.size();
  }
  for (Index row = 0; row < place.size(); ++row) {
    if (place[row] < 0) continue;
    place[row] = static_cast<Index>(parts->support_indices.size());
    parts->support_indices.push_back(row);
  }
  write_support_vectors(data, parts->support_indices, threads, parts->support_vectors);

  Eigen::SparseMatrix<double>& dual = parts->dual_coefficients;
  dual.resize(parts->support_vectors.rows(), outcomes.size());
  int* const starts = make_room(dual, terms);
  parts->biases.resize(outcomes.size());
  for (Index p = 0; p < outcomes.size(); ++p) {
    const Outcome& outcome = outcomes[p];
    for (Index k = 0; k < outcome.rows.size(); ++k) {
      dual.innerIndexPtr()[starts[p] + k] = static_cast<int>(place[outcome.rows[k]]);
      dual.valuePtr()[starts[p] + k] = outcome.coefficients[k];
    }
    starts[p + 1] = starts[p] + static_cast<int>(outcome.rows.size());
    parts->biases[p] = outcome.bias;
    if (is_linear(data.kernel())) parts->coefficients.push_back(outcome.w);
    check_finite_values(outcome.w, "coefficients");
  }
  check_finite_values(parts->biases, "biases");
  check_finite(MatrixView(lines_of(dual)).transposed(), "dual_coefficients");
  return parts;
}

/// Function `index` of a model as the problem's multipliers. `strays`, unless it is null, is set if
/// the function has a support vector that is not among the problem's points.
inline Eigen::VectorXd multipliers_in(const DualProblem& problem, const SvmParts& parts,
                                      Index index, bool* strays = nullptr) {
  Eigen::VectorXd coefficients = Eigen::VectorXd::Zero(problem.points.size());
  const Row stored = lines_of(parts.dual_coefficients)[index];
  for (Index t = 0; t < stored.size; ++t) {
    const Index k = place_of(parts.support_indices.data()[stored.indices[t]], problem.rows);
    if (k >= 0) coefficients[k] = stored.values[t];
    if (k < 0 && stored.values[t] != 0 && strays != nullptr) *strays = true;
  }
  return problem.multipliers(coefficients);
}

inline Certificate combined(const List<Outcome>& pairs) {
  if (pairs.size() == 1) return pairs[0].certificate;
  Certificate all;
  all.feasible = true;
  double size = 0;
  for (const Outcome& outcome : pairs) {
    const Certificate& pair = outcome.certificate;
    all.primal += pair.primal;
    all.dual += pair.dual;
    all.relative_gap += pair.relative_gap * std::abs(pair.primal);
    size += std::abs(pair.primal);
    all.kkt_residual = std::max(all.kkt_residual, pair.kkt_residual);
    all.feasible = all.feasible && pair.feasible;
    all.has_gap = all.has_gap && pair.has_gap;
  }
  if (size > 0) all.relative_gap /= size;
  return all;
}

PLUMBLINE_COLD inline void warn_not_converged(Index pairs, SvmReport& report) {
  std::string advice = "the fit was stopped";
  if (report.status == Status::iteration_limit) {
    advice =
        "the steps ran out. Raise max_iterations, set standardize, lower C, or leave the solver "
        "automatic";
  } else if (report.status == Status::no_optimum) {
    advice = "no finite C gives this nu";
  } else if (report.status == Status::time_limit) {
    advice = "time_limit has passed. Pass this model as warm_start to go on from it";
  } else if (report.status == Status::precision_limit) {
    advice = text(
        "rounding in double precision hides the rest. Set standardize, lower C, choose a kernel "
        "with smaller values, or raise tolerance. The gap may be larger than it reads by ",
        rounded(report.gap_rounding, 2), ", and the residual by ",
        rounded(report.residual_rounding, 2));
  }
  const std::string where =
      pairs > 1 ? text(" on ", report.unconverged_pairs, " of ", pairs, " pairs") : "";
  report.warnings.add("not_converged", text("not converged", where, ": ", advice));
}

inline SvmReport report_of(const List<Outcome>& outcomes) {
  SvmReport report{status_of(outcomes), outcomes[0].solver};
  report.certificate = combined(outcomes);
  Index vanished = 0;
  for (const Outcome& pair : outcomes) {
    report.unconverged_pairs += pair.status != Status::converged ? 1 : 0;
    report.iterations += pair.iterations;
    report.direct_steps += pair.direct_steps;
    report.gap_rounding = std::max(report.gap_rounding, pair.caveats.gap);
    report.residual_rounding = std::max(report.residual_rounding, pair.caveats.residual);
    vanished += pair.caveats.vanishes ? 1 : 0;
    if (pair.equivalent_C) report.equivalent_C.push_back(*pair.equivalent_C);
  }
  if (report.status != Status::converged) warn_not_converged(outcomes.size(), report);
  if (vanished > 0 && !report.equivalent_C.empty()) {
    report.warnings.add("no_margin",
                        text("at this nu the overlap of the classes leaves no margin in ", vanished,
                             " of ", outcomes.size(),
                             " pairs, where the heavier class takes every row. Raise nu, or choose "
                             "a more flexible kernel"));
  } else if (vanished > 0) {
    report.warnings.add("degenerate",
                        "the rows surround the origin, so the best w is 0: any other predictions "
                        "are mere rounding, "
                        "and every point counts as inside. Use the RBF kernel");
  }
  if (!report.certificate.has_gap) {
    report.warnings.add(
        "indefinite_kernel",
        "the kernel is indefinite, so there is no duality gap: converged means a stationary "
        "point, which need not be the best one");
  }
  return report;
}

}  // namespace plumbline::detail::svm
