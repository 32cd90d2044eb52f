#include "model.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <type_traits>
#include <utility>

#include "outputs.hpp"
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

SavedModel model_from(const Json& json) {
  const std::string kind = json.is_object() ? json.value("kind", "") : "";
  if (kind == "table_model") {
    const auto whole = json.get<pl::TableModel>();
    return {{whole.model(), whole.effects()}, schema_of(whole.design())};
  }
  const Schema schema = json.contains(schema_key) ? schema_from(json[schema_key]) : Schema{};
  if (kind == "linear_model") return {{json.get<pl::LinearModel>()}, schema};
  if (kind == "generalized_linear_model") return {{json.get<pl::GeneralizedLinearModel>()}, schema};
  if (kind == "logistic_model") return {{json.get<pl::LogisticModel>()}, schema};
  if (kind == "svc_model") return {{json.get<pl::SvcModel>()}, schema};
  if (kind == "svr_model") return {{json.get<pl::SvrModel>()}, schema};
  if (kind == "one_class_model") return {{json.get<pl::OneClassModel>()}, schema};
  fail("its kind is ", in_quotes(kind), "; predict takes a model of one output or a classifier,",
       " such as --output writes");
}

SavedModel with_width(SavedModel saved) {
  const auto features =
      std::visit([](const auto& model) { return model.features(); }, saved.fitted.model);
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
  const Eigen::VectorXd classes = classes_of(saved.fitted.model);
  if (classes.size() == 0) fail("its target has levels, but it is not a classifier");
  for (const double label : classes) {
    if (std::ranges::count(schema.target->classes, label) == 0) {
      fail("class ", label, " is not among the target's levels");
    }
  }
}

SavedModel load_json_model(const std::string& path, std::size_t memory_limit) {
  const auto json = pl::load_json<Json>(path, {.memory_limit = memory_limit});
  try {
    SavedModel saved = with_width(model_from(json));
    saved.fitted.uncertainty = uncertainty_from(json);
    saved.schema.zero_based |= json.value("zero_based", false);
    if (!saved.schema.design) check_agreement(saved);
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

Json plain_json(const Model& model, const Schema& schema) {
  const auto document = [&](const auto& f) {
    if constexpr (requires { f.parts(); }) {
      if (schema.columns.empty()) return Json(widened(f));
    }
    return Json(f);
  };
  Json json = std::visit(document, model);
  json[schema_key] = schema_json(schema);
  if (schema.target && schema.target->has_levels()) json["level_labels"] = schema.target->classes;
  return json;
}

}  // namespace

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

void save_model(const std::string& path, const Fitted& fitted, const Schema& schema) {
  Json json = schema.design ? Json(pl::TableModel(*schema.design, fitted.model, fitted.effects))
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
        return with_width({{model}, {.zero_based = options.zero_based}});
      },
      pl::read_libsvm_model(
          path, {.first_index = options.zero_based ? 0 : 1, .memory_limit = options.memory_limit}));
}

}  // namespace cli
