// The classes of a target, in either kind of file.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "plumbline/io/json/levels.hpp"
#include "table/reader.hpp"

namespace cli {

/// The different texts of a column, sorted. Numerals are `label_text`s, which must be fit for
/// classes; if all are plainly spelt they give none, which leaves a column of numbers.
inline Names labels_in(const pl::Table& table, const std::string& name, bool are_numerals,
                       char decimal_mark) {
  const tables::Cells& column = cells(table[name]);
  std::set<int> codes;
  std::map<double, std::string> by_number;
  Names labels;
  bool are_plain = are_numerals;
  for (pl::Index row = 0; row < column.codes.size(); ++row) {
    if (!codes.insert(column.codes[row]).second) continue;
    const std::string& label = labels.emplace_back((*column.texts)[column.codes[row]]);
    if (!are_numerals) continue;
    const double number =
        parse_plain(label).value_or(csv::parse_number(label, decimal_mark).value_or(0));
    // From 2^53 on, it is whole numbers that differ and still round alike.
    const bool is_exact = std::abs(number) < 0x1p53;
    if (const auto [twin, is_new] = by_number.emplace(number, label); is_exact && !is_new) {
      fail(tables::place(table, row, {name}), ": the label ", in_quotes(label),
           " is the same number as ", in_quotes(twin->second), " above. Spell them alike, or, if",
           " they are different classes, name the column of a CSV file with --categorical");
    }
    if (labels.size() > max_classes) {
      fail(tables::place(table, row, {name}), ": the target has more than ", max_classes,
           " values, which look like measurements rather than classes. Add --task regression");
    }
    are_plain = are_plain && is_exact && label == exact_text(number);
  }
  std::ranges::sort(labels);
  return are_plain ? Names() : labels;
}

/// With no `levels` it is a number.
inline void set_target(tables::PlainDesign& plain, const std::string& name, const Names& levels) {
  plain.target = {name, tables::Dictionary(levels)};
  plain.classes = pl::detail::io::level_labels(levels);
}

}  // namespace cli
