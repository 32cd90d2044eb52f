#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "plumbline/data/classes.hpp"
#include "plumbline/data/moments.hpp"
#include "plumbline/selection/partition.hpp"
#include "plumbline/selection/result.hpp"

namespace plumbline::detail::selection {

/// What a model predicts, and from which rows. Those of weight zero may hold anything.
struct Target {
  enum class Kind {
    quantity,
    label,
    proportion,  ///< A row is in class 1 with y of its weight, and in class 0 with the rest.
  };

  Kind kind = Kind::quantity;
  Eigen::VectorXd y;
  Eigen::VectorXd weights;    ///< What each row counts for in a score.
  Eigen::VectorXd classes{};  ///< Ascending.
  /// Of y and a decision value. If empty, it is the squared error, or for labels the multinomial's.
  std::function<double(double, double)> unit_deviance{};

  Target only(const Indices& rows) const {
    return {kind, picked(y, rows), picked(weights, rows), classes, unit_deviance};
  }

  /// f(row, class, weight) for each class that a row counts in.
  template <class F>
  void for_each_case(const F& f) const {
    for (Index i = 0; i < y.size(); ++i) {
      if (weights[i] == 0) continue;
      if (kind == Kind::label) f(i, class_of(y[i], classes), weights[i]);
      if (kind == Kind::proportion && y[i] < 1) f(i, 0, weights[i] * (1 - y[i]));
      if (kind == Kind::proportion && y[i] > 0) f(i, 1, weights[i] * y[i]);
    }
  }

  List<double> class_totals() const {
    List<double> totals(classes.size());
    for_each_case([&](Index /*i*/, Index c, double weight) { totals[c] += weight; });
    return totals;
  }
};

inline Index count_positive(const List<double>& values) {
  return std::count_if(values.begin(), values.end(), [](double value) { return value > 0; });
}

/// The chance that a case of the class `positive` has a greater value than a case of another. A tie
/// counts half.
inline double area_under_roc(const Target& target, Index positive, const Eigen::VectorXd& values) {
  const Ranks ranks(values);
  List<double> positives(ranks.count);
  List<double> negatives(ranks.count);
  target.for_each_case([&](Index k, Index c, double weight) {
    (c == positive ? positives : negatives)[ranks.of[k]] += weight;
  });
  double area = 0;
  double below = 0;
  double total = 0;
  for (Index r = 0; r < ranks.count; ++r) {
    area += positives[r] * (below + negatives[r] / 2);
    below += negatives[r];
    total += positives[r];
  }
  return area / total / below;
}

/// One fold's part in a score, which is a function of the sum of all `sum` over that of `weight`.
struct Tally {
  double score = no_score;  ///< Of the fold alone.
  double sum = 0;
  double weight = 0;
};

/// A score, bound to the rows that it judges. Most are means over all the held rows. AUC and the
/// caller's own are means over the folds, as values from different models must not be ranked
/// together.
class Scorer {
 public:
  using Kind = Score::Kind;

  /// The score is not the automatic one.
  Scorer(Score score, Target target, const Partition& folds) : score_(std::move(score)) {
    Eigen::VectorXd& weights = target.weights;
    for (Index i = 0; i < weights.size(); ++i) {
      if (folds.of_row[i] < 0) weights[i] = 0;
    }
    const Index heaviest =
        std::max_element(weights.data(), weights.data() + weights.size()) - weights.data();
    if (weights[heaviest] == 0)
      reject("every row that folds holds out has weight 0; some must count");
    weight_scale_ = scale_for(weights[heaviest]);
    for (double& weight : weights) weight *= weight_scale_;
    for (const Indices& rows : folds.held) folds_.push_back(target.only(rows));
    check();
    class_totals_ = target.class_totals();
    const DenseView y = strided(std::as_const(target.y));
    const double deviation = column_moments({y, weights.data()}).deviation[0];
    unit_ = deviation > 0 ? deviation : std::max(std::abs(target.y[heaviest]), 1.0);
  }

  Kind kind() const { return score_.kind(); }
  const Eigen::VectorXd& classes() const { return folds_[0].classes; }
  bool is_callers() const { return is(Kind::maximized) || is(Kind::minimized); }

  /// 1 if a higher score is better, and otherwise -1.
  double sign() const {
    return is(Kind::log_loss) || is(Kind::deviance) || is(Kind::rmse) || is(Kind::minimized) ? -1
                                                                                             : 1;
  }

  bool needs_probabilities() const {
    return is(Kind::log_loss) || (is(Kind::deviance) && is_of(Target::Kind::label)) ||
           (is(Kind::auc) && classes().size() > 2);
  }

  /// `rows` are those of the fold.
  Tally tally(Index fold, const Indices& rows, const HeldOut& out) const {
    const Target& held = folds_[fold];
    const double weight = held.weights.sum();
    if (weight == 0) return {};
    if (is(Kind::balanced_accuracy)) return recalls(held, out);
    if (is(Kind::auc) || is_callers()) {
      const double score = is_callers() ? callers(held, rows, out) : auc(held, out);
      return is_nan(score) ? Tally{} : Tally{score, score * weight, weight};
    }
    const double sum = total_loss(held, out);
    return {score_of(sum / weight), sum, weight};
  }

