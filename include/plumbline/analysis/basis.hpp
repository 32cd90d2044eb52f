#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "plumbline/analysis/analysis.hpp"
#include "plumbline/analysis/factored_design.hpp"
#include "plumbline/analysis/row_groups.hpp"
#include "plumbline/linalg/factor/cholesky.hpp"
#include "plumbline/linalg/slabs.hpp"

namespace plumbline::detail::analysis {

/// An orthonormal basis Q of the weighted columns, which is never stored: Q = A T'^-1, where T is
/// the design's triangle and A = diag(roots) [1, Z] holds its independent columns, standardised.
/// A is as sparse as X. Dense rows of Q are found a block at a time. For sparse rows that would
/// cost as much, so they go through (A'A)^-1 instead, unless the columns are nearly dependent.
class Basis {
 public:
  /// A factor of A'A has lost the square of the condition. Where that matters, one step of Cholesky
  /// QR corrects the design's triangle. All three arguments must outlive this.
  Basis(const Analysis& run, const Observations& rows, FactoredDesign& design, bool may_stay_sparse)
      : roots(unit_root_weights(rows)),
        run_(run),
        X_(rows.X()),
        design_(design),
        place_(design.features(), -1),
        map_({nullptr, design.origin.data()}, design.features()) {
    if (X_.is_csc()) {
      compressed_rows_ = RowReader(X_).all_rows();
      X_ = compressed_rows_.view(X_.cols());
    }
    counted.reserve(static_cast<std::size_t>(rows.counted()));
    for (Index i = 0; i < rows.size(); ++i) {
      if (roots[i] > 0) counted.push_back(i);
    }
    for (Index k = 0; k < design.rank(); ++k) place_[design.order[k]] = size() - design.rank() + k;
    const Index shifted = (design.origin.array() != 0).count();
    row_entries_ = X_.is_sparse()
                       ? to_double(X_.entries()) / to_double(X_.rows()) + to_double(shifted + 1)
                       : to_double(size());
    threads_ = threads_for(8 * row_entries_ * to_double(counted.size()), run.executor.threads);

    const double inflation = 1 + design.inflation.sum();
    rounding_ = 64 * epsilon * inflation;
    if (may_stay_sparse && X_.is_sparse() && rounding_ < 6e-8 &&
        4 * row_entries_ < to_double(size())) {
      design.gram_inverse = symmetric_product(run.executor, strided(design.inverse),
                                              strided(design.inverse).transposed());
    } else if (inflation > 10 * to_double(size() + 1)) {
      DenseMatrix correction = outer_products({&counted}, nullptr);
      if (!cholesky(run.executor, strided(correction))) {
        reject("X is too nearly rank-deficient to analyse; drop a column that diagnose names");
      }
      for (Index j = 1; j < size(); ++j) correction.col(j).head(j).setZero();
      design.set_triangle(run.executor,
                          times(run.executor, strided(design.triangle), strided(correction)));
      rounding_ = 16 * epsilon * std::sqrt(inflation);
    }
  }

  Basis(const Basis&) = delete;
  Basis& operator=(const Basis&) = delete;
  ~Basis() = default;

  /// The memory that one holds beside vectors, blocks and square matrices.
  static double doubles(const Observations& rows) {
    return rows.X().is_csc() ? 1.5 * to_double(rows.X().entries()) : 0;
  }

  Index size() const { return design_.parameters(); }
  const FactoredDesign& design() const { return design_; }
  /// Whether rows are used as sparse.
  bool is_sparse() const { return design_.is_sparse(); }
  /// The error of an entry of Q Q'.
  double rounding() const { return rounding_; }

  /// Row i of A times b. Rows must be `counted`, here and below.
  PLUMBLINE_INLINE double dot_row(Index i, const Eigen::VectorXd& b) const {
    double sum = 0;
    for_each_entry(i, [&sum, from = b.data()](Index k, double a) { sum += a * from[k]; });
    return sum;
  }

  /// The coefficients on A of the fit to a vector that is v in these `rows`, and otherwise zero.
  Eigen::VectorXd fit(const Index* rows, const Eigen::VectorXd& v) const {
    Eigen::VectorXd b = Eigen::VectorXd::Zero(size());
    for (Index r = 0; r < v.size(); ++r) add_row(rows[r], v[r], b);
    if (is_sparse()) return combine_columns(design_.isa, design_.gram_inverse, b);
    cholesky_solve(design_.isa, strided(design_.triangle), b.data());
    return b;
  }

