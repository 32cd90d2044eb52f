#pragma once

#include <Eigen/Core>
#include <utility>

#include "plumbline/core/checks.hpp"
#include "plumbline/core/input.hpp"
#include "plumbline/model/linear_model.hpp"

namespace plumbline {

/// f(x) = x B + intercepts, with a column of B and an intercept for each output. An immutable
/// value.
class MultiLinearModel : public detail::Annotated<> {
 public:
  MultiLinearModel(DenseMatrix coefficients, Eigen::VectorXd intercepts)
      : coefficients_(std::move(coefficients)), intercepts_(std::move(intercepts)) {
    const detail::DenseView B = detail::strided(coefficients_);
    detail::check_not_empty(B, "coefficients");
    if (intercepts_.size() != outputs()) {
      detail::reject("intercepts has ", intercepts_.size(), " entries but coefficients has ",
                     outputs(), " columns; they must match");
    }
    detail::check_finite(B, "coefficients");
    detail::check_finite(detail::DenseView(detail::strided(intercepts_)), "intercepts");
  }

  Index features() const noexcept { return coefficients_.rows(); }
  Index outputs() const noexcept { return coefficients_.cols(); }

  const DenseMatrix& coefficients() const& noexcept { return coefficients_; }
  DenseMatrix coefficients() const&& { return coefficients_; }

  /// One entry for each output. Named as in `LinearModel`, so that code can take either.
  const Eigen::VectorXd& intercept() const& noexcept { return intercepts_; }
  Eigen::VectorXd intercept() const&& { return intercepts_; }

  /// A row of predictions for each row of X, dense or sparse. `threads` = 0 is OpenMP's default.
  template <class Derived>
  DenseMatrix predict(const Eigen::EigenBase<Derived>& X, int threads = 0) const {
    return predict_rows(detail::Input(X).view(), threads);
  }

  /// The predictions for one row or column vector, written to `out`. It allocates nothing.
  template <class Derived>
  void predict_one(const Eigen::DenseBase<Derived>& x, Eigen::Ref<Eigen::VectorXd> out) const {
    detail::check_one_row(x.rows(), x.cols(), features());
    if (out.size() != outputs()) {
      detail::reject("out has ", out.size(), " entries but the model has ", outputs(), " outputs");
    }
    for (Index k = 0; k < outputs(); ++k) {
      out[k] =
          coefficients_.col(k).dot(x.reshaped().matrix().template cast<double>()) + intercepts_[k];
    }
    if (!detail::all_finite(out)) detail::reject_prediction(detail::Input(x).view(), "x");
  }

  template <class Derived>
  Eigen::VectorXd predict_one(const Eigen::DenseBase<Derived>& x) const {
    Eigen::VectorXd out(outputs());
    predict_one(x, out);
    return out;
  }

 private:
  PLUMBLINE_ENTRY DenseMatrix predict_rows(const detail::MatrixView& X, int threads) const;

  DenseMatrix coefficients_;
  Eigen::VectorXd intercepts_;
};

}  // namespace plumbline

#ifndef PLUMBLINE_COMPILED
#include "plumbline/model/entry.hpp"
#endif
