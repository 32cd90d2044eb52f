#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "plumbline/linear/problem/columns.hpp"
#include "plumbline/linear/problem/losses.hpp"

namespace plumbline::detail::linear {

/// Sums over rows, each times its weight.
struct LossSums {
  double loss = 0;
  double squares = 0;  ///< Of the slopes.
  double curvature = 0;
};

/// The losses at some coefficients. It is found from them and the data alone, never by updating an
/// earlier one, so a certificate may rest on it.
struct Point : LossSums {
  Eigen::VectorXd b;
  /// For each row and output, times the row's weight. Of the multinomial loss, the curvatures are
  /// the probabilities; see `times_curvature`. Of the squared loss they are left empty.
  Eigen::VectorXd slopes;
  Eigen::VectorXd curvatures;
  /// The weighted length of the terms that make up eta: in these coordinates, and in the caller's.
  double size = 0;
  double raw_size = 0;
  Strength unit_penalties;  ///< Each at a strength of 1.
  double error = 0;         ///< Of the loss, beyond what a pass over the rows would have.

  double penalty(const Strength& strength) const {
    return strength.ridge * unit_penalties.ridge + strength.lasso * unit_penalties.lasso;
  }
  double objective(const Strength& strength) const { return loss + penalty(strength); }

  bool has_overflowed() const { return !is_finite(loss) || loss > 1e250; }
};

inline const Eigen::VectorXd& curvatures_at(const Problem& problem, const Point& point) {
  return point.curvatures.size() > 0 ? point.curvatures : problem.targets().weights;
}

/// The rows of one register. Lanes past the last row read as 0, so they have no weight.
template <class Set>
struct Lanes {
  using V = Doubles<Set>;

  PLUMBLINE_INLINE V load(const double* from) const {
    return count == V::lanes ? V::load(from + first) : V::load_first(from + first, count);
  }

  PLUMBLINE_INLINE void store(const V& values, double* to) const {
    if (count == V::lanes) return values.store(to + first);
    Array<double, V::lanes> all;
    values.store(all);
    for (Index lane = 0; lane < count; ++lane) to[first + lane] = all[lane];
  }

  Index first;
  Index count;
};

/// The arrays of a pass. `slopes` holds X B when it begins.
struct LossPass {
  Index rows;
  Index outputs;
  const double* intercepts;
  const double* weights;
  const double* origin;
  const double* level;
  double* slopes;
  double* curvatures;

  /// Returns the terms of `LossSums`.
  template <class Set, class RowLoss>
  PLUMBLINE_INLINE Derivatives<Set> apply(const Lanes<Set>& at, const RowLoss& loss) const {
    using V = Doubles<Set>;
    const V w = at.load(weights);
    const V eta = at.load(slopes) + V::all(*intercepts);
    const V z = where_less(V{}, w, eta - at.load(origin), V{});
    const Derivatives<Set> row = loss(z, level != nullptr ? at.load(level) : V{});
    at.store(w * row.slope, slopes);
    if (curvatures != nullptr) at.store(w * row.curvature, curvatures);
    return {w * row.value, w * row.slope * row.slope, w * row.curvature};
  }

