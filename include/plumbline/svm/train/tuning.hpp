#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "plumbline/selection/search.hpp"
#include "plumbline/svm/train/fit.hpp"
#include "plumbline/svm/train/results.hpp"

// SVMs as learners for selection/: a row of the grid is a C, and a column is a gamma.

namespace plumbline::detail::svm {

/// Classifiers are stratified, and scored with the weights that their loss has.
inline selection::CrossValidator validator_for(const Training& whole) {
  const Request& request = whole.request();
  const bool classifies = request.kind == SvmKind::classification;
  check_folds(request.folds);
  Folds folds = deal_folds(request.weights, classifies ? request.y.data() : nullptr, request.folds,
                           request.seed);
  Index divisible = 0;
  for (const Indices& members : whole.members()) divisible += members.size() > 1 ? 1 : 0;
  if (classifies && divisible < 2) {
    reject("labels has ", divisible, divisible == 1 ? " class" : " classes",
           " with more than one row; cross-validation needs two such classes");
  }
  return {request.weights,
          std::move(folds),
          {request.y, request.loss_weights(request.weights),
           classifies ? selection::zero_one_loss : selection::squared_loss, whole.spread()},
          side_by_side(request.folds, whole.most_points(), request.control)};
}

/// The request's SVM, for each of some ascending Cs and gammas. Scaling, a default gamma or
/// epsilon, and balanced weights come from each fold's own training rows.
class SvmLearner {
 public:
  /// With no `gammas` the kernel stays as it is.
  SvmLearner(const Request& request, int workers, List<double> Cs, List<double> gammas)
      : request_(request),
        workers_(workers),
        Cs_(std::move(Cs)),
        gammas_(std::move(gammas)),
        starts_(request.folds) {}

  Request request_at(Index row, Index column) const {
    Request request = request_;
    request.C = Cs_[row];
    if (!gammas_.empty()) request.kernel = request.kernel.with_gamma(gammas_[column]);
    request.warm_start = nullptr;
    return request;
  }

  /// Jobs of different folds may run at once.
  List<selection::HeldOut> run(const selection::FoldJob& job) {
    const auto [column, first, count] = job.cells;
    Request request = request_at(first, column);
    request.control.run = job.run;
    if (workers_ > 1) request.control.threads = 1;
    const Training training(request, job.weights);
    if (count == Cs_.size()) starts_[job.fold].clear();
    List<List<Outcome>> outcomes =
        solve_path(training, &Cs_[first], count, request.control, Remainder::skipped,
                   count < Cs_.size() ? &starts_[job.fold] : nullptr);
    List<selection::HeldOut> results(count);
    for (Index k = 0; k < count; ++k) {
      results[k].status = status_of(outcomes[k]);
      if (was_interrupted(results[k].status)) continue;
      const Predictor model(request.kind, parts_of(training.data(), outcomes[k]),
                            {training.classes()});
      results[k].values = model.predict(request.X, &job.held, request.control.threads);
    }
    if (job.fold == 0) {
      latest_ = std::move(outcomes);
      latest_first_ = first;
    }
    return results;
  }

  /// The first fold's fit to a row of the latest job; empty if that did not finish.
  List<Outcome> take_fold_fit(Index row) {
    if (latest_.empty() || was_interrupted(status_of(latest_[row - latest_first_]))) return {};
    return std::move(latest_[row - latest_first_]);
  }

