#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>
#include <utility>
#include <vector>

namespace cli {
namespace {

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

/// A flag that takes one of these words, and sets `result` to what it stands for.
template <class Value, class Result>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Result& result,
                        const Choices<Value>& choices, const std::string& help) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  const auto set = [=, &result](const std::string& word) {
    for (const auto& [name, value] : choices) {
      if (name != word) continue;
      result = value;
      return;
    }
    throw CLI::ValidationError(flag, word + " is not one of " + words);
  };
  return app.add_option_function<std::string>(flag, set, help)->type_name(words);
}

template <class Number>
CLI::Option* add_number(CLI::App& app, const std::string& flag, std::optional<Number>& result,
                        const std::string& help) {
  const auto set = [&result](const Number& value) { result = value; };
  return app.add_option_function<Number>(flag, set, help)->type_name("NUMBER");
}

/// It takes one value each time, so that it never swallows the file's name.
template <class List>
CLI::Option* add_list(CLI::App& app, const std::string& flag, List& list, const std::string& type,
                      const std::string& help) {
  return app.add_option(flag, list, help)->allow_extra_args(false)->type_name(type);
}

CLI::Validator unsigned_only() {
  const auto check = [](const std::string& word) {
    const bool is_plain = word.find_first_not_of("0123456789") == std::string::npos;
    // CLI11 would read 010 as octal.
    return is_plain && (word == "0" || !word.starts_with('0')) ? "" : word + " is not 0, 1, 2, ...";
  };
  return {check, ""};
}

char delimiter_named(const std::string& word) {
  if (word == "tab" || word == "\\t") return '\t';
  if (word == "space") return ' ';
  if (word.size() == 1 && word.find_first_of("\"\r\n") == std::string::npos) return word[0];
  throw CLI::ValidationError("--delimiter", "it must be one character, tab or space");
}

void add_file_flags(CLI::App& app, Arguments& arguments) {
  TableOptions& table = arguments.table;
  app.add_option("FILE", arguments.file, "CSV or LIBSVM data; - or nothing is standard input")
      ->type_name("");
  app.add_flag("--json", arguments.json, "Print JSON");
  app.add_option("--memory-limit", table.memory_limit, "For the rows, and again for the fit (4GB)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");

  app.option_defaults()->group("Missing values (an empty cell, NA or NaN is an error by default)");
  add_list(app, "--missing", table.missing, "CODE", "Another mark for them, such as -200");
  add_list(app, "--level", table.level_words, "WORD",
           "In a text column, NA or the like is a level");
  app.add_flag("--drop-incomplete", table.drop_incomplete, "Drop rows that lack a value in use");

  app.option_defaults()->group("The file (seldom needed: a message says when)");
  add_choice<Format>(app, "--format", table.format,
                     {{"csv", Format::csv}, {"libsvm", Format::libsvm}}, "The kind of file");
  app.add_option_function<std::string>(
         "--delimiter", [&](const std::string& word) { table.delimiter = delimiter_named(word); },
         "One character, tab or space")
      ->type_name("CHAR");
  add_choice<char>(app, "--decimal", table.decimal_mark, {{"point", '.'}, {"comma", ','}},
                   "The decimal mark");
  add_number(app, "--header", table.header_line, "The line with the names; 0 if there is none")
      ->check(unsigned_only())
      ->type_name("LINE");
  add_list(app, "--skip-lines", table.skip_lines, "LINE,...", "Lines that are not data")
      ->delimiter(',')
      ->check(unsigned_only());
  app.add_flag("--zero-based", table.zero_based, "LIBSVM indices start at 0");
}

void add_column_flags(CLI::App& app, TableOptions& table) {
  app.option_defaults()->group("Columns of a CSV file");
  app.add_option("-y,--target", table.target, "The column to predict")->type_name("NAME");
  auto* features = add_list(app, "-x,--features", table.features, "NAME,...",
                            "The columns to predict it from (all the others)");
  add_list(app, "--ignore", table.ignore, "NAME,...", "Columns to leave out")->excludes(features);
  add_list(app, "--categorical", table.categorical, "NAME[=LEVEL]",
           "Read a column as levels, with LEVEL as the reference");
  app.add_option("--weights", table.weights, "A column that says how many times each row counts")
      ->type_name("NAME");
}

void add_training_flags(CLI::App& app, Arguments& arguments) {
  const auto check = [](const std::string& word) {
    const double value = std::strtod(word.c_str(), nullptr);
    const bool is_plain = word.find_first_not_of("0123456789.eE-") == std::string::npos;
    return is_plain && value > 0 && value < 1 ? "" : word + " is not between 0 and 1, such as 0.2";
  };
  const CLI::Validator share(check, "");
  HoldoutArguments& holdout = arguments.holdout;
  app.add_option("-o,--output", arguments.model_file, "Save the model, as JSON")->type_name("FILE");
  auto* random =
      app.add_option("--holdout", holdout.random, "Keep a random share of the rows for scoring")
          ->check(share)
          ->type_name("SHARE");
  app.add_option("--holdout-last", holdout.last, "The same with the last rows")
      ->check(share)
      ->type_name("SHARE")
      ->excludes(random);
  app.add_option("--seed", holdout.seed, "For the random share (0)")
      ->check(unsigned_only())
      ->type_name("NUMBER")
      ->needs(random);
}

