// Regressions with fixed effects: the public data, where this machine has them, and generated ones.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <optional>

#include "support/random.hpp"
#include "support/real_data.hpp"

namespace support {

struct Panel {
  Panel(Eigen::Index rows, Eigen::Index columns, Eigen::Index factors)
      : X(rows, columns), y(rows), labels(rows, factors) {}

  Eigen::MatrixXd X;
  Eigen::VectorXd y;
  Eigen::MatrixXi labels;
};

/// arr_delay ~ dep_delay + distance | tailnum + dest + month:day
inline std::optional<Panel> flights_panel() {
  const auto path = data_path("csv/flights.csv");
  if (!path) return {};
  const TextTable table(*path);
  const Eigen::VectorXd y = table.numbers("arr_delay");
  Panel panel(y.size(), 2, 3);
  panel.y = y;
  panel.X << table.numbers("dep_delay"), table.numbers("distance");
  panel.labels << table.labels("tailnum"), table.labels("dest"),
      100 * table.labels("month") + table.labels("day");
  return panel;
}

/// Euros ~ log(dist_km) | Origin + Destination + Product + Year
inline std::optional<Panel> trade_panel() {
  const auto path = data_path("csv/trade.csv");
  if (!path) return {};
  const TextTable table(*path);
  const Eigen::VectorXd y = table.numbers("Euros");
  Panel panel(y.size(), 1, 4);
  panel.y = y;
  panel.X = table.numbers("dist_km").array().log();
  panel.labels << table.labels("Origin"), table.labels("Destination"), table.labels("Product"),
      table.labels("Year");
  return panel;
}

/// Fills in X and y, each of which depends on every factor. The slopes are 1, -1/2, 1/3, ...
inline void fill_panel(Panel& panel, Random& random) {
  panel.X = random.matrix(panel.X.rows(), panel.X.cols());
  panel.y = random.vector(panel.y.size());
  for (const auto labels : panel.labels.colwise()) {
    const Eigen::VectorXd effects = random.vector(labels.maxCoeff() + 1);
    for (Eigen::Index i = 0; i < labels.size(); ++i) {
      panel.X.row(i).array() += effects[labels[i]] / 2;
      panel.y[i] += effects[labels[i]];
    }
  }
  for (Eigen::Index j = 0; j < panel.X.cols(); ++j)
    panel.y += (j % 2 == 0 ? 1.0 : -1.0) / static_cast<double>(j + 1) * panel.X.col(j);
}

/// Workers, firms and years. The firms stand in a ring. Each year a worker moves with the chance
/// `mobility`, by up to `reach` firms: few and short moves leave the firms poorly connected.
inline Panel workers_and_firms(int workers, int firms, int years, double mobility, int reach) {
  Random random(14);
  Panel panel(Eigen::Index{workers} * years, 2, 3);
  for (int worker = 0; worker < workers; ++worker) {
    int firm = worker % firms;
    for (int year = 0; year < years; ++year) {
      if (year > 0 && random.uniform() < mobility)
        firm = (firm + 1 + static_cast<int>(random.index(reach))) % firms;
      panel.labels.row(Eigen::Index{year} * workers + worker) << worker, firm, year;
    }
  }
  fill_panel(panel, random);
  return panel;
}

}  // namespace support
