#pragma once

#include <utility>

#include "plumbline/core/errors.hpp"
#include "plumbline/core/numbers.hpp"

namespace plumbline::detail {

/// A member that knows whether its owner has been moved from. The arrays cannot tell, since Eigen
/// assigns by swapping. An owner without a heap is only copied, and stays usable.
template <bool HasHeap = true>
class MoveFlag {
 public:
  MoveFlag() = default;
  MoveFlag(const MoveFlag&) = default;
  MoveFlag& operator=(const MoveFlag&) = default;
  MoveFlag(MoveFlag&& other) noexcept : is_set_(std::exchange(other.is_set_, HasHeap)) {}
  MoveFlag& operator=(MoveFlag&& other) noexcept {
    is_set_ = std::exchange(other.is_set_, HasHeap);
    return *this;
  }
  ~MoveFlag() = default;

  explicit operator bool() const noexcept { return HasHeap && is_set_; }

#if PLUMBLINE_EXCEPTIONS
  void check() const {
    if (*this) reject("this object has been moved from; assign to it before using it again");
  }
#endif

 private:
  bool is_set_ = false;
};

/// A bound relative to the computed coefficients, as one relative to the exact ones.
inline double relative_to_exact(double error) {
  return is_finite(error) && error < 1 ? error / (1 - error) : infinity;
}

/// The way in for code that saves and restores a stream, which keeps all that it knows in one plain
/// struct.
struct StateAccess {
  template <class Stream>
  static const auto& read(const Stream& stream) {
    stream.moved_.check();
    return stream.state_;
  }

  template <class Stream, class State>
  static Stream restore(State state) {
    return Stream(std::move(state));
  }
};

}  // namespace plumbline::detail
