// RBF classifiers, certificate included, against oneDAL and LIBSVM.
// Arguments choose among the parts: onedal libsvm tolerance threads rows limits; and among the
// problems, by their names. The default is all, which takes some ten minutes.
#include <Eigen/Core>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "plumbline/io/libsvm.hpp"
#include "race.hpp"
#include "support/allocations.hpp"
#include "support/random.hpp"
#include "svm_peers.hpp"

namespace {

namespace pl = plumbline;
using bench::RbfProblem;
using bench::SvmTimes;
using Eigen::Index;

/// Two classes with a curved boundary, and some noise across it.
RbfProblem generated(Index rows, Index features) {
  support::Random random(1);
  RbfProblem problem{pl::detail::text("generated-", features), random.matrix(rows, features),
                     0.2 * random.vector(rows), 1, 1 / static_cast<double>(features)};
  for (Index i = 0; i < rows; ++i) {
    problem.y[i] = problem.y[i] + problem.X(i, 0) > std::sin(2 * problem.X(i, 1)) ? 1 : -1;
  }
  return problem;
}

std::vector<RbfProblem> load_problems(const std::set<std::string>& names) {
  struct Setting {
    const char* name;
    double C;
    double gamma;
  };
  std::vector<RbfProblem> problems;
  for (const Setting& setting : {Setting{"a9a", 1, 0.05},
                                 {"w8a", 10, 0.05},
                                 {"magic04.std", 10, 0.1},
                                 {"cod-rna.std", 1, 0.125},
                                 {"mnist5k.parity", 10, 0.02},
                                 {"letter.scale", 16, 4}}) {
    const auto path = support::data_path(std::string("svm/") + setting.name);
    if (!path || (!names.empty() && !names.contains(setting.name))) continue;
    const auto [X, y] = pl::read_libsvm(*path);
    problems.push_back({setting.name, X, y, setting.C, setting.gamma});
  }
  if (problems.empty()) {
    std::printf("No such data in PLUMBLINE_DATA_DIR: using generated problems.\n");
    problems = {generated(30000, 8), generated(8000, 200)};
  }
  return problems;
}

/// Prints comparisons, and keeps their ratios for the means.
class Scoreboard {
 public:
  void compare(const std::string& peer, const SvmTimes& ours, const SvmTimes& theirs) {
    if (theirs.training == 0) {
      std::printf("  %s is absent\n", peer.c_str());
      return;
    }
    line("training against " + peer, ours.training, theirs.training);
    line("batch prediction against " + peer, ours.batch, theirs.batch);
    line("one prediction against " + peer, ours.single, theirs.single);
    std::size_t equal = 0;
    for (std::size_t k = 0; k < theirs.labels.size(); ++k) {
      if (ours.labels.at(k) == theirs.labels[k]) ++equal;
    }
    std::printf("  %zu of %zu labels equal %s's\n", equal, theirs.labels.size(), peer.c_str());
  }

  void print_means() const {
    for (const auto& [measure, ratios] : ratios_) {
      std::printf("%-36s geometric mean %5.1f  least %5.1f\n", measure.c_str(),
                  bench::geometric_mean(ratios), *std::min_element(ratios.begin(), ratios.end()));
    }
  }

 private:
  void line(const std::string& measure, double ours, double theirs) {
    if (theirs == 0) return;
    std::printf("  %-34s ours %9s  theirs %9s  ahead by %.1f\n", measure.c_str(),
                pl::detail::seconds_text(ours).c_str(), pl::detail::seconds_text(theirs).c_str(),
                theirs / ours);
    ratios_[measure].push_back(theirs / ours);
  }

  std::map<std::string, std::vector<double>> ratios_;
};

/// The contenders alternate, and the best turn counts. LIBSVM takes minutes, and gets one.
void against_peers(const std::vector<RbfProblem>& problems, bool onedal, bool libsvm) {
  Scoreboard scoreboard;
  for (const RbfProblem& problem : problems) {
    std::printf("\n%s, %td x %td\n", problem.name.c_str(), problem.X.rows(), problem.X.cols());
    SvmTimes ours;
    SvmTimes of_onedal;
    for (int round = 0; round < 2; ++round) {
      ours.keep_best(bench::time_plumbline(problem));
      if (onedal) of_onedal.keep_best(bench::time_onedal(problem));
    }
    if (onedal) scoreboard.compare("oneDAL", ours, of_onedal);
    if (libsvm) scoreboard.compare("LIBSVM", ours, bench::time_libsvm(problem));
    std::fflush(stdout);
  }
  std::printf("\n");
  scoreboard.print_means();
}

void against_itself(const std::vector<RbfProblem>& problems, const char* title,
                    double other_tolerance, int other_threads) {
  std::printf("\n%s\n", title);
  for (const RbfProblem& problem : problems) {
    const auto seconds = bench::race(
        {[&] { problem.fit(); }, [&] { problem.fit(other_tolerance, other_threads); }}, 2);
    std::printf("  %-16s %6.2f s  %6.2f s  ratio %.2f\n", problem.name.c_str(), seconds[0],
                seconds[1], seconds[1] / seconds[0]);
  }
}

void more_rows() {
  std::printf("\nTen times the rows\n");
  for (const Index rows : {15000, 150000}) {
    const RbfProblem problem = generated(rows, 8);
    const support::AllocationCounter counter;
    const pl::SvmReport report = problem.fit().report;
    std::printf("  %6td x 8  %6.2f s  %5td support vectors  %.0f MB\n", rows, report.seconds,
                report.support_vectors, 1e-6 * static_cast<double>(counter.peak_bytes()));
  }
}

/// A fit that would take minutes against its time limit, and one that cannot have its proof.
void limits() {
  std::printf("\nLimits\n");
  const RbfProblem problem = generated(20000, 8);
  const pl::Kernel kernel = pl::Kernel::rbf(problem.gamma);
  for (const double limit : {0.1, 1.0, 3.0}) {
    const pl::SvcOptions options{
        .C = 1e7, .kernel = kernel, .time_limit = std::chrono::duration<double>(limit)};
    const pl::SvmReport report = pl::fit_svc(problem.X, problem.y, options).report;
    std::printf("  time_limit %.1f s  %s after %.2f s\n", limit, to_string(report.status),
                report.seconds);
  }
  for (const double tolerance : {1e-4, 1e-9, 1e-18}) {
    const pl::SvmReport report =
        pl::fit_svc(problem.X, problem.y, {.kernel = kernel, .tolerance = tolerance}).report;
    std::printf("  tolerance %.0e  %s after %.2f s\n", tolerance, to_string(report.status),
                report.seconds);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::set<std::string> names(argv + 1, argv + argc);
  std::set<std::string> parts;
  for (const char* part : {"onedal", "libsvm", "tolerance", "threads", "rows", "limits"}) {
    if (names.erase(part) > 0) parts.insert(part);
  }
  const auto wanted = [&](const char* part) { return parts.empty() || parts.contains(part); };
  std::printf("Plumbline on %s with %d threads\n", to_string(pl::detail::default_isa()),
              pl::detail::worker_count(0));
  const std::vector<RbfProblem> problems = load_problems(names);
  if (wanted("onedal") || wanted("libsvm"))
    against_peers(problems, wanted("onedal"), wanted("libsvm"));
  if (wanted("tolerance")) against_itself(problems, "Tolerance 1e-3, then 1e-9", 1e-9, 0);
  if (wanted("threads")) against_itself(problems, "All threads, then one", 1e-3, 1);
  if (wanted("rows")) more_rows();
  if (wanted("limits")) limits();
}
