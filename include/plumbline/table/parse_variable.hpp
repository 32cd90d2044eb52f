#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/table/dictionary.hpp"
#include "plumbline/table/scanner.hpp"

// variable   = factor(expression) | poly(expression, degree) | offset(expression) | operand
// expression = operands joined by `operators`, with signs
// operand    = number | column | function(expression) | (expression)

namespace plumbline::detail::tables {

/// Reads variables, and numbers the different ones.
class VariableParser {
 public:
  VariableParser(Scanner& in, const Names& columns) : in_(in), available_(columns) {}

  const Names& available() const { return available_.texts(); }
  const Names& mentioned() const { return mentioned_.texts(); }
  const List<Variable>& variables() const { return variables_; }

  /// In the response, arithmetic needs no I() around it. A fixed effect needs no factor().
  enum class Place { response, term, effect };

  Index parse(Place place) {
    const std::size_t start = in_.position();
    const bool is_wrapped = Scanner(in_).take_call("I");
    Variable variable;
    steps_.clear();
    if (in_.take_call("factor") || in_.take_call("C") || in_.take_call("as.factor")) {
      variable.kind = Variable::Kind::factor;
      const std::size_t inner = in_.position();
      expression();
      variable.name = in_.since(inner);
      in_.expect(")");
    } else if (in_.take_call("poly")) {
      polynomial(variable);
    } else if (in_.take_call("offset")) {
      variable.kind = Variable::Kind::offset;
      closed_expression();
    } else if (place == Place::response) {
      expression();
    } else {
      operand();
    }
    variable.steps = steps_;
    if (std::none_of(steps_.begin(), steps_.end(), is_column)) {
      in_.fail(start, "this is a constant; it must use a column");
    }
    if (variable.column() >= 0 && variable.kind <= Variable::Kind::factor && !is_wrapped) {
      variable.name = mentioned_[variable.column()];
    }
    if (variable.name.empty()) variable.name = in_.since(start);
    if (place == Place::effect && variable.kind <= Variable::Kind::factor) {
      variable.kind = Variable::Kind::effect;
    }
    return add(std::move(variable));
  }

  Index of_column(const std::string& name) {
    Variable variable{name};
    variable.steps.push_back({Step::Kind::column, mentioned_.add(name)});
    return add(std::move(variable));
  }

 private:
  static bool is_column(const Step& step) { return step.kind == Step::Kind::column; }

  /// Two spellings of one expression are one variable.
  Index add(Variable variable) {
    std::vector<double> key{static_cast<double>(variable.kind), to_double(variable.degree)};
    for (const Step& step : variable.steps) {
      key.insert(key.end(), {static_cast<double>(step.kind), to_double(step.index), step.constant});
    }
    const auto [entry, is_new] = numbers_.try_emplace(std::move(key), variables_.size());
    if (is_new) variables_.push_back(std::move(variable));
    return entry->second;
  }

  void polynomial(Variable& variable) {
    variable.kind = Variable::Kind::polynomial;
    expression();
    in_.expect(",");
    if (in_.take("degree")) in_.expect("=");
    const std::size_t start = in_.position();
    const double degree = in_.number().value_or(0);
    if (degree < 1 || degree > max_degree || degree != std::floor(degree)) {
      in_.fail(start, text("the degree must be a whole number from 1 to ", max_degree));
    }
    variable.degree = static_cast<Index>(degree);
    if (in_.take(",")) {
      in_.expect("raw");
      in_.expect("=");
      if (in_.take("TRUE") || in_.take("T")) {
        variable.kind = Variable::Kind::raw_polynomial;
      } else if (!in_.take("FALSE") && !in_.take("F")) {
        in_.fail_for_want_of("TRUE or FALSE");
      }
    }
    in_.expect(")");
  }

  void closed_expression() {
    expression();
    in_.expect(")");
  }

  /// Precedence climbing. A sign binds less tightly than a power, and powers group from the right.
  Index expression(int least = 0) {
    constexpr int power = 3;
    const auto inner = [&](int level) { return in_.nested([&] { return expression(level); }); };
    if (in_.take("-")) {
      inner(power);
      steps_.push_back({Step::Kind::negation});
    } else if (in_.take("+")) {
      inner(power);
    } else {
      operand();
    }
    const auto take = [&](const Operator& op) { return op.level >= least && in_.take(op.symbol); };
    for (;;) {
      const std::size_t start = in_.position();
      const auto found = std::find_if(operators.begin(), operators.end(), take);
      if (found == operators.end()) return steps_.size();
      if (found->level == 0 && least < 0) in_.fail(start, "join comparisons with *, in brackets");
      if (found->level == 0) least = -1;
      found->level == power ? inner(power) : expression(found->level + 1);
      steps_.push_back({Step::Kind::operation, found - operators.begin()});
    }
  }

  void operand() {
    const std::size_t start = in_.position();
    if (const auto value = in_.number()) return steps_.push_back({Step::Kind::constant, 0, *value});
    const auto is_called = [&](const Function& function) { return in_.take_call(function.name); };
    const Index f = std::find_if(functions.begin(), functions.end(), is_called) - functions.begin();
    const bool is_call = f < static_cast<Index>(functions.size());
    if (is_call || in_.take("(")) {
      in_.nested([&] { return expression(); });
      in_.expect(")");
      if (is_call && f > 0) steps_.push_back({Step::Kind::function, f});
      return;
    }
    const std::string name = in_.name();
    if (starts_with(in_.rest(), "(")) {
      const auto name_of = [](const Function& function) { return std::string(function.name); };
      in_.fail(start,
               text(in_quotes(name), " is not a function here. There are ",
                    detail::listed(functions, name_of, functions.size()),
                    ", and for a whole variable factor, C, poly and offset. An odd name of a "
                    "column needs `backticks`"));
    }
    if (available_.find(name) < 0) in_.fail(start, no_such_column(name, available()));
    steps_.push_back({Step::Kind::column, mentioned_.add(name)});
  }

  Scanner& in_;
  Dictionary available_;
  Dictionary mentioned_;
  List<Variable> variables_;
  std::map<std::vector<double>, Index> numbers_;
  List<Step> steps_;
};

}  // namespace plumbline::detail::tables