  /// y - mean, times the roots.
  Eigen::VectorXd weighted_y(const Observations& rows, double mean) const {
    return tabulate(rows.size(), [&](Index i) {
      return roots[i] > 0 ? roots[i] * pinned(rows.Y()(i, 0) - mean) : 0;
    });
  }

  /// Q'v.
  Eigen::VectorXd coordinates(const Eigen::VectorXd& v) const {
    const Slabs slabs(counted.size(), 1024);
    PerWorker<Eigen::VectorXd> sums(worker_count(threads_, slabs.count()));
    Eigen::VectorXd total = Eigen::VectorXd::Zero(size());
    const auto sum_slab = [&](Index slab, int worker) {
      Eigen::VectorXd& sum = sums[worker].setZero(size());
      for (Index r = slabs.begin(slab); r < slabs.end(slab); ++r)
        add_row(counted[r], v[counted[r]], sum);
    };
    parallel_reduce(slabs.count(), threads_, sum_slab,
                    [&](Index /*slab*/, int worker) { total += sums[worker]; });
    apply_lower(design_.isa, Apply::inverse, strided(design_.triangle), total.data());
    return total;
  }

  /// v <- v - Q Q'v. Returns Q'v.
  Eigen::VectorXd project_out(Eigen::VectorXd& v) const {
    Eigen::VectorXd found = coordinates(v);
    subtract_product(design_.coefficients(found), v);
    return found;
  }

  /// f(first, B) for a block of groups at a time, in order. Row g of B is the sum of scales[i]
  /// times row i of Q over group first + g. Null scales are all 1. If `is_sparse`, the rows are
  /// those of A.
  void for_each_block(const RowGroups& groups, const double* scales,
                      FunctionRef<void(Index, const DenseMatrix&)> f) const {
    const Index height = Analysis::block_height(size());
    const Index stretch = std::max<Index>(groups.starts.empty() ? 64 : 1, groups.lags);
    DenseMatrix block;
    for (Index first = 0; first < groups.count(); first += height) {
      run_.throw_if_interrupted();
      block.resize(std::min(height, groups.count() - first), size());
      const Index tasks = size() > 0 ? ceil_div(block.rows(), stretch) : 0;
      parallel_for(tasks, threads_, [&](Index task, int /*worker*/) {
        const Index top = task * stretch;
        const Index count = std::min(stretch, block.rows() - top);
        sum_groups(groups, first + top, scales, strided(block).block(top, 0, count, size()));
      });
      if (!is_sparse()) divide_rows(run_.executor, strided(design_.triangle), block);
      f(first, block);
    }
  }

  /// B'B over all those blocks.
  DenseMatrix outer_products(const RowGroups& groups, const double* scales) const {
    if (size() == 0) return {};
    const double pairs = groups.pairs_of_rows() * row_entries_ * row_entries_;
    if (is_sparse() && pairs < GramCost(groups.count(), size(), 0).by_tiles) {
      DenseMatrix sum =
          sum_of_pairs(run_.interruptible(), groups, size(),
                       pairs + 16 * to_double(groups.rows->size()), [&](Index i, const auto& f) {
                         const double scale = Affine{scales}.scale_at(i);
                         for_each_entry(i, [&](Index k, double a) { f(k, scale * a); });
                       });
      run_.throw_if_interrupted();
      return sum;
    }
    DenseMatrix sum = DenseMatrix::Zero(size(), size());
    for_each_block(groups, scales, [&](Index /*first*/, const DenseMatrix& block) {
      add_gram(run_.executor, strided(block), {}, nullptr, strided(sum));
    });
    mirror_lower(run_.executor, sum);
    return sum;
  }

  /// The diagonal of Q Q'.
  Eigen::VectorXd leverages() const {
    Eigen::VectorXd h = Eigen::VectorXd::Zero(roots.size());
    if (is_sparse()) {
      for_each_run([&](const Index* first, const Index* end) {
        Indices places(size());
        List<double> values(size());
        for (const Index* i = first; i != end; ++i) {
          Index count = 0;
          double sum = 0;
          for_each_entry(*i, [&](Index k, double a) {
            const double* const column = &design_.gram_inverse(0, k);
            double earlier = 0;
            for (Index e = 0; e < count; ++e) earlier += values[e] * column[places[e]];
            sum += a * (a * column[k] + 2 * earlier);
            places[count] = k;
            values[count++] = a;
          });
          h[*i] = sum;
        }
      });
      return h;
    }
    for_each_block({&counted}, nullptr, [&](Index first, const DenseMatrix& Q) {
      const Eigen::VectorXd squares = row_squares(Q);
      for (Index r = 0; r < Q.rows(); ++r) h[counted[first + r]] = squares[r];
    });
    return h;
  }

