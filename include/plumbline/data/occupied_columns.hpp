#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/core/row_reader.hpp"
#include "plumbline/data/observations.hpp"

namespace plumbline::detail {

/// Hashed features and sparse files often leave most columns empty. Their coefficients are zero, so
/// a fit is that of the others.
class OccupiedColumns {
 public:
  /// The empty ones go if it `drops` them, and if they are at least the part `least` of all.
  /// Otherwise every column counts as occupied.
  OccupiedColumns(const MatrixView& X, bool drops, double least = 0) : place_(X.cols()) {
    Index empty = X.cols();
    const auto are_enough = [&] {
      return drops && to_double(empty) >= least * to_double(X.cols());
    };
    const auto occupy = [&](Index j) { empty -= 1 - std::exchange(place_[j], 1); };
    for (Index k = 0; k < X.sparse().count && are_enough(); ++k) {
      const Row line = X.sparse()[k];
      if (X.is_csc() && line.size > 0) occupy(k);
      for (Index e = 0; !X.is_csc() && e < line.size; ++e) occupy(line.index(e));
    }
    if (!X.is_sparse() || !are_enough()) std::fill(place_.begin(), place_.end(), 1);
    place_[0] = 1;  // A matrix must have a column.
    for (Index j = 0; j < X.cols(); ++j) {
      if (std::exchange(place_[j], static_cast<int>(kept.size())) == 1) kept.push_back(j);
    }
  }

  /// The rows with only those columns, and then a column of ones if asked. The copy lives here, and
  /// is sparse if X is. Dense rows keep every column.
  Observations copy(const Observations& rows, bool with_ones) {
    rows.check_values();  // While the columns have the caller's numbers.
    const Index n = kept.size() + (with_ones ? 1 : 0);
    RowReader reader(rows.X());
    if (!rows.X().is_sparse()) {
      dense_.setOnes(n, rows.size());
      for (Index i = 0; i < rows.size(); ++i) reader.copy(i, &dense_(0, i));
      return rows.with_features(DenseView(strided(dense_).transposed()));
    }
    sparse_.reserve(rows.X().entries() + rows.size());
    for (Index i = 0; i < rows.size(); ++i) {
      reader.for_each(i, [&](Index j, double x) { sparse_.add(place_[j], x); });
      if (with_ones) sparse_.add(kept.size(), 1);
      sparse_.end_line();
    }
    return rows.with_features(sparse_.view(n));
  }

  /// From a row of values for each column that is kept to one for each of X, with zeros.
  template <class Values>
  typename Values::PlainObject scatter(const Values& values) const {
    typename Values::PlainObject all;
    all.setZero(features(), values.cols());
    for (Index c = 0; c < values.cols(); ++c) {
      for (Index k = 0; k < kept.size(); ++k) all(kept[k], c) = values(k, c);
    }
    return all;
  }

  Index features() const { return place_.size(); }

  Indices kept;

 private:
  List<int> place_;
  DenseMatrix dense_;
  SparseLines sparse_;
};

}  // namespace plumbline::detail
