#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <utility>

#include "plumbline/table/design.hpp"

// Which columns each term gives, by R's rules. A factor leaves out its first level if the rest of
// its term is empty or lies within an earlier term. Without an intercept, the first factor of all
// keeps every level. In a product of variables, the first varies fastest.

namespace plumbline::detail::tables {

/// `holding` lists, for each variable, the terms so far that have it.
inline bool is_within_earlier(const Product& rest, const List<List<const Product*>>& holding) {
  if (rest.empty()) return true;
  const Index rarest = *std::min_element(rest.begin(), rest.end(), [&](Index a, Index b) {
    return holding[a].size() < holding[b].size();
  });
  return std::any_of(holding[rarest].begin(), holding[rarest].end(), [&](const Product* term) {
    return std::includes(term->begin(), term->end(), rest.begin(), rest.end());
  });
}

inline void choose_contrasts(Encoding& encoding) {
  const Formula& formula = encoding.parsed;
  bool spans_constant = formula.has_intercept || !formula.effects.empty();
  List<List<const Product*>> holding(formula.variables.size());
  for (const Product& term : formula.terms) {
    List<int>& skipped = encoding.skipped.emplace_back();
    for (const Index v : term) {
      bool skips = encoding.bases[v].is_factor();
      if (skips) {
        Product rest = term;
        rest.erase(std::find(rest.begin(), rest.end(), v));
        skips = std::exchange(spans_constant, true) && is_within_earlier(rest, holding);
      }
      skipped.push_back(skips ? 1 : 0);
    }
    for (const Index v : term) holding[v].push_back(&term);
  }
}

inline Index width_of(const Encoding& encoding, Index v, int skipped) {
  const Basis& basis = encoding.bases[v];
  return basis.is_factor() ? basis.levels.size() - skipped : encoding.parsed.variables[v].degree;
}

inline std::string column_name(const Variable& variable, const Basis& basis, Index k) {
  if (basis.is_factor()) return variable.name + '=' + basis.levels[k];
  return variable.degree > 1 ? variable.name + std::to_string(k + 1) : variable.name;
}

/// Refuses a design whose names alone would not fit.
inline void check_width(const Encoding& encoding, std::size_t memory_limit) {
  const Formula& formula = encoding.parsed;
  List<std::size_t> longest(formula.variables.size());
  for (Index v = 0; v < longest.size(); ++v) {
    for (const std::string& level : encoding.bases[v].levels.texts()) {
      longest[v] = std::max(longest[v], level.size());
    }
  }
  double columns = 0;
  double bytes = 0;
  for (Index t = 0; t < formula.terms.size(); ++t) {
    double count = 1;
    std::size_t length = sizeof(std::string);
    Index k = 0;
    for (const Index v : formula.terms[t]) {
      const Index width = width_of(encoding, v, encoding.skipped[t][k++]);
      count = std::min(count * to_double(width), 1e100);
      length += formula.variables[v].name.size() + longest[v] + 2;
    }
    columns += count;
    bytes += count * static_cast<double>(length);
  }
  check_memory(bytes, memory_limit, text("naming the ", columns, " columns of X").c_str(),
               "use fewer interactions, or make a fixed effect of a factor with many levels");
  if (columns > std::numeric_limits<int>::max()) {
    reject("X would have ", columns, " columns; the limit is ", std::numeric_limits<int>::max());
  }
}

/// Fills in what follows from the formula and the bases.
inline void lay_out(Encoding& encoding, std::size_t memory_limit) {
  const Formula& formula = encoding.parsed;
  choose_contrasts(encoding);
  check_width(encoding, memory_limit);
  for (Index t = 0; t < formula.terms.size(); ++t) {
    DesignTerm term{"", static_cast<Index>(encoding.names.size()), 1};
    const Product& variables = formula.terms[t];
    Indices widths;
    for (const Index v : variables) {
      term.name += (widths.empty() ? "" : ":") + formula.variables[v].name;
      widths.push_back(width_of(encoding, v, encoding.skipped[t][widths.size()]));
    }
    if (std::count(widths.begin(), widths.end(), 0) > 0) term.count = 0;
    Index entries = term.count;
    for (Index k = 0; k < widths.size(); ++k) {
      term.count *= widths[k];
      entries *= formula.variables[variables.data()[k]].degree;
    }
    for (Index j = 0; j < term.count; ++j) {
      std::string& name = encoding.names.emplace_back();
      for (Index k = 0, rest = j; k < widths.size(); rest /= widths[k++]) {
        const Index v = variables.data()[k];
        name += (k > 0 ? ":" : "") + column_name(formula.variables[v], encoding.bases[v],
                                                 rest % widths[k] + encoding.skipped[t][k]);
      }
    }
    encoding.entries += entries;
    encoding.terms.push_back(std::move(term));
  }
}

}  // namespace plumbline::detail::tables
