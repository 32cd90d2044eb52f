#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "shared/schema.hpp"
#include "table/options.hpp"

namespace cli {

/// Gathers the texts of a column as they come, and then puts them in order.
class Levels {
 public:
  explicit Levels(std::string column, std::optional<std::string> reference = {})
      : column_(std::move(column)), reference_(std::move(reference)) {}

  /// `is_fitted` if a row that will be fitted has it.
  void add(const std::string& level, bool is_fitted);

  /// For a `label_text`. Fails at `where` if it cannot be a class.
  void add_numeral(const std::string& label, double number,
                   const std::function<std::string()>& where);

  /// Those of a feature: sorted, so that the order of the rows does not matter, but with any
  /// reference in front.
  Names fitted() const;
  Names unfitted() const;

  /// Makes them the target, with its classes. Plainly spelt numbers leave a column of numbers.
  void settle_target(tables::PlainDesign& plain) const;

 private:
  Names in_order() const;
  bool is_fitted(const std::string& level) const { return is_fitted_[names_.find(level)] != 0; }

  std::string column_;
  std::optional<std::string> reference_;  ///< The level that the user has named as the first.
  tables::Dictionary names_;
  pl::detail::List<double> numbers_;  ///< What each reads as, if they are numerals.
  pl::detail::List<char> is_fitted_;
};

}  // namespace cli
