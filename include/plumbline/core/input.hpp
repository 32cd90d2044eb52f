#pragma once

#include <Eigen/Core>

#include <algorithm>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "plumbline/core/errors.hpp"
#include "plumbline/core/sparse_lines.hpp"

namespace plumbline::detail {

/// Whether `strided` can read an Eigen object in place. Eigen 3.4 flags a slice such as
/// X(seq(0, last, 2), all) as stored, and whatever wraps one, yet gives it no `data()`.
template <class Derived>
inline constexpr bool has_storage = (Derived::Flags & Eigen::DirectAccessBit) != 0;
template <class Whole, class Rows, class Cols>
inline constexpr bool has_storage<Eigen::IndexedView<Whole, Rows, Cols>> = false;
template <class Inner>
inline constexpr bool has_storage<Eigen::Transpose<Inner>> =
    has_storage<std::remove_const_t<Inner>>;
template <class Inner>
inline constexpr bool has_storage<Eigen::ArrayWrapper<Inner>> =
    has_storage<std::remove_const_t<Inner>>;
template <class Inner>
inline constexpr bool has_storage<Eigen::MatrixWrapper<Inner>> =
    has_storage<std::remove_const_t<Inner>>;

/// Whether a sparse object has the arrays of a `SparseView`.
template <class Derived, class = void>
inline constexpr bool has_arrays = false;
template <class Derived>
inline constexpr bool
    has_arrays<Derived, std::void_t<decltype(std::declval<const Derived&>().outerIndexPtr())>> =
        std::is_same_v<typename Derived::Scalar, double>&&
            std::is_same_v<typename Derived::StorageIndex, int>;
template <class Inner>
inline constexpr bool has_arrays<Eigen::Transpose<Inner>> = has_arrays<std::remove_const_t<Inner>>;

/// The base of a matrix of the library's own, which has a `view()` and may have `names()`.
struct ViewsItself {};

/// Reduces any Eigen matrix or expression to one view, and owns whatever had to be converted. These
/// are read in place, so they must outlive it: stored dense `float` and `double` data, and CSR or
/// CSC arrays of `double` and `int` whose indices ascend.
class Input {
 public:
  template <class Derived>
  explicit Input(const Eigen::EigenBase<Derived>& matrix)
      : from_float_(std::is_same_v<typename Derived::Scalar, float>) {
    using Scalar = typename Derived::Scalar;
    static_assert(std::is_arithmetic_v<Scalar>, "Plumbline takes real matrices");
    constexpr bool is_real = std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>;

    if constexpr (std::is_base_of_v<ViewsItself, Derived>) {
      view_ = matrix.derived().view();
      names_ = matrix.derived().names();
    } else if constexpr (!std::is_same_v<typename Derived::StorageKind, Eigen::Dense>) {
      if (!borrow(matrix.derived())) convert(matrix.derived());
      if (!Derived::IsRowMajor) view_ = view_.transposed();
    } else if constexpr (is_real && has_storage<Derived>) {
      view_ = DenseView(strided(matrix.derived()));
    } else {
      converted_ = matrix.derived().template cast<double>();
      view_ = DenseView(strided(converted_));
    }
  }

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() = default;

  const MatrixView& view() const { return view_; }
  const DenseView& dense() const { return view_.dense(); }

  /// Whether the caller's numbers were rounded to `float`, however they are held now.
  bool from_float() const { return from_float_; }

  /// The names of the columns: those given, or else the matrix's own, or else none.
  const std::vector<std::string>& names(const std::vector<std::string>& given) const {
    return given.empty() && names_ != nullptr ? *names_ : given;
  }

 private:
  template <class Sparse>
  bool borrow(const Sparse& X) {
    if (std::max(X.rows(), X.cols()) > std::numeric_limits<int>::max()) {
      reject("a sparse matrix is ", X.rows(), " x ", X.cols(), "; the limit each way is ",
             std::numeric_limits<int>::max());
    }
    if constexpr (has_arrays<Sparse>) {
      return X.outerIndexPtr() != nullptr &&
             borrow_lines({X.outerSize(), X.innerSize(), 0, X.valuePtr(), X.innerIndexPtr(),
                           X.outerIndexPtr(), X.innerNonZeroPtr()});
    }
    return false;
  }

  /// False unless the indices of each line ascend, within its length.
  bool borrow_lines(SparseView lines) {
    for (Index line = 0; line < lines.count; ++line) {
      const Row row = lines[line];
      if (row.size < 0) reject("a sparse matrix has a row or column that ends before it starts");
      bool ascends =
          row.size == 0 || (row.indices[0] >= 0 && row.indices[row.size - 1] < lines.length);
      for (Index k = 1; k < row.size; ++k) ascends &= row.indices[k - 1] < row.indices[k];
      if (!ascends) return false;
      lines.entries += row.size;
    }
    view_ = lines;
    return true;
  }

  /// Sorts each line. Entries at one place are added up, as SciPy and Eigen's products do.
  template <class Sparse>
  void convert(const Sparse& X) {
    using Evaluator = Eigen::internal::evaluator<Sparse>;
    const Evaluator evaluated(X);
    const Index count = Sparse::IsRowMajor ? X.rows() : X.cols();
    const Index length = Sparse::IsRowMajor ? X.cols() : X.rows();
    std::vector<std::pair<Index, double>> entries;
    for (Index line = 0; line < count; ++line) {
      entries.clear();
      for (typename Evaluator::InnerIterator it(evaluated, line); it; ++it) {
        if (it.index() < 0 || it.index() >= length) {
          reject("a sparse matrix has an entry at row ", it.row(), ", column ", it.col(),
                 " (counting from 0), but it is ", X.rows(), " x ", X.cols());
        }
        entries.emplace_back(it.index(), static_cast<double>(it.value()));
      }
      std::sort(entries.begin(), entries.end(),
                [](const auto& a, const auto& b) { return a.first < b.first; });
      for (const auto& [index, value] : entries) lines_.add(index, value);
      lines_.end_line();
    }
    view_ = lines_.view(length);
  }

  DenseMatrix converted_;
  SparseLines lines_;
  MatrixView view_;
  const std::vector<std::string>* names_ = nullptr;
  bool from_float_;
};

/// A copy, in double, of a row or column vector.
inline Eigen::VectorXd to_vector(const DenseView& values, const char* name) {
  if (values.rows() > 1 && values.cols() > 1) {
    reject(name, " is ", values.rows(), " x ", values.cols(), "; it must be a vector");
  }
  const DenseView column = values.cols() == 1 ? values : values.transposed();
  Eigen::VectorXd copy(values.rows() * values.cols());
  for (Index i = 0; i < copy.size(); ++i) copy[i] = column(i, 0);
  return copy;
}

template <class Derived>
Eigen::VectorXd to_vector(const Eigen::DenseBase<Derived>& values, const char* name) {
  return to_vector(Input(values).dense(), name);
}

}  // namespace plumbline::detail
