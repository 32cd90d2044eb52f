#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "plumbline/table/parse_variable.hpp"

// formula  = [variable] ~ sum [ | effect + ... ]      effect = variable : ... (or ^, as in fixest)
// sum      = crossing + ... - ...                     crossing = interaction * ... / ...
// power    = atom [ ^ number ]                        interaction = power : ...
// atom     = variable | . | (sum)                     A sum may also hold 0 and 1.

namespace plumbline::detail::tables {

/// Different products, in order of arrival.
class ProductSet {
 public:
  Index size() const { return static_cast<Index>(arrivals_.size()); }
  void add(const Product& product) { arrivals_.try_emplace(product, count_++); }
  void remove(const Product& product) { arrivals_.erase(product); }

  List<Product> list() const {
    std::map<Index, const Product*> ordered;
    for (const auto& [product, arrival] : arrivals_) ordered[arrival] = &product;
    List<Product> products;
    for (const auto& entry : ordered) products.push_back(*entry.second);
    return products;
  }

 private:
  std::map<Product, Index> arrivals_;
  Index count_ = 0;
};

class FormulaParser {
 public:
  FormulaParser(std::string_view formula, const Names& columns)
      : in_(formula), variables_(in_, columns) {}

  Formula parse() {
    if (!in_.take("~")) response();
    const std::size_t start = in_.position();
    const Scanner right_side = in_;
    if (skip_to_bar()) effects();
    taken_ = {variables_.mentioned().begin(), variables_.mentioned().end()};
    in_ = right_side;
    const List<Product> terms = sum(true).list();
    if (!in_.at_end() && !in_.take("|")) in_.fail_for_want_of("an operator, such as '+',");

    formula_.columns = variables_.mentioned();
    formula_.variables = variables_.variables();
    for (const Product& term : terms) add_term(term, start);
    std::stable_sort(formula_.terms.begin(), formula_.terms.end(),
                     [](const Product& a, const Product& b) { return a.size() < b.size(); });
    return std::move(formula_);
  }

 private:
  const Variable& variable(Index v) const { return variables_.variables()[v]; }
  bool is_offset(Index v) const { return variable(v).kind == Variable::Kind::offset; }

  void response() {
    const std::size_t start = in_.position();
    formula_.response = variables_.parse(VariableParser::Place::response);
    if (variable(formula_.response).kind > Variable::Kind::factor) {
      in_.fail(start, "the response must be one column of numbers or of levels");
    }
    in_.expect("~");
  }

  bool skip_to_bar() {
    while (!in_.at_end() && !starts_with(in_.rest(), "|")) {
      if (starts_with(in_.rest(), "`")) {
        in_.name();
      } else {
        in_.take(in_.rest().substr(0, 1));
      }
    }
    return in_.take("|");
  }

  /// They are read before the terms, as `.` leaves out their columns.
  void effects() {
    std::set<std::set<Index>> seen;
    do {
      Product effect;
      do {
        const std::size_t start = in_.position();
        const Index v = variables_.parse(VariableParser::Place::effect);
        if (variable(v).kind != Variable::Kind::effect) {
          in_.fail(start, "a fixed effect must be one column of levels");
        }
        if (std::count(effect.begin(), effect.end(), v) == 0) effect.push_back(v);
        spend(effect);
      } while (in_.take(":") || in_.take("^"));
      if (seen.emplace(effect.begin(), effect.end()).second) formula_.effects.push_back(effect);
    } while (in_.take("+"));
    if (!in_.at_end()) in_.fail_for_want_of("'+' or ':', between fixed effects,");
  }

  void add_term(const Product& term, std::size_t start) {
    if (term.size() == 1 && is_offset(term[0])) return formula_.offsets.push_back(term[0]);
    for (const Index v : term) {
      if (is_offset(v)) in_.fail(start, variable(v).name + " cannot be part of an interaction");
      if (v == formula_.response) {
        in_.fail(start, "the response " + in_quotes(variable(v).name) + " is also among the terms");
      }
    }
    formula_.terms.push_back(term);
  }

  void spend(const Product& product) {
    expansion_ += static_cast<Index>(product.size());
    if (expansion_ <= max_expansion) return;
    in_.fail(in_.position(), text("the terms that it expands to so far, with repeats, hold more ",
                                  "than the limit of ", max_expansion, " variables"));
  }

