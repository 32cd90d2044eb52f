// Sparse least squares: the fit against SciPy, inference against the fit, dependent rows, and
// memory. The parts can be named: fit, inference, rank, memory.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/inference.hpp"
#include "plumbline/least_squares.hpp"
#include "python_peer.hpp"
#include "race.hpp"
#include "support/allocations.hpp"
#include "support/random.hpp"
#include "support/real_data.hpp"

namespace {

namespace pl = plumbline;
using Eigen::Index;
using support::RealProblem;
using Csc = Eigen::SparseMatrix<double>;

constexpr double ridge = 0.01;

RealProblem with_noisy_target(const support::SparseRows& X) {
  support::Random random(2);
  return {X, X * random.vector(X.cols()) + random.vector(X.rows())};
}

RealProblem scattered(Index rows, Index cols, int per_row) {
  return with_noisy_target(support::Random(1).sparse(rows, cols, per_row));
}

/// Numeric columns, and a dummy for each level but the first of each factor. Low levels are
/// commoner.
RealProblem generated_table(Index rows, Index numeric, const std::vector<Index>& factors) {
  support::Random random(1);
  std::vector<Eigen::Triplet<double, Index>> entries;
  Index cols = 0;
  for (Index i = 0; i < rows; ++i) {
    for (cols = 0; cols < numeric; ++cols) entries.emplace_back(i, cols, 3 + random.normal());
    for (const Index levels : factors) {
      const Index level = std::min(random.index(levels), random.index(levels));
      if (level > 0) entries.emplace_back(i, cols + level - 1, 1);
      cols += levels - 1;
    }
  }
  support::SparseRows X(rows, cols);
  X.setFromTriplets(entries.begin(), entries.end());
  return with_noisy_target(X);
}

/// Short documents, of which every hundredth repeats the one before; every tenth of those not
/// quite.
RealProblem generated_documents() {
  support::SparseRows X = support::Random(1).sparse(5485, 19982, 60);
  for (Index i = 100; i < X.rows(); i += 100)
    X.row(i) = support::SparseRows(X.row(i - 1) + (i % 1000 == 0 ? 1e-6 : 0) * X.row(i));
  return with_noisy_target(X);
}

/// Public data, or else generated data of the same shape, and its name.
std::pair<std::string, RealProblem> sparse_problem(const std::string& name) {
  std::optional<RealProblem> real = name == "flights"        ? support::flights()
                                    : name == "motor_claims" ? support::motor_claims()
                                                             : support::libsvm_problem(name);
  if (real) return {name, std::move(*real)};
  return {"stand-in for " + name,
          name == "flights"        ? generated_table(327346, 2, {12, 31, 19, 16, 3, 104})
          : name == "motor_claims" ? generated_table(163212, 4, {3, 2, 2, 2, 2, 583})
          : name == "w8a"          ? scattered(49749, 300, 12)
                                   : generated_documents()};
}

template <class Matrix>
auto converged_fit(const Matrix& X, const Eigen::VectorXd& y, double penalty) {
  auto fit = pl::fit_least_squares(X, y, {.ridge = penalty});
  if (fit.report.status != pl::Status::converged)
    throw std::runtime_error("a fit did not converge");
  return fit;
}

void fits() {
  std::printf("\nRidge %g, against SciPy's X.T @ X and Cholesky: its time over ours\n", ridge);
  std::vector<double> of_csr;
  std::vector<double> of_csc;
  for (const char* const wanted : {"flights", "motor_claims", "w8a"}) {
    const auto named = sparse_problem(wanted);
    const support::SparseRows& X = named.second.X;
    const Eigen::VectorXd& y = named.second.y;
    const Csc columns = X;
    const auto ours = bench::race(
        {[&] { converged_fit(X, y, ridge); }, [&] { converged_fit(columns, y, ridge); }});
    std::printf("%-26s %6td x %3td  CSR %5.1f ms  CSC %5.1f ms", named.first.c_str(), X.rows(),
                X.cols(), 1e3 * ours[0], 1e3 * ours[1]);
    std::fflush(stdout);
    auto peer =
        bench::PythonPeer().give("X", X).give("y", y).give("ridge", ridge).run("scipy_sparse.py");
    if (peer.empty()) {
      std::printf("  SciPy is absent\n");
      continue;
    }
    of_csr.push_back(peer["csr"][0] / ours[0]);
    of_csc.push_back(peer["csc"][0] / ours[1]);
    const Eigen::VectorXd slopes = converged_fit(X, y, ridge).model.coefficients();
    std::printf(
        "  SciPy %5.1f and %5.1f ms  ratios %.2f and %.2f  slopes differ by %.0e\n",
        1e3 * peer["csr"][0], 1e3 * peer["csc"][0], of_csr.back(), of_csc.back(),
        (Eigen::VectorXd::Map(peer["slopes"].data(), X.cols()) - slopes).norm() / slopes.norm());
  }
  if (of_csr.empty()) return;
  std::printf("geometric mean: CSR %.2f, CSC %.2f\n", bench::geometric_mean(of_csr),
              bench::geometric_mean(of_csc));
}

double megabytes(const bench::Contender& work) {
  const support::AllocationCounter counter;
  work();
  return 1e-6 * static_cast<double>(counter.peak_bytes());
}

void inference() {
  std::printf("\nInference on 200000 x 500 with three entries a row, its own fit included\n");
  const RealProblem problem = scattered(200'000, 500, 3);
  const auto clustered = [&](Index count) {
    support::Random random(3);
    Eigen::VectorXi labels(problem.X.rows());
    for (int& label : labels) label = static_cast<int>(random.index(count));
    return pl::InferenceOptions{.covariance = pl::Covariance::clustered, .clusters = labels};
  };
  const std::vector<std::pair<const char*, pl::InferenceOptions>> kinds{
      {"classical", {}},
      {"hc3", {.covariance = pl::Covariance::hc3}},
      {"50 clusters", clustered(50)},
      {"1000 clusters", clustered(1000)},
      {"40000 clusters", clustered(40'000)},
      {"newey_west", {.covariance = pl::Covariance::newey_west}}};
  std::vector<bench::Contender> contenders{[&] { converged_fit(problem.X, problem.y, 0); }};
  for (const auto& kind : kinds)
    contenders.emplace_back([&] { pl::infer(problem.X, problem.y, kind.second); });
  const std::vector<double> seconds = bench::race(contenders);
  for (std::size_t k = 0; k < contenders.size(); ++k) {
    std::printf("%-15s %6.1f ms  %4.1f fits  %4.1f MB\n", k == 0 ? "the fit" : kinds[k - 1].first,
                1e3 * seconds[k], seconds[k] / seconds[0], megabytes(contenders[k]));
  }
}

void dependent_rows() {
  const auto [name, problem] = sparse_problem("r8");
  const pl::LeastSquaresReport report = converged_fit(problem.X, problem.y, 0).report;
  std::printf("\n%s without a ridge: %td x %td, rank %td, error %.0e, %.1f s\n", name.c_str(),
              report.rows, report.features, report.rank, report.error_estimate,
              report.seconds.total);
}

void working_memory() {
  std::printf("\nWorking memory of a fit with 500 columns, whose Gram matrix takes 2 MB\n");
  for (const Index rows : {200'000, 2'000'000}) {
    const RealProblem problem = scattered(rows, 500, 3);
    const Csc columns = problem.X;
    const bench::Contender by_rows = [&] { converged_fit(problem.X, problem.y, ridge); };
    const bench::Contender by_columns = [&] { converged_fit(columns, problem.y, ridge); };
    const std::vector<double> seconds = bench::race({by_rows, by_columns}, 2);
    std::printf("%7td rows, X of %4.1f MB  CSR %4.1f MB %5.1f ms  CSC %4.1f MB %5.1f ms\n", rows,
                12e-6 * static_cast<double>(columns.nonZeros()), megabytes(by_rows),
                1e3 * seconds[0], megabytes(by_columns), 1e3 * seconds[1]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto wanted = [&](const std::string& part) {
    return argc == 1 || std::find(argv + 1, argv + argc, part) != argv + argc;
  };
  std::printf("Plumbline on %s with %d threads\n", to_string(pl::detail::default_isa()),
              pl::detail::worker_count(0));
  if (wanted("fit")) fits();
  if (wanted("inference")) inference();
  if (wanted("rank")) dependent_rows();
  if (wanted("memory")) working_memory();
}
