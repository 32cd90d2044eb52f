// Splits a table into rows to fit and rows to be scored on.
#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

#include "support/csv.hpp"

namespace support {

struct Labelled {
  Eigen::MatrixXd X;
  Eigen::VectorXd y;
};

struct Holdout {
  Labelled known;
  Labelled unseen;
};

/// The last row of each run of `period` is unseen. `label` names the column that becomes y.
inline Holdout hold_out_every(Eigen::Index period, const Table& table, const std::string& label) {
  const Labelled all{table.without({label}).values, table.column(label)};
  std::vector<Eigen::Index> known;
  std::vector<Eigen::Index> unseen;
  for (Eigen::Index i = 0; i < all.y.size(); ++i) {
    ((i + 1) % period == 0 ? unseen : known).push_back(i);
  }
  const auto columns = Eigen::seqN(0, all.X.cols());
  return {{all.X(known, columns), all.y(known)}, {all.X(unseen, columns), all.y(unseen)}};
}

}  // namespace support
