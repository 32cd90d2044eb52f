#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <vector>

#include "plumbline/data/moments.hpp"
#include "plumbline/data/observations.hpp"
#include "plumbline/diagnostics/result.hpp"

namespace plumbline::detail::analysis {

/// The lowest value of a column, how often it occurs, and the next one up.
struct LowEnd {
  double value = std::numeric_limits<double>::max();
  double next = std::numeric_limits<double>::max();
  Index count = 0;

  void add(double x, Index times) {
    if (x < value) {
      *this = {x, value, times};
    } else if (x == value) {
      count += times;
    } else {
      next = std::min(next, x);
    }
  }
};

class ColumnEnds {
 public:
  Index count() const { return count_; }

  void add(double x, Index times = 1) {
    count_ += times;
    low_.add(x, times);
    negated_high_.add(-x, times);
    if (distinct_ < seen_.size() && std::count(seen_.data(), &seen_[distinct_], x) == 0) {
      seen_[distinct_++] = x;
    }
  }

  void append_codes(Index column, std::vector<MissingCode>& codes) const {
    if (is_code(low_, -negated_high_.value)) codes.push_back({column, low_.value, low_.count});
    if (is_code(negated_high_, -low_.value)) {
      codes.push_back({column, -negated_high_.value, negated_high_.count});
    }
  }

 private:
  /// Compares the gap to the other values with their range. Indicators and ratings have wide gaps
  /// by nature, so a column with few distinct values needs a far wider one.
  bool is_code(const LowEnd& end, double other_end) const {
    if (end.count < 2 || distinct_ < 3) return false;
    const double gap = end.next - end.value;
    const double range = other_end - end.next;
    if (distinct_ < seen_.size()) return gap > 10 * range;
    const bool alone_in_sign = end.value < 0 && end.next >= 0;
    return gap > (alone_in_sign ? 0.1 : 0.5) * range;
  }

  Index count_ = 0;
  LowEnd low_;
  LowEnd negated_high_;
  std::array<double, 13> seen_{};
  std::size_t distinct_ = 0;
};

inline std::vector<MissingCode> find_missing_codes(const Observations& rows, int threads) {
  List<ColumnEnds> columns(rows.features());
  WeightedPart{rows.X(), rows.weights()}.fold(
      threads, columns, [](ColumnEnds& ends, double x, double /*weight*/) { ends.add(x); });
  std::vector<MissingCode> codes;
  for (Index j = 0; j < columns.size(); ++j) {
    if (const Index zeros = rows.counted() - columns[j].count(); zeros > 0)
      columns[j].add(0, zeros);
    columns[j].append_codes(j, codes);
  }
  return codes;
}

}  // namespace plumbline::detail::analysis
