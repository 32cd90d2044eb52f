// What --plot draws.
#pragma once

#include "chart.hpp"
#include "plumbline/svm/train/results.hpp"
#include "shared/score.hpp"

namespace cli {

/// A classifier's confusion matrix; or else the residuals, by prediction and by line.
void draw_errors(Chart& chart, const std::string& part, const Model& model, const Score& score,
                 const Data& data, const Outputs& outputs, const Schema& schema);

/// A line for each column of `values`, but only for the 200 of the largest `sizes`.
std::vector<Series> largest_lines(const Eigen::VectorXd& x, const Eigen::MatrixXd& values,
                                  const Names& names, const Eigen::VectorXd& sizes);

/// The standard deviation of each feature, which makes coefficients comparable.
Eigen::VectorXd deviations_of(const Data& data);

void draw_grid(Chart& chart, const pl::GridReport& report);

}  // namespace cli
