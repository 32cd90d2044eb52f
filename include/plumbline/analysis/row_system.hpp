#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plumbline/analysis/factor_design.hpp"
#include "plumbline/analysis/reports.hpp"
#include "plumbline/linalg/factor/raised_bidiagonal.hpp"
#include "plumbline/linalg/factor/singular_values.hpp"

namespace plumbline::detail::analysis {

/// Ridge regression on more columns than rows. With Z the centred, weighted design, and weights
/// that sum to 1,
///
///     b = Z'a,    (Z Z' + ridge I) a = y,    Z Z' = U B B' U'.
///
/// The engine factors Z Z', as the Gram matrix of Z', and that factor is reduced to the bidiagonal
/// B. Then each ridge costs rows^2, and a product with Z. Nothing has the size of a dense X.
class RowSystem {
 public:
  /// Both `run` and `rows` must outlive this.
  RowSystem(const Analysis& run, const Observations& rows, bool standardize)
      : run_(&run), columns_(run, rows), mean_(design().centred ? mean_of_y(rows) : 0) {
    const Index n = rows.features();
    const Eigen::VectorXd& roots = columns_.roots;
    y_ = tabulate(roots.size(), [&](Index i) {
      return roots[i] * pinned(rows.Y()(columns_.counted[i], 0) - mean_);
    });
    const Eigen::VectorXd lengths = tabulate(n, [&](Index j) {
      return columns_.magnitudes[j] == 0 ? 0 : standardize ? 1 : design().deviations[j];
    });
    if (lengths.maxCoeff() > 0) unit_ = lengths.maxCoeff();
    lengths_ = lengths / unit_;
    divisors_ = standardize ? design().deviations : Eigen::VectorXd::Ones(n);
    // A constant column of typical length stands for the intercept, and keeps Z Z' definite.
    const double typical = std::max(1.0, safe_norm(lengths_)) / std::sqrt(to_double(y_.size()));
    points_ = columns_.points(divisors_ * unit_, design().centred ? typical : 0);
    reduce(factor_of_rows());

    for (Index j = 0; j < n && extremes.size() > 0; ++j) {
      const double rounding = rank_tolerance(n) * (columns_.magnitudes[j] / divisors_[j]);
      const bool is_short = lengths[j] > 0 && lengths[j] < unit_ / largest_condition;
      if (rounding >= extremes[1] || (is_short && null_squares_.maxCoeff() > 0))
        has_doubtful_rank_ = true;
    }
  }

  /// What one holds at most, with so many ridges.
  static double doubles(const Observations& rows, Index ridges) {
    const Index m = rows.counted();
    return WideColumns::doubles(rows.X()) + to_double(2 * ridges * (rows.features() + 3 * m)) +
           least_squares::direct_bytes(rows.features(), m + 1, 6) / 8;
  }

  const FactoredDesign& design() const { return columns_.design; }

  /// Whether this system keeps the digits at such a ridge. Unlike that of the columns, it cannot
  /// see through their units.
  bool resolves(double ridge) const {
    return !has_doubtful_rank_ && scale(ridge).condition <= largest_condition;
  }

