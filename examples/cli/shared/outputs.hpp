// What any fitted model makes of a block of rows.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <optional>

#include "shared/data.hpp"
#include "shared/fitted.hpp"
#include "shared/schema.hpp"

namespace cli {

struct Outputs {
  Eigen::VectorXd predictions;
  /// Eta for a model with one; otherwise a column for each class, or each pair of classes.
  Eigen::MatrixXd decision_values{};
  /// A column for each of `classes_of(model)`, if the model has them.
  Eigen::MatrixXd probabilities{};
};

/// An SVM works out decision values only on request, and probabilities too. With those, its
/// prediction is the most probable class.
struct Wanted {
  bool decision_values = false;
  bool probabilities = false;
};

/// Offsets and fixed effects included.
Outputs outputs_of(const Fitted& fitted, const Data& data, Wanted wanted = {});

/// Gives weight 0 to the rows whose fixed effects the fit does not determine. Counts those that
/// had more.
std::size_t leave_out_unpredictable(const Fitted& fitted, Data& data);

using tables::classes_of;

/// None for an SVM.
std::optional<pl::Loss> loss_of(const Model& model);

/// As the data spell them.
Names labels_of(const Eigen::VectorXd& classes, const Schema& schema);

}  // namespace cli
