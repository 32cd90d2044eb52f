// Which flags go together. One that would have no effect is an error.
#pragma once

#include <initializer_list>

#include "flags.hpp"

namespace cli::flags {

using Flags = std::initializer_list<const char*>;

inline bool has_any(const CLI::App& app, Flags flags) {
  return std::ranges::any_of(flags, [&](const char* flag) { return app.count(flag) > 0; });
}

inline void only_for(const CLI::App& app, Flags flags, bool applies, const std::string& where) {
  for (const char* flag : flags) {
    if (app.count(flag) > 0 && !applies) refuse(flag, ": it is only for ", where);
  }
}

/// No flag of `these` goes with any of `those`.
inline void keep_apart(const CLI::App& app, Flags these, Flags those, const std::string& why) {
  for (const char* one : these) {
    for (const char* other : those) {
      if (app.count(one) > 0 && app.count(other) > 0) refuse(one, " excludes ", other, ": ", why);
    }
  }
}

inline void check_folds(const CLI::App& app, bool has_folds, const std::string& where) {
  only_for(app, {"--folds", "--time-order"}, has_folds, where);
  only_for(app, {"--seed"},
           has_any(app, {"--holdout"}) || (has_folds && !has_any(app, {"--time-order"})),
           "--holdout, and random folds");
}

/// The standard errors follow from what the weights are, and no guess is safe.
inline void settle_inference(FitArguments& fit, const TableOptions& table) {
  if (!table.clusters.empty()) fit.standard_errors = "clustered";
  fit.inference |= !fit.standard_errors.empty();
  // Fixed effects have standard errors even without --inference.
  if (fit.standard_errors.empty()) {
    fit.standard_errors = fit.weight_kind == "sampling" ? "hc1" : "classical";
  }
  if (!fit.inference) return;
  if (fit.loss.kind() >= pl::Loss::Kind::huber) {
    refuse("--loss ", fit.loss, " has no standard errors; --holdout scores it");
  }
  if (!table.weights.empty() && fit.weight_kind.empty()) {
    refuse("--weights: standard errors depend on what the weights are. Add --weight-kind counts if",
           " a row was seen so many times, precisions if a weight is 1 / variance, or sampling if",
           " they are a survey's");
  }
  if (fit.weight_kind == "sampling" && fit.standard_errors == "classical") {
    refuse("--standard-errors: classical errors do not hold under sampling weights; use hc1");
  }
  if ((fit.stream || fit.window) && fit.standard_errors != "classical") {
    refuse(fit.weight_kind == "sampling" ? "--weight-kind sampling"
           : !table.clusters.empty()     ? "--cluster"
                                         : "--standard-errors " + fit.standard_errors,
           " needs the rows, which ", fit.stream ? "--stream" : "--window", " does not keep");
  }
}

inline void settle_fit(const CLI::App& app, Arguments& arguments) {
  if (!app.parsed()) return;
  FitArguments& fit = arguments.fit;
  fit.is_least_squares = fit.loss.kind() == pl::Loss::Kind::squared && !fit.searches() &&
                         !has_any(app, {"--lasso", "--lower", "--upper", "--standardize"});
  arguments.table.takes_shares = fit.loss.kind() == pl::Loss::Kind::logistic;
  keep_apart(app, {"--inference", "--standard-errors", "--cluster"},
             {"--ridge", "--lasso", "--lower", "--upper"},
             "standard errors do not hold under a penalty or a bound");
  keep_apart(app, {"--stream"}, {"--plot", "--window"}, "it keeps no rows");
  keep_apart(app, {"--window"}, {"--holdout", "--holdout-last", "--verbose"}, "it makes many fits");
  only_for(app, {"--stream", "--window"}, fit.is_least_squares,
           "the squared loss, with no more than one plain --ridge");
  only_for(app, {"--keep"}, fit.window.has_value(), "--window, and predict");
  only_for(app, {"--standardize"}, has_any(app, {"--ridge", "--lasso"}), "--ridge and --lasso");
  only_for(app, {"--tolerance"}, !fit.is_least_squares,
           "--loss, --lasso and bounds; least squares is refined to 1e-12");
  only_for(app, {"--score", "--one-se"}, fit.searches(), "a search, such as --lasso cv");
  check_folds(app, fit.searches(), "a search, such as --lasso cv");
  settle_inference(fit, arguments.table);
}

inline void settle_svm(const CLI::App& app, Arguments& arguments) {
  if (!app.parsed()) return;
  SvmArguments& svm = arguments.svm;
  const bool has_target = svm.task != SvmTask::one_class;
  const bool classifies = svm.task == SvmTask::classification;
  if (svm.kernel.empty()) svm.kernel = has_target ? "linear" : "rbf";
  arguments.table.precomputed = svm.kernel == "precomputed";

  only_for(app, {"--cost", "--target", "--tune", "--plot"}, has_target,
           "classification and regression");
  only_for(app, {"--balanced", "--probabilities"}, classifies, "classification");
  only_for(app, {"--epsilon"}, svm.task == SvmTask::regression, "--task regression");
  keep_apart(app, {"--nu"}, {classifies ? "--cost" : "--epsilon"}, "it takes its place");
  if (svm.nu.is_searched && !classifies) refuse("--nu: only a classifier's can be searched for");
  if (svm.gamma.is_searched && !has_target) refuse("--gamma: one_class has no score to search by");
  only_for(app, {"--gamma"}, svm.kernel != "linear" && svm.kernel != "precomputed",
           "--kernel rbf, polynomial and sigmoid");
  only_for(app, {"--holdout", "--holdout-last", "--standardize", "--zero-based"},
           svm.kernel != "precomputed", "kernels that are not precomputed");
  only_for(app, {"--degree"}, svm.kernel == "polynomial", "--kernel polynomial");
  only_for(app, {"--coef0"}, svm.kernel == "polynomial" || svm.kernel == "sigmoid",
           "--kernel polynomial and sigmoid");
  only_for(app, {"--score"}, svm.searches(), "a search, such as --tune");
  check_folds(app, svm.searches() || svm.probabilities, "--tune and --probabilities");
  if (svm.kernel != "linear") {
    keep_apart(app, {"--export-libsvm"}, {"--standardize"},
               "LIBSVM's format can hold a scaling only under the linear kernel");
  }
}

}  // namespace cli::flags
