// The penalised and generalised fits against glmnet, scikit-learn, glum, quantreg and SciPy, each
// at its default tolerance. `certify` judges the peer's answer; of a path, the last.
//
//   peers_linear [NAME...]    the races of linear_races.hpp, or `rows` for time and memory
#include <Eigen/Core>
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "linear_races.hpp"
#include "python_peer.hpp"
#include "race.hpp"
#include "support/allocations.hpp"

namespace {

namespace pl = plumbline;
using Eigen::VectorXd;

pl::LinearReport converged(const pl::LinearReport& report) {
  if (report.status != pl::Status::converged) throw std::runtime_error("a fit did not converge");
  return report;
}

/// The peer's time over ours, or 0 without the peer.
template <class Matrix>
double run(const std::string& name, const bench::LinearRace& race, const Matrix& X) {
  const VectorXd& y = race.data->y;
  pl::LinearOptions options = race.options;
  std::vector<double> lassos{0};
  if (race.peer == "glmnet") lassos = pl::lasso_grid(X, y, options);
  pl::LinearReport last;
  const auto fit = [&] {
    if (race.peer == "multinomial") {
      last = converged(pl::fit_logistic(X, y, options).report);
      return;
    }
    for (const auto& each : pl::fit_linear_path(X, y, lassos, options))
      last = converged(each.report);
  };
  double ours = bench::race({fit}, 2)[0];

  bench::PythonPeer peer;
  peer.give("X", X).give("y", y).give("offset", options.offset).give("ridge", options.ridge);
  peer.give("lassos", VectorXd::Map(lassos.data(), std::ssize(lassos)))
      .give("parameter", options.loss.parameter());
  auto answers = peer.run("linear_peers.py", race.peer + " " + to_string(options.loss.kind()));
  ours = std::min(ours, bench::race({fit}, 2)[0]);
  std::printf("%-14s%-12s%10.1f%10.0e", (name + (race.is_stand_in ? "*" : "")).c_str(),
              race.peer.c_str(), 1e3 * ours, last.certificate.relative_gap);
  if (answers.empty()) {
    std::puts("   the peer is not installed");
    return 0;
  }

  const pl::Index n = X.cols();
  const auto B = Eigen::MatrixXd::Map(answers["coefficients"].data(), n + 1,
                                      std::ssize(answers["coefficients"]) / (n + 1));
  options.lasso = lassos.back();
  options.tolerance = 1e-12;
  const pl::Certificate theirs =
      B.cols() == 1
          ? pl::certify(X, y, pl::GeneralizedLinearModel(options.loss, B.topRows(n), B(n, 0)),
                        options)
          : pl::certify(X, y,
                        pl::LogisticModel(pl::fit_logistic(X, y, options).model.classes(),
                                          B.topRows(n), B.row(n).transpose()),
                        options);
  const double ratio = answers["seconds"][0] / ours;
  std::printf("%10.1f%10.0e%8.1f\n", 1e3 * answers["seconds"][0], theirs.relative_gap, ratio);
  return ratio;
}

/// Time and working memory at ten times the rows.
void scale_rows() {
  std::puts("\nloss        storage   ms, 50000 rows   ten times the rows   memory over that of X");
  for (const pl::Loss& loss :
       {pl::Loss::poisson(), pl::Loss::huber(0.5), pl::Loss::quantile(0.9)}) {
    for (const bool is_dense : {true, false}) {
      const auto table = [&](pl::Index rows) {
        return is_dense ? bench::generated_table(rows, 30, {}, loss)
                        : bench::generated_table(rows, 8, {12, 31, 19, 16, 3, 104}, loss);
      };
      const support::RealProblem small = table(50000);
      const support::RealProblem large = table(500000);
      const Eigen::MatrixXd dense_small = is_dense ? Eigen::MatrixXd(small.X) : Eigen::MatrixXd();
      const Eigen::MatrixXd dense_large = is_dense ? Eigen::MatrixXd(large.X) : Eigen::MatrixXd();
      const auto fit = [&](const support::RealProblem& data, const Eigen::MatrixXd& dense) {
        const pl::LinearOptions options{.loss = loss, .ridge = 1};
        converged((is_dense ? pl::fit_linear(dense, data.y, options)
                            : pl::fit_linear(data.X, data.y, options))
                      .report);
      };
      const std::vector<double> seconds =
          bench::race({[&] { fit(small, dense_small); }, [&] { fit(large, dense_large); }}, 2);
      const support::AllocationCounter counter;
      fit(large, dense_large);
      std::printf("%-12s%-8s%16.1f%21.1f%24.2f\n", to_string(loss.kind()),
                  is_dense ? "dense" : "CSR", 1e3 * seconds[0], seconds[1] / seconds[0],
                  static_cast<double>(counter.peak_bytes()) /
                      static_cast<double>(large.X.nonZeros() * (is_dense ? 8 : 12)));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> wanted(argv + 1, argv + argc);
  const auto wants = [&](const std::string& name) {
    return wanted.empty() || std::ranges::find(wanted, name) != wanted.end();
  };
  std::puts(
      "problem       peer                ms       gap   peer ms  peer gap   ahead   (* generated)");
  std::vector<double> ratios;
  for (const std::string& name : bench::linear_race_names()) {
    if (!wants(name)) continue;
    const bench::LinearRace race = bench::linear_race(name);
    const double ratio = race.is_dense ? run(name, race, Eigen::MatrixXd(race.data->X))
                                       : run(name, race, race.data->X);
    if (ratio > 0) ratios.push_back(ratio);
  }
  if (!ratios.empty()) std::printf("geometric mean %.1f\n", bench::geometric_mean(ratios));
  if (wants("rows")) scale_rows();
  return 0;
}
