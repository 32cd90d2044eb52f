// Whole least-squares fits, with their checks and evidence, against bare BLAS, LAPACK and Eigen.
// Arguments choose among: real shapes hard gram outputs small eigen scaling. The default is all.
// The name of one real problem runs that alone, and `generated` puts stand-ins in their place.
#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/QR>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "blas.hpp"
#include "dense_problems.hpp"
#include "native_eigen/qr.hpp"
#include "peak.hpp"
#include "plumbline/least_squares.hpp"
#include "race.hpp"
#include "support/allocations.hpp"
#include "support/random.hpp"

namespace {

namespace pl = plumbline;
using bench::Blas;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Uniform on (-1, 1) times sqrt(3): unit variance, and much quicker to draw than normal numbers.
template <class Matrix = MatrixXd>
Matrix noise(Index rows, Index cols) {
  static support::Random random(1);
  Matrix X(rows, cols);
  std::generate_n(X.data(), X.size(), [] {
    return static_cast<typename Matrix::Scalar>(random.uniform(-1.732, 1.732));
  });
  return X;
}

template <class Matrix>
VectorXd response(const Matrix& X) {
  return X * noise<VectorXd>(X.cols(), 1) + noise<VectorXd>(X.rows(), 1);
}

double distance(const MatrixXd& a, const MatrixXd& b) { return (a - b).norm() / b.norm(); }

/// Races `ours` against peer(blas) for each library, prints the times, and returns how many times
/// faster it is than the best of them.
template <class Peer>
double versus(const std::vector<Blas>& libraries, const bench::Contender& ours, const Peer& peer) {
  std::vector<bench::Contender> contenders{ours};
  for (const Blas& blas : libraries) contenders.emplace_back([&] { peer(blas); });
  const std::vector<double> seconds = bench::race(contenders);
  std::printf("ours %9.3f ms", 1e3 * seconds[0]);
  for (std::size_t k = 0; k < libraries.size(); ++k) {
    std::printf("  %s %9.3f ms", libraries[k].name().c_str(), 1e3 * seconds[k + 1]);
  }
  const double ratio = *std::min_element(seconds.begin() + 1, seconds.end()) / seconds[0];
  std::printf("  ahead by %.2f", ratio);
  return ratio;
}

template <class Matrix>
double race_fit(const std::vector<Blas>& libraries, const Matrix& X, const VectorXd& y,
                double ridge) {
  const MatrixXd Y = y;
  MatrixXd theirs;
  pl::LeastSquaresReport report;
  std::printf("%7td x %4td %s  ", X.rows(), X.cols(), Matrix::IsRowMajor ? "rows" : "cols");
  const double ratio = versus(
      libraries, [&] { report = pl::fit_least_squares(X, y, {.ridge = ridge}).report; },
      [&](const Blas& blas) { theirs = blas.normal_equations(X, Y, ridge); });
  std::printf("  %s, %s", to_string(report.route), to_string(report.status));

  // The timed fit has the default intercept, which the peers lack; this one solves their problem.
  const support::AllocationCounter counter;
  const auto fit = pl::fit_least_squares(X, y, {.ridge = ridge, .intercept = pl::Intercept::none});
  std::printf("  %.1f MB", 1e-6 * static_cast<double>(counter.peak_bytes()));
  const double difference = distance(theirs, fit.model.coefficients());
  std::printf("  differ by %.0e", difference);
  if (difference > 1e-13) {
    theirs += libraries[0].normal_equations(X, MatrixXd(Y - X * theirs), ridge, theirs);
    std::printf(", and by %.0e once theirs is refined", distance(theirs, fit.model.coefficients()));
  }
  std::printf("\n");
  return ratio;
}

void real(const std::vector<Blas>& libraries, const std::function<bool(const std::string&)>& wanted,
          bool generated) {
  std::vector<double> by_columns;
  std::vector<double> by_rows;
  for (const bench::DenseProblem& problem : bench::dense_problems()) {
    if (!wanted("real") && !wanted(problem.name)) continue;
    support::Random random(3);
    const auto data = problem.real && !generated ? problem.real() : std::nullopt;
    const MatrixXd X = data ? MatrixXd(data->X) : problem.generated(random);
    const VectorXd y = data ? data->y : response(X);
    std::printf("\n%s%s, ridge 0.01, against syrk + gemv + potrf + potrs\n", problem.name.c_str(),
                data ? "" : " (generated)");
    by_columns.push_back(race_fit(libraries, X, y, 0.01));
    by_rows.push_back(race_fit(libraries, RowMajor(X), y, 0.01));
  }
  if (by_columns.empty()) return;
  std::printf("geometric mean %.2f, and by rows %.2f\n", bench::geometric_mean(by_columns),
              bench::geometric_mean(by_rows));
}

template <class Matrix>
double race_shape(const std::vector<Blas>& libraries, Index m, Index n) {
  const auto X = noise<Matrix>(m, n);
  return race_fit(libraries, X, response(X), m == n ? 1 : 0);
}

void shapes(const std::vector<Blas>& libraries) {
  std::printf("\nA whole fit against syrk + gemv + potrf + potrs (ridge 1 where square)\n");
  std::vector<double> ratios;
  for (const auto& [m, n] : {std::pair<Index, Index>{2000, 50},
                             {1000000, 20},
                             {100000, 100},
                             {8000, 500},
                             {50000, 1000},
                             {10000, 2000},
                             {5000, 5000}}) {
    ratios.push_back(race_shape<MatrixXd>(libraries, m, n));
    ratios.push_back(race_shape<RowMajor>(libraries, m, n));
  }
  std::printf("geometric mean %.2f\n", bench::geometric_mean(ratios));
}

void hard(const std::vector<Blas>& libraries) {
  std::printf(
      "\n50000 x 500: condition 1e8 against dgels (with its copy), and hard data against easy\n");
  const MatrixXd easy = noise(50000, 500);
  const auto with_condition = [&](double condition) {
    return MatrixXd(easy * support::Random(2).conditioned(500, 500, condition));
  };
  const MatrixXd ill = with_condition(1e8);
  const MatrixXd worse = with_condition(1e11);
  MatrixXd deficient = easy;
  deficient.rightCols(50) = easy.leftCols(50) - easy.middleCols(50, 50);
  const VectorXd y = response(ill);

  MatrixXd scratch = ill;
  VectorXd theirs;
  VectorXd ours;
  versus(
      libraries,
      [&] {
        ours =
            pl::fit_least_squares(ill, y, {.intercept = pl::Intercept::none}).model.coefficients();
      },
      [&](const Blas& blas) { theirs = blas.householder(ill, y, scratch); });
  std::printf("  differ by %.0e\n", distance(theirs, ours));
  std::printf("the copy alone %.0f ms\n", 1e3 * bench::race({[&] { scratch = ill; }})[0]);

  const VectorXd easy_y = response(easy);
  const auto seconds = bench::race(
      {[&] { pl::fit_least_squares(easy, easy_y); }, [&] { pl::fit_least_squares(ill, y); },
       [&] { pl::fit_least_squares(worse, y); }, [&] { pl::fit_least_squares(deficient, y); }});
  std::printf(
      "well-conditioned %.0f ms; times that: condition 1e8 %.1f, 1e11 %.1f, rank 450 %.1f\n",
      1e3 * seconds[0], seconds[1] / seconds[0], seconds[2] / seconds[0], seconds[3] / seconds[0]);
}

void gram() {
  std::printf("\ngram against the measured peak of multiply-adds\n");
  for (const auto& [m, n] :
       {std::pair<Index, Index>{8000, 500}, {50000, 500}, {20000, 1000}, {10000, 2000}}) {
    const MatrixXd X = noise(m, n);
    double operations = 0;
    const auto seconds =
        bench::race({[&] { pl::gram(X); }, [&] { operations = bench::multiply_adds(); }}, 7);
    const double rate = static_cast<double>(m * n * (n + 1)) / seconds[0];
    const double peak = operations / seconds[1];
    std::printf("%7td x %4td  %.0f of %.0f GFlop/s: %.0f%%\n", m, n, 1e-9 * rate, 1e-9 * peak,
                100 * rate / peak);
  }
}

void outputs(const std::vector<Blas>& libraries) {
  std::printf(
      "\nfloat 100000 x 1024 with 500 outputs, accuracy 1e-4, against ssyrk + sgemm + sposv\n");
  const auto X = noise<Eigen::MatrixXf>(100000, 1024);
  const Eigen::MatrixXf Y =
      X.leftCols(500) - X.rightCols(500) + noise<Eigen::MatrixXf>(100000, 500);
  Eigen::MatrixXf theirs;
  versus(
      libraries, [&] { pl::fit_least_squares(X, Y, {.accuracy = 1e-4}); },
      [&](const Blas& blas) { theirs = blas.normal_equations(X, Y, 0.0F); });
  const auto difference = [&](double accuracy) {
    const auto fit =
        pl::fit_least_squares(X, Y, {.intercept = pl::Intercept::none, .accuracy = accuracy});
    return distance(theirs.cast<double>(), fit.model.coefficients());
  };
  std::printf("  differ by %.0e\n", difference(1e-4));
  std::printf("default accuracy: %.0f ms",
              1e3 * bench::race({[&] { pl::fit_least_squares(X, Y); }})[0]);
  const support::AllocationCounter counter;
  std::printf(", differ by %.0e", difference(pl::LeastSquaresOptions{}.accuracy));
  std::printf(", %.1f MB\n", 1e-6 * static_cast<double>(counter.peak_bytes()));
}

void fixed_size() {
  std::printf("\n20 x 3, of fixed size, in a loop, against Eigen's colPivHouseholderQr\n");
  struct Problem {
    Eigen::Matrix<double, 20, 3> X = noise(20, 3);
    Eigen::Matrix<double, 20, 1> y = response(X);
    Eigen::Vector3d b;
  };
  std::vector<Problem> problems(1000);
  const auto ours = [&] {
    for (auto& [X, y, b] : problems) b = pl::fit_least_squares(X, y).model.coefficients();
  };
  const auto eigens = [&] {
    for (auto& [X, y, b] : problems) b = X.colPivHouseholderQr().solve(y);
  };
  const auto seconds = bench::race({ours, eigens});
  const auto& [X, y, b] = problems.back();
  const auto fit = pl::fit_least_squares(X, y, {.intercept = pl::Intercept::none});
  std::printf("ours %.3f us  Eigen %.3f us  ahead by %.2f  differ by %.0e\n", 1e3 * seconds[0],
              1e3 * seconds[1], seconds[1] / seconds[0], distance(b, fit.model.coefficients()));
}

void small() {
  std::printf("\n100 x 5 against Eigen's colPivHouseholderQr\n");
  const MatrixXd X = noise(100, 5);
  const VectorXd y = response(X);
  constexpr int fits = 5000;
  const auto ours = [&] {
    for (int k = 0; k < fits; ++k) pl::fit_least_squares(X, y);
  };
  const auto eigens = [&] {
    for (int k = 0; k < fits; ++k) static_cast<void>(VectorXd(X.colPivHouseholderQr().solve(y)));
  };
  const auto natives = [&] {
    VectorXd b(X.cols());
    for (int k = 0; k < fits; ++k)
      bench::solve_by_native_qr(X.data(), y.data(), X.rows(), X.cols(), b.data());
  };
  const auto twice = [](const auto& loop) {
    return [&loop] {
      const std::jthread other(loop);
      loop();
    };
  };
  const auto seconds =
      bench::race({ours, eigens, natives, twice(ours), twice(eigens), twice(natives)}, 5);
  for (const std::size_t k : {0U, 3U}) {
    std::printf("%s  ours %.2f us  Eigen %.2f us  with -O3 -march=native -DNDEBUG %.2f us\n",
                k == 0 ? "in a loop  " : "two threads", 1e6 * seconds[k] / fits,
                1e6 * seconds[k + 1] / fits, 1e6 * seconds[k + 2] / fits);
  }
  const auto fit = pl::fit_least_squares(X, y, {.intercept = pl::Intercept::none});
  std::printf("differ by %.0e\n",
              distance(X.colPivHouseholderQr().solve(y), fit.model.coefficients()));
}

void eigen() {
  std::printf("\n50000 x 1000 against Eigen's rankUpdate and LLT, built with the same flags\n");
  const MatrixXd X = noise(50000, 1000);
  const VectorXd y = response(X);
  VectorXd ours;
  VectorXd theirs;
  const auto seconds = bench::race(
      {[&] {
         ours =
             pl::fit_least_squares(X, y, {.intercept = pl::Intercept::none}).model.coefficients();
       },
       [&] {
         MatrixXd G = MatrixXd::Zero(X.cols(), X.cols());
         G.selfadjointView<Eigen::Lower>().rankUpdate(X.transpose());
         theirs = G.llt().solve(X.transpose() * y);
       }},
      2);
  std::printf("ours %.0f ms  Eigen %.0f ms  ahead by %.1f  differ by %.0e\n", 1e3 * seconds[0],
              1e3 * seconds[1], seconds[1] / seconds[0], distance(theirs, ours));
}

void scaling() {
  std::printf("\nOne thread against two, and ten times the rows\n");
  for (const auto& [m, n] : {std::pair<Index, Index>{100000, 100}, {10000, 1000}}) {
    const MatrixXd X = noise(10 * m, n);
    const VectorXd y = response(X);
    for (const Index rows : {m, 10 * m}) {
      const auto fit = [&](int threads) {
        pl::fit_least_squares(X.topRows(rows), y.head(rows), {.threads = threads});
      };
      const auto seconds = bench::race({[&] { fit(1); }, [&] { fit(2); }});
      const support::AllocationCounter counter;
      fit(2);
      std::printf("%7td x %4td  one thread %7.1f ms  two %7.1f ms  speed-up %.2f  %.1f MB\n", rows,
                  n, 1e3 * seconds[0], 1e3 * seconds[1], seconds[0] / seconds[1],
                  1e-6 * static_cast<double>(counter.peak_bytes()));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto wanted = [&](const std::string& part) {
    return argc == 1 || std::find(argv + 1, argv + argc, part) != argv + argc;
  };
  std::printf("Plumbline on %s with %d threads\n", to_string(pl::detail::default_isa()),
              pl::detail::worker_count(0));
  const std::vector<Blas> libraries = bench::load_blas();
  if (!libraries.empty()) real(libraries, wanted, argc > 1 && wanted("generated"));
  if (wanted("shapes") && !libraries.empty()) shapes(libraries);
  if (wanted("hard") && !libraries.empty()) hard(libraries);
  if (wanted("gram")) gram();
  if (wanted("outputs") && !libraries.empty()) outputs(libraries);
  if (wanted("small")) fixed_size();
  if (wanted("small")) small();
  if (wanted("eigen")) eigen();
  if (wanted("scaling")) scaling();
}
