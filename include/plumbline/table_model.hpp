#pragma once

// A model with its design, which predicts from raw rows. It compiles no solver.

#include <Eigen/Core>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "plumbline/absorb/effects.hpp"
#include "plumbline/linear/model/generalized_model.hpp"
#include "plumbline/linear/model/logistic_model.hpp"
#include "plumbline/svm_model.hpp"
#include "plumbline/table.hpp"

namespace plumbline {

using AnyModel = std::variant<LinearModel, GeneralizedLinearModel, LogisticModel, SvcModel,
                              SvrModel, OneClassModel>;

namespace detail::tables {

/// Empty for a regression; 0 and 1 for a share under the logistic loss.
inline Eigen::VectorXd classes_of(const AnyModel& model) {
  if (const auto* f = std::get_if<LogisticModel>(&model)) return f->classes();
  if (const auto* f = std::get_if<SvcModel>(&model)) return f->classes();
  const auto* const f = std::get_if<GeneralizedLinearModel>(&model);
  const bool is_share = f != nullptr && f->loss().kind() == Loss::Kind::logistic;
  return tabulate(is_share ? 2 : 0, [](Index k) { return to_double(k); });
}

/// Adds the offset and the fixed effects of `rows` to eta. Where the fit does not determine the
/// effects, it adds otherwise(row, obstacle).
template <class Rows, class Otherwise>
Eigen::VectorXd with_known_part(Eigen::VectorXd eta, const Rows& rows, const FixedEffects& effects,
                                const Otherwise& otherwise) {
  for (Index i = 0; i < rows.offset.size(); ++i) eta[i] += rows.offset[i];
  for (Index i = 0; i < rows.groups.rows(); ++i) {
    std::string obstacle;
    const auto sum = effects.try_sum(rows.groups, i, obstacle);
    eta[i] += sum ? *sum : otherwise(i, obstacle);
  }
  return eta;
}

}  // namespace detail::tables

/// Each call gives a result for every row of a table, and ignores the columns that it does not
/// need. A missing value, an unseen level or a term that is not finite is an error that names the
/// row and the column. An immutable value.
class TableModel : public detail::Annotated<> {
 public:
  /// The labels of the `effects` are those of `DesignData::groups`. They are added to eta, with any
  /// offset.
  TableModel(Design design, AnyModel model, FixedEffects effects = {})
      : design_(std::move(design)), model_(std::move(model)), effects_(std::move(effects)) {
    const Index features = std::visit([](const auto& f) { return f.features(); }, model_);
    if (features != design_.features()) {
      detail::reject("the design's columns give ",
                     detail::tables::counted(design_.features(), "feature"), ", but the model has ",
                     features);
    }
    adopt_effects();
    for (const double each : classes()) design_.label(each);
    if (design_.classes().size() > (has_eta() ? 2U : 0U) && classes().size() == 0) {
      detail::reject("the target has levels, but the model is not a classifier");
    }
  }

  const Design& design() const { return design_; }
  const AnyModel& model() const { return model_; }
  const FixedEffects& effects() const { return effects_; }

  /// The mean of the response, or a classifier's class.
  Eigen::VectorXd predict(const Table& table) const {
    if (!has_eta()) {
      const DesignData data = encoded(table);
      return std::visit([&](const auto& f) -> Eigen::VectorXd { return f.predict(data.X); },
                        model_);
    }
    Eigen::VectorXd means = eta(table);
    for (Index i = 0; i < means.size(); ++i) {
      if (detail::is_finite(means[i] = loss().mean(means[i]))) continue;
      detail::reject(detail::tables::place(table, i, encoding(design_)->columns),
                     ": the prediction is not finite");
    }
    return means;
  }

  /// For `{{"age", 30}, {"region", "west"}}`.
  double predict_one(const Table& row) const { return predict(checked_row(row))[0]; }

