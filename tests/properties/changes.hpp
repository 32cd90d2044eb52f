// Ways to restate a data set that must leave its fit as it was.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cmath>
#include <sstream>
#include <utility>
#include <vector>

#include "plumbline/io/json.hpp"
#include "support/random.hpp"

namespace properties {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Data {
  MatrixXd X;
  VectorXd y;
  VectorXd weights;
};

/// Normal entries, a share of them zero, rounded to 20 binary places so that shifts are exact.
inline MatrixXd entries(Index rows, Index cols, double share_of_zeros, support::Random& random) {
  MatrixXd X = random.matrix(rows, cols);
  for (Index k = 0; k < X.size(); ++k) {
    X(k) = random.uniform() < share_of_zeros ? 0 : std::round(X(k) * 0x1p20) * 0x1p-20;
  }
  return X;
}

/// Whole numbers from `low` to `high`.
inline VectorXd integers(Index size, Index low, Index high, support::Random& random) {
  VectorXd values(size);
  for (double& value : values) value = static_cast<double>(low + random.index(high - low + 1));
  return values;
}

inline Data rows_of(const Data& data, const std::vector<Index>& rows) {
  const Index m = std::ssize(rows);
  Data part{MatrixXd(m, data.X.cols()), VectorXd(m), VectorXd(m)};
  Index to = 0;
  for (const Index from : rows) {
    part.X.row(to) = data.X.row(from);
    part.y[to] = data.y[from];
    part.weights[to++] = data.weights[from];
  }
  return part;
}

inline Data shuffled(const Data& data, support::Random& random) {
  std::vector<Index> rows;
  for (Index i = 0; i < data.X.rows(); ++i) rows.insert(rows.begin() + random.index(i + 1), i);
  return rows_of(data, rows);
}

/// Each row as many times as its weight, which must be a whole number.
inline Data repeated(const Data& data) {
  std::vector<Index> rows;
  for (Index i = 0; i < data.X.rows(); ++i) {
    rows.insert(rows.end(), static_cast<std::size_t>(data.weights[i]), i);
  }
  Data copies = rows_of(data, rows);
  copies.weights.setOnes();
  return copies;
}

inline Data shifted(Data data, const VectorXd& offsets) {
  for (Index j = 0; j < offsets.size(); ++j) data.X.col(j).array() += offsets[j];
  return data;
}

inline Eigen::SparseMatrix<double> sparse(const MatrixXd& X) { return X.sparseView(); }

template <class Model>
Model saved_and_loaded(const Model& model) {
  std::stringstream file;
  plumbline::save_json(file, model);
  return plumbline::load_json<Model>(file);
}

}  // namespace properties
