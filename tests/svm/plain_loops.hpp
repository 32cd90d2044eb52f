// An SVM by its definition, in long double, sharing no arithmetic with the library.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/svm.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace plain {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Real = long double;

inline Real kernel(const plumbline::Kernel& K, const double* u, const double* v, Index size) {
  using Type = plumbline::Kernel::Type;
  if (K.type() == Type::custom) return K.function()(VectorXd::Map(u, size), VectorXd::Map(v, size));
  Real dot = 0;
  Real distance = 0;
  for (Index j = 0; j < size; ++j) {
    dot += Real{u[j]} * v[j];
    distance += (Real{u[j]} - v[j]) * (Real{u[j]} - v[j]);
  }
  const Real gamma = K.gamma().value_or(0);
  if (K.type() == Type::rbf) return std::exp(-gamma * distance);
  if (K.type() == Type::polynomial) return std::pow(gamma * dot + K.coef0(), K.degree());
  return K.type() == Type::sigmoid ? std::tanh(gamma * dot + K.coef0()) : dot;
}

inline MatrixXd kernel_matrix(const plumbline::Kernel& K, const MatrixXd& A, const MatrixXd& B) {
  const RowMajor a = A;
  const RowMajor b = B;
  MatrixXd values(A.rows(), B.rows());
  for (Index i = 0; i < A.rows(); ++i) {
    for (Index j = 0; j < B.rows(); ++j) {
      values(i, j) = static_cast<double>(kernel(K, &a(i, 0), &b(j, 0), A.cols()));
    }
  }
  return values;
}

/// beta for each of `rows` training rows.
template <class Model>
VectorXd beta_by_row(const Model& model, Index rows, Index pair = 0) {
  VectorXd beta = VectorXd::Zero(rows);
  const VectorXd stored = model.dual_coefficients(pair);
  Index k = 0;
  for (const Index row : model.support_indices()) beta[row] = stored[k++];
  return beta;
}

/// Checks a claim of `converged` against the definition. loss(i, f) is the primal's term for row i,
/// and gain(i, beta) that of the dual. The model has one function, and no scaling.
template <class Fit, class Loss, class Gain>
void check_gap(const MatrixXd& X, const Fit& fit, double tolerance, const Loss& loss,
               const Gain& gain) {
  const auto& model = fit.model;
  const bool linear = model.kernel().type() == plumbline::Kernel::Type::linear;
  const VectorXd beta = beta_by_row(model, X.rows());
  // With sum(beta) = 0 the linear dual does not depend on the origin, so take one among the data.
  const bool shifts = linear && std::abs(beta.sum()) <= 1e-10 * beta.lpNorm<1>();
  const RowMajor raw = X;
  const RowMajor Z = shifts ? MatrixXd(X.rowwise() - X.row(0)) : X;
  Real norm = 0;
  Real primal = 0;
  Real dual = 0;
  for (Index i = 0; i < X.rows(); ++i) {
    Real score = 0;
    for (const Index j : model.support_indices()) {
      score += beta[j] * kernel(model.kernel(), &Z(i, 0), &Z(j, 0), X.cols());
    }
    norm += beta[i] * score;
    if (linear) score = kernel(model.kernel(), &raw(i, 0), model.coefficients().data(), X.cols());
    primal += loss(i, score + model.bias());
    dual += gain(i, beta[i]);
  }
  primal += (linear ? model.coefficients().squaredNorm() : norm) / 2;
  dual -= norm / 2;
  CHECK(fit.report.status == plumbline::Status::converged);
  CHECK(std::abs(primal - dual) <= tolerance * std::abs(primal));
  CHECK_THAT(fit.report.certificate.primal, WithinRel(static_cast<double>(primal), tolerance));
  CHECK_THAT(fit.report.certificate.dual, WithinRel(static_cast<double>(dual), tolerance));
}

