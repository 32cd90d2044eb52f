#pragma once

#include <type_traits>

#include "plumbline/analysis/dataset.hpp"
#include "plumbline/inference/print.hpp"
#include "plumbline/inference/result.hpp"
#include "plumbline/least_squares.hpp"
#include "plumbline/streaming/sums/normal_equations.hpp"

namespace plumbline {
namespace detail::analysis {

PLUMBLINE_ENTRY Inference infer_rows(const Dataset& data, const InferenceOptions& options);
PLUMBLINE_ENTRY Inference infer_sums(const streaming::SumsState& state, Index output,
                                     const InferenceOptions& options);

}  // namespace detail::analysis

/// Minimises  sum_i loss(y_i, x_i . b + b0 + offset_i)  and says how sure the result is: standard
/// errors, tests, intervals and the influence of each row.
inline Inference infer(const MatrixRef& X, const VectorRef& y,
                       const InferenceOptions& options = {}) {
  return detail::analysis::infer_rows({X, &y, nullptr}, options);
}

/// The same with weights, whose meaning `options.weight_kind` must declare.
inline Inference infer(const MatrixRef& X, const VectorRef& y, const VectorRef& weights,
                       const InferenceOptions& options = {}) {
  return detail::analysis::infer_rows({X, &y, &weights}, options);
}

/// The same for the rows behind a set of sums. The covariance must be classical, and the members
/// that describe single rows stay empty.
inline Inference infer(const NormalEquations<>& sums, const InferenceOptions& options = {}) {
  return detail::analysis::infer_sums(detail::StateAccess::read(sums), 0, options);
}

/// The same for one of several outputs.
template <int Outputs, class = std::enable_if_t<Outputs != 1>>
Inference infer(const NormalEquations<Outputs>& sums, Index output,
                const InferenceOptions& options = {}) {
  return detail::analysis::infer_sums(detail::StateAccess::read(sums), output, options);
}

/// Whether the columns that `larger` adds are needed, by the fall in deviance: an F test, or where
/// the dispersion is known a chi-squared one. Both fits need classical errors, and the same rows.
PLUMBLINE_ENTRY HypothesisTest compare_nested(const Inference& smaller, const Inference& larger);

/// The same by twice the gain in log-likelihood, which is always held against chi-squared.
PLUMBLINE_ENTRY HypothesisTest likelihood_ratio_test(const Inference& smaller,
                                                     const Inference& larger);

}  // namespace plumbline

#ifndef PLUMBLINE_COMPILED
#include "plumbline/inference/entry.hpp"
#endif
