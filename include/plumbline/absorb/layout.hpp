#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "plumbline/absorb/effects.hpp"
#include "plumbline/analysis/row_groups.hpp"

// Fixed effects are a column of D for each level of each factor: 1 in the level's rows, and
// otherwise 0. By Frisch, Waugh and Lovell, the slopes of a fit on [X, D] are those of a fit on
// what is left of each column v, v - D a, where a minimises  sum_i w_i (v - D a)_i^2.
// This file holds D.

namespace plumbline::detail::absorb {

/// A factor, with its levels numbered from 0 in the order of their labels.
struct Coding {
  Coding() = default;

  Coding(const LabelMatrix& all, Index k, const Indices& rows) : column(k), codes(rows.size()) {
    const int* const given = all.col(k).data();
    const std::int64_t least = all.col(k).minCoeff();
    const Index span =
        static_cast<Index>(std::min<std::int64_t>(all.col(k).maxCoeff() - least, 4 * all.rows()));
    if (span < 4 * all.rows()) {
      List<int> table(span + 1);
      for (const Index i : rows) table[given[i] - least] = 1;
      for (Index at = 0; at <= span; ++at) {
        if (std::exchange(table[at], static_cast<int>(levels())) != 0)
          labels.push_back(static_cast<int>(least + at));
      }
      for (Index r = 0; r < rows.size(); ++r) codes[r] = table[given[rows[r]] - least];
      return;
    }
    Eigen::VectorXi picked(rows.size());
    for (Index r = 0; r < rows.size(); ++r) picked[r] = given[rows[r]];
    Indices order = all_indices(rows.size());
    analysis::sort_into_clusters(picked, order);
    for (const Index r : order) {
      if (labels.empty() || labels.back() != picked[r]) labels.push_back(picked[r]);
      codes[r] = static_cast<int>(levels() - 1);
    }
  }

  Index levels() const { return labels.size(); }

  /// Its place among the caller's factors.
  Index column = 0;
  /// The level of each row, and the label of each level.
  List<int> codes;
  List<int> labels;
  /// Where its levels start in a vector of all the effects.
  Index first = 0;
};

/// Connected components, by union and find. Each is known by its lowest member.
class Components {
 public:
  explicit Components(Index size) : parents_(all_indices(size)), count_(size) {}

  /// Of the levels of two factors, those of `b` first, where each row is an edge.
  Components(const Coding& a, const Coding& b) : Components(a.levels() + b.levels()) {
    for (Index r = 0; r < a.codes.size() && count_ > 1; ++r)
      join(b.levels() + a.codes[r], b.codes[r]);
  }

  Index count() const { return count_; }

  Index find(Index member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(Index a, Index b) {
    a = find(a);
    b = find(b);
    if (a == b) return;
    parents_[std::max(a, b)] = std::min(a, b);
    --count_;
  }

 private:
  Indices parents_;
  Index count_;
};

/// The rows that count, sorted by the factor with most levels, which comes first in `factors`. The
/// rows of one of its levels are a block. The next `solved` factors make up the reduced system. Any
/// after those only merge the levels of another, and so add nothing.
struct Layout {
  Layout(const LabelMatrix& labels, const Indices& counted, int threads) : factors(labels.cols()) {
    threads = threads_for(8 * to_double(labels.size()), threads);
    parallel_for(factors.size(), threads, [&](Index k, int /*worker*/) {
      factors[k] = {labels, k, counted};
    });
    std::stable_sort(factors.begin(), factors.end(),
                     [](const Coding& a, const Coding& b) { return a.levels() > b.levels(); });
    sort_rows(counted, threads);
    connect(threads);
    for (Coding& factor : factors) factor.first = std::exchange(levels, levels + factor.levels());
    for (Index k = 1; k <= solved; ++k) unknowns += factors[k].levels();
  }

  Index size() const { return rows.size(); }
  Index blocks() const { return factors[0].levels(); }

  /// How many connected groups two factors form.
  Index groups_of(const Coding& a, const Coding& b) const {
    return pair_groups[a.column * factors.size() + b.column];
  }

  /// values += D effects.
  void add_effects(const Eigen::VectorXd& effects, Eigen::VectorXd& values) const {
    for (const Coding& factor : factors) {
      for (Index r = 0; r < size(); ++r) values[r] += effects[factor.first + factor.codes[r]];
    }
  }

  List<Coding> factors;
  /// The rows of X. Block g is those from starts[g] to starts[g + 1].
  Indices rows;
  Indices starts;
  Index solved = 0;
  /// The levels of all factors, and of the solved ones.
  Index levels = 0;
  Index unknowns = 0;
  Indices pair_groups;

 private:
  void sort_rows(const Indices& counted, int threads) {
    const List<int>& codes = factors[0].codes;
    starts = Indices(blocks() + 1);
    for (const int code : codes) ++starts[code + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Indices next = starts;
    rows.resize(counted.size());
    for (Index r = 0; r < size(); ++r) rows[next[codes[r]]++] = r;
    parallel_for(factors.size(), threads, [&](Index k, int /*worker*/) {
      List<int> sorted(size());
      for (Index r = 0; r < size(); ++r) sorted[r] = factors[k].codes[rows[r]];
      factors[k].codes = std::move(sorted);
    });
    for (Index& row : rows) row = counted[row];
  }

  void connect(int threads) {
    const Index count = factors.size();
    pair_groups.resize(count * count);
    parallel_for(count * count, threads, [&](Index pair, int /*worker*/) {
      if (pair / count >= pair % count) return;
      const Coding& a = factors[pair / count];
      const Coding& b = factors[pair % count];
      pair_groups[a.column * count + b.column] = pair_groups[b.column * count + a.column] =
          Components(a, b).count();
    });
    for (Index k = 1; k < count; ++k) {
      const auto spans = [&](const Coding& finer) {
        return groups_of(finer, factors[k]) == factors[k].levels();
      };
      if (std::none_of(factors.begin(), factors.begin() + solved + 1, spans))
        std::swap(factors[++solved], factors[k]);
    }
  }
};

}  // namespace plumbline::detail::absorb
