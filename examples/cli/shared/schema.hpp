#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "plumbline/table.hpp"
#include "plumbline/table/plain_design.hpp"
#include "shared/text.hpp"

namespace cli {

/// How rows become X and y: a design, and what the reader must know of the cells. It is saved with
/// a model, so that new rows are read in the same way.
struct Schema {
  /// Without a formula it is `target ~ .`, and for a LIBSVM file that has no terms.
  pl::Design design = tables::make_design({}, SIZE_MAX);
  Names missing = encoding(design)->missing;
  /// Those of a LIBSVM file grow as it is read.
  std::size_t features = static_cast<std::size_t>(design.features());
  bool zero_based = false;
  bool has_formula = false;
  bool has_numerals = false;  ///< The target's levels, if any, are numbers as spelt.

  bool has_names() const { return !tables::marked(encoding(design)->parsed.needed(false)).empty(); }
  bool has_classes() const { return !design.classes().empty(); }
  bool predicts_numbers() const { return !has_classes() || has_numerals; }

  /// A class as the data spell it, or else as a number.
  std::string label(double value) const { return printable(design.label(value)); }

  /// visit(name) for the first `most` features. A LIBSVM file may have millions, named by index.
  template <class Visit>
  void for_each_name(const Visit& visit, std::size_t most = SIZE_MAX) const {
    const Names& names = design.names();
    for (std::size_t j = 0; j < std::min(features, most); ++j) {
      visit(j < names.size() ? names[j] : std::to_string(j + (zero_based ? 0 : 1)));
    }
  }

  Names feature_names() const {
    Names names;
    for_each_name([&](const std::string& name) { names.push_back(name); });
    return names;
  }
};

}  // namespace cli
