#pragma once

#include <csv.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "plumbline/io/csv/lines.hpp"

namespace plumbline::detail::csv {

inline std::string_view trimmed(std::string_view raw) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\n'; };
  while (!raw.empty() && (is_blank(raw.front()) || starts_with(raw, no_break_space))) {
    raw.remove_prefix(is_blank(raw.front()) ? 1 : 2);
  }
  while (!raw.empty() && (is_blank(raw.back()) || ends_with(raw, no_break_space))) {
    raw.remove_suffix(is_blank(raw.back()) ? 1 : 2);
  }
  return raw;
}

/// One row of cells, without their quotes and the blanks around them.
struct Record {
  std::size_t size() const { return ends.size(); }

  /// The cells up to the last that holds something.
  std::size_t filled_size() const {
    std::size_t count = size();
    while (count > 0 && (*this)[count - 1].empty()) --count;
    return count;
  }

  /// Empty past the end.
  std::string_view operator[](std::size_t k) const {
    if (k >= size()) return {};
    const std::size_t start = k == 0 ? 0 : ends[k - 1];
    return std::string_view(cells).substr(start, ends[k] - start);
  }

  std::size_t line = 0;  ///< The one on which it starts.
  std::string cells;     ///< One after another.
  std::vector<std::uint32_t> ends;
};

/// Splits lines into records with libcsv. A blank as delimiter stands for any run of blanks.
class Splitter {
 public:
  enum class State { complete, inside_quotes, stray_quote };

  explicit Splitter(char delimiter) : delimiter_(delimiter) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_blk_size(&parser_, std::size_t{1} << 16U);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// After `inside_quotes` the next line continues the record; otherwise it starts a new one.
  State add(const Line& line) {
    const bool is_continued = state_ == State::inside_quotes;
    if (parse(line, CSV_STRICT) == State::stray_quote && !is_continued) {
      // A quote as in 5" is harmless, provided that it does not swallow the lines below.
      reset();
      if (parse(line, 0) != State::complete) state_ = State::stray_quote;
    }
    if (state_ == State::stray_quote) reset();
    return state_;
  }

  const Record& record() const { return record_; }

 private:
  State parse(const Line& line, unsigned char rules) {
    if (state_ != State::inside_quotes) {
      record_.line = line.number;
      record_.cells.clear();
      record_.ends.clear();
    }
    const auto on_cell = [](void* bytes, std::size_t size, void* self) {
      auto& splitter = *static_cast<Splitter*>(self);
      const std::string_view cell = trimmed({static_cast<const char*>(bytes), size});
      Record& record = splitter.record_;
      // One more than the limit is enough to refuse it.
      if (record.size() > max_columns || (cell.empty() && splitter.delimiter_ == ' ')) return;
      record.ends.push_back(static_cast<std::uint32_t>(record.cells.append(cell).size()));
    };
    const auto on_end = [](int /*ending*/, void* self) {
      static_cast<Splitter*>(self)->state_ = State::complete;
    };
    csv_set_opts(&parser_, rules | CSV_REPALL_NL);
    state_ = State::inside_quotes;
    for (const std::string_view part : {std::string_view(line.text), std::string_view("\n")}) {
      if (csv_parse(&parser_, part.data(), part.size(), on_cell, on_end, this) < part.size()) {
        if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
        return state_ = State::stray_quote;
      }
    }
    return state_;
  }

  void reset() { csv_fini(&parser_, nullptr, nullptr, nullptr); }

  csv_parser parser_{};
  char delimiter_;
  Record record_;
  State state_ = State::complete;
};

}  // namespace plumbline::detail::csv
