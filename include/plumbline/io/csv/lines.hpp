#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "plumbline/io/csv/unicode.hpp"
#include "plumbline/io/input.hpp"

namespace plumbline::detail::csv {

struct Line {
  std::size_t number = 0;
  std::string text;
};

/// The lines of a UTF-8 text, ended by LF, CRLF or CR, without a byte-order mark or the
/// `skip_lines`. It reads once from start to end, so the text may be a pipe.
class Lines {
 public:
  /// A stream and the settings must outlive this.
  Lines(const io::Source& source, std::string its_name, const Settings& options)
      : name(std::move(its_name)), settings(options), in_(source, name) {
    if (has_input() && starts_with(unread_, "\xEF\xBB\xBF")) unread_.remove_prefix(3);
    std::size_t bytes = 0;
    for (Line line; sample_.size() < sample_rows && bytes < sample_bytes && read_wanted(line);) {
      bytes += line.text.size();
      sample_.push_back(line);
    }
  }

  /// The first lines, until `next` takes them.
  const std::deque<Line>& sample() const { return sample_; }

  bool next(Line& line) {
    if (sample_.empty()) return read_wanted(line);
    line = std::move(sample_.front());
    sample_.pop_front();
    return true;
  }

  std::string place(std::size_t line) const { return text(name, ", line ", line); }

  /// Throws `ResourceLimit` if the rows that are held of this text take too much.
  void check_memory(std::size_t bytes) const {
    if (bytes <= settings.memory_limit) return;
    throw ResourceLimit(text("the rows of ", name, " need more than ", settings.memory_limit,
                             " bytes; raise the memory limit, or ", settings.less_memory));
  }

  const std::string name;  ///< It stands for the text in messages.
  const Settings& settings;

 private:
  bool read_wanted(Line& line) {
    const auto& skipped = settings.skip_lines;
    while (read(line)) {
      if (std::count(skipped.begin(), skipped.end(), line.number) > 0) continue;
      if (is_utf8(line.text)) return true;
      reject(place(line.number), " is not UTF-8 text. Save the file as CSV UTF-8, or pipe it",
             " through iconv -f ENCODING -t utf-8");
    }
    return false;
  }

  bool read(Line& line) {
    if (!has_input()) return false;
    line.number = ++count_;
    line.text.clear();
    do {
      const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
      const auto length = static_cast<std::size_t>(
          std::find_if(unread_.begin(), unread_.end(), is_end) - unread_.begin());
      line.text += unread_.substr(0, length);
      unread_.remove_prefix(length);
      if (line.text.size() > max_line_bytes) {
        reject(place(count_), " is longer than the limit of ", max_line_bytes >> 20U, " MiB");
      }
    } while (unread_.empty() && has_input());
    if (unread_.empty()) return true;

    const char ending = unread_.front();
    unread_.remove_prefix(1);
    if (ending == '\r' && has_input() && unread_.front() == '\n') unread_.remove_prefix(1);
    return true;
  }

  bool has_input() {
    if (!unread_.empty()) return true;
    unread_ = in_.naming_it([&] { return in_.next(); });
    settings.progress(bytes_ += unread_.size());
    return !unread_.empty();
  }

  io::BlockReader in_;
  std::string_view unread_;
  std::deque<Line> sample_;
  std::size_t bytes_ = 0;
  std::size_t count_ = 0;
};

}  // namespace plumbline::detail::csv
