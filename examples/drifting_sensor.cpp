// Keeps the calibration of a pressure sensor up to date while its gain drifts. Half way, the plant
// stands still for a long time: the input that ruins a textbook RLS.
#include <cmath>
#include <cstdio>
#include <random>

#include "plumbline/rls.hpp"

int main() {
  namespace pl = plumbline;
  using Tracker = pl::RecursiveLeastSquares<float, 2>;  // Fixed size: no heap.
  Tracker tracking(2, {.forgetting = 0.995});           // Remembers about 200 samples.
  Tracker averaging(2);                                 // Remembers all.

  std::mt19937 random(7);
  std::normal_distribution<float> noise;
  float gain = 2;
  std::puts("pressure = gain * volts - 0.03 * celsius + 1.5\n");
  std::puts("  sample  plant    true gain  tracking  averaging  rank");
  for (int t = 1; t <= 100'000; ++t) {
    const bool running = t <= 40'000 || t > 70'000;
    Eigen::Vector2f x(2.5F, 20);  // Volts and degrees Celsius.
    if (running) {
      x += Eigen::Vector2f(noise(random), 5 * noise(random));
      gain += 5e-6F;
    }
    const float pressure = gain * x[0] - 0.03F * x[1] + 1.5F + 0.02F * noise(random);
    tracking.update(x, pressure);
    averaging.update(x, pressure);

    if (t % 10'000 == 0) {
      std::printf("%8d  %-7s  %9.3f  %8.3f  %9.3f  %4td\n", t, running ? "running" : "idle", gain,
                  tracking.model().coefficients()[0], averaging.model().coefficients()[0],
                  tracking.report().rank);
    }
  }
  std::puts("\nWhile idle the data determine no slope (rank 0), and the calibration is kept.");
  return std::abs(tracking.model().coefficients()[0] - gain) < 0.01F ? 0 : 1;
}