  void add(ProductSet& set, const Product& product) {
    spend(product);
    set.add(product);
    if (set.size() > max_terms) {
      in_.fail(in_.position(), text("it has more than the limit of ", max_terms, " terms"));
    }
  }

  /// Adds the product of each on the left with each on the right.
  void add_products(ProductSet& set, const List<Product>& left, const List<Product>& right) {
    if (left.empty() || right.empty()) in_.fail(in_.position(), "one side of a product is empty");
    for (const Product& a : left) {
      for (const Product& b : right) {
        Product both;
        std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
        add(set, both);
      }
    }
  }

  /// The whole sum is added if `is_added`, and otherwise taken away.
  ProductSet sum(bool is_added) {
    ProductSet all;
    bool is_plus = !in_.take("-");
    if (is_plus) in_.take("+");
    do {
      const std::size_t start = in_.position();
      if (const auto number = in_.number()) {
        if (*number != 0 && *number != 1) in_.fail(start, "arithmetic needs I() around it");
        formula_.has_intercept = (*number == 1) == (is_plus == is_added);
      } else {
        for (const Product& product : crossing(is_plus == is_added).list()) {
          is_plus ? add(all, product) : all.remove(product);
        }
      }
      is_plus = in_.take("+");
    } while (is_plus || in_.take("-"));
    return all;
  }

  /// a * b is a + b + a:b, and a / b is a + a:b.
  ProductSet crossing(bool is_added) {
    ProductSet all = interaction(is_added);
    for (bool crosses = false; (crosses = in_.take("*")) || in_.take("/");) {
      List<Product> left = all.list();
      const List<Product> right = interaction(is_added).list();
      if (crosses) {
        for (const Product& product : right) add(all, product);
      } else {
        std::set<Index> outer;
        for (const Product& product : left) {
          spend(product);
          outer.insert(product.begin(), product.end());
        }
        left = List<Product>(outer.empty() ? 0 : 1, Product(outer.begin(), outer.end()));
      }
      add_products(all, left, right);
    }
    return all;
  }

  ProductSet interaction(bool is_added) {
    ProductSet all = power(is_added);
    while (in_.take(":")) {
      const List<Product> left = std::exchange(all, {}).list();
      add_products(all, left, power(is_added).list());
    }
    return all;
  }

  ProductSet power(bool is_added) {
    ProductSet all = atom(is_added);
    if (!in_.take("^")) return all;
    const std::size_t start = in_.position();
    const double exponent = in_.number().value_or(0);
    if (exponent < 1 || exponent != std::floor(exponent)) {
      in_.fail(start, "a power of terms must be a whole number; arithmetic needs I() around it");
    }
    if (all.size() == 1) {  // R reads x^2 as x, which nobody means.
      in_.fail(start, "a power of one term is that term; for its square write I(x^2)");
    }
    const List<Product> base = all.list();
    for (Index k = 1; k < base.size() && to_double(k) < exponent; ++k) {
      const List<Product> lower = std::exchange(all, {}).list();
      add_products(all, base, lower);
    }
    return all;
  }

  ProductSet atom(bool is_added) {
    const std::size_t start = in_.position();
    ProductSet all;
    if (in_.take("(")) {
      all = in_.nested([&] { return sum(is_added); });
      in_.expect(")");
    } else if (in_.word() == "." && in_.take(".")) {
      for (const std::string& name : variables_.available()) {
        if (taken_.count(name) == 0) add(all, {variables_.of_column(name)});
      }
    } else if (in_.number()) {
      in_.fail(start, "arithmetic needs I() around it");
    } else {
      add(all, {variables_.parse(VariableParser::Place::term)});
    }
    return all;
  }

  Scanner in_;
  VariableParser variables_;
  Formula formula_;
  std::set<std::string> taken_;  ///< The columns that `.` leaves out.
  Index expansion_ = 0;
};

/// `columns` are those of the table, in its order.
inline Formula parse_formula(std::string_view formula, const Names& columns) {
  return FormulaParser(formula, columns).parse();
}

}  // namespace plumbline::detail::tables
