#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linear/quantile/restriction.hpp"

// A quantile fit is a sum of hinges, and a ridge:
//
//     minimise  sum_k max(low_k z_k, high_k z_k) + sum_j ridge_j b_j^2 / 2,   z = A b - origin.
//
// A row is a hinge with the slopes -tau w and (1 - tau) w. A lasso is a hinge on one coefficient,
// and so is a bound: flat on one side, and on the other steeper than any pull. The optimum is where
// there are slopes u between low and high, at the end that the sign of z says unless z = 0, with
//
//     A'u + ridge b = 0.

namespace plumbline::detail::linear::quantile {

/// A value for each hinge.
using Values = List<double>;

/// A weighted mean of rows. While all of them lie on one side of the fit, it has their loss.
struct MergedRow {
  Eigen::VectorXd z;
  double origin = 0;
  double weight = 0;
};

/// The hinges are some rows, the merged rows, the kinks of the penalties, and last a few with z = 0
/// that fill a register.
class Program {
 public:
  struct Kink {
    Index coefficient;
    double at;
    double unit;  ///< z = unit (b - at), which is in the units of a row's.
  };

  /// The `chosen` rows ascend, and have these `weights`.
  Program(const Restriction& of, const Indices& chosen, const Eigen::VectorXd& weights,
          const List<MergedRow>& merged = {})
      : restriction(of),
        rows(chosen.size() + merged.size()),
        ridge(tabulate(of.size(), [&](Index a) { return of.penalty(a).ridge; })),
        subset_(rows) {
    copy_rows(chosen, merged);
    for (Values* values : {&low, &high, &origin}) values->resize(rows);
    for (Index i = 0; i < rows; ++i) {
      const Index past = i - chosen.size();
      const double w = past < 0 ? weights[i] : merged[past].weight;
      low[i] = -of.tau() * w;
      high[i] = (1 - of.tau()) * w;
      origin[i] = past < 0 ? of.origin()[chosen[i]] : merged[past].origin;
    }
    for (Index a = 0; a < cols(); ++a) add_kinks(a);
    while (size() % Widest::lanes<double> != 0) add_hinge(low[0], high[0]);
  }

  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() = default;

  Index size() const { return low.size(); }
  Index cols() const { return restriction.size(); }
  double weight(Index i) const { return high[i] - low[i]; }
  const Executor& executor() const { return restriction.problem.executor; }

  /// Whether Newton's equations are better solved in the rows than in the columns.
  bool is_wide() const { return cols() > 2 * rows; }

  /// What the method needs in all, with equations of this order.
  double bytes(Index order) const {
    return copy_bytes_ + 16 * to_double(order) * to_double(order) +
           8 * vectors * to_double(rows + cols());
  }

  /// The rows of A that come from the data.
  const MatrixView& Z() const { return Z_; }
  Eigen::VectorXd rows_times(const Eigen::VectorXd& b) const {
    return detail::times(executor(), lines_, b.data());
  }
  Eigen::VectorXd rows_transposed_times(const double* u) const {
    return detail::transposed_times(executor(), lines_, u);
  }

  /// A b
  void times(const Eigen::VectorXd& b, Values& z) const {
    z.resize(size());
    std::copy_n(rows_times(b).data(), rows, z.data());
    std::fill(z.begin() + rows, z.end(), 0.0);
    for_each_kink([&](Index k, const Kink& kink) { z[k] = kink.unit * b[kink.coefficient]; });
  }

  /// A b - origin
  void residuals(const Eigen::VectorXd& b, Values& z) const {
    times(b, z);
    add_multiple(executor().isa, -1, origin.data(), z.data(), rows);
    for_each_kink(
        [&](Index k, const Kink& kink) { z[k] = kink.unit * (b[kink.coefficient] - kink.at); });
  }

  /// A'u
  Eigen::VectorXd transposed_times(const Values& u) const {
    Eigen::VectorXd sums = rows_transposed_times(u.data());
    for_each_kink([&](Index k, const Kink& kink) { sums[kink.coefficient] += kink.unit * u[k]; });
    return sums;
  }

  /// A'u + ridge b
  Eigen::VectorXd gradient(const Eigen::VectorXd& b, const Values& u) const {
    Eigen::VectorXd sums = transposed_times(u);
    for (Index a = 0; a < cols(); ++a) sums[a] += ridge[a] * b[a];
    return sums;
  }

