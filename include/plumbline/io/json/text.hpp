#pragma once

#include <algorithm>
#include <array>
#include <clocale>
#include <cstring>
#include <istream>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "plumbline/io/input.hpp"
#include "plumbline/io/output.hpp"

// From text to a JSON value within limits, and back. nlohmann::json::parse has no limits, and lets
// the second of two members with one name overwrite the first.

namespace plumbline::detail::io {

using Json = nlohmann::json;

inline constexpr std::size_t max_json_depth = 64;

inline void check_json_depth(std::size_t depth) {
  if (depth > max_json_depth) {
    reject("arrays and objects are nested more than ", max_json_depth, " deep");
  }
}

/// nlohmann's lexer calls strtod with one byte of the locale's decimal mark, which misreads numbers
/// where that has two, as in Pashto. So this thread alone goes to the C locale while it parses.
class ClassicLocale {
#if defined(__unix__) || defined(__APPLE__)
 public:
  ClassicLocale() : before_(::uselocale(classic())) {}
  ~ClassicLocale() { ::uselocale(before_); }
  ClassicLocale(const ClassicLocale&) = delete;
  ClassicLocale& operator=(const ClassicLocale&) = delete;

 private:
  static locale_t classic() {
    static auto* const locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t before_;
#endif
};

/// Feeds nlohmann's parser and receives its events, charging both to one budget of memory.
class JsonParser : private std::streambuf {
 public:
  JsonParser(BlockReader& in, std::size_t memory_limit) : in_(in), memory_limit_(memory_limit) {}

  Json parse() {
    if (sgetc() == traits_type::eof()) reject("it is empty");
    [[maybe_unused]] const ClassicLocale classic;
    std::istream metered(this);
    Json::sax_parse(metered, this);
    return std::move(root_);
  }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*digits*/) { return add(value); }
  bool string(std::string& value) { return charge(node_bytes) && add(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }  // Text has none.

  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    if (open_.back()->contains(name)) reject("the member ", quoted_word(name), " appears twice");
    member_ = &(*open_.back())[name];
    return charge(node_bytes);
  }

  bool parse_error(std::size_t /*place*/, const std::string& token, const Json::exception& error) {
    if (has_ended_ && !open_.empty()) reject("it is cut short, after ", length_, " bytes");
    // "[json.exception.id] cause; last read: 'token'", and the token may be anything.
    std::string cause = std::strchr(error.what(), ' ') + 1;
    if (const std::size_t at = cause.rfind('\'' + token + '\''); at != std::string::npos) {
      cause.replace(at, token.size() + 2, quoted_word(token));
    }
    reject("it is not valid JSON: ", cause);
  }

 private:
  /// A block of the heap: a string, an array, an object or one of its members.
  static constexpr std::size_t node_bytes = 96;

  int_type underflow() override {
    const std::string_view block = in_.next();
    // The lexer would take it for the end of the text.
    if (const std::size_t at = block.find('\0'); at != std::string_view::npos) {
      reject("it is not valid JSON: byte ", length_ + at + 1,
             " is NUL, so it is damaged, or is not UTF-8 text");
    }
    length_ += block.size();
    has_ended_ = block.empty();
    charge(2 * block.size());  // The lexer keeps two copies of a token, which may be all the text.
    char* const first = const_cast<char*>(block.data());
    setg(first, first, first + block.size());
    return has_ended_ ? traits_type::eof() : traits_type::to_int_type(*first);
  }

  bool charge(std::size_t bytes) {
    bytes_ += static_cast<double>(bytes);
    check_memory(bytes_, memory_limit_, "the JSON read so far", "raise the limit");
    return true;
  }

  bool add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) member_ = &open_.back()->emplace_back();
    *member_ = std::move(value);
    return charge(2 * sizeof(Json));  // An array grows by doubling.
  }

  bool open(Json container) {
    add(std::move(container));
    open_.push_back(member_);
    check_json_depth(open_.size());
    return charge(node_bytes);
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  BlockReader& in_;
  std::size_t memory_limit_;
  std::size_t length_ = 0;
  bool has_ended_ = false;
  double bytes_ = 0;
  Json root_;
  Json* member_ = &root_;    ///< Where the latest value went, or where that of a key will go.
  std::vector<Json*> open_;  ///< The containers not yet closed, outermost first.
};

inline void check_printable(const Json& value, std::size_t depth = 1) {
  if (!value.is_structured()) return;
  check_json_depth(depth);
  for (const Json& item : value) check_printable(item, depth + 1);
}

inline std::string on_one_line(const Json& value) {
  try {
    return value.dump();
  } catch (const Json::type_error&) {
    reject("the JSON value holds text that is not UTF-8");
  }
}

/// Whether a value is a number, a vector, or an object of those.
inline bool is_shallow(const Json& value) {
  return value.is_primitive() || std::all_of(value.begin(), value.end(), [&](const Json& item) {
           return item.is_primitive() || (value.is_object() && item.is_array() && is_shallow(item));
         });
}

/// Laid out for reading and for diffs: a member or a vector on each line.
inline void print_json(const Json& value, Sink put, const std::string& margin = "\n") {
  const bool is_root = margin.size() == 1;
  if (is_shallow(value) && !(is_root && value.is_object())) return put(on_one_line(value));

  const std::string inner = margin + "  ";
  const char* separator = "";
  const auto print_item = [&](const std::string& name, const Json& item) {
    put(separator + inner + (value.is_object() ? on_one_line(name) + ": " : ""));
    print_json(item, put, inner);
    separator = ",";
  };
  // What a file is comes first, and the rest by name.
  constexpr std::array<const char*, 3> heading{"format", "version", "kind"};
  put(value.is_object() ? "{" : "[");
  for (const char* name : heading) {
    if (value.contains(name)) print_item(name, value[name]);
  }
  for (const auto& item : value.items()) {
    if (std::count(heading.begin(), heading.end(), item.key()) == 0) {
      print_item(item.key(), item.value());
    }
  }
  put(margin + (value.is_object() ? "}" : "]"));
}

inline void write_json(const Destination& file, const Json& value) {
  check_printable(value);
  write_text(file, [&](Sink put) {
    print_json(value, put);
    put("\n");
  });
}

}  // namespace plumbline::detail::io
