#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "plumbline/data/classes.hpp"
#include "plumbline/linear/fit/path.hpp"
#include "plumbline/linear/model/results.hpp"

// From the caller's arguments to a problem, and from its solutions to models.

namespace plumbline::detail::linear {

inline Rows rows_of(const MatrixRef& X, const VectorRef& y, const WeightsRef& weights) {
  return {X.view(), to_vector(y.dense(), "y"), weights.values(X.view().rows()), 1, X.names({})};
}

/// A fit at each of the `lassos`, in their order.
inline std::vector<Fitted> fit_path(Rows rows, const std::vector<double>& lassos,
                                    LinearOptions options, const Reduction& reduction = {}) {
  const Stopwatch clock;
  options.lasso = 0;
  for (const double lasso : lassos) {
    check_non_negative(lasso, "lasso");
    options.lasso = std::max(options.lasso, lasso);
  }
  const Run run(options);
  const Problem problem(std::move(rows), options, reduction);
  Path path(problem, run, clock);
  std::vector<Fitted> fits(lassos.size());
  const Indices order = ascending_order(lassos.data(), static_cast<Index>(lassos.size()));
  for (Index place = order.size() - 1; place >= 0; --place) {
    const auto k = static_cast<std::size_t>(order[place]);
    fits[k] = path.fit({options.ridge, lassos[k]});
  }
  return fits;
}

inline Fitted fit_once(Rows rows, const LinearOptions& options, const Reduction& reduction = {}) {
  return std::move(fit_path(std::move(rows), {options.lasso}, options, reduction).front());
}

inline LinearFit to_fit(Fitted fitted) {
  const Index n = fitted.b.size() - 1;
  const double intercept = fitted.b[n];
  fitted.b.conservativeResize(n);
  return {{Trusted{}, fitted.report.loss, std::move(fitted.b), intercept},
          std::move(fitted.report)};
}

inline LogisticModel logistic_model(const Eigen::VectorXd& classes, const Eigen::VectorXd& b) {
  const Index K = classes.size() == 2 ? 1 : classes.size();
  const Index n = b.size() / K - 1;
  DenseMatrix B = DenseMatrix::Zero(n + 1, classes.size());
  for (Index a = 0; a < b.size(); ++a) B(a / K, K == 1 ? 1 : a % K) = b[a];
  return {classes, B.topRows(n), B.row(n).transpose()};
}

/// Labelled rows as a problem: the logistic loss for two classes, and the multinomial for more.
struct Classification {
  Classification(const MatrixRef& X, const LabelsRef& labels, const WeightsRef& weights,
                 const LinearOptions& given)
      : rows{X.view(), to_vector(labels.dense(), "labels"), weights.values(X.view().rows()), 1,
             X.names({})},
        options(given) {
    check_not_empty(rows.X, "X");
    check_rows(rows.y.size(), "labels", rows.X.rows());
    check_weights(rows.weights, rows.X.rows());
    check_finite(DenseView(strided(rows.y)), "labels", rows.weights.data());
    if (!labels.lost.empty()) check_rounding(labels, rows.y, rows.weights);
    number(classes_among(rows.y, rows.weights));
  }

  /// Of labels that have been checked, and their `ascending` classes.
  Classification(Rows labelled, const LinearOptions& given, Eigen::VectorXd ascending)
      : rows(std::move(labelled)), options(given) {
    number(std::move(ascending));
  }

  LogisticFit to_fit(Fitted fitted) const {
    return {logistic_model(classes, fitted.b), std::move(fitted.report)};
  }

  /// The other way.
  Eigen::VectorXd coefficients_of(const LogisticModel& model) const {
    const Index n = rows.X.cols();
    const Index K = rows.outputs;
    check_features(n, "X", model.features());
    if (model.classes().size() != classes.size() || model.classes() != classes) {
      reject("the labels are not the model's classes; they must match");
    }
    const auto entry = [&](Index j, Index k) {
      return j < n ? model.coefficients()(j, k) : model.intercept()[k];
    };
    return tabulate((n + 1) * K, [&](Index a) {
      return K == 1 ? entry(a, 1) - entry(a, 0) : entry(a / K, a % K);
    });
  }

  Rows rows;
  LinearOptions options;
  Eigen::VectorXd classes;

 private:
  void number(Eigen::VectorXd ascending) {
    classes = std::move(ascending);
    if (classes.size() < 2) {
      reject("labels has only the class ", classes[0], "; a classifier needs at least two");
    }
    if (options.loss.kind() > Loss::Kind::logistic) {
      reject("loss is ", options.loss, "; fit_logistic has its own, so leave it unset");
    }
    options.loss = Loss::logistic();
    rows.outputs = classes.size() == 2 ? 1 : classes.size();
    if (rows.outputs > 1 && options.offset.size() > 0) {
      reject("offset is given for ", classes.size(), " classes; it has a meaning only for two");
    }
    check_memory(32 * to_double(rows.outputs) * to_double(rows.X.rows() + rows.X.cols()),
                 options.memory_limit, text("a fit of ", classes.size(), " classes").c_str(),
                 "if the labels are measurements, use fit_linear");
    for (Index i = 0; i < rows.y.size(); ++i) {
      rows.y[i] = rows.weights[i] > 0 ? to_double(class_of(rows.y[i], classes)) : 0;
    }
  }
};

/// The certificate of any coefficients, given in the caller's units.
inline Certificate certify_coefficients(Rows rows, const Eigen::VectorXd& given,
                                        const LinearOptions& options) {
  const Run run(options);
  const Reduction local;
  const Problem problem(std::move(rows), options, local);
  const Strength strength{options.ridge, options.lasso};
  const Solution best = solver_for(problem, run)->solve(strength);
  const Point point = evaluate(problem, problem.from_model(given));
  if (point.b == best.b) return best.report.certificate;

  const double norm = std::sqrt(point.squares);
  const Columns all(problem);
  const double residual =
      column_gap(all, strength, point.b, all.transposed_times(point.slopes), norm).residual;
  const double dual = best.report.certificate.dual;
  const double excess = point.objective(strength) - dual;
  Certificate certificate =
      certificate_for(problem, strength, point, std::max(0.0, excess), residual);
  if (point.has_overflowed()) certificate.dual = dual;
  all.for_each([&](Index a, Index /*whole*/, Index j) {
    certificate.feasible &= problem.penalty(j, strength).bounds.clamp(point.b[a]) == point.b[a];
  });
  return certificate;
}

}  // namespace plumbline::detail::linear
