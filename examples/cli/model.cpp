#include "model.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <type_traits>
#include <utility>

#include "plumbline/io/json.hpp"
#include "plumbline/io/libsvm.hpp"
#include "shared/outputs.hpp"
#include "terminal.hpp"

namespace cli {
namespace {

using Json = nlohmann::json;

constexpr const char* schema_key = "table";

/// The columns of `target ~ .`, which has the target first.
Json schema_json(const Schema& schema) {
  const tables::Encoding& learned = *encoding(schema.design);
  Json json = {
      {"columns", Json::array()}, {"missing", Json::array()}, {"zero_based", schema.zero_based}};
  for (pl::Index v = 0; v < learned.bases.size(); ++v) {
    const std::string& name = learned.parsed.variables[v].name;
    Json& column = v == learned.parsed.response ? json["target"] : json["columns"].emplace_back();
    column["name"] = name;
    if (!learned.bases[v].is_factor()) continue;
    column["levels"] = learned.bases[v].levels.texts();
    if (v == learned.parsed.response) column["declared"] = !schema.has_numerals;
  }
  for (const std::string& code : schema.missing) json["missing"].push_back(printable(code));
  return json;
}

/// The lower triangle, row by row. Null is NaN in it, and infinity as degrees of freedom.
Json uncertainty_json(const pl::Uncertainty& all) {
  const auto number = [](double x) { return std::isfinite(x) ? Json(x) : Json(); };
  Json rows = Json::array();
  for (Eigen::Index i = 0; i < all.covariance_matrix.rows(); ++i) {
    Json& row = rows.emplace_back();
    for (Eigen::Index j = 0; j <= i; ++j) row.push_back(number(all.covariance_matrix(i, j)));
  }
  return {{"covariance", std::move(rows)},
          {"test_degrees_of_freedom", number(all.test_degrees_of_freedom)},
          {"residual_deviation", number(all.residual_deviation)},
          {"residual_degrees_of_freedom", number(all.residual_degrees_of_freedom)}};
}

std::optional<pl::Uncertainty> uncertainty_from(const Json& document) {
  if (!document.contains("uncertainty")) return {};
  const Json& json = document["uncertainty"];
  const auto number = [](const Json& x, double null) {
    return x.is_null() ? null : x.get<double>();
  };
  const Json& rows = json.at("covariance");
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows.at(i).size() != i + 1) fail("its covariance is not a lower triangle");
  }
  const auto entry = [&](Eigen::Index i, Eigen::Index j) {
    const auto [low, high] =
        std::minmax({static_cast<std::size_t>(i), static_cast<std::size_t>(j)});
    return number(rows.at(high).at(low), NAN);
  };
  return pl::Uncertainty{pl::DenseMatrix::NullaryExpr(std::ssize(rows), std::ssize(rows), entry),
                         number(json.at("test_degrees_of_freedom"), HUGE_VAL),
                         number(json.at("residual_deviation"), NAN),
                         number(json.at("residual_degrees_of_freedom"), NAN)};
}

/// The library makes a design of any of them.
SavedModel model_from(Json& json, std::size_t memory_limit) {
  const std::string kind = json.is_object() ? json.value("kind", "") : "";
  const Names kinds{"table_model", "linear_model", "generalized_linear_model", "logistic_model",
                    "svc_model",   "svr_model",    "one_class_model"};
  if (std::ranges::count(kinds, kind) == 0) {
    fail("its kind is ", in_quotes(kind), "; predict takes a model of one output or a classifier,",
         " such as --output writes");
  }
  const bool is_plain = kind != "table_model" && json.contains(schema_key);
  // These stay with the reader: to a design, the code inf would also stand for the level INF.
  const Json missing =
      is_plain ? std::exchange(json[schema_key].at("missing"), Json::array()) : Json();
  const auto whole = pl::detail::io::from_document<pl::TableModel>(json, {memory_limit});
  Schema schema{.design = whole.design(),
                .zero_based = pl::detail::io::says_zero_based(json),
                .has_formula = kind == "table_model"};
  if (is_plain) schema.missing = missing.get<Names>();
  if (is_plain && schema.has_classes()) {
    if (whole.labels().empty()) fail("its target has levels, but it is not a classifier");
    schema.has_numerals = !json[schema_key]["target"].at("declared").get<bool>() &&
                          std::ranges::all_of(schema.design.classes(), is_number);
  }
  return {{whole.model(), whole.effects(), uncertainty_from(json)}, std::move(schema)};
}

SavedModel load_json_model(const std::string& path, std::size_t memory_limit) {
  auto json = pl::load_json<Json>(path, {.memory_limit = memory_limit});
  try {
    return model_from(json, memory_limit);
  } catch (const Json::exception& error) {
    fail(printable(path), " is damaged: ", printable(error.what()));
  } catch (const pl::InvalidInput& error) {
    fail(printable(path), ": ", error.what());
  }
}

/// An index that training never saw still counts in the distance of an RBF kernel.
template <class Svm>
Svm widened(const Svm& model) {
  pl::SvmParts parts = model.parts();
  parts.any_width =
      parts.scaling.scale.size() == 0 && parts.kernel.type() != pl::Kernel::Type::precomputed;
  if constexpr (std::is_same_v<Svm, pl::SvcModel>) {
    return Svm(std::move(parts), model.class_parts());
  } else {
    return Svm(std::move(parts));
  }
}

Json plain_json(const Model& model, const Schema& schema) {
  const auto document = [&](const auto& f) {
    if constexpr (requires { f.parts(); }) {
      if (!schema.has_names()) return Json(widened(f));
    }
    return Json(f);
  };
  Json json = std::visit(document, model);
  json[schema_key] = schema_json(schema);
  for (const double each : encoding(schema.design)->classes) json["level_labels"].push_back(each);
  return json;
}

}  // namespace

bool takes_any_width(const Model& model) {
  const pl::SvmParts* parts = svm_parts(model);
  return parts != nullptr && parts->any_width;
}

void save_model(const std::string& path, const Fitted& fitted, const Schema& schema) {
  Json json = schema.has_formula ? Json(pl::TableModel(schema.design, fitted.model, fitted.effects))
                                 : plain_json(fitted.model, schema);
  if (fitted.uncertainty) json["uncertainty"] = uncertainty_json(*fitted.uncertainty);
  const DeferredInterrupt no_half_written_file;
  pl::save_json(path, json);
}

SavedModel load_model(const std::string& path, const TableOptions& options) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot open ", printable(path), ": ", std::strerror(errno));
  if (!std::filesystem::is_regular_file(path))
    fail("the model ", printable(path), " must be a file");
  std::string start(64, ' ');
  file.read(start.data(), std::ssize(start));
  if (start.find('{') != std::string::npos) return load_json_model(path, options.memory_limit);
  if (start.find("svm_type") == std::string::npos) {
    fail(printable(path), " is not a model. The order is: plumbline predict MODEL FILE");
  }
  return std::visit(
      [&](const auto& model) {
        const auto features = static_cast<std::size_t>(model.features());
        return SavedModel{{model}, {.features = features, .zero_based = options.zero_based}};
      },
      pl::read_libsvm_model(
          path, {.first_index = options.zero_based ? 0 : 1, .memory_limit = options.memory_limit}));
}

}  // namespace cli
