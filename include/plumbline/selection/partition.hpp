#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "plumbline/core/checks.hpp"
#include "plumbline/data/folds.hpp"
#include "plumbline/selection/options.hpp"

namespace plumbline::detail::selection {

/// The rows of positive weight, divided into folds that are held out in turn.
struct Partition {
  Indices of_row;      ///< -1 for a row that is in none.
  List<Indices> held;  ///< The rows of each fold, ascending.
  /// In time order, the last fold whose fit must not see the row. Otherwise empty.
  Indices hidden_until;

  /// Of `size` rows, rows[k] is in folds[k].
  Partition(Index size, const Indices& rows, const Indices& folds) : of_row(size, -1) {
    for (Index k = 0; k < rows.size(); ++k) {
      if (folds[k] >= count()) held.resize(folds[k] + 1);
      if (folds[k] >= 0) held[folds[k]].push_back(rows[k]);
      of_row[rows[k]] = folds[k];
    }
  }

  Index count() const { return held.size(); }

  /// A fit leaves rows out by giving them weight zero, so X is never copied.
  Eigen::VectorXd weights_without(Index fold, Eigen::VectorXd weights) const {
    for (const Index row : held[fold]) weights[row] = 0;
    for (Index i = 0; i < hidden_until.size(); ++i) {
      if (fold <= hidden_until[i]) weights[i] = 0;
    }
    return weights;
  }
};

/// Rows of weight zero may have any label.
PLUMBLINE_COLD inline void check_folds(const Folds& folds, const Eigen::VectorXd& weights) {
  using Kind = Folds::Kind;
  check_at_least(folds.count(), 2, "folds");
  check_at_least(folds.gap(), 0, "gap");
  const Kind kind = folds.kind();
  const Eigen::VectorXd& labels = folds.labels();
  if (kind == Kind::random || (kind == Kind::time_order && labels.size() == 0)) return;
  const char* name = kind == Kind::stratified ? "strata" : "folds";
  if (kind == Kind::grouped) name = "groups";
  if (kind == Kind::time_order) name = "times";
  check_rows(labels.size(), name, weights.size());
  check_finite(DenseView(strided(labels)), name, weights.data());
}

/// The strata, groups, times or folds of these rows. Without any, their places stand for times.
inline Eigen::VectorXd labels_of(const Folds& folds, const Indices& rows) {
  if (folds.labels().size() > 0) return picked(folds.labels(), rows);
  return tabulate(rows.size(), [&](Index k) { return to_double(rows[k]); });
}

/// The caller's folds, numbered from 0 with none empty.
inline Indices given_folds(const Eigen::VectorXd& labels, const Indices& rows) {
  bool has_unheld = false;
  for (Index k = 0; k < rows.size(); ++k) {
    has_unheld = has_unheld || labels[k] == -1;
    if (labels[k] >= -1 && labels[k] == std::floor(labels[k])) continue;
    reject("folds is ", labels[k], " at row ", rows[k],
           " (counting from 0); each must be a whole number, or -1 for no fold");
  }
  Ranks ranks(labels);
  if (ranks.count < 2) {
    reject("folds is ", labels[0],
           " on every row of positive weight; some rows must be held out, and some not");
  }
  for (Index& fold : ranks.of) fold -= has_unheld ? 1 : 0;
  return ranks.of;
}

inline Partition in_time_order(const Folds& folds, Index size, const Indices& rows) {
  const Ranks times(labels_of(folds, rows));
  const char* const unit = folds.labels().size() > 0 ? " distinct times" : " rows";
  if (folds.count() >= times.count) {
    reject("folds is ", folds.count(), "; in time order it must be less than the ", times.count,
           unit, " of positive weight");
  }
  const Index before = times.count - folds.count() * (times.count / (Index{folds.count()} + 1));
  if (folds.gap() >= before) {
    reject("gap is ", folds.gap(), "; it must be less than the ", before, unit,
           " before the first fold");
  }
  Partition partition(size, rows, cut_times(times, folds.count()));
  const Indices last = cut_times(times, folds.count(), folds.gap());
  partition.hidden_until.resize(size);
  for (Index k = 0; k < rows.size(); ++k) partition.hidden_until[rows[k]] = last[k];
  return partition;
}

/// `classes` labels each row of a classifier, and is otherwise null.
inline Partition divide(const Folds& folds, std::uint64_t seed, const Eigen::VectorXd& weights,
                        const Eigen::VectorXd* classes) {
  using Kind = Folds::Kind;
  check_folds(folds, weights);
  const Index size = weights.size();
  Indices rows;
  for (Index i = 0; i < size; ++i) {
    if (weights[i] > 0) rows.push_back(i);
  }
  if (folds.kind() == Kind::time_order) return in_time_order(folds, size, rows);
  if (folds.kind() == Kind::given) return {size, rows, given_folds(labels_of(folds, rows), rows)};

  const auto check_count = [&](Index most, const char* unit) {
    if (folds.count() <= most) return;
    reject("folds is ", folds.count(), "; it must be at most the ", most, unit,
           " of positive weight");
  };
  if (folds.kind() == Kind::stratified) classes = &folds.labels();
  const Eigen::VectorXd strata =
      tabulate(rows.size(), [&](Index k) { return classes != nullptr ? (*classes)[rows[k]] : 0; });
  if (folds.kind() != Kind::grouped) {
    check_count(rows.size(), " rows");
    return {size, rows, deal_rows(strata, folds.count(), seed)};
  }
  const Ranks groups(labels_of(folds, rows));
  check_count(groups.count, " groups");
  return {size, rows, deal_groups(groups, Ranks(strata), folds.count(), seed)};
}

}  // namespace plumbline::detail::selection
