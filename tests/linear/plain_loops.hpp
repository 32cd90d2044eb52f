// The objective and its optimality conditions from their definitions, in long double.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plumbline/linear.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace linear_tests {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Kind = pl::Loss::Kind;
using Long = long double;

inline std::vector<pl::Loss> smooth_losses() {
  return {pl::Loss::squared(), pl::Loss::logistic(),   pl::Loss::poisson(),
          pl::Loss::gamma(),   pl::Loss::tweedie(1.4), pl::Loss::huber(0.7)};
}

/// A loss and its derivative in eta.
inline std::pair<Long, Long> plain_loss(const pl::Loss& loss, Long y, Long eta) {
  const Long r = y - eta;
  const Long mu = std::exp(eta);
  const Long p = loss.parameter();
  switch (loss.kind()) {
    case Kind::logistic:
      return {std::log1p(mu) - y * eta, mu / (1 + mu) - y};
    case Kind::poisson:
      return {(y > 0 ? y * (std::log(y) - eta) : 0) - y + mu, mu - y};
    case Kind::gamma:
      return {eta - std::log(y) + y / mu - 1, 1 - y / mu};
    case Kind::tweedie:
      return {std::pow(y, 2 - p) / ((1 - p) * (2 - p)) - y * std::pow(mu, 1 - p) / (1 - p) +
                  std::pow(mu, 2 - p) / (2 - p),
              std::pow(mu, 1 - p) * (mu - y)};
    case Kind::quantile:
      return {r * (p - (r < 0 ? 1 : 0)), (r < 0 ? 1 : 0) - p};
    case Kind::huber:
      if (std::abs(r) > p) return {p * (std::abs(r) - p / 2), r > 0 ? -p : p};
      [[fallthrough]];
    default:
      return {r * r / 2, -r};
  }
}

struct Data {
  MatrixXd X;
  VectorXd y;
  VectorXd w = VectorXd::Ones(X.rows());
};

/// Correlated columns, of which `density` is filled, and targets that suit the loss.
inline Data generate(support::Random& random, const pl::Loss& loss, Index rows, Index cols,
                     double density = 1) {
  MatrixXd X = random.matrix(rows, cols).colwise() + 0.7 * random.vector(rows);
  for (double& x : X.reshaped()) x = random.uniform() < density ? x : 0;
  const Index used = std::min<Index>(cols, 4);
  VectorXd y = X.leftCols(used) * (0.3 * random.vector(used));
  for (double& each : y) {
    const double noisy = loss.mean(each + 0.6 * random.normal());
    if (loss.kind() == Kind::logistic) {
      each = random.uniform() < noisy ? 1 : 0;
    } else {
      each = loss.has_log_link() && loss.parameter() < 2 ? std::floor(2 * noisy) : noisy;
    }
  }
  return {X, y};
}

struct Judged {
  double objective = 0;
  double violation = 0;  ///< The worst, as a cosine between a column and the slopes.
};

