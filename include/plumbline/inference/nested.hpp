#pragma once

#include <algorithm>
#include <cmath>

#include "plumbline/inference/distributions.hpp"
#include "plumbline/inference/likelihood.hpp"

// Tests of one model within another, from their summaries alone.

namespace plumbline {
namespace detail::analysis {

/// The parameters that `larger` adds. It refuses the pairs that can be seen not to be nested.
inline double added_parameters(const Inference& smaller, const Inference& larger) {
  for (const Inference* fit : {&smaller, &larger}) {
    if (!fit->first_stages.empty())
      reject("two-stage fits cannot be compared by their residuals; use test_columns");
    if (fit->covariance == Covariance::classical) continue;
    reject("covariance is ", fit->covariance,
           ", but a comparison of fits assumes classical noise; use test_columns on the larger");
  }
  if (smaller.loss.kind() != larger.loss.kind() ||
      smaller.loss.parameter() != larger.loss.parameter()) {
    reject("the losses are ", smaller.loss, " and ", larger.loss, "; they must match");
  }
  const double spread = larger.loss.has_identity_link() ? std::sqrt(larger.null_deviance) : 0;
  if (std::abs(smaller.observations - larger.observations) > 1e-12 * larger.observations ||
      std::abs(smaller.mean_of_y - larger.mean_of_y) >
          1e-12 * (std::abs(larger.mean_of_y) + spread)) {
    reject("the fits have ", rounded(smaller.observations, 15), " and ",
           rounded(larger.observations, 15), " observations, with means of y of ",
           smaller.mean_of_y, " and ", larger.mean_of_y, "; they must have the same y and weights");
  }
  const double added =
      std::round(smaller.residual_degrees_of_freedom - larger.residual_degrees_of_freedom);
  if (added < 1)
    reject("the second fit has no more parameters than the first; give the smaller first");
  if (larger.deviance - smaller.deviance > 1e-9 * larger.null_deviance) {
    reject("the larger model has the greater deviance, ", larger.deviance, " against ",
           smaller.deviance, ", so the models are not nested");
  }
  return added;
}

}  // namespace detail::analysis

PLUMBLINE_ENTRY HypothesisTest compare_nested(const Inference& smaller, const Inference& larger) {
  const double added = detail::analysis::added_parameters(smaller, larger);
  const double gain = std::max(smaller.deviance - larger.deviance, 0.0);
  return detail::analysis::f_test(detail::analysis::quotient(gain / added, larger.dispersion),
                                  added, larger.test_degrees_of_freedom);
}

PLUMBLINE_ENTRY HypothesisTest likelihood_ratio_test(const Inference& smaller,
                                                     const Inference& larger) {
  const double added = detail::analysis::added_parameters(smaller, larger);
  const double gain = 2 * (larger.log_likelihood - smaller.log_likelihood);
  return detail::analysis::f_test(detail::is_nan(gain) ? gain : std::max(gain, 0.0) / added, added,
                                  detail::infinity);
}

}  // namespace plumbline
