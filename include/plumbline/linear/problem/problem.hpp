#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/data/names.hpp"
#include "plumbline/data/order.hpp"
#include "plumbline/linalg/norms.hpp"
#include "plumbline/linear/problem/penalty.hpp"
#include "plumbline/linear/problem/plan.hpp"
#include "plumbline/linear/problem/targets.hpp"

// The one problem of every linear fit. With Z = [X, 1], and a column of B for each output:
//
//     minimise  P(B) = sum_i w_i loss_i(z_i B) + sum_jk h_j(B_jk).
//
// The ones are column n, with a penalty like any other: none if the intercept is free, and bounds
// of 0 if there is no intercept. Standardising is a factor on each penalty.
//
// B is kept in a vector, with B_jk at j * outputs + k, in the coordinates of `Predictors`. A value
// for each row and output is kept with that of row i and output k at k * rows + i.

namespace plumbline::detail::linear {

/// What a caller hands over. X must outlive the problem.
struct Rows {
  MatrixView X;
  Eigen::VectorXd y;
  Eigen::VectorXd weights;
  Index outputs = 1;  ///< If more, the loss is multinomial and y numbers the classes from 0.
  std::vector<std::string> names{};  ///< X's own, if it has any.
};

/// Checked, and immutable. Rows may lie on several ranks; sums over them go through `reduction`.
class Problem {
 public:
  /// Of the penalties in `options`, it matters only whether there is a lasso: each solve has its
  /// own. `reduction` must outlive this.
  Problem(Rows rows, const LinearOptions& options, const Reduction& reduction)
      : executor{default_isa(), options.threads},
        memory_limit(options.memory_limit),
        names(options.names.empty() ? std::move(rows.names)
                                    : column_names(options.names, rows.X.cols())),
        reduction_(&reduction) {
    const std::optional<Indices> counted = check(rows, options);
    const ColumnMoments moments =
        column_moments({rows.X, rows.weights.data()}, options.threads, reduction);
    if (!all_finite(moments.mean)) check_finite(rows.X, "X", rows.weights.data());
    const bool may_shift = options.intercept == Intercept::free;
    predictors_.emplace(moments, may_shift);
    set_penalties(options, moments);
    storage_ = plan(rows, options, moments);
    predictors_->load(rows.X, counted ? &*counted : nullptr, storage_, memory_limit,
                      options.threads);

    const auto kept = [&](Eigen::VectorXd values) {
      return counted && values.size() > 0 ? picked(values, *counted) : std::move(values);
    };
    targets_.emplace(options.loss, rows.outputs, kept(std::move(rows.y)), kept(options.offset),
                     kept(std::move(rows.weights)), may_shift, reduction);
  }

  const Predictors& predictors() const { return *predictors_; }
  const MatrixView& X() const { return predictors_->view(); }
  const Targets& targets() const { return *targets_; }
  const Reduction& reduction() const { return *reduction_; }
  const Shape& shape() const { return shape_; }

  Index rows() const { return targets_->rows(); }  ///< Those of this rank that count.
  Index features() const { return shape_.cols; }
  Index outputs() const { return shape_.outputs; }
  Index coefficients() const { return (features() + 1) * outputs(); }

  /// Whether the steps should look only at a working set of columns.
  bool screens() const { return screens_; }
  /// Whether X is sure to be stored by columns, on every rank.
  bool has_columns() const { return storage_ < Storage::dense_rows; }

  ColumnPenalty penalty(Index j, const Strength& strength) const {
    const ColumnPenalty& unit = penalties_[j];
    return {std::min(unit.ridge * strength.ridge, huge),
            std::min(unit.lasso * strength.lasso, huge), unit.bounds};
  }

  bool has_free_intercept() const {
    return penalties_.back().is_zero() && !penalties_.back().has_kinks();
  }

  /// The coefficients in the caller's units, with the intercepts last.
  Eigen::VectorXd to_model(Eigen::VectorXd b) const { return convert(std::move(b), 1); }
  Eigen::VectorXd from_model(const Eigen::VectorXd& b) const { return convert(b, -1); }

  /// Moves each intercept to the nearest that a model can hold, so that what is certified is what
  /// is returned.
  void round_intercepts(Eigen::VectorXd& b) const {
    move_intercepts(b, 1);
    move_intercepts(b, -1);
  }

  /// Is never interrupted, so every product is whole.
  Executor executor;
  std::size_t memory_limit;
  std::vector<std::string> names;  ///< Of the columns, or none.

 private:
  static constexpr double huge = 1e290;

