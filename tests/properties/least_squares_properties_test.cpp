// Relations between least-squares fits, on problems drawn at random to reach every solver.
#include <array>
#include <cstdint>

#include "plumbline/least_squares.hpp"
#include "plumbline/streaming.hpp"
#include "properties/changes.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace pl = plumbline;

namespace properties {
namespace {

struct LinearProblem {
  Data data;
  pl::LeastSquaresOptions options;

  pl::LinearModel fit(const Data& other) const {
    return pl::fit_least_squares(other.X, other.y, other.weights, options).model;
  }
};

/// The seeds go through the shapes and the methods; the rest is drawn.
LinearProblem linear_problem(std::uint64_t seed, support::Random& random) {
  // Small, tall, past the width where X'X is first formed in float, wide, and wide enough for the
  // dual system.
  constexpr std::array<std::pair<Index, Index>, 7> shapes{
      {{12, 1}, {40, 5}, {150, 9}, {3000, 24}, {900, 260}, {8, 20}, {30, 270}}};
  constexpr std::array methods{pl::Method::automatic, pl::Method::pseudo_inverse,
                               pl::Method::iterative};
  const auto [rows, cols] = shapes[seed % shapes.size()];
  const Index m = rows + random.index(rows / 2);
  const Index n = cols + random.index(4);

  Data data{entries(m, n, random.uniform(0, 0.6), random), entries(m, 1, 0, random),
            integers(m, 0, 3, random)};
  if (n > 2 && random.index(3) == 0) data.X.col(n - 1) = data.X.col(0) - 2 * data.X.col(1);
  data.y += data.X.col(0);
  data.weights.head(2).setOnes();
  return {data,
          {.ridge = random.index(2) == 0 ? 0 : std::pow(10, random.uniform(-2, 2)),
           .intercept = static_cast<pl::Intercept>(random.index(3)),
           .method = methods[seed % methods.size()],
           .threads = 1}};
}

VectorXd slopes_and_intercept(const pl::LinearModel& model) {
  VectorXd all(model.features() + 1);
  all << model.coefficients(), model.intercept();
  return all;
}

/// Relative to the largest coefficient.
double distance(const pl::LinearModel& actual, const pl::LinearModel& expected) {
  const VectorXd reference = slopes_and_intercept(expected);
  return support::max_abs_error(slopes_and_intercept(actual), reference) /
         reference.lpNorm<Eigen::Infinity>();
}

TEST_CASE("a least-squares fit does not depend on how its problem is stated") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 63));
  support::Random random(seed);
  const LinearProblem problem = linear_problem(seed, random);
  const auto& [data, options] = problem;
  const Index m = data.X.rows();
  const Index n = data.X.cols();
  CAPTURE(seed, m, n, options.method, options.ridge, options.intercept);
  const pl::LinearModel model = problem.fit(data);
  constexpr double tolerance = 1e-10;

  CHECK(distance(problem.fit(shuffled(data, random)), model) < tolerance);
  CHECK(distance(problem.fit(repeated(data)), model) < tolerance);
  CHECK(distance(pl::fit_least_squares(sparse(data.X), data.y, data.weights, options).model,
                 model) < tolerance);
  CHECK(distance(saved_and_loaded(model), model) == 0);

  LinearProblem threaded = problem;
  threaded.options.threads = 2 + static_cast<int>(random.index(4));
  CHECK(distance(threaded.fit(data), model) == 0);

  pl::NormalEquations<> sums(n);
  for (Index first = 0, count = 0; first < m; first += count) {
    count = 1 + random.index(m - first);
    sums.add(data.X.middleRows(first, count), data.y.segment(first, count),
             data.weights.segment(first, count));
  }
  const auto streamed = sums.solve({.ridge = options.ridge, .intercept = options.intercept});
  CHECK(distance(streamed.model, model) < tolerance);

  // With X in other units, and the ridge to match, the slopes change by that factor.
  if (options.intercept != pl::Intercept::penalized) {
    const double x_unit = std::pow(10, random.uniform(-30, 30));
    const double y_unit = -std::pow(10, random.uniform(-30, 30));
    const double weight_unit = std::pow(10, random.uniform(-30, 30));
    LinearProblem scaled{{x_unit * data.X, y_unit * data.y, weight_unit * data.weights}, options};
    scaled.options.ridge *= x_unit * x_unit * weight_unit;
    const pl::LinearModel other = scaled.fit(scaled.data);
    const pl::LinearModel restored(other.coefficients() * (x_unit / y_unit),
                                   other.intercept() / y_unit);
    CHECK(distance(restored, model) < tolerance);
  }

  // A free intercept absorbs any shift.
  if (options.intercept == pl::Intercept::free) {
    const VectorXd offsets = integers(n, -1000000, 1000000, random);
    const pl::LinearModel other = problem.fit(shifted(data, offsets));
    CHECK(distance(pl::LinearModel(other.coefficients(), model.intercept()), model) < tolerance);
    CHECK_THAT(other.intercept(), WithinAbs(model.intercept() - offsets.dot(model.coefficients()),
                                            tolerance * offsets.norm()));
  }
}

}  // namespace
}  // namespace properties
