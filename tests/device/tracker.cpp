#include "tracker.hpp"

#include "plumbline/rls.hpp"

namespace {

using Sample = Eigen::Map<const Eigen::Matrix<float, 6, 1>>;

plumbline::RecursiveLeastSquares<float, 6> rls;

}  // namespace

bool tracker_start(double forgetting) {
  return rls.try_reset(6, {.forgetting = forgetting}) == plumbline::RlsStatus::ok;
}

bool tracker_update(const float* x, float y) {
  return rls.try_update(Sample(x), y) == plumbline::RlsStatus::ok;
}

bool tracker_predict(const float* x, float* y) {
  const auto prediction = rls.model().try_predict_one(Sample(x));
  if (prediction) *y = *prediction;
  return prediction.has_value();
}
