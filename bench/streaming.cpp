// Time for one sample of the recursive and rolling fits, beside dlib's `rls`.
#include <benchmark/benchmark.h>

#include <vector>

#ifdef PLUMBLINE_HAVE_DLIB
#include <dlib/svm/rls.h>
#endif

#include "plumbline/regression/rolling.hpp"
#include "plumbline/rls.hpp"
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

}  // namespace

int main(int argc, char** argv) {
  using benchmark::RegisterBenchmark;
  for (const Index n : {8, 64}) {
    RegisterBenchmark("rls", rls<double>)->Arg(n);
    RegisterBenchmark("rls_and_model", rls_and_model)->Arg(n);
#ifdef PLUMBLINE_HAVE_DLIB
    RegisterBenchmark("dlib_rls", dlib_rls)->Arg(n);
#endif
    RegisterBenchmark("rolling", rolling)->Args({n, 200})->Args({n, 5000});
  }
  RegisterBenchmark("rls_fixed_float", rls<float, 6>)->Arg(6);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
