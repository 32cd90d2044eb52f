#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "plumbline/io/csv/reader.hpp"
#include "plumbline/table/parse_formula.hpp"
#include "table/reader.hpp"

namespace cli {

using csv::ColumnReader, csv::Kind, csv::Positions;

/// Adds to a reader the columns that the flags or a saved model ask for, and knows their parts.
class Columns {
 public:
  /// A `schema`, if given, is followed in place of the flags that pick features and a target.
  Columns(csv::Reader& reader, const TableOptions& options, const Schema* schema)
      : kept(reader.header.positions(options.keep, "keep")), reader_(reader), options_(options) {
    read_declarations();
    if (schema != nullptr) {
      follow(*schema);
    } else {
      options.formula.empty() ? pick_by_flags() : pick_by_formula();
    }
    if (options.target_use == Target::any) aside(add_label(position_of_target()));
    if (!options.weights.empty()) weights = aside(reader.add(position_of_weights()));
    for (const std::size_t j : header_.positions(options.clusters, "cluster")) {
      clusters.push_back(aside(reader.add(j, Kind::categorical)));
    }
    for (const auto& [name, reference] : references) {
      if (std::ranges::count(reader.columns, name, &ColumnReader::name) > 0) continue;
      fail("--categorical names ", in_quotes(name), ", which is not in use");
    }
    reader.start();
  }

  std::vector<const ColumnReader*> features;  ///< Those that the flags pick.
  std::vector<const ColumnReader*> targets;   ///< Several, if a formula's response has them.
  std::vector<const ColumnReader*> clusters;
  const ColumnReader* weights = nullptr;
  Positions kept;
  /// The columns of --categorical, with the level that it names as the first, if any.
  std::map<std::string, std::optional<std::string>> references;
  std::string formula;  ///< Empty unless a design is to be learned from one.
  Names mentioned;      ///< The columns that it mentions, in the file's order.

 private:
  std::size_t position_of_target() const { return header_.position(options_.target, "--target"); }
  std::size_t position_of_weights() const {
    return header_.position(options_.weights, "--weights");
  }

  static const ColumnReader* aside(ColumnReader& column) {
    column.is_in_table = false;
    return &column;
  }

  void read_declarations() {
    for (const std::string& entry : options_.categorical) {
      const std::size_t equals = header_.find(entry) ? std::string::npos : entry.find('=');
      for (const std::size_t j : header_.positions({entry.substr(0, equals)}, "categorical")) {
        reader_.declare({j}, Kind::categorical);
        references[header_.name(j)] =
            equals == entry.npos ? std::nullopt : std::optional(entry.substr(equals + 1));
      }
    }
    reader_.declare(header_.positions(options_.numeric, "numeric"), Kind::number);
  }

  ColumnReader& add_label(std::size_t j) {
    ColumnReader& column = reader_.add_as_found(j);
    column.is_doubtful = false;  // 1st, 2nd and 3rd are good labels.
    column.allows_leading_zeros = true;
    const auto is_share = [&](const csv::Record* record) {
      const double value = csv::parse_either((*record)[j]).value_or(0);
      return value > 0 && value < 1;
    };
    const bool are_shares =
        options_.takes_shares && std::ranges::any_of(reader_.first_values(j), is_share);
    if (options_.target_use == Target::label && column.holds_numbers() && !are_shares) {
      column.kind = Kind::numeral;
    }
    return column;
  }

