#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <utility>

#include "plumbline/normal/system.hpp"
#include "plumbline/svm/dual/interface.hpp"

namespace plumbline::detail::svm {

/// A change of the model f(x) = w . x + bias.
struct ModelStep {
  Eigen::VectorXd w;
  double bias = 0;
  Eigen::VectorXd f;  ///< At each point.
  double split = 0;   ///< What the bias of a second group changes by, beyond that.

  /// The change of f at a point, as a variable of this group sees it.
  double at(Index point, Index group) const { return group == 0 ? f[point] : f[point] + split; }

  void apply(double length, Eigen::VectorXd& model_w, PerGroup& biases) const {
    for (Index j = 0; j < w.size(); ++j) model_w[j] += length * w[j];
    biases = {biases[0] + length * bias, biases[1] + length * (bias + split)};
  }
};

/// Newton's equations for a linear SVM. The coefficient of each point answers a change df of the
/// model by dbeta = pull - D df, with curvatures D > 0, and the step must end with
///
///     w + dw = X'(beta + dbeta),   sum(beta + dbeta) = total.
///
/// The engine solves them in whichever is fewer: the features, or the points. A second group adds
/// one unknown and one equation, which border that system.
class NewtonSystem {
 public:
  NewtonSystem(const List<Point>& points, Index features, const SolverControl& control)
      : executor_{default_isa(), control.threads, &control.run},
        memory_limit_(control.memory_limit),
        rows_(points.size()) {
    SparseView lines{points.size(), features};
    for (Index i = 0; i < points.size(); ++i) {
      rows_[i] = points[i];  // NOLINT(cppcoreguidelines-slicing)
      lines.entries += points[i].size;
    }
    lines.listed = rows_.data();
    X_ = lines;
  }

  NewtonSystem(const NewtonSystem&) = delete;
  NewtonSystem& operator=(const NewtonSystem&) = delete;
  ~NewtonSystem() = default;

  /// X w
  Eigen::VectorXd times(const Eigen::VectorXd& w) const {
    return detail::times(executor_, X_, w.data());
  }

  Index order() const { return is_wide() ? X_.rows() : X_.cols() + 1; }

  /// The matrix and its factor, and as much again for a face.
  double bytes() const { return 32 * to_double(order()) * to_double(order()); }

  /// Whether a solver may choose these equations unasked.
  bool has_room() const { return order() <= 8192 && bytes() <= static_cast<double>(memory_limit_); }

  /// What `times` and `factor` cost, in multiply-adds of a scalar loop.
  double pass_cost() const { return detail::pass_cost(X_.sparse()); }
  double factor_cost() const {
    const double n = to_double(order());
    const GramCost gram(X_.rows(), X_.cols(), X_.entries());
    return (is_wide() ? 0 : std::min(gram.by_tiles, gram.by_entries)) +
           n * n * (n / 6 / GramCost::tile_speed + 4);
  }

  /// `second` is the part of each D that is due to a second group, or empty. False if the run is
  /// interrupted, or the numbers have overflowed.
  bool factor(const Eigen::VectorXd& D, const Eigen::VectorXd& second = {}) {
    if (!factor_first(D)) return false;
    second_ = second;
    if (second.size() == 0) return true;
    response_ =
        solve_first(Eigen::VectorXd::Zero(D.size()), second, Eigen::VectorXd::Zero(X_.cols()), 0);
    // The Schur complement, as the sum of squares that the response minimises: it cannot cancel.
    stiffness_ = response_.w.dot(response_.w);
    for (Index k = 0; k < D.size(); ++k) {
      const double f = response_.f[k];
      stiffness_ += (D[k] - second[k]) * f * f + second[k] * (1 - f) * (1 - f);
    }
    return stiffness_ > 0;
  }

  /// `second_excess` is what beta + pull has in a second group beyond that group's total.
  ModelStep solve(const Eigen::VectorXd& beta, const Eigen::VectorXd& pull,
                  const Eigen::VectorXd& w, double total, double second_excess = 0) const {
    ModelStep step = solve_first(beta, pull, w, total);
    if (second_.size() == 0) return step;
    step.split = (second_excess - second_.dot(step.f)) / stiffness_;
    add_multiple(executor_.isa, -step.split, response_.w.data(), step.w.data(), step.w.size());
    add_multiple(executor_.isa, -step.split, response_.f.data(), step.f.data(), step.f.size());
    step.bias -= step.split * response_.bias;
    return step;
  }

