// Hands a problem to a Python script of this folder, and reads back its answers. The script does
// its own timing; python_peer.py is its half of the exchange.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// Each value, given or answered, is a file of raw numbers in a folder that lives as long as this.
class PythonPeer {
 public:
  using Answers = std::map<std::string, std::vector<double>>;

  PythonPeer() : folder_(std::filesystem::temp_directory_path() / "plumbline-peer-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  }
  PythonPeer(const PythonPeer&) = delete;
  PythonPeer& operator=(const PythonPeer&) = delete;
  ~PythonPeer() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// Whether $PLUMBLINE_PEERS has a Python.
  static bool is_installed() {
    const char* const prefix = std::getenv("PLUMBLINE_PEERS");
    return prefix != nullptr && std::filesystem::exists(std::string(prefix) + "/bin/python");
  }

  template <class Dense>
  PythonPeer& give(const std::string& name, const Eigen::DenseBase<Dense>& matrix) {
    const Eigen::MatrixXd rows = matrix.transpose().template cast<double>();
    return write(name + ".values", rows.data(), rows.size()).write_shape(name, matrix);
  }

  template <class Sparse>
  PythonPeer& give(const std::string& name, const Eigen::SparseMatrixBase<Sparse>& matrix) {
    Eigen::SparseMatrix<double, Eigen::RowMajor> rows = matrix;
    rows.makeCompressed();
    write(name + ".values", rows.valuePtr(), rows.nonZeros());
    write(name + ".indices", rows.innerIndexPtr(), rows.nonZeros());
    return write(name + ".starts", rows.outerIndexPtr(), rows.rows() + 1).write_shape(name, rows);
  }

  PythonPeer& give(const std::string& name, double number) {
    return write(name + ".values", &number, 1);
  }

  /// What the script answered, by name: nothing if there is no Python, or if the script fails.
  /// `arguments` go through the shell, into sys.argv. A script that ends in .R is run by R.
  Answers run(const std::string& script, const std::string& arguments = "") const {
    if (!is_installed()) return {};
    const std::filesystem::path answered = folder_ + "/answers";
    std::filesystem::remove_all(answered);
    std::filesystem::create_directory(answered);
    // The shell takes the paths from variables, so they need no quoting.
    setenv("PLUMBLINE_SCRIPT", (PLUMBLINE_SOURCE_DIR "/bench/" + script).c_str(), 1);
    setenv("PLUMBLINE_EXCHANGE", folder_.c_str(), 1);
    const std::string command = script.ends_with(".R")
                                    ? R"("$PLUMBLINE_PEERS/bin/Rscript" "$PLUMBLINE_SCRIPT" )"
                                    : R"("$PLUMBLINE_PEERS/bin/python" -B "$PLUMBLINE_SCRIPT" )";
    if (std::system((command + arguments).c_str()) != 0) return {};
    Answers answers;
    for (const auto& file : std::filesystem::directory_iterator(answered)) {
      std::vector<double>& values = answers[file.path().filename()];
      values.resize(file.file_size() / sizeof(double));
      std::ifstream(file.path(), std::ios::binary)
          .read(reinterpret_cast<char*>(values.data()),
                static_cast<std::streamsize>(file.file_size()));
    }
    return answers;
  }

 private:
  template <class T>
  PythonPeer& write(const std::string& file, const T* values, Eigen::Index count) {
    std::ofstream out(folder_ + "/" + file, std::ios::binary);
    out.write(reinterpret_cast<const char*>(values), count * Eigen::Index{sizeof(T)});
    if (!out.flush()) throw std::runtime_error("cannot write " + file + " in " + folder_);
    return *this;
  }

  template <class Matrix>
  PythonPeer& write_shape(const std::string& name, const Matrix& matrix) {
    const Eigen::Vector2i shape(static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols()));
    return write(name + ".shape", shape.data(), 2);
  }

  std::string folder_;
};

}  // namespace bench
