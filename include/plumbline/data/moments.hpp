#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "plumbline/core/parallel.hpp"
#include "plumbline/core/row_reader.hpp"
#include "plumbline/data/reduction.hpp"
#include "plumbline/linalg/sparse/products.hpp"
#include "plumbline/simd/double_double.hpp"

namespace plumbline::detail {

/// The power of two that brings `magnitude` near 1, short of letting a ridge on it overflow.
inline double scale_for(double magnitude, double ridge = 0) {
  int exponent = magnitude > 0 && is_finite(magnitude) ? -std::ilogb(magnitude) : 0;
  if (ridge > 0) exponent = std::min(exponent, 100 - std::ilogb(ridge) / 2);
  return std::ldexp(1.0, std::clamp(exponent, -1020, 1020));
}

/// `count` runs of `length` rows, evenly spread.
struct Runs {
  Index count;
  Index length;

  /// Long runs suit a matrix that is stored by columns.
  static Runs all(const MatrixView& X) {
    const Index length = X.is_by_columns() ? 4096 : 64;
    return {ceil_div(X.rows(), length), length};
  }
  static Runs sample(Index rows) {
    // One outlier among fewer than sqrt(rows) / 2 rows would put their mean far from that of all.
    const auto runs = std::min(rows / 700, static_cast<Index>(std::sqrt(to_double(rows)) / 15));
    return rows <= 16 ? Runs{1, rows} : Runs{std::clamp<Index>(runs, 2, 32), 8};
  }

  Index first(Index run, Index rows) const {
    const Index gaps = std::max<Index>(0, rows - count * length);
    return run * length + gaps * (2 * run + 1) / (2 * count);
  }
};

/// Some rows and columns of a matrix, with weights below 2.
struct WeightedPart {
  MatrixView X;
  const double* weights = nullptr;  ///< Null for ones. A row of weight zero may hold anything.
  Runs runs = Runs::all(X);
  const Indices* columns = nullptr;  ///< The only ones that matter; null for all.

  double weight(Index i) const { return weights != nullptr ? weights[i] : 1; }

  /// f(first, end) for each run.
  template <class F>
  void for_each_run(const F& f) const {
    for (Index run = 0; run < runs.count; ++run) {
      const Index first = runs.first(run, X.rows());
      f(first, std::min(first + runs.length, X.rows()));
    }
  }

  /// add(sums[j], x, weight) for each entry of column j that counts and is not zero, in the order
  /// of the rows. One more of the `sums` may stand for a column of ones, which is summed just as a
  /// full column is. Sums that start empty and can `merge` let a team share the rows of CSR.
  template <class Sums, class Add>
  void fold(int threads, List<Sums>& sums, const Add& add,
            void (Sums::*merge)(const Sums&) = nullptr) const {
    const auto visit = [&add, weights = Affine{weights}](Sums& own, Index i, double x) {
      if (const double w = weights.scale_at(i); w > 0 && !is_zero(x)) add(own, x, w);
    };
    const auto visit_ones = [&](List<Sums>& all, Index first, Index end) {
      if (all.size() == X.cols()) return;
      Sums own = all.back();
      for (Index i = first; i < end; ++i) visit(own, i, 1);
      all.back() = own;
    };
    const auto visit_rows = [&](List<Sums>& all, RowReader& reader, Index first, Index end) {
      visit_ones(all, first, end);
      for (Index i = first; i < end; ++i) {
        const Row row = reader(i, end);
        for (Index k = 0; k < row.size; ++k) visit(all[row.index(k)], i, row.values[k]);
      }
    };
    const bool is_csr = X.is_sparse() && !X.is_csc();
    if ((X.is_sparse() && runs.count * runs.length < X.rows()) || (is_csr && merge == nullptr)) {
      RowReader reader(X);
      return for_each_run([&](Index first, Index end) { visit_rows(sums, reader, first, end); });
    }
    if (is_csr) {
      const Slabs slabs = slabs_by_cost(X.rows(), pass_cost(X.sparse()), 4 * to_double(X.cols()));
      const List<Sums> start = slabs.count() > 1 ? sums : List<Sums>();
      PerWorker<List<Sums>> parts(worker_count(threads, slabs.count()));
      const auto sum_slab = [&](Index slab, int worker) {
        RowReader reader(X);
        visit_rows(slab == 0 ? sums : parts[worker] = start, reader, slabs.begin(slab),
                   slabs.end(slab));
      };
      return parallel_reduce(slabs.count(), threads, sum_slab, [&](Index slab, int worker) {
        for (Index j = 0; slab > 0 && j < sums.size(); ++j) (sums[j].*merge)(parts[worker][j]);
      });
    }

    for_each_run([&](Index first, Index end) { visit_ones(sums, first, end); });
    if (X.is_csc()) {
      return parallel_for_runs(X.cols(), 1 + X.cols() / 256,
                               threads_for(8 * pass_cost(X.sparse()), threads), [&](Index j) {
                                 const Row column = X.sparse()[j];
                                 Sums own = sums[j];
                                 for (Index k = 0; k < column.size; ++k)
                                   visit(own, column.index(k), column.values[k]);
                                 sums[j] = own;
                               });
    }
    const Index size = columns != nullptr ? columns->size() : X.cols();
    const double work = 60 * to_double(std::min(X.rows(), runs.count * runs.length) * size);
    const int workers = worker_count(threads_for(work, threads), size);
    parallel_for(workers, workers, [&](Index part, int /*worker*/) {
      for_each_run([&](Index first, Index end) {
        for (Index c = size * part / workers; c < size * (part + 1) / workers; ++c) {
          const Index j = columns != nullptr ? (*columns)[c] : c;
          Sums own = sums[j];
          for (Index i = first; i < end; ++i) visit(own, i, X.dense()(i, j));
          sums[j] = own;
        }
      });
    });
  }
};

/// Weighted statistics of each column.
struct ColumnMoments {
  double weight = 0;
  Eigen::VectorXd largest;    ///< In magnitude.
  Eigen::VectorXd mean;       ///< Exactly the value of a constant column.
  Eigen::VectorXd remainder;  ///< What rounding took from the mean.
  Eigen::VectorXd deviation;  ///< The standard deviation; exactly 0 for a constant column.
  Eigen::VectorXd filled;     ///< The part of the weight on rows where the column is not zero.

