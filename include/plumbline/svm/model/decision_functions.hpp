#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "plumbline/core/function_ref.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/core/row_reader.hpp"
#include "plumbline/svm/kernel/packed_points.hpp"
#include "plumbline/svm/kernel/points.hpp"
#include "plumbline/svm/kernel/runs.hpp"
#include "plumbline/svm/model/model_parts.hpp"
#include "plumbline/svm/model/query.hpp"

namespace plumbline::detail::svm {

/// Validated SvmParts, laid out for evaluation. Everything here follows from the parts alone, so a
/// model that is rebuilt from them predicts the same bits.
class DecisionFunctions {
 public:
  /// consume(place of a row, its decision values). Several threads call it at once.
  using Consumer = FunctionRef<void(Index, const double*)>;

  /// The parts come by pointer because Eigen's sparse matrices cannot be moved.
  explicit DecisionFunctions(std::unique_ptr<SvmParts> parts, int threads = 1)
      : parts_(std::move(parts)), reader_(features(), parts_->scaling) {
    if (!is_flat()) {
      pack(threads);
    } else if (is_precomputed(parts_->kernel)) {
      column_weights_ = collapse();
    } else if (parts_->coefficients.empty()) {
      parts_->coefficients = collapse();
    }
  }

  const SvmParts& parts() const { return *parts_; }
  Index features() const { return parts_->support_vectors.cols(); }
  Index size() const { return parts_->biases.size(); }

  /// Every row of X; or the `chosen` ones of a matrix that a fit has checked.
  void evaluate(const MatrixView& X, const Indices* chosen, int threads, Consumer consume) const {
    check_width(X.cols(), "X");
    if (is_precomputed(parts_->kernel)) check_no_serials(X);
    check_threads(threads);
    const Index count = chosen != nullptr ? chosen->size() : X.rows();
    const double terms = is_flat() ? to_double(size()) : to_double(parts_->support_vectors.rows());
    const double operations = to_double(count) * terms * (to_double(features()) + 16);
    const Index batch = std::clamp<Index>((Index{1} << 18U) / (size() + features() + 1), 8, 128);
    const int workers = worker_count(threads_for(operations, threads), ceil_div(count, batch));
    List<RowReader> readers(workers, RowReader(X));
    parallel_for(ceil_div(count, batch), workers, [&](Index task, int worker) {
      const Index first = task * batch;
      Indices rows = all_indices(std::min(batch, count - first));
      for (Index& row : rows) row = chosen != nullptr ? (*chosen)[first + row] : first + row;
      List<double> values(rows.size() * size());
      if (!evaluate_rows(X, readers[worker], rows, chosen != nullptr, values.data())) {
        check_finite(X, "X");
        reject_overflow("X");
      }
      for (Index k = 0; k < rows.size(); ++k) consume(first + k, values.data() + k * size());
    });
  }

  /// At points that a fit has read already, with the support vectors as the caller has packed them.
  void evaluate(const List<Point>& points, const PackedPoints& support, int threads,
                Consumer consume) const {
    const double operations = to_double(support.size()) * kernel_cost(parts_->kernel, points);
    for_each_run(points, operations, threads, {}, [&](Index first, const Point* run, Index count) {
      List<double> values(count * size());
      if (!evaluate_points(support, run, count, values.data())) reject_overflow("X");
      for (Index k = 0; k < count; ++k) consume(first + k, values.data() + k * size());
    });
  }

  void evaluate_one(Query& x, double* values) const {
    check_width(x.size(), "x");
    if (is_flat() ? evaluate_flat(x, values) : evaluate_point(x, values)) return;
    for_each_piece(x, [](const RowPiece& piece) {
      for (Index k = 0; k < piece.row.size; ++k) {
        if (is_finite(piece.row.values[k])) continue;
        reject("x is ", piece.row.values[k], " at column ", piece.row.index(k),
               " (counting from 0); every value must be finite");
      }
    });
    reject_overflow("x");
  }

 private:
  /// Several functions share the kernel values of this many support vectors at a time.
  static constexpr Index block_size = 4 * block_granule;

  /// Whether f is a weighted sum of the input's entries, with no kernel values to compute.
  bool is_flat() const { return is_linear(parts_->kernel) || is_precomputed(parts_->kernel); }

  void check_width(Index width, const char* name) const {
    // LIBSVM's files do not say how many rows a precomputed kernel was trained on.
    if (!parts_->any_width || (is_precomputed(parts_->kernel) && width < features())) {
      check_features(width, name, features());
    }
  }

