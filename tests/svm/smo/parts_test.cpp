// The kernel cache, the lazy scores and the violations, each against the whole kernel matrix.
#include <algorithm>
#include <atomic>
#include <set>

#include "plumbline/svm/smo/lazy_scores.hpp"
#include "plumbline/svm/smo/schedule.hpp"
#include "svm/plain_loops.hpp"
#include "svm/smo/dual_sample.hpp"

namespace smo_parts {

using Eigen::Index;
using Eigen::VectorXd;
namespace detail = plumbline::detail;

detail::Indices range(Index first, Index end) {
  detail::Indices indices = detail::all_indices(end - first);
  for (Index& i : indices) i += first;
  return indices;
}

/// A problem whose kernel is costly enough to be stored, and counts its calls.
struct Counted {
  explicit Counted(Index rows) : data(plain::clouds(rows, 3, 1)) {}

  Index calls = 0;
  plumbline::Kernel kernel = plumbline::Kernel::custom([this](const auto& u, const auto& v) {
    ++calls;
    return 1 / (1 + (u - v).squaredNorm());
  });
  plain::Sample data;
  plain::DualSample sample{data.X, data.y, kernel};
  Eigen::MatrixXd K = plain::kernel_matrix(kernel, data.X, data.X);
  detail::svm::SolverControl control;

  /// Checks a weighted sum of columns, and returns the kernel values that it took.
  Index sum(detail::svm::KernelCache& cache, const detail::Indices& columns,
            const detail::Indices& rows) {
    detail::List<double> weights;
    VectorXd expected = VectorXd::Zero(K.rows());
    for (const Index j : columns) {
      weights.push_back(1 + static_cast<double>(j));
      expected += weights.back() * K.col(j);
    }
    calls = 0;
    VectorXd sums = VectorXd::Zero(K.rows());
    cache.add_sums(sample.problem, control, columns, weights, rows, sums);
    for (const Index row : rows) CHECK_THAT(sums[row], WithinRel(expected[row], 1e-14));
    return calls;
  }

