#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "model.hpp"

namespace cli {

/// What a command has found, in both of the forms that it may be printed in.
struct Report {
  explicit Report(bool prints_json) : is_json(prints_json) {}

  bool is_json;
  std::ostringstream text;
  nlohmann::json json = nlohmann::json::object();

  /// In the layout of the library's reports.
  void line(const std::string& label, const std::string& value);

  void add_counts(const RowCounts& counts);
  void add_coefficients(const Schema& schema, const pl::LinearModel& model);
  void print() const;
};

nlohmann::json as_json(const Eigen::VectorXd& values);
nlohmann::json as_json(const Names& messages);

/// How well a model predicts some rows, each counted by its weight.
class Score {
 public:
  explicit Score(const Model& model);

  void add(const Data& data, const Eigen::VectorXd& predicted);

  /// For a regression whose rows are known only by these.
  void set_sums(std::size_t rows, double weight, double squared_errors, double squared_deviations);

  std::size_t rows() const { return rows_; }

  /// "accuracy 97.4% on 114 rows".
  std::string summary() const;
  nlohmann::json json() const;

  /// Under this name, unless there were no rows.
  void add_to(Report& report, const std::string& name) const;

 private:
  enum class Measure { squared_error, accuracy, outliers };

  double rmse() const;
  double r_squared() const { return 1 - errors_ / squared_deviations_; }

  Measure measure_ = Measure::squared_error;
  std::size_t rows_ = 0;
  double weight_ = 0;
  double errors_ = 0;
  double mean_ = 0;
  double squared_deviations_ = 0;
};

/// The score on all of these rows.
Score score_of(const Model& model, const Data& data);

}  // namespace cli
