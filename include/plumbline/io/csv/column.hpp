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

/// A column to read, and how.
struct Field {
  enum class Kind {
    number,
    numeral,      ///< Labels that are numbers, kept as their `label_text`.
    text,         ///< Found to hold words. A number in it is an error.
    categorical,  ///< Declared so. Numbers are levels too.
    verbatim      ///< Text to carry along. Only an empty cell is missing.
  };

  std::string name;
  std::size_t position = 0;
  Kind kind = Kind::number;
  Names levels{};  ///< Those that are known already.
  bool allows_leading_zeros = false;
  bool may_be_text = true;   ///< For advice.
  bool is_lenient = false;   ///< A cell that is no number is missing.
  bool defers = false;       ///< What cannot be read is the column's `objection`, not yet an error.
  bool is_doubtful = false;  ///< Its words are like dates or measurements.

  bool holds_numbers() const { return kind == Kind::number || kind == Kind::numeral; }
};

/// What the columns of one file share.
struct Context {
  const Lines& lines;
  const Settings& settings;
  MissingCodes codes;
  NumberStyle numbers;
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
  ColumnReader(Field wanted, Context& context) : field(std::move(wanted)), context_(&context) {
    for (const std::string& level : field.levels) {
      by_form_.emplace(normalized(level, true), texts_->add(level));
    }
    final_levels_ = texts_->size();
  }

  void add(std::string_view cell, std::size_t line) {
    line_ = line;
    last = no_number;
    int code = -1;
    try {
      if (field.holds_numbers() && objection.empty()) last = number(cell).value_or(no_number);
      if (field.kind == Field::Kind::numeral && !is_nan(last)) code = find(label_text(cell, last));
      if (field.kind == Field::Kind::verbatim && !cell.empty())
        code = texts_->add(std::string(cell));
      if (!field.holds_numbers() && field.kind != Field::Kind::verbatim) code = find(cell);
    } catch (const InvalidInput& error) {
      if (!field.defers) throw;
      objection = error.what();
      if (!field.holds_numbers()) code = find(cell);
    }
    field.kind == Field::Kind::number ? cells_.numbers.push_back(last)
                                      : cells_.codes.push_back(code);
    if (!is_nan(last)) sum += last;
  }

  Column take() {
    Cells block = std::exchange(cells_, {});
    block.objection = objection;
    if (field.kind != Field::Kind::number) block.texts = texts_;
    if (field.kind == Field::Kind::verbatim) texts_ = std::make_shared<Dictionary>();
    final_levels_ = texts_->size();
    text_bytes = 0;
    return {field.name, std::move(block)};
  }

  std::string place(std::size_t line) const {
    return text(context_->lines.place(line), ", column ", in_quotes(field.name));
  }

  Field field;
  std::string objection;
  bool has_twins = false;  ///< The objection is to two levels that are nearly the same.
  std::optional<std::string> first_gap;  ///< The first cell of text that was missing.
  double last = no_number;               ///< The number in the latest row.
  double sum = 0;
  std::size_t text_bytes = 0;  ///< What the new levels of this block take.

 private:
  std::string option(const char* name, std::string_view value) const {
    return context_->settings.option(name, value);
  }

  template <class... Parts>
  [[noreturn]] void refuse(std::string_view cell, const Parts&... cause) const {
    reject(place(line_), ": ", in_quotes(cell), cause...);
  }

  std::optional<double> number(std::string_view cell) {
    if (context_->codes.has(cell)) return {};
    if (const auto value = context_->numbers.read(cell)) {
      if (context_->codes.has(*value)) return {};
      if (!field.allows_leading_zeros && is_zero_padded(cell)) {
        refuse(cell, " has a leading zero, as a code does. Add ", option("categorical", field.name),
               " to make each value a level, ", option("numeric", field.name),
               " if it is a quantity, or ", option("ignore", field.name));
      }
      if (*value != 0) check_unit(cell);
      return value;
    }
    if (is_missing_word(cell) || field.is_lenient) return {};
    if (is_number(cell)) {
      reject(place(line_), ": ", context_->numbers.objection(cell, context_->settings));
    }
    refuse(cell, " is not a finite number. Add ", option("missing", cell),
           " if it marks a missing value, ",
           field.may_be_text ? option("categorical", field.name) + " if the column is text, " : "",
           "or ", context_->settings.skipping(line_), " if the line is not data");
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

  /// The code of a cell, or -1 if it is missing.
  int find(std::string_view cell) {
    const auto known = by_cell_.find(key_.assign(cell));
    return known != by_cell_.end() ? known->second
                                   : by_cell_.emplace(cell, add_level(cell)).first->second;
  }

  int add_level(std::string_view cell) {
    text_bytes += 4 * (cell.size() + 64);
    const std::string level = level_of(cell);
    const std::string form = normalized(level, true);
    const auto known = by_form_.find(form);
    const Names& words = context_->settings.level_words;
    if (cell.empty() || context_->codes.has_text_or_value(cell) ||
        (is_missing_word(cell) && known == by_form_.end() &&
         std::count(words.begin(), words.end(), cell) == 0)) {
      if (!first_gap) first_gap = cell;
      return -1;
    }
    if (known != by_form_.end()) {
      if (level == form && known->second >= final_levels_) texts_->respell(known->second, level);
      return known->second;
    }
    if (field.kind == Field::Kind::text && objection.empty()) check_word(cell, form);
    return by_form_[form] = texts_->add(level);
  }

  void check_word(std::string_view cell, std::string_view form) {
    if (is_number(cell)) {
      refuse(cell, " is a number among words. Add ", option("categorical", field.name),
             " if it is a level, or ", option("missing", ""),
             " for the words if they mark missing values");
    }
    if (ends_with(form, ".")) form.remove_suffix(1);
    const auto [twin, is_new] = by_loose_form_.try_emplace(lower_case(form), texts_->size());
    if (is_new) return;
    has_twins = true;
    refuse(cell, " is nearly ", in_quotes((*texts_)[twin->second]),
           " above. Spell them alike, or add ", option("categorical", field.name),
           " if they are different levels");
  }

  Context* context_;
  std::size_t line_ = 0;
  Cells cells_;
  std::shared_ptr<Dictionary> texts_ = std::make_shared<Dictionary>();
  int final_levels_ = 0;  ///< Those that were handed over, whose spelling must stay.
  std::unordered_map<std::string, int> by_cell_, by_form_, by_loose_form_;
  std::string key_;
  std::optional<std::string_view> unit_;
  std::string unit_cell_;
};

}  // namespace plumbline::detail::csv
