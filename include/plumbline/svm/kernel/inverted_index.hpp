#pragma once

#include <algorithm>
#include <cstdint>

#include "plumbline/core/list.hpp"
#include "plumbline/linalg/sparse/row.hpp"

namespace plumbline::detail::svm {

/// Very sparse items, listed by position. A product with a row visits only the entries that the
/// two share, and memory does not depend on the length of the vectors.
class InvertedIndex {
 public:
  InvertedIndex() = default;

  InvertedIndex(const Point* items, Index count, Index depth) {
    const auto for_each_entry = [&](const auto& f) {
      for (int i = 0; i < count; ++i) {
        const Row& item = items[i];
        for (Index k = 0; k < item.size; ++k) f(item.index(k), Entry{i, item.values[k]});
      }
    };
    Index entries = 0;
    for (Index i = 0; i < count; ++i) entries += items[i].size;
    Index slots = 1;
    while (2 * slots <= 3 * std::min(entries, depth)) slots *= 2;
    lists_ = List<Span>(slots);
    entries_ = List<Entry>(entries);

    // A counting sort, after which each list has been filled from its end.
    for_each_entry([&](Index position, const Entry& /*entry*/) {
      Span& list = lists_[slot_of(position)];
      list.position = static_cast<int>(position);
      ++list.size;
    });
    Index end = 0;
    for (Span& list : lists_) list.first = end += list.size;
    for_each_entry([&](Index position, const Entry& entry) {
      entries_[--lists_[slot_of(position)].first] = entry;
    });
  }

  /// out[i] += row . item i
  void add_products(const Row& row, double* out) const {
    for (Index k = 0; k < row.size; ++k) {
      const Span& list = lists_[slot_of(row.index(k))];
      const double factor = row.values[k];
      const Entry* entry = entries_.data() + list.first;
      for (const Entry* const end = entry + list.size; entry != end; ++entry) {
        out[entry->item] += factor * entry->value;
      }
    }
  }

 private:
  struct Entry {
    int item;
    double value;
  };

  /// The entries at one position; an unused slot has none.
  struct Span {
    int position = 0;
    int size = 0;
    Index first = 0;
  };

  /// Fibonacci hashing with linear probing, in a table that is at most two thirds full.
  Index slot_of(Index position) const {
    const auto hash = (static_cast<std::uint64_t>(position) * 0x9e3779b97f4a7c15U) >> 34U;
    for (auto probe = static_cast<Index>(hash);; ++probe) {
      const Index slot = probe & (lists_.size() - 1);
      if (lists_[slot].size == 0 || lists_[slot].position == position) return slot;
    }
  }

  List<Entry> entries_;
  List<Span> lists_;
};

}  // namespace plumbline::detail::svm
