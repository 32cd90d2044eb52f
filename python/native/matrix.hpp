#pragma once

#include <nanobind/ndarray.h>

#include <Eigen/SparseCore>
#include <algorithm>
#include <variant>
#include <vector>

#include "binding.hpp"

namespace binding {

/// Python's arrays as an Eigen map, which keeps them alive and copies nothing.
class Matrix {
 public:
  template <class T>
  using Grid = nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>;
  template <class T>
  using List = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

  template <class T>
  explicit Matrix(const Grid<T>& X)
      : map_(Dense<T>(X.data(), static_cast<pl::Index>(X.shape(0)),
                      static_cast<pl::Index>(X.shape(1)), {X.stride(1), X.stride(0)})),
        owners_{Owner(X)} {}

  /// CSR, or else CSC. The library checks the indices, once it is safe to read them.
  Matrix(bool by_rows, pl::Index rows, pl::Index cols, const List<double>& data,
         const List<int>& indices, const List<int>& indptr)
      : map_(sparse(by_rows, rows, cols, data, indices, indptr)),
        owners_{Owner(data), Owner(indices), Owner(indptr)} {}

  /// f(X, more...).
  template <class F, class... More>
  auto pass_to(const F& f, const More&... more) const {
    return std::visit([&](const auto& X) { return f(X, more...); }, map_);
  }

  /// f(X, more..., weights), or f(X, more...) if there are none.
  template <class F, class... More>
  auto pass_weighted(const F& f, const Weights& weights, const More&... more) const {
    return weights ? pass_to(f, more..., *weights) : pass_to(f, more...);
  }

 private:
  template <class T>
  using Dense = Eigen::Map<const Eigen::MatrixX<T>, 0, nb::DStride>;
  template <int Order>
  using Sparse = Eigen::Map<const Eigen::SparseMatrix<double, Order>>;
  using Map =
      std::variant<Dense<double>, Dense<float>, Sparse<Eigen::RowMajor>, Sparse<Eigen::ColMajor>>;
  using Owner = nb::ndarray<nb::ro>;

  static Map sparse(bool by_rows, pl::Index rows, pl::Index cols, const List<double>& data,
                    const List<int>& indices, const List<int>& indptr) {
    const pl::Index lines = by_rows ? rows : cols;
    const int* const starts = indptr.data();
    if (std::ssize(indptr) != lines + 1 || starts[0] != 0 ||
        !std::is_sorted(starts, starts + lines + 1) ||
        starts[lines] > std::min(std::ssize(data), std::ssize(indices))) {
      pl::detail::reject("the indptr of a sparse matrix does not match its shape and its entries");
    }
    if (by_rows) {
      return Sparse<Eigen::RowMajor>(rows, cols, starts[lines], starts, indices.data(),
                                     data.data());
    }
    return Sparse<Eigen::ColMajor>(rows, cols, starts[lines], starts, indices.data(), data.data());
  }

  Map map_;
  std::vector<Owner> owners_;
};

}  // namespace binding
