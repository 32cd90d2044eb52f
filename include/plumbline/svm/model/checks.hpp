#pragma once

#include <Eigen/Core>
#include <vector>

#include "plumbline/core/list.hpp"
#include "plumbline/svm/model/model_parts.hpp"

namespace plumbline::detail::svm {

inline void check_count(Index count, const char* name, Index expected, const char* rule) {
  if (count != expected) reject(name, " has ", count, " entries; it needs ", expected, ", ", rule);
}

inline void check_scaling(const SvmParts& parts) {
  const FeatureScaling& scaling = parts.scaling;
  if (scaling.offset.size() == 0 && scaling.scale.size() == 0) return;
  if (is_precomputed(parts.kernel) || parts.any_width) {
    reject("scaling is set; it must be empty with a precomputed kernel, and with any_width");
  }
  const Index features = parts.support_vectors.cols();
  check_count(scaling.offset.size(), "scaling.offset", features, "one for each feature");
  check_count(scaling.scale.size(), "scaling.scale", features, "one for each feature");
  check_finite_values(scaling.offset, "scaling.offset");
  for (Index j = 0; j < features; ++j)
    check_positive(scaling.scale[j], "an entry of scaling.scale");
}

inline void check_support_indices(const SvmParts& parts) {
  const std::vector<Index>& indices = parts.support_indices;
  if (indices.empty() && !is_precomputed(parts.kernel)) return;
  check_count(static_cast<Index>(indices.size()), "support_indices", parts.support_vectors.rows(),
              "one for each support vector");
  Index previous = -1;
  for (const Index index : indices) {
    if (index <= previous) reject("support_indices holds ", index, "; they must ascend from 0");
    previous = index;
  }
  if (is_precomputed(parts.kernel) && previous >= parts.support_vectors.cols()) {
    reject("support_indices holds ", previous, " but the precomputed kernel has only ",
           parts.support_vectors.cols(), " columns");
  }
}

inline void check_linear_coefficients(const SvmParts& parts) {
  if (parts.coefficients.empty()) return;
  if (!is_linear(parts.kernel)) {
    reject("coefficients is set for the kernel ", parts.kernel, "; only a linear one has them");
  }
  check_count(static_cast<Index>(parts.coefficients.size()), "coefficients", parts.biases.size(),
              "one for each bias");
  for (const Eigen::VectorXd& w : parts.coefficients) {
    check_count(w.size(), "a vector of coefficients", parts.support_vectors.cols(),
                "one for each feature");
    check_finite_values(w, "coefficients");
  }
}

inline void check_parts(const SvmParts& parts, Index functions) {
  if (lacks_gamma(parts.kernel)) reject("the kernel has no gamma; that of a model needs one");
  if (parts.support_vectors.cols() == 0 && !parts.any_width) {
    reject("support_vectors has no columns; it needs one for each feature");
  }
  if (parts.any_width && parts.kernel.type() == KernelType::custom) {
    reject("any_width is set; a custom kernel takes vectors of one width");
  }
  check_count(parts.biases.size(), "biases", functions, "one for each decision function");
  const auto& dual = parts.dual_coefficients;
  if (dual.rows() != parts.support_vectors.rows() || dual.cols() != functions) {
    reject("dual_coefficients is ", dual.rows(), " x ", dual.cols(), "; it must be ",
           parts.support_vectors.rows(), " x ", functions, ", support vectors by functions");
  }
  check_finite_values(parts.biases, "biases");
  check_finite(lines_of(parts.support_vectors), "support_vectors");
  check_finite(MatrixView(lines_of(dual)).transposed(), "dual_coefficients");
  check_scaling(parts);
  check_support_indices(parts);
  check_linear_coefficients(parts);
}

inline bool is_permutation(const Eigen::VectorXd& labels, const Eigen::VectorXd& classes) {
  Indices seen(classes.size());
  for (Index k = 0; k < labels.size(); ++k) {
    const Index c = class_of(labels[k], classes);
    if (c < 0 || seen[c]++ > 0) return false;
  }
  return labels.size() == classes.size();
}

inline void check_parts(const ClassParts& parts, const Kernel& kernel) {
  const Eigen::VectorXd& classes = parts.classes;
  if (classes.size() == 0) reject("classes is empty; a classifier needs at least one");
  check_finite_values(classes, "classes");
  for (Index k = 1; k < classes.size(); ++k) {
    if (classes[k] > classes[k - 1]) continue;
    reject("classes holds ", classes[k], " after ", classes[k - 1], "; they must ascend");
  }
  check_finite_values(parts.tie_order, "tie_order");
  if (parts.tie_order.size() > 0 && !is_permutation(parts.tie_order, classes)) {
    reject("tie_order differs from classes; it must be empty, or hold each label once");
  }
  if (parts.one_vs_rest &&
      (classes.size() < 3 || parts.tie_order.size() > 0 || !is_linear(kernel))) {
    reject(
        "one_vs_rest is set; that needs three classes or more, the linear kernel, and no "
        "tie_order");
  }
  const Index pairs = function_count(classes.size(), parts.one_vs_rest);
  if (parts.sigmoids.size() > 0 && (parts.sigmoids.rows() != pairs || parts.sigmoids.cols() != 2)) {
    reject("sigmoids is ", parts.sigmoids.rows(), " x ", parts.sigmoids.cols(),
           "; it must be empty or ", pairs, " x 2, a row for each decision function");
  }
  check_finite(DenseView(strided(parts.sigmoids)), "sigmoids");
}

}  // namespace plumbline::detail::svm
