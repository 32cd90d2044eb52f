#include "input.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <map>

#include "plumbline/diagnostics.hpp"

namespace cli {

Input::Input(const Arguments& arguments, Target target_use, Terminal& terminal,
             const Schema* schema)
    : path_(arguments.file),
      terminal_(terminal),
      options_(arguments.table),
      holdout_arguments_(arguments.holdout),
      holdout_(arguments.holdout) {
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
  if (arguments.holdout.share() > 0) {
    const bool by_class = target_use == Target::label && arguments.holdout.random > 0;
    options_.hold_out = [this, by_class](auto y, auto weights) {
      return by_class ? holdout_.choose_by_class(y, weights) : holdout_.choose(y.size());
    };
  }
  start(schema);
}

void Input::start(const Schema* schema) {
  const bool is_file = file_.is_open();
  lines_.emplace(is_file ? file_ : std::cin, is_file ? printable(path_) : "standard input",
                 options_);
  reader_ = make_reader(*lines_, options_, schema);
}

void Input::restart(const Schema* schema, std::size_t total_rows) {
  reader_.reset();
  file_.clear();
  file_.seekg(0);
  holdout_ = Holdout(holdout_arguments_, total_rows);
  start(schema);
}

void Input::look_ahead() {
  std::size_t rows = 0;
  if (holdout_arguments_.last > 0) {
    if (!size_)
      fail(
          "--holdout-last with --stream counts the rows first, so it needs a file rather than a "
          "pipe");
    const auto hold_out = std::exchange(options_.hold_out, {});
    const auto note = std::exchange(options_.note, [](const std::string&) {});
    reader_->skim();
    rows = reader_->counts().kept;
    restart(nullptr, rows);
    options_.hold_out = hold_out;
    options_.note = note;
  }
  if (!size_ || !reader_->may_widen) return;
  reader_->skim();
  const Schema schema = reader_->schema();
  options_.note = [](const std::string&) {};  // All has been said once.
  restart(&schema, rows);
}

Data Input::read_whole() {
  Data data = reader_->read();
  finish();
  return data;
}

std::pair<Data, Data> Input::read_split() {
  Data data = read_whole();
  note_missing_codes(data);
  Data held = take_held_out(data);
  return {std::move(data), std::move(held)};
}

/// Nothing else would tell someone who fits a file full of -200s. It is cheap beside the parsing
/// only while the columns are few.
void Input::note_missing_codes(const Data& data) const {
  const Schema& schema = reader_->schema();
  if (!schema.has_names() || schema.features > 100) return;
  std::map<double, Names> columns;
  const auto search = [&](const auto& X, const Names& names) {
    for (const auto& code : plumbline::diagnose(X, data.weights, {}).missing_codes) {
      if (code.value == 0) continue;
      columns[code.value].push_back(names[static_cast<std::size_t>(code.column)]);
    }
  };
  std::visit([&](const auto& X) { search(X, schema.feature_names()); }, data.X);
  if (options_.target_use == Target::number) search(Dense(data.y), {schema.design.response()});
  for (const auto& [value, where] : columns) {
    terminal_.note(text(exact_text(value), " recurs far from the other values of ", listed(where),
                        "; if it marks missing values, add --missing ", exact_text(value)));
  }
}

void Input::finish() const {
  holdout_.check_parts();
  const RowCounts& counts = reader_->counts();
  if (counts.unpredictable > 0) {
    terminal_.note(text(options_.drop_unseen ? "dropped " : "the holdout score leaves out ",
                        counted(counts.unpredictable, "row"),
                        " with a level that no fitted row has"));
  }
  if (counts.dropped == 0) return;
  terminal_.note(text("dropped ", counts.dropped, " of ", counts.dropped + counts.kept,
                      " rows as incomplete (missing: ", counts.by_column(), ')'));
}

}  // namespace cli
