#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/io/csv/layout.hpp"

namespace plumbline::detail::csv {

class Header {
 public:
  Header(std::string file, Names names, const Settings& settings)
      : file_(std::move(file)), names_(std::move(names)), settings_(settings) {
    for (std::size_t j = 0; j < size(); ++j) {
      by_lower_case_.emplace(lower_case(name(j)), j);
      if (is_named(j)) named_size_ = j + 1;
    }
  }

  const std::string& file() const { return file_; }
  std::size_t size() const { return names_.size(); }
  /// Rows may leave out the columns past this, which have no names.
  std::size_t named_size() const { return named_size_; }
  bool is_named(std::size_t j) const { return !names_[j].empty(); }
  /// A column without a name goes by its position, from 1.
  std::string name(std::size_t j) const { return is_named(j) ? names_[j] : text(j + 1); }

  Names named() const {
    Names all;
    for (const std::string& each : names_) {
      if (!each.empty()) all.push_back(each);
    }
    return all;
  }

  /// Case matters only where it tells two columns apart.
  std::optional<std::size_t> find(const std::string& name) const {
    const std::string wanted = normalized(printable(trimmed(name)));
    std::vector<std::size_t> exact;
    std::vector<std::size_t> loose;
    for (auto [at, end] = by_lower_case_.equal_range(lower_case(wanted)); at != end; ++at) {
      (names_[at->second] == wanted ? exact : loose).push_back(at->second);
    }
    const auto& found = exact.empty() ? loose : exact;
    if (found.size() > 1) {
      reject(file_, ": columns ", found[0] + 1, " and ", found[1] + 1, " are both called ",
             in_quotes(wanted), "; rename one, or pick others with ", settings_.option("features"));
    }
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  /// `asker` is who wants it, for the message if it is not there.
  std::size_t position(const std::string& name, const std::string& asker) const {
    if (const auto found = find(name)) return *found;
    reject(
        file_, ": ", no_such_column(name, named()), ". It is asked for by ", asker,
        ", and the columns are ", listed(named()),
        size() == 1 ? "; if they are not split rightly, add " + settings_.option("delimiter") : "");
  }

 private:
  std::string file_;
  Names names_;
  const Settings& settings_;
  std::size_t named_size_ = 0;
  std::multimap<std::string, std::size_t> by_lower_case_;
};

/// The records of a CSV file that are data: below the header, not empty, and as wide as it is.
class Rows {
 public:
  Rows(Lines& lines, const Settings& settings)
      : lines_(lines),
        settings_(settings),
        layout_(find_layout(lines, settings)),
        header_(lines.name(), layout_.names, settings),
        splitter_(layout_.delimiter) {
    for (std::size_t bytes = 0; sample_.size() < sample_rows && bytes < sample_bytes;) {
      const Record* record = read();
      if (record == nullptr) break;
      bytes += sample_.emplace_back(*record).bytes();
    }
    if (sample_.empty()) reject(lines.name(), " has a header but no rows");
  }

  char delimiter() const { return layout_.delimiter; }
  const Header& header() const { return header_; }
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
                             (starts_with(record[0], "# ") && record.size() < header_.named_size());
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
      if (line_.number <= layout_.last_heading_line) continue;
      const Splitter::State state = splitter_.add(line_);
      if (state == Splitter::State::complete) return true;
      bytes += line_.text.size() + 1;
      if (state == Splitter::State::stray_quote || bytes > max_line_bytes) break;
    }
    if (bytes == 0) return false;
    const Record& record = splitter_.record();
    reject(lines_.place(record.line()), ", column ", record.size() + 1,
           ": a quote is not closed at the end of its cell. Correct it, or add ",
           settings_.skipping(record.line()));
  }

  void check_width(const Record& record) const {
    const bool is_short = record.size() < header_.named_size();
    if (!is_short && record.filled_size() <= header_.size()) return;
    if (!is_short) refuse_split_decimals(lines_, record, header_.size(), layout_.delimiter);
    reject(lines_.place(record.line()), " has ", counted(record.size(), "cell"),
           ", but the table has ", counted(header_.named_size(), "column"),
           is_short ? "" : " (a cell that holds the delimiter needs quotes)",
           ". Correct it, or add ", settings_.skipping(record.line()),
           "; if the table is misread, add ", settings_.option("delimiter"), " or ",
           settings_.option("header_line"));
  }

  Lines& lines_;
  const Settings& settings_;
  Layout layout_;
  Header header_;
  Splitter splitter_;
  std::deque<Record> sample_;
  Record taken_;
  Line line_;
  std::size_t passed_over_ = 0;
};

}  // namespace plumbline::detail::csv
