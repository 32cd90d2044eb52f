#include "table/levels.hpp"

namespace cli {
namespace {

std::string loosely(std::string_view cell) {
  if (cell.ends_with('.')) cell.remove_suffix(1);
  return lower_case(cell);
}

}  // namespace

Levels::Levels(const Names& levels) {
  for (const std::string& level : levels) {
    codes_.emplace(level, places_.size());
    places_.push_back(places_.size());
  }
}

std::optional<std::size_t> Levels::find(std::string_view cell) const {
  const auto found = codes_.find(printable(cell));
  return found == codes_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t Levels::add(std::string_view cell) {
  spellings_.emplace(loosely(cell), printable(cell));
  return codes_.emplace(printable(cell), size()).first->second;
}

const std::string* Levels::twin_of(std::string_view cell) const {
  const auto found = spellings_.find(loosely(cell));
  return found == spellings_.end() ? nullptr : &found->second;
}

void Levels::settle(Column& column) {
  Names& levels = column.levels;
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
