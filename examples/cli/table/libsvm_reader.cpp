#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "plumbline/io/libsvm.hpp"
#include "table/levels.hpp"
#include "table/reader.hpp"

namespace cli {
namespace {

/// Hands the library's reader a block of lines at a time.
class LibsvmReader final : public Reader {
 public:
  LibsvmReader(Lines& lines, const TableOptions& options, const Schema* schema)
      : lines_(lines),
        options_(options),
        finds_classes_(schema == nullptr && options.target_use == Target::label) {
    if (schema != nullptr) schema_ = *schema;
    if (schema_.has_names()) {
      fail("the model's columns have names, but ", lines.name(), " is a LIBSVM file");
    }
    if (options.delimiter || options.decimal_mark || options.header_line ||
        !options.missing.empty() || !options.level_words.empty() || !options.target.empty() ||
        !options.weights.empty() || !options.features.empty() || !options.ignore.empty() ||
        !options.categorical.empty() || !options.numeric.empty() || !options.formula.empty() ||
        !options.keep.empty() || !options.clusters.empty()) {
      fail(lines.name(), " is a LIBSVM file, with the target first on each line, so flags about",
           " columns and cells do not apply. If it is a table, add --format csv");
    }
    if (schema == nullptr) settle(Levels("label"));
    has_target_ = true;
    schema_.zero_based |= options.zero_based;
  }

  Data read(std::size_t rows) override {
    Data data;
    std::string block;
    Names labels;
    for (Line line; data.rows() < rows && lines_.next(line);) {
      const std::size_t start = line.text.find_first_not_of(" \t\v\f");
      if (start == std::string::npos || line.text[start] == '#') continue;
      check_first_index(line);
      // With as many line ends as the file has, so that a message names the right line.
      if (data.rows() > 0) block.append(line.number - data.lines.back(), '\n');
      block += line.text;
      data.lines.push_back(line.number);
      if (finds_classes_ || schema_.has_classes()) {
        labels.push_back(line.text.substr(start, line.text.find_first_of(" \t#", start) - start));
      }
      check_table_memory(2 * block.size() + sizeof(std::string) * labels.size(), lines_, options_);
    }
    if (data.rows() > 0) parse(std::move(block += '\n'), data);
    if (!labels.empty()) find_classes(labels, data);
    if (options_.hold_out) {
      data.held =
          options_.hold_out({data.y.data(), data.rows()}, {data.weights.data(), data.rows()});
    }
    counts_.kept += data.rows();
    if (counts_.kept == 0) fail(lines_.name(), " has no rows");
    return data;
  }

  void skim() override {
    while (read(block_rows()).rows() > 0) {
    }
  }

  bool may_widen() const override { return true; }
  std::size_t block_rows() const override { return 4 * sample_rows; }

 private:
  void settle(const Levels& labels) {
    tables::PlainDesign plain;
    labels.settle_target(plain);
    schema_.design = make_design(std::move(plain), options_.memory_limit);
    schema_.has_numerals = true;
  }

  void check_first_index(const Line& line) const {
    if (schema_.zero_based || options_.precomputed) return;
    const std::size_t colon = line.text.find_first_of(":#");
    if (colon == std::string::npos || colon < 2 || line.text[colon] != ':') return;
    const std::string_view index = std::string_view(line.text).substr(colon - 2, 2);
    if (index != " 0" && index != "\t0") return;
    fail(
        lines_.place(line.number),
        " has the index 0. If the file is a kernel matrix, with 0:serial,",
        " it needs svm --kernel precomputed or a model of that kind; if its features count from 0,",
        " add --zero-based");
  }

  void parse(std::string block, Data& data) {
    std::istringstream in(std::move(block));
    Sparse& X = data.X.emplace<Sparse>();
    auto parsed = plumbline::read_libsvm_sparse(
        in, {.first_index = schema_.zero_based ? 0 : 1,
             .memory_limit = options_.memory_limit,
             .precomputed = options_.precomputed,
             .round_labels = true,  // find_classes keeps them apart.
             .source = lines_.name(),
             .first_line = static_cast<Eigen::Index>(data.lines.front())});
    X.swap(parsed.X);
    data.y = std::move(parsed.y);
    schema_.features = std::max(schema_.features, static_cast<std::size_t>(X.cols()));
    if (schema_.features > max_features) {
      fail(lines_.name(), " has ", schema_.features, " features; the limit is ", max_features);
    }
    X.conservativeResize(X.rows(), static_cast<Eigen::Index>(schema_.features));
    data.weights.setOnes(X.rows());
  }

  /// From the labels as they are spelt, since as numbers some would merge.
  void find_classes(const Names& labels, Data& data) {
    double* const y = data.y.data();
    if (std::exchange(finds_classes_, false)) {
      Levels levels("label");
      for (std::size_t i = 0; i < labels.size(); ++i) {
        levels.add_numeral(csv::label_text(labels[i], y[i]), y[i],
                           [&] { return lines_.place(data.lines[i]); });
      }
      settle(levels);
    }
    if (!schema_.has_classes()) return;
    const tables::Dictionary known(schema_.design.classes());
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const int code = known.find(csv::label_text(labels[i], y[i]));
      y[i] = code < 0 ? NAN : schema_.class_of(code);
    }
  }

  Lines& lines_;
  const TableOptions& options_;
  bool finds_classes_;
};

}  // namespace

std::unique_ptr<Reader> libsvm_reader(Lines& lines, const TableOptions& options,
                                      const Schema* schema) {
  return std::make_unique<LibsvmReader>(lines, options, schema);
}

}  // namespace cli