  /// The score, given the mean of the tallies.
  double score_of(double mean) const {
    if (is(Kind::accuracy) || is(Kind::balanced_accuracy) || is(Kind::r_squared)) return 1 - mean;
    return is(Kind::rmse) ? unit_ * std::sqrt(mean) : mean;
  }

 private:
  bool is(Kind wanted) const { return kind() == wanted; }

  bool is_of(Target::Kind wanted) const { return folds_[0].kind == wanted; }

  void check() const {
    if (is_callers() && !score_.function()) reject("score is an empty function");
    const bool is_of_classes =
        is(Kind::accuracy) || is(Kind::balanced_accuracy) || is(Kind::auc) || is(Kind::log_loss);
    if (is_of_classes && is_of(Target::Kind::quantity)) {
      reject("score is ", kind(), ", which is for classes, but the model is a ",
             "regression; use deviance, rmse or r_squared");
    }
    if ((is(Kind::rmse) || is(Kind::r_squared)) && is_of(Target::Kind::label)) {
      reject("score is ", kind(), ", which is for quantities, but the model is a ",
             "classifier; use accuracy, balanced_accuracy, auc, log_loss or deviance");
    }
    const auto is_mixed = [](const Target& held) {
      return count_positive(held.class_totals()) > 1;
    };
    if (is(Kind::auc) && std::none_of(folds_.begin(), folds_.end(), is_mixed)) {
      reject("score is auc but no fold holds two classes; use fewer folds, or another score");
    }
  }

  bool is_wrong(const HeldOut& out, Index k, Index c) const {
    if (is_of(Target::Kind::label)) return out.values[k] != classes()[c];
    return (out.decision_values(k, 0) > 0) != (c == 1);
  }

  /// Squared errors are in units of the deviation of y, so that they stay in range.
  double total_loss(const Target& held, const HeldOut& out) const {
    double sum = 0;
    if (is(Kind::accuracy) || needs_probabilities()) {
      held.for_each_case([&](Index k, Index c, double weight) {
        if (is(Kind::accuracy)) {
          sum += is_wrong(out, k, c) ? weight : 0;
        } else {
          sum -= weight * std::log(std::max(out.probabilities(k, c), epsilon));
        }
      });
      return is(Kind::deviance) ? 2 * sum : sum;
    }
    const bool is_squared = !is(Kind::deviance) || !held.unit_deviance;
    const double unit = is(Kind::deviance) ? 1 : unit_;
    for (Index k = 0; k < held.y.size(); ++k) {
      const double y = held.y[k];
      const double error = (out.values[k] - y) / unit;
      sum += held.weights[k] *
             (is_squared ? error * error : held.unit_deviance(y, out.decision_values(k, 0)));
    }
    return sum;
  }

  /// The fold's own score weighs its own classes equally, and its tally those of all the folds.
  Tally recalls(const Target& held, const HeldOut& out) const {
    const List<double> totals = held.class_totals();
    List<double> missed(totals.size());
    held.for_each_case(
        [&](Index k, Index c, double weight) { missed[c] += is_wrong(out, k, c) ? weight : 0; });
    Tally tally{0};
    for (Index c = 0; c < totals.size(); ++c) {
      if (totals[c] == 0) continue;
      tally.score += 1 - missed[c] / totals[c];
      tally.sum += missed[c] / class_totals_[c];
      tally.weight += totals[c] / class_totals_[c];
    }
    tally.score /= to_double(count_positive(totals));
    return tally;
  }

  static double auc(const Target& held, const HeldOut& out) {
    const List<double> totals = held.class_totals();
    if (count_positive(totals) < 2) return no_score;
    const auto area = [&](Index c, const DenseMatrix& values, Index column) {
      return area_under_roc(held, c,
                            tabulate(held.y.size(), [&](Index k) { return values(k, column); }));
    };
    if (totals.size() == 2) return area(1, out.decision_values, out.decision_values.cols() - 1);
    double sum = 0;
    for (Index c = 0; c < totals.size(); ++c) {
      if (totals[c] > 0) sum += area(c, out.probabilities, c);
    }
    return sum / to_double(count_positive(totals));
  }

  double callers(const Target& held, const Indices& rows, const HeldOut& out) const {
    const auto weight = [&](Index k) { return held.weights[k] / weight_scale_; };
    return score_.function()({rows, held.y, tabulate(rows.size(), weight), out.values,
                              out.decision_values, out.probabilities, held.classes});
  }

  Score score_;
  List<Target> folds_;  ///< With weights below 2.
  double weight_scale_ = 1;
  List<double> class_totals_;
  double unit_ = 1;
};

}  // namespace plumbline::detail::selection