  /// f(k, kink), where k is the number of its hinge.
  template <class F>
  void for_each_kink(const F& f) const {
    for (Index k = 0; k < kinks_.size(); ++k) f(rows + k, kinks_[k]);
  }

  const Restriction& restriction;
  Index rows;
  Eigen::VectorXd ridge;
  Values low;
  Values high;
  Values origin;  ///< Of the rows.

 private:
  /// The vectors that the method keeps for the hinges.
  static constexpr double vectors = 24;

  void add_hinge(double below, double above) {
    low.push_back(below);
    high.push_back(above);
  }

  void add_kinks(Index a) {
    const ColumnPenalty penalty = restriction.penalty(a);
    const double unit = restriction.unit(a);
    const auto add = [&](double at, double below, double above) {
      // No fit of numbers within 1e50 comes near a bound that is so far from rest.
      if (std::abs(at - rest_of(penalty)) > 1e100 / unit) return;
      kinks_.push_back({a, at, unit});
      add_hinge(below / unit, above / unit);
    };
    const double wall = 4 * strongest_pull(restriction.problem, restriction.numbers[a]);
    if (penalty.lasso > 0) add(0, -penalty.lasso, penalty.lasso);
    if (penalty.bounds.low > -unbounded) add(penalty.bounds.low, -wall, 0);
    if (penalty.bounds.high < unbounded) add(penalty.bounds.high, 0, wall);
  }

  /// f(i, a, z) for the entries of Z. Within a row or a column, they ascend.
  template <class F>
  void for_each_entry(const Indices& chosen, const List<MergedRow>& merged, const F& f) const {
    const Indices& places = restriction.places;
    const MatrixView& X = restriction.problem.X();
    const Index count = chosen.size();
    if (X.is_sparse() && restriction.columns.size() > 0) {
      RowReader reader(restriction.columns.view());
      for (Index i = 0; i < count; ++i) {
        reader.for_each(chosen[i], [&](Index p, double x) {
          if (places[p] >= 0) f(i, places[p], x);
        });
      }
    }
    for (Index p = 0; !X.is_sparse() && p < restriction.columns.size(); ++p) {
      const double* const column = restriction.dense_column(p);
      const Index a = places[p];
      for (Index i = 0; i < count; ++i) f(i, a, column[chosen[i]]);
    }
    for (Index i = 0; places.back() >= 0 && i < count; ++i) f(i, places.back(), 1);
    for (Index i = 0; i < merged.size(); ++i) {
      for (Index a = 0; a < cols(); ++a) f(count + i, a, merged[i].z[a]);
    }
  }

  /// Rows of a sparse X are spread out only if they then take less room than X does.
  void copy_rows(const Indices& chosen, const List<MergedRow>& merged) {
    const Problem& problem = restriction.problem;
    const double cells = to_double(rows) * to_double(cols());
    const double entries = to_double(restriction.columns.view().entries() + problem.rows());
    const double filled = entries * to_double(rows) / to_double(problem.rows());
    const bool is_dense =
        !problem.X().is_sparse() || (filled > 0.15 * cells && 8 * cells < 12 * entries);
    copy_bytes_ = is_dense ? 8 * cells : 12 * filled;
    check_memory(bytes(is_wide() ? rows : cols()), problem.memory_limit, "a quantile fit",
                 "raise the limit, or let a lasso leave fewer columns in the fit");
    if (is_dense) {
      dense_.setZero(rows, cols());
      for_each_entry(chosen, merged, [&](Index i, Index a, double z) { dense_(i, a) = z; });
      Z_ = DenseView(strided(dense_));
      subset_.add(Z_, all_indices(cols()));
      lines_ = subset_.view();
      return;
    }
    const bool by_columns = is_wide();
    sparse_.assign(by_columns ? cols() : rows, [&](const auto& put) {
      for_each_entry(chosen, merged, [&](Index i, Index a, double z) {
        put(by_columns ? a : i, by_columns ? i : a, z);
      });
    });
    Z_ =
        by_columns ? MatrixView(sparse_.view(rows)).transposed() : MatrixView(sparse_.view(cols()));
    lines_ = Z_;
  }

  List<Kink> kinks_;
  double copy_bytes_ = 0;
  DenseMatrix dense_;
  ColumnSubset subset_;
  SparseLines sparse_;
  MatrixView Z_;
  MatrixView lines_;  ///< Z again, as its products take it.
};

}  // namespace plumbline::detail::linear::quantile
