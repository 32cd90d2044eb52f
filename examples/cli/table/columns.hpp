// Which columns of a CSV file to read, by the flags or for a saved model.
#pragma once

#include <string>
#include <vector>

#include "plumbline/io/csv/reader.hpp"
#include "table/schema.hpp"

namespace cli {

enum class Role { feature, target, weight, cluster, kept };

struct Choice {
  struct Use {
    Role role;
    csv::Field field;
    Names reference{};  ///< The level that the user has named as the first, if any.
  };

  std::vector<Use> uses;
  std::string formula;  ///< Empty unless a design is to be learned from one.
  Names offered;        ///< The columns that it may mention, in order.
};

/// A `schema`, if given, is followed in place of the flags that pick features and a target.
Choice choose_columns(const csv::Reader& reader, const TableOptions& options, const Schema* schema);

}  // namespace cli
