// Picking columns by name, and telling numbers from text.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "table/options.hpp"
#include "table/schema.hpp"
#include "table/splitter.hpp"

namespace cli {

class Header {
 public:
  Header(std::string file, Names names);

  const std::string& file() const { return file_; }
  std::size_t size() const { return names_.size(); }
  /// Rows may leave out the columns past this, which have no names.
  std::size_t named_size() const { return named_size_; }
  bool is_named(std::size_t j) const { return !names_[j].empty(); }
  /// A column without a name goes by its position, from 1.
  std::string name(std::size_t j) const { return is_named(j) ? names_[j] : text(j + 1); }
  std::string list() const;

  /// Case matters only where it tells two columns apart.
  std::optional<std::size_t> find(const std::string& name) const;
  /// `asker` is who wants it, for the message if it is not there.
  std::size_t position(const std::string& name, const std::string& asker) const;

 private:
  std::string file_;
  Names names_;
  std::size_t named_size_ = 0;
  std::multimap<std::string, std::size_t> by_lower_case_;
};

/// The columns that the options ask for. Their levels are yet to be found, but for a reference
/// that the user has named.
Schema choose_columns(const Header& header, const std::deque<Record>& sample,
                      const TableOptions& options);

}  // namespace cli
