#include "shared/report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <utility>
#include <vector>

#include "plumbline/inference.hpp"

namespace cli {
namespace {

constexpr std::size_t label_width = 19;

std::string report_line(const std::string& label, const std::string& value) {
  return "  " + label + padding(label, label_width) + ' ' + value + '\n';
}

struct Coefficients {
  Eigen::Map<const Eigen::MatrixXd> slopes;  ///< A column for each output.
  Eigen::VectorXd intercepts;
  Names outputs{};  ///< Empty if there is one.
};

Coefficients coefficients_of(const Model& model, const Schema& schema) {
  const auto one = [](const auto& slopes, double intercept) {
    return Coefficients{{slopes.data(), slopes.size(), 1}, Eigen::VectorXd{{intercept}}};
  };
  if (const auto* f = std::get_if<pl::LinearModel>(&model)) {
    return one(f->coefficients(), f->intercept());
  }
  if (const auto* f = std::get_if<pl::GeneralizedLinearModel>(&model)) {
    return one(f->coefficients(), f->intercept());
  }
  const auto& f = std::get<pl::LogisticModel>(model);
  if (f.classes().size() == 2) return one(f.coefficients().col(1), f.intercept()[1]);
  return {{f.coefficients().data(), f.features(), f.classes().size()},
          f.intercept(),
          labels_of(f.classes(), schema)};
}

std::string coefficient_table(const Coefficients& all, const Schema& schema, bool is_sparse,
                              int digits) {
  constexpr std::size_t most = 100;
  std::vector<std::pair<std::string, Eigen::VectorXd>> rows;
  std::size_t zeros = 0;
  Eigen::Index j = 0;
  const auto add = [&](const std::string& name) {
    const auto slopes = all.slopes.row(j++);
    if (is_sparse && slopes.isZero(0)) {
      ++zeros;
    } else if (rows.size() < most) {
      rows.emplace_back(name, slopes);
    }
  };
  schema.for_each_name(add, is_sparse ? SIZE_MAX : most);
  const std::size_t hidden = schema.features - zeros - rows.size();
  rows.emplace_back("(intercept)", all.intercepts);

  std::size_t width = label_width;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  const auto line = [&](const std::string& name, const Names& cells) {
    std::string out = "  " + name + padding(name, width);
    for (const std::string& cell : cells) out += ' ' + cell + padding(cell, 17);
    return out.erase(out.find_last_not_of(' ') + 1) + '\n';
  };
  Names heads;
  for (const std::string& output : all.outputs) heads.push_back(' ' + output);
  std::string table = "Coefficients\n" + (heads.empty() ? "" : line("", heads));
  for (const auto& [name, values] : rows) {
    Names cells;
    for (const double value : values) {
      cells.push_back(text(value < 0 ? "" : " ", std::setprecision(digits), value));
    }
    table += line(name, cells);
  }
  if (hidden > 0) table += line("...", {text(' ', hidden, " more; --json has all")});
  if (zeros > 0)
    table += line("...", {text(' ', zeros, zeros == 1 ? " other is 0" : " others are 0")});
  return table;
}

bool has_separated_slope(const pl::Inference& inference, const pl::AbsorptionReport& absorption) {
  return inference.separated_rows > 0 &&
         std::ranges::any_of(inference.undetermined, [&](pl::Index j) {
           return std::ranges::count(absorption.absorbed_columns, j) == 0;
         });
}

}  // namespace

void Report::line(const std::string& label, const std::string& value) {
  text << report_line(label, value);
}

void Report::add_heading(const std::string& kind, std::size_t rows, const Schema& schema) {
  const std::string response = schema.has_names() ? schema.design.response() : "";
  text << kind << ": " << counted(rows, "row") << ", " << counted(schema.features, "feature")
       << (response.empty() ? "" : ", to predict " + printable(response)) << '\n';
}

Names Report::add_classes(const Eigen::VectorXd& classes, const Schema& schema) {
  Names labels = labels_of(classes, schema);
  line("classes", listed(labels));
  json["classes"] = schema.has_classes()
                        ? nlohmann::json(labels)
                        : nlohmann::json(std::vector(classes.begin(), classes.end()));
  return labels;
}

void Report::add_inference(const pl::Inference& inference, const Schema& schema,
                           const std::string& most_influential_row) {
  pl::print(text, inference, most_influential_row);
  json["inference"] = inference;
  for (const auto& [name, first, count] : schema.design.terms()) {
    if (count < 2) continue;
    std::vector<pl::Index> columns(static_cast<std::size_t>(count));
    std::iota(columns.begin(), columns.end(), first);
    const pl::HypothesisTest test = inference.test_columns(columns);
    if (!json["inference"].contains("terms")) text << "Tests of whole terms\n";
    line(name, cli::text(test));
    json["inference"]["terms"][name] = test;
  }
}

Outcome Report::add_fixed_effects(const pl::Inference& inference, std::size_t rows,
                                  const Schema& schema) {
  const pl::AbsorptionReport absorption = inference.absorption.value_or(pl::AbsorptionReport());
  const bool is_separated = has_separated_slope(inference, absorption);
  const pl::Status status = is_separated ? pl::Status::no_optimum : absorption.status;
  for (Eigen::Index j = 0; j < inference.model.features(); ++j) {
    if (std::isnan(inference.estimates[j])) without_estimate_.push_back(j);
  }
  const bool is_squared = inference.loss.kind() == pl::Loss::Kind::squared;
  add_heading(is_squared ? "Least squares with fixed effects" : "Poisson fit with fixed effects",
              rows, schema);
  const nlohmann::json all = inference;
  json["status"] = to_string(status);
  for (const char* key : {"warnings", "warning_codes"}) json[key] = all[key];
  return {{is_squared ? Model(inference.model) : Model(inference.generalized_model()),
           inference.effects,
           {},
           is_separated},
          status};
}

void Report::add_evidence(pl::Status status, const std::string& summary) {
  evidence << "Evidence\n" << report_line(to_string(status), summary);
}

void Report::add_warnings(const pl::Warnings& warnings) {
  for (const std::string& warning : warnings) evidence << report_line("warning", warning);
}

void Report::add_flags_for(const pl::Warnings& warnings, std::string_view code,
                           const std::string& flags) {
  if (warnings.contains(code)) evidence << report_line("what may help", flags);
}

void Report::add_counts(const RowCounts& counts) {
  json["input"] = {{"rows", counts.kept + counts.dropped},
                   {"dropped", counts.dropped},
                   {"missing", counts.missing}};
}

void Report::add_coefficients(const Schema& schema, const Model& model, bool is_sparse) {
  const Coefficients all = coefficients_of(model, schema);
  if (!is_json && !json.contains("inference")) {
    // A gap of 1e-8 proves fewer digits than least squares has.
    const int digits = std::holds_alternative<pl::LinearModel>(model) ? 10 : 6;
    text << coefficient_table(all, schema, is_sparse, digits);
  }
  schema_ = &schema;
  slopes_.emplace(all.slopes);
  const std::vector<double> intercepts(all.intercepts.begin(), all.intercepts.end());
  json["intercept"] =
      all.outputs.empty() ? nlohmann::json(intercepts[0]) : nlohmann::json(intercepts);
}

void Report::print_text(std::ostream& out) const { out << text.str() << evidence.str(); }

void Report::print_json(std::ostream& out) const {
  out << '{';
  if (slopes_) {
    const char* separator = "";
    const auto put = [&](const nlohmann::json& item) {
      out << std::exchange(separator, ",") << "\n    " << item;
    };
    out << "\n  \"features\": [";
    schema_->for_each_name(put);
    out << "\n  ],\n  \"coefficients\": [";
    separator = "";
    if (slopes_->cols() == 1) {
      for (Eigen::Index j = 0; j < slopes_->rows(); ++j) {
        put(std::ranges::count(without_estimate_, j) > 0 ? NAN : (*slopes_)(j, 0));
      }
    } else {
      for (const auto& column : slopes_->colwise()) put(std::vector(column.begin(), column.end()));
    }
    out << "\n  ],";
  }
  out << std::string_view(json.dump(2)).substr(1) << '\n';
}

std::string summary_of(const pl::Certificate& certificate) {
  return text(std::setprecision(2),
              certificate.has_gap
                  ? text("relative gap ", std::setprecision(2), certificate.relative_gap, ", ")
                  : "",
              "KKT residual ", certificate.kkt_residual);
}

std::string summary_of(const pl::LeastSquaresReport& report) {
  const auto figure = [](double x) {
    return std::isfinite(x) ? text(std::setprecision(2), x) : "unknown";
  };
  return text("error estimate ", figure(report.error_estimate), ", condition ",
              figure(report.condition),
              report.rank < 0 ? "" : text(", rank ", report.rank, " of ", report.features));
}

std::string padding(const std::string& words, std::size_t width) {
  const auto characters = static_cast<std::size_t>(
      std::ranges::count_if(words, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
  std::string blanks(width - std::min(width, characters), ' ');
  return blanks;
}

}  // namespace cli
