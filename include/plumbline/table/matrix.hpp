#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "plumbline/core/input.hpp"

namespace plumbline {
class DesignMatrix;
}

template <>
struct Eigen::internal::traits<plumbline::DesignMatrix> : traits<plumbline::DenseMatrix> {};

namespace plumbline {

/// An X that is dense or sparse, whichever pays, and knows the names of its columns. Whatever takes
/// an Eigen matrix of rows here takes one, in place. It converts to a dense Eigen matrix.
class DesignMatrix : public Eigen::EigenBase<DesignMatrix>, public detail::ViewsItself {
 public:
  using Scalar = double;
  // NOLINTBEGIN(readability-identifier-naming): Eigen's names.
  static constexpr int RowsAtCompileTime = Eigen::Dynamic;
  static constexpr int ColsAtCompileTime = Eigen::Dynamic;
  static constexpr int SizeAtCompileTime = Eigen::Dynamic;
  // NOLINTEND(readability-identifier-naming)
  using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  using Storage = std::variant<Dense, Sparse>;

  DesignMatrix() = default;
  explicit DesignMatrix(std::shared_ptr<const std::vector<std::string>> names)
      : names_(std::move(names)) {}

  /// A sparse one must stay compressed.
  Storage& storage() { return *storage_; }
  const Storage& storage() const { return *storage_; }

  bool is_sparse() const { return std::holds_alternative<Sparse>(storage()); }
  Index rows() const { return view().rows(); }
  Index cols() const { return view().cols(); }
  double operator()(Index i, Index j) const { return view()(i, j); }

  detail::MatrixView view() const {
    if (!is_sparse()) return detail::DenseView(detail::strided(std::get<Dense>(storage())));
    const auto& X = std::get<Sparse>(storage());
    return detail::SparseView{X.rows(),     X.cols(),          X.nonZeros(),
                              X.valuePtr(), X.innerIndexPtr(), X.outerIndexPtr()};
  }

  const std::vector<std::string>* names() const { return names_.get(); }

  template <class Destination>
  void evalTo(Destination& to) const {  // NOLINT(readability-identifier-naming)
    to.setZero();
    view().for_each_entry([&](Index i, Index j, double x) { to(i, j) = x; });
  }

 private:
  /// Shared, as Eigen 3.4 copies a sparse matrix where it should move one.
  std::shared_ptr<Storage> storage_ = std::make_shared<Storage>();
  std::shared_ptr<const std::vector<std::string>> names_;
};

}  // namespace plumbline

/// So that Eigen assigns it through `evalTo`.
template <>
struct Eigen::internal::evaluator_traits<plumbline::DesignMatrix> {
  using Shape = plumbline::DesignMatrix;
};
