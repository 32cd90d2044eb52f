#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "plumbline/data/gram.hpp"
#include "plumbline/data/packed_rows.hpp"
#include "plumbline/linalg/dense/centre.hpp"
#include "plumbline/linalg/dense/columns.hpp"
#include "plumbline/linalg/sparse/residual.hpp"
#include "plumbline/normal/passes.hpp"

namespace plumbline::detail {

/// The passes over stored rows. Neither keeps anything of the size of the data.
class StoredPasses final : public Passes {
 public:
  StoredPasses(const Executor& executor, const Observations& rows)
      : executor_(executor), rows_(&rows) {}

  DenseMatrix preconditioned_sums(const Frame& frame, const Factor& factor,
                                  const DenseMatrix& R) const override {
    const Isa isa = executor_.isa;
    const Index n = R.rows();
    PanelBuffer<double> memory;
    const Panel<double> divisor = packed(isa, strided(R), memory);
    PerWorker<PackedRows> scratch(worker_count(executor_.threads));

    const auto fill = [&](Index first, const Panel<double>& panel, int worker) {
      const Affine weights = Affine{rows_->root_weights()}.from(first);
      for (Index done = 0; done < panel.depth; done += panel_granule) {
        const Index count = std::min(panel_granule, panel.depth - done);
        const Panel<double>& shifted =
            scratch[worker].load(isa, *rows_, frame.map(), first + done, count);
        const Panel<double> Q =
            centre_steps(isa, shifted, factor.order.data(), n, factor.columns.offset.data());
        solve_packed(isa, divisor, Q);
        for (Index i = 0; i < count; i += Q.lanes) {
          const Strided<double> strip{Q.at(i, 0), n, std::min(Q.lanes, count - i), Q.lanes, 1};
          pack(isa, strip, {{}, weights.from(done + i)}, panel.middle_depth(done + i, strip.cols));
        }
      }
      pack(isa, column_of_ones(panel.depth).transposed(), {{}, weights}, panel, n);
    };
    DenseMatrix products = lower_zeros(executor_, n + 1);
    add_gram<double>(executor_, {rows_->size(), n + 1, n + 1, fill}, strided(products));
    rows_->reduction().sum(products.data(), products.size());
    return products;
  }

  void find_gradients(const Frame& frame, const std::vector<Estimate*>& estimates) const override {
    find_gradients(frame, estimates, nullptr);
  }

  /// Also writes the local residuals, in the frame's scale, to a column of `residuals` each. Rows
  /// of weight zero get zeros.
  void find_gradients(const Frame& frame, const std::vector<Estimate*>& estimates,
                      DenseMatrix* residuals) const {
    // Until the end, one more entry of the gradient gathers the sum of squares.
    const Index entries = rows_->features() + 2;
    for (Estimate* estimate : estimates)
      estimate->gradient.assign(static_cast<std::size_t>(entries), {});
    add_rows(frame, estimates, residuals);
    for (Estimate* estimate : estimates) {
      rows_->reduction().sum(estimate->gradient.data(), entries);
      estimate->residual_norm = std::sqrt(std::max(0.0, estimate->gradient.back().high));
      estimate->gradient.pop_back();
    }
  }

 private:
  struct Scratch {
    PackedRows rows;
    std::optional<SparseResidual> sparse;
    Buffer<double> columns;
    Buffer<double> memory;
    LaneSums sums;
  };

  void add_rows(const Frame& frame, const std::vector<Estimate*>& estimates,
                DenseMatrix* residuals) const {
    const Index entries = rows_->features() + 2;
    const Index count = entries * static_cast<Index>(estimates.size());
    const MatrixView& X = rows_->X();
    const double stored = to_double(X.entries() + 2 * X.rows());
    const Slabs slabs = X.is_sparse() ? slabs_by_cost(X.rows(), stored, 8 * to_double(entries))
                                      : Slabs(X.rows(), std::max<Index>(512, 20000 / entries));
    const double work = 16 * stored * static_cast<double>(estimates.size());
    const int workers = worker_count(threads_for(work, executor_.threads), slabs.count());
    PerWorker<Scratch> scratch(workers);

    const auto sum_slab = [&](Index slab, int worker) {
      Scratch& own = scratch[worker];
      own.sums =
          LaneSums::zeros(X.is_sparse() ? 1 : lanes_of<double>(executor_.isa), count, own.memory);
      if (X.is_sparse()) {
        return add_sparse_run(frame, estimates, slabs.begin(slab), slabs.end(slab), own, residuals);
      }
      for (Index first = slabs.begin(slab); first < slabs.end(slab);) {
        const Index run = PackedRows::next_run(executor_.isa, *rows_, slabs.end(slab) - first);
        add_run(frame, estimates, first, run, own, residuals);
        first += run;
      }
    };
    parallel_reduce(slabs.count(), workers, sum_slab, [&](Index /*slab*/, int worker) {
      Index entry = 0;
      for (Estimate* estimate : estimates) {
        for (DoubleDouble& sum : estimate->gradient)
          sum = sum + scratch[worker].sums.total(entry++);
      }
    });
  }

