#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "plumbline/core/function_ref.hpp"
#include "plumbline/core/input.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/svm/model_parts.hpp"
#include "plumbline/svm/packed_points.hpp"
#include "plumbline/svm/points.hpp"
#include "plumbline/svm/query.hpp"

namespace plumbline::detail {

/// Validated SvmParts, laid out for evaluation. Everything here follows from the parts alone, so a
/// model that is rebuilt from them predicts the same bits.
class DecisionFunctions {
 public:
  /// consume(row of X, its decision values). Several threads call it at once.
  using Consumer = FunctionRef<void(Index, const double*)>;

  DecisionFunctions(SvmParts parts, Index functions) : parts_(std::move(parts)) {
    check_parts(parts_, functions);
    reader_ = PointReader(features(), parts_.scaling);
    const Input support_vectors(parts_.support_vectors);
    const Input dual(parts_.dual_coefficients);
    if (!is_flat()) {
      pack(support_vectors.view(), dual.view());
    } else if (is_precomputed(parts_.kernel)) {
      column_weights_ = collapse(support_vectors.view(), dual.view());
    } else if (parts_.coefficients.empty()) {
      parts_.coefficients = collapse(support_vectors.view(), dual.view());
    }
  }

  const SvmParts& parts() const { return parts_; }
  Index features() const { return parts_.support_vectors.cols(); }
  Index size() const { return parts_.biases.size(); }

  void evaluate(const MatrixView& X, int threads, Consumer consume) const {
    check_width(X.cols(), "X");
    check_threads(threads);
    const double terms = is_flat() ? to_double(size()) : to_double(parts_.support_vectors.rows());
    const double operations = to_double(X.rows()) * terms * (to_double(features()) + 16);
    const Index batch = std::clamp<Index>((Index{1} << 18U) / (size() + features() + 1), 8, 128);
    parallel_for(ceil_div(X.rows(), batch), threads_for(operations, threads), [&](Index task, int) {
      Indices rows = all_indices(std::min(batch, X.rows() - task * batch));
      for (Index& row : rows) row += task * batch;
      List<double> values(rows.size() * size());
      if (!evaluate_rows(X, rows, values.data())) reject_non_finite(X, "X");
      for (Index k = 0; k < rows.size(); ++k) consume(rows[k], values.data() + k * size());
    });
  }

  /// The decision values of one Eigen vector, dense or sparse, in `buffers`.
  template <class Derived>
  const double* evaluate_one(const Derived& x, QueryBuffers& buffers) const {
    if (x.rows() != 1 && x.cols() != 1) {
      reject("x is ", x.rows(), " x ", x.cols(), "; predict_one takes a vector");
    }
    check_width(x.size(), "x");
    const auto entries = entries_of_vector(x);
    double* const values = buffers.decisions(size());
    bool finite = false;
    if (is_flat()) {
      finite = evaluate_flat(entries, values);
    } else {
      const Point point = buffers.read(reader_, entries, support_.is_sparse());
      finite = evaluate_points(&point, 1, values);
    }
    if (!finite) reject_non_finite(Input(x).view(), "x");
    return values;
  }

 private:
  struct Term {
    int support_vector;
    int function;
    double coefficient;
  };

  /// Whether f is a weighted sum of the input's entries, with no kernel values to compute.
  bool is_flat() const { return is_linear(parts_.kernel) || is_precomputed(parts_.kernel); }

  void check_width(Index width, const char* name) const {
    // LIBSVM's files do not say how many rows a precomputed kernel was trained on.
    if (!parts_.any_width || (is_precomputed(parts_.kernel) && width < features())) {
      check_features(width, name, features());
    }
  }

  [[noreturn]] static void reject_non_finite(const MatrixView& X, const char* name) {
    check_finite(X, name);
    reject(name, " holds values so large that the model overflows; scale it as in training");
  }

