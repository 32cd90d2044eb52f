// selection/ with learners that are no SVMs.

#include <atomic>
#include <cmath>
#include <utility>
#include <vector>

#include "plumbline/selection/calibration.hpp"
#include "plumbline/selection/search.hpp"
#include "support/catch.hpp"

namespace selection_test {

using namespace plumbline::detail;  // NOLINT(google-build-using-namespace)
using Eigen::Index;
using Eigen::VectorXd;
using plumbline::Status;

/// y = 0, 1, ..., 11, whose variance is 143 / 12.
inline selection::CrossValidator validator_of(int folds) {
  const VectorXd ones = VectorXd::Ones(12);
  return {
      folds, 1, plumbline::Score::r_squared(), {{}, VectorXd::LinSpaced(12, 0, 11), ones}, ones};
}

/// Misses each y by the cell's distance from row 1, column 3.
inline void off_target(const selection::FoldJob& job) {
  for (Index row = job.cells.first; row < job.cells.first + job.cells.count; ++row) {
    const Index miss = std::abs(row - 1) + std::abs(job.cells.column - 3);
    const auto value = [&](Index i) { return to_double(job.held[i] + miss); };
    job.deliver(row, {Status::converged, tabulate(job.held.size(), value)});
  }
}

TEST_CASE("leaving one out of a mean gives the R^2 of the formula") {
  const selection::CrossValidator validator = validator_of(12);
  const auto mean = [&](const selection::FoldJob& job) {
    const double value = job.weights.dot(VectorXd::LinSpaced(12, 0, 11)) / job.weights.sum();
    job.deliver(0, {Status::converged, VectorXd::Constant(1, value)});
  };
  CHECK_THAT(validator.cross_validate(mean, {}).score, WithinRel(1 - 144.0 / 121, 1e-13));
}

TEST_CASE("a search takes the lowest of a loss, and the first row within a standard error of it") {
  // The two folds score mean - 1 and mean + 1, so each standard error is 1.
  const std::vector<double> means{9, 5.1, 4.9, 4, std::nan(""), 6};
  const VectorXd ones = VectorXd::Ones(4);
  const auto first = [](const plumbline::HeldOutRows& held) { return held.predictions[0]; };
  const selection::CrossValidator validator(2, 0, plumbline::Score::minimize(first),
                                            {{}, ones, ones}, ones);
  const auto learner = [&](const selection::FoldJob& job) {
    Index row = 0;
    for (const double mean : means) {
      job.deliver(row++, {Status::converged, ones * (mean + (job.fold == 0 ? -1 : 1))});
    }
  };
  const selection::Search search =
      search_grid(validator, learner, {"a", 6}, {}, {}, [](Index, Index) {});
  CHECK(search.row == 3);
  CHECK(search.standard_errors(3, 0) == 1);
  CHECK(search.row_within_one_error() == 2);
  CHECK(search.warnings.empty());
}

TEST_CASE("a search goes from the middle column outwards, and singly at first under a limit") {
  const bool limited = GENERATE(false, true);
  const Control run = limited ? Control(std::chrono::hours(1), nullptr) : Control();
  std::vector<std::pair<Index, Index>> jobs;
  const auto learner = [&](const selection::FoldJob& job) {
    if (job.fold == 0) jobs.emplace_back(job.cells.column, job.cells.count);
    off_target(job);
  };
  std::pair<Index, Index> kept;
  const selection::Search search =
      search_grid(validator_of(3), learner, {"a", 3}, {"b", 4}, run, [&](Index row, Index column) {
        kept = {row, column};
      });
  using Jobs = decltype(jobs);
  CHECK(jobs == (limited ? Jobs{{2, 1}, {2, 1}, {2, 1}, {1, 3}, {3, 3}, {0, 3}}
                         : Jobs{{2, 3}, {1, 3}, {3, 3}, {0, 3}}));
  CHECK(kept == std::pair<Index, Index>{1, 3});
  CHECK(search.best() == 1);
  CHECK_THAT(search.scores(0, 0), WithinRel(1 - 16 * 12.0 / 143, 1e-13));
  REQUIRE(search.warnings.size() == 1);
  CHECK_THAT(search.warnings[0], ContainsSubstring("the best b is the largest"));
}

TEST_CASE("an interrupted search scores only the cells whose every fold finished") {
  std::atomic<bool> cancel = false;
  const auto learner = [&](const selection::FoldJob& job) {
    if (job.cells.column == 3 && job.fold == 1) cancel = true;
    off_target(job);
  };
  const selection::Search search =
      search_grid(validator_of(3), learner, {"a", 3}, {"b", 4},
                  Control(Control::Seconds::max(), &cancel), [](Index, Index) {});
  CHECK(search.status == Status::stopped);
  CHECK(search.finished == 6);
  CHECK((search.row == 1 && search.column == 2));
  for (Index j = 0; j < 4; ++j) CHECK(is_nan(search.scores(1, j)) == (j == 0 || j == 3));
  CHECK(search.warnings.contains("unfinished"));
}

TEST_CASE(
    "an interrupted calibration uses the folds that finished, or else the model's own values") {
  const VectorXd sides = Eigen::Vector2d(-1, 1).replicate(20, 1);
  const int finished = GENERATE(0, 2, 5);
  int fits = 0;
  const auto fit = [&](const Indices& /*kept*/, const Indices& held) -> selection::HeldOut {
    if (fits++ == finished) return {Status::time_limit};
    return {Status::converged, tabulate(held.size(), [&](Index k) { return sides[held[k]]; })};
  };
  const selection::Calibration result =
      selection::calibrate(sides, VectorXd::Ones(40), deal_rows(sides, 5, 0), {}, fit,
                           [&] { return VectorXd(2 * sides); });
  CHECK(result.status == (finished < 5 ? Status::time_limit : Status::converged));
  // With n rows of each class at f = +-v, Platt's targets give exp(-A v) = n + 1.
  const double slope = finished == 0 ? std::log(21) / 2 : std::log(4 * finished + 1);
  CHECK_THAT(result.sigmoid.A, WithinRel(-slope, 1e-6));
}

}  // namespace selection_test
