#include <vector>

#include "plumbline/plumbline.hpp"
#include "support/catch.hpp"
#include "table/sample.hpp"

namespace table_test {

TEST_CASE("a design's X goes into every fit, dense or sparse") {
  for (const char* formula : {"y ~ x + a", "y ~ factor(z)"}) {
    const auto data = pl::Design(formula, sample()).apply(sample());
    CHECK(data.X.is_sparse() == (data.X.cols() == 10));
    const Eigen::MatrixXd X = data.X;
    const Eigen::VectorXd expected = pl::fit_least_squares(X, data.y).model.predict(X);
    CHECK(pl::fit_least_squares(data.X, data.y).model.predict(data.X).isApprox(expected, 1e-9));
    CHECK(pl::fit_linear(data.X, data.y).model.predict(data.X).isApprox(expected, 1e-4));
    CHECK(pl::fit_svr(data.X, data.y)
              .model.predict(data.X)
              .isApprox(pl::fit_svr(X, data.y).model.predict(X), 1e-2));
    pl::NormalEquations<> sums(X.cols());
    sums.add(data.X, data.y);
    CHECK(sums.solve().model.predict(X).isApprox(expected, 1e-9));
    CHECK(pl::infer(data.X, data.y).names[1] == data.names[1]);
    CHECK(pl::diagnose(data.X).names == data.names);
  }
}

TEST_CASE("a design's names reach a linear fit's warnings") {
  const auto data = pl::Design("y ~ x + I(2 * x)", sample()).apply(sample());
  CHECK_THAT(pl::fit_linear(data.X, data.y).report.warnings.at(0),
             ContainsSubstring("reproduce I(2 * x),"));
  CHECK_THAT(pl::fit_linear(data.X, data.y, {.names = {"once", "twice"}}).report.warnings.at(0),
             ContainsSubstring("reproduce twice,"));
  CHECK_THROWS_SAYING(pl::fit_linear(data.X, data.y, {.names = {"once"}}), pl::InvalidInput,
                      "names has 1 entries");
}

TEST_CASE("absorbed effects predict from raw rows as their dummies do") {
  const pl::Design design("y ~ x | a + b:k", sample());
  const auto data = design.apply(sample());
  pl::InferenceOptions options;
  options.absorb = data.groups;
  const pl::Inference result = pl::infer(data.X, data.y, options);
  const auto dummies = pl::Design("y ~ x + a + b * factor(k)", sample()).apply(sample());
  CHECK(pl::TableModel(design, result.model, result.effects)
            .predict(sample())
            .isApprox(pl::fit_least_squares(dummies.X, dummies.y).model.predict(dummies.X), 1e-8));
}

}  // namespace table_test
