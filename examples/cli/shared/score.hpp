#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "shared/outputs.hpp"
#include "shared/report.hpp"

namespace cli {

/// How well a model predicts some rows, each counted by its weight.
class Score {
 public:
  /// That of least squares.
  Score() = default;
  Score(const Model& model, const Schema& schema);

  void add(const Data& data, const Outputs& outputs);

  /// For rows that are not kept: their targets now, and the norm of the residuals once it is known.
  void add_targets(const Data& data) { add(data, {data.y}); }
  void set_residual_norm(double norm) { residual_norm_ = norm; }

  std::size_t rows() const { return rows_; }

  /// "accuracy 97.4% on 114 rows".
  std::string summary() const;

  /// Under this name, unless there were no rows.
  void add_to(Report& report, const std::string& name) const;

  /// The weight of each actual class (a row) and predicted one. Empty but for a classifier.
  const Eigen::MatrixXd& confusion() const { return confusion_; }
  const Names& labels() const { return labels_; }
  std::string confusion_table() const;

 private:
  enum class Measure { quantities, classes, shares, outliers };

  void add_class(double y, const Outputs& outputs, Eigen::Index row, double weight);
  double accuracy() const { return confusion_.trace() / weight_; }
  double rmse() const;
  double r_squared() const;

  Measure measure_ = Measure::quantities;
  std::optional<pl::Loss> loss_;  ///< Set if its deviance says more than the RMSE.
  Eigen::VectorXd classes_;
  Names labels_;
  std::size_t rows_ = 0;
  double weight_ = 0;
  double outliers_ = 0;
  double deviance_ = 0;
  Eigen::MatrixXd confusion_;
  double mean_ = 0;
  /// Norms rather than sums of squares, which would overflow past 1e154.
  double residual_norm_ = 0;
  double deviation_norm_ = 0;
};

}  // namespace cli