  /// Returns the rows of positive weight, unless all are.
  std::optional<Indices> check(const Rows& rows, const LinearOptions& options) {
    const Index m = rows.X.rows();
    if (!reduction_->is_distributed() || m > 0) check_not_empty(rows.X, "X");
    check_rows(rows.y.size(), "y", m);
    check_options(options, m, rows.X.cols());
    const Index positive = check_each_weight(rows.weights, m);
    double total = to_double(positive);
    double heaviest = largest_magnitude(rows.weights);
    reduction_->sum(&total, 1);
    reduction_->maximum(&heaviest, 1);
    if (total == 0) reject_weightless();
    shape_ = {static_cast<Index>(total), rows.X.cols(), 0, rows.outputs, rows.X.is_sparse()};
    check_magnitude(heaviest, "weights");
    if (rows.outputs == 1) check_targets(options.loss, rows.y, rows.weights);
    check_finite(DenseView(strided(options.offset)), "offset", rows.weights.data());
    if (positive == m) return {};
    Indices counted;
    for (Index i = 0; i < m; ++i) {
      if (rows.weights[i] > 0) counted.push_back(i);
    }
    return counted;
  }

  void set_penalties(const LinearOptions& options, const ColumnMoments& moments) {
    for (Index j = 0; j < features(); ++j) {
      const double scale = predictors_->frame.scale[j];
      const auto bound = [&](const Eigen::VectorXd& given, double none) {
        const bool is_set = given.size() > 0 && is_finite(given[j]) && is_finite(given[j] / scale);
        return is_set ? given[j] / scale : none;
      };
      const double factor = options.penalty_factors.size() > 0 ? options.penalty_factors[j] : 1;
      const double deviation = moments.deviation[j];
      const double unit = scale * (options.standardize && deviation > 0 ? deviation : 1);
      penalties_.push_back({std::min(factor * unit * unit, huge),
                            std::min(factor * unit, huge),
                            {bound(options.lower, -unbounded), bound(options.upper, unbounded)}});
    }
    penalties_.emplace_back();
    if (options.intercept == Intercept::penalized) penalties_.back() = {1, 1};
    if (options.intercept == Intercept::none) penalties_.back().bounds = {0, 0};
  }

  Storage plan(const Rows& rows, const LinearOptions& options, const ColumnMoments& moments) {
    shape_.entries = static_cast<Index>(moments.filled.sum() * to_double(shape_.rows));
    shape_.is_sparse = favours_sparse(shape_);
    if (!shape_.is_sparse) shape_.entries = shape_.rows * shape_.cols;
    const bool has_kinks = options.lasso > 0 || options.lower.size() + options.upper.size() > 0;
    const bool is_quadratic = options.loss.kind() == Loss::Kind::squared && rows.outputs == 1;
    const bool is_stored = favours_gram(shape_, memory_limit);
    screens_ = has_kinks && (!is_stored || favours_working_set(shape_, is_quadratic));
    const bool needs_columns = screens_ || !is_stored;
    if (shape_.is_sparse) return needs_columns ? Storage::sparse_columns : Storage::sparse_lines;
    const bool has_rows = !rows.X.is_sparse() && ColumnSubset::suits(rows.X.transposed()) &&
                          predictors_->keeps_values() && shape_.rows == rows.X.rows() &&
                          !reduction_->is_distributed();
    const bool may_use_rows = !needs_columns && options.loss.kind() != Loss::Kind::quantile;
    return has_rows && may_use_rows && favours_rows(shape_) ? Storage::dense_rows
                                                            : Storage::dense_columns;
  }

  /// To the caller's origin if `way` is 1, and back if it is -1.
  void move_intercepts(Eigen::VectorXd& b, double way) const {
    const Index K = outputs();
    for (Index k = 0; k < K; ++k) {
      DoubleDouble sum = exact_sum(b[features() * K + k], way * targets_->shift);
      for (const Index j : predictors_->shifted) {
        sum = sum + exact_product(-way * predictors_->frame.shift[j], b[j * K + k]);
      }
      b[features() * K + k] = to_double(sum);
    }
  }

  Eigen::VectorXd convert(Eigen::VectorXd b, double way) const {
    if (way > 0) move_intercepts(b, way);
    for (const Index j : predictors_->scaled) {
      const double scale = predictors_->frame.scale[j];
      for (Index k = 0; k < outputs(); ++k) {
        double& each = b[j * outputs() + k];
        each *= way > 0 ? scale : 1 / scale;
        if (!is_finite(each))
          reject("the coefficient of column ", j, " (counting from 0) overflows; change its unit");
      }
    }
    if (way < 0) move_intercepts(b, way);
    return b;
  }

  const Reduction* reduction_;
  Shape shape_;
  Storage storage_;
  bool screens_ = false;
  std::optional<Predictors> predictors_;
  std::optional<Targets> targets_;
  List<ColumnPenalty> penalties_;  ///< At strengths of 1.
};

}  // namespace plumbline::detail::linear
