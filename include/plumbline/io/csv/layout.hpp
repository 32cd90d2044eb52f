#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "plumbline/io/csv/numbers.hpp"
#include "plumbline/io/csv/splitter.hpp"

// Finding from a file's first lines how it is laid out.

namespace plumbline::detail::csv {

struct Layout {
  char delimiter = ',';
  /// Empty where the header has a gap. Without a header they are 1, 2, 3, ...
  Names names;
  /// The data start below this line.
  std::size_t last_heading_line = 0;
};

inline bool is_word(std::string_view cell) { return !is_missing_word(cell) && !is_number(cell); }

/// The records of the first lines, less the empty and the malformed ones.
struct Preview {
  Preview(const Lines& lines, char delimiter, std::size_t first_line) {
    Splitter splitter(delimiter);
    for (const Line& line : lines.sample()) {
      if (line.number < first_line || splitter.add(line) != Splitter::State::complete) continue;
      if (splitter.record().filled_size() == 0) continue;
      records.push_back(splitter.record());
      last_lines.push_back(line.number);
    }
    // Titles are at the top and footnotes are few, so the lower half shows the shape of the data.
    std::map<std::size_t, std::size_t> sizes;
    for (std::size_t i = records.size() / 2; i < records.size(); ++i) ++sizes[records[i].size()];
    std::size_t rows = 0;
    for (const auto& [size, count] : sizes) {
      if (count >= rows) std::tie(width, rows) = std::pair(size, count);
    }
    std::vector<std::size_t> numbers(width);
    std::vector<std::size_t> words(width);
    for (std::size_t i = records.size() / 2; i < records.size(); ++i) {
      for (std::size_t j = 0; j < width && records[i].size() == width; ++j) {
        if (!is_missing_word(records[i][j])) ++(is_number(records[i][j]) ? numbers : words)[j];
      }
    }
    double filled = 0;
    for (std::size_t j = 0; j < width; ++j) {
      if (numbers[j] + words[j] == 0) continue;
      ++filled;
      filled_width = j + 1;
      if (numbers[j] >= words[j]) numeric_columns.push_back(j);
    }
    numeric_share = static_cast<double>(numeric_columns.size()) / std::max(filled, 1.0);
  }

  /// In how many of the numeric columns the cell of this record passes the test.
  template <class Test>
  std::size_t count(const Record& record, const Test& test) const {
    const auto end =
        std::lower_bound(numeric_columns.begin(), numeric_columns.end(), record.size());
    const auto passes = [&](std::size_t j) { return test(record[j]); };
    return static_cast<std::size_t>(std::count_if(numeric_columns.begin(), end, passes));
  }

  std::vector<Record> records;
  std::vector<std::size_t> last_lines;
  std::size_t width = 0;
  std::size_t filled_width = 0;
  std::vector<std::size_t> numeric_columns;
  double numeric_share = 0;
};

/// Above the first row of numbers, the first record with the most words, if it spans the data.
inline std::optional<std::size_t> find_header(const Preview& preview) {
  std::optional<std::size_t> header;
  std::size_t most = 0;
  for (std::size_t i = 0; i < preview.records.size(); ++i) {
    const Record& record = preview.records[i];
    if (record.size() < preview.filled_width) continue;
    if (2 * preview.count(record, is_number) > preview.numeric_columns.size()) break;
    if (header && preview.count(record, is_word) == 0 && !preview.numeric_columns.empty()) continue;
    std::size_t words = 0;
    for (std::size_t j = 0; j < record.size(); ++j) words += is_word(record[j]) ? 1U : 0U;
    const bool is_comment = starts_with(record[0], "# ") && header && words == most;
    const bool follows_comment = header && starts_with(preview.records[*header][0], "#");
    if (words > most || (words == most && words > 0 && follows_comment && !is_comment)) {
      header = i;
      most = words;
    }
  }
  if (header && !preview.numeric_columns.empty() &&
      2 * preview.count(preview.records[*header], is_word) < preview.numeric_columns.size()) {
    return {};
  }
  return header;
}

/// Of those that split the rows, one that splits a header alike, and then yields the most numbers.
inline char find_delimiter(const Lines& lines, std::optional<std::size_t> header_line) {
  if (!lines.sample().empty()) {
    const std::string& first = lines.sample().front().text;
    if (first.size() == 5 && starts_with(first, "sep=")) return first.back();  // Excel's hint.
  }
  char best = ',';
  std::pair best_merit(false, -1.0);
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    const Preview preview(lines, delimiter, header_line.value_or(0));
    const bool is_prose = delimiter == ' ' && preview.numeric_share <= 0.5;
    const bool has_header = header_line != 0U && preview.numeric_share > 0 && find_header(preview);
    const std::pair merit(has_header, preview.numeric_share);
    if (preview.width < 2 || is_prose || merit <= best_merit) continue;
    best = delimiter;
    best_merit = merit;
  }
  return best;
}

