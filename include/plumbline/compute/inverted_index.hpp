#pragma once

#include <algorithm>

#include "plumbline/compute/row.hpp"
#include "plumbline/core/list.hpp"

namespace plumbline::detail {

/// Very sparse items, listed by position. A product with a row visits only the entries that the
/// two share, and memory does not depend on the length of the vectors.
class InvertedIndex {
 public:
  template <class RowType>
  InvertedIndex(const RowType* items, Index count) {
    for (Index i = 0; i < count; ++i) {
      const Row& item = items[i];
      for (Index k = 0; k < item.size; ++k) {
        entries_.push_back({static_cast<int>(item.index(k)), static_cast<int>(i), item.values[k]});
      }
    }
    std::sort(entries_.begin(), entries_.end(),
              [](const Entry& a, const Entry& b) { return a.position < b.position; });
    Index slots = 2;
    while (slots < 2 * entries_.size()) slots *= 2;
    starts_ = Indices(slots, entries_.size());
    entries_.push_back({-1, 0, 0});  // Ends the last list, and stands for an empty slot.
    for (Index e = entries_.size() - 2; e >= 0; --e) starts_[slot_of(entries_[e].position)] = e;
  }

  /// out[i] += row . item i
  void add_products(const Row& row, double* out) const {
    for (Index k = 0; k < row.size; ++k) {
      const Index position = row.index(k);
      const Entry* entry = &entries_[starts_[slot_of(position)]];
      for (; entry->position == position; ++entry) out[entry->item] += row.values[k] * entry->value;
    }
  }

 private:
  struct Entry {
    int position;
    int item;
    double value;
  };

  /// Fibonacci hashing with linear probing, in a table that is at most half full.
  Index slot_of(Index position) const {
    const auto hash = (static_cast<unsigned long long>(position) * 0x9e3779b97f4a7c15ULL) >> 33U;
    for (auto probe = static_cast<Index>(hash);; ++probe) {
      const Index slot = probe & (starts_.size() - 1);
      const int found = entries_[starts_[slot]].position;
      if (found == position || found < 0) return slot;
    }
  }

  List<Entry> entries_;
  Indices starts_;
};

}  // namespace plumbline::detail
