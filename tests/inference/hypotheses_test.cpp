#include <Eigen/SparseCore>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include "inference/macro.hpp"
#include "support/catch.hpp"

namespace inference_test {

using pl::Covariance;

/// unemp, infl, and a dummy for each quarter from `first` on.
inline MatrixXd with_quarters(const Macro& data, int first) {
  MatrixXd X(data.X.rows(), 7 - first);
  X.leftCols(2) = data.X.leftCols(2);
  for (int q = first; q <= 4; ++q)
    X.col(2 + q - first) = (data.quarter.array() == q).cast<double>();
  return X;
}

TEST_CASE("the test of a term agrees with R, however its levels are coded") {
  const Macro data;
  const auto covariance = GENERATE(Covariance::classical, Covariance::hc3);
  const std::string key = covariance == Covariance::hc3 ? "term hc3" : "term";
  const auto fit = pl::infer(with_quarters(data, 2), data.realint, data.options(covariance));
  CHECK(error_from_r(figures(fit.test_columns({2, 3, 4})), key) < 1e-10);
  CHECK_THAT(fit.test_columns({0, 1, 2, 3, 4}).statistic, WithinRel(fit.f_statistic, 1e-10));
  CHECK_THAT(fit.test_columns({5}).p_value, WithinRel(fit.p_values[5], 1e-10));

  const auto trap = pl::infer(with_quarters(data, 1), data.realint, data.options(covariance));
  const pl::HypothesisTest term = trap.test_columns({2, 3, 4, 5});
  CHECK(term.degrees_of_freedom == 3);
  CHECK(error_from_r(figures(term), key) < 1e-10);
  CHECK_THAT(trap.test_restrictions(MatrixXd{{0, 0, -1, 1, 0, 0, 0}}).p_value,
             WithinRel(fit.p_values[2], 1e-10));
  CHECK(pl::detail::is_nan(trap.test_restrictions(MatrixXd{{0, 0, 1, 0, 0, 0, 0}}).p_value));
  CHECK(pl::detail::is_nan(trap.test_columns({2}).p_value));
  CHECK_FALSE(pl::detail::is_finite(trap.variance_inflation[2]));
}

TEST_CASE("a term's variance inflation agrees with R") {
  const Macro data;
  const auto fit =
      pl::infer(data.table.select({"pop", "unemp", "infl", "tbilrate"}).values, data.realint);
  CHECK(error_from_r(VectorXd{{fit.variance_inflation_of({1, 2})}}, "term inflation") < 1e-10);
  CHECK_THAT(fit.variance_inflation_of({3}), WithinRel(fit.variance_inflation[3], 1e-12));
}

TEST_CASE("tests and two-way clusters on sparse dummies are those on dense ones") {
  const Macro data;
  MatrixXd X = MatrixXd::Zero(203, 20);
  X.col(0) = data.X.col(1);
  pl::InferenceOptions options = data.options(Covariance::clustered, pl::Loss::gamma());
  options.second_clusters.resize(203);
  for (int i = 0; i < 203; ++i) {
    if (i % 20 > 0) X(i, i % 20) = 1;
    options.second_clusters[i] = i % 67;
  }
  const VectorXd y = data.target(options.loss);
  const auto dense = pl::infer(X, y, options);
  const auto sparse = pl::infer(Eigen::SparseMatrix<double>(X.sparseView()), y, options);
  CHECK(support::max_abs_error(sparse.covariance_matrix, dense.covariance_matrix) < 1e-12);
  const double f = dense.test_columns({0, 7}).statistic;
  CHECK_THAT(sparse.test_columns({0, 7}).statistic, WithinRel(f, 1e-9));
}

TEST_CASE("two-way clusters agree with fixest") {
  const Macro data;
  const pl::Loss loss = GENERATE(pl::Loss::squared(), pl::Loss::poisson());
  pl::InferenceOptions options = data.options(Covariance::clustered, loss);
  options.second_clusters =
      Eigen::VectorXi::NullaryExpr(203, [](pl::Index i) { return static_cast<int>(i % 11); });
  const auto fit = pl::infer(data.X.leftCols(2), data.target(loss), options);
  // fixest's Poisson errors use the weights from before its last step.
  CHECK(error_from_r(joined(fit.standard_errors, fit.p_values),
                     std::string("two-way ") + to_string(loss.kind())) <
        (loss.has_log_link() ? 1e-5 : 1e-9));
  CHECK(fit.warnings.contains("few_clusters"));
}

TEST_CASE("two-stage least squares agrees with R") {
  const Macro data;
  const auto covariance = GENERATE(Covariance::classical, Covariance::hc1, Covariance::hc3,
                                   Covariance::newey_west, Covariance::clustered);
  CAPTURE(covariance);
  pl::InferenceOptions options = data.options(covariance);
  options.weight_kind = pl::WeightKind::precisions;
  options.endogenous = {1, 0};
  options.instruments = data.table.select({"tbilrate", "m1", "cpi"}).values;
  const Eigen::SparseMatrix<double, Eigen::RowMajor> sparse = data.X.sparseView();
  for (const pl::Inference& fit : {pl::infer(data.X, data.realint, data.quarter, options),
                                   pl::infer(sparse, data.realint, data.quarter, options)}) {
    CHECK(error_from_r(joined(fit.estimates, VectorXd{{fit.r_squared, fit.residual_deviation}}),
                       "two-stage estimates") < 1e-9);
    CHECK(
        error_from_r(joined(fit.standard_errors, VectorXd{{fit.first_stages.at(0).test.statistic}}),
                     std::string("two-stage ") + to_string(covariance)) < 1e-9);
    std::ostringstream out;
    out << fit;
    CHECK_THAT(out.str(), ContainsSubstring("first stage         x1: F = "));
  }
}

TEST_CASE("weak instruments get a warning, and useless ones an error") {
  const Macro data;
  const auto infer = [&](const std::vector<pl::Index>& endogenous, const MatrixXd& instruments) {
    return pl::infer(data.X, data.realint, {.endogenous = endogenous, .instruments = instruments});
  };
  CHECK(infer({1}, data.table.column("tbilrate")).warnings.empty());
  CHECK(infer({1}, data.quarter).warnings.contains("weak_instruments"));
  CHECK_THROWS_SAYING(infer({1}, 3 * data.X.col(0) - data.X.col(2)), pl::InvalidInput,
                      "do not identify x1");
  CHECK_THROWS_SAYING(infer({0, 1}, data.quarter), pl::InvalidInput, "an instrument for each");
  CHECK_THROWS_SAYING(infer({3}, data.quarter), pl::InvalidInput, "endogenous has 3");
  CHECK_THROWS_SAYING(infer({1}, data.quarter.head(5)), pl::InvalidInput, "instruments has 5 rows");
}

TEST_CASE("tests refuse what is no hypothesis, and fits that are not nested") {
  const Macro data;
  const auto fit = pl::infer(data.X, data.realint);
  CHECK_THROWS_SAYING(fit.test_columns({1, 1}), pl::InvalidInput, "twice");
  CHECK_THROWS_SAYING(fit.test_columns({4}), pl::InvalidInput, "from 0 to 3");
  CHECK_THROWS_SAYING(fit.test_restrictions(MatrixXd::Ones(1, 3)), pl::InvalidInput, "4 estimates");
  CHECK_THROWS_SAYING(fit.test_restrictions(MatrixXd::Ones(2, 4)), pl::InvalidInput, "row 1 of R");

  const auto refusal = [&](const pl::Inference& smaller) {
    return support::message_of<pl::InvalidInput>([&] { pl::compare_nested(smaller, fit); });
  };
  const VectorXd x = data.X.col(0);
  CHECK_THAT(refusal(fit), ContainsSubstring("no more parameters"));
  CHECK_THAT(refusal(pl::infer(x, data.quarter)), ContainsSubstring("the same y"));
  CHECK_THAT(refusal(pl::infer(x.head(99), data.realint.head(99))),
             ContainsSubstring("99 and 203"));
  CHECK_THAT(refusal(pl::infer(x, data.realint, data.options(Covariance::hc1))),
             ContainsSubstring("test_columns"));
  CHECK_THAT(refusal(pl::infer(data.realint, data.realint)), ContainsSubstring("not nested"));

  pl::NormalEquations<> sums(1);
  sums.add(MatrixXd(x), data.realint);
  CHECK_THAT(
      pl::likelihood_ratio_test(pl::infer(sums), fit).statistic,
      WithinRel(pl::likelihood_ratio_test(pl::infer(x, data.realint), fit).statistic, 1e-10));
}

}  // namespace inference_test
