#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/data/observations.hpp"
#include "plumbline/normal/frame.hpp"
#include "plumbline/normal/system.hpp"

namespace plumbline::detail {

/// Forms the sums of the first `count` local rows, in the frame that `system` has. X is read once.
inline void form_sums(const Executor& executor, const Observations& rows, Index count,
                      Products products, NormalSystem& system) {
  Sums& sums = system.sums;
  sums.rows = rows.counted();
  sums.exposure = rows.exposure();
  const Augmented Z{rows.X(), count, true, rows.Y(), sums.frame.map(), rows.root_weights()};
  if (products == Products::in_float) {
    system.form<float>(executor, Z, false);
  } else {
    system.form(executor, Z, products == Products::by_entries);
  }
  rows.reduction().sum(sums.products.data(), sums.products.size());
  if (sums.by_entries) rows.reduction().maximum(&sums.rounding, 1);
}

/// The same as a value. `spare` is empty, or earlier products whose memory is used again.
inline Sums sum_in_frame(const Executor& executor, const Observations& rows, Index count,
                         Frame frame, Products products, DenseMatrix spare = {}) {
  NormalSystem system{{std::move(frame), std::move(spare)}, {}};
  form_sums(executor, rows, count, products, system);
  return std::move(system.sums);
}

/// The columns whose squares come near the limits of the products' type, or whose shift is so far
/// from their mean that centring would cancel.
inline Indices misjudged_columns(const Sums& sums, bool centre) {
  const double range = sums.has_float_products() ? 1e24 : 1e100;
  Indices columns;
  for (Index j = 0; j < sums.products.rows(); ++j) {
    if (j == sums.features) continue;
    const double squares = sums.products(j, j);
    const bool in_range =
        is_finite(squares) && squares < range && squares * range > to_double(sums.rows);
    if (!in_range || (centre && sums.centred_squares(j) < squares / 8)) columns.push_back(j);
  }
  return columns;
}

/// The sums of all rows. Values that are not finite show on the diagonal, and only then are they
/// looked for; a frame that the sample got wrong shows there too, and costs one more pass.
inline Sums sum_rows(const Executor& executor, const Observations& rows, const Penalty& penalty,
                     Frame sampled, Products products = Products::in_double) {
  NormalSystem system{{std::move(sampled), {}}, {}};
  Sums& sums = system.sums;
  form_sums(executor, rows, rows.size(), products, system);
  const Indices misjudged = misjudged_columns(sums, penalty.intercept == Intercept::free);
  if (misjudged.empty() || executor.is_interrupted()) return std::move(sums);
  if (!sums.has_finite_squares()) rows.check_values();

  const Frame before = sums.frame;
  const Indices constant =
      place_columns(executor, rows, Runs::all(rows.X()), &misjudged, penalty, products, sums.frame);
  if (sums.frame.scale != before.scale || sums.frame.shift != before.shift) {
    form_sums(executor, rows, rows.size(), products, system);
  }
  for (const Index j : misjudged_columns(sums, false)) {
    sums.is_in_range &=
        std::binary_search(constant.begin(), constant.end(), j) && sums.squares(j) == 0;
  }
  return std::move(sums);
}

}  // namespace plumbline::detail
