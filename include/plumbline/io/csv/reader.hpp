#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/io/csv/column.hpp"
#include "plumbline/io/csv/rows.hpp"

namespace plumbline::detail::csv {

/// Reads some columns of a file: `add` them and `start`; `keep` each `next` row that is wanted; and
/// `take` those as a table, at the end or a block at a time.
class Reader {
 public:
  /// The lines must outlive this.
  Reader(Lines& lines, const Names& missing)
      : header(lines),
        context{lines, MissingCodes(missing), header.delimiter == ',' || header.delimiter == ' '},
        rows(lines, header) {}

  /// These are to be `categorical` or of `number`s, whatever they look like.
  Positions declare(const Names& names, Kind kind) {
    Positions found = header.positions(names, kind == Kind::number ? "numeric" : "categorical");
    for (const std::size_t j : found) {
      if (declared.emplace(j, kind).first->second == kind) continue;
      reject(in_quotes(header.name(j)), " cannot be both numeric and categorical");
    }
    return found;
  }

  /// The other columns that have names. One that has none, but holds something, gets a note.
  Positions all_but(std::initializer_list<Positions> lists) const {
    std::set<std::size_t> left_out;
    for (const Positions& list : lists) left_out.insert(list.begin(), list.end());
    Positions others;
    for (std::size_t j = 0; j < header.size(); ++j) {
      if (left_out.count(j) > 0) continue;
      const auto has_value = [&](const Record& record) { return is_value(record[j]); };
      if (!header.names[j].empty()) {
        others.push_back(*header.find(header.names[j]));  // It refuses a name that two have.
      } else if (std::any_of(rows.sample().begin(), rows.sample().end(), has_value)) {
        settings_.note(text("left out column ", j + 1, ", which has no name"));
      }
    }
    return others;
  }

  ColumnReader& add(std::size_t j, Kind kind = Kind::number) {
    columns.emplace_back(context, header.name(j), j).kind = kind;
    return columns.back();
  }

  /// As declared, or by the first rows. One number makes it numeric: a word is then a mistake.
  ColumnReader& add_as_found(std::size_t j, bool defers = false) {
    ColumnReader& column = add(j, declared.count(j) > 0 ? declared[j] : Kind::number);
    column.may_be_text = true;
    if (declared.count(j) > 0) return column;
    column.defers = defers;
    column.allows_leading_zeros = false;
    const Record* first = nullptr;
    std::size_t words = 0;
    std::size_t near_numbers = 0;
    for (const Record& record : rows.sample()) {
      if (!is_value(record[j])) continue;
      if (is_number(record[j])) return column;
      if (words++ == 0) first = &record;
      if (resembles_number(record[j])) ++near_numbers;
    }
    if (words > 0) column.kind = Kind::text;
    if (2 * near_numbers <= words) return column;
    // Dates and measurements would otherwise become thousands of levels.
    column.objection =
        text(column.place(first->line), ": ", in_quotes((*first)[j]),
             " is neither a plain number nor a word. Add ", settings_.option("ignore", column.name),
             ", or ", settings_.option("categorical", column.name), " to make each value a level");
    return column;
  }

  /// Only the first so many columns go into the table. Of the others, `last` is all there is.
  void start(std::size_t table_columns) {
    table_columns_ = table_columns;
    if (!context.decimal_mark) learn_decimal_mark();
    for (ColumnReader& column : columns) {
      if (!column.defers && !column.objection.empty()) reject(column.objection);
      if (!column.defers || column.kind != Kind::number) continue;
      // What is no column of numbers is kept as text, which a formula may declare to be levels.
      ColumnReader trial = column;
      for (const Record& record : rows.sample()) trial.read(record[trial.position], record.line);
      column.objection = trial.objection;
      if (!trial.objection.empty()) column.kind = Kind::text;
    }
  }

  /// Reads a row into the `last` of each column. Null at the end, and valid until the next call.
  const Record* next() {
    const Record* const record = rows.next();
    if (record == nullptr) {
      note_final_total();
      return nullptr;
    }
    refuse_total(*record);
    line_ = record->line;
    ++count_;
    for (ColumnReader& column : columns) column.read((*record)[column.position], line_);
    return record;
  }

  void keep() {
    lines_.push_back(line_);
    for (std::size_t k = 0; k < table_columns_; ++k) columns[k].keep();
    context.bytes += 16 * (columns.size() + 1);  // Arrays grow by doubling.
    context.lines.check_memory(context.bytes);
  }

  Table take(const Names& notes = {}) {
    Table table({}, {context.lines.name, std::exchange(lines_, {}), context.codes.texts, notes});
    for (std::size_t k = 0; k < table_columns_; ++k) table.add(columns[k].take());
    context.bytes = 0;
    return table;
  }

  const Header header;
  Context context;
  Rows rows;
  std::deque<ColumnReader> columns;
  std::map<std::size_t, Kind> declared;

 private:
  bool is_value(std::string_view cell) const {
    return !is_missing_word(cell) && !context.codes.has_text_or_value(cell);
  }

  /// Takes the mark that most of the first rows' numbers need.
  void learn_decimal_mark() {
    std::size_t points = 0;
    std::size_t commas = 0;
    for (const Record& record : rows.sample()) {
      for (const ColumnReader& column : columns) {
        const std::string_view cell = record[column.position];
        if (!column.holds_numbers() || context.codes.has(cell)) continue;
        const bool point = parse_number(cell, '.').has_value();
        if (point != parse_number(cell, ',').has_value()) ++(point ? points : commas);
      }
    }
    if (points + commas > 0) context.decimal_mark = points >= commas ? '.' : ',';
  }

  /// A row of totals has numbers in all the right places, and would outweigh the data.
  void refuse_total(const Record& record) const {
    std::size_t j = 0;
    while (record[j].empty()) ++j;
    if (record[j].size() > 12) return;
    std::string word = lower_case(record[j]);
    if (ends_with(word, ":")) word.pop_back();
    if (word != "total" && word != "totals" && word != "subtotal" && word != "grand total" &&
        word != "sum") {
      return;
    }
    for (const ColumnReader& column : columns) {
      if (column.position == j && column.kind == Kind::categorical) return;
    }
    reject(context.lines.place(record.line), ", column ", in_quotes(header.name(j)), ": ",
           in_quotes(record[j]), " looks like the start of a row of sums. Add ",
           settings_.skipping(record.line), ", or ",
           settings_.option("categorical", header.name(j)), " if it is a level");
  }

  /// One with no label, or a label in another language, is known by its numbers. They could be
  /// chance, so this only warns.
  void note_final_total() {
    const auto is_total = [](const ColumnReader& column) {
      return column.kind == Kind::number && !is_nan(column.last) &&
             std::abs(column.sum - 2 * column.last) < 1e-3 * std::abs(column.last);
    };
    const auto totals = std::count_if(columns.begin(), columns.end(), is_total);
    if (std::exchange(count_, 0) < 4 || totals < 2) return;
    settings_.note(text("line ", line_, " is the sum of the rows above it in ", totals,
                        " columns; if it is a row of totals, add ", settings_.skipping(line_)));
  }

  const Settings& settings_ = context.lines.settings;
  std::vector<std::size_t> lines_;  ///< Of the rows that are kept.
  std::size_t table_columns_ = 0;
  std::size_t count_ = 0;
  std::size_t line_ = 0;
};

}  // namespace plumbline::detail::csv
