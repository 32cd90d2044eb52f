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

/// The library's reader, with the columns that the flags or a saved model ask for.
class Columns : public csv::Reader {
 public:
  /// A `schema`, if given, is followed in place of the flags that pick features and a target.
  Columns(Lines& lines, const TableOptions& options, const Names& missing, Schema* schema)
      : Reader(lines, missing), kept(header.positions(options.keep, "keep")), options_(options) {
    for (const std::string& entry : options.categorical) {
      const std::size_t equals = header.find(entry) ? std::string::npos : entry.find('=');
      for (const std::size_t j : declare({entry.substr(0, equals)}, Kind::categorical)) {
        if (equals != entry.npos) references[header.name(j)] = entry.substr(equals + 1);
      }
    }
    declare(options.numeric, Kind::number);
    if (schema != nullptr) {
      follow(*schema);
    } else {
      options.formula.empty() ? pick_by_flags() : pick_by_formula();
    }
    const std::size_t variables = columns.size();
    if (options.target_use == Target::any) add_label(target_position());
    if (!options.weights.empty()) weights = &add(weights_position());
    for (const std::size_t j : header.positions(options.clusters, "cluster")) {
      clusters.push_back(&add(j, Kind::categorical));
    }
    for (const auto& [j, kind] : declared) {
      const auto is_it = [at = j](const auto& each) {
        return each.position == at && !each.holds_numbers();
      };
      if (kind == Kind::number || std::ranges::any_of(columns, is_it)) continue;
      fail("--categorical names ", in_quotes(header.name(j)),
           ", which is not in use or must be a number");
    }
    start(variables);
  }

  std::vector<const ColumnReader*> features;  ///< Those that the flags pick.
  std::vector<const ColumnReader*> targets;   ///< Several, if a formula's response has them.
  std::vector<const ColumnReader*> clusters;
  const ColumnReader* weights = nullptr;
  Positions kept;
  std::map<std::string, std::string> references;  ///< The levels that --categorical puts first.
  std::string formula;  ///< Empty unless a design is to be learned from one.
  Names mentioned;      ///< The columns that it mentions, in the file's order.

 private:
  std::size_t target_position() const { return header.position(options_.target, "--target"); }
  std::size_t weights_position() const { return header.position(options_.weights, "--weights"); }

  ColumnReader& add_label(std::size_t j) {
    ColumnReader& column = add_as_found(j);
    column.objection.clear();  // 1st, 2nd and 3rd are good labels.
    column.allows_leading_zeros = true;
    if (options_.target_use != Target::label || !column.holds_numbers()) return column;
    for (const csv::Record& record : rows.sample()) {
      for (const char mark : {'.', ','}) {
        const double value = csv::parse_number(record[j], mark).value_or(0);
        if (options_.takes_shares && value > 0 && value < 1) return column;
      }
    }
    column.kind = Kind::numeral;
    return column;
  }

  void pick_by_flags() {
    if (options_.target.empty() && options_.target_use != Target::none) {
      fail("name the column to predict with --target. ", context.lines.name, " has ",
           listed(header.named));
    }
    Positions chosen = header.positions(options_.features, "features");
    Positions taken = chosen;
    if (!options_.target.empty()) taken.push_back(target_position());
    if (!options_.weights.empty()) taken.push_back(weights_position());
    std::ranges::sort(taken);
    if (const auto twice = std::ranges::adjacent_find(taken); twice != taken.end()) {
      fail("column ", in_quotes(header.name(*twice)), " is asked for twice");
    }
    const Positions ignored = header.positions(options_.ignore, "ignore");
    const Positions clustered = header.positions(options_.clusters, "cluster");
    if (chosen.empty()) chosen = all_but({taken, ignored, clustered, kept});
    if (chosen.empty()) fail(context.lines.name, " has no column left to use as a feature");
    for (const std::size_t j : chosen) features.push_back(&add_as_found(j));
    if (options_.target_use == Target::label) targets = {&add_label(target_position())};
    if (options_.target_use == Target::number) targets = {&add(target_position())};
  }

