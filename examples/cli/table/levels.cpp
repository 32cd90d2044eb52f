#include "table/levels.hpp"

#include <algorithm>
#include <cmath>

#include "plumbline/io/csv/column.hpp"
#include "plumbline/io/json/levels.hpp"

namespace cli {

void Levels::add(const std::string& level, bool is_fitted) {
  const int code = names_.add(level);
  is_fitted_.resize(names_.size());
  if (is_fitted) is_fitted_[code] = 1;
}

void Levels::add_numeral(const std::string& label, double number,
                         const std::function<std::string()>& where) {
  if (names_.find(label) >= 0) return;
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
  add(label, false);
}

Names Levels::in_order() const {
  Names order = names_.texts();
  std::ranges::sort(order);
  if (!reference_) return order;
  const auto reference = std::ranges::find(order, csv::level_of(*reference_));
  if (reference == order.end()) {
    fail("--categorical names the reference ", in_quotes(*reference_), ", but column ",
         in_quotes(column_), " has only ", listed(order));
  }
  std::rotate(order.begin(), reference, reference + 1);
  return order;
}

Names Levels::fitted() const {
  Names order = in_order();
  if (reference_ && !is_fitted(order[0])) {
    fail("--categorical names the reference ", in_quotes(order[0]), ", but its rows in column ",
         in_quotes(column_), " are all held out or of weight 0");
  }
  std::erase_if(order, [&](const std::string& level) { return !is_fitted(level); });
  if (order.empty()) fail("no row is left to fit: all are held out or of weight 0");
  return order;
}

Names Levels::unfitted() const {
  Names others = names_.texts();
  std::erase_if(others, [&](const std::string& level) { return is_fitted(level); });
  return others;
}

void Levels::settle_target(tables::PlainDesign& plain) const {
  plain.target = {column_};
  const auto is_plain = [](double number, const std::string& name) {
    return std::abs(number) < 0x1p53 && name == exact_text(number);
  };
  if (std::ranges::equal(numbers_, names_.texts(), is_plain)) return;
  const Names order = in_order();
  plain.target = {column_, tables::Dictionary(order)};
  plain.classes = pl::detail::io::level_labels(order);
  if (!reference_ || plain.classes[0] == plain.classes.minCoeff()) return;
  fail("--categorical names ", in_quotes(order[0]), " as the first class, but classes that are",
       " numbers go in ascending order; name only the column");
}

}  // namespace cli
