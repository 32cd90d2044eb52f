#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

#include "plumbline/analysis/progress.hpp"
#include "plumbline/core/list.hpp"
#include "plumbline/core/warning.hpp"
#include "plumbline/data/names.hpp"
#include "plumbline/model/linear_model.hpp"

namespace plumbline {

struct DiagnoseOptions {
  /// One for each column, for printing. Empty gives x0, x1, ...
  std::vector<std::string> names = {};
  /// With `none`, nothing is centred and there is no column of ones.
  Intercept intercept = Intercept::free;
  /// `effective_rank` counts the singular values above this fraction of the largest.
  double rank_threshold = 1e-3;
  /// Pairs are listed if their correlation exceeds this in size.
  double correlation_threshold = 0.95;
  /// A variance inflation factor above this makes a near dependency.
  double inflation_threshold = 100;
  int threads = 0;
  std::size_t memory_limit = detail::default_memory_limit;
  std::chrono::duration<double> time_limit = std::chrono::duration<double>::max();
  const std::atomic<bool>* cancel = nullptr;
  AnalysisObserver observer{};
};

/// Up to rounding, column = sum_k multipliers[k] * others[k] + constant, in the caller's units.
struct Dependency {
  Index column = 0;
  std::vector<Index> others = {};
  std::vector<double> multipliers = {};
  /// Exactly 0 if the intercept is no part of the dependency.
  double constant = 0;
};

/// The other columns, chiefly `others`, leave only the fraction `unexplained` of the column's
/// variance.
struct NearDependency {
  Index column = 0;
  std::vector<Index> others = {};
  double unexplained = 0;
};

struct CorrelatedPair {
  Index first = 0;
  Index second = 0;
  double correlation = 0;
};

/// A value such as -999 that ends a column's range, far from the rest, in several rows.
struct MissingCode {
  Index column = 0;
  double value = 0;
  Index count = 0;
};

/// What is the matter with a design matrix, if anything. Print it for a summary with advice.
struct Diagnostics {
  /// Rows of positive weight.
  Index rows = 0;
  std::vector<std::string> names = {};

  /// Of the centred columns scaled to unit length: min(rows, columns) values, descending, and zero
  /// past the rank.
  Eigen::VectorXd singular_values = {};
  /// Independent columns, the intercept not counted.
  Index rank = 0;
  Index effective_rank = 0;
  /// The largest singular value over the smallest. Infinite if columns are dependent.
  double condition = 1;
  /// That of the raw X'X, with its column of ones.
  double gram_condition = 1;
  /// Whether `gram_condition` is above 1e6 only through the units and offsets of the columns.
  bool only_units = false;

  /// 1 / (1 - R^2) for each column on all the others. Infinite for the members of a dependency.
  Eigen::VectorXd variance_inflation = {};
  /// A constant column has correlation 0 with every other.
  DenseMatrix correlations = {};
  /// The strongest first.
  std::vector<CorrelatedPair> correlated_pairs = {};

  std::vector<Index> constant_columns = {};
  /// Dropping each `column`, and the constant columns, leaves full rank and the same predictions.
  std::vector<Dependency> dependencies = {};
  /// Among the independent columns. Each is found with the `column` of those before it dropped.
  std::vector<NearDependency> near_dependencies = {};
  std::vector<MissingCode> missing_codes = {};

  Warnings warnings = {};
  std::vector<std::string> advice = {};
};

namespace detail::analysis {

/// For example "kelvin = celsius + 273.15".
inline std::string equation_text(const std::vector<std::string>& names,
                                 const Dependency& dependency) {
  constexpr std::size_t shown = 8;
  std::string sum;
  const auto append = [&](double value, const std::string& name) {
    sum += value < 0 ? (sum.empty() ? "-" : " - ") : (sum.empty() ? "" : " + ");
    const std::string size = rounded(std::abs(value), 6);
    sum += name.empty() ? size : size == "1" ? name : size + " " + name;
  };
  const std::size_t count = dependency.others.size();
  for (std::size_t k = 0; k < std::min(count, shown); ++k) {
    append(dependency.multipliers[k], name_of(names, dependency.others[k]));
  }
  if (count > shown) sum += text(" + (", count - shown, " more terms)");
  if (dependency.constant != 0) append(dependency.constant, "");
  return name_of(names, dependency.column) + " = " + sum;
}

/// A line for each of the first few findings, under one label.
template <class Findings, class Describe>
std::string finding_lines(const char* label, const Findings& findings, const Describe& describe) {
  constexpr std::size_t shown = 8;
  std::string lines;
  for (std::size_t k = 0; k < std::min(findings.size(), shown); ++k) {
    lines += report_line(k == 0 ? label : "", describe(findings[k]));
  }
  if (findings.size() > shown) lines += report_line("", "and ", findings.size() - shown, " more");
  return lines;
}

inline std::string spectrum_text(const Eigen::VectorXd& values) {
  const auto list = [](const Eigen::VectorXd& part) {
    return listed(part, [](double value) { return rounded(value); });
  };
  return values.size() <= 8 ? list(values)
                            : list(values.head(4)) + ", ..., " + list(values.tail(4));
}

/// The few highest variance inflation factors.
inline std::string inflation_text(const Diagnostics& d) {
  Indices columns = all_indices(d.variance_inflation.size());
  std::stable_sort(columns.begin(), columns.end(), [&](Index a, Index b) {
    return d.variance_inflation[a] > d.variance_inflation[b];
  });
  columns.resize(std::min<Index>(columns.size(), 4));
  return listed(columns, [&](Index j) {
    return name_of(d.names, j) + " " + rounded(d.variance_inflation[j], 4);
  });
}

}  // namespace detail::analysis

inline std::ostream& operator<<(std::ostream& out, const Diagnostics& d) {
  using detail::report_line;
  using detail::rounded;
  using detail::text;
  using detail::analysis::finding_lines;
  const auto name = [&](Index j) { return detail::name_of(d.names, j); };
  const auto as_is = [](const std::string& line) { return line; };

  return out << text("Diagnostics: ", d.rows, " rows, ", d.names.size(), " features\n")
             << report_line("rank", d.rank, " of ", d.names.size(), "; effective rank ",
                            d.effective_rank)
             << report_line("singular values", detail::analysis::spectrum_text(d.singular_values))
             << report_line("condition", rounded(d.condition), " (scaled columns), ",
                            rounded(d.gram_condition), " (raw X'X",
                            d.only_units ? ", above 1e6 through units alone)" : ")")
             << report_line("highest VIF", detail::analysis::inflation_text(d))
             << finding_lines("missing code?", d.missing_codes,
                              [&](const MissingCode& code) {
                                return text(name(code.column), " is ", rounded(code.value, 15),
                                            " in ", code.count, " rows");
                              })
             << finding_lines("constant", d.constant_columns, name)
             << finding_lines("dependent", d.dependencies,
                              [&](const Dependency& exact) {
                                return detail::analysis::equation_text(d.names, exact);
                              })
             << finding_lines("nearly dependent", d.near_dependencies,
                              [&](const NearDependency& nearly) {
                                return text(name(nearly.column), " on ",
                                            detail::listed_names(d.names, nearly.others),
                                            " (1 - R^2 = ", rounded(nearly.unexplained, 2), ')');
                              })
             << finding_lines("correlated", d.correlated_pairs,
                              [&](const CorrelatedPair& pair) {
                                return text(name(pair.first), " and ", name(pair.second), ": ",
                                            rounded(pair.correlation, 4));
                              })
             << finding_lines("warning", d.warnings, as_is)
             << finding_lines("advice", d.advice, as_is);
}

}  // namespace plumbline
