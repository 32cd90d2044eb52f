#pragma once

#include <chrono>
#include <utility>

namespace plumbline::detail {

class Stopwatch {
 public:
  double seconds() const { return Seconds(Clock::now() - start_).count(); }

  /// The time since the last lap, or since the start.
  double lap() {
    const Clock::time_point now = Clock::now();
    return Seconds(now - std::exchange(lap_, now)).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  Clock::time_point start_ = Clock::now();
  Clock::time_point lap_ = start_;
};

}  // namespace plumbline::detail
