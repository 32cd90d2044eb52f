#include "table/columns.hpp"

#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "plumbline/table/parse_formula.hpp"

namespace cli {
namespace {

/// The columns of these variables, each once, with any levels that the design has for them.
std::vector<csv::Field> fields_of(const tables::Encoding& learned,
                                  const tables::Product& variables) {
  std::vector<csv::Field> fields;
  tables::Dictionary names;
  for (const pl::Index v : variables) {
    const tables::Basis& basis = learned.bases[v];
    for (const std::string& name : learned.parsed.columns_of(v)) {
      const auto k = static_cast<std::size_t>(names.add(name));
      if (k == fields.size()) fields.push_back({name, 0, Kind::number, {}, true, false});
      if (!basis.is_factor() || basis.from_numbers || learned.parsed.variables[v].column() < 0)
        continue;
      fields[k].kind = Kind::categorical;
      fields[k].levels = basis.levels.texts();
    }
  }
  return fields;
}

class Chooser {
 public:
  Chooser(const csv::Reader& reader, const TableOptions& options)
      : reader_(reader), header_(reader.header()), options_(options) {}

  Choice choose(const Schema* schema) {
    if (schema != nullptr) {
      follow(*schema);
    } else {
      read_declarations();
      options_.formula.empty() ? pick_by_flags() : pick_by_formula();
      for (const auto& [j, reference] : declared_) {
        if (!taken_.contains(j) && !is_among(j, options_.clusters, "--cluster")) {
          fail("--categorical names ", in_quotes(header_.name(j)), ", which is not in use");
        }
      }
    }
    if (!options_.weights.empty()) {
      add_numbers(Role::weight, header_.position(options_.weights, "--weights"));
    }
    for (const std::size_t j : positions(options_.clusters, "--cluster")) {
      choice_.uses.push_back({Role::cluster, {header_.name(j), j, Kind::categorical}});
    }
    for (const std::size_t j : positions(options_.keep, "--keep")) {
      choice_.uses.push_back({Role::kept, {header_.name(j), j, Kind::verbatim}});
    }
    return std::move(choice_);
  }

 private:
  /// Names may hold commas, so the whole entry is tried first.
  std::vector<std::size_t> positions(const Names& entries, const char* flag) const {
    std::vector<std::size_t> found;
    for (const std::string& entry : entries) {
      std::istringstream names(entry);
      const char separator = header_.find(entry) ? '\0' : ',';
      for (std::string name; std::getline(names, name, separator);) {
        found.push_back(header_.position(name, flag));
      }
    }
    return found;
  }

  bool is_among(std::size_t j, const Names& entries, const char* flag) const {
    return std::ranges::count(positions(entries, flag), j) > 0;
  }

  void read_declarations() {
    for (const std::string& entry : options_.categorical) {
      const std::size_t equals = header_.find(entry) ? std::string::npos : entry.find('=');
      for (const std::size_t j : positions({entry.substr(0, equals)}, "--categorical")) {
        declared_[j] =
            equals == entry.npos ? std::nullopt : std::optional(entry.substr(equals + 1));
      }
    }
    for (const std::size_t j : positions(options_.numeric, "--numeric")) {
      if (declared_.contains(j)) {
        fail("--numeric and --categorical both name ", in_quotes(header_.name(j)));
      }
      numeric_.insert(j);
    }
    for (const std::size_t j : positions(options_.ignore, "--ignore")) left_out_.insert(j);
  }

  csv::Field& add(Role role, std::size_t j) {
    if (declared_.contains(j)) {
      choice_.uses.push_back(
          {role, {header_.name(j), j, Kind::categorical}, Levels(header_.name(j), declared_[j])});
    } else {
      const csv::Field numbers{
          .name = header_.name(j), .position = j, .allows_leading_zeros = true};
      choice_.uses.push_back({role, numeric_.contains(j) ? numbers : reader_.guess(j)});
    }
    return choice_.uses.back().field;
  }

  void add_numbers(Role role, std::size_t j) {
    choice_.uses.push_back({role, {header_.name(j), j, Kind::number, {}, true, false}});
  }

  std::size_t take(std::size_t j) {
    if (taken_.insert(j).second) return j;
    fail("column ", in_quotes(header_.name(j)), " is asked for twice");
  }

  void add_target(std::size_t j) {
    if (options_.target_use == Target::number) {
      if (declared_.contains(j)) fail("the target must be a number here, so not --categorical");
      return add_numbers(Role::target, j);
    }
    csv::Field& field = add(Role::target, j);
    field.is_doubtful = false;  // 1st, 2nd and 3rd are good labels.
    field.allows_leading_zeros = true;
    const bool are_shares = options_.takes_shares && reader_.has_share(j);
    if (options_.target_use == Target::label && field.holds_numbers() && !are_shares) {
      field.kind = Kind::numeral;
    }
  }

