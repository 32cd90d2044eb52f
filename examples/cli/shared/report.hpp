#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "plumbline/io/reports.hpp"
#include "shared/outputs.hpp"

namespace cli {

/// What a command has found, in both of the forms that it may be printed in.
struct Report {
  explicit Report(bool prints_json) : is_json(prints_json) {}

  bool is_json;
  std::ostringstream text;      ///< The answer.
  std::ostringstream evidence;  ///< What follows it.
  nlohmann::json json = nlohmann::json::object();

  /// In the layout of the library's reports.
  void line(const std::string& label, const std::string& value);

  /// The first line: "Least squares: 203 rows, 3 features, to predict realcons".
  void add_heading(const std::string& kind, std::size_t rows, const Schema& schema);

  /// Returns their labels.
  Names add_classes(const Eigen::VectorXd& classes, const Schema& schema);

  /// Its table, and one test for all the columns of each factor, polynomial or interaction.
  void add_inference(const pl::Inference& inference, const Schema& schema,
                     const std::string& most_influential_row);

  /// The library fits fixed effects by `infer`, so this takes their model and evidence from it.
  Outcome add_fixed_effects(const pl::Inference& inference, std::size_t rows, const Schema& schema);

  void add_evidence(pl::Status status, const std::string& summary);
  void add_warnings(const pl::Warnings& warnings);
  /// The library's warnings name its options. This names the flags that answer one of them.
  void add_flags_for(const pl::Warnings& warnings, std::string_view code, const std::string& flags);

  void add_counts(const RowCounts& counts);

  /// Those of a model that is linear, unless the table of an inference has shown them. Both must
  /// last until `print`: there may be millions, so they are not copied. Text leaves out zeros if
  /// `is_sparse`.
  void add_coefficients(const Schema& schema, const Model& model, bool is_sparse = false);

  void print(std::ostream& out) const { is_json ? print_json(out) : print_text(out); }
  void print_text(std::ostream& out) const;
  void print_json(std::ostream& out) const;

 private:
  const Schema* schema_ = nullptr;
  std::vector<Eigen::Index> without_estimate_;  ///< Features whose coefficient is null in JSON.
  std::optional<Eigen::Map<const Eigen::MatrixXd>> slopes_;
};

/// "relative gap 2e-09, KKT residual 3e-07".
std::string summary_of(const pl::Certificate& certificate);
std::string summary_of(const pl::LeastSquaresReport& report);

/// Blanks that bring UTF-8 text to this many characters.
std::string padding(const std::string& words, std::size_t width);

}  // namespace cli
