#pragma once

#include <Eigen/Core>

#include "plumbline/core/errors.hpp"
#include "plumbline/core/numbers.hpp"
#include "plumbline/core/view.hpp"

// Checks on input. Each is written so that NaN fails it, under -ffast-math too.

namespace plumbline::detail {

inline void check_finite(double value, const char* name) {
  if (!is_finite(value)) reject(name, " is ", value, "; it must be finite");
}

inline void check_positive(double value, const char* name) {
  if (!is_finite(value) || value <= 0) {
    reject(name, " is ", value, "; it must be finite and greater than 0");
  }
}

inline void check_non_negative(double value, const char* name) {
  if (!is_finite(value) || value < 0) {
    reject(name, " is ", value, "; it must be finite and at least 0");
  }
}

inline void check_at_least(Index value, Index least, const char* name) {
  if (value < least) reject(name, " is ", value, "; it must be at least ", least);
}

/// An enumeration can hold any `int`.
template <class Enum>
void check_enumerator(Enum value, Enum last, const char* name, const char* rule) {
  if (value < Enum{} || value > last) {
    reject(name, " is ", static_cast<int>(value), "; it must be ", rule);
  }
}

inline void check_threads(int threads) {
  constexpr int most = 4096;  // OpenMP ends the process if it cannot start a team.
  if (threads < 0 || threads > most) {
    reject("threads is ", threads, "; it must be from 1 to ", most, ", or 0 for OpenMP's default");
  }
}

inline void check_not_empty(const MatrixView& X, const char* name) {
  if (X.rows() == 0) reject(name, " has no rows; it needs at least one");
  if (X.cols() == 0) reject(name, " has no columns; it needs at least one");
}

/// `name` must have one row for each row of X.
inline void check_rows(Index rows, const char* name, Index rows_of_X) {
  if (rows != rows_of_X) {
    reject(name, " has ", rows, " rows but X has ", rows_of_X, "; they must match");
  }
}

/// `name` must have as many features as the model that it is given to.
inline void check_features(Index features, const char* name, Index expected) {
  if (features != expected) {
    reject(name, " has ", features, " features but the model has ", expected, "; they must match");
  }
}

/// Names the first entry that is NaN or infinite. Rows of weight zero may hold anything; null
/// `weights` are all 1. This is a slow scan: hot paths call it once a sum has come out non-finite.
PLUMBLINE_NOINLINE inline void check_finite(const MatrixView& values, const char* name,
                                            const double* weights = nullptr) {
  Index row = values.rows();
  Index column = 0;
  values.for_each_entry([&](Index i, Index j, double value) {
    if (is_finite(value) || i >= row || (weights != nullptr && weights[i] == 0)) return;
    row = i;
    column = j;
  });
  if (row == values.rows()) return;
  reject(name, " is ", values(row, column), " at row ", row,
         values.cols() > 1 ? text(", column ", column) : "",
         " (counting from 0); every value must be finite");
}

[[noreturn]] inline void reject_weightless() {
  reject("weights are all 0; at least one row must have a weight above zero");
}

/// One finite, non-negative weight for each row of X. Returns how many are positive.
inline Index check_each_weight(const Eigen::VectorXd& weights, Index rows_of_X) {
  check_rows(weights.size(), "weights", rows_of_X);
  Index positive = 0;
  for (Index i = 0; i < weights.size(); ++i) {
    if (!is_finite(weights[i]) || weights[i] < 0) {
      reject("weights is ", weights[i], " at row ", i,
             " (counting from 0); every weight must be finite and at least 0");
    }
    positive += weights[i] > 0 ? 1 : 0;
  }
  return positive;
}

/// As `check_each_weight`, for a whole data set: some row must count.
inline Index check_weights(const Eigen::VectorXd& weights, Index rows_of_X) {
  const Index positive = check_each_weight(weights, rows_of_X);
  if (positive == 0) reject_weightless();
  return positive;
}

}  // namespace plumbline::detail
