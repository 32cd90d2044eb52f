#pragma once

#include <cstddef>
#include <deque>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "table/options.hpp"

namespace cli {

struct Line {
  std::size_t number = 0;
  std::string text;
};

/// The lines of a UTF-8 text, ended by LF, CRLF or CR, without a byte-order mark or the
/// `skip_lines`. It reads once from start to end, so the text may be a pipe.
class Lines {
 public:
  /// `name` stands for the text in messages. `in` and `options` must outlive this.
  Lines(std::istream& in, std::string name, const TableOptions& options);

  /// The first lines, until `next` takes them.
  const std::deque<Line>& sample() const { return sample_; }

  bool next(Line& line);

  const std::string& name() const { return name_; }
  /// "data.csv, line 7".
  std::string place(std::size_t line) const;

 private:
  bool read_wanted(Line& line);
  bool read(Line& line);
  bool has_input();

  std::istream& in_;
  std::string name_;
  const TableOptions& options_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::deque<Line> sample_;
  std::size_t bytes_ = 0;
  std::size_t count_ = 0;
};

}  // namespace cli
