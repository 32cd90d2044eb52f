#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "plumbline/io/csv/lines.hpp"
#include "plumbline/io/csv/numbers.hpp"
#include "plumbline/table/table.hpp"

namespace plumbline::detail::csv {

enum class Kind {
  number,
  numeral,     ///< Labels that are numbers, kept as their `label_text`.
  text,        ///< Found to hold words. A number in it is an error.
  categorical  ///< Declared so. Numbers are levels too.
};

/// What the columns of one file share.
struct Context {
  const Lines& lines;
  MissingCodes codes;
  bool point_is_plain;  ///< No one who writes 1.234 for 1234 uses this delimiter.
  std::optional<char> decimal_mark = lines.settings.decimal_mark;
  std::size_t bytes = 0;  ///< What the current block takes.
};

/// pandas writes a column of whole numbers as 1.0, 2.0 once it has a gap.
inline std::string level_of(std::string_view cell) {
  const std::size_t end = std::min(cell.find_first_not_of("-0123456789"), cell.size());
  const bool is_whole = end > 0 && (cell.substr(end) == ".0" || cell.substr(end) == ",0");
  return normalized(printable(is_whole ? cell.substr(0, end) : cell));
}

/// Gathers the cells of one column, a block of rows at a time. Codes last from block to block.
class ColumnReader {
 public:
  ColumnReader(Context& context, std::string heading, std::size_t j)
      : name(std::move(heading)), position(j), context_(context) {}

  /// Levels that are known already.
  void expect(const Names& levels) {
    for (const auto& level : levels) by_form_.emplace(normalized(level, true), texts_->add(level));
    final_levels_ = texts_->size();
  }

  /// Into `last`.
  void read(std::string_view cell, std::size_t line) try {
    line_ = line;
    last = value_of(cell);
    if (!is_nan(last)) sum += last;
  } catch (const InvalidInput& error) {
    if (!defers) throw;
    objection = error.what();
    last = value_of(cell);  // After an objection nothing is checked.
  }

  /// That of the latest row's level, or -1.
  int code() const { return is_nan(last) ? -1 : static_cast<int>(last); }

  /// Adds the latest row to the block.
  void keep() {
    kind == Kind::number ? cells_.numbers.push_back(last) : cells_.codes.push_back(code());
  }

  Column take() {
    cells_.objection = objection;
    if (kind != Kind::number) cells_.texts = texts_;
    final_levels_ = texts_->size();
    return {name, std::exchange(cells_, {})};
  }

  bool holds_numbers() const { return kind == Kind::number || kind == Kind::numeral; }

  std::string place(std::size_t line) const {
    return text(context_.lines.place(line), ", column ", in_quotes(name));
  }

  std::string name;
  std::size_t position;
  Kind kind = Kind::number;
  bool allows_leading_zeros = true;
  bool may_be_text = false;  ///< For advice.
  bool is_lenient = false;   ///< A cell that is no number is missing.
  bool defers = false;       ///< What cannot be read is the `objection`, not yet an error.

  std::string objection;
  bool has_twins = false;   ///< The objection is to two levels that are nearly the same.
  double last = no_number;  ///< The latest row's number, or the code of its level; NaN if missing.
  double sum = 0;

 private:
  std::string option(const char* which, std::string_view value) const {
    return context_.lines.settings.option(which, value);
  }

  template <class... Parts>
  [[noreturn]] void refuse(std::string_view cell, const Parts&... cause) const {
    reject(place(line_), ": ", in_quotes(cell), cause...);
  }

  double value_of(std::string_view cell) {
    if (!holds_numbers()) return code_of(cell);
    const double value = objection.empty() ? number(cell) : no_number;
    return kind == Kind::number || is_nan(value) ? value : code_of(label_text(cell, value));
  }

  /// A file has one decimal mark. 1,234 is read only once some other cell has shown which it is.
  std::optional<double> parse(std::string_view cell) {
    if (context_.decimal_mark) return parse_number(cell, *context_.decimal_mark);
    const auto with_point = parse_number(cell, '.');
    const auto with_comma = parse_number(cell, ',');
    if (with_point == with_comma) return with_point;
    if (with_point && with_comma && !(context_.point_is_plain && cell.find(',') == cell.npos)) {
      if (is_lenient) return {};
      refuse(cell, " is ", exact_text(*with_point), " with ", option("decimal_mark", "."), " and ",
             exact_text(*with_comma), " with ", option("decimal_mark", ","), "; add one of them");
    }
    context_.decimal_mark = with_point ? '.' : ',';
    return with_point ? with_point : with_comma;
  }

