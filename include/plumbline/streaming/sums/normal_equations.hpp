#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "plumbline/core/input.hpp"
#include "plumbline/least_squares/solution.hpp"
#include "plumbline/model/annotations.hpp"
#include "plumbline/model/state_access.hpp"
#include "plumbline/streaming/sums/state.hpp"

namespace plumbline {
namespace detail::streaming {

/// Null `weights` are all 1.
PLUMBLINE_ENTRY void add_to_stream(SumsState& state, const Input& X, const DenseView& Y,
                                   const Eigen::VectorXd* weights);
PLUMBLINE_ENTRY void merge_streams(SumsState& state, const SumsState& other);
PLUMBLINE_ENTRY least_squares::LinearSolution solve_stream(const SumsState& state,
                                                           const LeastSquaresOptions& options);
/// The root of sum_i w_i (y_i - x_i . b - b0)^2 for each output. B has a column b for each.
PLUMBLINE_ENTRY Eigen::VectorXd residual_norms(const RunningSums& sums,
                                               const Strided<const double>& B,
                                               const double* intercepts);

}  // namespace detail::streaming

/// All that least squares needs of any number of rows, in O(n^2) memory: their centred sums of
/// products. `solve` minimises  sum_i w_i (y_i - x_i . b - b0)^2 + ridge |b|^2  over the rows so
/// far, as `fit_least_squares` would. A call that throws leaves the sums as they were.
template <int Outputs = 1>
class NormalEquations : public detail::Annotated<> {
  static_assert(Outputs > 0 || Outputs == Eigen::Dynamic);

 public:
  using Model = std::conditional_t<Outputs == 1, LinearModel, MultiLinearModel>;
  /// A number for each output.
  using Score = std::conditional_t<Outputs == 1, double, Eigen::VectorXd>;

  /// With `Eigen::Dynamic` outputs, the first rows set their number.
  explicit NormalEquations(Index features, const NormalEquationsOptions& options = {})
      : NormalEquations(features, std::max(Outputs, 0), options) {}

  template <class Count, class = std::enable_if_t<std::is_integral_v<Count>>>
  NormalEquations(Index features, Count outputs, const NormalEquationsOptions& options = {}) {
    state_.options = options;
    state_.check_setup(features, static_cast<Index>(outputs), Outputs);
    state_.sums = detail::streaming::empty_sums(features, static_cast<Index>(outputs));
  }

  /// A block of rows, dense or sparse, with a row of y for each. It may be empty.
  template <class Features, class Targets>
  void add(const Eigen::EigenBase<Features>& X, const Eigen::DenseBase<Targets>& y) {
    detail::streaming::add_to_stream(state(), detail::Input(X), detail::Input(y).dense(), nullptr);
  }

  template <class Features, class Targets, class Weights>
  void add(const Eigen::EigenBase<Features>& X, const Eigen::DenseBase<Targets>& y,
           const Eigen::DenseBase<Weights>& weights) {
    const Eigen::VectorXd copy = detail::to_vector(weights, "weights");
    detail::streaming::add_to_stream(state(), detail::Input(X), detail::Input(y).dense(), &copy);
  }

  /// One row, given as a row or column vector, for a single output.
  template <class Features>
  void add(const Eigen::EigenBase<Features>& x, double y, double weight = 1) {
    detail::check_non_negative(weight, "weight");
    const Eigen::VectorXd weights = Eigen::VectorXd::Constant(1, weight);
    detail::streaming::add_to_stream(
        state(), x.cols() == 1 ? detail::Input(x.derived().transpose()) : detail::Input(x),
        detail::Strided<const double>{&y, 1, 1, 1, 1}, weight == 1 ? nullptr : &weights);
  }

  /// Adds the rows that `other` has summed.
  void merge(const NormalEquations& other) {
    detail::streaming::merge_streams(state(), detail::StateAccess::read(other));
  }

  /// Solves in O(n^3), and leaves the sums as they are.
  detail::least_squares::LeastSquaresFit<Outputs> solve(
      const LeastSquaresOptions& options = {}) const {
    return detail::least_squares::to_fit<Outputs>(
        detail::streaming::solve_stream(detail::StateAccess::read(*this), options));
  }

  /// sum_i w_i (y_i - f(x_i))^2 over these rows, for any model f.
  Score residual_sum_of_squares(const Model& model) const { return square(residual_norm(model)); }

  /// The same over the total weight.
  Score mean_squared_error(const Model& model) const {
    return square(residual_norm(model) / std::sqrt(total_weight()));
  }

  /// The root of `residual_sum_of_squares`, even where that would overflow or underflow.
  Score residual_norm(const Model& model) const {
    const detail::streaming::RunningSums& sums = detail::StateAccess::read(*this).sums;
    const auto& b0 = model.intercept();
    if constexpr (Outputs == 1) {
      return detail::streaming::residual_norms(sums, detail::strided(model.coefficients()), &b0)[0];
    } else {
      return detail::streaming::residual_norms(sums, detail::strided(model.coefficients()),
                                               b0.data());
    }
  }

  Index features() const noexcept { return moved_ ? 0 : state_.sums.features; }
  /// 0 while their number is still open.
  Index outputs() const noexcept { return moved_ ? 0 : state_.sums.outputs(); }
  /// Rows of positive weight.
  Index rows() const noexcept { return moved_ ? 0 : state_.sums.rows; }
  double total_weight() const noexcept {
    return moved_ ? 0 : state_.sums.weight() / state_.sums.frame.weight_scale;
  }

 private:
  friend detail::StateAccess;
  using State = detail::streaming::SumsState;

  explicit NormalEquations(State&& saved) : state_(std::move(saved)) {}

  State& state() {
    moved_.check();
    return state_;
  }

  static double square(double x) { return x * x; }
  static Eigen::VectorXd square(const Eigen::VectorXd& x) { return x.cwiseAbs2(); }

  State state_;
  detail::MoveFlag<> moved_;
};

}  // namespace plumbline

#ifndef PLUMBLINE_COMPILED
#include "plumbline/streaming/sums/entry.hpp"
#endif
