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

  /// f(k, class, weight) for each class that rows[k] counts in.
  template <class F>
  void for_each_case(const Indices& rows, const F& f) const {
    for (Index k = 0; k < rows.size(); ++k) {
      const Index i = rows[k];
      if (weights[i] == 0) continue;
      if (kind == Kind::label) f(k, class_of(y[i], classes), weights[i]);
      if (kind == Kind::proportion && y[i] < 1) f(k, 0, weights[i] * (1 - y[i]));
      if (kind == Kind::proportion && y[i] > 0) f(k, 1, weights[i] * y[i]);
    }
  }

  List<double> class_totals(const Indices& rows) const {
    List<double> totals(classes.size());
    for_each_case(rows, [&](Index /*k*/, Index c, double weight) { totals[c] += weight; });
    return totals;
  }
};

inline Index count_positive(const List<double>& values) {
  return std::count_if(values.begin(), values.end(), [](double value) { return value > 0; });
}

/// The chance that a case of the class `positive` has a greater value than a case of another. A tie
/// counts half.
inline double area_under_roc(const Target& target, const Indices& rows, Index positive,
                             const Eigen::VectorXd& values) {
  const Ranks ranks(values);
  List<double> positives(ranks.count);
  List<double> negatives(ranks.count);
  target.for_each_case(rows, [&](Index k, Index c, double weight) {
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
  Scorer(Score score, Target target, const Partition& folds)
      : score_(std::move(score)), target_(std::move(target)) {
    Indices held;
    Eigen::VectorXd& weights = target_.weights;
    for (Index i = 0; i < weights.size(); ++i) {
      if (folds.of_row[i] < 0) weights[i] = 0;
      if (weights[i] > 0) held.push_back(i);
    }
    check(folds, held);
    weight_scale_ = scale_for(*std::max_element(weights.data(), weights.data() + weights.size()));
    for (const Index i : held) weights[i] *= weight_scale_;
    class_totals_ = target_.class_totals(held);
    const DenseView y = strided(std::as_const(target_.y));
    const double deviation = column_moments({y, weights.data()}).deviation[0];
    unit_ = deviation > 0 ? deviation : std::max(std::abs(target_.y[held[0]]), 1.0);
  }

  Kind kind() const { return score_.kind(); }
  const Target& target() const { return target_; }
  bool is_callers() const { return is(Kind::maximized) || is(Kind::minimized); }

  /// 1 if a higher score is better, and otherwise -1.
  double sign() const {
    return is(Kind::log_loss) || is(Kind::deviance) || is(Kind::rmse) || is(Kind::minimized) ? -1
                                                                                             : 1;
  }

  bool needs_probabilities() const {
    return is(Kind::log_loss) || (is(Kind::deviance) && target_.kind == Target::Kind::label) ||
           (is(Kind::auc) && target_.classes.size() > 2);
  }

  Tally tally(const Indices& rows, const HeldOut& out) const {
    Tally tally;
    for (const Index i : rows) tally.weight += target_.weights[i];
    if (tally.weight == 0) return {};
    if (is(Kind::balanced_accuracy)) return recalls(rows, out);
    if (is(Kind::auc) || is_callers()) {
      tally.score = is_callers() ? callers(rows, out) : auc(rows, out);
      return is_nan(tally.score) ? Tally{}
                                 : Tally{tally.score, tally.score * tally.weight, tally.weight};
    }
    tally.sum = total_loss(rows, out);
    tally.score = score_of(tally.sum / tally.weight);
    return tally;
  }

  /// The score, given the mean of the tallies.
  double score_of(double mean) const {
    if (is(Kind::accuracy) || is(Kind::balanced_accuracy) || is(Kind::r_squared)) return 1 - mean;
    return is(Kind::rmse) ? unit_ * std::sqrt(mean) : mean;
  }

 private:
  bool is(Kind wanted) const { return kind() == wanted; }

  void check(const Partition& folds, const Indices& held) const {
    if (held.empty()) reject("every row that folds holds out has weight 0; some must count");
    if (is_callers() && !score_.function()) reject("score is an empty function");
    const bool is_of_classes =
        is(Kind::accuracy) || is(Kind::balanced_accuracy) || is(Kind::auc) || is(Kind::log_loss);
    if (is_of_classes && target_.kind == Target::Kind::quantity) {
      reject("score is ", kind(), ", which is for classes, but the model is a ",
             "regression; use deviance, rmse or r_squared");
    }
    if ((is(Kind::rmse) || is(Kind::r_squared)) && target_.kind == Target::Kind::label) {
      reject("score is ", kind(), ", which is for quantities, but the model is a ",
             "classifier; use accuracy, balanced_accuracy, auc, log_loss or deviance");
    }
    const auto is_mixed = [&](const Indices& rows) {
      return count_positive(target_.class_totals(rows)) > 1;
    };
    if (is(Kind::auc) && std::none_of(folds.held.begin(), folds.held.end(), is_mixed)) {
      reject("score is auc but no fold holds two classes; use fewer folds, or another score");
    }
  }

  bool is_wrong(const HeldOut& out, Index k, Index c) const {
    if (target_.kind == Target::Kind::label) return out.values[k] != target_.classes[c];
    return (out.decision_values(k, 0) > 0) != (c == 1);
  }

  /// Squared errors are in units of the deviation of y, so that they stay in range.
  double total_loss(const Indices& rows, const HeldOut& out) const {
    double sum = 0;
    if (is(Kind::accuracy) || needs_probabilities()) {
      target_.for_each_case(rows, [&](Index k, Index c, double weight) {
        if (is(Kind::accuracy)) {
          sum += is_wrong(out, k, c) ? weight : 0;
        } else {
          sum -= weight * std::log(std::max(out.probabilities(k, c), epsilon));
        }
      });
      return is(Kind::deviance) ? 2 * sum : sum;
    }
    const bool is_squared = !is(Kind::deviance) || !target_.unit_deviance;
    const double unit = is(Kind::deviance) ? 1 : unit_;
    for (Index k = 0; k < rows.size(); ++k) {
      const double y = target_.y[rows[k]];
      const double error = (out.values[k] - y) / unit;
      sum += target_.weights[rows[k]] *
             (is_squared ? error * error : target_.unit_deviance(y, out.decision_values(k, 0)));
    }
    return sum;
  }

  /// The fold's own score weighs its own classes equally, and its tally those of all the folds.
  Tally recalls(const Indices& rows, const HeldOut& out) const {
    const List<double> totals = target_.class_totals(rows);
    List<double> missed(totals.size());
    target_.for_each_case(rows, [&](Index k, Index c, double weight) {
      missed[c] += is_wrong(out, k, c) ? weight : 0;
    });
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

  double auc(const Indices& rows, const HeldOut& out) const {
    const List<double> totals = target_.class_totals(rows);
    if (count_positive(totals) < 2) return no_score;
    const auto area = [&](Index c, const DenseMatrix& values, Index column) {
      return area_under_roc(target_, rows, c,
                            tabulate(rows.size(), [&](Index k) { return values(k, column); }));
    };
    if (totals.size() == 2) return area(1, out.decision_values, out.decision_values.cols() - 1);
    double sum = 0;
    for (Index c = 0; c < totals.size(); ++c) {
      if (totals[c] > 0) sum += area(c, out.probabilities, c);
    }
    return sum / to_double(count_positive(totals));
  }

  double callers(const Indices& rows, const HeldOut& out) const {
    const auto weight = [&](Index k) { return target_.weights[rows[k]] / weight_scale_; };
    return score_.function()({rows, picked(target_.y, rows), tabulate(rows.size(), weight),
                              out.values, out.decision_values, out.probabilities, target_.classes});
  }

  Score score_;
  Target target_;  // Its weights are 0 on rows that are never held out, and below 2.
  double weight_scale_ = 1;
  List<double> class_totals_;
  double unit_ = 1;
};

}  // namespace plumbline::detail::selection