  /// A run of X, and its weights.
  std::pair<Strips, const double*> strips(Index first, Index count, Scratch& own) const {
    const Isa isa = executor_.isa;
    const DenseView X = rows_->X().dense().middle_rows(first, count);
    const Index n = X.cols();
    if (n > few_columns || (X.columns_in_place() != nullptr && !rows_->is_weighted())) {
      return own.rows.strips(isa, *rows_, first, count);
    }
    const Columns copy(isa, own.columns.reserve((n + 1) * residual_rows), count);
    const Strips strips{copy.data, copy.height, n, lanes_of<double>(isa), copy.height};
    if (!rows_->is_weighted()) {
      copy_columns(isa, X, {}, nullptr, copy, 0);
      return {strips, padded_ones(count)};
    }
    copy.set(n, count, [&](Index i) { return rows_->weight(first + i) > 0 ? 1.0 : 0; });
    copy_columns(isa, X, {}, copy[n], copy, 0);
    return {strips, copy.set(n, count, [&](Index i) { return rows_->weight(first + i); })};
  }

  void add_run(const Frame& frame, const std::vector<Estimate*>& estimates, Index first,
               Index count, Scratch& own, DenseMatrix* residuals) const {
    const Index n = rows_->features();
    const auto [X, weights] = strips(first, count, own);
    Index k = 0;
    for (const Estimate* estimate : estimates) {
      const Index output = estimate->output;
      const DenseView Y =
          output != no_output ? rows_->Y().block(first, output, count, 1) : DenseView();
      Array<double, residual_rows> r;
      const double* y = count == X.rows && !rows_->is_weighted() ? Y.columns_in_place() : nullptr;
      if (y == nullptr) {
        for (Index i = 0; i < X.rows; ++i) r[i] = i < Y.rows() && weights[i] > 0 ? Y(i, 0) : 0;
        y = r;
      }
      add_normal_residual(executor_.isa, X,
                          {frame.scale.data(), estimate->b.data(), estimate->summing,
                           estimate->lengths, weights, y, frame.scale[n + 1 + output], r},
                          own.sums.from(k * (n + 2)));
      for (Index i = 0; i < count && residuals != nullptr; ++i) {
        (*residuals)(first + i, k) = weights[i] == 0 ? 0 : r[i];
      }
      ++k;
    }
  }

  void add_sparse_run(const Frame& frame, const std::vector<Estimate*>& estimates, Index first,
                      Index end, Scratch& own, DenseMatrix* residuals) const {
    const Index n = rows_->features();
    const DenseView Y = rows_->Y();
    SparseResidual& run = own.sparse ? *own.sparse : own.sparse.emplace(rows_->X());
    for (Index count = 0; first < end; first += count) {
      count = run.load(first, end, rows_->weights());
      Index k = 0;
      for (const Estimate* estimate : estimates) {
        const Index output = estimate->output;
        for (Index i = 0; i < count; ++i)
          run.y[i] = output == no_output ? 0 : Y(first + i, output) * frame.scale[n + 1 + output];
        run.add(executor_.isa, frame.scale.data(), estimate->b.data(),
                own.sums.from(k * (n + 2)).data);
        if (residuals != nullptr) std::copy_n(run.y.data(), count, &(*residuals)(first, k));
        ++k;
      }
    }
  }

  Executor executor_;
  const Observations* rows_;
};

}  // namespace plumbline::detail
