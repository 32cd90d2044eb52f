#include "table/levels.hpp"

namespace cli {
namespace {

std::string loosely(std::string_view cell) {
  if (cell.ends_with('.')) cell.remove_suffix(1);
  return lower_case(cell);
}

/// pandas writes a column of whole numbers as 1.0, 2.0 once it has a gap.
std::string level_of(std::string_view cell) {
  const std::size_t digits_end = cell.find_first_not_of("-0123456789");
  const bool is_whole = digits_end > 0 && digits_end != std::string_view::npos &&
                        (cell.substr(digits_end) == ".0" || cell.substr(digits_end) == ",0");
  return printable(is_whole ? cell.substr(0, digits_end) : cell);
}

}  // namespace

Levels::Levels(const Names& levels) {
  for (const std::string& level : levels) {
    codes_.emplace(level, places_.size());
    places_.push_back(places_.size());
  }
}

std::optional<std::size_t> Levels::find(std::string_view cell) const {
  const auto found = codes_.find(level_of(cell));
  return found == codes_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t Levels::add(std::string_view cell) {
  spellings_.emplace(loosely(cell), printable(cell));
  return codes_.emplace(level_of(cell), size()).first->second;
}

const std::string* Levels::twin_of(std::string_view cell) const {
  const auto found = spellings_.find(loosely(cell));
  return found == spellings_.end() ? nullptr : &found->second;
}

void Levels::settle(Column& column) {
  Names& levels = column.levels;
  if (!levels.empty()) levels[0] = level_of(levels[0]);
  const std::optional<std::string> reference =
      levels.empty() ? std::nullopt : std::optional(levels[0]);
  places_.assign(size(), 0);
  for (const auto& [level, code] : codes_) {
    if (level == reference) continue;
    places_[code] = levels.size();
    levels.push_back(level);
  }
  if (reference && !codes_.contains(*reference)) {
    fail("--categorical names the reference ", in_quotes(*reference), ", but column ",
         in_quotes(column.name), " has only ", listed({levels.begin() + 1, levels.end()}));
  }
}

}  // namespace cli
