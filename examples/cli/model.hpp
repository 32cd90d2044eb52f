// Any of the models, in memory and in a file.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <variant>

#include "plumbline/inference/uncertainty.hpp"
#include "plumbline/table_model.hpp"
#include "table/reader.hpp"

namespace cli {

namespace pl = plumbline;

using Model = pl::AnyModel;

struct Fitted {
  Model model;
  pl::FixedEffects effects{};
  std::optional<pl::Uncertainty> uncertainty{};  ///< For intervals.
  /// Then the model is right only for the rows that are not separated: it is not scored or saved.
  bool lacks_infinite_slope = false;
};

/// Null for a linear model.
const pl::SvmParts* svm_parts(const Model& model);

/// Whether it takes rows with more features than it was trained on, as LIBSVM does.
bool takes_any_width(const Model& model);

struct SavedModel {
  Fitted fitted;
  Schema schema;
};

/// The library's JSON: a `TableModel` if there was a formula, and otherwise the model with the
/// schema as one more member.
void save_model(const std::string& path, const Fitted& fitted, const Schema& schema);

/// Also takes the library's own files and LIBSVM's, whose schemas have no names.
SavedModel load_model(const std::string& path, const TableOptions& options);

}  // namespace cli
