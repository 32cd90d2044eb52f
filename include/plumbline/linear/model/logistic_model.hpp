#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/model/class_probabilities.hpp"
#include "plumbline/model/multi_linear_model.hpp"

namespace plumbline {
namespace detail {

/// Turns a row of scores into probabilities, and returns the place of the highest.
inline Index softmax(const Strided<double>& row) {
  Index best = 0;
  for (Index k = 1; k < row.cols; ++k) best = row(0, k) > row(0, best) ? k : best;
  const double highest = row(0, best);
  double total = 0;
  for (Index k = 0; k < row.cols; ++k) total += row(0, k) = std::exp(row(0, k) - highest);
  for (Index k = 0; k < row.cols; ++k) row(0, k) /= total;
  return best;
}

}  // namespace detail

/// Gives each class the score x . coefficients.col(k) + intercept[k], and a probability in
/// proportion to exp(score). An immutable value.
class LogisticModel : public detail::Annotated<> {
 public:
  /// Any vector of the right size to write to, such as a row of a matrix.
  using Output = Eigen::Ref<Eigen::VectorXd, 0, Eigen::InnerStride<>>;

  LogisticModel(Eigen::VectorXd classes, DenseMatrix coefficients, Eigen::VectorXd intercepts)
      : classes_(std::move(classes)), scores_(std::move(coefficients), std::move(intercepts)) {
    detail::check_at_least(classes_.size(), 2, "the number of classes");
    if (classes_.size() != scores_.outputs()) {
      detail::reject("classes has ", classes_.size(), " entries but coefficients has ",
                     scores_.outputs(), " columns; they must match");
    }
    detail::check_finite(detail::Input(classes_).view(), "classes");
    for (Index k = 1; k < classes_.size(); ++k) {
      if (classes_[k] > classes_[k - 1]) continue;
      detail::reject("classes has ", classes_[k], " after ", classes_[k - 1], "; it must ascend");
    }
  }

  Index features() const noexcept { return scores_.features(); }

  /// The labels, ascending.
  const Eigen::VectorXd& classes() const& noexcept { return classes_; }
  Eigen::VectorXd classes() const&& { return classes_; }

  /// Features x classes.
  const DenseMatrix& coefficients() const& noexcept { return scores_.coefficients(); }
  DenseMatrix coefficients() const&& { return scores_.coefficients(); }

  /// One for each class.
  const Eigen::VectorXd& intercept() const& noexcept { return scores_.intercept(); }
  Eigen::VectorXd intercept() const&& { return scores_.intercept(); }

  /// The score of each class, for each row of X, dense or sparse.
  template <class Derived>
  DenseMatrix decision_function(const Eigen::EigenBase<Derived>& X, int threads = 0) const {
    return scores_.predict(X, threads);
  }

  /// The most probable label of each row. A tie goes to the smaller.
  template <class Derived>
  Eigen::VectorXd predict(const Eigen::EigenBase<Derived>& X, int threads = 0) const {
    return predict_probabilities(X, threads).labels;
  }

  template <class Derived>
  ClassProbabilities predict_probabilities(const Eigen::EigenBase<Derived>& X,
                                           int threads = 0) const {
    ClassProbabilities all{decision_function(X, threads), Eigen::VectorXd(X.rows())};
    for (Index i = 0; i < X.rows(); ++i) {
      all.labels[i] = classes_[detail::softmax(
          detail::strided(all.probabilities).block(i, 0, 1, classes_.size()))];
    }
    return all;
  }

  /// The label of one row or column vector. It allocates nothing.
  template <class Derived>
  double predict_one(const Eigen::DenseBase<Derived>& x) const {
    return for_each_score(x, [](Index /*k*/, double /*score*/) {});
  }

  /// Writes the probability of each class, and returns the label. It allocates nothing.
  template <class Derived>
  double predict_probabilities_one(const Eigen::DenseBase<Derived>& x, Output probabilities) const {
    if (probabilities.size() != classes_.size()) {
      detail::reject("probabilities has ", probabilities.size(), " entries but the model has ",
                     classes_.size(), " classes");
    }
    for_each_score(x, [&](Index k, double score) { probabilities[k] = score; });
    return classes_[detail::softmax(detail::strided(probabilities).transposed())];
  }

 private:
  /// f(k, score) for each class. Returns the label of the highest.
  template <class Derived, class F>
  double for_each_score(const Eigen::DenseBase<Derived>& x, const F& f) const {
    if (!detail::is_vector_of(x, features())) {
      detail::reject("x is ", x.rows(), " x ", x.cols(), "; it must be a vector of the model's ",
                     features(), " features");
    }
    Index best = 0;
    double highest = 0;
    for (Index k = 0; k < classes_.size(); ++k) {
      double score = 0;
      detail::for_each_entry(x, [&](Index j, auto value) {
        score += static_cast<double>(value) * coefficients()(j, k);
      });
      score += intercept()[k];
      if (!detail::is_finite(score)) detail::reject_prediction(detail::Input(x).view(), "x");
      f(k, score);
      if (k > 0 && score <= highest) continue;
      best = k;
      highest = score;
    }
    return classes_[best];
  }

  Eigen::VectorXd classes_;
  MultiLinearModel scores_;
};

}  // namespace plumbline
