// Kinds of flag, and how the word of each is read.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "arguments.hpp"
#include "shared/loss_named.hpp"

namespace cli::flags {

/// CLI11 gives meanings of its own to values such as [NA], {} and 010, and they change from version
/// to version. So it only hands over words, and those that it would rewrite end in this meanwhile.
inline constexpr char shield = '\0';

/// Last first, as CLI11 takes them.
inline Names shielded_words(int argc, char** argv) {
  Names words;
  for (int k = argc - 1; k > 0; --k) {
    std::string& word = words.emplace_back(argv[k]);
    if (word.ends_with(']') || word.ends_with("{}") || word.ends_with("%%")) word += shield;
  }
  return words;
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... cause) {
  throw CLI::ValidationError(text(cause...));
}

/// A flag that takes one word each time, so that it never swallows the file's name.
inline CLI::Option* add_word(CLI::App& app, const std::string& flag, const std::string& type,
                             const std::string& help,
                             const std::function<void(const std::string&)>& take) {
  const auto unshield = [take](std::string word) {
    std::erase(word, shield);
    // An unset variable in a script would otherwise stand for the default.
    if (word.empty()) refuse("its value is empty");
    take(word);
  };
  return app.add_option(flag, CLI::callback_t(), help)->each(unshield)->type_name(type);
}

/// Sets `result` to read(word).
template <class Result, class Read>
CLI::Option* add_value(CLI::App& app, const std::string& flag, Result& result,
                       const std::string& type, const std::string& help, Read read) {
  return add_word(app, flag, type, help,
                  [&result, read](const std::string& word) { result = read(word); });
}

inline CLI::Option* add_text(CLI::App& app, const std::string& flag, std::string& result,
                             const std::string& type, const std::string& help) {
  return add_value(app, flag, result, type, help, std::identity());
}

inline CLI::Option* add_list(CLI::App& app, const std::string& flag, Names& list,
                             const std::string& type, const std::string& help) {
  const auto append = [&list](const std::string& word) { list.push_back(word); };
  return add_word(app, flag, type, help, append)->take_all();
}

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

/// A flag that takes one of these words, and sets `result` to what it stands for.
template <class Value, class Result>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Result& result,
                        const Choices<Value>& choices, const std::string& help) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  return add_value(app, flag, result, words, help, [=](const std::string& word) {
    for (const auto& [name, value] : choices) {
      if (name == word) return value;
    }
    refuse(word, " is not one of ", words);
  });
}

inline Choices<std::string> words_of(const Names& words) {
  Choices<std::string> choices;
  for (const std::string& word : words) choices.emplace_back(word, word);
  return choices;
}

template <class Integer>
Integer whole_number(const std::string& word) {
  Integer value = 0;
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (*stop != '\0' || word.starts_with('-')) refuse(word, " is not 0, 1, 2, ...");
  if (error != std::errc()) refuse(word, " is too large");
  return value;
}

inline double real_number(const std::string& word) {
  if (word == "inf") return HUGE_VAL;
  const auto value = parse_plain(word);
  if (!value) refuse(word, " is not a number such as 0.5 or 1e-3");
  return *value;
}

template <class Result>
CLI::Option* add_number(CLI::App& app, const std::string& flag, Result& result,
                        const std::string& help) {
  return add_value(app, flag, result, "NUMBER", help, real_number);
}

inline double share(const std::string& word) {
  const double value = parse_plain(word).value_or(0);
  if (value <= 0 || value >= 1) refuse(word, " is not between 0 and 1, such as 0.2");
  return value;
}

/// K, KB and KiB are all 1024 bytes.
inline std::size_t byte_count(const std::string& word) {
  const std::size_t unit_start = word.find_last_of("0123456789.") + 1;
  const std::string unit = lower_case(trimmed(std::string_view(word).substr(unit_start)));
  double scale = unit.empty() || unit == "b" ? 1 : 0;
  int power = 0;
  for (const std::string prefix : {"k", "m", "g", "t", "p", "e"}) {
    power += 10;
    for (const char* suffix : {"", "b", "i", "ib"}) {
      if (unit == prefix + suffix) scale = std::ldexp(1, power);
    }
  }
  const double bytes = scale * parse_plain(word.substr(0, unit_start)).value_or(0);
  if (bytes < 1) refuse(word, " is not a size such as 500MB or 1.5GB");
  if (bytes >= static_cast<double>(SIZE_MAX)) refuse(word, " is too large");
  return static_cast<std::size_t>(bytes);
}

inline char delimiter_named(const std::string& word) {
  if (word == "tab" || word == "\\t") return '\t';
  if (word == "space") return ' ';
  if (word.size() == 1 && word.find_first_of("\"\r\n") == std::string::npos) return word[0];
  refuse("it must be one character, tab or space");
}

inline double seconds(const std::string& word) {
  const double value = real_number(word);
  if (value < 0) refuse(word, " is less than 0");
  return value;
}

/// 0.5, or 0.1,1,10, or cv.
inline Tried tried_values(const std::string& word) {
  if (word == "cv") return {.is_searched = true};
  Tried tried;
  for (std::size_t start = 0, stop = 0; start <= word.size(); start = stop + 1) {
    stop = std::min(word.find(',', start), word.size());
    const auto value = word == "inf" ? HUGE_VAL : parse_plain(word.substr(start, stop - start));
    // 1,5 could be a decimal comma, so a list has at least three values.
    if (!value || std::ranges::count(word, ',') == 1) {
      refuse(word, " is not a number such as 0.5, three or more such as 0.1,1,10, or cv");
    }
    tried.values.push_back(*value);
  }
  tried.is_searched = tried.values.size() > 1;
  return tried;
}

inline CLI::Option* add_tried(CLI::App& app, const std::string& flag, Tried& result,
                              const std::string& help) {
  return add_value(app, flag, result, "NUMBER|LIST|cv", help, tried_values);
}

/// 0, or NAME=0. The name may itself be that of a level, as in region=west=0.
inline CLI::Option* add_bounds(CLI::App& app, const std::string& flag, std::vector<Bound>& bounds,
                               const std::string& help) {
  const auto append = [&bounds](const std::string& word) {
    const std::size_t start = word.rfind('=') + 1;
    const std::string number = word.substr(start);
    if (start == 1) refuse(word, " has no name before the =");
    bounds.push_back({word.substr(0, std::max<std::size_t>(start, 1) - 1),
                      number == "-inf" ? -HUGE_VAL : real_number(number)});
  };
  return add_word(app, flag, "[NAME=]NUMBER", help, append)->take_all();
}

inline pl::Loss loss_flag(const std::string& word) try {
  return loss_named(word);
} catch (const pl::InvalidInput& error) {
  refuse(error.what());
}

}  // namespace cli::flags
