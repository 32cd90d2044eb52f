#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>

#include "plumbline/data/moments.hpp"
#include "plumbline/linear/problem/checks.hpp"
#include "plumbline/linear/problem/predictors.hpp"

namespace plumbline::detail::linear {

/// The rows that count, as the losses read them: each is a function of eta - origin and a level.
///
/// | loss | origin | level |
/// |---|---|---|
/// | squared, Huber, quantile | y - offset - shift | |
/// | logistic | -offset | y |
/// | Tweedie | log y - offset, or -offset where y = 0 | y^(2 - power) |
/// | multinomial | | the number of the class |
struct Targets {
  /// `offset` may be empty. Of more than one output, y holds the numbers of the classes.
  Targets(const Loss& given, Index classes, Eigen::VectorXd y, const Eigen::VectorXd& offset,
          Eigen::VectorXd row_weights, bool may_shift, const Reduction& reduction)
      : loss(given), outputs(classes), weights(std::move(row_weights)) {
    const auto known = [&](Index i) { return offset.size() > 0 ? offset[i] : 0; };
    const auto moments_of = [&](const Eigen::VectorXd& values) {
      return column_moments({DenseView(strided(values)), weights.data()}, 1, reduction);
    };
    if (loss.has_identity_link()) {
      for (Index i = 0; i < offset.size(); ++i) y[i] -= offset[i];
    }
    const ColumnMoments moments = moments_of(y);
    mean = moments.mean[0];
    is_constant = moments.deviation[0] == 0;
    if (loss.kind() != Loss::Kind::logistic) check_magnitude(moments.largest[0], "y");
    if (loss.has_identity_link()) {
      if (may_shift) shift = shift_for(mean, moments.deviation[0]);
      origin = std::move(y);
      for (double& each : origin) each -= shift;
      return;
    }

    double has_offset = offset.size() > 0 ? 1 : 0;
    reduction.maximum(&has_offset, 1);
    origin = tabulate(y.size(), [&](Index i) { return -known(i); });
    is_constant &= has_offset == 0 || moments_of(origin).deviation[0] == 0;
    const double power = 2 - loss.parameter();
    for (Index i = 0; loss.has_log_link() && i < y.size(); ++i) {
      if (y[i] == 0) continue;
      origin[i] += std::log(y[i]);
      if (power != 1) y[i] = std::pow(y[i], power);
    }
    level = std::move(y);
  }

  Index rows() const { return weights.size(); }

  /// Whether eta - origin is held to a range: the loss is then quadratic there, and linear beyond.
  bool is_piecewise_quadratic() const {
    return loss.kind() == Loss::Kind::squared || loss.kind() == Loss::Kind::huber;
  }

  /// With one output: 1 or -1 if the loss of row i falls for ever as eta goes that way, or else 0.
  double open_side(Index i) const {
    if (loss.has_identity_link()) return 0;
    if (level[i] == 0) return -1;
    return loss.kind() == Loss::Kind::logistic && level[i] == 1 ? 1 : 0;
  }

  Loss loss;
  Index outputs;
  Eigen::VectorXd weights;
  Eigen::VectorXd origin;
  Eigen::VectorXd level;
  double shift = 0;
  double mean = 0;           ///< Of y; under the identity link, of y - offset.
  bool is_constant = false;  ///< Whether an intercept alone fits every row.
};

}  // namespace plumbline::detail::linear
