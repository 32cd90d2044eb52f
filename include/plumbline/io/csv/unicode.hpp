#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "plumbline/io/csv/options.hpp"

namespace plumbline::detail::csv {

inline const utf8proc_uint8_t* bytes_of(std::string_view raw) {
  return reinterpret_cast<const utf8proc_uint8_t*>(raw.data());
}

inline bool is_all_ascii(std::string_view raw) {
  return std::all_of(raw.begin(), raw.end(), is_ascii);
}

inline bool is_utf8(std::string_view raw) {
  return is_all_ascii(raw) || utf8proc_decompose(bytes_of(raw), static_cast<Index>(raw.size()),
                                                 nullptr, 0, UTF8PROC_STABLE) >= 0;
}

/// Unicode's form NFC; or NFKC, in which full-width letters and the like are plain ones too.
/// Sorting accents takes quadratic time, so a text too long for a name stays as it is.
inline std::string normalized(std::string_view raw, bool is_compatibility = false) {
  if (raw.size() > 1024 || is_all_ascii(raw)) return std::string(raw);
  const int form = UTF8PROC_STABLE | UTF8PROC_COMPOSE | (is_compatibility ? UTF8PROC_COMPAT : 0);
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(bytes_of(raw), static_cast<Index>(raw.size()), &bytes,
                                 static_cast<utf8proc_option_t>(form));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return size < 0 ? std::string(raw) : std::string(bytes, bytes + size);
}

}  // namespace plumbline::detail::csv
