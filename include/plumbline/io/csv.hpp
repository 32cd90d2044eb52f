#pragma once

// Reads a table from a CSV file as people save one. Needs libcsv and utf8proc: link
// plumbline::csv, or -lcsv -lutf8proc.

#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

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
  Reader reader(lines, settings, options.missing);
  const Header& header = reader.header();
  const auto positions = [&](const Names& names, const char* option) {
    std::set<std::size_t> all;
    for (const std::string& name : names)
      all.insert(header.position(name, settings.option(option)));
    return all;
  };
  const auto chosen = positions(options.features, "features");
  const auto ignored = positions(options.ignore, "ignore");
  const auto categorical = positions(options.categorical, "categorical");
  const auto numeric = positions(options.numeric, "numeric");

  std::vector<Field> fields;
  for (std::size_t j = 0; j < header.size(); ++j) {
    if (ignored.count(j) > 0 || !(chosen.empty() ? reader.is_named(j) : chosen.count(j) > 0))
      continue;
    if (categorical.count(j) + numeric.count(j) > 1) {
      detail::reject("numeric and categorical both name ", in_quotes(header.name(j)));
    }
    Field& field = fields.emplace_back(Field{header.name(j), *header.find(header.name(j))});
    if (categorical.count(j) > 0) {
      field.kind = Field::Kind::categorical;
    } else if (numeric.count(j) > 0) {
      field.allows_leading_zeros = true;
    } else {
      field = reader.guess(j);
      field.defers = true;
    }
  }
  reader.choose(fields);
  Block block = reader.read();
  block.origin.notes = notes;
  return {block.columns, std::move(block.origin)};
}

}  // namespace plumbline
