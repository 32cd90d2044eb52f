#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string>
#include <type_traits>

#include "plumbline/core/config.hpp"
#include "plumbline/core/numbers.hpp"

namespace plumbline {

/// An enumerator prints as its name.
template <class Enum,
          class = std::enable_if_t<std::is_enum_v<Enum> && !std::is_convertible_v<Enum, int>>,
          class = decltype(to_string(Enum{}))>
std::ostream& operator<<(std::ostream& out, Enum value) {
  return out << to_string(value);
}

namespace detail {

/// The name of an enumerator, given those of all in their order.
template <class Enum>
constexpr const char* enum_name(Enum value, std::initializer_list<const char*> names) noexcept {
  const auto place = static_cast<std::size_t>(value);
  return place < names.size() ? names.begin()[place] : "invalid";
}

/// Anything printable, borrowed. The library's many messages then share one piece of code, which
/// users would otherwise compile once for each.
class Printable {
 public:
  template <class T>
  explicit Printable(const T& value)
      : value_(&value), print_([](std::ostream& out, const Printable& self) {
          const T& own = *static_cast<const T*>(self.value_);
          if constexpr (std::is_floating_point_v<T>) {  // Streams spell it in several ways.
            if (is_nan(static_cast<double>(own))) return void(out << "NaN");
          }
          out << own;
        }) {}

  explicit Printable(const char* characters)
      : value_(characters), print_([](std::ostream& out, const Printable& self) {
          out << static_cast<const char*>(self.value_);
        }) {}

  explicit Printable(std::ios_base& (&manipulator)(std::ios_base&))
      : manipulator_(manipulator),
        print_([](std::ostream& out, const Printable& self) { out << self.manipulator_; }) {}

  void print(std::ostream& out) const { print_(out, *this); }

 private:
  union {
    const void* value_;
    std::ios_base& (*manipulator_)(std::ios_base&);
  };
  void (*print_)(std::ostream&, const Printable&);
};

PLUMBLINE_COLD inline std::string joined(std::initializer_list<Printable> parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  for (const Printable& part : parts) part.print(out);
  return out.str();
}

/// The parts as a stream prints them, whatever the global locale. Manipulators count as parts.
template <class... Parts>
std::string text(const Parts&... parts) {
  return joined({Printable(parts)...});
}

PLUMBLINE_COLD inline std::string rounded(double value, int digits = 3) {
  return text(std::setprecision(digits), value);
}

PLUMBLINE_COLD inline std::string bytes_text(double bytes) {
  constexpr std::array<const char*, 6> units{"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return text(rounded(bytes), ' ', units[unit]);
}

inline std::string seconds_text(double seconds) {
  if (seconds >= 99.5) return text(std::fixed, std::setprecision(0), seconds, " s");
  if (seconds >= 0.9995) return rounded(seconds) + " s";
  if (seconds >= 0.9995e-3) return rounded(seconds * 1e3) + " ms";
  return rounded(seconds * 1e6) + " us";
}

/// One line of a printed report: an indented label, then the value in a second column.
template <class... Parts>
std::string report_line(const char* label, const Parts&... value) {
  return text("  ", std::left, std::setw(20), label, value..., '\n');
}

}  // namespace detail
}  // namespace plumbline
