#include "input.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iostream>

namespace cli {

Input::Input(const Arguments& arguments, Target target_use, Terminal& terminal,
             const Schema* schema)
    : path_(arguments.file), terminal_(terminal), options_(arguments.table) {
  if (path_ != "-") {
    file_.open(path_, std::ios::binary);
    if (!file_) fail("cannot open ", printable(path_), ": ", std::strerror(errno));
    if (std::filesystem::is_directory(path_)) fail(printable(path_), " is a folder, not a file");
    if (std::filesystem::is_regular_file(path_)) size_ = std::filesystem::file_size(path_);
  } else if (isatty(STDIN_FILENO) != 0) {
    fail("name a data file, or pipe one in");
  }
  options_.target_use = target_use;
  options_.note = [this](const std::string& message) { terminal_.note(message); };
  options_.progress = [this](std::size_t bytes) {
    terminal_.show(
        text("reading: ", bytes >> 20U, size_ ? text(" of ", *size_ >> 20U) : "", " MiB"));
  };
  start(schema);
}

void Input::start(const Schema* schema) {
  const bool is_file = file_.is_open();
  lines_.emplace(is_file ? file_ : std::cin, is_file ? printable(path_) : "standard input",
                 options_);
  reader_ = make_reader(*lines_, options_, schema);
}

std::size_t Input::survey() {
  reader_->skim();
  const Schema schema = reader_->schema();
  const std::size_t rows = reader_->counts().kept;
  reader_.reset();
  options_.note = [](const std::string&) {};  // All has been said once.
  file_.clear();
  file_.seekg(0);
  start(&schema);
  return rows;
}

void Input::note_dropped() const {
  const RowCounts& counts = reader_->counts();
  if (counts.dropped == 0) return;
  terminal_.note(text("dropped ", counts.dropped, " of ", counts.dropped + counts.kept,
                      " rows as incomplete (missing: ", missing_by_column(counts), ')'));
}

}  // namespace cli
