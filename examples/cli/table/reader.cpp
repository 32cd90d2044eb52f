#include "table/reader.hpp"

#include <sstream>

namespace cli {
namespace {

Format find_format(const Lines& lines, const TableOptions& options) {
  if (options.format) return *options.format;
  for (const Line& line : lines.sample()) {
    std::istringstream words(line.text.substr(0, line.text.find('#')));
    std::string label;
    std::string entry;
    if (!(words >> label)) continue;
    if (!csv::parse_number(label, '.')) break;
    if (words >> entry) return entry.find(':') != std::string::npos ? Format::libsvm : Format::csv;
  }
  return Format::csv;
}

}  // namespace

std::string missing_by_column(const RowCounts& counts) {
  Names entries;
  for (const auto& [column, count] : counts.missing) entries.push_back(text(column, ' ', count));
  return listed(entries);
}

std::unique_ptr<Reader> make_reader(Lines& lines, const TableOptions& options,
                                    const Schema* schema) {
  const bool is_csv = find_format(lines, options) == Format::csv;
  return (is_csv ? csv_reader : libsvm_reader)(lines, options, schema);
}

void check_table_memory(std::size_t bytes, const Lines& lines, const TableOptions& options) {
  if (bytes <= options.memory_limit) return;
  throw plumbline::ResourceLimit(text("the rows of ", lines.name(), " need more than ",
                                      options.memory_limit,
                                      " bytes; raise the limit, or use fit --stream"));
}

}  // namespace cli
