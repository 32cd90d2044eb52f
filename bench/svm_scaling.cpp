// How the time, the steps and the gap of each SVM solver grow with the rows and with C, and what a
// path over C saves. Writes svm_scaling.csv.
//
// Google Benchmark's flags apply: --benchmark_filter=two_clouds gives a quick run.
#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "linear_problems.hpp"
#include "plumbline/svm.hpp"
#include "race.hpp"
#include "support/csv.hpp"

namespace {

namespace pl = plumbline;
using bench::LinearProblem;
using pl::detail::text;

/// A solver that has not converged by then is shown with the gap that it reached.
constexpr std::chrono::seconds time_limit{1};

const std::vector<pl::Solver> linear_solvers{pl::Solver::textbook_smo, pl::Solver::smo,
                                             pl::Solver::coordinate_descent,
                                             pl::Solver::interior_point};

struct Measurement {
  const LinearProblem* problem;
  pl::SvcOptions options;
  pl::SvmReport report;
};

struct Results {
  std::vector<Measurement> fits;
  std::vector<std::string> ratios;
};

void add_benchmark(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  const auto run = [body](benchmark::State& state) {
    for ([[maybe_unused]] auto once : state) body(state);
  };
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

/// The fastest of the fits that a fifth of a second has room for.
void add_fit(const char* sweep, const LinearProblem& problem, pl::SvcOptions options,
             Results& results) {
  options.time_limit = time_limit;
  const auto body = [&problem, &results, options](benchmark::State& state) {
    const pl::detail::Stopwatch clock;
    pl::SvmReport best = pl::fit_svc(problem.X, problem.y, options).report;
    while (clock.seconds() < 0.2) {
      best.seconds =
          std::min(best.seconds, pl::fit_svc(problem.X, problem.y, options).report.seconds);
    }
    state.SetIterationTime(best.seconds);
    state.SetLabel(text(best.status, ", ", best.iterations, " steps, gap ",
                        pl::detail::rounded(best.certificate.relative_gap, 2)));
    results.fits.push_back({&problem, options, best});
  };
  add_benchmark(text(sweep, '/', problem.name, '/', to_string(options.kernel.type()), '/',
                     options.solver, '/', problem.X.rows(), "/C=", options.C),
                body);
}

/// Two contenders in turn. The benchmark's time is that of the first.
void add_ratio(const std::string& name, const std::string& meaning,
               const std::vector<bench::Contender>& pair, Results& results) {
  add_benchmark(name, [=, &results](benchmark::State& state) {
    const std::vector<double> seconds = bench::race(pair, 3);
    state.SetIterationTime(seconds[0]);
    results.ratios.push_back(text(meaning, ": ", pl::detail::seconds_text(seconds[0]), " / ",
                                  pl::detail::seconds_text(seconds[1]), " = ",
                                  pl::detail::rounded(seconds[0] / seconds[1])));
  });
}

void require_proof(const pl::SvcFit& fit) {
  if (fit.report.status != pl::Status::converged) throw std::runtime_error(text(fit.report));
}

void add_hard_margin(const LinearProblem& problem, Results& results) {
  const auto at = [&problem](double C) {
    return [&problem, C] { require_proof(pl::fit_svc(problem.X, problem.y, {.C = C})); };
  };
  add_ratio("hard_margin/" + problem.name, problem.name + ", linear, C = 1e6 over C = 1",
            {at(1e6), at(1)}, results);
}

/// C goes from 0.1 to about 100, in steps of this factor.
void add_path(const LinearProblem& problem, const pl::Kernel& kernel, double factor,
              Results& results) {
  std::vector<double> Cs{0.1};
  while (Cs.back() < 99) Cs.push_back(factor * Cs.back());
  const auto path = [&problem, kernel, Cs] {
    for (const pl::SvcFit& fit : pl::fit_svc_path(problem.X, problem.y, Cs, {.kernel = kernel})) {
      require_proof(fit);
    }
  };
  const auto cold = [&problem, kernel, Cs] {
    for (const double C : Cs) {
      require_proof(pl::fit_svc(problem.X, problem.y, {.C = C, .kernel = kernel}));
    }
  };
  const char* const type = to_string(kernel.type());
  add_ratio(text("path/", problem.name, '/', type, "/x", factor),
            text(problem.name, " (", problem.X.rows(), " rows), ", type, ", C times ", factor,
                 ", path over cold fits"),
            {path, cold}, results);
}

/// At most so many rows, evenly spaced.
LinearProblem thinned(const LinearProblem& problem, pl::Index rows) {
  const pl::Index stride = (problem.X.rows() + rows - 1) / rows;
  const auto chosen = Eigen::seq(0, problem.X.rows() - 1, stride);
  const Eigen::MatrixXd X = Eigen::MatrixXd(problem.X)(chosen, Eigen::seqN(0, problem.X.cols()));
  return {problem.name, X.sparseView(), problem.y(chosen)};
}

bool write_csv(const std::vector<Measurement>& fits, const char* path) {
  std::ofstream csv(path);
  csv << "data,rows,kernel,C,solver,seconds,steps,relative_gap,status\n";
  for (const auto& [problem, options, report] : fits) {
    csv << problem->name << ',' << problem->X.rows() << ',' << to_string(options.kernel.type())
        << ',' << options.C << ',' << options.solver << ',' << report.seconds << ','
        << report.iterations << ',' << report.certificate.relative_gap << ',' << report.status
        << '\n';
  }
  std::printf("\n%s %s\n", csv.flush() ? "Wrote" : "Could not write", path);
  return csv.good();
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;

  const support::Table table = support::read_sample("two_clouds.csv");
  const LinearProblem clouds{"two_clouds", table.without({"label"}).values.sparseView(),
                             table.column("label")};
  const LinearProblem rna = bench::linear_problem("cod-rna.std");
  const LinearProblem text_data = bench::linear_problem("r8");
  const LinearProblem guide = thinned(bench::linear_problem("svmguide1"), 4000);
  const LinearProblem some_rna = thinned(rna, 6000);
  const LinearProblem some_adult = thinned(bench::linear_problem("a9a"), 6000);
  std::vector<LinearProblem> by_rows;
  for (const pl::Index rows : {100, 1000, 10000, 100000}) {
    by_rows.push_back(bench::generated_problem(rows, 8, 8));
  }

  Results results;
  for (const pl::Solver solver : linear_solvers) {
    for (const LinearProblem& problem : by_rows) {
      add_fit("rows", problem, {.solver = solver}, results);
      if (solver != pl::Solver::textbook_smo && solver != pl::Solver::smo) continue;
      add_fit("rows", problem, {.kernel = pl::Kernel::rbf(), .solver = solver}, results);
    }
    for (const LinearProblem* problem : {&clouds, &rna}) {
      for (const double C : {0.1, 1.0, 10.0, 100.0, 1e3, 1e4, 1e5, 1e6}) {
        add_fit("C", *problem, {.C = C, .solver = solver}, results);
      }
    }
  }
  for (const LinearProblem* problem : {&clouds, &rna}) add_hard_margin(*problem, results);
  for (const double factor : {2, 10}) {
    for (const LinearProblem* problem : {&guide, &some_rna, &some_adult}) {
      add_path(*problem, pl::Kernel::rbf(), factor, results);
    }
    for (const LinearProblem* problem : {&rna, &text_data}) {
      add_path(*problem, pl::Kernel::linear(), factor, results);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();

  for (const std::string& ratio : results.ratios) std::printf("\n%s", ratio.c_str());
  std::printf("\n");
  return results.fits.empty() || write_csv(results.fits, "svm_scaling.csv") ? 0 : 1;
}
