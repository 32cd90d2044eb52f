#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "plumbline/linear/fit/fold.hpp"
#include "plumbline/linear/model/penalty_report.hpp"
#include "plumbline/selection/search.hpp"

// Linear fits as learners for selection/. A column of the grid is a path over the lassos, or over
// the ridges if there is only one lasso.

namespace plumbline::detail::linear {

inline Task task_of(Classification&& given) {
  return {std::move(given.rows), std::move(given.options), std::move(given.classes)};
}

inline selection::Target target_of(const Task& task) {
  using Kind = selection::Target::Kind;
  selection::Target target{Kind::quantity, task.rows.y, task.rows.weights, task.classes};
  const Loss loss = task.options.loss;
  if (task.classes.size() > 0) {
    target.kind = Kind::label;
    for (double& y : target.y) y = task.classes[static_cast<Index>(y)];
  } else if (loss.kind() != Loss::Kind::squared) {
    target.unit_deviance = [loss](double y, double eta) { return loss.deviance(y, eta); };
    if (loss.kind() != Loss::Kind::logistic) return target;
    target.kind = Kind::proportion;
    target.classes = Eigen::VectorXd{{0, 1}};
  }
  return target;
}

/// Each list descends, and neither is empty.
struct Penalties {
  List<double> lassos;
  List<double> ridges;

  bool runs_over_ridges() const { return lassos.size() == 1; }

  Strength at(Index row, Index column) const {
    if (runs_over_ridges()) std::swap(row, column);
    return {ridges[column], lassos[row]};
  }
};

/// The task at each of the penalties. Both arguments of the constructor must outlive it.
class LinearLearner {
 public:
  /// The task has been checked, by making a `Problem` of this `shape`.
  LinearLearner(const Task& task, const Run& run, const Shape& shape, Penalties penalties)
      : task_(task),
        run_(run),
        penalties_(std::move(penalties)),
        rows_((penalties_.runs_over_ridges() ? penalties_.ridges : penalties_.lassos).size()),
        validator_(task.options.folds, task.options.seed, score_of(task.options), target_of(task),
                   task.rows.weights),
        folds_(validator_.folds().count()),
        latest_(rows_) {
    // A fold holds a copy of X, a few values for each row, and a Hessian with its factor.
    const double order = std::min(shape.order(), to_double(shape.rows * shape.outputs));
    const double bytes = 12 * to_double(task.rows.X.entries()) +
                         100 * to_double(shape.rows * shape.outputs) + 16 * order * order;
    const double room = static_cast<double>(task.options.memory_limit) / bytes;
    keeps_folds_ = to_double(folds_.size()) <= room;
    // The passes over a larger X keep the threads busy by themselves.
    const int workers = worker_count(task.options.threads, folds_.size());
    if (task.rows.X.entries() < 4'000'000 && workers <= room) validator_.allow_workers(workers);
  }

  const selection::CrossValidator& validator() const { return validator_; }

  /// How many cells a job under a time limit should have. Without room to keep every fold between
  /// jobs, each starts cold.
  Index cells_at_a_time() const { return keeps_folds_ ? 1 : ceil_div(rows_, 8); }

  /// Jobs of different folds may run at once.
  void run(const selection::FoldJob& job) {
    const auto [column, first, count] = job.cells;
    std::unique_ptr<Fold> fold = std::move(folds_[job.fold]);
    if (!fold) fold = std::make_unique<Fold>(task_, run_, job);
    const bool with_probabilities = job.is_read_back || validator_.scorer().needs_probabilities();
    for (Index row = first; row < first + count && !job.run.interrupted(); ++row) {
      const Fitted fitted = fold->fit(penalties_.at(row, column), job.run);
      if (was_interrupted(fitted.report.status)) return;
      job.deliver(row, fold->predict(fitted, with_probabilities));
      if (job.fold == 0) latest_[row] = std::make_shared<const StandIn>(fitted, fold->seen());
    }
    if (keeps_folds_ && first + count < rows_) folds_[job.fold] = std::move(fold);
  }

  /// Keeps the first fold's fits to the column of the latest job.
  void keep_column() { kept_ = latest_; }

  /// One of those, with the numbers of its classes. Empty if no column was kept.
  std::optional<std::pair<Fitted, Eigen::VectorXd>> stand_in(Index row) const {
    if (kept_.empty() || !kept_[row]) return {};
    const StandIn& kept = *kept_[row];
    Fitted fitted{Eigen::VectorXd::Zero(kept.size), kept.report};
    for (const auto& [place, value] : kept.entries) fitted.b[place] = value;
    return std::pair{std::move(fitted), kept.seen};
  }

  /// Frees the folds of a column that was interrupted.
  void release() { folds_.clear(); }

 private:
  /// A fit, without its zeros.
  struct StandIn {
    StandIn(const Fitted& fitted, Eigen::VectorXd classes)
        : size(fitted.b.size()), report(fitted.report), seen(std::move(classes)) {
      for (Index a = 0; a < size; ++a) {
        if (fitted.b[a] != 0) entries.emplace_back(a, fitted.b[a]);
      }
    }

