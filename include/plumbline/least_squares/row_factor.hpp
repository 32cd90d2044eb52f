#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>

#include "plumbline/least_squares/tall.hpp"

namespace plumbline::detail::least_squares {

/// The factor of X X' + ridge / w, which the engine finds when it is given the rows as its columns.
///
/// With a free intercept it serves only multipliers that sum to zero. For those, neither a shift of
/// the columns nor a column of constants changes anything: the first keeps offsets out of the
/// factor, and the second keeps it definite. All columns have one scale, since any other would
/// change which coefficients have the least norm.
class RowFactor {
 public:
  /// With `levels`, columns are shortened until none hides another from the rank rule.
  PLUMBLINE_COLD RowFactor(const LeastSquaresRun& run, const Observations& rows,
                           const LeastSquaresOptions& options, bool levels)
      : run_(&run),
        executor_(run.executor()),
        rows_(&rows),
        options_(&options),
        centred_(options.intercept == Intercept::free) {
    const Stopwatch clock;
    for (Index i = 0; i < rows.size(); ++i) {
      if (rows.weight(i) > 0) kept_.push_back(i);
    }
    weights_ = tabulate(kept_.size(), [&](Index i) { return rows.weight(kept_[i]); });
    roots_ = square_roots(weights_);
    const Eigen::VectorXd shift = measure(levels);

    const double ones = options.intercept == Intercept::penalized ? scale_[rows.features()] : 0;
    const double typical = safe_norm(lengths_) / std::sqrt(to_double(kept_.size()) * weight_);
    copy_rows(shift.data(), roots_.data(), !centred_ ? ones : typical > 0 ? typical : 1);
    const Reduction local;
    LeastSquaresOptions inner{ridge_, Intercept::none};
    const double own = bytes_of(Route::row_gram, Shape::of(rows)) -
                       direct_bytes(rows.features(), kept_.size(), plain_matrices);
    inner.memory_limit = options.memory_limit - static_cast<std::size_t>(own);
    factored_ = factor_rows(executor_, Observations(points_, {}, nullptr, local), inner, false);
    copy_rows(nullptr, nullptr, ones);
    factored_.seconds.gram = clock.seconds() - factored_.seconds.factor;
  }

  Index rank() const { return factored_.factor.rank; }

  /// Whether the rows are clearly independent. If not, the cause may be the units of the columns,
  /// which the system of the columns would see through.
  bool is_clear() const {
    return rank() == kept_.size() && (ridge_ > 0 || factored_.factor.smallest > 1e-6);
  }

  /// Whether rows were cut while some column is too short to have had a say.
  bool may_hide_columns() const {
    return rank() < kept_.size() && shortest_ < 1e-10 * largest_magnitude(lengths_);
  }

 protected:
  double length_of_row(Index i) const {
    return factored_.factor.columns.norm[i] / factored_.sums.frame.scale[i];
  }

  /// Of the independent rows, from below.
  double least_singular_value() const {
    const Factor& factor = factored_.factor;
    double shortest = 1e150;
    for (Index k = 0; k < rank(); ++k)
      shortest = std::min(shortest, length_of_row(factor.order[k]));
    return factor.smallest * shortest;
  }

  /// The error of a product of the raw X with a unit vector, in double-double.
  double rounding() const {
    return 4 * epsilon * epsilon * (safe_norm(lengths_) + std::sqrt(weight_) * safe_norm(mean_));
  }

  PLUMBLINE_COLD LeastSquaresReport describe() const {
    const Factor& factor = factored_.factor;
    LeastSquaresReport report;
    report.rows = rows_->counted();
    report.rank = report.features = rows_->features();
    report.condition = factor.largest / factor.smallest;
    report.seconds = factored_.seconds;
    report.gram_passes = factored_.sums.passes + factor.passes;
    if (options_->method == Method::pseudo_inverse) report.method = Method::pseudo_inverse;
    if (ridge_ == 0 || rank() < report.rows) {
      report.rank = rank() - (options_->intercept == Intercept::none ? 0 : 1);
      return report;
    }
    // The centred columns have the largest singular value of the rows, and the ridge for least.
    const double spread =
        factor.largest *
        largest_magnitude(tabulate(report.rows, [&](Index i) { return length_of_row(i); }));
    const double unit = 1 / scale_[report.features];
    const RawColumns raw{tabulate(mean_.size(), [&](Index) { return unit; }),
                         tabulate(mean_.size(), [&](Index j) { return mean_[j] * unit; }),
                         centred_ ? std::sqrt(weight_) : 0};
    report.gram_condition = estimate_gram_condition(raw, spread, std::sqrt(ridge_));
    return report;
  }

