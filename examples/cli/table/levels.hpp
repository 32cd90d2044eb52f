#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/schema.hpp"

namespace cli {

/// Gives the texts of a column codes as they come, and then puts them in order.
class Levels {
 public:
  Levels() = default;
  /// Settled from the start.
  explicit Levels(const Names& levels);

  std::size_t size() const { return codes_.size(); }
  std::optional<std::size_t> find(std::string_view cell) const;
  std::size_t add(std::string_view cell);
  /// An earlier level that differs only by case or a final full stop, or null.
  const std::string* twin_of(std::string_view cell) const;

  /// Writes them into the column: sorted, so that the order of the rows does not matter, but with
  /// any reference that the column already names in front.
  void settle(Column& column);

  /// The place of a code among the settled levels.
  std::size_t place(std::size_t code) const { return places_[code]; }

 private:
  std::map<std::string, std::size_t> codes_;
  std::map<std::string, std::string> spellings_;
  std::vector<std::size_t> places_;
};

}  // namespace cli
