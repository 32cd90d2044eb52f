// plumbline predict: a block at a time, so that the file may be of any length.

#include <array>
#include <cmath>
#include <iostream>
#include <utility>

#include "commands.hpp"
#include "input.hpp"
#include "row_writer.hpp"
#include "shared/score.hpp"

namespace cli {
namespace {

/// Before any row is read.
void check_request(const PredictArguments& asked, const Fitted& fitted) {
  const auto* svc = std::get_if<pl::SvcModel>(&fitted.model);
  if (asked.probabilities && classes_of(fitted.model).size() == 0) {
    fail("--probabilities: the model is not a classifier");
  }
  if (asked.probabilities && svc != nullptr && !svc->has_probabilities()) {
    fail("--probabilities: the model has none; train it with svm --probabilities");
  }
  if (asked.interval.empty()) return;
  if (!fitted.uncertainty) {
    fail("--interval needs a model that fit --inference saved, and that has no fixed effects");
  }
  if (asked.interval == "prediction" &&
      loss_of(fitted.model).value_or(pl::Loss()).kind() != pl::Loss::Kind::squared) {
    fail("--interval prediction assumes normal noise; under this loss, use --interval confidence");
  }
}

/// One is for the second of two classes. More are for each class, or for each pair.
Names decision_headings(const Model& model, const Names& labels) {
  if (labels.size() <= 2) return {"decision"};
  const auto* svc = std::get_if<pl::SvcModel>(&model);
  const bool by_pair = svc != nullptr && !svc->class_parts().one_vs_rest;
  Names headings;
  for (auto first = labels.begin(); first != labels.end(); ++first) {
    if (!by_pair) headings.push_back(text("decision(", *first, ')'));
    for (auto second = first + 1; by_pair && second != labels.end(); ++second) {
      headings.push_back(text("decision(", *second, " over ", *first, ')'));
    }
  }
  return headings;
}

std::vector<RowWriter::Group> columns_of(const PredictArguments& asked, const Model& model,
                                         const Names& labels) {
  std::vector<RowWriter::Group> groups{{"predictions", {"prediction"}, false}};
  if (!asked.interval.empty()) {
    groups.push_back({"lower", {"lower"}, false});
    groups.push_back({"upper", {"upper"}, false});
  }
  if (asked.probabilities) {
    groups.push_back({"probabilities", {}});
    for (const std::string& label : labels) groups.back().headings.push_back("p(" + label + ")");
  }
  if (asked.decision_values)
    groups.push_back({"decision_values", decision_headings(model, labels)});
  return groups;
}

pl::Intervals intervals_of(const PredictArguments& asked, const Fitted& fitted, const Data& block,
                           const Outputs& outputs) {
  if (asked.interval.empty() || !fitted.uncertainty) return {};
  const pl::Uncertainty& uncertainty = *fitted.uncertainty;
  const Eigen::VectorXd eta = outputs.decision_values.col(0);
  const auto find = [&](const auto& X) {
    return asked.interval == "prediction"
               ? uncertainty.prediction_intervals(X, eta, asked.coverage)
               : uncertainty.confidence_intervals(X, eta, asked.coverage,
                                                  loss_of(fitted.model).value_or(pl::Loss()));
  };
  return std::visit(find, block.X);
}

/// Predicts block after block, and counts what the notes at the end will tell.
class Predictor {
 public:
  Predictor(const PredictArguments& asked, const SavedModel& saved, Input& input, Report& report)
      : score(saved.fitted.model, saved.schema),
        asked_(asked),
        saved_(saved),
        input_(input),
        writer_(report, input->kept_names, columns_of(asked, saved.fitted.model, score.labels())) {}

