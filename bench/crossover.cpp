// Where, as features are added, does the cubic work of the normal equations take over?
//
// Sweeps n at a fixed number of rows, and adds the four shapes of the reference table. Google
// Benchmark's flags apply: --benchmark_filter='x(50|100|200|500)/' gives a quick run, and
// --benchmark_filter=-x5000/ leaves out the two widest shapes, which take nearly half of the time.
#include <benchmark/benchmark.h>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/SVD>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "crossover_summary.hpp"
#include "plumbline/diagnostics.hpp"
#include "support/allocations.hpp"
#include "support/random.hpp"

namespace pl = plumbline;
using bench::crossover::Figures;
using bench::crossover::Results;
using bench::crossover::Shape;
using bench::crossover::sweep_rows;
using pl::detail::Stopwatch;
using pl::detail::to_double;

namespace {

/// The recipe drops out where its last run predicts more than this.
constexpr double recipe_seconds = 20;
/// On dense data of any width here, so many steps take longer than the direct solve.
constexpr pl::Index dense_steps = 60;

struct Problem {
  Eigen::MatrixXd X;
  Eigen::VectorXd y;
  /// A square problem, once centred, is singular without one.
  double ridge = 0;
};

/// Normal columns, each with this correlation with the one before.
Problem generate(const Shape& shape, double correlation) {
  const auto [n, m] = shape;
  support::Random random(1);
  Problem problem{random.matrix(m, n), random.vector(m), n < m ? 0 : 0.1};
  Eigen::MatrixXd& X = problem.X;
  for (pl::Index j = 1; correlation > 0 && j < n; ++j) {
    X.col(j) = correlation * X.col(j - 1) + std::sqrt(1 - correlation * correlation) * X.col(j);
  }
  problem.y += X * random.vector(n);
  return problem;
}

/// The run with the least figure `key`, of as many as fit in a tenth of a second.
Figures fastest(const std::string& key, const std::function<Figures()>& run) {
  const Stopwatch clock;
  Figures best = run();
  while (clock.seconds() < 0.1) {
    const Figures next = run();
    if (next.at(key) < best.at(key)) best = next;
  }
  return best;
}

double megabytes(const support::AllocationCounter& memory) {
  return static_cast<double>(memory.peak_bytes()) / 1e6;
}

Figures time_fit(const Problem& problem) {
  const support::AllocationCounter memory;
  const auto time =
      pl::fit_least_squares(problem.X, problem.y, {.ridge = problem.ridge}).report.seconds;
  return {{"fit", time.total},
          {"gram", time.gram},
          {"factor", time.factor},
          {"refine", time.solve},
          {"fit_mb", megabytes(memory)}};
}

/// The whole of `diagnose`, and as "svd" what it does once it has the factor.
Figures time_diagnostics(const Problem& problem) {
  const support::AllocationCounter memory;
  const Stopwatch clock;
  double factored = 0;
  const auto note = [&](const pl::AnalysisProgress& progress) {
    if (progress.stage == pl::AnalysisStage::spectrum) factored = clock.seconds();
    return true;
  };
  benchmark::DoNotOptimize(pl::diagnose(problem.X, {.observer = note}));
  const double seconds = clock.seconds();
  return {{"diagnose", seconds}, {"svd", seconds - factored}, {"diagnose_mb", megabytes(memory)}};
}

/// The usual recipe: form X'X, take its full SVD for the diagnostics, then solve.
Figures time_recipe(const Problem& problem) {
  const support::AllocationCounter memory;
  Stopwatch clock;
  Eigen::MatrixXd gram = problem.X.transpose() * problem.X;
  gram.diagonal().array() += problem.ridge;
  const double forming = clock.lap();
#if EIGEN_VERSION_AT_LEAST(3, 4, 90)
  const Eigen::BDCSVD<Eigen::MatrixXd, Eigen::ComputeFullU | Eigen::ComputeFullV> svd(gram);
#else
  const Eigen::BDCSVD<Eigen::MatrixXd> svd(gram, Eigen::ComputeFullU | Eigen::ComputeFullV);
#endif
  benchmark::DoNotOptimize(svd.singularValues().data());
  const double decomposing = clock.lap();
  const Eigen::VectorXd weights = gram.llt().solve(problem.X.transpose() * problem.y);
  benchmark::DoNotOptimize(weights.data());
  return {{"recipe_gram", forming},
          {"recipe_svd", decomposing},
          {"recipe_solve", clock.lap()},
          {"recipe", clock.seconds()},
          {"recipe_mb", megabytes(memory)}};
}

/// Scales the widest run so far by m n^2 and n^3.
double predicted_recipe_seconds(const Results& results, const Shape& shape) {
  double seconds = 0;
  for (const auto& [known, figures] : results) {
    if (!figures.contains("recipe")) continue;
    const double wider = to_double(shape.first) / to_double(known.first);
    const double taller = to_double(shape.second) / to_double(known.second);
    seconds =
        wider * wider * (taller * figures.at("recipe_gram") + wider * figures.at("recipe_svd"));
  }
  return seconds;
}

/// Both methods at the default accuracy, with a limit on the steps.
template <class Matrix>
Figures time_iterating(const Matrix& X, const Eigen::VectorXd& y, pl::Index steps,
                       const std::string& data) {
  Eigen::VectorXd exact;
  Figures figures = fastest(data + "direct", [&]() -> Figures {
    const auto [model, report] = pl::fit_least_squares(X, y, {.method = pl::Method::cholesky});
    exact = model.coefficients();
    return {{data + "direct", report.seconds.total}, {data + "condition", report.condition}};
  });
  figures.merge(fastest(data + "iterative", [&]() -> Figures {
    const auto [model, report] =
        pl::fit_least_squares(X, y, {.method = pl::Method::iterative, .max_iterations = steps});
    return {{data + "iterative", report.seconds.total},
            {data + "steps", to_double(report.iterations)},
            {data + "difference", (model.coefficients() - exact).norm() / exact.norm()},
            {data + "converged", report.status == pl::Status::converged ? 1 : 0}};
  }));
  return figures;
}

/// Ten entries a row. Adding to each column most of the next one makes them ill-conditioned.
Figures time_sparse(const Shape& shape, const Eigen::VectorXd& y) {
  constexpr pl::Index steps = 20000;
  const auto [n, m] = shape;
  using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  Figures figures = time_iterating(support::Random(2).sparse(m, n, 10), y, steps, "sparse_well_");

  const Sparse half = support::Random(2).sparse(m, n + 1, 5);
  const Sparse blurred = half.leftCols(n) + 0.99 * half.rightCols(n);
  figures.merge(time_iterating(blurred, y, steps, "sparse_ill_"));
  return figures;
}

Figures measure(const Results& results, const Shape& shape) {
  Problem problem = generate(shape, 0);
  Figures figures = fastest("fit", [&] { return time_fit(problem); });
  // The widest SVD takes many seconds, whatever the rows, so it is timed at one shape only.
  if (shape != Shape{5000, sweep_rows})
    figures.merge(fastest("diagnose", [&] { return time_diagnostics(problem); }));
  if (predicted_recipe_seconds(results, shape) < recipe_seconds) {
    figures.merge(fastest("recipe", [&] { return time_recipe(problem); }));
  }
  if (shape.second != sweep_rows) return figures;
  figures.merge(time_sparse(shape, problem.y));
  if (shape.first > 2000) return figures;  // On dense data, iterating takes long by then.
  figures.merge(time_iterating(problem.X, problem.y, dense_steps, "dense_well_"));
  problem = generate(shape, 0.99);
  figures.merge(time_iterating(problem.X, problem.y, dense_steps, "dense_ill_"));
  return figures;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;

  std::vector<Shape> shapes{{100, 100000}, {1000, 50000}, {2000, 10000}, {5000, 5000}};
  for (const pl::Index n : {50, 100, 200, 500, 1000, 2000, 5000})
    shapes.emplace_back(n, sweep_rows);
  std::sort(shapes.begin(), shapes.end());

  Results results;
  for (const Shape& shape : shapes) {
    const auto run = [&results, shape](benchmark::State& state) {
      for ([[maybe_unused]] auto once : state) {
        results[shape] = measure(results, shape);
        state.SetIterationTime(results[shape].at("fit"));
      }
    };
    benchmark::RegisterBenchmark(pl::detail::text("fit/", shape.second, 'x', shape.first).c_str(),
                                 run)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (results.empty()) return 0;
  bench::crossover::print_summary(results);
  bench::crossover::write_csv(results, "crossover.csv");
  return 0;
}
