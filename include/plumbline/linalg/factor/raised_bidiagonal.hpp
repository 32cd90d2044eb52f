#pragma once

#include <Eigen/Core>
#include <cmath>

#include "plumbline/core/numbers.hpp"
#include "plumbline/linalg/vector.hpp"

namespace plumbline::detail {

/// B B' + level I for the chain of an upper bidiagonal B, as C C' for another. No step to C
/// subtracts.
class RaisedBidiagonal {
 public:
  RaisedBidiagonal(const Eigen::VectorXd& chain, double level)
      : inverses_((chain.size() + 1) / 2), beside_(Eigen::VectorXd::Zero(inverses_.size())) {
    double raise = level;  // C_kk^2 - B_kk^2.
    double growth = 0;     // Its derivative by t at 1, for t B B'.
    for (Index k = inverses_.size() - 1; k >= 0; --k) {
      const double square = chain[2 * k] * chain[2 * k];
      const double pivot = square + raise;
      inverses_[k] = 1 / std::sqrt(pivot);
      trace_ += (square + growth) / pivot;
      if (k == 0) break;
      const double ratio = chain[2 * k - 1] * inverses_[k];
      beside_[k - 1] = ratio * chain[2 * k];
      growth = ratio * ratio * (raise * raise + growth * square) / pivot;
      raise = level + ratio * ratio * raise;
    }
  }

  /// That of B B' (B B' + level I)^-1: the derivative of log det(t B B' + level I) at 1.
  double trace() const { return trace_; }

  Eigen::VectorXd solve(Eigen::VectorXd x) const {
    double last = 0;
    for (Index k = x.size() - 1; k >= 0; --k)
      last = x[k] = (x[k] - beside_[k] * last) * inverses_[k];
    for (Index k = 0; k < x.size(); ++k)
      x[k] = (x[k] - (k > 0 ? beside_[k - 1] * x[k - 1] : 0)) * inverses_[k];
    return x;
  }

  /// The diagonal of U (B B' + level I)^-1 U': the squares of the rows of U C'^-1.
  Eigen::VectorXd inverse_diagonal(Isa isa, const DenseMatrix& U) const {
    const Index m = U.rows();
    Eigen::VectorXd column = Eigen::VectorXd::Zero(round_up(m, Widest::lanes<double>));
    Eigen::VectorXd sums = column;
    for (Index k = U.cols() - 1; k >= 0; --k) {
      dispatch(isa, [m, u = U.col(k).data(), x = column.data(), to = sums.data(),
                     minus = -beside_[k], inverse = inverses_[k]](auto set) PLUMBLINE_INLINED {
        using V = Vec<double, decltype(set)>;
        for (Index i = 0; i < m; i += V::lanes) {
          const V part = i + V::lanes <= m ? V::load(u + i) : V::load_first(u + i, m - i);
          const V next = inverse * multiply_add(V::all(minus), V::load(x + i), part);
          next.store(x + i);
          multiply_add(next, next, V::load(to + i)).store(to + i);
        }
      });
    }
    return sums.head(m);
  }

 private:
  Eigen::VectorXd inverses_;  ///< Of C's diagonal.
  Eigen::VectorXd beside_;
  double trace_ = 0;
};

}  // namespace plumbline::detail
