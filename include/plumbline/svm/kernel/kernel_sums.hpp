#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "plumbline/data/order.hpp"
#include "plumbline/linalg/norms.hpp"
#include "plumbline/svm/kernel/distinct_points.hpp"
#include "plumbline/svm/kernel/product_table.hpp"

// Passes over the kernel matrix that never store it. Each row belongs to one task, so the results
// do not depend on the number of threads.

namespace plumbline::detail::svm {

/// w = sum_k weights[k] points[k]
inline Eigen::VectorXd combine(Index features, const List<Point>& points,
                               const Eigen::VectorXd& weights) {
  Eigen::VectorXd w = Eigen::VectorXd::Zero(features);
  for (Index k = 0; k < points.size(); ++k) {
    if (weights[k] != 0) add_scaled(weights[k], points[k], w.data());
  }
  return w;
}

/// x . w for each of `rows`.
inline Eigen::VectorXd linear_sums(const Selection& rows, const Eigen::VectorXd& w, int threads) {
  Eigen::VectorXd sums(rows.size());
  for_each_run(rows, 4 * to_double(rows.size() == 0 ? 0 : rows[0].size + 1), threads, {},
               [&](Index first, const Point* points, Index count) {
                 for (Index i = 0; i < count; ++i) sums[first + i] = dot(points[i], w.data());
               });
  return sums;
}

/// Work that needs only the first sums of a pass. The thread that completes those does it, while
/// the others go on with the rest. After an interruption it may be left out.
struct Sequel {
  Index rows;
  FunctionRef<void()> work;
};

/// A kernel, and how to compute its values. What an interrupted pass gives is of no use.
struct KernelPass {
  const Kernel& kernel;
  Index features;
  int threads = 1;
  Control run{};
  Precision precision = Precision::exact;
  ProductTable* table = nullptr;  ///< If there is one, it knows every point.
  bool certifies = false;         ///< It reads the table's entries for certificates.

  /// sum_j weights[j] K(x, columns[j]) for each x of `rows`.
  Eigen::VectorXd sums(const List<Point>& columns, const Eigen::VectorXd& weights,
                       const List<Point>& rows) const {
    if (is_linear(kernel)) return linear_sums(rows, combine(features, columns, weights), threads);
    Eigen::VectorXd result = Eigen::VectorXd::Zero(rows.size());
    add_sums(columns, weights, rows, result);
    return result;
  }

  /// Adds those sums to `totals`, which has an entry for each point that `rows` selects from.
  void add_sums(const List<Point>& columns, const Eigen::VectorXd& weights, const Selection& rows,
                Eigen::VectorXd& totals, const Sequel* sequel = nullptr) const {
    if (is_linear(kernel)) {
      const Eigen::VectorXd all = linear_sums(rows, combine(features, columns, weights), threads);
      for (Index i = 0; i < rows.size(); ++i) totals[rows.place(i)] += all[i];
    }
    // In units of the largest, any weights fit in `float`.
    const double unit = precision == Precision::rough ? largest_magnitude(weights) : 1;
    List<Point> used;
    List<double> factors;
    for (Index j = 0; j < columns.size() && !is_linear(kernel); ++j) {
      if (weights[j] == 0) continue;
      used.push_back(columns[j]);
      factors.push_back(weights[j] / unit);
    }
    factors.resize(round_up(used.size(), packing_granule));
    const double cost = kernel_cost(kernel, used);
    const Index urgent = sequel != nullptr ? sequel->rows : 0;
    std::atomic<Index> awaited = urgent;
    for (Index j = 0; j < used.size() && !run.interrupted(); j += batch) {
      const PackedPoints packed = pack(slice(used, j, batch), rows);
      const auto add = [&](Index first, const Point* points, Index count) {
        Array<double, most_tile_rows> part = {};
        packed.add_sums(points, count, &factors[j], part);
        for (Index i = 0; i < count; ++i) totals[rows.place(first + i)] += unit * part[i];
        if (first >= urgent || j + batch < used.size()) return;
        if ((awaited -= std::min(count, urgent - first)) == 0) sequel->work();
      };
      for_each_run(rows, to_double(packed.size()) * cost, threads, run, add);
    }
    if (used.empty() && sequel != nullptr) sequel->work();
  }

