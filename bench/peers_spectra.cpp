// The ridge path against scikit-learn's RidgeCV, and `diagnose` against X'X and LAPACK.
//
// Arguments name the parts to run: riboflavin, wide and diagnose. Each ratio is the peer's time
// over ours. Two more run only if named, and stay out of the mean: `correlated` columns, and
// `collinear` ones, on which `diagnose` makes a second pass over the rows to keep digits that X'X
// loses.
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "blas.hpp"
#include "plumbline/diagnostics.hpp"
#include "python_peer.hpp"
#include "race.hpp"
#include "support/random.hpp"
#include "support/real_data.hpp"

namespace peers_spectra {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// So many common factors plus noise, in centred columns of the given length.
MatrixXd generate(Index rows, Index cols, Index factors, double noise, double length) {
  support::Random random(1);
  MatrixXd X = noise * random.matrix(rows, cols);
  if (factors > 0) X += random.matrix(rows, factors) * random.matrix(factors, cols);
  for (auto column : X.colwise()) {
    column.array() -= column.mean();
    column *= length / column.norm();
  }
  return X;
}

VectorXd respond(const MatrixXd& X) {
  support::Random random(2);
  return X * random.vector(X.cols()) / std::sqrt(static_cast<double>(X.cols())) +
         random.vector(X.rows());
}

void race_ridge_path(const std::string& name, const MatrixXd& X, const VectorXd& y,
                     std::vector<double>& ratios) {
  const VectorXd ridges = Eigen::pow(10, Eigen::ArrayXd::LinSpaced(20, -2, 5));
  const pl::RidgePathOptions options{.ridges = {ridges.begin(), ridges.end()}};
  auto fit = pl::fit_ridge_path(X, y, options);
  const double ours = bench::race({[&] { fit = pl::fit_ridge_path(X, y, options); }}, 5)[0];
  std::printf("ridge path, %s: %.2f ms", name.c_str(), 1e3 * ours);

  bench::PythonPeer peer;
  const auto theirs = peer.give("X", X).give("y", y).give("ridges", ridges).run("sklearn_ridge.py");
  if (theirs.empty()) {
    std::printf("; scikit-learn is absent\n");
    return;
  }
  const VectorXd slopes = VectorXd::Map(theirs.at("slopes").data(), X.cols());
  ratios.push_back(theirs.at("seconds")[0] / ours);
  std::printf(
      "; RidgeCV %.2f ms, ratio %.2f; slopes differ by %.0e, errors by %.0e\n",
      1e3 * theirs.at("seconds")[0], ratios.back(),
      (slopes - fit.model.coefficients()).norm() / slopes.norm(),
      std::abs(theirs.at("loo_error")[0] / fit.report.steps[fit.report.best].loo_error - 1));
}

/// The singular values of X, from those of X'X by dgesdd, or from its eigenvalues by dsyevd.
VectorXd lapack_values(const bench::Blas& blas, const MatrixXd& X, bool as_symmetric) {
  const auto m = static_cast<int>(X.rows());
  const auto n = static_cast<int>(X.cols());
  const double one = 1;
  const double zero = 0;
  MatrixXd G(n, n);
  blas.call<double>("syrk", "L", "T", &n, &m, &one, X.data(), &m, &zero, G.data(), &n);
  if (!as_symmetric) G.triangularView<Eigen::StrictlyUpper>() = G.transpose();

  VectorXd values(n);
  VectorXd work(1);
  Eigen::VectorXi integers(8 * n);
  const auto count = static_cast<int>(integers.size());
  int info = 0;
  for (const bool asks_size : {true, false}) {
    if (!asks_size) work.resize(static_cast<Index>(work[0]));
    const int size = asks_size ? -1 : static_cast<int>(work.size());
    if (as_symmetric) {
      blas.call<double>("syevd", "N", "L", &n, G.data(), &n, values.data(), work.data(), &size,
                        integers.data(), &count, &info);
    } else {
      blas.call<double>("gesdd", "N", &n, &n, G.data(), &n, values.data(), G.data(), &n, G.data(),
                        &n, work.data(), &size, integers.data(), &info);
    }
  }
  if (as_symmetric) values.reverseInPlace();
  return values.cwiseSqrt();
}

/// The ratio is that of the faster library's dgesdd.
void race_diagnose(const std::string& name, const MatrixXd& X, std::vector<double>& ratios) {
  VectorXd values;
  const double ours = bench::race({[&] { values = pl::diagnose(X).singular_values; }}, 2)[0];
  std::printf("diagnose, %s: %.2f s\n", name.c_str(), ours);
  std::vector<double> against;
  for (const bench::Blas& blas : bench::load_blas()) {
    VectorXd theirs;
    const auto seconds = bench::race(
        {[&] { lapack_values(blas, X, true); }, [&] { theirs = lapack_values(blas, X, false); }},
        2);
    against.push_back(seconds[1] / ours);
    std::printf("  %s: dgesdd %.2f s, ratio %.2f (dsyevd %.2f s, %.2f); values differ by %.0e\n",
                blas.name().c_str(), seconds[1], against.back(), seconds[0], seconds[0] / ours,
                (theirs - values).cwiseAbs().maxCoeff() / values[0]);
  }
  if (!against.empty()) ratios.push_back(*std::min_element(against.begin(), against.end()));
}

}  // namespace peers_spectra

int main(int argc, char** argv) {
  using namespace peers_spectra;
  std::vector<std::string> parts(argv + 1, argv + argc);
  if (parts.empty()) parts = {"riboflavin", "wide", "diagnose"};
  std::vector<double> ratios;
  for (const std::string& part : parts) {
    if (part == "riboflavin") {
      const auto real = support::riboflavin();
      const MatrixXd X = real ? MatrixXd(real->X) : generate(71, 4088, 8, 2, std::sqrt(71));
      race_ridge_path(real ? part : "a stand-in for riboflavin", X, real ? real->y : respond(X),
                      ratios);
    } else if (part == "wide") {
      const MatrixXd X = generate(500, 5000, 0, 1, std::sqrt(500));
      race_ridge_path("500 x 5000", X, respond(X), ratios);
    } else if (part == "diagnose") {
      race_diagnose("10000 x 2000", generate(10000, 2000, 0, 1, 1), ratios);
    } else if (part == "correlated" || part == "collinear") {
      std::vector<double> apart;
      race_diagnose("10000 x 2000, " + part,
                    generate(10000, 2000, 10, part == "collinear" ? 1e-3 : 0.1, 1), apart);
    } else {
      std::printf("there is no part called %s\n", part.c_str());
      return 1;
    }
  }
  if (!ratios.empty()) std::printf("geometric mean %.2f\n", bench::geometric_mean(ratios));
  return 0;
}
