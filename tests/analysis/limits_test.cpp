#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "plumbline/diagnostics.hpp"
#include "plumbline/inference.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace analysis_limits_test {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

struct Limits {
  std::size_t memory = std::size_t{1} << 32U;
  std::chrono::duration<double> time = std::chrono::duration<double>::max();
  const std::atomic<bool>* cancel = nullptr;
  pl::AnalysisObserver observer{};

  template <class Options>
  Options on(Options options) const {
    options.threads = 1;
    options.memory_limit = memory;
    options.time_limit = time;
    options.cancel = cancel;
    options.observer = observer;
    return options;
  }
};

template <class Matrix>
void analyse(const std::string& what, const Matrix& X, const VectorXd& y,
             const pl::LinearModel& candidate, const Limits& limits) {
  if (what == "diagnose") pl::diagnose(X, limits.on(pl::DiagnoseOptions{}));
  if (what == "infer")
    pl::infer(X, y, limits.on(pl::InferenceOptions{.covariance = pl::Covariance::hc3}));
  if (what == "ridge") pl::fit_ridge_path(X, y, limits.on(pl::RidgePathOptions{}));
  if (what == "components")
    pl::fit_principal_components(X, y, limits.on(pl::PrincipalComponentsOptions{}));
  if (what == "inverse") pl::pseudo_inverse(X, limits.on(pl::PseudoInverseOptions{}));
  if (what == "compare")
    pl::compare_with_exact(X, y, candidate, limits.on(pl::ComparisonOptions{}));
}

/// Whether it ran, and the most memory that it took.
template <class Matrix>
std::pair<bool, std::size_t> attempt(const std::string& what, const Matrix& X, std::size_t limit) {
  const VectorXd y = support::Random(41).vector(X.rows());
  const pl::LinearModel candidate(VectorXd::Zero(X.cols()));
  const support::AllocationCounter memory;
  try {
    analyse(what, X, y, candidate, {limit});
  } catch (const pl::ResourceLimit&) {
    return {false, memory.peak_bytes()};
  }
  return {true, memory.peak_bytes()};
}

inline Sparse scattered(Index rows, Index cols, Index per_row) {
  support::Random random(42);
  Sparse X(rows, cols);
  X.reserve(Eigen::VectorXi::Constant(rows, static_cast<int>(per_row)));
  for (Index k = 0; k < rows * per_row; ++k)
    X.coeffRef(k / per_row, random.index(cols)) = random.normal();
  X.makeCompressed();
  return X;
}

