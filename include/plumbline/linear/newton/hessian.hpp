#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "plumbline/linalg/conjugate_gradients.hpp"
#include "plumbline/linear/newton/face_factor.hpp"
#include "plumbline/linear/newton/multinomial.hpp"
#include "plumbline/linear/problem/point.hpp"
#include "plumbline/normal/system.hpp"

namespace plumbline::detail::linear {

/// Gradients are exact, so a Hessian need not be. `rough` has its products in float, and each level
/// is damped by a little more than its rounding.
enum class Precision { rough, fine, finest };

/// H = Z'CZ + the ridge, for some columns, with its diagonal raised so that it is positive
/// definite. It is a Gram matrix from the engine where that pays, and otherwise only its products.
class Hessian {
 public:
  /// `control` may be null. Once it is interrupted, every solve gives 0.
  Hessian(Columns columns, const Control* control)
      : executor_(columns.problem().executor), columns_(std::move(columns)) {
    executor_.control = control;
  }

  const Columns& columns() const { return columns_; }
  const Shape& shape() const { return shape_; }
  bool is_formed() const { return is_formed_; }
  bool is_stored() const { return is_stored_; }
  bool is_interrupted() const { return executor_.is_interrupted(); }
  Index cg_iterations() const { return cg_iterations_; }

  void replace_columns(Columns columns) {
    columns_ = std::move(columns);
    is_formed_ = false;
  }

  /// Keeps the curvatures that it was formed with, unless forming it again would cost less.
  void add_columns(const Indices& more) {
    const Index old = columns_.size();
    columns_.add(more);
    shape_ = columns_.shape();
    is_formed_ &= is_stored_ && !has_learnt_ && shape_.outputs == 1 &&
                  !problem().reduction().is_distributed() &&
                  favours_gram(shape_, problem().memory_limit) &&
                  to_double(more.size()) * shape_.pass_cost() < 3 * shape_.gram_cost();
    if (!is_formed_) return;
    Augmented Z{columns_.view()};
    Z.roots = curvatures_.data();
    system_.extend(executor_, Z);
    factor_.make_room(old, more.size());
    complete(old, columns_.size());
  }

  /// With `insist`, it is stored whenever memory allows.
  void form(const Eigen::VectorXd& curvatures, const Strength& strength, Precision precision,
            bool insist = false) {
    shape_ = columns_.shape();
    strength_ = strength;
    is_formed_ = true;
    has_learnt_ = false;
    is_stored_ = favours_gram(shape_, problem().memory_limit) ||
                 (insist && shape_.gram_bytes() <= static_cast<double>(problem().memory_limit));
    curvatures_ = curvatures;
    double largest = largest_magnitude(curvatures);
    problem().reduction().maximum(&largest, 1);
    const bool in_float = precision == Precision::rough && is_stored_ && largest > 1e-9 &&
                          largest < 1e9 && !shape_.favours_entries();
    damping_ = in_float ? 1e-6 : precision == Precision::finest ? 1e-14 : 1e-11;
    if (!is_stored_) return measure_diagonal();

    DenseMatrix& H = system_.sums.products;
    if (shape_.outputs > 1) {
      H = (in_float ? multinomial_hessian<float> : multinomial_hessian<double>)(executor_, columns_,
                                                                                curvatures);
    } else {
      form_gram(in_float, in_float ? 1e-18 * largest : 0);
    }
    problem().reduction().sum(H.data(), H.size());
    factor_.clear();
    complete(0, columns_.size() + 1);
  }

  double diagonal(Index a) const { return is_stored_ ? stored()(a, a) : diagonal_[a]; }

  /// The part of v'Hv that is only damping.
  double damping_along(const Eigen::VectorXd& v) const {
    double sum = 0;
    for (Index a = 0; a < v.size(); ++a) sum += diagonal(a) * v[a] * v[a];
    return damping_ * sum;
  }

  /// Of a stored one: to += factor * column a.
  void add_column(Index a, double factor, Eigen::VectorXd& to) const {
    add_multiple(executor_.isa, factor, &stored()(0, a), to.data(), to.size());
  }

