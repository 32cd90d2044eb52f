#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/io/csv/layout.hpp"

namespace plumbline::detail::csv {

using Positions = std::vector<std::size_t>;

/// Finds columns by their names.
class Header : public Layout {
 public:
  explicit Header(const Lines& lines) : Layout(find_layout(lines)), lines_(lines) {
    for (std::size_t j = 0; j < size(); ++j) {
      by_lower_case_.emplace(lower_case(name(j)), j);
      if (names[j].empty()) continue;
      named.push_back(names[j]);
      named_size = j + 1;
    }
  }

  std::size_t size() const { return names.size(); }
  /// A column without a name goes by its position, from 1.
  std::string name(std::size_t j) const { return names[j].empty() ? text(j + 1) : names[j]; }

  /// Case matters only where it tells two columns apart.
  std::optional<std::size_t> find(const std::string& name) const {
    const std::string wanted = normalized(printable(trimmed(name)));
    Positions exact;
    Positions loose;
    for (auto [at, end] = by_lower_case_.equal_range(lower_case(wanted)); at != end; ++at) {
      (names[at->second] == wanted ? exact : loose).push_back(at->second);
    }
    const auto& found = exact.empty() ? loose : exact;
    if (found.size() > 1) {
      reject(lines_.name, ": columns ", found[0] + 1, " and ", found[1] + 1, " are both called ",
             in_quotes(wanted), "; rename one, or pick others with ",
             lines_.settings.option("features"));
    }
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  /// `asker` is who wants it, for the message if it is not there.
  std::size_t position(const std::string& name, const std::string& asker) const {
    if (const auto found = find(name)) return *found;
    reject(lines_.name, ": ", no_such_column(name, named), ". It is asked for by ", asker,
           ", and the columns are ", listed(named),
           size() == 1 ? "; if they are split wrongly, add " + lines_.settings.option("delimiter")
                       : "");
  }

  /// Each entry of this option is a name, or else several with commas between them.
  Positions positions(const Names& entries, const char* option) const {
    Positions found;
    for (const std::string& entry : entries) {
      std::istringstream parts(entry);
      const char separator = find(entry) ? '\0' : ',';
      for (std::string part; std::getline(parts, part, separator);) {
        found.push_back(position(part, lines_.settings.option(option)));
      }
    }
    return found;
  }

  Names named;                 ///< The names without the gaps.
  std::size_t named_size = 0;  ///< Rows may leave out the columns past this, which have no names.

 private:
  const Lines& lines_;
  std::multimap<std::string, std::size_t> by_lower_case_;
};

/// The records of a CSV file that are data: below the header, not empty, and as wide as it is.
class Rows {
 public:
  Rows(Lines& lines, const Header& header)
      : lines_(lines), header_(header), splitter_(header.delimiter) {
    for (std::size_t bytes = 0; sample_.size() < sample_rows && bytes < sample_bytes;) {
      const Record* record = read();
      if (record == nullptr) break;
      bytes += sample_.emplace_back(*record).cells.size() + record->size();
    }
    if (sample_.empty()) reject(lines.name, " has a header but no rows");
  }

  /// The first rows, until `next` takes them.
  const std::deque<Record>& sample() const { return sample_; }

  /// Null at the end, and valid until the next call.
  const Record* next() {
    if (sample_.empty()) return read();
    taken_ = std::move(sample_.front());
    sample_.pop_front();
    return &taken_;
  }

 private:
  const Record* read() {
    while (read_record()) {
      const Record& record = splitter_.record();
      const bool is_remark = record[0] == "```" ||
                             (starts_with(record[0], "# ") && record.size() < header_.named_size);
      if (record.filled_size() > 0 && !is_remark) {
        check_width(record);
        return &record;
      }
      ++passed_over_;
    }
    if (const std::size_t count = std::exchange(passed_over_, 0); count > 0) {
      settings_.note("passed over " + counted(count, "empty or comment line"));
    }
    return nullptr;
  }

  bool read_record() {
    std::size_t bytes = 0;
    while (lines_.next(line_)) {
      if (line_.number <= header_.last_heading_line) continue;
      const Splitter::State state = splitter_.add(line_);
      if (state == Splitter::State::complete) return true;
      bytes += line_.text.size() + 1;
      if (state == Splitter::State::stray_quote || bytes > max_line_bytes) break;
    }
    if (bytes == 0) return false;
    const Record& record = splitter_.record();
    reject(lines_.place(record.line), ", column ", record.size() + 1,
           ": a quote is not closed at the end of its cell. Correct it, or add ",
           settings_.skipping(record.line));
  }

  void check_width(const Record& record) const {
    const bool is_short = record.size() < header_.named_size;
    if (!is_short && record.filled_size() <= header_.size()) return;
    if (!is_short) refuse_split_decimals(lines_, record, header_.size(), header_.delimiter);
    reject(lines_.place(record.line), " has ", counted(record.size(), "cell"),
           ", but the table has ", counted(header_.named_size, "column"),
           is_short ? "" : " (a cell that holds the delimiter needs quotes)",
           ". Correct it, or add ", settings_.skipping(record.line),
           "; if the table is misread, add ", settings_.option("delimiter"), " or ",
           settings_.option("header_line"));
  }

  Lines& lines_;
  const Settings& settings_ = lines_.settings;
  const Header& header_;
  Splitter splitter_;
  std::deque<Record> sample_;
  Record taken_;
  Line line_;
  std::size_t passed_over_ = 0;
};

}  // namespace plumbline::detail::csv