inline bool is_units_row(const Preview& preview, const Record& record, const Settings& options) {
  const MissingCodes codes(options.missing);
  const auto is_failed_value = [&](std::string_view raw) {
    const std::string cell = lower_case(raw);
    const bool is_formula_error = cell.size() > 1 && starts_with(cell, "#");
    return codes.has(raw) || is_formula_error || cell == "?" || ends_with(cell, "inf");
  };
  return preview.count(record, is_number) == 0 && preview.count(record, is_word) >= 2 &&
         preview.count(record, is_failed_value) == 0;
}

/// R's write.table starts each row with its name in quotes, and gives that column no heading.
inline bool has_row_names(const Lines& lines, const Preview& preview) {
  const auto is_quoted = [](const Line& line) { return starts_with(line.text, "\""); };
  const auto is_full = [&](const Record& record) { return record.size() == preview.width; };
  const auto& records = preview.records;
  return records[0].size() + 1 == preview.width && records[0].filled_size() == records[0].size() &&
         std::all_of(records.begin() + 1, records.end(), is_full) &&
         std::all_of(lines.sample().begin(), lines.sample().end(), is_quoted);
}

inline Names names_in(const Record& header) {
  Names names;
  for (std::size_t j = 0; j < header.size(); ++j) names.push_back(normalized(printable(header[j])));
  if (starts_with(names[0], "# ")) names[0].erase(0, 2);  // As numpy.savetxt writes a header.
  return names;
}

/// For a record with too many cells, if numbers such as 12,5 would explain them all.
inline void refuse_split_decimals(const Lines& lines, const Record& record, std::size_t columns,
                                  char delimiter) {
  std::size_t splits = 0;
  std::string example;
  for (std::size_t j = 0; delimiter == ',' && j + 1 < record.size(); ++j) {
    const std::string whole = text(record[j], ',', record[j + 1]);
    if (record[j].empty() || !parse_number(whole, ',')) continue;
    if (splits++ == 0) example = whole;
    ++j;
  }
  if (record.size() <= columns || record.size() > columns + splits) return;
  reject(
      lines.place(record.line), " has ", counted(record.size(), "cell"), " for ",
      counted(columns, "name"), ". If ", in_quotes(example), " or the like is one number, with a",
      " decimal comma or a comma between thousands, put such numbers in quotes, or save the file",
      " with semicolons between the cells. If not, a cell has a comma or a name is missing");
}

inline Layout find_layout(const Lines& lines) {
  const Settings& options = lines.settings;
  const std::size_t first_line = options.header_line.value_or(0);
  Layout layout;
  layout.delimiter =
      options.delimiter ? *options.delimiter : find_delimiter(lines, options.header_line);
  const Preview preview(lines, layout.delimiter, first_line);
  const auto& records = preview.records;
  if (first_line > 0 && (records.empty() || records[0].line != first_line)) {
    reject(lines.place(first_line), ", which ", options.option("header_line"),
           " names, is empty, has an unmatched quote, or is not among the first ",
           counted(lines.sample().size(), "line"));
  }
  if (records.empty()) reject(lines.name, " has no rows");
  for (const Record& record : records) {
    if (record.size() <= max_columns) continue;
    reject(lines.place(record.line), " has more than the limit of ", max_columns, " columns");
  }
  if (options.header_line == 0U) {
    for (std::size_t j = 1; j <= preview.filled_width; ++j) layout.names.push_back(text(j));
    return layout;
  }

  const auto header = options.header_line ? std::optional<std::size_t>(0) : find_header(preview);
  if ((!header || options.header_line) && has_row_names(lines, preview)) {
    layout.names = names_in(records[0]);
    layout.names.insert(layout.names.begin(), "");
    layout.last_heading_line = preview.last_lines[0];
    options.note("the header is one name short, so the first column is taken for R's row names");
    return layout;
  }
  if (!header) {
    if (records.size() > 1 && preview.count(records[0], is_number) == 0) {
      refuse_split_decimals(lines, records[1], records[0].size(), layout.delimiter);
    }
    reject(lines.place(records[0].line), ": no line above the data has a name for each of the ",
           counted(preview.filled_width, "column"), ", with the cells split at ",
           layout.delimiter == '\t' ? "tabs" : in_quotes(text(layout.delimiter)), ". Add ",
           options.option("header_line", "0"),
           " if there is none (the columns are then 1, 2, ...), ", options.option("header_line"),
           " to point to it, or ", options.option("delimiter"), " if that is wrong");
  }
  layout.names = names_in(records[*header]);
  layout.last_heading_line = preview.last_lines[*header];
  if (*header > 0) {
    options.note(text("took line ", records[*header].line,
                      " as the header and passed over what is above it; ",
                      options.option("header_line"), " chooses another"));
  }
  const std::size_t below = *header + 1;
  if (below < records.size() && is_units_row(preview, records[below], options)) {
    layout.last_heading_line = preview.last_lines[below];
    options.note(text("passed over line ", records[below].line,
                      ", which is under the header and has no numbers, as a row of units"));
  }
  return layout;
}

}  // namespace plumbline::detail::csv
