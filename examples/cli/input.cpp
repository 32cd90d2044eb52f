#include "input.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <map>

#include "holdout.hpp"
#include "plumbline/diagnostics.hpp"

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

Data Input::read_whole() {
  Data data = reader_->read();
  note_dropped();
  return data;
}

std::pair<Data, Data> Input::read_split(const HoldoutArguments& arguments) {
  Data data = read_whole();
  note_missing_codes(data);
  Holdout holdout(arguments, data.rows());
  Data held = holdout.take_from(data);
  holdout.check_parts();
  return {std::move(data), std::move(held)};
}

/// Nothing else would tell someone who fits a file full of -200s. It is cheap beside the parsing
/// only while the columns are few.
void Input::note_missing_codes(const Data& data) const {
  const Schema& schema = reader_->schema();
  if (schema.columns.empty() || schema.features > 100) return;
  std::map<double, Names> columns;
  const auto search = [&](const auto& X, const Names& names) {
    for (const auto& code : plumbline::diagnose(X, data.weights, {}).missing_codes) {
      if (code.value == 0) continue;
      columns[code.value].push_back(names[static_cast<std::size_t>(code.column)]);
    }
  };
  std::visit([&](const auto& X) { search(X, schema.feature_names()); }, data.X);
  if (options_.target_use == Target::number) search(Dense(data.y), {schema.target->name});
  for (const auto& [value, where] : columns) {
    terminal_.note(text(exact_text(value), " recurs far from the other values of ", listed(where),
                        "; if it marks missing values, add --missing ", exact_text(value)));
  }
}

void Input::note_dropped() const {
  const RowCounts& counts = reader_->counts();
  if (counts.dropped == 0) return;
  terminal_.note(text("dropped ", counts.dropped, " of ", counts.dropped + counts.kept,
                      " rows as incomplete (missing: ", missing_by_column(counts), ')'));
}

}  // namespace cli
