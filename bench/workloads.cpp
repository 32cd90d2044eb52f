// One timing of each kind of work, through the public interface alone, so that `bench/against.sh`
// can build it against any revision. Arguments choose workloads by name; `--list` names them.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plumbline/plumbline.hpp"
#include "support/paths.hpp"
#include "support/random.hpp"

namespace {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

std::vector<std::string> chosen;

/// `prepare` makes the data and returns the work, which returns its own evidence: an error estimate
/// or a gap. Prints the best time over half a second.
template <class Prepare>
void measure(const std::string& name, const Prepare& prepare) {
  if (chosen == std::vector<std::string>{"--list"}) std::printf("%s\n", name.c_str());
  if (!chosen.empty() && std::ranges::find(chosen, name) == chosen.end()) return;
  const std::function<double()> work = prepare();
  double best = 1e300;
  double evidence = 0;
  for (double total = 0; total < 0.5;) {
    const auto start = std::chrono::steady_clock::now();
    evidence = work();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::min(best, seconds.count());
    total += seconds.count();
  }
  std::printf("%-28s %.4e s  %.1e\n", name.c_str(), best, evidence);
}

/// make(X, y) returns the work on generated dense data.
template <class Make>
void on_noise(const std::string& kind, Index rows, Index cols, const Make& make) {
  measure(kind + '_' + std::to_string(rows) + 'x' + std::to_string(cols), [&] {
    support::Random random(1);
    const MatrixXd X = random.matrix(rows, cols);
    return make(X, VectorXd(X.col(0) - X.col(1) + random.vector(rows)));
  });
}

/// The same on a public data set, as sparse rows, if this machine has it.
template <class Make>
void on_file(const std::string& kind, const std::string& file, const Make& make) {
  const std::optional<std::string> path = support::data_path("svm/" + file);
  if (!path) return;
  measure(kind + '_' + file, [&] {
    const auto data = pl::read_libsvm_sparse(*path);
    return make(data.X, data.y);
  });
}

auto fit(const pl::LeastSquaresOptions& options = {}) {
  return [=](const auto& X, const VectorXd& y) -> std::function<double()> {
    return [=] { return pl::fit_least_squares(X, y, options).report.error_estimate; };
  };
}

void least_squares() {
  for (const auto& [rows, cols] : {std::pair(100, 5),
                                   {1000, 20},
                                   {2000, 50},
                                   {1'000'000, 20},
                                   {100'000, 100},
                                   {8000, 500},
                                   {10'000, 2000},
                                   {300, 3000}}) {
    on_noise("fit", rows, cols, fit());
  }
  on_noise("ill_conditioned", 20'000, 300, [](MatrixXd X, const VectorXd& y) {
    X.rightCols(150) = X.leftCols(150) + 1e-8 * X.rightCols(150);
    return fit()(X, y);
  });
  on_noise("iterative", 10'000, 300, fit({.method = pl::Method::iterative}));
  for (const char* file : {"a9a", "w8a", "mnist5k.parity", "r8"}) {
    on_file("sparse_ridge", file, fit({.ridge = 0.1}));
  }
  on_file("sparse_dependent", "w8a", fit());
}

void analyses_and_streams() {
  on_noise("robust_errors", 100'000, 30, [](const MatrixXd& X, const VectorXd& y) {
    return [=] { return pl::infer(X, y, {.covariance = pl::Covariance::hc1}).standard_errors[0]; };
  });
  on_noise("diagnose", 5000, 400, [](const MatrixXd& X, const VectorXd& /*y*/) {
    return [=] { return pl::diagnose(X).condition; };
  });
  on_noise("ridge_path", 5000, 200, [](const MatrixXd& X, const VectorXd& y) {
    return [=] { return pl::fit_ridge_path(X, y).model.coefficients()[0]; };
  });
  const auto stream = [](const auto& X, const VectorXd& y) {
    return [=] {
      pl::NormalEquations<> sums(X.cols());
      for (Index i = 0; i + 1000 <= X.rows(); i += 1000)
        sums.add(X.middleRows(i, 1000), y.segment(i, 1000));
      return sums.solve({.ridge = 0.1}).report.error_estimate;
    };
  };
  for (const Index cols : {5, 12, 20, 200}) on_noise("stream", 100'000, cols, stream);
  on_noise("stream_by_rows", 100'000, 12, [&](const MatrixXd& X, const VectorXd& y) {
    return stream(Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>(X), y);
  });
  for (const char* file : {"a9a", "w8a"}) on_file("sparse_stream", file, stream);
  for (const double forgetting : {1.0, 0.99}) {
    on_noise(forgetting < 1 ? "forgetting" : "recursive", 20'000, 8,
             [=](const MatrixXd& X, const VectorXd& y) {
               return [=] {
                 pl::RecursiveLeastSquares<double> rls(X.cols(), {.forgetting = forgetting});
                 for (Index i = 0; i < X.rows(); ++i) rls.update(X.row(i), y[i]);
                 return rls.report().error_estimate;
               };
             });
  }
}

void svms() {
  const auto train = [](const pl::SvcOptions& options) {
    return [=](const auto& X, const VectorXd& y) {
      return [=] { return pl::fit_svc(X, y, options).report.certificate.relative_gap; };
    };
  };
  const auto rbf = [](double C, double gamma) {
    return pl::SvcOptions{.C = C, .kernel = pl::Kernel::rbf(gamma), .tolerance = 1e-3};
  };
  on_file("rbf", "a9a", train(rbf(1, 0.05)));
  on_file("rbf", "magic04.std", train(rbf(10, 0.1)));
  on_file("rbf", "mnist5k.parity", train(rbf(10, 0.02)));
  on_file("rbf", "letter.scale", train(rbf(16, 4)));
  for (const char* file : {"a9a", "cod-rna.std", "r8"}) on_file("linear", file, train({}));
  on_file("predict", "magic04.std", [&](const auto& X, const VectorXd& y) {
    return [X = MatrixXd(X), model = pl::fit_svc(X, y, rbf(10, 0.1)).model] {
      return model.predict(X).mean();
    };
  });
  on_file("predict_one", "magic04.std", [&](const auto& X, const VectorXd& y) {
    return [X = MatrixXd(X), model = pl::fit_svc(X, y, rbf(10, 0.1)).model] {
      double sum = 0;
      for (Index i = 0; i < 1000; ++i) sum += model.predict_one(X.row(i));
      return sum;
    };
  });
}

}  // namespace

int main(int argc, char** argv) {
  chosen.assign(argv + 1, argv + argc);
  least_squares();
  analyses_and_streams();
  svms();
  return 0;
}