  const LeastSquaresRun* run_;
  Executor executor_;
  const Observations* rows_;
  const LeastSquaresOptions* options_;
  bool centred_;
  Indices kept_;
  Eigen::VectorXd weights_;
  Eigen::VectorXd roots_;
  double weight_ = 0;
  /// Powers of two for [X, 1, Y]. What follows is in that scale.
  Eigen::VectorXd scale_;
  double ridge_ = 0;
  Eigen::VectorXd mean_;
  Eigen::VectorXd lengths_;  ///< Centred, with a free intercept.
  double shortest_ = 0;      ///< Of those that are more than rounding.
  DenseMatrix dense_;
  SparseLines sparse_;
  MatrixView points_;
  TimedSystem factored_;

 private:
  /// Sets the scales of [X, 1, Y], and the mean and length of each column. Returns their shifts.
  PLUMBLINE_COLD Eigen::VectorXd measure(bool levels) {
    const Index n = rows_->features();
    const ColumnMoments moments = column_moments({rows_->X(), rows_->weights()}, executor_.threads);
    const ColumnMoments of_Y = column_moments({rows_->Y(), rows_->weights()});
    if (!all_finite(moments.mean) || !all_finite(of_Y.mean)) rows_->check_values();
    weight_ = moments.weight;

    const auto deviation = [&](Index j) {
      return centred_ ? moments.deviation[j] : std::hypot(moments.deviation[j], moments.mean[j]);
    };
    double least = 1e308;
    for (Index j = 0; j < n; ++j) {
      if (deviation(j) > epsilon * std::abs(moments.mean[j])) least = std::min(least, deviation(j));
    }
    const auto cut = [&](Index j) {
      return levels && deviation(j) / least > 1e8 ? scale_for(deviation(j) / least / 1e8) : 1;
    };
    const bool has_ones = options_->intercept == Intercept::penalized;
    const double largest =
        largest_magnitude(tabulate(n, [&](Index j) { return moments.largest[j] * cut(j); }));
    const double common =
        scale_for(std::max(largest, has_ones ? 1.0 : 0.0), options_->ridge * rows_->weight_scale());
    ridge_ = pinned(options_->ridge * common) * common * rows_->weight_scale();
    scale_ = tabulate(rows_->width(), [&](Index j) {
      return j < n ? common * cut(j) : j == n ? common : scale_for(of_Y.largest[j - n - 1]);
    });
    const double root = std::sqrt(weight_);
    shortest_ = least * common * root;
    lengths_ = tabulate(n + 1, [&](Index j) {
      return (j < n ? deviation(j) : has_ones ? 1 : 0) * scale_[j] * root;
    });
    mean_ = tabulate(n, [&](Index j) { return centred_ ? moments.mean[j] * scale_[j] : 0; });
    const bool stays_sparse = rows_->X().is_sparse();
    return tabulate(
        n, [&](Index j) { return stays_sparse && moments.large_mean(j) == 0 ? 0 : mean_[j]; });
  }

  /// The rows that count become the columns of `points_`: scaled, shifted, with `last` appended,
  /// and then multiplied by their roots. Null stands for no shifts and no roots.
  void copy_rows(const double* shift, const double* roots, double last) {
    const MatrixView& X = rows_->X();
    const Index n = X.cols();
    const Affine map{scale_.data(), shift};
    const auto root = [&](Index i) { return Affine{roots}.scale_at(i); };
    if (!X.is_sparse()) {
      const DenseView from = X.dense();
      const bool by_columns = X.is_by_columns();  // The copy keeps that order.
      const Index m = kept_.size();
      dense_.resize(by_columns ? m : n + 1, by_columns ? n + 1 : m);
      const int threads = threads_for(4 * to_double(dense_.size()), executor_.threads);
      parallel_for_runs(dense_.cols(), 8, threads, [&](Index line) {
        double* const to = &dense_(0, line);
        for (Index k = 0; k < dense_.rows(); ++k) {
          const Index i = by_columns ? k : line;
          const Index j = by_columns ? line : k;
          to[k] =
              root(i) * pinned(j < n ? from(kept_[i], j) * map.scale[j] - map.shift_at(j) : last);
        }
      });
      points_ = DenseView(by_columns ? strided(dense_).transposed() : strided(dense_));
      return;
    }
    sparse_ = {};
    const RowMap mapped(map, n);
    RowReader reader(X);
    for (Index i = 0; i < kept_.size(); ++i) {
      mapped.for_each(reader(kept_[i]), [&](Index j, double z) { sparse_.add(j, root(i) * z); });
      sparse_.add(n, root(i) * last);
      sparse_.end_line();
    }
    points_ = MatrixView(sparse_.view(n + 1)).transposed();
  }
};

}  // namespace plumbline::detail::least_squares
