#pragma once

// RecursiveLeastSquares. Needs no batch solver and no threads, and compiles with -fno-exceptions
// -fno-rtti.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "plumbline/model/annotations.hpp"
#include "plumbline/streaming/recursive/checks.hpp"
#include "plumbline/streaming/recursive/report.hpp"
#include "plumbline/streaming/recursive/summary.hpp"

namespace plumbline {

/// After t samples, minimises
///
///   sum_i forgetting^(t - i) w_i (y_i - x_i.b - b0)^2  +  forgetting^t ridge |b - prior|^2
///
/// in O(n^2) a sample. In directions that no sample determines, or none that is still remembered,
/// b keeps its last value: at first the prior, which is zero unless a model is given.
/// With a fixed number of `Features` nothing is ever allocated.
template <class Scalar = double, int Features = Eigen::Dynamic>
class RecursiveLeastSquares : public detail::Annotated<Features == Eigen::Dynamic> {
 public:
  using Model = BasicLinearModel<Scalar, Features>;

  /// Default options. Unless `Features` is fixed there is one feature, until `try_reset`.
  RecursiveLeastSquares() { reset(std::max(Features, 1), {}); }

  /// Forgets everything, and starts again with these options.
  [[nodiscard]] RlsStatus try_reset(Index features, const RlsOptions& options = {}) {
    const auto status_only = [](RlsStatus status, const auto&... /*message*/) { return status; };
    const RlsStatus status =
        detail::streaming::test_setup<Scalar, Features>(features, options, status_only);
    if (status != RlsStatus::ok) return status;
    if (Factor::bytes(features) > static_cast<double>(options.memory_limit)) {
      return RlsStatus::memory_limit;
    }
    reset(features, options);
    return RlsStatus::ok;
  }

  /// The same, with a model as the prior.
  template <class T, int N>
  [[nodiscard]] RlsStatus try_reset(const BasicLinearModel<T, N>& prior,
                                    const RlsOptions& options = {}) {
    if (!detail::all_finite(prior.coefficients().template cast<Scalar>()) ||
        !detail::is_finite(static_cast<Scalar>(prior.intercept()))) {
      return RlsStatus::too_large;
    }
    if (options.intercept == Intercept::none && prior.intercept() != 0) {
      return RlsStatus::invalid_option;
    }
    const RlsStatus status = try_reset(prior.features(), options);
    if (status != RlsStatus::ok) return status;
    auto& anchor = state_.factor.anchor;
    anchor[0] = static_cast<Scalar>(prior.intercept());
    for (Index j = 0; j < features(); ++j) {
      anchor[j + 1] = static_cast<Scalar>(prior.coefficients()[j]);
    }
    state_.factor.centre_on_anchor();
    return RlsStatus::ok;
  }

  /// `update` without exceptions. On success the prediction error goes to `error`, if given.
  template <class Derived>
  [[nodiscard]] RlsStatus try_update(const Eigen::DenseBase<Derived>& x, Scalar y,
                                     Scalar weight = 1, Scalar* error = nullptr) noexcept {
    if (moved_) return RlsStatus::wrong_size;
    const RlsStatus status = detail::streaming::load_sample(update_, state_.factor, x, y, weight);
    return status == RlsStatus::ok ? absorb(weight, forgetting_, error) : status;
  }

  Index features() const noexcept { return moved_ ? 0 : state_.factor.features(); }
  const RlsOptions& options() const& noexcept { return state_.options; }
  RlsOptions options() const&& noexcept { return state_.options; }

  /// How many samples of positive weight it has taken.
  std::uint64_t samples() const noexcept { return state_.samples; }

  /// The current fit, in O(n^2).
  Model model() const {
    if (moved_) return {detail::Trusted{}, {}, 0};
    typename Factor::Row b = state_.factor.anchor;
    state_.factor.solve(b);
    return {detail::Trusted{}, b.template segment<Features>(1, features()), b[0]};
  }

  /// The evidence for the current fit, in O(n^3).
  RecursiveReport report() const {
    return moved_ ? RecursiveReport{}
                  : detail::streaming::report_on(state_.factor, state_.samples, 1);
  }

  /// Standard errors and R^2, in O(n^3). Weights other than 0 and 1 must be declared.
  RecursiveSummary<Scalar, Features> summary(WeightKind kind = WeightKind::undeclared) const {
    if (moved_) return {};
    return detail::streaming::summarize(state_.factor, tally(), kind);
  }

#if PLUMBLINE_EXCEPTIONS
  explicit RecursiveLeastSquares(Index features, const RlsOptions& options = {}) {
    check_setup(state_.factor, features, options);
    reset(features, options);
  }

  explicit RecursiveLeastSquares(const RlsOptions& options)
      : RecursiveLeastSquares(Features, options) {
    static_assert(Features != Eigen::Dynamic, "give the number of features first");
  }

  /// Starts at a model, which `options.ridge` says how far to trust.
  template <class T, int N>
  explicit RecursiveLeastSquares(const BasicLinearModel<T, N>& prior,
                                 const RlsOptions& options = {}) {
    check_setup(state_.factor, prior.features(), options);
    const RlsStatus status = try_reset(prior, options);
    if (status == RlsStatus::too_large) detail::reject("the model is too large for float");
    if (status != RlsStatus::ok) {
      detail::reject("the model's intercept is ", prior.intercept(),
                     "; with Intercept::none it must be 0");
    }
  }

