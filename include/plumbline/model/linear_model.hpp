#pragma once

#include <Eigen/Core>
#include <optional>
#include <type_traits>
#include <utility>

#include "plumbline/core/config.hpp"
#include "plumbline/core/numbers.hpp"
#include "plumbline/model/annotations.hpp"

#if PLUMBLINE_EXCEPTIONS
#include "plumbline/core/checks.hpp"
#include "plumbline/core/input.hpp"
#endif

namespace plumbline {

/// How a least-squares fit treats the constant term b0.
enum class Intercept {
  free,       ///< Fitted, and outside the ridge penalty.
  none,       ///< Zero: the fit passes through the origin.
  penalized,  ///< The coefficient of a column of ones, penalised like the others.
};

namespace detail {

/// Marks parts that the library has computed, and need not validate.
struct Trusted {};

/// f(j, x[j]) for each entry of a row or column vector, or of an expression for one.
template <class Derived, class F>
void for_each_entry(const Eigen::DenseBase<Derived>& x, const F& f) {
  // A product is evaluated once; anything else is read in place.
  const typename Eigen::internal::nested_eval<Derived, 1>::type& values = x.derived();
  for (Index j = 0; j < x.size(); ++j) f(j, x.cols() == 1 ? values(j, 0) : values(0, j));
}

template <class Derived>
bool is_vector_of(const Eigen::DenseBase<Derived>& x, Index size) noexcept {
  return x.size() == size && (x.rows() == 1 || x.cols() == 1);
}

#if PLUMBLINE_EXCEPTIONS
inline void check_one_row(Index rows, Index cols, Index features) {
  if (rows != 1 && cols != 1) reject("x is ", rows, " x ", cols, "; predict_one takes a vector");
  check_features(rows * cols, "x", features);
}

/// Names the cause of a prediction that is not finite.
[[noreturn]] inline void reject_prediction(const MatrixView& X, const char* name) {
  check_finite(X, name);
  reject(name, " is so large for this model that a prediction overflows");
}
#endif

}  // namespace detail

template <class Scalar = double, int Features = Eigen::Dynamic>
class RollingLeastSquares;

/// f(x) = x . coefficients + intercept. An immutable value; with a fixed size it has no heap.
template <class Scalar, int Features = Eigen::Dynamic>
class BasicLinearModel : public detail::Annotated<Features == Eigen::Dynamic> {
 public:
  using Coefficients = Eigen::Matrix<Scalar, Features, 1>;

  BasicLinearModel(detail::Trusted /*unused*/, Coefficients coefficients, Scalar intercept) noexcept
      : coefficients_(std::move(coefficients)), intercept_(intercept) {}

  Index features() const noexcept { return coefficients_.size(); }
  const Coefficients& coefficients() const& noexcept { return coefficients_; }
  Coefficients coefficients() const&& { return coefficients_; }
  Scalar intercept() const noexcept { return intercept_; }

  /// `predict_one` without exceptions: empty if x has the wrong size or the result is not finite.
  template <class Derived>
  std::optional<Scalar> try_predict_one(const Eigen::DenseBase<Derived>& x) const noexcept {
    if (!detail::is_vector_of(x, features())) return std::nullopt;
    const Scalar prediction = evaluate(x);
    return detail::is_finite(prediction) ? std::optional(prediction) : std::nullopt;
  }

#if PLUMBLINE_EXCEPTIONS
  explicit BasicLinearModel(Coefficients coefficients, Scalar intercept = 0)
      : BasicLinearModel(detail::Trusted{}, std::move(coefficients), intercept) {
    if (features() == 0) detail::reject("coefficients is empty; a model needs at least one");
    detail::check_finite(detail::Input(coefficients_).view(), "coefficients");
    detail::check_finite(static_cast<double>(intercept), "intercept");
  }

  /// One prediction for each row of X, dense or sparse.
  template <class Derived>
  Eigen::Matrix<Scalar, Eigen::Dynamic, 1> predict(const Eigen::EigenBase<Derived>& X) const {
    detail::check_features(X.cols(), "X", features());
    const detail::Input input(X);
    Eigen::Matrix<Scalar, Eigen::Dynamic, 1> predictions(X.rows());
    Scalar* const sums = predictions.setZero().data();
    input.view().for_each_entry(
        [&](Index i, Index j, double x) { sums[i] += static_cast<Scalar>(x) * coefficients_[j]; });
    for (Index i = 0; i < X.rows(); ++i) sums[i] += intercept_;
    if (!detail::all_finite(predictions)) detail::reject_prediction(input.view(), "X");
    return predictions;
  }

  /// The prediction for one row or column vector. It allocates nothing.
  template <class Derived>
  Scalar predict_one(const Eigen::DenseBase<Derived>& x) const {
    detail::check_one_row(x.rows(), x.cols(), features());
    const Scalar prediction = evaluate(x);
    if (!detail::is_finite(prediction)) detail::reject_prediction(detail::Input(x).view(), "x");
    return prediction;
  }
#endif

 private:
  template <class, int>
  friend class RollingLeastSquares;  // It refreshes its own model in place, so as not to allocate.

  template <class Derived>
  Scalar evaluate(const Eigen::DenseBase<Derived>& x) const noexcept {
    Scalar sum = 0;
    detail::for_each_entry(
        x, [&](Index j, auto value) { sum += static_cast<Scalar>(value) * coefficients_[j]; });
    return sum + intercept_;
  }

  Coefficients coefficients_;
  Scalar intercept_;
};

using LinearModel = BasicLinearModel<double>;

}  // namespace plumbline
