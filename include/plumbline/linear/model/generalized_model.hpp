#pragma once

#include <Eigen/Core>
#include <utility>

#include "plumbline/data/arguments.hpp"
#include "plumbline/linear/model/loss.hpp"
#include "plumbline/model/linear_model.hpp"

namespace plumbline {

/// Predicts loss.mean(eta), where eta = x . coefficients + intercept + offset. An immutable value.
///
/// X has a sample in each row, and is dense or sparse. An offset that is left out is 0: a model of
/// counts with the offset log(exposure) then predicts the rate.
class GeneralizedLinearModel : public detail::Annotated<> {
 public:
  GeneralizedLinearModel(const Loss& loss, Eigen::VectorXd coefficients, double intercept = 0)
      : loss_(loss), linear_(std::move(coefficients), intercept) {}

  GeneralizedLinearModel(detail::Trusted trusted, const Loss& loss, Eigen::VectorXd coefficients,
                         double intercept)
      : loss_(loss), linear_(trusted, std::move(coefficients), intercept) {}

  Loss loss() const noexcept { return loss_; }
  Index features() const noexcept { return linear_.features(); }
  const Eigen::VectorXd& coefficients() const& noexcept { return linear_.coefficients(); }
  Eigen::VectorXd coefficients() const&& { return linear_.coefficients(); }
  double intercept() const noexcept { return linear_.intercept(); }

  /// eta, for each row.
  template <class Derived>
  Eigen::VectorXd decision_function(const Eigen::EigenBase<Derived>& X) const {
    return linear_.predict(X);
  }

  template <class Derived>
  Eigen::VectorXd decision_function(const Eigen::EigenBase<Derived>& X,
                                    const VectorRef& offset) const {
    Eigen::VectorXd eta = detail::to_vector(offset.dense(), "offset");
    detail::check_rows(eta.size(), "offset", X.rows());
    detail::check_finite(detail::Input(eta).view(), "offset");
    eta += linear_.predict(X);
    return eta;
  }

  /// The mean of y, for each row.
  template <class Derived>
  Eigen::VectorXd predict(const Eigen::EigenBase<Derived>& X) const {
    return means(decision_function(X));
  }

  template <class Derived>
  Eigen::VectorXd predict(const Eigen::EigenBase<Derived>& X, const VectorRef& offset) const {
    return means(decision_function(X, offset));
  }

  /// The mean for one row or column vector. It allocates nothing.
  template <class Derived>
  double predict_one(const Eigen::DenseBase<Derived>& x, double offset = 0) const {
    detail::check_finite(offset, "offset");
    return mean(linear_.predict_one(x) + offset);
  }

 private:
  double mean(double eta) const {
    const double value = loss_.mean(eta);
    if (!detail::is_finite(value)) {
      detail::reject("a row is so large for this model that its prediction overflows");
    }
    return value;
  }

  Eigen::VectorXd means(Eigen::VectorXd eta) const {
    for (double& each : eta) each = mean(each);
    return eta;
  }

  Loss loss_;
  LinearModel linear_;
};

}  // namespace plumbline
