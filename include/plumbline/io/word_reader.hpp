#pragma once

#include <charconv>
#include <cstddef>
#include <istream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "plumbline/core/errors.hpp"
#include "plumbline/core/numbers.hpp"

namespace plumbline::detail {

/// The start of a word, safe to print: bytes outside printable ASCII appear as \xNN.
inline std::string quoted_word(std::string_view word) {
  constexpr std::size_t shown = 40;
  std::string result = "'";
  for (const char c : word.substr(0, shown)) {
    const int byte = static_cast<unsigned char>(c);
    result += byte >= ' ' && byte <= '~' ? text(c) : text("\\x", std::hex, byte / 16, byte % 16);
  }
  return result + (word.size() > shown ? "...'" : "'");
}

/// Splits text into lines of words, in constant memory and whatever the locale. Lines end in LF,
/// CRLF or CR, `#` starts a comment, and a UTF-8 byte-order mark is passed over.
class WordReader {
 public:
  /// The longest word. Written out in full, the largest double has 309 digits.
  static constexpr std::size_t max_word = 1000;

  /// `source` names the input in messages.
  WordReader(std::istream& in, std::string source) : in_(in), source_(std::move(source)) {
    if (!in_) reject("cannot read ", source_);
    refill();
    if (unread_.substr(0, 3) == "\xEF\xBB\xBF") unread_.remove_prefix(3);
  }

  /// Moves to the next line that has a word. False at the end of the input.
  bool next_line() {
    for (skip_space(); ends_line(peek()); skip_space()) {
      if (peek() == end) return false;
      if (take() == '\r' && peek() == '\n') take();
      ++line_;
    }
    return true;
  }

  /// Whether the input has ended. After a line's last word, that means it has no line end.
  bool at_end() { return peek() == end; }

  const std::string& source() const { return source_; }

  /// Empty at the end of the line, and valid until the next call.
  std::string_view next_word() {
    skip_space();
    word_.clear();
    for (int c = peek(); !ends_line(c) && !is_space(c) && c != '#'; c = peek()) {
      if (word_.size() == max_word)
        fail(quoted_word(word_), " is longer than ", max_word, " characters");
      word_.push_back(take());
    }
    return word_;
  }

  /// `what` names the word's role in messages.
  double real(std::string_view word, const char* what) const {
    const auto value = parse<double>(word, what, "a number");
    if (!is_finite(value)) fail(what, " is ", quoted_word(word), "; it must be finite");
    return value;
  }

  Index integer(std::string_view word, const char* what) const {
    return parse<Index>(word, what, "a whole number");
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    reject(source_, ", line ", line_, ": ", cause...);
  }

 private:
  static constexpr int end = -1;

  static bool is_space(int c) { return c == ' ' || c == '\t'; }
  static bool ends_line(int c) { return c == '\n' || c == '\r' || c == end; }

  void refill() {
    in_.read(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    if (in_.bad()) reject("cannot read ", source_);
    unread_ = {buffer_.data(), static_cast<std::size_t>(in_.gcount())};
  }

  int peek() {
    if (unread_.empty()) refill();
    return unread_.empty() ? end : static_cast<unsigned char>(unread_.front());
  }

  char take() {
    const char c = unread_.front();
    unread_.remove_prefix(1);
    return c;
  }

  void skip_space() {
    while (is_space(peek())) take();
    if (peek() != '#') return;
    while (!ends_line(peek())) take();
  }

  template <class Number>
  Number parse(std::string_view word, const char* what, const char* kind) const {
    const bool plus =
        word.size() > 1 && word[0] == '+' && word[1] != '-';  // from_chars takes none.
    const char* last = word.data() + word.size();
    Number value = 0;
    const auto [stop, error] = std::from_chars(word.data() + (plus ? 1 : 0), last, value);
    if (error == std::errc::invalid_argument || stop != last) {
      const bool comma = word.find(',') != std::string_view::npos;
      fail(what, " is ", quoted_word(word), "; it must be ", kind,
           comma ? ", with no comma: the decimal mark is a point, and spaces separate fields" : "");
    }
    if (error != std::errc()) fail(what, " is ", quoted_word(word), ", which is out of range");
    return value;
  }

  std::istream& in_;
  std::string source_;
  std::vector<char> buffer_ = std::vector<char>(1U << 16U);
  std::string_view unread_;
  std::string word_;
  Index line_ = 1;
};

}  // namespace plumbline::detail