TEST_CASE("an analysis refuses very wide data before it takes the memory") {
  const std::string what =
      GENERATE("diagnose", "infer", "ridge", "components", "inverse", "compare");
  CAPTURE(what);
  const auto [ran, bytes] = attempt(what, scattered(3, 10'000'000, 2), 10'000'000);
  CHECK_FALSE(ran);
  CHECK(bytes < 100'000);
}

TEST_CASE("an analysis stays within the least limit that it accepts", "[large]") {
  const std::string what =
      GENERATE("diagnose", "infer", "ridge", "components", "inverse", "compare");
  const auto [rows, cols] = GENERATE(std::pair(20000, 3), std::pair(200, 150), std::pair(40, 300));
  if (what == "infer" && cols > rows) return;  // No freedom is left.
  Eigen::MatrixXd X = support::Random(43).matrix(rows, cols);
  X.col(1) = X.col(0);
  for (const bool sparse : {false, true}) {
    const Eigen::SparseMatrix<double> stored = X.sparseView();
    bool ran = false;
    for (std::size_t limit = 200'000; !ran; limit += limit / 8) {
      const auto [accepted, bytes] =
          sparse ? attempt(what, stored, limit) : attempt(what, X, limit);
      CAPTURE(what, rows, cols, sparse, accepted);
      CHECK(bytes <= limit);
      ran = accepted;
    }
  }
}

TEST_CASE("tall sparse data are analysed without a dense matrix of their size", "[large]") {
  const std::string what = GENERATE("infer", "ridge", "components");
  CAPTURE(what);
  const auto [ran, bytes] = attempt(what, scattered(30000, 100, 2), 8'000'000);
  CHECK(ran);
  CHECK(bytes < 8'000'000);
}

TEST_CASE("sparse inference stays within the least limit that it accepts", "[large]") {
  const Sparse X = scattered(700, 600, 4);
  bool ran = false;
  for (std::size_t limit = 10'000'000; !ran; limit += limit / 16) {
    const auto [accepted, bytes] = attempt("infer", X, limit);
    CHECK(bytes <= limit);
    ran = accepted;
  }
}

TEST_CASE("the empty columns of wide sparse data cost only their coefficients") {
  const Sparse X = scattered(20, 50000, 3);
  const VectorXd y = support::Random(44).vector(20);
  const auto intercept = GENERATE(pl::Intercept::free, pl::Intercept::penalized);
  const auto model =
      pl::fit_ridge_path(X, y, {.ridges = {0.5}, .intercept = intercept, .memory_limit = 8'000'000})
          .model;
  // At the optimum, X'r = ridge b.
  const VectorXd r = y - model.predict(X);
  CHECK(support::max_abs_error(X.transpose() * r, 0.5 * model.coefficients()) < 1e-13);
  CHECK_THAT(r.sum(),
             WithinAbs(intercept == pl::Intercept::free ? 0 : 0.5 * model.intercept(), 1e-13));

  const pl::LinearModel truth(support::Random(45).vector(50000), 5);
  CHECK(pl::compare_with_exact(X, truth.predict(X), truth).distance < 1e-12);
}

TEST_CASE("the occupied columns of wide sparse data stay sparse", "[large]") {
  Sparse X = scattered(150, 12000, 200);  // Made dense, its occupied columns would take 13 MB.
  X.row(1) = Sparse(X.row(0));
  const VectorXd y = support::Random(49).vector(150);
  constexpr std::size_t limit = 9'000'000;
  const support::AllocationCounter memory;
  const auto model =
      pl::fit_ridge_path(X, y, {.ridges = {0.5}, .threads = 1, .memory_limit = limit}).model;
  const pl::LinearModel truth(support::Random(50).vector(12000), 5);
  CHECK(pl::compare_with_exact(X, truth.predict(X), truth, {.threads = 1, .memory_limit = limit})
            .distance < 1e-12);
  CHECK(memory.peak_bytes() < limit);
  const VectorXd r = y - model.predict(X);
  CHECK(support::max_abs_error(X.transpose() * r, 0.5 * model.coefficients()) < 1e-12);
}

TEST_CASE("an analysis can be cancelled, and keeps to its time limit") {
  const std::string what =
      GENERATE("diagnose", "infer", "ridge", "components", "inverse", "compare");
  CAPTURE(what);
  const Eigen::MatrixXd X = support::Random(46).matrix(30, 4);
  const pl::LinearModel candidate(VectorXd::Zero(4));
  const std::atomic<bool> cancel{true};
  CHECK_THROWS_SAYING(analyse(what, X, X.col(0), candidate, {.cancel = &cancel}), pl::Interrupted,
                      "cancelled");
  CHECK_THROWS_SAYING(analyse(what, X, X.col(0), candidate, {.time = {}}), pl::Interrupted,
                      "time_limit");
}

TEST_CASE("an observer follows the stages of an analysis, and can stop it at any of its events") {
  const std::map<std::string, std::string> expected{{"diagnose", "factoring spectrum summary "},
                                                    {"infer", "factoring refining rows summary "},
                                                    {"ridge", "factoring spectrum rows "},
                                                    {"components", "factoring spectrum "},
                                                    {"inverse", "factoring rows "},
                                                    {"compare", "factoring refining summary "}};
  support::Random random(48);
  const Eigen::MatrixXd X = random.matrix(60, 20);
  const VectorXd y = random.vector(60);
  const pl::LinearModel candidate(VectorXd::Zero(20));
  for (const auto& [name, stages] : expected) {
    const std::string what = name;
    CAPTURE(what);
    std::string seen;
    int events = 0;
    const auto record = [&](const pl::AnalysisProgress& progress) {
      const std::string stage = pl::detail::text(progress.stage, ' ');
      if (!seen.ends_with(stage)) seen += stage;
      return ++events > 0;
    };
    analyse(what, X, y, candidate, {.observer = record});
    CHECK(seen == stages);
    for (int last = 1; last <= events; ++last) {
      int calls = 0;
      const auto stop = [&](const pl::AnalysisProgress& /*progress*/) { return ++calls < last; };
      CHECK_THROWS_AS(analyse(what, X, y, candidate, {.observer = stop}), pl::Interrupted);
      CHECK(calls == last);
    }
  }
}

TEST_CASE("an analysis of sums can be cancelled") {
  const Eigen::MatrixXd X = support::Random(47).matrix(200, 60);
  pl::NormalEquations<> sums(60);
  sums.add(X, X.col(0));
  const std::atomic<bool> cancel{true};
  CHECK_THROWS_SAYING(pl::diagnose(sums, {.cancel = &cancel}), pl::Interrupted, "cancelled");
  CHECK_THROWS_SAYING(pl::infer(sums, {.cancel = &cancel}), pl::Interrupted, "cancelled");
}

}  // namespace analysis_limits_test
