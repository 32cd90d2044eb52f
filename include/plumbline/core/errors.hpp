#pragma once

#include <cstddef>
#include <limits>
#include <stdexcept>

#include "plumbline/core/config.hpp"
#include "plumbline/core/text.hpp"

namespace plumbline {

/// Bad input. The message names the argument, the place, the value and the rule.
class InvalidInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// The work needs more than `memory_limit`. Thrown before anything that large is allocated.
class ResourceLimit : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// 4 GiB, or half of a 32-bit address space.
inline constexpr std::size_t default_memory_limit = std::size_t{1}
                                                    << (sizeof(std::size_t) > 4 ? 32U : 31U);

#if PLUMBLINE_EXCEPTIONS

[[noreturn]] PLUMBLINE_COLD inline void throw_invalid(std::initializer_list<Printable> message) {
  throw InvalidInput(joined(message));
}

template <class... Parts>
[[noreturn]] void reject(const Parts&... message) {
  throw_invalid({Printable(message)...});
}

inline void check_memory(double bytes, std::size_t memory_limit, const char* what,
                         const char* way_out) {
  if (bytes <= static_cast<double>(memory_limit)) return;
  throw ResourceLimit(text(what, " needs ", bytes_text(bytes), " but memory_limit is ",
                           bytes_text(static_cast<double>(memory_limit)), "; ", way_out));
}

#endif

}  // namespace detail
}  // namespace plumbline
