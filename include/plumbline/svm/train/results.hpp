#pragma once

#include <Eigen/Core>
#include <iomanip>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "plumbline/selection/result.hpp"
#include "plumbline/svm/model/models.hpp"
#include "plumbline/svm/model/report.hpp"

namespace plumbline {

using SvcFit = Fit<SvcModel, SvmReport>;
using SvrFit = Fit<SvrModel, SvmReport>;
using OneClassFit = Fit<OneClassModel, SvmReport>;

/// The values to try, in every combination.
struct Grid {
  /// Empty: 0.1, 1, ..., 1000. For regression, those times the standard deviation of y.
  std::vector<double> C{};
  /// Empty: the kernel's own gamma if it has one, or else 1/64, 1/16, ..., 16 times the default.
  std::vector<double> gamma{};
  /// For a nu-classifier, in place of C. Empty: 0.8, 0.4, ..., 0.05 of the most that is feasible.
  std::vector<double> nu{};
};

struct GridReport {
  double C = 0;                   ///< The best; of equals, the smallest.
  std::optional<double> gamma{};  ///< Likewise, if the kernel has one.
  double score = 0;               ///< Their score in cross-validation.
  Grid grid{};                    ///< What was tried, ascending; but nu descends.
  DenseMatrix scores{};           ///< A row for each C, and a column for each gamma (or just one).
  Status status = Status::converged;  ///< `converged` only if every fit did.
  SvmReport fit{};                    ///< That of the model: the best values, on all the rows.
  double seconds = 0;                 ///< For the whole search, that fit included.
  Warnings warnings{};
  Index finished_cells = 0;  ///< The others were interrupted, and their `scores` are NaN.
  /// False if the fit to all the rows was interrupted. The model is then that of one fold.
  bool refitted = true;
  Score::Kind scored_by = Score::Kind::automatic;
  DenseMatrix standard_errors{};  ///< Of the `scores`.
  /// Of a nu-classifier, whose `C` is 0: the best, and of equals the largest.
  std::optional<double> nu{};
};

inline std::ostream& operator<<(std::ostream& out, const GridReport& report) {
  using detail::report_line;
  using detail::rounded;
  const auto cell = [](const std::string& entry) { return detail::text(std::setw(10), entry); };
  out << "Grid search\n"
      << report_line("status", report.status)
      << report_line(report.nu ? "best nu" : "best C", rounded(report.nu.value_or(report.C), 4));
  if (report.gamma) out << report_line("best gamma", rounded(*report.gamma));
  out << report_line("held-out score", detail::selection::score_text(report.score), " (",
                     report.scored_by, ")")
      << report_line("time", detail::seconds_text(report.seconds));
  for (const std::string& warning : report.warnings) out << report_line("warning", warning);
  out << '\n'
      << cell(detail::text(report.nu ? "nu" : "C", report.gamma ? " \\ gamma" : ""))
      << (report.gamma ? "" : cell("score"));
  for (const double gamma : report.grid.gamma) out << cell(rounded(gamma));
  Index row = 0;
  for (const double value : report.nu ? report.grid.nu : report.grid.C) {
    out << '\n' << cell(rounded(value, 4));
    for (Index j = 0; j < report.scores.cols(); ++j) {
      out << cell(detail::selection::score_text(report.scores(row, j)));
    }
    ++row;
  }
  return out << "\n\n" << report.fit;
}

}  // namespace plumbline