  Eigen::VectorXd times(const Eigen::VectorXd& v) const {
    Eigen::VectorXd product = Eigen::VectorXd::Zero(v.size());
    if (is_stored_) {
      dispatch(executor_.isa, [x = v.data(), n = v.size(), H = stored().data(),
                               to = product.data()](auto set) PLUMBLINE_INLINED {
        for (Index a = 0; a < n; ++a) {
          if (x[a] != 0) add_multiple(set, x[a], H + a * n, to, n);
        }
      });
      return product;
    }
    Eigen::VectorXd moves = columns_.times(v);
    times_curvature(curvatures_, shape_.outputs, moves);
    product = columns_.transposed_times(moves);
    product.array() += added_.array() * v.array();
    return product;
  }

  /// Solves H d = pull on the `face`. Off it, both are 0. Conjugate gradients stop once they have
  /// shrunk the residual by `accuracy`.
  Eigen::VectorXd solve(const Indices& face, Eigen::VectorXd pull, double accuracy) {
    if (face.empty()) return pull;
    if (!is_stored_) return iterate(face, std::move(pull), accuracy);
    while (!factor_.follow(executor_, stored(), damping_, face)) {
      if (executor_.is_interrupted() || damping_ > 1) return Eigen::VectorXd::Zero(pull.size());
      system_.sums.products.diagonal() *= 1 + 15 * damping_;
      damping_ *= 16;
    }
    factor_.solve(executor_.isa, pull);
    return pull;
  }

  /// After the first solve of a stored one: the coordinates of its face that those before them
  /// reproduce, to about six digits.
  Indices dependent(const Indices& face) const {
    Indices weak = factor_.weak_members(stored(), 20 * damping_ * shape_.order());
    for (const Index a : face) {
      if (is_flat(a)) weak.push_back(a);
    }
    return weak;
  }

  /// Whether no row with any curvature has an entry in the coordinate's column.
  bool is_flat(Index a) const { return std::binary_search(flat_.begin(), flat_.end(), a); }

  /// Makes a stored one take the `step` to this `change` of the losses' gradient, as the true one
  /// did (Broyden, Fletcher, Goldfarb and Shanno). It must be formed again before it can gain
  /// columns.
  void learn(const Eigen::VectorXd& step, Eigen::VectorXd change) {
    for (Index a = 0; a < step.size(); ++a) change[a] += ridge(a) * step[a];
    const Eigen::VectorXd expected = times(step);
    const double found = step.dot(change);
    const double assumed = step.dot(expected);
    if (!(found > assumed / 16 && found < assumed * 16)) return;
    for (Index a = 0; a < step.size(); ++a) {
      double* const column = &system_.sums.products(0, a);
      add_multiple(executor_.isa, change[a] / found, change.data(), column, step.size());
      add_multiple(executor_.isa, -expected[a] / assumed, expected.data(), column, step.size());
    }
    factor_.clear();
    has_learnt_ = true;
  }

 private:
  const Problem& problem() const { return columns_.problem(); }
  const DenseMatrix& stored() const { return system_.sums.products; }

  /// Leaves the square roots of the curvatures in their place. Those below `negligible` would only
  /// give subnormal numbers.
  void form_gram(bool in_float, double negligible) {
    if (columns_.size() == 0) system_.sums.products.setConstant(1, 1, curvatures_.sum());
    system_.sums.features = columns_.size();
    for (double& c : curvatures_) c = c > negligible ? c : 0;
    curvatures_ = curvatures_.cwiseSqrt();
    if (columns_.size() == 0) return;
    Augmented Z{columns_.view()};
    Z.roots = curvatures_.data();
    system_.sums.rows = shape_.rows;
    if (in_float) return system_.form<float>(executor_, Z, false);
    system_.form(executor_, Z, shape_.favours_entries());
  }

  double ridge(Index a) const {
    return problem().penalty(columns_[a / shape_.outputs], strength_).ridge;
  }

