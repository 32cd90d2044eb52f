#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plumbline/table/text.hpp"

namespace plumbline {

/// Whatever is unset is found from the file.
struct CsvOptions {
  /// A blank stands for any run of blanks.
  std::optional<char> delimiter{};
  std::optional<char> decimal_mark{};
  /// From 1. With 0 there is no header, and the columns are called 1, 2, ...
  std::optional<std::size_t> header_line{};
  std::vector<std::size_t> skip_lines{};
  /// More marks for a missing value, such as "-200".
  std::vector<std::string> missing{};
  /// Words that are levels although they look missing, as NA for North America.
  std::vector<std::string> level_words{};
  /// The columns to read; empty for all that have names.
  std::vector<std::string> features{};
  std::vector<std::string> ignore{};
  /// Columns to read as text, or as numbers, whatever they look like.
  std::vector<std::string> categorical{};
  std::vector<std::string> numeric{};
  std::size_t memory_limit = detail::default_memory_limit;
};

namespace detail::csv {

using namespace tables;
using tables::listed;

inline constexpr std::size_t max_line_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t max_columns = 100'000;

/// A file's layout and the kinds of its columns are judged on its first rows.
inline constexpr std::size_t sample_rows = 1000;
inline constexpr std::size_t sample_bytes = std::size_t{4} << 20U;

/// The options, and how the reader speaks to its user.
struct Settings : CsvOptions {
  /// Hears of whatever the reader leaves out or decides.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  std::function<void(std::size_t bytes_read)> progress = [](std::size_t) {};
  const char* less_memory = "read fewer columns";  ///< The advice when the rows do not fit.
  /// An option, with a value unless that is empty, as a message should advise it.
  std::string (*spell)(std::string_view, std::string_view) = [](std::string_view name,
                                                                std::string_view value) {
    return text("the option ", name, value.empty() ? "" : " = " + in_quotes(value));
  };

  std::string option(std::string_view name, std::string_view value = {}) const {
    return spell(name, value);
  }
  std::string skipping(std::size_t line) const { return spell("skip_lines", text(line)); }
};

}  // namespace detail::csv
}  // namespace plumbline