  std::set<Index> stored(const detail::svm::KernelCache& cache) const {
    std::set<Index> points;
    for (Index j = 0; j < K.cols(); ++j) {
      if (cache.column(j) == nullptr) continue;
      CHECK(VectorXd::Map(static_cast<const double*>(cache.column(j)), K.rows()) == K.col(j));
      points.insert(j);
    }
    return points;
  }
};

constexpr std::size_t four_columns_of_30 = 1400;  // Three quarters of the bytes go to columns.

TEST_CASE("the kernel cache keeps what fits, and evicts only points that were set aside") {
  Counted counted(30);
  detail::svm::KernelCache cache(counted.sample.problem, four_columns_of_30);
  CHECK(counted.sum(cache, range(0, 3), range(0, 5)) == 3 * 5);  // Too few rows to repay a column.
  CHECK(counted.stored(cache).empty());

  CHECK(counted.sum(cache, range(0, 3), range(0, 30)) == 3 * 30);
  CHECK(counted.sum(cache, range(0, 3), range(10, 25)) == 0);
  CHECK(counted.sum(cache, range(2, 6), range(0, 30)) == 3 * 30);
  CHECK(counted.stored(cache) == std::set<Index>{0, 1, 2, 3});

  CHECK(counted.sum(cache, range(3, 7), range(2, 30)) == 2 * 30 + 28);
  CHECK(counted.stored(cache) == std::set<Index>{2, 3, 4, 5});
  CHECK(counted.sum(cache, range(0, 4), range(0, 30)) == 2 * 30);
}

TEST_CASE("the kernel cache gives a subproblem its stored rows, and keeps no interrupted column") {
  Counted counted(30);
  const detail::svm::DualProblem& problem = counted.sample.problem;
  detail::svm::KernelCache cache(problem, four_columns_of_30);
  counted.sum(cache, range(4, 7), range(0, 30));

  const std::atomic<bool> cancel = true;
  detail::svm::SolverControl cancelled;
  cancelled.run = {detail::Control::Seconds::max(), &cancel};
  VectorXd unused = VectorXd::Zero(30);
  cache.add_sums(problem, cancelled, range(9, 10), {1, 1.0}, range(0, 30), unused);
  CHECK(counted.stored(cache) == std::set<Index>{4, 5, 6});

  detail::svm::Subproblem sub;
  sub.resize(8);
  counted.calls = 0;
  cache.supply(problem, counted.control, range(2, 10), sub);
  for (Index i = 0; i < 8; ++i)
    CHECK(VectorXd::Map(sub.row(i), 8) == counted.K.col(2 + i).segment(2, 8));
  CHECK(counted.calls == 5 * 5);
}

TEST_CASE("lazy scores catch up on the net change since each point was set aside") {
  Counted counted(60);
  detail::svm::KernelCache cache(counted.sample.problem, 0);
  detail::svm::LazyScores scores(counted.sample.problem, counted.control, cache);
  VectorXd beta = support::Random(5).vector(60);
  scores.recompute(beta);
  const VectorXd before = scores.values();
  const auto move = [&](Index point, double to) {
    beta[point] = to;
    CHECK(scores.follow(beta, scores.active()) == 1);
  };

  scores.shrink([](Index point) { return point >= 55; });  // Too few to be worth it.
  CHECK(scores.is_complete());
  scores.shrink([](Index point) { return point >= 40; });
  move(0, 2);
  scores.shrink([](Index point) { return point >= 20; });
  const double first = beta[1];
  for (const double to : {3.0, first}) move(1, to);
  for (const double to : {4.0, 5.0}) move(2, to);
  CHECK(scores.active() == range(0, 20));
  CHECK(scores.values().tail(20) == before.tail(20));
  CHECK(support::max_abs_error(scores.values().head(20), (counted.K * beta).head(20)) < 1e-13);

  counted.calls = 0;
  scores.restore();
  CHECK(counted.calls == 2 * 20 + 1 * 20);
  CHECK(scores.active() == range(0, 60));
  CHECK(support::max_abs_error(scores.values(), counted.K * beta) < 1e-13);
}

TEST_CASE("violations follow their definition on a table that can be checked by hand") {
  const VectorXd y{{1, 1, 1, -1, -1, -1}};
  const plain::DualSample sample(y, y, plumbline::Kernel::linear());
  const VectorXd beta{{0, 0.5, 1, 0, -0.5, -1}};
  const VectorXd v{{3, 1, 5, -2, 0, -4}};  // 0, 1, 4 and 5 can rise; 1, 2, 3 and 4 can fall.
  const VectorXd scores = y - v;
  const detail::Indices all = range(0, 6);
  const detail::svm::Violations state(sample.problem, y, beta, scores, all);
  CHECK(state.largest() == 5);
  CHECK(state.biases()[0] == 0.5);
  CHECK(state.free() == 2);
  CHECK(state.has_saturated());
  CHECK(state.gap() == 2.5 + 0.25 + 2.5 + 0.25);
  for (const Index i : all) CHECK(state.is_idle(i) == (i == 2 || i == 5));

  const detail::Indices some = range(1, 6);
  CHECK(detail::svm::Violations(sample.problem, y, beta, scores, some).largest() == 3);
}

TEST_CASE("a working set holds the worst violators, and the free variables of the last one") {
  const auto [X, y] = plain::clouds(200, 1, 1);
  const plain::DualSample sample(X, y, plumbline::Kernel::linear());
  VectorXd beta = VectorXd::Zero(200);
  beta.segment(100, 4) = y.segment(100, 4) / 2;
  const VectorXd scores = y - VectorXd::LinSpaced(200, 0, 199);  // v_i = i; the odd ones can rise.
  const detail::Indices all = range(0, 200);
  const detail::Indices chosen =
      detail::svm::Violations(sample.problem, y, beta, scores, all).working_set(range(98, 106), 40);
  std::set<Index> expected{100, 101, 102, 103};
  for (Index k = 0; k < 18; ++k) expected.insert({2 * k, 199 - 2 * k});
  CHECK(chosen.size() == 40);
  CHECK(std::set<Index>(chosen.begin(), chosen.end()) == expected);
}

TEST_CASE("slow rounds on many free variables turn to neighbourhoods, while those gain more") {
  constexpr Index rows = 3000;
  const VectorXd x = VectorXd::LinSpaced(rows, 0, 3);
  const VectorXd y = plain::clouds(rows, 1, 1).y;
  const plain::DualSample sample(x, y, plumbline::Kernel::rbf(1));
  const VectorXd beta = y / 2;
  VectorXd scores = y;
  scores[1500] += 1;
  scores[0] -= 0.5;
  scores[1] -= 1;
  const detail::Indices all = range(0, rows);
  const detail::svm::Violations state(sample.problem, y, beta, scores, all);
  const detail::svm::KernelCache cache(sample.problem, 1U << 28U);
  detail::svm::Schedule schedule(sample.problem, cache);
  const auto listed_far_away = [&](double gain) {
    schedule.begin_round(state);
    const auto list = schedule.shortlist(state, range(0, 2), sample.problem.pass(1), false);
    schedule.note_gain(gain);
    CHECK(std::count(list.marks.begin() + 1000, list.marks.begin() + 2000, 1) == 1000);
    return std::count(list.marks.begin() + 2100, list.marks.end(), 1);
  };
  for (int round = 0; round < 3; ++round) CHECK(listed_far_away(1) == 900);
  CHECK(listed_far_away(2) < 90);
  CHECK(listed_far_away(0.5) < 90);
  CHECK(listed_far_away(1) == 900);
}

}  // namespace smo_parts
