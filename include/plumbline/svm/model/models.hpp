#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "plumbline/core/input.hpp"
#include "plumbline/model/annotations.hpp"
#include "plumbline/model/class_probabilities.hpp"
#include "plumbline/svm/model/model_parts.hpp"
#include "plumbline/svm/model/query.hpp"

namespace plumbline {

namespace detail::svm {

struct Predictor;

/// What the three models share. They are immutable, so copies share one Predictor.
///
/// X has a sample in each row, and x is one row or column vector; either may be dense or sparse.
/// The calls that end in `_one` start no threads, and allocate nothing within the sizes given at
/// `PredictionScratch`.
class SvmModel : public Annotated<> {
 public:
  /// Any vector of the right size to write to, such as a row of a matrix.
  using Output = Eigen::Ref<Eigen::VectorXd, 0, Eigen::InnerStride<>>;

  /// For the fits. The Predictor must be of the model's kind.
  SvmModel(std::in_place_t /*tag*/, std::shared_ptr<const Predictor> predictor)
      : predictor_(std::move(predictor)) {}

  PLUMBLINE_ENTRY const SvmParts& parts() const&;
  SvmParts parts() const&& { return parts(); }

  Index features() const { return parts().support_vectors.cols(); }
  const Kernel& kernel() const& { return parts().kernel; }
  Kernel kernel() const&& { return parts().kernel; }

  /// The training rows that some decision function uses, ascending.
  const std::vector<Index>& support_indices() const& { return parts().support_indices; }
  std::vector<Index> support_indices() const&& { return parts().support_indices; }

  /// beta_i for each support vector (y_i alpha_i in classification); 0 if the pair does not use it.
  PLUMBLINE_ENTRY Eigen::VectorXd dual_coefficients(Index pair = 0) const;

  double bias(Index pair = 0) const { return parts().biases[checked(pair)]; }

  /// w, for the linear kernel. It applies to the features after `parts().scaling`.
  const Eigen::VectorXd& coefficients(Index pair = 0) const& {
    if (!is_linear(kernel())) {
      reject("the kernel is ", kernel(), "; only a linear one has coefficients");
    }
    return parts().coefficients[static_cast<std::size_t>(checked(pair))];
  }
  Eigen::VectorXd coefficients(Index pair = 0) const&& { return coefficients(pair); }

  template <class Derived>
  Eigen::VectorXd predict(const Eigen::EigenBase<Derived>& X, int threads = 0) const {
    return predict_rows(Input(X).view(), threads);
  }

  template <class Derived, class Scratch = PredictionScratch>
  double predict_one(const Eigen::EigenBase<Derived>& x, Scratch&& scratch = {}) const {
    QueryOf<Derived> query(x.derived(), scratch);
    return predict_row(query, nullptr);
  }

  /// f(x) for each row of X, with a column for each decision function.
  template <class Derived>
  DenseMatrix decision_function(const Eigen::EigenBase<Derived>& X, int threads = 0) const {
    return decision_values(Input(X).view(), threads);
  }

  /// Writes each f(x) to `values`, and returns what `predict_one` does.
  template <class Derived, class Scratch = PredictionScratch>
  double decision_function_one(const Eigen::EigenBase<Derived>& x, Output values,
                               Scratch&& scratch = {}) const {
    QueryOf<Derived> query(x.derived(), scratch);
    const Strided<double> out = strided(values);
    return predict_row(query, &out);
  }

 protected:
  PLUMBLINE_ENTRY SvmModel(SvmKind kind, SvmParts& parts, ClassParts classes);

  const Predictor& predictor() const { return *predictor_; }

 private:
  PLUMBLINE_ENTRY Eigen::VectorXd predict_rows(const MatrixView& X, int threads) const;
  PLUMBLINE_ENTRY DenseMatrix decision_values(const MatrixView& X, int threads) const;
  PLUMBLINE_ENTRY double predict_row(Query& x, const Strided<double>* values) const;

  Index checked(Index pair) const {
    if (pair < 0 || pair >= parts().biases.size()) {
      reject("pair is ", pair, "; the model has ", parts().biases.size(), ", counting from 0");
    }
    return pair;
  }

  std::shared_ptr<const Predictor> predictor_;
};

}  // namespace detail::svm

/// A classifier: each pair of classes votes by the sign of its decision function. One that was
/// fitted one against the rest has a function for each class, and the largest wins.
class SvcModel : public detail::svm::SvmModel {
 public:
  using SvmModel::SvmModel;
  SvcModel(SvmParts parts, ClassParts classes)
      : SvmModel(detail::svm::SvmKind::classification, parts, std::move(classes)) {}

  PLUMBLINE_ENTRY const ClassParts& class_parts() const&;
  ClassParts class_parts() const&& { return class_parts(); }

  /// The labels, ascending.
  const Eigen::VectorXd& classes() const& { return class_parts().classes; }
  Eigen::VectorXd classes() const&& { return class_parts().classes; }

  /// A score for each row of X and each class; that of the predicted class is the largest. From
  /// pairs it is the class's votes, give or take up to 1/3 for what breaks a tie.
  template <class Derived>
  DenseMatrix class_scores(const Eigen::EigenBase<Derived>& X, int threads = 0) const {
    return scores_of_rows(detail::Input(X).view(), threads);
  }

  /// Writes the score of each class to `scores`, and returns what `predict_one` does.
  template <class Derived, class Scratch = PredictionScratch>
  double class_scores_one(const Eigen::EigenBase<Derived>& x, Output scores,
                          Scratch&& scratch = {}) const {
    detail::svm::QueryOf<Derived> query(x.derived(), scratch);
    return scores_of_row(query, detail::strided(scores));
  }

  bool has_probabilities() const { return class_parts().sigmoids.size() > 0; }

  /// The probability of each class for each row of X, with the most probable label.
  template <class Derived>
  ClassProbabilities predict_probabilities(const Eigen::EigenBase<Derived>& X,
                                           int threads = 0) const {
    return probabilities_of_rows(detail::Input(X).view(), threads);
  }

  /// Writes the probability of each class to `probabilities`, and returns the most probable label.
  template <class Derived, class Scratch = PredictionScratch>
  double predict_probabilities_one(const Eigen::EigenBase<Derived>& x, Output probabilities,
                                   Scratch&& scratch = {}) const {
    detail::svm::QueryOf<Derived> query(x.derived(), scratch);
    return probabilities_of_row(query, detail::strided(probabilities));
  }

 private:
  PLUMBLINE_ENTRY DenseMatrix scores_of_rows(const detail::MatrixView& X, int threads) const;
  PLUMBLINE_ENTRY double scores_of_row(detail::svm::Query& x,
                                       const detail::Strided<double>& out) const;
  PLUMBLINE_ENTRY ClassProbabilities probabilities_of_rows(const detail::MatrixView& X,
                                                           int threads) const;
  PLUMBLINE_ENTRY double probabilities_of_row(detail::svm::Query& x,
                                              const detail::Strided<double>& out) const;
};

/// A regression: it predicts f(x).
class SvrModel : public detail::svm::SvmModel {
 public:
  using SvmModel::SvmModel;
  explicit SvrModel(SvmParts parts) : SvmModel(detail::svm::SvmKind::regression, parts, {}) {}
};

/// Novelty detection: it predicts +1 where f(x) >= 0 to within rounding, and -1, an outlier,
/// elsewhere.
class OneClassModel : public detail::svm::SvmModel {
 public:
  using SvmModel::SvmModel;
  explicit OneClassModel(SvmParts parts) : SvmModel(detail::svm::SvmKind::one_class, parts, {}) {}
};

}  // namespace plumbline
