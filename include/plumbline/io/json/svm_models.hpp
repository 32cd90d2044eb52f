#pragma once

#include <limits>
#include <utility>

#include "plumbline/io/json/format.hpp"
#include "plumbline/io/json/levels.hpp"
#include "plumbline/svm_model.hpp"

namespace plumbline::detail::io {

/// A row of a row-major matrix, or a column of a column-major one: a plain array if every entry is
/// stored, and otherwise the stored indices and values.
template <class Sparse>
Json write_sparse_vector(const Sparse& matrix, Index outer) {
  Json indices = Json::array();
  Json values = Json::array();
  for (typename Sparse::InnerIterator it(matrix, outer); it; ++it) {
    indices.push_back(it.index());
    values.push_back(it.value());
  }
  if (static_cast<Index>(values.size()) == matrix.innerSize()) return values;
  return {{"indices", std::move(indices)}, {"values", std::move(values)}};
}

/// Call it for each `outer` in turn, and then `finalize`.
template <class Sparse>
void read_sparse_vector(const Node& saved, Sparse& matrix, Index outer) {
  matrix.startVec(outer);
  if (saved.is_array()) {
    const Eigen::VectorXd values = saved.vector(matrix.innerSize());
    for (Index j = 0; j < values.size(); ++j) matrix.insertBackByOuterInner(outer, j) = values[j];
    return;
  }
  const Node indices = saved.member("indices");
  const Eigen::VectorXd values = saved.member("values").vector(indices.size());
  for (Index k = 0, j = -1; k < values.size(); ++k) {
    j = indices.index_at(k, j + 1, matrix.innerSize());
    matrix.insertBackByOuterInner(outer, j) = values[k];
  }
}

inline Json write_kernel(const Kernel& kernel) {
  if (kernel.type() == svm::KernelType::custom) {
    reject(
        "a model with a custom kernel cannot be saved, as its function is code; "
        "save its parts() with Kernel::rbf(1) in its place, and put it back after loading");
  }
  Json saved{{"type", to_string(kernel.type())}};
  if (const auto gamma = kernel.gamma()) saved["gamma"] = *gamma;
  if (svm::takes_coef0(kernel)) saved["coef0"] = kernel.coef0();
  if (kernel.type() == svm::KernelType::polynomial) saved["degree"] = kernel.degree();
  return saved;
}

inline Kernel read_kernel(const Node& saved) {
  const auto real = [&](const char* name) { return saved.member(name).real(); };
  switch (saved.member("type").choice({"linear", "rbf", "polynomial", "sigmoid", "precomputed"})) {
    case 0:
      return Kernel::linear();
    case 1:
      return Kernel::rbf(real("gamma"));
    case 2:
      return Kernel::polynomial(saved.member("degree").integer<int>(0), real("gamma"),
                                real("coef0"));
    case 3:
      return Kernel::sigmoid(real("gamma"), real("coef0"));
    default:
      return Kernel::precomputed();
  }
}

/// A reader that knows only pairs of classes must not take the others for them.
constexpr const char* functions_member(bool one_vs_rest) {
  return one_vs_rest ? "class_functions" : "functions";
}

inline Json write_svm(const SvmParts& parts, bool one_vs_rest = false) {
  Json saved{{"kernel", write_kernel(parts.kernel)},
             {"features", parts.support_vectors.cols()},
             {"any_width", parts.any_width},
             {"scaling", nullptr},
             {"support_indices", nullptr}};
  if (parts.scaling.scale.size() > 0) {
    saved["scaling"] = {{"offset", json_array(parts.scaling.offset)},
                        {"scale", json_array(parts.scaling.scale)}};
  }
  if (!parts.support_indices.empty()) saved["support_indices"] = parts.support_indices;
  saved["support_vectors"] = json_list(parts.support_vectors.rows(), [&](Index i) {
    return write_sparse_vector(parts.support_vectors, i);
  });
  saved[functions_member(one_vs_rest)] = json_list(parts.biases.size(), [&](Index p) {
    Json function{{"bias", parts.biases[p]},
                  {"dual_coefficients", write_sparse_vector(parts.dual_coefficients, p)}};
    if (svm::is_linear(parts.kernel)) {
      function["coefficients"] = json_array(parts.coefficients[static_cast<std::size_t>(p)]);
    }
    return function;
  });
  return saved;
}

inline void read_support(const Node& saved, Index features, SvmParts& parts) {
  const Node vectors = saved.member("support_vectors");
  const Index count = vectors.size();
  parts.support_vectors.resize(count, features);
  for (Index i = 0; i < count; ++i) read_sparse_vector(vectors.item(i), parts.support_vectors, i);
  parts.support_vectors.finalize();

  const Node indices = saved.member("support_indices");
  if (indices.is_null()) return;
  indices.size(count);
  for (Index i = 0; i < count; ++i) {
    parts.support_indices.push_back(indices.index_at(i, 0, std::numeric_limits<Index>::max()));
  }
}

inline SvmParts read_svm(const Node& saved, Index count, const LoadOptions& options,
                         bool one_vs_rest = false) {
  SvmParts parts;
  parts.kernel = read_kernel(saved.member("kernel"));
  parts.any_width = saved.member("any_width").boolean();
  const Index features = read_features(saved, Eigen::Dynamic, parts.any_width ? 0 : 1);
  if (const Node scaling = saved.member("scaling"); !scaling.is_null()) {
    parts.scaling = {scaling.member("offset").vector(features),
                     scaling.member("scale").vector(features)};
  }
  read_support(saved, features, parts);

  const Node functions = saved.member(functions_member(one_vs_rest));
  parts.biases.resize(functions.size(count));
  if (svm::is_precomputed(parts.kernel)) check_expansion(count, features, options.memory_limit);
  parts.dual_coefficients.resize(parts.support_vectors.rows(), count);
  for (Index p = 0; p < count; ++p) {
    const Node function = functions.item(p);
    parts.biases[p] = function.member("bias").real();
    read_sparse_vector(function.member("dual_coefficients"), parts.dual_coefficients, p);
    if (svm::is_linear(parts.kernel)) {
      parts.coefficients.push_back(function.member("coefficients").vector(features));
    }
  }
  parts.dual_coefficients.finalize();
  return parts;
}

template <>
struct Format<SvcModel> {
  static constexpr const char* kind = "svc_model";

