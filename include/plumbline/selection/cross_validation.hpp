#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "plumbline/core/control.hpp"
#include "plumbline/core/function_ref.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/selection/score.hpp"

// Cross-validation of any model, over one operation: fit these rows, and predict those.

namespace plumbline::detail::selection {

inline DenseMatrix filled(Index rows, Index cols, double value) {
  DenseMatrix matrix(rows, cols);
  std::fill_n(matrix.data(), matrix.size(), value);
  return matrix;
}

/// Settings to try, as a run down one column of a grid. A column is a regularisation path, from its
/// cheapest fit on, so a learner may start each fit from the one before.
struct Cells {
  Index column = 0;
  Index first = 0;
  Index count = 1;
};

struct FoldJob {
  Cells cells;
  Index fold;
  const Eigen::VectorXd& weights;  ///< To fit with: those of the held rows are 0.
  const Indices& held;             ///< To predict.
  const Control& run;
  /// Whether the caller will see the values. If not, only those that the score needs are of use.
  bool is_read_back;
  /// Takes what the fit for a row of the grid predicts, and scores it at once, so that a long path
  /// holds one cell's values at a time. Once the run is interrupted, cells may be left out.
  FunctionRef<void(Index, HeldOut)> deliver;
};

/// Fits each of the job's cells. Whatever it learns from data, scaling and calibration included, it
/// must learn from the job's weights, or the held rows leak into their own score.
using Learner = FunctionRef<void(const FoldJob&)>;

class CrossValidator {
 public:
  /// `weights` are those of the fit. The score is not the automatic one.
  CrossValidator(const Folds& folds, std::uint64_t seed, const Score& score, const Target& target,
                 Eigen::VectorXd weights)
      : weights_(std::move(weights)),
        folds_(divide(folds, seed, weights_, has_classes(target) ? &target.y : nullptr)),
        scorer_(score, target, folds_) {
    for (Index fold = 0; fold < folds_.count() && target.kind == Target::Kind::label; ++fold) {
      check_classes(fold, target);
    }
  }

  const Partition& folds() const { return folds_; }
  const Scorer& scorer() const { return scorer_; }
  Eigen::VectorXd weights_without(Index fold) const {
    return folds_.weights_without(fold, weights_);
  }

  /// How many folds run side by side.
  int workers() const { return workers_; }
  void allow_workers(int workers) { workers_ = scorer_.is_callers() ? 1 : workers; }

  /// The scores of each of the cells. Unless `values` is null, it gets each fold's predictions.
  List<CrossValidation> validate(Learner learner, const Cells& cells, const Control& run,
                                 List<HeldOut>* values = nullptr) const {
    List<List<Verdict>> by_cell(cells.count, List<Verdict>(folds_.count()));
    parallel_for(folds_.count(), workers_, [&](Index fold, int /*worker*/) {
      const Indices& held = folds_.held[fold];
      const auto deliver = [&](Index row, HeldOut out) {
        Verdict& verdict = by_cell[row - cells.first][fold];
        verdict.status = out.status;
        if (was_interrupted(out.status)) return;
        verdict.tally = scorer_.tally(fold, held, out);
        if (values != nullptr) (*values)[fold] = std::move(out);
      };
      const bool is_read_back = values != nullptr || scorer_.is_callers();
      if (!run.interrupted()) {
        learner({cells, fold, weights_without(fold), held, run, is_read_back, deliver});
      }
      for (List<Verdict>& verdicts : by_cell) {
        Status& status = verdicts[fold].status;
        if (was_interrupted(status)) status = run.interruption().value_or(status);
      }
    });
    List<CrossValidation> results;
    for (const List<Verdict>& verdicts : by_cell) results.push_back(summary(verdicts));
    return results;
  }

  /// The first cell, with the values of every row.
  CrossValidation cross_validate(Learner learner, const Control& run) const {
    List<HeldOut> by_fold(folds_.count());
    CrossValidation result = std::move(validate(learner, {}, run, &by_fold)[0]);
    result.folds = folds_.of_row;
    result.classes = scorer_.classes();
    result.predictions = gathered(by_fold, &HeldOut::values, 1);
    result.decision_values = gathered(by_fold, &HeldOut::decision_values, 0);
    result.probabilities = gathered(by_fold, &HeldOut::probabilities, 0);
    return result;
  }

 private:
  struct Verdict {
    Status status = Status::stopped;  ///< Until the cell is delivered.
    Tally tally;
  };

  /// Whether y consists of classes, of which each fold should have its share.
  static bool has_classes(const Target& target) {
    bool are_whole = target.kind != Target::Kind::quantity;
    for (Index i = 0; i < target.y.size() && target.kind == Target::Kind::proportion; ++i) {
      are_whole = are_whole && (target.weights[i] == 0 || target.y[i] == 0 || target.y[i] == 1);
    }
    return are_whole;
  }

  void check_classes(Index fold, const Target& target) const {
    const Eigen::VectorXd weights = weights_without(fold);
    Index first = -1;
    for (Index i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0 || target.weights[i] == 0) continue;
      if (first < 0) first = i;
      if (target.y[i] != target.y[first]) return;
    }
    reject("fold ", fold, " (counting from 0) leaves ", first < 0 ? "no class" : "only one class",
           " to fit to; choose folds that leave two");
  }

  CrossValidation summary(const List<Verdict>& folds) const {
    CrossValidation result{no_score, Eigen::VectorXd(folds.size())};
    result.scored_by = scorer_.kind();
    result.standard_error = no_score;
    double sum = 0;
    Eigen::VectorXd weights(folds.size());
    for (Index fold = 0; fold < folds.size(); ++fold) {
      merge_status(result.status, folds[fold].status);
      result.fold_scores[fold] = folds[fold].tally.score;
      sum += folds[fold].tally.sum;
      weights[fold] = folds[fold].tally.weight;
    }
    if (was_interrupted(result.status)) {
      result.warnings.add("unfinished",
                          text("there is no score: a fit ended with ", result.status));
      return result;
    }
    if (result.status != Status::converged) {
      result.warnings.add("not_converged",
                          text("the score comes from fits that ended with ", result.status));
    }
    const double total = weights.sum();
    if (total == 0) return result;
    result.score = scorer_.score_of(sum / total);
    Index scored = 0;
    for (Index fold = 0; fold < folds.size(); ++fold) {
      scored += weights[fold] > 0 ? 1 : 0;
      weights[fold] /= total;
    }
    if (scored > 1 && is_finite(result.score)) {
      const DenseView scores = strided(std::as_const(result.fold_scores));
      result.standard_error =
          column_moments({scores, weights.data()}).deviation[0] / std::sqrt(to_double(scored - 1));
    }
    return result;
  }

  /// One member of every fold, with its rows in their places. It has at least `width` columns.
  template <class Values>
  Values gathered(const List<HeldOut>& by_fold, Values HeldOut::*member, Index width) const {
    for (const HeldOut& out : by_fold) width = std::max(width, (out.*member).cols());
    Values all(width > 0 ? weights_.size() : 0, width);
    std::fill_n(all.data(), all.size(), 0.0);
    for (Index fold = 0; fold < by_fold.size(); ++fold) {
      const Values& own = by_fold[fold].*member;
      const Indices& held = folds_.held[fold];
      for (Index j = 0; j < width; ++j) {
        for (Index k = 0; k < held.size(); ++k) {
          all(held[k], j) = own.size() > 0 ? own(k, j) : no_score;
        }
      }
    }
    return all;
  }

  Eigen::VectorXd weights_;
  Partition folds_;
  Scorer scorer_;
  int workers_ = 1;
};

}  // namespace plumbline::detail::selection
