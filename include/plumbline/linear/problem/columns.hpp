#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "plumbline/linear/problem/problem.hpp"

namespace plumbline::detail::linear {

/// Some columns of X and then the ones, with the products of that matrix Z. Its own coefficients
/// are laid out as the problem's are: that of its column p and output k is at p * outputs + k.
class Columns {
 public:
  /// All of them.
  explicit Columns(const Problem& problem)
      : problem_(&problem),
        numbers_(all_indices(problem.features())),
        subset_(problem.rows()),
        is_whole_(true) {
    if (!problem.X().is_sparse() && problem.has_columns()) subset_.add(problem.X(), numbers_);
  }

  /// At least those `wanted`: if X is stored by rows, it is all or none.
  Columns(const Problem& problem, const Indices& wanted)
      : problem_(&problem), subset_(problem.rows()) {
    if (wanted.empty() || problem.has_columns()) {
      add(wanted);
    } else {
      *this = Columns(problem);
    }
  }

  /// Appends columns that it lacks.
  void add(const Indices& more) {
    numbers_.insert(numbers_.end(), more.begin(), more.end());
    subset_.add(problem_->X(), more);
  }

  const Problem& problem() const { return *problem_; }
  bool is_whole() const { return is_whole_; }

  /// Without the ones.
  Index size() const { return numbers_.size(); }
  Index coefficients() const { return (size() + 1) * problem_->outputs(); }
  MatrixView view() const { return is_whole_ ? problem_->X() : subset_.view(); }

  /// The problem's number for column p.
  Index operator[](Index p) const { return p < size() ? numbers_[p] : problem_->features(); }

  /// The same on every rank.
  Shape shape() const {
    Shape shape = problem_->shape();
    if (is_whole_) return shape;
    double entries = to_double(view().entries());
    problem_->reduction().sum(&entries, 1);
    shape.cols = size();
    shape.entries = static_cast<Index>(entries);
    return shape;
  }

  /// f(own, whole, j): the places of each coefficient here and in the problem, and its column.
  template <class F>
  void for_each(const F& f) const {
    const Index K = problem_->outputs();
    for (Index p = 0; p <= size(); ++p) {
      const Index j = (*this)[p];
      for (Index k = 0; k < K; ++k) f(p * K + k, j * K + k, j);
    }
  }

  Eigen::VectorXd gather(const Eigen::VectorXd& whole) const {
    Eigen::VectorXd own(coefficients());
    for_each([&](Index a, Index from, Index /*j*/) { own[a] = whole[from]; });
    return own;
  }

  void scatter(const Eigen::VectorXd& own, Eigen::VectorXd& whole) const {
    for_each([&](Index a, Index to, Index /*j*/) { whole[to] = own[a]; });
  }

  /// X B, without the intercepts.
  Eigen::VectorXd slopes_times(const Eigen::VectorXd& b) const {
    const Index m = problem_->rows();
    const Index K = problem_->outputs();
    if (K == 1) return detail::times(problem_->executor, lines(), b.data());
    Eigen::VectorXd eta = Eigen::VectorXd::Zero(m * K);
    if (is_on_tiles()) {
      add_product(problem_->executor, view().dense(),
                  Strided<const double>{b.data(), K, size(), 1, K}, 1, {eta.data(), m, K, 1, m});
      return eta;
    }
    for_each_output([&](Index k, const Executor& executor) {
      const Eigen::VectorXd own = tabulate(size(), [&](Index p) { return b[p * K + k]; });
      std::copy_n(detail::times(executor, lines(), own.data()).data(), m, eta.data() + k * m);
    });
    return eta;
  }

  /// Z B
  Eigen::VectorXd times(const Eigen::VectorXd& b) const {
    const Index m = problem_->rows();
    Eigen::VectorXd eta = slopes_times(b);
    for (Index k = 0; k < problem_->outputs(); ++k) {
      eta.segment(k * m, m).array() += b[size() * problem_->outputs() + k];
    }
    return eta;
  }

  /// Z'U, over all ranks.
  Eigen::VectorXd transposed_times(const Eigen::VectorXd& u) const {
    const Index m = problem_->rows();
    const Index K = problem_->outputs();
    Eigen::VectorXd g = Eigen::VectorXd::Zero(coefficients());
    const bool is_tiled = is_on_tiles() && size() >= 2 * block_items;
    if (is_tiled) {
      DenseMatrix G = DenseMatrix::Zero(size(), K);
      add_product(problem_->executor, view().dense().transposed(),
                  Strided<const double>{u.data(), K, m, m, 1}, 1, strided(G));
      for (Index a = 0; a < size() * K; ++a) g[a] = G(a / K, a % K);
    }
    for_each_output([&](Index k, const Executor& executor) {
      const double* const own = u.data() + k * m;
      for (Index i = 0; i < m; i += 4096) {
        g[size() * K + k] += Eigen::VectorXd::Map(own + i, std::min<Index>(4096, m - i)).sum();
      }
      if (is_tiled) return;
      const Eigen::VectorXd sums = detail::transposed_times(executor, lines(), own);
      for (Index p = 0; p < size(); ++p) g[p * K + k] = sums[p];
    });
    problem_->reduction().sum(g.data(), g.size());
    return g;
  }

 private:
  bool is_on_tiles() const { return problem_->outputs() > 1 && !view().is_sparse(); }
  MatrixView lines() const {
    if (view().is_sparse()) return view();
    return is_whole_ && !problem_->has_columns() ? problem_->predictors().listed_rows()
                                                 : subset_.view();
  }

  /// Several outputs run side by side, and a single one gets all the threads.
  template <class F>
  void for_each_output(const F& f) const {
    const Executor& all = problem_->executor;
    const Index K = problem_->outputs();
    parallel_for(K, threads_for(to_double(K * (view().entries() + problem_->rows())), all.threads),
                 [&](Index k, int /*worker*/) { f(k, K == 1 ? all : all.serial()); });
  }

  const Problem* problem_;
  Indices numbers_;
  ColumnSubset subset_;  ///< Not used for the whole of an X that is sparse or by rows.
  bool is_whole_ = false;
};

/// The columns j of X for which is_wanted(j) holds.
template <class F>
Columns columns_where(const Problem& problem, const F& is_wanted) {
  Indices wanted(problem.features());
  Index count = 0;
  for (Index j = 0; j < wanted.size(); ++j) {  // Without a branch, which would be mispredicted.
    wanted[count] = j;
    count += is_wanted(j) ? 1 : 0;
  }
  wanted.resize(count);
  return wanted.size() == problem.features() ? Columns(problem) : Columns(problem, wanted);
}

/// Whether column j has a coefficient other than 0.
inline bool is_used(const Eigen::VectorXd& b, Index j, Index outputs) {
  return outputs == 1 ? b[j] != 0 : largest_magnitude(&b[j * outputs], outputs) > 0;
}

/// Whether every coefficient of column j is at a kink, where it may well stay.
inline bool is_at_kinks(const Problem& problem, const Strength& strength, const Eigen::VectorXd& b,
                        Index j) {
  const ColumnPenalty penalty = problem.penalty(j, strength);
  const double* const own = &b[j * problem.outputs()];
  return std::all_of(own, own + problem.outputs(), [&](double x) { return penalty.is_kink(x); });
}

}  // namespace plumbline::detail::linear
