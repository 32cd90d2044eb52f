#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "plumbline/selection/search.hpp"
#include "plumbline/svm/train/fit.hpp"
#include "plumbline/svm/train/held_out.hpp"
#include "plumbline/svm/train/results.hpp"

// SVMs as learners for selection/: a row of the grid is a C or a nu, and a column is a gamma.

namespace plumbline::detail::svm {

/// The automatic score weighs the rows as the loss does. The others leave out the weights of the
/// classes, which move the boundary and do not change how common a class is.
inline selection::CrossValidator validator_for(const Training& whole) {
  const Request& request = whole.request();
  const bool classifies = request.kind == SvmKind::classification;
  Index divisible = 0;
  for (const Indices& members : whole.members()) divisible += members.size() > 1 ? 1 : 0;
  if (classifies && divisible < 2) {
    reject("labels has ", divisible, divisible == 1 ? " class" : " classes",
           " with more than one row; cross-validation needs two such classes");
  }
  using Kind = selection::Target::Kind;
  selection::Target target{classifies ? Kind::label : Kind::quantity, request.y,
                           request.loss_weights(request.weights), whole.classes()};
  Score score = *request.score;
  if (score.kind() == Score::Kind::automatic) {
    score = classifies ? Score::accuracy() : Score::r_squared();
  } else {
    for (Index i = 0; i < target.weights.size(); ++i) {
      if (target.weights[i] > 0) target.weights[i] = request.weights[i];
    }
  }
  selection::CrossValidator validator(*request.folds, request.seed, score, target, request.weights);
  validator.allow_workers(side_by_side(validator.folds().count(), whole.most_points(),
                                       whole.beside_table(request.control)));
  return validator;
}

inline bool is_nu_classifier(const Request& request) {
  return request.kind == SvmKind::classification && request.nu > 0;
}

/// The largest nu that the rows of every fold allow, and all the rows too. `asked` must be within
/// it.
inline double checked_room_for_nu(double asked, const Request& request,
                                  const selection::CrossValidator& validator) {
  double most = 1;
  for (Index fold = -1; fold < validator.folds().count(); ++fold) {
    const Eigen::VectorXd weights =
        request.loss_weights(fold < 0 ? request.weights : validator.weights_without(fold));
    const Eigen::VectorXd totals =
        class_totals(request.y, weights, classes_among(request.y, weights));
    const auto [light, heavy] = std::minmax_element(totals.data(), totals.data() + totals.size());
    most = std::min(most, 2 / (1 + *heavy / *light));
  }
  if (asked <= most * (1 + 1e-9)) return most;
  reject("nu is ", rounded(asked, 10), "; it must be at most ", rounded(most, 10),
         " for the classes of every fold. Lower it, or set balanced");
}

/// The SVM of `whole`, for each of some ascending Cs and gammas. Scaling, a default gamma or
/// epsilon, balanced weights and sigmoids come from each fold's own training rows.
class SvmLearner {
 public:
  /// For a nu-classifier, `Cs` holds descending values of nu. With no `gammas` the kernel stays as
  /// it is.
  SvmLearner(const Training& whole, const selection::CrossValidator& validator, List<double> Cs,
             List<double> gammas)
      : whole_(whole),
        validator_(validator),
        Cs_(std::move(Cs)),
        gammas_(std::move(gammas)),
        starts_(validator.folds().count()) {}

  Request request_at(Index row, Index column) const {
    Request request = whole_.request();
    (is_nu_classifier(request) ? request.nu : request.C) = Cs_[row];
    if (!gammas_.empty()) request.kernel = request.kernel.with_gamma(gammas_[column]);
    request.warm_start = nullptr;
    return request;
  }

  /// Whether the decision values of all the rows, and the folds' own copies, may be kept.
  bool has_room_for_values() const {
    return whole_.count() == 1 ||
           16 * to_double(whole_.request().X.rows()) * to_double(whole_.count()) <=
               static_cast<double>(whole_.request().control.memory_limit);
  }

  /// Jobs of different folds may run at once.
  void run(const selection::FoldJob& job) {
    const auto [column, first, count] = job.cells;
    Request request = request_at(first, column);
    request.control.run = job.run;
    if (validator_.workers() > 1) request.control.threads = 1;
    request.probabilities =
        validator_.scorer().needs_probabilities() || (request.probabilities && job.is_read_back);
    const bool with_values = whole_.count() == 1 || (job.is_read_back && has_room_for_values());
    const Training training(request, job.weights, whole_, validator_.workers());
    if (count == Cs_.size()) starts_[job.fold].clear();
    // The values of C form a path. Each nu is solved alone; `training` reads it from the request.
    const Index length = is_nu_classifier(request) ? 1 : count;
    const bool is_continued = count < Cs_.size() && !is_nu_classifier(request);
    List<List<Outcome>> outcomes;
    for (Index row = first; row < first + count; row += length) {
      if (is_nu_classifier(request)) request.nu = Cs_[row];
      for (List<Outcome>& each :
           solve_path(training, &Cs_[row], length, request.control, Remainder::skipped,
                      is_continued ? &starts_[job.fold] : nullptr)) {
        const Index own = first + outcomes.size();
        outcomes.push_back(std::move(each));
        if (was_interrupted(status_of(outcomes.back()))) continue;
        const AnyFit fit = fit_of(training, Cs_[own], outcomes.back());
        selection::HeldOut out =
            held_out(*fit.model, training, whole_, job.held, with_values, request.control.threads);
        out.status = fit.report.status;
        job.deliver(own, std::move(out));
      }
    }
    if (job.fold == 0) {
      latest_ = std::move(outcomes);
      latest_first_ = first;
    }
  }

