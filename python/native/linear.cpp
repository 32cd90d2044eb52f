// The linear models. Python holds their numbers, and builds a model from them to predict or save.

#include "plumbline/linear.hpp"

#include <tuple>

#include "evidence.hpp"
#include "interrupt.hpp"
#include "model.hpp"
#include "plumbline/diagnostics.hpp"
#include "plumbline/least_squares.hpp"
#include "shared/loss_named.hpp"

namespace binding {
namespace {

/// A column of slopes and an intercept for each output.
using Solution = std::tuple<pl::DenseMatrix, Eigen::VectorXd, Evidence>;

template <class Fit>
Solution solution_of(Fit fit) {
  return {fit.model.coefficients(), Eigen::VectorXd{{fit.model.intercept()}},
          Evidence::of(std::move(fit.report))};
}

Solution fit_least_squares(const Matrix& rows, const nb::DRef<const pl::DenseMatrix>& Y,
                           const Weights& weights, double ridge, bool has_intercept,
                           pl::Index max_iterations) {
  return interruptible([&](Cancel cancel) {
    const pl::LeastSquaresOptions options{.ridge = ridge,
                                          .intercept = intercept_if(has_intercept),
                                          .max_iterations = max_iterations,
                                          .cancel = cancel};
    const auto fit = [&](const auto&... all) { return pl::fit_least_squares(all..., options); };
    if (Y.cols() == 1) return solution_of(rows.pass_weighted(fit, weights, Y.col(0)));
    auto [model, report] = rows.pass_weighted(fit, weights, Y);
    return Solution{model.coefficients(), model.intercept(), Evidence::of(std::move(report))};
  });
}

/// The mean squared error at each ridge, and if they are kept a column of residuals for each.
std::tuple<Eigen::VectorXd, pl::DenseMatrix> leave_one_out(const Matrix& rows, const Vector& y,
                                                           const Weights& weights,
                                                           const std::vector<double>& ridges,
                                                           bool has_intercept, bool keeps) {
  const auto steps = interruptible([&](Cancel cancel) {
    const pl::RidgePathOptions options{.ridges = ridges,
                                       .intercept = intercept_if(has_intercept),
                                       .cancel = cancel,
                                       .keep_residuals = keeps};
    const auto fit = [&](const auto&... all) { return pl::fit_ridge_path(all..., options); };
    return rows.pass_weighted(fit, weights, y).report.steps;
  });
  Eigen::VectorXd errors(std::ssize(steps));
  pl::DenseMatrix residuals(keeps ? y.size() : 0, errors.size());
  for (pl::Index k = 0; const pl::RidgeStep& step : steps) {
    errors[k] = step.loo_error;
    residuals.col(k++) = step.loo_residuals;
  }
  return {std::move(errors), std::move(residuals)};
}

pl::LinearOptions linear_options(const std::string& loss, double ridge, double lasso,
                                 const std::string& intercept, const Weights& lower,
                                 double tolerance, pl::Index max_iterations) {
  const pl::Intercept kind =
      intercept == "penalized" ? pl::Intercept::penalized : intercept_if(intercept == "free");
  return {.loss = cli::loss_named(loss),
          .ridge = ridge,
          .lasso = lasso,
          .intercept = kind,
          .lower = lower.value_or(Eigen::VectorXd()),
          .tolerance = tolerance,
          .max_iterations = max_iterations};
}

Solution fit_linear(const Matrix& rows, const Vector& y, const Weights& weights,
                    pl::LinearOptions options) {
  return interruptible([&](Cancel cancel) {
    options.cancel = cancel;
    const auto fit = [&](const auto&... all) { return pl::fit_linear(all..., options); };
    return solution_of(rows.pass_weighted(fit, weights, y));
  });
}

Solution fit_logistic(const Matrix& rows, const Vector& labels, const Weights& weights,
                      pl::LinearOptions options) {
  return interruptible([&](Cancel cancel) {
    options.cancel = cancel;
    const auto fit = [&](const auto&... all) { return pl::fit_logistic(all..., options); };
    auto [model, report] = rows.pass_weighted(fit, weights, labels);
    return Solution{model.coefficients(), model.intercept(), Evidence::of(std::move(report))};
  });
}

}  // namespace

void bind_linear(nb::module_& module) {
  using namespace nb::literals;
  using Glm = pl::GeneralizedLinearModel;
  bind_model<pl::LinearModel>(module, "LinearModel").def(nb::init<Eigen::VectorXd, double>());
  bind_model<pl::MultiLinearModel>(module, "MultiLinearModel")
      .def(nb::init<pl::DenseMatrix, Eigen::VectorXd>());
  bind_model<pl::LogisticModel>(module, "LogisticModel")
      .def(nb::init<Eigen::VectorXd, pl::DenseMatrix, Eigen::VectorXd>());
  bind_model<Glm>(module, "GeneralizedLinearModel")
      .def("__init__", [](Glm* model, const std::string& loss, Eigen::VectorXd slopes, double b0) {
        new (model) Glm(cli::loss_named(loss), std::move(slopes), b0);
      });

  const nb::class_<pl::LinearOptions> options(module, "LinearOptions");
  module.def("linear_options", linear_options, "loss"_a, "ridge"_a, "lasso"_a, "intercept"_a,
             "lower"_a.none(), "tolerance"_a, "max_iterations"_a);
  module.def("fit_least_squares", fit_least_squares, "X"_a, "Y"_a, "weights"_a.none(), "ridge"_a,
             "has_intercept"_a, "max_iterations"_a);
  module.def("leave_one_out", leave_one_out, "X"_a, "y"_a, "weights"_a.none(), "ridges"_a,
             "has_intercept"_a, "keeps"_a);
  module.def("fit_linear", fit_linear, "X"_a, "y"_a, "weights"_a.none(), "options"_a);
  module.def("fit_logistic", fit_logistic, "X"_a, "labels"_a, "weights"_a.none(), "options"_a);
}

}  // namespace binding
