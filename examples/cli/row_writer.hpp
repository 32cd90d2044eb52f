#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "shared/report.hpp"
#include "table/reader.hpp"

namespace cli {

/// Writes a table as CSV while its rows come, or gathers it for JSON. Each row starts with its line
/// in the input and the columns of --keep.
class RowWriter {
 public:
  /// Columns that belong together. In JSON they are one `member`, with an entry for each row.
  struct Group {
    std::string member;
    Names headings;
    bool is_list = true;  ///< Whether that entry is an array, or the one value itself.
  };
  /// Text or a number. A number that is not finite is left empty, or null.
  using Cell = nlohmann::json;

  RowWriter(Report& report, Names kept, std::vector<Group> groups);

  /// `cells` has those of all the groups, in order.
  void write(const Data& data, std::size_t row, const std::vector<Cell>& cells);

 private:
  void write_headings() const;

  Report& report_;
  Names kept_;
  std::vector<Group> groups_;
  bool is_first_ = true;
};

}  // namespace cli
