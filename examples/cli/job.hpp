#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

#include "arguments.hpp"
#include "chart.hpp"
#include "input.hpp"
#include "model.hpp"
#include "plumbline/core/status.hpp"
#include "shared/outputs.hpp"
#include "shared/report.hpp"
#include "terminal.hpp"

namespace cli {

/// One run of `fit`, `svm` or `diagnose`: what it reads, and what it will write.
class Job {
 public:
  Job(const Arguments& asked, Terminal& screen, Target target)
      : arguments(asked), terminal(screen), input(asked, target, screen), report(asked.json) {}

  /// Gives any of the library's options the flags that all fits share. The time limit runs from
  /// the first call. Ctrl-C reaches the fit while a `DeferredInterrupt` lives.
  template <class Options>
  Options shared(Options options) {
    options.memory_limit = arguments.table.memory_limit;
    if constexpr (requires { options.intercept; }) options.intercept = intercept();
    if constexpr (requires { options.cancel; }) {
      options.cancel = &DeferredInterrupt::requested();
      options.time_limit = time_left();
    }
    if constexpr (requires { options.tolerance; }) {
      options.tolerance = arguments.tolerance.value_or(options.tolerance);
      options.standardize = arguments.standardize;
    }
    if constexpr (requires { options.folds; }) {
      options.folds = arguments.in_time_order ? pl::Folds::in_time_order(arguments.folds)
                                              : pl::Folds(arguments.folds);
      options.seed = arguments.holdout.seed;
      options.score = arguments.score;
    }
    return options;
  }

  std::chrono::duration<double> time_left();
  pl::Intercept intercept() const;
  bool draws() const { return !arguments.plot_file.empty() && !DeferredInterrupt::requested(); }

  void add_heading(const std::string& kind, std::size_t rows) {
    report.add_heading(kind, rows, input->schema());
  }

  /// The library's report of a fit or a search: all of it in JSON, and in text its `summary`.
  template <class Evidence>
  void add_evidence(const Evidence& evidence, const std::string& summary) {
    report.json.update(evidence);
    if (arguments.verbose) {
      report.evidence << evidence;
    } else {
      report.add_evidence(evidence.status, summary);
      if constexpr (requires { evidence.fit; }) report.add_warnings(evidence.fit.warnings);
      report.add_warnings(evidence.warnings);
    }
  }

  /// Also draws them: the held-out rows if there are any.
  void add_scores(const Fitted& fitted, Data training, Data held);

  /// Prints the report, and writes the model and the chart unless Ctrl-C has stopped the fit.
  Exit conclude(const Fitted& fitted, pl::Status status);

  const Arguments& arguments;
  Terminal& terminal;
  Input input;
  Report report;
  Chart chart;

 private:
  std::optional<std::chrono::steady_clock::time_point> start_;
};

}  // namespace cli
