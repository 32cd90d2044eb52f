#pragma once

#include <cstddef>
#include <fstream>
#include <memory>
#include <optional>
#include <utility>

#include "arguments.hpp"
#include "table/reader.hpp"
#include "terminal.hpp"

namespace cli {

/// The data file or standard input, with the reader's notes and progress on the terminal.
class Input {
 public:
  Input(const Arguments& arguments, Target target_use, Terminal& terminal,
        const Schema* schema = nullptr);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  Reader* operator->() const { return reader_.get(); }
  const std::string& name() const { return lines_->name(); }

  /// False for a pipe.
  bool can_reread() const { return size_.has_value(); }

  /// Reads through to settle the schema, and goes back to the start. Returns the rows to come.
  std::size_t survey();

  Data read_whole();

  /// The rows to fit, and those held out.
  std::pair<Data, Data> read_split(const HoldoutArguments& arguments);

  /// Says how many rows were dropped, if any, and for which columns.
  void note_dropped() const;

 private:
  void start(const Schema* schema);
  void note_missing_codes(const Data& data) const;

  std::string path_;
  Terminal& terminal_;
  TableOptions options_;
  std::optional<std::size_t> size_;
  std::ifstream file_;
  std::optional<Lines> lines_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace cli
