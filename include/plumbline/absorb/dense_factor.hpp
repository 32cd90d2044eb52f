#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "plumbline/absorb/reduced_system.hpp"
#include "plumbline/analysis/matrix_tools.hpp"
#include "plumbline/linalg/factor/cholesky.hpp"

// The reduced system as a matrix, where its unknowns are few: its factor, its rank, and leverages.

namespace plumbline::detail::absorb {

/// At most how many products of two levels in one block S is made of.
inline double count_pairs(const ReducedSystem& system) {
  const Layout& layout = system.layout;
  double pairs = 0;
  for (const Index g : system.movers) {
    Index levels = 0;
    for (Index k = 1; k <= layout.solved; ++k)
      levels += std::min(layout.starts[g + 1] - layout.starts[g], layout.factors[k].levels());
    pairs += to_double(levels) * to_double(levels) / 2;
  }
  return pairs;
}

/// The lower triangle of S: E'WE, less the outer product of each block's sums.
inline DenseMatrix form_matrix(const Executor& executor, const ReducedSystem& system) {
  const Layout& layout = system.layout;
  const Index terms = system.terms.size();
  const auto for_each_entry = [&](Index g, const auto& f) {
    const double scale = 1 / std::sqrt(system.block_weights[g]);
    for (Index k = 0; k < terms; ++k)
      system.for_each_entry(g, k, [&](Index level, double weight) { f(level, scale * weight); });
  };
  DenseMatrix S = analysis::sum_of_pairs(executor, {&system.movers}, layout.unknowns,
                                         count_pairs(system), for_each_entry);
  S *= -1;
  for (Index k = 0; k < terms; ++k) {
    const Term term = system.terms[k];
    // A Laplacian's rows add up to 0, which gives its diagonal without cancellation.
    const Index levels = layout.factors[k + 1].levels();
    for (Index l = term.first; l < term.first + levels; ++l) {
      S(l, l) = 0;
      S(l, l) = -std::accumulate(&S(term.first, l), &S(term.first, l) + levels, 0.0);
    }
    for (Index j = 0; j < k; ++j) {
      for (const Index g : system.movers) {
        if (!system.varies(g, k) || !system.varies(g, j)) continue;
        for (Index r = layout.starts[g]; r < layout.starts[g + 1]; ++r)
          S(term(r), system.terms[j](r)) += system.weights[r];
      }
    }
  }
  return S;
}

/// S = C C' on the independent unknowns, with C = diag(scales)^-1 L. The others are held at 0.
class DenseFactor {
 public:
  /// The dependencies between two factors are known from their graph, whose heaviest level in each
  /// component is held. Only those among three or more are left for the pivots to show.
  DenseFactor(const Executor& executor, const ReducedSystem& system)
      : isa_(executor.isa), L_(form_matrix(executor, system)) {
    const Layout& layout = system.layout;
    scales_ =
        tabulate(L_.rows(), [&](Index l) { return L_(l, l) > 0 ? 1 / std::sqrt(L_(l, l)) : 0; });
    for (Index k = 1; k <= layout.solved; ++k) {
      const Coding& factor = layout.factors[k];
      double* const scales = &scales_[system.terms[k - 1].first];
      const bool is_connected = layout.groups_of(layout.factors[0], factor) == 1;
      Components components = is_connected ? Components(1) : Components(layout.factors[0], factor);
      Indices heaviest(factor.levels(), -1);
      for (Index l = 0; l < factor.levels(); ++l) {
        Index& held = heaviest[components.find(is_connected ? 0 : l)];
        if (held < 0 || scales[l] < scales[held]) held = l;
      }
      for (const Index held : heaviest) {
        if (held >= 0) scales[held] = 0;
      }
    }
    scale(L_);
    cholesky(executor, strided(L_), layout.solved > 1 ? 1e-10 : 4 * epsilon);
  }

  Index rank() const { return (L_.diagonal().array() < huge_pivot).count(); }

  /// x <- C^-1 x.
  void forward(Eigen::VectorXd& x) const {
    x.array() *= scales_.array();
    apply_lower(isa_, Apply::inverse, strided(L_), x.data());
  }

  /// x <- C'^-1 x.
  void backward(Eigen::VectorXd& x) const {
    apply_lower(isa_, Apply::transposed_inverse, strided(L_), x.data());
    x.array() *= scales_.array();
  }

  /// A generalised inverse of S.
  DenseMatrix inverse(const Executor& executor) const {
    const DenseMatrix T = analysis::transposed_inverse(executor, strided(L_));
    DenseMatrix product =
        analysis::symmetric_product(executor, strided(T), strided(T).transposed());
    scale(product);
    return product;
  }

 private:
  void scale(DenseMatrix& A) const {
    for (Index j = 0; j < A.cols(); ++j) {
      for (Index i = 0; i < A.rows(); ++i) A(i, j) *= scales_[i] * scales_[j];
    }
  }

  Isa isa_;
  DenseMatrix L_;
  Eigen::VectorXd scales_;
};

/// The diagonal of the projection onto the effects, w (1 / W + (e - m)' S^- (e - m)), for a row e
/// of E in a block of weight W and mean m. It has an entry for each of so many `rows` of X.
inline Eigen::VectorXd find_leverages(const Executor& executor, const ReducedSystem& system,
                                      const DenseMatrix& inverse, Index rows) {
  const Layout& layout = system.layout;
  const Index terms = system.terms.size();
  Eigen::VectorXd leverages = Eigen::VectorXd::Zero(rows);
  for (Index r = 0; r < layout.size(); ++r)
    leverages[layout.rows[r]] =
        system.weights[r] / system.block_weights[layout.factors[0].codes[r]];

  const Slabs slabs(system.movers.size(), 64);
  const int threads = threads_for(count_pairs(system), executor.threads);
  parallel_for(slabs.count(), threads, [&](Index slab, int /*worker*/) {
    Star mean(layout.unknowns);
    Eigen::VectorXd pull(layout.unknowns);  // S^- m, at the block's levels.
    for (Index at = slabs.begin(slab); at < slabs.end(slab) && !executor.is_interrupted(); ++at) {
      const Index g = system.movers[at];
      mean.clear();
      for (Index k = 0; k < terms; ++k)
        system.for_each_entry(g, k,
                              [&](Index l, double w) { mean.add(l, w / system.block_weights[g]); });
      double common = 0;
      for (const Edge& a : mean.edges) {
        double sum = 0;
        for (const Edge& b : mean.edges) sum += inverse(b.to, a.to) * b.weight;
        pull[a.to] = sum;
        common += a.weight * sum;
      }
      for (Index r = layout.starts[g]; r < layout.starts[g + 1]; ++r) {
        double form = common;
        for (Index k = 0; k < terms; ++k) {
          if (!system.varies(g, k)) continue;
          form -= 2 * pull[system.terms[k](r)];
          for (Index j = 0; j < terms; ++j)
            form += system.varies(g, j) ? inverse(system.terms[j](r), system.terms[k](r)) : 0;
        }
        leverages[layout.rows[r]] += system.weights[r] * form;
      }
    }
  });
  return leverages;
}

}  // namespace plumbline::detail::absorb
