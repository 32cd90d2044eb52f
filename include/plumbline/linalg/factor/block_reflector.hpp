#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/core/list.hpp"
#include "plumbline/linalg/dense/product.hpp"
#include "plumbline/linalg/factor/householder.hpp"
#include "plumbline/linalg/factor/reflect.hpp"

namespace plumbline::detail {

/// The memory in which one team applies block reflectors.
class ReflectorScratch {
 public:
  using Memory = PanelBuffer<double>;

  /// It lasts until the next call.
  Strided<double> zeros(Index rows, Index cols) {
    const Index stride = round_up(rows, 8);
    double* const data = sums_.reserve(stride * cols);
    std::fill_n(data, stride * cols, 0.0);
    return {data, rows, cols, 1, stride};
  }

  /// f(first, rows, memory) for the blocks of rows of A, from the last.
  void for_each_block(const Executor& executor, const Strided<double>& A,
                      FunctionRef<void(Index, const Strided<double>&, Memory&)> f) {
    const Index height = A.rows < 32 * panel_granule ? panel_granule : 2 * panel_granule;
    const Index blocks = ceil_div(A.rows, height);
    const int workers =
        worker_count(threads_for(32 * to_double(A.rows * A.cols), executor.threads), blocks);
    if (memory_.size() < workers) memory_.resize(workers);
    parallel_for(blocks, workers, [&](Index task, int worker) {
      const Index first = (blocks - 1 - task) * height;
      f(first, A.block(first, 0, std::min(height, A.rows - first), A.cols), memory_[worker]);
    });
  }

 private:
  Buffer<double> sums_;
  List<Memory> memory_;
};

/// A product of Householder reflectors in the compact WY form Q = I - V T V', which the register
/// tile can apply. It keeps its memory from one panel to the next.
class BlockReflector {
 public:
  /// Becomes the Q of panel = Q R, and writes R to its top square. The panel has few columns.
  void factor(Isa isa, const Strided<double>& panel, ReflectorScratch& scratch) {
    const Index height = panel.rows;
    const Index count = std::min(height, panel.cols);
    const Strided<double> V{vectors_.reserve(height * panel.cols), height, panel.cols, 1, height};
    for (Index i = 0; i < height; ++i) {
      for (Index j = 0; j < V.cols; ++j) V(i, j) = panel(i, j);
    }
    DenseMatrix T = DenseMatrix::Zero(count, count);
    for (Index j = 0; j < V.cols; ++j) {
      for (Index i = 0; i < count; ++i) panel(i, j) = i < j ? std::exchange(V(i, j), 0.0) : 0;
      if (j >= count) continue;
      const Reflector reflector = make_reflector(&V(j, j), height - j, negligible_entry);
      panel(j, j) = reflector.beta;
      T(j, j) = reflector.tau;
      reflect_columns(isa, &V(j, j), reflector.tau, V.block(j, j + 1, height - j, V.cols - j - 1));
    }
    V_ = V.block(0, 0, height, count);
    pack_factors(isa, T, scratch.zeros(height, count));
  }

  /// A <- A Q, where either the rows or the columns of A are contiguous. Each thread takes a block
  /// of rows through both products while it is in the cache.
  void apply(const Executor& executor, const Strided<double>& A, ReflectorScratch& scratch) const {
    const Isa isa = executor.isa;
    const Strided<double> W = scratch.zeros(A.rows, V_.cols);
    scratch.for_each_block(
        executor, A, [&](Index first, const Strided<double>& rows, Memory& memory) {
          const Strided<double> own = W.block(first, 0, rows.rows, W.cols);
          add_sums(isa, rows, 0, own, memory);
          const Panel<double> sums = packed(isa, own, memory);
          if (A.row_stride == 1) return add_block(isa, sums, packed_V_, -1, rows, Part::all);
          for (Index k = 0; k < A.cols; k += run) {
            const Index count = std::min(run, A.cols - k);
            add_block(isa, packed_V_.middle_items(k, count), sums, -1,
                      rows.block(0, k, rows.rows, count).transposed(), Part::all);
          }
        });
  }

