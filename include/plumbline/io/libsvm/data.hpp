#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "plumbline/core/list.hpp"
#include "plumbline/io/libsvm/options.hpp"
#include "plumbline/io/libsvm/words.hpp"

namespace plumbline::detail::io {

/// Lines of `label index:value index:value ...`, gathered as compressed rows.
class LibsvmRows {
 public:
  using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

  explicit LibsvmRows(const LibsvmReadOptions& options)
      : options_(options), cols_(options.features) {
    if (cols_ < 0 || cols_ > max_file_features) {
      reject("features is ", cols_, "; it must be from 0 to ", max_file_features);
    }
    checked_first_index(options.first_index);
    if (options.precomputed) options_.first_index = 1;
  }

  LibsvmRows(const Source& file, const LibsvmReadOptions& options) : LibsvmRows(options) {
    BlockReader in(file, options.source);
    in.naming_it([&] {
      for (WordReader reader(in, options.first_line); reader.next_line();)
        read_row(reader, 1, "the label");
      if (labels_.empty()) reject("it has no samples");
    });
  }

  /// A line of a model starts with several numbers, which all go to y.
  void read_row(WordReader& reader, Index labels, const char* what) {
    for (Index k = 0; k < labels; ++k) {
      const std::string_view word = reader.next_word();
      labels_.push_back(reader.real(word, what));
      if (!options_.round_labels) check_exact(reader, word, labels_.back());
    }
    check_growth(reader);
    if (options_.precomputed && reader.next_word().substr(0, 2) != "0:") {
      reader.fail("with a precomputed kernel, 0:serial must follow the label");
    }
    Index previous = -1;
    for (auto word = reader.next_word(); !word.empty(); word = reader.next_word()) {
      const std::size_t colon = word.find(':');
      if (colon == std::string_view::npos) {
        reader.fail(quoted_word(word), " is not of the form index:value");
      }
      const Index index = reader.integer(word.substr(0, colon), "a feature index");
      const double value = reader.real(word.substr(colon + 1), "a feature value");
      check_index(reader, index, previous);
      previous = index;

      const Index column = index - options_.first_index;
      cols_ = std::max(cols_, column + 1);
      if (value == 0) continue;
      columns_.push_back(static_cast<int>(column));
      values_.push_back(value);
      check_growth(reader);
    }
    starts_.push_back(static_cast<int>(values_.size()));
  }

  Index rows() const { return starts_.size() - 1; }

  LibsvmData<Sparse> sparse() const {
    LibsvmData<Sparse> data{Sparse(rows(), cols_), labels()};
    data.X.resizeNonZeros(starts_.back());
    std::copy(starts_.begin(), starts_.end(), data.X.outerIndexPtr());
    std::copy(columns_.begin(), columns_.end(), data.X.innerIndexPtr());
    std::copy(values_.begin(), values_.end(), data.X.valuePtr());
    return data;
  }

  LibsvmData<DenseMatrix> dense() const {
    check_memory(bytes() + 8 * to_double(rows()) * to_double(cols_), options_.memory_limit,
                 text("a dense ", rows(), " x ", cols_, " matrix").c_str(),
                 "use read_libsvm_sparse, or raise the limit");
    LibsvmData<DenseMatrix> data{DenseMatrix::Zero(rows(), cols_), labels()};
    for (Index i = 0; i < rows(); ++i) {
      for (Index k = starts_[i]; k < starts_[i + 1]; ++k) data.X(i, columns_[k]) = values_[k];
    }
    return data;
  }

 private:
  Eigen::VectorXd labels() const { return Eigen::VectorXd::Map(labels_.data(), labels_.size()); }

  /// 12 bytes an entry and a row, twice over: a vector as it grows, or the rows and the result.
  double bytes() const { return 24 * to_double(values_.size() + labels_.size()); }

  void check_growth(const WordReader& reader) const {
    check_memory(bytes(), options_.memory_limit, "the data read so far", "raise the limit");
    constexpr Index most = std::numeric_limits<int>::max();
    if (values_.size() + labels_.size() >= most) {
      reader.fail("there are more than ", most, " labels and values");
    }
  }

  static void check_exact(const WordReader& reader, std::string_view word, double label) {
    if (std::abs(label) < 0x1p53) return;
    std::string_view rest = word;
    take_sign(rest);
    std::string_view digits = take_digits(rest);
    if (rest.find_first_not_of(".0") != std::string_view::npos) return;
    digits.remove_prefix(digits.find_first_not_of('0'));
    const std::string held = text(std::fixed, std::setprecision(0), std::abs(label));
    if (digits == held) return;
    reader.fail("the label ", quoted_word(word), " would become ", label < 0 ? "-" : "", held,
                ", as whole numbers past 2^53 merge in a double; renumber the classes, or set "
                "round_labels = true if the labels are measurements");
  }

  void check_index(const WordReader& reader, Index index, Index previous) const {
    if (index < options_.first_index) {
      reader.fail("index ", index, " is below the first index, ", options_.first_index,
                  index != 0 || options_.precomputed
                      ? ""
                      : "; set first_index = 0 if the file counts from 0, but precomputed = true "
                        "if it holds a kernel matrix with 0:serial");
    }
    if (index <= previous) {
      reader.fail("index ", index, " follows index ", previous, "; indices must increase");
    }
    const Index column = index - options_.first_index;
    if (column >= max_file_features) {
      reader.fail("index ", index, " is past the limit of ", max_file_features, " features");
    }
    if (options_.features > 0 && column >= options_.features) {
      reader.fail("index ", index, " is past features = ", options_.features);
    }
  }

  LibsvmReadOptions options_;
  Index cols_;
  List<double> labels_;
  List<int> starts_ = List<int>(1, 0);
  List<int> columns_;
  List<double> values_;
};

}  // namespace plumbline::detail::io
