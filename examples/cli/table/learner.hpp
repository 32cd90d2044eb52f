#pragma once

#include <algorithm>
#include <cmath>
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
  std::vector<int> clusters;  ///< Row by row.
  Names kept;                 ///< Row by row.

  bool is_fitted(std::size_t i) const { return weights[i] > 0 && (held.empty() || !held[i]); }
};

/// Finds the schema of a CSV file from its rows. Only those that will be fitted give levels.
class Learner {
 public:
  Learner(const Columns& columns, const TableOptions& options)
      : columns_(columns), options_(options) {}

  /// Without a formula, every block that passes here adds to the levels.
  void count(const Block& block) {
    rows_ += block.weights.size();
    for (const std::string& name : block.table.names()) {
      const tables::Cells& column = cells(block.table[name]);
      if (column.texts == nullptr) continue;
      pl::detail::List<Use>& uses = uses_[name];
      uses.resize(column.texts->size());
      for (std::size_t i = 0; const int code : column.codes) {
        uses[code] = std::max(uses[code], block.is_fitted(i++) ? Use::fitted : Use::unfitted);
      }
    }
  }

  /// `block` is the last that was counted. Numerals are taken from it alone.
  Schema by_flags(const Block& block, char decimal_mark) const {
    const pl::Table& table = block.table;
    tables::PlainDesign plain;
    for (const ColumnReader* column : columns_.features) {
      plain.features.push_back({column->name, levels_of_feature(*column, table)});
    }
    bool has_numerals = false;
    for (const ColumnReader* column : columns_.targets) {
      has_numerals = column->kind == Kind::numeral;
      set_target(plain, column->name,
                 has_numerals ? numerals_in(table, column->name, decimal_mark)
                              : levels(*column, table, Use::unfitted));
      if (!reference(*column) || plain.classes[0] == plain.classes.minCoeff()) continue;
      fail("--categorical names ", in_quotes(*reference(*column)), " as the first class, but",
           " classes that are numbers go in ascending order; name only the column");
    }
    Schema schema{.design = make_design(std::move(plain), options_.memory_limit),
                  .missing = options_.missing,
                  .has_numerals = has_numerals};
    if (schema.features == 0) fail("every feature of ", origin(table).name, " has a single value");
    for (const auto& entry : columns_.references) schema.declared.insert(entry.first);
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
    if (design.features() == 0) fail("the formula has no term to fit");
    if (options_.target_use == Target::number && !design.classes().empty()) {
      fail("the target must be a number here, but ", in_quotes(design.response()),
           " has the levels ", listed(design.classes()), "; try --loss logistic, or svm");
    }
    return {.design = design, .has_formula = true};
  }

 private:
  /// The most that any row with a level does for it.
  enum class Use : char { dropped, unfitted, fitted };

  static constexpr const char* no_fitted_row =
      "no row is left to fit: all are held out or of weight 0";

  std::optional<std::string> reference(const ColumnReader& column) const {
    const auto found = columns_.references.find(column.name);
    return found == columns_.references.end() ? std::nullopt : found->second;
  }

  /// Those of at least this use; none for numbers. They are sorted, so that the order of the rows
  /// does not matter, but with any reference in front.
  Names levels(const ColumnReader& column, const pl::Table& table, Use least) const {
    Names order;
    if (column.kind == Kind::number) return order;
    for (pl::Index code = 0; const Use use : uses_.at(column.name)) {
      const std::string& level = (*cells(table[column.name]).texts)[code++];
      if (use >= least) order.push_back(level);
    }
    if (order.empty()) fail(no_fitted_row);
    std::ranges::sort(order);
    const auto wanted = reference(column);
    const auto first = wanted ? std::ranges::find(order, csv::level_of(*wanted)) : order.begin();
    if (first == order.end()) {
      fail("--categorical names the reference ", in_quotes(*wanted), ", but column ",
           in_quotes(column.name), " has only ", listed(order),
           least == Use::fitted ? ", besides any whose rows are all held out or of weight 0" : "");
    }
    std::rotate(order.begin(), first, first + 1);
    return order;
  }

  /// Also tells the user of them.
  tables::Dictionary levels_of_feature(const ColumnReader& column, const pl::Table& table) const {
    if (column.holds_numbers()) return {};
    const std::string& name = column.name;
    const tables::Dictionary fitted(levels(column, table, Use::fitted));
    Names others = levels(column, table, Use::unfitted);
    if (column.kind == Kind::text && others.size() > 10 && 2 * others.size() > rows_) {
      fail(origin(table).name, ", column ", in_quotes(name), ": ", others.size(),
           " different texts in ", rows_, " rows look like names rather than levels. Add --ignore ",
           shell_word(name), ", or --categorical ", shell_word(name));
    }
    std::erase_if(others, [&](const std::string& level) { return fitted.find(level) >= 0; });
    options_.note(
        text("column ", in_quotes(name), " has ", counted(fitted.size(), "level"), " (",
             listed(fitted.texts()), "); the reference is ", in_quotes(fitted[0]),
             others.empty() ? "" : ". Left out, as no fitted row has them: ", listed(others)));
    return fitted;
  }

  const Columns& columns_;
  const TableOptions& options_;
  std::map<std::string, pl::detail::List<Use>> uses_;  ///< Of each column's levels, by code.
  std::size_t rows_ = 0;
};

}  // namespace cli