  /// A model that takes input of any width would read a column of row numbers as kernel values.
  void check_no_serials(const MatrixView& X) const {
    if (X.cols() <= features() || X.rows() < 2) return;
    for (Index i = 0; i < X.rows(); ++i) {
      if (X(i, 0) != to_double(i + 1)) return;
    }
    reject("column 0 of X counts 1, 2, 3, ..., like the 0:serial of a LIBSVM kernel file; read ",
           "that with precomputed = true, or, if these are kernel values, pass only the first ",
           features(), " columns");
  }

  [[noreturn]] static void reject_overflow(const char* name) {
    reject(name, " holds values so large that the model overflows; scale it as in training");
  }

  /// The weights of a flat model. Support vector i of a precomputed kernel is the unit vector that
  /// picks its column.
  PLUMBLINE_COLD std::vector<Eigen::VectorXd> collapse() const {
    check_memory(8 * to_double(size()) * to_double(features()), default_memory_limit,
                 "the coefficients of the model", "number the features without gaps");
    List<Eigen::VectorXd> w(size());
    for (Eigen::VectorXd& weights : w) weights.setZero(features());
    for (Index p = 0; p < size(); ++p) {
      const Row beta = lines_of(parts_->dual_coefficients)[p];
      for (Index t = 0; t < beta.size; ++t) {
        if (is_precomputed(parts_->kernel)) {
          w[p][parts_->support_indices.data()[beta.indices[t]]] = beta.values[t];
        } else {
          add_scaled(beta.values[t], lines_of(parts_->support_vectors)[beta.indices[t]],
                     w[p].data());
        }
      }
    }
    return {std::move(w)};
  }

  void pack(int threads) {
    const SparseView dual = lines_of(parts_->dual_coefficients);
    support_ =
        Points(lines_of(parts_->support_vectors), all_indices(dual.length),
               PointReader(features(), {}), storage_for(parts_->kernel), Points::no_limit, threads);
    packed_ = PackedPoints(parts_->kernel, features(), support_.all(), Precision::exact,
                           default_isa(), threads);
    if (size() == 1) {
      coefficients_.resize(round_up(packed_.size(), packing_granule));
      add_scaled(1, dual[0], coefficients_.data());
      return;
    }
    for (Index first = 0; first < packed_.size(); first += block_size) {
      for (Index p = 0; p < size(); ++p) {
        const Row beta = dual[p];
        for (Index t = beta.find(first); t < beta.size && beta.indices[t] < first + block_size;
             ++t) {
          coefficients_.push_back(beta.values[t]);
          places_.push_back(static_cast<std::uint16_t>(beta.indices[t] - first));
        }
        first_term_.push_back(places_.size());
      }
    }
  }

  // Each of these says whether all was finite. `values` has size() entries for each row, which
  // `evaluate_rows` expects to be 0.

  bool evaluate_rows(const MatrixView& X, RowReader& reader, const Indices& rows, bool is_checked,
                     double* values) const {
    if (is_flat()) {
      // A precomputed kernel that is checked may still hold anything in columns of weight zero.
      const bool is_lenient = is_checked && is_precomputed(parts_->kernel);
      for (Index k = 0; k < rows.size(); ++k) {
        double* const f = values + k * size();
        if ((!add_products(whole_row(X, reader, rows[k]), f) && !is_lenient) || !add_biases(f))
          return false;
      }
      return true;
    }
    // The reader gathers the rows of a CSC matrix once for many batches.
    SparseLines gathered;
    for (Index k = 0; k < rows.size() && X.is_csc(); ++k) {
      reader.for_each(rows[k], [&](Index j, double x) { gathered.add(j, x); });
      gathered.end_line();
    }
    const Points points(X.is_csc() ? gathered.view(X.cols()) : X,
                        X.is_csc() ? all_indices(rows.size()) : rows, reader_,
                        support_.is_sparse() ? Storage::compressed : Storage::dense);
    return evaluate_points(packed_, points.all().data(), rows.size(), values);
  }

  template <class F>
  static void for_each_piece(Query& x, const F& f) {
    for (Index done = 0, begin = 0; true;) {
      const Row row = x.entries(done);
      done += row.size;
      if (done == x.stored()) return f(RowPiece{row, begin});
      const Index end = row.index(row.size - 1) + 1;
      f(RowPiece{row, std::exchange(begin, end), end});
    }
  }

