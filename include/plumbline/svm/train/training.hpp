#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <utility>

#include "plumbline/svm/train/formulations.hpp"

namespace plumbline::detail::svm {

/// The dual problems of one model: one for each pair of classes, or each class, or else just one.
/// The request must outlive it.
class Training {
 public:
  /// `weights` stand in for the request's. So do the kernel and scaling of a `model`.
  Training(const Request& request, const Eigen::VectorXd& weights, const SvmParts* model = nullptr)
      : request_(request),
        row_weights_(weights),
        data_(request, find_classes(request.loss_weights(weights)), model),
        members_(classes_.size()) {
    for (Index k = 0; k < data_.rows().size() && !members_.empty(); ++k) {
      members_[class_of(request.y[data_.rows()[k]], classes_)].push_back(k);
    }
    if (request.kind == SvmKind::regression) measure_targets();
    if (request.probabilities && model == nullptr) {
      expect_refits();
    } else if (count() > 1) {
      make_table(ProductTable::Reuse::within_classes);
    }
  }

  /// For some of the rows of `whole`, which must outlive it, as one of `workers` side by side. The
  /// two share their table, unless each scales the rows in its own way.
  Training(const Request& request, const Eigen::VectorXd& weights, const Training& whole,
           int workers)
      : Training(request, weights) {
    const std::shared_ptr<ProductTable>& table = whole.data_.table();
    table_bytes_ = whole.table_bytes_;
    if (table != nullptr && request.standardize) {
      data_.make_table(members_, ProductTable::Reuse::all, table_bytes_ / workers);
    } else {
      data_.use_table(table);
    }
  }

  /// Prepares for solving the same problems again: with another C or gamma, or on fewer rows.
  void expect_refits() { make_table(ProductTable::Reuse::all); }

  /// `control`, with what the table leaves of its `cache_bytes`.
  SolverControl beside_table(SolverControl control) const {
    control.cache_bytes -= static_cast<std::size_t>(table_bytes_);
    return control;
  }

  const Request& request() const { return request_; }
  const TrainingSet& data() const { return data_; }
  /// Of each of the caller's rows, without the factor of its class.
  const Eigen::VectorXd& row_weights() const { return row_weights_; }
  const Eigen::VectorXd& classes() const { return classes_; }
  const List<Indices>& members() const { return members_; }  ///< The points of each class.
  double spread() const { return spread_; }                  ///< The unit of y.
  double tube() const { return tube_; }                      ///< The epsilon of a regression.

  bool is_one_vs_rest() const { return request_.one_vs_rest && classes_.size() > 2; }
  Index count() const {
    return members_.empty() ? 1 : function_count(classes_.size(), is_one_vs_rest());
  }

  /// A bound on the points of any one problem.
  Index most_points() const {
    Index largest = 0;
    for (const Indices& members : members_) largest = std::max(largest, members.size());
    return members_.empty() || is_one_vs_rest() ? data_.rows().size() : 2 * largest;
  }

  PLUMBLINE_NOINLINE DualProblem problem(Index index, double C) const {
    const double nu = request_.nu;
    if (request_.kind == SvmKind::one_class) return one_class_problem(data_, nu);
    if (request_.kind == SvmKind::classification) {
      return nu > 0 ? nu_classification_problem(classification(index, 1), nu)
                    : classification(index, C);
    }
    DualProblem problem = regression_problem(data_, request_.y, spread_, tube_, C);
    if (nu == 0) return problem;
    return nu_regression_problem(std::move(problem), nu);
  }

  /// The form with C, whichever was asked for.
  PLUMBLINE_NOINLINE DualProblem classification(Index index, double C) const {
    if (is_one_vs_rest()) {
      return classification_problem(data_, all_indices(data_.rows().size()), request_.y,
                                    classes_[index], C);
    }
    Index a = 0;
    while (pair_index(a + 1, a + 2, classes_.size()) <= index) ++a;
    const Index b = a + 1 + index - pair_index(a, a + 1, classes_.size());
    Indices members(members_[a].size() + members_[b].size());
    std::merge(members_[a].begin(), members_[a].end(), members_[b].begin(), members_[b].end(),
               members.begin());
    return classification_problem(data_, members, request_.y, classes_[b], C);
  }

 private:
  void make_table(ProductTable::Reuse reuse) {
    data_.make_table(members_, reuse, static_cast<double>(request_.control.cache_bytes) / 2);
    table_bytes_ = data_.table() != nullptr ? data_.table()->bytes() : 0;
  }

  /// Returns `weights`: the labels are checked before any work on X.
  const Eigen::VectorXd& find_classes(const Eigen::VectorXd& weights) {
    if (request_.kind != SvmKind::classification) return weights;
    classes_ = classes_among(request_.y, weights);
    if (classes_.size() == 0) reject("class_weights are all 0; two classes must have some weight");
    if (classes_.size() == 1) {
      reject("labels holds only one class, ", classes_[0],
             ", on rows of positive weight; classification needs at least two classes");
    }
    if (request_.nu > 0)
      check_feasible(request_.nu, classes_, class_totals(request_.y, weights, classes_));
    // Each row has a multiplier against every other class, and each pair has its solution.
    const double others = to_double(classes_.size() - 1);
    check_memory(48 * to_double(weights.size()) * others + 256 * others * others,
                 request_.control.memory_limit,
                 text("a model of ", classes_.size(), " classes").c_str(),
                 "raise it, or use fit_svr if the labels are measurements");
    return weights;
  }

  PLUMBLINE_COLD void measure_targets() {
    const Eigen::VectorXd& y = request_.y;
    const Indices& rows = data_.rows();
    const double deviation =
        column_moments(DenseView(strided(y)), rows, data_.weights()).deviation[0];
    spread_ = deviation > 0 ? deviation : std::max(std::abs(y[rows[0]]), 1.0);
    tube_ = request_.epsilon;
    if (!request_.epsilon.has_value()) tube_ = default_epsilon(y, rows, data_.weights(), deviation);
  }

  const Request& request_;
  Eigen::VectorXd row_weights_;
  Eigen::VectorXd classes_;
  TrainingSet data_;
  List<Indices> members_;
  double spread_ = 1;
  double tube_ = 0;
  double table_bytes_ = 0;
};

}  // namespace plumbline::detail::svm
