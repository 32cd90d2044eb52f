#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <utility>

#include "plumbline/svm/model/checks.hpp"
#include "plumbline/svm/model/coupling.hpp"
#include "plumbline/svm/model/models.hpp"
#include "plumbline/svm/model/predictor.hpp"

namespace plumbline {
namespace detail::svm {

/// Puts the entries of each row or column in order, and adds up those that share a place.
template <class Sparse>
void sort_entries(Sparse& matrix) {
  Sparse sorted(matrix.rows(), matrix.cols());
  sorted.reserve(matrix.nonZeros());
  List<VectorEntry> entries;
  for (Index outer = 0; outer < matrix.outerSize(); ++outer) {
    entries.clear();
    for (typename Sparse::InnerIterator it(matrix, outer); it; ++it) {
      entries.push_back({it.index(), it.value()});
    }
    entries.resize(sort_and_sum(entries.data(), entries.size()));
    sorted.startVec(outer);
    for (const auto& [inner, value] : entries) sorted.insertBackByOuterInner(outer, inner) = value;
  }
  sorted.finalize();
  matrix.swap(sorted);
}

inline void write_output(const double* values, Index count, const Strided<double>& out,
                         const char* name, const char* rule) {
  check_count(out.rows, name, count, rule);
  for (Index k = 0; k < count; ++k) out(k, 0) = values[k];
}

/// Writes the probability of each class to `p`, and returns the most probable label.
inline double likeliest(const ClassParts& parts, const double* f, double* work, double* p) {
  couple_probabilities(parts, f, work, p);
  return parts.classes[std::max_element(p, p + parts.classes.size()) - p];
}

inline const ClassParts& calibrated_parts(const SvcModel& model) {
  if (!model.has_probabilities()) {
    reject("the model has no probabilities; fit it with the option probabilities = true");
  }
  return model.class_parts();
}

PLUMBLINE_ENTRY SvmModel::SvmModel(SvmKind kind, SvmParts& parts, ClassParts classes) {
  sort_entries(parts.support_vectors);
  sort_entries(parts.dual_coefficients);
  const bool classifies = kind == SvmKind::classification;
  check_parts(parts, classifies ? function_count(classes.classes.size(), classes.one_vs_rest) : 1);
  if (classifies) check_parts(classes, parts.kernel);
  predictor_ = std::make_shared<const Predictor>(kind, std::make_unique<SvmParts>(parts),
                                                 std::move(classes));
}

PLUMBLINE_ENTRY const SvmParts& SvmModel::parts() const& { return predictor_->functions.parts(); }

PLUMBLINE_ENTRY Eigen::VectorXd SvmModel::dual_coefficients(Index pair) const {
  const Eigen::SparseMatrix<double>& all = parts().dual_coefficients;
  Eigen::VectorXd beta = Eigen::VectorXd::Zero(all.rows());
  for (Eigen::SparseMatrix<double>::InnerIterator it(all, checked(pair)); it; ++it) {
    beta[it.row()] = it.value();
  }
  return beta;
}

PLUMBLINE_ENTRY Eigen::VectorXd SvmModel::predict_rows(const MatrixView& X, int threads) const {
  Eigen::VectorXd predictions(X.rows());
  predictor_->functions.evaluate(X, nullptr, threads, [&](Index i, const double* f) {
    predictions[i] = predictor_->decide(f);
  });
  return predictions;
}

PLUMBLINE_ENTRY DenseMatrix SvmModel::decision_values(const MatrixView& X, int threads) const {
  DenseMatrix values(X.rows(), predictor_->functions.size());
  predictor_->functions.evaluate(X, nullptr, threads, [&](Index i, const double* f) {
    for (Index p = 0; p < values.cols(); ++p) values(i, p) = predictor_->value(f, p);
  });
  return values;
}

PLUMBLINE_ENTRY double SvmModel::predict_row(Query& x, const Strided<double>* values) const {
  const Index count = predictor_->functions.size();
  double* const f = x.results(count);
  predictor_->functions.evaluate_one(x, f);
  *f = predictor_->value(f, 0);
  if (values != nullptr)
    write_output(f, count, *values, "values", "one for each decision function");
  return predictor_->decide(f);
}

}  // namespace detail::svm

PLUMBLINE_ENTRY const ClassParts& SvcModel::class_parts() const& { return predictor().classes; }

PLUMBLINE_ENTRY DenseMatrix SvcModel::scores_of_rows(const detail::MatrixView& X,
                                                     int threads) const {
  DenseMatrix scores(X.rows(), classes().size());
  predictor().functions.evaluate(X, nullptr, threads, [&](Index i, const double* f) {
    for (Index c = 0; c < scores.cols(); ++c) scores(i, c) = predictor().score(f, c);
  });
  return scores;
}

PLUMBLINE_ENTRY double SvcModel::scores_of_row(detail::svm::Query& x,
                                               const detail::Strided<double>& out) const {
  detail::svm::check_count(out.rows, "scores", classes().size(), "one for each class");
  double* const f = x.results(predictor().functions.size());
  predictor().functions.evaluate_one(x, f);
  for (Index c = 0; c < out.rows; ++c) out(c, 0) = predictor().score(f, c);
  return predictor().decide(f);
}

PLUMBLINE_ENTRY ClassProbabilities SvcModel::probabilities_of_rows(const detail::MatrixView& X,
                                                                   int threads) const {
  const ClassParts& parts = detail::svm::calibrated_parts(*this);
  const Index count = parts.classes.size();
  ClassProbabilities result{DenseMatrix(X.rows(), count), Eigen::VectorXd(X.rows())};
  predictor().functions.evaluate(X, nullptr, threads, [&](Index i, const double* f) {
    Eigen::VectorXd p(count + (parts.one_vs_rest ? 0 : count * count));
    result.labels[i] = detail::svm::likeliest(parts, f, p.data() + count, p.data());
    for (Index c = 0; c < count; ++c) result.probabilities(i, c) = p[c];
  });
  return result;
}

PLUMBLINE_ENTRY double SvcModel::probabilities_of_row(detail::svm::Query& x,
                                                      const detail::Strided<double>& out) const {
  const ClassParts& parts = detail::svm::calibrated_parts(*this);
  const Index count = parts.classes.size();
  double* const p = x.results(count + predictor().functions.size());
  predictor().functions.evaluate_one(x, p + count);
  const double label =
      detail::svm::likeliest(parts, p + count, x.values(parts.one_vs_rest ? 0 : count * count), p);
  detail::svm::write_output(p, count, out, "probabilities", "one for each class");
  return label;
}

}  // namespace plumbline
