#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plumbline/absorb/projection.hpp"
#include "plumbline/data/gram.hpp"

namespace plumbline::detail::absorb {

/// The regressors and, last, a target, each as what is left of it and the effects that were taken
/// out. A column is held in the order of the layout, times a power of two that brings it near 1.
class Within {
 public:
  /// The regressors are X and then the `instruments`. Their floors are set under these `weights`.
  Within(const Executor& executor, const Layout& layout, const MatrixView& X, bool from_float,
         const DenseMatrix& instruments, const Eigen::VectorXd& weights)
      : executor_(executor),
        layout_(layout),
        values_(
            analysis::diagonal_matrix(executor, X.rows(), X.cols() + instruments.cols() + 1, 0)),
        effects_(DenseMatrix::Zero(layout.levels, values_.cols())),
        units_(values_.cols()),
        roundings_(values_.cols()) {
    if (X.is_sparse()) X.for_each_entry([&](Index i, Index j, double x) { values_(i, j) = x; });
    for_each_column(regressors(), [&](Index j) {
      const bool is_given = j < X.cols();
      const Eigen::VectorXd spread = is_given && X.is_sparse() ? values_.col(j) : Eigen::VectorXd();
      const DenseView column = spread.size() > 0 ? DenseView(strided(spread))
                               : is_given
                                   ? X.dense().block(0, j, X.rows(), 1)
                                   : strided(instruments).block(0, j - X.cols(), X.rows(), 1);
      for (Index r = 0; r < layout.size(); ++r) values_(r, j) = column(layout.rows[r], 0);
      rescale(j, weights, is_given && from_float ? 0x1p-23 : precision);
    });
  }

  Index regressors() const { return effects_.cols() - 1; }
  Index target() const { return regressors(); }

  void set_target(const Eigen::VectorXd& values, const Eigen::VectorXd& weights) {
    values_.col(target()).head(layout_.size()) = values;
    effects_.col(target()).setZero();
    rescale(target(), weights, precision);
  }

  /// Under the projection's weights, from wherever the columns stand. Returns the largest error.
  /// `others` share the threads.
  double demean(Projection& projection, double tolerance, const List<Column>& others = {}) {
    const double root = std::sqrt(projection.system().block_weights.sum());
    List<Column> columns;
    for (Index j = 0; j <= target(); ++j)
      columns.push_back({&values_(0, j), &effects_(0, j), root * roundings_[j]});
    columns.insert(columns.end(), others.begin(), others.end());
    const double error = projection.demean(columns, tolerance);
    return regressors() > 1 ? std::max(error, restore_dependencies(projection, columns, tolerance))
                            : error;
  }

  /// So many columns as they are held, each `unit` times too large.
  Strided<const double> columns(Index first, Index count) const {
    return strided(values_).block(0, first, layout_.size(), count);
  }
  double unit(Index j) const { return units_[j]; }

  /// Those of the first `count` columns that nothing is left of.
  std::vector<Index> vanished(Index count) const {
    std::vector<Index> found;
    for (Index j = 0; j < count; ++j) {
      const double* const column = &values_(0, j);
      if (std::all_of(column, column + layout_.size(), is_zero)) found.push_back(j);
    }
    return found;
  }

  /// The effects of the target less those of X slopes, in the caller's units.
  Eigen::VectorXd effects(const Eigen::VectorXd& slopes) const {
    Eigen::VectorXd sum = effects_.col(target()) / units_[target()];
    for (Index j = 0; j < slopes.size(); ++j) sum -= slopes[j] / units_[j] * effects_.col(j);
    return sum;
  }

  /// Gives up the columns, in the caller's units and order. Rows that do not count are 0.
  DenseMatrix release() {
    const auto restore = [&](Index j) {
      const Eigen::VectorXd held = values_.col(j).head(layout_.size());
      if (layout_.size() < values_.rows()) values_.col(j).setZero();
      for (Index r = 0; r < held.size(); ++r) values_(layout_.rows[r], j) = held[r] / units_[j];
    };
    for_each_column(values_.cols(), restore);
    return std::move(values_);
  }

 private:
  /// Of a double that has been through a file with 15 digits.
  static constexpr double precision = 64 * epsilon;