  void pick_by_flags() {
    if (options_.target.empty() && options_.target_use != Target::none) {
      fail("name the column to predict with --target. ", reader_.context.lines.name, " has ",
           listed(header_.named()));
    }
    Positions chosen = header_.positions(options_.features, "features");
    Positions taken = chosen;
    if (!options_.target.empty()) taken.push_back(position_of_target());
    if (!options_.weights.empty()) taken.push_back(position_of_weights());
    std::ranges::sort(taken);
    if (const auto twice = std::ranges::adjacent_find(taken); twice != taken.end()) {
      fail("column ", in_quotes(header_.name(*twice)), " is asked for twice");
    }
    for (const Positions& more : {header_.positions(options_.ignore, "ignore"),
                                  header_.positions(options_.clusters, "cluster"), kept}) {
      taken.insert(taken.end(), more.begin(), more.end());
    }
    if (chosen.empty()) chosen = reader_.all_but(taken);
    if (chosen.empty()) fail(reader_.context.lines.name, " has no column left to use as a feature");
    for (const std::size_t j : chosen) features.push_back(&reader_.add_as_found(j));
    if (options_.target_use == Target::label) targets = {&add_label(position_of_target())};
    if (options_.target_use != Target::number) return;
    targets = {&reader_.add(position_of_target())};
    if (!references.contains(targets[0]->name)) return;
    fail("the target must be a number here, so not --categorical");
  }

  /// `.` leaves out the weights, unless the formula also names them.
  tables::Formula parsed() const {
    Names offered = header_.names;
    for (const std::size_t j : header_.positions(options_.ignore, "ignore")) offered[j].clear();
    std::erase(offered, "");
    if (!options_.weights.empty()) {
      Names others = offered;
      std::erase(others, header_.name(position_of_weights()));
      try {
        return tables::parse_formula(formula, others);
      } catch (const pl::InvalidInput&) {
      }
    }
    return tables::parse_formula(formula, offered);
  }

  void pick_by_formula() {
    if (!options_.target.empty() || !options_.features.empty()) {
      fail("--formula names the target and the features, so leave out --target and --features");
    }
    if (!csv::is_utf8(options_.formula)) fail("the formula is not UTF-8 text");
    formula = csv::normalized(options_.formula);
    const tables::Formula terms = parsed();
    const tables::Dictionary names(terms.columns);
    for (const std::string& name : header_.names) {
      if (names.find(name) >= 0) mentioned.push_back(name);
    }
    if (terms.response < 0 && options_.target_use != Target::none) {
      fail("the formula needs the column to predict before its ~");
    }
    tables::Dictionary added;
    for (const pl::Index v : tables::marked(terms.needed(true))) {
      for (const std::string& name : terms.columns_of(v)) {
        if (added.add(name) < std::ssize(reader_.columns)) continue;
        // The design raises what it must: it knows whether the column is declared to be levels.
        const ColumnReader& column =
            reader_.add_as_found(*header_.find(name), terms.variables[v].is_declared_factor());
        if (v == terms.response) targets.push_back(&column);
        if (!references.contains(name) || !references[name]) continue;
        fail("with --formula the reference is the first level in sorted order, so name only the",
             " column in --categorical");
      }
    }
  }

  /// A column is read as numbers unless the design has its levels. The target may be absent.
  void follow(const Schema& schema) {
    const tables::Encoding& learned = *encoding(schema.design);
    const tables::Formula& terms = learned.parsed;
    const auto is_there = [&](const std::string& name) { return header_.find(name).has_value(); };
    const bool has_target =
        terms.response >= 0 && std::ranges::all_of(terms.columns_of(terms.response), is_there);
    tables::Dictionary added;
    for (const pl::Index v : tables::marked(terms.needed(has_target))) {
      for (const std::string& name : terms.columns_of(v)) {
        const auto k = static_cast<std::size_t>(added.add(name));
        if (k == reader_.columns.size())
          reader_.add(header_.position(name, "the model")).name = name;
        ColumnReader& column = reader_.columns[k];
        column.is_lenient = v == terms.response && options_.target_use == Target::if_present;
        if (v == terms.response) targets.push_back(&column);
        const tables::Basis& basis = learned.bases[v];
        if (!basis.is_factor() || basis.from_numbers || terms.variables[v].column() < 0) continue;
        column.kind =
            v == terms.response && schema.has_numerals ? Kind::numeral : Kind::categorical;
        column.expect(basis.levels.texts());
      }
    }
  }

  csv::Reader& reader_;
  const csv::Header& header_ = reader_.header;
  const TableOptions& options_;
};

}  // namespace cli
