#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "plumbline/linalg/factor/block_reflector.hpp"

// A = U B V' with an upper bidiagonal B, in two stages. The first takes A to a band on the register
// tile, and holds nearly all of the arithmetic. The second chases the band down within the cache.
// A bidiagonal of order n is kept as a chain of 2n - 1 numbers: d_0, e_0, d_1, ..., d_(n-1).

namespace plumbline::detail {

/// Up to this order, a square matrix stays in the caches of one core or its neighbours.
inline constexpr Index cached_order = 768;

/// Leaves the main diagonal and `width` above it, by QR and LQ factors of alternate panels. Other
/// entries are then undefined.
inline void reduce_to_band(const Executor& executor, const Strided<double>& A, Index width,
                           DenseMatrix* U) {
  BlockReflector left;
  BlockReflector right;
  ReflectorScratch of_A;
  ReflectorScratch of_U;
  // Blocks of rows and of columns take turns, so a team that shares A passes all of it from cache
  // to cache at each step. Two threads do better to keep a matrix each, while those fit.
  const bool apart = U != nullptr && A.rows <= cached_order && worker_count(executor.threads) <= 3;
  for (Index k = 0; k < A.cols && !executor.is_interrupted(); k += width) {
    const Index size = std::min(width, A.cols - k);
    const Index height = A.rows - k;
    const Index rest = A.cols - k - size;
    left.factor(executor.isa, A.block(k, k, height, size), of_A);
    const int threads = apart ? threads_for(32 * to_double(A.rows * height), executor.threads) : 1;
    parallel_for(2, threads, [&](Index task, int /*worker*/) {
      if (task == 1 && U != nullptr)
        left.apply(executor, strided(*U).block(0, k, U->rows(), height), of_U);
      if (task == 1 || rest == 0) return;
      left.apply(executor, A.block(k, k + size, height, rest).transposed(), of_A);
      right.factor(executor.isa, A.block(k, k + size, size, rest).transposed(), of_A);
      right.apply(executor, A.block(k + size, k + size, height - size, rest), of_A);
    });
  }
}

/// The same for the lower triangle of a positive definite G, in half the arithmetic: a similarity
/// leaves a band, and that band's Cholesky factor replaces it.
inline void reduce_to_band_factor(const Executor& executor, const Strided<double>& G, Index width) {
  const Index n = G.rows;
  BlockReflector Q;
  ReflectorScratch scratch;
  for (Index k = width; k < n && !executor.is_interrupted(); k += width) {
    Q.factor(executor.isa, G.block(k, k - width, n - k, width), scratch);
    Q.apply_on_both_sides(executor, G.block(k, k, n - k, n - k), scratch);
  }
  for (Index j = 0; j < n && !executor.is_interrupted(); ++j) {
    const Index end = std::min(n, j + width + 1);
    const double pivot = std::sqrt(G(j, j));
    for (Index i = j; i < end; ++i) G(i, j) /= pivot;
    for (Index k = j + 1; k < end; ++k)
      add_multiple(executor.isa, -G(k, j), &G(k, j), &G(k, k), end - k);
  }
}

/// Sweep s clears row s of the band. That makes a bulge below the diagonal, and clearing its first
/// column makes one above, further down; the next sweeps meet what is left of both. Unless `log`
/// is null, its column s gets the sweep's left reflectors, each with tau for its leading 1.
inline Eigen::VectorXd chase_band(const Executor& executor, const Strided<const double>& A,
                                  Index width, double* log) {
  const Index n = A.cols;
  List<double> storage((3 * width + 1) * n);  // With the bulges, the band is three times as wide.
  const Strided<double> B{storage.data(), n, n, 1, 3 * width};
  for (Index j = 0; j < n; ++j) {
    for (Index i = std::max<Index>(0, j - width); i <= j; ++i) B(i, j) = A(i, j);
  }
  List<double> v(width);
  const auto clear = [&](const Strided<double>& line, const auto& apply) {
    for (Index k = 0; k < line.rows; ++k) v[k] = line(k, 0);
    const Reflector reflector = make_reflector(v.data(), line.rows, negligible_entry);
    apply(reflector.tau);
    for (Index k = 0; k < line.rows; ++k) line(k, 0) = k == 0 ? reflector.beta : 0;
    return reflector.tau;
  };
  for (Index s = 0; s + 1 < n && !executor.is_interrupted(); ++s) {
    for (Index row = s, j = s + 1; j < n; row = j, j += width) {
      const Index size = std::min(width, n - j);
      const Index top = std::max(row, s + 1);
      clear(B.block(row, j, 1, size).transposed(), [&](double tau) {
        reflect_rows(executor.isa, v.data(), tau, B.block(top, j, j + size - top, size));
      });
      const double left_tau = clear(B.block(j, j, size, 1), [&](double tau) {
        const Index count = std::min(2 * width, n - j);
        reflect_columns(executor.isa, v.data(), tau, B.block(j, j, size, count));
      });
      if (log == nullptr) continue;
      v[0] = left_tau;
      std::copy_n(v.data(), size, log + s * n + j);
    }
  }
  return tabulate(2 * n - 1, [&](Index k) { return B(k / 2, (k + 1) / 2); });
}

/// U <- U times the reflectors that `chase_band` logged, for a strip of rows at a time. A reflector
/// must wait only for those of earlier sweeps that are no higher up. So a group of sweeps goes
/// together from the bottom, through columns that stay in the first-level cache.
inline void replay_chase(const Executor& executor, const double* log, Index n, Index width,
                         DenseMatrix& U) {
  const Index height = 8 * lanes_of<double>(executor.isa);
  const int threads = threads_for(to_double(U.rows()) * to_double(n * n), executor.threads);
  parallel_for(ceil_div(U.rows(), height), threads, [&](Index task, int /*worker*/) {
    const Index first = task * height;
    const Index count = std::min(height, U.rows() - first);
    Buffer<double> memory;
    const Strided<double> strip{memory.reserve(height * n), height, n, 1, height};
    std::fill_n(strip.data, height * n, 0.0);
    for (Index j = 0; j < n; ++j) std::copy_n(&U(first, j), count, &strip(0, j));
    List<double> v(width, 1);
    for (Index top = 1; top < n && !executor.is_interrupted(); top += width) {
      for (Index start = top + (n - 1 - top) / width * width; start >= top; start -= width) {
        for (Index j = start; j < std::min(n, start + width); ++j) {
          const Index size = std::min(width, n - j);
          const double* const logged = log + (top - 1 + j - start) * n + j;
          std::copy_n(logged + 1, size - 1, v.data() + 1);
          reflect_rows(executor.isa, v.data(), logged[0], strip.block(0, j, height, size));
        }
      }
    }
    for (Index j = 0; j < n; ++j) std::copy_n(&strip(0, j), count, &U(first, j));
  });
}

/// A wider band makes the first stage quicker and the second slower.
inline Index band_width(Index order) { return order <= cached_order ? 16 : 32; }

/// A copy whose columns are an odd number of cache lines apart, so that a row spreads over all
/// sets.
inline Strided<double> working_copy(const Executor& executor, const Strided<const double>& A,
                                    Buffer<double>& memory) {
  const Index stride = round_up(A.rows, 16) + 8;
  const Strided<double> copy{memory.reserve(stride * A.cols), A.rows, A.cols, 1, stride};
  const int threads = threads_for(to_double(4 * A.rows * A.cols), executor.threads);
  parallel_for_runs(A.cols, column_slab, threads, [&](Index j) {
    for (Index i = 0; i < A.rows; ++i) copy(i, j) = A(i, j);
  });
  return copy;
}

/// The chain of an A that is not empty, is no wider than tall, and has entries of moderate size.
/// Unless `U` is null, it has a column for each row of A, and is multiplied by the square left
/// factor. If the run is interrupted, the results are left half done.
inline Eigen::VectorXd bidiagonalize(const Executor& executor, const Strided<const double>& A,
                                     DenseMatrix* U = nullptr) {
  const Index width = band_width(A.cols);
  Buffer<double> memory;
  const Strided<double> work = working_copy(executor, A, memory);
  reduce_to_band(executor, work, width, U);
  // The chase has its own copy of the band, so its log can overwrite this one.
  Eigen::VectorXd chain = chase_band(executor, work, width, U != nullptr ? work.data : nullptr);
  if (U != nullptr) replay_chase(executor, work.data, A.cols, width, *U);
  return chain;
}

/// A chain with the singular values of A, from G = A'A, whose condition is far below 1 / epsilon.
inline Eigen::VectorXd bidiagonalize_gram(const Executor& executor, const DenseMatrix& G) {
  const Index width = band_width(G.cols());
  Buffer<double> memory;
  const Strided<double> work = working_copy(executor, strided(G), memory);
  reduce_to_band_factor(executor, work, width);
  return chase_band(executor, work.transposed(), width, nullptr);
}

}  // namespace plumbline::detail
