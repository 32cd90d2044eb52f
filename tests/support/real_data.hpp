// The public data as regression problems. Each loader gives nothing if this machine lacks its file.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plumbline/io/libsvm.hpp"
#include "support/csv.hpp"
#include "support/paths.hpp"

namespace support {

using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

struct RealProblem {
  SparseRows X;
  Eigen::VectorXd y;
  Eigen::VectorXd offset{};
};

/// The complete rows of a CSV file without quotes, kept as text.
class TextTable {
 public:
  explicit TextTable(const std::string& path) {
    std::ifstream file(path);
    std::string line;
    std::getline(file, line);
    names_ = split_at_commas(line);
    while (std::getline(file, line)) {
      Names fields = split_at_commas(line);
      std::erase(fields, "NA");
      if (fields.size() == names_.size()) rows_.push_back(std::move(fields));
    }
  }

  Eigen::VectorXd numbers(const std::string& name) const {
    const std::size_t j = place(name);
    Eigen::VectorXd values(std::ssize(rows_));
    std::ranges::transform(rows_, values.begin(), [&](auto& row) { return std::stod(row[j]); });
    return values;
  }

  /// A number for each distinct text.
  Eigen::VectorXi labels(const std::string& name) const {
    const std::size_t j = place(name);
    std::map<std::string, int> seen;
    Eigen::VectorXi values(std::ssize(rows_));
    std::ranges::transform(rows_, values.begin(), [&](auto& row) {
      return seen.try_emplace(row[j], static_cast<int>(seen.size())).first->second;
    });
    return values;
  }

  /// The `numeric` columns, and then a 0/1 column for each level but the first of each factor.
  SparseRows design(const std::vector<Eigen::VectorXd>& numeric, const Names& factors) const {
    std::vector<Eigen::Triplet<double>> entries;
    int columns = 0;
    for (const Eigen::VectorXd& values : numeric) {
      for (int i = 0; i < values.size(); ++i) {
        if (values[i] != 0) entries.emplace_back(i, columns, values[i]);
      }
      ++columns;
    }
    for (const std::string& factor : factors) {
      const std::size_t j = place(factor);
      std::map<std::string, int> levels;
      for (const Names& row : rows_) levels[row[j]] = -1;
      std::for_each(++levels.begin(), levels.end(), [&](auto& level) { level.second = columns++; });
      int i = 0;
      for (const Names& row : rows_) {
        if (const int column = levels[row[j]]; column >= 0) entries.emplace_back(i, column, 1.0);
        ++i;
      }
    }
    SparseRows X(std::ssize(rows_), columns);
    X.setFromTriplets(entries.begin(), entries.end());
    return X;
  }

 private:
  std::size_t place(const std::string& name) const {
    return static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
  }

  Names names_;
  std::vector<Names> rows_;
};

/// A file of svm/, such as "a9a", with its labels or targets as they stand.
inline std::optional<RealProblem> libsvm_problem(const std::string& name) {
  const auto path = data_path("svm/" + name);
  if (!path) return {};
  const auto [X, y] = plumbline::read_libsvm_sparse(*path);
  return RealProblem{X, y};
}

/// The delay on arrival.
inline std::optional<RealProblem> flights() {
  const auto path = data_path("csv/flights.csv");
  if (!path) return {};
  const TextTable table(*path);
  return RealProblem{table.design({table.numbers("dep_delay"), table.numbers("distance")},
                                  {"month", "day", "hour", "carrier", "origin", "dest"}),
                     table.numbers("arr_delay")};
}

/// The number of claims, with log(exposure) as the offset.
inline std::optional<RealProblem> motor_claims() {
  const auto path = data_path("csv/motor_claims.csv");
  if (!path) return {};
  const TextTable table(*path);
  return RealProblem{table.design({table.numbers("age"), table.numbers("bonus_malus"),
                                   table.numbers("power"), table.numbers("car_age")},
                                  {"coverage", "sex", "fuel", "use", "fleet", "postcode"}),
                     table.numbers("claims"), table.numbers("exposure").array().log()};
}

/// The logarithm of the wage.
inline std::optional<RealProblem> wages() {
  const auto path = data_path("csv/wages.csv");
  if (!path) return {};
  const TextTable table(*path);
  const Eigen::VectorXd experience = table.numbers("experience");
  return RealProblem{table.design({table.numbers("education"), experience, experience.cwiseAbs2()},
                                  {"ethnicity", "smsa", "region", "parttime"}),
                     table.numbers("wage").array().log()};
}

/// With each column standardised, by the divisor m.
inline std::optional<RealProblem> riboflavin() {
  const auto path = data_path("csv/riboflavin.csv");
  if (!path) return {};
  const Table table = read_csv(*path);
  Eigen::MatrixXd X = table.values.rightCols(table.values.cols() - 1);
  for (auto column : X.colwise()) {
    column.array() -= column.mean();
    column /= std::sqrt(column.cwiseAbs2().mean());
  }
  return RealProblem{X.sparseView(), table.column("y")};
}

/// The first training images of Debian's `dataset-fashion-mnist`, as pixels / 255, and their
/// classes.
inline std::optional<RealProblem> fashion_mnist(Eigen::Index rows = 60000) {
  using Bytes = Eigen::Matrix<unsigned char, Eigen::Dynamic, 1>;
  const auto unzip = [](const std::string& file, Eigen::Index header, Eigen::Index size) {
    const std::string path = "/usr/share/datasets/fashion-mnist/train-" + file + "-ubyte.gz";
    Bytes bytes(header + size);
    std::FILE* const pipe =
        std::ifstream(path) ? popen(("gzip -dc " + path).c_str(), "r") : nullptr;
    if (pipe == nullptr) return Bytes();
    const bool whole =
        std::fread(bytes.data(), static_cast<std::size_t>(bytes.size()), 1, pipe) == 1;
    pclose(pipe);
    return whole ? Bytes(bytes.tail(size)) : Bytes();
  };
  const Bytes pixels = unzip("images-idx3", 16, rows * 784);
  const Bytes labels = unzip("labels-idx1", 8, rows);
  if (pixels.size() == 0 || labels.size() == 0) return {};
  const Eigen::MatrixXd images = pixels.reshaped(784, rows).cast<double>() / 255;
  return RealProblem{images.transpose().sparseView(), labels.cast<double>()};
}

}  // namespace support
