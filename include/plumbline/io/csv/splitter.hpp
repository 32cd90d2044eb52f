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
class Record {
 public:
  /// The line on which it starts.
  std::size_t line() const { return line_; }
  std::size_t size() const { return ends_.size(); }
  std::size_t bytes() const { return text_.size() + ends_.size(); }

  /// The cells up to the last that holds something.
  std::size_t filled_size() const {
    std::size_t count = size();
    while (count > 0 && (*this)[count - 1].empty()) --count;
    return count;
  }

  /// Empty past the end.
  std::string_view operator[](std::size_t k) const {
    if (k >= size()) return {};
    const std::size_t start = k == 0 ? 0 : ends_[k - 1];
    return std::string_view(text_).substr(start, ends_[k] - start);
  }

  void restart(std::size_t line) {
    line_ = line;
    text_.clear();
    ends_.clear();
  }

  void append(std::string_view cell) {
    if (size() > max_columns) return;  // One more than the limit is enough to refuse it.
    text_ += cell;
    ends_.push_back(static_cast<std::uint32_t>(text_.size()));
  }

 private:
  std::size_t line_ = 0;
  std::string text_;
  std::vector<std::uint32_t> ends_;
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
    if (!is_continued) record_.restart(line.number);
    if (parse(line.text, CSV_STRICT) == State::stray_quote && !is_continued) {
      // A quote as in 5" is harmless, provided that it does not swallow the lines below.
      reset();
      record_.restart(line.number);
      if (parse(line.text, 0) != State::complete) state_ = State::stray_quote;
    }
    if (state_ == State::stray_quote) reset();
    return state_;
  }

  const Record& record() const { return record_; }

 private:
  State parse(std::string_view line, unsigned char rules) {
    const auto on_cell = [](void* bytes, std::size_t size, void* self) {
      auto& splitter = *static_cast<Splitter*>(self);
      const std::string_view cell = trimmed({static_cast<const char*>(bytes), size});
      if (!cell.empty() || splitter.delimiter_ != ' ') splitter.record_.append(cell);
    };
    const auto on_end = [](int /*ending*/, void* self) {
      static_cast<Splitter*>(self)->state_ = State::complete;
    };
    csv_set_opts(&parser_, rules | CSV_REPALL_NL);
    state_ = State::inside_quotes;
    for (const std::string_view part : {line, std::string_view("\n")}) {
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