  bool evaluate_point(Query& x, double* values) const {
    const bool compressed = support_.is_sparse();
    Index size = features();
    if (compressed && size > Query::capacity) {
      size = 0;
      for_each_piece(x, [&](const RowPiece& piece) { size += reader_.count(piece); });
    }
    double* const entries = x.values(size);
    int* const indices = compressed ? x.indices(size) : nullptr;
    Point point;
    for_each_piece(
        x, [&](const RowPiece& piece) { point = reader_.read(piece, entries, indices, point); });
    return evaluate_points(packed_, &point, 1, values);
  }

  bool evaluate_flat(Query& x, double* values) const {
    std::fill_n(values, size(), 0.0);
    bool finite = true;
    for_each_piece(x,
                   [&](const RowPiece& piece) { finite = add_products(piece, values) && finite; });
    return add_biases(values) && finite;
  }

  /// Adds the piece's part of each w . z, leaving out entries that are not finite.
  bool add_products(const RowPiece& piece, double* values) const {
    const Eigen::VectorXd* const w =
        (is_linear(parts_->kernel) ? parts_->coefficients : column_weights_).data();
    const Index count = size();
    const Index width = count > 0 ? features() : 0;
    double first =
        count > 0 ? values[0] : 0;  // Most models have one sum, which stays in a register.
    bool finite = true;
    reader_.for_each_scaled(piece, [&](Index j, double z) {
      if (!is_finite(z)) {
        finite = false;
      } else if (j < width) {
        first += z * w[0][j];
        for (Index p = 1; p < count; ++p) values[p] += z * w[p][j];
      }
    });
    if (count > 0) values[0] = first;
    return finite;
  }

  bool evaluate_points(const PackedPoints& support, const Point* points, Index count,
                       double* values) const {
    std::fill_n(values, count * size(), 0.0);
    if (size() == 1) {
      support.add_sums(points, count, coefficients_.data(), values);
    } else {
      add_shared_sums(support, points, count, values);
    }
    for (Index k = 0; k < count; ++k) {
      const Point& x = points[k];
      if (!is_finite(x.norm) && (!is_finite(x.unseen) || !are_finite(x.values, x.size)))
        return false;
      if (!add_biases(values + k * size())) return false;
    }
    return true;
  }

  static bool are_finite(const double* values, Index count) {
    return std::all_of(values, values + count, [](double value) { return is_finite(value); });
  }

  /// A kernel value is computed once, and enters every function that uses its support vector.
  void add_shared_sums(const PackedPoints& support, const Point* points, Index count,
                       double* values) const {
    alignas(cache_line) std::array<double, block_size> one_row;  // NOLINT(*-member-init)
    Buffer<double> many_rows;
    double* const K = count == 1 ? one_row.data() : many_rows.reserve(count * block_size);
    for (Index first = 0; first < packed_.size(); first += block_size) {
      const Index width = std::min(block_size, packed_.size() - first);
      support.write_block(points, first, {K, count, width, block_size, 1});
      const Index* const starts = &first_term_[first / block_size * size()];
      for (Index k = 0; k < count; ++k) {
        for (Index p = 0; p < size(); ++p) {
          values[k * size() + p] += sum_of_terms(starts[p], starts[p + 1], K + k * block_size);
        }
      }
    }
  }

  /// Four sums, so that the additions do not wait for each other.
  double sum_of_terms(Index t, Index end, const double* K) const {
    const auto term = [&](Index k) { return coefficients_[k] * K[places_[k]]; };
    Array<double, 4> sums = {};
    for (; t + 4 <= end; t += 4) {
      PLUMBLINE_UNROLL
      for (int k = 0; k < 4; ++k) sums[k] += term(t + k);
    }
    for (; t < end; ++t) sums[0] += term(t);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  bool add_biases(double* values) const {
    for (Index p = 0; p < size(); ++p) values[p] += parts_->biases[p];
    return are_finite(values, size());
  }

  std::unique_ptr<SvmParts> parts_;
  PointReader reader_;
  std::vector<Eigen::VectorXd> column_weights_;  ///< For a precomputed kernel.
  Points support_;
  PackedPoints packed_;
  /// One function has a coefficient for each support vector. Several list their terms block by
  /// block, each with the place of its support vector in the block.
  List<double> coefficients_;
  List<std::uint16_t> places_;
  Indices first_term_ = Indices(1, 0);
};

}  // namespace plumbline::detail::svm
