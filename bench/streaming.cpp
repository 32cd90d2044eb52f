// One sample of the recursive and rolling fits, beside dlib's `rls`; blocks of rows into
// NormalEquations, beside the batch fit; and one y on a fixed design.
#include <benchmark/benchmark.h>

#include <algorithm>

#ifdef PLUMBLINE_HAVE_DLIB
#include <dlib/svm/rls.h>
#endif

#include "plumbline/least_squares.hpp"
#include "plumbline/streaming.hpp"
#include "race.hpp"
#include "support/random.hpp"

namespace {

namespace pl = plumbline;
using Eigen::Index;

constexpr double forgetting = 0.999;

/// Calls step(x, y) on one sample an iteration, going round a set that stays in the cache.
template <class Scalar, class Step>
void time_steps(benchmark::State& state, const Step& step) {
  constexpr Index samples = 509;
  support::Random random(1);
  const Eigen::MatrixX<Scalar> X = random.matrix(state.range(0), samples).cast<Scalar>();
  const Eigen::VectorX<Scalar> y = random.vector(samples).cast<Scalar>();
  Index i = 0;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(step(X.col(i), y[i]));
    i = i + 1 < samples ? i + 1 : 0;
  }
}

template <class Scalar, int Features = Eigen::Dynamic>
void rls(benchmark::State& state) {
  pl::RecursiveLeastSquares<Scalar, Features> fit(state.range(0), {.forgetting = forgetting});
  time_steps<Scalar>(state, [&](const auto& x, Scalar y) { return fit.update(x, y); });
}

/// dlib refreshes its coefficients at every step; this does as much.
void rls_and_model(benchmark::State& state) {
  pl::RecursiveLeastSquares<double> fit(state.range(0), {.forgetting = forgetting});
  time_steps<double>(state, [&](const auto& x, double y) {
    fit.update(x, y);
    return fit.model().intercept();
  });
}

#ifdef PLUMBLINE_HAVE_DLIB
/// With `true` the prior fades, as ours does. That is dlib's O(n^2) mode; its default is O(n^3).
void dlib_rls(benchmark::State& state) {
  dlib::rls fit(forgetting, 1000, true);
  time_steps<double>(state, [&](const auto& x, double y) {
    fit.train(dlib::mat(x.data(), x.size()), y);
    return fit.get_w()(0);
  });
}
#endif

void rolling(benchmark::State& state) {
  pl::RollingLeastSquares fit(state.range(0), state.range(1));
  time_steps<double>(state, [&](const auto& x, double y) { return fit.update(x, y); });
}

/// The same rows by the batch fit and in blocks of 1000, solve included. No stream can be faster
/// than X'X in double alone.
template <int Order, bool Extended = false>
void blocks(benchmark::State& state) {
  constexpr Index block = 1000;
  const Index m = state.range(0);
  const Index n = state.range(1);
  support::Random random(2);
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Order> X(m, n);
  std::generate_n(X.data(), X.size(), [&] { return random.uniform(-1, 1); });
  const Eigen::VectorXd y = X * random.vector(n) + random.vector(m);

  const auto batch = [&] { pl::fit_least_squares(X, y); };
  const auto streamed = [&] {
    pl::NormalEquations<> sums(n, {.extended_precision = Extended});
    for (Index i = 0; i < m; i += block) sums.add(X.middleRows(i, block), y.segment(i, block));
    sums.solve();
  };
  for ([[maybe_unused]] auto iteration : state) {
    const auto seconds = bench::race({batch, streamed, [&] { pl::gram(X); }}, 7);
    state.SetIterationTime(seconds[1]);
    state.counters["of_batch_speed"] = seconds[0] / seconds[1];
    state.counters["gram_alone"] = seconds[0] / seconds[2];
  }
}

void sums_of_single_rows(benchmark::State& state) {
  pl::NormalEquations<> sums(state.range(0));
  time_steps<double>(state, [&](const auto& x, double y) {
    sums.add(x, y);
    return sums.rows();
  });
}

void fixed_design(benchmark::State& state) {
  const pl::FixedDesign design(support::Random(3).matrix(state.range(0), state.range(1)));
  Eigen::VectorXd out(design.features() + 1);
  time_steps<double>(state, [&](const auto& y, double /*unused*/) {
    design.solve(y, out);
    return out[0];
  });
}

}  // namespace

int main(int argc, char** argv) {
  using benchmark::RegisterBenchmark;
  for (const Index n : {8, 64}) {
    RegisterBenchmark("rls", rls<double>)->Arg(n);
    RegisterBenchmark("rls_and_model", rls_and_model)->Arg(n);
#ifdef PLUMBLINE_HAVE_DLIB
    RegisterBenchmark("dlib_rls", dlib_rls)->Arg(n);
#endif
    RegisterBenchmark("sums_of_single_rows", sums_of_single_rows)->Arg(n);
    RegisterBenchmark("rolling", rolling)->Args({n, 200})->Args({n, 5000});
  }
  RegisterBenchmark("rls_fixed_float", rls<float, 6>)->Arg(6);
  RegisterBenchmark("fixed_design", fixed_design)->Args({100, 8});

  const auto add_blocks = [](const char* name, auto function, Index m, Index n) {
    RegisterBenchmark(name, function)
        ->Args({m, n})
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  };
  for (const auto& [m, n] : {std::pair(1'000'000, 5),
                             {1'000'000, 20},
                             {100'000, 100},
                             {50'000, 200},
                             {30'000, 500},
                             {20'000, 1000}}) {
    add_blocks("blocks_col_major", blocks<Eigen::ColMajor>, m, n);
    add_blocks("blocks_row_major", blocks<Eigen::RowMajor>, m, n);
  }
  add_blocks("blocks_extended", blocks<Eigen::RowMajor, true>, 200'000, 20);
  add_blocks("blocks_extended", blocks<Eigen::RowMajor, true>, 10'000, 200);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
