#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "plumbline/linalg/vector.hpp"
#include "plumbline/svm/dual/interface.hpp"
#include "plumbline/svm/dual/problem.hpp"
#include "plumbline/svm/kernel/kernel_sums.hpp"
#include "plumbline/svm/smo/subproblem.hpp"

namespace plumbline::detail::svm {

/// The kernel matrix as a solver reads it. Whole columns are kept where a value costs more to
/// compute than to fetch from memory; for narrow data nothing is. Problems on the same points and
/// kernel may use one cache in turn.
class KernelCache {
 public:
  KernelCache(const DualProblem& problem, std::size_t bytes)
      : is_costly_(kernel_cost(problem.kernel, problem.points) >= 80),
        height_(problem.points.size()),
        spare_bytes_(static_cast<double>(bytes)),
        columns_(height_, nullptr) {
    if (is_linear(problem.kernel) || !is_costly_) return;
    const double each = to_double(column_bytes(height_, Precision::exact));
    budget_ = each * std::min(std::floor(0.75 * spare_bytes_ / each), to_double(height_));
    spare_bytes_ -= budget_;
    arena_ = Arena(budget_);
  }

  Precision precision() const { return precision_; }

  /// Exact columns that are stored already are worth more than rough ones to come.
  void prefer(Precision precision) {
    if (precision == precision_ || (precision == Precision::rough && !slots_.empty())) return;
    precision_ = precision;
    std::fill(columns_.begin(), columns_.end(), nullptr);
    slots_.clear();
    arena_ = Arena(budget_);
  }

  bool is_costly() const { return is_costly_; }
  bool stores_columns() const { return budget_ > 0; }

  /// The point's column if it is stored, in the type of the precision, and otherwise null.
  const void* column(Index point) const { return columns_[point]; }

  /// What the columns leave for the matrix of a working set.
  double spare_bytes() const { return spare_bytes_; }

  /// scores[row] += sum_j weights[j] K(row, columns[j]) for each of the rows. Where columns are
  /// stored, the rows ascend and there is no `sequel`.
  void add_sums(const DualProblem& problem, const SolverControl& control, const Indices& columns,
                const List<double>& weights, const Indices& rows, Eigen::VectorXd& scores,
                const Sequel* sequel = nullptr) {
    const KernelPass pass = problem.pass(control.threads, control.run, precision_);
    // A whole column is not worth computing for a few of its rows.
    if (stores_columns() && 3 * rows.size() >= height_) admit(pass, problem, columns, rows);
    Eigen::VectorXd uncached = Eigen::VectorXd::Zero(columns.size());
    List<Term> terms;
    for (Index j = 0; j < columns.size(); ++j) {
      if (columns_[columns[j]] == nullptr) {
        uncached[j] = weights[j];
      } else {
        terms.push_back({columns_[columns[j]], weights[j]});
      }
    }
    pass.add_sums(pick(problem.points, columns), uncached, {problem.points, rows}, scores, sequel);
    if (!terms.empty()) add_stored(terms, rows, control.threads, scores);
  }

  /// Gives `sub` the kernel matrix of these points. A row waits until it is used, unless it is
  /// costly enough to share out among the threads.
  void supply(const DualProblem& problem, const SolverControl& control, const Indices& members,
              Subproblem& sub) const {
    const List<Point> points = pick(problem.points, members);
    if (!is_costly_) {
      sub.source = PackedPoints(problem.kernel, problem.features, points, precision_);
      return;
    }
    List<double*> rows;
    Indices stored;
    Indices missing;
    for (Index i = 0; i < members.size(); ++i) {
      rows.push_back(sub.allot(i));
      (columns_[members[i]] != nullptr ? stored : missing).push_back(i);
    }
    const int threads = threads_for(32 * to_double(stored.size() * rows.size()), control.threads);
    parallel_for_runs(stored.size(), 16, threads, [&](Index k) {
      double* const row = rows[stored[k]];
      with_stored_type(precision_, [&](auto type) {
        const auto column_of = [&](Index place) {
          return static_cast<const decltype(type)*>(column(members[stored[place]]));
        };
        const auto* const values = column_of(k);
        const auto* const next = column_of(std::min(k + 1, stored.size() - 1));
        for (Index j = 0; j < members.size(); ++j) {
          prefetch(next, members[j]);
          row[j] = values[members[j]];
        }
      });
    });
    parallel_for(ceil_div(missing.size(), 16), threads, [&](Index task, int /*worker*/) {
      for (const Index j : stored) {
        for (Index k = 16 * task; k < std::min(missing.size(), 16 * task + 16); ++k) {
          rows[missing[k]][j] = rows[j][missing[k]];
        }
      }
    });
    const List<Point> rest = pick(points, missing);
    problem.pass(control.threads, control.run, precision_)
        .for_each_tile(rest, rest, [&](Index i, Index j, const Strided<double>& tile) {
          for (Index k = 0; k < tile.rows; ++k) {
            for (Index c = 0; c < tile.cols; ++c) rows[missing[i + k]][missing[j + c]] = tile(k, c);
          }
        });
  }

