#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/linear/fit/fit.hpp"
#include "plumbline/selection/cross_validation.hpp"

namespace plumbline::detail::linear {

/// What `fit_linear` or `fit_logistic` was given. For the second, y numbers the `classes`.
struct Task {
  Rows rows;
  LinearOptions options;
  Eigen::VectorXd classes{};
};

/// Some rows of X, copied by columns, so that a product skips the coefficients that are 0.
class HeldRows {
 public:
  HeldRows(const MatrixView& X, const Indices& rows) : dense_columns_(rows.size()) {
    if (X.is_sparse()) {
      sparse_.assign(X.cols(), [&](const auto& put) {
        RowReader reader(X);
        for (Index k = 0; k < rows.size(); ++k) {
          reader.for_each(rows[k], [&](Index j, double x) { put(j, k, x); });
        }
      });
      view_ = MatrixView(sparse_.view(rows.size())).transposed();
      return;
    }
    dense_.resize(rows.size(), X.cols());
    for (Index j = 0; j < X.cols(); ++j) {
      for (Index k = 0; k < rows.size(); ++k) dense_(k, j) = X.dense()(rows[k], j);
    }
    dense_columns_.add(DenseView(strided(dense_)), all_indices(X.cols()));
    view_ = dense_columns_.view();
  }

  HeldRows(const HeldRows&) = delete;
  HeldRows& operator=(const HeldRows&) = delete;
  ~HeldRows() = default;

  const MatrixView& view() const { return view_; }

 private:
  SparseLines sparse_;
  DenseMatrix dense_;
  ColumnSubset dense_columns_;
  MatrixView view_;
};

/// A task without the rows that one fold holds out, and its fits, each started from the last.
///
/// The losses are summed, not averaged. So that a penalty weighs as much against them here as it
/// will on all the rows, it is multiplied by this part's share of the weight.
class Fold {
 public:
  Fold(const Task& whole, const Run& run, const selection::FoldJob& job)
      : whole_(whole),
        held_(job.held),
        share_(job.weights.sum() / whole.rows.weights.sum()),
        run_(run),
        problem_(rows_with(job.weights), whole.options, local_),
        path_(problem_, run_),
        X_(whole.rows.X, job.held) {}

  /// The numbers of the classes that it has seen.
  const Eigen::VectorXd& seen() const { return seen_; }

  Fitted fit(const Strength& strength, const Control& control) {
    run_.control = control;
    return path_.fit({share_ * strength.ridge, share_ * strength.lasso});
  }

  selection::HeldOut predict(const Fitted& fitted, bool with_probabilities) const {
    return seen_.size() > 0 ? classify(fitted) : regress(fitted, with_probabilities);
  }

 private:
  /// Classes that are missing are left out of the model, which could give them no finite intercept.
  Rows rows_with(const Eigen::VectorXd& weights) {
    Rows rows{whole_.rows.X, whole_.rows.y, weights};
    if (whole_.classes.size() == 0) return rows;
    seen_ = classes_among(rows.y, weights);
    return Classification(std::move(rows), whole_.options, seen_).rows;
  }

  /// Of one output, for the held rows.
  Eigen::VectorXd eta(const Fitted& fitted, Index output) const {
    const Index K = problem_.outputs();
    const Index n = problem_.features();
    const Eigen::VectorXd b = tabulate(n, [&](Index j) { return fitted.b[j * K + output]; });
    const Eigen::VectorXd& offset = whole_.options.offset;
    Eigen::VectorXd values = times(problem_.executor, X_.view(), b.data());
    for (Index k = 0; k < values.size(); ++k) {
      values[k] += fitted.b[n * K + output] + (offset.size() > 0 ? offset[held_[k]] : 0);
    }
    if (!all_finite(values)) reject("X is so large in a held row that its prediction overflows");
    return values;
  }

  selection::HeldOut regress(const Fitted& fitted, bool with_probabilities) const {
    const Loss& loss = whole_.options.loss;
    const Index m = held_.size();
    const Eigen::VectorXd f = eta(fitted, 0);
    selection::HeldOut out{fitted.report.status,
                           tabulate(m, [&](Index k) { return loss.mean(f[k]); }), f};
    if (!with_probabilities || loss.kind() != Loss::Kind::logistic) return out;
    out.probabilities.resize(m, 2);
    for (Index k = 0; k < m; ++k) {
      out.probabilities(k, 0) = loss.mean(-f[k]);
      out.probabilities(k, 1) = out.values[k];
    }
    return out;
  }

  selection::HeldOut classify(const Fitted& fitted) const {
    const Index m = held_.size();
    const Index count = seen_.size();
    DenseMatrix scores = DenseMatrix::Zero(m, count);
    const Index first = count - problem_.outputs();  // Of two classes, the smaller scores 0.
    for (Index c = first; c < count; ++c) {
      std::copy_n(eta(fitted, c - first).data(), m, &scores(0, c));
    }
    selection::HeldOut out{fitted.report.status, Eigen::VectorXd(m),
                           selection::filled(m, whole_.classes.size(), selection::no_score),
                           selection::filled(m, whole_.classes.size(), 0)};
    const auto place = [&](Index c) { return static_cast<Index>(seen_[c]); };
    for (Index k = 0; k < m; ++k) {
      for (Index c = 0; c < count; ++c) out.decision_values(k, place(c)) = scores(k, c);
      out.values[k] = whole_.classes[place(softmax(strided(scores).block(k, 0, 1, count)))];
      for (Index c = 0; c < count; ++c) out.probabilities(k, place(c)) = scores(k, c);
    }
    return out;
  }

  const Task& whole_;
  const Indices& held_;
  double share_;
  Eigen::VectorXd seen_;
  Run run_;
  Reduction local_;
  Problem problem_;
  Path path_;
  HeldRows X_;
};

}  // namespace plumbline::detail::linear