  /// Carries on from a batch fit to the rows X, as if it had seen them, all equally recently.
  /// `ridge` and `intercept` must be those of that fit.
  template <class T, int N, class Derived>
  RecursiveLeastSquares(const BasicLinearModel<T, N>& fitted, const Eigen::EigenBase<Derived>& X,
                        const RlsOptions& options = {})
      : RecursiveLeastSquares(fitted, X, Eigen::VectorXd::Ones(X.rows()), options) {}

  template <class T, int N, class Derived, class W>
  RecursiveLeastSquares(const BasicLinearModel<T, N>& fitted, const Eigen::EigenBase<Derived>& X,
                        const Eigen::DenseBase<W>& weights, const RlsOptions& options = {})
      : RecursiveLeastSquares(fitted, options) {
    replay(detail::Input(X).view(), detail::to_vector(weights, "weights"));
  }

  /// Takes one sample, a row or column vector, and returns y minus what was predicted for it
  /// beforehand. A sample of weight zero changes nothing, and does not age the others.
  template <class Derived>
  Scalar update(const Eigen::DenseBase<Derived>& x, Scalar y, Scalar weight = 1) {
    moved_.check();
    Scalar error = 0;
    detail::streaming::check_sample(try_update(x, y, weight, &error), x, y, weight, features());
    return error;
  }
#endif

 private:
  friend detail::StateAccess;
  using Factor = detail::streaming::RunningFactor<Scalar, Features>;

  struct State {
    RlsOptions options;
    std::uint64_t samples = 0;
    /// So many of the first samples may have come without their y.
    std::uint64_t unseen = 0;
    bool is_weighted = false;
    Factor factor;
  };

  explicit RecursiveLeastSquares(State&& state) : state_(std::move(state)) { prepare(); }

  void reset(Index features, const RlsOptions& options) {
    state_.options = options;
    state_.samples = state_.unseen = 0;
    state_.is_weighted = false;
    moved_ = {};
    state_.factor.reset(features, options.intercept, static_cast<Scalar>(options.ridge));
    prepare();
  }

  void prepare() {
    const double keep = state_.options.forgetting;
    forgetting_ = {static_cast<Scalar>(keep), static_cast<Scalar>(1 - keep)};
    update_.resize(features());
  }

  detail::streaming::Tally<Scalar> tally() const {
    const Factor& factor = state_.factor;
    const double keep = state_.options.forgetting;
    const auto count = static_cast<double>(state_.samples);
    const double oldest = std::pow(keep, count);
    const double samples = keep < 1 ? -std::expm1(count * std::log(keep)) / (1 - keep) : count;
    const auto seen = static_cast<double>(state_.samples - state_.unseen);
    // The first pivot is the same sum as the weight, but compensated.
    const Scalar weight = factor.intercept == Intercept::free ? factor.pivot(0) : factor.weight;
    return {static_cast<Scalar>(samples),
            state_.is_weighted ? weight : static_cast<Scalar>(samples),
            static_cast<Scalar>((1 + keep) / (1 + oldest)),
            static_cast<Scalar>(state_.options.ridge * oldest),
            state_.is_weighted,
            state_.unseen > 0 && std::pow(keep, seen) > 1e-9};
  }

  RlsStatus absorb(Scalar weight, detail::streaming::Forgetting<Scalar> forgetting,
                   Scalar* error) noexcept {
    Factor& factor = state_.factor;
    if (weight == 0) {
      if (error != nullptr) *error = update_.prediction_error(factor);
      return RlsStatus::ok;
    }
    state_.is_weighted |= weight != 1;
    const Scalar innovation = update_.add(factor, weight, forgetting);
    if (++state_.samples % 256 == 0 && forgetting.lose > 0) factor.flush_subnormals();
    if (error != nullptr) *error = innovation;
    return detail::is_finite(factor.pivot(factor.y_column())) ? RlsStatus::ok : RlsStatus::overflow;
  }

#if PLUMBLINE_EXCEPTIONS
  /// Up to a constant, a fit's objective is that of its own predictions with the penalty centred
  /// on its coefficients. So y is not needed.
  void replay(const detail::MatrixView& X, const Eigen::VectorXd& weights) {
    detail::check_features(X.cols(), "X", features());
    detail::check_each_weight(weights, X.rows());
    detail::check_finite(X, "X", weights.data());
    const Model fitted = model();
    detail::RowReader reader(X);
    Eigen::VectorXd x(features());
    for (Index i = 0; i < X.rows(); ++i) {
      if (weights[i] == 0) continue;
      reader.copy(i, x.data());
      const Scalar y = fitted.predict_one(x);
      const auto weight = static_cast<Scalar>(weights[i]);
      RlsStatus status = detail::streaming::load_sample(update_, state_.factor, x, y, weight);
      if (status == RlsStatus::ok) status = absorb(weight, {}, nullptr);
      detail::streaming::check_sample(status, x, y, weight, features());
    }
    state_.unseen = state_.samples;
  }
#endif

  State state_;
  detail::streaming::Forgetting<Scalar> forgetting_;
  detail::streaming::FactorUpdate<Factor> update_;
  detail::MoveFlag<Features == Eigen::Dynamic> moved_;
};

}  // namespace plumbline
