// Finds the schema of a CSV file from its rows. Only those that will be fitted give levels.
#pragma once

#include <cstddef>
#include <vector>

#include "table/columns.hpp"
#include "table/levels.hpp"

namespace cli {

/// Complete rows.
struct Block : csv::Block {
  pl::Table table{};  ///< The features and the target.
  std::vector<double> weights{};
  std::vector<bool> held{};
  bool is_last = false;

  bool is_fitted(std::size_t i) const { return weights[i] > 0 && (held.empty() || !held[i]); }
};

class Learner {
 public:
  Learner(const csv::Reader& reader, const Choice& choice, const TableOptions& options)
      : reader_(reader), choice_(choice), options_(options) {}

  void count_levels(const Block& block);
  /// From the levels that were counted, in so many rows.
  Schema by_flags(std::size_t rows) const;
  Schema by_formula(const Block& block) const;

 private:
  /// The levels of one column, and the place among them of each of the reader's codes, or -1.
  struct Seen {
    Levels levels;
    std::vector<int> places;
  };

  void settle_feature(Column& column, const Levels& levels, std::size_t rows) const;

  const csv::Reader& reader_;
  const Choice& choice_;
  const TableOptions& options_;
  std::vector<Seen> seen_;  ///< For each column in use.
};

}  // namespace cli
