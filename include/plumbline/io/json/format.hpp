#pragma once

#include <memory>
#include <set>
#include <string>
#include <type_traits>
#include <utility>

#include "plumbline/io/json/node.hpp"
#include "plumbline/model/annotations.hpp"

namespace plumbline {

/// A loaded stream keeps both as its own options: they describe the machine, and are not saved.
struct LoadOptions {
  std::size_t memory_limit = detail::default_memory_limit;
  /// For adding rows to `NormalEquations`. 0 is OpenMP's default.
  int threads = 0;
};

namespace detail::io {

/// docs/reference/saving.md defines the format, and tests/io/version1 holds it to that. A change
/// that an older reader would misread needs a new version, and the reading code for the old one
/// stays.
inline constexpr Index format_version = 1;

/// Specialised for each type that can be saved, with
///
///     static constexpr const char* kind;
///     static Json write(const T&);
///     static T read(const Node&, const LoadOptions&);
template <class T>
struct Format {};

template <class T, class = void>
inline constexpr bool has_format = false;
template <class T>
inline constexpr bool has_format<T, std::void_t<decltype(Format<T>::kind)>> = true;

struct JsonMembers {
  Json object = Json::object();
};

/// The value at the end of a chain of members, or null.
inline const Json& find_member(const Json& document, std::initializer_list<const char*> names) {
  static const Json absent;
  const Json* value = &document;
  for (const char* name : names) value = value->contains(name) ? &(*value)[name] : &absent;
  return *value;
}

/// The command says it in its `table`.
inline bool says_zero_based(const Json& document) {
  return find_member(document, {"zero_based"}) == true ||
         find_member(document, {"table", "zero_based"}) == true;
}

template <class T>
Json to_document(const T& value) {
  Json document = Format<T>::write(value);
  document["format"] = "plumbline";
  document["version"] = format_version;
  document["kind"] = Format<T>::kind;
  if constexpr (std::is_base_of_v<Annotated<>, T>) {
    const auto& [members, zero_based] = annotations(value);
    if (members) document.insert(members->object.begin(), members->object.end());
    if (zero_based && !says_zero_based(document)) document["zero_based"] = true;
  }
  return document;
}

inline void check_heading(const Node& saved, const char* kind) {
  if (find_member(saved.json(), {"format"}) != "plumbline") {
    reject(R"(it is not a saved model or stream: it lacks "format": "plumbline")");
  }
  const Index version = saved.member("version").integer(1);
  if (version > format_version) {
    reject("it has format version ", version, " but this Plumbline reads up to version ",
           format_version, "; load it with a newer Plumbline");
  }
  saved.member("kind").choice({kind});
}

/// Adds to `kept` what a document holds beyond the members that were `read`.
inline void annotate(Annotations& kept, const Json& document, const std::set<std::string>& read) {
  JsonMembers others = kept.members ? *kept.members : JsonMembers{};
  for (const auto& member : document.items()) {
    if (read.count(member.key()) == 0) others.object[member.key()] = member.value();
  }
  if (!others.object.empty()) kept.members = std::make_shared<JsonMembers>(std::move(others));
  kept.zero_based = says_zero_based(document);
}

template <class T>
T from_document_of_its_kind(const Json& document, const LoadOptions& options) {
  std::set<std::string> read{"format"};
  const Node saved(document, &read);
  check_heading(saved, Format<T>::kind);
  T value = Format<T>::read(saved, options);
  if constexpr (std::is_base_of_v<Annotated<>, T>) annotate(annotations(value), document, read);
  return value;
}

template <class T>
T from_document(const Json& document, const LoadOptions& options) {
  return from_document_of_its_kind<T>(document, options);
}

/// The array of item(0), item(1), ...
template <class Item>
Json json_list(Index count, const Item& item) {
  Json::array_t array;
  array.reserve(static_cast<std::size_t>(count));
  for (Index i = 0; i < count; ++i) array.emplace_back(item(i));
  return array;
}

template <class Scalar>
Json json_array(const Scalar* values, Index count) {
  return json_list(count, [&](Index i) {
    // JSON would hold a null in its place.
    if (!is_finite(values[i])) reject("cannot save ", values[i], "; every value must be finite");
    return double{values[i]};
  });
}

template <class Vector>
Json json_array(const Vector& values) {
  return json_array(values.data(), values.size());
}

/// The member "features", which a type may fix.
inline Index read_features(const Node& saved, Index fixed = Eigen::Dynamic, Index least = 1) {
  const Node node = saved.member("features");
  const Index features = node.integer(least, max_file_features);
  if (fixed != Eigen::Dynamic && features != fixed) node.fail(text(fixed, " for this type"));
  return features;
}

/// Arithmetic in the other precision would not give the same bits.
template <class Scalar>
void check_scalar(const Node& saved) {
  saved.member("scalar").choice({Node::scalar_name<Scalar>()});
}

}  // namespace detail::io
}  // namespace plumbline
