#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "plumbline/core/list.hpp"
#include "plumbline/data/names.hpp"

// The user's own text, on its way into names and messages.

namespace plumbline::detail::tables {

using Names = std::vector<std::string>;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
/// Whether it is a later byte of a UTF-8 character.
inline bool continues(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80; }

inline bool starts_with(std::string_view whole, std::string_view start) {
  return whole.substr(0, start.size()) == start;
}
inline bool ends_with(std::string_view whole, std::string_view end) {
  return whole.size() >= end.size() && whole.substr(whole.size() - end.size()) == end;
}

inline std::string lower_case(std::string_view raw) {
  std::string lower(raw);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

inline std::string replaced(std::string whole, std::string_view from, std::string_view to) {
  for (auto at = whole.find(from); at != std::string::npos; at = whole.find(from, at + to.size())) {
    whole.replace(at, from.size(), to);
  }
  return whole;
}

/// Safe for a terminal: white space becomes a blank, and any other control character \xNN.
inline std::string printable(std::string_view raw) {
  std::string shown;
  for (const char c : raw) {
    const int byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte != 0x7F) {
      shown += c;
    } else {
      shown += c >= '\t' && c <= '\r' ? " " : text("\\x", std::hex, byte / 16, byte % 16);
    }
  }
  return shown;
}

/// Printable, and cut short between two characters if it is long.
inline std::string abridged(std::string_view raw, std::size_t most = 60) {
  if (raw.size() <= most) return printable(raw);
  while (most > 0 && continues(raw[most])) --most;
  return printable(raw.substr(0, most)) + "...";
}

inline std::string in_quotes(std::string_view raw) { return "'" + abridged(raw) + "'"; }

/// "a, b, c", cut short if there are many.
inline std::string listed(const Names& names) {
  const auto shown = [](const std::string& name) { return abridged(name, 100); };
  return detail::listed(names, shown, 40);
}

/// "1 row", "2 rows".
template <class Count>
std::string counted(Count count, std::string_view noun) {
  return text(count, ' ', noun, count == 1 ? "" : "s");
}

/// The shortest text that reads back as the same double.
inline std::string exact_text(double value) {
  std::array<char, 32> digits{};
  const bool plain = std::abs(value) >= 1 && std::abs(value) < 1e16;  // 100000, not 1e+05.
  const auto format = plain ? std::chars_format::fixed : std::chars_format::general;
  return {digits.data(), std::to_chars(digits.data(), &digits.back(), value, format).ptr};
}

/// Levenshtein's distance between the first 64 bytes of each, whatever their case.
inline Index edit_distance(std::string_view first, std::string_view second) {
  const std::string b = lower_case(second.substr(0, 64));
  Indices row = all_indices(static_cast<Index>(b.size()) + 1);
  for (const char from : lower_case(first.substr(0, 64))) {
    Index diagonal = row[0]++;
    Index j = 0;
    for (const char to : b) {
      const Index best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (from == to ? 0 : 1)});
      diagonal = row[++j];
      row[j] = best;
    }
  }
  return row.back();
}

inline std::string no_such_column(std::string_view name, const Names& names) {
  const std::string* nearest = nullptr;
  Index least = 0;
  for (const std::string& other : names) {
    const Index distance = edit_distance(name, other);
    if (nearest != nullptr && distance >= least) continue;
    nearest = &other;
    least = distance;
  }
  return text("there is no column ", in_quotes(name),
              nearest != nullptr ? "; the nearest name is " + in_quotes(*nearest) : "");
}

}  // namespace plumbline::detail::tables
