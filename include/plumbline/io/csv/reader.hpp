#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/io/csv/column.hpp"
#include "plumbline/io/csv/rows.hpp"

namespace plumbline::detail::csv {

/// Some rows of the chosen fields.
struct Block {
  std::vector<Column> columns;
  Origin origin;
};

/// Reads chosen columns of a file, a block of rows at a time.
class Reader {
 public:
  /// `lines` and `settings` must outlive this.
  Reader(Lines& lines, const Settings& settings, const Names& missing)
      : rows_(lines, settings),
        context_{lines,
                 settings,
                 MissingCodes(missing),
                 {settings.decimal_mark, rows_.delimiter() == ',' || rows_.delimiter() == ' '}} {}

  const Header& header() const { return rows_.header(); }
  const std::vector<ColumnReader>& columns() const { return columns_; }
  char decimal_mark() const { return context_.numbers.mark.value_or('.'); }

  /// Whether a column can be read by default. If not, and it holds anything, that gets a note.
  bool is_named(std::size_t j) const {
    if (!header().is_named(j) && first_value(j) != nullptr) {
      settings().note(text("left out column ", j + 1, ", which has no name"));
    }
    return header().is_named(j);
  }

  /// By the first rows. One number makes a column numeric: a word in it is then a mistake.
  Field guess(std::size_t j) const {
    Field field{header().name(j), j};
    std::size_t words = 0;
    std::size_t near_numbers = 0;
    for (const Record& record : rows_.sample()) {
      if (!is_value(record[j])) continue;
      if (is_number(record[j])) return field;
      ++words;
      if (resembles_number(record[j])) ++near_numbers;
    }
    if (words > 0) field.kind = Field::Kind::text;
    field.is_doubtful = 2 * near_numbers > words;
    return field;
  }

  /// Whether one of the first rows has a number there that is above 0 and below 1.
  bool has_share(std::size_t j) const {
    for (const Record& record : rows_.sample()) {
      for (const char mark : {'.', ','}) {
        const double value = parse_number(record[j], mark).value_or(0);
        if (value > 0 && value < 1) return true;
      }
    }
    return false;
  }

  /// Once, before reading.
  void choose(const std::vector<Field>& fields) {
    learn_decimal_mark(fields);
    std::vector<Field> doubtful;
    for (const Field& field : fields) {
      ColumnReader& column = columns_.emplace_back(field, context_);
      if (field.is_doubtful && field.defers) column.objection = doubt({field});
      if (field.is_doubtful && !field.defers) doubtful.push_back(field);
      if (!field.defers || field.kind != Field::Kind::number) continue;
      // What is no column of numbers is kept as text, which a formula may declare to be levels.
      ColumnReader trial(field, context_);
      for (const Record& record : rows_.sample()) trial.add(record[field.position], record.line());
      column.objection = trial.objection;
      if (!trial.objection.empty()) column.field.kind = Field::Kind::text;
    }
    if (!doubtful.empty()) reject(doubt(doubtful));
  }

  /// Fewer rows only at the end.
  Block read(std::size_t rows = std::numeric_limits<std::size_t>::max()) {
    Block block{{}, {context_.lines.name(), {}, context_.codes.texts()}};
    std::vector<std::size_t>& lines = block.origin.lines;
    while (lines.size() < rows) {
      const Record* const record = rows_.next();
      if (record == nullptr) {
        note_final_total();
        break;
      }
      refuse_total(*record);
      lines.push_back(last_line_ = record->line());
      ++count_;
      std::size_t bytes = 16 * (columns_.size() + 1) * lines.size();  // Arrays grow by doubling.
      for (ColumnReader& column : columns_) {
        column.add((*record)[column.field.position], last_line_);
        bytes += column.text_bytes;
      }
      if (bytes <= settings().memory_limit) continue;
      throw ResourceLimit(text("the rows of ", block.origin.name, " need more than memory_limit, ",
                               settings().memory_limit, " bytes; raise it, or read fewer columns"));
    }
    for (ColumnReader& column : columns_) block.columns.push_back(column.take());
    return block;
  }

 private:
  const Settings& settings() const { return context_.settings; }

  bool is_value(std::string_view cell) const {
    return !is_missing_word(cell) && !context_.codes.has_text_or_value(cell);
  }

  const Record* first_value(std::size_t j) const {
    for (const Record& record : rows_.sample()) {
      if (is_value(record[j])) return &record;
    }
    return nullptr;
  }

  /// Dates and measurements would otherwise become thousands of levels.
  std::string doubt(const std::vector<Field>& fields) const {
    std::string names;
    for (const Field& field : fields) names += (names.empty() ? "" : ",") + field.name;
    const Record& record = *first_value(fields[0].position);
    return text(context_.lines.place(record.line()), ", column ", in_quotes(fields[0].name), ": ",
                in_quotes(record[fields[0].position]),
                " is neither a plain number nor a word. Add ", settings().option("ignore", names),
                ", or ", settings().option("categorical", names), " to make each value a level");
  }

  /// Takes the mark that most of the first rows' numbers need.
  void learn_decimal_mark(const std::vector<Field>& fields) {
    if (context_.numbers.mark) return;
    std::size_t points = 0;
    std::size_t commas = 0;
    for (const Record& record : rows_.sample()) {
      for (const Field& field : fields) {
        const std::string_view cell = record[field.position];
        if (!field.holds_numbers() || context_.codes.has(cell)) continue;
        const bool point = parse_number(cell, '.').has_value();
        if (point != parse_number(cell, ',').has_value()) ++(point ? points : commas);
      }
    }
    if (points + commas > 0) context_.numbers.mark = points >= commas ? '.' : ',';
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
    for (const ColumnReader& column : columns_) {
      if (column.field.position == j && column.field.kind == Field::Kind::categorical) return;
    }
    reject(context_.lines.place(record.line()), ", column ", in_quotes(header().name(j)), ": ",
           in_quotes(record[j]), " looks like the start of a row of sums. Add ",
           settings().skipping(record.line()), ", or ",
           settings().option("categorical", header().name(j)), " if it is a level");
  }

  /// One with no label, or a label in another language, is known by its numbers. They could be
  /// chance, so this only warns.
  void note_final_total() {
    const auto is_total = [](const ColumnReader& column) {
      return column.field.kind == Field::Kind::number && !is_nan(column.last) &&
             std::abs(column.sum - 2 * column.last) < 1e-3 * std::abs(column.last);
    };
    const auto totals = std::count_if(columns_.begin(), columns_.end(), is_total);
    if (std::exchange(count_, 0) < 4 || totals < 2) return;
    settings().note(text("line ", last_line_, " is the sum of the rows above it in ", totals,
                         " columns; if it is a row of totals, add ",
                         settings().skipping(last_line_)));
  }

  Rows rows_;
  Context context_;
  std::vector<ColumnReader> columns_;
  std::size_t count_ = 0;
  std::size_t last_line_ = 0;
};

}  // namespace plumbline::detail::csv
