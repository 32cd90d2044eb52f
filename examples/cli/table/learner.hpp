// Finds the schema of a CSV file from its rows. Only those that will be fitted give levels.
#pragma once

#include <cstddef>
#include <vector>

#include "table/columns.hpp"

namespace cli {

/// Complete rows.
struct Block : csv::Block {
  pl::Table table{};  ///< The features and the target.
  std::vector<double> weights{};
  std::vector<bool> held{};
  bool is_last = false;

  bool is_fitted(std::size_t i) const { return weights[i] > 0 && (held.empty() || !held[i]); }
};

void count_levels(Choice& choice, const csv::Reader& reader, const Block& block);

/// From the levels that were counted, in so many rows.
Schema learn_by_flags(const Choice& choice, const csv::Reader& reader, const TableOptions& options,
                      std::size_t rows);
Schema learn_by_formula(const Choice& choice, const csv::Reader& reader,
                        const TableOptions& options, const Block& block);

}  // namespace cli
