#pragma once

#include <algorithm>
#include <utility>

#include "plumbline/svm/kernel/packed_points.hpp"

// Columns of a kernel matrix in memory: exact ones as doubles, and rough ones as floats.

namespace plumbline::detail::svm {

/// f(a value of the type that holds this precision).
template <class F>
void with_stored_type(Precision precision, const F& f) {
  precision == Precision::rough ? f(float{}) : f(double{});
}

/// A column takes whole cache lines.
inline Index column_bytes(Index height, Precision precision) {
  return round_up(height * (precision == Precision::rough ? 4 : 8), cache_line);
}

/// Writes the tile into these columns, from `first_row` on.
inline void store_tile(const Strided<double>& tile, Precision precision, void* const* columns,
                       Index first_row) {
  with_stored_type(precision, [&](auto stored) {
    using T = decltype(stored);
    const Strided<double> from = tile;
    for (Index j = 0; j < from.cols; ++j) {
      T* const to = static_cast<T*>(columns[j]) + first_row;
      for (Index i = 0; i < from.rows; ++i) to[i] = static_cast<T>(from(i, j));
    }
  });
}

/// Hands out memory up to a budget, and takes it back only all at once. It comes in chunks that are
/// large enough for huge pages: small ones cost as much to touch as the values cost to compute.
class Arena {
 public:
  explicit Arena(double budget = 0) : budget_(budget) {}

  /// Null if there is no room. `bytes` is a multiple of the cache line.
  void* take(Index bytes) {
    if (bytes > left_) {
      const double chunk = std::min(budget_, std::max(to_double(bytes), 0x1p24));
      if (chunk < to_double(bytes)) return nullptr;
      left_ = static_cast<Index>(chunk) / bytes * bytes;
      budget_ -= to_double(left_);
      next_ = chunks_.emplace_back().reserve(left_);
    }
    left_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

 private:
  double budget_;
  List<Buffer<char>> chunks_;
  char* next_ = nullptr;
  Index left_ = 0;
};

}  // namespace plumbline::detail::svm
