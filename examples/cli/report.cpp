#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

#include "terminal.hpp"

namespace cli {

void Report::line(const std::string& label, const std::string& value) {
  text << "  " << std::left << std::setw(19) << label << ' ' << value << '\n';
}

void Report::add_counts(const RowCounts& counts) {
  json["input"] = {{"rows", counts.kept + counts.dropped},
                   {"dropped", counts.dropped},
                   {"missing", counts.missing}};
}

void Report::add_coefficients(const Schema& schema, const pl::LinearModel& model) {
  if (is_json) {
    json["features"] = schema.feature_names();
    json["coefficients"] = as_json(model.coefficients());
    json["intercept"] = model.intercept();
    return;
  }
  constexpr std::size_t most = 100;
  const Names names = schema.feature_names(most);
  const std::size_t shown = std::min(names.size(), most);
  std::size_t width = 19;
  for (std::size_t j = 0; j < shown; ++j) width = std::max(width, names[j].size());
  const auto add = [&](std::string name, double value) {
    name.resize(width, ' ');
    line(name, cli::text(value < 0 ? "" : " ", std::setprecision(10), value));
  };
  text << "Coefficients\n";
  for (std::size_t j = 0; j < shown; ++j) {
    add(names[j], model.coefficients()[static_cast<Eigen::Index>(j)]);
  }
  if (shown < schema.features)
    line("...", cli::text(schema.features - shown, " more; --json has all"));
  add("(intercept)", model.intercept());
}

void Report::print() const {
  std::cout << (is_json ? json.dump(2) + '\n' : in_command_terms(text.str()));
}

nlohmann::json as_json(const Eigen::VectorXd& values) {
  return std::vector<double>(values.begin(), values.end());
}

nlohmann::json as_json(const Names& messages) {
  nlohmann::json list = nlohmann::json::array();
  for (const std::string& message : messages) list.push_back(in_command_terms(message));
  return list;
}

Score::Score(const Model& model) {
  if (std::holds_alternative<pl::SvcModel>(model)) measure_ = Measure::accuracy;
  if (std::holds_alternative<pl::OneClassModel>(model)) measure_ = Measure::outliers;
}

void Score::add(const Data& data, const Eigen::VectorXd& predicted) {
  for (Eigen::Index i = 0; i < predicted.size(); ++i) {
    const double weight = data.weights[i];
    if (weight == 0) continue;
    const double y = measure_ == Measure::outliers ? 1 : data.y[i];
    const double error = y - predicted[i];
    ++rows_;
    weight_ += weight;
    errors_ += weight * (measure_ == Measure::squared_error ? error * error : error != 0 ? 1 : 0);
    const double deviation = y - mean_;  // Welford's update.
    mean_ += deviation * (weight / weight_);
    squared_deviations_ += weight * deviation * (y - mean_);
  }
}

void Score::set_sums(std::size_t rows, double weight, double squared_errors,
                     double squared_deviations) {
  rows_ = rows;
  weight_ = weight;
  errors_ = squared_errors;
  squared_deviations_ = squared_deviations;
}

double Score::rmse() const { return std::sqrt(errors_ / weight_); }

std::string Score::summary() const {
  const std::string where = " on " + counted(rows_, "row");
  const double percent = 100 * errors_ / weight_;
  if (measure_ == Measure::accuracy) return text("accuracy ", 100 - percent, '%', where);
  if (measure_ == Measure::outliers) return text("outliers ", percent, '%', where);
  return text("RMSE ", rmse(), squared_deviations_ > 0 ? text(", R^2 ", r_squared()) : "", where);
}

nlohmann::json Score::json() const {
  nlohmann::json json = {{"rows", rows_}};
  if (measure_ == Measure::accuracy) json["accuracy"] = 1 - errors_ / weight_;
  if (measure_ == Measure::outliers) json["outliers"] = errors_ / weight_;
  if (measure_ == Measure::squared_error) {
    json["rmse"] = rmse();
    json["r_squared"] = squared_deviations_ > 0 ? nlohmann::json(r_squared()) : nlohmann::json();
  }
  return json;
}

void Score::add_to(Report& report, const std::string& name) const {
  if (rows_ == 0) return;
  report.line(name, summary());
  report.json[name] = json();
}

Score score_of(const Model& model, const Data& data) {
  Score score(model);
  if (data.rows() > 0) score.add(data, predictions(model, data.X));
  return score;
}

}  // namespace cli
