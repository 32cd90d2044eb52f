// Rows, as the arguments of a fit.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "plumbline/table.hpp"
#include "shared/text.hpp"

namespace cli {

using Dense = pl::DesignMatrix::Dense;
using Sparse = pl::DesignMatrix::Sparse;
using Matrix = pl::DesignMatrix::Storage;

struct Data {
  Matrix X{};
  Eigen::VectorXd y;                 ///< Zeros if there is no target; NaN for an unknown label.
  Eigen::VectorXd weights;           ///< Ones if there are none.
  std::vector<std::size_t> lines{};  ///< Where each row stands in the file.
  std::vector<bool> held{};          ///< Empty, or whether each row is held out.
  Eigen::VectorXd offset{};          ///< Empty if there is none.
  pl::LabelMatrix groups{};          ///< A column for each fixed effect.
  pl::LabelMatrix clusters{};
  std::vector<Names> kept{};  ///< Empty, or each row's cells for the reader's `kept_names`.

  std::size_t rows() const { return lines.size(); }
  Eigen::Index features() const {
    return std::visit([](const auto& matrix) { return matrix.cols(); }, X);
  }
};

struct RowCounts {
  std::size_t kept = 0;
  std::size_t dropped = 0;
  std::map<std::string, std::size_t> missing;  ///< Cells, by column.
  /// Rows to be predicted that are left out, as no fitted row has their level.
  std::size_t unpredictable = 0;

  /// "age 3, income 12".
  std::string by_column() const {
    Names entries;
    for (const auto& [column, count] : missing) entries.push_back(text(column, ' ', count));
    return listed(entries);
  }
};

/// f(X, y) or f(X, y, weights): rows that are all of weight 1 take the library's quicker way.
template <class F>
auto with_rows(const Data& data, const Eigen::VectorXd& y, const F& f) {
  const bool is_weighted = (data.weights.array() != 1).any();
  return std::visit([&](const auto& X) { return is_weighted ? f(X, y, data.weights) : f(X, y); },
                    data.X);
}

/// What least squares has to explain.
inline Eigen::VectorXd less_offset(const Data& data) {
  return data.offset.size() > 0 ? data.y - data.offset : data.y;
}

}  // namespace cli
