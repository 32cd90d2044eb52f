#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "table/columns.hpp"
#include "table/labels.hpp"

namespace cli {

/// Complete rows.
struct Block {
  pl::Table table;  ///< The features and the target.
  std::vector<double> weights;
  std::vector<bool> held;
  pl::detail::List<int> clusters;  ///< Row by row.
  std::vector<Names> kept;

  bool is_fitted(std::size_t i) const { return weights[i] > 0 && (held.empty() || !held[i]); }
};

/// Finds the schema of a CSV file from its rows. Only those that will be fitted give levels.
class Learner {
 public:
  Learner(const Columns& columns, const TableOptions& options)
      : columns_(columns), options_(options) {}

  /// The features that the flags pick take their levels from every block that passes here.
  void count(const Block& block) {
    rows_ += block.weights.size();
    for (const ColumnReader* feature : columns_.features) {
      const tables::Cells& column = cells(block.table[feature->name]);
      pl::detail::List<bool> is_settled(column.texts != nullptr ? column.texts->size() : 0);
      for (std::size_t i = 0; const int code : column.codes) {
        const bool is_fitted = block.is_fitted(i++);
        if (is_settled[code]) continue;
        is_settled[code] = is_fitted_[feature][(*column.texts)[code]] |= is_fitted;
      }
    }
  }

  /// A target takes its classes from this table alone.
  Schema by_flags(const pl::Table& table) {
    tables::PlainDesign plain;
    for (const ColumnReader* column : columns_.features) {
      plain.features.push_back({column->name, tables::Dictionary(levels_of(*column))});
    }
    bool has_numerals = false;
    for (const ColumnReader* column : columns_.targets) {
      const std::string& name = column->name;
      has_numerals = column->kind == Kind::numeral;
      const char mark = columns_.context.decimal_mark.value_or('.');
      set_target(plain, name, in_order(name, labels_in(table, name, has_numerals, mark)));
      if (!columns_.references.contains(name) || plain.classes[0] == plain.classes.minCoeff())
        continue;
      fail("classes that are numbers go in ascending order; name only the column in --categorical");
    }
    Schema schema{make_design(std::move(plain), options_.memory_limit), options_.missing};
    if (schema.features == 0) fail("every feature of ", origin(table).name, " has a single value");
    schema.has_numerals = has_numerals;
    return schema;
  }

  /// From this block alone.
  Schema by_formula(const Block& block) const {
    std::vector<pl::Index> fitted;
    for (std::size_t i = 0; i < block.weights.size(); ++i) {
      if (block.is_fitted(i)) fitted.push_back(static_cast<pl::Index>(i));
    }
    if (fitted.empty()) fail(no_fitted_row);
    const pl::Table read = block.table.select(fitted);
    pl::Table table({}, origin(read));
    for (const std::string& name : columns_.mentioned) {
      table.add(read.has(name) ? read[name] : pl::Column(name, Eigen::VectorXd::Zero(read.rows())));
    }
    const pl::Design design(columns_.formula, table, options_.memory_limit);
    for (const ColumnReader& column : columns_.columns) {
      if (column.has_twins) options_.note("warning: " + column.objection);
    }
    if (design.features() == 0) fail("the formula has no term to fit");
    if (options_.target_use == Target::number && !design.classes().empty()) {
      fail("the target must be a number here, but ", in_quotes(design.response()),
           " has the levels ", listed(design.classes()), "; try --loss logistic, or svm");
    }
    return {.design = design, .has_formula = true};
  }

 private:
  static constexpr auto no_fitted_row = "no row is left to fit: all are held out or of weight 0";

  /// Puts any reference in front.
  Names in_order(const std::string& column, Names sorted) const {
    const auto reference = columns_.references.find(column);
    if (reference == columns_.references.end()) return sorted;
    const auto first = std::ranges::find(sorted, csv::level_of(reference->second));
    if (first == sorted.end()) {
      fail("--categorical names the reference ", in_quotes(reference->second), ", but column ",
           in_quotes(column),
           " lacks it, or its rows are all held out or of weight 0. Choose among ", listed(sorted));
    }
    std::rotate(sorted.begin(), first, first + 1);
    return sorted;
  }

  /// Also tells the user of them.
  Names levels_of(const ColumnReader& feature) {
    if (feature.holds_numbers()) return {};
    const std::string& name = feature.name;
    const auto& all = is_fitted_[&feature];
    if (feature.kind == Kind::text && all.size() > 10 && 2 * all.size() > rows_) {
      fail(columns_.context.lines.name, ", column ", in_quotes(name), ": ", all.size(),
           " different texts in ", rows_, " rows look like names rather than levels. Add --ignore ",
           shell_word(name), ", or --categorical ", shell_word(name));
    }
    Names levels;
    Names others;
    for (const auto& [level, is_fitted] : all) (is_fitted ? levels : others).push_back(level);
    if (levels.empty()) fail(no_fitted_row);
    levels = in_order(name, levels);
    options_.note(
        text("column ", in_quotes(name), " has ", counted(levels.size(), "level"), " (",
             listed(levels), "); the reference is ", in_quotes(levels[0]),
             others.empty() ? "" : ". Left out, as no fitted row has them: ", listed(others)));
    return levels;
  }

  const Columns& columns_;
  const TableOptions& options_;
  /// For each feature, its levels; sorted, so that the order of the rows does not matter.
  std::map<const ColumnReader*, std::map<std::string, bool>> is_fitted_;
  std::size_t rows_ = 0;
};

}  // namespace cli
