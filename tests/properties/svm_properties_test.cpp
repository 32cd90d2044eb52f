// Relations between SVM fits, on problems drawn at random for every solver and formulation.
#include <array>
#include <cstdint>

#include "plumbline/svm.hpp"
#include "properties/changes.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace pl = plumbline;

namespace properties {
namespace {

enum class Formulation { classification, regression, one_class };

struct SvmProblem {
  Formulation formulation;
  pl::Solver solver;
  pl::Kernel kernel;
  double C;
  int threads = 1;

  /// Whatever the formulation: its dual objective, and its decision values at `test`.
  struct Outcome {
    double dual;
    MatrixXd values;
  };

  template <class Matrix>
  Outcome fit(const Matrix& X, const Data& data, const MatrixXd& test) const {
    const auto complete = [&](auto options) {
      options.kernel = kernel;
      options.tolerance = 1e-8;
      options.solver = solver;
      options.threads = threads;
      return options;
    };
    const auto outcome = [&](const auto& fitted) {
      CHECK(fitted.report.status == pl::Status::converged);
      const MatrixXd values = fitted.model.decision_function(test, threads);
      CHECK(saved_and_loaded(fitted.model).decision_function(test, 1) == values);
      return Outcome{fitted.report.certificate.dual, values};
    };
    if (formulation == Formulation::classification) {
      return outcome(pl::fit_svc(X, data.y, data.weights, complete(pl::SvcOptions{.C = C})));
    }
    if (formulation == Formulation::regression) {
      return outcome(pl::fit_svr(X, data.y, data.weights, complete(pl::SvrOptions{.C = C})));
    }
    return outcome(pl::fit_one_class(X, data.weights, complete(pl::OneClassOptions{.nu = 0.317})));
  }

  Outcome fit(const Data& data, const MatrixXd& test) const { return fit(data.X, data, test); }
};

/// The seeds go through each solver with each formulation.
SvmProblem svm_problem(std::uint64_t seed, support::Random& random) {
  const std::array<std::pair<pl::Solver, pl::Kernel>, 7> methods{
      {{pl::Solver::smo, pl::Kernel::rbf(0.3)},
       {pl::Solver::automatic, pl::Kernel::rbf()},
       {pl::Solver::smo, pl::Kernel::polynomial(2, 0.3, 1)},
       {pl::Solver::smo, pl::Kernel::linear()},
       {pl::Solver::textbook_smo, pl::Kernel::rbf(1)},
       {pl::Solver::interior_point, pl::Kernel::linear()},
       {pl::Solver::coordinate_descent, pl::Kernel::linear()}}};
  const auto& [solver, kernel] = methods[seed % methods.size()];
  return {static_cast<Formulation>(seed % 3), solver, kernel, std::pow(10, random.uniform(-1, 1))};
}

Data svm_data(const SvmProblem& problem, Index m, support::Random& random) {
  const Index n = 2 + random.index(9);
  Data data{entries(m, n, random.uniform(0, 0.5), random), entries(m, 1, 0, random),
            integers(m, 0, 3, random)};
  data.y += 2 * data.X.col(0);
  if (problem.formulation == Formulation::classification) {
    const bool three_classes = random.index(2) == 0;
    for (double& y : data.y) y = three_classes && y > 1 ? 2 : y > -0.5 ? 1 : 0;
  }
  // Data around the origin cannot be told from it by a plane.
  if (problem.formulation == Formulation::one_class) data.X.col(0).array() += 3;
  return data;
}

void check_same(const char* change, const SvmProblem::Outcome& actual,
                const SvmProblem::Outcome& expected) {
  CAPTURE(change);
  CHECK_THAT(actual.dual, WithinRel(expected.dual, 2e-8));
  // The primal is quadratic in w, so a gap of 1e-8 fixes w to about the root of that.
  CHECK(support::max_abs_error(actual.values, expected.values) <=
        1e-4 * expected.values.lpNorm<Eigen::Infinity>());
}

TEST_CASE("a support vector machine does not depend on how its problem is stated") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 42));
  support::Random random(seed);
  const SvmProblem problem = svm_problem(seed, random);
  // The last third has rows enough for several working sets and for threads, if the solver is
  // meant for tall data.
  const bool large = seed >= 28 && problem.solver != pl::Solver::textbook_smo &&
                     problem.solver != pl::Solver::coordinate_descent;
  const Data data = svm_data(problem, (large ? 900 : 40) + random.index(60), random);
  const Index n = data.X.cols();
  CAPTURE(seed, data.X.rows(), n, problem.formulation, problem.solver, problem.kernel, problem.C);
  const MatrixXd test = data.X.topRows(30);
  const auto expected = problem.fit(data, test);

  check_same("order", problem.fit(shuffled(data, random), test), expected);
  check_same("repeats", problem.fit(repeated(data), test), expected);
  check_same("sparse", problem.fit(sparse(data.X), data, test), expected);

  SvmProblem threaded = problem;
  threaded.threads = 2 + static_cast<int>(random.index(4));
  CHECK(threaded.fit(data, test).values == expected.values);

  // Other units for X are undone by gamma. The linear kernel has none: there C takes its place,
  // or in one-class the decision values scale. Either way the dual scales too.
  const bool linear = problem.kernel.type() == pl::Kernel::Type::linear;
  const bool one_class = problem.formulation == Formulation::one_class;
  const double unit = std::pow(10, random.uniform(-8, 8));
  const double square = unit * unit;
  SvmProblem scaled = problem;
  if (const auto gamma = problem.kernel.gamma()) {
    scaled.kernel = problem.kernel.with_gamma(*gamma / square);
  }
  if (linear) scaled.C /= square;
  auto in_other_units = scaled.fit({unit * data.X, data.y, data.weights}, unit * test);
  if (linear) in_other_units.dual *= one_class ? 1 / square : square;
  if (linear && one_class) in_other_units.values /= square;
  check_same("units", in_other_units, expected);

  // Distances ignore a shift, and a free bias absorbs one.
  if (problem.kernel.type() == pl::Kernel::Type::rbf || (linear && !one_class)) {
    const Data moved = shifted(data, integers(n, -10000, 10000, random));
    check_same("shift", problem.fit(moved, moved.X.topRows(30)), expected);
  }
}

}  // namespace
}  // namespace properties
