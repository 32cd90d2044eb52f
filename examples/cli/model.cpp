#include "model.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <type_traits>
#include <utility>

#include "plumbline/io/json.hpp"
#include "plumbline/io/libsvm.hpp"
#include "table/levels.hpp"
#include "terminal.hpp"

namespace cli {
namespace {

using Json = nlohmann::json;

constexpr const char* schema_key = "table";

Json column_json(const Column& column) {
  Json json = {{"name", column.name}};
  if (column.has_levels()) {
    json["levels"] = column.levels;
    json["declared"] = column.kind == Column::Kind::categorical;
  }
  return json;
}

Json schema_json(const Schema& schema) {
  Json json = {
      {"columns", Json::array()}, {"missing", Json::array()}, {"zero_based", schema.zero_based}};
  for (const Column& column : schema.columns) json["columns"].push_back(column_json(column));
  for (const std::string& code : schema.missing) json["missing"].push_back(printable(code));
  if (schema.target) json["target"] = column_json(*schema.target);
  return json;
}

Column column_from(const Json& json) {
  Column column{printable(json.at("name").get<std::string>())};
  if (!json.contains("levels")) return column;
  column.kind = json.at("declared").get<bool>() ? Column::Kind::categorical : Column::Kind::text;
  for (const std::string& level : json.at("levels").get<Names>()) {
    column.levels.push_back(printable(level));
  }
  const std::set<std::string> distinct(column.levels.begin(), column.levels.end());
  if (distinct.empty() || distinct.size() != column.levels.size()) {
    fail("the levels of ", in_quotes(column.name), " are none, or repeat");
  }
  return column;
}

Column target_from(const Json& json) {
  Column target = column_from(json);
  target.classes = classes_of(target.levels);
  if (target.kind == Column::Kind::text && std::ranges::all_of(target.levels, is_number)) {
    target.kind = Column::Kind::numeral;
  }
  return target;
}

Schema schema_from(const Json& json) {
  Schema schema{.missing = json.at("missing").get<Names>(),
                .zero_based = json.at("zero_based").get<bool>()};
  for (const Json& column : json.at("columns")) schema.columns.push_back(column_from(column));
  if (json.contains("target")) schema.target = target_from(json.at("target"));
  return schema;
}

Model model_from(const Json& json) {
  const std::string kind = json.is_object() ? json.value("kind", "") : "";
  if (kind == "linear_model") return json.get<pl::LinearModel>();
  if (kind == "svc_model") return json.get<pl::SvcModel>();
  if (kind == "svr_model") return json.get<pl::SvrModel>();
  if (kind == "one_class_model") return json.get<pl::OneClassModel>();
  fail("its kind is ", in_quotes(kind), "; predict takes a linear_model, svc_model, svr_model or",
       " one_class_model, such as --output writes");
}

SavedModel with_width(SavedModel saved) {
  const auto features = std::visit([](const auto& model) { return model.features(); }, saved.model);
  saved.schema.features = static_cast<std::size_t>(features);
  return saved;
}

void check_agreement(const SavedModel& saved) {
  const Schema& schema = saved.schema;
  std::size_t width = 0;
  for (const Column& column : schema.columns) width += column.width();
  if (!schema.columns.empty() && width != schema.features) {
    fail("its columns give ", counted(width, "feature"), ", but the model has ", schema.features);
  }
  if (!schema.target || !schema.target->has_levels()) return;
  const auto* classifier = std::get_if<pl::SvcModel>(&saved.model);
  if (classifier == nullptr) fail("its target has levels, but it is not a classifier");
  for (const double label : classifier->classes()) {
    if (std::ranges::count(schema.target->classes, label) == 0) {
      fail("class ", label, " is not among the target's levels");
    }
  }
}

SavedModel load_json_model(const std::string& path, std::size_t memory_limit) {
  const auto json = pl::load_json<Json>(path, {.memory_limit = memory_limit});
  try {
    SavedModel saved = with_width(
        {model_from(json), json.contains(schema_key) ? schema_from(json[schema_key]) : Schema{}});
    saved.schema.zero_based |= json.value("zero_based", false);
    check_agreement(saved);
    return saved;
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

}  // namespace

Eigen::VectorXd predictions(const Model& model, const Matrix& X) {
  return std::visit([](const auto& f, const auto& rows) { return f.predict(rows); }, model, X);
}

const pl::SvmParts* svm_parts(const Model& model) {
  const auto parts = [](const auto& f) -> const pl::SvmParts* {
    if constexpr (requires { f.parts(); }) return &f.parts();
    return nullptr;
  };
  return std::visit(parts, model);
}

bool takes_any_width(const Model& model) {
  const pl::SvmParts* parts = svm_parts(model);
  return parts != nullptr && parts->any_width;
}

void save_model(const std::string& path, const Model& model, const Schema& schema) {
  const auto document = [&](const auto& f) {
    if constexpr (requires { f.parts(); }) {
      if (schema.columns.empty()) return Json(widened(f));
    }
    return Json(f);
  };
  Json json = std::visit(document, model);
  json[schema_key] = schema_json(schema);
  if (schema.target && schema.target->has_levels()) json["level_labels"] = schema.target->classes;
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
        return with_width({model, {.zero_based = options.zero_based}});
      },
      pl::read_libsvm_model(
          path, {.first_index = options.zero_based ? 0 : 1, .memory_limit = options.memory_limit}));
}

}  // namespace cli
