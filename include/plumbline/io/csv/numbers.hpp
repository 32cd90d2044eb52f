#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "plumbline/core/numbers.hpp"
#include "plumbline/io/csv/unicode.hpp"
#include "plumbline/io/number.hpp"

// What the text of one cell means, if it is a number as people write one.

namespace plumbline::detail::csv {

/// A finite number in C's notation. One too small for a double is 0.
inline std::optional<double> parse_plain(std::string_view plain) {
  const auto value = io::parse_real(plain);
  return value && is_finite(*value) ? value : std::nullopt;
}

/// A percent sign at the end or a currency sign in front, outside or inside a sign; or else empty.
inline std::string_view unit_of(std::string_view cell) {
  if (ends_with(cell, "%") || ends_with(cell, "%)")) return "%";
  cell.remove_prefix(starts_with(cell, "\u2212") ? 3 : cell.find_first_of("+-(") == 0 ? 1 : 0);
  for (const std::string_view currency : {"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9"}) {
    if (starts_with(cell, currency)) return currency;
  }
  return {};
}

/// With typographic minus signs, spaces and apostrophes as ASCII, and without its unit.
inline std::string simplified(std::string_view cell, std::string_view unit) {
  std::string ascii(cell);
  for (const auto& [from, to] : {std::pair{"\u2212", "-"},
                                 {"\u2013", "-"},
                                 {"\u00A0", " "},
                                 {"\u202F", " "},
                                 {"\u2009", " "},
                                 {"\u2019", "'"}}) {
    if (!is_all_ascii(ascii)) ascii = replaced(std::move(ascii), from, to);
  }
  if (unit.empty()) return ascii;
  const std::size_t at = ascii.find(unit);
  ascii.erase(at, unit.size());
  const std::size_t gap = unit == "%" ? at - 1 : at;
  return gap < ascii.size() && ascii[gap] == ' ' ? ascii.erase(gap, 1) : ascii;
}

/// Takes the sign off `number`, wherever it stands. True if it is a minus.
inline bool take_minus(std::string_view& number) {
  const bool bracketed = starts_with(number, "(") && ends_with(number, ")");
  const bool leading = starts_with(number, "-");
  const bool trailing = !leading && !starts_with(number, "+") && ends_with(number, "-");
  if (bracketed || leading || starts_with(number, "+")) number.remove_prefix(1);
  if (bracketed || trailing) number.remove_suffix(1);
  return bracketed || leading || trailing;
}

/// Takes the digits before the decimal mark off `number`, without the marks between thousands.
inline std::string take_whole_part(std::string_view& number, char decimal_mark) {
  std::string whole(io::take_digits(number));
  if (whole.empty() || whole.size() > 3 || whole[0] == '0') return whole;
  if (number.find_first_of(".,' ") != 0 || number[0] == decimal_mark) return whole;
  const char mark = number[0];
  for (std::string_view rest = number; io::take_character(rest, mark); number = rest) {
    const std::string_view group = io::take_digits(rest);
    if (group.size() != 3) break;
    whole += group;
  }
  return whole;
}

/// A finite number with this decimal mark: 1e-3, +2, 1,234.5, 1 234, (5), 5-, $5, or 5% for 0.05.
inline std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  if (cell.size() > 400) return {};
  if (decimal_mark == '.' || cell.find('.') == std::string_view::npos) {
    if (const auto value = parse_plain(cell)) return value;
  }
  const std::string_view unit = unit_of(cell);
  const std::string ascii = simplified(cell, unit);
  std::string_view rest = ascii;
  const bool negative = take_minus(rest);
  std::string plain = take_whole_part(rest, decimal_mark);
  if (io::take_character(rest, decimal_mark)) {
    if (rest.empty()) return {};
    plain += '.';
  } else if (!rest.empty() && rest[0] != 'e' && rest[0] != 'E') {
    return {};
  }
  const auto value = parse_plain(plain.append(rest).append(unit == "%" ? "e-2" : ""));
  return value && negative ? std::optional(-*value) : value;
}

inline std::optional<double> parse_either(std::string_view cell) {
  const auto value = parse_number(cell, '.');
  return value ? value : parse_number(cell, ',');
}

inline bool is_number(std::string_view cell) { return parse_either(cell).has_value(); }

/// Only digits, of which the first is a needless zero: 007.
inline bool is_zero_padded(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '0' && std::all_of(cell.begin(), cell.end(), is_digit);
}

/// The label that a cell with this value stands for. That is the number for 1, +1, 1.0 and 1e0, but
/// the cell itself where the number would lose something: 007, 1.10, 5%, 9007199254740993.
inline std::string label_text(std::string_view cell, double value) {
  const std::string number = exact_text(value);
  const std::string_view digits = cell.substr(cell.find_first_of("+-") == 0 ? 1 : 0);
  const bool is_decimal = cell.find_first_of("eE") == std::string_view::npos;
  const auto significant = digits.substr(0, digits.find_last_not_of("0.,") + 1);
  const bool is_rounded =
      std::count_if(significant.begin(), significant.end(), is_digit) > 15 && cell != number;
  const bool is_padded = is_zero_padded(digits.substr(0, digits.find_first_of(".,"))) ||
                         (value != std::floor(value) && ends_with(cell, "0"));
  const bool keeps = std::abs(value) >= 0x1p53 || !unit_of(cell).empty() ||
                     (is_decimal && (is_rounded || is_padded));
  return keeps ? std::string(cell) : number;
}

/// Like a date, a time or a measurement with its unit.
inline bool resembles_number(std::string_view cell) {
  const auto is_prefix = [](char c) {  // Bytes past ASCII are mostly currency signs here.
    return !is_ascii(c) || std::string_view("+-($<>~.' ").find(c) != std::string_view::npos;
  };
  const auto start = std::find_if_not(cell.begin(), cell.end(), is_prefix);
  return start != cell.end() && start - cell.begin() <= 5 && is_digit(*start);
}

/// Empty, or a word such as NA.
inline bool is_missing_word(std::string_view cell) {
  if (cell.size() > 4) return false;
  const std::string word = lower_case(cell);
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "nan" ||
         word == "-nan" || word == "null";
}

/// The codes that the user has declared. -200 also stands for -200.0.
class MissingCodes {
 public:
  explicit MissingCodes(Names codes) : texts(std::move(codes)) {
    for (const std::string& code : texts) {
      if (!is_utf8(code)) reject("a code for missing values is not UTF-8 text");
      if (const auto value = parse_number(code, '.')) values_.push_back(*value);
    }
  }

  bool has(std::string_view cell) const { return std::count(texts.begin(), texts.end(), cell) > 0; }
  bool has(double value) const { return std::count(values_.begin(), values_.end(), value) > 0; }

  bool has_text_or_value(std::string_view cell) const {
    const auto value = values_.empty() ? std::nullopt : parse_either(cell);
    return has(cell) || (value && has(*value));
  }

  const Names texts;

 private:
  List<double> values_;
};

}  // namespace plumbline::detail::csv
