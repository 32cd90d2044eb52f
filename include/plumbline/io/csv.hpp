#pragma once

// Reads a table from a CSV file as people save one. Needs libcsv and utf8proc: link
// plumbline::csv, or -lcsv -lutf8proc.

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>

#include "plumbline/io/csv/reader.hpp"
#include "plumbline/table.hpp"

namespace plumbline {

/// Reads a path or a stream to its end, and throws InvalidInput or ResourceLimit. A column that
/// cannot be read without a guess does not stop it: the error comes when that column is used.
inline Table read_csv(const detail::io::Source& file, const CsvOptions& options = {}) {
  using namespace detail::csv;
  Names notes;
  Settings settings{options};
  settings.note = [&](const std::string& note) { notes.push_back(note); };
  Lines lines(file, file.stream != nullptr ? "the input" : printable(file.path.string()), settings);
  Reader reader(lines, options.missing);
  reader.declare(options.categorical, Kind::categorical);
  reader.declare(options.numeric, Kind::number);
  const Positions ignored = reader.header.positions(options.ignore, "ignore");
  Positions chosen = reader.header.positions(options.features, "features");
  if (chosen.empty()) chosen = reader.all_but({ignored});
  for (const std::size_t j : std::set(chosen.begin(), chosen.end())) {
    if (std::count(ignored.begin(), ignored.end(), j) == 0) reader.add_as_found(j, true);
  }
  reader.start(reader.columns.size());
  while (reader.next() != nullptr) reader.keep();
  return reader.take(notes);
}

}  // namespace plumbline
