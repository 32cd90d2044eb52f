// plumbline fit --inference, and fixed effects, which the library fits by the same call.

#include <utility>

#include "fit.hpp"

namespace cli {
namespace {

/// The covariance of more would dwarf the rest of the file.
constexpr Eigen::Index most_features_with_intervals = 1000;

}  // namespace

Names names_to_analyse(const Job& job) {
  const std::size_t n = job.input->schema().features;
  const std::size_t limit = job.arguments.table.memory_limit;
  if (n <= limit / sizeof(double) / std::max<std::size_t>(n, 1)) {
    return job.input->schema().feature_names();
  }
  throw pl::ResourceLimit(text("the analysis needs a ", n, " x ", n, " matrix for the features of ",
                               job.input.name(), ", but the limit is ", limit, " bytes"));
}

pl::WeightKind weight_kind_of(const FitArguments& fit) {
  using Kind = pl::WeightKind;
  for (const Kind kind : {Kind::counts, Kind::precisions, Kind::sampling}) {
    if (fit.weight_kind == to_string(kind)) return kind;
  }
  return Kind::undeclared;
}

pl::InferenceOptions inference_options(Job& job) {
  using Kind = pl::Covariance;
  const FitArguments& fit = job.arguments.fit;
  pl::InferenceOptions options{
      .names = names_to_analyse(job), .weight_kind = weight_kind_of(fit), .loss = fit.loss};
  for (const Kind kind :
       {Kind::hc0, Kind::hc1, Kind::hc2, Kind::hc3, Kind::newey_west, Kind::clustered}) {
    if (fit.standard_errors == to_string(kind)) options.covariance = kind;
  }
  job.terminal.show("finding standard errors");
  return job.shared(options);
}

pl::Inference infer_rows(Job& job, const Data& data, const Eigen::VectorXd& y) {
  pl::InferenceOptions options = inference_options(job);
  options.offset = data.offset;
  options.absorb = data.groups;
  options.absorb_names = job.input->schema().design.group_names();
  if (data.clusters.cols() > 2) fail("--cluster takes one column or two");
  if (data.clusters.cols() > 0) options.clusters = data.clusters.col(0);
  if (data.clusters.cols() > 1) options.second_clusters = data.clusters.col(1);
  return with_rows(data, y, [&](const auto&... rows) { return pl::infer(rows..., options); });
}

void add_inference(Job& job, const pl::Inference& inference, const std::vector<std::size_t>& lines,
                   Fitted& fitted) {
  Report& report = job.report;
  const Eigen::Index row = inference.most_influential_row;
  const std::size_t line = row < 0 ? 0 : lines.at(static_cast<std::size_t>(row));
  report.add_inference(inference, job.input->schema(), text("line ", line));
  if (row >= 0) report.json["inference"]["most_influential_line"] = line;

  if (job.arguments.model_file.empty() || !inference.effects.factors.empty()) return;
  if (inference.model.features() <= most_features_with_intervals) {
    fitted.uncertainty = pl::Uncertainty::of(inference);
  } else {
    job.terminal.note(text("the saved model will give no intervals: it has more than ",
                           most_features_with_intervals, " features"));
  }
}

Outcome fit_fixed_effects(Job& job, const Data& data) {
  const FitArguments& fit = job.arguments.fit;
  if (fit.ridge.is_given() || fit.lasso.is_given() || !fit.lower.empty() || !fit.upper.empty()) {
    fail("fixed effects take no penalty or bound; write them before the | as factor(NAME)");
  }
  if (fit.loss.kind() != pl::Loss::Kind::squared && fit.loss.kind() != pl::Loss::Kind::poisson) {
    fail("fixed effects take --loss squared or poisson; write them before the | as factor(NAME)");
  }
  if (!job.arguments.table.weights.empty() && fit.weight_kind.empty()) {
    fail("fixed effects come with standard errors, so --weights needs --weight-kind");
  }
  if (fit.no_intercept) fail("--no-intercept: fixed effects hold the constant");
  if (job.arguments.tolerance) fail("--tolerance: fixed effects are fitted to full precision");
  if (job.arguments.verbose) fail("--verbose: the report on fixed effects is whole without it");
  const pl::Inference inference = infer_rows(job, data, data.y);
  Outcome outcome = job.report.add_fixed_effects(inference, data.rows(), job.input->schema());
  add_inference(job, inference, data.lines, outcome.fitted);
  return outcome;
}

}  // namespace cli
