// The problems of tests/cases/r_inference.R, and R's answers to them.
#pragma once

#include <Eigen/Core>
#include <string>

#include "plumbline/inference.hpp"
#include "support/cases.hpp"
#include "support/compare.hpp"

namespace inference_test {

namespace pl = plumbline;
using Eigen::MatrixXd;
using Eigen::VectorXd;

inline double error_from_r(const VectorXd& actual, const std::string& key) {
  return support::max_rel_error(actual, support::json_vector("r_inference.json", "/" + key));
}

inline VectorXd joined(const VectorXd& first, const VectorXd& second) {
  VectorXd both(first.size() + second.size());
  both << first, second;
  return both;
}

inline VectorXd figures(const pl::HypothesisTest& test) {
  return Eigen::Vector2d(test.statistic, test.p_value);
}

struct Macro {
  support::Table table = support::read_sample("us_macro.csv");
  MatrixXd X = table.select({"unemp", "infl", "pop"}).values;
  VectorXd realint = table.column("realint");
  VectorXd quarter = table.column("quarter");
  VectorXd shift = table.column("cpi").array().log() / 4;

  VectorXd target(const pl::Loss& loss) const {
    using Kind = pl::Loss::Kind;
    if (loss.kind() == Kind::logistic) return (realint.array() > 1).cast<double>();
    if (loss.kind() == Kind::poisson) return realint.array().abs().floor();
    if (loss.kind() == Kind::gamma) return table.column("realinv");
    return loss.kind() == Kind::tweedie ? realint.cwiseMax(0) : realint;
  }

  pl::InferenceOptions options(pl::Covariance covariance, const pl::Loss& loss = {}) const {
    pl::InferenceOptions chosen{.covariance = covariance, .loss = loss};
    if (covariance == pl::Covariance::newey_west) chosen.lags = 3;
    if (covariance == pl::Covariance::clustered) chosen.clusters = table.column("year").cast<int>();
    return chosen;
  }
};

}  // namespace inference_test