  /// Each `loo_error` is the root of the mean square. Empty if the slopes turn out to lose digits.
  /// Each gets `loo_residuals` for so many rows: all of X, or none.
  std::vector<RidgeStep> solve(const std::vector<double>& ridges, Index kept_rows) const {
    const Executor& executor = run_->executor;
    const auto count = static_cast<Index>(ridges.size());
    List<Scale> scales;
    for (const double ridge : ridges) scales.push_back(scale(ridge));
    const int threads = threads_for(4 * to_double(U_.size() * count), executor.threads);
    const auto for_each_ridge = [&](FunctionRef<void(Index, const RaisedBidiagonal&)> f) {
      parallel_for_runs(count, 1, threads, [&](Index k) {
        if (!run_->control.interrupted()) f(k, {chain_ * scales[k].gain, scales[k].level});
      });
      run_->throw_if_interrupted();
    };

    DenseMatrix A(y_.size(), count);
    DenseMatrix errors(y_.size(), count);
    Eigen::VectorXd traces(count);
    for_each_ridge([&](Index k, const RaisedBidiagonal& system) {
      A.col(k) = multipliers(system, y_);
      errors.col(k) = leave_one_out(scales[k], A.col(k), system.inverse_diagonal(executor.isa, U_));
      traces[k] = system.trace();
    });
    DenseMatrix slopes = DenseMatrix::Zero(points_.rows(), count);
    add_times(executor, points_, A, slopes);

    // Z'a cancels, which costs the predictions the square of the condition. One step mends that.
    const auto cancels = [](const Scale& each) { return each.condition > 30; };
    if (std::any_of(scales.begin(), scales.end(), cancels)) {
      const Index least = std::min_element(ridges.begin(), ridges.end()) - ridges.begin();
      const double size = safe_norm(A.col(least));
      DenseMatrix fitted = DenseMatrix::Zero(A.rows(), count);
      add_times(executor, points_.transposed(), slopes, fitted);
      for_each_ridge([&](Index k, const RaisedBidiagonal& system) {
        const Scale& each = scales[k];
        A.col(k) = multipliers(system, tabulate(A.rows(), [&](Index i) {
                                 return y_[i] - each.gain * (each.gain * fitted(i, k)) -
                                        each.level * A(i, k);
                               }));
      });
      add_times(executor, points_, A, slopes);
      // The columns' system does better only by the dependencies that it finds.
      const bool is_deficient = null_squares_.maxCoeff() > 0;
      if (is_deficient && keeps_rounding(scales[least], size, slopes.col(least))) return {};
    }

    std::vector<RidgeStep> steps;
    for (const double ridge : ridges) {
      const auto k = static_cast<Index>(steps.size());
      Eigen::VectorXd b = slopes.col(k).head(divisors_.size()) * scales[k].gain;
      b.array() /= scales[k].least * divisors_.array();
      const double intercept = mean_ - b.dot(design().means);
      steps.push_back({ridge, LinearModel(std::move(b), intercept), safe_norm(errors.col(k)), 1,
                       traces[k], Eigen::VectorXd::Zero(kept_rows)});
      for (Index i = 0; i < errors.rows() && kept_rows > 0; ++i) {
        steps.back().loo_residuals[columns_.counted[i]] = errors(i, k) / columns_.roots[i];
      }
    }
    return steps;
  }

  /// The largest singular value of Z, and the least that is not 0. Empty if Z is 0.
  Eigen::VectorXd extremes;

 private:
  static constexpr double largest_condition = 1e5;

  /// The system at one ridge is divided by its least eigenvalue, so that nothing overflows. It
  /// becomes gain^2 B B' + level I.
  struct Scale {
    double least = 1;  ///< The root of that eigenvalue.
    double gain = 1;
    double level = 0;
    double condition = 1;  ///< The root of the system's.
  };

  Scale scale(double ridge) const {
    if (extremes.size() == 0) return {};
    const double root = std::sqrt(ridge) / std::sqrt(design().weight);
    const double least = std::hypot(extremes[1], root);
    return {least, unit_ / least, std::pow(root / least, 2), std::hypot(extremes[0], root) / least};
  }

  Eigen::VectorXd multipliers(const RaisedBidiagonal& system, const Eigen::VectorXd& r) const {
    return combine_columns(design().isa, U_, system.solve(dot_columns(design().isa, U_, r)));
  }

  /// Whether refined slopes are still off by much more than epsilon times the condition, on columns
  /// of unit length. Z'a rounds each by its column's length times the `size` of a, and refinement
  /// misses the part that Z maps to 0. That is large where long columns depend on each other,
  /// beside short ones. A step on generic errors of those sizes shows how much it is.
  bool keeps_rounding(const Scale& scale, double size, const Eigen::VectorXd& slopes) const {
    const auto scaled_norm = [&](const double* b) {
      return safe_norm(tabulate(lengths_.size(), [&](Index j) { return lengths_[j] * b[j]; }));
    };
    const double allowed =
        10 * scale.condition * std::sqrt(to_double(y_.size())) * scaled_norm(slopes.data());
    if (size * scaled_norm(lengths_.data()) <= allowed) return false;

    Eigen::VectorXd generic(lengths_.size());
    fill_generic(generic);
    DenseMatrix errors = DenseMatrix::Zero(points_.rows(), 1);
    for (Index j = 0; j < generic.size(); ++j) errors(j, 0) = generic[j] * lengths_[j];
    DenseMatrix a = DenseMatrix::Zero(y_.size(), 1);
    add_times(run_->executor, points_.transposed(), errors, a);
    a.col(0) = multipliers({chain_ * scale.gain, scale.level}, -scale.gain * scale.gain * a.col(0));
    add_times(run_->executor, points_, a, errors);
    return size * scaled_norm(errors.data()) > allowed;
  }

