#pragma once

#include <cstddef>
#include <fstream>
#include <memory>
#include <optional>
#include <utility>

#include "arguments.hpp"
#include "holdout.hpp"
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
  const std::string& name() const { return lines_->name; }

  /// Before reading in blocks: reads through, if need be and if it can, to count the rows and to
  /// settle the schema.
  void look_ahead();

  Data read_whole();

  /// The rows to fit, and those held out.
  std::pair<Data, Data> read_split();

  /// After the last block: checks the holdout, and says which rows were left out and why.
  void finish() const;

 private:
  void start(const Schema* schema);
  void restart(const Schema* schema, std::size_t total_rows);
  void note_missing_codes(const Data& data) const;

  std::string path_;
  Terminal& terminal_;
  TableOptions options_;
  HoldoutArguments holdout_arguments_;
  Holdout holdout_;
  std::optional<std::size_t> size_;  ///< Unknown for a pipe.
  std::ifstream file_;
  std::optional<Lines> lines_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace cli
