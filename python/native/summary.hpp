#pragma once

#include <optional>
#include <sstream>
#include <string>
#include <utility>

#include "evidence.hpp"
#include "frame.hpp"
#include "interrupt.hpp"
#include "plumbline/inference.hpp"
#include "plumbline/linear.hpp"
#include "shared/loss_named.hpp"
#include "shared/score.hpp"

namespace binding {

/// The flags of the command's `fit` that Python offers.
struct Request {
  std::string loss;
  double ridge;
  double lasso;
  bool standardize;
  std::optional<bool> inference;  ///< Unset, wherever it holds.
  std::string standard_errors;
  std::string weight_kind;
};

/// One fit to a frame, and what the command would print of it.
class Summary {
 public:
  Summary(const Frame& frame, const Request& request, Cancel cancel)
      : request_(request),
        rows_(frame.encoded()),
        loss_(cli::loss_named(request.loss)),
        cancel_(cancel) {
    if (design().response().empty()) cli::fail("the formula has no response before its ~");
    if (!design().classes().empty() && loss_.kind() != pl::Loss::Kind::logistic) {
      cli::fail("the response ", cli::in_quotes(design().response()),
                " has levels, so the loss must be logistic");
    }
    const bool is_plain =
        loss_.kind() == pl::Loss::Kind::squared && request.lasso == 0 && !request.standardize;
    outcome_ = data().groups.cols() > 0 ? fit_fixed_effects()
               : is_plain               ? fit_least_squares()
                                        : fit_any_loss();
    report_.add_coefficients(rows_.schema, outcome_->fitted.model, request.lasso > 0);
    if (!outcome_->fitted.lacks_infinite_slope) add_scores();
    report_.json["input"] = {{"rows", data().rows() + rows_.dropped}, {"dropped", rows_.dropped}};
  }

  /// None if it would be wrong for the rows that are separated.
  std::optional<pl::TableModel> model() const {
    if (outcome_->fitted.lacks_infinite_slope) return {};
    return pl::TableModel(design(), outcome_->fitted.model, outcome_->fitted.effects);
  }

  Evidence evidence() const {
    std::ostringstream text;
    std::ostringstream json;
    report_.print_text(text);
    report_.print_json(json);
    Evidence all = Evidence::written(text.str(), json.str());
    all.converged = outcome_->status == pl::Status::converged;
    return all;
  }

 private:
  const pl::Design& design() const { return rows_.schema.design; }
  const cli::Data& data() const { return rows_.data; }

  bool infers(bool has_many_classes = false) const {
    const char* const obstacle = request_.ridge != 0 || request_.lasso != 0 ? "under a penalty"
                                 : loss_.kind() >= pl::Loss::Kind::huber    ? "under this loss"
                                 : has_many_classes ? "for more than two classes"
                                                    : nullptr;
    if (obstacle != nullptr && request_.inference.value_or(false)) {
      cli::fail("there are no standard errors ", obstacle);
    }
    return request_.inference.value_or(obstacle == nullptr);
  }

  pl::Inference infer(const Eigen::VectorXd& y) const {
    pl::InferenceOptions options{
        .names = design().names(),
        .intercept = design().intercept(),
        .covariance = named(request_.standard_errors, pl::Covariance::clustered, "standard_errors"),
        .weight_kind = named(request_.weight_kind, pl::WeightKind::undeclared, "weight_kind"),
        .cancel = cancel_,
        .loss = loss_,
        .offset = data().offset,
        .absorb = data().groups,
        .absorb_names = design().group_names()};
    if (data().clusters.cols() > 0) options.clusters = data().clusters.col(0);
    if (data().clusters.cols() > 1) options.second_clusters = data().clusters.col(1);
    return cli::with_rows(data(), y,
                          [&](const auto&... all) { return pl::infer(all..., options); });
  }

  void add(const pl::Inference& inference) {
    const pl::Index row = inference.most_influential_row;
    const std::size_t original = row < 0 ? 0 : data().lines.at(static_cast<std::size_t>(row)) - 1;
    report_.add_inference(inference, rows_.schema, cli::text("row ", original));
    if (row >= 0) report_.json["inference"]["most_influential_row"] = original;
  }

  template <class Model, class Report>
  cli::Outcome outcome_of(const pl::Fit<Model, Report>& fit, const std::string& summary) {
    report_.json.update(fit.report);
    report_.add_evidence(fit.report.status, summary);
    report_.add_warnings(fit.report.warnings);
    return {{fit.model}, fit.report.status};
  }

  cli::Outcome fit_fixed_effects() {
    if (request_.ridge != 0 || request_.lasso != 0) {
      cli::fail("fixed effects take no penalty; write them before the | as factor(NAME)");
    }
    const pl::Inference inference = infer(data().y);
    cli::Outcome outcome = report_.add_fixed_effects(inference, data().rows(), rows_.schema);
    add(inference);
    return outcome;
  }

  cli::Outcome fit_least_squares() {
    report_.add_heading("Least squares", data().rows(), rows_.schema);
    if (infers()) add(infer(data().y));
    const pl::LeastSquaresOptions options{
        .ridge = request_.ridge, .intercept = design().intercept(), .cancel = cancel_};
    const auto fit = cli::with_rows(data(), cli::less_offset(data()), [&](const auto&... all) {
      return pl::fit_least_squares(all..., options);
    });
    return outcome_of(fit, cli::summary_of(fit.report));
  }

  cli::Outcome fit_any_loss() {
    const pl::LinearOptions options{.loss = loss_,
                                    .ridge = request_.ridge,
                                    .lasso = request_.lasso,
                                    .intercept = design().intercept(),
                                    .offset = data().offset,
                                    .standardize = request_.standardize,
                                    .cancel = cancel_,
                                    .names = design().names()};
    const bool has_many = design().classes().size() > 2;
    const bool has_errors = infers(has_many);
    report_.add_heading(
        cli::text("Fit with the ", has_many ? "multinomial" : cli::text(loss_), " loss"),
        data().rows(), rows_.schema);
    if (has_many) {
      const auto fit = cli::with_rows(
          data(), data().y, [&](const auto&... all) { return pl::fit_logistic(all..., options); });
      report_.add_classes(fit.model.classes(), rows_.schema);
      return outcome_of(fit, cli::summary_of(fit.report.certificate));
    }
    if (!design().classes().empty()) {
      report_.line("event", report_.add_classes(Eigen::Vector2d(0, 1), rows_.schema)[1]);
    }
    auto fit = cli::with_rows(data(), data().y,
                              [&](const auto&... all) { return pl::fit_linear(all..., options); });
    if (has_errors) {
      const pl::Inference inference = infer(data().y);
      fit.model = inference.generalized_model();  // It has more digits.
      add(inference);
    }
    return outcome_of(fit, cli::summary_of(fit.report.certificate));
  }

  void add_scores() {
    cli::leave_out_unpredictable(outcome_->fitted, rows_.data);
    cli::Score score(outcome_->fitted.model, rows_.schema);
    score.add(data(), cli::outputs_of(outcome_->fitted, data()));
    report_.text << "Scores\n";
    score.add_to(report_, "training");
    report_.text << score.confusion_table();
  }

  const Request& request_;
  Frame::Rows rows_;
  pl::Loss loss_;
  Cancel cancel_;
  cli::Report report_{false};
  std::optional<cli::Outcome> outcome_;
};

}  // namespace binding
