#pragma once

#include <algorithm>

#include "plumbline/core/control.hpp"
#include "plumbline/core/list.hpp"
#include "plumbline/core/parallel.hpp"
#include "plumbline/svm/kernel/products.hpp"

namespace plumbline::detail::svm {

/// Some points of a list, in any order, or all of them. It borrows its arguments.
class Selection {
 public:
  Selection(const List<Point>& all) : all_(all) {}  // NOLINT(google-explicit-constructor)
  Selection(const List<Point>& all, const Indices& chosen) : all_(all), chosen_(&chosen) {}

  Index size() const { return chosen_ != nullptr ? chosen_->size() : all_.size(); }
  Index place(Index k) const { return chosen_ != nullptr ? (*chosen_)[k] : k; }  ///< In the list.
  const Point& operator[](Index k) const { return all_[place(k)]; }

 private:
  const List<Point>& all_;
  const Indices* chosen_ = nullptr;
};

/// body(first, its points, their count) over runs of rows that cost `operations` each, begun in
/// order. Runs that would begin after an interruption are left out.
inline void for_each_run(const Selection& rows, double operations, int threads,
                         const Control& control,
                         FunctionRef<void(Index, const Point*, Index)> body) {
  const Index run = rows.size() >= 1536 ? most_tile_rows : 32;
  const Index runs = ceil_div(rows.size(), run);
  // Taking a task costs a cache line from another core, so quick runs go several to a task.
  const auto wanted = static_cast<Index>(4e6 / (to_double(run) * (operations + 1)));
  const Index together = std::max<Index>(std::min(wanted, runs / 64), 1);
  threads = threads_for(to_double(rows.size()) * operations, threads);
  parallel_for(ceil_div(runs, together), threads, [&](Index task, int /*worker*/) {
    Array<Point, most_tile_rows> points;
    const Index end = std::min(rows.size(), (task + 1) * together * run);
    for (Index first = task * together * run; first < end && !control.interrupted(); first += run) {
      const Index count = std::min(run, end - first);
      for (Index k = 0; k < count; ++k) points[k] = rows[first + k];
      body(first, points, count);
    }
  });
}

}  // namespace plumbline::detail::svm
