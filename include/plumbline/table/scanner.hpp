#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "plumbline/core/numbers.hpp"
#include "plumbline/io/number.hpp"
#include "plumbline/table/formula.hpp"

namespace plumbline::detail::tables {

/// The words of a formula, and errors that point into it.
class Scanner {
 public:
  explicit Scanner(std::string_view formula) : formula_(formula) { advance(0); }

  /// Where the next word starts.
  std::size_t position() const { return next_; }
  bool at_end() const { return rest().empty(); }
  std::string_view rest() const { return formula_.substr(next_); }

  /// The text from there to the end of the last word taken.
  std::string since(std::size_t start) const {
    return printable(formula_.substr(start, end_ - start));
  }

  bool take(std::string_view symbol) {
    const bool is_next = starts_with(rest(), symbol);
    if (is_next) advance(symbol.size());
    return is_next;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail_for_want_of(in_quotes(symbol));
  }

  std::optional<double> number() {
    std::string_view after = rest();
    if (!is_at_number()) return {};
    io::take_digits(after);
    if (io::take_character(after, '.')) io::take_digits(after);
    if (io::take_character(after, 'e') || io::take_character(after, 'E')) {
      io::take_sign(after);
      io::take_digits(after);
    }
    const std::size_t length = rest().size() - after.size();
    const auto value = io::parse_real(rest().substr(0, length));
    if (!value || !is_finite(*value) || (!after.empty() && is_letter(after[0]))) {
      fail(next_, "this is not a finite number; a name that starts with a digit needs `backticks`");
    }
    advance(length);
    return value;
  }

  /// The name that comes next, if it has no backticks. It is not taken.
  std::string_view word() const {
    const std::string_view all = rest();
    std::size_t length = 0;
    while (length < all.size() && (is_letter(all[length]) || is_digit(all[length]))) ++length;
    return all.substr(0, is_at_number() ? 0 : length);
  }

  /// Takes the name and the bracket, if a call of that function comes next.
  bool take_call(std::string_view function) {
    Scanner ahead = *this;
    const bool is_next = word() == function && ahead.take(function) && ahead.take("(");
    if (is_next) *this = ahead;
    return is_next;
  }

  /// Between backticks, a backslash makes the next character plain.
  std::string name() {
    if (!starts_with(rest(), "`")) {
      std::string plain(word());
      if (plain.empty()) fail_for_want_of("a column");
      advance(plain.size());
      return plain;
    }
    std::string odd;
    for (std::size_t k = 1; k < rest().size(); ++k) {
      if (rest()[k] == '`') {
        advance(k + 1);
        return odd;
      }
      if (rest()[k] == '\\' && k + 1 < rest().size()) ++k;
      odd += rest()[k];
    }
    fail(next_, "this backtick is not closed");
  }

  /// parse(), one level further in.
  template <class Parse>
  auto nested(const Parse& parse) {
    if (++depth_ > max_nesting) fail(next_, text("nesting is past the limit of ", max_nesting));
    auto result = parse();
    --depth_;
    return result;
  }

  [[noreturn]] void fail_for_want_of(const std::string& wanted) const {
    fail(next_, at_end() ? "it ends where it needs " + wanted : wanted + " must come here");
  }

  /// Shows the formula around that position, with a caret under it.
  [[noreturn]] void fail(std::size_t at, const std::string& cause) const {
    const auto characters = [](std::string_view part) {
      return part.size() -
             static_cast<std::size_t>(std::count_if(part.begin(), part.end(), continues));
    };
    std::size_t from = at > 60 ? at - 60 : 0;
    while (from < at && continues(formula_[from])) ++from;
    const std::string before =
        (from > 0 ? "..." : "") + printable(formula_.substr(from, at - from));
    reject("in the formula, at character ", characters(formula_.substr(0, at)) + 1, ": ", cause,
           "\n  ", before, abridged(formula_.substr(at)), "\n  ",
           std::string(characters(before), ' '), '^');
  }

 private:
  static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.' || !is_ascii(c);
  }

  bool is_at_number() const {
    const std::string_view digits = rest().substr(starts_with(rest(), ".") ? 1 : 0);
    return !digits.empty() && is_digit(digits[0]);
  }

  void advance(std::size_t length) {
    end_ = next_ + length;
    next_ = std::min(formula_.find_first_not_of(" \t\r\n", end_), formula_.size());
  }

  std::string_view formula_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  Index depth_ = 0;
};

/// A name as a formula must spell it.
inline std::string in_backticks(const std::string& name) {
  return '`' + replaced(replaced(name, "\\", "\\\\"), "`", "\\`") + '`';
}

}  // namespace plumbline::detail::tables
