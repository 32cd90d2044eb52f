#include "table/schema.hpp"

#include "plumbline/table/plain_design.hpp"

namespace cli {

Schema schema_of(const pl::Design& design) {
  const tables::Encoding& learned = *encoding(design);
  const tables::Formula& formula = learned.parsed;
  Schema schema{.missing = learned.missing, .features = design.names().size(), .design = design};
  tables::Dictionary names;
  for (const pl::Index v : tables::marked(formula.needed(false))) {
    for (const std::string& name : formula.columns_of(v)) {
      const auto k = static_cast<std::size_t>(names.add(name));
      if (k == schema.columns.size()) schema.columns.push_back({name});
      const tables::Basis& basis = learned.bases[v];
      if (basis.is_factor() && !basis.from_numbers && formula.variables[v].column() >= 0) {
        schema.columns[k] = {name, Column::Kind::categorical, basis.levels.texts()};
      }
    }
  }
  if (formula.response < 0) return schema;
  Column& target = schema.target.emplace(Column{design.response()});
  if (!design.classes().empty())
    target = {target.name, Column::Kind::categorical, design.classes()};
  for (pl::Index k = 0; k < std::ssize(target.levels); ++k) {
    target.classes.push_back(learned.classes.size() > 0 ? learned.classes[k]
                                                        : static_cast<double>(k));
  }
  return schema;
}

pl::Design design_of(const Schema& schema, std::size_t memory_limit) {
  if (schema.design) return *schema.design;
  tables::PlainDesign plain;
  for (const Column& column : schema.columns) {
    plain.features.push_back({column.name, tables::Dictionary(column.levels)});
  }
  if (const auto& target = schema.target) {
    plain.target = {target->name, tables::Dictionary(target->levels)};
    plain.classes = Eigen::VectorXd::Map(target->classes.data(), std::ssize(target->classes));
  }
  return make_design(std::move(plain), memory_limit);
}

}  // namespace cli
