#include "arguments.hpp"

#include <iostream>

#include "flag_rules.hpp"
#include "flags.hpp"

namespace cli {
namespace {

using namespace flags;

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
  add_text(app, "-f,--formula", table.formula, "FORMULA",
           "In place of those three, as in R: 'log(y) ~ a*b + I(a^2) | group'")
      ->excludes("--target", "--features", "--ignore");
  add_list(app, "--categorical", table.categorical, "NAME[=LEVEL]",
           "Read a column as levels, with LEVEL as the reference");
  add_list(app, "--numeric", table.numeric, "NAME,...",
           "Read columns as numbers despite leading zeros");
  add_text(app, "--weights", table.weights, "NAME", "A column that says how much each row counts");
}

void add_training_flags(CLI::App& app, Arguments& arguments) {
  add_text(app, "-o,--output", arguments.model_file, "FILE", "Save the model, as JSON");
  add_text(app, "--plot", arguments.plot_file, "FILE.svg",
           "Draw the residuals or confusions, and any search");
  add_number(app, "--tolerance", arguments.tolerance, "For the gap (1e-8; for an SVM 1e-4)");
  add_value(app, "--time-limit", arguments.time_limit, "SECONDS", "Stop fitting then", seconds);
  app.add_flag("--standardize", arguments.standardize, "Treat each feature as of variance 1");
  app.add_flag("--verbose", arguments.verbose, "Print the solver's whole report");

  app.option_defaults()->group("Scoring and cross-validation");
  HoldoutArguments& holdout = arguments.holdout;
  auto* random = add_value(app, "--holdout", holdout.random, "SHARE",
                           "Keep a random share of the rows for scoring", share);
  add_value(app, "--holdout-last", holdout.last, "SHARE", "The same with the last rows", share)
      ->excludes(random);
  add_value(app, "--folds", arguments.folds, "NUMBER", "Of cross-validation (5)",
            whole_number<int>);
  app.add_flag("--time-order", arguments.in_time_order, "Predict each fold from earlier rows");
  add_value(app, "--seed", holdout.seed, "NUMBER", "For the random share and the folds (0)",
            whole_number<std::uint64_t>);
  Choices<pl::Score> scores;
  for (const auto& score :
       {pl::Score::accuracy(), pl::Score::balanced_accuracy(), pl::Score::auc(),
        pl::Score::log_loss(), pl::Score::deviance(), pl::Score::rmse(), pl::Score::r_squared()}) {
    scores.emplace_back(to_string(score.kind()), score);
  }
  add_choice(app, "--score", arguments.score, scores, "What a search goes by");
}

void add_design_flags(CLI::App& app, FitArguments& fit) {
  app.add_flag("--no-intercept", fit.no_intercept, "No constant term");
  app.add_flag("--stream", fit.stream, "Keep only sums, for a file larger than memory");
}

void add_keep_flag(CLI::App& app, Arguments& arguments) {
  add_list(app, "--keep", arguments.table.keep, "NAME,...", "Columns to copy to the output");
}

void add_fit_flags(CLI::App& app, Arguments& arguments) {
  FitArguments& fit = arguments.fit;
  add_value(app, "--loss", fit.loss, "LOSS",
            "(squared) logistic, poisson, gamma, tweedie:POWER, huber:DELTA or quantile:TAU",
            loss_flag);
  add_tried(app, "--ridge", fit.ridge, "The penalty on the squared coefficients (0)");
  add_tried(app, "--lasso", fit.lasso, "The penalty on their absolute values (0)");
  add_bounds(app, "--lower", fit.lower, "A bound on every slope, or on one");
  add_bounds(app, "--upper", fit.upper, "The same from above");
  add_value(app, "--window", fit.window, "ROWS", "A fit to each run of so many rows, as CSV",
            whole_number<Eigen::Index>);
  add_keep_flag(app, arguments);
  add_design_flags(app, fit);
  add_training_flags(app, arguments);
  app.add_flag("--one-se", fit.one_standard_error,
               "Take the strongest penalty within a standard error of the best");
  add_column_flags(app, arguments.table);

  app.option_defaults()->group("Inference");
  app.add_flag("--inference", fit.inference, "Print standard errors, tests and intervals");
  auto* kind = add_choice(app, "--standard-errors", fit.standard_errors,
                          words_of({"classical", "hc0", "hc1", "hc2", "hc3", "newey_west"}),
                          "Their kind; implies --inference");
  add_list(app, "--cluster", arguments.table.clusters, "NAME[,NAME]",
           "Cluster them, in one way or two; implies --inference")
      ->excludes(kind);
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
  add_tried(app, "-C,--cost", svm.C, "The price of an error (1)");
  add_number(app, "--epsilon", svm.epsilon,
             "Regression: errors up to this size are free (0.1; less if the target varies little)");
  add_tried(app, "--nu", svm.nu,
            "The share of rows in error, in place of -C or --epsilon (for one_class 0.5)");
  add_tried(app, "--gamma", svm.gamma, "Of the kernel (1 / the sum of the features' variances)");
  add_value(app, "--degree", svm.degree, "NUMBER", "Of the polynomial kernel (3)",
            whole_number<int>);
  add_number(app, "--coef0", svm.coef0, "Of the polynomial and sigmoid kernels (0)");
  app.add_flag("--tune", svm.tune, "Choose C and gamma, unless given, by cross-validation");
  app.add_flag("--probabilities", svm.probabilities, "Calibrate, for predict --probabilities");
  app.add_flag("--balanced", svm.balanced, "Give every class the same total weight");
  add_text(app, "--export-libsvm", svm.libsvm_file, "FILE", "Save the model for svm-predict");
  add_training_flags(app, arguments);
  add_column_flags(app, arguments.table);
}

void add_predict_flags(CLI::App& app, Arguments& arguments) {
  PredictArguments& predict = arguments.predict;
  add_text(app, "MODEL", arguments.model_file, "", "From --output, the library or LIBSVM")
      ->required();
  add_keep_flag(app, arguments);
  app.add_flag("--drop-unseen", arguments.table.drop_unseen,
               "Drop rows with a level that the model does not know");
  app.add_flag("--probabilities", predict.probabilities, "Add that of each class");
  app.add_flag("--decision-values", predict.decision_values, "Add the model's raw values");
  auto* interval =
      add_choice(app, "--interval", predict.interval, words_of({"confidence", "prediction"}),
                 "Add one for the mean, or for a new value; needs fit --inference");
  add_value(app, "--coverage", predict.coverage, "SHARE", "Of the interval (0.95)", share)
      ->needs(interval);
}

constexpr const char* examples = R"(Examples:
  plumbline fit houses.csv --target price --inference --holdout 0.2 --output model.json
  plumbline fit claims.csv --formula 'n ~ age + fuel + offset(log(years))' --loss poisson
  plumbline fit genes.csv --target yield --lasso cv --standardize --plot path.svg
  plumbline diagnose houses.csv --ignore price
  plumbline svm cells.csv --target kind --kernel rbf --standardize --tune --holdout 0.2
  plumbline predict model.json new_houses.csv --keep address --interval prediction

plumbline COMMAND --help lists a command's flags.
Exit status: 0 done, 1 the system failed, 2 bad input, 3 not converged, 130 interrupted.)";

}  // namespace

std::variant<Arguments, Exit> parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Linear models and support vector machines, with evidence.", "plumbline");
  app.set_version_flag("--version", "plumbline " PLUMBLINE_COMMAND_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);

  CLI::App& fit = *app.add_subcommand("fit", "Fit a linear model");
  CLI::App& diagnose = *app.add_subcommand("diagnose", "Find dependent and suspect columns");
  CLI::App& svm = *app.add_subcommand("svm", "Train a support vector machine");
  CLI::App& predict = *app.add_subcommand("predict", "Apply a saved model to new rows");
  app.footer(examples);

  add_fit_flags(fit, arguments);
  add_design_flags(diagnose, arguments.fit);
  add_column_flags(diagnose, arguments.table);
  add_svm_flags(svm, arguments);
  add_predict_flags(predict, arguments);
  for (CLI::App* command : {&fit, &diagnose, &svm, &predict}) {
    command->option_defaults()->group("Options");
    add_file_flags(*command, arguments);
  }

  try {
    app.parse(shielded_words(argc, argv));
    settle_fit(fit, arguments);
    settle_svm(svm, arguments);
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
