#include "device/tracker.hpp"

int main() { return tracker_works() ? 0 : 1; }
