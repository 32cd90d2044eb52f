#pragma once

#include "plumbline/core/text.hpp"

namespace plumbline {

/// What a weight says. The coefficients are the same for all kinds; their standard errors are not.
enum class WeightKind {
  counts,      ///< The row was observed so many times.
  precisions,  ///< The row was observed once, with a variance in proportion to 1 / weight.
  sampling,  ///< The row was drawn with a probability in proportion to 1 / weight, as in a survey.
  undeclared,  ///< Gets no standard errors, unless every weight is 0 or 1.
};

constexpr const char* to_string(WeightKind kind) noexcept {
  return detail::enum_name(kind, {"counts", "precisions", "sampling", "undeclared"});
}

}  // namespace plumbline
