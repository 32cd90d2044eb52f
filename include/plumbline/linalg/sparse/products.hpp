#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "plumbline/core/parallel.hpp"
#include "plumbline/core/row_reader.hpp"
#include "plumbline/linalg/slabs.hpp"
#include "plumbline/linalg/vector.hpp"
#include "plumbline/simd/gather.hpp"

// Products of a matrix in any layout with a vector, each read along the lines that it is stored in.
// Sums run over fixed slabs, so their bits do not depend on the threads.

namespace plumbline::detail {

/// x . dense
template <class Set>
PLUMBLINE_INLINE double dot(Set set, const Row& x, const double* dense) {
  if (x.is_dense()) return dot(set, x.values, dense, x.size);
  using Narrow = Gathering<Set>;
  using V = Vec<double, Narrow>;
  V sum{};
  for_each_register(Narrow{}, x, 0,
                    [&](const Places<Narrow>& places, const V& values) PLUMBLINE_INLINED {
                      sum = multiply_add(values, places.gather(dense), sum);
                    });
  return sum.sum();
}

/// dense += factor x
template <class Set>
PLUMBLINE_INLINE void add_multiple(Set set, double factor, const Row& x, double* dense) {
  if (x.is_dense()) return add_multiple(set, factor, x.values, dense, x.size);
  for (Index k = 0; k < x.size; ++k) dense[x.indices[k]] += factor * x.values[k];
}

/// Line k, as a dense one if it has every entry.
PLUMBLINE_INLINE Row line_of(const SparseView& lines, Index k) {
  const Row line = lines[k];
  prefetch_past(line);
  return {line.values, line.size == lines.length ? nullptr : line.indices, line.size};
}

/// Slabs that each repay a task, and clearing and merging so many `sums`, if all rows take `cost`
/// multiply-adds.
inline Slabs slabs_by_cost(Index rows, double cost, double sums) {
  return {rows, static_cast<Index>((1e5 + 16 * sums) * to_double(rows) / std::max(cost, 1.0)) + 1};
}

/// What reading every line once costs, in multiply-adds of a scalar loop.
inline double pass_cost(const SparseView& lines) {
  return to_double(lines.entries + 4 * lines.count);
}

/// The product of each line with v.
inline Eigen::VectorXd dot_lines(const Executor& executor, const SparseView& lines,
                                 const double* v) {
  Eigen::VectorXd products(lines.count);
  double* const to = products.data();
  const Slabs slabs = slabs_by_cost(lines.count, pass_cost(lines), 0);
  parallel_for(slabs.count(), executor.threads, [&](Index slab, int /*worker*/) {
    const Index end = slabs.end(slab);
    const double total = dispatch(executor.isa, [&](auto set) PLUMBLINE_INLINED {
      const SparseView own = lines;
      double sum = 0;
      for (Index i = slabs.begin(slab); i < end; ++i) sum += to[i] = dot(set, line_of(own, i), v);
      return sum;
    });
    for (Index i = is_finite(total) ? end : slabs.begin(slab); i < end; ++i) {
      if (is_finite(to[i])) continue;
      const Row line = lines[i];
      to[i] = 0;
      for (Index k = 0; k < line.size; ++k) {
        if (v[line.index(k)] != 0) to[i] += line.values[k] * v[line.index(k)];
      }
    }
  });
  return products;
}

/// As `combine_lines`, for a few long ones. Each task sums its own stretch of all of them.
inline Eigen::VectorXd combine_long_lines(const Executor& executor, const SparseView& lines,
                                          const double* v) {
  Eigen::VectorXd total(lines.length);
  const Slabs slabs = slabs_by_cost(lines.length, pass_cost(lines), 32 * to_double(lines.count));
  parallel_for(slabs.count(), executor.threads, [&](Index slab, int /*worker*/) {
    const Index first = slabs.begin(slab);
    const Index end = slabs.end(slab);
    dispatch(executor.isa, [&, to = total.data()](auto set) PLUMBLINE_INLINED {
      std::fill(to + first, to + end, 0.0);
      for (Index k = 0; k < lines.count; ++k) {
        if (v[k] == 0) continue;
        const Row line = line_of(lines, k);
        const Row piece = piece_of(line, line.find(first), end);
        add_multiple(set, v[k], piece, piece.is_dense() ? to + first : to);
      }
    });
  });
  return total;
}

/// The sum of the lines, each times its entry of v.
inline Eigen::VectorXd combine_lines(const Executor& executor, const SparseView& lines,
                                     const double* v) {
  if (lines.length > 32 * lines.count) return combine_long_lines(executor, lines, v);
  const Slabs slabs = slabs_by_cost(lines.count, pass_cost(lines), to_double(lines.length));
  Eigen::VectorXd total = Eigen::VectorXd::Zero(lines.length);
  PerWorker<Eigen::VectorXd> sums(worker_count(executor.threads, slabs.count()));
  const auto add_slab = [&](Index slab, int worker) {
    double* const to = slab == 0 ? total.data() : sums[worker].setZero(lines.length).data();
    dispatch(executor.isa, [&](auto set) PLUMBLINE_INLINED {
      const SparseView own = lines;
      for (Index i = slabs.begin(slab), end = slabs.end(slab); i < end; ++i) {
        if (v[i] != 0) add_multiple(set, v[i], line_of(own, i), to);
      }
    });
  };
  parallel_reduce(slabs.count(), executor.threads, add_slab, [&](Index slab, int worker) {
    if (slab > 0) add_multiple(executor.isa, 1, sums[worker].data(), total.data(), lines.length);
  });
  return total;
}

/// X v, for X in CSR or CSC or a list of rows. A zero of v hides whatever it multiplies, NaN too.
inline Eigen::VectorXd times(const Executor& executor, const MatrixView& X, const double* v) {
  return (X.is_csc() ? combine_lines : dot_lines)(executor, X.sparse(), v);
}

/// X'v, likewise.
inline Eigen::VectorXd transposed_times(const Executor& executor, const MatrixView& X,
                                        const double* v) {
  return times(executor, X.transposed(), v);
}

}  // namespace plumbline::detail
