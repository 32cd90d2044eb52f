#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "binding.hpp"
#include "shared/data.hpp"
#include "shared/schema.hpp"

namespace binding {

/// A data frame and a formula, as the rows that the command would read from a file.
struct Frame {
  std::string formula;
  std::vector<pl::Column> columns;
  std::optional<pl::Column> weights;
  std::vector<pl::Column> clusters;
  bool drop_incomplete;

  struct Rows {
    cli::Schema schema;
    cli::Data data;  ///< Its `lines` count the frame's rows from 1.
    std::size_t dropped;
  };

  Rows encoded() const {
    const pl::Table counted = counted_rows();
    const pl::Design design(formula, counted);
    pl::DesignData found = design.apply(counted, {.drop_incomplete = drop_incomplete});
    const pl::Index rows = std::ssize(found.rows);
    cli::Data data{.X = std::move(found.X.storage()),
                   .y = std::move(found.y),
                   .weights = Eigen::VectorXd::Ones(rows),
                   .lines = {},
                   .offset = std::move(found.offset),
                   .groups = std::move(found.groups),
                   .clusters = pl::LabelMatrix(rows, std::ssize(clusters))};
    for (pl::Index& row : found.rows) {
      data.lines.push_back(counted.line(row));
      row = static_cast<pl::Index>(data.lines.back()) - 1;
    }
    if (weights) data.weights = weights->numbers()(found.rows);
    for (pl::Index k = 0; const pl::Column& column : clusters) {
      cli::tables::Dictionary labels;
      for (pl::Index i = 0; const pl::Index row : found.rows) {
        data.clusters(i++, k) = labels.add(column.text(row));
      }
      ++k;
    }
    return {{.design = design, .has_formula = true},
            std::move(data),
            static_cast<std::size_t>(pl::Table(columns).rows() - rows)};
  }

 private:
  /// Those with a weight and their clusters. No other may give the design a level.
  pl::Table counted_rows() const {
    cli::tables::Origin origin;
    origin.lines.resize(static_cast<std::size_t>(pl::Table(columns).rows()));
    std::iota(origin.lines.begin(), origin.lines.end(), 1);
    const pl::Table table(columns, std::move(origin));
    const Eigen::VectorXd all = weights ? weights->numbers() : Eigen::VectorXd::Ones(table.rows());
    const auto lacks = [&](const pl::Column& column, pl::Index i) {
      if (!column.is_missing(i) || drop_incomplete) return column.is_missing(i);
      cli::fail(cli::tables::place(table, i, {column.name()}), ": the value is missing");
    };
    std::vector<pl::Index> kept;
    for (pl::Index i = 0; i < table.rows(); ++i) {
      if (weights && (lacks(*weights, i) || all[i] == 0)) continue;
      if (all[i] < 0) cli::fail(cli::tables::place(table, i, {weights->name()}), " is negative");
      if (std::ranges::none_of(clusters, [&](const auto& each) { return lacks(each, i); })) {
        kept.push_back(i);
      }
    }
    return std::ssize(kept) == table.rows() ? table : table.select(kept);
  }
};

}  // namespace binding