  double number(std::string_view cell) {
    if (context_.codes.has(cell)) return no_number;
    if (const auto value = parse(cell)) {
      if (context_.codes.has(*value)) return no_number;
      if (!allows_leading_zeros && is_zero_padded(cell)) {
        refuse(cell, " has a leading zero, as a code does. Add ", option("categorical", name),
               " to make each value a level, ", option("numeric", name),
               " if it is a quantity, or ", option("ignore", name));
      }
      if (*value != 0) check_unit(cell);
      return *value;
    }
    if (is_missing_word(cell) || is_lenient) return no_number;
    if (is_number(cell)) {
      const bool has_point = context_.decimal_mark == '.';
      refuse(cell, " is not a number with a decimal ", has_point ? "point" : "comma",
             ", which the file is read with; correct the cell, or add ",
             option("decimal_mark", has_point ? "," : "."));
    }
    refuse(cell, " is not a finite number. Add ", option("missing", cell),
           " if it marks a missing value, ",
           may_be_text ? option("categorical", name) + " if the column is text, " : "", "or ",
           option("skip_lines", text(line_)), " if the line is not data");
  }

  /// $5 goes with 5, but not with another currency; and beside 5%, 7 may be 0.07.
  void check_unit(std::string_view cell) {
    const std::string_view unit =
        is_digit(cell.front()) && is_digit(cell.back()) ? "" : unit_of(cell);
    if (unit_ == unit) return;
    if (unit_ && (unit == "%" || unit_ == "%" || !(unit.empty() || unit_->empty()))) {
      refuse(cell, " has another unit than ", in_quotes(unit_cell_), " above. Write them alike");
    }
    if (unit_ && unit.empty()) return;
    unit_ = unit;
    unit_cell_ = cell;
  }

  double code_of(std::string_view cell) {
    const auto known = by_cell_.find(key_.assign(cell));
    return known != by_cell_.end() ? known->second
                                   : by_cell_.emplace(cell, add_level(cell)).first->second;
  }

  double add_level(std::string_view cell) {
    context_.bytes += 4 * (cell.size() + 64);
    if (cell.empty() || context_.codes.has_text_or_value(cell)) return no_number;
    const std::string level = level_of(cell);
    const std::string form = normalized(level, true);
    if (const auto known = by_form_.find(form); known != by_form_.end()) {
      if (level == form && known->second >= final_levels_) texts_->respell(known->second, level);
      return known->second;
    }
    const Names& words = context_.lines.settings.level_words;
    if (is_missing_word(cell) && std::count(words.begin(), words.end(), cell) == 0)
      return no_number;
    if (kind == Kind::text && objection.empty()) check_word(cell, form);
    return by_form_[form] = texts_->add(level);
  }

  void check_word(std::string_view cell, std::string_view form) {
    if (is_number(cell)) {
      refuse(cell, " is a number among words. Add ", option("categorical", name),
             " if it is a level, or ", option("missing", ""),
             " for the words if they mark missing values");
    }
    if (ends_with(form, ".")) form.remove_suffix(1);
    const auto [twin, is_new] = by_loose_form_.try_emplace(lower_case(form), texts_->size());
    if (is_new) return;
    has_twins = true;
    refuse(cell, " is nearly ", in_quotes((*texts_)[twin->second]),
           " above. Spell them alike, or add ", option("categorical", name),
           " if they are different levels");
  }

  Context& context_;
  std::size_t line_ = 0;
  Cells cells_;
  std::shared_ptr<Dictionary> texts_ = std::make_shared<Dictionary>();
  int final_levels_ = 0;  ///< Those that were handed over, whose spelling must stay.
  std::unordered_map<std::string, double> by_cell_;
  std::unordered_map<std::string, int> by_form_, by_loose_form_;
  std::string key_;
  std::optional<std::string_view> unit_;
  std::string unit_cell_;
};

}  // namespace plumbline::detail::csv