  /// `.` leaves out the weights, the clusters and what is kept, unless the formula names them too.
  tables::Formula parsed() const {
    Names offered = header.names;
    for (const std::size_t j : header.positions(options_.ignore, "ignore")) offered[j].clear();
    std::erase(offered, "");
    Positions apart = header.positions(options_.clusters, "cluster");
    apart.insert(apart.end(), kept.begin(), kept.end());
    if (!options_.weights.empty()) apart.push_back(weights_position());
    for (const std::size_t j : apart) {
      Names others = offered;
      std::erase(others, header.name(j));
      try {
        tables::parse_formula(formula, others);
        offered = others;
      } catch (const pl::InvalidInput&) {  // It is needed.
      }
    }
    return tables::parse_formula(formula, offered);
  }

  void pick_by_formula() {
    if (!options_.target.empty() || !options_.features.empty()) {
      fail("--formula names the target and the features, so leave out --target and --features");
    }
    if (!references.empty()) {
      fail("with --formula the reference is the first level in sorted order, so name only the",
           " column in --categorical");
    }
    if (!csv::is_utf8(options_.formula)) fail("the formula is not UTF-8 text");
    formula = csv::normalized(options_.formula);
    const tables::Formula terms = parsed();
    const tables::Dictionary names(terms.columns);
    std::erase_if(mentioned = header.names, [&](const auto& name) { return names.find(name) < 0; });
    if (terms.response < 0 && options_.target_use != Target::none) {
      fail("the formula needs the column to predict before its ~");
    }
    add_variables(terms, true, nullptr);
  }

  /// A model whose features have no names takes the columns in order. The target may be absent.
  void follow(Schema& schema) {
    if (!schema.has_names()) {
      tables::PlainDesign plain;
      for (const std::size_t j : all_but({})) plain.features.push_back({header.name(j)});
      if (std::cmp_not_equal(plain.features.size(), schema.features)) {
        fail("the model has no names for its ", counted(schema.features, "feature"), ", so ",
             context.lines.name, " must hold just those, in order; it has ",
             counted(plain.features.size(), "column"));
      }
      schema.design = make_design(std::move(plain), options_.memory_limit);
    }
    const tables::Formula& terms = encoding(schema.design)->parsed;
    const auto is_there = [&](const std::string& name) { return header.find(name).has_value(); };
    add_variables(
        terms,
        terms.response >= 0 && std::ranges::all_of(terms.columns_of(terms.response), is_there),
        &schema);
  }

  /// Each of their columns once. With a `schema` it holds numbers, unless that has its levels.
  void add_variables(const tables::Formula& terms, bool with_response, const Schema* schema) {
    tables::Dictionary added;
    for (const pl::Index v : tables::marked(terms.needed(with_response))) {
      const tables::Variable& variable = terms.variables[v];
      const bool is_target = v == terms.response;
      for (const std::string& name : terms.columns_of(v)) {
        const auto k = static_cast<std::size_t>(added.add(name));
        if (k == columns.size()) {
          const std::size_t j = header.position(name, "the model");
          // The design raises what it must: it knows whether the column is declared to be levels.
          (schema != nullptr ? add(j) : add_as_found(j, variable.is_declared_factor())).name = name;
          if (is_target) targets.push_back(&columns[k]);
        }
        columns[k].is_lenient = is_target && options_.target_use == Target::if_present;
        if (schema == nullptr || variable.column() < 0) continue;
        const tables::Basis& basis = encoding(schema->design)->bases[v];
        if (!basis.is_factor() || basis.from_numbers) continue;
        columns[k].kind = is_target && schema->has_numerals ? Kind::numeral : Kind::categorical;
        columns[k].expect(basis.levels.texts());
      }
    }
  }

  const TableOptions& options_;
};

}  // namespace cli
