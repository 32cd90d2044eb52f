#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "plumbline/core/config.hpp"

namespace plumbline::detail {

/// A matrix in someone else's memory: entry (i, j) is data[i * row_stride + j * col_stride].
template <class T>
struct Strided {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;

  T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }

  Strided block(Index row, Index col, Index height, Index width) const {
    return {data + row * row_stride + col * col_stride, height, width, row_stride, col_stride};
  }
  Strided transposed() const { return {data, cols, rows, col_stride, row_stride}; }

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T> && !std::is_const_v<T>>>
  operator Strided<U>() const {  // NOLINT(google-explicit-constructor)
    return {data, rows, cols, row_stride, col_stride};
  }
};

/// The view of an Eigen object that has storage. It is writable if the object is.
template <class Stored>
auto strided(Stored& matrix) {
  using T = std::remove_pointer_t<decltype(matrix.data())>;
  return Strided<T>{matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(),
                    matrix.colStride()};
}

/// A read-only dense matrix of `float` or `double`, chosen at run time, so that the code which
/// takes one is compiled once.
class DenseView {
 public:
  DenseView() = default;

  template <class T>
  DenseView(const Strided<T>& view)  // NOLINT(google-explicit-constructor)
      : data_(view.data),
        rows_(view.rows),
        cols_(view.cols),
        row_stride_(view.row_stride),
        col_stride_(view.col_stride),
        is_float_(std::is_same_v<const T, const float>) {
    static_assert(std::is_same_v<const T, const float> || std::is_same_v<const T, const double>);
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  bool is_float() const { return is_float_; }

  /// The entries, if they are doubles and each column is contiguous; otherwise null.
  const double* columns_in_place() const {
    return is_float_ || row_stride_ != 1 ? nullptr : as<double>().data;
  }
  Index row_stride() const { return row_stride_; }
  Index col_stride() const { return col_stride_; }

  Index entry_bytes() const { return is_float_ ? Index{sizeof(float)} : Index{sizeof(double)}; }
  const char* address(Index i, Index j) const {
    return static_cast<const char*>(data_) + (i * row_stride_ + j * col_stride_) * entry_bytes();
  }

  double operator()(Index i, Index j) const {
    return is_float_ ? static_cast<double>(as<float>()(i, j)) : as<double>()(i, j);
  }

  DenseView block(Index row, Index col, Index height, Index width) const {
    DenseView part = *this;
    part.data_ = address(row, col);
    part.rows_ = height;
    part.cols_ = width;
    return part;
  }
  DenseView middle_rows(Index first, Index count) const { return block(first, 0, count, cols_); }
  DenseView transposed() const {
    DenseView flipped = *this;
    std::swap(flipped.rows_, flipped.cols_);
    std::swap(flipped.row_stride_, flipped.col_stride_);
    return flipped;
  }

 private:
  template <class T>
  Strided<const T> as() const {
    return {static_cast<const T*>(data_), rows_, cols_, row_stride_, col_stride_};
  }

  const void* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index row_stride_ = 0;
  Index col_stride_ = 0;
  bool is_float_ = false;
};

/// Compressed rows: row i holds values[k] in columns[k], ascending, for starts[i] <= k <
/// starts[i + 1].
struct SparseView {
  const Index* starts = nullptr;
  const int* columns = nullptr;
  const double* values = nullptr;
  Index rows = 0;
  Index cols = 0;

  Index entries() const { return rows == 0 ? 0 : starts[rows] - starts[0]; }
};

/// Either kind of matrix. Solvers take this, whatever the caller's type was.
class MatrixView {
 public:
  MatrixView() = default;
  MatrixView(const DenseView& dense) : dense_(dense) {}  // NOLINT(google-explicit-constructor)
  MatrixView(const SparseView& sparse)                   // NOLINT(google-explicit-constructor)
      : sparse_(sparse), is_sparse_(true) {}

  Index rows() const { return is_sparse_ ? sparse_.rows : dense_.rows(); }
  Index cols() const { return is_sparse_ ? sparse_.cols : dense_.cols(); }
  bool is_sparse() const { return is_sparse_; }
  const DenseView& dense() const { return dense_; }
  const SparseView& sparse() const { return sparse_; }

  /// f(j, value) for each stored entry of row i. For set-up and checks, not for hot loops.
  template <class F>
  void for_each_in_row(Index i, const F& f) const {
    if (is_sparse_) {
      for (Index k = sparse_.starts[i]; k < sparse_.starts[i + 1]; ++k) {
        f(Index{sparse_.columns[k]}, sparse_.values[k]);
      }
    } else {
      for (Index j = 0; j < dense_.cols(); ++j) f(j, dense_(i, j));
    }
  }

  /// Writes row i, zeros included, to out[0 .. cols).
  void copy_row(Index i, double* out) const {
    if (is_sparse_) std::fill_n(out, sparse_.cols, 0.0);
    for_each_in_row(i, [out](Index j, double value) { out[j] = value; });
  }

 private:
  DenseView dense_;
  SparseView sparse_;
  bool is_sparse_ = false;
};

}  // namespace plumbline::detail
