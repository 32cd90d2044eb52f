#include <chrono>
#include <limits>
#include <stdexcept>

#include "svm/plain_loops.hpp"

namespace pl = plumbline;

#define CHECK_REFUSED(expression, text) CHECK_THROWS_SAYING(expression, pl::InvalidInput, text)

TEST_CASE("an SVM fit names the place and the cause of bad data") {
  plain::Sample data = plain::clouds(20, 3, 2);
  Eigen::MatrixXd& X = data.X;
  Eigen::VectorXd& y = data.y;
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(20);
  const pl::Kernel kernel = GENERATE(pl::Kernel::linear(), pl::Kernel::rbf(1), pl::Kernel::rbf());
  const pl::SvcOptions options{.kernel = kernel};

  CHECK_REFUSED(pl::fit_svc(X, y.head(19), options), "labels has 19 rows but X has 20");
  CHECK_REFUSED(pl::fit_svc(X, y, weights.head(5), options), "weights has 5 rows");
  CHECK_REFUSED(pl::fit_svc(X, X, options), "labels is 20 x 3");
  CHECK_REFUSED(pl::fit_svc(X.topRows(0), y.head(0), options), "X has no rows");
  CHECK_REFUSED(pl::fit_svc(X.leftCols(0), y, options), "X has no columns");
  CHECK_REFUSED(pl::fit_svc(X, weights, options), "only one class, 1");
  CHECK_REFUSED(pl::fit_svc(X, y, y.cwiseMax(0), options), "only one class, 1");
  CHECK_REFUSED(pl::fit_svc(X, y, 0 * weights, options), "weights are all 0");
  CHECK_REFUSED(pl::fit_svc(X, y, y, options), "weights is -1 at row 0");

  const double bad =
      GENERATE(std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity());
  const Eigen::MatrixXd clean = X;
  X(4, 2) = bad;
  CHECK_REFUSED(pl::fit_svc(X, y, options), "at row 4, column 2");
  CHECK_REFUSED(pl::fit_svr(X, y, {.kernel = kernel, .standardize = true}), "at row 4, column 2");
  CHECK_REFUSED(pl::fit_one_class(X, {.kernel = kernel}), "at row 4, column 2");
  const pl::SvcModel model = pl::fit_svc(clean, y, options).model;
  CHECK_REFUSED(model.predict(X), "at row 4, column 2");
  CHECK_REFUSED(model.predict_one(X.row(4)), "column 2");
  y[6] = bad;
  CHECK_REFUSED(pl::fit_svc(clean, y, options), "at row 6");
  CHECK_REFUSED(pl::fit_svr(clean, y), "at row 6");
}

TEST_CASE("an SVM fit names a bad option, its value and the rule") {
  const plain::Sample data = plain::clouds(20, 3, 2);
  const auto fit = [&](const pl::SvcOptions& options) {
    return pl::fit_svc(data.X, data.y, options);
  };
  CHECK_REFUSED(fit({.C = 0}), "C is 0; it must be finite and greater than 0");
  CHECK_REFUSED(fit({.C = std::numeric_limits<double>::quiet_NaN()}), "C is NaN");
  CHECK_REFUSED(fit({.C = 1e308}), "C times the weight");
  CHECK_REFUSED(fit({.tolerance = -1}), "tolerance is -1");
  CHECK_REFUSED(fit({.solver = static_cast<pl::Solver>(9)}), "solver is 9");
  CHECK_REFUSED(fit({.kernel = pl::Kernel::rbf(), .solver = pl::Solver::interior_point}),
                "needs the linear");
  CHECK_REFUSED(fit({.max_iterations = -2}), "max_iterations is -2");
  CHECK_REFUSED(fit({.time_limit = std::chrono::seconds(-3)}), "time_limit is -3");
  CHECK_REFUSED(fit({.threads = -1}), "threads is -1");
  CHECK_REFUSED(fit({.class_weights = {{2, 1}}}), "names the label 2");
  CHECK_REFUSED(fit({.class_weights = {{1, -1}}}), "class_weights for label 1 is -1");
  CHECK_REFUSED(pl::fit_svr(data.X, data.y, {.epsilon = -1}), "epsilon is -1");
  CHECK_REFUSED(pl::fit_one_class(data.X, {.nu = 1.5}), "nu is 1.5");
  CHECK_REFUSED(pl::Kernel::rbf(0), "gamma is 0");
  CHECK_REFUSED(pl::Kernel::polynomial(-1), "degree is -1");
  CHECK_REFUSED(pl::Kernel::custom({}), "empty");

  const plain::Sample more = plain::ring(90, 3);
  CHECK_REFUSED(fit({.warm_start = pl::fit_svc(more.X, more.y).model}), "but X has 20 rows");
  CHECK_REFUSED(fit({.warm_start = pl::fit_svc(data.X, more.y.head(20)).model}), "3 pairs");
  CHECK_REFUSED(fit({}).model.bias(1), "pair is 1");
  CHECK_REFUSED(fit({}).model.predict(data.y), "X has 1 features but the model has 3");
  CHECK_REFUSED(fit({}).model.predict_one(data.X), "takes a vector");
  CHECK_REFUSED(fit({.kernel = pl::Kernel::rbf()}).model.coefficients(), "only a linear one");
}

TEST_CASE("a kernel that cannot be one is refused") {
  const plain::Sample data = plain::clouds(20, 3, 2);
  const auto fit = [&](const Eigen::MatrixXd& X, const pl::Kernel& kernel) {
    return pl::fit_svc(X, data.y, {.kernel = kernel});
  };
  CHECK_REFUSED(fit(1e100 * data.X, pl::Kernel::polynomial(4, 1)), "polynomial kernel is inf");
  CHECK_REFUSED(fit(data.X, pl::Kernel::precomputed()), "must be square");
  CHECK_REFUSED(fit(support::Random(1).matrix(20, 20), pl::Kernel::precomputed()), "symmetric");
  const auto undefined = [](const auto& u, const auto& v) { return std::log(u.dot(v)); };
  CHECK_REFUSED(fit(data.X, pl::Kernel::custom(undefined)), "custom kernel returned");
  const auto throws = [](const auto&, const auto&) -> double { throw std::range_error("mine"); };
  CHECK_THROWS_SAYING(fit(data.X, pl::Kernel::custom(throws)), std::range_error, "mine");
}

TEST_CASE("measurements given as labels are refused at once") {
  const plain::Sample data = plain::wave(20'000);
  CHECK_THROWS_SAYING(pl::fit_svc(data.X, data.y), pl::ResourceLimit, "use fit_svr");
}

#undef CHECK_REFUSED
