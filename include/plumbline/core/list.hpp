#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

#include "plumbline/core/config.hpp"

namespace plumbline::detail {

/// A std::vector that counts in `Index`, as Eigen does, so that the two mix without casts.
template <class T>
class List : public std::vector<T> {
  using Base = std::vector<T>;

 public:
  List() = default;
  explicit List(Index size) : Base(static_cast<std::size_t>(size)) {}
  List(Index size, const T& value) : Base(static_cast<std::size_t>(size), value) {}

  Index size() const { return static_cast<Index>(Base::size()); }
  void resize(Index size) { Base::resize(static_cast<std::size_t>(size)); }
  decltype(auto) operator[](Index i) { return Base::operator[](static_cast<std::size_t>(i)); }
  decltype(auto) operator[](Index i) const { return Base::operator[](static_cast<std::size_t>(i)); }
};

using Indices = List<Index>;

/// 0, 1, ..., count - 1.
inline Indices all_indices(Index count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

}  // namespace plumbline::detail
