#pragma once

#include "plumbline/core/config.hpp"

namespace plumbline {

struct ClassProbabilities {
  /// A row for each sample and a column for each of the model's `classes()`. Rows sum to 1.
  DenseMatrix probabilities;
  /// The most probable label of each row. Near a boundary it can differ from that of `predict`.
  Eigen::VectorXd labels;
};

}  // namespace plumbline
