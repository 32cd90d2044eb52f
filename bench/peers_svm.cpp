// RBF models, certificate included, against oneDAL and LIBSVM. Arguments choose among the parts:
// onedal libsvm tolerance threads busy rows limits; and among the problems, by their names or as
// the sets `standard` and `hard`. The default is all, which takes some twenty minutes.
#include <Eigen/Core>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "linear_problems.hpp"
#include "many_cores.hpp"
#include "race.hpp"
#include "rbf_problems.hpp"
#include "support/allocations.hpp"

namespace {

namespace pl = plumbline;
using bench::RbfProblem;
using bench::SvmTimes;
using Eigen::Index;

struct Entrant {
  bench::RbfSetting setting;
  RbfProblem problem;
};

std::vector<Entrant> load_problems(const std::set<std::string>& names) {
  std::vector<Entrant> entrants;
  for (const bench::RbfSetting& setting : bench::rbf_settings) {
    if (names.empty() || names.contains(setting.name) ||
        (setting.is_hard && names.contains("hard")) ||
        (setting.is_standard && names.contains("standard"))) {
      entrants.push_back({setting, bench::rbf_problem(setting)});
    }
  }
  return entrants;
}

/// Prints comparisons, and keeps their ratios for the means.
class Scoreboard {
 public:
  void compare(const bench::RbfSetting& setting, const std::string& peer, const SvmTimes& ours,
               const SvmTimes& theirs) {
    if (theirs.training == 0) {
      std::printf("  training takes %.3f s; %s is absent\n", ours.training, peer.c_str());
      return;
    }
    line(setting, "training against " + peer, ours.training, theirs.training);
    line(setting, "batch prediction against " + peer, ours.batch, theirs.batch);
    line(setting, "one prediction against " + peer, ours.single, theirs.single);
    std::size_t equal = 0;
    for (std::size_t k = 0; k < theirs.labels.size(); ++k) {
      if (std::abs(ours.labels.at(k) - theirs.labels[k]) < 0.01) ++equal;
    }
    std::printf("  %zu of %zu predictions within 0.01 of %s's\n", equal, theirs.labels.size(),
                peer.c_str());
  }

  void print_means() const {
    for (const auto& [measure, ratios] : ratios_) {
      std::printf("%-44s geometric mean of %zu: %5.1f  least %5.1f\n", measure.c_str(),
                  ratios.size(), bench::geometric_mean(ratios),
                  *std::min_element(ratios.begin(), ratios.end()));
    }
  }

 private:
  void line(const bench::RbfSetting& setting, const std::string& measure, double ours,
            double theirs) {
    if (theirs == 0) return;
    std::printf("  %-34s ours %9s  theirs %9s  ahead by %.1f\n", measure.c_str(),
                pl::detail::seconds_text(ours).c_str(), pl::detail::seconds_text(theirs).c_str(),
                theirs / ours);
    if (setting.is_standard) ratios_["standard: " + measure].push_back(theirs / ours);
    if (setting.is_hard) ratios_["hard: " + measure].push_back(theirs / ours);
  }

