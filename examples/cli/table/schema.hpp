#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "table/options.hpp"
#include "table/text.hpp"

namespace cli {

struct Column {
  enum class Kind {
    number,
    text,        ///< Found to hold words. A number in it is an error.
    categorical  ///< Declared so by the user. Numbers are levels too.
  };

  std::string name;
  Kind kind = Kind::number;
  /// The reference first. Each of the others is a feature, 1 or 0. A label is an index into them.
  Names levels{};

  bool has_levels() const { return kind != Kind::number; }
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

  /// Those of a LIBSVM file are its indices, of which there may be millions: hence `most`.
  Names feature_names(std::size_t most = max_features) const {
    Names names;
    for (const Column& column : columns) {
      if (!column.has_levels()) names.push_back(column.name);
      for (std::size_t k = 1; k < column.levels.size(); ++k) {
        names.push_back(column.name + "=" + column.levels[k]);
      }
    }
    while (names.size() < std::min(features, most)) {
      names.push_back(std::to_string(names.size() + (zero_based ? 0 : 1)));
    }
    return names;
  }
};

}  // namespace cli
