#pragma once

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "table/learner.hpp"

namespace cli {

/// The library reads the cells and encodes them. This decides which rows count.
class CsvReader final : public Reader {
 public:
  CsvReader(Lines& lines, const TableOptions& options, const Schema* schema)
      : Reader(lines, options, schema),
        columns_(lines, options, missing_codes(), schema != nullptr ? &schema_ : nullptr),
        is_settled_(schema != nullptr) {
    if (options.zero_based && !schema_.zero_based) {
      fail("--zero-based is for LIBSVM files; ", lines.name, " is CSV");
    }
    has_target = !columns_.targets.empty();
    for (const std::size_t j : columns_.kept) kept_names.push_back(columns_.header.name(j));
    // A formula takes its levels from the first block.
    may_widen = !std::ranges::all_of(columns_.features, &ColumnReader::holds_numbers);
    const std::size_t cells = std::min<std::size_t>(options.memory_limit / 128, 1'000'000);
    const std::size_t width = std::max<std::size_t>(1, columns_.columns.size() + kept_names.size());
    block_rows = sample_rows * std::max<std::size_t>(1, cells / sample_rows / width);
  }

  Data read(std::size_t rows) override {
    for (;;) {
      const Block block = read_block(rows);
      if (!is_settled_) settle(block);
      Data data = encoded(block);
      if (data.rows() > 0 || block.weights.size() < rows) return data;
    }
  }

  void skim() override {
    while (read_block(block_rows).weights.size() == block_rows) {
    }
    if (may_widen) settle(read_block(0));
  }

 private:
  using Response = pl::ApplyOptions::Response;

  bool predicts() const { return options_.target_use == Target::if_present; }

  Names missing_codes() const {
    Names codes = schema_.missing;
    for (const std::string& code : options_.missing) {
      std::istringstream parts(codes.emplace_back(code));
      for (std::string part; std::getline(parts, part, ',');) {
        if (part == code || !parse_plain(trimmed(part))) continue;
        fail("--missing ", shell_word(code), " could be one code or several. Repeat the flag for",
             " each, and write a number as in -999.5, which also matches -999,5");
      }
    }
    return codes;
  }

  Block read_block(std::size_t rows) {
    Block block;
    std::vector<double> classes;  // For a holdout from each class.
    for (const csv::Record* record; block.weights.size() < rows && (record = columns_.next());) {
      if (!is_complete(*record)) continue;
      double& weight = block.weights.emplace_back(columns_.weights ? columns_.weights->last : 1);
      if (weight < 0) {
        fail(columns_.weights->place(record->line), ": the weight ", in_quotes(exact_text(weight)),
             " is negative");
      }
      double label = 0;
      for (const ColumnReader* target : columns_.targets) {
        if (std::isnan(target->last)) weight = 0;
        if (target->last == std::floor(target->last)) label = target->last;
      }
      if (options_.hold_out) classes.push_back(label);
      for (const auto* each : columns_.clusters) block.clusters.push_back(each->code());
      if (!kept_names.empty()) block.kept.emplace_back();
      for (const std::size_t j : columns_.kept) {
        columns_.context.bytes += 4 * (block.kept.back().emplace_back((*record)[j]).size() + 64);
      }
      columns_.keep();
    }
    if (counts_.kept == 0) {
      fail("no row of ", lines_.name, " is complete (missing: ", counts_.by_column(), ')',
           predicts() ? "" : "; leave out the emptiest columns with --ignore");
    }
    block.table = columns_.take();
    if (options_.hold_out) block.held = options_.hold_out(classes, block.weights);
    if (!is_settled_) learner_.count(block);
    return block;
  }

  /// Also counts the row, and what it lacks.
  bool is_complete(const csv::Record& record) {
    bool complete = true;
    for (const ColumnReader& column : columns_.columns) {
      if (!std::isnan(column.last) || column.is_lenient) continue;
      if (column.holds_numbers() && !column.objection.empty()) fail(column.objection);
      if (!options_.drop_incomplete) {
        const std::string_view word = column.holds_numbers() ? "" : record[column.position];
        const bool may_be_level = !predicts() && !word.empty() && csv::is_missing_word(word);
        fail(column.place(record.line), ": the value is missing",
             may_be_level ? " (add --level " + shell_word(word) + " if it is not)" : "",
             ". Add --drop-incomplete to drop and count such rows",
             predicts() ? "" : ", or leave out the column with --ignore");
      }
      ++counts_.missing[column.name];
      complete = false;
    }
    ++(complete ? counts_.kept : counts_.dropped);
    return complete;
  }

  void settle(const Block& block) {
    schema_ =
        columns_.formula.empty() ? learner_.by_flags(block.table) : learner_.by_formula(block);
    is_settled_ = true;
  }

  Data encoded(const Block& block) {
    // A row of weight 0 needs no target, such as amount / claims where there was no claim.
    const bool is_lenient = predicts() || options_.target_use == Target::number;
    pl::DesignData found = encode(encoding(schema_.design), block.table,
                                  {is_lenient ? Response::lenient : Response::if_present, false,
                                   true, options_.memory_limit});
    const pl::Index rows = std::ssize(found.rows);
    const pl::Index width = std::ssize(columns_.clusters);
    Data data{.y = std::move(found.y),
              .weights = Eigen::VectorXd(rows),
              .offset = std::move(found.offset),
              .groups = std::move(found.groups),
              .clusters = pl::LabelMatrix(rows, width)};
    std::visit([&]<class Stored>(Stored& X) { data.X.emplace<Stored>().swap(X); },
               found.X.storage());
    if (data.y.size() == 0) data.y.setZero(rows);
    for (std::size_t i = 0; i < block.weights.size(); ++i) {
      const auto source = static_cast<pl::Index>(i);
      const pl::Index row = std::ssize(data.lines);
      if (row == rows || found.rows[data.rows()] != source) {
        if (predicts() ? !options_.drop_unseen : block.is_fitted(i))
          refuse_level(block.table.select({source}));
        if (block.weights[i] > 0 || predicts()) ++counts_.unpredictable;
        continue;
      }
      const bool is_label = schema_.has_classes() && block.weights[i] > 0;
      const bool lacks_target = std::isnan(data.y[row]) && !is_label;
      if (lacks_target && block.weights[i] > 0 && !predicts()) {
        // This throws, and names the cause.
        schema_.design.apply(block.table.select({source}), {.drop_incomplete = false});
      }
      data.weights[row] = lacks_target ? 0 : block.weights[i];
      if (lacks_target) data.y[row] = 0;
      data.lines.push_back(block.table.line(source));
      if (!block.held.empty()) data.held.push_back(block.held[i]);
      for (pl::Index k = 0; k < width; ++k)
        data.clusters(row, k) = block.clusters[source * width + k];
      if (!block.kept.empty()) data.kept.push_back(block.kept[i]);
    }
    return data;
  }

  void refuse_level(const pl::Table& row) const try {
    schema_.design.apply(row, {.response = predicts() ? Response::ignored : Response::if_present});
  } catch (const pl::InvalidInput& error) {
    fail(error.what(),
         predicts() ? ". To leave such rows out, add --drop-unseen"
         : columns_.formula.empty()
             ? ", from the first rows. A pipe can be read only once: give --stream a file"
             : ", from the first rows. Leave out --stream, or --formula");
  }

  Columns columns_;
  Learner learner_{columns_, options_};
  bool is_settled_;
};

}  // namespace cli
