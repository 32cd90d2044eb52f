#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "plumbline/core/checks.hpp"
#include "plumbline/data/scaling.hpp"
#include "plumbline/linalg/factor/cholesky.hpp"
#include "plumbline/svm/dual/problem.hpp"
#include "plumbline/svm/kernel/kernel_sums.hpp"
#include "plumbline/svm/train/request.hpp"

namespace plumbline::detail::svm {

/// One over the total variance of the features, so that the mean of gamma |u - v|^2 is 2.
inline double gamma_of(const Eigen::VectorXd& deviations) {
  if (largest_magnitude(deviations) == 0) return 1;
  double variance = 0;
  for (const double deviation : deviations) variance += deviation * deviation;
  if (!is_finite(variance) || variance < 1e-307) {
    reject("the total variance of X is ", variance, ", which gives no gamma; set standardize");
  }
  return 1 / variance;
}

/// The rows of positive weight, checked and scaled, with the kernel that they are compared by.
/// The memory behind X must outlive it.
class TrainingSet {
 public:
  /// `weights` has an entry for each row of X. The kernel and scaling of a `model`, unless that is
  /// null, stand in for the request's.
  TrainingSet(const Request& request, const Eigen::VectorXd& weights, const SvmParts* model)
      : X_(request.X),
        kernel_(model != nullptr ? model->kernel : request.kernel),
        solver_kernel_(kernel_) {
    const bool standardize = request.standardize && model == nullptr;
    if (model != nullptr) scaling_ = model->scaling;
    for (Index i = 0; i < X_.rows(); ++i) {
      if (weights[i] > 0) rows_.push_back(i);
    }
    weights_ = picked(weights, rows_);
    if (is_precomputed(kernel_)) {
      index_the_table(standardize);
      X_.for_each_entry([&](Index i, Index j, double x) {
        if (is_finite(x) || weights[i] == 0 || weights[j] == 0) return;
        reject("X is ", x, " at row ", i, ", column ", j,
               " (counting from 0); every value must be finite");
      });
    } else {
      read_points(request, weights, standardize);
    }
    diagonal_.resize(rows_.size());
    for (Index k = 0; k < rows_.size(); ++k) {
      diagonal_[k] = self_kernel(solver_kernel_, points_.all()[k]);
      if (is_finite(diagonal_[k])) continue;
      reject("the ", to_string(kernel_.type()), " kernel is ", diagonal_[k], " at row ", rows_[k],
             " (counting from 0); it must be finite: scale X down");
    }
    is_convex_ = solver_kernel_.type() == KernelType::custom
                     ? is_sample_convex()
                     : kernel_.type() != KernelType::sigmoid &&
                           (kernel_.coef0() >= 0 || kernel_.degree() == 0);
  }

  const MatrixView& X() const { return X_; }
  const Indices& rows() const { return rows_; }                ///< The caller's row of each point.
  const Eigen::VectorXd& weights() const { return weights_; }  ///< Of each point.
  const Kernel& kernel() const { return kernel_; }             ///< The model's, with its gamma.
  const FeatureScaling& scaling() const { return scaling_; }

  /// The table that its problems share, or null. It gets none where one would not serve.
  const std::shared_ptr<ProductTable>& table() const { return table_; }
  void use_table(const std::shared_ptr<ProductTable>& table) {
    table_ = ProductTable::serves(kernel_, points_.all()) ? table : nullptr;
  }
  PLUMBLINE_COLD void make_table(const List<Indices>& classes, ProductTable::Reuse reuse,
                                 double most_bytes) {
    if (!ProductTable::serves(kernel_, points_.all())) return;
    table_ = std::make_shared<ProductTable>(kernel_, points_, classes, reuse, most_bytes);
  }

  /// The points of these rows of X, or none if one of them is not among `rows`.
  List<Point> points_of(const std::vector<Index>& rows) const {
    List<Point> points;
    for (const Index row : rows) {
      const auto found = std::lower_bound(rows_.begin(), rows_.end(), row);
      if (found == rows_.end() || *found != row) return {};
      points.push_back(points_.all()[found - rows_.begin()]);
    }
    return points;
  }

  /// The problem on these points, ascending, with targets and bounds that are still 0.
  DualProblem problem_on(const Indices& members, Index variables) const {
    DualProblem problem;
    problem.kernel = solver_kernel_;
    problem.is_convex = is_convex_;
    problem.features = points_.features();
    problem.points = pick(points_.all(), members);
    problem.rows = pick(rows_, members);
    problem.diagonal = picked(diagonal_, members);
    problem.centre = centre_;
    problem.table = table_.get();
    problem.target = problem.lower = problem.upper = Eigen::VectorXd::Zero(variables);
    return problem;
  }

