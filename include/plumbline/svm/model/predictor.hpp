#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "plumbline/svm/model/decision_functions.hpp"
#include "plumbline/svm/model/voting.hpp"

namespace plumbline::detail::svm {

/// What a model of any kind holds: its decision functions, and the rule that reads their values.
struct Predictor {
  /// The parts are valid. Only a classifier has `class_parts`.
  Predictor(SvmKind model_kind, std::unique_ptr<SvmParts> parts, ClassParts class_parts)
      : kind(model_kind),
        classes(std::move(class_parts)),
        functions(std::move(parts)),
        ranks(tie_ranks(classes)) {}

  double decide(const double* f) const {
    if (kind == SvmKind::regression) return *f;
    // On the boundary of a region, f is a sum that cancels the bias. Its sign there is only the
    // processor's rounding, so the boundary is given a width far above that.
    if (kind == SvmKind::one_class)
      return *f >= -1e-9 * std::abs(functions.parts().biases[0]) ? 1 : -1;
    const Index count = classes.classes.size();
    return classes
        .classes[classes.one_vs_rest ? std::max_element(f, f + count) - f : elect(f, count, ranks)];
  }

  /// Of class c, in a classifier.
  double score(const double* f, Index c) const {
    if (classes.one_vs_rest) return f[c];
    const auto [votes, lead] = standing(f, c, classes.classes.size(), ranks);
    return to_double(votes) + lead / (3 * (std::abs(lead) + 1));
  }

  /// `chosen` is as for DecisionFunctions::evaluate.
  Eigen::VectorXd predict(const MatrixView& X, const Indices* chosen, int threads) const {
    Eigen::VectorXd predictions(chosen != nullptr ? chosen->size() : X.rows());
    functions.evaluate(X, chosen, threads,
                       [&](Index i, const double* f) { predictions[i] = decide(f); });
    return predictions;
  }

  SvmKind kind;
  ClassParts classes;
  DecisionFunctions functions;
  Indices ranks;
};

}  // namespace plumbline::detail::svm
