#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "plumbline/table/encode.hpp"
#include "plumbline/table/learn.hpp"
#include "plumbline/table/parse_formula.hpp"

namespace plumbline::detail::tables {

PLUMBLINE_ENTRY SharedEncoding learn(const std::string& formula, const Table& table,
                                     std::size_t memory_limit) {
  const auto made = std::make_shared<Encoding>();
  made->formula = formula;
  made->parsed = parse_formula(formula, table.names());
  made->missing = origin(table).missing;
  const Dictionary mentioned(made->parsed.columns);
  for (const std::string& name : table.names()) {
    if (mentioned.find(name) >= 0) made->columns.push_back(name);
  }
  learn_bases(*made, table);
  for (const Product& term : made->parsed.terms) {
    for (const Index v : term) {
      const Dictionary& levels = made->bases[v].levels;
      if (levels.size() != 1) continue;
      reject(in_quotes(made->parsed.variables[v].name), " has the level ", in_quotes(levels[0]),
             " in every complete row; a term needs two levels or more");
    }
  }
  lay_out(*made, memory_limit);
  return made;
}

inline bool suits(const Basis& basis, const Variable& variable) {
  const Index degree = variable.kind == Variable::Kind::polynomial ? variable.degree : 0;
  const bool may_be_factor = variable.kind <= Variable::Kind::effect;
  return basis.centres.size() == degree && basis.norms.size() == degree + (degree > 0 ? 1 : 0) &&
         (basis.norms.array() > 0).all() &&
         (basis.is_factor() ? may_be_factor : !variable.is_declared_factor());
}

inline bool suits(const List<int>& combinations, const Product& effect, const List<Basis>& bases) {
  const auto width = static_cast<Index>(effect.size());
  bool holds = combinations.empty() == (width == 1) && combinations.size() % width == 0;
  for (Index k = 0; holds && k < combinations.size(); ++k) {
    const int* const level = &combinations[k];
    holds = *level >= 0 && *level < bases[effect.data()[k % width]].levels.size() &&
            (k == 0 || k % width > 0 ||
             std::lexicographical_compare(level - width, level, level, level + width));
  }
  return holds;
}

PLUMBLINE_ENTRY SharedEncoding restore(Learned learned, std::size_t memory_limit) {
  const auto made = std::make_shared<Encoding>();
  static_cast<Learned&>(*made) = std::move(learned);
  const Formula& formula = made->parsed = parse_formula(made->formula, made->columns);
  bool agrees = made->bases.size() == formula.variables.size() &&
                made->combinations.size() == formula.effects.size();
  for (const Index v : marked(formula.needed(true))) {
    agrees = agrees && suits(made->bases[v], formula.variables[v]);
  }
  for (Index k = 0; agrees && k < formula.effects.size(); ++k) {
    agrees = suits(made->combinations[k], formula.effects[k], made->bases);
  }
  if (agrees && made->classes.size() > 0) {
    agrees = formula.response >= 0 &&
             made->classes.size() == made->bases[formula.response].levels.size();
  }
  if (!agrees ||
      (made->numbered > 0 && formula.variables.size() > (formula.response < 0 ? 0 : 1))) {
    reject("the design's levels and bases do not suit its formula, ", in_quotes(made->formula));
  }
  lay_out(*made, memory_limit);
  return made;
}

PLUMBLINE_ENTRY DesignData encode(const SharedEncoding& encoding, const Table& table,
                                  const ApplyOptions& options) {
  DesignData data{DesignMatrix({encoding, &encoding->names})};
  data.intercept = Design(encoding).intercept();
  if (encoding->numbered > 0) {
    encode_numbered(*encoding, table, data);
  } else {
    Encoder(*encoding, table, options).fill(data);
  }
  return data;
}

PLUMBLINE_ENTRY Names group_levels(const Encoding& encoding, Index effect) {
  const List<Product>& effects = encoding.parsed.effects;
  if (effect < 0 || effect >= effects.size()) {
    reject("effect is ", effect, "; the design has ", effects.size(), ", counting from 0");
  }
  const Product& variables = effects[effect];
  if (variables.size() == 1) return encoding.bases[variables[0]].levels.texts();
  Names names;
  std::size_t k = 0;
  for (const int level : encoding.combinations[effect]) {
    (k == 0 ? names.emplace_back() : names.back() += ':') +=
        encoding.bases[variables[k]].levels[level];
    k = (k + 1) % variables.size();
  }
  return names;
}

}  // namespace plumbline::detail::tables
