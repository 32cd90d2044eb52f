#pragma once

#include <cstddef>
#include <random>
#include <vector>

#include "arguments.hpp"
#include "table/reader.hpp"

namespace cli {

/// Sets rows aside for scoring. The random share is drawn from each run of `sample_rows` rows in
/// turn, so that a stream and a whole file hold out the same rows, on every platform.
class Holdout {
 public:
  /// `total_rows` is needed only for the last rows.
  Holdout(const HoldoutArguments& arguments, std::size_t total_rows);

  /// Moves the held-out rows out of the next block. All blocks but the last are whole runs.
  Data take_from(Data& block);

  /// Once all rows have passed: fails if either part is empty.
  void check_parts() const;

 private:
  std::size_t share_of(std::size_t rows) const;
  std::vector<bool> choose(std::size_t rows);

  HoldoutArguments arguments_;
  std::size_t total_rows_;
  std::mt19937_64 random_;
  std::size_t seen_ = 0;
  std::size_t held_ = 0;
};

}  // namespace cli
