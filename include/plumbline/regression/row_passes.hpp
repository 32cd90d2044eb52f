#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "plumbline/compute/gram.hpp"
#include "plumbline/compute/residual.hpp"
#include "plumbline/regression/passes.hpp"
#include "plumbline/regression/rows.hpp"

namespace plumbline::detail {

/// The passes over stored rows. Neither keeps anything of the size of the data.
class RowPasses final : public Passes {
 public:
  RowPasses(const Engine& engine, const Rows& rows) : engine_(engine), rows_(&rows) {}

  Eigen::MatrixXd preconditioned_sums(const Frame& frame, const Factor& factor,
                                      const Eigen::MatrixXd& R) const override {
    const Isa isa = engine_.isa;
    const Index n = R.rows();
    PanelBuffer<double> memory;
    const Panel<double> divisor = packed(isa, strided(R), memory);
    std::vector<Scratch> scratch(static_cast<std::size_t>(worker_count(engine_.threads)));

    const auto fill = [&](Index first, const Panel<double>& panel, int worker) {
      Scratch& own = scratch[static_cast<std::size_t>(worker)];
      const Affine weights = Affine{rows_->root_weights()}.from(first);
      for (Index done = 0; done < panel.depth; done += solved_rows) {
        const Index count = std::min(solved_rows, panel.depth - done);
        const Panel<double> Q = centred(frame, factor, n, first + done, count, own);
        solve_packed(isa, divisor, Q);
        for (Index i = 0; i < count; i += Q.lanes) {
          const Strided<double> strip{Q.at(i, 0), n, std::min(Q.lanes, count - i), Q.lanes, 1};
          pack(isa, strip, {{}, weights.from(done + i)}, panel.middle_depth(done + i, strip.cols));
        }
      }
      pack(isa, Rows::ones(panel.depth).transposed(), {{}, weights}, panel, n);
    };
    Eigen::MatrixXd products = lower_zeros(engine_, n + 1);
    add_gram<double>(engine_, {rows_->size(), n + 1, n + 1, fill}, strided(products));
    rows_->reduction().sum(products.data(), products.size());
    return products;
  }

  void find_gradients(const Frame& frame, const std::vector<Estimate*>& estimates) const override {
    find_gradients(frame, estimates, nullptr);
  }

  /// Also writes the local residuals, in the frame's scale, to a column of `residuals` each. Rows
  /// of weight zero get zeros. An estimate whose `output` is negative has y = 0.
  void find_gradients(const Frame& frame, const std::vector<Estimate*>& estimates,
                      Eigen::MatrixXd* residuals) const {
    const Index p = rows_->features() + 1;
    const Index lanes = lanes_of<double>(engine_.isa);
    const Index stride = LaneSums::doubles(p + 1, lanes);
    const auto count = static_cast<Index>(estimates.size());
    for (Estimate* estimate : estimates)
      estimate->gradient.assign(static_cast<std::size_t>(p + 1), {});

    const Slabs slabs(rows_->size(), 512);
    const double work = 16 * to_double(rows_->size() * p * count);
    const int workers = worker_count(threads_for(work, engine_.threads), slabs.count());
    std::vector<Scratch> scratch(static_cast<std::size_t>(workers));
    // As many rows as stay in the second-level cache between the two sweeps.
    const Index height = std::clamp<Index>(round_up(40000 / p, 16), 64, residual_rows);

    const auto sum_slab = [&](Index slab, int worker) {
      Scratch& own = scratch[static_cast<std::size_t>(worker)];
      std::fill_n(own.sums.reserve(count * stride), count * stride, 0.0);
      for (Index first = slabs.begin(slab); first < slabs.end(slab); first += height) {
        add_block(frame, estimates, first, std::min(height, slabs.end(slab) - first), own,
                  residuals);
      }
    };
    parallel_reduce(slabs.count(), workers, sum_slab, [&](Index /*slab*/, int worker) {
      LaneSums sums{scratch[static_cast<std::size_t>(worker)].sums.reserve(0), lanes};
      for (Estimate* estimate : estimates) {
        DoubleDouble* const gradient = estimate->gradient.data();
        for (Index j = 0; j <= p; ++j) gradient[j] = gradient[j] + sums.total(j);
        sums.data += stride;
      }
    });

    for (Estimate* estimate : estimates) {
      rows_->reduction().sum(estimate->gradient.data(), p + 1);
      estimate->residual_norm = std::sqrt(std::max(0.0, estimate->gradient.back().high));
      estimate->gradient.pop_back();
    }
  }

