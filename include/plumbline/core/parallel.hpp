#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "plumbline/core/config.hpp"
#include "plumbline/core/function_ref.hpp"

namespace plumbline::detail {

/// body(task, worker). Workers count from 0, so that each can own scratch memory.
using Task = FunctionRef<void(Index, int)>;

/// The workers that `threads` stands for, where 0 is OpenMP's default.
inline int worker_count([[maybe_unused]] int threads) {
#ifdef _OPENMP
  return threads > 0 ? threads : omp_get_max_threads();
#else
  return 1;
#endif
}

/// The workers that `parallel_for` uses for so many tasks.
inline int worker_count(int threads, Index tasks) {
  return tasks <= 1 ? 1 : static_cast<int>(std::min<Index>(tasks, worker_count(threads)));
}

/// 1 if `operations` are too few to repay waking a team, and `threads` otherwise.
inline int threads_for(double operations, int threads) { return operations < 4e5 ? 1 : threads; }

/// One value for each worker.
template <class T>
class PerWorker {
 public:
  explicit PerWorker(int workers) : values_(static_cast<std::size_t>(workers)) {}
  T& operator[](int worker) { return values_[static_cast<std::size_t>(worker)]; }

 private:
  std::vector<T> values_;
};

/// Carries the first exception out of a parallel region, and skips the tasks that follow it.
class FirstFailure {
 public:
  void run(Task body, Index task, int worker) noexcept {
    if (failed_.load(std::memory_order_relaxed)) return;
    try {
      body(task, worker);
    } catch (...) {
      if (!failed_.exchange(true)) exception_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::atomic<bool> failed_{false};
  std::exception_ptr exception_;
};

/// Runs the tasks 0 .. tasks - 1 in any order. One worker never enters OpenMP. For results that do
/// not depend on the number of threads, cut the tasks by the shape of the problem alone.
inline void parallel_for(Index tasks, [[maybe_unused]] int threads, Task body) {
#ifdef _OPENMP
  if (const int workers = worker_count(threads, tasks); workers > 1) {
    FirstFailure failure;
#pragma omp parallel for schedule(dynamic) num_threads(workers)
    for (Index task = 0; task < tasks; ++task) failure.run(body, task, omp_get_thread_num());
    failure.rethrow();
    return;
  }
#endif
  for (Index task = 0; task < tasks; ++task) body(task, 0);
}

/// body(i) for each i below `count`, which a worker takes `run` at a time.
inline void parallel_for_runs(Index count, Index run, int threads, FunctionRef<void(Index)> body) {
  parallel_for((count + run - 1) / run, threads, [&](Index task, int /*worker*/) {
    for (Index i = run * task; i < std::min(count, run * task + run); ++i) body(i);
  });
}

/// As `parallel_for`, and each `body` is followed on its worker by `merge`. The merges run one at
/// a time in the order of the tasks, so a sum has the same bits for any number of threads.
inline void parallel_reduce(Index tasks, [[maybe_unused]] int threads, Task body, Task merge) {
#ifdef _OPENMP
  if (const int workers = worker_count(threads, tasks); workers > 1) {
    if (tasks == workers) {  // Each task can keep a worker's scratch, so none need wait its turn.
      parallel_for(tasks, workers, [&](Index task, int) { body(task, static_cast<int>(task)); });
      for (int task = 0; task < workers; ++task) merge(task, task);
      return;
    }
    FirstFailure failure;
#pragma omp parallel for ordered schedule(dynamic) num_threads(workers)
    for (Index task = 0; task < tasks; ++task) {
      failure.run(body, task, omp_get_thread_num());
#pragma omp ordered
      failure.run(merge, task, omp_get_thread_num());
    }
    failure.rethrow();
    return;
  }
#endif
  for (Index task = 0; task < tasks; ++task) {
    body(task, 0);
    merge(task, 0);
  }
}

}  // namespace plumbline::detail
