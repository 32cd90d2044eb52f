// What the flags say about a file, and the limits on it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plumbline/io/csv/numbers.hpp"
#include "plumbline/io/csv/splitter.hpp"
#include "shared/text.hpp"

namespace cli {

namespace csv = pl::detail::csv;

using csv::is_number, csv::parse_plain, csv::sample_rows, csv::trimmed;

inline constexpr std::size_t max_classes = 1000;
inline constexpr std::size_t max_features = 10'000'000;

enum class Format { csv, libsvm };

/// What the caller needs of the target column.
enum class Target {
  none,
  number,
  label,      ///< A class, named by a number or a text.
  any,        ///< Only whether it is missing.
  if_present  ///< As in the given schema. A row without one gets weight 0.
};

/// The flag for one of `pl::CsvOptions`.
inline std::string flag_for(std::string_view option, std::string_view value) {
  if (option == "decimal_mark") return value == "." ? "--decimal point" : "--decimal comma";
  const auto name = option == "header_line" ? "header" : replaced(std::string(option), "_", "-");
  return "--" + name + (value.empty() ? "" : " " + shell_word(value));
}

/// An entry of `categorical` may be NAME=REFERENCE.
struct TableOptions : csv::Settings {
  TableOptions() {
    spell = flag_for;
    less_memory = "use fit --stream";
  }

  std::optional<Format> format;
  bool drop_incomplete = false;
  bool drop_unseen = false;
  bool zero_based = false;
  bool precomputed = false;  ///< LIBSVM data are a kernel matrix, after 0:serial.

  Target target_use = Target::none;
  bool takes_shares = false;  ///< A `label` column that has numbers such as 0.3 is read as numbers.
  std::string target;
  std::string weights;
  std::string formula;
  Names keep;      ///< Columns to carry along as text.
  Names clusters;  ///< Columns to number by their levels.

  /// Marks the rows of a block that will not be fitted, given their targets and weights.
  std::function<std::vector<bool>(std::span<const double>, std::span<const double>)> hold_out;
};

}  // namespace cli
