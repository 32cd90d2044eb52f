#include "shared/score.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <utility>
#include <vector>

namespace cli {

Score::Score(const Model& model, const Schema& schema)
    : loss_(loss_of(model)), classes_(classes_of(model)) {
  if (loss_ && loss_->kind() == pl::Loss::Kind::squared) loss_.reset();
  if (std::holds_alternative<pl::OneClassModel>(model)) measure_ = Measure::outliers;
  if (classes_.size() == 0) return;
  const bool are_shares = std::holds_alternative<pl::GeneralizedLinearModel>(model);
  measure_ = are_shares ? Measure::shares : Measure::classes;
  labels_ = labels_of(classes_, schema);
  confusion_.setZero(classes_.size(), classes_.size());
}

void Score::add(const Data& data, const Outputs& outputs) {
  for (Eigen::Index i = 0; i < outputs.predictions.size(); ++i) {
    const double weight = data.weights[i];
    const double y = data.y[i];
    const double predicted = outputs.predictions[i];
    if (weight == 0) continue;
    const double earlier_weight = std::exchange(weight_, weight_ + weight);
    ++rows_;
    if (loss_ && measure_ != Measure::classes) {
      deviance_ += weight * loss_->deviance(y, outputs.decision_values(i, 0));
    }
    if (measure_ == Measure::outliers) {
      if (predicted != 1) outliers_ += weight;
    } else if (measure_ == Measure::shares) {
      confusion_.col(predicted > 0.5 ? 1 : 0) += weight * Eigen::Vector2d(1 - y, y);
    } else if (measure_ == Measure::classes) {
      add_class(y, outputs, i, weight);
    } else {
      residual_norm_ = std::hypot(residual_norm_, std::sqrt(weight) * (y - predicted));
      const double deviation = y - mean_;  // Welford's update, exact for a constant.
      const double share = weight / weight_;
      mean_ += share * deviation;
      deviation_norm_ = std::hypot(deviation_norm_, std::sqrt(share * earlier_weight) * deviation);
    }
  }
}

/// A label that the model does not know is wrong, and in no row of the matrix.
void Score::add_class(double y, const Outputs& outputs, Eigen::Index row, double weight) {
  const auto place = [&](double label) {
    return std::find(classes_.begin(), classes_.end(), label) - classes_.begin();
  };
  const bool is_known = place(y) < classes_.size();
  if (is_known) confusion_(place(y), place(outputs.predictions[row])) += weight;
  if (!loss_) return;
  const double probability = is_known ? outputs.probabilities(row, place(y)) : 0;
  deviance_ -= 2 * weight * std::log(std::max(probability, std::numeric_limits<double>::epsilon()));
}

double Score::rmse() const { return residual_norm_ / std::sqrt(weight_); }

double Score::r_squared() const { return 1 - std::pow(residual_norm_ / deviation_norm_, 2); }

std::string Score::summary() const {
  const std::string rest = text(loss_ ? text(", mean deviance ", deviance_ / weight_) : "", " on ",
                                counted(rows_, "row"));
  if (measure_ == Measure::outliers) return text("outliers ", 100 * outliers_ / weight_, '%', rest);
  if (measure_ != Measure::quantities) return text("accuracy ", 100 * accuracy(), '%', rest);
  return text("RMSE ", rmse(),
              deviation_norm_ > 0 ? text(", R^2 ", r_squared(), " (about the mean)") : "", rest);
}

void Score::add_to(Report& report, const std::string& name) const {
  if (rows_ == 0) return;
  report.line(name, summary());
  nlohmann::json& json = report.json[name] = {{"rows", rows_}};
  if (loss_) json["mean_deviance"] = deviance_ / weight_;
  if (measure_ == Measure::outliers) {
    json["outliers"] = outliers_ / weight_;
  } else if (measure_ == Measure::quantities) {
    json["rmse"] = rmse();
    json["r_squared"] = deviation_norm_ > 0 ? nlohmann::json(r_squared()) : nlohmann::json();
  } else {
    json["accuracy"] = accuracy();
    json["confusion"]["classes"] = labels_;
    for (const auto& row : confusion_.rowwise()) {
      json["confusion"]["counts"].push_back(std::vector(row.begin(), row.end()));
    }
  }
}

std::string Score::confusion_table() const {
  if (labels_.empty()) return "";
  if (labels_.size() > 30) return "  --json has the confusion matrix\n";
  const std::string corner = "actual \\ predicted";
  const auto count = [](double weight) { return text(std::setprecision(8), weight); };
  std::size_t first_width = corner.size() + 1;
  std::size_t width = 0;
  for (const std::string& label : labels_) first_width = std::max(first_width, label.size());
  for (const double weight : confusion_.reshaped()) width = std::max(width, count(weight).size());
  const auto line = [&](const std::string& head, const auto& cell) {
    std::string out = "  " + head + padding(head, first_width);
    Eigen::Index j = 0;
    for (const std::string& label : labels_) {
      const std::string words = cell(j++, label);
      out += ' ' + padding(words, std::max(width, label.size())) + words + ' ';
    }
    out.back() = '\n';
    return out;
  };
  std::string table = line(corner, [](auto /*j*/, const std::string& label) { return label; });
  Eigen::Index i = 0;
  for (const std::string& label : labels_) {
    table += line(label, [&](auto j, const auto& /*label*/) { return count(confusion_(i, j)); });
    ++i;
  }
  return table;
}

}  // namespace cli
