// plumbline svm.

#include "plumbline/svm.hpp"

#include <iomanip>
#include <utility>

#include "classes.hpp"
#include "commands.hpp"
#include "job.hpp"
#include "pictures.hpp"
#include "plumbline/io/libsvm.hpp"

namespace cli {
namespace {

pl::Kernel kernel_of(const SvmArguments& svm) {
  const pl::Kernel usual = pl::Kernel::polynomial();
  const double coef0 = svm.coef0.value_or(usual.coef0());
  const std::optional<double> gamma = svm.gamma.single();
  if (svm.kernel == "rbf") return pl::Kernel::rbf(gamma);
  if (svm.kernel == "sigmoid") return pl::Kernel::sigmoid(gamma, coef0);
  if (svm.kernel == "precomputed") return pl::Kernel::precomputed();
  if (svm.kernel == "linear") return pl::Kernel::linear();
  return pl::Kernel::polynomial(svm.degree.value_or(usual.degree()), gamma, coef0);
}

template <class Options>
Options options_for(Job& job) {
  const SvmArguments& svm = job.arguments.svm;
  Options options = job.shared(Options());
  if constexpr (requires { options.C; }) options.C = svm.C.single().value_or(options.C);
  if constexpr (requires { options.nu; }) options.nu = svm.nu.single().value_or(options.nu);
  if constexpr (requires { options.epsilon; }) {
    if (svm.epsilon) options.epsilon = *svm.epsilon;
  }
  if constexpr (requires { options.balanced; }) {
    options.balanced = svm.balanced;
    options.probabilities = svm.probabilities;
  }
  options.kernel = kernel_of(svm);
  if (!job.terminal.shows_progress()) return options;
  options.observer = [&job](const pl::SvmProgress& progress) {
    job.terminal.show(text("training", progress.pair > 0 ? text(" pair ", progress.pair + 1) : "",
                           ": step ", progress.iterations, ", ", progress.support_vectors,
                           " support vectors, KKT residual ", std::setprecision(2),
                           progress.kkt_residual));
    return true;
  };
  return options;
}

void add_fit(Job& job, const pl::SvmReport& fit) {
  job.report.line("support vectors", text(fit.support_vectors));
  if (fit.epsilon) job.report.line("epsilon", text(*fit.epsilon));
  if (fit.equivalent_C.size() == 1) job.report.line("equivalent C", text(fit.equivalent_C[0]));
}

void add_result(Job& job, const pl::SvmReport& fit) {
  add_fit(job, fit);
  job.add_evidence(fit, summary_of(fit.certificate));
}

void add_result(Job& job, const pl::GridReport& found) {
  add_fit(job, found.fit);
  job.report.line(found.nu ? "best nu" : "best C", text(found.nu.value_or(found.C)));
  job.report.line("cross-validated", text(to_string(found.scored_by), ' ', found.score,
                                          ", the best of ", found.finished_cells, " settings"));
  job.add_evidence(found, summary_of(found.fit.certificate));
  job.report.add_flags_for(found.warnings, "grid_edge", "a list, such as -C 10,1000,1e5");
  if (job.draws()) draw_grid(job.chart, found);
}

template <class Fit>
pl::Fit<Model, pl::Status> described(Job& job, const Fit& fit) {
  Report& report = job.report;
  const pl::Kernel& kernel = fit.model.kernel();
  report.line("kernel", text(kernel));
  if constexpr (requires { fit.model.classes(); }) {
    report.add_classes(fit.model.classes(), job.input->schema());
  }
  add_result(job, fit.report);
  if (!DeferredInterrupt::requested()) {
    report.add_flags_for(fit.report.warnings, "not_converged",
                         "--standardize, -C, --tolerance or --time-limit");
  }
  report.json["kernel"] = to_string(kernel.type());
  if (kernel.gamma()) report.json["gamma"] = *kernel.gamma();
  return {fit.model, fit.report.status};
}

pl::Fit<Model, pl::Status> train(Job& job, const pl::MatrixRef& X, const Data& data) {
  const SvmArguments& svm = job.arguments.svm;
  const Eigen::VectorXd& y = data.y;
  const Eigen::VectorXd& w = data.weights;
  if (svm.task == SvmTask::one_class) {
    return described(job, pl::fit_one_class(X, w, options_for<pl::OneClassOptions>(job)));
  }
  pl::Grid grid{svm.C.values, svm.gamma.values, {}};
  if (svm.task == SvmTask::classification) grid.nu = svm.nu.values;
  const bool searches = svm.searches();
  if (svm.task == SvmTask::classification && svm.nu.is_given()) {
    const auto options = options_for<pl::NuSvcOptions>(job);
    return searches ? described(job, pl::grid_search_nu_svc(X, y, w, grid, options))
                    : described(job, pl::fit_nu_svc(X, y, w, options));
  }
  if (svm.task == SvmTask::classification) {
    const auto options = options_for<pl::SvcOptions>(job);
    return searches ? described(job, pl::grid_search_svc(X, y, w, grid, options))
                    : described(job, pl::fit_svc(X, y, w, options));
  }
  if (svm.nu.is_given()) {
    const auto options = options_for<pl::NuSvrOptions>(job);
    return searches ? described(job, pl::grid_search_nu_svr(X, y, w, grid, options))
                    : described(job, pl::fit_nu_svr(X, y, w, options));
  }
  const auto options = options_for<pl::SvrOptions>(job);
  return searches ? described(job, pl::grid_search_svr(X, y, w, grid, options))
                  : described(job, pl::fit_svr(X, y, w, options));
}

/// The one linear function of a model that is no more, in the file's units.
std::optional<Model> hyperplane(const Model& model) {
  const pl::SvmParts& parts = *svm_parts(model);
  if (parts.kernel.type() != pl::Kernel::Type::linear || parts.biases.size() != 1) return {};
  Eigen::VectorXd slopes = parts.coefficients[0];  // Of (x - offset) / scale.
  double intercept = parts.biases[0];
  for (Eigen::Index j = 0; j < parts.scaling.scale.size(); ++j) {
    slopes[j] /= parts.scaling.scale[j];
    intercept -= slopes[j] * parts.scaling.offset[j];
  }
  return pl::LinearModel(std::move(slopes), intercept);
}

void export_model(const Job& job, const Model& model) {
  const std::string& file = job.arguments.svm.libsvm_file;
  const Schema& schema = job.input->schema();
  const auto write = [&](const auto& f) {
    if constexpr (requires { f.parts(); }) {
      const DeferredInterrupt no_half_written_file;
      pl::write_libsvm_model(file, f, {.first_index = schema.zero_based ? 0 : 1});
    }
  };
  std::visit(write, model);
  job.terminal.note("saved the model for LIBSVM in " + printable(file));
  if (!schema.has_names()) return;
  job.terminal.note("its features are, from 1: " + listed(schema.feature_names()));
  if (schema.predicts_numbers()) return;
  Names pairs;
  for (const double each : classes_of(model)) {
    pairs.push_back(text(each, " for ", schema.label(each)));
  }
  job.terminal.note("its labels are " + listed(pairs));
}

}  // namespace

Exit run_svm(const Arguments& arguments, Terminal& terminal) {
  const SvmTask task = arguments.svm.task;
  Job job(arguments, terminal,
          task == SvmTask::classification ? Target::label
          : task == SvmTask::regression   ? Target::number
                                          : Target::none);
  auto split = job.input.read_split();
  const Data& data = split.first;
  const Schema& schema = job.input->schema();
  if (data.offset.size() > 0 || data.groups.cols() > 0 || job.intercept() == pl::Intercept::none) {
    fail("--formula: an SVM has an intercept, and takes no offset() and nothing after a |");
  }
  if (task == SvmTask::one_class && schema.has_formula && job.input->has_target) {
    fail("--formula: one_class has no target, so start the formula with its ~");
  }
  if (task == SvmTask::classification) {
    checked_classes(data, schema, "--task regression");
    note_unseen_classes(data, split.second, schema, terminal);
  }

  terminal.show("training");
  job.add_heading("Support vector machine", data.rows());
  auto [model, status] = until_interrupted(
      [&] { return std::visit([&](const auto& X) { return train(job, X, data); }, data.X); });
  const Fitted fitted{std::move(model)};
  const std::optional<Model> linear = hyperplane(fitted.model);
  if (linear) job.report.add_coefficients(schema, *linear);
  job.add_scores(fitted, std::move(split.first), std::move(split.second));
  const Exit exit = job.conclude(fitted, status);
  if (exit != Exit::interrupted && !arguments.svm.libsvm_file.empty())
    export_model(job, fitted.model);
  return exit;
}

}  // namespace cli
