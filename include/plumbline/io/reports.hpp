#pragma once

// Reports of fits, inference and diagnostics as JSON. Needs nlohmann/json.
//
//     nlohmann::json j = report;
//
// docs/reference/reports.md lists the members. Programs read them, so they may be added to but not
// changed.

#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <type_traits>

#include "plumbline/analysis/reports.hpp"
#include "plumbline/data/names.hpp"
#include "plumbline/diagnostics/result.hpp"
#include "plumbline/inference/result.hpp"
#include "plumbline/io/json/linear_models.hpp"
#include "plumbline/least_squares/report.hpp"
#include "plumbline/linear/model/penalty_report.hpp"
#include "plumbline/streaming/recursive/report.hpp"
#include "plumbline/streaming/recursive/summary.hpp"
#include "plumbline/svm/train/results.hpp"
#include "plumbline/svm_model.hpp"

namespace plumbline {
namespace detail::io {

template <class Items, class Describe>
Json described(const Items& items, const Describe& describe) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

template <class T, class = void>
inline constexpr bool is_list = false;
template <class T>
inline constexpr bool is_list<T, std::void_t<decltype(std::declval<const T&>().begin())>> = true;

/// An enumerator is its name. JSON has no infinity or NaN, so those are null.
template <class T>
Json reported(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return is_finite(value) ? Json(value) : Json();
  } else if constexpr (std::is_enum_v<T>) {
    return to_string(value);
  } else if constexpr (std::is_base_of_v<std::string, T>) {
    return static_cast<const std::string&>(value);
  } else if constexpr (is_list<T>) {
    return described(value, [](const auto& item) { return reported(item); });
  } else {
    return value;
  }
}

template <class T>
void add_field(Json& json, const std::string& name, const T& value) {
  json[name] = reported(value);
  if constexpr (std::is_same_v<T, Warnings>) {
    json["warning_codes"] = described(value, [](const Warning& each) { return each.code; });
  }
}

template <class T>
void add_field(Json& json, const std::string& name, const std::optional<T>& value) {
  if (value) add_field(json, name, *value);
}

/// `source` spells out the fields, as in "r.rank, r.status", and so gives the members their names.
template <class... Fields>
Json fields(const char* source, const Fields&... values) {
  const auto next_name = [&] {
    source = std::strchr(source, '.') + 1;
    return std::string(source, std::strcspn(source, ",("));
  };
  Json json;
  (add_field(json, next_name(), values), ...);
  return json;
}

/// Replaces a column, or a list of columns, by its name. To JSON a number is a list of itself.
inline void name_columns(Json& columns, const std::vector<std::string>& names) {
  for (Json& column : columns) column = name_of(names, column.get<Index>());
}

}  // namespace detail::io

#define PLUMBLINE_FIELDS(...) detail::io::fields(#__VA_ARGS__, __VA_ARGS__)

inline void to_json(nlohmann::json& json, const LeastSquaresReport& r) {
  json = PLUMBLINE_FIELDS(r.method, r.route, r.status, r.rank, r.condition, r.gram_condition,
                          r.gram_ill_conditioned, r.error_estimate, r.iterations, r.memory_bytes,
                          r.warnings);
  json["seconds"] = r.seconds.total;
}

inline void to_json(nlohmann::json& json, const RecursiveReport& r) {
  json = PLUMBLINE_FIELDS(r.rank, r.features, r.error_estimate, r.precision_lost, r.too_few_samples,
                          r.warnings());
}

template <class Scalar, int Features>
void to_json(nlohmann::json& json, const RecursiveSummary<Scalar, Features>& r) {
  json = PLUMBLINE_FIELDS(r.standard_errors, r.intercept_standard_error, r.r_squared,
                          r.adjusted_r_squared, r.residual_deviation, r.observations,
                          r.residual_degrees_of_freedom, r.warnings());
}

inline void to_json(nlohmann::json& json, const Certificate& c) {
  json = PLUMBLINE_FIELDS(c.primal, c.dual, c.relative_gap, c.kkt_residual, c.feasible, c.has_gap);
}

inline void to_json(nlohmann::json& json, const LinearReport& r) {
  json = PLUMBLINE_FIELDS(r.status, r.certificate, r.ridge, r.lasso, r.nonzeros,
                          r.divergent_columns, r.dependent_columns, r.iterations, r.gram_matrices,
                          r.cg_iterations, r.working_set, r.seconds, r.warnings);
  json["loss"] = detail::io::write_loss(r.loss);
}

inline void to_json(nlohmann::json& json, const SvmReport& r) {
  json = PLUMBLINE_FIELDS(r.status, r.solver, r.iterations, r.support_vectors, r.certificate,
                          r.seconds, r.epsilon, r.warnings);
  if (!r.equivalent_C.empty()) json["equivalent_C"] = r.equivalent_C;
}

/// Without what has an entry for each row.
inline void to_json(nlohmann::json& json, const CrossValidation& r) {
  json =
      PLUMBLINE_FIELDS(r.status, r.score, r.scored_by, r.standard_error, r.fold_scores, r.warnings);
}

