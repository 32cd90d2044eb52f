#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "plumbline/linalg/sparse/products.hpp"

namespace plumbline::detail::analysis {

/// Groups of rows: g is rows[begin(g) .. end(g)). With `starts` they are clusters. Without, they
/// are the windows of lags + 1 rows that end at each row or just past the last: single rows for 0.
struct RowGroups {
  const Indices* rows = nullptr;
  Index lags = 0;
  Indices starts = {};

  Index count() const { return starts.empty() ? rows->size() + lags : starts.size() - 1; }
  Index begin(Index g) const { return starts.empty() ? std::max<Index>(0, g - lags) : starts[g]; }
  Index end(Index g) const {
    return starts.empty() ? std::min(g + 1, rows->size()) : starts[g + 1];
  }

  /// About how many pairs of rows share a group.
  double pairs_of_rows() const {
    if (starts.empty()) return to_double(rows->size()) * (to_double(lags) + 0.5);
    double pairs = 0;
    for (Index g = 0; g < count(); ++g) pairs += std::pow(to_double(end(g) - begin(g)), 2) / 2;
    return pairs;
  }
};

/// Sorts `rows` by their labels, stably: a counting sort for each 16 bits that the labels span.
inline RowGroups sort_into_clusters(const Eigen::VectorXi& labels, Indices& rows) {
  const std::int64_t least = labels.minCoeff();
  const std::int64_t span = labels.maxCoeff() - least;
  for (int shift = 0; span >> shift > 0; shift += 16) {
    const auto digit = [&](Index i) {
      return static_cast<Index>((labels[i] - least) >> shift & 65535);
    };
    Indices starts(static_cast<Index>(std::min<std::int64_t>(span >> shift, 65535)) + 2);
    for (const Index i : rows) ++starts[digit(i) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Indices sorted(rows.size());
    for (const Index i : rows) sorted[starts[digit(i)]++] = i;
    rows = std::move(sorted);
  }
  RowGroups clusters{&rows};
  for (Index r = 0; r <= rows.size(); ++r) {
    if (r == 0 || r == rows.size() || labels[rows[r]] != labels[rows[r - 1]])
      clusters.starts.push_back(r);
  }
  return clusters;
}

/// The sum of s s' over the groups, where s is the sum of a group's sparse rows. Each row, or each
/// cluster, has a place, and two entries count once for each group that holds both: lags + 1 times,
/// less how far apart their places are. for_each_entry(i, f) calls f(k, value) for row i, and there
/// are about so many `pairs`.
template <class ForEachEntry>
DenseMatrix sum_of_pairs(const Executor& executor, const RowGroups& groups, Index size,
                         double pairs, const ForEachEntry& for_each_entry) {
  struct Entry {
    Index k;
    double value;
    double place;
  };
  const Index lags = groups.lags;
  const auto first_row = [&](Index place) {
    return groups.starts.empty() ? place : groups.starts[place];
  };
  const Slabs slabs = slabs_by_cost(groups.count() - lags, pairs, to_double(size * size) / 2);
  const Index affordable = 1 + (Index{1} << 24U) / (size * size);
  const int workers = worker_count(executor.threads, std::min(slabs.count(), affordable));
  PerWorker<DenseMatrix> parts(workers);
  DenseMatrix half = DenseMatrix::Zero(size, size);  // Each pair of entries in one order.

  const auto sum_slab = [&](Index slab, int worker) {
    double* const sums = slab == 0 ? half.data() : parts[worker].setZero(size, size).data();
    List<Entry> met(size);  // Those from `oldest` to `count` - 1 share a group with the next row.
    Indices seen_at(size, -1);  // For each k, the last place that had it, and its entry there.
    Indices latest(size);
    Index oldest = 0;
    Index count = 0;
    const Index begin = slabs.begin(slab);
    for (Index place = std::max<Index>(0, begin - lags); place < slabs.end(slab); ++place) {
      if (place % 1024 == 0 && executor.is_interrupted()) return;
      const double horizon = to_double(place - lags - 1);
      while (oldest < count && met[oldest].place <= horizon) ++oldest;
      if (oldest > 0 && 2 * oldest >= count) {
        std::copy(met.begin() + oldest, met.begin() + count, met.begin());
        count -= std::exchange(oldest, 0);
      }
      const Index first_new = count;
      if (count + size > met.size()) met.resize(2 * (count + size));
      for (Index r = first_row(place); r < first_row(place + 1); ++r) {
        for_each_entry((*groups.rows)[r], [&, to = met.data()](Index k, double value) {
          if (std::exchange(seen_at[k], place) != place) {
            to[latest[k] = count++] = {k, value, to_double(place)};
          } else {
            to[latest[k]].value += value;
          }
        });
      }
      const Entry* const entries = met.data();
      for (Index e = first_new; e < count && place >= begin; ++e) {
        double* const column = sums + entries[e].k * size;
        const double value = entries[e].value;
        for (const Entry* other = entries + oldest; other != entries + e; ++other)
          column[other->k] += value * other->value * (other->place - horizon);
        column[entries[e].k] += value * value * to_double(lags + 1) / 2;
      }
    }
  };
  parallel_reduce(slabs.count(), workers, sum_slab, [&](Index slab, int worker) {
    if (slab > 0) add_multiple(executor.isa, 1, parts[worker].data(), half.data(), half.size());
  });
  for (Index l = 0; l < size; ++l) {
    for (Index k = l; k < size; ++k) half(k, l) = half(l, k) += half(k, l);
  }
  return half;
}

}  // namespace plumbline::detail::analysis
