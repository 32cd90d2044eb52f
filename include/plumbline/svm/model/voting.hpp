#pragma once

#include <utility>

#include "plumbline/core/list.hpp"
#include "plumbline/svm/model/model_parts.hpp"

namespace plumbline::detail::svm {

/// The place of each class in `tie_order`; empty if that is.
inline Indices tie_ranks(const ClassParts& parts) {
  Indices ranks(parts.tie_order.size());
  for (Index k = 0; k < ranks.size(); ++k) ranks[class_of(parts.tie_order[k], parts.classes)] = k;
  return ranks;
}

/// The votes of class c, given the decision value of each pair, and what breaks a tie: see
/// ClassParts.
inline std::pair<Index, double> standing(const double* f, Index c, Index classes,
                                         const Indices& ranks) {
  Index votes = 0;
  double confidence = 0;
  for (Index rival = 0; rival < classes; ++rival) {
    if (rival == c) continue;
    const double lead =
        rival < c ? f[pair_index(rival, c, classes)] : -f[pair_index(c, rival, classes)];
    const bool wins_a_draw = ranks.empty() ? c < rival : ranks[c] > ranks[rival];
    votes += lead > 0 || (lead == 0 && wins_a_draw) ? 1 : 0;
    confidence += lead;
  }
  return {votes, ranks.empty() ? confidence : -to_double(ranks[c])};
}

inline Index elect(const double* f, Index classes, const Indices& ranks) {
  Index winner = 0;
  std::pair<Index, double> best{-1, 0};
  for (Index c = 0; c < classes; ++c) {
    if (const auto result = standing(f, c, classes, ranks); result > best) {
      best = result;
      winner = c;
    }
  }
  return winner;
}

}  // namespace plumbline::detail::svm