  void add(const Data& block, Terminal& terminal) {
    const Fitted& fitted = saved_.fitted;
    const Outputs outputs =
        outputs_of(fitted, block, {asked_.decision_values, asked_.probabilities});
    const pl::Intervals intervals = intervals_of(asked_, fitted, block, outputs);
    const Schema& schema = saved_.schema;
    const bool is_label =
        schema.has_classes() && !std::holds_alternative<pl::GeneralizedLinearModel>(fitted.model);
    terminal.show("");
    std::vector<RowWriter::Cell> cells;
    const auto append = [&](const auto& row) { cells.insert(cells.end(), row.begin(), row.end()); };
    for (Eigen::Index i = 0; i < block.y.size(); ++i) {
      const double value = outputs.predictions[i];
      if (!std::isfinite(value)) refuse(block, i);
      cells.assign(1, is_label ? RowWriter::Cell(schema.label(value)) : RowWriter::Cell(value));
      if (intervals.lower.size() > 0) append(std::array{intervals.lower[i], intervals.upper[i]});
      if (asked_.probabilities) append(outputs.probabilities.row(i));
      if (asked_.decision_values) append(outputs.decision_values.row(i));
      writer_.write(block, static_cast<std::size_t>(i), cells);
    }
    std::cout.flush();
    if (input_->has_target || std::holds_alternative<pl::OneClassModel>(fitted.model)) {
      score.add(block, outputs);
    }
    if (is_label) unknown_labels += static_cast<std::size_t>(block.y.array().isNaN().count());
    without_interval += static_cast<std::size_t>(intervals.lower.array().isNaN().count());
  }

  Score score;
  std::size_t unknown_labels = 0;
  std::size_t without_interval = 0;

 private:
  [[noreturn]] void refuse(const Data& block, Eigen::Index i) const {
    std::string obstacle = "the row is so large for this model that its prediction overflows";
    const pl::FixedEffects& effects = saved_.fitted.effects;
    if (!effects.factors.empty()) effects.try_sum(block.groups, i, obstacle);
    fail(input_.name(), ", line ", block.lines[static_cast<std::size_t>(i)], ": ", obstacle);
  }

  const PredictArguments& asked_;
  const SavedModel& saved_;
  Input& input_;
  RowWriter writer_;
};

void add_notes(const SavedModel& saved, const Input& input, const Predictor& predictor,
               Terminal& terminal) {
  const Schema& schema = saved.schema;
  if (input->schema().features > schema.features && !takes_any_width(saved.fitted.model)) {
    terminal.note(text("left out the features past the model's ", schema.features));
  }
  const RowCounts& counts = input->counts();
  if (counts.unpredictable == counts.kept) fail("no row of ", input.name(), " is left to predict");
  const std::size_t unscored = counts.kept - counts.unpredictable - predictor.score.rows();
  if (input->has_target && unscored > 0) {
    terminal.note(text("the score leaves out ", counted(unscored, "row"), " where ",
                       in_quotes(schema.design.response()), " is missing or cannot be read"));
  }
  if (predictor.unknown_labels > 0) {
    terminal.note(text("the score counts as wrong ", counted(predictor.unknown_labels, "row"),
                       " with a label other than ", listed(predictor.score.labels())));
  }
  if (predictor.without_interval > 0) {
    terminal.note(text("no interval for ", counted(predictor.without_interval, "row"),
                       ": a coefficient has no standard error, or the columns are too nearly",
                       " dependent or too far from 0 for the saved covariance"));
  }
}

}  // namespace

Exit run_predict(const Arguments& arguments, Terminal& terminal) {
  const SavedModel saved = load_model(arguments.model_file, arguments.table);
  const Model& model = saved.fitted.model;
  check_request(arguments.predict, saved.fitted);
  Arguments reading = arguments;
  const pl::SvmParts* parts = svm_parts(model);
  reading.table.precomputed =
      parts != nullptr && parts->kernel.type() == pl::Kernel::Type::precomputed;
  Input input(reading, Target::if_present, terminal, &saved.schema);
  Report report(arguments.json);
  Predictor predictor(arguments.predict, saved, input, report);
  const auto features = static_cast<Eigen::Index>(saved.schema.features);
  while (std::cout) {
    Data block = input->read(input->block_rows);
    if (block.rows() == 0) break;
    if (block.features() > features && !takes_any_width(model)) {
      std::get<Sparse>(block.X).conservativeResize(block.y.size(), features);
    }
    terminal.show(text("predicting: ", counted(input->counts().kept, "row")));
    predictor.add(block, terminal);
  }
  terminal.show("");
  input.finish();
  add_notes(saved, input, predictor, terminal);
  const Score& score = predictor.score;
  report.add_counts(input->counts());
  if (arguments.table.drop_unseen) report.json["input"]["unseen"] = input->counts().unpredictable;
  score.add_to(report, "score");
  if (arguments.predict.probabilities || arguments.predict.decision_values) {
    if (!score.labels().empty()) report.json["classes"] = score.labels();
  }
  if (arguments.json) {
    report.print(std::cout);
  } else if (score.rows() > 0) {
    terminal.note(score.summary());
    std::cerr << score.confusion_table();
  }
  return Exit::success;
}

}  // namespace cli
