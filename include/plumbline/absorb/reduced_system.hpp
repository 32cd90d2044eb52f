#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "plumbline/absorb/graph_factor.hpp"
#include "plumbline/absorb/layout.hpp"

namespace plumbline::detail::absorb {

/// A solved factor: row r has the unknown first + codes[r].
struct Term {
  Index operator()(Index r) const { return first + codes[r]; }

  /// (E z)_r, and sums += E' of a value in row r.
  double gather(Index r, const double* z) const { return z[(*this)(r)]; }
  void scatter(Index r, double value, double* sums) const { sums[(*this)(r)] += value; }

  const int* codes;
  Index first;
};

/// The same for two, which then need no loop, and for any number.
struct TwoTerms {
  double gather(Index r, const double* z) const { return z[a(r)] + z[b(r)]; }
  void scatter(Index r, double value, double* sums) const {
    sums[a(r)] += value;
    sums[b(r)] += value;
  }

  Term a;
  Term b;
};

struct Terms : List<Term> {
  double gather(Index r, const double* z) const {
    double sum = 0;
    for (const Term& term : *this) sum += z[term(r)];
    return sum;
  }
  void scatter(Index r, double value, double* sums) const {
    for (const Term& term : *this) sums[term(r)] += value;
  }
};

/// What is left once the first factor has been eliminated:  S z = E'W M v,  with S = E'W M E.
/// M takes each block's weighted mean from its rows, and E holds the dummies of the solved factors.
/// A factor adds nothing to S in a block where it does not vary, as a firm does not for most
/// workers. The part of S for one factor is the Laplacian of a graph on its levels.
class ReducedSystem {
 public:
  /// How far a column is from being orthogonal to the effects.
  struct Balance {
    double norm = 0;
    /// The norm of what the first factor still explains, which is rounding.
    double leftover = 0;
    /// E'W v.
    Eigen::VectorXd gradient = {};
  };

  /// `rows` must outlive this.
  explicit ReducedSystem(const Layout& rows) : layout(rows), varies_(rows.blocks() * rows.solved) {
    for (Index k = 1; k <= rows.solved; ++k)
      terms.push_back({rows.factors[k].codes.data(), rows.factors[k].first - rows.blocks()});
    for (Index g = 0; g < rows.blocks(); ++g) {
      bool moves = false;
      for (Index k = 0; k < terms.size(); ++k) {
        const int* const end = terms[k].codes + rows.starts[g + 1];
        if (std::adjacent_find(terms[k].codes + rows.starts[g], end, std::not_equal_to()) == end)
          continue;
        varies_[g * terms.size() + k] = 1;
        moves = true;
      }
      if (moves) movers.push_back(g);
    }
  }

  bool varies(Index g, Index k) const { return varies_[g * terms.size() + k] != 0; }

  /// They are positive, and in the order of the layout.
  void weigh(Eigen::VectorXd row_weights) {
    weights = std::move(row_weights);
    block_weights = tabulate(layout.blocks(), [&](Index g) {
      return std::accumulate(&weights[layout.starts[g]], weights.data() + layout.starts[g + 1],
                             0.0);
    });
    level_weights.setZero(layout.unknowns);
    for (const Index g : movers) {
      for (Index k = 0; k < terms.size(); ++k)
        for_each_entry(g, k, [&](Index level, double weight) { level_weights[level] += weight; });
    }
  }

  /// f(unknown, weight) for each row of block g, if term k varies there.
  template <class F>
  void for_each_entry(Index g, Index k, const F& f) const {
    if (!varies(g, k)) return;
    for (Index r = layout.starts[g]; r < layout.starts[g + 1]; ++r) f(terms[k](r), weights[r]);
  }

  /// product = S z.
  void multiply(const Eigen::VectorXd& z, Eigen::VectorXd& product) const {
    product.setZero(z.size());
    for (const Index g : movers) {
      const auto add = [&, in = z.data(), out = product.data(), w = weights.data()](const auto& E) {
        const Index begin = layout.starts[g];
        const Index end = layout.starts[g + 1];
        double sum = 0;
        for (Index r = begin; r < end; ++r) sum += w[r] * E.gather(r, in);
        const double mean = sum / block_weights[g];
        for (Index r = begin; r < end; ++r) E.scatter(r, w[r] * (E.gather(r, in) - mean), out);
      };
      if (terms.size() == 2 && varies(g, 0) != varies(g, 1)) {
        add(terms[varies(g, 0) ? 0 : 1]);
      } else {
        with_terms(add);
      }
    }
  }

  /// v <- M (v - E z), where all that is taken from v is added to its `effects`.
  Balance sweep(const Eigen::VectorXd& z, double* v, double* effects) const {
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(z.size());
    double squares = 0;
    double leftover = 0;
    with_terms([&, in = z.data(), out = gradient.data(), w = weights.data()](const auto& E) {
      for (Index g = 0; g < layout.blocks(); ++g) {
        const Index begin = layout.starts[g];
        const Index end = layout.starts[g + 1];
        double sum = 0;
        for (Index r = begin; r < end; ++r) sum += w[r] * (v[r] -= E.gather(r, in));
        const double mean = sum / block_weights[g];
        double rest = 0;
        double block_squares = 0;
        for (Index r = begin; r < end; ++r) {
          const double value = v[r] -= mean;
          rest += w[r] * value;
          block_squares += w[r] * value * value;
          E.scatter(r, w[r] * value, out);
        }
        effects[g] += mean;
        squares += block_squares;
        leftover += rest / block_weights[g] * rest;
      }
    });
    for (Index l = 0; l < z.size(); ++l) effects[layout.blocks() + l] += z[l];
    return {std::sqrt(squares), std::sqrt(leftover), std::move(gradient)};
  }

  const Layout& layout;
  Terms terms;
  /// The blocks in which some term varies.
  Indices movers;
  Eigen::VectorXd weights;
  Eigen::VectorXd block_weights;
  /// Over the blocks where the level's factor varies. It bounds the diagonal of S.
  Eigen::VectorXd level_weights;

 private:
  /// f(terms), with their number known to the compiler in the usual cases.
  template <class F>
  void with_terms(const F& f) const {
    if (terms.size() == 1) return f(terms[0]);
    if (terms.size() == 2) return f(TwoTerms{terms[0], terms[1]});
    f(terms);
  }

  List<char> varies_;
};

}  // namespace plumbline::detail::absorb
