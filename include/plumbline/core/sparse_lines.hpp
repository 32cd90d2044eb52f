#pragma once

#include <algorithm>
#include <numeric>

#include "plumbline/core/list.hpp"
#include "plumbline/core/view.hpp"

namespace plumbline::detail {

/// Compressed lines in memory of their own, written one after another.
class SparseLines {
 public:
  void reserve(Index entries) {
    indices_.reserve(static_cast<std::size_t>(entries));
    values_.reserve(static_cast<std::size_t>(entries));
  }

  /// Indices must not descend within a line. An entry that repeats one is added to it.
  void add(Index index, double value) {
    if (values_.size() > (starts_.empty() ? 0 : starts_.back()) && indices_.back() == index) {
      values_.back() += value;
    } else {
      indices_.push_back(static_cast<int>(index));
      values_.push_back(value);
    }
  }

  void end_line() {
    if (starts_.empty()) starts_.push_back(0);
    starts_.push_back(values_.size());
  }

  /// Becomes `count` lines, by a counting sort. entries(f) is called twice, and calls
  /// f(line, index, value) for each entry, with the indices of a line ascending.
  template <class Entries>
  void assign(Index count, const Entries& entries) {
    // While it fills, starts_[i + 1] is the next free place of line i.
    starts_.assign(static_cast<std::size_t>(count + 2), 0);
    Index* const starts = starts_.data();
    entries([starts](Index i, Index /*index*/, double /*value*/) { ++starts[i + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    if (starts_.back() > static_cast<Index>(values_.capacity())) {  // Growing would double them.
      indices_ = List<int>();
      values_ = List<double>();
    }
    indices_.resize(starts_.back());
    values_.resize(starts_.back());
    starts_.pop_back();
    const auto put = [starts, indices = indices_.data(), values = values_.data()](
                         Index i, Index index, double value) {
      const Index place = starts[i + 1]++;
      indices[place] = static_cast<int>(index);
      values[place] = value;
    };
    entries(put);
  }

  Row operator[](Index k) const {
    return {values_.data() + starts_[k], indices_.data() + starts_[k], starts_[k + 1] - starts_[k]};
  }

  SparseView view(Index length) const {
    SparseView lines{std::max<Index>(starts_.size() - 1, 0), length, values_.size(), values_.data(),
                     indices_.data()};
    lines.long_starts = starts_.data();
    return lines;
  }

 private:
  Indices starts_;
  List<int> indices_;
  List<double> values_;
};

}  // namespace plumbline::detail
