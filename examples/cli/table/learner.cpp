#include "table/learner.hpp"

#include "plumbline/table/parse_formula.hpp"

namespace cli {

void Learner::count_levels(const Block& block) {
  seen_.resize(choice_.uses.size());
  for (std::size_t k = 0; k < seen_.size(); ++k) {
    const tables::Cells& column = cells(block.columns[k]);
    if (column.texts == nullptr || choice_.uses[k].role > Role::target) continue;
    auto& [levels, places] = seen_[k];
    places.resize(column.texts->texts().size(), -1);
    for (std::size_t i = 0; i < block.weights.size(); ++i) {
      const int code = column.codes[static_cast<pl::Index>(i)];
      int& known = places[static_cast<std::size_t>(code)];
      const std::string& level = (*column.texts)[code];
      if (known < 0 && choice_.uses[k].field.kind == Column::Kind::numeral) {
        const double number = parse_plain(level).value_or(
            csv::parse_number(level, reader_.decimal_mark()).value_or(0));
        const auto where = [&] { return reader_.columns()[k].place(block.origin.lines[i]); };
        known = levels.add_numeral(level, number, where);
      }
      if (known < 0) known = levels.add(level);
      if (block.is_fitted(i)) levels.mark_fitted(known);
    }
  }
}

Schema Learner::by_flags(std::size_t rows) const {
  Schema schema{.missing = options_.missing};
  for (std::size_t k = 0; k < seen_.size() && choice_.uses[k].role <= Role::target; ++k) {
    const Choice::Use& use = choice_.uses[k];
    Column column{use.field.name, use.field.kind, use.reference};
    if (use.role == Role::target) {
      if (column.has_levels()) seen_[k].levels.settle_target(column);
      schema.target = column;
    } else {
      if (column.has_levels()) settle_feature(column, seen_[k].levels, rows);
      schema.features += schema.columns.emplace_back(column).width();
    }
  }
  if (schema.features > 0) return schema;
  fail("every feature of ", reader_.header().file(), " has a single value");
}

void Learner::settle_feature(Column& column, const Levels& levels, std::size_t rows) const {
  const Names unfitted = levels.settle_feature(column);
  const std::size_t texts = column.levels.size() + unfitted.size();
  if (column.kind == Column::Kind::text && texts > 10 && 2 * texts > rows) {
    fail(reader_.header().file(), ", column ", in_quotes(column.name), ": ", texts,
         " different texts in ", rows, " rows look like names rather than levels. Add",
         " --ignore ", shell_word(column.name), ", or --categorical ", shell_word(column.name));
  }
  options_.note(
      text("column ", in_quotes(column.name), " has ", counted(column.levels.size(), "level"), " (",
           listed(column.levels), "); the reference is ", in_quotes(column.levels[0]),
           unfitted.empty() ? "" : ". Left out, as no fitted row has them: ", listed(unfitted)));
}

Schema Learner::by_formula(const Block& block) const {
  std::vector<pl::Index> fitted;
  for (std::size_t i = 0; i < block.weights.size(); ++i) {
    if (block.is_fitted(i)) fitted.push_back(static_cast<pl::Index>(i));
  }
  if (fitted.empty()) fail("no row is left to fit: all are held out or of weight 0");
  const pl::Table read = block.table.select(fitted);
  const pl::Column unread("", Eigen::VectorXd::Zero(read.rows()));
  const tables::Dictionary mentioned(
      tables::parse_formula(choice_.formula, choice_.offered).columns);
  pl::Table table({}, origin(read));
  for (const std::string& name : choice_.offered) {
    if (mentioned.find(name) < 0) continue;
    table.add(read.has(name) ? read[name] : pl::Column(name, cells(unread)));
  }
  Schema schema = schema_of(pl::Design(choice_.formula, table, options_.memory_limit));
  for (const csv::ColumnReader& column : reader_.columns()) {
    if (column.has_twins) options_.note("warning: " + column.objection);
  }
  if (schema.features == 0) fail("the formula has no term to fit");
  if (options_.target_use == Target::number && schema.target->has_levels()) {
    fail("the target must be a number here, but ", in_quotes(schema.target->name),
         " has the levels ", listed(schema.target->levels), "; try --loss logistic, or svm");
  }
  return schema;
}

}  // namespace cli
