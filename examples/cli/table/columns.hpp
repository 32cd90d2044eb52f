// Which columns of a CSV file to read, by the flags or for a saved model.
#pragma once

#include <string>
#include <vector>

#include "plumbline/io/csv/reader.hpp"
#include "table/levels.hpp"

namespace cli {

using Kind = csv::Field::Kind;

enum class Role { feature, target, weight, cluster, kept };

struct Choice {
  struct Use {
    Role role;
    csv::Field field;
    Levels levels{field.name};  ///< Counted only if there is neither a formula nor a schema.
  };

  std::vector<Use> uses;
  std::string formula;  ///< Empty unless a design is to be learned from one.
  Names mentioned;      ///< The columns that it mentions, in the file's order.
};

/// A `schema`, if given, is followed in place of the flags that pick features and a target.
Choice choose_columns(const csv::Reader& reader, const TableOptions& options, const Schema* schema);

}  // namespace cli
