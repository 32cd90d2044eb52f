#include "table/rows.hpp"

#include <utility>

namespace cli {

Rows::Rows(Lines& lines, const TableOptions& options)
    : lines_(lines),
      options_(options),
      layout_(find_layout(lines, options)),
      header_(lines.name(), layout_.names),
      splitter_(layout_.delimiter) {
  for (std::size_t bytes = 0; sample_.size() < sample_rows && bytes < sample_bytes;) {
    const Record* record = read();
    if (record == nullptr) break;
    bytes += sample_.emplace_back(*record).bytes();
  }
  if (sample_.empty()) fail(lines.name(), " has a header but no rows");
}

const Record* Rows::next() {
  if (sample_.empty()) return read();
  taken_ = std::move(sample_.front());
  sample_.pop_front();
  return &taken_;
}

const Record* Rows::read() {
  while (read_record()) {
    const Record& record = splitter_.record();
    const bool is_remark =
        record[0] == "```" || (record[0].starts_with("# ") && record.size() < header_.named_size());
    if (record.filled_size() > 0 && !is_remark) {
      check_width(record);
      return &record;
    }
    ++passed_over_;
  }
  if (const std::size_t count = std::exchange(passed_over_, 0); count > 0) {
    options_.note("passed over " + counted(count, "empty or comment line"));
  }
  return nullptr;
}

bool Rows::read_record() {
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
  fail(lines_.place(record.line()), ", column ", record.size() + 1,
       ": a quote is not closed at the end of its cell. Correct it, or add --skip-lines ",
       record.line());
}

void Rows::check_width(const Record& record) const {
  const bool is_short = record.size() < header_.named_size();
  if (!is_short && record.filled_size() <= header_.size()) return;
  fail(lines_.place(record.line()), " has ", counted(record.size(), "cell"), ", but the table has ",
       counted(header_.named_size(), "column"),
       is_short ? "" : " (a cell that holds the delimiter needs quotes)",
       ". Correct it, or add --skip-lines ", record.line(),
       "; if the table is misread, add --delimiter or --header");
}

}  // namespace cli
