#include "table/learner.hpp"

#include <utility>

namespace cli {
namespace {

/// Also tells the user of them.
Names levels_of_feature(const Choice::Use& use, const std::string& file,
                        const TableOptions& options, std::size_t rows) {
  const std::string& name = use.field.name;
  const Names levels = use.levels.fitted();
  const Names unfitted = use.levels.unfitted();
  const std::size_t texts = levels.size() + unfitted.size();
  if (use.field.kind == Kind::text && texts > 10 && 2 * texts > rows) {
    fail(file, ", column ", in_quotes(name), ": ", texts, " different texts in ", rows,
         " rows look like names rather than levels. Add --ignore ", shell_word(name),
         ", or --categorical ", shell_word(name));
  }
  options.note(
      text("column ", in_quotes(name), " has ", counted(levels.size(), "level"), " (",
           listed(levels), "); the reference is ", in_quotes(levels[0]),
           unfitted.empty() ? "" : ". Left out, as no fitted row has them: ", listed(unfitted)));
  return levels;
}

}  // namespace

void count_levels(Choice& choice, const csv::Reader& reader, const Block& block) {
  for (std::size_t k = 0; k < choice.uses.size(); ++k) {
    Choice::Use& use = choice.uses[k];
    const tables::Cells& column = cells(block.columns[k]);
    if (column.texts == nullptr || use.role > Role::target) continue;
    pl::detail::List<char> is_counted(column.texts->size());
    for (std::size_t i = 0; i < block.weights.size(); ++i) {
      const int code = column.codes[static_cast<pl::Index>(i)];
      if (is_counted[code] != 0) continue;
      const std::string& level = (*column.texts)[code];
      if (use.field.kind == Kind::numeral) {
        const double number = parse_plain(level).value_or(
            csv::parse_number(level, reader.decimal_mark()).value_or(0));
        const auto where = [&] { return reader.columns()[k].place(block.origin.lines[i]); };
        use.levels.add_numeral(level, number, where);
      }
      use.levels.add(level, block.is_fitted(i));
      if (block.is_fitted(i)) is_counted[code] = 1;
    }
  }
}

Schema learn_by_flags(const Choice& choice, const csv::Reader& reader, const TableOptions& options,
                      std::size_t rows) {
  const std::string& file = reader.header().file();
  tables::PlainDesign plain;
  for (const Choice::Use& use : choice.uses) {
    if (use.role == Role::target) use.levels.settle_target(plain);
    if (use.role != Role::feature) continue;
    const Names levels =
        use.field.holds_numbers() ? Names{} : levels_of_feature(use, file, options, rows);
    plain.features.push_back({use.field.name, tables::Dictionary(levels)});
  }
  Schema schema{make_design(std::move(plain), options.memory_limit), options.missing};
  if (schema.features == 0) fail("every feature of ", file, " has a single value");
  for (const Choice::Use& use : choice.uses) {
    if (use.role > Role::target) break;
    if (use.field.kind == Kind::categorical) schema.declared.insert(use.field.name);
    if (use.field.kind == Kind::numeral) schema.has_numerals = true;
  }
  return schema;
}

Schema learn_by_formula(const Choice& choice, const csv::Reader& reader,
                        const TableOptions& options, const Block& block) {
  std::vector<pl::Index> fitted;
  for (std::size_t i = 0; i < block.weights.size(); ++i) {
    if (block.is_fitted(i)) fitted.push_back(static_cast<pl::Index>(i));
  }
  if (fitted.empty()) fail("no row is left to fit: all are held out or of weight 0");
  const pl::Table read = block.table.select(fitted);
  const pl::Column unread("", Eigen::VectorXd::Zero(read.rows()));
  pl::Table table({}, origin(read));
  for (const std::string& name : choice.mentioned) {
    table.add(read.has(name) ? read[name] : pl::Column(name, cells(unread)));
  }
  const pl::Design design(choice.formula, table, options.memory_limit);
  for (const csv::ColumnReader& column : reader.columns()) {
    if (column.has_twins) options.note("warning: " + column.objection);
  }
  if (design.features() == 0) fail("the formula has no term to fit");
  if (options.target_use == Target::number && !design.classes().empty()) {
    fail("the target must be a number here, but ", in_quotes(design.response()), " has the levels ",
         listed(design.classes()), "; try --loss logistic, or svm");
  }
  return {.design = design, .has_formula = true};
}

}  // namespace cli
