// Least squares and plumbline diagnose, on rows in memory or on their sums.

#include "plumbline/least_squares.hpp"

#include <iostream>
#include <optional>
#include <utility>

#include "commands.hpp"
#include "fit.hpp"
#include "holdout.hpp"
#include "plumbline/diagnostics.hpp"
#include "plumbline/streaming.hpp"
#include "shared/score.hpp"

namespace cli {
namespace {

/// Rows that are only summed. There is no second pass to refine with, so the sums are in extended
/// precision.
struct SummedRows {
  SummedRows(Eigen::Index features, std::size_t memory_limit)
      : sums(features, {.extended_precision = true, .memory_limit = memory_limit}) {}

  void add(const Data& block) {
    if (block.rows() == 0) return;
    std::visit([&](const auto& X) { sums.add(X, less_offset(block), block.weights); }, block.X);
    score.add_targets(block);
  }

  void add_score(const pl::LinearModel& model, const std::string& name, Report& report) {
    if (score.rows() > 0) score.set_residual_norm(sums.residual_norm(model));
    score.add_to(report, name);
  }

  pl::NormalEquations<> sums;
  Score score;
};

/// The rows to fit, and those held out.
std::pair<SummedRows, SummedRows> read_sums(Job& job) {
  Input& input = job.input;
  job.time_left();  // Summing is most of the fit.
  input.look_ahead();
  Data block = input->read(input->block_rows);
  if (block.groups.cols() > 0) fail("fixed effects need the rows, which --stream does not keep");
  const Eigen::Index features = block.features();
  const std::size_t limit = job.arguments.table.memory_limit;
  SummedRows training(features, limit);
  SummedRows held(job.arguments.holdout.share() > 0 ? features : 1, limit);
  for (; block.rows() > 0; block = input->read(input->block_rows)) {
    if (job.time_left().count() == 0) throw pl::Interrupted(pl::Status::time_limit);
    if (block.features() > features) {
      fail(input.name(), " has more features below line ", block.lines.front() - 1,
           " than above it. A pipe can be read only once: give --stream a file");
    }
    held.add(take_held_out(block));
    training.add(block);
  }
  input.finish();
  return {std::move(training), std::move(held)};
}

/// infer() comes first, as it may refuse what solve(options) would accept.
template <class Infer, class Solve>
Outcome solved(Job& job, const std::vector<std::size_t>& lines, const Infer& infer,
               const Solve& solve) {
  std::optional<pl::Inference> inference;
  if (job.arguments.fit.inference) inference = infer();
  auto options =
      job.shared(pl::LeastSquaresOptions{.ridge = job.arguments.fit.ridge.single().value_or(0)});
  if (job.terminal.shows_progress()) {
    options.observer = [&job](const pl::LeastSquaresProgress& progress) {
      job.terminal.show(text("fitting: step ", progress.iterations));
      return true;
    };
  }
  job.terminal.show("fitting");
  auto [model, evidence] = until_interrupted([&] { return solve(options); });
  Fitted fitted{std::move(model)};
  job.add_heading("Least squares", static_cast<std::size_t>(evidence.rows));
  job.add_evidence(evidence, summary_of(evidence));
  for (const char* code : {"rank_deficient", "ill_conditioned"}) {
    job.report.add_flags_for(evidence.warnings, code,
                             "plumbline diagnose, and then --ignore or --ridge");
  }
  if (inference) add_inference(job, *inference, lines, fitted);
  return {std::move(fitted), evidence.status};
}

}  // namespace

Outcome fit_least_squares(Job& job, const Data& data) {
  const auto solve = [&](const pl::LeastSquaresOptions& options) {
    return with_rows(data, less_offset(data),
                     [&](const auto&... rows) { return pl::fit_least_squares(rows..., options); });
  };
  return solved(
      job, data.lines, [&] { return infer_rows(job, data, data.y); }, solve);
}

Exit fit_stream(Job& job) {
  auto [training, held] = read_sums(job);
  const pl::NormalEquations<>& sums = training.sums;
  const Outcome outcome = solved(
      job, {}, [&] { return pl::infer(sums, inference_options(job)); },
      [&](const pl::LeastSquaresOptions& options) { return sums.solve(options); });
  add_coefficients(job, outcome.fitted.model);
  if (!DeferredInterrupt::requested()) {
    const auto& model = std::get<pl::LinearModel>(outcome.fitted.model);
    job.report.text << "Scores\n";
    training.add_score(model, "training", job.report);
    held.add_score(model, "holdout", job.report);
  }
  return job.conclude(outcome.fitted, outcome.status);
}

Exit run_diagnose(const Arguments& arguments, Terminal& terminal) {
  // With a target, it drops the same rows as `fit` would.
  Job job(arguments, terminal, arguments.table.target.empty() ? Target::none : Target::any);
  const auto diagnose = [&](const auto&... rows) {
    if (!job.input->schema().design.group_names().empty()) {
      fail("diagnose takes no fixed effects; write them before the | as factor(NAME)");
    }
    terminal.show("diagnosing");
    return pl::diagnose(rows..., job.shared(pl::DiagnoseOptions{.names = names_to_analyse(job)}));
  };
  const auto of_rows = [&](const Data& data) {
    return std::visit([&](const auto& X) { return diagnose(X, data.weights); }, data.X);
  };
  const pl::Diagnostics diagnostics =
      arguments.fit.stream ? diagnose(read_sums(job).first.sums) : of_rows(job.input.read_whole());
  job.report.text << diagnostics;
  job.report.json = diagnostics;
  job.report.add_counts(job.input->counts());
  terminal.show("");
  job.report.print(std::cout);
  return Exit::success;
}

}  // namespace cli
