#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>
#include <string>
#include <utility>

#include "plumbline/model/weight_kind.hpp"
#include "plumbline/streaming/recursive/report.hpp"

namespace plumbline {

/// The classical standard errors and the R^2 of a recursive or rolling fit as it stands. What the
/// samples leave undefined is NaN.
template <class Scalar, int Features>
struct RecursiveSummary {
  static constexpr Scalar undefined = std::numeric_limits<Scalar>::quiet_NaN();

  Eigen::Matrix<Scalar, Features, 1> standard_errors;
  /// 0 if there is no intercept.
  Scalar intercept_standard_error = undefined;
  /// About the mean of y, or about 0 if there is no intercept.
  Scalar r_squared = undefined;
  Scalar adjusted_r_squared = undefined;
  Scalar residual_deviation = undefined;
  /// Under forgetting, as many equal samples as would be worth the same.
  Scalar observations = 0;
  Scalar residual_degrees_of_freedom = 0;

  bool has_unseen_targets = false;
  bool has_undeclared_weights = false;
  bool is_rank_deficient = false;

  /// A function, since making a summary must not allocate.
  Warnings warnings() const {
    Warnings all;
    if (has_unseen_targets) {
      all.add("unseen_targets",
              "the fit carries on from a batch fit, or from a file that does not say, so its "
              "residuals are unknown; give it every sample through update");
    } else if (has_undeclared_weights) {
      all.add("undeclared_weights",
              "the samples have weights, and standard errors depend on what they mean; pass "
              "WeightKind::counts or WeightKind::precisions to summary");
    } else if (residual_degrees_of_freedom <= 0) {
      all.add("too_few_samples", "standard errors need more samples than parameters");
    } else if (is_rank_deficient) {
      all.add("rank_deficient",
              "columns are dependent, so some coefficients have no standard error");
    }
    return all;
  }
};

template <class Scalar, int Features>
std::ostream& operator<<(std::ostream& out, const RecursiveSummary<Scalar, Features>& summary) {
  using detail::report_line;
  const auto figure = [](double value) {
    return detail::is_nan(value) ? "-" : detail::rounded(value, 6);
  };
  std::string errors;
  for (const Scalar error : summary.standard_errors) errors += figure(error) + ' ';
  out << "Recursive summary: " << figure(summary.observations) << " observations\n"
      << report_line("standard errors", errors, "(intercept ",
                     figure(summary.intercept_standard_error), ')')
      << report_line("residual deviation", figure(summary.residual_deviation), " on ",
                     figure(summary.residual_degrees_of_freedom), " degrees of freedom")
      << report_line("R^2", figure(summary.r_squared), ", adjusted ",
                     figure(summary.adjusted_r_squared));
  for (const std::string& warning : summary.warnings()) out << report_line("warning", warning);
  return out;
}

namespace detail::streaming {

/// What a factor does not know of its own samples.
template <class Scalar>
struct Tally {
  /// Their number and their weight, each sample's faded.
  Scalar samples = 0;
  Scalar weight = 0;
  /// The sum of the fading factors over that of their squares. Times this, both of the above are
  /// Kish's effective sizes.
  Scalar worth = 1;
  /// What is left of the ridge.
  Scalar ridge = 0;
  bool is_weighted = false;
  bool has_unseen_targets = false;
};

/// The residual and the total sum of squares. The factor counts the penalty, about the prior, in
/// both.
template <class Factor, class Scalar>
std::pair<Scalar, Scalar> sums_of_squares(const Factor& factor, const Tally<Scalar>& tally) {
  const Index last = factor.y_column();
  const auto square = [](Scalar x) { return x * x; };
  typename Factor::Row b = factor.anchor;
  factor.solve(b);
  Scalar residual = factor.pivot(last);
  Scalar total = residual;
  for (Index j = 1; j < last; ++j) total += factor.pivot(j) * square(factor(j, last));
  if (tally.ridge > 0) {
    for (Index j = factor.first_penalized(); j < last; ++j) {
      residual -= tally.ridge * square(b[j] - factor.anchor[j]);
      total -= tally.ridge * square(j > 0 ? factor.anchor[j] : factor(0, last) - factor.anchor[0]) *
               (j > 0 ? 1 : factor.pivot(0) / tally.weight);
    }
  }
  return {std::max(residual, Scalar{0}), total};
}

/// The roots of the diagonal of (U'DU)^-1, laid out as a solution, and NaN for the members of each
/// dependency. Takes O(n^3).
template <class Factor>
typename Factor::Row unit_errors(const Factor& factor) {
  using Scalar = typename Factor::Scalar;
  const Index first = factor.first_column();
  typename Factor::Row errors = factor.anchor;
  std::fill_n(errors.data(), errors.size(), Scalar{0});
  typename Factor::Row z = errors;
  for (Index k = first; k < factor.y_column(); ++k) {
    const bool is_open = factor.pivot(k) == 0;
    std::fill_n(z.data(), z.size(), Scalar{0});
    z[k] = is_open ? 1 : 1 / std::sqrt(factor.pivot(k));
    factor.back_substitute(z.data(), 0, k);
    if (!is_open) {
      for (Index j = first; j <= k; ++j) errors[j] = std::hypot(errors[j], z[j]);
      continue;
    }
    const Scalar rounding = std::sqrt(Factor::epsilon * squared_length(factor, k)) +
                            std::sqrt(factor.noise_level() * factor.weight * factor.mean_square[k]);
    for (Index j = first; j <= k; ++j) {
      Scalar size = rounding;
      // The intercept takes up the rounding of each member, times that member's mean.
      for (Index l = 1; j == 0 && l < k; ++l) {
        if (factor.pivot(l) > 0)
          size += std::abs(z[l] * factor(0, l)) * std::sqrt(factor.noise_level() * factor.weight);
      }
      if (j == k || std::abs(z[j]) * std::sqrt(squared_length(factor, j)) > size)
        errors[j] = std::numeric_limits<Scalar>::quiet_NaN();
    }
  }
  return errors;
}

template <class Scalar, int Features>
RecursiveSummary<Scalar, Features> summarize(const RunningFactor<Scalar, Features>& factor,
                                             const Tally<Scalar>& tally, WeightKind kind) {
  RecursiveSummary<Scalar, Features> summary{};
  summary.standard_errors.setConstant(factor.features(), summary.undefined);
  summary.has_unseen_targets = tally.has_unseen_targets;
  summary.has_undeclared_weights =
      kind == WeightKind::sampling ||
      (tally.is_weighted && kind != WeightKind::counts && kind != WeightKind::precisions);
  summary.is_rank_deficient = factor.nullity > 0;
  const auto count = tally.worth * (kind == WeightKind::counts ? tally.weight : tally.samples);
  const auto parameters =
      static_cast<Scalar>(factor.y_column() - factor.first_column() - factor.nullity);
  const Scalar freedom = std::max(count - parameters, Scalar{0});
  summary.observations = count;
  summary.residual_degrees_of_freedom = freedom;
  if (tally.has_unseen_targets || tally.samples == 0) return summary;

  const auto [residual, total] = sums_of_squares(factor, tally);
  if (total > 0) summary.r_squared = 1 - residual / total;
  if (freedom == 0 || summary.has_undeclared_weights) return summary;
  const Scalar constant = factor.intercept == Intercept::none ? 0 : 1;
  summary.adjusted_r_squared = 1 - (1 - summary.r_squared) * (count - constant) / freedom;
  const Scalar deviation = std::sqrt(residual / freedom);
  summary.residual_deviation = deviation * std::sqrt(tally.worth);
  const auto errors = unit_errors(factor);
  summary.intercept_standard_error = deviation * errors[0];
  for (Index j = 0; j < factor.features(); ++j)
    summary.standard_errors[j] = deviation * errors[j + 1];
  return summary;
}

}  // namespace detail::streaming
}  // namespace plumbline
