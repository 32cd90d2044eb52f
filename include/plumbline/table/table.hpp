#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <initializer_list>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "plumbline/core/input.hpp"
#include "plumbline/core/numbers.hpp"
#include "plumbline/table/dictionary.hpp"

namespace plumbline {
namespace detail::tables {

inline constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// What a column holds: numbers, or else a code in `texts` for each row, with -1 for none.
struct Cells {
  List<double> numbers{};
  List<int> codes{};
  std::shared_ptr<const Dictionary> texts{};
  /// Why a reader could not be sure of them. It is raised by whatever uses the column, unless that
  /// declares its texts to be levels.
  std::string objection{};
};

/// The file behind a table. One without a name is a larger table, whose first row is line 1.
struct Origin {
  std::string name{};
  std::vector<std::size_t> lines{};  ///< Of each row.
  Names missing{};                   ///< The codes that were read as missing values.
  Names notes{};
};

}  // namespace detail::tables

/// Named numbers, in which NaN is missing; or named texts, in which "" is. An immutable value.
class Column {
 public:
  template <class Derived>
  Column(std::string name, const Eigen::DenseBase<Derived>& numbers)
      : Column(std::move(name), cells_of(detail::to_vector(numbers, "a column"))) {}
  template <class T>
  Column(std::string name, const std::vector<T>& values)
      : Column(std::move(name), cells_of(values)) {}
  Column(std::string name, std::initializer_list<double> numbers)
      : Column(std::move(name), cells_of(numbers)) {}
  Column(std::string name, std::initializer_list<const char*> texts)
      : Column(std::move(name), cells_of(texts)) {}

  /// A column of one row.
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Column(std::string name, T number) : Column(std::move(name), std::vector<T>{number}) {}
  Column(std::string name, const std::string& text)
      : Column(std::move(name), std::vector<std::string>{text}) {}

  template <class Cells, std::enable_if_t<std::is_same_v<Cells, detail::tables::Cells>, int> = 0>
  Column(std::string name, Cells cells)
      : name_(std::move(name)), cells_(std::make_shared<const Cells>(std::move(cells))) {}

  const std::string& name() const { return name_; }
  bool is_text() const { return cells_->texts != nullptr; }
  Index size() const { return is_text() ? cells_->codes.size() : cells_->numbers.size(); }

  bool is_missing(Index row) const {
    check_row(row);
    return is_text() ? cells_->codes[row] < 0 : detail::is_nan(cells_->numbers[row]);
  }

  Eigen::VectorXd numbers() const {
    if (!cells_->objection.empty()) detail::reject(cells_->objection);
    if (is_text()) detail::reject("column ", detail::tables::in_quotes(name_), " holds text");
    return Eigen::VectorXd::Map(cells_->numbers.data(), size());
  }

  /// A number gives its shortest exact text, and a missing value "".
  std::string text(Index row) const {
    if (!is_text() && !cells_->objection.empty()) detail::reject(cells_->objection);
    if (is_missing(row)) return {};
    return is_text() ? (*cells_->texts)[cells_->codes[row]]
                     : detail::tables::exact_text(cells_->numbers[row]);
  }

  /// Those rows, in that order.
  Column select(const std::vector<Index>& rows) const {
    detail::tables::Cells part{{}, {}, cells_->texts, cells_->objection};
    for (const Index row : rows) {
      check_row(row);
      if (is_text()) part.codes.push_back(cells_->codes[row]);
      if (!is_text()) part.numbers.push_back(cells_->numbers[row]);
    }
    return {name_, std::move(part)};
  }

  friend const detail::tables::Cells& cells(const Column& column) { return *column.cells_; }

