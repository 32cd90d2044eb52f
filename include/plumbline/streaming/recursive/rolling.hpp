#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "plumbline/model/annotations.hpp"
#include "plumbline/streaming/recursive/checks.hpp"
#include "plumbline/streaming/recursive/report.hpp"
#include "plumbline/streaming/recursive/summary.hpp"

namespace plumbline {

struct RollingOptions {
  double ridge = 0;
  Intercept intercept = Intercept::free;
  std::size_t memory_limit = detail::default_memory_limit;
};

/// Minimises sum_i w_i (y_i - x_i.b - b0)^2 + ridge |b|^2 over the last `window` samples, with the
/// slopes of minimum norm if that leaves a choice. A step allocates nothing.
///
/// A step rotates one sample into a triangular factor and one out, in O(n^2). Taking out leaves
/// behind the rounding errors of what was there, so the factor is built afresh once a window, and
/// at once when the sample that leaves has dominated some direction.
template <class Scalar, int Features>
class RollingLeastSquares : public detail::Annotated<Features == Eigen::Dynamic> {
 public:
  using Model = BasicLinearModel<Scalar, Features>;

  RollingLeastSquares(Index features, Index window, const RollingOptions& options = {})
      : RollingLeastSquares(empty_state(features, window, options)) {
    rebuild();
  }

  /// Takes one sample, drops the oldest if the window is full, and returns y minus what was
  /// predicted for it beforehand. A sample of weight zero only takes up its place in the window.
  template <class Derived>
  Scalar update(const Eigen::DenseBase<Derived>& x, Scalar y, Scalar weight = 1) {
    moved_.check();
    const RlsStatus status = detail::streaming::load_sample(update_, state_.factor, x, y, weight);
    detail::streaming::check_sample(status, x, y, weight, features());
    const Scalar error = slide(weight);
    if (!detail::all_finite(solution_))
      detail::streaming::check_sample(RlsStatus::overflow, x, y, weight, features());
    return error;
  }

  Index features() const noexcept { return moved_ ? 0 : state_.factor.features(); }
  Index window() const noexcept { return moved_ ? 0 : state_.ring.cols(); }
  /// How many samples the window holds now.
  Index samples() const noexcept { return moved_ ? 0 : state_.held; }
  const RollingOptions& options() const& noexcept { return state_.options; }
  RollingOptions options() const&& noexcept { return state_.options; }

  /// The fit to the current window. The next `update` changes it; copy it to keep it.
  const Model& model() const& {
    moved_.check();
    return model_;
  }
  Model model() const&& { return model(); }

  /// The evidence for the current fit, in O(n^3).
  RecursiveReport report() const {
    moved_.check();
    std::uint64_t counted = 0;
    for (Index i = 0; i < window(); ++i) counted += state_.ring(0, i) > 0 ? 1U : 0U;
    return detail::streaming::report_on(state_.factor, counted,
                                        state_.removals > 0 ? most_growth : 1);
  }

  /// Standard errors and R^2, in O(n^3). Weights other than 0 and 1 must be declared.
  RecursiveSummary<Scalar, Features> summary(WeightKind kind = WeightKind::undeclared) const {
    moved_.check();
    detail::streaming::Tally<Scalar> tally;
    tally.ridge = static_cast<Scalar>(state_.options.ridge);
    const auto weights = state_.ring.row(0).array();
    tally.samples = static_cast<Scalar>((weights > 0).count());
    tally.weight = weights.sum();
    tally.is_weighted = (weights > 0 && weights != 1).any();
    // Removals leave errors in proportion to the spread of y, which a close fit's residuals show.
    const Index y = state_.factor.y_column();
    if (state_.removals == 0 ||
        state_.factor.pivot(y) > std::cbrt(Factor::epsilon) * state_.largest[y])
      return detail::streaming::summarize(state_.factor, tally, kind);
    RollingLeastSquares afresh = *this;
    afresh.rebuild();
    return detail::streaming::summarize(afresh.state_.factor, tally, kind);
  }

 private:
  friend detail::StateAccess;
  using Factor = detail::streaming::RunningFactor<Scalar, Features>;

