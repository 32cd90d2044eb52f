#pragma once

#include <csv.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/lines.hpp"

namespace cli {

/// One row of cells, without their quotes and the blanks around them.
class Record {
 public:
  /// The line on which it starts.
  std::size_t line() const { return line_; }
  std::size_t size() const { return ends_.size(); }
  std::size_t bytes() const { return text_.size() + ends_.size(); }
  /// The cells up to the last that holds something.
  std::size_t filled_size() const;

  /// Empty past the end.
  std::string_view operator[](std::size_t k) const {
    if (k >= size()) return {};
    const std::size_t start = k == 0 ? 0 : ends_[k - 1];
    return std::string_view(text_).substr(start, ends_[k] - start);
  }

  void restart(std::size_t line);
  void append(std::string_view cell);

 private:
  std::size_t line_ = 0;
  std::string text_;
  std::vector<std::uint32_t> ends_;
};

/// Splits lines into records with libcsv. A blank as delimiter stands for any run of blanks.
class Splitter {
 public:
  enum class State { complete, inside_quotes, stray_quote };

  explicit Splitter(char delimiter);
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// After `inside_quotes` the next line continues the record; otherwise it starts a new one.
  State add(const Line& line);

  const Record& record() const { return record_; }

 private:
  State parse(std::string_view line, unsigned char rules);
  void reset();

  csv_parser parser_{};
  char delimiter_;
  Record record_;
  State state_ = State::complete;
};

}  // namespace cli
