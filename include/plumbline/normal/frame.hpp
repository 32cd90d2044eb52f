#pragma once

#include <Eigen/Core>

#include "plumbline/data/moments.hpp"
#include "plumbline/data/observations.hpp"
#include "plumbline/normal/column_scales.hpp"

// Choosing the frame: from a few rows at first, and from all of them for a column that they
// turn out to have misjudged.

namespace plumbline::detail {

/// Sets the scale and shift of column j of the frame from the moments of column `own`.
inline void place_column(const ColumnMoments& moments, Index own, const Penalty& penalty,
                         Products products, Index j, Frame& frame) {
  const double mean =
      products == Products::by_entries ? moments.large_mean(own) : moments.mean[own];
  frame.scale[j] = scale_for(moments.largest[own], penalty.ridge * frame.weight_scale);
  frame.shift[j] = penalty.intercept == Intercept::free ? mean * frame.scale[j] : 0;
}

/// Places the listed `columns` of [X, 1, Y], or all if that is null, from the given rows. The shift
/// of a constant column is exactly its value. Returns the columns that are constant.
inline Indices place_columns(const Executor& executor, const Observations& rows, const Runs& runs,
                             const Indices* columns, const Penalty& penalty, Products products,
                             Frame& frame) {
  const Index n = rows.features();
  Indices of_X;
  Indices of_Y;
  Indices constant;
  for (Index c = 0; c < (columns != nullptr ? columns->size() : 0); ++c) {
    const Index j = (*columns)[c];
    j < n ? of_X.push_back(j) : of_Y.push_back(j - n - 1);
  }
  const auto place = [&](const MatrixView& part, const Indices& listed, const Penalty& own,
                         Products summed, Index first) {
    const Index count = columns != nullptr ? listed.size() : part.cols();
    if (count == 0) return;
    const ColumnMoments moments =
        column_moments({part, rows.weights(), runs, columns != nullptr ? &listed : nullptr},
                       executor.threads, rows.reduction());
    for (Index c = 0; c < count; ++c) {
      const Index j = columns != nullptr ? listed[c] : c;
      place_column(moments, j, own, summed, first + j, frame);
      if (moments.deviation[j] == 0) constant.push_back(first + j);
    }
  };
  place(rows.X(), of_X, penalty, products, 0);
  place(rows.Y(), of_Y, {0, penalty.intercept}, Products::in_double, n + 1);
  return constant;
}

inline Frame sampled_frame(const Executor& executor, const Observations& rows,
                           const Penalty& penalty, Products products = Products::in_double) {
  Frame frame = Frame::identity(rows.width(), rows.weight_scale());
  place_columns(executor, rows, Runs::sample(rows.size()), nullptr, penalty, products, frame);
  return frame;
}

/// The part of `Sums` that takes O(n) memory: each column's sum and sum of squares, in a frame.
struct DiagonalSums {
  DiagonalSums(const Executor& executor, const Observations& rows, const Penalty& penalty)
      : frame(Frame::identity(rows.width(), rows.weight_scale())),
        features(rows.features()),
        exposure(rows.exposure()),
        totals(rows.width()),
        sums_of_squares(rows.width()) {
    const auto add = [&](const MatrixView& part, const Penalty& own, Index first) {
      const ColumnMoments moments =
          column_moments({part, rows.weights()}, executor.threads, rows.reduction());
      if (!all_finite(moments.mean)) rows.check_values();
      totals[features] = sums_of_squares[features] = moments.weight;
      for (Index c = 0, j = first; c < part.cols(); ++c, ++j) {
        place_column(moments, c, own, Products::in_double, j, frame);
        const double scale = frame.scale[j];
        const double offset =
            pinned(moments.mean[c] * scale - frame.shift[j]) + moments.remainder[c] * scale;
        const double deviation = moments.deviation[c] * scale;
        totals[j] = moments.weight * offset;
        sums_of_squares[j] = moments.weight * (deviation * deviation + offset * offset);
      }
    };
    add(rows.X(), penalty, 0);
    add(rows.Y(), {0, penalty.intercept}, features + 1);
  }

  double weight() const { return totals[features]; }
  double total(Index j) const { return totals[j]; }
  double squares(Index j) const { return sums_of_squares[j]; }

  Frame frame;
  Index features;
  double exposure;
  Eigen::VectorXd totals;
  Eigen::VectorXd sums_of_squares;
};

}  // namespace plumbline::detail
