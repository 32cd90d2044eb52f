// A CSV or LIBSVM file as blocks of numbers. Nothing here opens a file, prints or fits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "shared/data.hpp"
#include "shared/schema.hpp"
#include "table/options.hpp"

namespace cli {

using csv::Line, csv::Lines;

/// "age 3, income 12".
std::string missing_by_column(const RowCounts& counts);

class Reader {
 public:
  virtual ~Reader() = default;

  /// Up to so many complete rows; fewer only at the end. The first block settles the schema.
  virtual Data read(std::size_t rows = SIZE_MAX) = 0;

  /// Settles the schema from the whole file instead, and keeps none of the rows.
  virtual void skim() = 0;

  /// Whether later rows could add features to those of the first block.
  virtual bool may_widen() const = 0;

  /// A multiple of `sample_rows` that takes a few megabytes.
  virtual std::size_t block_rows() const = 0;

  const Names& kept_names() const { return kept_names_; }
  bool has_target() const { return has_target_; }
  const Schema& schema() const { return schema_; }
  const RowCounts& counts() const { return counts_; }

 protected:
  Reader(Lines& lines, const TableOptions& options, const Schema* schema)
      : lines_(lines), options_(options), schema_(schema != nullptr ? *schema : Schema()) {}

  Lines& lines_;
  const TableOptions& options_;
  Schema schema_;
  RowCounts counts_;
  Names kept_names_;
  bool has_target_ = true;
};

/// The one that suits the file. A `schema`, if given, is followed in place of the options' choice
/// of columns. `lines` and `options` must outlive it.
std::unique_ptr<Reader> make_reader(Lines& lines, const TableOptions& options,
                                    const Schema* schema = nullptr);

}  // namespace cli
