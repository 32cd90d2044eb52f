// plumbline svm.

#include "plumbline/svm.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <set>

#include "commands.hpp"

namespace cli {
namespace {

pl::Kernel kernel_of(const SvmArguments& svm) {
  const pl::Kernel usual = pl::Kernel::polynomial();
  const double coef0 = svm.coef0.value_or(usual.coef0());
  if (svm.kernel == "rbf") return pl::Kernel::rbf(svm.gamma);
  if (svm.kernel == "sigmoid") return pl::Kernel::sigmoid(svm.gamma, coef0);
  if (svm.kernel == "linear") return pl::Kernel::linear();
  return pl::Kernel::polynomial(svm.degree.value_or(usual.degree()), svm.gamma, coef0);
}

template <class Options>
Options options_for(const Arguments& arguments, Terminal& terminal) {
  const SvmArguments& svm = arguments.svm;
  Options options;
  if constexpr (requires { options.C; }) options.C = svm.C.value_or(options.C);
  if constexpr (requires { options.nu; }) options.nu = svm.nu.value_or(options.nu);
  if constexpr (requires { options.epsilon; })
    options.epsilon = svm.epsilon.value_or(options.epsilon);
  if constexpr (requires { options.balanced; }) options.balanced = svm.balanced;
  options.kernel = kernel_of(svm);
  options.tolerance = svm.tolerance.value_or(options.tolerance);
  if (svm.time_limit) options.time_limit = std::chrono::duration<double>(*svm.time_limit);
  options.memory_limit = arguments.table.memory_limit;
  options.standardize = svm.standardize;
  options.observer = [&terminal](const pl::SvmProgress& progress) {
    terminal.show(text("training", progress.pair > 0 ? text(" pair ", progress.pair + 1) : "",
                       ": step ", progress.iterations, ", ", progress.support_vectors,
                       " support vectors, KKT residual ", std::setprecision(2),
                       progress.kkt_residual));
    return !DeferredInterrupt::requested();
  };
  return options;
}

/// A measurement taken for labels would train thousands of classifiers, to no purpose.
void check_labels(const Data& data, const Column& target) {
  if (target.levels.size() == 1) {
    fail("the target ", in_quotes(target.name), " is ", in_quotes(target.levels[0]),
         " in every row; classification needs two classes");
  }
  if (target.has_levels()) return;
  const std::set<double> labels(data.y.begin(), data.y.end());
  const bool are_whole = std::ranges::all_of(labels, [](double y) { return y == std::floor(y); });
  const bool mostly_differ = 2 * labels.size() > data.rows();
  if (labels.size() <= 20 || (are_whole && !mostly_differ && labels.size() <= max_levels)) return;
  fail("the target ", in_quotes(target.name), " has ", labels.size(), " different values, which",
       " look like measurements rather than classes. Add --task regression, or --categorical ",
       shell_word(target.name));
}

template <class Fit>
pl::Fit<Model, pl::SvmReport> described(const Fit& fit, const Schema& schema, Report& report) {
  const pl::Certificate& certificate = fit.report.certificate;
  const pl::Kernel& kernel = fit.model.kernel();
  report.text << fit.report;
  report.line("kernel", text(kernel));
  report.json = {{"solver", to_string(fit.report.solver)},
                 {"iterations", fit.report.iterations},
                 {"support_vectors", fit.report.support_vectors},
                 {"seconds", fit.report.seconds},
                 {"warnings", as_json(fit.report.warnings)},
                 {"kernel", to_string(kernel.type())},
                 {"certificate",
                  {{"primal", certificate.primal},
                   {"dual", certificate.dual},
                   {"relative_gap", certificate.relative_gap},
                   {"kkt_residual", certificate.kkt_residual},
                   {"feasible", certificate.feasible}}}};
  if (kernel.gamma()) report.json["gamma"] = *kernel.gamma();
  if constexpr (requires { fit.model.classes(); }) {
    const Names& levels = schema.target->levels;
    Names names;
    for (const double label : fit.model.classes()) {
      names.push_back(levels.empty() ? exact_text(label) : levels[static_cast<std::size_t>(label)]);
    }
    report.line("classes", listed(names));
    report.json["classes"] = levels.empty() ? as_json(fit.model.classes()) : nlohmann::json(names);
  }
  return {fit.model, fit.report};
}

/// One linear function, in the file's units: w . (x - offset) / scale + bias.
template <class Svm>
void add_hyperplane(const Svm& model, const Schema& schema, Report& report) {
  const pl::SvmParts& parts = model.parts();
  if (parts.kernel.type() != pl::Kernel::Type::linear || parts.biases.size() != 1) return;
  Eigen::VectorXd slopes = model.coefficients();
  double intercept = model.bias();
  for (Eigen::Index j = 0; j < parts.scaling.scale.size(); ++j) {
    slopes[j] /= parts.scaling.scale[j];
    intercept -= slopes[j] * parts.scaling.offset[j];
  }
  report.add_coefficients(schema, pl::LinearModel(slopes, intercept));
}

pl::Fit<Model, pl::SvmReport> train(const Arguments& arguments, Terminal& terminal,
                                    const Data& data, const Schema& schema, Report& report) {
  const auto finish = [&](const auto& fit) {
    auto result = described(fit, schema, report);
    add_hyperplane(fit.model, schema, report);
    return result;
  };
  const auto fit = [&](const auto& X) {
    if (arguments.svm.task == SvmTask::classification) {
      check_labels(data, *schema.target);
      return finish(
          pl::fit_svc(X, data.y, data.weights, options_for<pl::SvcOptions>(arguments, terminal)));
    }
    if (arguments.svm.task == SvmTask::regression) {
      return finish(
          pl::fit_svr(X, data.y, data.weights, options_for<pl::SvrOptions>(arguments, terminal)));
    }
    return finish(
        pl::fit_one_class(X, data.weights, options_for<pl::OneClassOptions>(arguments, terminal)));
  };
  const DeferredInterrupt stop_with_a_certificate;
  return std::visit(fit, data.X);
}

}  // namespace

Exit run_svm(const Arguments& arguments, Terminal& terminal) {
  const SvmTask task = arguments.svm.task;
  const Target target = task == SvmTask::classification ? Target::label
                        : task == SvmTask::regression   ? Target::number
                                                        : Target::none;
  Input input(arguments, target, terminal);
  const auto [data, held] = input.read_split(arguments.holdout);

  terminal.show("training");
  Report report(arguments.json);
  const auto [model, evidence] = train(arguments, terminal, data, input->schema(), report);
  if (!DeferredInterrupt::requested()) {
    terminal.show("scoring");
    report.text << "Scores\n";
    score_of(model, data).add_to(report, "training");
    score_of(model, held).add_to(report, "holdout");
  }
  return conclude(arguments, terminal, input, model, evidence.status, report);
}

}  // namespace cli
