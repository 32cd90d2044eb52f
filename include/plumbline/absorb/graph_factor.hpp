#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <utility>

#include "plumbline/core/control.hpp"
#include "plumbline/core/list.hpp"

// Approximate Cholesky factors of graph Laplacians, after Kyng and Sachdeva. Eliminating a vertex
// joins all its neighbours to one another. Here a random tree on them, with the same expectation,
// stands in for that clique, so the graph never grows. Chains and trees are factored exactly.

namespace plumbline::detail::absorb {

struct Edge {
  Index to;
  double weight;
};

/// The edges at one vertex, with those to the same neighbour merged.
class Star {
 public:
  explicit Star(Index vertices) : places_(vertices, -1) {}

  void add(Index to, double weight) {
    if (places_[to] < 0) {
      places_[to] = edges.size();
      edges.push_back({to, weight});
    } else {
      edges[places_[to]].weight += weight;
    }
  }

  void clear() {
    for (const Edge& edge : edges) places_[edge.to] = -1;
    edges.clear();
  }

  List<Edge> edges;

 private:
  Indices places_;
};

/// C = L diag(scales)^-1 for a sparse unit triangle L, which is the identity until vertices are
/// eliminated. A scale of 0 holds that unknown at 0.
struct GraphFactor {
  /// x <- C^-1 x.
  void forward(Eigen::VectorXd& x) const {
    for (Index k = 0; k < order.size(); ++k) {
      const double value = x[order[k]];
      for (Index e = starts[k]; e < starts[k + 1]; ++e) x[shares[e].to] += shares[e].weight * value;
    }
    x.array() *= scales.array();
  }

  /// x <- C'^-1 x.
  void backward(Eigen::VectorXd& x) const {
    x.array() *= scales.array();
    for (Index k = order.size() - 1; k >= 0; --k) {
      double value = x[order[k]];
      for (Index e = starts[k]; e < starts[k + 1]; ++e) value += shares[e].weight * x[shares[e].to];
      x[order[k]] = value;
    }
  }

  Eigen::VectorXd scales;
  /// The k-th vertex to go, and its column of -L.
  Indices order = {};
  Indices starts = Indices(1, 0);
  List<Edge> shares = {};
};

/// A graph whose vertices are eliminated one by one, the one with fewest edges first.
class Elimination {
 public:
  explicit Elimination(Index vertices) : edges_(vertices), degrees_(vertices) {}

  /// Adds what eliminating the centre of a star leaves, and returns its pivot. From the lightest
  /// up, each neighbour is joined to a heavier one, drawn in proportion to weight.
  double join(List<Edge>& star) {
    std::sort(star.begin(), star.end(), [](const Edge& a, const Edge& b) {
      return std::tie(b.weight, b.to) < std::tie(a.weight, a.to);
    });
    sums_.clear();
    double total = 0;
    for (const Edge& edge : star) sums_.push_back(total += edge.weight);
    for (Index k = 1; k < star.size(); ++k) {
      state_ = state_ * 6364136223846793005U + 1442695040888963407U;
      const double draw = static_cast<double>(state_ >> 11U) * 0x1p-53 * sums_[k - 1];
      const Index a = star[k].to;
      const Index b =
          star[std::upper_bound(sums_.begin(), sums_.begin() + k - 1, draw) - sums_.begin()].to;
      const double weight = star[k].weight * (sums_[k - 1] / total);
      edges_[a].push_back({b, weight});
      edges_[b].push_back({a, weight});
      ++degrees_[a];
      ++degrees_[b];
    }
    return total;
  }

  /// Eliminates every vertex, as the unknowns of `factor` from `first` on, unless interrupted. The
  /// last of each component has no pivot.
  void finish(const Control& control, Index first, GraphFactor& factor) {
    constexpr Index most = 4096;
    List<Indices> waiting(most + 1);  // By degree. An entry is stale if the degree has changed.
    Index least = 0;
    const auto enqueue = [&](Index vertex) {
      waiting[std::min(degrees_[vertex], most)].push_back(vertex);
      least = std::min(least, degrees_[vertex]);
    };
    for (Index vertex = 0; vertex < degrees_.size(); ++vertex) enqueue(vertex);
    Star star(degrees_.size());
    for (Index done = 0; done < degrees_.size();) {
      while (waiting[least].empty()) ++least;
      const Index vertex = waiting[least].back();
      waiting[least].pop_back();
      if (std::min(degrees_[vertex], most) != least) continue;
      if (++done % 1024 == 0 && control.interrupted()) return;
      remove(vertex, star);
      const double pivot = join(star.edges);
      factor.scales[first + vertex] = pivot > 0 ? 1 / std::sqrt(pivot) : 0;
      for (const Edge& edge : star.edges) {
        if (pivot > 0) factor.shares.push_back({first + edge.to, edge.weight / pivot});
        enqueue(edge.to);
      }
      factor.order.push_back(first + vertex);
      factor.starts.push_back(factor.shares.size());
    }
  }

 private:
  static constexpr Index gone = -1;

  void remove(Index vertex, Star& star) {
    star.clear();
    for (const Edge& edge : std::exchange(edges_[vertex], {})) {
      if (degrees_[edge.to] == gone) continue;
      star.add(edge.to, edge.weight);
      --degrees_[edge.to];
    }
    degrees_[vertex] = gone;
  }

  /// Those to vertices that are gone stay in the lists, but are not counted in the degrees.
  List<List<Edge>> edges_;
  Indices degrees_;
  List<double> sums_;
  std::uint64_t state_ = 0x9e3779b97f4a7c15;
};

}  // namespace plumbline::detail::absorb
