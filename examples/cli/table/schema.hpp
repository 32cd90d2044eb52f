#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plumbline/io/csv/column.hpp"
#include "plumbline/table.hpp"
#include "table/options.hpp"

namespace cli {

struct Column {
  using Kind = csv::Field::Kind;

  std::string name;
  Kind kind = Kind::number;
  /// The reference first. Each of the others is a feature, 1 or 0.
  Names levels{};
  /// For a target, the number by which the model knows each level.
  std::vector<double> classes{};

  bool has_levels() const { return kind != Kind::number; }
  bool holds_numbers() const { return kind == Kind::number || kind == Kind::numeral; }

  /// A class as the data spell it.
  std::string label(double value) const {
    if (!has_levels()) return exact_text(value);
    return levels.at(static_cast<std::size_t>(std::ranges::find(classes, value) - classes.begin()));
  }

  std::size_t width() const { return has_levels() ? levels.size() - 1 : 1; }
};

/// How rows become X and y. It is saved with a model, so that new rows are read in the same way.
struct Schema {
  /// Empty for a LIBSVM file, whose features have only numbers.
  std::vector<Column> columns{};
  std::optional<Column> target{};
  Names missing{};
  std::size_t features = 0;
  bool zero_based = false;
  /// Only with a formula. `columns` are then those that its right side uses.
  std::optional<pl::Design> design{};

  Names effect_names() const { return design ? design->group_names() : Names{}; }

  /// visit(name) for the first `most` features. A LIBSVM file may have millions, named by index.
  template <class Visit>
  void for_each_name(const Visit& visit, std::size_t most = SIZE_MAX) const {
    std::size_t j = 0;
    if (design) {
      for (; j < std::min(features, most); ++j) visit(design->names()[j]);
    }
    for (const Column& column : columns) {
      for (std::size_t k = 1; k <= column.width() && j < std::min(features, most); ++k, ++j) {
        visit(column.has_levels() ? column.name + "=" + column.levels[k] : column.name);
      }
    }
    for (; j < std::min(features, most); ++j) visit(std::to_string(j + (zero_based ? 0 : 1)));
  }

  Names feature_names(std::size_t most = SIZE_MAX) const {
    Names names;
    for_each_name([&](const std::string& name) { names.push_back(name); }, most);
    return names;
  }
};

Schema schema_of(const pl::Design& design);

/// The schema's own, or else that of `target ~ .`.
pl::Design design_of(const Schema& schema, std::size_t memory_limit);

}  // namespace cli
