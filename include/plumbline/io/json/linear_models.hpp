#pragma once

#include <array>
#include <utility>

#include "plumbline/io/json/format.hpp"
#include "plumbline/linear/model/generalized_model.hpp"
#include "plumbline/linear/model/logistic_model.hpp"

namespace plumbline::detail::io {

template <class Scalar, int Features>
struct Format<BasicLinearModel<Scalar, Features>> {
  using Model = BasicLinearModel<Scalar, Features>;
  static constexpr const char* kind = "linear_model";

  static Json write(const Model& model) {
    const auto intercept = double{model.intercept()};
    check_finite(intercept, "intercept");
    return {{"scalar", Node::scalar_name<Scalar>()},
            {"features", model.features()},
            {"coefficients", json_array(model.coefficients())},
            {"intercept", intercept}};
  }

  static Model read(const Node& saved, const LoadOptions& /*options*/) {
    check_scalar<Scalar>(saved);
    const Index features = read_features(saved, Features);
    return Model(saved.member("coefficients").vector<Scalar>(features),
                 saved.member("intercept").real<Scalar>());
  }
};

template <>
struct Format<MultiLinearModel> {
  static constexpr const char* kind = "multi_linear_model";

  template <class Model>
  static Json write(const Model& model) {
    const auto column = [&](Index k) { return json_array(model.coefficients().col(k)); };
    return {{"features", model.features()},
            {"coefficients", json_list(model.intercept().size(), column)},
            {"intercepts", json_array(model.intercept())}};
  }

  static MultiLinearModel read(const Node& saved, const LoadOptions& /*options*/) {
    const Index features = read_features(saved);
    Eigen::VectorXd intercepts = saved.member("intercepts").vector();
    const Node columns = saved.member("coefficients");
    const Index outputs = columns.size(intercepts.size());
    for (Index k = 0; k < outputs; ++k) columns.item(k).size(features);
    DenseMatrix coefficients(features, outputs);
    for (Index k = 0; k < outputs; ++k) columns.item(k).copy_to(&coefficients(0, k), features);
    return {std::move(coefficients), std::move(intercepts)};
  }
};

template <>
struct Format<LogisticModel> {
  static constexpr const char* kind = "logistic_model";

  static Json write(const LogisticModel& model) {
    Json saved = Format<MultiLinearModel>::write(model);
    saved["classes"] = json_array(model.classes());
    return saved;
  }

  static LogisticModel read(const Node& saved, const LoadOptions& options) {
    const MultiLinearModel scores = Format<MultiLinearModel>::read(saved, options);
    return {saved.member("classes").vector(), scores.coefficients(), scores.intercept()};
  }
};

inline Json write_loss(const Loss& loss) {
  Json saved{{"type", to_string(loss.kind())}};
  if (loss.kind() == Loss::Kind::tweedie) saved["power"] = loss.parameter();
  if (loss.kind() == Loss::Kind::huber) saved["delta"] = loss.parameter();
  if (loss.kind() == Loss::Kind::quantile) saved["tau"] = loss.parameter();
  return saved;
}

inline Loss read_loss(const Node& saved) {
  const Node type = saved.member("type");
  if (type.json() == "tweedie") return Loss::tweedie(saved.member("power").real());
  if (type.json() == "huber") return Loss::huber(saved.member("delta").real());
  if (type.json() == "quantile") return Loss::quantile(saved.member("tau").real());
  const std::array plain{Loss::squared(), Loss::logistic(), Loss::poisson(), Loss::gamma()};
  return plain[type.choice(
      {"squared", "logistic", "poisson", "gamma", "tweedie", "huber", "quantile"})];
}

template <>
struct Format<GeneralizedLinearModel> {
  static constexpr const char* kind = "generalized_linear_model";

  static Json write(const GeneralizedLinearModel& model) {
    return {{"loss", write_loss(model.loss())},
            {"features", model.features()},
            {"coefficients", json_array(model.coefficients())},
            {"intercept", model.intercept()}};
  }

  static GeneralizedLinearModel read(const Node& saved, const LoadOptions& /*options*/) {
    return {read_loss(saved.member("loss")),
            saved.member("coefficients").vector(read_features(saved)),
            saved.member("intercept").real()};
  }
};

}  // namespace plumbline::detail::io