 private:
  bool is_wide() const { return X_.rows() < X_.cols(); }

  bool factor_first(const Eigen::VectorXd& D) {
    if (is_wide()) D_ = D;
    const Eigen::VectorXd scales = is_wide() ? tabulate(D.size(), [&](Index i) { return 1 / D[i]; })
                                             : Eigen::VectorXd(D.cwiseSqrt());
    if (!is_wide() || system_.sums.passes == 0) {
      Augmented Z{is_wide() ? X_.transposed() : X_};
      Z.roots = is_wide() ? nullptr : scales.data();
      system_.sums.frame = Frame::identity(Z.cols());
      system_.form(executor_, Z, favours_entries(Z.X));
    }
    // Late in a fit, rounding in the large curvatures can swamp the rest. Damping then shortens the
    // step in those directions alone.
    Penalty penalty = is_wide() ? Penalty{1, Intercept::none, scales.data()} : Penalty{1};
    for (penalty.damping = 4 * epsilon; penalty.damping < 1e-6; penalty.damping *= 64) {
      if (executor_.is_interrupted() || !system_.sums.has_finite_squares()) return false;
      if (system_.factorize(executor_, penalty)) return true;
    }
    return false;
  }

  ModelStep solve_first(const Eigen::VectorXd& beta, const Eigen::VectorXd& pull,
                        const Eigen::VectorXd& w, double total) const {
    return is_wide() ? solve_in_points(beta, pull, w, total)
                     : solve_in_features(beta, pull, w, total);
  }

  /// With Z = [X 1]:  (Z'DZ + diag(1, ..., 1, 0)) (dw, dbias) = Z'(beta + pull) - (w, total).
  ModelStep solve_in_features(const Eigen::VectorXd& beta, const Eigen::VectorXd& pull,
                              const Eigen::VectorXd& w, double total) const {
    const Index n = X_.cols();
    const Eigen::VectorXd pulled = beta + pull;
    const Eigen::VectorXd combined = transposed_times(executor_, X_, pulled.data());
    const Eigen::VectorXd x =
        system_.solve(executor_.isa, tabulate(n + 1, [&](Index j) {
                        return j < n ? combined[j] - w[j] : pulled.sum() - total;
                      }));
    ModelStep step{tabulate(n, [&](Index j) { return x[j]; }), x[n], times(x)};
    for (double& f : step.f) f += step.bias;
    return step;
  }

  /// With e = X'beta - w:  (XX' + 1 / D) dbeta + dbias = pull / D - X e,  and dw = e + X'dbeta.
  ModelStep solve_in_points(const Eigen::VectorXd& beta, const Eigen::VectorXd& pull,
                            const Eigen::VectorXd& w, double total) const {
    const Index m = X_.rows();
    Eigen::VectorXd e = transposed_times(executor_, X_, beta.data());
    add_multiple(executor_.isa, -1, w.data(), e.data(), e.size());
    Eigen::VectorXd change = times(e);
    for (Index k = 0; k < m; ++k) change[k] = pull[k] / D_[k] - change[k];
    change = system_.solve(executor_.isa, change);
    const Eigen::VectorXd of_bias = system_.solve(executor_.isa, Eigen::VectorXd::Ones(m));
    const double bias = (change.sum() + (beta.sum() - total)) / of_bias.sum();
    add_multiple(executor_.isa, -bias, of_bias.data(), change.data(), m);
    ModelStep step{transposed_times(executor_, X_, change.data()), bias,
                   tabulate(m, [&](Index k) { return (pull[k] - change[k]) / D_[k]; })};
    add_multiple(executor_.isa, 1, e.data(), step.w.data(), e.size());
    return step;
  }

  Executor executor_;
  std::size_t memory_limit_;
  List<Row> rows_;
  MatrixView X_;
  Eigen::VectorXd D_;  ///< Kept for the system of the points.
  NormalSystem system_;
  Eigen::VectorXd second_;
  ModelStep response_;  ///< To a fall of 1 in the second group's bias.
  double stiffness_ = 0;
};

}  // namespace plumbline::detail::svm
