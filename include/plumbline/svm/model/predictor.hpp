#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "plumbline/svm/model/decision_functions.hpp"

namespace plumbline::detail::svm {

/// What a model of any kind holds: its decision functions, and the rule that reads their values.
struct Predictor {
  /// The parts are valid. Only a classifier has `class_parts`.
  Predictor(SvmKind model_kind, std::unique_ptr<SvmParts> parts, ClassParts class_parts,
            int threads = 1)
      : kind(model_kind),
        classes(std::move(class_parts)),
        functions(std::move(parts), threads),
        ranks(classes.tie_order.size()) {
    for (Index k = 0; k < ranks.size(); ++k)
      ranks[class_of(classes.tie_order[k], classes.classes)] = k;
  }

  double decide(const double* f) const {
    if (kind == SvmKind::regression) return *f;
    // On the boundary of a region, f is a sum that cancels the bias. Its sign there is only the
    // processor's rounding, so the boundary is given a width far above that.
    if (kind == SvmKind::one_class)
      return *f >= -1e-9 * std::abs(functions.parts().biases[0]) ? 1 : -1;
    Index winner = 0;
    std::pair<Index, double> best{-1, 0};
    for (Index c = 0; c < classes.classes.size(); ++c) {
      if (const auto result = standing(f, c); result > best) {
        best = result;
        winner = c;
      }
    }
    return classes.classes[winner];
  }

  /// f[p] as the caller sees it. On the boundary of a region it is 0, so that its sign decides.
  double value(const double* f, Index p) const {
    return kind == SvmKind::one_class && decide(f) > 0 ? std::max(*f, 0.0) : f[p];
  }

  /// Of class c, in a classifier.
  double score(const double* f, Index c) const {
    const auto [votes, lead] = standing(f, c);
    return classes.one_vs_rest ? lead : to_double(votes) + lead / (3 * (std::abs(lead) + 1));
  }

  /// The votes of class c, and what breaks a tie: see ClassParts.
  std::pair<Index, double> standing(const double* f, Index c) const {
    if (classes.one_vs_rest) return {0, f[c]};
    const Index count = classes.classes.size();
    Index votes = 0;
    double confidence = 0;
    for (Index rival = 0; rival < count; ++rival) {
      if (rival == c) continue;
      const double lead =
          rival < c ? f[pair_index(rival, c, count)] : -f[pair_index(c, rival, count)];
      const bool wins_a_draw = ranks.empty() ? c < rival : ranks[c] > ranks[rival];
      votes += lead > 0 || (lead == 0 && wins_a_draw) ? 1 : 0;
      confidence += lead;
    }
    return {votes, ranks.empty() ? confidence : -to_double(ranks[c])};
  }

  SvmKind kind;
  ClassParts classes;
  DecisionFunctions functions;
  Indices ranks;  ///< The place of each class in `tie_order`; empty if that is.
};

}  // namespace plumbline::detail::svm
