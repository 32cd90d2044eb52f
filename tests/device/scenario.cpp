#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "tracker.hpp"

namespace {

using Features = std::array<float, 6>;

float response(const Features& x, float gain) { return 3 + gain * x[0] - 2 * x[3] + 0.5F * x[5]; }

bool follows(float gain, bool input_varies) {
  std::minstd_rand random(1);
  Features x{0.7F, 1.3F, 0, 0, 2, 1};
  for (int i = 0; i < 3000; ++i) {
    if (input_varies) {
      for (float& value : x) value = static_cast<float>(random() % 2000) / 1000 - 1;
    }
    if (!tracker_update(x.data(), response(x, gain))) return false;
  }
  const Features probe{1, -1, 1, -1, 1, -1};
  float y = 0;
  return tracker_predict(probe.data(), &y) && std::abs(y - response(probe, gain)) < 1e-4F;
}

}  // namespace

bool tracker_works() {
  const Features ones{1, 1, 1, 1, 1, 1};
  return !tracker_start(2) && tracker_start(0.95) && follows(1, true) && follows(1, false) &&
         !tracker_update(ones.data(), std::numeric_limits<float>::quiet_NaN()) && follows(4, true);
}
