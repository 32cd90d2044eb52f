#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <functional>
#include <iostream>
#include <utility>
#include <vector>

#include "table/text.hpp"

namespace cli {
namespace {

/// CLI11 gives meanings of its own to values such as [NA], {} and 010, and they change from version
/// to version. So it only hands over words, and those that it would rewrite end in this meanwhile.
constexpr char shield = '\0';

/// Last first, as CLI11 takes them.
Names shielded_words(int argc, char** argv) {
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
CLI::Option* add_word(CLI::App& app, const std::string& flag, const std::string& type,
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

CLI::Option* add_text(CLI::App& app, const std::string& flag, std::string& result,
                      const std::string& type, const std::string& help) {
  return add_value(app, flag, result, type, help, std::identity());
}

CLI::Option* add_list(CLI::App& app, const std::string& flag, Names& list, const std::string& type,
                      const std::string& help) {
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

Choices<std::string> words_of(const Names& words) {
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

double real_number(const std::string& word) {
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

double share(const std::string& word) {
  const double value = parse_plain(word).value_or(0);
  if (value <= 0 || value >= 1) refuse(word, " is not between 0 and 1, such as 0.2");
  return value;
}

/// K, KB and KiB are all 1024 bytes.
std::size_t byte_count(const std::string& word) {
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

char delimiter_named(const std::string& word) {
  if (word == "tab" || word == "\\t") return '\t';
  if (word == "space") return ' ';
  if (word.size() == 1 && word.find_first_of("\"\r\n") == std::string::npos) return word[0];
  refuse("it must be one character, tab or space");
}

void add_file_flags(CLI::App& app, Arguments& arguments) {
  TableOptions& table = arguments.table;
  add_text(app, "FILE", arguments.file, "", "CSV or LIBSVM data; - or nothing is standard input");
  app.add_flag("--json", arguments.json, "Print JSON");
  add_value(app, "--memory-limit", table.memory_limit, "SIZE",
            "For the rows, and again for the fit (4GB)", byte_count);

  app.option_defaults()->group("Missing values (an empty cell, NA or NaN is an error by default)");
  add_list(app, "--missing", table.missing, "CODE", "Another mark for them, such as -200");
  add_list(app, "--level", table.level_words, "WORD",
           "In a text column, NA or the like is a level");
  app.add_flag("--drop-incomplete", table.drop_incomplete, "Drop rows that lack a value in use");

  app.option_defaults()->group("The file (seldom needed: a message says when)");
  add_choice<Format>(app, "--format", table.format,
                     {{"csv", Format::csv}, {"libsvm", Format::libsvm}}, "The kind of file");
  add_value(app, "--delimiter", table.delimiter, "CHAR", "One character, tab or space",
            delimiter_named);
  add_choice<char>(app, "--decimal", table.decimal_mark, {{"point", '.'}, {"comma", ','}},
                   "The decimal mark");
  add_value(app, "--header", table.header_line, "LINE",
            "The line with the names; 0 if there is none", whole_number<std::size_t>);
  const auto skip = [&table](const std::string& line) {
    table.skip_lines.push_back(whole_number<std::size_t>(line));
  };
  add_word(app, "--skip-lines", "LINE,...", "Lines that are not data", skip)
      ->delimiter(',')
      ->take_all();
  app.add_flag("--zero-based", table.zero_based, "LIBSVM indices start at 0");
}

void add_column_flags(CLI::App& app, TableOptions& table) {
  app.option_defaults()->group("Columns of a CSV file");
  add_text(app, "-y,--target", table.target, "NAME", "The column to predict");
  auto* features = add_list(app, "-x,--features", table.features, "NAME,...",
                            "The columns to predict it from (all the others)");
  add_list(app, "--ignore", table.ignore, "NAME,...", "Columns to leave out")->excludes(features);
  add_list(app, "--categorical", table.categorical, "NAME[=LEVEL]",
           "Read a column as levels, with LEVEL as the reference");
  add_list(app, "--numeric", table.numeric, "NAME,...",
           "Read columns as numbers despite leading zeros");
  add_text(app, "--weights", table.weights, "NAME", "A column that says how much each row counts");
}

void add_training_flags(CLI::App& app, Arguments& arguments) {
  HoldoutArguments& holdout = arguments.holdout;
  add_text(app, "-o,--output", arguments.model_file, "FILE", "Save the model, as JSON");
  auto* random = add_value(app, "--holdout", holdout.random, "SHARE",
                           "Keep a random share of the rows for scoring", share);
  add_value(app, "--holdout-last", holdout.last, "SHARE", "The same with the last rows", share)
      ->excludes(random);
  add_value(app, "--seed", holdout.seed, "NUMBER", "For the random share (0)",
            whole_number<std::uint64_t>)
      ->needs(random);
}

void add_design_flags(CLI::App& app, LeastSquaresArguments& fit) {
  app.add_flag("--no-intercept", fit.no_intercept, "No constant term");
  app.add_flag("--stream", fit.stream, "Keep only sums, for a file larger than memory");
}

void add_fit_flags(CLI::App& app, Arguments& arguments) {
  LeastSquaresArguments& fit = arguments.least_squares;
  auto* ridge =
      add_number(app, "--ridge", fit.ridge, "The penalty on the squared coefficients (0)");
  app.add_flag("--inference", fit.inference, "Print standard errors, tests and intervals")
      ->excludes(ridge);
  add_choice(app, "--standard-errors", fit.standard_errors,
             words_of({"classical", "hc0", "hc1", "hc2", "hc3", "newey_west"}),
             "Their kind; implies --inference")
      ->excludes(ridge);
  add_design_flags(app, fit);
  add_training_flags(app, arguments);
  add_column_flags(app, arguments.table);
  add_choice(app, "--weight-kind", fit.weight_kind, words_of({"counts", "precisions", "sampling"}),
             "What the weights are, which --inference must be told")
      ->needs("--weights");
  add_text(app, "--precisions", arguments.table.weights, "NAME",
           "Short for --weights NAME --weight-kind precisions")
      ->each([&fit](const std::string&) { fit.weight_kind = "precisions"; })
      ->excludes("--weights");
}

void add_svm_flags(CLI::App& app, Arguments& arguments) {
  SvmArguments& svm = arguments.svm;
  add_choice<SvmTask>(app, "--task", svm.task,
                      {{"classification", SvmTask::classification},
                       {"regression", SvmTask::regression},
                       {"one_class", SvmTask::one_class}},
                      "What to learn (classification)");
  add_choice(app, "--kernel", svm.kernel,
             words_of({"linear", "rbf", "polynomial", "sigmoid", "precomputed"}),
             "(linear; rbf for one_class)");
  add_number(app, "-C,--cost", svm.C, "The price of an error (1)");
  add_number(app, "--epsilon", svm.epsilon,
             "Regression: errors up to this size are free (0.1; less if the target varies little)");
  add_number(app, "--nu", svm.nu, "One class: the share of the rows left outside (0.5)");
  add_number(app, "--gamma", svm.gamma, "Of the kernel (1 / the sum of the features' variances)");
  add_value(app, "--degree", svm.degree, "NUMBER", "Of the polynomial kernel (3)",
            whole_number<int>);
  add_number(app, "--coef0", svm.coef0, "Of the polynomial and sigmoid kernels (0)");
  app.add_flag("--standardize", svm.standardize, "Scale each feature to mean 0 and variance 1");
  app.add_flag("--balanced", svm.balanced, "Give every class the same total weight");
  add_number(app, "--tolerance", svm.tolerance, "For the duality gap and KKT residual (1e-4)");
  add_number(app, "--time-limit", svm.time_limit, "Stop training then")->type_name("SECONDS");
  add_training_flags(app, arguments);
  add_column_flags(app, arguments.table);
}

/// The standard errors follow from what the weights are, and no guess is safe.
void settle_inference(LeastSquaresArguments& fit, bool has_weights) {
  fit.inference |= !fit.standard_errors.empty();
  if (!fit.inference) return;
  if (has_weights && fit.weight_kind.empty()) {
    refuse("--weights: standard errors depend on what the weights are. Add --weight-kind counts if",
           " a row was seen so many times, precisions if a weight is 1 / variance, or sampling if",
           " they are a survey's");
  }
  if (fit.standard_errors.empty()) {
    fit.standard_errors = fit.weight_kind == "sampling" ? "hc1" : "classical";
  }
  if (fit.weight_kind == "sampling" && fit.standard_errors == "classical") {
    refuse("--standard-errors: classical errors do not hold under sampling weights; use hc1");
  }
  if (fit.stream && fit.standard_errors != "classical") {
    refuse(fit.weight_kind == "sampling" ? "--weight-kind sampling"
                                         : "--standard-errors " + fit.standard_errors,
           " needs the rows, which --stream does not keep");
  }
}

void refuse_idle_flags(const CLI::App& app, const SvmArguments& svm) {
  const auto only_for = [&](const char* flag, bool applies, const std::string& where) {
    if (app.count(flag) > 0 && !applies) refuse(flag, ": it is only for ", where);
  };
  const bool has_target = svm.task != SvmTask::one_class;
  for (const char* flag : {"--cost", "--target"}) {
    only_for(flag, has_target, "classification and regression");
  }
  only_for("--balanced", svm.task == SvmTask::classification, "classification");
  only_for("--epsilon", svm.task == SvmTask::regression, "--task regression");
  only_for("--nu", !has_target, "--task one_class");
  only_for("--gamma", svm.kernel != "linear" && svm.kernel != "precomputed",
           "--kernel rbf, polynomial and sigmoid");
  for (const char* flag : {"--holdout", "--holdout-last", "--standardize", "--zero-based"}) {
    only_for(flag, svm.kernel != "precomputed", "kernels that are not precomputed");
  }
  only_for("--degree", svm.kernel == "polynomial", "--kernel polynomial");
  only_for("--coef0", svm.kernel == "polynomial" || svm.kernel == "sigmoid",
           "--kernel polynomial and sigmoid");
}

constexpr const char* examples = R"(Examples:
  plumbline fit houses.csv --target price --inference --holdout 0.2 --output model.json
  plumbline diagnose houses.csv --ignore price
  plumbline svm cells.csv --target kind --kernel rbf --standardize --holdout 0.2
  plumbline predict model.json new_houses.csv

plumbline COMMAND --help lists a command's flags.
Exit status: 0 done, 1 the system failed, 2 bad input, 3 not converged, 130 interrupted.)";

}  // namespace

std::variant<Arguments, Exit> parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Least squares and support vector machines, with evidence.", "plumbline");
  app.set_version_flag("--version", "plumbline " PLUMBLINE_COMMAND_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);

  CLI::App& fit = *app.add_subcommand("fit", "Fit a linear model by least squares");
  CLI::App& diagnose = *app.add_subcommand("diagnose", "Find dependent and suspect columns");
  CLI::App& svm = *app.add_subcommand("svm", "Train a support vector machine");
  CLI::App& predict = *app.add_subcommand("predict", "Apply a saved model to new rows");
  app.footer(examples);

  add_fit_flags(fit, arguments);
  add_design_flags(diagnose, arguments.least_squares);
  add_column_flags(diagnose, arguments.table);
  add_svm_flags(svm, arguments);
  add_text(predict, "MODEL", arguments.model_file, "", "From --output, the library or LIBSVM")
      ->required();
  for (CLI::App* command : {&fit, &diagnose, &svm, &predict}) {
    command->option_defaults()->group("Options");
    add_file_flags(*command, arguments);
  }

  try {
    app.parse(shielded_words(argc, argv));
    settle_inference(arguments.least_squares, !arguments.table.weights.empty());
    if (arguments.svm.kernel.empty()) {
      arguments.svm.kernel = arguments.svm.task == SvmTask::one_class ? "rbf" : "linear";
    }
    arguments.table.precomputed = arguments.svm.kernel == "precomputed";
    refuse_idle_flags(svm, arguments.svm);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::success : Exit::bad_input;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return Exit::bad_input;
  }
  if (diagnose.parsed()) arguments.command = Command::diagnose;
  if (svm.parsed()) arguments.command = Command::svm;
  if (predict.parsed()) arguments.command = Command::predict;
  return arguments;
}

}  // namespace cli
