// Finding from a file's first lines how it is laid out.
#pragma once

#include <cstddef>

#include "table/lines.hpp"
#include "table/options.hpp"
#include "table/text.hpp"

namespace cli {

struct Layout {
  char delimiter = ',';
  /// Empty where the header has a gap. Without a header they are 1, 2, 3, ...
  Names names;
  /// The data start below this line.
  std::size_t last_heading_line = 0;
};

Format find_format(const Lines& lines, const TableOptions& options);

Layout find_layout(const Lines& lines, const TableOptions& options);

}  // namespace cli
