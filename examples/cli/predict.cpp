// plumbline predict: a block at a time, so that the file may be of any length.

#include <csv.h>

#include <iostream>
#include <utility>

#include "commands.hpp"
#include "table/text.hpp"

namespace cli {
namespace {

/// Quoted if need be. A spreadsheet would run =A1 or -A1 as a formula, but not '=A1.
std::string csv_cell(std::string label) {
  const bool is_formula = label.size() > 1 && label.find_first_of("=+-@") == 0 && !is_number(label);
  if (is_formula) label.insert(0, 1, '\'');
  if (label.find_first_of(",;\"") == std::string::npos) return label;
  std::string cell(csv_write(nullptr, 0, label.data(), label.size()), ' ');
  csv_write(cell.data(), cell.size(), label.data(), label.size());
  return cell;
}

/// Writes CSV as the predictions come, or gathers them for JSON.
class PredictionWriter {
 public:
  PredictionWriter(const Schema& schema, bool as_json)
      : target_(schema.target.value_or(Column{})), as_json_(as_json) {}

  void write(const Data& block, const Eigen::VectorXd& predicted, Report& report) {
    if (!as_json_ && std::exchange(is_first_, false)) std::cout << "line,prediction\n";
    auto line = block.lines.begin();
    for (const double value : predicted) {
      if (as_json_) {
        report.json["lines"].push_back(*line++);
        report.json["predictions"].push_back(
            target_.has_levels() ? nlohmann::json(target_.label(value)) : nlohmann::json(value));
      } else {
        std::cout << *line++ << ','
                  << (target_.has_levels() ? csv_cell(target_.label(value)) : exact_text(value))
                  << '\n';
      }
    }
    std::cout.flush();
  }

 private:
  Column target_;
  bool as_json_;
  bool is_first_ = true;
};

}  // namespace

Exit run_predict(const Arguments& arguments, Terminal& terminal) {
  const auto [model, schema] = load_model(arguments.model_file, arguments.table);
  Arguments reading = arguments;
  const pl::SvmParts* parts = svm_parts(model);
  reading.table.precomputed =
      parts != nullptr && parts->kernel.type() == pl::Kernel::Type::precomputed;
  Input input(reading, Target::if_present, terminal, &schema);
  PredictionWriter writer(schema, arguments.json);
  Report report(arguments.json);
  Score score(model);
  const auto features = static_cast<Eigen::Index>(schema.features);
  std::size_t unknown_labels = 0;
  while (std::cout) {
    Data block = input->read(input->block_rows());
    if (block.rows() == 0) break;
    if (block.features() > features && !takes_any_width(model)) {
      std::get<Sparse>(block.X).conservativeResize(block.y.size(), features);
    }
    terminal.show(text("predicting: ", counted(input->counts().kept, "row")));
    const Eigen::VectorXd predicted = predictions(model, block.X);
    terminal.show("");
    writer.write(block, predicted, report);
    if (input->schema().target || std::holds_alternative<pl::OneClassModel>(model)) {
      score.add(block, predicted);
    }
    if (schema.target && schema.target->has_levels()) {
      unknown_labels += static_cast<std::size_t>(block.y.array().isNaN().count());
    }
  }
  terminal.show("");
  input.finish();
  if (input->schema().features > schema.features && !takes_any_width(model)) {
    terminal.note(text("left out the features past the model's ", features));
  }
  const std::size_t unscored = input->counts().kept - score.rows();
  if (input->schema().target && unscored > 0) {
    terminal.note(text("the score leaves out ", counted(unscored, "row"), " where ",
                       in_quotes(input->schema().target->name), " is missing or cannot be read"));
  }
  if (unknown_labels > 0) {
    terminal.note(text("the score counts as wrong ", counted(unknown_labels, "row"),
                       " with a label other than ", listed(schema.target->levels)));
  }
  report.add_counts(input->counts());
  score.add_to(report, "score");
  if (arguments.json) {
    report.print();
  } else if (score.rows() > 0) {
    terminal.note(score.summary());
  }
  return Exit::success;
}

}  // namespace cli