 private:
  template <class Values>
  static detail::tables::Cells cells_of(const Values& values) {
    detail::tables::Cells all;
    if constexpr (std::is_arithmetic_v<typename Values::value_type>) {
      for (const typename Values::value_type value : values) {
        all.numbers.push_back(static_cast<double>(value));
        if constexpr (std::is_integral_v<typename Values::value_type>) {
          if (std::abs(all.numbers.back()) < 0x1p53) continue;  // Others could merge as levels.
          detail::reject("a column has ", value, ", which is past 2^53; give it as text or double");
        }
      }
    } else {
      auto texts = std::make_shared<detail::tables::Dictionary>();
      for (const auto& value : values) {
        all.codes.push_back(std::string_view(value).empty() ? -1 : texts->add(std::string(value)));
      }
      all.texts = std::move(texts);
    }
    return all;
  }

  void check_row(Index row) const {
    if (row < 0 || row >= size()) {
      detail::reject("row is ", row, "; the table has ", size(), ", counting from 0");
    }
  }

  std::string name_;
  std::shared_ptr<const detail::tables::Cells> cells_;
};

/// Columns of one length, with different names. Copies share the cells.
class Table {
 public:
  Table() = default;
  Table(std::initializer_list<Column> columns) : Table(std::vector<Column>(columns), {}) {}
  explicit Table(const std::vector<Column>& columns) : Table(columns, {}) {}
  Table(const std::vector<Column>& columns, detail::tables::Origin from)
      : origin_(std::move(from)) {
    for (const Column& column : columns) add(column);
  }

  Table& add(Column column) {
    using detail::tables::in_quotes;
    if (has(column.name())) detail::reject("two columns are called ", in_quotes(column.name()));
    if (column.size() != rows() && (cols() > 0 || !origin_.lines.empty())) {
      detail::reject("column ", in_quotes(column.name()), " has ", column.size(),
                     " rows but the table has ", rows(), "; they must match");
    }
    names_.add(column.name());
    columns_.push_back(std::move(column));
    return *this;
  }

  /// Takes whatever makes a `Column`.
  template <class Values>
  Table& add(std::string name, const Values& values) {
    return add(Column(std::move(name), values));
  }

  Index rows() const {
    return columns_.empty() ? static_cast<Index>(origin_.lines.size()) : columns_[0].size();
  }
  Index cols() const { return columns_.size(); }
  const std::vector<std::string>& names() const { return names_.texts(); }
  bool has(const std::string& name) const { return names_.find(name) >= 0; }

  const Column& operator[](const std::string& name) const {
    if (!has(name)) detail::reject(detail::tables::no_such_column(name, names()));
    return columns_[names_.find(name)];
  }

  /// Those rows, in that order.
  Table select(const std::vector<Index>& rows) const {
    Table part({}, {origin_.name, {}, origin_.missing, origin_.notes});
    for (const Column& column : columns_) part.add(column.select(rows));
    if (!origin_.lines.empty()) {
      for (const Index row : rows) part.origin_.lines.push_back(line(row));
    }
    return part;
  }

  /// Where a row stands in the file that was read, from 1; or 0 without a file.
  std::size_t line(Index row) const {
    return origin_.lines.empty() ? 0 : origin_.lines.at(static_cast<std::size_t>(row));
  }

  /// What the reader passed over or decided.
  const std::vector<std::string>& notes() const { return origin_.notes; }

  friend const detail::tables::Origin& origin(const Table& table) { return table.origin_; }

 private:
  detail::List<Column> columns_;
  detail::tables::Dictionary names_;
  detail::tables::Origin origin_;
};

namespace detail::tables {

/// "data.csv, line 7, column 'age'", or "row 5 (counting from 0), column 'age'".
inline std::string place(const Table& table, Index row, const Names& columns) {
  const auto line = static_cast<Index>(table.line(row));
  return text(line > 0 && !origin(table).name.empty()
                  ? text(origin(table).name, ", line ", line)
                  : text("row ", line > 0 ? line - 1 : row, " (counting from 0)"),
              columns.size() == 1 ? ", column " : ", columns ", detail::listed(columns, in_quotes));
}

}  // namespace detail::tables
}  // namespace plumbline
