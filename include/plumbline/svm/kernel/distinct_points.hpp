#pragma once

#include <cstdint>

#include "plumbline/core/list.hpp"
#include "plumbline/core/numbers.hpp"
#include "plumbline/linalg/sparse/row.hpp"

namespace plumbline::detail::svm {

/// Points without their repeats, which are common where features are discrete. The search is
/// bounded, so a repeat may be missed; points that differ are never joined.
struct DistinctPoints {
  List<Point> points;
  Indices place;  ///< Of each of the given points, among these.

  explicit DistinctPoints(const List<Point>& all) : place(all.size()) {
    constexpr Index most_probes = 8;
    const auto slots = static_cast<std::uint64_t>(2 * all.size());
    Indices table(2 * all.size() + most_probes, -1);
    for (Index i = 0; i < all.size(); ++i) {
      Index slot = static_cast<Index>(hash(all[i]) % slots);
      const Index last = slot + most_probes - 1;
      const auto is_match = [&] { return table[slot] >= 0 && equal(points[table[slot]], all[i]); };
      while (slot < last && table[slot] >= 0 && !is_match()) ++slot;
      if (!is_match()) {
        table[slot] = points.size();
        points.push_back(all[i]);
      }
      place[i] = table[slot];
    }
  }

 private:
  /// Of the length, and some 16 entries.
  static std::uint64_t hash(const Point& x) {
    auto sum = opaque_bits<std::uint64_t>(x.norm);
    for (Index k = 0, stride = x.size / 16 + 1; k < x.size; k += stride) {
      sum += opaque_bits<std::uint64_t>(x.values[k]) + static_cast<std::uint64_t>(x.index(k));
      sum = (sum ^ (sum >> 32U)) * 0x9e3779b97f4a7c15U;
    }
    return sum >> 16U;
  }

  static bool equal(const Point& a, const Point& b) {
    if (a.size != b.size || a.norm != b.norm || a.unseen != b.unseen) return false;
    for (Index k = 0; k < a.size; ++k) {
      if (a.values[k] != b.values[k] || a.index(k) != b.index(k)) return false;
    }
    return true;
  }
};

}  // namespace plumbline::detail::svm
