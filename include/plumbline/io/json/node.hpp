#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <type_traits>
#include <utility>

#include "plumbline/io/json/text.hpp"

namespace plumbline::detail::io {

/// A JSON value that knows its place in the document. Each accessor checks what it returns, and
/// otherwise throws InvalidInput naming that place.
class Node {
 public:
  static constexpr Index any_size = -1;

  explicit Node(const Json& value, std::string place = {})
      : value_(&value), place_(std::move(place)) {}

  /// The root of a document. It notes the name of each member that is asked for.
  Node(const Json& value, std::set<std::string>* asked) : value_(&value), asked_(asked) {}

  const Json& json() const { return *value_; }
  bool is_null() const { return value_->is_null(); }
  bool is_array() const { return value_->is_array(); }

  Node member(const char* name) const {
    if (!value_->is_object()) fail("an object");
    std::string place = place_.empty() ? name : place_ + '.' + name;
    const auto found = value_->find(name);
    if (found == value_->end()) reject(place, " is missing");
    if (asked_ != nullptr) asked_->insert(name);
    return Node(*found, std::move(place));
  }

  /// The length of an array.
  Index size(Index expected = any_size) const {
    if (!is_array()) fail("an array");
    const auto count = static_cast<Index>(value_->size());
    if (expected != any_size && count != expected) {
      reject(place_, " has ", count, " entries; it needs ", expected);
    }
    return count;
  }

  /// Call `size` first.
  Node item(Index i) const { return Node(at(i), place_ + '[' + std::to_string(i) + ']'); }

  bool boolean() const {
    if (!value_->is_boolean()) fail("true or false");
    return value_->get<bool>();
  }

  template <class Integer = Index>
  Integer integer(Index least,
                  std::uint64_t most = std::uint64_t{std::numeric_limits<Integer>::max()}) const {
    if (!is_within(*value_, least, most)) fail(text("a whole number from ", least, " to ", most));
    return value_->get<Integer>();
  }

  /// Item i, which must be a whole number from `least` to below `end`.
  Index index_at(Index i, Index least, Index end) const {
    if (end <= 0 || !is_within(at(i), least, static_cast<std::uint64_t>(end - 1))) {
      item(i).fail(text("a whole number, at least ", least, " and below ", end));
    }
    return at(i).get<Index>();
  }

  template <class Scalar = double>
  Scalar real() const {
    if (!fits<Scalar>(*value_)) fail(text("a number within the range of ", scalar_name<Scalar>()));
    return value_->get<Scalar>();
  }

  /// Fills out[0 .. count) from an array of exactly that length.
  template <class Scalar>
  void copy_to(Scalar* out, Index count) const {
    size(count);
    for (Index i = 0; i < count; ++i) {
      out[i] = fits<Scalar>(at(i)) ? at(i).get<Scalar>() : item(i).real<Scalar>();
    }
  }

  template <class Scalar = double>
  Eigen::Matrix<Scalar, Eigen::Dynamic, 1> vector(Index expected = any_size) const {
    Eigen::Matrix<Scalar, Eigen::Dynamic, 1> values(size(expected));
    copy_to(values.data(), values.size());
    return values;
  }

  /// Which of these strings it is.
  std::size_t choice(std::initializer_list<const char*> names) const {
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (*value_ == names.begin()[k]) return k;
    }
    fail(one_of(names));
  }

  [[noreturn]] void fail(const std::string& rule) const {
    reject(place_.empty() ? "the document" : place_, " is ", shown(), "; it must be ", rule);
  }

  template <class Scalar>
  static constexpr const char* scalar_name() {
    static_assert(std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>);
    return std::is_same_v<Scalar, float> ? "float" : "double";
  }

 private:
  const Json& at(Index i) const { return (*value_)[static_cast<std::size_t>(i)]; }

  template <class Scalar>
  static bool fits(const Json& value) {
    return value.is_number() && is_finite(value.get<double>()) &&
           std::abs(value.get<double>()) <= double{std::numeric_limits<Scalar>::max()};
  }

  /// `least` must not be negative.
  static bool is_within(const Json& value, Index least, std::uint64_t most) {
    if (!value.is_number() || value.get<double>() < 0) return false;
    if (value.is_number_float()) {  // Some writers put 3.0 for 3. Past 2^53 it may be rounded.
      const auto real = value.get<double>();
      if (!is_finite(real) || real != std::trunc(real) || real > 0x1p53) return false;
    }
    const auto number = value.get<std::uint64_t>();
    return number >= static_cast<std::uint64_t>(least) && number <= most;
  }

  std::string shown() const {
    if (value_->is_structured()) return text("an ", value_->type_name());
    return value_->is_string() ? quoted_word(value_->get_ref<const std::string&>())
                               : value_->dump();
  }

  const Json* value_;
  std::string place_;
  std::set<std::string>* asked_ = nullptr;
};

}  // namespace plumbline::detail::io
