#pragma once

#include <string>
#include <vector>

#include "plumbline/table.hpp"

namespace table_test {

namespace pl = plumbline;
using Names = std::vector<std::string>;

/// i <- 0:11; d <- data.frame(y = i + 1, x = i^2 %% 7 + i / 4 + 0.5, z = (i * 5) %% 11 + 1, a, b,
/// k)
inline pl::Table sample() {
  return {{"y", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}},
          {"x", {0.5, 1.75, 5, 3.25, 3.5, 5.75, 3, 2.25, 3.5, 6.75, 5, 5.25}},
          {"z", {1, 6, 11, 5, 10, 4, 9, 3, 8, 2, 7, 1}},
          {"a", {"p", "q", "r", "p", "q", "r", "p", "q", "r", "p", "q", "r"}},
          {"b", {"u", "u", "v", "v", "u", "u", "v", "v", "u", "u", "v", "v"}},
          {"k", {10, 10, 10, 10, 10, 2, 2, 2, 2, 2, 10, 10}}};
}

}  // namespace table_test