  /// The class of each row, as the data spelt it. Under the logistic loss it is the more probable.
  std::vector<std::string> predict_labels(const Table& table) const {
    std::vector<std::string> labels;
    const Eigen::VectorXd values =
        is_binary() ? predict_probabilities(table).labels : predict(table);
    for (const double y : values) labels.push_back(design_.label(y));
    return labels;
  }

  std::string predict_label(const Table& row) const { return predict_labels(checked_row(row))[0]; }

  /// The label of each column of `predict_probabilities`; none unless the model is a classifier.
  std::vector<std::string> labels() const {
    std::vector<std::string> all;
    for (const double each : classes()) all.push_back(design_.label(each));
    return all;
  }

  ClassProbabilities predict_probabilities(const Table& table) const {
    if (const auto* f = std::get_if<LogisticModel>(&model_)) {
      return f->predict_probabilities(encoded(table).X);
    }
    if (const auto* f = std::get_if<SvcModel>(&model_)) {
      return f->predict_probabilities(encoded(table).X);
    }
    if (!is_binary()) detail::reject("the model is not a classifier, so it has no probabilities");
    const Eigen::VectorXd odds = eta(table);
    ClassProbabilities all{DenseMatrix(odds.size(), 2), Eigen::VectorXd(odds.size())};
    for (Index i = 0; i < odds.size(); ++i) {
      all.probabilities(i, 0) = loss().mean(-odds[i]);
      all.probabilities(i, 1) = loss().mean(odds[i]);
      all.labels[i] = odds[i] > 0 ? 1 : 0;
    }
    return all;
  }

  /// eta in one column, or else the model's own decision values.
  DenseMatrix decision_function(const Table& table) const {
    const auto values = [&](const auto& f) -> DenseMatrix {
      if constexpr (!std::is_same_v<decltype(f), const LinearModel&>) {
        if (!has_eta()) return f.decision_function(encoded(table).X);
      }
      return eta(table);
    };
    return std::visit(values, model_);
  }

 private:
  bool has_eta() const { return model_.index() <= 1; }
  bool is_binary() const { return loss().kind() == Loss::Kind::logistic; }

  Loss loss() const {
    const auto* const f = std::get_if<GeneralizedLinearModel>(&model_);
    return f != nullptr ? f->loss() : Loss::squared();
  }

  Eigen::VectorXd classes() const { return detail::tables::classes_of(model_); }

  void adopt_effects() {
    const std::vector<std::string> names = design_.group_names();
    if (!has_eta() && (design_.has_offset() || !names.empty())) {
      detail::reject("an offset or a fixed effect needs a LinearModel or GeneralizedLinearModel");
    }
    if (effects_.factors.size() != names.size()) {
      detail::reject("effects has ", effects_.factors.size(), " factors but the design has ",
                     names.size(), "; they must match");
    }
    for (std::size_t k = 0; k < names.size(); ++k) effects_.factors[k].name = names[k];
  }

  static const Table& checked_row(const Table& row) {
    if (row.rows() != 1) detail::reject("the table has ", row.rows(), " rows; it must have one");
    return row;
  }

  DesignData encoded(const Table& table) const {
    return detail::tables::encode(encoding(design_), table,
                                  {ApplyOptions::Response::ignored, false});
  }

  Eigen::VectorXd eta(const Table& table) const {
    const DesignData data = encoded(table);
    const auto* const plain = std::get_if<LinearModel>(&model_);
    Eigen::VectorXd sums = plain != nullptr
                               ? plain->predict(data.X)
                               : std::get<GeneralizedLinearModel>(model_).decision_function(data.X);
    const auto refuse = [&](Index i, const std::string& obstacle) -> double {
      detail::reject(detail::tables::place(table, i, design_.group_names()), ": ", obstacle);
    };
    return detail::tables::with_known_part(std::move(sums), data, effects_, refuse);
  }

  Design design_;
  AnyModel model_;
  FixedEffects effects_;
};

}  // namespace plumbline
