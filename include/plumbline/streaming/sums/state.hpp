#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>

#include "plumbline/core/checks.hpp"
#include "plumbline/normal/sums.hpp"

namespace plumbline {

struct NormalEquationsOptions {
  /// Form every product in double-double. The fit is then as accurate as a batch fit on all but
  /// the worst-conditioned data, and adding rows takes some twenty times as long.
  bool extended_precision = false;
  /// For adding rows. 0 is OpenMP's default.
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
};

namespace detail::streaming {

/// A matrix of double-doubles. If `low` is empty, it is read as zeros.
struct ExtendedMatrix {
  DenseMatrix high;
  DenseMatrix low;

  static ExtendedMatrix zeros(Index rows, Index cols) {
    return {DenseMatrix::Zero(rows, cols), DenseMatrix::Zero(rows, cols)};
  }

  DoubleDouble operator()(Index i, Index j) const {
    return {high(i, j), low.size() > 0 ? low(i, j) : 0};
  }

  void set(Index i, Index j, const DoubleDouble& value) {
    high(i, j) = value.high;
    low(i, j) = value.low;
  }
};

/// `Sums` that can grow. They are kept in double-double, so adding to them and moving them to
/// another frame cost no accuracy to speak of: what is lost is lost in the products of each block.
struct RunningSums {
  Frame frame;
  ExtendedMatrix products;  ///< Laid out as in `Sums`.
  Eigen::VectorXd error;    ///< Entry (i, j) is off by at most sqrt(error[i] error[j]).
  Index features = 0;
  Index rows = 0;
  bool by_entries = false;  ///< Whether any block was summed that way.

  Index width() const { return error.size(); }
  Index outputs() const { return width() - features - 1; }
  double weight() const { return products.high(features, features); }
  double squares(Index j) const { return products.high(j, j); }

  /// The kept entries of column j end before this row: of Y'WY there is only the diagonal.
  Index end_of(Index j) const { return j <= features ? width() : j + 1; }

  DoubleDouble operator()(Index i, Index j) const {
    return products(std::max(i, j), std::min(i, j));
  }

  /// The mean of column j, scaled but not shifted.
  double mean(Index j) const { return frame.shift[j] + (*this)(j, features).high / weight(); }

  /// Whether the mean of column j is within so many standard deviations of 0.
  bool is_near_origin(Index j, double deviations = 1) const {
    const double total = (*this)(j, features).high;
    return mean(j) * mean(j) * weight() <=
           deviations * deviations * (squares(j) - total / weight() * total);
  }

  /// Whether column j has held nothing but zeros, so that its scale means nothing.
  bool is_null(Index j) const { return squares(j) == 0 && frame.shift[j] == 0; }

  /// The largest error relative to a column's squares.
  double rounding() const {
    double worst = 0;
    for (Index j = 0; j < width(); ++j) {
      if (squares(j) > 0) worst = std::max(worst, error[j] / squares(j));
    }
    return worst;
  }
};

inline RunningSums empty_sums(Index features, Index outputs) {
  const Index width = features + 1 + outputs;
  return {Frame::identity(width), ExtendedMatrix::zeros(width, width), Eigen::VectorXd::Zero(width),
          features, 0};
}

struct SumsState {
  NormalEquationsOptions options;
  bool from_float = false;  ///< Whether any X came as `float`.
  RunningSums sums;         ///< With no outputs until their number is known.
  /// The last block's matrix, kept for the next: fresh pages cost a third as much as a block.
  DenseMatrix spare{};

  void check_setup(Index features, Index outputs, int fixed_outputs = Eigen::Dynamic) const {
    check_at_least(features, 1, "features");
    check_at_least(outputs, 0, "outputs");
    if (fixed_outputs != Eigen::Dynamic && outputs != fixed_outputs) {
      reject("outputs is ", outputs, " but the type fixes it at ", fixed_outputs,
             "; NormalEquations<Eigen::Dynamic> takes any number");
    }
    check_threads(options.threads);
    // Two matrices for the sums, and as many for a block on its way in.
    const double width = to_double(features) + 1 + to_double(outputs);
    check_memory(4 * sizeof(double) * width * width, options.memory_limit, "keeping X'X",
                 "raise the limit, or fit the rows with Method::iterative, which never forms it");
  }
};

}  // namespace detail::streaming
}  // namespace plumbline