void add_design_flags(CLI::App& app, LeastSquaresArguments& fit) {
  app.add_flag("--no-intercept", fit.no_intercept, "No constant term");
  app.add_flag("--stream", fit.stream, "Keep only sums, for a file larger than memory");
}

void add_fit_flags(CLI::App& app, Arguments& arguments) {
  LeastSquaresArguments& fit = arguments.least_squares;
  auto* ridge = app.add_option("--ridge", fit.ridge, "The penalty on the squared coefficients (0)")
                    ->type_name("NUMBER");
  app.add_flag("--inference", fit.inference, "Print standard errors, tests and intervals")
      ->excludes(ridge);
  app.add_option("--standard-errors", fit.standard_errors, "Their kind; implies --inference")
      ->check(CLI::IsMember({"classical", "hc0", "hc1", "hc2", "hc3", "newey_west"}))
      ->each([&](const std::string&) { fit.inference = true; })
      ->type_name("KIND")
      ->excludes(ridge);
  add_design_flags(app, fit);
  add_training_flags(app, arguments);
  add_column_flags(app, arguments.table);
  app.add_option("--precisions", arguments.table.weights, "Weights that are 1 / variance of a row")
      ->each([&](const std::string&) { fit.weights_are_precisions = true; })
      ->type_name("NAME")
      ->excludes("--weights");
}

void add_svm_flags(CLI::App& app, Arguments& arguments) {
  SvmArguments& svm = arguments.svm;
  add_choice<SvmTask>(app, "--task", svm.task,
                      {{"classification", SvmTask::classification},
                       {"regression", SvmTask::regression},
                       {"one_class", SvmTask::one_class}},
                      "What to learn (classification)");
  app.add_option("--kernel", svm.kernel, "(linear; rbf for one_class)")
      ->check(CLI::IsMember({"linear", "rbf", "polynomial", "sigmoid"}))
      ->type_name("KIND");
  add_number(app, "-C,--cost", svm.C, "The price of an error (1)");
  add_number(app, "--epsilon", svm.epsilon, "Regression: errors up to this size are free (0.1)");
  add_number(app, "--nu", svm.nu, "One class: the share of the rows left outside (0.5)");
  add_number(app, "--gamma", svm.gamma, "Of the kernel (1 / the sum of the features' variances)");
  add_number(app, "--degree", svm.degree, "Of the polynomial kernel (3)");
  add_number(app, "--coef0", svm.coef0, "Of the polynomial and sigmoid kernels (0)");
  app.add_flag("--standardize", svm.standardize, "Scale each feature to mean 0 and variance 1");
  app.add_flag("--balanced", svm.balanced, "Give every class the same total weight");
  add_number(app, "--tolerance", svm.tolerance, "For the duality gap and KKT residual (1e-4)");
  add_number(app, "--time-limit", svm.time_limit, "Stop training then")->type_name("SECONDS");
  add_training_flags(app, arguments);
  add_column_flags(app, arguments.table);
}

void refuse_idle_flags(const CLI::App& app, const SvmArguments& svm) {
  const auto only_for = [&](const char* flag, bool applies, const std::string& where) {
    if (app.count(flag) > 0 && !applies)
      throw CLI::ValidationError(flag, "it is only for " + where);
  };
  const bool has_target = svm.task != SvmTask::one_class;
  for (const char* flag : {"--cost", "--target"}) {
    only_for(flag, has_target, "classification and regression");
  }
  only_for("--balanced", svm.task == SvmTask::classification, "classification");
  only_for("--epsilon", svm.task == SvmTask::regression, "--task regression");
  only_for("--nu", !has_target, "--task one_class");
  only_for("--gamma", svm.kernel != "linear", "--kernel rbf, polynomial and sigmoid");
  only_for("--degree", svm.kernel == "polynomial", "--kernel polynomial");
  only_for("--coef0", svm.kernel == "polynomial" || svm.kernel == "sigmoid",
           "--kernel polynomial and sigmoid");
}

/// An unset variable in a script would otherwise stand for the default.
void refuse_empty_values(const CLI::App& command) {
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& value : option->results()) {
      if (value.empty()) throw CLI::ValidationError(option->get_name(), "its value is empty");
    }
  }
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
  predict.add_option("MODEL", arguments.model_file, "From --output, the library or LIBSVM")
      ->type_name("")
      ->required();
  for (CLI::App* command : {&fit, &diagnose, &svm, &predict}) {
    command->option_defaults()->group("Options");
    add_file_flags(*command, arguments);
  }

  try {
    app.parse(argc, argv);
    for (const CLI::App* command : app.get_subcommands()) refuse_empty_values(*command);
    if (arguments.svm.kernel.empty()) {
      arguments.svm.kernel = arguments.svm.task == SvmTask::one_class ? "rbf" : "linear";
    }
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
