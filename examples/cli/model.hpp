// Models in files.
#pragma once

#include <string>

#include "shared/fitted.hpp"
#include "table/reader.hpp"

namespace cli {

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