  /// A <- Q'A Q, for the lower triangle of a symmetric, column-major A; the rest is scratch. That
  /// is A - V W' - W V', for W = A V T - V (V T)'A V T / 2.
  void apply_on_both_sides(const Executor& executor, const Strided<double>& A,
                           ReflectorScratch& scratch) {
    const Isa isa = executor.isa;
    const Index count = V_.cols;
    const Strided<double> W = scratch.zeros(A.rows, V_.cols);
    scratch.for_each_block(
        executor, A, [&](Index first, const Strided<double>& rows, Memory& memory) {
          const Index end = first + rows.rows;
          for (Index j = first; j < end; ++j) {
            for (Index i = first; i < j; ++i) A(i, j) = A(j, i);
          }
          const Strided<double> own = W.block(first, 0, rows.rows, count);
          add_sums(isa, rows.block(0, 0, rows.rows, end), 0, own, memory);
          add_sums(isa, A.block(end, first, A.rows - end, rows.rows).transposed(), end, own,
                   memory);
        });
    DenseMatrix M = DenseMatrix::Zero(count, count);
    add_sums(isa, W.transposed(), 0, strided(M), right_memory_);
    M /= 2;
    add_block(isa, packed_V_, packed(isa, strided(M), right_memory_), -1, W, Part::all);

    const auto side_by_side = [&](const Strided<double>& a, const Strided<double>& b, Memory& to) {
      const Panel<double> both = to.shape(isa, A.rows, 2 * count);
      pack(isa, a, {}, both.middle_depth(0, count));
      pack(isa, b, {}, both.middle_depth(count, count));
      return both;
    };
    const Panel<double> left = side_by_side(V_, W, left_memory_);
    const Panel<double> right = side_by_side(W, V_, right_memory_);
    scratch.for_each_block(
        executor, A, [&](Index first, const Strided<double>& rows, Memory& /*memory*/) {
          const Index end = first + rows.rows;
          add_block(isa, left.middle_items(first, rows.rows), right.middle_items(0, end), -1,
                    rows.block(0, 0, rows.rows, end), Part::all);
        });
  }

 private:
  using Memory = PanelBuffer<double>;
  static constexpr Index run = 5 * panel_granule;

  /// T comes with its diagonal alone, and VT as zeros.
  void pack_factors(Isa isa, DenseMatrix& T, const Strided<double>& VT) {
    DenseMatrix overlaps = DenseMatrix::Zero(T.rows(), T.cols());
    add_product({isa, 1}, V_.transposed(), V_.transposed(), 1, strided(overlaps));
    for (Index j = 1; j < T.cols(); ++j) {
      for (Index k = 0; k < j; ++k)
        add_multiple(isa, -T(j, j) * overlaps(k, j), &T(0, k), &T(0, j), k + 1);
    }
    packed_V_ = packed(isa, V_, rows_memory_);
    add_block(isa, packed_V_, packed(isa, strided(T).transposed(), columns_memory_), 1, VT,
              Part::all);
    packed_VT_ = packed(isa, VT.transposed(), columns_memory_);
  }

  /// W += A times the rows of V T from `first`.
  void add_sums(Isa isa, const Strided<double>& A, Index first, const Strided<double>& W,
                Memory& memory) const {
    for (Index k = 0; k < A.cols; k += run) {
      const Index count = std::min(run, A.cols - k);
      add_block(isa, packed(isa, A.block(0, k, A.rows, count), memory),
                packed_VT_.middle_depth(first + k, count), 1, W, Part::all);
    }
  }

  Buffer<double> vectors_;
  Memory rows_memory_;
  Memory columns_memory_;
  Memory left_memory_;
  Memory right_memory_;
  Strided<double> V_;
  Panel<double> packed_V_;   ///< Its rows.
  Panel<double> packed_VT_;  ///< The columns of V T.
};

}  // namespace plumbline::detail
