#include "shared/outputs.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace cli {
namespace {

/// NaN where the fit does not determine the fixed effects.
Eigen::VectorXd whole_eta(Eigen::VectorXd eta, const Fitted& fitted, const Data& data) {
  const auto unknown = [](pl::Index, const std::string&) { return tables::no_number; };
  return tables::with_known_part(std::move(eta), data, fitted.effects, unknown);
}

Outputs from_eta(const pl::Loss& loss, const Eigen::VectorXd& eta) {
  const auto mean = [&](double each) { return loss.mean(each); };
  Outputs outputs{eta.unaryExpr(mean), eta};
  if (loss.kind() != pl::Loss::Kind::logistic) return outputs;
  outputs.probabilities.resize(eta.size(), 2);
  outputs.probabilities << (-eta).unaryExpr(mean), outputs.predictions;
  return outputs;
}

template <class Rows>
struct Evaluate {
  Outputs operator()(const pl::LinearModel& f) const {
    return from_eta({}, whole_eta(f.predict(X), fitted, data));
  }

  Outputs operator()(const pl::GeneralizedLinearModel& f) const {
    return from_eta(f.loss(), whole_eta(f.decision_function(X), fitted, data));
  }

  Outputs operator()(const pl::LogisticModel& f) const {
    Eigen::MatrixXd scores = f.decision_function(X);
    if (scores.cols() > 2) {
      auto [probabilities, labels] = f.predict_probabilities(X);
      return {std::move(labels), std::move(scores), std::move(probabilities)};
    }
    Outputs outputs = from_eta(pl::Loss::logistic(), scores.col(1) - scores.col(0));
    for (double& each : outputs.predictions) each = f.classes()[each > 0.5 ? 1 : 0];
    return outputs;
  }

  template <class Svm>
  Outputs operator()(const Svm& f) const {
    Outputs outputs;
    if (wanted.decision_values) outputs.decision_values = f.decision_function(X);
    if constexpr (requires { f.has_probabilities(); }) {
      if (wanted.probabilities) {
        auto [probabilities, labels] = f.predict_probabilities(X);
        return {std::move(labels), std::move(outputs.decision_values), std::move(probabilities)};
      }
    }
    outputs.predictions = f.predict(X);
    return outputs;
  }

  const Rows& X;
  const Fitted& fitted;
  const Data& data;
  Wanted wanted;
};

}  // namespace

Outputs outputs_of(const Fitted& fitted, const Data& data, Wanted wanted) {
  const auto evaluate = [&]<class Rows>(const auto& f, const Rows& X) {
    return Evaluate<Rows>{X, fitted, data, wanted}(f);
  };
  return std::visit(evaluate, fitted.model, data.X);
}

std::size_t leave_out_unpredictable(const Fitted& fitted, Data& data) {
  const Eigen::VectorXd known = whole_eta(Eigen::VectorXd::Zero(data.y.size()), fitted, data);
  const auto rows = (known.array().isNaN() && data.weights.array() > 0).count();
  data.weights = known.array().isNaN().select(0, data.weights);
  return static_cast<std::size_t>(rows);
}

std::optional<pl::Loss> loss_of(const Model& model) {
  if (const auto* f = std::get_if<pl::GeneralizedLinearModel>(&model)) return f->loss();
  if (std::holds_alternative<pl::LogisticModel>(model)) return pl::Loss::logistic();
  return svm_parts(model) == nullptr ? std::optional(pl::Loss()) : std::nullopt;
}

Names labels_of(const Eigen::VectorXd& classes, const Schema& schema) {
  Names labels;
  for (const double each : classes) labels.push_back(schema.label(each));
  return labels;
}

}  // namespace cli
