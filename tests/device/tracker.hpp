// What firmware would use of Plumbline: a fit of six features in float, with no heap.
#pragma once

extern "C" {
bool tracker_start(double forgetting);
bool tracker_update(const float* x, float y);
bool tracker_predict(const float* x, float* y);
}

/// Whether the tracker learns a line, holds it through a constant input and follows a change.
bool tracker_works();
