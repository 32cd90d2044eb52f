#include "table/levels.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/io/json/levels.hpp"

namespace cli {

int Levels::add(const std::string& level) {
  const int code = names_.add(level);
  if (code == is_fitted_.size()) is_fitted_.push_back(0);
  return code;
}

int Levels::add_numeral(const std::string& label, double number,
                        const std::function<std::string()>& where) {
  if (const int known = names_.find(label); known >= 0) return known;
  // From 2^53 on, it is whole numbers that differ and still round alike.
  const auto twin = std::find(numbers_.begin(), numbers_.end(), number);
  if (twin != numbers_.end() && std::abs(number) < 0x1p53) {
    fail(where(), ": the label ", in_quotes(label), " is the same number as ",
         in_quotes(names_[twin - numbers_.begin()]),
         " above. Spell them alike, or, if they are different classes, name the column of a CSV",
         " file with --categorical");
  }
  if (names_.texts().size() == max_classes) {
    fail(where(), ": the target has more than ", max_classes, " different values, which look like",
         " measurements rather than classes. Add --task regression");
  }
  numbers_.push_back(number);
  return add(label);
}

Names Levels::in_order(const Column& column) const {
  Names order = names_.texts();
  std::ranges::sort(order);
  if (column.levels.empty()) return order;
  const auto reference = std::ranges::find(order, csv::level_of(column.levels[0]));
  if (reference == order.end()) {
    fail("--categorical names the reference ", in_quotes(column.levels[0]), ", but column ",
         in_quotes(column.name), " has only ", listed(order));
  }
  std::rotate(order.begin(), reference, reference + 1);
  return order;
}

Names Levels::settle_feature(Column& column) const {
  const auto is_fitted = [&](const std::string& name) {
    return is_fitted_[names_.find(name)] != 0;
  };
  Names order = in_order(column);
  if (!column.levels.empty() && !is_fitted(order[0])) {
    fail("--categorical names the reference ", in_quotes(order[0]), ", but its rows in column ",
         in_quotes(column.name), " are all held out or of weight 0");
  }
  std::erase_if(order, std::not_fn(is_fitted));
  if (order.empty()) fail("no row is left to fit: all are held out or of weight 0");
  column.levels = std::move(order);
  Names others = names_.texts();
  std::erase_if(others, is_fitted);
  return others;
}

void Levels::settle_target(Column& column) const {
  const bool names_first = !column.levels.empty();
  column.levels = in_order(column);
  column.classes = classes_of(column.levels);
  if (names_first && column.classes[0] != std::ranges::min(column.classes)) {
    fail("--categorical names ", in_quotes(column.levels[0]),
         " as the first class, but classes that are numbers go in ascending order; name only the "
         "column");
  }
  const auto is_plain = [](double number, const std::string& name) {
    return std::abs(number) < 0x1p53 && name == exact_text(number);
  };
  const Names& names = names_.texts();
  if (std::equal(numbers_.begin(), numbers_.end(), names.begin(), names.end(), is_plain)) {
    column = {column.name};
  }
}

std::vector<double> classes_of(const Names& levels) {
  const Eigen::VectorXd classes = plumbline::detail::io::level_labels(levels);
  return {classes.begin(), classes.end()};
}

}  // namespace cli
