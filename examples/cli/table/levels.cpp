#include "table/levels.hpp"

#include <algorithm>
#include <cmath>

#include "plumbline/io/json/levels.hpp"

namespace cli {

Levels::Levels(const Column& column) {
  for (const std::string& name : column.levels) {
    const std::size_t k = size();
    codes_.emplace(name, k);
    levels_.push_back(
        {.name = name,
         .value = column.classes.empty() ? static_cast<double>(k) : column.classes[k]});
  }
}

std::optional<std::size_t> Levels::find(const std::string& level) const {
  const auto found = codes_.find(level);
  return found == codes_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t Levels::add(const std::string& level) {
  const auto [entry, is_new] = codes_.try_emplace(level, size());
  if (is_new) levels_.push_back({level});
  return entry->second;
}

std::size_t Levels::add_numeral(const std::string& label, double number,
                                const std::function<std::string()>& where) {
  if (const auto known = find(label)) return *known;
  // From 2^53 on, it is whole numbers that differ and still round alike.
  const auto twin = std::ranges::find(levels_, std::optional(number), &Level::number);
  if (twin != levels_.end() && std::abs(number) < 0x1p53) {
    fail(where(), ": the label ", in_quotes(label), " is the same number as ",
         in_quotes(twin->name),
         " above. Spell them alike, or, if they are different classes, name the column of a CSV",
         " file with --categorical");
  }
  if (size() == max_classes) {
    fail(where(), ": the target has more than ", max_classes, " different values, which look like",
         " measurements rather than classes. Add --task regression");
  }
  const std::size_t code = add(label);
  levels_[code].number = number;
  return code;
}

std::vector<Levels::Level*> Levels::in_order(const Column& column) {
  std::vector<Level*> order;
  for (const auto& [name, code] : codes_) order.push_back(&levels_[code]);
  if (column.levels.empty()) return order;
  const auto reference = std::ranges::find(order, csv::level_of(column.levels[0]), &Level::name);
  if (reference == order.end()) {
    Names names;
    for (const Level* level : order) names.push_back(level->name);
    fail("--categorical names the reference ", in_quotes(column.levels[0]), ", but column ",
         in_quotes(column.name), " has only ", listed(names));
  }
  std::rotate(order.begin(), reference, reference + 1);
  return order;
}

void Levels::settle_feature(Column& column) {
  const std::vector<Level*> order = in_order(column);
  if (!column.levels.empty() && !order[0]->is_fitted) {
    fail("--categorical names the reference ", in_quotes(order[0]->name),
         ", but its rows in column ", in_quotes(column.name), " are all held out or of weight 0");
  }
  column.levels.clear();
  for (Level* level : order) {
    if (!level->is_fitted) continue;
    level->value = static_cast<double>(column.levels.size());
    column.levels.push_back(level->name);
  }
  if (column.levels.empty()) fail("no row is left to fit: all are held out or of weight 0");
}

void Levels::settle_target(Column& column) {
  const std::vector<Level*> order = in_order(column);
  const bool names_first = !column.levels.empty();
  column.levels.clear();
  for (const Level* level : order) column.levels.push_back(level->name);
  column.classes = classes_of(column.levels);
  if (names_first && column.classes[0] != std::ranges::min(column.classes)) {
    fail("--categorical names ", in_quotes(column.levels[0]),
         " as the first class, but classes that are numbers go in ascending order; name only the "
         "column");
  }
  for (std::size_t k = 0; k < size(); ++k) order[k]->value = column.classes[k];
  const auto is_plain = [](const Level& level) {
    return level.number && std::abs(*level.number) < 0x1p53 &&
           level.name == exact_text(*level.number);
  };
  if (std::ranges::all_of(levels_, is_plain)) column = {column.name};
}

std::vector<double> classes_of(const Names& levels) {
  const Eigen::VectorXd classes = plumbline::detail::io::level_labels(levels);
  return {classes.begin(), classes.end()};
}

}  // namespace cli
