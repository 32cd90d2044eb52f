// Linear classifiers with default options, certificate included, against LIBLINEAR's -s 3 -B 1.
// Arguments choose among the problems, by their names. The default is all: under a minute.
#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdio>
#include <set>
#include <string>

#include "liblinear.hpp"
#include "linear_problems.hpp"
#include "plumbline/svm.hpp"
#include "race.hpp"

namespace {

namespace pl = plumbline;
using bench::Liblinear;
using bench::LinearProblem;

/// The objective that Plumbline minimises, by plain arithmetic, for anyone's w and bias.
double primal_of(const LinearProblem& problem, double C, const Eigen::VectorXd& w, double bias) {
  const Eigen::ArrayXd margins = problem.y.array() * ((problem.X * w).array() + bias);
  return w.squaredNorm() / 2 + C * (1 - margins).max(0).sum();
}

/// LIBLINEAR's primal also charges for the bias.
double gap_of(const LinearProblem& problem, double C, const Liblinear::Answer& answer) {
  return 1 - answer.dual /
                 (primal_of(problem, C, answer.w, answer.bias) + answer.bias * answer.bias / 2);
}

/// Both sides in turn, LIBLINEAR with this stopping tolerance.
void compare(const LinearProblem& problem, Liblinear& peer, double C, double eps, int rounds) {
  pl::SvcFit ours = pl::fit_svc(problem.X, problem.y, {.C = C});
  Liblinear::Answer theirs;
  const auto seconds =
      bench::race({[&] { ours = pl::fit_svc(problem.X, problem.y, {.C = C}); },
                   [&] { pl::fit_svc(problem.X, problem.y, {.C = C, .threads = 1}); },
                   [&] { theirs = peer.train(C, eps); }},
                  rounds);
  const Eigen::VectorXd their_f = (problem.X * theirs.w).array() + theirs.bias;
  const pl::Index agree = (ours.model.predict(problem.X).array() * their_f.array() > 0).count();
  std::printf("\n%s, %td x %td, C = %g\n", problem.name.c_str(), problem.X.rows(), problem.X.cols(),
              C);
  std::printf("  Plumbline  %8.1f ms  objective %14.4f  gap %7.1e  %s, %td steps of %s\n",
              1e3 * seconds[0], primal_of(problem, C, ours.model.coefficients(), ours.model.bias()),
              ours.report.certificate.relative_gap, to_string(ours.report.status),
              ours.report.iterations, to_string(ours.report.solver));
  std::printf("  LIBLINEAR  %8.1f ms  objective %14.4f  gap %7.1e  -e %.2g%s\n", 1e3 * seconds[2],
              primal_of(problem, C, theirs.w, theirs.bias), gap_of(problem, C, theirs), eps,
              theirs.gave_up ? ", gave up at its limit of sweeps" : "");
  std::printf("  their time over ours %.2f (on one thread %.2f); %td of %td labels agree\n",
              seconds[2] / seconds[0], seconds[2] / seconds[1], agree, problem.y.size());
  std::fflush(stdout);
}

/// Halves LIBLINEAR's tolerance until it reaches the gap that Plumbline does, or gives up.
double eps_for_our_gap(const LinearProblem& problem, Liblinear& peer, double C) {
  const double gap = pl::fit_svc(problem.X, problem.y, {.C = C}).report.certificate.relative_gap;
  for (double eps = Liblinear::default_eps;; eps /= 2) {
    const Liblinear::Answer answer = peer.train(C, eps);
    if (answer.gave_up || gap_of(problem, C, answer) <= gap || eps < 1e-12) return eps;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (!Liblinear::is_installed) {
    std::printf("LIBLINEAR is absent\n");
    return 0;
  }
  const std::set<std::string> names(argv + 1, argv + argc);
  std::printf("Plumbline on %s with %d threads; LIBLINEAR has one\n",
              to_string(pl::detail::default_isa()), pl::detail::worker_count(0));
  for (const std::string name : {"a9a", "cod-rna.std", "r8"}) {
    if (!names.empty() && !names.contains(name)) continue;
    const LinearProblem problem = bench::linear_problem(name);
    Liblinear peer(problem.X, problem.y);
    if (name == "r8") {
      compare(problem, peer, 1, eps_for_our_gap(problem, peer, 1), 5);
    } else {
      compare(problem, peer, 1, Liblinear::default_eps, 5);
      compare(problem, peer, 100, Liblinear::default_eps, 2);
    }
  }
  return 0;
}
