// Times contenders side by side. They alternate, so that a noisy machine slows them alike.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <thread>
#include <vector>

#include "plumbline/core/stopwatch.hpp"

namespace bench {

using Contender = std::function<void()>;

/// The best time of each contender. A turn repeats a quick contender for a twentieth of a second,
/// after a pause in which the idle threads of the one before stop spinning.
inline std::vector<double> race(const std::vector<Contender>& contenders, int rounds = 3) {
  std::vector<double> best(contenders.size(), std::numeric_limits<double>::max());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t k = 0; k < contenders.size(); ++k) {
      std::this_thread::sleep_for(std::chrono::milliseconds(120));
      plumbline::detail::Stopwatch clock;
      do {
        contenders[k]();
        best[k] = std::min(best[k], clock.lap());
      } while (clock.seconds() < 0.05);
    }
  }
  return best;
}

inline double geometric_mean(const std::vector<double>& ratios) {
  double logarithms = 0;
  for (const double ratio : ratios) logarithms += std::log(ratio);
  return std::exp(logarithms / static_cast<double>(ratios.size()));
}

}  // namespace bench