  /// An F of full column rank with F F' = Z Z', but for a part along the roots.
  DenseMatrix factor_of_rows() {
    const Reduction local;
    LeastSquaresOptions options = run_->fitting;
    options.intercept = Intercept::none;
    const least_squares::TimedSystem system =
        sound_factor(*run_, {points_, {}, nullptr, local}, options);
    const Factor& factor = system.factor;
    const auto length = [&](Index k) {
      return factor.columns.norm[factor.order[k]] / system.sums.frame.scale[factor.order[k]];
    };
    const Eigen::VectorXd lengths = tabulate(factor.L.rows(), length);
    rounding_ = rank_tolerance(y_.size()) + factor.row_error;
    DenseMatrix F = DenseMatrix::Zero(y_.size(), factor.rank);
    for (Index c = 0; c < F.cols(); ++c) {
      for (Index k = c; k < lengths.size(); ++k)
        F(factor.order[k], c) = lengths[k] * factor.L(k, c);
    }
    if (!design().centred) return F;

    // F w = roots. The reflector of w gathers that direction in the first column, which goes.
    Eigen::VectorXd w =
        tabulate(F.cols(), [&](Index k) { return columns_.roots[factor.order[k]] / lengths[k]; });
    apply_lower(design().isa, Apply::inverse, factor.independent(), w.data());
    const double tau = make_reflector(w.data(), w.size()).tau;
    reflect_rows(design().isa, w.data(), tau, strided(F));
    return F.rightCols(F.cols() - 1);
  }

  /// Finds U and B, and what lies outside of U: where least squares leaves a residual.
  void reduce(DenseMatrix F) {
    const Isa isa = design().isa;
    const Index m = F.rows();
    const Index rank = F.cols();
    const Index first = design().centred ? 1 : 0;
    run_->begin(AnalysisStage::spectrum);
    // The reflector of the roots gathers their direction in the first row, which goes as well.
    Eigen::VectorXd v = columns_.roots;
    const double tau = design().centred ? make_reflector(v.data(), m).tau : 0;
    U_.setZero(m, m - first);
    for (Index k = 0; k < U_.cols(); ++k) U_(first + k, k) = 1;
    reflect_columns(isa, v.data(), tau, strided(U_));
    reflect_columns(isa, v.data(), tau, strided(F));
    if (rank > 0) {
      chain_ =
          bidiagonalize(run_->interruptible(), strided(F).block(first, 0, m - first, rank), &U_);
      run_->throw_if_interrupted();
      extremes = tabulate(2, [&](Index k) {
        return unit_ * bidiagonal_values(chain_, 1, run_->executor, k * (rank - 1))[0];
      });
    }
    const DenseMatrix outside = U_.rightCols(U_.cols() - rank);
    null_squares_ = row_squares(outside);
    residuals_ = combine_columns(isa, outside, dot_columns(isa, outside, y_));
    U_.conservativeResize(m, rank);
  }

  /// As for the columns' system, r_i / (1 - h_i) has the values of least squares plus `level` times
  /// these.
  Eigen::VectorXd leave_one_out(const Scale& scale, const Eigen::VectorXd& r,
                                const Eigen::VectorXd& rest) const {
    const double noise = std::pow(rounding_ * scale.condition, 2);
    return tabulate(r.size(), [&](Index i) {
      if (null_squares_[i] <= noise) return r[i] / rest[i];
      return (residuals_[i] + scale.level * r[i]) / (null_squares_[i] + scale.level * rest[i]);
    });
  }

  const Analysis* run_;
  WideColumns columns_;
  double mean_;
  Eigen::VectorXd y_;
  /// Column j of Z is that of X over divisors_[j]. `points_` is Z' / unit_, as is B.
  Eigen::VectorXd divisors_;
  double unit_ = 1;
  MatrixView points_;
  Eigen::VectorXd lengths_;  ///< Of the points; 0 for a constant column.
  DenseMatrix U_;
  Eigen::VectorXd chain_;
  /// 1 - h and the residual of each row, under least squares.
  Eigen::VectorXd null_squares_;
  Eigen::VectorXd residuals_;
  double rounding_ = 0;
  /// Whether the rounding of some column may pass for a direction, or a short column for rounding.
  bool has_doubtful_rank_ = false;
};

}  // namespace plumbline::detail::analysis
