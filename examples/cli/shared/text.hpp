// The library's words for messages, and the command's own.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

#include "plumbline/core/errors.hpp"
#include "plumbline/table/text.hpp"

namespace cli {

namespace pl = plumbline;

namespace tables = pl::detail::tables;

using pl::detail::text;
using tables::counted, tables::exact_text, tables::in_quotes, tables::listed, tables::lower_case;
using tables::Names, tables::printable, tables::replaced;

template <class... Parts>
[[noreturn]] void fail(const Parts&... cause) {
  throw pl::InvalidInput(text(cause...));
}

/// As it must be typed in a shell.
inline std::string shell_word(std::string_view word) {
  const bool plain = std::all_of(word.begin(), word.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == ',';
  });
  const std::string shown = printable(word.substr(0, 200));
  return plain ? shown : text('\'', replaced(shown, "'", "'\\''"), '\'');
}

}  // namespace cli
