// plumbline fit --window: least squares on each run of rows.

#include <iostream>
#include <map>

#include "fit.hpp"
#include "pictures.hpp"
#include "plumbline/streaming.hpp"
#include "row_writer.hpp"

namespace cli {
namespace {

using Rolling = pl::RollingLeastSquares<double>;

std::vector<RowWriter::Group> columns_of(const Names& features, bool has_errors) {
  std::vector<RowWriter::Group> groups{{"coefficients", features},
                                       {"intercepts", {"(intercept)"}, false}};
  if (!has_errors) return groups;
  Names errors;
  for (const std::string& name : features) errors.push_back("se(" + name + ")");
  groups.push_back({"standard_errors", errors});
  groups.push_back({"intercept_standard_errors", {"se(intercept)"}, false});
  groups.push_back({"r_squared", {"r_squared"}, false});
  return groups;
}

std::vector<RowWriter::Cell> cells_of(const Rolling& rolling, const FitArguments& fit) {
  const auto& model = rolling.model();
  std::vector<RowWriter::Cell> cells(model.coefficients().begin(), model.coefficients().end());
  cells.emplace_back(model.intercept());
  if (!fit.inference) return cells;
  const auto summary = rolling.summary(weight_kind_of(fit));
  cells.insert(cells.end(), summary.standard_errors.begin(), summary.standard_errors.end());
  cells.emplace_back(summary.intercept_standard_error);
  cells.emplace_back(summary.r_squared);
  return cells;
}

/// Each kind of warning once: how many windows had it, and what the first of them said.
class Tally {
 public:
  void add(const pl::Warnings& warnings, std::size_t line) {
    for (const pl::Warning& warning : warnings) {
      if (counts_[warning.code]++ > 0) continue;
      first_.push_back(warning);
      first_.back().insert(0, text("the first of which ends at line ", line, ": "));
    }
  }

  void report_to(Job& job) const {
    for (const char* key : {"warnings", "warning_codes"}) job.report.json[key] = Names();
    for (const pl::Warning& warning : first_) {
      const std::string message =
          text("in ", counted(counts_.at(warning.code), "window"), ", ", warning);
      job.terminal.note("warning: " + message);
      job.report.json["warnings"].push_back(message);
      job.report.json["warning_codes"].push_back(warning.code);
    }
  }

 private:
  std::map<std::string_view, std::size_t> counts_;
  pl::Warnings first_;
};

}  // namespace

Exit fit_windows(Job& job, const Data& data) {
  const FitArguments& fit = job.arguments.fit;
  const Eigen::Index window = fit.window.value_or(0);
  const Eigen::Index rows = data.y.size();
  if (data.groups.cols() > 0) fail("--window takes no fixed effects");
  if (window < 1 || window > rows)
    fail("--window is ", window, "; it must be from 1 to the ", rows, " rows");
  const Names names = names_to_analyse(job);
  Rolling rolling(data.features(), window,
                  job.shared(pl::RollingOptions{.ridge = fit.ridge.single().value_or(0)}));
  RowWriter writer(job.report, job.input->kept_names, columns_of(names, fit.inference));
  const Eigen::VectorXd y = less_offset(data);
  // A plot has room for no more windows than these.
  const Eigen::Index stride = (rows - window) / 2000 + 1;
  const Eigen::Index drawn = job.draws() ? (rows - window) / stride + 1 : 0;
  Eigen::MatrixXd slopes = Eigen::MatrixXd::Constant(drawn, data.features(), NAN);
  Eigen::VectorXd lines = Eigen::VectorXd::Constant(drawn, NAN);

  pl::Status status = pl::Status::converged;
  Tally tally;
  job.terminal.show("");
  const DeferredInterrupt stop_after_a_window;
  for (Eigen::Index i = 0; i < rows && status == pl::Status::converged; ++i) {
    const auto row = static_cast<std::size_t>(i);
    const auto x = std::visit([&](const auto& X) { return Eigen::RowVectorXd(X.row(i)); }, data.X);
    rolling.update(x, y[i], data.weights[i]);
    if (i + 1 < rows && job.time_left().count() == 0) status = pl::Status::time_limit;
    if (DeferredInterrupt::requested()) status = pl::Status::stopped;
    const Eigen::Index k = i + 1 - window;
    if (k < 0) continue;
    writer.write(data, row, cells_of(rolling, fit));
    tally.add(rolling.report().warnings(), data.lines[row]);
    if (drawn == 0 || k % stride != 0) continue;
    slopes.row(k / stride) = rolling.model().coefficients();
    lines[k / stride] = static_cast<double>(data.lines[row]);
  }
  tally.report_to(job);
  job.report.json["features"] = names;
  job.report.json["status"] = to_string(status);
  if (job.draws()) {
    slopes *= deviations_of(data).asDiagonal();
    job.chart.add_lines(text("Coefficients in windows of length ", window),
                        {"last line of the window"}, {"coefficient x standard deviation"},
                        largest_lines(lines, slopes, names, slopes.cwiseAbs().colwise().sum()));
  }
  return job.conclude(
      {pl::LinearModel(rolling.model().coefficients(), rolling.model().intercept())}, status);
}

}  // namespace cli