/// y holds -1 and +1.
inline void check_svc(const MatrixXd& X, const VectorXd& y, const plumbline::SvcOptions& options) {
  const plumbline::SvcFit fit = plumbline::fit_svc(X, y, options);
  const VectorXd alpha = beta_by_row(fit.model, X.rows()).cwiseProduct(y);
  CHECK(alpha.minCoeff() >= 0);
  CHECK(alpha.maxCoeff() <= options.C);
  CHECK(std::abs(alpha.dot(y)) <= 1e-11 * alpha.sum());
  check_gap(
      X, fit, options.tolerance,
      [&](Index i, Real f) { return options.C * std::max<Real>(0, 1 - y[i] * f); },
      [&](Index i, Real beta) { return y[i] * beta; });
}

inline void check_svr(const MatrixXd& X, const VectorXd& y, const plumbline::SvrOptions& options) {
  const plumbline::SvrFit fit = plumbline::fit_svr(X, y, options);
  const VectorXd beta = beta_by_row(fit.model, X.rows());
  CHECK(beta.lpNorm<Eigen::Infinity>() <= options.C);
  CHECK(std::abs(beta.sum()) <= 1e-11 * beta.lpNorm<1>());
  check_gap(
      X, fit, options.tolerance,
      [&](Index i, Real f) {
        return options.C * std::max<Real>(0, std::abs(y[i] - f) - options.epsilon);
      },
      [&](Index i, Real b) { return (Real{y[i]} - y[0]) * b - options.epsilon * std::abs(b); });
}

inline void check_one_class(const MatrixXd& X, const plumbline::OneClassOptions& options) {
  const plumbline::OneClassFit fit = plumbline::fit_one_class(X, options);
  const VectorXd alpha = beta_by_row(fit.model, X.rows());
  CHECK(alpha.minCoeff() >= 0);
  CHECK(alpha.maxCoeff() <= 1);
  CHECK_THAT(alpha.sum(), WithinRel(options.nu * static_cast<double>(X.rows()), 1e-11));
  check_gap(
      X, fit, options.tolerance,
      [&](Index /*i*/, Real f) { return options.nu * fit.model.bias() + std::max<Real>(0, -f); },
      [](Index /*i*/, Real /*beta*/) { return Real{0}; });
}

struct Sample {
  MatrixXd X;
  VectorXd y;
};

/// Labels -1 and +1 in turn, on unit normal clouds whose centres are `distance` apart.
inline Sample clouds(Index rows, Index features, double distance, std::uint64_t seed = 1) {
  Sample sample{support::Random(seed).matrix(rows, features), VectorXd(rows)};
  for (Index i = 0; i < rows; ++i) {
    sample.y[i] = i % 2 == 0 ? -1 : 1;
    sample.X(i, 0) += sample.y[i] * distance / 2;
  }
  return sample;
}

/// Labels 0, 10, 20, ... in turn, on overlapping clouds around a circle.
inline Sample ring(Index rows, Index classes, std::uint64_t seed = 2) {
  Sample sample{support::Random(seed).matrix(rows, 3), VectorXd(rows)};
  for (Index i = 0; i < rows; ++i) {
    const auto c = static_cast<double>(i % classes);
    sample.y[i] = 10 * c;
    sample.X(i, 0) += 2 * std::cos(6.28 * c / static_cast<double>(classes));
    sample.X(i, 1) += 2 * std::sin(6.28 * c / static_cast<double>(classes));
  }
  return sample;
}

/// y = sin(x_0) + x_1 / 2 and a little noise.
inline Sample wave(Index rows, std::uint64_t seed = 3) {
  support::Random random(seed);
  Sample sample{random.matrix(rows, 2), 0.1 * random.vector(rows)};
  for (Index i = 0; i < rows; ++i) sample.y[i] += std::sin(sample.X(i, 0)) + sample.X(i, 1) / 2;
  return sample;
}

}  // namespace plain
