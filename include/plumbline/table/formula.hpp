#pragma once

#include <array>
#include <cmath>
#include <string>

#include "plumbline/table/text.hpp"

// A formula in R's sense (Chambers and Hastie, Statistical Models in S, chapter 2). A variable is
// an expression in the columns of a table, and a term is a product of variables.

namespace plumbline::detail::tables {

inline constexpr Index max_nesting = 64;
inline constexpr Index max_terms = 100'000;
inline constexpr Index max_expansion = 1'000'000;  ///< Variables in all the terms made on the way.
inline constexpr Index max_degree = 25;

struct Function {
  const char* name;
  double (*value)(double);
};

inline constexpr std::array<Function, 10> functions{{
    {"I", [](double x) { return x; }},
    {"log", [](double x) { return std::log(x); }},
    {"log2", [](double x) { return std::log2(x); }},
    {"log10", [](double x) { return std::log10(x); }},
    {"log1p", [](double x) { return std::log1p(x); }},
    {"exp", [](double x) { return std::exp(x); }},
    {"sqrt", [](double x) { return std::sqrt(x); }},
    {"abs", [](double x) { return std::abs(x); }},
    {"sin", [](double x) { return std::sin(x); }},
    {"cos", [](double x) { return std::cos(x); }},
}};

/// Each level binds more tightly than the one before. The first level compares, and gives 0 or 1.
struct Operator {
  const char* symbol;
  int level;
  double (*value)(double, double);
};

inline constexpr std::array<Operator, 11> operators{{
    {"<=", 0, [](double a, double b) { return a <= b ? 1.0 : 0.0; }},
    {">=", 0, [](double a, double b) { return a >= b ? 1.0 : 0.0; }},
    {"==", 0, [](double a, double b) { return a == b ? 1.0 : 0.0; }},
    {"!=", 0, [](double a, double b) { return a != b ? 1.0 : 0.0; }},
    {"<", 0, [](double a, double b) { return a < b ? 1.0 : 0.0; }},
    {">", 0, [](double a, double b) { return a > b ? 1.0 : 0.0; }},
    {"+", 1, [](double a, double b) { return a + b; }},
    {"-", 1, [](double a, double b) { return a - b; }},
    {"*", 2, [](double a, double b) { return a * b; }},
    {"/", 2, [](double a, double b) { return a / b; }},
    {"^", 3, [](double a, double b) { return b == 2 ? a * a : std::pow(a, b); }},
}};

/// One step of an expression in postfix order.
struct Step {
  enum class Kind { constant, column, negation, function, operation };

  Kind kind;
  Index index = 0;  ///< In `Formula::columns`, `functions` or `operators`.
  double constant = 0;
};

struct Variable {
  enum class Kind { plain, factor, effect, polynomial, raw_polynomial, offset };

  std::string name;
  Kind kind = Kind::plain;
  List<Step> steps{};
  Index degree = 1;

  /// The column that is its whole expression, or -1.
  Index column() const {
    return steps.size() == 1 && steps[0].kind == Step::Kind::column ? steps[0].index : -1;
  }

  bool is_declared_factor() const { return kind == Kind::factor || kind == Kind::effect; }

  bool is_comparison() const {
    return kind <= Kind::effect && steps.back().kind == Step::Kind::operation &&
           operators[static_cast<std::size_t>(steps.back().index)].level == 0;
  }
};

/// Variables, ascending.
using Product = std::vector<Index>;

struct Formula {
  Names columns;             ///< Those that it mentions, by name or by `.`.
  List<Variable> variables;  ///< In order of appearance.
  Index response = -1;
  List<Product> terms;  ///< By degree, and then in order of appearance.
  bool has_intercept = true;
  Product offsets;
  List<Product> effects;  ///< Each in the order in which it was written.

  /// Those in the expression of one variable, as often as they occur.
  Names columns_of(Index v) const {
    Names names;
    for (const Step& step : variables[v].steps) {
      if (step.kind == Step::Kind::column) names.push_back(name_of(columns, step.index));
    }
    return names;
  }

  /// Whether the fit needs each variable. One that was only subtracted is not needed.
  List<char> needed(bool with_response) const {
    List<char> marks(variables.size());
    if (with_response && response >= 0) marks[response] = 1;
    for (const Index v : offsets) marks[v] = 1;
    for (const List<Product>* products : {&terms, &effects}) {
      for (const Product& product : *products) {
        for (const Index v : product) marks[v] = 1;
      }
    }
    return marks;
  }
};

/// The marked places.
inline Product marked(const List<char>& marks) {
  Product places;
  for (Index v = 0; v < marks.size(); ++v) {
    if (marks[v] != 0) places.push_back(v);
  }
  return places;
}

}  // namespace plumbline::detail::tables
