#pragma once

#include <Eigen/Core>
#include <cmath>

#include "plumbline/linear/problem/columns.hpp"

namespace plumbline::detail::linear {

/// The lower triangle of the multinomial loss's Hessian, sum_i (z_i z_i') (x) C_i, with products in
/// T. Between two classes it is minus the Gram matrix of the rows z_i (x) c_i / sqrt(sum c_i). Each
/// row of C_i sums to 0, which gives the rest without cancelling.
template <class T>
DenseMatrix multinomial_hessian(const Executor& executor, const Columns& columns,
                                const Eigen::VectorXd& c) {
  const Index m = columns.problem().rows();
  const Index K = columns.problem().outputs();
  const Index order = columns.coefficients();
  struct Scratch {
    RowReader reader;
    List<double> roots{};
    List<double> products{};
  };
  List<Scratch> scratch(worker_count(executor.threads), {RowReader(columns.view())});
  const auto fill = [&](Index first, const Panel<T>& panel, int worker) {
    auto& [reader, roots, products] = scratch[worker];
    const Index depth = panel.depth;
    roots.resize(K * depth);
    for (Index i = 0; i < depth; ++i) {
      double total = 1e-300;
      for (Index k = 0; k < K; ++k) total += c[k * m + first + i];
      const double negligible = sizeof(T) < sizeof(double) ? 1e-12 * total : 0;  // Or subnormal.
      const double inverse = 1 / std::sqrt(total);
      for (Index k = 0; k < K; ++k) {
        const double own = c[k * m + first + i];
        roots[i * K + k] = own > negligible ? own * inverse : 0;
      }
    }
    // A few rows at a time, so that their products stay in the cache until they are packed.
    const DenseView X = reader.block(first, depth);
    products.resize(16 * order);
    for (Index top = 0; top < depth; top += 16) {
      const Index count = std::min<Index>(16, depth - top);
      for (Index i = 0; i < count; ++i) {
        for (Index p = 0; p <= X.cols(); ++p) {
          Eigen::VectorXd::Map(&products[i * order + p * K], K) =
              (p < X.cols() ? X(top + i, p) : 1) * Eigen::VectorXd::Map(&roots[(top + i) * K], K);
        }
      }
      pack(executor.isa, Strided<const double>{products.data(), order, count, 1, order}, {},
           panel.middle_depth(top, count));
    }
  };
  DenseMatrix H = lower_zeros(executor, order);
  add_gram<T>(executor, {m, order, order, fill}, strided(H));
  mirror_lower(executor, H);
  for (Index a = 0; a < order; ++a) {
    for (Index top = 0; top < order; top += K) {
      double& within = H(top + a % K, a) = 0;
      double sum = 0;
      for (Index r = top; r < top + K; ++r) sum -= H(r, a) = -H(r, a);
      within = sum;
    }
  }
  return H;
}

/// Adding one number to a column's coefficient for every class changes no probability. Where the
/// penalty has no kinks, the optimum may be taken to have those sum to 0.
inline void centre_classes(const Problem& problem, const Strength& strength, Eigen::VectorXd& b) {
  const Index K = problem.outputs();
  for (Index j = 0; K > 1 && j <= problem.features(); ++j) {
    if (problem.penalty(j, strength).has_kinks()) continue;
    b.segment(j * K, K).array() -= b.segment(j * K, K).sum() / to_double(K);
  }
}

}  // namespace plumbline::detail::linear
