#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "plumbline/table/frame.hpp"

// What a design takes from its first table.

namespace plumbline::detail::tables {

/// Sorted: numbers by value, and texts by their bytes.
inline Basis learn_levels(Frame& frame, const Variable& variable, Index v, const Product& rows) {
  if (variable.is_comparison()) return {Dictionary({"FALSE", "TRUE"})};
  std::unordered_map<double, Index> examples;
  for (const Index row : rows) examples.try_emplace(frame.key(v, row), row);
  std::vector<std::pair<double, std::string>> levels;
  levels.reserve(examples.size());
  for (const auto& [key, row] : examples) {
    if (std::abs(key) >= 0x1p53) {
      reject(frame.where({v}, row), ": ", exact_text(key), " is past 2^53, where different codes",
             " round alike; give the column as text, or read it as categorical");
    }
    levels.emplace_back(frame.is_text(v) ? 0 : key, frame.label(v, row));
  }
  std::sort(levels.begin(), levels.end());
  Basis basis{{}, !frame.is_text(v)};
  for (const auto& level : levels) basis.levels.add(level.second);
  return basis;
}

/// Stieltjes' procedure, about the mean so that a distant origin costs no digits.
inline Basis learn_polynomials(const Eigen::VectorXd& x, const Variable& variable) {
  const Index n = x.size();
  const Index degree = variable.degree;
  std::set<double> different;
  for (Index i = 0; i < n && static_cast<Index>(different.size()) <= degree; ++i) {
    different.insert(x[i]);
  }
  if (static_cast<Index>(different.size()) <= degree) {
    reject(variable.name, " needs more than ", degree, " different values, but has ",
           different.size());
  }
  Basis basis{{}, false, Eigen::VectorXd(degree), Eigen::VectorXd(degree + 1)};
  const double mean = x.mean();
  basis.norms[0] = std::sqrt(to_double(n));
  Eigen::VectorXd lower = Eigen::VectorXd::Zero(n);
  Eigen::VectorXd q = Eigen::VectorXd::Constant(n, 1 / basis.norms[0]);
  for (Index k = 0; k < degree; ++k) {
    double shift = 0;
    for (Index i = 0; i < n; ++i) shift += (x[i] - mean) * q[i] * q[i];
    basis.centres[k] = mean + shift;
    for (Index i = 0; i < n; ++i) {
      lower[i] = (x[i] - basis.centres[k]) * q[i] - basis.norms[k] * lower[i];
    }
    q.swap(lower);
    q /= basis.norms[k + 1] = q.norm();
  }
  if (!all_finite(q) || !all_finite(basis.norms)) {
    reject("the values in ", variable.name, " are too large or too small; rescale them");
  }
  return basis;
}

/// The different combinations of levels in these rows, ascending, one after another.
inline List<int> learn_combinations(Frame& frame, const Product& effect, const Product& rows) {
  List<int> all;
  for (const Index row : rows) {
    for (const Index v : effect) all.push_back(frame.level(v, row));
  }
  const auto width = static_cast<Index>(effect.size());
  List<const int*> order;
  for (Index k = 0; k < all.size(); k += width) order.push_back(&all[k]);
  std::sort(order.begin(), order.end(), [&](const int* a, const int* b) {
    return std::lexicographical_compare(a, a + width, b, b + width);
  });
  List<int> different;
  for (const int* levels : order) {
    if (!different.empty() && std::equal(levels, levels + width, different.end() - width)) continue;
    different.insert(different.end(), levels, levels + width);
  }
  return different;
}

inline void learn_bases(Encoding& encoding, const Table& table) {
  const Formula& formula = encoding.parsed;
  const List<char> needed = formula.needed(true);
  const Product variables = marked(needed);
  Frame frame(encoding, table, needed);
  Product rows;
  for (Index row = 0; row < table.rows(); ++row) {
    const auto has_gap = [&](Index v) { return frame.gap(v, row) >= 0; };
    if (std::none_of(variables.begin(), variables.end(), has_gap)) rows.push_back(row);
  }
  if (table.rows() == 0) reject("the table has no rows");
  if (rows.empty()) {
    const auto has_gap = [&](Index v) { return frame.gap(v, 0) >= 0; };
    reject(frame.where({*std::find_if(variables.begin(), variables.end(), has_gap)}, 0),
           ": the value is missing, and no row has every value that the formula uses");
  }

  encoding.bases.resize(needed.size());
  for (const Index v : variables) {
    const Variable& variable = formula.variables[v];
    if (variable.is_declared_factor() || variable.is_comparison() ||
        (variable.kind == Variable::Kind::plain && frame.is_text(v))) {
      encoding.bases[v] = learn_levels(frame, variable, v, rows);
    } else if (variable.kind == Variable::Kind::polynomial) {
      const auto x = [&](Index i) { return frame.value(v, rows[static_cast<std::size_t>(i)]); };
      encoding.bases[v] = learn_polynomials(tabulate(static_cast<Index>(rows.size()), x), variable);
    }
  }
  for (const Product& effect : formula.effects) {
    encoding.combinations.push_back(effect.size() > 1 ? learn_combinations(frame, effect, rows)
                                                      : List<int>());
  }
}

}  // namespace plumbline::detail::tables