  /// The same for the multinomial loss. The other classes are summed apart from a row's own, so
  /// that a sure prediction keeps its digits.
  template <class Set>
  PLUMBLINE_INLINE Derivatives<Set> softmax(const Lanes<Set>& at) const {
    using V = Doubles<Set>;
    const V label = at.load(level);
    const auto if_own = [&](Index k, const V& own, const V& other) PLUMBLINE_INLINED {
      const V apart = label - V::all(to_double(k));
      return where_less(apart * apart, V::all(0.5), own, other);
    };
    const auto score = [&](Index k) PLUMBLINE_INLINED {
      return at.load(slopes + k * rows) + V::all(intercepts[k]);
    };
    V top = score(0);
    for (Index k = 1; k < outputs; ++k) top.v = at_least(score(k), top).v;
    V lead{};
    V own{};
    V others{};
    for (Index k = 0; k < outputs; ++k) {
      const V behind = score(k) - top;
      const V odds = Exponential<Set>(behind).value;
      at.store(odds, curvatures + k * rows);
      lead.v = if_own(k, -behind, lead).v;
      own.v = if_own(k, odds, own).v;
      others.v = (others + if_own(k, V{}, odds)).v;
    }
    const V w = at.load(weights);
    const V share = w / (own + others);
    for (Index k = 0; k < outputs; ++k) {
      const V probability = share * at.load(curvatures + k * rows);
      at.store(probability, curvatures + k * rows);
      at.store(if_own(k, -share * others, probability), slopes + k * rows);
    }
    Array<double, V::lanes> logs;
    (pinned(own - V::all(1)) + others).store(logs);
    for (double& each : logs) each = std::log1p(each);
    const V miss = others / (own + others);
    return {w * (lead + V::load(logs)), 2.0 * w * miss * miss, w * miss * (V::all(1) - miss)};
  }
};

/// Adds up terms(lanes) over the rows from `first` to `end`.
template <class Terms>
LossSums sum_terms(Isa isa, Index first, Index end, const Terms& terms) {
  return dispatch(isa, [&](auto set) PLUMBLINE_INLINED {
    using Set = decltype(set);
    using V = Doubles<Set>;
    const Terms own = terms;  // A local copy, which its stores cannot alias.
    Extended<V> loss{};
    V squares{};
    V curvature{};
    for (Index i = first; i < end; i += V::lanes) {
      const Derivatives<Set> row = own(Lanes<Set>{i, std::min<Index>(V::lanes, end - i)});
      const Extended<V> sum = exact_sum(loss.high, row.value);
      loss.high.v = sum.high.v;
      loss.low.v = (loss.low + sum.low).v;
      squares.v = (squares + row.slope).v;
      curvature.v = (curvature + row.curvature).v;
    }
    return LossSums{loss.high.sum() + loss.low.sum(), squares.sum(), curvature.sum()};
  });
}

inline LossSums sum_losses(Isa isa, const Loss& loss, const LossPass& pass, Index first,
                           Index end) {
  const auto sum = [&](auto row_loss) {
    return sum_terms(isa, first, end, [pass, row_loss](const auto& at) PLUMBLINE_INLINED {
      return pass.apply(at, row_loss);
    });
  };
  if (pass.outputs > 1) {
    return sum_terms(isa, first, end,
                     [pass](const auto& at) PLUMBLINE_INLINED { return pass.softmax(at); });
  }
  if (loss.has_log_link()) return sum(Tweedie{loss.parameter()});
  if (loss.kind() == Loss::Kind::logistic) return sum(Logistic{});
  if (loss.kind() == Loss::Kind::quantile) return sum(Pinball{loss.parameter()});
  return sum(loss.kind() == Loss::Kind::huber ? Huber{loss.parameter()} : Huber{});
}

inline Columns support_of(const Problem& problem, const Eigen::VectorXd& b) {
  if (!problem.screens()) return Columns(problem);
  return columns_where(problem, [&](Index j) { return is_used(b, j, problem.outputs()); });
}

/// A point with all that follows from its coefficients alone. `used` has each column with one.
inline Point measured(const Columns& used, Eigen::VectorXd b) {
  const Problem& problem = used.problem();
  const Predictors& X = problem.predictors();
  const double of_ones = X.norm[problem.features()];
  Point point;
  point.size = problem.targets().loss.has_identity_link() ? 0 : of_ones;
  point.raw_size = point.size + std::abs(problem.targets().shift) * of_ones;
  used.for_each([&](Index /*own*/, Index a, Index j) {
    const double size = std::abs(b[a]);
    const ColumnPenalty unit = problem.penalty(j, {1, 1});
    point.size += size * X.norm[j];
    point.raw_size += size * X.raw_norm[j];
    point.unit_penalties.ridge += unit.ridge * size * size / 2;
    point.unit_penalties.lasso += unit.lasso * size;
  });
  point.b = std::move(b);
  return point;
}

inline Point evaluate(const Columns& used, Eigen::VectorXd b) {
  const Problem& problem = used.problem();
  const Targets& targets = problem.targets();
  const Index m = problem.rows();
  const Index K = problem.outputs();
  Point point = measured(used, std::move(b));
  point.slopes = used.slopes_times(used.gather(point.b));
  if (targets.loss.kind() != Loss::Kind::squared) point.curvatures.resize(m * K);

  const LossPass pass{m,
                      K,
                      &point.b[problem.features() * K],
                      targets.weights.data(),
                      targets.origin.data(),
                      targets.level.data(),
                      point.slopes.data(),
                      point.curvatures.data()};
  const Slabs slabs(m, 8192 / K + 1);
  List<LossSums> parts(slabs.count());
  parallel_for(slabs.count(), problem.executor.threads, [&](Index slab, int /*worker*/) {
    parts[slab] =
        sum_losses(problem.executor.isa, targets.loss, pass, slabs.begin(slab), slabs.end(slab));
  });
  std::array<DoubleDouble, 3> sums{};
  for (const LossSums& part : parts) {
    sums = {sums[0] + DoubleDouble{part.loss}, sums[1] + DoubleDouble{part.squares},
            sums[2] + DoubleDouble{part.curvature}};
  }
  problem.reduction().sum(sums.data(), 3);
  point.loss = sums[0].high;
  point.squares = sums[1].high;
  point.curvature = sums[2].high;
  return point;
}

inline Point evaluate(const Problem& problem, const Eigen::VectorXd& b) {
  return evaluate(support_of(problem, b), b);
}

/// Turns a move t of eta into the change C t of the slopes. Of several outputs, a row with the
/// curvatures c has C = diag(c) - c c' / sum(c).
inline void times_curvature(const Eigen::VectorXd& c, Index outputs, Eigen::VectorXd& t) {
  t.array() *= c.array();
  if (outputs == 1) return;
  const Index m = c.size() / outputs;
  Eigen::ArrayXd total = Eigen::ArrayXd::Constant(m, 1e-300);
  Eigen::ArrayXd mean = Eigen::ArrayXd::Zero(m);
  for (Index k = 0; k < outputs; ++k) {
    total += c.segment(k * m, m).array();
    mean += t.segment(k * m, m).array();
  }
  mean /= total;
  for (Index k = 0; k < outputs; ++k)
    t.segment(k * m, m).array() -= mean * c.segment(k * m, m).array();
}

}  // namespace plumbline::detail::linear