 private:
  void read_points(const Request& request, const Eigen::VectorXd& weights, bool standardize) {
    const std::size_t memory_limit = request.control.memory_limit;
    // With sum(beta) = 0, the bias absorbs a shift of the data under the linear kernel.
    const bool centres = is_linear(kernel_) && request.kind != SvmKind::one_class;
    if (is_linear(kernel_) || standardize || lacks_gamma(kernel_)) {
      check_memory(48 * to_double(X_.cols()), memory_limit, "the statistics of each feature",
                   "raise it, or number the features without gaps");
      const ColumnMoments moments = column_moments(X_, rows_, weights_);
      if (!all_finite(moments.mean)) check_finite(X_, "X", weights.data());
      if (standardize) {
        scaling_ = standardization(moments, centres || kernel_.type() == KernelType::rbf);
      }
      if (centres && scaling_.scale.size() == 0) centre_ = large_means(moments);
      if (lacks_gamma(kernel_)) solver_kernel_ = kernel_ = kernel_.with_gamma(gamma_for(moments));
    }
    const FeatureScaling centring{centre_,
                                  tabulate(centre_.size(), [](Index /*j*/) { return 1.0; })};
    points_ = Points(X_, rows_, PointReader(X_.cols(), centre_.size() > 0 ? centring : scaling_),
                     storage_for(kernel_), memory_limit, request.control.threads);
    bool are_finite = true;
    for (const Point& point : points_.all()) are_finite = are_finite && is_finite(point.norm);
    if (!are_finite) check_finite(X_, "X", weights.data());
  }

  double gamma_for(const ColumnMoments& moments) const {
    return gamma_of(tabulate(X_.cols(), [&](Index j) {
      return moments.deviation[j] / (scaling_.scale.size() > 0 ? scaling_.scale[j] : 1);
    }));
  }

  /// A point is its own row number, and the kernel looks the two up in X, in place.
  PLUMBLINE_COLD void index_the_table(bool standardize) {
    if (X_.rows() != X_.cols()) {
      reject("X is ", X_.rows(), " x ", X_.cols(), "; a precomputed kernel must be square");
    }
    if (standardize) reject("standardize is set; a precomputed kernel has no features");
    const Eigen::VectorXd numbers = tabulate(X_.rows(), [](Index i) { return to_double(i); });
    points_ = Points(DenseView(strided(numbers)), rows_, PointReader(1, {}), Storage::dense);
    solver_kernel_ = Kernel::custom([X = X_](const Kernel::Vector& u, const Kernel::Vector& v) {
      return X(std::lround(u[0]), std::lround(v[0]));
    });
  }

  /// A kernel that the caller supplies is tried on up to 512 evenly spaced rows, with room for
  /// values that were rounded to `float`.
  PLUMBLINE_COLD bool is_sample_convex() const {
    Indices sample = all_indices(std::min<Index>(rows_.size(), 512));
    for (Index& k : sample) k = k * rows_.size() / sample.size();
    const List<Point> points = pick(points_.all(), sample);
    DenseMatrix K(sample.size(), sample.size());
    KernelPass{solver_kernel_, points_.features()}.for_each_tile(
        points, points, [&](Index i, Index j, const Strided<double>& tile) {
          for (Index k = 0; k < tile.rows; ++k) std::copy_n(&tile(k, 0), tile.cols, &K(j, i + k));
        });
    double slack = 0;
    for (Index k = 0; k < K.size(); ++k) slack = std::max(slack, 1e-5 * std::abs(K.data()[k]));
    for (Index i = 0; i < K.rows(); ++i) {
      for (Index j = 0; j < i; ++j) {
        if (std::abs(K(i, j) - K(j, i)) <= slack) continue;
        reject("the kernel is ", K(j, i), " for rows ", rows_[sample[i]], " and ", rows_[sample[j]],
               " (counting from 0), and ", K(i, j), " the other way round; it must be symmetric");
      }
      K(i, i) += slack;
    }
    return slack == 0 || cholesky({default_isa(), 1}, strided(K));
  }

  MatrixView X_;
  Kernel kernel_;
  Kernel solver_kernel_;
  bool is_convex_ = true;
  Indices rows_;
  Eigen::VectorXd weights_;
  FeatureScaling scaling_;
  Eigen::VectorXd centre_;
  Points points_;
  Eigen::VectorXd diagonal_;
  std::shared_ptr<ProductTable> table_;
};

}  // namespace plumbline::detail::svm
