#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "plumbline/core/checks.hpp"
#include "plumbline/io/json/format.hpp"

namespace plumbline::detail::io {

/// The members of an object on their way into a file, or out of one. Each call copies one member
/// that way and checks it, so a single description serves for saving, loading and validating.
class Archive {
 public:
  explicit Archive(Json& out) : out_(&out) {}
  explicit Archive(Node in) : in_(std::move(in)) {}

  bool is_loading() const { return in_.has_value(); }

  Archive object(const char* name) const {
    return in_ ? Archive(in_->member(name)) : Archive((*out_)[name]);
  }

  void flag(const char* name, bool& value) const {
    copy(name, value, [](const Node& node) { return node.boolean(); });
  }

  /// One that is left out where it is false.
  void optional_flag(const char* name, bool& value) const {
    if (in_ ? in_->json().contains(name) : value) flag(name, value);
  }

  template <class Scalar>
  void real(const char* name, Scalar& value) const {
    copy(name, value, [](const Node& node) { return node.real<Scalar>(); });
    check_finite(double{value}, name);
  }

  template <class Integer>
  void count(const char* name, Integer& value, Index least, std::uint64_t most) const {
    copy(name, value, [&](const Node& node) { return node.integer<Integer>(least, most); });
  }

  /// One that is left out where it is 0.
  void optional_count(const char* name, std::uint64_t& value, std::uint64_t most) const {
    if (in_ ? in_->json().contains(name) : value > 0) count(name, value, 0, most);
  }

  /// An enumerator, given the names of all in their order.
  template <class Enum>
  void choice(const char* name, Enum& value, std::initializer_list<const char*> names) const {
    if (!in_) (*out_)[name] = enum_name(value, names);
    if (in_) value = static_cast<Enum>(in_->member(name).choice(names));
  }

  template <class Vector>
  void vector(const char* name, Vector&& values, Index size,
              void (*check)(double, const char*) = check_finite) const {
    using Scalar = typename std::decay_t<Vector>::Scalar;
    if (!in_) (*out_)[name] = json_array(values);
    if (in_) values = in_->member(name).vector<Scalar>(size);
    const std::string entry = text("an entry of ", name);
    for (Index i = 0; i < size; ++i) check(double{values[i]}, entry.c_str());
  }

  /// Before `arrays`, if only the file knows how many there are.
  void count_arrays(const char* name, Index& count, Index most) const {
    if (!in_) return;
    count = in_->member(name).size();
    if (count > most) in_->member(name).fail(text("of at most ", most, " entries"));
  }

  /// A matrix as `count` arrays, where span(k) is the start of array k in its storage, and the
  /// length. All else is zero. Nothing is allocated until the file is known to hold them.
  template <class Matrix, class Span>
  void arrays(const char* name, Matrix& matrix, std::pair<Index, Index> shape, Index count,
              const Span& span) const {
    if (!in_) {
      (*out_)[name] = json_list(count, [&](Index k) {
        return json_array(matrix.data() + span(k).first, span(k).second);
      });
      return;
    }
    const Node list = in_->member(name);
    list.size(count);
    for (Index k = 0; k < count; ++k) list.item(k).size(span(k).second);
    matrix.setZero(shape.first, shape.second);
    for (Index k = 0; k < count; ++k) {
      list.item(k).copy_to(matrix.data() + span(k).first, span(k).second);
    }
  }

  /// The members "scalar" and "features", which the type fixes unless it is `Eigen::Dynamic`.
  template <class Scalar>
  void type(Index& features, Index fixed) const {
    if (in_) check_scalar<Scalar>(*in_);
    if (!in_) (*out_)["scalar"] = Node::scalar_name<Scalar>();
    copy("features", features, [&](const Node&) { return read_features(*in_, fixed); });
  }

 private:
  template <class T, class Read>
  void copy(const char* name, T& value, const Read& read) const {
    if (!in_) (*out_)[name] = value;
    if (in_) value = read(in_->member(name));
  }

  Json* out_ = nullptr;
  std::optional<Node> in_;
};

}  // namespace plumbline::detail::io
