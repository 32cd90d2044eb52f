#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/analysis/analysis.hpp"
#include "plumbline/analysis/factored_design.hpp"
#include "plumbline/data/gram.hpp"

namespace plumbline::detail::analysis {

/// The columns of an X that has more of them than rows, as points in the space of the rows that
/// count.
class WideColumns {
 public:
  /// `run` and `rows` must outlive this.
  WideColumns(const Analysis& run, const Observations& rows) : run_(&run), X_(rows.X()) {
    const Index n = rows.features();
    const ColumnMoments moments = column_moments({X_, rows.weights()}, run.executor.threads);
    if (!all_finite(moments.mean) || !all_finite(moments.deviation)) rows.check_values();
    const bool centred = run.fitting.intercept == Intercept::free;
    design = {run.executor.isa, rows.counted(), moments.weight / rows.weight_scale(), centred,
              Eigen::VectorXd::Zero(n)};
    magnitudes.resize(n);
    for (Index j = 0; j < n; ++j) {
      const double raw = std::hypot(moments.mean[j], moments.deviation[j]);
      const double deviation = centred ? moments.deviation[j] : raw;
      const bool constant = deviation <= rank_tolerance(n) * raw;
      design.set_column(j, 1, centred ? moments.mean[j] : 0, centred ? moments.remainder[j] : 0,
                        deviation, constant, X_.is_sparse());
      magnitudes[j] = constant ? 0 : raw;
    }
    for (Index i = 0; i < rows.size(); ++i) {
      if (rows.weight(i) > 0) counted.push_back(i);
    }
    const Eigen::VectorXd all = unit_root_weights(rows);
    roots = tabulate(counted.size(), [&](Index i) { return all[counted[i]]; });
  }

  /// The memory of `points`, unless the weights are so uneven that sparse columns need a shift.
  static double doubles(const MatrixView& X) {
    return (X.is_sparse() ? 3 : 1) * to_double(X.entries() + X.rows()) + reader_doubles(X);
  }

  /// Row j is roots (x_j - origin_j) / units[j], and zero for a constant column. One more row holds
  /// `last` times the roots. The copy lives here, and is sparse if X is.
  MatrixView points(const Eigen::VectorXd& units, double last) {
    const Index m = counted.size();
    const Index n = X_.cols();
    if (X_.is_sparse()) {
      const RowMap map({nullptr, design.origin.data()}, n);
      RowReader reader(X_);
      const Index entries = X_.entries() + m * (1 + (design.origin.array() != 0).count());
      run_->check_memory(1.5 * to_double(entries), m, n, "a centred copy of X");
      sparse_.reserve(entries);
      for (Index i = 0; i < m; ++i) {
        map.for_each(reader(counted[i]), [&](Index j, double x) {
          if (magnitudes[j] > 0) sparse_.add(j, roots[i] * (pinned(x) / units[j]));
        });
        sparse_.add(n, roots[i] * last);
        sparse_.end_line();
      }
      return MatrixView(sparse_.view(n + 1)).transposed();
    }
    const Strided<double> to{dense_.reserve(m * (n + 1)), n + 1, m, m, 1};
    const int threads = threads_for(4 * to_double(m * n), run_->executor.threads);
    parallel_for_runs(n, 256, threads, [&](Index j) {
      const DenseView column = X_.dense().block(0, j, X_.rows(), 1);
      Eigen::Map<Eigen::ArrayXd> point(&to(j, 0), m);
      if (m == X_.rows() && column.columns_in_place() != nullptr) {
        std::copy_n(column.columns_in_place(), m, point.data());
      } else {
        for (Index i = 0; i < m; ++i) point[i] = column(counted[i], 0);
      }
      if (magnitudes[j] == 0) point.setZero();
      if (magnitudes[j] > 0) point = roots.array() * ((point - design.origin[j]) / units[j]);
    });
    for (Index i = 0; i < m; ++i) to(n, i) = roots[i] * last;
    return DenseView(to);
  }

  /// With its columns set, and no factor.
  FactoredDesign design{};
  /// The root mean square of each column before centring; 0 for a constant one.
  Eigen::VectorXd magnitudes;
  Indices counted;
  /// The square roots of their weights, scaled to unit length.
  Eigen::VectorXd roots;

 private:
  const Analysis* run_;
  MatrixView X_;
  Buffer<double> dense_;
  SparseLines sparse_;
};

/// With more columns than rows X'X is larger than X, so X itself is factored, by the same rank
/// rule. Sparse columns are spread out a few at a time, and compete with the pivots found so far.
inline FactoredDesign wide_design(const Analysis& run, const Observations& rows) {
  WideColumns columns(run, rows);
  FactoredDesign& design = columns.design;
  const Eigen::VectorXd& magnitudes = columns.magnitudes;
  const Index m = columns.roots.size();
  const Index n = rows.features();
  const auto length = [&](Index j) {
    return magnitudes[j] > 0 ? design.deviations[j] / magnitudes[j] : 1;
  };
  RowReader reader(columns.points(magnitudes, 0));
  // `held`, followed by so many of the centred columns from `first`.
  const auto append = [&](DenseMatrix held, Index first, Index count) {
    run.throw_if_interrupted();
    const DenseView block = reader.block(first, count);
    held.conservativeResize(m, held.cols() + count);
    for (Index k = 0; k < count; ++k) {
      const double offset = design.offsets[first + k] * length(first + k);
      for (Index i = 0; i < m; ++i)
        held(i, held.cols() - count + k) = block(k, i) - offset * columns.roots[i];
    }
    return held;
  };

  const Index few = std::max<Index>(2 * m, 64);
  const Index width = rows.X().is_sparse() ? few : n;
  Indices pivots;
  DenseMatrix held(m, 0);
  DenseMatrix Q;
  for (Index first = 0; first < n; first += width) {
    const DenseMatrix rivals = append(held, first, std::min(width, n - first));
    Indices names = pivots;
    for (Index j = first; names.size() < rivals.cols(); ++j) names.push_back(j);
    ThinQr qr = row_stable_qr(rivals, run.executor, rank_tolerance(n));
    Q = std::move(qr.Q);
    held.resize(m, Q.cols());
    pivots.resize(Q.cols());
    for (Index k = 0; k < Q.cols(); ++k) {
      held.col(k) = rivals.col(qr.order[k]);
      pivots[k] = names[qr.order[k]];
    }
  }

  Indices place(n, -1);
  for (Index k = 0; k < pivots.size(); ++k) place[pivots[k]] = k;
  design.order.resize(n);
  for (Index j = 0, next = pivots.size(); j < n; ++j) {
    if (place[j] < 0) place[j] = next++;
    design.order[place[j]] = j;
  }
  design.L.resize(n, Q.cols());
  for (Index first = 0; first < n; first += few) {
    const DenseMatrix block = append(DenseMatrix(m, 0), first, std::min(few, n - first));
    const DenseMatrix along = times(run.executor, strided(block).transposed(), strided(Q));
    for (Index c = 0; c < along.cols(); ++c) {
      for (Index j = first; j < first + along.rows(); ++j)
        design.L(place[j], c) = place[j] < c ? 0 : along(j - first, c) / length(j);
    }
  }
  design.finish(run.executor);
  return std::move(design);
}

}  // namespace plumbline::detail::analysis