  /// The first fold's fit to a row of the latest job; empty if that did not finish.
  List<Outcome> take_fold_fit(Index row) {
    if (latest_.empty() || was_interrupted(status_of(latest_[row - latest_first_]))) return {};
    return std::move(latest_[row - latest_first_]);
  }

 private:
  const Training& whole_;
  const selection::CrossValidator& validator_;
  List<double> Cs_;
  List<double> gammas_;
  List<List<WarmStart>> starts_;  ///< For each fold, while a column is run cell by cell.
  List<List<Outcome>> latest_;
  Index latest_first_ = 0;
};

inline CrossValidation cross_validate_svm(const Request& request) {
  Training whole(request, request.weights);
  whole.expect_refits();
  const selection::CrossValidator validator = validator_for(whole);
  const bool has_nu = is_nu_classifier(request);
  if (has_nu) checked_room_for_nu(request.nu, request, validator);
  SvmLearner learner(whole, validator, List<double>(1, has_nu ? request.nu : request.C), {});
  CrossValidation result = validator.cross_validate(
      [&](const selection::FoldJob& job) { learner.run(job); }, request.control.run);
  request.control.progress.deliver();
  if (!learner.has_room_for_values()) {
    result.warnings.add("no_decision_values",
                        "the decision values of every pair of classes would pass memory_limit, and "
                        "are left out; raise it to have them");
  }
  return result;
}

/// The distinct values of `given`, ascending; or if there are none, `count` in geometric steps.
inline List<double> grid_values(const std::vector<double>& given, const char* name, double first,
                                double factor, Index count) {
  if (!given.empty()) return distinct_values(checked_values(given, name));
  List<double> values(count, first);
  for (Index k = 1; k < count; ++k) values[k] = values[k - 1] * factor;
  return values;
}

/// From the simplest model on: ascending values of C, or for a nu-classifier descending ones of nu.
inline List<double> rows_to_try(const Grid& grid, const Training& whole,
                                const selection::CrossValidator& validator) {
  if (!is_nu_classifier(whole.request())) {
    if (!grid.nu.empty()) reject("grid.nu is set; only grid_search_nu_svc tries values of nu");
    return grid_values(grid.C, "grid.C", whole.spread() / 10, 10, 5);
  }
  if (!grid.C.empty()) reject("grid.C is set but a nu-classifier has no C; set grid.nu");
  List<double> nus = grid_values(grid.nu, "grid.nu", 0.05, 2, 5);
  std::reverse(nus.begin(), nus.end());
  const double most = checked_room_for_nu(grid.nu.empty() ? 0 : nus[0], whole.request(), validator);
  for (double& nu : nus) nu *= grid.nu.empty() ? most : 1;
  return nus;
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
inline AnyFit refit(const Request& best, const Training& whole, const List<Outcome>& fold_fit,
                    const Eigen::VectorXd& fold_weights, GridReport& report) {
  {
    const Training training(best, best.weights, whole, 1);
    const Remainder remainder = fold_fit.empty() ? Remainder::certified : Remainder::skipped;
    const List<List<Outcome>> outcomes =
        solve_path(training, &best.C, 1, best.control, remainder, nullptr);
    const Status status = status_of(outcomes[0]);
    if (fold_fit.empty() || !was_interrupted(status)) return fit_of(training, best.C, outcomes[0]);
    selection::note_stand_in(status, report);
  }
  return fit_of(Training(best, fold_weights, whole, 1), best.C, fold_fit);
}

inline Fit<std::shared_ptr<const Predictor>, GridReport> search_svm(const Request& request,
                                                                    const Grid& grid) {
  Training whole(request, request.weights);
  whole.expect_refits();
  const List<double> gammas = gammas_to_try(grid, whole);
  const selection::CrossValidator validator = validator_for(whole);
  const List<double> Cs = rows_to_try(grid, whole, validator);
  const bool has_nu = is_nu_classifier(request);
  SvmLearner learner(whole, validator, Cs, gammas);
  List<Outcome> fold_fit;
  selection::Search search = search_grid(
      validator, [&](const selection::FoldJob& job) { learner.run(job); },
      has_nu ? selection::Axis{"nu", Cs.size(), "largest", "smallest"}
             : selection::Axis{"C", Cs.size()},
      {"gamma", std::max<Index>(gammas.size(), 1)}, request.control.run,
      [&](Index row, Index /*column*/) { fold_fit = learner.take_fold_fit(row); });
  request.control.progress.deliver();

  GridReport report{Cs[search.row],           {},           search.best(), {Cs, gammas},
                    std::move(search.scores), search.status};
  if (has_nu) {
    report.nu = std::exchange(report.C, 0);
    report.grid.nu.swap(report.grid.C);
  }
  if (!gammas.empty()) report.gamma = gammas[search.column];
  report.warnings = std::move(search.warnings);
  report.finished_cells = search.finished;
  report.scored_by = validator.scorer().kind();
  report.standard_errors = std::move(search.standard_errors);

  const double searching = request.control.stopwatch.seconds();
  AnyFit fit = refit(learner.request_at(search.row, search.column), whole, fold_fit,
                     validator.weights_without(0), report);
  merge_status(report.status, fit.report.status);
  report.seconds = fit.report.seconds;
  report.fit = std::move(fit.report);
  report.fit.seconds -= searching;
  return {std::move(fit.model), std::move(report)};
}

}  // namespace plumbline::detail::svm