  void pick_by_flags() {
    std::optional<std::size_t> target;
    if (!options_.target.empty()) {
      target = take(header_.position(options_.target, "--target"));
    } else if (options_.target_use != Target::none) {
      fail("name the column to predict with --target. ", header_.file(), " has ",
           listed(header_.named()));
    }
    if (!options_.weights.empty()) take(header_.position(options_.weights, "--weights"));
    for (const std::size_t j : positions(options_.features, "--features"))
      add(Role::feature, take(j));
    for (const std::size_t j : positions(options_.clusters, "--cluster")) left_out_.insert(j);
    for (const std::size_t j : positions(options_.keep, "--keep")) left_out_.insert(j);
    for (std::size_t j = 0; j < header_.size() && options_.features.empty(); ++j) {
      if (taken_.contains(j) || left_out_.contains(j) || !reader_.is_named(j)) continue;
      add(Role::feature, take(*header_.find(header_.name(j))));
    }
    if (choice_.uses.empty()) fail(header_.file(), " has no column left to use as a feature");
    if (target && options_.target_use != Target::none) add_target(*target);
  }

  /// `.` leaves out the weights, unless the formula also names them.
  tables::Formula parsed(Names& offered) const {
    for (std::size_t j = 0; j < header_.size(); ++j) {
      if (header_.is_named(j) && !left_out_.contains(j)) offered.push_back(header_.name(j));
    }
    if (const auto weights =
            options_.weights.empty() ? std::nullopt : header_.find(options_.weights)) {
      try {
        Names others = offered;
        std::erase(others, header_.name(*weights));
        tables::Formula formula = tables::parse_formula(choice_.formula, others);
        offered = others;
        return formula;
      } catch (const pl::InvalidInput&) {
      }
    }
    return tables::parse_formula(choice_.formula, offered);
  }

  void pick_by_formula() {
    if (!options_.target.empty() || !options_.features.empty()) {
      fail("--formula names the target and the features, so leave out --target and --features");
    }
    if (!is_utf8(options_.formula)) fail("the formula is not UTF-8 text");
    choice_.formula = csv::normalized(options_.formula);
    const tables::Formula formula = parsed(choice_.mentioned);
    const tables::Dictionary mentioned(formula.columns);
    std::erase_if(choice_.mentioned, [&](const auto& name) { return mentioned.find(name) < 0; });
    if (formula.response < 0 && options_.target_use != Target::none) {
      fail("the formula needs the column to predict before its ~");
    }
    for (const pl::Index v : tables::marked(formula.needed(true))) {
      for (const std::string& name : formula.columns_of(v)) {
        const std::size_t j = *header_.find(name);
        if (!taken_.insert(j).second) continue;
        // The design raises what it must: it knows whether the column is declared to be levels.
        csv::Field& field = add(v == formula.response ? Role::target : Role::feature, j);
        field.defers = formula.variables[v].is_declared_factor();
        if (!declared_.contains(j) || !declared_[j]) continue;
        fail("with --formula the reference is the first level in sorted order, so name only the",
             " column in --categorical");
      }
    }
  }

  void follow(const Schema& schema) {
    const tables::Encoding& learned = *encoding(schema.design);
    const auto add_known = [&](Role role, csv::Field field) {
      field.position = header_.position(field.name, "the model");
      choice_.uses.push_back({role, std::move(field)});
    };
    for (const csv::Field& field :
         fields_of(learned, tables::marked(learned.parsed.needed(false)))) {
      add_known(Role::feature, field);
    }
    if (learned.parsed.response < 0) return;
    const bool predicts = options_.target_use == Target::if_present;
    std::vector<csv::Field> targets = fields_of(learned, {learned.parsed.response});
    const auto is_absent = [&](const csv::Field& field) { return !header_.find(field.name); };
    if (predicts && std::ranges::any_of(targets, is_absent)) return;
    for (csv::Field& field : targets) {
      if (schema.has_classes() && schema.has_numerals) field.kind = Kind::numeral;
      field.is_lenient = predicts;
      add_known(Role::target, field);
    }
  }

  const csv::Reader& reader_;
  const csv::Header& header_;
  const TableOptions& options_;
  Choice choice_;
  std::map<std::size_t, std::optional<std::string>> declared_;  ///< With any reference level.
  std::set<std::size_t> numeric_;
  std::set<std::size_t> left_out_;
  std::set<std::size_t> taken_;
};

}  // namespace

Choice choose_columns(const csv::Reader& reader, const TableOptions& options,
                      const Schema* schema) {
  return Chooser(reader, options).choose(schema);
}

}  // namespace cli