/// Of coefficients with a column for each output, whose last row holds the intercepts. With several
/// outputs, y numbers the classes.
inline Judged judge(const Data& data, const MatrixXd& B, const pl::LinearOptions& options) {
  using LongMatrix = Eigen::Matrix<Long, Eigen::Dynamic, Eigen::Dynamic>;
  const Index n = data.X.cols();
  LongMatrix Z = LongMatrix::Ones(data.X.rows(), n + 1);
  Z.leftCols(n) = data.X.cast<Long>();
  LongMatrix slopes = Z.lazyProduct(B.cast<Long>());
  Long objective = 0;
  for (Index i = 0; i < Z.rows(); ++i) {
    auto row = slopes.row(i);
    if (B.cols() == 1) {
      const Long offset = options.offset.size() > 0 ? options.offset[i] : 0;
      const auto [value, slope] = plain_loss(options.loss, data.y[i], row[0] + offset);
      objective += data.w[i] * value;
      row[0] = slope;
    } else {
      const auto own = static_cast<Index>(data.y[i]);
      row = row.array().exp() / row.array().exp().sum();
      objective -= data.w[i] * std::log(row[own]);
      row[own] -= 1;
    }
    row *= data.w[i];
  }

  Long violation = 0;
  const auto w = data.w.cast<Long>().eval();
  for (Index j = 0; j <= n; ++j) {
    const auto given = [&](const VectorXd& values, double otherwise) {
      return j < n && values.size() > 0 ? values[j] : otherwise;
    };
    const Long mean = Z.col(j).dot(w) / w.sum();
    const Long variance = (Z.col(j).array() - mean).square().matrix().dot(w) / w.sum();
    const Long unit = options.standardize && j < n ? std::sqrt(variance) : 1;
    const Long factor = given(options.penalty_factors,
                              j < n || options.intercept == pl::Intercept::penalized ? 1 : 0);
    const Long ridge = options.ridge * factor * unit * unit;
    const Long lasso = options.lasso * factor * unit;
    const double limit = j == n && options.intercept == pl::Intercept::none ? 0 : 1e300;
    for (Index k = 0; k < B.cols(); ++k) {
      const Long b = B(j, k);
      CHECK((b >= given(options.lower, -limit) && b <= given(options.upper, limit)));
      objective += ridge * b * b / 2 + lasso * std::abs(b);
      const Long g = Z.col(j).dot(slopes.col(k)) + ridge * b;
      const Long up = b < given(options.upper, limit) ? -(g + (b >= 0 ? lasso : -lasso)) : 0;
      const Long down = b > given(options.lower, -limit) ? g + (b > 0 ? lasso : -lasso) : 0;
      violation =
          std::max(violation, std::max(up, down) / (Z.col(j).norm() * slopes.norm() + 1e-300L));
    }
  }
  return {static_cast<double>(objective), static_cast<double>(violation)};
}

inline Judged judge(const Data& data, const pl::GeneralizedLinearModel& model,
                    const pl::LinearOptions& options) {
  MatrixXd B(model.features() + 1, 1);
  B << model.coefficients(), model.intercept();
  return judge(data, B, options);
}

inline Judged judge(const Data& data, const pl::LogisticModel& model,
                    const pl::LinearOptions& options) {
  MatrixXd B(model.features() + 1, model.classes().size());
  B << model.coefficients(), model.intercept().transpose();
  return judge(data, B, options);
}

/// Checks a certificate against the plain objective and the true optimum.
inline void check_honest(const pl::Certificate& claimed, double objective, double optimum) {
  CHECK_THAT(claimed.primal, WithinRel(objective, 1e-11));
  CHECK(claimed.dual <= optimum * (1 + 1e-14));
  CHECK(claimed.relative_gap >= (objective - optimum) / objective - 1e-15);
}

/// fit(options) must be optimal at a tight tolerance, within the default one of that, and honest
/// wherever it is cut short. Returns the default fit.
template <class Fitter>
auto check_optimal(const Data& data, const pl::LinearOptions& options, const Fitter& fit) {
  pl::LinearOptions changed = options;
  changed.tolerance = 1e-13;
  const auto tight = fit(changed);
  const Judged best = judge(data, tight.model, options);
  CHECK(tight.report.status == pl::Status::converged);
  CHECK(best.violation < 1e-6);

  auto usual = fit(options);
  const double objective = judge(data, usual.model, options).objective;
  CHECK(usual.report.status == pl::Status::converged);
  CHECK(usual.report.certificate.relative_gap <= 1e-8);
  check_honest(usual.report.certificate, objective, best.objective);
  for (const Index steps : {0, 1, 3}) {
    changed.max_iterations = steps;
    const auto cut = fit(changed);
    check_honest(cut.report.certificate, judge(data, cut.model, options).objective, best.objective);
  }
  return usual;
}

inline pl::LinearFit check_optimal(const Data& data, const pl::LinearOptions& options) {
  return check_optimal(data, options, [&](const pl::LinearOptions& own) {
    return pl::fit_linear(data.X, data.y, data.w, own);
  });
}

}  // namespace linear_tests
