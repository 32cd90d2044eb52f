#pragma once

#include <cmath>
#include <cstddef>
#include <limits>

#include "plumbline/core/errors.hpp"
#include "plumbline/streaming/recursive/factor_update.hpp"

#if PLUMBLINE_EXCEPTIONS
#include "plumbline/core/checks.hpp"
#include "plumbline/core/input.hpp"
#include "plumbline/core/row_reader.hpp"
#endif

// What the recursive and the rolling fit accept. Each rule gives a status, or else an exception.

namespace plumbline {

struct RlsOptions {
  /// Each sample multiplies the weights of all earlier ones by this, from above 0 to 1.
  double forgetting = 1;
  /// The strength of the prior, which fades like a sample. The textbook's P0 is I / ridge.
  double ridge = 0;
  Intercept intercept = Intercept::free;
  std::size_t memory_limit = detail::default_memory_limit;
};

/// What a `try_` function did. Except after `ok` and `overflow`, nothing has changed.
enum class RlsStatus {
  ok,
  wrong_size,      ///< The number of features is not that of the fit.
  not_finite,      ///< x or y holds NaN or infinity.
  invalid_weight,  ///< The weight is negative or not finite.
  too_large,       ///< The squares of the values would overflow the scalar type.
  invalid_option,  ///< An option is out of its range.
  memory_limit,    ///< The state needs more than `memory_limit`.
  overflow,        ///< The coefficients have overflowed. The fit must be reset.
};

namespace detail::streaming {

/// Returns fail(status, message...) for the first rule that is broken.
template <class Scalar, int Features, class Fail>
RlsStatus test_setup(Index features, const RlsOptions& options, const Fail& fail) {
  constexpr auto invalid = RlsStatus::invalid_option;
  constexpr double largest = double{std::numeric_limits<Scalar>::max()};
  if (features < 1)
    return fail(RlsStatus::wrong_size, "features is ", features, "; it must be at least 1");
  if (Features != Eigen::Dynamic && features != Features) {
    return fail(RlsStatus::wrong_size, "features is ", features, " but the type fixes it at ",
                Features, "; they must match");
  }
  if (!is_finite(options.ridge) || options.ridge < 0 || options.ridge > largest) {
    return fail(invalid, "ridge is ", options.ridge, "; it must be from 0 to ", largest);
  }
  if (options.intercept < Intercept::free || options.intercept > Intercept::penalized) {
    return fail(invalid, "intercept is ", static_cast<int>(options.intercept),
                "; it must be free, none or penalized");
  }
  if (!is_finite(options.forgetting) || options.forgetting <= 0 || options.forgetting > 1) {
    return fail(invalid, "forgetting is ", options.forgetting,
                "; it must be greater than 0 and at most 1");
  }
  return RlsStatus::ok;
}

/// Copies a sample into `update`, and checks it. One of weight zero may hold anything.
template <class Factor, class Derived, class Scalar = typename Factor::Scalar>
RlsStatus load_sample(FactorUpdate<Factor>& update, const Factor& factor,
                      const Eigen::DenseBase<Derived>& x, Scalar y, Scalar weight) noexcept {
  if (!is_vector_of(x, factor.features())) return RlsStatus::wrong_size;
  if (!is_finite(weight) || weight < 0) return RlsStatus::invalid_weight;
  auto& row = update.row();
  row[0] = 1;
  for_each_entry(x, [&](Index j, auto value) { row[j + 1] = static_cast<Scalar>(value); });
  row[factor.y_column()] = y;
  if (weight == 0 || update.fits(factor, weight)) return RlsStatus::ok;
  return all_finite(row) ? RlsStatus::too_large : RlsStatus::not_finite;
}

#if PLUMBLINE_EXCEPTIONS

template <class Scalar, int Features>
void check_setup(const RunningFactor<Scalar, Features>& factor, Index features,
                 const RlsOptions& options) {
  test_setup<Scalar, Features>(
      features, options,
      [](RlsStatus /*status*/, const auto&... message) -> RlsStatus { reject(message...); });
  check_memory(factor.bytes(features), options.memory_limit, "the recursive fit",
               "use fewer features or raise memory_limit");
}

[[noreturn]] inline void reject_sample(RlsStatus status, const DenseView& x, double y,
                                       double weight, Index features) {
  if (status == RlsStatus::overflow) {
    reject("the coefficients have overflowed; rescale x and y, and start the fit again");
  }
  const Eigen::VectorXd values = to_vector(x, "x");
  check_features(values.size(), "x", features);
  check_non_negative(weight, "weight");
  double largest = std::abs(y);
  for (Index j = 0; j < features; ++j) {
    if (!is_finite(values[j])) {
      reject("x is ", values[j], " at feature ", j, " (counting from 0); it must be finite");
    }
    largest = std::max(largest, std::abs(values[j]));
  }
  check_finite(y, "y");
  reject("a sample holds ", largest, " with weight ", weight,
         "; the sums of squares would overflow, so rescale x, y or the weights");
}

template <class Derived, class Scalar>
void check_sample(RlsStatus status, const Derived& x, Scalar y, Scalar weight, Index features) {
  if (status == RlsStatus::ok) return;
  reject_sample(status, Input(x.derived()).dense(), double{y}, double{weight}, features);
}

#endif

}  // namespace detail::streaming
}  // namespace plumbline