  /// What a coordinate's diagonal entry gains. One with none to speak of has no gradient either,
  /// but a lasso may have far to pull it.
  double raise(Index a, double entry) {
    if (entry + ridge(a) > 0) return ridge(a) + damping_ * entry;
    flat_.push_back(a);
    const Index j = columns_[a / shape_.outputs];
    const double length = problem().predictors().norm[j];
    return problem().penalty(j, strength_).lasso > 0 && length > 0 ? 1e-12 * length * length : 1;
  }

  /// Fills the upper triangle, and finishes the diagonal of the columns from `first` to `end`.
  void complete(Index first, Index end) {
    DenseMatrix& H = system_.sums.products;
    const Index K = shape_.outputs;
    mirror_lower(executor_, H);
    flat_.clear();
    for (Index p = first; p < end; ++p) {
      for (Index a = p * K; a < p * K + K; ++a) H(a, a) += raise(a, H(a, a));
      if (K == 1 || problem().penalty(columns_[p], strength_).has_kinks()) continue;
      // Stiffens the direction that `centre_classes` removes, which no gradient has a part in.
      auto block = H.block(p * K, p * K, K, K);
      block.array() += block.trace() / to_double(K * K);
    }
  }

  void measure_diagonal() {
    const Index m = problem().rows();
    const Index K = shape_.outputs;
    diagonal_.setZero(columns_.coefficients());
    for (Index k = 0; k < K; ++k) {
      Eigen::VectorXd c = curvatures_.segment(k * m, m);
      for (Index i = 0; K > 1 && i < m; ++i) {
        c[i] *= std::max(1e-8, 1 - c[i] / problem().targets().weights[i]);
      }
      columns_.view().for_each_entry(
          [&](Index i, Index p, double x) { diagonal_[p * K + k] += c[i] * x * x; });
      diagonal_[columns_.size() * K + k] = c.sum();
    }
    problem().reduction().sum(diagonal_.data(), diagonal_.size());
    flat_.clear();
    added_ = tabulate(diagonal_.size(), [&](Index a) { return raise(a, diagonal_[a]); });
    diagonal_ += added_;
  }

  /// The diagonal, but for a face far wider than the rows. Most of the spectrum is then the ridge
  /// alone, which stays one eigenvalue only if it is the ridge that scales the coordinates.
  Eigen::VectorXd preconditioner(const Indices& face) const {
    double diagonals = 0;
    double ridges = 0;
    for (const Index a : face) {
      diagonals += ridge(a) > 0 ? diagonal_[a] : 0;
      ridges += ridge(a);
    }
    const bool is_wide = face.size() > 2 * shape_.rows * shape_.outputs;
    Eigen::VectorXd inverse = Eigen::VectorXd::Zero(diagonal_.size());
    for (const Index a : face) {
      const double part = is_wide && ridge(a) > 0 ? ridge(a) / ridges * diagonals : 0;
      inverse[a] = 1 / (part > 1e-20 * diagonal_[a] ? part : diagonal_[a]);
    }
    return inverse;
  }

  Eigen::VectorXd iterate(const Indices& face, Eigen::VectorXd pull, double accuracy) {
    ConjugateGradients cg(std::move(pull), preconditioner(face));
    const auto multiply = [&](const Eigen::VectorXd& v, Eigen::VectorXd& to) { to = times(v); };
    while (cg.steps() < 1000 && !cg.has_shrunk(accuracy) && !executor_.is_interrupted()) {
      if (!cg.step(multiply)) break;
    }
    cg_iterations_ += cg.steps();
    return cg.x();
  }

  Executor executor_;
  Columns columns_;
  Shape shape_;
  Strength strength_;
  bool is_formed_ = false;
  bool is_stored_ = false;
  bool has_learnt_ = false;
  double damping_ = 0;
  Eigen::VectorXd curvatures_;
  Indices flat_;

  NormalSystem system_;
  FaceFactor factor_;

  Eigen::VectorXd diagonal_;
  Eigen::VectorXd added_;  ///< The ridge and the damping.
  Index cg_iterations_ = 0;
};

}  // namespace plumbline::detail::linear
