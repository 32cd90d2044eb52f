// The small inputs in tests/cases that break other tools, and their right answers.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <string>

#include "support/csv.hpp"
#include "support/expected.hpp"

namespace support {

struct Case {
  Eigen::MatrixXd X;
  Eigen::VectorXd y;
  Eigen::VectorXd weights;  ///< Ones if the file has none.
  Names names;              ///< Of the columns of X.
};

/// A CSV case by name, such as "ls_dummy_trap".
inline Case read_case(const std::string& name) {
  const Table table = read_csv(case_path(name + ".csv"));
  const Table features = table.without({"y", "weight"});
  Case result{features.values, table.column("y"), Eigen::VectorXd::Ones(table.values.rows()),
              features.names};
  if (std::count(table.names.begin(), table.names.end(), "weight") > 0) {
    result.weights = table.column("weight");
  }
  return result;
}

inline Eigen::VectorXd json_vector(const std::string& file, const std::string& pointer) {
  const auto numbers = json_numbers(file, pointer);
  return Eigen::VectorXd::Map(numbers.data(), std::ssize(numbers));
}

/// For example expected_vector("ls_weights_zero_repeat", "ols/coef").
inline Eigen::VectorXd expected_vector(const std::string& name, const std::string& key) {
  return json_vector("expected.json", "/cases/" + name + "/expected/" + key);
}

inline double expected_value(const std::string& name, const std::string& key) {
  return expected_vector(name, key).value();
}

}  // namespace support