 private:
  struct Slot {
    Index owner;
    void* memory;
  };

  struct Term {
    const void* column;
    double weight;
  };

  /// Each task reads some of the columns from end to end, which memory serves fastest.
  void add_stored(const List<Term>& terms, const Indices& rows, int threads,
                  Eigen::VectorXd& scores) const {
    const bool takes_all = 16 * rows.size() >= height_;
    const Index length = takes_all ? height_ : rows.size();
    const Index tasks = std::min<Index>(ceil_div(terms.size(), 32), 16);
    Buffer<double> memory;
    double* const parts = memory.reserve(tasks * length);
    threads = threads_for(4 * to_double(terms.size() * length), threads);
    parallel_for(tasks, threads, [&](Index task, int /*worker*/) {
      double* const sums = parts + task * length;
      std::fill_n(sums, length, 0.0);
      const Index end = (task + 1) * terms.size() / tasks;
      with_stored_type(precision_, [&](auto type) {
        for (Index j = task * terms.size() / tasks; j < end; j += 2) {
          const Term first = terms[j];
          const Term second = j + 1 < end ? terms[j + 1] : Term{first.column, 0};
          const auto* const a = static_cast<const decltype(type)*>(first.column);
          const auto* const b = static_cast<const decltype(type)*>(second.column);
          if (takes_all) {
            add_two(first.weight, a, second.weight, b, sums, length);
          } else {
            for (Index i = 0; i < length; ++i) {
              sums[i] += first.weight * a[rows[i]] + second.weight * b[rows[i]];
            }
          }
        }
      });
    });
    for (const double* sums = parts; sums != parts + tasks * length; sums += length) {
      for (Index i = 0; i < rows.size(); ++i) scores[rows[i]] += sums[takes_all ? rows[i] : i];
    }
  }

  /// sums += s a + t b
  template <class T>
  static void add_two(double s, const T* a, double t, const T* b, double* sums, Index size) {
    dispatch(default_isa(), [=](auto set) PLUMBLINE_INLINED {
      using V = Vec<double, decltype(set)>;
      const V of_a = V::all(s);
      const V of_b = V::all(t);
      const T* const as = a;  // Local copies, which the stores below cannot alias.
      const T* const bs = b;
      double* const to = sums;
      const Index count = size;
      Index i = 0;
      for (; i + V::lanes <= count; i += V::lanes) {
        multiply_add(of_a, V::load(as + i), multiply_add(of_b, V::load(bs + i), V::load(to + i)))
            .store(to + i);
      }
      for (; i < count; ++i) to[i] += s * as[i] + t * bs[i];
    });
  }

  /// Stores the missing columns that fit. Only a point outside `active` gives up its place: a
  /// solver sweeps over more columns than fit, and would evict each just before its next use.
  void admit(const KernelPass& pass, const DualProblem& problem, const Indices& columns,
             const Indices& active) {
    const auto is_needed = [&](const Slot& slot) {
      return std::binary_search(active.begin(), active.end(), slot.owner) ||
             std::find(columns.begin(), columns.end(), slot.owner) != columns.end();
    };
    Indices added;
    List<void*> memory;
    Index victim = 0;
    for (const Index point : columns) {
      if (columns_[point] != nullptr) continue;
      if (void* const room = arena_.take(column_bytes(height_, precision_))) {
        slots_.push_back({point, room});
        memory.push_back(room);
      } else {
        while (victim < slots_.size() && is_needed(slots_[victim])) ++victim;
        if (victim == slots_.size()) break;
        columns_[std::exchange(slots_[victim].owner, point)] = nullptr;
        memory.push_back(slots_[victim++].memory);
      }
      added.push_back(point);
    }
    pass.for_each_tile(pick(problem.points, added), problem.points,
                       [&](Index i, Index j, const Strided<double>& tile) {
                         store_tile(tile, precision_, &memory[j], i);
                       });
    if (pass.run.interrupted()) return;
    for (Index k = 0; k < added.size(); ++k) columns_[added[k]] = memory[k];
  }

  bool is_costly_;
  Index height_;
  double budget_ = 0;  ///< The bytes for columns.
  double spare_bytes_;
  Precision precision_ = Precision::exact;
  Arena arena_;
  List<void*> columns_;  ///< For each point, or null.
  List<Slot> slots_;
};

}  // namespace plumbline::detail::svm
