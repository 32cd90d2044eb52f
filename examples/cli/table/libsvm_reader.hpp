#pragma once

#include <algorithm>
#include <sstream>
#include <utility>

#include "plumbline/io/libsvm.hpp"
#include "table/labels.hpp"

namespace cli {

/// Hands the library's reader a block of lines at a time. The blocks are as wide as the schema, or
/// wider if they have higher indices.
class LibsvmReader final : public Reader {
 public:
  LibsvmReader(Lines& lines, const TableOptions& options, const Schema* schema)
      : Reader(lines, options, schema),
        finds_classes_(schema == nullptr && options.target_use == Target::label) {
    if (schema_.has_names()) {
      fail("the model's columns have names, but ", lines.name, " is a LIBSVM file");
    }
    if (options.delimiter || options.decimal_mark || options.header_line ||
        !options.missing.empty() || !options.level_words.empty() || !options.target.empty() ||
        !options.weights.empty() || !options.features.empty() || !options.ignore.empty() ||
        !options.categorical.empty() || !options.numeric.empty() || !options.formula.empty() ||
        !options.keep.empty() || !options.clusters.empty()) {
      fail(lines.name, " is a LIBSVM file, with the target first on each line, so flags about",
           " columns and cells do not apply. If it is a table, add --format csv");
    }
    settle(schema_.design.classes());
    schema_.zero_based |= options.zero_based;
  }

  Data read(std::size_t rows) override {
    Data data;
    std::string block;
    Names labels;
    for (Line line; data.rows() < rows && lines_.next(line);) {
      const std::size_t start = line.text.find_first_not_of(" \t\v\f");
      if (start == std::string::npos || line.text[start] == '#') continue;
      // With as many line ends as the file has, so that a message names the right line.
      if (data.rows() > 0) block.append(line.number - data.lines.back(), '\n');
      block += line.text;
      data.lines.push_back(line.number);
      if (finds_classes_ || schema_.has_classes()) {
        labels.push_back(line.text.substr(start, line.text.find_first_of(" \t#", start) - start));
      }
      lines_.check_memory(2 * block.size() + sizeof(std::string) * labels.size());
    }
    if (data.rows() > 0) parse(std::move(block += '\n'), data);
    if (!labels.empty()) find_classes(std::move(labels), data);
    const std::span y(data.y.data(), data.rows());
    if (options_.hold_out) data.held = options_.hold_out(y, {data.weights.data(), y.size()});
    counts_.kept += data.rows();
    if (counts_.kept == 0) fail(lines_.name, " has no rows");
    return data;
  }

  void skim() override {
    while (read(block_rows).rows() > 0) {
    }
  }

 private:
  /// The design has only the target, as X comes ready made.
  void settle(const Names& labels) {
    tables::PlainDesign plain;
    set_target(plain, "label", labels);
    schema_.design = make_design(std::move(plain), options_.memory_limit);
    schema_.has_numerals = true;
  }

  void parse(std::string block, Data& data) try {
    std::istringstream in(std::move(block));
    Sparse& X = data.X.emplace<Sparse>();
    auto parsed = plumbline::read_libsvm_sparse(
        in, {.first_index = schema_.zero_based ? 0 : 1,
             .memory_limit = options_.memory_limit,
             .precomputed = options_.precomputed,
             .round_labels = true,  // find_classes keeps them apart.
             .source = lines_.name,
             .first_line = static_cast<Eigen::Index>(data.lines.front())});
    X.swap(parsed.X);
    data.y = std::move(parsed.y);
    schema_.features = std::max(schema_.features, static_cast<std::size_t>(X.cols()));
    if (schema_.features > max_features) {
      fail(lines_.name, " has ", schema_.features, " features; the limit is ", max_features);
    }
    X.conservativeResize(X.rows(), static_cast<Eigen::Index>(schema_.features));
    data.weights.setOnes(X.rows());
  } catch (const pl::InvalidInput& error) {
    // For an index 0 the library advises its options.
    fail(replaced(replaced(error.what(), "set first_index = 0", "add --zero-based"),
                  "precomputed = true", "use svm --kernel precomputed, or a model of that kind,"));
  }

  /// From the labels as they are spelt, since as numbers some would merge.
  void find_classes(Names labels, Data& data) {
    for (pl::Index i = 0; auto& label : labels) label = csv::label_text(label, data.y[i++]);
    const pl::Table table({{"label", labels}}, {lines_.name, data.lines});
    if (std::exchange(finds_classes_, false)) settle(labels_in(table, "label", true, '.'));
    if (!schema_.has_classes()) return;
    data.y = schema_.design.apply(table, {pl::ApplyOptions::Response::lenient}).y;
  }

  bool finds_classes_;
};

}  // namespace cli
