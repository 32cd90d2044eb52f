#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "plumbline/absorb/graph_factor.hpp"
#include "plumbline/absorb/layout.hpp"

namespace plumbline::detail::absorb {

/// What is left once the first factor has been eliminated:  S z = E'W M v,  with S = E'W M E.
/// M takes each block's weighted mean from its rows, and E holds the dummies of the solved factors.
/// A factor adds nothing to S in a block where it does not vary, as a firm does not for most
/// workers. The part of S for one factor is the Laplacian of a graph on its levels.
class ReducedSystem {
 public:
  /// A solved factor: row r has the unknown first + codes[r].
  struct Term {
    Index operator()(Index r) const { return first + codes[r]; }

    const int* codes;
    Index first;
  };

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
    with_terms([&, in = z.data(), out = product.data(), w = weights.data()](const auto& all) {
      for (const Index g : movers) {
        const Index begin = layout.starts[g];
        const Index end = layout.starts[g + 1];
        double sum = 0;
        for (Index r = begin; r < end; ++r) sum += w[r] * gather(all, r, in);
        const double mean = sum / block_weights[g];
        for (Index r = begin; r < end; ++r)
          scatter(all, r, w[r] * (gather(all, r, in) - mean), out);
      }
    });
  }

  /// v <- M (v - E z), where all that is taken from v is added to its `effects`.
  Balance sweep(const Eigen::VectorXd& z, double* v, double* effects) const {
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(z.size());
    double squares = 0;
    double leftover = 0;
    with_terms([&, in = z.data(), out = gradient.data(), w = weights.data()](const auto& all) {
      for (Index g = 0; g < layout.blocks(); ++g) {
        const Index begin = layout.starts[g];
        const Index end = layout.starts[g + 1];
        double sum = 0;
        for (Index r = begin; r < end; ++r) sum += w[r] * (v[r] -= gather(all, r, in));
        const double mean = sum / block_weights[g];
        double rest = 0;
        double block_squares = 0;
        for (Index r = begin; r < end; ++r) {
          const double value = v[r] -= mean;
          rest += w[r] * value;
          block_squares += w[r] * value * value;
          scatter(all, r, w[r] * value, out);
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
  List<Term> terms;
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
    if (terms.size() == 1) return f(std::array{terms[0]});
    if (terms.size() == 2) return f(std::array{terms[0], terms[1]});
    f(terms);
  }

  template <class Terms>
  static double gather(const Terms& all, Index r, const double* z) {
    double sum = 0;
    for (const Term& term : all) sum += z[term(r)];
    return sum;
  }

  template <class Terms>
  static void scatter(const Terms& all, Index r, double value, double* sums) {
    for (const Term& term : all) sums[term(r)] += value;
  }

  List<char> varies_;
};

}  // namespace plumbline::detail::absorb
