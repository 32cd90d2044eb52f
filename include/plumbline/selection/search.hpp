#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/selection/cross_validation.hpp"

// A search over one or two settings of any model, in an order that leaves a useful answer whenever
// it is interrupted.

namespace plumbline::detail::selection {

/// One setting, whose values run from the simplest model to the most flexible.
struct Axis {
  const char* name = "";
  Index count = 1;
  /// What to call the values at its two ends; null if there is nothing to try beyond one.
  const char* first = "smallest";
  const char* last = "largest";
};

struct Search {
  DenseMatrix scores;  ///< NaN for a cell that did not finish.
  DenseMatrix standard_errors;
  double sign = 1;     ///< -1 if a lower score is better.
  Index finished = 0;  ///< How many cells did.
  /// The best cell; of equals, the first row and then column. If none has a score, the first tried.
  Index row = 0;
  Index column = 0;
  Status status = Status::converged;
  Warnings warnings{};

  double best() const { return scores(row, column); }

  /// The first row of the best column whose score is within a standard error of the best.
  Index row_within_one_error() const {
    const double error = standard_errors(row, column);
    for (Index i = 0; i < row && is_finite(error); ++i) {
      if (!is_nan(scores(i, column)) && sign * (best() - scores(i, column)) <= error) return i;
    }
    return row;
  }

  void record(Index i, Index j, const CrossValidation& result) {
    merge_status(status, result.status);
    if (was_interrupted(result.status)) return;
    ++finished;
    if (result.status != Status::converged && warnings.empty()) {
      warnings.add("not_converged",
                   text("some scores come from fits that ended with ", result.status));
    }
    if (is_nan(result.score)) return;
    const bool is_earlier = i < row || (i == row && j < column);
    if (is_nan(best()) || sign * result.score > sign * best() ||
        (result.score == best() && is_earlier)) {
      row = i;
      column = j;
    }
    scores(i, j) = result.score;
    standard_errors(i, j) = result.standard_error;
  }

  /// `stride` leads from a score to the next along the axis. Scores that have levelled off need no
  /// wider grid.
  void warn_at_edge(const Axis& axis, Index place, Index stride) {
    if (axis.count < 3 || (place > 0 && place < axis.count - 1)) return;
    const char* const edge = place == 0 ? axis.first : axis.last;
    const double gain = std::abs(best() - (&scores(row, column))[place == 0 ? stride : -stride]);
    const double error = standard_errors(row, column);
    if (edge == nullptr || gain <= (is_nan(error) ? 0 : error / 100)) return;
    warnings.add("grid_edge", text("the best ", axis.name, " is the ", edge,
                                   " that was tried: a wider grid may do better"));
  }
};

/// Cross-validates each cell, a column at a time from the middle outwards. Under a time limit the
/// first column goes `step` cells at a time, so that its cheap cells finish whatever the rest would
/// cost, and once one has, a fifth of the time is kept for the caller's final fit.
///
/// `keep(row, column)` is called when the cells that the learner has just fitted hold the best.
inline Search search_grid(const CrossValidator& validator, Learner learner, const Axis& rows,
                          const Axis& columns, const Control& run,
                          FunctionRef<void(Index, Index)> keep, Index step = 1) {
  const DenseMatrix blank = filled(rows.count, columns.count, no_score);
  Search search{blank, blank, validator.scorer().sign(), 0, 0, columns.count / 2};
  const Control early = run.shortened(0.8);
  for (Index k = 0; k < columns.count; ++k) {
    const Index column = columns.count / 2 + (k % 2 == 0 ? k / 2 : -(k + 1) / 2);
    const Index most = k == 0 && run.has_time_limit() ? step : rows.count;
    for (Index first = 0; first < rows.count && !was_interrupted(search.status); first += most) {
      const Index count = std::min(most, rows.count - first);
      const List<CrossValidation> results =
          validator.validate(learner, {column, first, count}, search.finished > 0 ? early : run);
      for (Index i = 0; i < count; ++i) search.record(first + i, column, results[i]);
      if (search.column == column && search.row >= first) keep(search.row, column);
    }
  }
  if (was_interrupted(search.status)) {
    search.warnings.add("unfinished",
                        text("the search ended with ", search.status, " after ", search.finished,
                             " of ", search.scores.size(), " cells"));
  } else if (is_nan(search.best())) {
    reject("score is NaN on every fold, for every setting; a search needs one to choose by");
  } else {
    search.warn_at_edge(rows, search.row, 1);
    search.warn_at_edge(columns, search.column, rows.count);
  }
  return search;
}

/// Notes in a search's report that the final fit was interrupted, and the first fold's stands in.
template <class Report>
void note_stand_in(Status interruption, Report& report) {
  merge_status(report.status, interruption);
  report.refitted = false;
  report.warnings.add("not_refitted",
                      "the fit to all the rows did not finish, so the model is one from the "
                      "cross-validation, which left out a fold");
}

}  // namespace plumbline::detail::selection