  void for_each_column(Index count, FunctionRef<void(Index)> f) const {
    parallel_for_runs(count, 1, threads_for(4 * to_double(values_.size()), executor_.threads), f);
  }

  void rescale(Index j, const Eigen::VectorXd& weights, double relative_rounding) {
    double* const column = &values_(0, j);
    const double unit = units_[j] = scale_for(largest_magnitude(column, weights.size()));
    double squares = 0;
    for (Index r = 0; r < weights.size(); ++r) {
      column[r] *= unit;
      squares += weights[r] * column[r] * column[r];
    }
    roundings_[j] = relative_rounding * std::sqrt(squares / weights.sum());
  }

  /// The effects may absorb a combination of columns, as they do age less tenure. Each column has
  /// its own error of demeaning, which would hide that. So a column that the others nearly explain
  /// is rebuilt from them and from its remainder, which is demeaned as a column of its own.
  double restore_dependencies(Projection& projection, const List<Column>& held, double tolerance) {
    const Index n = regressors();
    const Eigen::VectorXd roots = square_roots(projection.system().weights);
    Augmented Z{DenseView(columns(0, n))};
    Z.roots = roots.data();
    DenseMatrix G = DenseMatrix::Zero(n + 1, n + 1);
    add_gram_by_tiles<double>(executor_, Z, strided(G));
    const Eigen::VectorXd norms = tabulate(n, [&](Index j) { return std::sqrt(G(j, j)); });
    for (Index j = 0; j < n; ++j) {
      for (Index i = j; i < n; ++i) G(i, j) = G(i, j) != 0 ? G(i, j) / norms[i] / norms[j] : 0;
    }
    const Strided<double> L = strided(G).block(0, 0, n, n);
    cholesky(executor_, L, 1e-7);
    double error = 0;
    for (Index j = 0; j < n; ++j) {
      if (norms[j] > 0 && L(j, j) == huge_pivot)
        error = std::max(error, rebuild(projection, held, j, L, norms, tolerance));
    }
    return error;
  }

  /// L is the factor of the columns over their `norms`, with such as column j set aside.
  double rebuild(Projection& projection, const List<Column>& held, Index j,
                 const Strided<const double>& L, const Eigen::VectorXd& norms, double tolerance) {
    const Isa isa = executor_.isa;
    const Index rows = layout_.size();
    const Eigen::VectorXd& weights = projection.system().weights;
    const auto is_kept = [&](Index k) { return L(k, k) != huge_pivot; };
    Column rest = held[j];
    const Eigen::Map<const Eigen::VectorXd> remainder(rest.values, rows);
    Eigen::VectorXd multipliers = Eigen::VectorXd::Zero(L.rows);
    const auto regress = [&] {
      const Eigen::VectorXd weighted = weights.cwiseProduct(remainder);
      Eigen::VectorXd step = tabulate(L.rows, [&](Index k) {
        return is_kept(k) ? dot(isa, held[k].values, weighted.data(), rows) / norms[k] : 0;
      });
      cholesky_solve(isa, L, step.data());
      for (Index k = 0; k < L.rows; ++k) {
        if (!is_kept(k)) continue;
        multipliers[k] += step[k] / norms[k];
        add_multiple(isa, -step[k] / norms[k], held[k].values, rest.values, rows);
      }
    };
    regress();
    regress();
    for (Index k = 0; k < L.rows; ++k) rest.floor += std::abs(multipliers[k]) * held[k].floor;
    const double error = projection.demean(List<Column>(1, rest), tolerance);
    regress();
    const bool is_dependent = std::sqrt(weights.dot(remainder.cwiseAbs2())) <= rest.floor;
    if (is_dependent) std::fill_n(rest.values, rows, 0.0);
    for (Index k = 0; k < L.rows; ++k) {
      if (std::abs(multipliers[k]) * norms[k] > (is_dependent ? rest.floor : 0))
        add_multiple(isa, multipliers[k], held[k].values, rest.values, rows);
    }
    return is_dependent ? 0 : error;
  }

  Executor executor_;
  const Layout& layout_;
  DenseMatrix values_;
  DenseMatrix effects_;
  Eigen::VectorXd units_;
  /// The root mean square of each column's rounding.
  Eigen::VectorXd roundings_;
};

}  // namespace plumbline::detail::absorb
