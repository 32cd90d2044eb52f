#pragma once

#include <cstddef>
#include <type_traits>

#include "plumbline/io/json/node.hpp"
#include "plumbline/io/limits.hpp"

namespace plumbline {

/// A loaded stream keeps both as its own options: they describe the machine, and are not saved.
struct LoadOptions {
  std::size_t memory_limit = detail::default_memory_limit;
  /// For adding rows to `NormalEquations`. 0 is OpenMP's default.
  int threads = 0;
};

namespace detail {

/// docs/saving.md defines the format, and tests/io/version1 holds it to that. A change that
/// an older reader would misread needs a new version, and the reading code for the old one stays.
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

template <class T>
Json to_document(const T& value) {
  Json document = Format<T>::write(value);
  document["format"] = "plumbline";
  document["version"] = format_version;
  document["kind"] = Format<T>::kind;
  return document;
}

inline void check_heading(const Json& document, const char* kind) {
  if (!document.contains("format") || document["format"] != "plumbline") {
    reject(R"(it is not a saved model or stream: it lacks "format": "plumbline")");
  }
  const Index version = Node(document).member("version").integer(1);
  if (version > format_version) {
    reject("it has format version ", version, " but this Plumbline reads up to version ",
           format_version, "; load it with a newer Plumbline");
  }
  Node(document).member("kind").choice({kind});
}

template <class T>
T from_document(const Json& document, const LoadOptions& options) {
  check_heading(document, Format<T>::kind);
  return Format<T>::read(Node(document), options);
}

template <class Scalar>
Json json_array(const Scalar* values, Index count) {
  Json::array_t array(static_cast<std::size_t>(count));
  for (Json& item : array) {
    // JSON would hold a null in its place.
    if (!is_finite(*values)) reject("cannot save ", *values, "; every value must be finite");
    item = double{*values++};
  }
  return array;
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

}  // namespace detail
}  // namespace plumbline
