#pragma once

#include <functional>
#include <string>
#include <vector>

#include "table/schema.hpp"

namespace cli {

/// Gives the texts of a column codes as they come, and then puts them in order.
class Levels {
 public:
  /// Its code, whether it is new or not.
  int add(const std::string& level);

  /// The same for a `label_text`. Fails at `where` if it cannot be a class.
  int add_numeral(const std::string& label, double number,
                  const std::function<std::string()>& where);

  /// Some row that will be fitted has this level.
  void mark_fitted(int code) { is_fitted_[code] = 1; }

  /// Writes the fitted levels into a feature's column: sorted, so that the order of the rows does
  /// not matter, but with any reference that the column already names in front. Returns the others.
  Names settle_feature(Column& column) const;

  /// The same for a target, with its classes. Plainly spelt numbers leave a column of numbers.
  void settle_target(Column& column) const;

 private:
  Names in_order(const Column& column) const;

  tables::Dictionary names_;
  pl::detail::List<double> numbers_;  ///< What each reads as, if they are numerals.
  pl::detail::List<char> is_fitted_;
};

/// The class that stands for each level of a target: its number if all are different numbers, and
/// otherwise its place. A saved model has the same in C++.
std::vector<double> classes_of(const Names& levels);

}  // namespace cli
