#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "plumbline/io/json/levels.hpp"
#include "plumbline/io/json/linear_models.hpp"
#include "plumbline/io/json/svm_models.hpp"
#include "plumbline/table/plain_design.hpp"
#include "plumbline/table_model.hpp"

namespace plumbline::detail::io {

/// read(item) for each item of an array.
template <class Read>
auto read_list(const Node& saved, const Read& read) {
  List<decltype(read(saved))> all;
  for (Index k = 0, count = saved.size(); k < count; ++k) all.push_back(read(saved.item(k)));
  return all;
}

inline std::string read_text(const Node& saved) {
  if (!saved.json().is_string()) saved.fail("a string");
  return saved.json().get<std::string>();
}

inline tables::Names read_texts(const Node& saved) {
  List<std::string> texts = read_list(saved, read_text);
  return std::move(static_cast<tables::Names&>(texts));
}

/// None if it has no such member.
inline tables::Dictionary read_levels(const Node& saved) {
  if (!saved.json().contains("levels")) return {};
  const Node list = saved.member("levels");
  tables::Dictionary levels(read_texts(list));
  if (levels.size() == 0 || levels.size() != list.size()) list.fail("levels that do not repeat");
  return levels;
}

template <>
struct Format<Design> {
  static constexpr const char* kind = "design";

  static Json write(const Design& design) {
    const tables::Encoding& learned = *encoding(design);
    const auto variable = [&](Index v) {
      const tables::Basis& basis = learned.bases[v];
      Json saved{{"name", learned.parsed.variables[v].name}};
      if (basis.is_factor()) saved["levels"] = basis.levels.texts();
      if (basis.from_numbers) saved["from_numbers"] = true;
      if (basis.norms.size() > 0) saved["centres"] = json_array(basis.centres);
      if (basis.norms.size() > 0) saved["norms"] = json_array(basis.norms);
      return saved;
    };
    const auto combinations = [&](Index k) {
      return Json(static_cast<const std::vector<int>&>(learned.combinations[k]));
    };
    Json saved{{"formula", learned.formula},
               {"features", design.features()},
               {"columns", learned.columns},
               {"missing", learned.missing},
               {"variables", json_list(learned.bases.size(), variable)},
               {"combinations", json_list(learned.combinations.size(), combinations)}};
    if (learned.classes.size() > 0) saved["classes"] = json_array(learned.classes);
    if (learned.numbered > 0) saved["numbered_from"] = learned.first_number;
    return saved;
  }

