#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <utility>

#include "plumbline/data/order.hpp"
#include "plumbline/data/shuffle.hpp"

// Ways to divide rows into folds. Each gives the fold of every row that it is asked about.

namespace plumbline::detail {

/// Values as the numbers 0, 1, ..., count - 1, in the same order.
struct Ranks {
  Indices of;
  Index count = 0;

  PLUMBLINE_COLD explicit Ranks(const Eigen::VectorXd& values) : of(values.size()) {
    Index last = -1;
    for (const Index i : ascending_order(values.data(), values.size())) {
      if (last < 0 || values[i] != values[last]) ++count;
      of[last = i] = count - 1;
    }
  }
};

/// The rows are shuffled and then dealt out in turn, one stratum after another, so the folds differ
/// by at most one row: in all, and within each stratum.
inline Indices deal_rows(const Eigen::VectorXd& strata, Index count, std::uint64_t seed) {
  Indices rows = all_indices(strata.size());
  Shuffler(seed).shuffle(rows);
  const Indices order = ascending_order(picked(strata, rows).data(), rows.size());
  Indices folds(rows.size());
  for (Index k = 0; k < order.size(); ++k) folds[rows[order[k]]] = k % count;
  return folds;
}

/// Whole groups, from the largest down. Each joins the fold where it adds least to the sum, over
/// folds and strata, of the squared share of a stratum that a fold holds; of equals, the smallest
/// fold. The seed orders groups of one size.
inline Indices deal_groups(const Ranks& groups, const Ranks& strata, Index count,
                           std::uint64_t seed) {
  List<Indices> members(groups.count);
  List<double> totals(strata.count);
  for (Index i = 0; i < groups.of.size(); ++i) {
    members[groups.of[i]].push_back(i);
    ++totals[strata.of[i]];
  }
  Indices shuffled = all_indices(groups.count);
  Shuffler(seed).shuffle(shuffled);
  const Eigen::VectorXd keys =
      tabulate(groups.count, [&](Index k) { return -to_double(members[shuffled[k]].size()); });

  List<double> shares(count * strata.count);
  Indices sizes(count);
  Indices folds(groups.of.size());
  for (const Index k : ascending_order(keys.data(), keys.size())) {
    const Indices& rows = members[shuffled[k]];
    std::pair<double, Index> least{infinity, 0};
    Index best = 0;
    for (Index fold = 0; fold < count; ++fold) {
      std::pair<double, Index> cost{0, sizes[fold]};
      for (const Index i : rows) {
        cost.first += shares[fold * strata.count + strata.of[i]] / totals[strata.of[i]];
      }
      if (fold > 0 && !(cost < least)) continue;
      least = cost;
      best = fold;
    }
    sizes[best] += rows.size();
    for (const Index i : rows) {
      shares[best * strata.count + strata.of[i]] += 1 / totals[strata.of[i]];
      folds[i] = best;
    }
  }
  return folds;
}

/// `count` runs of equal length end at the last time; earlier rows are in fold -1. With a `gap`,
/// the runs begin so many times sooner.
inline Indices cut_times(const Ranks& times, Index count, Index gap = 0) {
  const Index length = times.count / (count + 1);
  const Index first = times.count - count * length - gap;
  Indices folds = times.of;
  for (Index& time : folds) time = time < first ? -1 : (time - first) / length;
  return folds;
}

}  // namespace plumbline::detail
