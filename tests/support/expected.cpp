#include "support/expected.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "support/paths.hpp"

namespace support {
namespace {

void append_numbers(const nlohmann::json& value, std::vector<double>& numbers) {
  if (value.is_array()) {
    for (const auto& element : value) append_numbers(element, numbers);
  } else {
    numbers.push_back(value.get<double>());
  }
}

}  // namespace

std::vector<double> json_numbers(const std::string& file, const std::string& pointer) {
  const auto document = nlohmann::json::parse(std::ifstream(case_path(file)));
  std::vector<double> numbers;
  append_numbers(document.at(nlohmann::json::json_pointer(pointer)), numbers);
  return numbers;
}

}  // namespace support
