#pragma once

#include <Eigen/Core>
#include <optional>

#include "plumbline/data/arguments.hpp"

namespace plumbline::detail::analysis {

/// The arguments of an analysis. Null means that there is none.
struct Dataset {
  Dataset(const MatrixRef& features, const Input* targets, const Input* row_weights) : X(features) {
    if (targets != nullptr) y = to_vector(targets->dense(), "y");
    if (row_weights != nullptr) weights = to_vector(row_weights->dense(), "weights");
  }

  const MatrixRef& X;
  std::optional<Eigen::VectorXd> y;
  std::optional<Eigen::VectorXd> weights;
};

/// The options with X's own names, if it has some and they have none.
template <class Options>
std::optional<Options> with_names(const Options& options, const Input& X) {
  if (X.names(options.names).size() == options.names.size()) return std::nullopt;
  Options named = options;
  named.names = X.names(options.names);
  return named;
}

}  // namespace plumbline::detail::analysis
