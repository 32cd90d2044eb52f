// Reference values kept as JSON in tests/cases. Compiled apart, as the JSON parser is slow to
// build.
#pragma once

#include <string>
#include <vector>

namespace support {

/// The numbers at a JSON pointer, such as "/cases/ls_dummy_trap/tolerance/abs", flattened in order.
std::vector<double> json_numbers(const std::string& file, const std::string& pointer);

}  // namespace support
