#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "plumbline/table/design.hpp"
#include "plumbline/table/scanner.hpp"

namespace plumbline::detail::tables {

struct PlainColumn {
  std::string name;
  Dictionary levels{};  ///< The reference first; none for numbers.
};

/// `target ~ .` with levels that are already known, as the command fits without a formula.
struct PlainDesign : Learned {
  List<PlainColumn> features{};
  std::optional<PlainColumn> target{};
};

inline Design make_design(PlainDesign plain, std::size_t memory_limit) {
  plain.formula = (plain.target ? in_backticks(plain.target->name) + " ~ ." : "~ .");
  if (plain.target) plain.features.insert(plain.features.begin(), *plain.target);
  for (PlainColumn& column : plain.features) {
    plain.columns.push_back(column.name);
    plain.bases.push_back({std::move(column.levels)});
  }
  return Design(restore(std::move(static_cast<Learned&>(plain)), memory_limit));
}

}  // namespace plumbline::detail::tables
