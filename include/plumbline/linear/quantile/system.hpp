#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "plumbline/linalg/factor/cholesky.hpp"
#include "plumbline/linear/quantile/program.hpp"

namespace plumbline::detail::linear::quantile {

/// Newton's equations for a `Program`. Each slope answers a step by du = D (aim + dz), with dz =
/// A db and curvatures D, and the step must cancel a gradient:
///
///     A'du + ridge db = -gradient.
///
/// With E for the ridge and the curvatures of the kinks, the matrix is Z'DZ + E in the columns, and
/// 1 / D + Z E^-1 Z' in the rows.
class HingeSystem {
 public:
  HingeSystem(const Program& program, bool in_rows, const Control& control)
      : program_(program), executor_(program.executor()), is_in_rows_(in_rows) {
    executor_.control = &control;
    gram_ = lower_zeros(executor_, in_rows ? program.rows : program.cols());
    L_ = lower_zeros(executor_, gram_.rows());
  }

  bool is_in_rows() const { return is_in_rows_; }

  /// D must stay as it is while there are solves to come. An unknown that keeps less than `weak` of
  /// its diagonal entry, beside those before it, gets no step. False if the run is interrupted, or
  /// the numbers have overflowed.
  bool factor(const Values& D, const Eigen::VectorXd& ridge, double weak = 1e-300) {
    D_ = &D;
    E_ = ridge;
    program_.for_each_kink([&](Index k, const Program::Kink& kink) {
      E_[kink.coefficient] += D[k] * kink.unit * kink.unit;
    });
    if (is_in_rows_) stiffen_free_columns();
    Eigen::VectorXd roots = Eigen::VectorXd::Map(D.data(), program_.rows);
    if (is_in_rows_) roots = tabulate(E_.size(), [&](Index a) { return 1 / E_[a]; });
    roots = roots.cwiseSqrt();
    Augmented Z{is_in_rows_ ? program_.Z().transposed() : program_.Z()};
    Z.has_ones = false;
    Z.roots = roots.data();
    clear_lower(executor_.threads, strided(gram_));
    (favours_entries(Z.X) ? add_gram_by_entries : add_gram_by_tiles<double>)(executor_, Z,
                                                                             strided(gram_));
    const Index n = gram_.rows();
    scales_ = tabulate(n, [&](Index a) {
      const double diagonal = gram_(a, a) += is_in_rows_ ? 1 / D[a] : E_[a];
      return diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
    });
    for (Index a = 0; a < n; ++a) {
      for (Index c = a; c < n; ++c) L_(c, a) = gram_(c, a) * scales_[c] * scales_[a];
      L_(a, a) *= 1 + 1e-15;  // Shortens the step where rounding has swamped the curvature.
    }
    return !executor_.is_interrupted() && cholesky(executor_, strided(L_), weak);
  }

  /// Returns db, and writes dz.
  Eigen::VectorXd solve(Eigen::VectorXd gradient, const Values& aim, Values& dz) const {
    const Values& D = *D_;
    dz.resize(program_.size());
    if (!is_in_rows_) {
      Eigen::ArrayXd::Map(dz.data(), dz.size()) =
          Eigen::ArrayXd::Map(D.data(), D.size()) * Eigen::ArrayXd::Map(aim.data(), aim.size());
      gradient += program_.transposed_times(dz);
      Eigen::VectorXd db = solved(-gradient);
      program_.times(db, dz);
      return db;
    }
    program_.for_each_kink([&](Index k, const Program::Kink& kink) {
      gradient[kink.coefficient] += kink.unit * D[k] * aim[k];
    });
    Eigen::VectorXd db = tabulate(E_.size(), [&](Index a) { return -gradient[a] / E_[a]; });
    Eigen::VectorXd du = program_.rows_times(db);
    for (Index i = 0; i < du.size(); ++i) du[i] += aim[i];
    du = solved(du);
    const Eigen::VectorXd pulls = program_.rows_transposed_times(du.data());
    for (Index a = 0; a < db.size(); ++a) db[a] -= pulls[a] / E_[a];
    for (Index i = 0; i < du.size(); ++i) dz[i] = du[i] / D[i] - aim[i];
    program_.for_each_kink(
        [&](Index k, const Program::Kink& kink) { dz[k] = kink.unit * db[kink.coefficient]; });
    return db;
  }

  /// In the columns: a basis of the steps that meet no curvature.
  List<Eigen::VectorXd> null_space() const {
    List<Eigen::VectorXd> basis;
    for (Index a = 0; a < L_.rows(); ++a) {
      if (L_(a, a) != huge_pivot) continue;
      basis.push_back(solved(
          tabulate(L_.rows(), [&](Index c) { return -gram_(std::max(a, c), std::min(a, c)); })));
      basis.back()[a] = 1;
    }
    return basis;
  }

 private:
  Eigen::VectorXd solved(Eigen::VectorXd x) const {
    for (Index a = 0; a < x.size(); ++a) x[a] *= scales_[a];
    cholesky_solve(executor_.isa, strided(L_), x.data());
    for (Index a = 0; a < x.size(); ++a) x[a] *= L_(a, a) == huge_pivot ? 0 : scales_[a];
    return x;
  }

  /// In the rows, the matrix has a term of the size |z|^2 / E for each column, and 1 / D for each
  /// row. A column with little or no penalty would swamp the rest. So none may be far larger than
  /// the term that completes the rank. That slows its step a little, and moves no solution.
  void stiffen_free_columns() {
    const auto squares = [&](Index a) {
      return to_double(program_.rows) * std::pow(program_.restriction.unit(a), 2);
    };
    List<double> inverses;
    for (Index i = 0; i < program_.rows; ++i) inverses.push_back((*D_)[i]);
    for (Index a = 0; a < E_.size(); ++a) {
      if (E_[a] > 0) inverses.push_back(E_[a] / squares(a));
    }
    const auto last = inverses.begin() + std::max<Index>(inverses.size() - E_.size() - 1, 0);
    std::nth_element(inverses.begin(), last, inverses.end());
    for (Index a = 0; a < E_.size(); ++a) {
      E_[a] = std::max(E_[a], 1e-8 * *last * squares(a));
    }
  }

  const Program& program_;
  Executor executor_;
  bool is_in_rows_;
  const Values* D_ = nullptr;
  Eigen::VectorXd E_;
  DenseMatrix gram_;
  Eigen::VectorXd scales_;  ///< They give the matrix a unit diagonal, as L has it.
  DenseMatrix L_;
};

}  // namespace plumbline::detail::linear::quantile
