#pragma once

// Saves and loads models and streams. Needs nlohmann/json.
//
//     pl::save_json("model.json", model);
//     auto model = pl::load_json<pl::SvcModel>("model.json");
//
// They also convert to and from nlohmann::json, to be embedded in a larger document.

#include <filesystem>
#include <fstream>
#include <istream>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>
#include <type_traits>

#include "plumbline/io/json/format.hpp"
#include "plumbline/io/json/linear_models.hpp"
#include "plumbline/io/json/parse.hpp"
#include "plumbline/io/json/print.hpp"
#include "plumbline/io/json/streams.hpp"
#include "plumbline/io/json/svm_models.hpp"
#include "plumbline/io/output.hpp"

namespace plumbline {
namespace detail {

template <class Destination, class T>
void save(Destination& destination, const T& value) {
  if constexpr (std::is_same_v<T, Json>) {
    check_printable(value);
    write_text(destination, [&](Sink put) {
      print_json(value, put);
      put("\n");
    });
  } else {
    static_assert(has_format<T>, "save_json takes a model, a stream or an nlohmann::json");
    save(destination, to_document(value));
  }
}

template <class T>
T load(std::istream& in, const std::string& source, const LoadOptions& options) {
  if (!in) reject("cannot read ", source);
  return naming_source(source, [&] {
    Json document = JsonParser(in, options.memory_limit).parse();
    if constexpr (std::is_same_v<T, Json>) {
      return document;
    } else {
      static_assert(has_format<T>, "load_json gives a model, a stream or an nlohmann::json");
      return from_document<T>(document, options);
    }
  });
}

}  // namespace detail

/// Writes a model, a stream or any nlohmann::json. Throws std::system_error if writing fails.
template <class T>
void save_json(std::ostream& out, const T& value) {
  detail::save(out, value);
}

/// The same, to a file. If anything fails, the old file is left as it was.
template <class T>
void save_json(const std::filesystem::path& path, const T& value) {
  detail::save(path, value);
}

/// Reads to the end of the input. A model then predicts the same bits as the one that was saved,
/// and a stream carries on as that one would have. Throws InvalidInput or ResourceLimit.
template <class T>
T load_json(std::istream& in, const LoadOptions& options = {}) {
  return detail::load<T>(in, "the input", options);
}

template <class T>
T load_json(const std::filesystem::path& path, const LoadOptions& options = {}) {
  std::ifstream file(path, std::ios::binary);
  return detail::load<T>(file, path.string(), options);
}

}  // namespace plumbline

/// `nlohmann::json j = model;` and `j.get<Model>()`.
template <class T>
struct nlohmann::adl_serializer<T, std::enable_if_t<plumbline::detail::has_format<T>>> {
  template <class AnyJson>
  static void to_json(AnyJson& document, const T& value) {
    document = plumbline::detail::to_document(value);
  }

  static T from_json(const nlohmann::json& document) {
    return plumbline::detail::from_document<T>(document, {});
  }
};