 private:
  const Request& request_;
  int workers_;
  List<double> Cs_;
  List<double> gammas_;
  List<List<WarmStart>> starts_;  ///< For each fold, while a column is run cell by cell.
  List<List<Outcome>> latest_;
  Index latest_first_ = 0;
};

inline CrossValidation cross_validate_svm(const Request& request) {
  const selection::CrossValidator validator = validator_for(Training(request, request.weights));
  SvmLearner learner(request, validator.workers, List<double>(1, request.C), {});
  List<CrossValidation> results = validator.validate(
      [&](const selection::FoldJob& job) { return learner.run(job); }, {}, request.control.run);
  request.control.progress.deliver();
  return std::move(results[0]);
}

/// The distinct values of `given`, ascending; or if there are none, `count` in geometric steps.
inline List<double> grid_values(const std::vector<double>& given, const char* name, double first,
                                double factor, Index count) {
  if (!given.empty()) return distinct_values(checked_values(given, name));
  List<double> values(count, first);
  for (Index k = 1; k < count; ++k) values[k] = values[k - 1] * factor;
  return values;
}

/// Empty for a kernel without one.
inline List<double> gammas_to_try(const Grid& grid, const Training& whole) {
  const Kernel& kernel = whole.request().kernel;
  if (!takes_gamma(kernel)) {
    if (grid.gamma.empty()) return {};
    reject("grid.gamma is set but the kernel is ", kernel,
           "; only rbf, polynomial and sigmoid have one");
  }
  const double gamma = whole.data().kernel().gamma().value_or(1);
  return kernel.gamma() ? grid_values(grid.gamma, "grid.gamma", gamma, 1, 1)
                        : grid_values(grid.gamma, "grid.gamma", gamma / 64, 4, 6);
}

/// The best settings on all the rows. If that fit cannot finish, `fold_fit` stands in for it: the
/// same settings, on the rows that have `fold_weights`.
inline AnyFit refit(const Request& best, const List<Outcome>& fold_fit,
                    const Eigen::VectorXd& fold_weights, GridReport& report) {
  {
    const Training training(best, best.weights);
    const Remainder remainder = fold_fit.empty() ? Remainder::certified : Remainder::skipped;
    const List<List<Outcome>> outcomes =
        solve_path(training, &best.C, 1, best.control, remainder, nullptr);
    const Status status = status_of(outcomes[0]);
    if (fold_fit.empty() || !was_interrupted(status)) return fit_of(training, best.C, outcomes[0]);
    merge_status(report.status, status);
  }
  report.refitted = false;
  report.warnings.add("not_refitted",
                      "the fit to all the rows did not finish, so the model is one from the "
                      "cross-validation, which left out a fold");
  return fit_of(Training(best, fold_weights), best.C, fold_fit);
}

inline Fit<std::shared_ptr<const Predictor>, GridReport> search_svm(const Request& request,
                                                                    const Grid& grid) {
  List<double> Cs;
  List<double> gammas;
  const selection::CrossValidator validator = [&] {
    const Training whole(request, request.weights);
    Cs = grid_values(grid.C, "grid.C", whole.spread() / 10, 10, 5);
    gammas = gammas_to_try(grid, whole);
    return validator_for(whole);
  }();
  SvmLearner learner(request, validator.workers, Cs, gammas);
  List<Outcome> fold_fit;
  selection::Search search = search_grid(
      validator, [&](const selection::FoldJob& job) { return learner.run(job); }, {"C", Cs.size()},
      {"gamma", std::max<Index>(gammas.size(), 1)}, request.control.run,
      [&](Index row, Index /*column*/) { fold_fit = learner.take_fold_fit(row); });
  request.control.progress.deliver();

  GridReport report{Cs[search.row],           {},           search.best(), {Cs, gammas},
                    std::move(search.scores), search.status};
  if (!gammas.empty()) report.gamma = gammas[search.column];
  report.warnings = std::move(search.warnings);
  report.finished_cells = search.finished;

  const double searching = request.control.stopwatch.seconds();
  AnyFit fit = refit(learner.request_at(search.row, search.column), fold_fit,
                     validator.folds.weights_without(0, request.weights), report);
  merge_status(report.status, fit.report.status);
  report.seconds = fit.report.seconds;
  report.fit = std::move(fit.report);
  report.fit.seconds -= searching;
  return {std::move(fit.model), std::move(report)};
}

}  // namespace plumbline::detail::svm
