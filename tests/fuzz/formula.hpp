#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include "table/sample.hpp"

namespace table_test {

/// A formula may be refused. One that is taken must give finite columns that match their names,
/// and give them again from what is saved of it.
inline void try_formula(const std::string& formula) {
  constexpr std::size_t memory_limit = 1U << 22U;
  static const pl::Table table = sample();
  const pl::Design design(formula, table, memory_limit);
  const auto data = design.apply(table, {.memory_limit = memory_limit});
  const Eigen::MatrixXd X = data.X;
  bool holds = X.allFinite() && data.y.allFinite() && data.offset.allFinite() &&
               X.rows() == table.rows() && X.cols() == design.features();
  try {
    const pl::Design again(pl::detail::tables::restore(*encoding(design), memory_limit));
    holds = holds && again.names() == data.names && Eigen::MatrixXd(again.apply(table).X) == X;
  } catch (const pl::InvalidInput&) {
    holds = false;
  }
  if (!holds) throw std::logic_error("the design contradicts itself");
}

}  // namespace table_test
