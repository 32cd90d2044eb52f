#pragma once

#include <cstddef>
#include <deque>

#include "table/columns.hpp"
#include "table/layout.hpp"
#include "table/splitter.hpp"

namespace cli {

/// The records of a CSV file that are data: below the header, not empty, and as wide as it is.
class Rows {
 public:
  Rows(Lines& lines, const TableOptions& options);

  char delimiter() const { return layout_.delimiter; }
  const Header& header() const { return header_; }
  /// The first rows, until `next` takes them.
  const std::deque<Record>& sample() const { return sample_; }

  /// Null at the end, and valid until the next call.
  const Record* next();

 private:
  const Record* read();
  bool read_record();
  void check_width(const Record& record) const;

  Lines& lines_;
  const TableOptions& options_;
  Layout layout_;
  Header header_;
  Splitter splitter_;
  std::deque<Record> sample_;
  Record taken_;
  Line line_;
  std::size_t passed_over_ = 0;
};

}  // namespace cli