/// Without the model.
template <class Model>
void to_json(nlohmann::json& json, const PenaltyReport<Model>& r) {
  json = PLUMBLINE_FIELDS(r.status, r.lasso, r.ridge, r.score, r.standard_error, r.scored_by,
                          r.finished_cells, r.refitted, r.fit, r.seconds, r.warnings);
  const auto& other = r.one_standard_error;
  json["one_standard_error"] = PLUMBLINE_FIELDS(other.lasso, other.ridge, other.score, other.fit);
  json["grid"] = {{"lasso", r.grid.lasso}, {"ridge", r.grid.ridge}};
  json["scores"] = detail::io::reported(r.scores.rowwise());
  json["standard_errors"] = detail::io::reported(r.standard_errors.rowwise());
}

inline void to_json(nlohmann::json& json, const GridReport& r) {
  json = PLUMBLINE_FIELDS(r.status, r.C, r.nu, r.gamma, r.score, r.scored_by, r.finished_cells,
                          r.refitted, r.fit, r.seconds, r.warnings);
  json["grid"] = {{"C", r.grid.C}, {"gamma", r.grid.gamma}};
  if (r.nu) json["grid"]["nu"] = r.grid.nu;
  json["standard_errors"] = detail::io::reported(r.standard_errors.rowwise());
  json["scores"] = detail::io::reported(r.scores.rowwise());
}

inline void to_json(nlohmann::json& json, const HypothesisTest& t) {
  json = PLUMBLINE_FIELDS(t.statistic, t.degrees_of_freedom, t.denominator_degrees_of_freedom,
                          t.p_value);
}

inline void to_json(nlohmann::json& json, const AbsorptionReport& r) {
  json = PLUMBLINE_FIELDS(r.status, r.route, r.iterations, r.error_estimate, r.newton_steps,
                          r.last_step, r.names, r.levels, r.groups, r.parameters,
                          r.parameters_are_exact, r.singletons, r.levels_without_events,
                          r.rows_without_events, r.nested_factors, r.absorbed_columns);
  detail::io::name_columns(json["nested_factors"], r.names);
}

/// Without what has an entry for each row, or for each pair of columns.
inline void to_json(nlohmann::json& json, const Inference& r) {
  json = PLUMBLINE_FIELDS(
      r.covariance, r.level, r.names, r.estimates, r.standard_errors, r.t_values, r.p_values,
      r.lower, r.upper, r.undetermined, r.observations, r.model_degrees_of_freedom,
      r.residual_degrees_of_freedom, r.test_degrees_of_freedom, r.residual_deviation,
      r.has_constant, r.r_squared, r.adjusted_r_squared, r.f_statistic, r.f_p_value,
      r.durbin_watson, r.variance_inflation, r.mean_of_y, r.dispersion, r.deviance, r.null_deviance,
      r.within_r_squared, r.log_likelihood, r.aic, r.bic, r.separated_rows, r.warnings);
  json["loss"] = detail::io::write_loss(r.loss);
  json["first_stages"] = detail::io::described(r.first_stages, [&](const FirstStage& stage) {
    return nlohmann::json{{"column", detail::name_of(r.names, stage.column)}, {"test", stage.test}};
  });
  detail::io::name_columns(json["undetermined"], r.names);
  if (!r.absorption) return;
  json["absorption"] = *r.absorption;
  detail::io::name_columns(json["absorption"]["absorbed_columns"], r.names);
}

inline void to_json(nlohmann::json& json, const Diagnostics& r) {
  json = PLUMBLINE_FIELDS(r.rank, r.effective_rank, r.singular_values, r.condition,
                          r.gram_condition, r.only_units, r.variance_inflation, r.constant_columns,
                          r.advice, r.warnings);
  json["features"] = r.names;
  detail::io::name_columns(json["constant_columns"], r.names);
  const auto add_list = [&](const char* name, const auto& items, const auto& describe) {
    for (nlohmann::json& item : json[name] = detail::io::described(items, describe)) {
      for (const char* key : {"column", "others", "first", "second"}) {
        if (item.contains(key)) detail::io::name_columns(item[key], r.names);
      }
    }
  };
  add_list("dependencies", r.dependencies, [](const Dependency& d) {
    return PLUMBLINE_FIELDS(d.column, d.others, d.multipliers, d.constant);
  });
  add_list("near_dependencies", r.near_dependencies, [](const NearDependency& d) {
    return PLUMBLINE_FIELDS(d.column, d.others, d.unexplained);
  });
  add_list("correlated_pairs", r.correlated_pairs, [](const CorrelatedPair& p) {
    return PLUMBLINE_FIELDS(p.first, p.second, p.correlation);
  });
  add_list("missing_codes", r.missing_codes,
           [](const MissingCode& c) { return PLUMBLINE_FIELDS(c.column, c.value, c.count); });
}

/// Without the models.
inline void to_json(nlohmann::json& json, const RidgePath& r) {
  json = PLUMBLINE_FIELDS(r.best, r.warnings);
  json["steps"] = detail::io::described(r.steps, [](const RidgeStep& s) {
    return PLUMBLINE_FIELDS(s.ridge, s.loo_error, s.gram_condition, s.degrees_of_freedom);
  });
}

inline void to_json(nlohmann::json& json, const PrincipalComponentsReport& r) {
  json = PLUMBLINE_FIELDS(r.components, r.singular_values, r.explained_variance, r.warnings);
}

inline void to_json(nlohmann::json& json, const Comparison& r) {
  json = PLUMBLINE_FIELDS(r.verdict, r.distance, r.largest_error, r.optimal_loss, r.excess_loss,
                          r.warnings);
}

#undef PLUMBLINE_FIELDS

}  // namespace plumbline