  /// The weights of a flat model. Support vector i of a precomputed kernel is the unit vector that
  /// picks its column.
  std::vector<Eigen::VectorXd> collapse(const MatrixView& vectors, const MatrixView& dual) const {
    check_memory(8 * to_double(size()) * to_double(features()), default_memory_limit,
                 "the coefficients of the model", "number the features without gaps");
    List<Eigen::VectorXd> w(size(), Eigen::VectorXd::Zero(features()));
    for (Index i = 0; i < dual.rows(); ++i) {
      dual.for_each_in_row(i, [&](Index p, double beta) {
        if (is_precomputed(parts_.kernel)) {
          w[p][parts_.support_indices[static_cast<std::size_t>(i)]] = beta;
        } else {
          vectors.for_each_in_row(i, [&](Index j, double x) { w[p][j] += beta * x; });
        }
      });
    }
    return {std::move(w)};
  }

  void pack(const MatrixView& vectors, const MatrixView& dual) {
    support_ = Points(vectors, all_indices(vectors.rows()), PointReader(features(), {}),
                      storage_for(parts_.kernel));
    packed_ = PackedPoints(parts_.kernel, features(), support_.all());
    if (size() == 1) coefficients_ = Eigen::VectorXd::Zero(dual.rows());
    for (Index i = 0; i < dual.rows(); ++i) {
      dual.for_each_in_row(i, [&](Index p, double beta) {
        if (size() == 1) {
          coefficients_[i] = beta;
        } else {
          terms_.push_back({static_cast<int>(i), static_cast<int>(p), beta});
        }
      });
      first_term_.push_back(terms_.size());
    }
  }

  // Each of these writes size() values for each row, and says whether all was finite.

  bool evaluate_rows(const MatrixView& X, const Indices& rows, double* values) const {
    if (!is_flat()) {
      const Points points(X, rows, reader_,
                          support_.is_sparse() ? Storage::compressed : Storage::dense);
      return evaluate_points(points.all().data(), rows.size(), values);
    }
    for (Index k = 0; k < rows.size(); ++k) {
      if (!evaluate_flat(entries_of(X, rows[k]), values + k * size())) return false;
    }
    return true;
  }

  template <class Entries>
  bool evaluate_flat(const Entries& entries, double* values) const {
    const Eigen::VectorXd* const w =
        (is_linear(parts_.kernel) ? parts_.coefficients : column_weights_).data();
    bool finite = true;
    std::fill_n(values, size(), 0.0);
    reader_.for_each_scaled(entries, [&](Index j, double z) {
      finite = finite && is_finite(z);
      if (j >= features()) return;
      for (Index p = 0; p < size(); ++p) values[p] += z * w[p][j];
    });
    return add_biases(values) && finite;
  }

  bool evaluate_points(const Point* points, Index count, double* values) const {
    std::fill_n(values, count * size(), 0.0);
    if (size() == 1) {
      packed_.add_sums(points, count, coefficients_.data(), values);
    } else {
      packed_.for_each_tile(points, count, [&](const KernelTile& tile) { scatter(tile, values); });
    }
    for (Index k = 0; k < count; ++k) {
      if (!is_finite(points[k].norm) && !has_finite_entries(points[k])) return false;
      if (!add_biases(values + k * size())) return false;
    }
    return true;
  }

  static bool has_finite_entries(const Point& point) {
    const auto finite = [](double x) { return is_finite(x); };
    return finite(point.unseen) && std::all_of(point.values, point.values + point.size, finite);
  }

  /// A kernel value is computed once, and enters every function that uses its support vector.
  void scatter(const KernelTile& tile, double* values) const {
    const Term* const begin = terms_.data() + first_term_[tile.first_column];
    const Term* const end = terms_.data() + first_term_[tile.first_column + tile.values.cols];
    for (Index k = 0; k < tile.values.rows; ++k) {
      double* const sums = values + (tile.first_row + k) * size();
      const double* const row = &tile.values(k, 0);
      for (const Term* term = begin; term != end; ++term) {
        sums[term->function] += term->coefficient * row[term->support_vector - tile.first_column];
      }
    }
  }

  bool add_biases(double* values) const {
    for (Index p = 0; p < size(); ++p) values[p] += parts_.biases[p];
    return std::all_of(values, values + size(), [](double f) { return is_finite(f); });
  }

  SvmParts parts_;
  PointReader reader_;
  std::vector<Eigen::VectorXd> column_weights_;  ///< For a precomputed kernel.
  Points support_;
  PackedPoints packed_;
  Eigen::VectorXd coefficients_;  ///< For one function; several use the terms below.
  List<Term> terms_;
  Indices first_term_ = Indices(1, 0);
};

}  // namespace plumbline::detail
