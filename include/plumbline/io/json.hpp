#pragma once

// Saves and loads models and streams. Needs nlohmann/json.
//
//     pl::save_json("model.json", model);
//     auto model = pl::load_json<pl::SvcModel>("model.json");
//
// They also convert to and from nlohmann::json, to be embedded in a larger document.

#include <nlohmann/json.hpp>
#include <type_traits>

#include "plumbline/io/json/linear_models.hpp"
#include "plumbline/io/json/streams.hpp"
#include "plumbline/io/json/svm_models.hpp"
#include "plumbline/io/json/table_models.hpp"

namespace plumbline {

/// Writes a model, a stream or any nlohmann::json to a path or a stream. If that fails it throws
/// std::system_error, and an old file is left as it was.
template <class T>
void save_json(const detail::io::Destination& file, const T& value) {
  if constexpr (std::is_same_v<T, nlohmann::json>) {
    detail::io::write_json(file, value);
  } else {
    static_assert(detail::io::has_format<T>,
                  "save_json takes a model, a stream or an nlohmann::json");
    detail::io::write_json(file, detail::io::to_document(value));
  }
}

/// Reads a path or a stream to its end. A model then predicts the same bits as the one that was
/// saved, and a stream carries on as that one would have. Throws InvalidInput or ResourceLimit.
template <class T>
T load_json(const detail::io::Source& file, const LoadOptions& options = {}) {
  detail::io::BlockReader in(file);
  return in.naming_it([&] {
    nlohmann::json document = detail::io::JsonParser(in, options.memory_limit).parse();
    if constexpr (std::is_same_v<T, nlohmann::json>) {
      return document;
    } else {
      static_assert(detail::io::has_format<T>,
                    "load_json gives a model, a stream or an nlohmann::json");
      return detail::io::from_document<T>(document, options);
    }
  });
}

}  // namespace plumbline

/// `nlohmann::json j = model;` and `j.get<Model>()`.
template <class T>
struct nlohmann::adl_serializer<T, std::enable_if_t<plumbline::detail::io::has_format<T>>> {
  template <class AnyJson>
  static void to_json(AnyJson& document, const T& value) {
    document = plumbline::detail::io::to_document(value);
  }

  static T from_json(const nlohmann::json& document) {
    return plumbline::detail::io::from_document<T>(document, {});
  }
};
