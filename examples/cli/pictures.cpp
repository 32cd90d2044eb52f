#include "pictures.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <utility>

#include "plumbline/data/moments.hpp"

namespace cli {

void draw_errors(Chart& chart, const std::string& part, const Model& model, const Score& score,
                 const Data& data, const Outputs& outputs, const Schema& schema) {
  const std::string target = schema.design.response().empty() ? "y" : schema.design.response();
  if (!score.labels().empty()) {
    if (score.labels().size() > 100) return;
    chart.add_grid(text("Confusion matrix, ", part, " rows"), {"actual " + target, score.labels()},
                   {"predicted", score.labels()}, score.confusion());
    return;
  }
  const pl::Loss loss = loss_of(model).value_or(pl::Loss());
  Eigen::VectorXd residuals = data.y - outputs.predictions;
  Eigen::VectorXd lines(residuals.size());
  for (Eigen::Index i = 0; i < residuals.size(); ++i) {
    if (loss.has_log_link()) {
      const double deviance = loss.deviance(data.y[i], outputs.decision_values(i, 0));
      residuals[i] = std::copysign(std::sqrt(std::max(deviance, 0.0)), residuals[i]);
    }
    if (data.weights[i] == 0) residuals[i] = NAN;
    lines[i] = static_cast<double>(data.lines[static_cast<std::size_t>(i)]);
  }
  const Axis y{loss.has_log_link() ? "deviance residual" : "residual"};
  chart.add_points(text("Residuals, ", part, " rows"), {"predicted " + target, loss.has_log_link()},
                   y, {outputs.predictions, residuals});
  chart.add_points("Residuals in the order of the file", {"line"}, y, {lines, residuals});
}

std::vector<Series> largest_lines(const Eigen::VectorXd& x, const Eigen::MatrixXd& values,
                                  const Names& names, const Eigen::VectorXd& sizes) {
  std::vector<Eigen::Index> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Eigen::Index j) {
    return std::pair(std::isnan(sizes[j]) ? 0 : -sizes[j], j);
  });
  order.resize(std::min<std::size_t>(order.size(), 200));
  std::vector<Series> lines;
  lines.reserve(order.size());
  for (const auto j : order)
    lines.push_back({x, values.col(j), names[static_cast<std::size_t>(j)]});
  return lines;
}

Eigen::VectorXd deviations_of(const Data& data) {
  const auto moments = [&](const pl::MatrixRef& X) {
    return pl::detail::column_moments({X.view(), data.weights.data()}, 0, pl::detail::Reduction());
  };
  return std::visit(moments, data.X).deviation;
}

void draw_grid(Chart& chart, const pl::GridReport& report) {
  const auto headings = [](const char* title, const std::vector<double>& values) {
    Chart::Headings all{title, {}};
    for (const double value : values) all.names.push_back(text(std::setprecision(4), value));
    return all;
  };
  using Kind = pl::Score::Kind;
  const Kind kind = report.scored_by;
  const Chart::Headings rows =
      report.nu ? headings("nu", report.grid.nu) : headings("C", report.grid.C);
  chart.add_grid(text("Cross-validated ", to_string(kind), std::setprecision(4), ": best at ",
                      rows.title, ' ', report.nu.value_or(report.C),
                      report.gamma ? text(std::setprecision(4), ", gamma ", *report.gamma) : ""),
                 rows, headings(report.gamma ? "gamma" : "", report.grid.gamma), report.scores,
                 kind == Kind::log_loss || kind == Kind::deviance || kind == Kind::rmse);
}

}  // namespace cli
