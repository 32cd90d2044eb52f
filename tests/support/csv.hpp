// Reads the project's own CSV files: a header, then numbers, separated by commas.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/paths.hpp"

namespace support {

using Names = std::vector<std::string>;

struct Table {
  Names names;
  Eigen::MatrixXd values;

  Eigen::VectorXd column(const std::string& name) const {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) throw std::runtime_error("no column is called '" + name + "'");
    return values.col(found - names.begin());
  }

  Table select(const Names& wanted) const {
    Table part{wanted, Eigen::MatrixXd(values.rows(), std::ssize(wanted))};
    Eigen::Index j = 0;
    for (const auto& name : wanted) part.values.col(j++) = column(name);
    return part;
  }

  Table without(const Names& unwanted) const {
    Names wanted = names;
    for (const auto& name : unwanted) std::erase(wanted, name);
    return select(wanted);
  }
};

inline Names split_at_commas(const std::string& line) {
  Names fields;
  std::istringstream stream(line.substr(0, line.find('\r')));
  for (std::string field; std::getline(stream, field, ',');) fields.push_back(field);
  return fields;
}

inline Table read_csv(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path);
  const Names names = split_at_commas(line);

  std::vector<double> numbers;
  Eigen::Index rows = 0;
  for (; std::getline(file, line); ++rows) {
    const auto fail = [&](const std::string& cause) {
      throw std::runtime_error(path + ", line " + std::to_string(rows + 2) + ": " + cause);
    };
    const Names fields = split_at_commas(line);
    if (fields.size() != names.size()) fail("the header has another number of fields");
    for (const auto& field : fields) {
      const char* end = field.data() + field.size();
      const auto [stop, error] = std::from_chars(field.data(), end, numbers.emplace_back());
      if (error != std::errc() || stop != end) fail("'" + field + "' is not a number");
    }
  }
  return {names, Eigen::MatrixXd::Map(numbers.data(), std::ssize(names), rows).transpose()};
}

/// A file in samples/, such as "us_macro.csv".
inline Table read_sample(const std::string& file) { return read_csv(sample_path(file)); }

}  // namespace support