  /// 1 - h for each leverage: exactly 0 if the fit must pass through the row. Near there the
  /// subtraction would cancel, so it comes from h (1 - h) = the sum of the other squares in that
  /// row of Q Q'.
  Eigen::VectorXd complements(const Eigen::VectorXd& h) const {
    Eigen::VectorXd rest = tabulate(h.size(), [&](Index i) { return 1 - h[i]; });
    for (const Index i : counted) {
      if (h[i] < 0.999) continue;
      const bool must_pass = size() >= design_.rows || (is_sparse() && rest[i] <= rounding_);
      rest[i] = 0;
      if (must_pass) continue;
      Eigen::VectorXd others = Eigen::VectorXd::Zero(h.size());
      subtract_product(fit(&i, Eigen::VectorXd::Ones(1)), others);
      others[i] = 0;
      if (others.norm() > rounding_) rest[i] = others.squaredNorm() / h[i];
    }
    return rest;
  }

  /// The square roots of the weights, scaled to unit length, and the rows where they are positive.
  Eigen::VectorXd roots;
  Indices counted;

 private:
  /// f(k, value) for the entries of row i of A.
  template <class F>
  PLUMBLINE_INLINE void for_each_entry(Index i, const F& f) const {
    // Local copies, which stay in registers.
    const auto visit = [&f, root = roots[i], place = place_.data(),
                        deviations = design_.deviations.data()](Index j, double x) {
      if (place[j] >= 0) f(place[j], root * (pinned(x) / deviations[j]));
    };
    if (design_.centred) f(0, roots[i]);
    if (X_.is_sparse()) return map_.for_each(X_.sparse()[i], visit);
    const DenseView row = X_.dense().middle_rows(i, 1);
    const double* const origin = design_.origin.data();
    for (Index j = 0; j < row.cols(); ++j) visit(j, row(0, j) - origin[j]);
  }

  PLUMBLINE_INLINE void add_row(Index i, double scale, Eigen::VectorXd& sum) const {
    for_each_entry(i, [scale, to = sum.data()](Index k, double a) { to[k] += scale * a; });
  }

  /// f(first, end) for runs of the `counted` rows, on the team.
  void for_each_run(FunctionRef<void(const Index*, const Index*)> f) const {
    run_.throw_if_interrupted();
    const Slabs slabs(counted.size(), 1024);
    parallel_for(slabs.count(), threads_, [&](Index slab, int /*worker*/) {
      f(counted.data() + slabs.begin(slab), counted.data() + slabs.end(slab));
    });
  }

  /// v <- v - A b.
  void subtract_product(const Eigen::VectorXd& b, Eigen::VectorXd& v) const {
    for_each_run([&](const Index* first, const Index* end) {
      for (const Index* i = first; i != end; ++i) v[*i] -= dot_row(*i, b);
    });
  }

  /// The sums of the rows of A for the groups from `first`. A window is the last one, moved on.
  void sum_groups(const RowGroups& groups, Index first, const double* scales,
                  const Strided<double>& out) const {
    Eigen::VectorXd sum(size());
    const auto add = [&](Index from, Index to, double sign) {
      for (Index r = from; r < to; ++r)
        add_row((*groups.rows)[r], sign * Affine{scales}.scale_at((*groups.rows)[r]), sum);
    };
    for (Index g = first; g < first + out.rows; ++g) {
      const bool slides = g > first && groups.lags > 0;
      if (slides) add(groups.begin(g - 1), groups.begin(g), -1);
      if (!slides) std::fill_n(sum.data(), sum.size(), 0.0);
      add(slides ? groups.end(g - 1) : groups.begin(g), groups.end(g), 1);
      for (Index k = 0; k < out.cols; ++k) out(g - first, k) = sum[k];
    }
  }

  const Analysis& run_;
  /// Sparse rows are wanted in any order, so CSC is copied.
  SparseLines compressed_rows_;
  MatrixView X_;
  const FactoredDesign& design_;
  /// The column of A for each of X, or -1.
  Indices place_;
  RowMap map_;  ///< Measures sparse rows from the design's origin.
  double row_entries_ = 0;
  int threads_ = 1;
  double rounding_ = 0;
};

}  // namespace plumbline::detail::analysis
