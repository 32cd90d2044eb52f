#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "binding.hpp"
#include "matrix.hpp"
#include "plumbline/io/json.hpp"

namespace binding {

/// A class that can be saved. A pickle holds the same document as a file, in CBOR.
template <class Model>
nb::class_<Model> bind_saved(nb::module_& module, const char* name) {
  using Json = nlohmann::json;
  const auto save = [](const Model& model, const std::filesystem::path& path,
                       const std::string& members) {
    Json document = model;
    document.update(Json::parse(members));
    pl::save_json(path, document);
  };
  const auto get_state = [](const Model& model) {
    const std::vector<std::uint8_t> bytes = Json::to_cbor(Json(model));
    return nb::bytes(bytes.data(), bytes.size());
  };
  const auto set_state = [](Model& model, const nb::bytes& bytes) {
    const Json document = Json::from_cbor(bytes.c_str(), bytes.c_str() + bytes.size());
    new (&model) Model(pl::detail::io::from_document<Model>(document, {.memory_limit = SIZE_MAX}));
  };
  return nb::class_<Model>(module, name)
      .def("save", save, WithoutGil())
      .def("__getstate__", get_state)
      .def("__setstate__", set_state);
}

/// The method f(model, X), for any layout of X.
template <class Model, class F>
void def_on_rows(nb::class_<Model>& type, const char* name, F f) {
  const auto method = [f](const Model& model, const Matrix& rows) {
    return rows.pass_to([&](const auto& X) { return f(model, X); });
  };
  type.def(name, method, WithoutGil());
}

template <class Model>
nb::class_<Model> bind_model(nb::module_& module, const char* name) {
  nb::class_<Model> type = bind_saved<Model>(module, name);
  def_on_rows(type, "predict", [](const Model& f, const auto& X) { return f.predict(X); });
  if constexpr (requires(Model f, pl::DenseMatrix X) { f.decision_function(X); }) {
    def_on_rows(type, "decision_function",
                [](const Model& f, const auto& X) { return f.decision_function(X); });
  }
  if constexpr (requires(Model f, pl::DenseMatrix X) { f.predict_probabilities(X); }) {
    def_on_rows(type, "probabilities", [](const Model& f, const auto& X) {
      return f.predict_probabilities(X).probabilities;
    });
  }
  return type;
}

}  // namespace binding
