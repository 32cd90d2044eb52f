#include "row_writer.hpp"

#include <cmath>
#include <iomanip>
#include <iostream>
#include <utility>

namespace cli {
namespace {

/// Quoted if need be. A spreadsheet would run =A1 or -A1 as a formula, but not '=A1.
std::string csv_cell(std::string words) {
  const bool is_formula =
      words.size() > 1 && words.find_first_of("=+-@\t\r\n") == 0 && !is_number(words);
  if (is_formula) words.insert(0, 1, '\'');
  if (words.find_first_of(",;\"\r\n") == std::string::npos) return words;
  return text(std::quoted(words, '"', '"'));
}

/// With its tabs and line breaks. Any other control character could command a terminal.
std::string kept_text(const std::string& cell) {
  std::string shown;
  for (const char c : cell) {
    shown += c >= '\t' && c <= '\r' ? std::string(1, c) : printable({&c, 1});
  }
  return shown;
}

}  // namespace

RowWriter::RowWriter(Report& report, Names kept, std::vector<Group> groups)
    : report_(report), kept_(std::move(kept)), groups_(std::move(groups)) {}

void RowWriter::write_headings() const {
  std::cout << "line";
  for (const std::string& name : kept_) std::cout << ',' << csv_cell(name);
  for (const Group& group : groups_) {
    for (const std::string& heading : group.headings) std::cout << ',' << csv_cell(heading);
  }
  std::cout << '\n';
}

void RowWriter::write(const Data& data, std::size_t row, const std::vector<Cell>& cells) {
  if (report_.is_json) {
    nlohmann::json& json = report_.json;
    json["lines"].push_back(data.lines[row]);
    for (std::size_t k = 0; k < kept_.size(); ++k)
      json["kept"][kept_[k]].push_back(data.kept[row][k]);
    auto cell = cells.begin();
    for (const Group& group : groups_) {
      const auto end = cell + std::ssize(group.headings);
      json[group.member].push_back(group.is_list ? Cell(std::vector(cell, end)) : *cell);
      cell = end;
    }
    return;
  }
  if (std::exchange(is_first_, false)) write_headings();
  std::cout << data.lines[row];
  for (std::size_t k = 0; k < kept_.size(); ++k) {
    std::cout << ',' << csv_cell(kept_text(data.kept[row][k]));
  }
  for (const Cell& cell : cells) {
    std::cout << ',';
    if (cell.is_string()) {
      std::cout << csv_cell(cell.get<std::string>());
    } else if (std::isfinite(cell.get<double>())) {
      std::cout << exact_text(cell.get<double>());
    }
  }
  std::cout << '\n';
}

}  // namespace cli
