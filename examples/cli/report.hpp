#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "model.hpp"
#include "plumbline/io/reports.hpp"

namespace cli {

/// What a command has found, in both of the forms that it may be printed in.
struct Report {
  explicit Report(bool prints_json) : is_json(prints_json) {}

  bool is_json;
  std::ostringstream text;      ///< The answer.
  std::ostringstream evidence;  ///< What follows it.
  nlohmann::json json = nlohmann::json::object();
  std::vector<Eigen::Index> without_estimate;  ///< Features whose coefficient is null in JSON.

  /// In the layout of the library's reports.
  void line(const std::string& label, const std::string& value);

  void add_evidence(pl::Status status, const std::string& summary);
  void add_warnings(const pl::Warnings& warnings);
  /// The library's warnings name its options. This names the flags that answer one of them.
  void add_flags_for(const pl::Warnings& warnings, std::string_view code, const std::string& flags);

  void add_counts(const RowCounts& counts);

  /// Those of a model that is linear. Both must last until `print`: there may be millions, so they
  /// are not copied. Text leaves out zeros if `is_sparse`.
  void add_coefficients(const Schema& schema, const Model& model, bool is_sparse = false);

  void print() const;

 private:
  const Schema* schema_ = nullptr;
  std::optional<Eigen::Map<const Eigen::MatrixXd>> slopes_;
};

/// "relative gap 2e-09, KKT residual 3e-07".
std::string summary_of(const pl::Certificate& certificate);

/// Blanks that bring UTF-8 text to this many characters.
std::string padding(const std::string& words, std::size_t width);

/// Quoted if need be. A spreadsheet would run =A1 or -A1 as a formula, but not '=A1.
std::string csv_cell(std::string words);

}  // namespace cli
