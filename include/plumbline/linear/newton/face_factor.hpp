#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "plumbline/data/order.hpp"
#include "plumbline/linalg/factor/cholesky_update.hpp"

namespace plumbline::detail::linear {

/// The Cholesky factor of a symmetric matrix on a face: those of its coordinates that are free to
/// move. It follows the face from one solve to the next, by updates while few change.
class FaceFactor {
 public:
  /// For when the matrix has changed.
  void clear() { members_.clear(); }

  /// For when `count` coordinates have been inserted before the one at `place`.
  void make_room(Index place, Index count) {
    for (Index& a : members_) a += a >= place ? count : 0;
  }

  /// False if H is not positive definite on the face. Rounding can lower no pivot below `damping`
  /// times its diagonal entry.
  bool follow(const Executor& executor, const DenseMatrix& H, double damping, const Indices& face) {
    enum Place : char { outside, entering, staying };
    List<Place> places(H.rows());
    for (const Index a : face) places[a] = entering;
    Index stay = 0;
    for (const Index a : members_) {
      if (places[a] == outside) continue;
      places[a] = staying;
      ++stay;
    }
    const Index changes = face.size() + members_.size() - 2 * stay;
    if (stay == 0 || face.size() > capacity_ || changes > 4 + face.size() / 16) {
      return factor(executor, H, face);
    }
    for (Index k = members_.size() - 1; k >= 0; --k) {
      if (places[members_[k]] == staying) continue;
      L_.remove(executor.isa, k);
      members_.erase(members_.begin() + k);
    }
    for (const Index a : face) {
      if (places[a] == staying) continue;
      Eigen::VectorXd row = tabulate(members_.size(), [&](Index k) { return H(members_[k], a); });
      L_.append(executor.isa, row.data(), H(a, a), damping * H(a, a));
      members_.push_back(a);
    }
    return true;
  }

  /// Replaces the entries of x on the face by the solution there.
  void solve(Isa isa, Eigen::VectorXd& x) const {
    Eigen::VectorXd own = picked(x, members_);
    L_.solve(isa, own.data());
    for (Index k = 0; k < own.size(); ++k) x[members_[k]] = own[k];
  }

  /// After a fresh factoring: the coordinates that keep less than this `part` of their diagonal
  /// entry, beside those before them in the face.
  Indices weak_members(const DenseMatrix& H, double part) const {
    Indices weak;
    for (Index k = 0; k < members_.size(); ++k) {
      if (fresh_(k, k) * fresh_(k, k) < part * H(members_[k], members_[k]))
        weak.push_back(members_[k]);
    }
    return weak;
  }

 private:
  bool factor(const Executor& executor, const DenseMatrix& H, const Indices& face) {
    members_ = face;
    capacity_ = std::max(capacity_, face.size() + face.size() / 2 + 16);
    fresh_ = L_.reset(face.size(), capacity_);
    for (Index c = 0; c < face.size(); ++c) {
      for (Index r = std::max<Index>(0, c - panel_depth); r < face.size(); ++r) {
        fresh_(r, c) = H(face[r], face[c]);
      }
    }
    if (L_.factor(executor)) return true;
    clear();
    return false;
  }

  Indices members_;
  Index capacity_ = 0;
  ChangingCholesky L_;
  Strided<double> fresh_;
};

}  // namespace plumbline::detail::linear