  struct State {
    RollingOptions options;
    /// A ring of the samples in the window, one a column: weight, x, y. Weight zero is all zeros.
    Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor> ring;
    Index next = 0;      ///< The column that the next sample takes.
    Index held = 0;      ///< How many columns are in use.
    Index removals = 0;  ///< Since the factor was last built from the ring.
    /// The largest that each pivot has been since then; last, the largest spread of y.
    typename Factor::Row largest;
    Factor factor;

    void check_setup(Index features, Index window) const {
      detail::streaming::check_setup(factor, features,
                                     {1, options.ridge, options.intercept, options.memory_limit});
      detail::check_at_least(window, 1, "window");
      const double bytes =
          detail::to_double(window) * sizeof(Scalar) * detail::to_double(features + 2);
      detail::check_memory(
          bytes + Factor::bytes(features), options.memory_limit, "the rolling fit",
          "shorten the window, raise memory_limit, or use RecursiveLeastSquares to forget");
    }
  };

  /// How far removals may magnify rounding errors before the factor is rebuilt.
  static constexpr Scalar most_growth = 32;

  explicit RollingLeastSquares(State&& state)
      : state_(std::move(state)),
        solution_(state_.largest),
        model_(detail::Trusted{}, Model::Coefficients::Zero(features()), 0) {
    update_.resize(features());
    refresh_model();
  }

  static State empty_state(Index features, Index window, const RollingOptions& options) {
    State state;
    state.options = options;
    state.check_setup(features, window);
    state.ring.setZero(features + 2, window);
    state.largest.setZero(features + 2);
    state.factor.reset(features, options.intercept, 0);
    return state;
  }

  Scalar slide(Scalar weight) noexcept {
    Factor& factor = state_.factor;
    // Until the model is refreshed, solution_ holds the sample that leaves.
    auto place = state_.ring.col(state_.next);
    solution_ = place;
    place = update_.row();
    place[0] = weight;
    if (weight == 0) place.setZero();
    state_.next = (state_.next + 1) % window();
    state_.held = std::min(state_.held + 1, window());

    const Index nullity = factor.nullity;
    const Scalar error =
        weight > 0 ? update_.add(factor, weight) : update_.prediction_error(factor);
    // After a removal, what looks like a new direction may be the error left behind.
    bool is_sound = (factor.nullity == nullity || state_.removals == 0) && has_kept_its_size();
    if (const Scalar leaving = solution_[0]; is_sound && leaving > 0) {
      load(solution_.data());
      ++state_.removals;
      is_sound = update_.remove(factor, leaving, most_growth) && has_kept_its_size();
    }
    if (!is_sound || (state_.next == 0 && state_.removals > 0)) rebuild();
    refresh_model();
    return error;
  }

  void load(const Scalar* sample) noexcept {
    std::copy_n(sample, features() + 2, update_.row().data());
    update_.row()[0] = 1;
  }

  /// Errors stay as large as the factor has been. Records that, and says if it is still near.
  bool has_kept_its_size() noexcept {
    const Factor& factor = state_.factor;
    bool has_kept = true;
    for (Index k = factor.first_column(); k <= factor.y_column(); ++k) {
      const Scalar size =
          k < factor.y_column() ? factor.pivot(k) : detail::streaming::squared_length(factor, k);
      state_.largest[k] = std::max(state_.largest[k], size);
      has_kept &= detail::is_finite(size) && size >= state_.largest[k] / most_growth;
    }
    return has_kept;
  }

  void rebuild() noexcept {
    const RollingOptions& options = state_.options;
    state_.factor.reset(features(), options.intercept, static_cast<Scalar>(options.ridge));
    for (Index age = state_.held; age > 0; --age) {
      const Scalar* const sample = &state_.ring(0, (state_.next - age + window()) % window());
      if (sample[0] == 0) continue;
      load(sample);
      update_.add(state_.factor, sample[0]);
    }
    state_.removals = 0;
    state_.largest.setZero();
    has_kept_its_size();
  }

  void refresh_model() noexcept {
    state_.factor.solve(solution_);
    model_.intercept_ = solution_[0];
    std::copy_n(solution_.data() + 1, features(), model_.coefficients_.data());
  }

  detail::MoveFlag<> moved_;
  State state_;
  detail::streaming::FactorUpdate<Factor> update_;
  typename Factor::Row solution_;
  Model model_;
};

}  // namespace plumbline
