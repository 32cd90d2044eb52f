// What work would gain from cores that this machine lacks, and what it loses to another process.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <vector>

#include "plumbline/core/parallel.hpp"
#include "plumbline/core/stopwatch.hpp"

namespace bench {

/// Runs some work on one thread as if it had a team, and times each task. That gives the share of
/// the time outside parallel loops, and the time that the team would take if it dealt the tasks as
/// the pool does and no core slowed another.
class Forecast {
 public:
  Forecast(int team, const std::function<void()>& work) : team_(team) {
    current = this;
    const plumbline::detail::Scheduler* const real =
        plumbline::detail::installed_scheduler.exchange(&scheduler);
    const plumbline::detail::Stopwatch clock;
    work();
    total_ = clock.seconds();
    plumbline::detail::installed_scheduler = real;
    current = nullptr;
  }

  double serial_share() const { return 1 - in_tasks_ / total_; }
  double speedup() const { return total_ / (total_ - in_tasks_ + in_loops_); }

 private:
  static int default_workers() { return current->is_in_task_ ? 1 : current->team_; }

  static bool run(Eigen::Index tasks, int workers, plumbline::detail::Task body,
                  const plumbline::detail::Task* merge) {
    if (current->is_in_task_) return false;
    current->is_in_task_ = true;
    std::vector<double> busy(static_cast<std::size_t>(workers));
    for (Eigen::Index task = 0; task < tasks; ++task) {
      const plumbline::detail::Stopwatch clock;
      body(task, 0);
      const double seconds = clock.seconds();
      if (merge != nullptr) (*merge)(task, 0);
      current->in_tasks_ += seconds;
      *std::min_element(busy.begin(), busy.end()) += seconds;
    }
    current->in_loops_ += *std::max_element(busy.begin(), busy.end());
    current->is_in_task_ = false;
    return true;
  }

  static constexpr plumbline::detail::Scheduler scheduler{default_workers, run};
  static inline Forecast* current = nullptr;

  int team_;
  bool is_in_task_ = false;
  double total_ = 0;
  double in_tasks_ = 0;
  double in_loops_ = 0;
};

/// A child process that keeps one core busy for as long as this, or its parent, lives.
class BusyProcess {
 public:
  BusyProcess() {
    const pid_t parent = getpid();
    child_ = fork();
    if (child_ < 0) throw std::runtime_error("cannot start a busy process");
    if (child_ > 0) return;
    while (getppid() == parent) {
      for (const plumbline::detail::Stopwatch clock; clock.seconds() < 0.1;) {
      }
    }
    _exit(0);
  }
  BusyProcess(const BusyProcess&) = delete;
  BusyProcess& operator=(const BusyProcess&) = delete;

  ~BusyProcess() {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

 private:
  pid_t child_;
};

}  // namespace bench
