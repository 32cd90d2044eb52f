#pragma once

#include <cstddef>

namespace support {

/// Watches the heap from construction on, on all threads: operator new, and malloc as Eigen calls
/// it. One may exist at a time. Read it before a CHECK, which itself allocates.
class AllocationCounter {
 public:
#ifdef __linux__
  static constexpr bool available = true;
#else
  static constexpr bool available = false;
#endif

  AllocationCounter();
  ~AllocationCounter();
  AllocationCounter(const AllocationCounter&) = delete;
  AllocationCounter& operator=(const AllocationCounter&) = delete;

  std::size_t count() const;

  /// The furthest that the bytes in use have risen above their level at construction.
  std::size_t peak_bytes() const;
};

}  // namespace support
