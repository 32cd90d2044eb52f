// A CSV or LIBSVM file as blocks of numbers. Nothing here opens a file, prints or fits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "shared/data.hpp"
#include "shared/schema.hpp"
#include "table/options.hpp"

namespace cli {

using csv::Line, csv::Lines;

class Reader {
 public:
  virtual ~Reader() = default;

  /// Up to so many complete rows; fewer only at the end. The first block settles the schema.
  virtual Data read(std::size_t rows = SIZE_MAX) = 0;

  /// Settles the schema from the whole file instead, and keeps none of the rows.
  virtual void skim() = 0;

  const Schema& schema() const { return schema_; }
  const RowCounts& counts() const { return counts_; }

  Names kept_names;
  bool has_target = true;
  bool may_widen = true;  ///< Later rows could add features to those of the first block.
  std::size_t block_rows = 4 * sample_rows;  ///< Whole runs of rows, which take a few megabytes.

 protected:
  Reader(Lines& lines, const TableOptions& options, const Schema* schema)
      : lines_(lines), options_(options), schema_(schema != nullptr ? *schema : Schema()) {}

  Lines& lines_;
  const TableOptions& options_;
  Schema schema_;
  RowCounts counts_;
};

/// The one that suits the file. A `schema`, if given, is followed in place of the options' choice
/// of columns. `lines` and `options` must outlive it.
std::unique_ptr<Reader> make_reader(Lines& lines, const TableOptions& options,
                                    const Schema* schema = nullptr);

}  // namespace cli
