// A CSV or LIBSVM file as blocks of numbers. Nothing here opens a file, prints or fits.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstddef>
#include <istream>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "table/options.hpp"
#include "table/schema.hpp"

namespace cli {

using csv::Line, csv::Lines;
using Dense = pl::DesignMatrix::Dense;
using Sparse = pl::DesignMatrix::Sparse;
using Matrix = pl::DesignMatrix::Storage;

struct Data {
  Matrix X;
  Eigen::VectorXd y;               ///< Zeros if there is no target; NaN for an unknown label.
  Eigen::VectorXd weights;         ///< Ones if there are none.
  std::vector<std::size_t> lines;  ///< Where each row stands in the file.
  std::vector<bool> held{};        ///< Empty, or whether each row is held out.
  Eigen::VectorXd offset{};        ///< Empty if there is none.
  pl::LabelMatrix groups{};        ///< A column for each fixed effect.
  pl::LabelMatrix clusters{};
  std::vector<Names> kept{};  ///< A column for each of the reader's `kept_names`.

  std::size_t rows() const { return lines.size(); }
  Eigen::Index features() const {
    return std::visit([](const auto& matrix) { return matrix.cols(); }, X);
  }
};

struct RowCounts {
  std::size_t kept = 0;
  std::size_t dropped = 0;
  std::map<std::string, std::size_t> missing;  ///< Cells, by column.
  /// Rows to be predicted that are left out, as no fitted row has their level.
  std::size_t unpredictable = 0;
};

/// "age 3, income 12".
std::string missing_by_column(const RowCounts& counts);

class Reader {
 public:
  virtual ~Reader() = default;

  /// Up to so many complete rows; fewer only at the end. The first block settles the schema.
  virtual Data read(std::size_t rows = std::numeric_limits<std::size_t>::max()) = 0;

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
  Schema schema_;
  RowCounts counts_;
  Names kept_names_;
  bool has_target_ = false;
};

/// A `schema`, if given, is followed in place of the options' choice of columns. The readers keep
/// references to `lines` and `options`.
std::unique_ptr<Reader> csv_reader(Lines& lines, const TableOptions& options, const Schema* schema);

/// Its blocks are as wide as the schema, or wider if they have higher indices.
std::unique_ptr<Reader> libsvm_reader(Lines& lines, const TableOptions& options,
                                      const Schema* schema);

/// Whichever of the two suits the file.
std::unique_ptr<Reader> make_reader(Lines& lines, const TableOptions& options,
                                    const Schema* schema = nullptr);

/// Throws `ResourceLimit` if the rows of this file take more than the options allow.
void check_table_memory(std::size_t bytes, const Lines& lines, const TableOptions& options);

}  // namespace cli