  static Json write(const SvcModel& model) {
    const ClassParts& parts = model.class_parts();
    Json saved = write_svm(model.parts(), parts.one_vs_rest);
    saved["classes"] = json_array(parts.classes);
    saved["tie_order"] = parts.tie_order.size() > 0 ? json_array(parts.tie_order) : Json();
    Json& sigmoids = saved["sigmoids"] = nullptr;
    for (Index p = 0; p < parts.sigmoids.size() / 2; ++p) {
      sigmoids.push_back(Json::array({parts.sigmoids(p, 0), parts.sigmoids(p, 1)}));
    }
    return saved;
  }

  static SvcModel read(const Node& saved, const LoadOptions& options) {
    ClassParts parts{saved.member("classes").vector()};
    const bool one_vs_rest = parts.one_vs_rest = !saved.json().contains(functions_member(false)) &&
                                                 saved.json().contains(functions_member(true));
    const Index pairs = svm::function_count(parts.classes.size(), one_vs_rest);
    if (const Node order = saved.member("tie_order"); !order.is_null()) {
      parts.tie_order = order.vector(parts.classes.size());
    }
    if (const Node sigmoids = saved.member("sigmoids"); !sigmoids.is_null()) {
      parts.sigmoids.resize(sigmoids.size(pairs), 2);
      for (Index p = 0; p < pairs; ++p) parts.sigmoids.row(p) = sigmoids.item(p).vector(2);
    }
    return with_level_labels({read_svm(saved, pairs, options, one_vs_rest), std::move(parts)},
                             saved.json());
  }
};

template <class Model>
struct OneFunctionFormat {
  static Json write(const Model& model) { return write_svm(model.parts()); }

  static Model read(const Node& saved, const LoadOptions& options) {
    return Model(read_svm(saved, 1, options));
  }
};

template <>
struct Format<SvrModel> : OneFunctionFormat<SvrModel> {
  static constexpr const char* kind = "svr_model";
};

template <>
struct Format<OneClassModel> : OneFunctionFormat<OneClassModel> {
  static constexpr const char* kind = "one_class_model";
};

}  // namespace plumbline::detail::io
