// plumbline fit: which of its parts runs, and what they share.

#include "fit.hpp"

#include <utility>

#include "commands.hpp"

namespace cli {
namespace {

/// As a JSON document, a model takes several times what the fit of a few wide rows does.
void check_room_to_save(const Arguments& arguments, std::size_t features) {
  const std::size_t bytes = features * (sizeof(double) + 3 * sizeof(nlohmann::json));
  if (arguments.model_file.empty() || bytes <= arguments.table.memory_limit) return;
  throw pl::ResourceLimit(text("saving ", features, " coefficients needs ", bytes,
                               " bytes, but the limit is ", arguments.table.memory_limit));
}

/// The library would name the row and not the line.
void check_targets(const Job& job, const Data& data) {
  const pl::Loss& loss = job.arguments.fit.loss;
  if (!loss.has_log_link()) return;
  const bool allows_zero = loss.parameter() < 2;
  for (Eigen::Index i = 0; i < data.y.size(); ++i) {
    if (data.weights[i] == 0 || data.y[i] > 0 || (allows_zero && data.y[i] == 0)) continue;
    fail(job.input.name(), ", line ", data.lines[static_cast<std::size_t>(i)], ": the target is ",
         data.y[i], ", but --loss ", loss, " needs it to be ",
         allows_zero ? "at least 0" : "above 0");
  }
}

}  // namespace

void add_coefficients(Job& job, const Model& model) {
  job.report.add_coefficients(job.input->schema(), model, job.arguments.fit.lasso.is_given());
}

Exit run_fit(const Arguments& arguments, Terminal& terminal) {
  const FitArguments& fit = arguments.fit;
  Job job(arguments, terminal,
          fit.loss.kind() == pl::Loss::Kind::logistic ? Target::label : Target::number);
  if (fit.stream) return fit_stream(job);
  auto [training, held] = job.input.read_split();
  check_room_to_save(arguments, job.input->schema().features);
  check_targets(job, training);
  check_targets(job, held);
  if (fit.window) return fit_windows(job, training);
  const auto part = training.groups.cols() > 0 ? fit_fixed_effects
                    : fit.is_least_squares     ? fit_least_squares
                                               : fit_any_loss;
  const Outcome outcome = part(job, training);
  add_coefficients(job, outcome.fitted.model);
  job.add_scores(outcome.fitted, std::move(training), std::move(held));
  return job.conclude(outcome.fitted, outcome.status);
}

}  // namespace cli