  /// The mean, but 0 for a column that is mostly zero. Such a mean is below the column's deviation,
  /// so it causes no cancellation, and leaving it in keeps sparse data sparse.
  double large_mean(Index j) const { return filled[j] <= 0.5 ? 0 : mean[j]; }
};

/// What the first pass finds of a column's entries that are not zero.
struct ColumnExtent {
  static constexpr double shrink = 0x1p-40;  ///< Keeps a sum of the largest numbers in range.

  void add(double x, double w) {
    add_weight(w);
    sum += w * (shrink * x);
    if (x > high) high = x;
    if (-x > minus_low) minus_low = -x;
  }

  void merge(const ColumnExtent& other) {
    add_weight(other.weight.high);
    weight.low += other.weight.low;
    sum += other.sum;
    high = std::max(high, other.high);
    minus_low = std::max(minus_low, other.minus_low);
  }

  void add_weight(double w) {
    const DoubleDouble total = exact_sum(weight.high, w);
    weight.high = total.high;
    // Unpinned, g++ keeps both halves in one register, and each entry waits for the last one's low.
    weight.low = pinned(weight.low + total.low);
  }

  DoubleDouble weight{};
  double sum = 0;
  double high = std::numeric_limits<double>::lowest();
  double minus_low = high;
};

/// And the second: sums about a centre, in a unit.
struct ColumnSpread {
  void add(double x, double w) {
    const double distance = pinned(x * unit - centre);
    sum += w * distance;
    squares += w * distance * distance;
  }

  void merge(const ColumnSpread& other) {
    sum += other.sum;
    squares += other.squares;
  }

  double unit = 1;
  double centre = 0;
  double of_zeros = 0;
  double sum = 0;
  double squares = 0;
};

/// Two passes: one for the range and a rough mean, and one for the sums about that mean, in a unit
/// that lets no square overflow. Zeros are never visited; they enter at the end of each pass.
PLUMBLINE_NOINLINE inline ColumnMoments column_moments(const WeightedPart& part, int threads = 1,
                                                       const Reduction& reduction = {}) {
  const Index n = part.X.cols();
  List<ColumnExtent> extents(n + 1);  // The last is that of a column of ones.
  const auto add = [](auto& own, double x, double w) { own.add(x, w); };
  part.fold(threads, extents, add, &ColumnExtent::merge);
  reduce_member(reduction, &Reduction::sum, extents, &ColumnExtent::weight);
  reduce_member(reduction, &Reduction::sum, extents, &ColumnExtent::sum);
  reduce_member(reduction, &Reduction::maximum, extents, &ColumnExtent::high);
  reduce_member(reduction, &Reduction::maximum, extents, &ColumnExtent::minus_low);

  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(n);
  ColumnMoments moments{to_double(extents[n].weight), zeros, zeros, zeros, zeros, zeros};
  const double total = moments.weight;
  List<ColumnSpread> spreads(n);
  for (Index j = 0; j < n; ++j) {
    const ColumnExtent& extent = extents[j];
    if (extent.weight.high == 0) continue;
    moments.largest[j] = std::max(extent.high, extent.minus_low);
    const double unit = scale_for(moments.largest[j]);
    const double rough = extent.sum / total * unit / ColumnExtent::shrink;
    // A full column has summed the same weights in the same order as the ones, so none is left
    // over.
    const double of_zeros = std::max(0.0, (extents[n].weight - extent.weight).high);
    const double inside = std::min(std::max(rough, -extent.minus_low * unit), extent.high * unit);
    spreads[j] = {unit, of_zeros > 0 ? rough : inside, of_zeros};
    moments.filled[j] = 1 - of_zeros / total;
  }

  part.fold(threads, spreads, add, &ColumnSpread::merge);
  reduce_member(reduction, &Reduction::sum, spreads, &ColumnSpread::sum);
  reduce_member(reduction, &Reduction::sum, spreads, &ColumnSpread::squares);
  for (Index j = 0; j < n; ++j) {
    if (extents[j].weight.high == 0) continue;
    const auto [unit, centre, of_zeros, sum, squares] = spreads[j];
    const double offset = (sum - of_zeros * centre) / total;
    const double variance = (squares + of_zeros * centre * centre) / total - offset * offset;
    const DoubleDouble mean = exact_sum(centre, offset);
    moments.mean[j] = mean.high / unit;
    moments.remainder[j] = mean.low / unit;
    moments.deviation[j] = std::sqrt(std::max(0.0, variance)) / unit;
  }
  return moments;
}

}  // namespace plumbline::detail
