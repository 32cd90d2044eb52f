// Any of the models, with what its fit adds.
#pragma once

#include <optional>
#include <variant>

#include "plumbline/inference/uncertainty.hpp"
#include "plumbline/table_model.hpp"
#include "shared/text.hpp"

namespace cli {

using Model = pl::AnyModel;

struct Fitted {
  Model model;
  pl::FixedEffects effects{};
  std::optional<pl::Uncertainty> uncertainty{};  ///< For intervals.
  /// Then the model is right only for the rows that are not separated: it is not scored or saved.
  bool lacks_infinite_slope = false;
};

/// A model, and how its fit ended.
struct Outcome {
  Fitted fitted;
  pl::Status status;
};

/// Null for a linear model.
inline const pl::SvmParts* svm_parts(const Model& model) {
  const auto parts = [](const auto& f) -> const pl::SvmParts* {
    if constexpr (requires { f.parts(); }) return &f.parts();
    return nullptr;
  };
  return std::visit(parts, model);
}

}  // namespace cli
