#include "table/reader.hpp"

#include <sstream>

#include "table/csv_reader.hpp"
#include "table/libsvm_reader.hpp"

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

std::unique_ptr<Reader> make_reader(Lines& lines, const TableOptions& options,
                                    const Schema* schema) {
  if (find_format(lines, options) == Format::csv)
    return std::make_unique<CsvReader>(lines, options, schema);
  return std::make_unique<LibsvmReader>(lines, options, schema);
}

}  // namespace cli
