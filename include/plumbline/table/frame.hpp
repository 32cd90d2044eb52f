#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <unordered_map>

#include "plumbline/io/number.hpp"
#include "plumbline/table/design.hpp"

namespace plumbline::detail::tables {

/// The variables of a formula in the rows of one table: R's model frame, computed on demand.
class Frame {
 public:
  /// `needed` marks the variables that will be asked for. All must outlive this.
  Frame(const Encoding& encoding, const Table& table, const List<char>& needed)
      : encoding_(encoding),
        formula_(encoding.parsed),
        table_(table),
        sources_(static_cast<Index>(formula_.columns.size())),
        known_(needed.size()) {
    for (const std::string& code : encoding.missing) {
      if (const auto value = io::parse_real(code)) missing_numbers_.push_back(*value);
    }
    for (Index v = 0; v < needed.size(); ++v) {
      const Variable& variable = formula_.variables[v];
      for (const Step& step : variable.steps) {
        if (needed[v] == 0 || step.kind != Step::Kind::column) continue;
        const Cells& held = open(step.index);
        const bool is_declared = variable.is_declared_factor() || is_known_text(v);
        if (!held.objection.empty() && !(is_declared && is_text(v))) reject(held.objection);
      }
    }
  }

  /// Whether the variable is just a column of text.
  bool is_text(Index v) const {
    const Index c = formula_.variables[v].column();
    return c >= 0 && sources_[c].cells->texts != nullptr;
  }

  /// The first column of a variable that has no value in this row, or -1.
  Index gap(Index v, Index row) const {
    for (const Step& step : formula_.variables[v].steps) {
      if (step.kind != Step::Kind::column) continue;
      const Source& source = sources_[step.index];
      if (source.cells->texts == nullptr) {
        if (is_missing(source.cells->numbers[row])) return step.index;
      } else if (const int code = source.cells->codes[row]; code < 0 || source.is_gap[code] != 0) {
        return step.index;
      }
    }
    return -1;
  }

  /// NaN unless every step is finite.
  double try_value(Index v, Index row) {
    stack_.clear();
    for (const Step& step : formula_.variables[v].steps) {
      const auto index = static_cast<std::size_t>(step.index);
      if (step.kind == Step::Kind::constant) stack_.push_back(step.constant);
      if (step.kind == Step::Kind::column) stack_.push_back(number(step.index, row));
      if (step.kind == Step::Kind::negation) stack_.back() = -stack_.back();
      if (step.kind == Step::Kind::function) stack_.back() = functions[index].value(stack_.back());
      if (step.kind == Step::Kind::operation) {
        const double right = stack_.back();
        stack_.pop_back();
        stack_.back() = operators[index].value(stack_.back(), right);
      }
      if (!is_finite(stack_.back())) return no_number;
    }
    return stack_.back() + 0.0;  // Without the sign of a zero.
  }

  double value(Index v, Index row) {
    const double x = try_value(v, row);
    if (!is_finite(x)) refuse_value({v}, row, formula_.variables[v].name);
    return x;
  }

  /// The level of a factor, as text.
  std::string label(Index v, Index row) {
    if (is_text(v)) return text_at(formula_.variables[v].column(), row);
    const double x = value(v, row);
    return !formula_.variables[v].is_comparison() ? exact_text(x) : x != 0 ? "TRUE" : "FALSE";
  }

  /// A number that rows share if they have the same level.
  double key(Index v, Index row) {
    return is_text(v) ? sources_[formula_.variables[v].column()].cells->codes[row] : value(v, row);
  }

  /// The place of its level in the variable's basis, or -1.
  int level(Index v, Index row) {
    const auto [entry, is_new] = known_[v].try_emplace(key(v, row));
    if (!is_new) return entry->second;
    const Basis& basis = encoding_.bases[v];
    const std::string spelt = label(v, row);
    entry->second = basis.levels.find(spelt);
    if (entry->second < 0 && (basis.from_numbers || ends_with(spelt, ".0"))) {
      if (const auto x = io::parse_real(spelt)) entry->second = basis.levels.find(exact_text(*x));
    }
    return entry->second;
  }

  /// The row, and the columns of these variables.
  std::string where(const Product& variables, Index row) const {
    return place(table_, row, columns_of(variables).texts());
  }

  [[noreturn]] void refuse_value(const Product& variables, Index row,
                                 const std::string& what) const {
    const Dictionary columns = columns_of(variables);
    for (const std::string& name : columns.texts()) {
      const std::string cell = table_[name].text(row);
      if (is_finite(io::parse_real(cell).value_or(no_number))) continue;
      if (variables.size() > 1 && table_[name].is_text()) continue;
      reject(place(table_, row, {name}), ": ", in_quotes(cell), " is not a finite number");
    }
    const auto shown = [&](const std::string& name) {
      return abridged(name) + " is " + abridged(table_[name].text(row));
    };
    reject(where(variables, row), ": ", abridged(what), " is not finite in this row, where ",
           detail::listed(columns.texts(), shown));
  }

 private:
  struct Source {
    const Cells* cells = nullptr;
    List<double> numbers{};  ///< What each text reads as, or NaN.
    List<char> is_gap{};     ///< Whether each text is a code for a missing value.
  };

  bool is_known_text(Index v) const {
    return v < encoding_.bases.size() && encoding_.bases[v].is_factor();
  }

  bool is_missing(double x) const {
    return is_nan(x) || std::count(missing_numbers_.begin(), missing_numbers_.end(), x) > 0;
  }

  const Cells& open(Index c) {
    Source& source = sources_[c];
    if (source.cells != nullptr) return *source.cells;
    source.cells = &cells(table_[name_of(formula_.columns, c)]);
    if (source.cells->texts == nullptr) return *source.cells;
    const Names& codes = encoding_.missing;
    for (const std::string& each : source.cells->texts->texts()) {
      const std::optional<double> x = io::parse_real(each);
      source.numbers.push_back(x.value_or(no_number));
      const bool is_gap = (x && is_missing(*x)) || std::count(codes.begin(), codes.end(), each) > 0;
      source.is_gap.push_back(is_gap ? 1 : 0);
    }
    return *source.cells;
  }

  double number(Index c, Index row) const {
    const Cells& held = *sources_[c].cells;
    return held.texts == nullptr ? held.numbers[row] : sources_[c].numbers[held.codes[row]];
  }

  const std::string& text_at(Index c, Index row) const {
    return (*sources_[c].cells->texts)[sources_[c].cells->codes[row]];
  }

  Dictionary columns_of(const Product& variables) const {
    Dictionary columns;
    for (const Index v : variables) {
      for (const Step& step : formula_.variables[v].steps) {
        if (step.kind == Step::Kind::column) columns.add(name_of(formula_.columns, step.index));
      }
    }
    return columns;
  }

  const Encoding& encoding_;
  const Formula& formula_;
  const Table& table_;
  List<Source> sources_;
  List<double> missing_numbers_;
  List<std::unordered_map<double, int>> known_;  ///< For each factor, the level of each key.
  List<double> stack_;
};

}  // namespace plumbline::detail::tables
