#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "plumbline/core/control.hpp"
#include "plumbline/core/function_ref.hpp"
#include "plumbline/selection/partition.hpp"
#include "plumbline/selection/platt.hpp"
#include "plumbline/selection/result.hpp"

// Probabilities for any two-class model. Its decision values on its own rows are too confident, so
// the sigmoid is fitted to values from models that did not see the row.

namespace plumbline::detail::selection {

struct Calibration {
  Sigmoid sigmoid;
  Status status = Status::converged;  ///< Of the fits to the folds.
};

/// The folds for a sigmoid on these of the caller's rows. A model that had seen a row's group, or
/// its neighbours in time, would be too confident as well, so those stay together.
PLUMBLINE_COLD inline Indices calibration_folds(const Folds& folds, std::uint64_t seed,
                                                const Indices& rows, const Eigen::VectorXd& sides) {
  if (folds.kind() != Folds::Kind::random && folds.kind() != Folds::Kind::stratified) {
    Ranks units(labels_of(folds, rows));
    const Index count = std::min<Index>(folds.count(), units.count);
    for (Index& unit : units.of) {
      unit = folds.kind() == Folds::Kind::time_order ? unit * count / units.count : unit % count;
    }
    if (count > 1) return units.of;
  }
  return deal_rows(sides, std::min<Index>(folds.count(), rows.size()), seed);
}

/// `sides` is +1 or -1 for each row, and every weight is positive. `fit(kept, held)` fits the first
/// rows and gives its decision values for the second. A class that lies in one fold is always kept.
///
/// If the run is interrupted, the folds that finished are used. If those lack a class, the last
/// resort is `own_values()`: those of the model that saw every row.
PLUMBLINE_COLD inline Calibration calibrate(
    const Eigen::VectorXd& sides, const Eigen::VectorXd& weights, const Indices& folds,
    const Control& run, FunctionRef<HeldOut(const Indices&, const Indices&)> fit,
    FunctionRef<Eigen::VectorXd()> own_values) {
  const Index rows = sides.size();
  Status status = Status::converged;
  Eigen::VectorXd values(rows);
  Index finished = 0;
  for (;; ++finished) {
    std::array<bool, 2> is_elsewhere{};
    for (Index i = 0; i < rows; ++i) is_elsewhere[sides[i] > 0 ? 1 : 0] |= folds[i] != finished;
    Indices kept;
    Indices held;
    for (Index i = 0; i < rows; ++i) {
      if (folds[i] == finished) held.push_back(i);
      if (folds[i] != finished || !is_elsewhere[sides[i] > 0 ? 1 : 0]) kept.push_back(i);
    }
    if (held.empty()) break;
    const auto reason = run.interruption();
    const HeldOut result = reason ? HeldOut{*reason} : fit(kept, held);
    merge_status(status, result.status);
    if (was_interrupted(status)) break;
    for (Index k = 0; k < held.size(); ++k) values[held[k]] = result.values[k];
  }

  bool has_positive = false;
  bool has_negative = false;
  for (Index i = 0; i < rows; ++i) {
    if (folds[i] < finished) (sides[i] > 0 ? has_positive : has_negative) = true;
  }
  if (!has_positive || !has_negative) {
    values = own_values();
    finished = rows;
  }
  List<Evidence> evidence;
  for (Index i = 0; i < rows; ++i) {
    if (folds[i] >= finished) continue;
    evidence.push_back({values[i], sides[i] > 0 ? 1.0 : 0.0, weights[i]});
  }
  return {fit_sigmoid(std::move(evidence)), status};
}

}  // namespace plumbline::detail::selection
