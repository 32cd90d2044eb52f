// plumbline fit with any loss, penalty or bound, and the search for a penalty.

#include "plumbline/linear.hpp"

#include <iomanip>
#include <set>
#include <utility>

#include "classes.hpp"
#include "fit.hpp"
#include "pictures.hpp"

namespace cli {
namespace {

Eigen::VectorXd bounds_of(const char* flag, const std::vector<Bound>& bounds, double none,
                          const Schema& schema) {
  if (bounds.empty()) return {};
  Eigen::VectorXd all = Eigen::VectorXd::Constant(static_cast<Eigen::Index>(schema.features), none);
  for (const Bound& bound : bounds) {
    if (bound.feature.empty()) all.fill(bound.value);
  }
  for (const Bound& bound : bounds) {
    if (bound.feature.empty()) continue;
    const Names names = schema.feature_names();
    const auto found = std::ranges::find(names, bound.feature);
    if (found == names.end()) {
      fail(flag, ": there is no feature ", in_quotes(bound.feature), "; there are ", listed(names));
    }
    all[found - names.begin()] = bound.value;
  }
  return all;
}

pl::LinearOptions options_for(Job& job, const Data& data) {
  const FitArguments& fit = job.arguments.fit;
  const Schema& schema = job.input->schema();
  pl::LinearOptions options{.loss = fit.loss,
                            .ridge = fit.ridge.single().value_or(0),
                            .lasso = fit.lasso.single().value_or(0),
                            .offset = data.offset,
                            .lower = bounds_of("--lower", fit.lower, -HUGE_VAL, schema),
                            .upper = bounds_of("--upper", fit.upper, HUGE_VAL, schema)};
  if (schema.features <= 100'000) options.names = schema.feature_names();  // For the warnings.
  if (job.terminal.shows_progress()) {
    options.observer = [&job](const pl::LinearProgress& at) {
      job.terminal.show(text(std::setprecision(2), "fitting: lasso ", at.lasso, ", ridge ",
                             at.ridge, ", step ", at.iterations, ", relative gap ",
                             at.relative_gap));
      return true;
    };
  }
  return options;
}

/// What is fitted. Under the logistic loss, numbers from 0 to 1 are the share of an event, and
/// anything else is a class. Of two classes the second is the event.
struct Response {
  Response(const Job& job, const Data& data) : y(data.y) {
    if (job.arguments.fit.loss.kind() != pl::Loss::Kind::logistic) return;
    const Schema& schema = job.input->schema();
    if (schema.predicts_numbers() && y.minCoeff() >= 0 && y.maxCoeff() <= 1) return;
    const std::set<double> labels = checked_classes(data, schema, "--loss squared");
    classes =
        Eigen::VectorXd::Map(std::vector(labels.begin(), labels.end()).data(), std::ssize(labels));
    has_offset = data.offset.size() > 0;
    if (has_offset && (classes.size() != 2 || classes[0] != 0 || classes[1] != 1)) {
      fail(
          "with an offset, --loss logistic needs a target of two words, or of numbers from 0 to 1");
    }
    if (classes.size() == 2) y = (y.array() == classes[1]).cast<double>();
  }

  bool is_multinomial() const { return classes.size() > 2; }

  Model model_of(const pl::LogisticModel& model) const { return model; }
  Model model_of(const pl::GeneralizedLinearModel& model) const {
    if (classes.size() == 0 || has_offset) return model;
    Eigen::MatrixXd slopes = Eigen::MatrixXd::Zero(model.features(), 2);
    slopes.col(1) = model.coefficients();
    return pl::LogisticModel(classes, slopes, Eigen::Vector2d(0, model.intercept()));
  }

  Eigen::VectorXd y;
  Eigen::VectorXd classes;
  bool has_offset = false;  ///< A `LogisticModel` takes none.
};

/// The library's calls for one output, and their twins for many classes.
struct OneOutput {
  static auto fit(const auto&... all) { return pl::fit_linear(all...); }
  static auto search(const auto&... all) { return pl::grid_search_linear(all...); }
};
struct ManyClasses {
  static auto fit(const auto&... all) { return pl::fit_logistic(all...); }
  static auto search(const auto&... all) { return pl::grid_search_logistic(all...); }
};

class Fitter {
 public:
  Fitter(Job& job, const Data& data)
      : job_(job), data_(data), response_(job, data), options_(options_for(job, data)) {}

  Outcome run() {
    const FitArguments& fit = job_.arguments.fit;
    if (fit.inference && response_.is_multinomial()) {
      fail("--inference takes two classes, and the target has ", response_.classes.size());
    }
    job_.add_heading(
        text("Fit with the ", response_.is_multinomial() ? "multinomial" : text(fit.loss), " loss"),
        data_.rows());
    if (response_.classes.size() > 0) {
      const Names labels = job_.report.add_classes(response_.classes, job_.input->schema());
      if (labels.size() == 2) job_.report.line("event", labels[1]);
    }
    job_.terminal.show("fitting");
    if (response_.is_multinomial()) {
      return fit.searches() ? search<ManyClasses>() : fit_once<ManyClasses>();
    }
    if (fit.searches()) return search<OneOutput>();
    Outcome outcome = fit_once<OneOutput>();
    if (!fit.inference || pl::detail::was_interrupted(outcome.status)) return outcome;
    // Its estimates are at the optimum to more digits than a gap of 1e-8 assures.
    const pl::Inference inference = infer_rows(job_, data_, response_.y);
    outcome.fitted.model = response_.model_of(inference.generalized_model());
    add_inference(job_, inference, data_.lines, outcome.fitted);
    return outcome;
  }

 private:
  /// f(X, y, weights, more..., options), in the time that is left.
  template <class F, class... More>
  auto call(const F& f, const More&... more) {
    const auto on = [&](const auto& X) {
      return f(X, response_.y, data_.weights, more..., job_.shared(options_));
    };
    return until_interrupted([&] { return std::visit(on, data_.X); });
  }

  void advise(const pl::Warnings& warnings) {
    if (DeferredInterrupt::requested()) return;
    job_.report.add_flags_for(warnings, "separation", "--ridge");
    job_.report.add_flags_for(warnings, "not_converged", "--ridge, --tolerance or --time-limit");
  }

  template <class Calls>
  Outcome fit_once() {
    const auto [model, evidence] = call([](const auto&... all) { return Calls::fit(all...); });
    job_.add_evidence(evidence, summary_of(evidence.certificate));
    advise(evidence.warnings);
    return {{response_.model_of(model)}, evidence.status};
  }

  pl::PenaltyGrid grid() {
    const FitArguments& fit = job_.arguments.fit;
    if (!fit.ridge.is_searched) return {.lasso = fit.lasso.values};
    pl::PenaltyGrid grid{fit.lasso.values, fit.ridge.values};
    const auto with_count = [&](const auto& f, Eigen::Index count) {
      return call([&](const auto&... all) { return f(all..., count); });
    };
    // A grid need only be of the right scale, so one class against the rest serves for many.
    const Eigen::VectorXd y = response_.y;
    if (response_.is_multinomial()) response_.y = (y.array() == y[0]).cast<double>();
    if (grid.ridge.empty()) {
      grid.ridge = with_count([](const auto&... all) { return pl::ridge_grid(all...); },
                              fit.lasso.is_searched ? 10 : 50);
    }
    if (grid.lasso.empty() && fit.lasso.is_searched) {
      grid.lasso = with_count([](const auto&... all) { return pl::lasso_grid(all...); }, 30);
    }
    response_.y = y;
    return grid;
  }

  template <class Calls>
  Outcome search() {
    const auto best = call([](const auto&... all) { return Calls::search(all...); }, grid());
    const auto& found = best.report;
    const auto& other = found.one_standard_error;
    const bool takes_other = job_.arguments.fit.one_standard_error;
    const auto line = [&](const char* label, const auto& choice, bool is_taken) {
      job_.report.line(
          label, text(std::setprecision(5), "lasso ", choice.lasso, ", ridge ", choice.ridge, ": ",
                      to_string(found.scored_by), ' ', choice.score, " with ", choice.fit.nonzeros,
                      " slopes", is_taken ? " (taken)" : ""));
    };
    job_.report.text << "Cross-validation\n";
    line("best", found, !takes_other);
    job_.report.line("standard error", text(std::setprecision(3), found.standard_error));
    line("within one of it", other, takes_other);
    job_.add_evidence(found, summary_of((takes_other ? other.fit : found.fit).certificate));
    job_.report.json["taken"] = takes_other ? "one_standard_error" : "best";
    job_.report.add_flags_for(found.warnings, "grid_edge", "a list, such as --ridge 0.01,1,100");
    advise(found.fit.warnings);
    if (job_.draws()) draw<Calls>(found);
    return {{response_.model_of(takes_other ? other.model : best.model)}, found.status};
  }

  /// Along the lassos at the best ridge; or along the ridges, if there is only one lasso.
  template <class Calls, class Found>
  void draw(const Found& found) {
    const bool by_lasso = found.grid.lasso.size() > 1;
    const std::vector<double>& penalties = by_lasso ? found.grid.lasso : found.grid.ridge;
    const auto column = std::ranges::find(found.grid.ridge, found.ridge) - found.grid.ridge.begin();
    const auto along = [&](const Eigen::MatrixXd& cells) -> Eigen::VectorXd {
      return by_lasso ? cells.col(column).eval() : cells.row(0).transpose().eval();
    };
    const Eigen::VectorXd x = Eigen::VectorXd::Map(penalties.data(), std::ssize(penalties));
    const Axis axis{by_lasso ? "lasso" : "ridge", true};
    const auto& other = found.one_standard_error;
    const std::vector<Mark> marks{{by_lasso ? found.lasso : found.ridge, "best"},
                                  {by_lasso ? other.lasso : other.ridge, "one standard error"}};
    options_.lasso = found.lasso;
    options_.ridge = found.ridge;
    draw_path<Calls>(penalties, by_lasso, axis, marks);
    job_.chart.add_lines("Cross-validation, with one standard error", axis,
                         {to_string(found.scored_by)},
                         {{x, along(found.scores), "", along(found.standard_errors)}}, marks);
  }

  /// Of many classes, each feature's slope of the greatest size.
  template <class Calls>
  void draw_path(const std::vector<double>& penalties, bool by_lasso, const Axis& axis,
                 const std::vector<Mark>& marks) {
    const std::size_t bytes = 2 * sizeof(double) * penalties.size() * job_.input->schema().features;
    if (bytes > job_.arguments.table.memory_limit) {
      job_.terminal.note("the plot leaves out the path, which would pass --memory-limit");
      return;
    }
    Eigen::MatrixXd slopes(std::ssize(penalties), data_.features());
    Eigen::Index k = 0;
    const auto add = [&](const auto& fit) {
      for (Eigen::Index j = 0; j < slopes.cols(); ++j) {
        const auto own = fit.model.coefficients().row(j);
        const double largest = own.maxCoeff() >= -own.minCoeff() ? own.maxCoeff() : own.minCoeff();
        slopes(k, j) = pl::detail::was_interrupted(fit.report.status) ? NAN : largest;
      }
      ++k;
    };
    if (by_lasso && !response_.is_multinomial()) {
      const auto path = [](const auto&... all) { return pl::fit_linear_path(all...); };
      std::ranges::for_each(call(path, penalties), add);
    } else {
      for (const double penalty : penalties) {
        (by_lasso ? options_.lasso : options_.ridge) = penalty;
        add(call([](const auto&... all) { return Calls::fit(all...); }));
      }
    }
    slopes *= deviations_of(data_).asDiagonal();
    const auto best = std::ranges::find(penalties, marks[0].x) - penalties.begin();
    const auto lines = largest_lines(Eigen::VectorXd::Map(penalties.data(), k), slopes,
                                     job_.input->schema().feature_names(),
                                     slopes.row(std::min(best, k - 1)).cwiseAbs());
    job_.chart.add_lines("Path of the coefficients", axis, {"coefficient x standard deviation"},
                         lines, marks);
  }

  Job& job_;
  const Data& data_;
  Response response_;
  pl::LinearOptions options_;
};

}  // namespace

Outcome fit_any_loss(Job& job, const Data& data) { return Fitter(job, data).run(); }

}  // namespace cli
