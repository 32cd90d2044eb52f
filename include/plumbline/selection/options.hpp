#pragma once

#include <Eigen/Core>
#include <functional>
#include <utility>
#include <vector>

#include "plumbline/data/arguments.hpp"

// The two choices of a cross-validation, for any model: which rows are held out, and how their
// predictions are judged.

namespace plumbline {

/// How the rows are divided. A number asks for so many random folds, in which each class of a
/// classifier has its share. The vectors have an entry for each row of X, and are copied.
class Folds {
 public:
  enum class Kind { random, stratified, grouped, time_order, given };

  Folds(int count = 5) : count_(count) {}  // NOLINT(*-explicit-*)

  /// Random folds, in which each value of `strata` has its share.
  static Folds stratified(const VectorRef& strata, int count = 5) {
    return {Kind::stratified, count, detail::to_vector(strata.dense(), "strata")};
  }

  /// Rows with the same value of `groups` are held out together.
  static Folds grouped(const VectorRef& groups, int count = 5) {
    return {Kind::grouped, count, detail::to_vector(groups.dense(), "groups")};
  }

  /// The rows are cut into count + 1 runs. Each but the first is predicted from the rows before it,
  /// less the last `gap` of those.
  static Folds in_time_order(int count = 5, Index gap = 0) {
    return {Kind::time_order, count, {}, gap};
  }

  /// The same for rows in any order. Those of one time stay together, and `gap` counts times.
  static Folds in_time_order(const VectorRef& times, int count = 5, Index gap = 0) {
    if (times.view().entries() == 0) detail::reject("times is empty; each row needs one");
    return {Kind::time_order, count, detail::to_vector(times.dense(), "times"), gap};
  }

  /// The fold of each row, or -1 for a row that is never held out.
  static Folds given(const VectorRef& folds) {
    return {Kind::given, 5, detail::to_vector(folds.dense(), "folds")};
  }
  static Folds given(const std::vector<Index>& folds) {
    const auto fold = [&](Index i) {
      return detail::to_double(folds[static_cast<std::size_t>(i)]);
    };
    return {Kind::given, 5, detail::tabulate(static_cast<Index>(folds.size()), fold)};
  }

  Kind kind() const { return kind_; }
  /// Given folds have a number of their own, and this is only the most that calibration takes.
  int count() const { return count_; }
  operator int() const { return count_; }  // NOLINT(*-explicit-*)
  /// The strata, groups, times or folds.
  const Eigen::VectorXd& labels() const { return labels_; }
  Index gap() const { return gap_; }

 private:
  Folds(Kind kind, int count, Eigen::VectorXd labels, Index gap = 0)
      : kind_(kind), count_(count), labels_(std::move(labels)), gap_(gap) {}

  Kind kind_ = Kind::random;
  int count_;
  Eigen::VectorXd labels_;
  Index gap_ = 0;
};

/// The rows of one fold, and what the model that did not see them makes of them. The last four
/// members are as in `CrossValidation`.
struct HeldOutRows {
  std::vector<Index> rows;  ///< Their places in X, ascending.
  Eigen::VectorXd y;
  Eigen::VectorXd weights;
  Eigen::VectorXd predictions;
  DenseMatrix decision_values;
  DenseMatrix probabilities;
  Eigen::VectorXd classes;
};

/// How predictions are judged. Each row counts by its weight.
class Score {
 public:
  enum class Kind {
    automatic,
    accuracy,
    balanced_accuracy,
    auc,
    log_loss,
    deviance,
    rmse,
    r_squared,
    maximized,
    minimized,
  };
  using Function = std::function<double(const HeldOutRows&)>;

  /// The model's own: accuracy or R^2 for an SVM, and deviance for a linear fit.
  Score() = default;

  static Score accuracy() { return Score(Kind::accuracy); }
  /// The mean recall of the classes.
  static Score balanced_accuracy() { return Score(Kind::balanced_accuracy); }
  /// The area under the ROC curve. Of many classes, the mean of each against the rest.
  static Score auc() { return Score(Kind::auc); }
  static Score log_loss() { return Score(Kind::log_loss); }
  /// The mean unit deviance: twice the model's loss, beyond that of a perfect prediction.
  static Score deviance() { return Score(Kind::deviance); }
  static Score rmse() { return Score(Kind::rmse); }
  static Score r_squared() { return Score(Kind::r_squared); }

  /// The caller's own score of a fold, or NaN if it has none. It runs on the calling thread.
  static Score maximize(Function score) { return Score(Kind::maximized, std::move(score)); }
  static Score minimize(Function score) { return Score(Kind::minimized, std::move(score)); }

  Kind kind() const { return kind_; }
  const Function& function() const { return function_; }

 private:
  explicit Score(Kind kind, Function function = {}) : kind_(kind), function_(std::move(function)) {}

  Kind kind_ = Kind::automatic;
  Function function_;
};

constexpr const char* to_string(Score::Kind kind) noexcept {
  return detail::enum_name(kind, {"automatic", "accuracy", "balanced_accuracy", "auc", "log_loss",
                                  "deviance", "rmse", "r_squared", "maximized", "minimized"});
}

}  // namespace plumbline
