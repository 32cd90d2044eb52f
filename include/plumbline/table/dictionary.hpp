#pragma once

#include <string>
#include <unordered_map>

#include "plumbline/table/text.hpp"

namespace plumbline::detail::tables {

/// Numbers different texts from 0, in the order in which they come.
class Dictionary {
 public:
  Dictionary() = default;
  explicit Dictionary(const Names& texts) {
    for (const std::string& each : texts) add(each);
  }

  int size() const { return static_cast<int>(texts_.size()); }
  const Names& texts() const { return texts_; }
  const std::string& operator[](Index code) const { return name_of(texts_, code); }

  /// -1 if it is not there.
  int find(const std::string& text) const {
    const auto found = codes_.find(text);
    return found == codes_.end() ? -1 : found->second;
  }

  int add(const std::string& text) {
    const auto [entry, is_new] = codes_.try_emplace(text, size());
    if (is_new) texts_.push_back(text);
    return entry->second;
  }

  /// The new text must not be that of another code.
  void respell(int code, const std::string& text) {
    codes_.erase((*this)[code]);
    codes_[texts_[static_cast<std::size_t>(code)] = text] = code;
  }

 private:
  Names texts_;
  std::unordered_map<std::string, int> codes_;
};

}  // namespace plumbline::detail::tables
