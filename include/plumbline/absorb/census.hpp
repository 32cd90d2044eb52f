#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>

#include "plumbline/absorb/layout.hpp"

// What follows from the labels alone: degrees of freedom, groups, nesting and singletons.

namespace plumbline::detail::absorb {

/// The rank of the dummies of the `chosen` factors, with the constant. Each factor repeats another
/// once for each group that the two form. Three can be dependent in more ways: then it is a bound.
template <class Chosen>
Index count_parameters(const Layout& layout, const Chosen& chosen) {
  Index parameters = 1;
  for (Index k = 0; k < layout.factors.size(); ++k) {
    const Coding& factor = layout.factors[k];
    if (!chosen(factor)) continue;
    Index repeated = 1;
    for (Index j = 0; j < k; ++j) {
      if (chosen(layout.factors[j]))
        repeated = std::max(repeated, layout.groups_of(layout.factors[j], factor));
    }
    parameters += factor.levels() - repeated;
  }
  return parameters;
}

/// The connected group of each level of each factor, numbered from 0. One factor is one group.
inline List<int> find_groups(const Layout& layout) {
  List<int> groups(layout.levels);
  const Indices& pairs = layout.pair_groups;
  if (layout.factors.size() == 1 || std::find(pairs.begin(), pairs.end(), 1) != pairs.end())
    return groups;
  Components components(layout.levels);
  for (const Coding& factor : layout.factors) {
    for (Index r = 0; r < layout.size() && factor.first > 0; ++r)
      components.join(layout.factors[0].codes[r], factor.first + factor.codes[r]);
  }
  int count = 0;
  for (Index level = 0; level < layout.levels; ++level) {
    const Index lowest = components.find(level);
    groups[level] = lowest == level ? count++ : groups[lowest];
  }
  return groups;
}

/// Whether the rows of each level share a cluster. `clusters` may be empty.
inline bool is_nested(const Layout& layout, const Coding& factor, const Eigen::VectorXi& clusters) {
  if (clusters.size() == 0) return false;
  Indices witness(factor.levels(), -1);
  for (Index r = 0; r < layout.size(); ++r) {
    Index& row = witness[factor.codes[r]];
    if (row < 0) row = layout.rows[r];
    if (clusters[row] != clusters[layout.rows[r]]) return false;
  }
  return true;
}

/// Peels off the rows that are alone in a level. A level keeps the sum of its rows' numbers, which
/// names the last one. `counts`, if not null, say how many observations each row of X is.
inline Index count_singletons(const Layout& layout, const Eigen::VectorXd* counts) {
  struct Tally {
    Index rows = 0;
    Index sum = 0;
  };
  List<Tally> tallies(layout.levels);
  for (const Coding& factor : layout.factors) {
    for (Index r = 0; r < layout.size(); ++r) {
      Tally& tally = tallies[factor.first + factor.codes[r]];
      tally.rows += counts != nullptr && (*counts)[layout.rows[r]] > 1 ? 2 : 1;
      tally.sum += r;
    }
  }
  Indices lonely;
  for (Index level = 0; level < layout.levels; ++level) {
    if (tallies[level].rows == 1) lonely.push_back(level);
  }
  Index singletons = 0;
  for (Index next = 0; next < lonely.size(); ++next) {
    const auto [rows, r] = tallies[lonely[next]];
    if (rows == 0) continue;
    ++singletons;
    for (const Coding& factor : layout.factors) {
      const Index level = factor.first + factor.codes[r];
      tallies[level].sum -= r;
      if (--tallies[level].rows == 1) lonely.push_back(level);
    }
  }
  return singletons;
}

/// Hands out a vector of all the effects by factor. In each group, the first level of each later
/// factor gives its effect to the first factor. `drift` may be empty.
inline void describe_effects(const Layout& layout, const List<int>& groups,
                             const Eigen::VectorXd& values, const Eigen::VectorXd& drift,
                             FixedEffects& effects) {
  Eigen::VectorXd given =
      Eigen::VectorXd::Zero(*std::max_element(groups.begin(), groups.end()) + 1);
  for (const Coding& coding : layout.factors) {
    FactorEffects& factor = effects.factors[static_cast<std::size_t>(coding.column)];
    const Index levels = coding.levels();
    factor.labels = Eigen::Map<const Eigen::VectorXi>(coding.labels.data(), levels);
    factor.groups = Eigen::Map<const Eigen::VectorXi>(&groups[coding.first], levels);
    factor.values = values.segment(coding.first, levels);
    if (drift.size() > 0) factor.drift = drift.segment(coding.first, levels);
    if (coding.column == 0) continue;
    Eigen::VectorXd reference(given.size());
    for (Index l = levels - 1; l >= 0; --l) reference[factor.groups[l]] = factor.values[l];
    for (Index l = 0; l < levels; ++l) factor.values[l] -= reference[factor.groups[l]];
    given += reference;
  }
  FactorEffects& first = effects.factors.front();
  for (Index l = 0; l < first.values.size(); ++l) first.values[l] += given[first.groups[l]];
}

}  // namespace plumbline::detail::absorb
