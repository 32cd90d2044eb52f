#include "job.hpp"

#include <iostream>

#include "pictures.hpp"
#include "plumbline/io/output.hpp"
#include "shared/score.hpp"

namespace cli {
namespace {

/// Whether it has an intercept, and a level without a column of its own.
bool leans_on_constant(const pl::Design& design) {
  const auto skips = [](const auto& term) { return std::ranges::count(term, 1) > 0; };
  return design.intercept() == pl::Intercept::free &&
         std::ranges::any_of(encoding(design)->skipped, skips);
}

}  // namespace

std::chrono::duration<double> Job::time_left() {
  using Seconds = std::chrono::duration<double>;
  const auto now = std::chrono::steady_clock::now();
  if (!start_) start_ = now;
  if (!arguments.time_limit) return Seconds::max();
  return std::max<Seconds>(Seconds(*arguments.time_limit) - (now - *start_), Seconds(0));
}

pl::Intercept Job::intercept() const {
  const Schema& schema = input->schema();
  if (arguments.fit.no_intercept && schema.has_formula && leans_on_constant(schema.design)) {
    fail("--no-intercept would hold the reference level at 0; write - 1 in the formula instead");
  }
  return arguments.fit.no_intercept ? pl::Intercept::none : schema.design.intercept();
}

void Job::add_scores(const Fitted& fitted, Data training, Data held) {
  if (DeferredInterrupt::requested() || fitted.lacks_infinite_slope) return;
  terminal.show("scoring");
  report.text << "Scores\n";
  if (const std::size_t rows = leave_out_unpredictable(fitted, held); rows > 0) {
    terminal.note(text("the holdout score leaves out ", counted(rows, "row"),
                       " whose fixed effects the fitted rows do not determine"));
  }
  leave_out_unpredictable(fitted, training);  // Those of weight 0.
  for (const Data* rows : {&training, &held}) {
    if (rows->rows() == 0) continue;
    const char* name = rows == &held ? "holdout" : "training";
    const Outputs outputs = outputs_of(fitted, *rows);
    Score score(fitted.model, input->schema());
    score.add(*rows, outputs);
    score.add_to(report, name);
    if (rows == &training && (held.weights.array() > 0).any()) continue;
    if (score.rows() == 0) continue;
    report.text << score.confusion_table();
    if (draws()) draw_errors(chart, name, fitted.model, score, *rows, outputs, input->schema());
  }
}

Exit Job::conclude(const Fitted& fitted, pl::Status status) {
  terminal.show("");
  report.add_counts(input->counts());
  report.print(std::cout);
  std::cout.flush();
  const bool saves = !arguments.model_file.empty();
  if (DeferredInterrupt::requested()) {
    terminal.note(saves ? "interrupted; the model was not saved" : "interrupted");
    return Exit::interrupted;
  }
  if (saves && fitted.lacks_infinite_slope) {
    terminal.note(
        "the model was not saved, as it would give the separated rows positive means; drop those "
        "rows or columns");
  } else if (saves) {
    save_model(arguments.model_file, fitted, input->schema());
    terminal.note("saved the model in " + printable(arguments.model_file));
  }
  if (!chart.is_empty()) {
    const DeferredInterrupt no_half_written_file;
    pl::detail::io::write_text(arguments.plot_file, [&](auto put) { put(chart.svg()); });
    terminal.note("saved the plot in " + printable(arguments.plot_file));
  }
  if (status == pl::Status::converged) return Exit::success;
  terminal.note(text("the fit did not converge: ", status));
  return Exit::not_converged;
}

}  // namespace cli
