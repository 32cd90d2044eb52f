#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <utility>
#include <vector>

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

}  // namespace

void Report::line(const std::string& label, const std::string& value) {
  text << report_line(label, value);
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
  if (!is_json) {
    // A gap of 1e-8 proves fewer digits than least squares has.
    const int digits = std::holds_alternative<pl::LinearModel>(model) ? 10 : 6;
    text << coefficient_table(all, schema, is_sparse, digits);
    return;
  }
  schema_ = &schema;
  slopes_.emplace(all.slopes);
  const std::vector<double> intercepts(all.intercepts.begin(), all.intercepts.end());
  json["intercept"] =
      all.outputs.empty() ? nlohmann::json(intercepts[0]) : nlohmann::json(intercepts);
}

void Report::print() const {
  if (!is_json) {
    std::cout << text.str() << evidence.str();
    return;
  }
  std::cout << '{';
  if (slopes_) {
    const char* separator = "";
    const auto put = [&](const nlohmann::json& item) {
      std::cout << std::exchange(separator, ",") << "\n    " << item;
    };
    std::cout << "\n  \"features\": [";
    schema_->for_each_name(put);
    std::cout << "\n  ],\n  \"coefficients\": [";
    separator = "";
    if (slopes_->cols() == 1) {
      for (Eigen::Index j = 0; j < slopes_->rows(); ++j) {
        put(std::ranges::count(without_estimate, j) > 0 ? NAN : (*slopes_)(j, 0));
      }
    } else {
      for (const auto& column : slopes_->colwise()) put(std::vector(column.begin(), column.end()));
    }
    std::cout << "\n  ],";
  }
  std::cout << std::string_view(json.dump(2)).substr(1) << '\n';
}

std::string summary_of(const pl::Certificate& certificate) {
  return text(std::setprecision(2),
              certificate.has_gap
                  ? text("relative gap ", std::setprecision(2), certificate.relative_gap, ", ")
                  : "",
              "KKT residual ", certificate.kkt_residual);
}

std::string padding(const std::string& words, std::size_t width) {
  const auto characters = static_cast<std::size_t>(
      std::ranges::count_if(words, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
  std::string blanks(width - std::min(width, characters), ' ');
  return blanks;
}

std::string csv_cell(std::string words) {
  const bool is_formula =
      words.size() > 1 && words.find_first_of("=+-@\t\r\n") == 0 && !is_number(words);
  if (is_formula) words.insert(0, 1, '\'');
  if (words.find_first_of(",;\"\r\n") == std::string::npos) return words;
  return text(std::quoted(words, '"', '"'));
}

}  // namespace cli