  std::map<std::string, std::vector<double>> ratios_;
};

/// The contenders alternate, and the best turn counts. One that takes long gets only one.
void against_peers(const std::vector<Entrant>& entrants, bool onedal, bool libsvm) {
  Scoreboard scoreboard;
  for (const auto& [setting, problem] : entrants) {
    std::printf("\n%s, %td x %td\n", problem.name.c_str(), problem.X.rows(), problem.X.cols());
    SvmTimes ours;
    SvmTimes of_onedal;
    for (int round = 0; round < 2; ++round) {
      if (ours.training < 3) ours.keep_best(bench::time_plumbline(problem));
      if (onedal && of_onedal.training < 8) of_onedal.keep_best(bench::time_onedal(problem));
    }
    if (onedal) scoreboard.compare(setting, "oneDAL", ours, of_onedal);
    if (libsvm) scoreboard.compare(setting, "LIBSVM", ours, bench::time_libsvm(problem));
    std::fflush(stdout);
  }
  std::printf("\n");
  scoreboard.print_means();
}

void tight_tolerance(const std::vector<Entrant>& entrants) {
  std::printf("\nTolerance 1e-3, then 1e-9\n");
  for (const Entrant& entrant : entrants) {
    const RbfProblem& problem = entrant.problem;
    const auto seconds = bench::race({[&] { problem.fit(); }, [&] { problem.fit(1e-9); }}, 2);
    std::printf("  %-28s %6.2f s  %6.2f s  ratio %.2f\n", problem.name.c_str(), seconds[0],
                seconds[1], seconds[1] / seconds[0]);
  }
}

/// Amdahl's figure counts only the serial share. The other also counts loops with too few tasks, or
/// with one long one.
void more_cores(const std::vector<Entrant>& entrants) {
  std::printf("\n%-30s %8s %8s %8s %8s   %s\n", "Threads", "one", "all", "speedup", "serial",
              "on 16 cores: by Amdahl, by the tasks");
  std::vector<double> measured;
  std::vector<double> predicted;
  for (const Entrant& entrant : entrants) {
    const RbfProblem& problem = entrant.problem;
    const auto seconds = bench::race({[&] { problem.fit(1e-3, 1); }, [&] { problem.fit(); }}, 2);
    const bench::Forecast forecast(16, [&] { problem.fit(); });
    const double serial = forecast.serial_share();
    measured.push_back(seconds[0] / seconds[1]);
    predicted.push_back(forecast.speedup());
    std::printf("  %-28s %6.2f s %6.2f s %8.2f %7.1f%% %26.1f %11.1f\n", problem.name.c_str(),
                seconds[0], seconds[1], measured.back(), 100 * serial,
                1 / (serial + (1 - serial) / 16), predicted.back());
  }
  std::printf("  %-46s %8.2f %47.1f\n", "geometric mean", bench::geometric_mean(measured),
              bench::geometric_mean(predicted));
}

/// Totals, since the best of several turns would hide the waits that this looks for.
void busy_machine() {
  std::printf("\nBeside one busy process: one thread, then the default\n");
  const bench::LinearProblem two = bench::linear_problem("r8");
  const auto real = support::libsvm_problem("r8");
  const Eigen::VectorXd all_labels = real ? real->y : two.y;
  const bench::BusyProcess neighbour;
  for (const Eigen::VectorXd* labels : {&two.y, &all_labels}) {
    for (const pl::Kernel& kernel : {pl::Kernel::linear(), pl::Kernel::rbf(1)}) {
      double alone = 0;
      double together = 0;
      int turns = 0;
      for (; turns < 2 || alone < 1; ++turns) {
        alone += pl::fit_svc(two.X, *labels, {.kernel = kernel, .threads = 1}).report.seconds;
        together += pl::fit_svc(two.X, *labels, {.kernel = kernel}).report.seconds;
      }
      std::printf("  %s, %-12s %-7s %6.3f s  %6.3f s  ratio %.2f\n", two.name.c_str(),
                  labels == &two.y ? "two classes," : "all classes,", to_string(kernel.type()),
                  alone / turns, together / turns, together / alone);
    }
  }
}

void more_rows() {
  std::printf("\nTen times the rows\n");
  for (const Index rows : {15000, 150000}) {
    const RbfProblem problem = bench::curved_boundary(rows, 8);
    const support::AllocationCounter counter;
    const pl::SvmReport report = problem.fit();
    std::printf("  %6td x 8  %6.2f s  %5td support vectors  %.0f MB\n", rows, report.seconds,
                report.support_vectors, 1e-6 * static_cast<double>(counter.peak_bytes()));
  }
}

/// A fit that would take minutes against its time limit, and one that cannot have its proof.
void limits() {
  std::printf("\nLimits\n");
  const RbfProblem problem = bench::curved_boundary(20000, 8);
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
  for (const char* part : {"onedal", "libsvm", "tolerance", "threads", "busy", "rows", "limits"}) {
    if (names.erase(part) > 0) parts.insert(part);
  }
  const auto wanted = [&](const char* part) { return parts.empty() || parts.contains(part); };
  std::printf("Plumbline on %s with %d threads\n", to_string(pl::detail::default_isa()),
              pl::detail::worker_count(0));
  const bool has_peers = wanted("onedal") || wanted("libsvm");
  const bool needs_problems = has_peers || wanted("tolerance") || wanted("threads");
  const std::vector<Entrant> entrants =
      needs_problems ? load_problems(names) : std::vector<Entrant>();
  if (needs_problems && entrants.empty()) {
    std::printf("No problem has such a name.\n");
    return 1;
  }
  if (has_peers) against_peers(entrants, wanted("onedal"), wanted("libsvm"));
  if (wanted("tolerance")) tight_tolerance(entrants);
  if (wanted("threads")) more_cores(entrants);
  if (wanted("busy")) busy_machine();
  if (wanted("rows")) more_rows();
  if (wanted("limits")) limits();
  return 0;
}