  static Design read(const Node& saved, const LoadOptions& options) {
    const auto basis = [](const Node& node) {
      tables::Basis read{read_levels(node), find_member(node.json(), {"from_numbers"}) == true};
      if (node.json().contains("norms")) {
        read.centres = node.member("centres").vector();
        read.norms = node.member("norms").vector();
      }
      return read;
    };
    const auto combinations = [](const Node& node) {
      return read_list(node, [](const Node& level) { return level.integer<int>(0); });
    };
    tables::Learned learned{read_text(saved.member("formula")), read_texts(saved.member("columns")),
                            read_texts(saved.member("missing")),
                            read_list(saved.member("variables"), basis),
                            read_list(saved.member("combinations"), combinations)};
    if (saved.json().contains("classes")) learned.classes = saved.member("classes").vector();
    if (saved.json().contains("numbered_from")) {
      learned.numbered = read_features(saved);
      learned.first_number = saved.member("numbered_from").integer(0, 1);
    }
    Design design(tables::restore(std::move(learned), options.memory_limit));
    read_features(saved, design.features(), 0);
    return design;
  }
};

inline Json write_effects(const FactorEffects& factor) {
  const auto integers = [](const Eigen::VectorXi& values) {
    return json_list(values.size(), [&](Index k) { return values[k]; });
  };
  return {{"name", factor.name},
          {"labels", integers(factor.labels)},
          {"values", json_array(factor.values)},
          {"groups", integers(factor.groups)},
          {"drift", json_array(factor.drift)},
          {"without_events", integers(factor.without_events)}};
}

inline FactorEffects read_effects(const Node& saved) {
  const auto integers = [&](const char* name, Index size) {
    const Node list = saved.member(name);
    Eigen::VectorXi values(list.size(size));
    for (Index k = 0; k < values.size(); ++k) {
      const Index least = size == Node::any_size && k > 0 ? Index{values[k - 1]} + 1 : 0;
      values[k] = static_cast<int>(list.index_at(k, least, std::numeric_limits<int>::max()));
    }
    return values;
  };
  FactorEffects factor{read_text(saved.member("name")), integers("labels", Node::any_size)};
  const Index levels = factor.labels.size();
  factor.values = saved.member("values").vector(levels);
  factor.groups = integers("groups", levels);
  if (saved.member("drift").size() > 0) factor.drift = saved.member("drift").vector(levels);
  factor.without_events = integers("without_events", Node::any_size);
  return factor;
}

template <std::size_t Which = 0>
AnyModel read_any_model(const Json& document, const LoadOptions& options) {
  if constexpr (Which < std::variant_size_v<AnyModel>) {
    using Model = std::variant_alternative_t<Which, AnyModel>;
    if (find_member(document, {"kind"}) != Format<Model>::kind) {
      return read_any_model<Which + 1>(document, options);
    }
    return from_document<Model>(document, options);
  } else {
    check_heading(Node(document), "table_model");
    reject("a table_model cannot hold another");
  }
}

template <>
struct Format<TableModel> {
  static constexpr const char* kind = "table_model";

  static Json write(const TableModel& model) {
    Json effects = Json::array();
    for (const FactorEffects& factor : model.effects().factors) {
      effects.push_back(write_effects(factor));
    }
    return {{"features", model.design().features()},
            {"design", Format<Design>::write(model.design())},
            {"model", std::visit([](const auto& f) { return to_document(f); }, model.model())},
            {"effects", std::move(effects)}};
  }

  static TableModel read(const Node& saved, const LoadOptions& options) {
    const Design design = Format<Design>::read(saved.member("design"), options);
    read_features(saved, design.features(), 0);
    const List<FactorEffects> effects = read_list(saved.member("effects"), read_effects);
    return {design, read_any_model(saved.member("model").json(), options),
            FixedEffects{{effects.begin(), effects.end()}}};
  }
};

/// The design of a bare model: from the `table` that the command adds, or else without names.
inline Design read_plain_design(const Json& document, Index features, std::size_t memory_limit) {
  tables::PlainDesign plain;
  if (document.contains("table")) {
    const Node table = Node(document).member("table");
    const auto column = [](const Node& saved) {
      return tables::PlainColumn{read_text(saved.member("name")), read_levels(saved)};
    };
    plain.features = read_list(table.member("columns"), column);
    plain.missing = read_texts(table.member("missing"));
    if (table.json().contains("target")) {
      plain.target = column(table.member("target"));
      plain.classes = document.contains("level_labels")
                          ? Node(document).member("level_labels").vector()
                          : level_labels(plain.target->levels.texts());
    }
  }
  plain.numbered = plain.features.empty() ? features : 0;
  plain.first_number = says_zero_based(document) ? 0 : 1;
  return tables::make_design(std::move(plain), memory_limit);
}

/// It also takes the file of any one model.
template <>
inline TableModel from_document<TableModel>(const Json& document, const LoadOptions& options) {
  if (find_member(document, {"kind"}) == Format<TableModel>::kind) {
    return from_document_of_its_kind<TableModel>(document, options);
  }
  AnyModel model = read_any_model(document, options);
  const Index features = std::visit([](const auto& f) { return f.features(); }, model);
  return {read_plain_design(document, features, options.memory_limit), std::move(model)};
}

}  // namespace plumbline::detail::io