 private:
  struct Scratch {
    Buffer<double> dense;
    PanelBuffer<double> panel;
    Buffer<double> sums;
  };

  static constexpr Index solved_rows = panel_granule;

  /// Rows of [X, 1] as the items of a panel, with `spare` steps left free after them.
  Panel<double> pack_rows(const Affine& map, Index first, Index count, Index spare,
                          Scratch& own) const {
    const Index n = rows_->features();
    const Panel<double> panel = own.panel.shape(engine_.isa, count, n + 1 + spare);
    pack(engine_.isa, rows_->block(first, count, own.dense), {{}, map}, panel);
    for (Index i = 0; i < count; i += panel.lanes) std::fill_n(panel.at(i, n), panel.lanes, 1.0);
    return panel;
  }

  /// The same for the first n columns in the factor's order, which ascend, centred.
  Panel<double> centred(const Frame& frame, const Factor& factor, Index n, Index first, Index count,
                        Scratch& own) const {
    const Panel<double> panel = pack_rows(frame.map(), first, count, 0, own);
    const Index* const order = factor.order.data();
    const double* const offset = factor.columns.offset.data();
    dispatch(engine_.isa, [=](auto set) PLUMBLINE_INLINED {
      using V = Vec<double, decltype(set)>;
      for (Index i = 0; i < count; i += V::lanes) {
        double* const strip = panel.at(set, i, 0);
        for (Index k = 0; k < n; ++k) {
          (V::load(strip + order[k] * V::lanes) - V::all(offset[order[k]]))
              .store(strip + k * V::lanes);
        }
      }
    });
    return panel.middle_depth(0, n);
  }

  void add_block(const Frame& frame, const std::vector<Estimate*>& estimates, Index first,
                 Index count, Scratch& own, Eigen::MatrixXd* residuals) const {
    const Index p = rows_->features() + 1;
    const Panel<double> panel =
        pack_rows({frame.scale.data()}, first, count, static_cast<Index>(estimates.size()), own);
    Index step = p;
    for (const Estimate* estimate : estimates) {
      const Index output = estimate->output;
      const double scale = output < 0 ? 0 : frame.scale[p + output];
      const DenseView y =
          output < 0 ? Rows::ones(count) : rows_->Y().block(first, output, count, 1);
      pack(engine_.isa, y, {{}, {&scale}}, panel.middle_depth(step++, 1));
    }

    // Rows of weight zero may hold anything, and so may the lanes past the last row.
    std::array<double, residual_rows> weights;
    for (Index i = 0; i < round_up(count, panel.lanes); ++i) {
      const double weight = i < count ? rows_->weight(first + i) : 0;
      weights[static_cast<std::size_t>(i)] = weight;
      if (weight > 0) continue;
      double* const row = panel.at(i, 0);
      for (Index k = 0; k < panel.depth; ++k) row[k * panel.lanes] = 0;
    }

    LaneSums sums{own.sums.reserve(0), panel.lanes};
    std::array<double, residual_rows> found;
    step = p;
    for (const Estimate* estimate : estimates) {
      add_normal_residual(engine_.isa, panel, p, step, weights.data(), estimate->b.data(), sums,
                          found.data());
      if (residuals != nullptr) std::copy_n(found.data(), count, &(*residuals)(first, step - p));
      sums.data += LaneSums::doubles(p + 1, panel.lanes);
      ++step;
    }
  }

  Engine engine_;
  const Rows* rows_;
};

}  // namespace plumbline::detail