    Index size;
    List<std::pair<Index, double>> entries;
    LinearReport report;
    Eigen::VectorXd seen;
  };

  static Score score_of(const LinearOptions& options) {
    return options.score.kind() == Score::Kind::automatic ? Score::deviance() : options.score;
  }

  const Task& task_;
  const Run& run_;
  Penalties penalties_;
  Index rows_;
  selection::CrossValidator validator_;
  bool keeps_folds_ = false;
  List<std::unique_ptr<Fold>> folds_;  ///< While a column is run in several jobs.
  List<std::shared_ptr<const StandIn>> latest_;
  List<std::shared_ptr<const StandIn>> kept_;
};

inline CrossValidation cross_validate(const Task& task) {
  const Run run(task.options);
  const Reduction local;
  const Shape shape = Problem(task.rows, task.options, local).shape();
  LinearLearner learner(task, run, shape,
                        {List<double>(1, task.options.lasso), List<double>(1, task.options.ridge)});
  CrossValidation result = learner.validator().cross_validate(
      [&](const selection::FoldJob& job) { learner.run(job); }, run.control);
  run.progress.deliver();
  return result;
}

/// The distinct values of `given`, descending; or if there are none, the option's `own`.
inline List<double> strengths(const std::vector<double>& given, const char* name, double own) {
  List<double> values;
  for (const double value : given) {
    check_non_negative(value, text(name, "[", values.size(), "]").c_str());
    values.push_back(value);
  }
  if (values.empty()) values.push_back(own);
  values = distinct_values(values);
  std::reverse(values.begin(), values.end());
  return values;
}

inline selection::Axis axis_of(const char* name, const List<double>& values) {
  return {name, values.size(), "largest", values.back() > 0 ? "smallest" : nullptr};
}

/// `model_of` takes a fit and the labels of its classes.
template <class Model>
Fit<Model, PenaltyReport<Model>> search_penalties(
    Task task, const PenaltyGrid& grid,
    FunctionRef<Model(const Fitted&, const Eigen::VectorXd&)> model_of) {
  const Stopwatch clock;
  const Run run(task.options);
  const bool chooses = grid.lasso.empty() && grid.ridge.empty();
  Penalties penalties{strengths(grid.lasso, "grid.lasso", chooses ? 1 : task.options.lasso),
                      strengths(grid.ridge, "grid.ridge", task.options.ridge)};
  task.options.lasso = penalties.lassos[0];
  const Reduction local;
  const Problem whole(task.rows, task.options, local);
  selection::Axis along = axis_of("lasso", penalties.lassos);
  selection::Axis across = axis_of("ridge", penalties.ridges);
  if (chooses) {
    penalties.lassos = strengths(Path(whole, run).lassos(task.options.ridge, 100), "lassos", 0);
    along = axis_of("lasso", penalties.lassos);
    along.first = nullptr;
  }
  if (penalties.runs_over_ridges()) std::swap(along, across);

  LinearLearner learner(task, run, whole.shape(), penalties);
  selection::Search search = search_grid(
      learner.validator(), [&](const selection::FoldJob& job) { learner.run(job); }, along, across,
      run.control, [&](Index /*row*/, Index /*column*/) { learner.keep_column(); },
      learner.cells_at_a_time());
  run.progress.deliver();
  learner.release();

  using Choice = typename PenaltyReport<Model>::Choice;
  Path path(whole, run);
  std::optional<Status> interruption;
  const auto refit = [&](Index row) -> Choice {
    const Strength strength = penalties.at(row, search.column);
    std::pair<Fitted, Eigen::VectorXd> fit{path.fit(strength), task.classes};
    const Status status = fit.first.report.status;
    merge_status(search.status, status);
    if (auto other = was_interrupted(status) ? learner.stand_in(row) : std::nullopt) {
      interruption = status;
      fit = std::move(*other);
      for (double& number : fit.second) number = task.classes[static_cast<Index>(number)];
    }
    return {strength.lasso, strength.ridge, search.scores(row, search.column),
            model_of(fit.first, fit.second), std::move(fit.first.report)};
  };
  const Index cautious = search.row_within_one_error();
  PenaltyReport<Model> report{refit(cautious)};
  Choice best = cautious == search.row ? report.one_standard_error : refit(search.row);

  report.lasso = best.lasso;
  report.ridge = best.ridge;
  report.score = best.score;
  report.standard_error = search.standard_errors(search.row, search.column);
  report.scored_by = learner.validator().scorer().kind();
  report.grid = {penalties.lassos, penalties.ridges};
  // One column has the same layout as one row.
  const auto by_lasso = [&](DenseMatrix& values) {
    values.resize(penalties.lassos.size(), penalties.ridges.size());
    return std::move(values);
  };
  report.scores = by_lasso(search.scores);
  report.standard_errors = by_lasso(search.standard_errors);
  report.status = search.status;
  report.fit = std::move(best.fit);
  report.warnings = std::move(search.warnings);
  report.finished_cells = search.finished;
  if (interruption) selection::note_stand_in(*interruption, report);
  report.seconds = clock.seconds();
  return {std::move(best.model), std::move(report)};
}

}  // namespace plumbline::detail::linear
