#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "plumbline/core/parallel.hpp"
#include "plumbline/core/row_reader.hpp"
#include "plumbline/data/reduction.hpp"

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
    return rows <= 16 ? Runs{1, rows} : Runs{std::clamp<Index>(rows / 700, 2, 32), 8};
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
  /// of the rows.
  template <class Sums, class Add>
  void fold(int threads, List<Sums>& sums, const Add& add) const {
    const auto visit = [&](Sums& own, Index i, double x) {
      if (weight(i) > 0 && !is_zero(x)) add(own, x, weight(i));
    };
    if (X.is_csc() && runs.count * runs.length >= X.rows()) {
      return X.for_each_entry([&](Index i, Index j, double x) { visit(sums[j], i, x); });
    }
    if (X.is_sparse()) {
      RowReader reader(X);
      return for_each_run([&](Index first, Index end) {
        for (Index i = first; i < end; ++i) {
          const Row row = reader(i, end);
          for (Index k = 0; k < row.size; ++k) visit(sums[row.index(k)], i, row.values[k]);
        }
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

/// Two passes: one for the range and a rough mean, and one for the sums about that mean, in a unit
/// that lets no square overflow. Zeros are never visited; they enter at the end of each pass.
PLUMBLINE_NOINLINE inline ColumnMoments column_moments(const WeightedPart& part, int threads = 1,
                                                       const Reduction& reduction = {}) {
  constexpr double shrink = 0x1p-40;  // Keeps a sum of the largest numbers in range.
  struct Extent {
    DoubleDouble weight{};  // Of the entries that are not zero.
    double sum = 0;
    double high = std::numeric_limits<double>::lowest();
    double minus_low = high;
  };
  const auto extend = [](Extent& own, double x, double w) {
    const DoubleDouble weight = exact_sum(own.weight.high, w);
    // Unpinned, g++ keeps both halves in one register, and each entry waits for the last one's low.
    own = {{weight.high, pinned(own.weight.low + weight.low)},
           own.sum + w * (shrink * x),
           std::max(own.high, x),
           std::max(own.minus_low, -x)};
  };
  const Index n = part.X.cols();
  List<Extent> extents(n + 1);  // The last is that of a column of ones.
  part.for_each_run([&](Index first, Index end) {
    for (Index i = first; i < end; ++i) extend(extents[n], 1, part.weight(i));
  });
  part.fold(threads, extents, extend);
  reduce_member(reduction, &Reduction::sum, extents, &Extent::weight);
  reduce_member(reduction, &Reduction::sum, extents, &Extent::sum);
  reduce_member(reduction, &Reduction::maximum, extents, &Extent::high);
  reduce_member(reduction, &Reduction::maximum, extents, &Extent::minus_low);

  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(n);
  ColumnMoments moments{to_double(extents[n].weight), zeros, zeros, zeros, zeros, zeros};
  const double total = moments.weight;
  struct Spread {
    double unit = 1;
    double centre = 0;
    double of_zeros = 0;
    double sum = 0;
    double squares = 0;
  };
  List<Spread> spreads(n);
  for (Index j = 0; j < n; ++j) {
    const Extent& extent = extents[j];
    if (extent.weight.high == 0) continue;
    moments.largest[j] = std::max(extent.high, extent.minus_low);
    const double unit = scale_for(moments.largest[j]);
    const double rough = extent.sum / total * unit / shrink;
    // A full column has summed the same weights in the same order as the ones, so none is left
    // over.
    const double of_zeros = std::max(0.0, (extents[n].weight - extent.weight).high);
    const double inside = std::min(std::max(rough, -extent.minus_low * unit), extent.high * unit);
    spreads[j] = {unit, of_zeros > 0 ? rough : inside, of_zeros};
    moments.filled[j] = 1 - of_zeros / total;
  }

  part.fold(threads, spreads, [](Spread& own, double x, double w) {
    const double distance = pinned(x * own.unit - own.centre);
    own.sum += w * distance;
    own.squares += w * distance * distance;
  });
  reduce_member(reduction, &Reduction::sum, spreads, &Spread::sum);
  reduce_member(reduction, &Reduction::sum, spreads, &Spread::squares);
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
