#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "table/schema.hpp"

namespace cli {

/// Gives the texts of a column codes as they come, and then puts them in order.
class Levels {
 public:
  Levels() = default;
  /// Settled from the start.
  explicit Levels(const Column& column);

  std::size_t size() const { return levels_.size(); }
  std::optional<std::size_t> find(const std::string& level) const;
  /// Its code, whether it is new or not.
  std::size_t add(const std::string& level);

  /// The same for a `label_text`. Fails at `where` if it cannot be a class.
  std::size_t add_numeral(const std::string& label, double number,
                          const std::function<std::string()>& where);

  /// Some row that will be fitted has this level.
  void mark_fitted(std::size_t code) { levels_[code].is_fitted = true; }

  /// Writes the fitted levels into a feature's column: sorted, so that the order of the rows does
  /// not matter, but with any reference that the column already names in front.
  void settle_feature(Column& column);

  /// The same for a target, with its classes. Plainly spelt numbers leave a column of numbers.
  void settle_target(Column& column);

  const std::string& name(std::size_t code) const { return levels_[code].name; }

  /// What a settled level stands for: a feature's place among the levels, or a target's class.
  std::optional<double> value(std::size_t code) const { return levels_[code].value; }

 private:
  struct Level {
    std::string name;
    std::optional<double> number{};  ///< What a numeral reads as.
    std::optional<double> value{};
    bool is_fitted = false;
  };

  std::vector<Level*> in_order(const Column& column);

  std::vector<Level> levels_;  ///< By code.
  std::map<std::string, std::size_t> codes_;
};

/// The class that stands for each level of a target: its number if all are different numbers, and
/// otherwise its place. A saved model has the same in C++.
std::vector<double> classes_of(const Names& levels);

}  // namespace cli