  /// K weights, in double, for the kernel matrix of these points. Repeated points are computed
  /// once, and so is each value between two points with weight, unless the kernel is the caller's:
  /// that may be a little less than symmetric.
  Eigen::VectorXd product(const List<Point>& points, const Eigen::VectorXd& weights) const {
    const DistinctPoints distinct(points);
    const Index count = distinct.points.size();
    Eigen::VectorXd joined = Eigen::VectorXd::Zero(count);
    for (Index i = 0; i < points.size(); ++i) joined[distinct.place[i]] += weights[i];
    if (kernel.type() == KernelType::custom || is_linear(kernel)) {
      return picked(sums(distinct.points, joined, distinct.points), distinct.place);
    }
    Indices order;
    for (Index i = 0; i < count; ++i) {
      if (joined[i] != 0) order.push_back(i);
    }
    const Index weighted = order.size();
    for (Index i = 0; i < count; ++i) {
      if (joined[i] == 0) order.push_back(i);
    }
    const List<Point> sorted = pick(distinct.points, order);
    Eigen::VectorXd factors = Eigen::VectorXd::Zero(round_up(count, packing_granule));
    for (Index k = 0; k < weighted; ++k) factors[k] = joined[order[k]];
    Eigen::VectorXd result = Eigen::VectorXd::Zero(count);
    for (Index first = 0; first < weighted && !run.interrupted(); first += batch) {
      add_lower_columns(sorted, factors, weighted, first, result);
    }
    for (Index k = 0; k < count; ++k) joined[order[k]] = result[k];
    return picked(joined, distinct.place);
  }

  /// Tiles that cover K(rows, columns), from several threads at once.
  void for_each_tile(const List<Point>& columns, const List<Point>& rows,
                     TileFunction consume) const {
    if (rows.empty() || columns.empty()) return;
    for (Index j = 0; j < columns.size(); j += batch) {
      const PackedPoints packed = pack(slice(columns, j, batch), rows);
      const double operations = to_double(packed.size()) * kernel_cost(kernel, rows);
      for_each_run(rows, operations, threads, run,
                   [&](Index first, const Point* points, Index count) {
                     packed.for_each_tile(points, count, 0, packed.size(),
                                          [&](Index i, Index k, const Strided<double>& tile) {
                                            consume(first + i, j + k, tile);
                                          });
                   });
    }
  }

  /// `columns`, ready for any of `rows`.
  PackedPoints pack(List<Point> columns, const Selection& rows) const {
    if (table == nullptr) {
      return {kernel, features, std::move(columns), precision, default_isa(), threads};
    }
    using Reader = ProductTable::Reader;
    const Reader solver =
        precision == Precision::rough ? Reader::rough_solver : Reader::exact_solver;
    auto products =
        table->products(columns, rows, certifies ? Reader::certificate : solver, threads, run);
    return {kernel, std::move(columns), std::move(products)};
  }

 private:
  /// Packing so many columns at a time bounds their memory, and keeps it in the cache.
  static constexpr Index batch = 2 * block_granule;

  static List<Point> slice(const List<Point>& points, Index first, Index most) {
    List<Point> part(std::min(most, points.size() - first));
    std::copy_n(&points[first], part.size(), part.begin());
    return part;
  }

  /// Adds a batch of columns of the lower triangle, from `first` on, and its mirror image. The
  /// first `weighted` points have weight. Blocks on the diagonal are computed whole.
  void add_lower_columns(const List<Point>& points, const Eigen::VectorXd& weights, Index weighted,
                         Index first, Eigen::VectorXd& result) const {
    constexpr Index height = packing_granule;
    const PackedPoints packed =
        pack(slice(points, first, std::min(batch, weighted - first)), points);
    const Index stride = round_up(packed.size(), height);
    const Index mirrors = ceil_div(weighted - first, height);
    Buffer<double> memory;
    double* const mirrored = memory.reserve(mirrors * stride);
    const Index rows = points.size() - first;
    const double operations = to_double(rows * packed.size()) * to_double(points[0].size + 16);
    parallel_for(
        ceil_div(rows, height), threads_for(operations, threads), [&](Index task, int /*worker*/) {
          const Index i = first + task * height;
          Weighting weighting{&weights[first]};
          if (task < mirrors) {
            weighting = {&weights[first], &weights[i], mirrored + task * stride};
            std::fill_n(weighting.item_sums, stride, 0.0);
          }
          packed.add_sums(&points[i], std::min(height, points.size() - i),
                          std::min(packed.size(), (task + 1) * height), weighting, &result[i]);
        });
    for (Index task = 1; task < mirrors; ++task) {
      add_multiple(default_isa(), 1, mirrored + task * stride, &result[first],
                   std::min(packed.size(), task * height));
    }
  }
};

/// K(x, x)
inline double self_kernel(const Kernel& kernel, const Point& x) {
  const double inner = kernel.gamma().value_or(0) * x.norm + kernel.coef0();
  switch (kernel.type()) {
    case KernelType::rbf:
      return 1;
    case KernelType::polynomial:
      return std::pow(inner, kernel.degree());
    case KernelType::sigmoid:
      return std::tanh(inner);
    case KernelType::custom:
      return call_custom(kernel, x, x);
    default:
      return x.norm;
  }
}

}  // namespace plumbline::detail::svm
